//! Helpers for clean paths: absolute, with no empty, `.` or `..` part. The root is the empty string.

/// What is left of `path` below `base`, itself a clean path.
pub(crate) fn below<'a>(path: &'a str, base: &str) -> Option<&'a str> {
    path.strip_prefix(base).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The parent and the last part. The root has neither.
pub(crate) fn split(path: &str) -> Option<(&str, &str)> {
    path.rsplit_once('/')
}

/// The parts of any path, without the empty ones and `.`.
pub(crate) fn parts(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

pub(crate) fn push(path: &mut String, part: &str) {
    path.push('/');
    path.push_str(part);
}

pub(crate) fn pop(path: &mut String) {
    path.truncate(path.rfind('/').unwrap_or(0));
}
