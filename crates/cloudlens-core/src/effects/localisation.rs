//! `timezone`, `locale` and `keyboard`: one value each, in one file.

use cloudlens_config::Node;

use super::{Ask, InLog, OnDisk, Scene, earlier_work};
use crate::machine::File;

const LOCALTIME: &str = "/etc/localtime";
const ZONES: &str = "/usr/share/zoneinfo";

pub(super) fn timezone(scene: &Scene<'_>) -> Vec<Ask> {
    let Some((node, zone)) = scene.key("timezone").and_then(|node| Some((node, node.as_str()?.trim()))) else {
        return Vec::new();
    };
    let (machine, zone_file) = (scene.machine, format!("{ZONES}/{zone}"));
    let ask = scene.ask(format!("timezone {zone}"), node).lost(format!("The time zone was not set to {zone}")).exact();
    let mut ask = ask.on_disk(|| zone_on_disk(scene, zone, &zone_file)).in_log(|| {
        // Only Debian's family writes the name to a file, and so logs its length.
        scene
            .run()?
            .writes()
            .iter()
            .any(|write| &*write.path == "/etc/timezone")
            .then(|| scene.wrote("/etc/timezone", Some(zone.len() + 1)))?
    });
    let may_be_added = || earlier_work::mentions(scene, "zoneinfo") || earlier_work::may_install(scene, "timezone");
    if scene.probing && !ask.unsure && machine.has_programs() && !machine.disk.exists(&zone_file) && !may_be_added() {
        ask.obstacle = Some(format!("There is no time zone {zone} in {ZONES}. Correct its name."));
    }
    vec![ask]
}

fn zone_on_disk(scene: &Scene<'_>, zone: &str, zone_file: &str) -> OnDisk {
    let (machine, disk) = (scene.machine, &scene.machine.disk);
    let Ok(target) = disk.input.tree.read_link(LOCALTIME) else {
        return match disk.file(zone_file) {
            Some(wanted) => scene.inspect(&[LOCALTIME], |file| {
                (file.bytes == wanted.bytes).then_some(None).ok_or("it is another zone".to_owned())
            }),
            None if disk.exists("/etc/timezone") => scene.find_in(&["/etc/timezone"], zone, zone),
            None => OnDisk::Unseen("the time zone is not in this source".to_owned()),
        };
    };
    let found = target.split_once("zoneinfo/").map_or(target.as_str(), |(_, zone)| zone);
    if found == zone || (disk.exists(zone_file) && disk.resolve(LOCALTIME) == disk.resolve(zone_file)) {
        return OnDisk::Holds(disk.cite(LOCALTIME, None, "found on disk"));
    }
    let linked = disk.input.tree.symlink_metadata(LOCALTIME).ok().and_then(|link| link.modified);
    OnDisk::Differs(disk.cite(LOCALTIME, None, format!("the time zone is {found}")), machine.trusted(linked))
}

pub(super) fn locale(scene: &Scene<'_>) -> Vec<Ask> {
    let Some((node, locale)) =
        scene.key("locale").filter(|node| !node.is_false()).and_then(|node| Some((node, node.as_str()?)))
    else {
        return Vec::new();
    };
    let usual = ["/etc/default/locale", "/etc/locale.conf", "/etc/sysconfig/i18n"];
    let files = scene.key("locale_configfile").and_then(Node::as_str).map_or(usual.to_vec(), |file| vec![file]);
    let ask = scene.ask(format!("locale {locale}"), node).lost(format!("The locale was not set to {locale}"));
    let ask = ask.on_disk(|| scene.inspect(&files, |file| assigns(file, &["LANG"], locale))).in_log(|| {
        let (run, message) = scene.message(|text| text.starts_with("Setting locale to "))?;
        let logged = message.text.strip_prefix("Setting locale to ")?;
        let evidence = scene.logged(run, message.position, &format!("asked for {logged}"));
        Some(if logged == locale { InLog::Did(evidence) } else { InLog::DidNot(evidence) })
    });
    vec![ask.exact()]
}

pub(super) fn keyboard(scene: &Scene<'_>) -> Vec<Ask> {
    let Some(settings) = scene.key("keyboard") else { return Vec::new() };
    let variables: [(&str, &[&str]); 4] = [
        ("layout", &["XKBLAYOUT", "KEYMAP"]),
        ("variant", &["XKBVARIANT"]),
        ("model", &["XKBMODEL"]),
        ("options", &["XKBOPTIONS"]),
    ];
    let ask = |(key, names): (&str, &[&str])| {
        let node = settings.get(key).filter(|node| node.truthy())?;
        let value = node.text()?;
        let ask = scene
            .ask(format!("keyboard {key} {value}"), node)
            .lost(format!("The keyboard {key} was not set to {value}"));
        let ask = ask.on_disk(|| {
            scene.inspect(&["/etc/default/keyboard", "/etc/vconsole.conf"], |file| assigns(file, names, &value))
        });
        Some(ask.in_log(|| {
            let (run, message) =
                scene.message(|text| text.contains(&format!("'{value}'")) || text.ends_with(&format!(" {value}")))?;
            Some(InLog::Did(scene.logged(run, message.position, "set it")))
        }))
    };
    variables.into_iter().filter_map(ask).collect()
}

/// Whether a file of shell assignments gives one of `names` the value `wanted`.
fn assigns(file: &File, names: &[&str], wanted: &str) -> Result<Option<u32>, String> {
    let text = file.text();
    let assignments = (1..).zip(text.lines()).filter_map(|(number, line)| {
        let (name, value) = line.trim().split_once('=')?;
        names.contains(&name).then_some((number, name, value.trim_matches(['"', '\''])))
    });
    let assignments: Vec<_> = assignments.collect();
    match (assignments.iter().find(|(_, _, value)| value.eq_ignore_ascii_case(wanted)), assignments.first()) {
        (Some((number, _, _)), _) => Ok(Some(*number)),
        (None, Some((_, name, value))) => Err(format!("{name} is {value}")),
        (None, None) => Err(format!("{} is not set", names.join(" or "))),
    }
}
