//! `mounts`: lines in `/etc/fstab`, and the swap file.

use cloudlens_config::Node;

use super::scene::one_or_many;
use super::{Ask, InLog, Scene};

const FSTAB: &str = "/etc/fstab";
const LOGGED_LIST: &str = "mounts configuration is ";

pub(super) fn asks(scene: &Scene<'_>) -> Vec<Ask> {
    one_or_many(scene.key("mounts")).iter().filter_map(|entry| mount(scene, entry)).chain(swap(scene)).collect()
}

fn mount(scene: &Scene<'_>, entry: &Node) -> Option<Ask> {
    let fields: Vec<Option<&str>> = entry.as_list()?.iter().take(4).map(Node::as_str).collect();
    let field = |index: usize| fields.get(index).copied().flatten();
    let (device, point) = (field(0)?, field(1)?);
    // The module passes over a device that this machine does not have, and would again.
    if scene.message(|text| text.contains("nonexistent") && text.contains(device)).is_some() {
        return None;
    }
    // cloud-init rewrites a short device name such as `ephemeral0`, so only a literal one can be compared.
    let literal_device = device.contains(['/', '=', ':']) || field(2) == Some(device);
    let matches = |line: &[&str]| {
        line.get(1) == Some(&point)
            && (!literal_device || line.first() == Some(&device))
            && field(2).is_none_or(|kind| line.get(2) == Some(&kind))
            && field(3).is_none_or(|options| {
                line.get(3).is_some_and(|found| found.trim_end_matches(",comment=cloudconfig") == options)
            })
    };
    let ask = scene.ask(format!("mount {point}"), entry).lost(format!("The mount {point} was not set up as asked"));
    let ask = ask.on_disk(|| {
        scene.inspect(&[FSTAB], |file| find_line(&file.text(), matches).ok_or(format!("no such line for {point}")))
    });
    Some(ask.exact().in_log(|| {
        let (run, message) = scene.message(|text| text.starts_with(LOGGED_LIST))?;
        match fields.iter().flatten().all(|field| message.text.contains(&format!("'{field}'"))) {
            true => Some(InLog::Did(scene.logged(run, message.position, "was given it"))),
            false => message
                .text
                .ends_with(']')
                .then(|| InLog::DidNot(scene.logged(run, message.position, "was not given it"))),
        }
    }))
}

fn swap(scene: &Scene<'_>) -> Option<Ask> {
    let node = scene.key("swap").filter(|swap| swap.get("size").is_some_and(Node::truthy))?;
    let path = node.get("filename").and_then(Node::as_str).unwrap_or("/swap.img");
    let ask = scene.ask(format!("swap file {path}"), node).lost(format!("The swap file {path} was not set up"));
    Some(ask.on_disk(|| {
        scene.inspect(&[FSTAB], |file| {
            find_line(&file.text(), |line| line.first() == Some(&path)).ok_or(format!("no line for {path}"))
        })
    }))
}

fn find_line(fstab: &str, matches: impl Fn(&[&str]) -> bool) -> Option<Option<u32>> {
    (1..)
        .zip(fstab.lines())
        .find(|(_, line)| matches(&line.split_whitespace().collect::<Vec<_>>()))
        .map(|(number, _)| Some(number))
}
