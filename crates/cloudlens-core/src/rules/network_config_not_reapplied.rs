use cloudlens_config::{Node, yaml};
use cloudlens_parser::NetworkDecision;

#[cfg(test)]
use super::examples::{Example, Examples};
use super::{Group, Mending, Rule};
use crate::case::Case;
use crate::machine::{File, Machine};
use crate::next_boot::manages_network;
use crate::report::{Evidence, Finding, Severity};
use crate::words;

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
    mending: Mending::Planned,
    check,
    #[cfg(test)]
    examples: Examples {
        hit: Example::After("network-edited", 2),
        near_miss: Example::After("network-on-every-boot", 2),
    },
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
    let edit = edit_since_applied(machine, &file);
    let (differing, lacking) = match (record(machine, &config), &edit) {
        (Record::Differs(evidence), _)
            if edit.is_some() || machine.history.boots().is_empty() || !machine.times_kept =>
        {
            (Some(evidence), lacking_value(machine, &config))
        }
        (Record::Absent, Some(_)) => (None, lacking_value(machine, &config)),
        _ => return Vec::new(),
    };
    let severity = match &edit {
        _ if differing.is_some() || lacking.is_some() => Severity::Error,
        Some(edit) if edit.changed_content => Severity::Warning,
        // A file that was only saved again must not raise an alarm.
        _ => return Vec::new(),
    };
    let finding = RULE.finding(severity, "the edited network config is not applied: the instance is not new");
    let edited = edit.map_or_else(|| machine.disk.cite(&file.path, None, "the network config"), |edit| edit.evidence);
    vec![finding.citing([edited]).citing(differing).citing(lacking)]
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

/// How the config compares with the last applied one, which is kept from 23.4 on.
enum Record {
    Absent,
    Same,
    Differs(Evidence),
}

fn record(machine: &Machine, config: &Node) -> Record {
    let file = machine.state.current().and_then(|instance| machine.disk.file(&instance.file("network-config.json")));
    match file.and_then(|file| Some((serde_json::from_slice::<serde_json::Value>(&file.bytes).ok()?, file.path))) {
        Some((applied, _)) if *applied.get("network").unwrap_or(&applied) == config.to_json() => Record::Same,
        Some((_, path)) => Record::Differs(machine.disk.cite(&path, None, "the config that was last applied differs")),
        None => Record::Absent,
    }
}

struct Edit {
    /// Its size differs, or it was not there.
    changed_content: bool,
    evidence: Evidence,
}

fn edit_since_applied(machine: &Machine, file: &File) -> Option<Edit> {
    let name = words::file_name(&file.path);
    let applied = machine.history.boots().iter().rfind(|boot| {
        boot.new_instance == Some(true)
            || boot.network.as_ref().is_some_and(|network| network.decision == NetworkDecision::Applied)
    });
    let read = applied.and_then(|boot| boot.reads.iter().find(|read| words::file_name(&read.path) == name));
    let resized = read.is_some_and(|read| read.size != file.bytes.len() as u64);
    let then = applied
        .and_then(|boot| boot.start)
        .map(|start| start.and_utc())
        .or_else(|| machine.state.current()?.born(&machine.disk));
    let modified = machine.trusted(file.modified);
    let newer = modified.zip(then).is_some_and(|(modified, then)| modified > then);
    let evidence = machine.disk.cite(&file.path, None, format!("{name} edited after it was applied")).at(modified);
    let is_added = newer && applied.is_some() && read.is_none();
    (resized || newer).then_some(Edit { changed_content: resized || is_added, evidence })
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
