//! `set_passwords`: `ssh_pwauth`, `chpasswd` and the default user's `password`.

use cloudlens_config::Node;

use super::scene::one_or_many;
use super::{Ask, InLog, Kind, OnDisk, Scene, accounts, shadow};

const OPTION: &str = "PasswordAuthentication";
const DROP_IN: &str = "/etc/ssh/sshd_config.d/50-cloud-init.conf";
const SSHD_CONFIG: &str = "/etc/ssh/sshd_config";

pub(super) fn asks(scene: &Scene<'_>) -> Vec<Ask> {
    let mut asks: Vec<Ask> = listed_passwords(scene);
    if asks.is_empty()
        && let Some((node, text)) = scene.key("password").and_then(|node| Some((node, node.text()?)))
        && let Some(user) = accounts::users(scene).into_iter().find(|user| user.is_default)
    {
        asks.push(password(scene, &user.name, node, &text, None));
    }
    asks.extend(password_login(scene));
    asks
}

fn listed_passwords(scene: &Scene<'_>) -> Vec<Ask> {
    let Some(chpasswd) = scene.key("chpasswd") else { return Vec::new() };
    let structured = one_or_many(chpasswd.get("users")).iter().filter_map(|entry| {
        let kind = entry.get("type").and_then(Node::as_str).unwrap_or("hash");
        let text = if kind == "RANDOM" { kind.to_owned() } else { entry.get("password")?.text()? };
        Some(password(scene, &entry.get("name")?.text()?, entry, &text, Some(kind == "hash")))
    });
    let lines = one_or_many(chpasswd.get("list"))
        .iter()
        .flat_map(|node| node.as_str().unwrap_or_default().lines().map(move |line| (node, line)));
    let listed = lines
        .filter_map(|(node, line)| line.split_once(':').map(|(user, text)| password(scene, user, node, text, None)));
    structured.chain(listed).collect()
}

fn password(scene: &Scene<'_>, user: &str, node: &Node, text: &str, hashed: Option<bool>) -> Ask {
    let hashed =
        hashed.unwrap_or_else(|| ["$1$", "$2a$", "$2y$", "$5$", "$6$"].iter().any(|scheme| text.starts_with(scheme)));
    let ask = scene
        .ask_for(format!("password of {user}"), text, &node.origin)
        .of_kind(Kind::Password(user.to_owned()))
        .lost(format!("The password of {user} was not set"));
    let ask = ask.exact().on_disk(|| match text {
        "R" | "RANDOM" => OnDisk::NoTrace,
        _ => shadow::has_password(scene, user, node, text, hashed),
    });
    // The log names the user and never the password, so it can show only that none was set.
    let names_user = |message: &str| message.contains("password for") && message.contains(&format!("'{user}'"));
    Ask { unsure: node.has_unknown(), ..ask }.in_log(|| match scene.message(names_user) {
        Some(_) => None,
        None => scene.never_logged(&format!("set no password for {user}")),
    })
}

fn password_login(scene: &Scene<'_>) -> Option<Ask> {
    let node = scene.key("ssh_pwauth").filter(|node| node.is_true() || node.is_false())?;
    let (wanted, state) = if node.is_true() { ("yes", "on") } else { ("no", "off") };
    let ask = scene
        .ask(format!("ssh_pwauth: {}", node.is_true()), node)
        .named("ssh_pwauth")
        .lost(format!("SSH password logins were not switched {state}"));
    let ask = ask.exact().on_disk(|| {
        scene.inspect(&[DROP_IN, SSHD_CONFIG], |file| {
            let text = file.text();
            let value = |line: &str| {
                let mut words = line.split_whitespace();
                words
                    .next()
                    .filter(|word| word.eq_ignore_ascii_case(OPTION))
                    .and(words.next())
                    .map(str::to_ascii_lowercase)
            };
            match (1..).zip(text.lines()).find_map(|(number, line)| Some((number, value(line)?))) {
                Some((number, found)) if found == wanted => Ok(Some(number)),
                Some((_, found)) => Err(format!("{OPTION} is {found}")),
                None => Err(format!("{OPTION} is not set")),
            }
        })
    });
    Some(ask.in_log(|| {
        let (run, message) = scene
            .message(|text| text.contains(&format!("option {OPTION}")) || text.starts_with("Leaving SSH config"))?;
        Some(match message.text.rsplit(' ').next() == Some(wanted) {
            true => InLog::Did(scene.logged(run, message.position, "set it")),
            false => {
                InLog::DidNot(scene.logged(run, message.position, &format!("did not switch password logins {state}")))
            }
        })
    }))
}
