//! `write_files` and `write_files_deferred`: content, permissions and owner of each entry.

use std::collections::HashMap;

use cloudlens_config::{Node, decode_file_content};
use memchr::memmem;

use super::scene::one_or_many;
use super::{Ask, Detail, InLog, Kind, OnDisk, Scene, accounts, earlier_work};
use crate::catalogue;

/// Directories whose content does not outlast a boot.
const VOLATILE: &[&str] = &["/tmp/", "/run/", "/var/run/", "/dev/", "/proc/", "/sys/"];

struct Entry<'a> {
    node: &'a Node,
    path: String,
    append: bool,
    deferred: bool,
}

pub(super) fn asks(scene: &Scene<'_>, deferred: bool) -> Vec<Ask> {
    let can_defer =
        catalogue::module("write_files_deferred").is_some_and(|module| module.exists_in(scene.machine.release()));
    let entry = |node| {
        let flag = |key| Node::get(node, key).is_some_and(Node::is_true);
        let path = format!("/{}", Node::get(node, "path")?.as_str()?.trim_start_matches('/'));
        Some(Entry { node, path, append: flag("append"), deferred: can_defer && flag("defer") })
    };
    let mut entries: Vec<Entry<'_>> = one_or_many(scene.key("write_files")).iter().filter_map(entry).collect();
    entries.sort_by_key(|entry| entry.deferred);

    // For each path, the last entry that replaces the file and the last of any kind.
    let (mut replaced_at, mut last_at) = (HashMap::new(), HashMap::new());
    for (at, entry) in entries.iter().enumerate() {
        last_at.insert(&entry.path, at);
        if !entry.append {
            replaced_at.insert(&entry.path, at);
        }
    }

    let mut asks = Vec::new();
    for (at, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.deferred == deferred) {
        if replaced_at.get(&entry.path).is_some_and(|later| *later > at) {
            continue;
        }
        let is_last = last_at.get(&entry.path) == Some(&at);
        let content = content(scene, entry, is_last);
        let label = content.label.clone();
        asks.push(content);
        if is_last {
            asks.extend(permissions(scene, entry, &label).into_iter().chain(owner(scene, entry, &label)));
        }
    }
    asks
}

fn content(scene: &Scene<'_>, entry: &Entry<'_>, is_last: bool) -> Ask {
    let (path, unsure) = (&entry.path, entry.node.has_unknown());
    let wanted = decode_file_content(entry.node).filter(|_| !unsure);
    let label = if entry.append { format!("append to {path}") } else { path.clone() };
    let value = match &wanted {
        Some(bytes) => bytes.escape_ascii().to_string(),
        None => format!("{:?}", ["content", "source"].map(|key| entry.node.get(key).map(Node::to_json))),
    };
    let exists = scene.probing && scene.machine.disk.exists(path);
    let loss = format!("{path} was not {}", if exists { "updated" } else { "written" });
    let kind = Kind::File { path: path.clone(), append: entry.append };
    let ask =
        scene.ask_for(label, &value, &entry.node.origin).of_kind(kind).lost(loss).exact().on_disk(|| match &wanted {
            _ if VOLATILE.iter().any(|dir| path.starts_with(dir)) => OnDisk::NoTrace,
            None if exists => OnDisk::NoTrace,
            _ => scene.inspect(&[path], |file| {
                let wanted = wanted.as_deref().unwrap_or_default();
                let holds = match (entry.append, is_last) {
                    (true, _) => memmem::find(&file.bytes, wanted).is_some(),
                    (false, true) => file.bytes == wanted,
                    (false, false) => file.bytes.starts_with(wanted),
                };
                holds
                    .then_some(None)
                    .ok_or(if entry.append { "the text is not there" } else { "its content differs" }.to_owned())
            }),
        });
    Ask { unsure: ask.unsure || (unsure && exists), ..ask }.in_log(|| scene.wrote(path, wanted.as_ref().map(Vec::len)))
}

fn permissions(scene: &Scene<'_>, entry: &Entry<'_>, parent: &str) -> Option<Ask> {
    let (path, node) = (&entry.path, entry.node.get("permissions")?);
    let from_text = || u32::from_str_radix(node.as_str()?.trim().trim_start_matches("0o"), 8).ok();
    let wanted = node.as_int().map_or_else(from_text, |mode| u32::try_from(mode).ok())? & 0o7777;
    let ask =
        scene.ask_for(format!("mode {wanted:04o} of {path}"), "", &node.origin).detail_of(parent, Detail::Unlisted);
    let ask = ask.lost(format!("The permissions of {path} were not changed")).exact().minor();
    let ask = ask.on_disk(|| {
        let found = scene.machine.ownership_of(path).and_then(|found| found.mode);
        attribute(scene, path, found.map(|mode| (mode == wanted, format!("its mode is {mode:04o}"))))
    });
    Some(ask.in_log(|| {
        let run = scene.run()?;
        let write = run.writes().iter().rfind(|write| *write.path == **path)?;
        let evidence = scene.logged(run, write.position, &format!("wrote it with mode {:04o}", write.mode?));
        Some(if write.mode == Some(wanted) { InLog::Did(evidence) } else { InLog::DidNot(evidence) })
    }))
}

fn owner(scene: &Scene<'_>, entry: &Entry<'_>, parent: &str) -> Option<Ask> {
    let (path, node) = (&entry.path, entry.node.get("owner")?);
    let user = node
        .as_str()?
        .split(':')
        .next()
        .map(str::trim)
        .filter(|user| !matches!(&*user.to_ascii_lowercase(), "" | "-1" | "none"))?;
    let uid = || accounts::uid(scene, user);
    let ask = scene.ask(format!("owner {user} of {path}"), node).detail_of(parent, Detail::Unlisted);
    let mut ask = ask.lost(format!("{path} was not given to {user}")).exact().minor().on_disk(|| {
        let found = scene.machine.ownership_of(path).and_then(|found| found.uid);
        attribute(scene, path, found.map(|found| (Some(found) == uid(), format!("its owner is uid {found}"))))
    });
    let is_missing = || scene.machine.whole_root && uid().is_none() && !may_be_created(scene, entry, user);
    if scene.probing && !ask.unsure && is_missing() {
        let or_defer = if entry.deferred { "" } else { ", or add `defer: true`" };
        ask.obstacle = Some(format!("The owner {user} does not exist when {path} is written. Correct it{or_defer}."));
    }
    Some(ask.in_log(|| {
        let prefix = format!("Changing the ownership of {path} to ");
        let (run, message) = scene.message(|text| text.starts_with(&prefix))?;
        let logged: u32 = message.text.strip_prefix(&prefix)?.split(':').next()?.parse().ok()?;
        let evidence = scene.logged(run, message.position, &format!("gave it to uid {logged}"));
        Some(if uid()? == logged { InLog::Did(evidence) } else { InLog::DidNot(evidence) })
    }))
}

/// Whether the boot may create a user before it writes the file.
fn may_be_created(scene: &Scene<'_>, entry: &Entry<'_>, user: &str) -> bool {
    let writer = if entry.deferred { "write_files_deferred" } else { "write_files" };
    let is_listed = || accounts::users(scene).iter().any(|listed| listed.name == user);
    (earlier_work::precedes(scene, "users_groups", writer) && is_listed())
        || earlier_work::mentions(scene, user)
        || earlier_work::may_install(scene, writer)
}

/// `chmod` and `chown` leave a file's time alone, so when an attribute changed cannot be told.
fn attribute(scene: &Scene<'_>, path: &str, found: Option<(bool, String)>) -> OnDisk {
    match found {
        Some((true, _)) => OnDisk::Holds(scene.machine.disk.cite_file(path, "found on disk")),
        Some((false, text)) => OnDisk::Differs(scene.machine.disk.cite_file(path, text), None),
        None => OnDisk::NoTrace,
    }
}
