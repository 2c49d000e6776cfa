//! `ssh` and `ssh_import_id`. Top-level keys go to the default user and to root, and keys are only ever added.

use cloudlens_config::Node;

use super::accounts::{self, key_body};
use super::scene::{one_or_many, strings};
use super::{Ask, InLog, Scene};

pub(super) fn asks(scene: &Scene<'_>) -> Vec<Ask> {
    let mut asks = host_keys(scene);
    if scene.key("allow_public_ssh_keys").is_some_and(Node::is_false) {
        return asks;
    }
    let own = one_or_many(scene.key("ssh_authorized_keys"));
    let from_seed = scene.machine.seed.meta("public-keys").filter(|_| scene.machine.seed.is_on_disk());
    let listed = own.iter().map(|node| (node, false)).chain(one_or_many(from_seed).iter().map(|node| (node, true)));
    let keys: Vec<_> = listed
        .flat_map(|(node, in_seed)| strings(node).into_iter().flat_map(str::lines).map(move |key| (key, node, in_seed)))
        .filter(|(key, _, _)| key_body(key).is_some())
        .collect();
    let Some(&(first_key, ..)) = keys.first() else { return asks };
    let default_user = accounts::users(scene).into_iter().find(|user| user.is_default);
    let user = default_user.as_ref().map_or("root", |user| &user.name);
    let size = accounts::size_of_keys(keys.iter().map(|(key, _, _)| *key));
    for &(key, node, from_meta_data) in &keys {
        let ask = scene.ask_for(
            format!("SSH key {} for {user}", accounts::key_name(key)),
            key_body(key).unwrap_or(key),
            &node.origin,
        );
        let ask = ask.lost(format!("An SSH key for {user} was not installed")).exact();
        let ask =
            ask.on_disk(|| accounts::has_key(scene, user, key)).in_log(|| accounts::wrote_keys(scene, user, size));
        asks.push(Ask { from_meta_data, unsure: node.has_unknown(), ..ask });
    }
    asks.extend(root_login(scene, first_key));
    asks
}

/// `disable_root` puts a forced command in front of root's copy of each key.
fn root_login(scene: &Scene<'_>, key: &str) -> Option<Ask> {
    let node = scene.key("disable_root").filter(|_| scene.key("disable_root_opts").is_none())?;
    let disabled = node.is_true();
    let ask = scene.ask(format!("disable_root: {disabled}"), node).named("disable_root").minor();
    Some(ask.on_disk(|| {
        scene.inspect(&["/root/.ssh/authorized_keys"], |file| {
            let text = file.text();
            match (1..).zip(text.lines()).find(|(_, line)| key_body(line) == key_body(key)) {
                Some((number, line)) if line.contains("command=") == disabled => Ok(Some(number)),
                Some(_) => {
                    Err(format!("root's key is {}", if disabled { "not restricted" } else { "still restricted" }))
                }
                None if disabled => Ok(None),
                None => Err("root does not have the key".to_owned()),
            }
        })
    }))
}

fn host_keys(scene: &Scene<'_>) -> Vec<Ask> {
    let host_key = |(name, node): (&str, &Node)| {
        let (kind, half) = name.rsplit_once('_')?;
        let suffix = match half {
            "private" => "",
            "public" => ".pub",
            _ => return None,
        };
        let (path, content) = (format!("/etc/ssh/ssh_host_{kind}_key{suffix}"), node.as_str()?);
        let ask =
            scene.ask(format!("{half} {kind} host key"), node).lost(format!("The {kind} host key was not installed"));
        let ask = ask.exact().on_disk(|| {
            scene.inspect(&[&path], |file| {
                (file.text().trim() == content.trim()).then_some(None).ok_or("it is another key".to_owned())
            })
        });
        Some(ask.in_log(|| scene.wrote(&path, Some(content.len()))))
    };
    scene.key("ssh_keys").into_iter().flat_map(Node::entries).filter_map(host_key).collect()
}

pub(super) fn import_ids(scene: &Scene<'_>) -> Vec<Ask> {
    let mut asks = Vec::new();
    for user in accounts::users(scene) {
        let ids = if user.is_default { scene.key("ssh_import_id") } else { user.setting("ssh_import_id") };
        let Some(ids) = ids else { continue };
        for id in accounts::names_in(ids) {
            let name = &user.name;
            let ask = scene.ask_for(format!("keys of {id} for {name}"), "", &ids.origin);
            let ask = ask.lost(format!("The SSH keys of {id} were not imported")).on_disk(|| {
                let files = accounts::key_files(scene, name);
                let mark =
                    if id.contains(':') { format!("ssh-import-id {id}") } else { format!("ssh-import-id lp:{id}") };
                scene.find_in(&files.iter().map(String::as_str).collect::<Vec<_>>(), &mark, "a key of that account")
            });
            asks.push(ask.in_log(|| {
                match scene.message(|text| text.contains("ssh-import-id") && text.contains(&format!("'{id}'"))) {
                    Some((run, command)) => Some(InLog::Did(scene.logged(run, command.position, "imported them"))),
                    None => scene.never_logged("did not import them"),
                }
            }));
        }
    }
    asks
}
