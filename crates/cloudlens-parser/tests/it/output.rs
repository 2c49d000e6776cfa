//! `cloud-init-output.log`.

use cloudlens_parser::{Format, OutputLog, OutputReader, parse};

use crate::support::{Recording, essence};

fn read(text: &str) -> OutputLog {
    let mut reader = OutputReader::new();
    reader.read(text.as_bytes()).unwrap();
    reader.finish()
}

#[test]
fn a_hidden_error_stands_out_from_the_tables_and_the_key_art() {
    let text = Recording::named("runcmd-hides-failure.trixie").files(1, "cloud-init-output.log").concat();
    let boot = &read(&text).boots[0];
    let lines: Vec<_> = boot.lines.iter().map(|line| (&*line.text, line.shell_error)).collect();
    assert_eq!(lines, [("/var/lib/cloud/instance/scripts/runcmd: 2: join-cluster: not found", true)]);
    assert!(boot.finished && boot.banners.len() == 4);
}

#[test]
fn an_early_error_outlasts_a_flood() {
    let text = format!("/scripts/part-001: line 2: up: command not found\n{}", "10%\r100%\r\n".repeat(1000));
    let output = read(&text);
    let boot = &output.boots[0];
    assert_eq!((boot.lines.len(), boot.dropped, &*boot.lines[200].text), (201, 800, "100%"));
    assert!(boot.lines[0].shell_error && output.damage.is_empty());
}

#[test]
fn its_boots_are_those_of_the_log() {
    let recording = Recording::named("plain-reboots.trixie");
    let (log_text, text) = (recording.log_text(3), recording.files(3, "cloud-init-output.log").concat());
    let (log, as_log) = (parse(&log_text), parse(&text));
    let uptimes: Vec<_> = log.boots.iter().map(|boot| boot.uptime).collect();
    assert_eq!(read(&text).boots.iter().map(|boot| boot.banners[0].uptime).collect::<Vec<_>>(), uptimes);
    assert_eq!(as_log.boots.iter().map(|boot| boot.uptime).collect::<Vec<_>>(), uptimes);
    assert!(
        as_log.format == Format::Output && as_log.damage.is_empty() && as_log.boots.iter().all(|boot| boot.complete)
    );
    for both in [format!("{text}{log_text}"), format!("{log_text}{text}")] {
        assert_eq!(essence(&parse(&both)), essence(&log));
    }
}
