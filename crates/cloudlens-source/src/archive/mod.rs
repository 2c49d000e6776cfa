//! Archives, read into an index of their members.

mod index;
mod store;
pub(crate) mod tar;
pub(crate) mod zip;

pub use store::Priority;
