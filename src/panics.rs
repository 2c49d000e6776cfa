//! Turns a bug into an error, so that it ends one source of a scan and not the whole run.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Result, anyhow};

thread_local! {
    static LAST_PLACE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Keeps panics off stderr. Some are expected: the YAML and disk readers catch those of their dependencies.
pub fn silence() {
    panic::set_hook(Box::new(|info| LAST_PLACE.set(info.location().map(ToString::to_string))));
}

/// The error gives the place of a panic and not its message, which could quote a secret.
pub fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let place = LAST_PLACE.take().map(|place| format!(" at {place}")).unwrap_or_default();
        Err(anyhow!("internal error{place}; this is a bug in cloudlens, please report it"))
    })
}
