//! The binary in a real pseudo-terminal.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::support::{BINARY, Desk, LOG};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    _master: Box<dyn MasterPty + Send>,
}

impl Terminal {
    /// Runs a shell command in which `$0` is cloudlens.
    fn start(desk: &Desk, term: &str, script: &str) -> Self {
        let (rows, cols) = (24, 80);
        let pair = native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new("/bin/sh");
        command.args(["-c", script, BINARY]);
        command.cwd(desk.path(""));
        command.env_clear();
        command.env("TERM", term);
        let mut reader = pair.master.try_clone_reader().unwrap();
        let (sender, output) = mpsc::channel();
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        let [rows, cols] = [rows, cols].map(|size| NonZeroU16::new(size).unwrap());
        Self {
            child: pair.slave.spawn_command(command).unwrap(),
            keyboard: pair.master.take_writer().unwrap(),
            output,
            parser: vt100::Parser::new(rows, cols, 0),
            _master: pair.master,
        }
    }

    fn wait_for(&mut self, text: &str) -> String {
        while !self.parser.screen().contents().contains(text) {
            let bytes = self.output.recv_timeout(PATIENCE);
            let bytes = bytes.unwrap_or_else(|_| panic!("no `{text}` in:\n{}", self.parser.screen().contents()));
            self.parser.process(&bytes);
        }
        self.parser.screen().contents()
    }

    fn finish(&mut self) -> u32 {
        while let Ok(bytes) = self.output.recv_timeout(PATIENCE) {
            self.parser.process(&bytes);
        }
        assert!(!self.parser.screen().alternate_screen() && !self.parser.screen().hide_cursor());
        self.child.wait().unwrap().exit_code()
    }

    fn quit(&mut self) -> u32 {
        assert!(self.parser.screen().alternate_screen());
        self.keyboard.write_all(b"q").unwrap();
        self.finish()
    }
}

#[test]
fn demo_opens_on_the_loss_and_restores_the_terminal() {
    let mut terminal = Terminal::start(&Desk::empty(), "xterm-256color", "\"$0\" demo");
    terminal.wait_for("mito");
    assert!(!terminal.wait_for("quit").is_ascii());
    assert_eq!(terminal.quit(), 0);
}

#[test]
fn a_piped_log_opens_on_a_serial_console() {
    let desk = Desk::pi();
    let mut terminal = Terminal::start(&desk, "vt220", &format!("\"$0\" tui - <{LOG}"));
    terminal.wait_for("SKIPPED");
    assert!(terminal.wait_for("quit").is_ascii());
    assert_eq!(terminal.quit(), 0);
}

#[test]
fn text_has_colour_on_a_terminal_unless_it_is_declined() {
    let desk = Desk::pi();
    for (term, prefix, coloured) in [("xterm", "", true), ("xterm", "NO_COLOR=1", false), ("dumb", "", false)] {
        let mut terminal = Terminal::start(&desk, term, &format!("{prefix} \"$0\" boots root"));
        assert_eq!(terminal.finish(), 0);
        let screen = terminal.parser.screen();
        let mut cells = (0..24).flat_map(|row| (0..80).filter_map(move |column| screen.cell(row, column)));
        assert_eq!(cells.any(|cell| cell.fgcolor() != vt100::Color::Default), coloured, "{term} {prefix}");
    }
}
