//! Per-boot scripts that do what no module would, or mend what one would spoil, and then remove themselves.

use super::action::{Action, Step};
use super::planner::Planner;
use super::script::real_path;
use super::{OWN_PREFIX, Request, shell};
use crate::case::Case;
use crate::machine::{DROP_INS, Machine};
use crate::verdict::Cause;
use crate::{effects, words};

pub(super) fn steps(planner: &Planner<'_>, request: Request<'_>) -> Vec<Step> {
    let (now, mut steps) = (planner.now(), Vec::new());
    if !now.next.runs("scripts_per_boot") {
        return steps;
    }
    if !request.new_instance && planner.has_changed_the_disk() {
        if planner.replaces_host_keys() && planner.can_keep_host_keys() {
            steps.push(keep_host_keys(&now.machine));
        }
        if planner.rearmed.iter().any(|module| module == "users_groups") {
            steps.extend(unlock_passwords(now));
        }
    }
    if request.mends("skipped-intent") {
        steps.extend(beyond_modules(now));
    }
    steps
}

fn keep_host_keys(machine: &Machine) -> Step {
    let path = real_path(machine, &format!("{DROP_INS}/{OWN_PREFIX}keep-host-keys.cfg"));
    let removal = script(machine, "keep-host-keys", &[format!("rm -f {}", shell::quote(&path))]);
    let setting = Action::Create { path, content: "ssh_deletekeys: false\n".to_owned(), executable: false };
    let why = "Keep the SSH host keys for that boot. The setting then removes itself, so that clones get their own.";
    Step::new(why, vec![setting, removal])
}

fn unlock_passwords(now: &Case) -> Option<Step> {
    let users =
        Some(effects::passwords_that_a_rerun_locks(&now.machine, &now.next)).filter(|users| !users.is_empty())?;
    let commands: Vec<String> =
        users.iter().map(|user| format!("usermod --unlock -- {}", shell::quote(user))).collect();
    let why =
        format!("users_groups locks the password of {}, so unlock it again later in that boot.", words::list(&users));
    Some(Step::new(why, vec![script(&now.machine, "unlock-passwords", &commands)]))
}

fn beyond_modules(now: &Case) -> Option<Step> {
    let commands = Some(shell_commands(now)).filter(|commands| !commands.is_empty())?;
    let purpose = shell::cksum(commands.join("\n").as_bytes()).replace(' ', "-");
    let shown = words::list(commands.iter().map(|command| format!("`{command}`")));
    let why = format!("No module would apply this, so have the next boot run {shown} once.");
    Some(Step::new(why, vec![script(&now.machine, &purpose, &commands)]))
}

/// The commands that apply what a module would leave alone even if it ran again.
pub(super) fn shell_commands(case: &Case) -> Vec<String> {
    let left_alone = case.judgement.with_cause(Cause::NotRedone);
    left_alone.flat_map(|judged| judged.remedy.commands()).map(|words| shell::command(words)).collect()
}

fn script(machine: &Machine, purpose: &str, commands: &[String]) -> Action {
    Action::Create {
        path: real_path(machine, &format!("{}/scripts/per-boot/{OWN_PREFIX}{purpose}", machine.state.dir)),
        content: format!("#!/bin/sh\n# Left by cloudlens fix, to run once.\nrm -f \"$0\"\n{}\n", commands.join("\n")),
        executable: true,
    }
}
