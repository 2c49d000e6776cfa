//! `users_groups`. For a user that exists it adds keys and sudo rules and sets passwords, but runs no `usermod`.

use cloudlens_config::Node;

use super::accounts::{self, GROUP, PASSWD, User, listed, record};
use super::scene::{one_or_many, strings};
use super::{Ask, Detail, InLog, Kind, Remedy, Scene, groups, shadow};
use crate::machine::{Machine, Run};
use crate::next_boot::NextBoot;

const SUDOERS: &str = "/etc/sudoers.d/90-cloud-init-users";

/// A setting that only `useradd` applies: its key, its field in `/etc/passwd`, its flag, and its name for people.
const ACCOUNT_FIELDS: [(&str, usize, &str, &str); 4] = [
    ("shell", 6, "--shell", "shell"),
    ("gecos", 4, "--comment", "full name"),
    ("homedir", 5, "--home", "home directory"),
    ("uid", 2, "--uid", "uid"),
];

pub(super) fn asks(scene: &Scene<'_>) -> Vec<Ask> {
    let mut asks = groups::asks(scene);
    for user in accounts::users(scene).iter().filter(|user| user.setting("snapuser").is_none()) {
        let account = Account { scene, user, label: format!("user {}", user.name) };
        asks.push(account.itself());
        let details = (account.fields().into_iter().chain(account.memberships()))
            .chain(account.sudo())
            .chain(account.keys())
            .chain(account.primary_group())
            .chain(account.expiry())
            .chain(account.password())
            .chain(account.lock());
        // The distribution's defaults for its own user are no request of anyone's.
        asks.extend(details.filter(|ask| !scene.machine.system.is_stock(&ask.origin)));
    }
    asks
}

/// The module locks every listed user's password unless told not to, also one that `set_passwords` or a person set.
pub(crate) fn passwords_that_a_rerun_locks(machine: &Machine, next: &NextBoot) -> Vec<String> {
    let scene = Scene { machine, next, config: &next.config, instance: None, last: None, probing: false };
    let by_accident = |user: &User| match user.setting("lock_passwd") {
        Some(lock) => lock.truthy() && (machine.system.is_stock(&lock.origin) || !sets_no_password(&scene, user)),
        None => true,
    };
    let is_open =
        |user: &User| accounts::field(&scene, "/etc/shadow", &user.name, 1).is_some_and(|hash| hash.starts_with('$'));
    accounts::users(&scene).into_iter().filter(by_accident).filter(is_open).map(|user| user.name).collect()
}

fn sets_no_password(scene: &Scene<'_>, user: &User) -> bool {
    let password = Kind::Password(user.name.clone());
    super::set_passwords::asks(scene).iter().all(|ask| ask.kind != password)
}

struct Account<'a> {
    scene: &'a Scene<'a>,
    user: &'a User,
    label: String,
}

impl Account<'_> {
    fn itself(&self) -> Ask {
        let (scene, name) = (self.scene, &self.user.name);
        let ask = scene.ask_for(&self.label, "", &self.user.entry.origin).lost(format!("User {name} was not created"));
        ask.of_kind(Kind::User(name.clone())).exact().on_disk(|| listed(scene, PASSWD, name)).in_log(|| {
            let run = scene.run()?;
            let mut handled =
                run.activity().into_iter().flat_map(|did| did.users_added.iter().chain(&did.users_existing));
            match handled.find(|mention| *mention.text == **name) {
                Some(mention) => Some(InLog::Did(scene.logged(run, mention.position, &format!("set up {name}")))),
                None => scene.never_logged(&format!("ran it without {name}")),
            }
        })
    }

    fn detail(&self, what: &str, detail: Detail, node: &Node) -> Ask {
        self.scene.ask(format!("{what} of {}", self.user.name), node).detail_of(&self.label, detail).exact()
    }

    fn fields(&self) -> Vec<Ask> {
        let (scene, name) = (self.scene, self.user.name.as_str());
        let asks = ACCOUNT_FIELDS.iter().filter_map(|&(key, index, flag, what)| {
            let node = self.user.setting(key)?;
            let wanted = node.text()?;
            let remedy = match key {
                "shell" | "gecos" => Remedy::command(&["usermod", flag, &wanted, "--", name]),
                _ => Remedy::Manual(format!(
                    "Change it with `usermod {flag}` while {name} is logged out, and see to the user's files."
                )),
            };
            let ask = self
                .detail(what, Detail::Unlisted, node)
                .lost(format!("The {what} of {name} was not changed"))
                .remedy(remedy);
            let ask =
                ask.minor().in_log(|| self.created_with(|command| command.contains(&format!("'{flag}', '{wanted}'"))));
            Some(ask.on_disk(|| {
                scene.inspect(&[PASSWD], |file| match record(&file.text(), name) {
                    Some((line, fields))
                        if fields
                            .get(index)
                            .is_some_and(|found| found.trim_end_matches(',') == wanted.trim_end_matches(',')) =>
                    {
                        Ok(Some(line))
                    }
                    Some((_, fields)) => {
                        Err(format!("the {what} of {name} is {}, not {wanted}", fields.get(index).unwrap_or(&"")))
                    }
                    None => Err(format!("{name} is not there")),
                })
            }))
        });
        asks.collect()
    }

    fn memberships(&self) -> Vec<Ask> {
        let (scene, name) = (self.scene, self.user.name.as_str());
        let Some(node) = self.user.setting("groups") else { return Vec::new() };
        let membership = |group: String| {
            let commands = [
                vec!["groupadd", "--force", "--", &group],
                vec!["usermod", "--append", "--groups", &group, "--", name],
            ];
            let remedy =
                Remedy::Commands(commands.map(|command| command.into_iter().map(str::to_owned).collect()).into());
            let names_group = |command: &str| {
                let listed = command.split_once("'--groups', '").and_then(|(_, rest)| rest.split('\'').next());
                listed.is_some_and(|listed| listed.split(',').any(|listed| listed.trim() == group))
            };
            (scene.ask_for(format!("{name} in group {group}"), "", &node.origin).detail_of(&self.label, Detail::Group))
                .lost(format!("{name} was not added to the group {group}"))
                .remedy(remedy)
                .exact()
                .minor()
                .on_disk(|| groups::member(scene, &group, name))
                .in_log(|| self.created_with(names_group))
        };
        accounts::names_in(node).into_iter().map(membership).collect()
    }

    /// Settings that show only in the logged `useradd`.
    fn expiry(&self) -> Vec<Ask> {
        let name = self.user.name.as_str();
        let ask = |key: &str| {
            let node = self.user.setting(key)?;
            let (flag, value) = (format!("--{key}"), node.as_str()?);
            let ask = self
                .detail(key, Detail::Unlisted, node)
                .remedy(Remedy::command(&["usermod", &flag, value, "--", name]))
                .minor();
            Some(ask.in_log(|| self.created_with(|command| command.contains(&format!("'{flag}', '{value}'")))))
        };
        ["expiredate", "inactive"].into_iter().filter_map(ask).collect()
    }

    fn primary_group(&self) -> Option<Ask> {
        let (scene, name) = (self.scene, self.user.name.as_str());
        let node = self.user.setting("primary_group")?;
        let group = node.text()?;
        let ask = self
            .detail("primary group", Detail::Unlisted, node)
            .lost(format!("The primary group of {name} was not changed"));
        let ask = ask.remedy(Remedy::command(&["usermod", "--gid", &group, "--", name])).minor().on_disk(|| {
            let gid = accounts::field(scene, GROUP, &group, 2).unwrap_or_else(|| group.clone());
            let found = accounts::field(scene, PASSWD, name, 3);
            scene.inspect(&[PASSWD], |_| (found == Some(gid)).then_some(None).ok_or(format!("it is not {group}")))
        });
        Some(ask.in_log(|| self.created_with(|command| command.contains(&format!("'--gid', '{group}'")))))
    }

    /// Whether the `useradd` that created the user had a setting.
    fn created_with(&self, has_setting: impl Fn(&str) -> bool) -> Option<InLog> {
        let (scene, name) = (self.scene, &self.user.name);
        let creation = format!("['useradd', '{name}'");
        let mut runs = scene.machine.history.runs("users_groups").rev();
        match runs
            .find_map(|run| Some((run, run.commands().iter().find(|command| command.text.starts_with(&creation))?)))
        {
            Some((run, command)) if has_setting(&command.text) => {
                Some(InLog::Did(scene.logged(run, command.position, "set it")))
            }
            Some((run, command)) => command
                .text
                .ends_with(']')
                .then(|| InLog::DidNot(scene.logged(run, command.position, &format!("created {name} without it")))),
            None => {
                let run = scene.run()?;
                let existing = run.activity()?.users_existing.iter().find(|mention| *mention.text == **name)?;
                Some(InLog::DidNot(scene.logged(
                    run,
                    existing.position,
                    &format!("found {name} and left the account alone"),
                )))
            }
        }
    }

    fn sudo(&self) -> Vec<Ask> {
        let (scene, name) = (self.scene, &self.user.name);
        let rule = |node: &Node| {
            let line = format!("{name} {}\n", node.as_str()?);
            let ask =
                self.detail("sudo rule", Detail::Sudo, node).lost(format!("{name} did not get the sudo rule")).minor();
            Some(ask.on_disk(|| scene.find_in(&[SUDOERS], &line, "the rule")).in_log(|| scene.wrote(SUDOERS, None)))
        };
        one_or_many(self.user.setting("sudo")).iter().filter_map(rule).collect()
    }

    fn keys(&self) -> Vec<Ask> {
        let (scene, name) = (self.scene, &self.user.name);
        let Some(list) = self.user.setting("ssh_authorized_keys") else { return Vec::new() };
        let size = accounts::size_of_keys(strings(list));
        let key = |node: &Node| {
            let key = node.as_str().filter(|key| accounts::key_body(key).is_some())?;
            let ask = self.detail(&format!("SSH key {}", accounts::key_name(key)), Detail::SshKey, node);
            let ask = ask.lost(format!("An SSH key of {name} was not installed"));
            Some(ask.on_disk(|| accounts::has_key(scene, name, key)).in_log(|| accounts::wrote_keys(scene, name, size)))
        };
        one_or_many(Some(list)).iter().filter_map(key).collect()
    }

    /// Only recent releases unlock a password when they run again, so that is left to `usermod`.
    fn lock(&self) -> Option<Ask> {
        let (scene, name) = (self.scene, self.user.name.as_str());
        let node = self.user.setting("lock_passwd")?;
        let (locked, state) = if node.truthy() { (true, "locked") } else { (false, "unlocked") };
        let remedy = if locked { Remedy::Rerun } else { Remedy::command(&["usermod", "--unlock", "--", name]) };
        let ask = self
            .detail("password lock", Detail::Unlisted, node)
            .lost(format!("The password of {name} was not {state}"));
        let ask = ask.remedy(remedy).minor().on_disk(|| {
            scene.inspect(&["/etc/shadow"], |file| {
                let text = file.text();
                // Without a password there is nothing to lock or unlock.
                match record(&text, name)
                    .and_then(|(_, fields)| fields.get(1).copied())
                    .filter(|hash| hash.contains('$'))
                {
                    Some(hash) if hash.starts_with('!') != locked => {
                        Err(format!("the password of {name} is not {state}"))
                    }
                    _ => Ok(None),
                }
            })
        });
        Some(ask.in_log(|| {
            let run = scene.run().filter(Run::is_fully_logged)?;
            let lock = run.commands().iter().find(|command| {
                ["'-l'", "'--lock'"].iter().any(|flag| command.text.contains(&format!("{flag}, '{name}'")))
            });
            let evidence = scene.logged(
                run,
                lock.map_or(run.result_line(), |command| command.position),
                if lock.is_some() { "locked it" } else { "did not lock it" },
            );
            Some(if lock.is_some() == locked { InLog::Did(evidence) } else { InLog::DidNot(evidence) })
        }))
    }

    fn password(&self) -> Option<Ask> {
        let (scene, name) = (self.scene, &self.user.name);
        let keys = ["hashed_passwd", "plain_text_passwd", "passwd"];
        let (key, node) =
            keys.into_iter().find_map(|key| Some((key, self.user.setting(key).filter(|node| node.truthy())?)))?;
        let text = node.text()?;
        let remedy = match key {
            "passwd" => Remedy::Manual(
                "cloud-init reads `passwd` only for a new user. Rename the key to `hashed_passwd`.".to_owned(),
            ),
            _ => Remedy::Rerun,
        };
        let ask = self.detail("password", Detail::Password, node).lost(format!("The password of {name} was not set"));
        let ask = ask
            .remedy(remedy)
            .minor()
            .on_disk(|| shadow::has_password(scene, name, node, &text, key != "plain_text_passwd"));
        Some(ask.in_log(|| {
            match self.created_with(|command| command.contains("'--password'")).filter(|_| key == "passwd")? {
                InLog::Did(evidence) => Some(InLog::Perhaps(evidence)),
                other => Some(other),
            }
        }))
    }
}
