//! A module's latest real run for an instance, pieced together from the log, its semaphore and `status.json`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::RangeInclusive;

use chrono::{DateTime, TimeDelta, Utc};
use cloudlens_parser::{Frequency, Outcome};

use super::Change;
use crate::machine::{InstanceDir, Machine, Run, Semaphore};
use crate::report::Evidence;
use crate::{catalogue, words};

pub(crate) struct LastRun<'a> {
    pub module: String,
    /// Whether it runs on every boot, so that its latest run had the latest config.
    pub every_boot: bool,
    pub logged: Option<Run<'a>>,
    pub semaphore: Option<&'a Semaphore>,
    pub started: Option<DateTime<Utc>>,
    pub ended: Option<DateTime<Utc>>,
    /// When the module ran since, under other ids.
    pub later_runs: Vec<RangeInclusive<DateTime<Utc>>>,
    /// That it failed or was cut off, and why.
    pub failure: Option<Evidence>,
    /// How each stored copy of the data has changed since, which is the same for every request in it.
    pub(super) data_changes: RefCell<HashMap<&'static str, Change>>,
}

impl<'a> LastRun<'a> {
    pub(crate) fn find(
        machine: &'a Machine,
        module: &str,
        instance: Option<&'a InstanceDir>,
        always: bool,
    ) -> Option<Self> {
        let id = instance.and_then(InstanceDir::known_id).or_else(|| machine.instance_id());
        let semaphores = instance.map(|instance| instance.semaphores(&machine.disk)).unwrap_or_default();
        let semaphore = semaphores.iter().chain(&machine.state.once).rfind(|semaphore| semaphore.name == module);
        let logged = machine.history.last_run(module, id).or_else(|| wrote_at_that_time(machine, module, semaphore?));
        // A whole root with no instance directory has been cleaned, and its log is of an earlier life.
        let logged = logged.filter(|_| instance.is_some() || !machine.whole_root);
        let last_boot =
            instance.filter(|_| always && logged.is_none()).and_then(|instance| instance.finished(&machine.disk));
        let is_last_boot =
            logged.is_none() && instance.zip(machine.state.current()).is_none_or(|(a, b)| a.path == b.path);
        let failure = logged.map_or_else(
            || is_last_boot.then(|| failure_in_status(machine, module))?,
            |run| logged_failure(machine, run),
        );
        if logged.is_none() && semaphore.is_none() && last_boot.is_none() && failure.is_none() {
            return None;
        }

        // The stamp is in UTC and precise, which an old log's times are not.
        let stamped = semaphore.filter(|_| logged.is_none_or(|run| run.record.frequency != Some(Frequency::Always)));
        let started = (stamped.and_then(|semaphore| semaphore.stamp))
            .or_else(|| machine.history.dated(logged?.boot, logged?.record.start))
            .or_else(|| last_boot.as_ref().map(|boot| boot.ended))
            .or_else(|| machine.trusted(stamped?.modified));
        let by_duration = || {
            started?
                .checked_add_signed(TimeDelta::from_std(logged?.record.duration?).ok()? + TimeDelta::milliseconds(20))
        };
        let by_next_semaphore = || {
            let next = semaphores.iter().filter_map(Semaphore::time).find(|time| Some(*time) > started);
            let latest = started?.checked_add_signed(TimeDelta::seconds(if next.is_some() { 30 } else { 2 }))?;
            Some(next.map_or(latest, |next| next.min(latest)))
        };
        let ended = by_duration().or_else(by_next_semaphore);
        let since = machine
            .history
            .runs(module)
            .rev()
            .take_while(|run| logged.is_some_and(|own| run.record.position > own.record.position));
        let later_runs = since.filter_map(|run| span(machine, run)).collect();
        Some(Self {
            later_runs,
            module: module.to_owned(),
            every_boot: always,
            logged,
            semaphore,
            started,
            ended,
            failure,
            data_changes: RefCell::default(),
        })
    }

    /// `boot 1`, or `an earlier boot` when the log does not reach that far.
    pub(crate) fn when(&self) -> String {
        self.logged.map_or_else(|| "an earlier boot".to_owned(), |run| run.when())
    }

    pub(crate) fn was_cut_off(&self) -> bool {
        self.logged.is_some_and(|run| {
            let exit = run.record.failure.as_ref().and_then(|failure| failure.exit_code);
            run.record.outcome == Outcome::Interrupted || exit == Some(-15)
        })
    }

    pub(crate) fn failed_scripts(&self) -> Vec<&str> {
        match self.logged {
            Some(run) => run.record.failure.iter().flat_map(|failure| &failure.scripts).map(|name| &**name).collect(),
            None => {
                let names = self
                    .failure
                    .as_ref()
                    .and_then(|failure| failure.text.split_once("failures (")?.1.split(')').next());
                names.into_iter().flat_map(|names| names.split(',')).collect()
            }
        }
    }

    /// Where the module was marked done.
    pub(crate) fn marked(&self, machine: &Machine) -> Option<Evidence> {
        let text = format!("{} marked it done", self.when());
        let in_log = self
            .logged
            .and_then(|run| run.record.semaphore.as_ref())
            .map(|write| machine.cite_log(write.position, &text));
        Some(in_log.or_else(|| Some(machine.disk.cite(&self.semaphore?.path, None, &text)))?.at(self.started))
    }
}

/// The times that files written by a run can have. A file's time lags the clock a little.
fn span(machine: &Machine, run: Run<'_>) -> Option<RangeInclusive<DateTime<Utc>>> {
    let (start, slack) = (machine.history.dated(run.boot, run.record.start)?, TimeDelta::milliseconds(20));
    let took = TimeDelta::from_std(run.record.duration?).ok()?;
    Some(start.checked_sub_signed(slack)?..=start.checked_add_signed(took.checked_add(&slack)?)?)
}

/// A semaphore that was copied from another instance still holds the time of its run.
fn wrote_at_that_time<'a>(machine: &'a Machine, module: &str, semaphore: &Semaphore) -> Option<Run<'a>> {
    let stamp = semaphore.stamp?.naive_utc();
    machine
        .history
        .runs(module)
        .rfind(|run| run.record.start.is_some_and(|start| (start - stamp).abs() < TimeDelta::seconds(1)))
}

pub(crate) fn logged_failure(machine: &Machine, run: Run<'_>) -> Option<Evidence> {
    let (position, what) = match (run.record.outcome, &run.record.failure) {
        (Outcome::Failed, Some(failure)) => (failure.position, failure_text(failure)),
        (Outcome::Failed, None) => (run.result_line(), "failed".to_owned()),
        (Outcome::Interrupted, _) if !may_still_run(machine, run) => {
            (run.record.position, "it started and never finished".to_owned())
        }
        _ => return None,
    };
    Some(
        machine
            .cite_log(position, format!("{}: {what}", run.when()))
            .at(machine.history.dated(run.boot, run.record.start)),
    )
}

/// A log that was copied from a running machine, often by the script itself, ends inside the script.
fn may_still_run(machine: &Machine, run: Run<'_>) -> bool {
    let ends_in_it =
        machine.history.is_latest(run.boot) && machine.history.last().is_some_and(|boot| boot.signal.is_none());
    machine.is_booting() || (!machine.whole_root && ends_in_it)
}

/// `runcmd exited with 127`, or the exception.
pub(crate) fn failure_text(failure: &cloudlens_parser::Failure) -> String {
    let mut words = failure.command.iter().flat_map(|command| command.split(['[', ']', '\'', ',', ' ']));
    let program = words.find(|word| !matches!(*word, "" | "u" | "eatmydata" | "sudo"));
    let culprit = if failure.scripts.is_empty() {
        program.map(|path| words::file_name(path).to_owned())
    } else {
        Some(words::list(&failure.scripts))
    };
    let said =
        failure.stderr.as_deref().map(words::first_line).filter(|line| line.len() > 1).map(|line| format!(": {line}"));
    match (culprit, failure.exit_code) {
        (Some(culprit), Some(code)) => format!("{culprit} exited with {code}{}", said.unwrap_or_default()),
        _ => failure.exception.as_deref().map_or_else(|| "failed".to_owned(), words::first_line),
    }
}

/// An error in `status.json` reads `('scripts-user', RuntimeError('...'))`.
pub(crate) fn errors_in_status(machine: &Machine) -> Vec<(Option<String>, Evidence)> {
    let Some(status) = &machine.state.status else { return Vec::new() };
    let stages = status.json.as_object().into_iter().flat_map(|stages| stages.values());
    let errors =
        stages.filter_map(|stage| stage.get("errors")?.as_array()).flatten().filter_map(|error| error.as_str());
    let read = |error: &str| {
        let (module, text) = error.strip_prefix("('").and_then(|rest| rest.split_once("', ")).unzip();
        let text = text.and_then(|text| text.strip_suffix(')')).unwrap_or(error);
        (module.map(catalogue::canonical_name), machine.disk.cite(&status.path, None, words::first_line(text)))
    };
    words::unique(errors).into_iter().map(read).collect()
}

fn failure_in_status(machine: &Machine, module: &str) -> Option<Evidence> {
    errors_in_status(machine)
        .into_iter()
        .find(|(name, _)| name.as_deref() == Some(module))
        .map(|(_, evidence)| evidence)
}
