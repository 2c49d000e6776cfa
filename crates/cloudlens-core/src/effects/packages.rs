//! `package_update_upgrade_install`: each package, and the update and upgrade.

use cloudlens_config::Node;

use super::scene::one_or_many;
use super::{Ask, InLog, OnDisk, Scene};

pub(super) fn asks(scene: &Scene<'_>) -> Vec<Ask> {
    let mut asks = Vec::new();
    for entry in one_or_many(scene.key("packages")) {
        match entry.as_map() {
            Some(managers) => {
                let listed = managers
                    .iter()
                    .flat_map(|(manager, list)| one_or_many(Some(list)).iter().map(move |node| (manager, node)));
                asks.extend(listed.filter_map(|(manager, node)| package(scene, node, manager == "snap")));
            }
            None => asks.extend(package(scene, entry, false)),
        }
    }
    asks.extend(action(
        scene,
        &["package_update", "apt_update"],
        "package index update",
        &["update'", "makecache", "refresh", "update-sources"],
    ));
    asks.extend(action(
        scene,
        &["package_upgrade", "apt_upgrade"],
        "package upgrade",
        &["upgrade'", "'zypper'", "'pacman'"],
    ));
    asks
}

fn package(scene: &Scene<'_>, node: &Node, is_snap: bool) -> Option<Ask> {
    let machine = scene.machine;
    let written = node.as_list().map_or(Some(node), <[Node]>::first)?.text()?;
    let name = written.split(['=', ':', '/']).next()?.trim();
    let is_pattern = name.contains(['*', '^', '@', '?', ' ']) || name.is_empty() || name.ends_with('-');
    let pin =
        node.as_list().and_then(|pair| pair.get(1)?.text()).or_else(|| Some(written.split_once('=')?.1.to_owned()));
    let shown = pin.as_ref().map_or_else(|| written.clone(), |pin| format!("{name} {pin}"));
    let ask = scene.ask(format!("package {shown}"), node).lost(format!("The package {shown} was not installed"));
    let ask = ask.on_disk(|| {
        let snap = format!("/snap/{name}");
        if !is_pattern && machine.disk.is_dir(&snap) {
            return OnDisk::Holds(machine.disk.cite_file(&snap, "found on disk"));
        }
        match machine.packages.database(&machine.disk).filter(|_| !is_pattern && !is_snap) {
            Some(database) => {
                let installed = machine.packages.version(&machine.disk, name);
                scene.conclude(
                    database,
                    match (installed, &pin) {
                        (Some(found), Some(pin)) if !found.starts_with(pin.trim_end_matches('*')) => {
                            Err(format!("{name} is at {found}"))
                        }
                        (Some(_), _) => Ok(None),
                        (None, _) => Err(format!("{name} is not installed")),
                    },
                )
            }
            None => OnDisk::NoTrace,
        }
    });
    Some(ask.exact().in_log(|| {
        let run = scene.run()?;
        let spellings = match &pin {
            Some(pin) => vec![format!("'{name}={pin}'"), format!("'{name}-{pin}'"), format!("'{name}', '{pin}'")],
            None => vec![format!("'{written}'")],
        };
        let names_it = |text: &str| spellings.iter().any(|spelling| text.contains(spelling));
        match run.commands().iter().find(|command| names_it(&command.text)) {
            Some(command) => Some(InLog::Did(scene.logged(run, command.position, "installed it"))),
            None if run.commands().iter().all(|command| command.text.ends_with(']')) => {
                scene.never_logged(&format!("did not install {name}"))
            }
            None => None,
        }
    }))
}

/// `package_update` or `package_upgrade`, which show only as a command in the log.
fn action(scene: &Scene<'_>, keys: &[&str], label: &str, signs: &[&str]) -> Option<Ask> {
    let node = keys.iter().find_map(|key| scene.key(key).filter(|node| node.is_true()))?;
    let ask = scene.ask_for(label, "", &node.origin).lost(format!("The {label} was not run"));
    Some(ask.in_log(|| match scene.message(|text| signs.iter().any(|sign| text.contains(sign))) {
        Some((run, command)) => Some(InLog::Did(scene.logged(run, command.position, "ran it"))),
        None => scene.never_logged("did not run it"),
    }))
}
