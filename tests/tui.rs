//! The TUI in a real pseudo-terminal: it takes keys, and gives the terminal back however it ends.

#![cfg(test)]

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, fs, thread};

use cloudlens_core::Analysis;
use cloudlens_input::Input;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use vt100::{MouseProtocolMode, Parser};

/// Only ever reached by a test that is failing.
const PATIENCE: Duration = Duration::from_secs(60);

const LOG: &str = "\
2026-06-18 09:32:16,000 - log_util.py[DEBUG]: Cloud-init v. 25.1.4 running 'init-local' at Thu, 18 Jun 2026 09:32:16 +0000. Up 5.00 seconds.
2026-06-18 09:32:16,100 - util.py[WARNING]: before \x1b[2J\x1b[?1049l after
";

/// A shell command on a terminal of 80x24. In it, `$CLOUDLENS` is the binary and `$LOG` a short log.
struct Terminal {
    master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    received: Vec<u8>,
    parser: Parser,
    settings_before: String,
    directory: tempfile::TempDir,
}

impl Terminal {
    fn run(script: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("log"), LOG).unwrap();
        let pair = native_pty_system().openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() }).unwrap();
        let settings_before = settings(&*pair.master);
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", script]);
        command.env("CLOUDLENS", env!("CARGO_BIN_EXE_cloudlens"));
        command.env("TESTS", env::current_exe().unwrap());
        command.env("LOG", directory.path().join("log"));
        command.env("TERM", "xterm-256color");
        command.env("LC_ALL", "C.UTF-8");
        let child = pair.slave.spawn_command(command).unwrap();

        let (sender, output) = mpsc::channel();
        let mut reader = pair.master.try_clone_reader().unwrap();
        thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut chunk) {
                let _ = sender.send(chunk[..length].to_vec());
            }
        });
        let keyboard = pair.master.take_writer().unwrap();
        let parser = Parser::new(NonZeroU16::new(24).unwrap(), NonZeroU16::new(80).unwrap(), 0);
        Self { master: pair.master, child, keyboard, output, received: Vec::new(), parser, settings_before, directory }
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Takes in more output; false once there is none to come.
    fn receive(&mut self) -> bool {
        let Ok(chunk) = self.output.recv_timeout(PATIENCE) else { return false };
        self.parser.process(&chunk);
        self.received.extend(chunk);
        true
    }

    #[track_caller]
    fn expect(&mut self, text: &str) -> &mut Self {
        while !self.parser.screen().contents().contains(text) {
            assert!(self.receive(), "no {text:?} on:\n{}", self.parser.screen().contents());
        }
        self
    }

    /// Waits for the end, checks that the terminal is as it was, and returns whether the command succeeded.
    #[track_caller]
    fn ends_restored(&mut self) -> bool {
        while self.receive() {}
        let screen = self.parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor(), "{}", screen.contents());
        assert_eq!(screen.mouse_protocol_mode(), MouseProtocolMode::None);
        assert_eq!(settings(&*self.master), self.settings_before);
        self.child.wait().unwrap().success()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
        }
    }
}

/// The flags that raw mode changes, such as echo.
fn settings(master: &dyn MasterPty) -> String {
    format!("{:?}", master.get_termios().unwrap().local_flags)
}

#[test]
fn the_demo_leads_from_the_loss_to_the_copied_fix() {
    let mut terminal = Terminal::run(r#"exec "$CLOUDLENS" demo"#);
    terminal.expect("SKIPPED").expect("q quit");
    assert!(terminal.parser.screen().alternate_screen());
    terminal.press("f").expect("[Findings]").press("y").expect("Copied");
    assert!(String::from_utf8_lossy(&terminal.received).contains("\x1b]52;c;"));
    assert!(terminal.press("q").ends_restored());
}

#[test]
fn keys_come_from_the_terminal_when_the_log_is_piped() {
    let mut terminal = Terminal::run(r#"cat "$LOG" | "$CLOUDLENS" tui -"#);
    terminal.expect("q quit").press("7").expect("[Log]").expect("[?1049l after");
    terminal.press("r").expect("Reloaded").expect("[?1049l after");
    assert!(terminal.parser.screen().alternate_screen());
    assert!(terminal.press("\x03").ends_restored());
}

#[test]
fn following_shows_new_lines_and_outlives_a_failed_reload() {
    let mut terminal = Terminal::run(r#"exec "$CLOUDLENS" tui --follow "$LOG""#);
    let log = terminal.directory.path().join("log");
    terminal.expect("q quit").press("7G").expect("line 2 of 2");
    fs::write(&log, format!("{LOG}2026-06-18 09:32:17,000 - util.py[DEBUG]: fresh\n")).unwrap();
    terminal.expect("line 3 of 3");
    fs::remove_file(&log).unwrap();
    terminal.expect("Reload failed").expect("fresh");
    assert!(terminal.press("q").ends_restored());
}

#[test]
fn sigterm_restores_the_terminal() {
    let mut terminal = Terminal::run(r#"exec "$CLOUDLENS" tui --mouse "$LOG""#);
    terminal.expect("q quit");
    assert_ne!(terminal.parser.screen().mouse_protocol_mode(), MouseProtocolMode::None);
    assert_ne!(settings(&*terminal.master), terminal.settings_before);
    let kill = format!("kill -TERM {}", terminal.child.process_id().unwrap());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert!(!terminal.ends_restored());
}

#[test]
fn a_source_that_cannot_be_read_leaves_its_error_on_the_screen() {
    let mut terminal = Terminal::run(r#"exec "$CLOUDLENS" tui /no/such/disk"#);
    assert!(!terminal.ends_restored());
    terminal.expect("/no/such/disk");
}

#[test]
fn a_panic_restores_the_terminal_before_it_is_reported() {
    let mut terminal = Terminal::run(r#"PANIC_LOG="$LOG" exec "$TESTS" --ignored --nocapture panics_on_reload"#);
    assert!(!terminal.expect("q quit").press("r").ends_restored());
    assert!(String::from_utf8_lossy(&terminal.received).rsplit("\x1b[?1049l").next().unwrap().contains("on purpose"));
}

#[test]
#[ignore = "the program that the test of a panic runs; the binary has no way to panic on request"]
fn panics_on_reload() {
    let Some(log) = env::var_os("PANIC_LOG") else { return };
    let mut input = Input::open(Path::new(&log), &Default::default()).ok();
    let load = || Ok(Analysis::new(input.take().expect("on purpose"), &Default::default()).unwrap());
    cloudlens_tui::run(load, &Default::default()).unwrap();
}
