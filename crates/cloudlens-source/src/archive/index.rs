use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use super::store::{Slot, Store};
use crate::volume::Volume;
use crate::{Content, ErrorKind, FileKind, Metadata, Source, Tree, Warning, limits, path};

#[derive(Clone)]
pub(super) struct Member {
    pub(super) metadata: Metadata,
    pub(super) body: Body,
}

#[derive(Clone)]
pub(super) enum Body {
    None,
    Link(Box<str>),
    File(Slot),
}

/// The members of an archive, by directory and name.
#[derive(Default)]
pub(super) struct Index {
    /// A number for each directory that has members, so that their keys need not repeat its path.
    directories: HashMap<Box<str>, usize>,
    entries: BTreeMap<(usize, Box<str>), Member>,
    pub(super) store: Store,
    members: usize,
    name_bytes: u64,
    /// The first name that leaves the archive, and how many there are.
    escaping: Option<(String, usize)>,
}

impl Index {
    /// The clean path for a member's name. A name with `..` in it has none, and is reported.
    pub(super) fn admit(&mut self, name: &str) -> Result<Option<String>, ErrorKind> {
        self.count(name)?;
        let clean = clean_name(name);
        if clean.is_none() {
            self.escaping.get_or_insert_with(|| (name.to_owned(), 0)).1 += 1;
        }
        Ok(clean)
    }

    /// Adds a member and the directories that its name implies. A later member replaces an earlier one.
    pub(super) fn insert(&mut self, clean: &str, member: Member) -> Result<(), ErrorKind> {
        if let Body::Link(target) = &member.body {
            self.count_bytes(target)?;
        }
        let Some((dir, name)) = path::split(clean) else { return Ok(()) };
        let (number, mut is_new) = self.number(dir)?;
        self.entries.insert((number, name.into()), member);
        let mut child = dir;
        while let Some((parent, name)) = path::split(child).filter(|_| is_new) {
            let number;
            (number, is_new) = self.number(parent)?;
            if let Entry::Vacant(implied) = self.entries.entry((number, name.into())) {
                implied.insert(Member { metadata: Metadata::new(FileKind::Dir, 0), body: Body::None });
                self.count(name)?;
            }
            child = parent;
        }
        Ok(())
    }

    pub(super) fn get(&self, clean: &str) -> Result<&Member, ErrorKind> {
        let key = path::split(clean).and_then(|(dir, name)| Some((*self.directories.get(dir)?, name.into())));
        key.and_then(|key| self.entries.get(&key)).ok_or(ErrorKind::NotFound)
    }

    /// Damage leaves the members before it readable, but a limit refuses the whole archive.
    pub(super) fn finish(self, outcome: Result<(), ErrorKind>) -> Result<Source, ErrorKind> {
        let mut warnings = Vec::new();
        match outcome {
            Ok(()) => {}
            Err(ErrorKind::Corrupt(cause)) if !self.directories.is_empty() => {
                warnings.push(Warning::loss(format!("only part of the archive could be read: {cause}")));
            }
            Err(refusal) => return Err(refusal),
        }
        if let Some((name, count)) = &self.escaping {
            let others = if *count > 1 { format!(" and {} more", count - 1) } else { String::new() };
            warnings.push(Warning::remark(format!("ignored a member whose name leaves the archive: {name:?}{others}")));
        }
        Ok(Source { content: Content::Archive(Tree::new(self)), warnings })
    }

    /// A directory's number, and whether it has only now been given one.
    fn number(&mut self, dir: &str) -> Result<(usize, bool), ErrorKind> {
        if let Some(known) = self.directories.get(dir) {
            return Ok((*known, false));
        }
        self.count_bytes(dir)?;
        let number = self.directories.len();
        self.directories.insert(dir.into(), number);
        Ok((number, true))
    }

    fn count(&mut self, name: &str) -> Result<(), ErrorKind> {
        self.members += 1;
        if self.members > limits::MEMBERS {
            return Err(ErrorKind::too_many_members());
        }
        self.count_bytes(name)
    }

    fn count_bytes(&mut self, name: &str) -> Result<(), ErrorKind> {
        self.name_bytes += name.len() as u64;
        let text = if name.len() > limits::PATH_BYTES {
            format!("a name in it is longer than the limit of {} bytes", limits::PATH_BYTES)
        } else if self.name_bytes > limits::NAME_BYTES {
            format!("its names take more than the limit of {}", limits::in_words(limits::NAME_BYTES))
        } else {
            return Ok(());
        };
        Err(ErrorKind::TooLarge(text))
    }
}

pub(super) fn clean_name(name: &str) -> Option<String> {
    let mut clean = String::with_capacity(name.len() + 1);
    for part in path::parts(name) {
        if part == ".." {
            return None;
        }
        path::push(&mut clean, part);
    }
    Some(clean)
}

impl Volume for Index {
    fn metadata(&self, path: &str) -> Result<Metadata, ErrorKind> {
        if path.is_empty() { Ok(Metadata::new(FileKind::Dir, 0)) } else { Ok(self.get(path)?.metadata) }
    }

    fn read_link(&self, path: &str) -> Result<String, ErrorKind> {
        match &self.get(path)?.body {
            Body::Link(target) => Ok(target.to_string()),
            _ => Err(ErrorKind::NotALink),
        }
    }

    fn open(&self, path: &str) -> Result<Box<dyn Read>, ErrorKind> {
        match self.get(path)?.body {
            Body::File(slot) => self.store.open(slot),
            _ => Err(ErrorKind::NotAFile),
        }
    }

    fn list(&self, path: &str) -> Result<Vec<String>, ErrorKind> {
        let Some(&number) = self.directories.get(path) else { return Ok(Vec::new()) };
        let entries = self.entries.range((number, Box::default())..(number + 1, Box::default()));
        Ok(entries.map(|((_, name), _)| name.to_string()).collect())
    }
}
