use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use crate::archive::tar;
use crate::compression::Codec;
use crate::slice::Slice;
use crate::spool::Spool;
use crate::volume::LoneFile;
use crate::{Error, ErrorKind, FileKind, Metadata, Priority, Tree, limits};

/// Enough to hold the signature of every known format. That of btrfs comes last, just past 64 KiB.
const HEAD_BYTES: u64 = 68 << 10;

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
        open_path(path, options).map_err(|kind| Error::new(path.to_string_lossy(), kind))
    }

    /// Reads a stream to its end, and keeps what it held in memory. `name` is for errors.
    pub fn from_reader(name: &str, mut reader: impl Read, options: &Options) -> Result<Self, Error> {
        read_stream(&mut reader, options).map_err(|kind| Error::new(name, kind))
    }

    fn plain(content: Content) -> Self {
        Self { content, warnings: Vec::new() }
    }
}

fn open_path(path: &Path, options: &Options) -> Result<Source, ErrorKind> {
    let file_type = fs::metadata(path)?.file_type();
    if file_type.is_dir() {
        return Ok(Source::plain(Content::Directory(Tree::directory(path))));
    }
    if file_type.is_fifo() {
        return read_stream(&mut open_pipe(path)?, options);
    }
    if !file_type.is_file() && !file_type.is_block_device() {
        return Err(ErrorKind::NotAFile);
    }
    let file = Slice::of_file(File::open(path)?)?;
    let head = read_head(&mut file.clone())?;
    if tar::detect(&head) {
        return tar::index(&file, options);
    }
    if let Some(codec) = Codec::detect(&head)
        && let Some(archive) = find_tar(codec.decoder(file, limits::STREAM_BYTES))?
    {
        return tar::stream(archive, options);
    }
    Ok(Source::plain(Content::File(Tree::directory(path))))
}

/// Opens without waiting for a writer, so that a FIFO which nobody feeds reads as empty.
fn open_pipe(path: &Path) -> io::Result<File> {
    let pipe = rustix::fs::open(path, OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK, Mode::empty())?;
    rustix::fs::fcntl_setfl(&pipe, OFlags::empty())?;
    Ok(pipe.into())
}

fn read_stream(stream: &mut dyn Read, options: &Options) -> Result<Source, ErrorKind> {
    let head = read_head(stream)?;
    let mut whole = head.as_slice().chain(stream);
    if tar::detect(&head) {
        return tar::stream(io::BufReader::new(whole), options);
    }
    let consumed = RefCell::new(Some(Vec::new()));
    if let Some(codec) = Codec::detect(&head) {
        let recorder = Recorder { inner: &mut whole, copy: &consumed };
        if let Some(archive) = find_tar(codec.decoder(recorder, limits::STREAM_BYTES))? {
            consumed.take();
            return tar::stream(archive, options);
        }
    }
    let content =
        Spool::fill(Cursor::new(consumed.take().unwrap_or_default()).chain(whole), 0, limits::ESSENTIAL_BYTES);
    if let Some(failure) = content.failure() {
        return Err(failure.clone());
    }
    let metadata = Metadata::new(FileKind::File, content.len());
    Ok(Source::plain(Content::File(Tree::new(LoneFile::new(metadata, content)))))
}

/// Looks at the start of a decompressed stream, and gives the whole of it back if it is a tar archive.
fn find_tar(mut decoded: impl Read) -> Result<Option<impl Read>, ErrorKind> {
    let head = Spool::fill(decoded.by_ref().take(HEAD_BYTES), HEAD_BYTES, HEAD_BYTES);
    let mut bytes = Vec::new();
    if let Err(error) = head.reader().read_to_end(&mut bytes)
        && bytes.is_empty()
    {
        return Err(error.into());
    }
    if tar::detect(&bytes) {
        return Ok(Some(io::BufReader::with_capacity(32 << 10, head.reader().chain(decoded))));
    }
    Ok(None)
}

fn read_head(reader: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    reader.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// Copies the start of a stream, so that a look at its decompressed head can be undone.
struct Recorder<'a, R> {
    inner: R,
    /// `None` once there is no going back.
    copy: &'a RefCell<Option<Vec<u8>>>,
}

impl<R: Read> Read for Recorder<'_, R> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buf)?;
        if let Some(copy) = self.copy.borrow_mut().as_mut() {
            copy.extend_from_slice(&buf[..count]);
        }
        Ok(count)
    }
}
