use std::io::Read;
use std::path::Path;

use crate::{Error, ErrorKind, Priority, Tree, detect};

/// What a path or a stream turned out to hold.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Source {
    /// The files.
    pub content: Content,
    /// What the user should know about how they were read.
    pub warnings: Vec<Warning>,
}

/// The files of a [`Source`].
#[derive(Debug, Clone)]
pub enum Content {
    /// A directory of the host.
    Directory(Tree),
    /// The members of a tar or zip archive.
    Archive(Tree),
    /// The file systems of a disk image or block device.
    Disk(Vec<Partition>),
    /// Anything else. The tree's root is the file, still compressed if it came so.
    File(Tree),
}

/// One file system of a disk.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Partition {
    /// Its number in the partition table. `None` if the file system fills the disk.
    pub number: Option<u32>,
    /// The type, as fstab would name it: `ext4`, `xfs`, `vfat`, `iso9660`, `btrfs`.
    pub file_system: &'static str,
    /// What fstab's `LABEL=` matches.
    pub label: Option<String>,
    /// What `UUID=` matches.
    pub uuid: Option<String>,
    /// What `PARTLABEL=` matches.
    pub part_label: Option<String>,
    /// What `PARTUUID=` matches.
    pub part_uuid: Option<String>,
    /// Its files, or why they cannot be read and how to get round that.
    pub tree: Result<Tree, ErrorKind>,
    /// What the user should know before trusting these files.
    pub warnings: Vec<Warning>,
}

/// Something about a source that did not stop it from being read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// What happened.
    pub text: String,
    /// Files may be missing or out of date because of it.
    pub data_lost: bool,
}

/// How to open a [`Source`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// Ranks a member of a streamed archive by its path, from the archive's root, and its size.
    pub priority: fn(&str, u64) -> Priority,
    /// Follow a qcow2 backing file that lies outside the image's directory.
    pub allow_backing_outside: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { priority: |_, _| Priority::Essential, allow_backing_outside: false }
    }
}

impl Warning {
    pub(crate) fn remark(text: impl Into<String>) -> Self {
        Self { text: text.into(), data_lost: false }
    }

    pub(crate) fn loss(text: impl Into<String>) -> Self {
        Self { text: text.into(), data_lost: true }
    }
}

impl Source {
    /// Opens a directory, file, block device or pipe for reading, and recognises its format by content.
    pub fn open(path: &Path, options: &Options) -> Result<Self, Error> {
        detect::open_path(path, options).map_err(|kind| Error::new(path.to_string_lossy(), kind))
    }

    /// Reads a stream to its end, and keeps what it held in memory. `name` is for errors.
    pub fn from_reader(name: &str, mut reader: impl Read, options: &Options) -> Result<Self, Error> {
        detect::read_stream(&mut reader, options).map_err(|kind| Error::new(name, kind))
    }

    pub(crate) fn plain(content: Content) -> Self {
        Self { content, warnings: Vec::new() }
    }
}
