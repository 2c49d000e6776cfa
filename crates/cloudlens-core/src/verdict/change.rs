//! Has the config changed since a module ran? cloud-init keeps no copy of it, so sizes and times must tell.

use chrono::{DateTime, Utc};
use cloudlens_config::Origin;
use cloudlens_parser::{Boot, CacheDecision};

use super::{LastRun, additions};
use crate::machine::{Channel, InstanceDir, Layer, Machine, SystemFile};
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
    /// `is_part` says that the request is a script, which the merged cloud-config does not include.
    pub(crate) fn change(
        &self,
        machine: &Machine,
        instance: Option<&InstanceDir>,
        origin: &Origin,
        is_part: bool,
    ) -> Change {
        let mut change = match machine.layer_of(origin) {
            Layer::Data(channel) => self.data_change(machine, instance, channel, is_part),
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

    fn boot<'m>(&self, machine: &'m Machine) -> Option<(usize, &'m Boot)> {
        let index = self.logged?.boot?;
        Some((index, &machine.history.boots()[index]))
    }

    fn data_change(
        &self,
        machine: &Machine,
        instance: Option<&InstanceDir>,
        channel: Channel,
        is_part: bool,
    ) -> Change {
        let name = if is_part { channel.raw_file() } else { channel.config_file() };
        let stored_size =
            |name| instance.and_then(|instance| machine.disk.metadata(&instance.file(name))).map(|file| file.len);
        let seed = machine.supply.get(channel).map(|data| &data.file).filter(|_| machine.seed.is_on_disk());
        let seed_time = seed.and_then(|file| file.modified.filter(|_| machine.times_kept));
        let seed_path = seed.map_or(channel.name(), |file| &file.path);
        let logged = self.boot(machine).and_then(|(index, boot)| {
            let empty = || boot.written(channel.raw_file()).filter(|write| write.size == 0);
            Some((index, boot, boot.written(name).or_else(empty)?))
        });
        let Some((index, boot, then)) = logged else {
            return self.unlogged_change(
                machine,
                instance,
                name,
                self.by_time(machine, seed_path, seed_time, Level::Certain),
            );
        };

        let id = instance.map(|instance| instance.id.as_str()).filter(|id| !id.is_empty());
        let later =
            || machine.history.since(index + 1).filter(|(later, _)| machine.history.may_belong(Some(*later), id));
        let now = stored_size(name)
            .or_else(|| later().rev().find_map(|(_, boot)| Some(boot.written(name)?.size)))
            .unwrap_or(then.size);
        let raw_sizes = boot.written(channel.raw_file()).map(|write| write.size).zip(stored_size(channel.raw_file()));
        if then.size != now {
            let stored = instance.filter(|_| !is_part).and_then(|instance| machine.disk.file(&instance.file(name)));
            let explained_by = stored.and_then(|stored| additions::explaining(&stored, boot, then.size));
            if explained_by.is_some_and(|modules| !modules.contains(&self.module.as_str())) {
                return Change::new(Level::Unlikely, None);
            }
            let parts_dropped =
                boot.warnings.iter().filter(|warning| warning.text.contains("empty cloud config")).count();
            // One dropped part leaves a header and `{}`.
            let was_empty = then.size == 0 || (!is_part && parts_dropped > 0 && then.size < 128);
            let had = if was_empty {
                format!("no usable {}", channel.name())
            } else {
                format!("an earlier {}", channel.name())
            };
            let then = machine
                .cite_log(then.position, format!("boot {} had {had}", index + 1))
                .at(machine.history.dated(Some(index), boot.start));
            let sizes = raw_sizes
                .filter(|(then, now)| then != now)
                .map(|(then, now)| format!(", {then} -> {now} B"))
                .unwrap_or_default();
            let edited = seed.map(|file| {
                machine.disk.cite(&file.path, None, format!("{} edited{sizes}", channel.name())).at(seed_time)
            });
            return Change::new(
                if was_empty { Level::Unseen } else { Level::Certain },
                [then].into_iter().chain(edited),
            );
        }
        let served_cache = |boot: &Boot| {
            boot.cache
                .as_ref()
                .is_some_and(|cache| matches!(cache.decision, CacheDecision::Checked | CacheDecision::Trusted))
        };
        let read_again = later().any(|(_, boot)| {
            boot.written(name).is_some()
                && !(served_cache(boot) && boot.reads.iter().all(|read| !read.path.ends_with("user-data")))
        }) || machine
            .history
            .log
            .manual_runs
            .iter()
            .any(|run| run.position > then.position && !run.writes.is_empty());
        match self.by_time(machine, seed_path, seed_time, Level::Possible) {
            _ if !read_again => Change::new(Level::No, None),
            // Comments and layout change the raw size and not the merged one.
            _ if raw_sizes.is_some_and(|(then, now)| then != now) => Change::new(Level::Unlikely, None),
            Change { level: Level::Unknown, .. } => Change::new(Level::Unlikely, None),
            by_time => by_time,
        }
    }

    /// The log does not reach back to the run.
    fn unlogged_change(
        &self,
        machine: &Machine,
        instance: Option<&InstanceDir>,
        name: &str,
        by_time: Change,
    ) -> Change {
        let (Some(instance), Some(started)) = (instance, self.started) else { return by_time };
        let stored = instance.file(name);
        let in_last_boot = instance.finished(&machine.disk).is_some_and(|boot| {
            let was_last =
                machine.modified(&stored).is_none_or(|written| written <= boot.ended + chrono::TimeDelta::seconds(1));
            was_last && (boot.started.timestamp() - 1..=boot.ended.timestamp() + 1).contains(&started.timestamp())
        });
        if in_last_boot {
            return Change::new(Level::No, None);
        }
        let now = machine.disk.metadata(&stored).map(|file| file.len);
        let mut logged =
            machine.history.since(0).filter(|(index, _)| machine.history.may_belong(Some(*index), Some(&instance.id)));
        match logged.find_map(|(index, boot)| {
            Some((index, boot.written(name).filter(|write| Some(write.size) != now && now.is_some())?))
        }) {
            Some((index, write)) => Change::new(
                Level::Certain,
                [machine.cite_log(write.position, format!("boot {} still had an earlier {name}", index + 1))],
            ),
            None => by_time,
        }
    }

    /// Every stage reads the system's files afresh, and logs their sizes.
    fn system_change(&self, machine: &Machine, file: &SystemFile) -> Change {
        let modified = file.modified.filter(|_| machine.times_kept);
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
            Some(_) => match self.by_time(machine, &file.path, modified, Level::Possible) {
                Change { level: Level::Unknown, .. } => Change::new(Level::Unlikely, None),
                by_time => by_time,
            },
        }
    }

    fn by_time(&self, machine: &Machine, path: &str, modified: Option<DateTime<Utc>>, if_newer: Level) -> Change {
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
