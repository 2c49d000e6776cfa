//! cloud-init's dict, list and str mergers.

use std::mem;

use crate::{Invalid, Map, Node, Origin, Overwrite, OverwriteKind, Problem, Value};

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

/// The options of each merger that a part asked for. A type without a merger keeps its old value.
#[derive(Debug, Default)]
pub(crate) struct Mergers {
    dict: Option<Options>,
    list: Option<Options>,
    str: Option<Options>,
}

#[derive(Debug)]
enum Options {
    Words(Vec<String>),
    /// `settings` given as one string, in which Python's `in` finds substrings.
    Text(String),
}

impl Options {
    fn has(&self, option: &str) -> bool {
        match self {
            Self::Words(words) => words.iter().any(|word| word == option),
            Self::Text(text) => text.contains(option),
        }
    }

    fn recurses_into(&self, new: &Value) -> bool {
        match new {
            Value::List(_) => self.has("recurse_array") || self.has("recurse_list"),
            Value::String(_) => self.has("recurse_str"),
            Value::Map(_) => self.has("recurse_dict"),
            _ => false,
        }
    }
}

impl Mergers {
    fn with_dict(method: &str) -> Self {
        let plain = || Some(Options::Words(Vec::new()));
        Self { dict: Some(Options::Words(vec![method.into()])), list: plain(), str: plain() }
    }

    fn between_layers() -> Self {
        Self::with_dict("no_replace")
    }

    pub fn between_parts() -> Self {
        Self::with_dict("replace")
    }

    pub fn is_empty(&self) -> bool {
        self.dict.is_none() && self.list.is_none() && self.str.is_none()
    }

    /// Whether the part can contribute at all.
    pub fn merges_mappings(&self) -> bool {
        self.dict.is_some()
    }

    /// Removes `merge_how` or `merge_type` from `config`, and reads it.
    pub fn take_from(config: &mut Node) -> Result<Self, Problem> {
        let mut mergers = Self::default();
        let Value::Map(map) = &mut config.value else { return Ok(mergers) };
        let mut take = |key| map.remove(key).filter(|node| !node.is_null());
        let Some(how) = take("merge_how").or_else(|| take("merge_type")) else { return Ok(mergers) };
        let understood = match &how.value {
            Value::String(text) => mergers.add_text(text),
            Value::List(items) => items.iter().try_for_each(|item| mergers.add_item(item)),
            _ => None,
        };
        understood.map(|()| mergers).ok_or_else(|| malformed(how.origin))
    }

    /// Reads `list(append)+dict(no_replace,recurse_list)+str()`.
    pub fn add_text(&mut self, text: &str) -> Option<()> {
        let text = text.to_lowercase().replace('-', "_");
        text.split('+').map(str::trim).filter(|merger| !merger.is_empty()).try_for_each(|merger| {
            let (name, options) = merger.strip_suffix(')')?.split_once('(')?;
            self.add(name, Options::Words(options.split(',').map(|option| option.trim().into()).collect()))
        })
    }

    /// Reads `{name: list, settings: [append]}` or `[list, append]`.
    fn add_item(&mut self, item: &Node) -> Option<()> {
        let words = |items: &[Node]| Options::Words(items.iter().filter_map(Node::text).collect());
        if let Some([name, options @ ..]) = item.as_list() {
            return self.add(name.as_str()?, words(options));
        }
        let options = match &item.get("settings")?.value {
            Value::List(options) => words(options),
            Value::String(text) => Options::Text(text.clone()),
            Value::Map(map) => Options::Words(map.iter().map(|(key, _)| key.into()).collect()),
            _ => return None,
        };
        self.add(item.get("name")?.as_str()?.trim(), options)
    }

    fn add(&mut self, name: &str, options: Options) -> Option<()> {
        let merger = match name.strip_prefix("m_").unwrap_or(name) {
            "dict" => &mut self.dict,
            "list" => &mut self.list,
            "str" => &mut self.str,
            _ => return None,
        };
        merger.get_or_insert(options);
        Some(())
    }
}

pub(crate) fn malformed(origin: Origin) -> Problem {
    let remedy = "write `merge_how: list(append)+dict(no_replace,recurse_list)+str()`";
    Problem::new(Invalid::MergeHow, origin, "the merge instructions are not ones that cloud-init can read", remedy)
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
        for (key, new) in *new_entries.0 {
            let Some(old) = entries.get_mut(&key) else {
                entries.insert(key, new);
                continue;
            };
            if new.is_null() && options.has("allow_delete") {
                entries.remove(&key);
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
