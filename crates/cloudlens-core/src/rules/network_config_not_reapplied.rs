use cloudlens_config::{Node, yaml};
use cloudlens_parser::NetworkDecision;

use super::{Group, Rule};
use crate::case::Case;
use crate::machine::{File, Machine};
use crate::next_boot::manages_network;
use crate::report::{Evidence, Finding, Severity};

pub(crate) static RULE: Rule = Rule {
    name: "network-config-not-reapplied",
    group: Group::Semaphore,
    summary: "The network config was edited, and is applied to new instances only.",
    why: "The network is configured before any module runs and has no semaphore. cloud-init renders it when \
        the instance is new, and on later boots only if `updates: {network: {when: [boot]}}` is set or the \
        datasource does so itself.",
    remedy: "Run `cloudlens fix`, which has the next boot apply it and keeps every semaphore. A wrong address \
        then locks you out, so check it first.",
    foretells: true,
    needs_edit: false,
    check,
};

/// Where the renderers put their output.
const RENDERED: [&str; 6] = [
    "/etc/netplan",
    "/etc/network/interfaces.d",
    "/etc/systemd/network",
    "/etc/NetworkManager/system-connections",
    "/etc/sysconfig/network-scripts",
    "/etc/sysconfig/network",
];
/// Keys whose values reach every renderer's output as they are written.
const TELLING_KEYS: [&str; 7] = ["address", "addresses", "gateway", "gateway4", "gateway6", "via", "dns_nameservers"];

fn check(case: &Case) -> Vec<Finding> {
    let machine = &case.machine;
    if !manages_network(machine) || (case.next.applies_network && case.next.stop.is_none()) || !machine.has_booted() {
        return Vec::new();
    }
    let Some((file, config)) = wanted(machine) else { return unread(machine).into_iter().collect() };
    let differs = differs_from_record(machine, &config);
    let edited = edited_since_applied(machine, &file);
    let is_edit = match &differs {
        Some(differs) => {
            differs.is_some() && (edited.is_some() || machine.history.boots().is_empty() || !machine.times_kept)
        }
        None => edited.is_some(),
    };
    let lacking = is_edit.then(|| lacking_value(machine, &config)).flatten();
    let resized = edited.as_ref().is_some_and(|(resized, _)| *resized);
    // Without a record of what was applied, a file that was only saved again must not raise an alarm.
    if !is_edit || (differs.is_none() && lacking.is_none() && !resized) {
        return Vec::new();
    }
    let proven = lacking.is_some() || differs.is_some();
    let finding = RULE.finding(
        if proven { Severity::Error } else { Severity::Warning },
        "the edited network config is not applied: the instance is not new",
    );
    let edited =
        edited.map_or_else(|| machine.disk.cite(&file.path, None, "the network config"), |(_, evidence)| evidence);
    vec![finding.citing([edited]).citing(differs.flatten()).citing(lacking)]
}

/// The system's `network:` outranks the seed's file.
fn wanted(machine: &Machine) -> Option<(File, Node)> {
    if let Some(node) = machine.system.merged.get("network").filter(|node| node.get("version").is_some()) {
        return Some((machine.disk.file(&node.origin.path)?, node.clone()));
    }
    let file = machine.seed.network_config.clone()?;
    let root = yaml::parse(&file.bytes, &file.path).ok()?.root;
    let config = root.get("network").unwrap_or(&root).clone();
    (config.truthy() && config.get("config").and_then(Node::as_str) != Some("disabled")).then_some((file, config))
}

/// From 23.4 the last applied config is kept. `None` without that record, `Some(None)` when it is the same.
fn differs_from_record(machine: &Machine, config: &Node) -> Option<Option<Evidence>> {
    let record = machine.disk.file(&machine.state.current()?.file("network-config.json"))?;
    let applied: serde_json::Value = serde_json::from_slice(&record.bytes).ok()?;
    let differs = *applied.get("network").unwrap_or(&applied) != config.to_json();
    Some(differs.then(|| machine.disk.cite(&record.path, None, "the config that was last applied differs")))
}

/// Whether the file's size changed, and the evidence of the edit.
fn edited_since_applied(machine: &Machine, file: &File) -> Option<(bool, Evidence)> {
    let name = crate::words::file_name(&file.path);
    let applied = machine.history.boots().iter().rfind(|boot| {
        boot.new_instance == Some(true)
            || boot.network.as_ref().is_some_and(|network| network.decision == NetworkDecision::Applied)
    });
    let read = applied.and_then(|boot| boot.reads.iter().find(|read| crate::words::file_name(&read.path) == name));
    let resized = read.is_some_and(|read| read.size != file.bytes.len() as u64);
    let then = applied
        .and_then(|boot| boot.start)
        .map(|start| start.and_utc())
        .or_else(|| machine.state.current()?.born(&machine.disk));
    let modified = file.modified.filter(|_| machine.times_kept);
    let newer = modified.zip(then).is_some_and(|(modified, then)| modified > then);
    let evidence = machine.disk.cite(&file.path, None, format!("{name} edited after it was applied")).at(modified);
    (resized || newer).then_some((resized || (newer && applied.is_some() && read.is_none()), evidence))
}

/// An address that the config has and no rendered file does.
fn lacking_value(machine: &Machine, config: &Node) -> Option<Evidence> {
    let disk = &machine.disk;
    let files = RENDERED.iter().flat_map(|dir| {
        disk.input.tree.list(dir).unwrap_or_default().into_iter().map(move |name| format!("{dir}/{name}"))
    });
    let rendered: Vec<(String, String)> = files.filter_map(|path| Some((disk.hint(&path)?, path))).collect();
    let mut values = Vec::new();
    telling_values(config, false, &mut values);
    let lacking = values.into_iter().find(|value| {
        rendered.iter().all(|(text, _)| !text.split(['/', ' ', '=', '\n', ',', '"', ';']).any(|word| word == *value))
    })?;
    let (_, path) = rendered.iter().find(|(_, path)| path.contains("cloud-init")).or(rendered.first())?;
    Some(disk.cite_file(path, format!("{lacking} is not there")))
}

fn telling_values<'a>(node: &'a Node, telling: bool, values: &mut Vec<&'a str>) {
    values.extend(node.as_str().filter(|_| telling).and_then(|value| value.split('/').next()));
    node.as_list().unwrap_or_default().iter().for_each(|item| telling_values(item, telling, values));
    node.entries().for_each(|(key, child)| telling_values(child, TELLING_KEYS.contains(&key), values));
}

fn unread(machine: &Machine) -> Option<Finding> {
    let file = machine.seed.unread_network_config.as_ref()?;
    yaml::parse(&file.bytes, &file.path).ok().filter(|document| document.root.truthy())?;
    let finding = RULE.finding(Severity::Note, "this release does not read network-config through seedfrom");
    Some(
        finding
            .citing([machine.disk.cite(&file.path, None, "it is never applied")])
            .advising("Put it under `network:` in /etc/cloud/cloud.cfg.d."),
    )
}
