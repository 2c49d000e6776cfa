use crate::budget::Budget;
use crate::{Origin, Overwrite, Problem, Unresolved, UnresolvedKind};

/// What reading one file has turned up besides config, and what it has cost.
#[derive(Default)]
pub(crate) struct Notes {
    pub problems: Vec<Problem>,
    pub unresolved: Vec<Unresolved>,
    pub overwrites: Vec<Overwrite>,
    pub budget: Budget,
}

impl Notes {
    /// Records that the budget did not reach for what stands at `origin`.
    pub fn overdrawn_at(&mut self, origin: Origin) {
        let cause = "the config expands to more than a million values or 64 MiB";
        self.unresolved.push(Unresolved::new(UnresolvedKind::Limit, origin, cause));
    }
}
