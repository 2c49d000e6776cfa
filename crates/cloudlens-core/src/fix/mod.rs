//! The least destructive fix: what a script can do, what only the user can, and the alternatives.

mod action;
mod new_id;
mod planner;
mod risk;
mod script;
mod shell;

use cloudlens_input::Kind;

use action::{Action, Step};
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

/// `findings` are those of the machine as it is.
pub(crate) fn fix(case: &Case, findings: &[Finding], new_instance: bool, redactor: &Redactor) -> Fix {
    let machine = &case.machine;
    let planner = Planner::plan(case, new_instance);
    let mut steps = planner.steps.clone();
    steps.extend(for_the_user(planner.now(), findings));
    for step in &mut steps {
        step.why.redact(redactor);
        step.risk.redact(redactor);
    }
    let automatic = steps.iter().any(|step| !step.actions.is_empty());
    let summary = match (automatic, steps.iter().any(|step| step.actions.is_empty())) {
        (false, false) => "There is nothing to fix.",
        (false, true) => "This needs a change that only you can make.",
        (true, _) if new_instance => "Run this, then boot. Every module runs again.",
        (true, false) => "Run this, then boot. It keeps the SSH host keys.",
        (true, true) => "Run this, do the rest by hand, then boot. It keeps the SSH host keys.",
    };
    let mut alternatives = if automatic && !new_instance { alternatives(case, &planner) } else { Vec::new() };
    alternatives.redact(redactor);
    Fix {
        summary: summary.to_owned(),
        steps: present(machine, &steps, new_instance),
        alternatives,
        script: script::write(machine, summary, &steps),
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

/// Steps that only move files away can be typed. Any other fix is safe only as a whole, through the script.
fn present(machine: &Machine, steps: &[Step], new_instance: bool) -> Vec<FixStep> {
    let input = &machine.disk.input;
    let typed = |action: &Action| match action {
        Action::PutAside(path) => {
            let on_host =
                input.host_path(path).filter(|_| input.kind != Kind::Bundle).map(|_| input.display_path(path));
            let shown = on_host.map(|shown| if shown.starts_with('-') { format!("./{shown}") } else { shown });
            Some(format!("sudo rm {}", shell::quote(shown.as_ref().unwrap_or(path))))
        }
        _ => None,
    };
    let can_type = steps.iter().flat_map(|step| &step.actions).all(|action| typed(action).is_some());
    let last_automatic = steps.iter().rposition(|step| !step.actions.is_empty());
    let is_elsewhere = input.host_roots().is_empty() || input.kind == Kind::Bundle;
    let present = |(index, step): (usize, &Step)| FixStep {
        why: if is_elsewhere && can_type && !step.actions.is_empty() {
            format!("On the machine: {}", step.why)
        } else {
            step.why.clone()
        },
        commands: match can_type {
            true => step.actions.iter().filter_map(typed).collect(),
            false => (Some(index) == last_automatic).then(|| piped(machine, new_instance)).into_iter().collect(),
        },
        risk: step.risk.clone(),
        manual: step.actions.is_empty(),
    };
    steps.iter().enumerate().map(present).collect()
}

fn piped(machine: &Machine, new_instance: bool) -> String {
    let input = &machine.disk.input;
    let flag = if new_instance { " --new-instance" } else { "" };
    let root = if input.host_roots().is_empty() || input.kind == Kind::Bundle { " -s MOUNT_POINT" } else { "" };
    let seed = input
        .host_roots()
        .into_iter()
        .find(|(at, host)| at != "/" && input.kind != Kind::State && !host.starts_with(&input.name));
    let seed = seed.map(|(_, host)| format!(" --seed {}", shell::quote(&host.to_string_lossy()))).unwrap_or_default();
    format!("sudo cloudlens fix{flag} {}{seed} | sudo sh{root}", shell::quote(&input.name))
}

fn alternatives(case: &Case, planner: &Planner<'_>) -> Vec<FixStep> {
    let machine = &case.machine;
    let step = |why: &str, commands: Vec<String>, risk: Option<&str>| FixStep {
        why: why.to_owned(),
        commands,
        risk: risk.map(str::to_owned),
        manual: true,
    };
    let mut alternatives = Vec::new();
    let now = without_reboot(case, planner);
    if !now.is_empty() {
        alternatives.push(step("Apply it now, without a reboot.", now, None));
    }
    for module in &planner.doubtful {
        let why = format!("If you also changed what {module} does, run it again on the machine.");
        alternatives.push(step(&why, vec![single(module)], Some(&risk::of_rerun(case, module))));
    }
    if !new_id::step(machine).actions.is_empty() {
        alternatives.push(step("Make the machine a new instance.", vec![piped(machine, true)], Some(new_id::RISK)));
    }
    let risk = "As for a new instance, and it also deletes everything in /var/lib/cloud/scripts.";
    alternatives.push(step(
        "Last resort, on the machine itself.",
        vec!["sudo cloud-init clean --reboot".to_owned()],
        Some(risk),
    ));
    alternatives
}

fn single(module: &str) -> String {
    format!("sudo cloud-init single --name {} --frequency always", shell::quote(module))
}

/// `single` sees only what a boot has already read, and would replace the host keys.
fn without_reboot(case: &Case, planner: &Planner<'_>) -> Vec<String> {
    let machine = &case.machine;
    let has_been_read = || {
        let stored = machine.state.current().map(|instance| machine.stored_supply(instance));
        stored.is_some_and(|stored| {
            machine
                .supply
                .iter()
                .all(|data| stored.get(data.channel).is_some_and(|had| had.file.bytes == data.file.bytes))
        })
    };
    if machine.disk.input.kind != Kind::LiveHost
        || planner.rearmed.iter().any(|module| module == "ssh")
        || !has_been_read()
    {
        return Vec::new();
    }
    let direct = case.judgement.with_cause(Cause::NotRedone).flat_map(|judged| match &judged.remedy {
        Remedy::Commands(commands) => {
            commands.iter().map(|command| format!("sudo {}", shell::command(command))).collect()
        }
        _ => Vec::new(),
    });
    planner.rearmed.iter().map(|module| single(module)).chain(direct).collect()
}
