//! The commands that the output suggests run as they are printed.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{BINARY, Desk, LOG, Run};

/// The Raspberry Pi, with `cloudlens` beside it.
fn desk() -> Desk {
    let desk = Desk::pi();
    symlink(BINARY, desk.path("cloudlens")).unwrap();
    desk
}

fn shell(desk: &Desk, script: &str) -> Run {
    let mut shell = Command::new("/bin/bash");
    Run::of(shell.args(["-c", script]).current_dir(desk.path("")).env_clear().env("PATH", ".:/usr/bin:/bin"))
}

fn suggestion<'a>(run: &'a Run, purpose: &str) -> &'a str {
    run.stdout.lines().find_map(|line| line.strip_prefix(purpose)).unwrap_or_else(|| panic!("{purpose}: {run:?}"))
}

#[test]
fn an_odd_name_is_quoted_and_kept_from_the_flags() {
    let desk = desk();
    std::fs::rename(desk.path("root"), desk.path("-it's $HOME")).unwrap();
    let check = Run::of(desk.command("check --").arg("-it's $HOME"));
    shell(&desk, suggestion(&check, "More: ")).exits(1).says("mito");
}

#[test]
#[cfg(target_os = "linux")]
fn a_redirection_is_repeated() {
    let desk = desk();
    desk.tool("tar", &["-czf", "my card.tgz", "root"]);
    let check = shell(&desk, "cloudlens - < 'my card.tgz'");
    shell(&desk, suggestion(&check, "More: ")).exits(1).says("mito");
}

#[test]
fn a_pipe_is_asked_for_again() {
    let desk = desk();
    for script in [format!("cat {LOG} | cloudlens -"), format!("cloudlens <(cat {LOG})")] {
        let check = shell(&desk, &script);
        let command = suggestion(&check, "More (pipe the input in again): ");
        shell(&desk, &format!("cat {LOG} | {command}")).says("stdin:");
    }
}

#[test]
fn sudo_and_ignored_rules_are_repeated() {
    let check = Run::of(desk().command("root --ignore boot-incomplete").env("SUDO_USER", "pi"));
    let fix = suggestion(&check, "The fix as a script, with a backup: ");
    assert_eq!(fix, "sudo cloudlens fix root --ignore boot-incomplete");
}
