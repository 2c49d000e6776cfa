//! "cloud-init undid my edit": who writes a file, when, and how to stop it.

use cloudlens_parser::Frequency;
use globset::Glob;

use crate::case::Case;
use crate::catalogue::{self, MODULES};
use crate::report::{Evidence, FileStory};
use crate::{Error, words};

/// Not a module: the local stage renders these.
pub(super) const NETWORK: &str = "network";
const NETWORK_FILES: [&str; 6] = [
    "/etc/netplan/50-cloud-init.yaml",
    "/etc/network/interfaces.d/50-cloud-init*",
    "/etc/systemd/network/10-cloud-init-*",
    "/etc/NetworkManager/system-connections/cloud-init-*",
    "/etc/sysconfig/network*/ifcfg-*",
    "/etc/udev/rules.d/70-persistent-net.rules",
];

/// The modules that write a file, the most telling first, and its story.
pub(super) fn of(case: &Case, given: &str) -> Result<(Vec<String>, FileStory), Error> {
    let machine = &case.machine;
    // People paste the path under the mount point too.
    let path = given
        .strip_prefix(machine.disk.input.name.trim_end_matches('/'))
        .filter(|rest| rest.starts_with('/'))
        .unwrap_or(given);
    let matches = |patterns: &[&str]| {
        patterns.iter().any(|pattern| {
            *pattern == path
                || (pattern.contains('*') && Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(path)))
        })
    };
    let logged = machine.history.since(0).rev().find_map(|(index, boot)| {
        boot.modules.iter().rev().find_map(|run| {
            let write = run.activity.as_ref()?.writes.iter().rfind(|write| &*write.path == path)?;
            let evidence = machine.cite_log(write.position, format!("boot {}: {} wrote it", index + 1, run.name));
            Some((run.name.to_string(), evidence.at(machine.history.dated(Some(index), run.start))))
        })
    });
    let asked = case.judgement.items.iter().filter(|judged| {
        judged.module().starts_with("write_files") && judged.item.label.trim_start_matches("append to ") == path
    });
    let known = MODULES.iter().filter(|module| matches(module.files)).map(|module| module.name.to_owned());
    let modules = words::unique(
        asked
            .map(|judged| judged.module().to_owned())
            .chain(logged.iter().map(|(module, _)| module.clone()))
            .chain(known),
    );
    let last_write = logged.map(|(_, evidence)| evidence);
    match modules.first() {
        Some(module) => Ok((modules.clone(), by_module(case, module, path, last_write))),
        None if matches(&NETWORK_FILES) => Ok((vec![NETWORK.to_owned()], by_network(case, path))),
        None => Err(Error::UnknownFile(path.to_owned())),
    }
}

fn by_module(case: &Case, module: &str, path: &str, last_write: Option<Evidence>) -> FileStory {
    let (machine, config) = (&case.machine, &case.next.config.root);
    let keys = catalogue::module(module).map_or(&[][..], |known| known.keys);
    let keys = if path.starts_with("/etc/ssh/sshd_config") { &["ssh_pwauth"] } else { keys };
    let setting = keys.iter().find_map(|key| Some((*key, config.get(key).filter(|node| !node.is_null())?)));
    let switched_off = module == "update_etc_hosts" && setting.is_none_or(|(_, node)| node.is_false());
    let when = match case.next.module(module).map(|planned| planned.frequency) {
        _ if switched_off => "only when manage_etc_hosts is set, and here it is not".to_owned(),
        _ if case.next.stop.is_some() => "when cloud-init runs, which it will not on the next boot".to_owned(),
        None => "when it is in a module list, and here it is not".to_owned(),
        Some(Frequency::Always) if setting.is_some_and(|(_, node)| node.as_str() == Some("localhost")) => {
            "on every boot, but changes only the 127.0.1.1 line".to_owned()
        }
        Some(Frequency::Always) => "on every boot, so an edit by hand does not last".to_owned(),
        Some(_) if case.next.runs(module) => "once per instance, and the next boot will".to_owned(),
        Some(_) => {
            "once per instance. An edit by hand lasts until the id changes or `cloud-init clean` is run".to_owned()
        }
    };
    let remove = setting.map_or_else(
        || format!("Take {module} out of its module list."),
        |(key, _)| format!("Change or remove `{key}` in the config."),
    );
    let how_to_stop = match module {
        _ if switched_off || case.next.module(module).is_none() => "Nothing needs stopping: something other than cloud-init changes it.".to_owned(),
        "update_etc_hosts" => "Edit the template in /etc/cloud/templates instead, or set `manage_etc_hosts: localhost` where it is set now.".to_owned(),
        "set_hostname" | "update_hostname" => "Set `preserve_hostname: true`.".to_owned(),
        "set_passwords" if path.starts_with("/etc/ssh") => "Change or remove `ssh_pwauth`. sshd keeps the first value that it reads, so a drop-in named 10-local.conf also wins over this file.".to_owned(),
        "ssh" if path.contains("ssh_host_") => "Set `ssh_deletekeys: false`, but never in an image that is cloned.".to_owned(),
        "apt_configure" => "Set `apt: {preserve_sources_list: true}`, or change `apt` in the config.".to_owned(),
        _ => remove,
    };
    let cause = setting.map(|(key, node)| machine.disk.cite_origin(&node.origin, format!("{key} is set here")));
    FileStory {
        path: path.to_owned(),
        written: format!("{module} writes it {when}."),
        how_to_stop,
        evidence: last_write.into_iter().chain(cause).collect(),
    }
}

fn by_network(case: &Case, path: &str) -> FileStory {
    let machine = &case.machine;
    let applied = machine.history.since(0).rev().find_map(|(index, boot)| {
        let network =
            boot.network.as_ref().filter(|network| network.decision == cloudlens_parser::NetworkDecision::Applied)?;
        Some(machine.cite_log(network.position, format!("boot {} applied the network config", index + 1)))
    });
    let next = if case.next.applies_network && case.next.stop.is_none() { "will" } else { "will not" };
    FileStory {
        path: path.to_owned(),
        written: format!(
            "No module does: cloud-init renders it from the network config, for each new instance and on some clouds on every boot. The next boot {next}."
        ),
        how_to_stop: "Put `network: {config: disabled}` in /etc/cloud/cloud.cfg.d/99-disable-network-config.cfg."
            .to_owned(),
        evidence: applied.into_iter().collect(),
    }
}
