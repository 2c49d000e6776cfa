//! The groups that `users_groups` creates, and their members.

use super::accounts::{self, GROUP, PASSWD, listed, record};
use super::scene::one_or_many;
use super::{Ask, Detail, InLog, OnDisk, Scene};

pub(super) fn asks(scene: &Scene<'_>) -> Vec<Ask> {
    let mut asks = Vec::new();
    for entry in one_or_many(scene.key("groups")) {
        for group in accounts::names_in(entry) {
            let label = format!("group {group}");
            let ask =
                scene.ask_for(&label, "", &entry.origin).lost(format!("The group {group} was not created")).exact();
            asks.push(ask.on_disk(|| listed(scene, GROUP, &group)).in_log(|| {
                let run = scene.run()?;
                let created = run.activity()?.groups_created.iter().find(|mention| *mention.text == *group)?;
                Some(InLog::Did(scene.logged(run, created.position, "created it")))
            }));
            for user in entry.get(&group).map(accounts::names_in).unwrap_or_default() {
                let ask = scene
                    .ask_for(format!("{user} in group {group}"), "member", &entry.origin)
                    .detail_of(&label, Detail::Member);
                let ask = ask.lost(format!("{user} was not added to the group {group}")).minor();
                asks.push(ask.on_disk(|| member(scene, &group, &user)).in_log(|| {
                    let (run, added) =
                        scene.message(|text| text == format!("Added user '{user}' to group '{group}'"))?;
                    Some(InLog::Did(scene.logged(run, added.position, "added the user")))
                }));
            }
        }
    }
    asks
}

pub(super) fn member(scene: &Scene<'_>, group: &str, user: &str) -> OnDisk {
    scene.inspect(&[GROUP], |file| {
        let text = file.text();
        let is_member = |fields: &[&str]| {
            fields.get(3).is_some_and(|members| members.split(',').any(|member| member == user))
                || accounts::field(scene, PASSWD, user, 3).as_deref() == fields.get(2).copied()
        };
        let found = record(&text, group).filter(|(_, fields)| is_member(fields));
        found.map(|(line, _)| Some(line)).ok_or(format!("{user} is not in {group}"))
    })
}
