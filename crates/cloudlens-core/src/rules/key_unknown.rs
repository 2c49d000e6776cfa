#[cfg(test)]
use super::examples::{Example, Examples};
use super::{Group, Mending, Rule};
use crate::mistakes::Kind;

pub(crate) static RULE: Rule = Rule {
    name: "key-unknown",
    group: Group::Recognised,
    summary: "No module reads this key.",
    why: "cloud-init passes over keys that it does not know, with at most a schema warning that does not name \
        them. Keys that other tools read, such as `autoinstall` and `rpi`, and keys that only hold YAML \
        anchors are not reported. It is an error when a known key is spelled nearly the same, and a warning \
        otherwise.",
    remedy: "Rename the key as suggested, or remove it. Then run `cloudlens fix`.",
    foretells: true,
    mending: Mending::ByEdit,
    check: |case| RULE.of_mistakes(case, Kind::UnknownKey),
    #[cfg(test)]
    examples: Examples { hit: Example::After("misspelled-key", 1), near_miss: Example::After("anchors", 1) },
};
