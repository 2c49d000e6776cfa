//! The shapes of cloud-init's lines. A line is framed first, and its message is interpreted second.

pub(crate) mod banner;
pub(crate) mod event;
pub(crate) mod file;
pub(crate) mod frame;
pub(crate) mod message;
pub(crate) mod prefix;
pub(crate) mod time;
pub(crate) mod traceback;
