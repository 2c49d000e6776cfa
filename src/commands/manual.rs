//! The commands that describe cloudlens itself: `schema`, `completions` and `man`.

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use crate::args::Cli;
use crate::json::Document;
use crate::output;
use crate::status::Status;

pub fn schema(document: Document) -> Result<Status> {
    output::print(serde_json::to_string_pretty(&document.schema())? + "\n")?;
    Ok(Status::Clean)
}

pub fn completions(shell: Shell) -> Result<Status> {
    // The generator panics when a write fails, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "cloudlens", &mut script);
    output::print(script)?;
    Ok(Status::Clean)
}

/// One page for all commands, since the stock page refers to a further page for each.
pub fn man() -> Result<Status> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let man = Man::new(cli.clone());
    output::print_with(|page| {
        man.render_title(page)?;
        man.render_name_section(page)?;
        man.render_synopsis_section(page)?;
        man.render_description_section(page)?;
        man.render_options_section(page)?;
        commands_section(&cli, page)?;
        examples_section(&cli, page)
    })?;
    Ok(Status::Clean)
}

fn commands_section(cli: &clap::Command, page: &mut dyn Write) -> io::Result<()> {
    let mut roff = Roff::new();
    roff.control("SH", ["COMMANDS"]);
    for command in cli.get_subcommands() {
        let usage = command.clone().render_usage().to_string();
        roff.control("TP", []).text([bold(usage.trim_start_matches("Usage: "))]);
        roff.text([roman(command.get_about().unwrap_or_default().to_string())]).control("RS", []);
        let shared = |flag: &clap::Arg| cli.get_arguments().any(|other| other.get_id() == flag.get_id());
        for flag in command.get_arguments().filter(|flag| !shared(flag)) {
            roff.control("TP", []).text([bold(flag.to_string())]);
            roff.text([roman(flag.get_help().unwrap_or_default().to_string())]);
        }
        roff.control("RE", []);
    }
    roff.to_writer(page)
}

fn examples_section(cli: &clap::Command, page: &mut dyn Write) -> io::Result<()> {
    let mut roff = Roff::new();
    for line in cli.get_after_long_help().unwrap_or_default().to_string().lines().filter(|line| !line.is_empty()) {
        match line.strip_suffix(':') {
            Some(heading) => roff.control("SH", [heading.to_uppercase().as_str()]).control("nf", []),
            None => roff.text([roman(line.trim_start())]),
        };
    }
    roff.to_writer(page)
}
