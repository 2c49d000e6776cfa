//! `cloud-init analyze blame`, which keeps durations and loses both order and outcome.

use std::collections::HashSet;

use chrono::TimeDelta;
use nom::bytes::complete::take_until;
use nom::character::complete::{char, space1};
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};

use crate::assemble::new_run;
use crate::grammar::event::{EventName, Root};
use crate::grammar::time::signed_seconds;
use crate::text::Interner;
use crate::{Boot, Event, ManualKind, ManualRun, ModuleRun, Position, Stage, StageRun};

#[derive(Debug, Default)]
pub(crate) struct Blame {
    pub(crate) records: u64,
    boots: Vec<Boot>,
    manual_runs: Vec<ManualRun>,
    /// The record that is being read.
    record: Option<Boot>,
    strings: Interner,
}

impl Blame {
    /// Reads a line, and says whether it is one of `blame`.
    pub(crate) fn line(&mut self, text: &str, position: Position) -> bool {
        let Ok((_, (duration, name))) = entry(text) else { return false };
        let (name, duration) = (EventName::parse(name), duration.to_std().ok());
        if name.root == Root::Current && !name.path.contains('/') {
            return false;
        }
        self.records += 1;
        let record = self.record.get_or_insert_with(|| Boot { first: position, ..Boot::default() });
        record.last = position;
        // Azure's events name no stage, and the order is no help in finding it.
        let Root::Stage(stage) = name.root else { return true };
        add_stage(record, stage, position);
        match name.module {
            Some(spelling) => {
                record
                    .modules
                    .push(ModuleRun { duration, ..new_run(spelling, Some(stage), position, &mut self.strings) });
            }
            None if name.path.is_empty() => {}
            None => record.events.push(Event { duration, ..Event::new(self.strings.get(name.path), stage, position) }),
        }
        true
    }

    /// Files the record that was being read: as a boot, as more of the last boot, or as a stage run by hand.
    pub(crate) fn new_record(&mut self) {
        let Some(record) = self.record.take() else { return };
        let after_boot = self.boots.len().checked_sub(1);
        let lacks_local = record.stage(Stage::InitLocal).is_none();
        let Some(last) = self.boots.last_mut().filter(|last| lacks_local && last.stage(Stage::InitLocal).is_some())
        else {
            return self.boots.push(record);
        };
        let known: HashSet<_> = last.modules.iter().map(|run| (&run.name, run.stage)).collect();
        let repeats = record.modules.iter().any(|run| known.contains(&(&run.name, run.stage)));
        match record.stages.as_slice() {
            _ if !repeats => {
                record.stages.iter().for_each(|run| add_stage(last, run.stage, run.position));
                last.modules.extend(record.modules);
                last.events.extend(record.events);
                last.last = record.last;
            }
            [only] => self.manual_runs.push(ManualRun::of(ManualKind::Stage(only.stage), after_boot, record)),
            _ => self.boots.push(record),
        }
    }

    pub(crate) fn finish(mut self) -> (Vec<Boot>, Vec<ManualRun>) {
        self.new_record();
        for boot in &mut self.boots {
            boot.stages.sort_by_key(|run| run.stage);
            boot.modules.sort_by_key(|run| run.stage);
            boot.events.sort_by_key(|event| event.stage);
            boot.complete = boot.stage(Stage::ModulesFinal).is_some();
        }
        (self.boots, self.manual_runs)
    }
}

fn add_stage(boot: &mut Boot, stage: Stage, position: Position) {
    if boot.stage(stage).is_none() {
        boot.stages.push(StageRun { finished: true, ..StageRun::new(stage, position) });
    }
}

/// Reads `00.12300s (init-network/config-ssh)`.
fn entry(input: &str) -> IResult<&str, (TimeDelta, &str)> {
    (terminated(signed_seconds, (char('s'), space1)), delimited(char('('), take_until(")"), char(')'))).parse(input)
}
