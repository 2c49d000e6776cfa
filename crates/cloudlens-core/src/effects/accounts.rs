//! The accounts that the config lists, and those that the disk has. Several modules need both.

use cloudlens_config::{Node, merge_layers};
use sha_crypt::{PasswordVerifier, ShaCrypt};
use yescrypt::Yescrypt;

use super::scene::{line_of, one_or_many, strings};
use super::{InLog, OnDisk, Scene};
use crate::verdict::Level;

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
    let mut users: Vec<User> = Vec::new();
    for (name, entry) in entries {
        let is_default = name == "default";
        let Some(name) = (if is_default { default_name.clone() } else { Some(name) }) else { continue };
        let settings = if entry.as_map().is_some() { entry.clone() } else { Node::empty_map() };
        match users.iter_mut().find(|user| user.name == name) {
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

/// The files from which sshd takes a user's keys.
pub(super) fn key_files(scene: &Scene<'_>, user: &str) -> Vec<String> {
    let usual_home = || if user == "root" { "/root".to_owned() } else { format!("/home/{user}") };
    let home = field(scene, "/etc/passwd", user, 5).unwrap_or_else(usual_home);
    let sshd = scene.machine.disk.hint("/etc/ssh/sshd_config").unwrap_or_default();
    let configured = sshd.lines().find_map(|line| line.trim().strip_prefix("AuthorizedKeysFile")).unwrap_or_default();
    let expand = |pattern: &str| {
        let path = pattern.replace("%h", &home).replace("%u", user);
        if path.starts_with('/') { path } else { format!("{home}/{path}") }
    };
    crate::words::unique([".ssh/authorized_keys"].into_iter().chain(configured.split_whitespace()).map(expand))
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
        (1..).zip(text.lines()).find(|(_, line)| key_body(line) == key_body(key)).map(|(number, _)| number)
    })
}

/// The log gives only the size of `authorized_keys`, which must at least have had room for all the keys.
pub(super) fn wrote_keys(scene: &Scene<'_>, user: &str, keys: &[&str]) -> Option<InLog> {
    let (run, files) = (scene.run()?, key_files(scene, user));
    let needed: usize = keys
        .iter()
        .map(|key| key.trim())
        .collect::<std::collections::HashSet<_>>()
        .iter()
        .map(|key| key.len() + 1)
        .sum();
    match run.writes().iter().rfind(|write| files.iter().any(|file| **file == *write.path)) {
        Some(write) if write.size == needed as u64 => {
            Some(InLog::Perhaps(scene.logged(run, write.position, "wrote the keys")))
        }
        Some(write) if write.size < needed as u64 => {
            Some(InLog::DidNot(scene.logged(run, write.position, &format!("wrote fewer keys for {user}"))))
        }
        Some(_) => None,
        None => scene.never_logged(&format!("wrote no keys for {user}")),
    }
}

/// Whether a user's password is `password`, given as a hash or as text.
pub(super) fn has_password(scene: &Scene<'_>, user: &str, password: &Node, text: &str, hashed: bool) -> OnDisk {
    // Checking a plain password costs a slow hash, which a config that has not changed can do without.
    let unchanged = scene
        .last
        .is_some_and(|last| last.change(scene.machine, scene.instance, &password.origin, false).level == Level::No);
    if !scene.machine.disk.exists("/etc/shadow") {
        return OnDisk::Unseen("/etc/shadow is not in this source".to_owned());
    }
    let Some(shadow) = scene.machine.disk.file("/etc/shadow") else {
        return OnDisk::Unseen("/etc/shadow cannot be read".to_owned());
    };
    let content = shadow.text();
    let stored = record(&content, user).and_then(|(_, fields)| fields.get(1).map(|hash| hash.trim_start_matches('!')));
    let matches = match stored {
        Some(stored) if hashed => Some(stored == text),
        Some(stored) if stored.starts_with('$') => (!unchanged).then(|| verify(text, stored)).flatten(),
        _ => Some(false),
    };
    match matches {
        Some(true) => scene.conclude(&shadow, Ok(line_of(&content, &format!("{user}:")))),
        Some(false) => scene.conclude(&shadow, Err(format!("{user} does not have that password"))),
        None => OnDisk::NoTrace,
    }
}

/// `None` for a scheme that is not known here, or whose cost a hostile disk has set too high.
fn verify(password: &str, hash: &str) -> Option<bool> {
    const MOST_ROUNDS: u64 = 1_000_000;
    const MOST_BLOCKS: u64 = 1 << 19;
    let mut fields = hash.split('$').skip(1);
    let result = match (fields.next()?, fields.next()?) {
        ("5" | "6", cost) => {
            let rounds = cost.strip_prefix("rounds=").map_or(Some(0), |rounds| rounds.parse().ok())?;
            (rounds <= MOST_ROUNDS && password.len() <= 512)
                .then(|| ShaCrypt::default().verify_password(password.as_bytes(), hash))?
        }
        // Three characters leave no room for the optional factors that multiply the time.
        ("y", cost) if cost.len() == 3 => {
            let params: yescrypt::Params = cost.parse().ok()?;
            let affordable = params.n().saturating_mul(params.r().into()) <= MOST_BLOCKS;
            affordable.then(|| Yescrypt::default().verify_password(password.as_bytes(), hash))?
        }
        _ => return None,
    };
    match result {
        Ok(()) => Some(true),
        Err(sha_crypt::password_hash::Error::PasswordInvalid) => Some(false),
        Err(_) => None,
    }
}
