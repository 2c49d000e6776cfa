//! What the user's terminal can show.

use std::env;
use std::io::{self, IsTerminal};

use clap::ColorChoice;

/// The width of output that goes to a pipe or a file.
const DEFAULT_WIDTH: usize = 80;
const MIN_WIDTH: usize = 40;

pub fn is_interactive() -> bool {
    io::stdout().is_terminal() && variable("TERM").is_none_or(|term| term != "dumb")
}

pub fn colour(choice: ColorChoice) -> bool {
    match choice {
        ColorChoice::Always => true,
        ColorChoice::Never => false,
        ColorChoice::Auto => is_interactive() && variable("NO_COLOR").is_none(),
    }
}

pub fn width() -> usize {
    let measured = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0);
    let columns: Option<u16> = measured.or_else(|| variable("COLUMNS")?.parse().ok());
    columns.map_or(DEFAULT_WIDTH, usize::from).max(MIN_WIDTH)
}

/// Whether to draw in ASCII: on a serial console, or in a locale that is set and is not UTF-8.
pub fn needs_ascii() -> bool {
    let serial = variable("TERM").is_some_and(|term| term.starts_with("vt") && !term.starts_with("vte"));
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable);
    serial || locale.is_some_and(|locale| !locale.to_lowercase().replace('-', "").contains("utf8"))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
