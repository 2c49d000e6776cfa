//! Folds one mapping into another, as cloud-init's dict, list and str mergers do.

mod mergers;

use std::collections::HashSet;
use std::mem;

use crate::{Map, Node, Origin, Overwrite, OverwriteKind, Value};
use mergers::Options;
pub(crate) use mergers::{Mergers, instructions, malformed};

/// Merges layers of config, given highest priority first.
///
/// Mappings merge recursively; for anything else the higher layer wins whole and records the loser in
/// [`Node::overrode`]. A layer's `merge_how` governs how it is folded into the layers above it.
pub fn merge_layers<'a>(layers: impl IntoIterator<Item = &'a Node>) -> Node {
    let mut merged = Node::empty_map();
    for layer in layers.into_iter().filter(|layer| layer.as_map().is_some()) {
        let mut layer = layer.clone();
        let mergers = Mergers::take_from(&mut layer).ok().filter(|mergers| !mergers.is_empty());
        Merge::new(&mergers.unwrap_or_else(Mergers::between_layers), None).fold(&mut merged, layer);
    }
    merged
}

/// One folding of a mapping into another.
pub(crate) struct Merge<'a> {
    mergers: &'a Mergers,
    /// How to label losses, if they are wanted.
    kind: Option<OverwriteKind>,
    key: Vec<String>,
    pub overwrites: Vec<Overwrite>,
    /// The first value on which Python would raise a `TypeError`.
    pub mismatch: Option<Origin>,
}

impl<'a> Merge<'a> {
    pub fn new(mergers: &'a Mergers, kind: Option<OverwriteKind>) -> Self {
        Self { mergers, kind, key: Vec::new(), overwrites: Vec::new(), mismatch: None }
    }

    pub fn fold(&mut self, merged: &mut Node, new: Node) {
        if !self.mergers.merges_mappings() {
            return;
        }
        if !merged.truthy() {
            merged.origin = new.origin.clone();
        }
        self.merge(merged, new);
    }

    fn merge(&mut self, old: &mut Node, new: Node) {
        let Mergers { dict, list, str } = self.mergers;
        match (&mut old.value, dict, list, str) {
            (Value::Map(entries), Some(options), ..) => match new.value {
                Value::Map(new_entries) => self.merge_maps(entries, new_entries, options),
                _ => self.keep(old, new),
            },
            (Value::List(_), _, Some(options), _) => self.merge_lists(old, new, options),
            (Value::String(text), .., Some(options)) if options.has("append") => match new.as_str() {
                Some(more) => text.push_str(more),
                None => _ = self.mismatch.get_or_insert(new.origin),
            },
            (Value::String(_), .., Some(_)) => self.replace(old, new),
            _ => self.keep(old, new),
        }
    }

    fn merge_maps(&mut self, entries: &mut Map, new_entries: Map, options: &Options) {
        let mut deleted = HashSet::new();
        for (key, new) in *new_entries.0 {
            let Some(old) = entries.get_mut(&key) else {
                entries.insert(key, new);
                continue;
            };
            if new.is_null() && options.has("allow_delete") {
                deleted.insert(key);
                continue;
            }
            self.key.push(key);
            if options.has("replace") {
                self.replace(old, new);
            } else if new.as_map().is_some() || options.recurses_into(&new.value) {
                self.merge(old, new);
            } else {
                self.keep(old, new);
            }
            self.key.pop();
        }
        // Removing each by itself would shift the rest every time.
        if !deleted.is_empty() {
            entries.0.retain(|key, _| !deleted.contains(key));
        }
    }

    fn merge_lists(&mut self, old: &mut Node, new: Node, options: &Options) {
        let method = ["append", "prepend", "replace", "no_replace"].into_iter().find(|method| options.has(method));
        let Value::List(items) = &mut old.value else { return };
        match method {
            Some("append") => items.extend(iterated(new)),
            Some("prepend") => _ = items.splice(..0, iterated(new)),
            Some("no_replace") => self.keep(old, new),
            _ if new.as_list().is_none() => self.replace(old, new),
            _ => {
                let (before, asked) = (Node::new(Value::List(items.clone()), old.origin.clone()), new.clone());
                let mut by_position = Merge::new(self.mergers, None);
                for (item, new_item) in items.iter_mut().zip(iterated(new)) {
                    if options.recurses_into(&new_item.value) {
                        by_position.merge(item, new_item);
                    } else {
                        by_position.replace(item, new_item);
                    }
                }
                self.mismatch = self.mismatch.take().or(by_position.mismatch);
                // The list keeps its old length, so both sides can lose items.
                self.note_loss(&asked, old);
                old.origin = asked.origin;
                self.note_loss(&before, old);
            }
        }
    }

    fn replace(&mut self, old: &mut Node, new: Node) {
        let loser = mem::replace(old, new);
        self.keep(old, loser);
    }

    fn keep(&mut self, winner: &mut Node, loser: Node) {
        self.note_loss(&loser, winner);
        winner.prevail_over(loser);
    }

    fn note_loss(&mut self, loser: &Node, winner: &Node) {
        self.overwrites.extend(self.kind.and_then(|kind| Overwrite::between(kind, &self.key, loser, winner)));
    }
}

/// What Python's `list.extend` takes from a value: a mapping gives its keys, and a string its characters.
fn iterated(node: Node) -> Vec<Node> {
    let string = |text: String| Node::new(Value::String(text), node.origin.clone());
    match node.value {
        Value::List(items) => items,
        Value::Map(map) => map.0.into_keys().map(string).collect(),
        Value::String(text) => text.chars().map(|letter| string(letter.into())).collect(),
        _ => Vec::new(),
    }
}
