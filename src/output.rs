//! Writes results to stdout and remarks to stderr, without panicking when either is closed.

use std::fmt;
use std::io::{self, BufWriter, Write};

use anyhow::{Error, Result};

use crate::text::Line;

/// The reader of stdout has gone, as `head` does. It is no failure.
#[derive(Debug)]
pub struct PipeClosed;

impl fmt::Display for PipeClosed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the pipe is closed")
    }
}

impl std::error::Error for PipeClosed {}

pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::with_capacity(64 * 1024, io::stdout().lock());
    write(&mut stdout).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Error::new(PipeClosed),
        _ => Error::new(error).context("cannot write the output"),
    })
}

pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    print_with(|stdout| stdout.write_all(text.as_ref()))
}

pub fn remark(text: &str) {
    // An error may give a command to run on a line of its own.
    let lines: Vec<_> = text.lines().map(|line| Line::plain(line).text()).collect();
    // With stderr gone, there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{}", lines.join("\n  "));
}

/// An error and its causes, less those that its message already quotes.
pub fn describe(error: &Error) -> String {
    let mut text = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !text.to_lowercase().contains(&cause.to_lowercase()) {
            text = format!("{text}: {cause}");
        }
    }
    text
}
