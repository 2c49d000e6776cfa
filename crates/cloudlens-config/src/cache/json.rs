//! Turns pickled objects into JSON. They can be shared and cyclic, so the walk has a budget.

use serde_json::Value as Json;

use super::machine::{Heap, Id, Object};
use crate::encoding::MAX_BYTES;

const MAX_DEPTH: usize = 64;
/// What a value costs besides its text.
const VALUE_BYTES: usize = 64;

pub(super) fn convert(heap: &Heap<'_>, id: Id) -> Option<Json> {
    Walk { heap, budget: MAX_BYTES }.value(id, 0)
}

struct Walk<'a> {
    heap: &'a Heap<'a>,
    budget: usize,
}

impl Walk<'_> {
    fn value(&mut self, id: Id, depth: usize) -> Option<Json> {
        let object = self.heap.get(id);
        let cost = VALUE_BYTES + if let Object::Text(bytes) = object { bytes.len() } else { 0 };
        self.budget = self.budget.checked_sub(cost).filter(|_| depth < MAX_DEPTH)?;
        Some(match object {
            Object::None | Object::Class(_) => Json::Null,
            Object::Instance { items, .. } if items.is_empty() => Json::Null,
            Object::Bool(flag) => (*flag).into(),
            Object::Int(number) => (*number).into(),
            Object::Float(number) => (*number).into(),
            Object::Text(bytes) => String::from_utf8_lossy(bytes).into(),
            Object::List(items) => items.iter().map(|&item| self.value(item, depth + 1)).collect::<Option<_>>()?,
            Object::Dict(items) | Object::Instance { items, .. } => {
                let entries = items.as_chunks().0.iter().map(|&[key, value]| self.entry(key, value, depth + 1));
                entries.collect::<Option<_>>()?
            }
        })
    }

    fn entry(&mut self, key: Id, value: Id, depth: usize) -> Option<(String, Json)> {
        let key = match self.value(key, depth)? {
            Json::String(text) => text,
            Json::Array(_) | Json::Object(_) => "?".into(),
            scalar => scalar.to_string(),
        };
        Some((key, self.value(value, depth)?))
    }
}
