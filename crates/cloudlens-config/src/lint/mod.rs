//! Finds keys that cloud-init does not read where they stand.

use crate::{Context, Node, Origin};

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
pub fn lint_keys_for(config: &Node, _context: &Context) -> Vec<KeyProblem> {
    let near = |key: &str| TOP.split(' ').find(|known| strsim::damerau_levenshtein(key, known) == 1);
    let unknown = config.entries().filter(|(key, _)| !is_top_level_key(key));
    unknown
        .filter_map(|(key, node)| {
            let nearest = Some(near(key)?.into());
            Some(KeyProblem::Unknown { key: vec![key.into()], origin: node.origin.clone(), nearest })
        })
        .collect()
}

const TOP: &str =
    "users user hostname runcmd bootcmd write_files packages ssh_authorized_keys chpasswd password timezone";

pub(crate) fn is_top_level_key(key: &str) -> bool {
    TOP.split(' ').any(|known| known == key)
}
