//! One module's story.

use super::predict::reason;
use super::{Losses, instances, timeline};
use crate::case::Case;
use crate::catalogue::{self, MODULES};
use crate::report::{Confidence, Evidence, Gate, Intent, Outcome, Step, Verdict};
use crate::verdict::{Cause, Judged, LastRun, judged_instance};
use crate::{Error, error, rules, words};

/// The module of that name, or the modules that read that key.
pub(super) fn modules_called(case: &Case, topic: &str) -> Result<Vec<String>, Error> {
    let name = catalogue::canonical_name(topic);
    let was_logged = || case.machine.history.boots().iter().any(|boot| boot.module(&name).is_some());
    let top_key = topic.split(['.', '[']).next().unwrap_or_default();
    let readers = |key: &str| catalogue::readers_of(key).map(|module| module.name.to_owned()).collect::<Vec<_>>();
    let modules = match () {
        () if catalogue::module(&name).is_some() || case.next.module(&name).is_some() || was_logged() => {
            vec![name.clone()]
        }
        () if readers(top_key).is_empty() => readers(&top_key.replace('-', "_")),
        () => readers(top_key),
    };
    if modules.is_empty() {
        let keys = MODULES.iter().flat_map(|module| module.keys.iter().chain(module.options)).copied();
        let names = MODULES.iter().map(|module| module.name).chain(keys).chain(rules::names());
        return Err(Error::UnknownTopic { topic: topic.to_owned(), nearest: error::nearest(topic, names) });
    }
    Ok(modules)
}

pub(super) fn verdict(case: &Case, losses: &Losses, module: &str, boot: Option<usize>) -> Verdict {
    let (machine, planned, worst) = (&case.machine, case.next.module(module), case.judgement.worst(module));
    let step =
        boot.and_then(|index| timeline::modules(case, losses, index).into_iter().rfind(|step| step.name == module));
    let last = LastRun::find(machine, module, judged_instance(machine, &case.next), false);
    let frequency =
        planned.map(|planned| planned.frequency.as_str().to_owned()).or_else(|| step.as_ref()?.frequency.clone());
    let healed = boot.filter(|index| {
        losses.in_boot(*index).iter().any(|lost| lost == module)
            && worst.is_none_or(|worst| worst.item.intent != Intent::Skipped)
    });
    let is_latest = boot.map(|index| index + 1) == machine.history.last_number();

    let (intent, confidence, headline, explanation) = match (healed.filter(|_| !is_latest), worst) {
        (Some(index), _) => {
            let text = "The config had changed, and the module was marked done. A later run did the work.";
            (
                Intent::Skipped,
                Confidence::Proven,
                format!("Boot {} skipped an edit, which has been applied since.", index + 1),
                text.to_owned(),
            )
        }
        (None, Some(worst)) => (
            worst.item.intent,
            worst.item.confidence,
            headline(case, worst),
            explanation(case, worst, frequency.as_deref()),
        ),
        (None, None) => unasked(case, module, step.as_ref()),
    };
    let absent = match planned.map(|planned| planned.outcome) {
        None if machine.system.merged.get("cloud_init_modules").is_some() => Outcome::NotListed,
        Some(outcome @ Outcome::NotSupported) => outcome,
        _ => Outcome::Unknown,
    };
    Verdict {
        module: module.to_owned(),
        boot: boot.map(|index| index + 1),
        outcome: step.as_ref().map_or(absent, |step| step.outcome),
        intent,
        confidence,
        headline,
        explanation,
        frequency,
        items: case.judgement.of_module(module).map(|judged| judged.item.clone()).collect(),
        gates: worst
            .filter(|_| machine.knows_config())
            .map(|worst| gates(case, worst, last.as_ref()))
            .unwrap_or_default(),
        evidence: story(case, module, last.as_ref(), step.as_ref(), boot),
        semaphore: last.as_ref().and_then(|last| last.semaphore).map(|found| instances::semaphore(machine, found)),
        next_boot: next_boot(case, module),
        rerun_risk: catalogue::module(module)
            .map_or("cloudlens does not know this module.", |known| known.rerun)
            .to_owned(),
        fix: None,
        file: None,
        related: Vec::new(),
    }
}

/// A module with no items: nothing is asked of it, or the source does not show what is.
fn unasked(case: &Case, module: &str, step: Option<&Step>) -> (Intent, Confidence, String, String) {
    let (machine, known) = (&case.machine, catalogue::module(module));
    let outcome = step.map(|step| step.outcome);
    let takes_requests = known.is_some_and(|known| !known.keys.is_empty()) || catalogue::runs_scripts(module);
    let is_incomplete = !machine.knows_all_config();
    let (intent, headline, explanation) = match outcome {
        _ if module == super::file_story::NETWORK => (
            Intent::Unknown,
            "The network config belongs to no module.",
            "`cloudlens explain network` says whether an edit to it was lost.",
        ),
        _ if known.is_none() => (
            Intent::Unknown,
            "This is not one of upstream's modules.",
            "What it reads and writes is not known, so only its log and its semaphore are shown.",
        ),
        Some(Outcome::NotConfigured) if !machine.knows_config() => {
            (Intent::None, "Nothing was asked of it.", "cloud-init left it out for lack of config.")
        }
        _ if is_incomplete && takes_requests => (
            Intent::Unknown,
            "This source does not show what is asked of it.",
            "Without the whole user-data and the disk, a harmless skip looks like one that lost an edit. Pass the machine's root or its image, and use sudo.",
        ),
        Some(Outcome::Failed) => (
            Intent::None,
            "It failed, but nothing is asked of it.",
            "It runs with the distribution's defaults, so nothing of yours is lost.",
        ),
        Some(Outcome::PreviouslyRan) => (
            Intent::None,
            "Nothing is asked of it, so its skip is harmless.",
            "Your config has no work for it beyond the distribution's defaults.",
        ),
        _ => (
            Intent::None,
            "Nothing is asked of it.",
            "Your config has no work for it beyond the distribution's defaults.",
        ),
    };
    (
        intent,
        if intent == Intent::None { Confidence::Proven } else { Confidence::Likely },
        headline.to_owned(),
        explanation.to_owned(),
    )
}

fn headline(case: &Case, worst: &Judged) -> String {
    let labels = || {
        words::list(
            case.judgement
                .of_module(worst.module())
                .filter(|judged| judged.item.intent == worst.item.intent)
                .map(|judged| judged.item.label.split(": ").next().unwrap_or_default()),
        )
    };
    words::sentence(&match worst.item.intent {
        Intent::Applied => format!("Done: {}", labels()),
        Intent::Pending => format!("The next boot will apply {}", labels()),
        Intent::Unknown => format!("The evidence cannot tell about {}", labels()),
        Intent::Failed => format!("{}: {}", worst.item.label, worst.item.reason),
        _ if worst.item.confidence == Confidence::Likely => worst.loss.replacen(" not ", " probably not ", 1),
        _ => worst.loss.clone(),
    })
}

fn explanation(case: &Case, worst: &Judged, frequency: Option<&str>) -> String {
    let once = if frequency == Some("once") { "once on this disk" } else { "once per instance" };
    let reason = &worst.item.reason;
    match worst.cause {
        Cause::Done => format!("It is in place ({reason}), so a later \"previously ran\" is harmless."),
        Cause::Drifted => "cloud-init did it, and the disk was changed afterwards. That is no skip.".to_owned(),
        Cause::Unclear => format!("It may or may not be in place: {reason}."),
        Cause::Waiting => "Nothing stands in its way. The module has not had its turn with this config yet.".to_owned(),
        Cause::Failed if frequency == Some("always") => {
            "The module ran and failed. It runs on every boot, and fails again until the cause is mended.".to_owned()
        }
        Cause::Failed => {
            "The module was marked done before it started, and stays so after a failure. No boot tries again."
                .to_owned()
        }
        Cause::HiddenError => {
            "The script went on after the error and ended with exit code 0, so cloud-init reported success.".to_owned()
        }
        Cause::Semaphore if worst.origin.is_none() => format!(
            "The logged size of the config changed after this module ran, and it runs {once}. A log cannot show whether the edit was for this module."
        ),
        Cause::Semaphore if worst.item.label.starts_with("runcmd") => {
            format!(
                "runcmd only writes a script, and scripts_user executes it. Each runs {once}, and both must run for an edit to count. The next boot will skip it too."
            )
        }
        Cause::Semaphore if worst.item.confidence == Confidence::Likely => {
            format!(
                "The config changed after this module ran, and it runs {once}. Nothing on the disk shows whether the change was in its part."
            )
        }
        Cause::Semaphore => format!(
            "cloud-init reads the edit and understands it. But this module runs {once} and has had its turn, so the next boot will skip it too."
        ),
        Cause::NotRedone => {
            "The module applies this only when it creates something, so running it again would not help either."
                .to_owned()
        }
        Cause::Cache => {
            format!("The edit is in the seed, but {}: cloud-init never opens the file.", case.next.cache.reason())
        }
        Cause::Disabled | Cause::NoSeed | Cause::Unrecognised | Cause::NotListed => {
            format!("The request never reaches the module: {reason}.")
        }
    }
}

fn gates(case: &Case, worst: &Judged, last: Option<&LastRun<'_>>) -> Vec<Gate> {
    let stopped_at = match worst.cause {
        Cause::Disabled => Some(0),
        Cause::NoSeed | Cause::Cache => Some(1),
        Cause::Unrecognised | Cause::NotListed => Some(2),
        Cause::Semaphore | Cause::NotRedone => Some(3),
        _ => None,
    };
    let fourth = match last {
        Some(last) if worst.cause != Cause::Waiting => format!("{} ran the module", last.when()),
        _ if case.next.runs(worst.module()) => "the module is not marked done".to_owned(),
        _ => "the module has had its turn".to_owned(),
    };
    let open =
        ["cloud-init starts".to_owned(), "the seed is read".to_owned(), "the request is recognised".to_owned(), fourth];
    let gate = |(index, text): (usize, String)| match stopped_at {
        Some(stop) if index == stop => Gate { passed: Some(false), text: worst.item.reason.clone() },
        Some(stop) if index > stop => Gate { passed: None, text: "not reached".to_owned() },
        _ => Gate { passed: (worst.cause != Cause::Unclear || index < 3).then_some(true), text },
    };
    open.into_iter().enumerate().map(gate).collect()
}

/// The run, the edit, the skip, and what the disk shows now.
fn story(
    case: &Case,
    module: &str,
    last: Option<&LastRun<'_>>,
    step: Option<&Step>,
    boot: Option<usize>,
) -> Vec<Evidence> {
    let machine = &case.machine;
    let mut items: Vec<&Judged> = case.judgement.of_module(module).collect();
    items.sort_by_key(|judged| std::cmp::Reverse(judged.item.intent));
    let lost = || items.iter().filter(|judged| judged.item.intent > Intent::Applied);
    let (before, edits): (Vec<Evidence>, Vec<Evidence>) =
        words::unique(lost().flat_map(|judged| judged.story.iter().cloned()))
            .into_iter()
            .partition(|evidence| machine.history.files.contains(&evidence.path));
    let marked = last.and_then(|last| last.marked(machine));
    let failure = last.and_then(|last| last.failure.clone());
    let was_skipped = step.filter(|step| step.outcome == Outcome::PreviouslyRan);
    let same_id = boot.filter(|_| was_skipped.is_some() && lost().next().is_some()).and_then(|index| {
        let logged = &machine.history.boots()[index];
        let text = format!(
            "boot {}: the id is {}{}",
            index + 1,
            if logged.new_instance == Some(true) { "again " } else { "still " },
            logged.instance_id.as_ref()?
        );
        Some(machine.cite_log(logged.instance_position?, text).at(machine.history.dated(Some(index), logged.start)))
    });
    let result = step
        .and_then(|step| step.at.as_ref())
        .zip(boot)
        .map(|(at, index)| at.saying(format!("boot {}: {}", index + 1, at.text)));
    let errors = lost().flat_map(|judged| judged.errors.iter().cloned());
    let found = lost().filter_map(|judged| judged.item.found.clone()).take(3);
    let mut story = words::unique(
        before
            .into_iter()
            .chain(marked)
            .chain(failure)
            .chain(errors)
            .chain(edits)
            .chain(same_id)
            .chain(result)
            .chain(found),
    );
    if story.is_empty() {
        story.extend(items.first().map(|judged| judged.item.asked.clone()));
    }
    story
}

fn next_boot(case: &Case, module: &str) -> String {
    match (&case.next.stop, case.next.module(module)) {
        (Some(stop), _) => format!("does not run it: {}", stop.kind.reason()),
        (None, None) => "does not run it: no module list names it".to_owned(),
        (None, Some(planned)) => {
            let action = match planned.outcome {
                Outcome::Ran => "runs it",
                Outcome::PreviouslyRan => "skips it",
                Outcome::Unknown => "may skip it",
                _ => "leaves it out",
            };
            format!("{action}: {}", reason(case, planned))
        }
    }
}
