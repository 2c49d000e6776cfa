//! The accounts that the config lists, and those that the disk has. Several modules need both.

use std::collections::HashMap;

use cloudlens_config::{Node, merge_layers};

use super::scene::{one_or_many, strings};
use super::{InLog, OnDisk, Scene};
use crate::words;

pub(super) const PASSWD: &str = "/etc/passwd";
pub(super) const GROUP: &str = "/etc/group";

/// A user as `users_groups` sees it, after `default` and `user:` are worked in.
pub(super) struct User {
    pub name: String,
    /// Where the list names it.
    pub entry: Node,
    pub settings: Node,
    pub is_default: bool,
}

impl User {
    /// cloud-init accepts dashes for underscores in a user's keys.
    pub(super) fn setting(&self, key: &str) -> Option<&Node> {
        self.settings.get(key).or_else(|| self.settings.get(&key.replace('_', "-"))).filter(|node| !node.is_null())
    }
}

pub(super) fn users(scene: &Scene<'_>) -> Vec<User> {
    let mut entries: Vec<(String, Node)> = Vec::new();
    if let Some(list) = scene.key("users") {
        let by_name = list.entries().filter(|(_, node)| node.as_map().is_some() || node.is_true());
        entries.extend(by_name.map(|(name, node)| (name.to_owned(), node.clone())));
        for entry in one_or_many(Some(list).filter(|list| list.as_map().is_none())) {
            let names = match entry.as_map() {
                Some(_) => vec![entry.get("name").and_then(Node::text).unwrap_or_else(|| "default".to_owned())],
                None => names_in(entry),
            };
            entries.extend(names.into_iter().map(|name| (name, entry.clone())));
        }
    }
    let own_default = scene.key("user").filter(|user| user.truthy());
    entries.extend(own_default.map(|user| ("default".to_owned(), user.clone())));

    let distro_default = scene.config.root.at(&["system_info", "default_user"]);
    let own_name = own_default.and_then(|user| user.get("name").unwrap_or(user).text());
    let default_name = own_name.or_else(|| distro_default?.get("name")?.text());
    let (mut users, mut places): (Vec<User>, HashMap<String, usize>) = Default::default();
    for (name, entry) in entries {
        let is_default = name == "default";
        let Some(name) = (if is_default { default_name.clone() } else { Some(name) }) else { continue };
        let settings = if entry.as_map().is_some() { entry.clone() } else { Node::empty_map() };
        let place = *places.entry(name.clone()).or_insert(users.len());
        match users.get_mut(place) {
            Some(user) => {
                user.settings = merge_layers([&user.settings, &settings]);
                user.is_default |= is_default;
                if scene.machine.system.is_stock(&user.entry.origin) {
                    user.entry = entry;
                }
            }
            None => users.push(User { name, entry, settings, is_default }),
        }
    }
    for user in users.iter_mut().filter(|user| user.is_default) {
        user.settings = merge_layers([&user.settings].into_iter().chain(distro_default));
    }
    users
}

/// The names in `a, b`, `[a, b]` or `{a: ..., b: ...}`.
pub(super) fn names_in(node: &Node) -> Vec<String> {
    let texts = if node.as_map().is_some() { node.entries().map(|(name, _)| name).collect() } else { strings(node) };
    texts
        .iter()
        .flat_map(|text| text.split(','))
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The fields of `name`'s line in a file such as `/etc/passwd`, with the line's number.
pub(super) fn record<'t>(text: &'t str, name: &str) -> Option<(u32, Vec<&'t str>)> {
    (1..)
        .zip(text.lines())
        .find(|(_, line)| line.split(':').next() == Some(name))
        .map(|(at, line)| (at, line.split(':').collect()))
}

/// One field of `name`'s line in `/etc/passwd` or `/etc/group`.
pub(super) fn field(scene: &Scene<'_>, file: &str, name: &str, index: usize) -> Option<String> {
    Some((*record(&scene.machine.disk.text(file)?, name)?.1.get(index)?).to_owned())
}

/// Ubuntu Core and ostree systems keep some accounts outside `/etc/passwd`.
pub(super) fn uid(scene: &Scene<'_>, name: &str) -> Option<u32> {
    [PASSWD, "/var/lib/extrausers/passwd", "/usr/lib/passwd"]
        .iter()
        .find_map(|file| field(scene, file, name, 2)?.parse().ok())
}

/// Whether `/etc/passwd` or `/etc/group` has a name. Ubuntu Core keeps added ones in a file of their own.
pub(super) fn listed(scene: &Scene<'_>, file: &str, name: &str) -> OnDisk {
    let test = |path: &str| {
        scene.inspect(&[path], |file| {
            record(&file.text(), name).map(|(line, _)| Some(line)).ok_or(format!("{name} is not there"))
        })
    };
    match test(&format!("/var/lib/extrausers/{}", words::file_name(file))) {
        found @ OnDisk::Holds(_) => found,
        _ => test(file),
    }
}

/// The files from which sshd takes a user's keys.
pub(super) fn key_files(scene: &Scene<'_>, user: &str) -> Vec<String> {
    let usual_home = || if user == "root" { "/root".to_owned() } else { format!("/home/{user}") };
    let home = field(scene, PASSWD, user, 5).unwrap_or_else(usual_home);
    let sshd = scene.machine.disk.hint("/etc/ssh/sshd_config").unwrap_or_default();
    let configured = sshd.lines().find_map(|line| line.trim().strip_prefix("AuthorizedKeysFile")).unwrap_or_default();
    let expand = |pattern: &str| {
        let path = pattern.replace("%h", &home).replace("%u", user);
        if path.starts_with('/') { path } else { format!("{home}/{path}") }
    };
    words::unique([".ssh/authorized_keys"].into_iter().chain(configured.split_whitespace()).map(expand))
}

/// The base64 part of a public key, by which cloud-init tells one key from another. It follows the key's type.
pub(super) fn key_body(key: &str) -> Option<&str> {
    let is_type =
        |word: &&str| ["ssh-", "ecdsa", "sk-", "rsa", "dsa", "ed25519"].iter().any(|start| word.starts_with(start));
    key.split_whitespace().skip_while(|word| !is_type(word)).nth(1)
}

/// `ops@example.org`, or the key's last characters.
pub(super) fn key_name(key: &str) -> String {
    let body = key_body(key).unwrap_or(key);
    match key.split_once(body).map(|(_, comment)| comment.trim()).filter(|comment| !comment.is_empty()) {
        Some(comment) => comment.to_owned(),
        None => format!("...{}", body.chars().skip(body.chars().count().saturating_sub(8)).collect::<String>()),
    }
}

pub(super) fn has_key(scene: &Scene<'_>, user: &str, key: &str) -> OnDisk {
    let files = key_files(scene, user);
    scene.search(&files.iter().map(String::as_str).collect::<Vec<_>>(), "the key", |text| {
        let body = key_body(key)?;
        let mut lines = (1..).zip(text.lines());
        lines.find(|(_, line)| line.contains(body) && key_body(line) == Some(body)).map(|(number, _)| number)
    })
}

/// The bytes that `keys` take in `authorized_keys`.
pub(super) fn size_of_keys<'a>(keys: impl IntoIterator<Item = &'a str>) -> u64 {
    words::unique(keys.into_iter().map(str::trim)).iter().map(|key| key.len() as u64 + 1).sum()
}

/// The log gives only the size of `authorized_keys`, which must at least have been the `needed` for all the keys.
pub(super) fn wrote_keys(scene: &Scene<'_>, user: &str, needed: u64) -> Option<InLog> {
    let (run, files) = (scene.run()?, key_files(scene, user));
    match run.writes().iter().rfind(|write| files.iter().any(|file| **file == *write.path)) {
        Some(write) if write.size == needed => {
            Some(InLog::Perhaps(scene.logged(run, write.position, "wrote the keys")))
        }
        Some(write) if write.size < needed => {
            Some(InLog::DidNot(scene.logged(run, write.position, &format!("wrote fewer keys for {user}"))))
        }
        Some(_) => None,
        None => scene.never_logged(&format!("wrote no keys for {user}")),
    }
}
