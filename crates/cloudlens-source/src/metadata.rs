use chrono::{DateTime, Utc};

/// What a name in a tree stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// A regular file.
    File,
    /// A directory.
    Dir,
    /// A symbolic link.
    Link,
    /// A FIFO, a socket or a device. These are never opened.
    Other,
}

/// What a tree knows of a file besides its content. A field is `None` where the format does not record it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// File, directory, link or other.
    pub kind: FileKind,
    /// The size of a file in bytes.
    pub len: u64,
    /// When the content last changed.
    pub modified: Option<DateTime<Utc>>,
    /// `modified` is a local time of unknown zone, read as if it were UTC, in steps of 2 s (FAT, and some zips).
    pub coarse_time: bool,
    /// The permission bits, such as `0o644`.
    pub mode: Option<u32>,
    /// The owner.
    pub uid: Option<u32>,
    /// The group.
    pub gid: Option<u32>,
}

impl Metadata {
    pub(crate) fn new(kind: FileKind, len: u64) -> Self {
        Self { kind, len, modified: None, coarse_time: false, mode: None, uid: None, gid: None }
    }

    /// Takes the kind and the permissions from a Unix `st_mode`.
    pub(crate) fn from_mode(mode: u32, len: u64) -> Self {
        let kind = match mode & 0o170_000 {
            0o100_000 => FileKind::File,
            0o040_000 => FileKind::Dir,
            0o120_000 => FileKind::Link,
            _ => FileKind::Other,
        };
        Self { mode: Some(mode & 0o7777), ..Self::new(kind, len) }
    }

    /// Whether this is a regular file.
    pub fn is_file(&self) -> bool {
        self.kind == FileKind::File
    }

    /// Whether this is a directory.
    pub fn is_dir(&self) -> bool {
        self.kind == FileKind::Dir
    }
}
