//! The least destructive fix: what a script can do, what only the user can, and the alternatives.

mod action;
mod by_hand;
mod commands;
mod new_id;
mod one_shot;
mod planner;
mod risk;
mod script;
mod shell;

use commands::{alternatives, present};
use planner::Planner;
pub(crate) use risk::{NETWORK as NETWORK_RISK, of_rerun as rerun_risk};

use crate::case::Case;
use crate::effects::Remedy;
use crate::machine::Machine;
use crate::redact::{Redact, Redactor};
use crate::report::{Finding, Fix, FixStep};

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
    steps.extend(by_hand::steps(&planner, findings));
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
