//! The bound on what one file may expand to.

use crate::encoding::MAX_BYTES;

pub(crate) const MAX_VALUES: usize = 1_000_000;

#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub values: usize,
    pub bytes: usize,
}

/// What aliases, patches and templates have made of a file so far. All its parts share one, or a thousand of them
/// could each reach the limit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget {
    spent: Size,
}

impl Budget {
    /// `None` once the limit is passed, and from then on.
    #[must_use]
    pub fn spend(&mut self, more: Size) -> Option<()> {
        self.spent.values = self.spent.values.saturating_add(more.values);
        self.spent.bytes = self.spent.bytes.saturating_add(more.bytes);
        (!self.is_overdrawn()).then_some(())
    }

    pub fn is_overdrawn(&self) -> bool {
        self.spent.values > MAX_VALUES || self.spent.bytes > MAX_BYTES
    }

    pub fn spent_since(&self, earlier: &Self) -> Size {
        Size { values: self.spent.values - earlier.spent.values, bytes: self.spent.bytes - earlier.spent.bytes }
    }
}
