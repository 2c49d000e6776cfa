//! Weighs the disk, the log and the signs of an edit: was this request carried out?

use chrono::TimeDelta;

use super::{Change, LastRun, Level};
use crate::effects::{Ask, InLog, OnDisk};
use crate::report::Confidence::{self, Likely, Proven};

pub(super) enum Finding {
    Done(Confidence, String),
    /// It was done, and the disk has changed since.
    Drifted(Confidence),
    NotDone(Confidence),
    Failed,
    Unclear(String),
}

/// For a module that has run. `change` says whether the request may be newer than that run.
pub(super) fn weigh(ask: &Ask, last: &LastRun<'_>, change: &Change) -> Finding {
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
            Finding::Unclear("it differs on the disk, by a skipped edit or by a later change there".to_owned())
        }
    }
}

/// Nothing on the disk can confirm it.
fn invisible(ask: &Ask, last: &LastRun<'_>, level: Level) -> Finding {
    let logged = matches!(ask.log, InLog::Perhaps(_));
    let unseen = |otherwise: &str| match &ask.disk {
        OnDisk::Unseen(why) => Finding::Unclear(why.clone()),
        _ => Finding::Unclear(otherwise.to_owned()),
    };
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
    let exit = if ask.is_command && last.logged.is_some() && !last.was_cut_off() { ", exit 0" } else { "" };
    format!("ran {on} {}{exit}", last.when())
}
