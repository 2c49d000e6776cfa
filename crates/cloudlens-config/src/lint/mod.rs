//! Finds keys that cloud-init does not read where they stand.

mod keys;
mod spelling;

use crate::{Context, Node, Origin, template};
use keys::{SECTIONS, Section, TOP_LEVEL};

/// More than this many means that the file is not cloud-config at all.
const MAX_PROBLEMS: usize = 1000;

/// A key that has no effect.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyProblem {
    /// cloud-init reads no such key.
    Unknown {
        /// The keys that lead to it, and the key itself. A list item is named by its index.
        key: Vec<String>,
        /// Where it is.
        origin: Origin,
        /// The key that was probably meant.
        nearest: Option<String>,
    },
    /// cloud-init reads the key, but elsewhere.
    Misplaced {
        /// The key itself.
        key: String,
        /// Where it is.
        origin: Origin,
        /// The keys that lead to the mapping that holds it; none for the top level.
        found_under: Vec<String>,
        /// The keys that lead to where it is read, such as `users`; none for the top level.
        belongs_under: Vec<String>,
    },
}

/// Checks the keys of a cloud-config against those that any release reads.
pub fn lint_keys(config: &Node) -> Vec<KeyProblem> {
    lint_keys_for(config, &Context::default())
}

/// Checks the keys of a cloud-config, allowing only the spellings that the machine's release accepts.
pub fn lint_keys_for(config: &Node, context: &Context) -> Vec<KeyProblem> {
    if config.entries().any(|(key, _)| keys::OTHER_DIALECTS.contains(key)) {
        return Vec::new();
    }
    let mut linter = Linter { config, context, path: Vec::new(), problems: Vec::new() };
    linter.mapping(config, &TOP_LEVEL);
    linter.problems
}

pub(crate) fn is_top_level_key(key: &str) -> bool {
    TOP_LEVEL.keys.contains(key)
}

struct Linter<'a> {
    config: &'a Node,
    context: &'a Context,
    /// The keys and indexes that lead to the mapping in hand.
    path: Vec<String>,
    problems: Vec<KeyProblem>,
}

impl Linter<'_> {
    fn mapping(&mut self, mapping: &Node, section: &Section) {
        for (key, node) in mapping.entries() {
            if self.problems.len() >= MAX_PROBLEMS {
                return;
            }
            let spelling = if section.takes_dashes { key.trim().replace('-', "_") } else { key.to_owned() };
            if !section.keys.contains(&spelling) {
                self.stranger(key, node, mapping, section);
            } else if self.is_too_new(key) {
                self.unknown(key, node, Some(&key.replace('_', "-")));
            } else {
                self.within(key, |linter| linter.value(node, &[section.path, &[key]].concat()));
            }
        }
    }

    /// Checks what stands at `path`, if anything is known of it.
    fn value(&mut self, node: &Node, path: &[&str]) {
        let section = SECTIONS.iter().find(|section| section.path == path);
        let named = SECTIONS.iter().find(|section| section.path.strip_suffix(&["*"]) == Some(path));
        if let Some(items) = node.as_list() {
            for (index, item) in items.iter().enumerate() {
                self.within(&index.to_string(), |linter| match section.or(named) {
                    Some(section) => linter.mapping(item, section),
                    None => linter.open_mapping(item, path),
                });
            }
        } else if let Some(section) = named.or(section.filter(|_| path == ["users"])) {
            self.open_mapping(node, path);
            for (name, entry) in node.entries().filter(|(name, _)| !keys::DISTINCTIVE.contains(name)) {
                self.within(name, |linter| linter.mapping(entry, section));
            }
        } else if let Some(section) = section {
            self.mapping(node, section);
        } else {
            self.open_mapping(node, path);
            if let Some(user) = node.get("default_user").filter(|_| path == ["system_info"]) {
                self.within("default_user", |linter| linter.value(user, &["system_info", "default_user"]));
            }
        }
    }

    /// In a mapping whose keys are not all known, only a top-level key that slipped into it stands out.
    fn open_mapping(&mut self, mapping: &Node, path: &[&str]) {
        let ([parent] | [parent @ "apt", "sources"]) = path else { return };
        for (key, node) in mapping.entries() {
            // rsyslog has `packages` of its own.
            let common = keys::COMMON.contains(key) && keys::NOT_FREE_FORM.contains(parent) && *parent != "rsyslog";
            if common || keys::DISTINCTIVE.contains(key) {
                self.misplaced(key, node, &[]);
            }
        }
    }

    /// Judges a key that `section` does not have.
    fn stranger(&mut self, key: &str, node: &Node, mapping: &Node, section: &Section) {
        let at_top = section.path.is_empty();
        let deliberate = key.starts_with(['_', '.']) || key.starts_with("x-") || node.holds_anchor();
        if deliberate || template::holds_unknown(key) || (at_top && keys::OTHER_TOOLS.contains(key)) {
            return;
        }
        let homes = || SECTIONS.iter().filter(|home| has_key(home, key) && home.path.starts_with(section.path));
        // Among the sections that the file has, the key most likely slipped out of the nearest one above it.
        let present = homes().filter_map(|home| Some((self.config.get(home.path.first()?)?.origin.line, home)));
        let above = present.min_by_key(|(line, _)| node.origin.line.wrapping_sub(*line)).map(|(_, home)| home);
        let hint = spelling::hinted(section, key).filter(|right| mapping.get(right).is_none());
        if let Some(home) = above {
            self.misplaced(key, node, home.path);
        } else if hint.is_some() {
            self.unknown(key, node, hint);
        } else if !at_top && is_top_level_key(key) && key != "version" {
            self.misplaced(key, node, &[]);
        } else if at_top && matches!(key, "default_user" | "distro") {
            self.misplaced(key, node, &["system_info"]);
        } else if let Some(nearest) = spelling::nearest(section, key) {
            self.unknown(key, node, Some(nearest));
        } else if let Some(home) = homes().next().filter(|home| home.takes_dashes) {
            self.misplaced(key, node, home.path);
        } else {
            self.unknown(key, node, None);
        }
    }

    fn is_too_new(&self, key: &str) -> bool {
        keys::RESPELLED.iter().any(|&(keys, (major, minor))| !self.context.since(major, minor) && keys.contains(key))
    }

    fn within(&mut self, step: &str, check: impl FnOnce(&mut Self)) {
        self.path.push(step.into());
        check(self);
        self.path.pop();
    }

    fn unknown(&mut self, key: &str, node: &Node, nearest: Option<&str>) {
        let key = [&self.path[..], &[key.into()]].concat();
        self.problems.push(KeyProblem::Unknown {
            key,
            origin: node.origin.clone(),
            nearest: nearest.map(String::from),
        });
    }

    fn misplaced(&mut self, key: &str, node: &Node, home: &[&str]) {
        self.problems.push(KeyProblem::Misplaced {
            key: key.into(),
            origin: node.origin.clone(),
            found_under: self.path.clone(),
            belongs_under: home.iter().filter(|&&step| step != "*").map(|&step| step.into()).collect(),
        });
    }
}

fn has_key(section: &Section, key: &str) -> bool {
    section.keys.contains(key) || (section.takes_dashes && section.keys.contains(&key.replace('-', "_")))
}
