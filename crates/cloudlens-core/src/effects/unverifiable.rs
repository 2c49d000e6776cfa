//! Modules without a file of their own: each key that the catalogue gives them is one request.

use cloudlens_config::Node;

use super::scene::strings;
use super::{Ask, InLog, Kind, OnDisk, Scene, scripts};
use crate::catalogue;

pub(super) fn asks(name: &str, scene: &Scene<'_>) -> Vec<Ask> {
    let module = catalogue::module(name).filter(|module| {
        // Two modules share Ubuntu Pro's keys, and only one of them is in any release.
        module.exists_in(scene.machine.release()) || !name.starts_with("ubuntu_") && name != "snap_config"
    });
    let Some(module) = module else { return Vec::new() };
    let asks_for_work = |key: &str, node: &Node| match key {
        "updates" => strings(node).contains(&"hotplug"),
        "grub_dpkg" | "grub-dpkg" => node.truthy() && !node.get("enabled").is_some_and(Node::is_false),
        "apt_pipelining" => node.as_str() != Some("os"),
        _ => node.truthy() && !node.is_false(),
    };
    let keys =
        module.keys.iter().filter_map(|key| Some((*key, scene.key(key).filter(|node| asks_for_work(key, node))?)));
    let request = |(key, node): (&str, &Node)| match key {
        "bootcmd" => {
            let script = cloudlens_config::shellify(node).unwrap_or_default();
            let label = format!("bootcmd, {}", crate::words::count(node.as_list().map_or(1, <[Node]>::len), "command"));
            let ask = scene.ask(label, node).of_kind(Kind::Script).named(key).lost("bootcmd was not run");
            scripts::with_result(scene, ask, key, &script)
        }
        _ => ask(scene, key, node, module.files),
    };
    keys.map(request).collect()
}

/// A request that counts as done if one of `files`, or the log of the run, holds every string in it.
pub(super) fn ask(scene: &Scene<'_>, label: &str, node: &Node, files: &[&str]) -> Ask {
    let telling: Vec<&str> = strings(node).into_iter().map(str::trim).filter(|text| text.len() > 3).collect();
    let ask = scene.ask(label, node).lost(format!("The {label} setting was not applied"));
    if telling.is_empty() {
        return ask;
    }
    let ask = ask.on_disk(|| {
        let disk = &scene.machine.disk;
        let holds_all =
            |path: &&&str| disk.hint(path).is_some_and(|content| telling.iter().all(|text| content.contains(text)));
        files
            .iter()
            .find(holds_all)
            .map_or(OnDisk::NoTrace, |path| OnDisk::Holds(disk.cite_file(path, "found on disk")))
    });
    ask.in_log(|| {
        let mentions: Option<Vec<_>> =
            telling.iter().map(|text| scene.message(|message| message.contains(text))).collect();
        let (run, mention) = *mentions?.first()?;
        Some(InLog::Perhaps(scene.logged(run, mention.position, "logged these settings")))
    })
}
