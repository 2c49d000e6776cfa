#[cfg(test)]
use super::examples::{Example, Examples};
use super::{Group, Mending, Rule};
use crate::mistakes::Kind;

pub(crate) static RULE: Rule = Rule {
    name: "user-data-unrecognised",
    group: Group::Recognised,
    summary: "cloud-init cannot tell what the user-data is, and ignores it.",
    why: "The first line decides what user-data is. A byte order mark, UTF-16, `# cloud-config`, a comment or \
        `---` above the header, base64, or no header at all leaves cloud-init with text that it has no \
        handler for. It logs one warning, runs its modules on an empty config, and marks them done.",
    remedy: "Make `#cloud-config` (or `#!` for a script) the very first characters, and save the file as UTF-8 \
        without a byte order mark. Then run `cloudlens fix`, since the modules have used up their one run.",
    foretells: true,
    mending: Mending::ByEdit,
    check: |case| RULE.of_mistakes(case, Kind::Unrecognised),
    #[cfg(test)]
    examples: Examples { hit: Example::After("header-with-space", 1), near_miss: Example::After("header-accepted", 1) },
};
