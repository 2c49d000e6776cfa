//! Ordinary damage: the same boots as the clean log, and a note of what was wrong.

use serde_json::{Value, json};

use crate::support::{Desk, LOG, each};

/// Each boot's identity and outcomes, without the times and places that damage may move.
fn boots(desk: &Desk, log: &str) -> Vec<Value> {
    let document = desk.run(&format!("boots {log} --json")).exits(0).json();
    let describe = |boot: &Value| {
        let modules = ["name", "stage", "outcome"].map(|field| each(&boot["modules"], field));
        json!([boot["number"], boot["instance_id"], boot["new_instance"], modules])
    };
    document["boots"].as_array().unwrap().iter().map(describe).collect()
}

/// The name of each kind of damage as its note gives it, and a log that has it.
fn damaged(log: &str) -> Vec<(&'static str, Vec<u8>)> {
    let lines: Vec<&str> = log.split_inclusive('\n').collect();
    let (most, last) = lines.split_at(lines.len() - 20);
    let (most, last) = (most.concat(), last.concat());
    let (time, _) = last.split_once(" - ").unwrap();
    let numbered = lines.iter().zip(1..).map(|(line, number)| format!("{number}:{line}")).collect();
    let prefixed = |prefix: &str| lines.iter().map(|line| format!("{prefix}{line}")).collect();
    let texts = [
        ("a start in the middle of a boot", lines[40..].concat()),
        ("NUL bytes", format!("{most}{}{last}", "\0".repeat(4096))),
        ("a clock jump", most.clone() + &last.replace(&time[..10], "2020-01-01")),
        ("CRLF line ends", log.replace('\n', "\r\n")),
        ("a byte order mark", format!("\u{feff}{log}")),
        ("a cut last line", format!("{log}{time} - util.py[DEBUG]: Readi")),
        ("an overlong line", format!("{most}{time} - util.py[DEBUG]: {}\n{last}", "x".repeat(20_000_000))),
        ("text that is no log record", format!("pi@pi:~ $ sudo cat /var/log/cloud-init.log\n{log}pi@pi:~ $ \n")),
        ("text that is no log record", format!("```\n{log}```\n")),
        ("colour codes", log.replace("DEBUG", "\x1b[01;31m\x1b[KDEBUG\x1b[m\x1b[K")),
        ("a pasted prefix", numbered),
        ("a pasted prefix", prefixed("Jun 18 09:30:00 pi cloud-init[612]: ")),
        ("a pasted prefix", prefixed("[   12.345678] cloud-init[612]: ")),
    ];
    let utf16 = format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [most.as_bytes(), time.as_bytes(), b" - util.py[DEBUG]: caf\xe9\n", last.as_bytes()].concat();
    let texts = texts.into_iter().map(|(note, text)| (note, text.into_bytes()));
    texts.chain([("UTF-16 text", utf16), ("invalid UTF-8", latin1)]).collect()
}

#[test]
fn a_damaged_log_gives_the_same_boots_and_a_note() {
    let desk = Desk::healthy();
    let clean = boots(&desk, LOG);
    assert_eq!(clean.len(), 3);
    assert_eq!(desk.run(&format!("boots {LOG} --json")).json()["log_damage"], json!([]));
    for (note, log) in damaged(&desk.read(LOG)) {
        desk.write("copy.log", log);
        assert_eq!(boots(&desk, "copy.log"), clean, "{note}");
        desk.run("boots copy.log").says(&format!("{note} at line"));
        desk.run("check copy.log").exits(0).says(&format!("{note} at line"));
    }
}

#[test]
fn a_compressed_log_is_read_under_any_name() {
    let desk = Desk::healthy();
    for compressor in ["gzip", "xz"] {
        desk.tool("sh", &["-c", &format!("{compressor} < {LOG} > notes.txt")]);
        assert_eq!(boots(&desk, "notes.txt"), boots(&desk, LOG), "{compressor}");
        desk.run("boots notes.txt").says(&format!("notes.txt: compressed with {compressor}"));
        desk.run("check notes.txt").exits(0).says(&format!("notes.txt: compressed with {compressor}"));
    }
}
