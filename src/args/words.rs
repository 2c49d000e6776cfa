//! Tells a command from a source, since `check` may be left out.

use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;
use clap::error::ErrorKind;

use super::Cli;

/// Puts the command, given or implied, ahead of its flags. Otherwise `--json boots` would check a file named `boots`.
pub fn with_command_first(mut words: Vec<OsString>) -> Result<Vec<OsString>, clap::Error> {
    let mut cli = Cli::command();
    let Some(index) = first_operand(&cli, &words) else { return Ok(words) };
    let word = words[index].to_string_lossy();
    let commands = || cli.get_subcommands().map(clap::Command::get_name).chain(["help"]);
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
fn first_operand(cli: &clap::Command, words: &[OsString]) -> Option<usize> {
    let flags = || cli.get_subcommands().flat_map(clap::Command::get_arguments);
    let mut index = 1;
    loop {
        let word = words.get(index)?.to_string_lossy();
        if word == "--" {
            return None;
        }
        if word == "-" || !word.starts_with('-') {
            return Some(index);
        }
        let is_spelt = |flag: &&clap::Arg| match word.strip_prefix("--") {
            Some(long) => flag.get_long() == Some(long),
            None => flag.get_short().is_some_and(|short| word == format!("-{short}")),
        };
        index += 1 + usize::from(flags().find(is_spelt).is_some_and(|flag| flag.get_action().takes_values()));
    }
}
