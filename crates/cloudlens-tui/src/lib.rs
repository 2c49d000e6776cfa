//! The terminal interface of cloudlens.
