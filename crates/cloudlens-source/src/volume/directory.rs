use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use chrono::DateTime;
use rustix::fs::{Mode, OFlags};

use super::Volume;
use crate::{ErrorKind, Metadata};

/// A directory of the host, or one file of it.
pub(crate) struct Directory {
    root: PathBuf,
    /// Every look-up passes through the same few directories.
    directories: RefCell<HashMap<String, Metadata>>,
}

impl Directory {
    pub(crate) fn new(root: PathBuf) -> Self {
        Self { root, directories: RefCell::default() }
    }

    fn host_path(&self, path: &str) -> PathBuf {
        path.strip_prefix('/').map_or_else(|| self.root.clone(), |relative| self.root.join(relative))
    }
}

impl Volume for Directory {
    fn metadata(&self, path: &str) -> Result<Metadata, ErrorKind> {
        if let Some(known) = self.directories.borrow().get(path) {
            return Ok(*known);
        }
        if path.contains('\0') {
            return Err(ErrorKind::NotFound);
        }
        // The root is the user's own choice, so a link there is followed.
        let stat = if path.is_empty() { fs::metadata(&self.root) } else { fs::symlink_metadata(self.host_path(path)) }?;
        let metadata = Metadata {
            modified: DateTime::from_timestamp(stat.mtime(), stat.mtime_nsec() as u32),
            uid: Some(stat.uid()),
            gid: Some(stat.gid()),
            ..Metadata::from_mode(stat.mode(), stat.len())
        };
        if metadata.is_dir() {
            self.directories.borrow_mut().insert(path.to_owned(), metadata);
        }
        Ok(metadata)
    }

    fn read_link(&self, path: &str) -> Result<String, ErrorKind> {
        Ok(fs::read_link(self.host_path(path))?.to_string_lossy().into_owned())
    }

    fn open(&self, path: &str) -> Result<Box<dyn Read>, ErrorKind> {
        // On a running machine the file may have become a link or a FIFO since it was looked at.
        let mut flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
        flags.set(OFlags::NOFOLLOW, !path.is_empty());
        let file = File::from(rustix::fs::open(self.host_path(path), flags, Mode::empty()).map_err(io::Error::from)?);
        if file.metadata()?.is_file() { Ok(Box::new(file)) } else { Err(ErrorKind::NotAFile) }
    }

    fn list(&self, path: &str) -> Result<Vec<String>, ErrorKind> {
        let entries = fs::read_dir(self.host_path(path))?;
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }
}
