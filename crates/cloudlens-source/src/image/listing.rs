use std::collections::HashMap;
use std::io::Read;
use std::rc::Rc;

use crate::memo::Memo;
use crate::volume::Volume;
use crate::{ErrorKind, FileKind, Metadata, path};

/// A file system whose directories are small and carry all that is known of each file.
pub(super) trait Listable {
    /// What leads to an entry's content.
    type Handle: Clone;
    const IGNORES_CASE: bool;

    fn root(&self) -> Self::Handle;

    fn entries(&self, dir: &Self::Handle) -> Result<Vec<Entry<Self::Handle>>, ErrorKind>;

    fn open(&self, file: &Entry<Self::Handle>) -> Result<Box<dyn Read>, ErrorKind>;
}

#[derive(Clone)]
pub(super) struct Entry<H> {
    pub(super) name: String,
    pub(super) metadata: Metadata,
    pub(super) link_target: Option<String>,
    pub(super) handle: H,
}

/// The entries of a directory, by [`Listings::key`].
type Listing<F> = Rc<HashMap<String, Entry<<F as Listable>::Handle>>>;

/// Serves such a file system from its directories, each read once.
pub(super) struct Listings<F: Listable> {
    file_system: F,
    directories: Memo<Listing<F>>,
}

impl<F: Listable> Listings<F> {
    pub(super) fn new(file_system: F) -> Self {
        Self { file_system, directories: Memo::new() }
    }

    fn listing(&self, dir: &str) -> Result<Listing<F>, ErrorKind> {
        self.directories.recall(dir, || {
            let entries = self.file_system.entries(&self.entry(dir)?.handle)?;
            // Of two entries with one name, the first counts.
            Ok(Rc::new(entries.into_iter().rev().map(|entry| (Self::key(&entry.name), entry)).collect()))
        })
    }

    fn key(name: &str) -> String {
        if F::IGNORES_CASE { name.to_ascii_lowercase() } else { name.to_owned() }
    }

    fn entry(&self, path: &str) -> Result<Entry<F::Handle>, ErrorKind> {
        let Some((dir, name)) = path::split(path) else {
            let metadata = Metadata::new(FileKind::Dir, 0);
            return Ok(Entry { name: String::new(), metadata, link_target: None, handle: self.file_system.root() });
        };
        self.listing(dir)?.get(&Self::key(name)).cloned().ok_or(ErrorKind::NotFound)
    }
}

impl<F: Listable> Volume for Listings<F> {
    fn metadata(&self, path: &str) -> Result<Metadata, ErrorKind> {
        Ok(self.entry(path)?.metadata)
    }

    fn read_link(&self, path: &str) -> Result<String, ErrorKind> {
        self.entry(path)?.link_target.ok_or(ErrorKind::NotALink)
    }

    fn open(&self, path: &str) -> Result<Box<dyn Read>, ErrorKind> {
        self.file_system.open(&self.entry(path)?)
    }

    fn list(&self, path: &str) -> Result<Vec<String>, ErrorKind> {
        Ok(self.listing(path)?.values().map(|entry| entry.name.clone()).collect())
    }
}
