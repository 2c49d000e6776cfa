//! The merged config that cloud-init keeps for an instance.

use crate::Node;
use crate::yaml::{self, YamlError};

/// The contents of cloud-config.txt or vendor-cloud-config.txt.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StoredConfig {
    /// The merged config, which is always a mapping.
    pub config: Node,
    /// The names of the parts that were merged.
    pub parts: Vec<String>,
    /// The names of the parts that were dropped, which 23.3 and later record. A part of comments alone is among them.
    pub rejected_parts: Vec<String>,
}

impl StoredConfig {
    /// Reads the file. `path` only labels the origins.
    ///
    /// # Errors
    ///
    /// Fails if the file is not YAML.
    pub fn read(bytes: &[u8], path: &str) -> Result<Self, YamlError> {
        let root = yaml::parse(bytes, path)?.root;
        let text = String::from_utf8_lossy(bytes);
        let header = || text.lines().take_while(|line| line.is_empty() || line.starts_with('#'));
        let parts = header().skip_while(|line| !line.starts_with("# from ")).skip(1);
        Ok(Self {
            config: if root.as_map().is_some() { root } else { Node::empty_map() },
            parts: parts.map_while(|line| line.strip_prefix("# ")).map(String::from).collect(),
            rejected_parts: header().filter_map(|line| Some(line.split_once(" SCHEMA_ERROR: ")?.1.into())).collect(),
        })
    }
}
