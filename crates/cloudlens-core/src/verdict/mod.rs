//! A verdict for every request, and for every module.

mod additions;
mod cause;
mod change;
mod judge;
mod last_run;
mod log_only;
mod weigh;

use std::collections::BTreeMap;

use cloudlens_config::Origin;

pub(crate) use cause::Cause;
pub(crate) use change::{Change, Level};
use judge::{Judge, Past};
pub(crate) use last_run::{LastRun, errors_in_status, failure_text};
pub(crate) use log_only::changed_input;

use crate::catalogue::MODULES;
use crate::effects::Remedy;
use crate::machine::{InstanceDir, Machine};
use crate::mistakes::Mistake;
use crate::next_boot::{NextBoot, plan_modules};
use crate::report::{Confidence, Evidence, Intent, Item};
use crate::words;

/// How many other instances are searched for a run that did what the current one skipped.
const OTHER_INSTANCES: usize = 8;

/// One request with its verdict.
#[derive(Clone)]
pub(crate) struct Judged {
    pub item: Item,
    pub cause: Cause,
    /// Such as `User bo was not created`.
    pub loss: String,
    pub origin: Option<Origin>,
    pub detail_of: Option<(String, String)>,
    pub remedy: Remedy,
    pub obstacle: Option<String>,
    /// What shows that the config changed after the run.
    pub story: Vec<Evidence>,
    pub errors: Vec<Evidence>,
    pub is_command: bool,
    /// Another module's item says the same, so lists leave this one out.
    pub repeated: bool,
    /// The details that were folded into it.
    pub folded: Vec<Origin>,
}

impl Judged {
    /// A verdict that rests on something other than a request in the config.
    fn inferred(
        module: &str,
        label: &str,
        cause: Cause,
        confidence: Confidence,
        reason: String,
        asked: Evidence,
    ) -> Self {
        let item = Item {
            module: module.to_owned(),
            label: label.to_owned(),
            intent: cause.intent(),
            confidence,
            reason,
            asked,
            found: None,
        };
        Self {
            item,
            cause,
            loss: format!("{label} was not applied"),
            origin: None,
            detail_of: None,
            remedy: Remedy::Rerun,
            obstacle: None,
            story: Vec::new(),
            errors: Vec::new(),
            is_command: false,
            repeated: false,
            folded: Vec::new(),
        }
    }

    pub(crate) fn module(&self) -> &str {
        &self.item.module
    }
}

/// Every request of a machine, in the order of its modules.
pub(crate) struct Judgement {
    pub items: Vec<Judged>,
}

impl Judgement {
    pub(crate) fn of(machine: &Machine, next: &NextBoot, mistakes: &[Mistake]) -> Self {
        let wanted_plan = plan_modules(machine, &machine.wanted.root, next.id.as_deref(), false);
        let past = Past::new(judged_instance(machine, next));
        let others =
            machine.state.instances.iter().filter(|other| past.instance.is_some_and(|own| own.path != other.path));
        let others: Vec<Past<'_>> = others.take(OTHER_INSTANCES).map(|other| Past::new(Some(other))).collect();
        let logged = machine.history.last().into_iter().flat_map(|boot| &boot.modules).map(|run| &*run.name);

        let mut items = Vec::new();
        for module in words::unique(MODULES.iter().map(|module| module.name).chain(logged)) {
            let judge = Judge { machine, next, wanted_plan: &wanted_plan, module };
            let mut judged = judge.items(&past);
            credit_other_instances(&mut judged, &judge, &others);
            items.extend(fold_details(judged));
            if !machine.knows_config() {
                items.extend(log_only::items(machine, module));
            }
            items.extend(mistakes.iter().filter_map(|mistake| ignored(machine, mistake, module)));
        }
        join_twins(&mut items);
        if !machine.knows_config() {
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
        judged.cause == Cause::Semaphore && (judged.is_command || judged.item.confidence == Confidence::Likely)
    };
    for other in others {
        if !judged.iter().any(is_open) {
            return;
        }
        let done: Vec<Judged> = judge.items(other).into_iter().filter(|there| there.cause == Cause::Done).collect();
        for here in judged.iter_mut().filter(|here| is_open(here)) {
            if let Some(there) = done.iter().find(|there| there.item.label == here.item.label) {
                *here = there.clone();
            }
        }
    }
}

/// Folds details into their parent, as in `user ana: sudo, 2 SSH keys`, unless they fared worse than it did.
fn fold_details(judged: Vec<Judged>) -> Vec<Judged> {
    let mut kept: Vec<(Judged, BTreeMap<String, usize>)> = Vec::new();
    for item in judged {
        let parent = item
            .detail_of
            .as_ref()
            .and_then(|(label, _)| kept.iter_mut().rfind(|(parent, _)| parent.item.label == *label));
        match (parent, &item.detail_of) {
            (Some((parent, details)), Some((_, short)))
                if parent.cause != Cause::Done || item.item.intent <= Intent::Applied =>
            {
                *details.entry(short.clone()).or_default() += 1;
                parent.obstacle = parent.obstacle.take().or(item.obstacle);
                parent.folded.extend(item.origin);
            }
            _ => kept.push((item, BTreeMap::new())),
        }
    }
    let label = |(mut judged, details): (Judged, BTreeMap<String, usize>)| {
        let counted = |(name, n): (String, usize)| {
            matches!(&*name, "SSH key" | "group" | "member")
                .then(|| words::count(n, &name))
                .or((name == "sudo" || name == "password").then_some(name))
        };
        let details: Vec<String> = details.into_iter().filter_map(counted).collect();
        if !details.is_empty() {
            judged.item.label = format!("{}: {}", judged.item.label, details.join(", "));
        }
        judged
    };
    kept.into_iter().map(label).collect()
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

/// Two modules share the host name, and two share `runcmd`, which is done only when both have done their part.
fn join_twins(items: &mut [Judged]) {
    let is_runcmd = |judged: &Judged, module: &str| {
        judged.module() == module && judged.is_command && judged.item.label.starts_with("runcmd")
    };
    let executed = items.iter().position(|judged| is_runcmd(judged, "scripts_user"));
    let written = items.iter().position(|judged| is_runcmd(judged, "runcmd"));
    if let Some((written, executed)) = written.zip(executed) {
        items[executed].repeated = true;
        if items[executed].item.intent > items[written].item.intent || items[written].cause == Cause::Done {
            let item = Item { module: "runcmd".to_owned(), ..items[executed].item.clone() };
            items[written] = Judged { item, repeated: false, ..items[executed].clone() };
        }
    }
    for judged in items.iter_mut().filter(|judged| judged.module() == "update_hostname") {
        judged.repeated = true;
    }
}
