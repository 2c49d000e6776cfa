//! What scripts rely on. These lists may grow; a change to an entry breaks someone.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Desk;

/// A line for each object and each vocabulary of the released JSON: its place, then its fields or words.
const RELEASED_JSON: &str = include_str!("released-json.txt");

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

/// Gathers `(place, name)` for every field and word that a part of a schema allows. `*` stands for a list's elements.
fn gather_names(part: &Value, schema: &Value, place: &str, names: &mut BTreeSet<(String, String)>) {
    let target = part["$ref"].as_str().and_then(|reference| schema.pointer(reference.trim_start_matches('#')));
    let branches = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| part[keyword].as_array()).flatten();
    for branch in branches.chain(target) {
        gather_names(branch, schema, place, names);
    }
    if let Some(word) = part["const"].as_str() {
        names.insert((place.to_owned(), word.to_owned()));
    }
    if let Some(element) = part.get("items") {
        gather_names(element, schema, &format!("{place}/*"), names);
    }
    for (field, value) in part["properties"].as_object().into_iter().flatten() {
        names.insert((place.to_owned(), field.clone()));
        gather_names(value, schema, &format!("{place}/{field}"), names);
    }
}

/// The schemas are checked against real output, but they follow the types. This list does not.
#[test]
fn json_keeps_its_fields_and_words() {
    let desk = Desk::empty();
    let mut names = BTreeSet::new();
    for (command, _) in FLAGS.iter().filter(|(_, groups)| groups.iter().any(|group| group.contains("--json"))) {
        let schema = desk.run(&format!("schema {command}")).exits(0).json();
        assert_eq!(schema["properties"]["schema"]["const"], 1, "{command}");
        gather_names(&schema, &schema, command, &mut names);
    }
    for line in RELEASED_JSON.lines() {
        let (place, released) = line.split_once(": ").unwrap();
        for name in released.split(' ') {
            assert!(names.contains(&(place.to_owned(), name.to_owned())), "{place} has lost {name}");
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
fn short_flags_stay() {
    let desk = Desk::empty();
    for (command, flag) in [("check", "-v, --verbose"), ("report", "-o, --output"), ("scan", "-j, --jobs")] {
        desk.run(&format!("{command} -h")).says(flag);
    }
    desk.run("-V").exits(0).says(env!("CARGO_PKG_VERSION"));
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
