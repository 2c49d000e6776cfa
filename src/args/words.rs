//! Tells a command from a source, since `check` may be left out.

use std::ffi::OsString;
use std::path::Path;

use clap::error::ErrorKind;
use clap::{Arg, Command};

/// Puts the command, given or implied, ahead of its flags. Otherwise `--json boots` would check a file named `boots`.
pub fn with_command_first(cli: &mut Command, mut words: Vec<OsString>) -> Result<Vec<OsString>, clap::Error> {
    let Some(index) = first_operand(cli, &words) else { return Ok(words) };
    let word = words[index].to_string_lossy();
    let commands = || cli.get_subcommands().map(Command::get_name).chain(["help"]);
    if commands().any(|command| command == word) {
        words[1..=index].rotate_right(1);
        return Ok(words);
    }
    let nearest = commands().find(|command| strsim::damerau_levenshtein(command, &word) == 1);
    if let Some(command) = nearest.filter(|_| !Path::new(&words[index]).exists()) {
        let message = format!("{word:?} is neither a command nor a file; did you mean `cloudlens {command}`?");
        return Err(cli.error(ErrorKind::InvalidSubcommand, message));
    }
    words.insert(1, "check".into());
    Ok(words)
}

/// The place of the first word that is neither a flag nor a flag's value.
fn first_operand(cli: &Command, words: &[OsString]) -> Option<usize> {
    let mut index = 1;
    loop {
        let word = words.get(index)?.to_string_lossy();
        if word == "--" {
            return None;
        }
        if word == "-" || !word.starts_with('-') {
            return Some(index);
        }
        index += if takes_value(cli, &word) { 2 } else { 1 };
    }
}

fn takes_value(cli: &Command, word: &str) -> bool {
    let is_spelt = |flag: &&Arg| match word.strip_prefix("--") {
        Some(long) => flag.get_long() == Some(long),
        None => flag.get_short().is_some_and(|short| word == format!("-{short}")),
    };
    if let Some(flag) = cli.get_arguments().find(is_spelt) {
        return flag.get_action().takes_values();
    }
    // Only a flag that `check` lacks is worth building every command for.
    let mut whole = cli.clone();
    whole.build();
    let flag = whole.get_subcommands().flat_map(Command::get_arguments).find(is_spelt);
    flag.is_some_and(|flag| flag.get_action().takes_values())
}
