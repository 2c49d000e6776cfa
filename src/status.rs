//! The exit codes.

use cloudlens_core::report::Gap;

/// How a command ended. The worst of several is their maximum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Clean = 0,
    Findings = 1,
    NotDone = 2,
}

impl Status {
    /// What could not be read outranks what was found, so that it never passes as healthy.
    pub fn of(found_problems: bool, gaps: &[Gap]) -> Self {
        if gaps.iter().any(|gap| gap.unreadable) {
            Self::NotDone
        } else if found_problems {
            Self::Findings
        } else {
            Self::Clean
        }
    }
}
