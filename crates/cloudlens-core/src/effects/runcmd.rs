//! `runcmd` takes two modules: its own writes a script, and `scripts_user` executes it.

use cloudlens_config::{Node, shellify};
use cloudlens_parser::FileWrite;

use super::{Ask, InLog, Kind, OnDisk, Scene, scripts};
use crate::machine::{InstanceDir, Run};
use crate::words;

const SCRIPT: &str = "runcmd";

struct Commands<'a> {
    node: &'a Node,
    /// The script that they make; `None` where cloud-init rejects the list.
    script: Option<String>,
    path: String,
}

impl<'a> Commands<'a> {
    fn of(scene: &Scene<'a>) -> Option<Self> {
        let node = scene.key("runcmd").filter(|node| node.truthy())?;
        let dir = scene
            .instance
            .map_or_else(|| format!("{}/instance", scene.machine.state.dir), |instance| instance.path.clone());
        Some(Self { node, script: shellify(node), path: format!("{dir}/scripts/{SCRIPT}") })
    }

    fn ask(&self, scene: &Scene<'_>) -> Ask {
        let label = format!("runcmd, {}", words::count(self.node.as_list().map_or(1, <[Node]>::len), "command"));
        let is_edit =
            scene.probing && scene.machine.disk.exists(&self.path) && !matches!(self.on_disk(scene), OnDisk::Holds(_));
        let loss = if is_edit { "The edited runcmd was not run" } else { "runcmd was not run" };
        scene.ask(label, self.node).of_kind(Kind::Runcmd).named("runcmd").lost(loss).exact()
    }

    /// A script that holds every command, and perhaps some that were since removed, has lost nothing.
    fn on_disk(&self, scene: &Scene<'_>) -> OnDisk {
        let Some(script) = &self.script else { return OnDisk::NoTrace };
        if !scene.machine.disk.exists(&self.path) && !scene.machine.disk.is_dir(words::parent(&self.path)) {
            return OnDisk::Unseen("the instance's scripts are not in this source".to_owned());
        }
        scene.inspect(&[&self.path], |file| {
            let written = file.text();
            let mut unused: Vec<&str> = written.lines().collect();
            let mut lacks =
                |line: &&str| unused.iter().position(|had| had == line).map(|at| unused.swap_remove(at)).is_none();
            match script.lines().filter(|line| lacks(line)).count() {
                0 => Ok(None),
                lacking => Err(format!("the script lacks {} of runcmd", words::count(lacking, "line"))),
            }
        })
    }
}

pub(super) fn written(scene: &Scene<'_>) -> Vec<Ask> {
    let Some(commands) = Commands::of(scene) else { return Vec::new() };
    let ask = commands.ask(scene).on_disk(|| commands.on_disk(scene)).in_log(|| {
        let run = scene.run()?;
        match script_write(run) {
            Some(write) => scene.wrote(&write.path, commands.script.as_ref().map(String::len)),
            None => scene.never_logged("wrote no commands"),
        }
    });
    vec![ask]
}

pub(super) fn executed(scene: &Scene<'_>) -> Option<Ask> {
    let commands = Commands::of(scene)?;
    let ask = commands.ask(scene);
    if !scene.probing {
        return Some(ask);
    }
    let on_disk = commands.on_disk(scene);
    if let OnDisk::Differs(evidence, _) = on_disk {
        // If scripts_user will run anyway, only runcmd stands in the way.
        let rewritten = scene.next.runs("runcmd")
            && scene.next.config.root.get("runcmd").is_some_and(|next| next.same_value(commands.node));
        return (rewritten || !scene.next.runs("scripts_user")).then(|| ask.in_log(|| Some(InLog::DidNot(evidence))));
    }
    let size = match on_disk {
        OnDisk::Holds(_) => scene.machine.disk.metadata(&commands.path).map(|file| file.len),
        _ => commands.script.as_ref().map(|script| script.len() as u64),
    };
    let ask =
        ask.in_log(|| by_log(scene, size, matches!(on_disk, OnDisk::Holds(_))).or_else(|| by_times(scene, &commands)));
    Some(scripts::with_result(scene, ask, SCRIPT, commands.script.as_deref().unwrap_or_default()))
}

fn script_write(run: Run<'_>) -> Option<&FileWrite> {
    run.writes().iter().rfind(|write| write.path.ends_with("/scripts/runcmd"))
}

/// What `scripts_user` executed is what `runcmd` had last written before it.
fn by_log(scene: &Scene<'_>, size: Option<u64>, on_disk: bool) -> Option<InLog> {
    let (run, history) = (scene.run()?, &scene.machine.history);
    let executed = match scripts::execution(scene, SCRIPT)? {
        InLog::Did(evidence) => evidence,
        not_executed => return Some(not_executed),
    };
    let instance = scene.instance.and_then(InstanceDir::known_id);
    let writes =
        || history.runs("runcmd").filter(|write| history.may_belong(write.boot, instance)).filter_map(script_write);
    let (before, latest) = (writes().rfind(|write| write.position < run.record.position)?, writes().next_back()?);
    Some(match (before.position == latest.position && on_disk, Some(before.size) == size) {
        (true, _) => InLog::Did(executed),
        (false, true) => InLog::Perhaps(executed),
        (false, false) => InLog::DidNot(executed.saying(format!("{} ran an earlier runcmd", run.when()))),
    })
}

fn by_times(scene: &Scene<'_>, commands: &Commands<'_>) -> Option<InLog> {
    let (machine, executed) = (scene.machine, scene.last?.started?);
    let by_semaphore =
        || scene.instance?.semaphores(&machine.disk).iter().find(|semaphore| semaphore.name == "runcmd")?.time();
    let written = by_semaphore().or_else(|| machine.modified(&commands.path))?;
    let rewritten =
        machine.modified(&commands.path).is_some_and(|modified| modified > executed + chrono::TimeDelta::seconds(1));
    let cite = |text| machine.disk.cite_file(&commands.path, text).at(Some(written));
    match written <= executed {
        true => (!rewritten && machine.disk.exists(&commands.path))
            .then(|| InLog::Did(cite("written before scripts_user ran"))),
        false => Some(InLog::DidNot(cite("written after scripts_user had run"))),
    }
}
