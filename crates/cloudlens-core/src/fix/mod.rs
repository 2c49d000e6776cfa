//! The least destructive fix: what a script can do, what only the user can, and the alternatives.

mod action;
mod commands;
mod new_id;
mod planner;
mod risk;
mod script;
mod shell;

use action::Step;
use commands::{alternatives, present};
use planner::Planner;
pub(crate) use risk::of_rerun as rerun_risk;

use crate::case::Case;
use crate::effects::Remedy;
use crate::machine::Machine;
use crate::redact::{Redact, Redactor};
use crate::report::{Finding, Fix, FixStep, Intent, Outcome, Severity};
use crate::verdict::Cause;
use crate::{rules, words};

/// Starts the names of the files that a fix leaves for one boot. It sorts after the usual numbers.
pub(crate) const OWN_PREFIX: &str = "zz-cloudlens-";

/// What the user asked of a fix.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub new_instance: bool,
    /// Rules whose problems are to be left alone.
    pub ignore: &'a [String],
}

impl Request<'_> {
    fn mends(&self, rule: &str) -> bool {
        self.ignore.iter().all(|ignored| ignored != rule)
    }
}

/// `findings` are those of the machine as it is.
pub(crate) fn fix(case: &Case, findings: &[Finding], request: Request<'_>, redactor: &Redactor) -> Fix {
    let machine = &case.machine;
    if machine.disk.has_failed() {
        return withheld();
    }
    let planner = Planner::plan(case, request);
    let mut steps = planner.steps.clone();
    steps.extend(for_the_user(planner.now(), findings));
    steps.extend(planner.doubtful.iter().map(|module| {
        let why = format!(
            "Only if you changed what {module} does: remove its semaphore, `{}/instance/sem/config_{module}`.",
            machine.state.dir
        );
        Step::manual(why).risking(crate::catalogue::module(module).map_or("", |known| known.rerun))
    }));
    for step in &mut steps {
        step.why.redact(redactor);
        step.risk.redact(redactor);
    }
    let automatic = steps.iter().any(|step| !step.actions.is_empty());
    let keys = if planner.replaces_host_keys() {
        "That boot replaces the SSH host keys."
    } else {
        "It keeps the SSH host keys."
    };
    let summary = match (automatic, steps.iter().any(|step| step.actions.is_empty())) {
        (false, false) if machine.disk.gaps().iter().any(|gap| gap.unreadable) => return withheld(),
        (false, false) => "There is nothing to fix.".to_owned(),
        (false, true) => "This needs a change that only you can make.".to_owned(),
        (true, _) if request.new_instance => "Run this, then boot. Every module runs again.".to_owned(),
        (true, false) => format!("Run this, then boot. {keys}"),
        (true, true) => format!("Run this, do the rest by hand, then boot. {keys}"),
    };
    let mut alternatives =
        if automatic && !request.new_instance { alternatives(case, &planner, request) } else { Vec::new() };
    alternatives.redact(redactor);
    Fix {
        steps: present(machine, &steps, request),
        alternatives,
        script: script::write(machine, &summary, &steps),
        summary,
    }
}

/// A fix that is planned on half of the facts could do harm.
fn withheld() -> Fix {
    let summary = "Part of the source could not be read, so no fix is offered.";
    let why = "Make all of it readable, and run cloudlens again.".to_owned();
    Fix {
        summary: summary.to_owned(),
        steps: vec![FixStep { why, commands: Vec::new(), risk: None, manual: true }],
        alternatives: Vec::new(),
        script: format!("#!/bin/sh\necho 'cloudlens fix: {summary}' >&2\nexit 2\n"),
    }
}

/// Whether an earlier fix has left these commands for the next boot to run.
pub(crate) fn is_scheduled(machine: &Machine, remedy: &Remedy) -> bool {
    let Remedy::Commands(commands) = remedy else { return false };
    let dir = format!("{}/scripts/per-boot", machine.state.dir);
    let own = machine.disk.list(&dir).into_iter().filter(|name| name.starts_with(OWN_PREFIX));
    let scripts: String = own.filter_map(|name| machine.disk.hint(&format!("{dir}/{name}"))).collect();
    commands.iter().all(|command| scripts.contains(&format!("\n{}\n", shell::command(command))))
}

/// What is still lost after the script, and how the user can mend it.
fn for_the_user(after: &Case, findings: &[Finding]) -> Vec<Step> {
    let marked_done = |modules: &[String]| {
        let with_twin = modules
            .iter()
            .map(String::as_str)
            .chain(modules.iter().any(|module| module == "runcmd").then_some("scripts_user"));
        let is_marked = |module: &&str| {
            after.next.module(module).is_some_and(|planned| planned.outcome == Outcome::PreviouslyRan)
                && *module != "set_hostname"
        };
        words::unique(with_twin.filter(is_marked).map(str::to_owned))
    };
    let then_rearm = |modules: Vec<String>| match modules.is_empty() || after.next.new_instance == Some(true) {
        true => String::new(),
        false => format!(" Then run `cloudlens fix` again, to re-arm {}.", words::list(modules)),
    };
    let needs_edit = |finding: &&Finding| {
        finding.severity > Severity::Note && rules::named(&finding.rule).is_some_and(|rule| rule.needs_edit)
    };
    let edits = findings.iter().filter(needs_edit).filter_map(|finding| {
        let is_text = finding.rule.starts_with("key-")
            || finding.rule.starts_with("user-data-")
            || finding.rule == "merge-overwrote";
        let place =
            finding.evidence.first().filter(|_| is_text).map(|evidence| format!("Edit {}. ", evidence.location));
        let rearm = then_rearm(if is_text { marked_done(&finding.modules) } else { Vec::new() });
        Some(format!("{}{}{rearm}", place.unwrap_or_default(), finding.advice.as_ref()?))
    });
    let lost = after.judgement.items.iter().filter(|judged| judged.item.intent.is_lost() && !judged.repeated);
    let by_hand = lost.filter_map(|judged| match (&judged.obstacle, &judged.remedy, judged.cause) {
        (Some(obstacle), _, _) => Some(format!("{obstacle}{}", then_rearm(marked_done(&[judged.module().to_owned()])))),
        (_, Remedy::Manual(how), Cause::NotRedone) => Some(format!("{}. {how}", judged.loss)),
        (_, Remedy::Commands(commands), Cause::NotRedone) => {
            Some(format!("On the machine, run {}.", words::list(commands.iter().map(|command| format!("`{}`", shell::command(command))))))
        }
        _ if !after.machine.knows_config() => Some(without_config(after, judged.module(), judged.item.intent)),
        (_, _, Cause::Semaphore) if judged.module() == "ssh" && after.machine.shows_semaphores() => {
            Some("Running ssh again would replace the host keys. Set `ssh_deletekeys: false` and run `cloudlens fix` again, or add the key by hand.".to_owned())
        }
        (_, _, Cause::Failed | Cause::HiddenError) if after.next.runs(judged.module()) => Some(format!("Mend {}; it runs on every boot.", judged.item.label)),
        _ => None,
    });
    words::unique(edits.chain(by_hand)).into_iter().map(Step::manual).collect()
}

fn without_config(case: &Case, module: &str, intent: Intent) -> String {
    let dir = &case.machine.state.dir;
    match intent {
        Intent::Failed => {
            format!("Mend the cause, remove `{dir}/instance/sem/config_{module}` on the machine, and boot.")
        }
        _ => format!(
            "Run cloudlens on the machine or its disk to see which module lost the edit. Removing `{dir}/instance/sem/config_MODULE` re-arms one."
        ),
    }
}
