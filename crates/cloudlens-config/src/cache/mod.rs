//! The datasource that cloud-init caches in obj.pkl.

mod json;
mod machine;
mod opcode;

use machine::{Heap, Id, Object};

/// What a cached datasource holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cache {
    /// The datasource's class, such as `DataSourceNoCloud`.
    pub class: String,
    /// Its meta-data, or null.
    pub metadata: serde_json::Value,
    /// The user-data as it was supplied.
    pub userdata_raw: Option<Vec<u8>>,
    /// The vendor-data as it was supplied, if it is one piece of text.
    pub vendordata_raw: Option<Vec<u8>>,
    /// Where the seed was found.
    pub seed: Option<String>,
    /// `local`, `net` or `disabled`.
    pub dsmode: Option<String>,
    /// The network config that the datasource supplied or worked out.
    pub network_config: Option<serde_json::Value>,
    /// The layer of config that the datasource itself supplies, as Azure and OVF do.
    pub config: Option<serde_json::Value>,
}

/// Reads obj.pkl as inert data: no class is looked up and nothing is called.
///
/// It is `None` for anything but a whole, binary pickle of an object, within the limits on size.
pub fn read_cache(bytes: &[u8]) -> Option<Cache> {
    let (heap, root) = machine::run(bytes)?;
    let Object::Instance { class, state: Some(state), .. } = heap.get(root) else { return None };
    let Object::Class(class) = heap.get(*class) else { return None };
    let field = |name| heap.entry(*state, name);
    let json = |name| json::convert(&heap, field(name)?);
    let mapping = |name| json(name).filter(serde_json::Value::is_object);
    let raw = |name| bytes_of(&heap, field(name)?);
    let text = |name| String::from_utf8(raw(name)?).ok();
    Some(Cache {
        class: String::from_utf8_lossy(class).into_owned(),
        metadata: json("metadata").unwrap_or_default(),
        userdata_raw: raw("userdata_raw"),
        vendordata_raw: raw("vendordata_raw"),
        seed: text("seed"),
        dsmode: text("dsmode"),
        network_config: mapping("_network_config").or_else(|| mapping("network_config")),
        config: mapping("cfg"),
    })
}

fn bytes_of(heap: &Heap<'_>, id: Id) -> Option<Vec<u8>> {
    if let Object::Text(bytes) = heap.get(id) { Some(bytes.to_vec()) } else { None }
}
