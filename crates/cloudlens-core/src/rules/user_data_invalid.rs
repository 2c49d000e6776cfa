#[cfg(test)]
use super::examples::{Example, Examples};
use super::{Group, Mending, Rule};
use crate::mistakes::Kind;

pub(crate) static RULE: Rule = Rule {
    name: "user-data-invalid",
    group: Group::Recognised,
    summary: "An error in the YAML or the template makes cloud-init drop the whole part.",
    why: "One tab or one stray colon discards the part that holds it, not only that line. The boot goes on and \
        reports success. A broken file in /etc/cloud/cloud.cfg.d counts as empty in the same way. A template \
        that uses an unknown name is kept, with a marker in place of the value, and is a warning.",
    remedy: "Correct the line and column that the finding names. Then run `cloudlens fix`, since the modules have \
        used up their one run.",
    foretells: true,
    mending: Mending::ByEdit,
    check: |case| RULE.of_mistakes(case, Kind::Invalid),
    #[cfg(test)]
    examples: Examples { hit: Example::After("broken-yaml", 1), near_miss: Example::After("jinja", 1) },
};
