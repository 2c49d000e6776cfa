use std::io::Read;

use super::Volume;
use crate::spool::Spool;
use crate::{ErrorKind, FileKind, Metadata};

/// A root directory with nothing in it.
pub(crate) struct Empty;

impl Volume for Empty {
    fn metadata(&self, path: &str) -> Result<Metadata, ErrorKind> {
        if path.is_empty() { Ok(Metadata::new(FileKind::Dir, 0)) } else { Err(ErrorKind::NotFound) }
    }

    fn open(&self, _path: &str) -> Result<Box<dyn Read>, ErrorKind> {
        Err(ErrorKind::NotAFile)
    }

    fn list(&self, _path: &str) -> Result<Vec<String>, ErrorKind> {
        Ok(Vec::new())
    }
}

/// A volume whose root is a file in memory.
pub(crate) struct LoneFile {
    metadata: Metadata,
    content: Spool,
}

impl LoneFile {
    pub(crate) fn new(metadata: Metadata, content: Spool) -> Self {
        Self { metadata, content }
    }
}

impl Volume for LoneFile {
    fn metadata(&self, path: &str) -> Result<Metadata, ErrorKind> {
        if path.is_empty() { Ok(self.metadata) } else { Err(ErrorKind::NotFound) }
    }

    fn open(&self, _path: &str) -> Result<Box<dyn Read>, ErrorKind> {
        Ok(self.content.reader())
    }

    fn list(&self, _path: &str) -> Result<Vec<String>, ErrorKind> {
        Err(ErrorKind::NotADirectory)
    }
}
