//! The `scripts_*` modules, which execute every file in a directory. A script leaves nothing to look up, so only
//! the log of its run and its output speak for it.

use cloudlens_config::{Origin, Part, PartKind};

use super::{Ask, InLog, Kind, Scene};
use crate::machine::Channel;
use crate::script_output::ScriptOutput;
use crate::words;

pub(super) fn user(scene: &Scene<'_>) -> Vec<Ask> {
    parts(scene, |channel, kind| channel == Channel::User && kind == PartKind::Script, "scripts")
}

pub(super) fn vendor(scene: &Scene<'_>) -> Vec<Ask> {
    parts(scene, |channel, kind| channel == Channel::Vendor && kind == PartKind::Script, "scripts/vendor")
}

pub(super) fn per_boot(scene: &Scene<'_>) -> Vec<Ask> {
    shared(scene, PartKind::ScriptPerBoot, "scripts/per-boot")
}

pub(super) fn per_instance(scene: &Scene<'_>) -> Vec<Ask> {
    shared(scene, PartKind::ScriptPerInstance, "scripts/per-instance")
}

pub(super) fn per_once(scene: &Scene<'_>) -> Vec<Ask> {
    shared(scene, PartKind::ScriptPerOnce, "scripts/per-once")
}

/// The parts of user-data that cloud-init stores, afresh on each boot, in `dir`.
fn parts(scene: &Scene<'_>, belongs: impl Fn(Channel, PartKind) -> bool, dir: &str) -> Vec<Ask> {
    let parts = scene.config.scripts.iter().filter(|(channel, part)| belongs(*channel, part.kind));
    let ask = |(channel, part): &(Channel, Part)| {
        let (name, text) = (&part.name, String::from_utf8_lossy(&part.payload));
        let ask = scene.ask_for(format!("{} script {name}", channel.name()), &text, &part.origin);
        let ask = ask
            .lost(format!("The {} script {name} was not run", channel.name()))
            .exact()
            .in_log(|| same_part(scene, dir, part));
        with_result(scene, Ask { kind: Kind::ScriptPart, unsure: part.has_unknown(), ..ask }, name, &text)
    };
    parts.map(ask).collect()
}

/// Whether the boot of the run stored a part of the same name and size.
fn same_part(scene: &Scene<'_>, dir: &str, part: &Part) -> Option<InLog> {
    let (run, name) = (scene.run()?, &part.name);
    let executed = match execution(scene, name)? {
        InLog::Did(evidence) => evidence,
        not_executed => return Some(not_executed),
    };
    let boot = &scene.machine.history.boots()[run.boot?];
    let write = boot.writes.iter().find(|write| write.path.ends_with(&format!("/{dir}/{name}")))?;
    Some(match write.size == part.payload.len() as u64 {
        true => InLog::Perhaps(executed),
        false => {
            let what = format!("ran a script of {} bytes; it now has {}", write.size, part.payload.len());
            InLog::DidNot(scene.logged(run, write.position, &what))
        }
    })
}

/// A directory that all instances share, filled by parts of user-data and by whoever owns the machine.
fn shared(scene: &Scene<'_>, kind: PartKind, dir: &str) -> Vec<Ask> {
    let machine = scene.machine;
    let mut asks = parts(scene, |_, part| part == kind, dir);
    let is_part = |name: &str| machine.wanted.scripts.iter().any(|(_, part)| part.kind == kind && part.name == name);
    let dir = machine.disk.resolve(&format!("{}/{dir}", machine.state.dir));
    for name in
        machine.disk.list(&dir).into_iter().filter(|name| !is_part(name) && !name.starts_with(crate::fix::OWN_PREFIX))
    {
        let path = format!("{dir}/{name}");
        let executable = machine
            .disk
            .metadata(&path)
            .is_some_and(|file| file.is_file() && file.mode.is_none_or(|mode| mode & 0o111 != 0));
        if !executable {
            continue;
        }
        let label = format!("{} script {name}", words::file_name(&dir));
        let ask = scene.ask_for(&label, "", &Origin::new(path.as_str(), 0, 0)).lost(format!("The {label} was not run"));
        let edited = machine
            .modified(&path)
            .zip(scene.last.and_then(|last| last.started))
            .is_some_and(|(edited, ran)| edited > ran);
        let ask = ask
            .exact()
            .in_log(|| execution(scene, &name).filter(|logged| !edited || matches!(logged, InLog::DidNot(_))));
        let text = scene.probing.then(|| machine.disk.hint(&path)).flatten().unwrap_or_default();
        asks.push(with_result(scene, ask.of_kind(Kind::Script), &name, &text));
    }
    asks
}

/// Whether the module's latest run executed a file of this name. Of modules that run on every boot the log's
/// commands are not kept.
pub(super) fn execution(scene: &Scene<'_>, name: &str) -> Option<InLog> {
    let run = scene.run().filter(|run| run.record.semaphore.is_some() || !run.commands().is_empty())?;
    match run.commands().iter().find(|command| command.text.contains(&format!("/{name}'"))) {
        Some(command) => Some(InLog::Did(scene.logged(run, command.position, "ran it"))),
        None => scene.never_logged(&format!("had no {name} to run")),
    }
}

/// Adds what the run's result and output say of one script.
pub(super) fn with_result(scene: &Scene<'_>, mut ask: Ask, name: &str, text: &str) -> Ask {
    let Some(last) = scene.last.filter(|_| scene.probing) else { return ask };
    let failed = last.failed_scripts();
    let last_command = text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
    let reboots = last_command.split([' ', '/', '\'']).any(|word| matches!(word, "reboot" | "poweroff" | "shutdown"));
    let has_failed = last.failure.is_some() && (failed.is_empty() || failed.contains(&name));
    ask.spared = !has_failed || (reboots && last.was_cut_off());
    if let Some(output) = ScriptOutput::of(scene.machine, last) {
        let errors = output.errors_of(name, text);
        ask.obstacle = output.obstacle(&errors, has_failed);
        if !has_failed {
            ask.hidden_errors = errors;
        }
    }
    ask
}
