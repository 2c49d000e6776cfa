//! Small tools for the text that is kept.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::{Mention, Position};

/// The longest name, path or command that is kept, in bytes.
const MAX_FIELD: usize = 4096;

/// Shares equal strings, since every boot repeats the names and paths of the last.
#[derive(Debug, Default)]
pub(crate) struct Interner {
    strings: HashSet<Arc<str>>,
    /// The name of each spelling of a module.
    modules: HashMap<Arc<str>, Arc<str>>,
    module_lists: HashMap<Box<str>, Arc<[Arc<str>]>>,
}

impl Interner {
    pub(crate) fn get(&mut self, text: &str) -> Arc<str> {
        let text = clip(text, MAX_FIELD);
        if let Some(known) = self.strings.get(text) {
            return Arc::clone(known);
        }
        let new = Arc::<str>::from(text);
        self.strings.insert(Arc::clone(&new));
        new
    }

    pub(crate) fn mention(&mut self, text: &str, position: Position) -> Mention {
        Mention { text: self.get(text), position }
    }

    /// A module's name and its spelling. `users-groups`, `cc_users_groups` and `users_groups.py` load the same code.
    pub(crate) fn module(&mut self, spelling: &str) -> (Arc<str>, Arc<str>) {
        if let Some((spelling, name)) = self.modules.get_key_value(spelling) {
            return (Arc::clone(name), Arc::clone(spelling));
        }
        let name = spelling.strip_suffix(".py").unwrap_or(spelling).replace('-', "_");
        let (name, spelling) = (self.get(name.strip_prefix("cc_").unwrap_or(&name)), self.get(spelling));
        self.modules.insert(Arc::clone(&spelling), Arc::clone(&name));
        (name, spelling)
    }

    /// The names in a logged list of modules.
    pub(crate) fn modules(&mut self, list: &str) -> Arc<[Arc<str>]> {
        if let Some(names) = self.module_lists.get(list) {
            return Arc::clone(names);
        }
        let names: Arc<[_]> = list_items(list).map(|spelling| self.module(spelling).0).collect();
        self.module_lists.insert(list.into(), Arc::clone(&names));
        names
    }
}

/// The start of `text`, no longer than `limit` bytes.
pub(crate) fn clip(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// The items of `a,b` or of a Python list such as `['a', u'b']`.
pub(crate) fn list_items(list: &str) -> impl Iterator<Item = &str> {
    list.trim_matches(['[', ']'])
        .split(',')
        .map(str::trim)
        .map(|item| item.strip_prefix("u'").unwrap_or(item).trim_matches(['\'', '"']))
        .filter(|item| !item.is_empty())
}
