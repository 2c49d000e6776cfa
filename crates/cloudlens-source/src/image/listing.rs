use std::cell::RefCell;
use std::collections::HashMap;
use std::io::Read;
use std::rc::Rc;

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

type Listing<F> = Rc<[Entry<<F as Listable>::Handle>]>;

/// Serves such a file system from its directories, each read once.
pub(super) struct Listings<F: Listable> {
    file_system: F,
    directories: RefCell<HashMap<String, Listing<F>>>,
}

impl<F: Listable> Listings<F> {
    pub(super) fn new(file_system: F) -> Self {
        Self { file_system, directories: RefCell::default() }
    }

    fn listing(&self, dir: &str) -> Result<Listing<F>, ErrorKind> {
        if let Some(known) = self.directories.borrow().get(dir) {
            return Ok(known.clone());
        }
        let listing: Listing<F> = self.file_system.entries(&self.entry(dir)?.handle)?.into();
        self.directories.borrow_mut().insert(dir.to_owned(), listing.clone());
        Ok(listing)
    }

    fn entry(&self, path: &str) -> Result<Entry<F::Handle>, ErrorKind> {
        let Some((dir, name)) = path::split(path) else {
            let metadata = Metadata::new(FileKind::Dir, 0);
            return Ok(Entry { name: String::new(), metadata, link_target: None, handle: self.file_system.root() });
        };
        let matches = |found: &str| found == name || (F::IGNORES_CASE && found.eq_ignore_ascii_case(name));
        self.listing(dir)?.iter().find(|entry| matches(&entry.name)).cloned().ok_or(ErrorKind::NotFound)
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
        Ok(self.listing(path)?.iter().map(|entry| entry.name.clone()).collect())
    }
}
