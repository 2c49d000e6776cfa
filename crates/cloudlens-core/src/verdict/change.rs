//! Has the config changed since a module ran? cloud-init keeps no copy of it, so sizes and times must tell.

use chrono::{DateTime, Utc};
use cloudlens_config::Origin;
use cloudlens_parser::Boot;

use super::LastRun;
use super::data_history::DataHistory;
use crate::effects::Kind;
use crate::machine::{InstanceDir, Layer, Machine, SystemFile};
use crate::report::Evidence;
use crate::words;

/// How strongly the evidence says that a request is newer than the run, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// The run had this very config.
    No,
    /// Sizes and times show no change. An edit of the same length could hide.
    Unlikely,
    /// Nothing shows either way.
    Unknown,
    /// The file was saved since, at the same length.
    Possible,
    /// The file has changed, though perhaps not in this request.
    Certain,
    /// The run cannot have had this request.
    Unseen,
}

#[derive(Clone)]
pub(crate) struct Change {
    pub level: Level,
    pub evidence: Vec<Evidence>,
}

impl Change {
    pub(super) fn new(level: Level, evidence: impl IntoIterator<Item = Evidence>) -> Self {
        Self { level, evidence: evidence.into_iter().collect() }
    }
}

impl LastRun<'_> {
    pub(crate) fn change(
        &self,
        machine: &Machine,
        instance: Option<&InstanceDir>,
        origin: &Origin,
        kind: &Kind,
    ) -> Change {
        let mut change = match machine.layer_of(origin) {
            Layer::Data(channel) => {
                let history = DataHistory::new(machine, self, instance, channel, kind);
                self.data_changes.borrow_mut().entry(history.copy).or_insert_with(|| history.change()).clone()
            }
            Layer::System(file) => self.system_change(machine, file),
            Layer::OwnFile => self.by_time(machine, &origin.path, machine.modified(&origin.path), Level::Certain),
        };
        // "Skipping module named runcmd, no 'runcmd' key in configuration"
        let had_nothing = self.logged.and_then(|run| Some((run, run.record.skip_reason.as_ref()?)));
        if let Some((run, reason)) =
            had_nothing.filter(|(_, reason)| change.level > Level::Unlikely && reason.text.starts_with("no"))
        {
            change.level = Level::Unseen;
            change.evidence.push(
                machine.cite_log(reason.position, format!("{} had no config for it", run.when())).at(self.started),
            );
        }
        change
    }

    pub(super) fn boot<'m>(&self, machine: &'m Machine) -> Option<(usize, &'m Boot)> {
        let index = self.logged?.boot?;
        Some((index, &machine.history.boots()[index]))
    }

    /// Every stage reads the system's files afresh, and logs their sizes.
    fn system_change(&self, machine: &Machine, file: &SystemFile) -> Change {
        let modified = machine.trusted(file.modified);
        let by_hand = self.logged.is_some_and(|run| run.by_hand);
        let logged = self.boot(machine).filter(|(_, boot)| {
            !by_hand && file.path.ends_with(".cfg") && boot.reads.iter().any(|read| read.path.ends_with("/cloud.cfg"))
        });
        let Some((index, boot)) = logged else { return self.by_time(machine, &file.path, modified, Level::Certain) };
        let name = words::file_name(&file.path);
        let saved = |what: &str| {
            machine.disk.cite(&file.path, None, format!("{name} {what} after boot {}", index + 1)).at(modified)
        };
        match boot.reads.iter().find(|read| words::file_name(&read.path) == name) {
            None => Change::new(Level::Unseen, [saved("added")]),
            Some(read) if read.size != file.len => Change::new(Level::Certain, [saved("edited")]),
            Some(_) => self.by_time_at_same_size(machine, &file.path, modified),
        }
    }

    /// For a file whose size has not changed.
    pub(super) fn by_time_at_same_size(
        &self,
        machine: &Machine,
        path: &str,
        modified: Option<DateTime<Utc>>,
    ) -> Change {
        match self.by_time(machine, path, modified, Level::Possible) {
            Change { level: Level::Unknown, .. } => Change::new(Level::Unlikely, None),
            by_time => by_time,
        }
    }

    pub(super) fn by_time(
        &self,
        machine: &Machine,
        path: &str,
        modified: Option<DateTime<Utc>>,
        if_newer: Level,
    ) -> Change {
        match modified.zip(self.started) {
            Some((modified, started)) if modified > started => {
                let text = format!("{} saved after the module ran", words::file_name(path));
                Change::new(if_newer, [machine.disk.cite(path, None, text).at(Some(modified))])
            }
            // A clock that starts in the past can make a later edit look older, so this is no proof.
            Some(_) => Change::new(Level::Unlikely, None),
            None if self.every_boot => Change::new(Level::Unlikely, None),
            None => Change::new(Level::Unknown, None),
        }
    }
}
