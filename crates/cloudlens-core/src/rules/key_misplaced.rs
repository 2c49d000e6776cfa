#[cfg(test)]
use super::examples::{Example, Examples};
use super::{Group, Mending, Rule};
use crate::mistakes::Kind;

pub(crate) static RULE: Rule = Rule {
    name: "key-misplaced",
    group: Group::Recognised,
    summary: "A real key stands where no module looks for it.",
    why: "Indentation decides what a key belongs to. `runcmd` under a user, or `sudo` at the top level, is \
        valid YAML that nothing reads.",
    remedy: "Move the key to where the finding says that it belongs. Then run `cloudlens fix`.",
    foretells: true,
    mending: Mending::ByEdit,
    check: |case| RULE.of_mistakes(case, Kind::MisplacedKey),
    #[cfg(test)]
    examples: Examples {
        hit: Example::After("misplaced-key", 1),
        near_miss: Example::After("default-user-key-added", 2),
    },
};
