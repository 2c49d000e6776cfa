//! Picks the cause out of a Python traceback or the report of a failed command.

use std::sync::Arc;

use crate::Failure;
use crate::text::{clip, list_items};

const MAX_DETAIL: usize = 1000;

/// The line that names the last exception. Indentation is no guide, since a paste may have changed it.
pub(crate) fn exception(text: &str) -> Option<&str> {
    let (_, after_last_frame) = text.rsplit_once("File \"")?;
    after_last_frame
        .lines()
        .skip(1)
        .map(str::trim)
        .find(|line| names_exception(line))
        .map(|line| clip(line, MAX_DETAIL))
}

/// Recognises `KeyError: 'name'`, `cloudinit.subp.ProcessExecutionError: ...` and `socket.timeout: timed out`.
fn names_exception(line: &str) -> bool {
    let name = line.split(':').next().unwrap_or_default();
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '_')
        && (name.starts_with(|c: char| c.is_ascii_uppercase()) || name.contains('.') && line.contains(": "))
}

/// Adds what `text` says to `failure`. A later report replaces the command of an earlier one.
pub(crate) fn read_into(failure: &mut Failure, text: &str) {
    let detail = |text: &str| Arc::from(clip(text.trim(), MAX_DETAIL));
    let field = |name: &str| text.lines().rev().find_map(|line| line.trim_start().strip_prefix(name));
    let brief = text.lines().next().and_then(|line| line.strip_prefix("Failed running ")?.rsplit_once(" ["));
    let reported = field("Command: ").map(|command| (command, field("Exit code: ").unwrap_or_default()));
    if let Some((command, code)) = reported.or(brief) {
        failure.command = Some(detail(command));
        failure.exit_code = code.trim().trim_end_matches(']').parse().ok();
        let stderr = text.rsplit_once("Stderr: ").map(|(_, rest)| rest.split("\n\n").next().unwrap_or(rest).trim());
        failure.stderr = stderr.filter(|text| !matches!(*text, "-" | "''" | "")).map(detail);
        let script = list_items(command).next().filter(|path| path.contains("/scripts/"));
        add_scripts(failure, script.and_then(|path| path.rsplit('/').next()));
    }
    if let Some(exception) = exception(text) {
        failure.exception = Some(detail(exception));
        let names = exception.split_once("Runparts: ").and_then(|(_, rest)| rest.split_once('(')?.1.rsplit_once(')'));
        add_scripts(failure, names.into_iter().flat_map(|(names, _)| list_items(names)));
    }
}

fn add_scripts<'a>(failure: &mut Failure, names: impl IntoIterator<Item = &'a str>) {
    const MAX_SCRIPTS: usize = 1000;
    for name in names {
        if failure.scripts.len() < MAX_SCRIPTS && !failure.scripts.iter().any(|known| &**known == name) {
            failure.scripts.push(name.into());
        }
    }
}
