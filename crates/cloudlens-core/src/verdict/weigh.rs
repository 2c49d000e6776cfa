//! Weighs the disk, the log and the signs of an edit: was this request carried out?

use chrono::TimeDelta;

use super::{Change, Judge, LastRun, Level};
use crate::effects::{Ask, InLog, OnDisk, Remedy};
use crate::machine::{Layer, Machine};
use crate::report::Confidence::{self, Likely, Proven};
use crate::report::Outcome;

pub(super) enum Finding {
    Done(Confidence, String),
    /// It was done, and the disk has changed since.
    Drifted(Confidence),
    NotDone(Confidence),
    Failed,
    Unclear(String),
}

/// `change` says whether the request may be newer than the module's run. It is costly, so it is asked only when the
/// answer matters, and then handed back for its evidence.
pub(super) fn weigh(
    judge: &Judge<'_>,
    ask: &Ask,
    last: Option<&LastRun<'_>>,
    change: impl FnOnce() -> Change,
) -> (Finding, Option<Change>) {
    if let Some(finding) = by_probes_alone(ask) {
        return (finding, None);
    }
    let (machine, planned) = (judge.machine, judge.next.module(judge.module));
    let may_have_run =
        planned.is_some_and(|planned| matches!(planned.outcome, Outcome::Unknown | Outcome::PreviouslyRan));
    if last.is_none() && !may_have_run {
        return (never_ran(machine), None);
    }
    let change = change();
    let finding = match last {
        Some(last) => allowing_for_gaps(machine, ask, against_run(ask, last, &change)),
        None if change.evidence.is_empty() => {
            unclear("this source holds neither the module's semaphore nor the log of its run")
        }
        None => Finding::NotDone(Proven),
    };
    (finding, Some(change))
}

fn unclear(why: &str) -> Finding {
    Finding::Unclear(why.to_owned())
}

fn by_probes_alone(ask: &Ask) -> Option<Finding> {
    Some(match (&ask.disk, &ask.log) {
        _ if ask.unsure => unclear("a template makes its value depend on data that is not in this source"),
        (OnDisk::Holds(_), _) => Finding::Done(Proven, "found on disk".to_owned()),
        // The rest needs the module's run, unless every boot sets it.
        _ if ask.remedy != Remedy::AnyBoot => return None,
        (OnDisk::Differs(..), InLog::Did(_)) => Finding::Drifted(Proven),
        (_, InLog::Did(_)) => Finding::Done(Proven, "set by cloud-init".to_owned()),
        (OnDisk::Differs(..), _) => Finding::NotDone(Proven),
        _ => return None,
    })
}

fn never_ran(machine: &Machine) -> Finding {
    let shows_no_runs = machine.history.boots().is_empty() && !machine.shows_semaphores();
    if machine.has_booted() && shows_no_runs {
        return unclear("this source holds neither semaphores nor a log");
    }
    Finding::NotDone(Proven)
}

/// A loss is not claimed where what the source hides could explain it.
fn allowing_for_gaps(machine: &Machine, ask: &Ask, finding: Finding) -> Finding {
    let may_be_outranked = matches!(machine.layer_of(&ask.origin), Layer::System(_)) && !machine.knows_all_config();
    match finding {
        Finding::NotDone(_) if may_be_outranked => unclear("user-data that is not in this source may replace it"),
        Finding::NotDone(Likely) if machine.disk.was_denied() => unclear("the files that would show it cannot be read"),
        finding => finding,
    }
}

fn against_run(ask: &Ask, last: &LastRun<'_>, change: &Change) -> Finding {
    let level = change.level;
    let undone_in_log = matches!(ask.log, InLog::DidNot(_));
    let is_newer = level == Level::Unseen && !matches!(ask.log, InLog::Did(_));
    let was_edited_since = is_newer || (undone_in_log && level >= Level::Possible);
    if last.failure.is_some() && !ask.spared && !was_edited_since {
        return Finding::Failed;
    }
    match (&ask.log, &ask.disk) {
        (InLog::Did(_), OnDisk::Differs(..)) => Finding::Drifted(Proven),
        (InLog::Did(_), _) => Finding::Done(Proven, ran(ask, last)),
        _ if is_newer => Finding::NotDone(Proven),
        (InLog::DidNot(_), _) if ask.remedy.is_beyond_the_module() || suspects(ask, level) => Finding::NotDone(Proven),
        (InLog::DidNot(_), _) => Finding::Unclear(format!("{} was given it, and logged no work on it", last.when())),
        (_, OnDisk::Differs(_, modified)) => {
            let by_later_run = |modified| last.later_runs.iter().any(|run| run.contains(&modified));
            let untouched =
                modified.zip(last.ended).map(|(modified, ended)| modified <= ended || by_later_run(modified));
            let by_this_run = modified
                .zip(last.started)
                .is_some_and(|(modified, started)| modified >= started - TimeDelta::seconds(1));
            // A package upgrade also leaves an old time on a file, so without a sign of an edit it must be this run's.
            let proves_skip = suspects(ask, level) && (by_this_run || level > Level::Unlikely);
            if untouched == Some(true) && proves_skip {
                Finding::NotDone(Proven)
            } else {
                differs(ask, last, level, untouched)
            }
        }
        _ => invisible(ask, last, level),
    }
}

/// Whether a mismatch may be put down to an edit. A loose probe needs a sign of one.
fn suspects(ask: &Ask, level: Level) -> bool {
    level >= Level::Possible || (ask.exact && level > Level::No)
}

/// The disk differs, and may have been changed since the run.
fn differs(ask: &Ask, last: &LastRun<'_>, level: Level, untouched: Option<bool>) -> Finding {
    let logged = matches!(ask.log, InLog::Perhaps(_));
    match level {
        Level::No | Level::Unlikely if untouched == Some(true) && !logged => {
            Finding::Unclear(format!("{} was given it, but it is not on the disk", last.when()))
        }
        Level::No | Level::Unlikely => Finding::Drifted(Likely),
        Level::Certain if logged => Finding::Drifted(Likely),
        Level::Certain | Level::Unseen => Finding::NotDone(Likely),
        Level::Possible | Level::Unknown => {
            unclear("it differs on the disk, by a skipped edit or by a later change there")
        }
    }
}

/// Nothing on the disk can confirm it.
fn invisible(ask: &Ask, last: &LastRun<'_>, level: Level) -> Finding {
    let logged = matches!(ask.log, InLog::Perhaps(_));
    let unseen = |otherwise| unclear(if let OnDisk::Unseen(why) = &ask.disk { why } else { otherwise });
    match level {
        Level::No => Finding::Done(Proven, ran(ask, last)),
        Level::Unlikely => Finding::Done(Likely, ran(ask, last)),
        Level::Certain if logged => Finding::Done(Likely, ran(ask, last)),
        Level::Certain | Level::Unseen => Finding::NotDone(Likely),
        Level::Possible => unseen("the config was saved after the run, at the same length"),
        Level::Unknown => unseen("no log of its run is left, so an edit since then would not show"),
    }
}

fn ran(ask: &Ask, last: &LastRun<'_>) -> String {
    let on = if last.logged.is_some_and(|run| run.by_hand) { "in" } else { "on" };
    let exit = if ask.kind.is_command() && last.logged.is_some() && !last.was_cut_off() { ", exit 0" } else { "" };
    format!("ran {on} {}{exit}", last.when())
}
