//! Gives each request of one module its verdict: whether it was done and, if not, what the next boot makes of it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use super::weigh::{Finding, weigh};
use super::{Cause, Change, Judged, LastRun, Level};
use crate::effects::{self, Ask, InLog, OnDisk, Remedy, Scene};
use crate::machine::{Config, InstanceDir, Layer, Machine};
use crate::next_boot::{NextBoot, Planned};
use crate::report::{Confidence, Evidence, Intent, Item, Outcome};

/// Each probe searches a file or the log, so the work grows with the square of this.
const MOST_REQUESTS: usize = 20_000;

/// An instance, with the config that its latest boot processed.
pub(super) struct Past<'a> {
    pub instance: Option<&'a InstanceDir>,
    stored: OnceCell<Option<Config>>,
}

impl<'a> Past<'a> {
    pub(super) fn new(instance: Option<&'a InstanceDir>) -> Self {
        Self { instance, stored: OnceCell::new() }
    }

    fn stored(&self, machine: &Machine) -> Option<&Config> {
        let load = || {
            let supply = machine.stored_supply(self.instance?);
            supply.user.is_some().then(|| supply.config(machine, self.instance))
        };
        self.stored.get_or_init(load).as_ref()
    }
}

pub(super) struct Judge<'a> {
    pub machine: &'a Machine,
    pub next: &'a NextBoot,
    /// The plan that the next boot would follow if it had the config that the user wants.
    pub wanted_plan: &'a [Planned],
    pub module: &'a str,
}

impl Judge<'_> {
    pub(super) fn items(&self, past: &Past<'_>) -> Vec<Judged> {
        let machine = self.machine;
        let listing = Scene {
            machine,
            next: self.next,
            config: &machine.wanted,
            instance: past.instance,
            last: None,
            probing: false,
        };
        // Most modules have no requests, and listing them is much cheaper than finding the run to probe.
        match effects::asks(self.module, &listing).as_slice() {
            [] => return Vec::new(),
            listed @ [first, ..] if listed.len() > MOST_REQUESTS => return vec![self.too_many(listed.len(), first)],
            _ => {}
        }
        let last = LastRun::find(machine, self.module, past.instance, self.next.runs_every_boot(self.module));
        let asks = effects::asks(self.module, &Scene { last: last.as_ref(), probing: true, ..listing });
        let identities = |config: &Config| -> HashSet<String> {
            effects::asks(self.module, &Scene { config, ..listing }).into_iter().map(|ask| ask.identity).collect()
        };
        let (stored, offered, upcoming) = (OnceCell::new(), OnceCell::new(), OnceCell::new());
        let judge = |ask: Ask| {
            let is_in = |known: &OnceCell<HashSet<String>>, config: &Config| {
                known.get_or_init(|| identities(config)).contains(&ask.identity)
            };
            let change = || match &last {
                _ if past.stored(machine).is_some_and(|config| !is_in(&stored, config)) => {
                    self.unread(&ask, last.as_ref())
                }
                Some(last) => last.change(machine, past.instance, &ask.origin, &ask.kind),
                None => Change::new(Level::Unseen, None),
            };
            let (finding, change) = weigh(self, &ask, last.as_ref(), change);
            let gate = || match (is_in(&offered, &machine.offered), is_in(&upcoming, &self.next.config)) {
                (false, _) => Gate::Unrecognised,
                (true, read) if !read || (ask.from_meta_data && !self.next.reads_seed) => Gate::Unread,
                _ => Gate::Open,
            };
            self.conclude(&ask, finding, change, last.as_ref(), gate)
        };
        asks.into_iter().filter_map(judge).collect()
    }

    fn too_many(&self, number: usize, first: &Ask) -> Judged {
        let label = format!("{number} requests of {}", self.module);
        let reason = format!("no more than {MOST_REQUESTS} of one module are checked");
        let asked = self.machine.disk.cite_origin(&first.origin, &label);
        Judged::inferred(self.module, &label, Cause::Unclear, Confidence::Likely, reason, asked)
    }

    /// No boot of this instance has processed the request, unless an edit was undone since the run.
    fn unread(&self, ask: &Ask, last: Option<&LastRun<'_>>) -> Change {
        let machine = self.machine;
        let Layer::Data(channel) = machine.layer_of(&ask.origin) else { return Change::new(Level::Unseen, None) };
        let Some(file) = machine.supply.get(channel).map(|data| &data.file) else {
            return Change::new(Level::Unseen, None);
        };
        let logged_size = |boot: Option<usize>| Some(machine.history.boots()[boot?].written(channel.raw_file())?.size);
        let at_run = logged_size(last.and_then(|last| last.logged?.boot));
        let latest = logged_size(machine.history.boots().len().checked_sub(1));
        if at_run == Some(file.bytes.len() as u64) && at_run != latest && latest.is_some() {
            return Change::new(Level::Unlikely, None);
        }
        let evidence = machine.disk.cite(&file.path, None, format!("no boot has applied this {}", channel.name()));
        Change::new(Level::Unseen, [evidence.at(machine.trusted(file.modified))])
    }

    fn conclude(
        &self,
        ask: &Ask,
        finding: Finding,
        change: Option<Change>,
        last: Option<&LastRun<'_>>,
        gate: impl FnOnce() -> Gate,
    ) -> Option<Judged> {
        let guessed = matches!(finding, Finding::Unclear(_) | Finding::NotDone(Confidence::Likely))
            && !matches!(ask.disk, OnDisk::Differs(..));
        if ask.minor && guessed {
            return None;
        }
        let will_retry = self.next.runs(self.module)
            && self.next.module(self.module).is_some_and(|planned| planned.semaphore.is_some());
        let when = last.map(LastRun::when).unwrap_or_default();
        let (cause, confidence, reason) = match finding {
            Finding::Done(..) if !ask.hidden_errors.is_empty() && !will_retry => {
                (Cause::HiddenError, Confidence::Likely, format!("a command printed an error on {when}"))
            }
            Finding::Done(confidence, reason) => (Cause::Done, confidence, reason),
            Finding::Drifted(confidence) => {
                (Cause::Drifted, confidence, "done, and changed on the disk since".to_owned())
            }
            Finding::Unclear(_) if will_retry && ask.unsure => {
                (Cause::Waiting, Confidence::Likely, "the next boot does it".to_owned())
            }
            Finding::Unclear(reason) => (Cause::Unclear, Confidence::Likely, reason),
            Finding::Failed if will_retry && ask.obstacle.is_none() => {
                (Cause::Waiting, Confidence::Proven, "the next boot tries again".to_owned())
            }
            Finding::Failed if last.is_some_and(LastRun::was_cut_off) => {
                (Cause::Failed, Confidence::Likely, format!("cut off on {when}"))
            }
            Finding::Failed => (Cause::Failed, Confidence::Proven, format!("failed on {when}")),
            Finding::NotDone(confidence) => {
                let cause = self.fate(ask, gate());
                (cause, confidence, cause.reason(self.next, &when))
            }
        };
        // What the distribution's own files ask for matters only when someone's edit to them was lost.
        let was_edited =
            change.iter().flat_map(|change| &change.evidence).any(|evidence| *evidence.path == *ask.origin.path);
        let edit_was_lost = cause.intent() == Intent::Skipped && confidence == Confidence::Proven && was_edited;
        if self.machine.system.is_stock(&ask.origin) && !edit_was_lost {
            return None;
        }
        Some(self.report(ask, cause, confidence, reason, change, last))
    }

    /// What becomes of a request that has not been carried out.
    fn fate(&self, ask: &Ask, gate: Gate) -> Cause {
        let exists = |planned: &Planned| planned.name == self.module && planned.outcome != Outcome::NotSupported;
        let in_effect = ask.remedy == Remedy::AnyBoot;
        match gate {
            _ if self.next.switched_off().is_some() => Cause::Disabled,
            _ if self.machine.seed.missing().is_some() && (gate != Gate::Open || self.next.stop.is_some()) => {
                Cause::NoSeed
            }
            Gate::Unrecognised => Cause::Unrecognised,
            _ if !in_effect && !self.wanted_plan.iter().any(exists) => Cause::NotListed,
            _ if ask.remedy.is_beyond_the_module()
                && gate == Gate::Open
                && (ask.detail_of.is_some() || matches!(ask.disk, OnDisk::Differs(..))) =>
            {
                if crate::fix::is_scheduled(self.machine, &ask.remedy) { Cause::Waiting } else { Cause::NotRedone }
            }
            Gate::Unread => Cause::Cache,
            Gate::Open if in_effect || self.next.runs(self.module) => Cause::Waiting,
            Gate::Open => Cause::Semaphore,
        }
    }

    fn report(
        &self,
        ask: &Ask,
        cause: Cause,
        confidence: Confidence,
        reason: String,
        change: Option<Change>,
        last: Option<&LastRun<'_>>,
    ) -> Judged {
        let in_log = match &ask.log {
            InLog::Did(evidence) | InLog::Perhaps(evidence) if !cause.intent().is_lost() => Some(evidence.clone()),
            InLog::DidNot(evidence) => Some(evidence.clone()),
            _ => None,
        };
        let on_disk = match &ask.disk {
            OnDisk::Holds(evidence) | OnDisk::Differs(evidence, _) => Some(evidence.clone()),
            _ => None,
        };
        let failure = last.and_then(|last| last.failure.clone()).filter(|_| cause == Cause::Failed);
        let found = ask.hidden_errors.first().cloned().filter(|_| cause == Cause::HiddenError).or(failure);
        let story: Vec<Evidence> = change.map(|change| change.evidence).unwrap_or_default();
        Judged {
            item: Item {
                module: self.module.to_owned(),
                label: ask.label.clone(),
                intent: cause.intent(),
                confidence,
                reason,
                asked: self.machine.disk.cite_origin(&ask.origin, &ask.label),
                found: found.or(on_disk).or_else(|| in_log.clone()),
            },
            cause,
            loss: ask.loss.clone(),
            origin: Some(ask.origin.clone()),
            detail_of: ask.detail_of.clone(),
            remedy: ask.remedy.clone(),
            obstacle: ask.obstacle.clone(),
            story: if story.is_empty() { in_log.into_iter().collect() } else { story },
            errors: ask.hidden_errors.clone(),
            kind: ask.kind.clone(),
            name: ask.name.clone(),
            details: BTreeMap::new(),
            repeated: false,
            folded: Vec::new(),
        }
    }
}

/// Whether the next boot's modules will be handed a request.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gate {
    Open,
    /// The seed holds it, and the cache does not.
    Unread,
    /// It is in a part that cloud-init drops.
    Unrecognised,
}
