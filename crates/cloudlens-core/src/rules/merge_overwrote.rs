#[cfg(test)]
use super::examples::{Example, Examples};
use super::{Group, Mending, Rule};
use crate::mistakes::Kind;

pub(crate) static RULE: Rule = Rule {
    name: "merge-overwrote",
    group: Group::Recognised,
    summary: "One value replaced another, and what the first asked for is dropped.",
    why: "Lists are not joined. A later part of user-data replaces each top-level key of an earlier one, a \
        repeated key keeps only its last value, and a list in user-data replaces the same list in \
        vendor-data or a drop-in. Nothing is logged. A plain override of one value is only a note.",
    remedy: "Put the entries in one list. Between parts of one user-data, `merge_how: \
        list(append)+dict(no_replace,recurse_list)+str()` in the later part also joins them.",
    foretells: true,
    mending: Mending::ByEdit,
    check: |case| RULE.of_mistakes(case, Kind::Overwritten),
    #[cfg(test)]
    examples: Examples { hit: Example::After("forms-merge-loses", 1), near_miss: Example::After("forms-merge-how", 1) },
};
