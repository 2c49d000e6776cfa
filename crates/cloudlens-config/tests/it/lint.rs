use cloudlens_config::{Context, KeyProblem, lint_keys_for};

use crate::parse;

fn lint(text: &str, release: Option<(u16, u16)>) -> Vec<String> {
    let describe = |problem| match problem {
        KeyProblem::Unknown { key, nearest, .. } => format!("{}? {}", key.join("."), nearest.unwrap_or_default()),
        KeyProblem::Misplaced { key, found_under, belongs_under, .. } => {
            format!("{key}: /{} to /{}", found_under.join("/"), belongs_under.join("/"))
        }
        other => panic!("{other:?}"),
    };
    lint_keys_for(&parse(text), &Context::new(release)).into_iter().map(describe).collect()
}

#[test]
fn an_unknown_key_gets_the_nearest_one() {
    let cases = [
        ("runcmds: []", "runcmds? runcmd"),
        ("write-files: []", "write-files? write_files"),
        ("ssh-authorized-keys: []", "ssh-authorized-keys? ssh_authorized_keys"),
        ("update_packages: true", "update_packages? package_update"),
        ("colour: red", "colour? "),
        ("users: [{name: a, password: x}]", "users.0.password? passwd"),
        ("users: {ana: {shel: sh}}", "users.ana.shel? shell"),
        ("write_files: [{path: a, permission: x}]", "write_files.0.permission? permissions"),
        ("apt: {sources: {mine: {key_id: x}}}", "apt.sources.mine.key_id? keyid"),
        ("chpasswd: {users: [{name: a, passwd: x}]}", "chpasswd.users.0.passwd? password"),
    ];
    for (text, expected) in cases {
        assert_eq!(lint(text, None), [expected]);
    }
}

#[test]
fn a_misplaced_key_gets_its_home() {
    let cases = [
        ("users: [{name: a, runcmd: []}]", "runcmd: /users/0 to /"),
        ("write_files: [{path: a, packages: []}]", "packages: /write_files/0 to /"),
        ("chpasswd: {expire: no, ssh_pwauth: yes}", "ssh_pwauth: /chpasswd to /"),
        ("yum_repos: {epel: {}, runcmd: []}", "runcmd: /yum_repos to /"),
        ("sudo: ALL", "sudo: / to /users"),
        ("chpasswd: {}\nexpire: no", "expire: / to /chpasswd"),
        ("growpart: {}\npower_state: {}\nmode: reboot", "mode: / to /power_state"),
        ("default_user: {name: a}", "default_user: / to /system_info"),
    ];
    for (text, expected) in cases {
        assert_eq!(lint(text, None), [expected]);
    }
}

#[test]
fn keys_that_something_reads_raise_nothing() {
    let texts = [
        "users: [default, {name: a, ssh-authorized-keys: [], lock-passwd: no}]",
        "autoinstall: {version: 1, user-data: {runcmd: []}, packages: []}\nrpi: {spi: true}",
        "common: &common {shell: sh}\nlibrary: [&one 1]\nusers: [{<<: *common, name: a}]",
        "coreos: {}\nusers: [{name: a, coreos-ssh-import-github: a}]",
        "salt_minion: {grains: {hostname: a, runcmd: b}}\nrsyslog: {packages: []}",
        "groups: [{users: [a]}]\npackages: [{apt: [git]}]\napt_sources: []\nca-certs: {remove-defaults: yes}",
    ];
    for text in texts {
        assert_eq!(lint(text, None), [""; 0], "{text}");
    }
}

#[test]
fn a_spelling_can_be_too_new_for_the_release() {
    assert_eq!(lint("ca_certs: {}", Some((21, 4))), ["ca_certs? ca-certs"]);
    assert_eq!(lint("ca_certs: {}", Some((22, 1))), [""; 0]);
}
