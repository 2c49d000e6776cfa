//! A verdict for every request, and for every module.

mod additions;
mod cause;
mod change;
mod data_history;
mod judge;
mod judged;
mod last_run;
mod log_only;
mod weigh;

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

pub(crate) use cause::Cause;
pub(crate) use change::{Change, Level};
use judge::{Judge, Past};
pub(crate) use judged::Judged;
use judged::{fold_details, join_twins};
pub(crate) use last_run::{LastRun, errors_in_status, failure_text};
pub(crate) use log_only::changed_input;

use crate::catalogue::MODULES;
use crate::machine::{InstanceDir, Machine};
use crate::mistakes::Mistake;
use crate::next_boot::{NextBoot, plan_modules};
use crate::report::{Confidence, Item};
use crate::words;

/// How many other instances are searched for a run that did what the current one skipped.
const OTHER_INSTANCES: usize = 8;
/// How many of the latest boot's module runs are judged. A real boot has about sixty.
const MOST_LOGGED: usize = 1000;

/// Every request of a machine, in the order of its modules.
pub(crate) struct Judgement {
    pub items: Vec<Judged>,
}

impl Judgement {
    pub(crate) fn of(machine: &Machine, next: &NextBoot, mistakes: &[Mistake]) -> Self {
        let wanted_plan = match Rc::ptr_eq(&machine.wanted, &next.config) {
            true => Cow::Borrowed(&next.modules),
            false => Cow::Owned(plan_modules(machine, &machine.wanted.root, next.id.as_deref(), false)),
        };
        let past = Past::new(judged_instance(machine, next));
        let others =
            machine.state.instances.iter().filter(|other| past.instance.is_some_and(|own| own.path != other.path));
        let others: Vec<Past<'_>> = others.take(OTHER_INSTANCES).map(|other| Past::new(Some(other))).collect();
        let logged = machine.history.last().into_iter().flat_map(|boot| &boot.modules).map(|run| &*run.name);

        let (mut items, knows_config) = (Vec::new(), machine.knows_config());
        for module in words::unique(MODULES.iter().map(|module| module.name).chain(logged.take(MOST_LOGGED))) {
            let judge = Judge { machine, next, wanted_plan: &wanted_plan, module };
            let mut judged = judge.items(&past);
            credit_other_instances(&mut judged, &judge, &others);
            items.extend(fold_details(judged));
            if !knows_config {
                items.extend(log_only::items(machine, module));
            }
            items.extend(mistakes.iter().filter_map(|mistake| ignored(machine, mistake, module)));
        }
        join_twins(&mut items);
        if !knows_config {
            log_only::rank(&mut items);
        }
        Self { items }
    }

    pub(crate) fn of_module<'a>(&'a self, module: &'a str) -> impl Iterator<Item = &'a Judged> {
        self.items.iter().filter(move |judged| judged.module() == module)
    }

    pub(crate) fn with_cause(&self, cause: Cause) -> impl Iterator<Item = &Judged> {
        self.items.iter().filter(move |judged| judged.cause == cause)
    }

    /// The item that decides a module's verdict: the worst, the best proven of a loss, the least proven otherwise.
    pub(crate) fn worst<'a>(&'a self, module: &'a str) -> Option<&'a Judged> {
        self.of_module(module).min_by_key(|judged| {
            let Item { intent, confidence, .. } = judged.item;
            std::cmp::Reverse((intent, (confidence == Confidence::Proven) == intent.is_lost()))
        })
    }

    /// Each request once, worst verdict first.
    pub(crate) fn listed(&self) -> Vec<&Judged> {
        let mut listed: Vec<_> = self.items.iter().filter(|judged| !judged.repeated).collect();
        listed.sort_by_key(|judged| {
            std::cmp::Reverse((judged.item.intent, judged.item.intent.is_lost().then_some(judged.item.confidence)))
        });
        listed
    }
}

/// The instance whose semaphores count: the next boot's if it returns to one, else the latest boot's.
pub(crate) fn judged_instance<'a>(machine: &'a Machine, next: &NextBoot) -> Option<&'a InstanceDir> {
    next.instance(machine).filter(|instance| !instance.semaphores(&machine.disk).is_empty()).or(machine.state.current())
}

/// An id that went from A to B and back has A's semaphores, although B may have done the work.
fn credit_other_instances(judged: &mut [Judged], judge: &Judge<'_>, others: &[Past<'_>]) {
    let is_open = |judged: &Judged| {
        judged.cause == Cause::Semaphore && (judged.kind.is_command() || judged.item.confidence == Confidence::Likely)
    };
    for other in others {
        if !judged.iter().any(is_open) {
            return;
        }
        let done = judge.items(other).into_iter().rev().filter(|there| there.cause == Cause::Done);
        let done: HashMap<String, Judged> = done.map(|there| (there.item.label.clone(), there)).collect();
        for here in judged.iter_mut().filter(|here| is_open(here)) {
            if let Some(there) = done.get(&here.item.label) {
                *here = there.clone();
            }
        }
    }
}

/// A key that was meant for `module` and that cloud-init will never hand to it.
fn ignored(machine: &Machine, mistake: &Mistake, module: &str) -> Option<Judged> {
    let (_, label) = mistake.request.as_ref().filter(|(owner, _)| *owner == module)?;
    let asked = machine.disk.cite_origin(&mistake.origin, label);
    let mut judged =
        Judged::inferred(module, label, Cause::Unrecognised, Confidence::Proven, mistake.title.clone(), asked);
    judged.loss = format!("{label} was ignored");
    judged.origin = Some(mistake.origin.clone());
    Some(judged)
}
