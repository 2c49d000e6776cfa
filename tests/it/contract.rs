//! What scripts rely on. These lists may grow; a change to an entry breaks someone.

use serde_json::Value;

use crate::support::{Desk, JSON_COMMANDS};

/// `*` stands for the first element of a list.
const FIELDS: [(&str, &str); 9] = [
    (
        "check",
        "health headline gaps machine/source machine/hostname machine/instance_id machine/version machine/boots \
         items/*/module items/*/label items/*/intent items/*/confidence fix/script fix/steps/*/commands \
         findings/*/rule findings/*/severity findings/*/title findings/*/modules \
         findings/*/evidence/*/path findings/*/evidence/*/line findings/*/evidence/*/text",
    ),
    ("explain", "module outcome intent confidence evidence/*/path evidence/*/line evidence/*/text fix/script gaps"),
    (
        "boots",
        "boots/*/number boots/*/version boots/*/instance_id boots/*/new_instance boots/*/modules/*/name \
         boots/*/modules/*/stage boots/*/modules/*/outcome manual_runs log_damage gaps",
    ),
    ("show", "number started seconds stages/*/stage stages/*/waited modules/*/name modules/*/intent events warnings"),
    ("blame", "boot seconds waited steps/*/name steps/*/seconds"),
    ("diff", "from/number to/number differences/*/kind differences/*/name differences/*/from differences/*/to"),
    ("config", "settings/*/key settings/*/value settings/*/origin/path settings/*/overrode settings/*/stock gaps"),
    ("predict", "starts instance_id new_instance loses_edits modules/*/name modules/*/stage modules/*/outcome gaps"),
    ("scan", "source error health headline machine/version items/*/intent findings/*/rule gaps"),
];

const READING: &str = "--seed --allow-backing-outside --ignore --show-secrets";
const FORMAT: &str = "--json --verbose --color";
const FLAGS: [(&str, &[&str]); 13] = [
    ("check", &[READING, FORMAT, "--fail-on --exit-zero"]),
    ("explain", &[READING, FORMAT, "--boot"]),
    ("boots", &[READING, FORMAT]),
    ("show", &[READING, FORMAT, "--boot --all"]),
    ("blame", &[READING, FORMAT, "--boot"]),
    ("diff", &[READING, FORMAT, "--boot"]),
    ("config", &[READING, FORMAT, "--key --all"]),
    ("predict", &[READING, FORMAT, "--user-data --meta-data --instance-id --clone"]),
    ("fix", &[READING, "--new-instance"]),
    ("tui", &[READING, "--follow --ascii --mouse --color"]),
    ("demo", &["--ascii --mouse --color"]),
    ("report", &[READING, "--output"]),
    ("scan", &["--jobs --json --fail-on --exit-zero --ignore --show-secrets --allow-backing-outside --color"]),
];

#[test]
fn json_keeps_its_fields() {
    let desk = Desk::pi();
    for (line, (command, fields)) in JSON_COMMANDS.into_iter().zip(FIELDS) {
        let document: Value = desk.run(&format!("{line} --json")).json();
        assert_eq!(document["schema"], 1, "{command}");
        for field in fields.split_whitespace() {
            assert!(document.pointer(&format!("/{}", field.replace('*', "0"))).is_some(), "{command} lacks {field}");
        }
    }
}

#[test]
fn commands_keep_their_flags() {
    let desk = Desk::empty();
    for (command, groups) in FLAGS {
        let help = desk.run(&format!("{command} -h")).exits(0).stdout;
        let listed = help.lines().filter(|line| line.trim_start().starts_with('-'));
        let mut listed: Vec<&str> =
            listed.filter_map(|line| line.split_whitespace().find(|word| word.starts_with("--"))).collect();
        let mut pinned: Vec<&str> = groups.iter().flat_map(|group| group.split(' ')).chain(["--help"]).collect();
        listed.sort_unstable();
        pinned.sort_unstable();
        assert_eq!(listed, pinned, "{command}");
    }
}

#[test]
fn exit_codes_separate_findings_from_failure() {
    let (lost, healthy) = (Desk::pi(), Desk::healthy());
    let judging = ["check", "explain users", "predict", "scan"];
    let showing = ["boots", "show", "blame", "diff", "config", "fix", "report -o -", "check --exit-zero"];
    for command in judging.into_iter().chain(showing) {
        healthy.run(&format!("{command} root")).exits(0);
        lost.run(&format!("{command} root")).exits(judging.contains(&command).into());
        lost.run(&format!("{command} missing")).exits(2);
    }
    lost.run("explain hostname root").exits(0);
    lost.run("check root --no-such-flag").exits(2);
}

#[test]
fn fail_on_sets_the_threshold() {
    let only_notes = Desk::with("hosts-rewritten", 2);
    only_notes.run("root").exits(0);
    only_notes.run("root --fail-on note").exits(1);
    let pi = Desk::pi();
    pi.run("root --fail-on error").exits(1);
    pi.run("root --ignore skipped-intent").exits(1);
    pi.run("root --ignore skipped-intent --fail-on error").exits(0);
}
