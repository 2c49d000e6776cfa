//! Each kind of ordinary damage gives the boots of the clean log, and a note.

use std::io::{self, Read};

use base64::Engine;
use cloudlens_parser::DamageKind::{self, *};
use cloudlens_parser::{Format, LogReader, Outcome, Position, parse};

use crate::support::{CLEAN, damage, each_line, essence, modules, read};

#[track_caller]
fn survives(damaged: impl AsRef<[u8]>, notes: &[DamageKind]) {
    let log = read(damaged.as_ref());
    assert_eq!(essence(&log), essence(&parse(&CLEAN)));
    assert_eq!((damage(&log).as_slice(), log.format), (notes, Format::Log));
}

/// The clean log with `insert` before the line that opens its second boot.
fn between_boots(insert: &[u8]) -> Vec<u8> {
    let banner = CLEAN.match_indices("running 'init-local'").nth(1).unwrap().0;
    let (before, after) = CLEAN.as_bytes().split_at(CLEAN[..banner].rfind('\n').unwrap() + 1);
    [before, insert, after].concat()
}

#[test]
fn encodings() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let windows = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    survives(&windows, &[ByteOrderMark, CarriageReturns]);
    survives(utf16(&windows, u16::to_le_bytes), &[Utf16, ByteOrderMark, CarriageReturns]);
    survives(utf16(&CLEAN, u16::to_le_bytes), &[Utf16]);
    survives(utf16(&CLEAN, u16::to_be_bytes), &[Utf16]);
    survives(between_boots("\u{feff}".as_bytes()), &[ByteOrderMark]);
    survives(between_boots(b"caf\xe9 \xff\n"), &[InvalidUtf8]);
}

#[test]
fn the_leavings_of_a_power_cut() {
    survives(between_boots(&[0; 100]), &[NulBytes]);
    survives(between_boots(&vec![0; 3 << 20]), &[NulBytes]);
    survives(between_boots(b"2026-06-18 09:27:12,000 - util.py[DEBUG]: Reading fr\0\0\0"), &[NulBytes, CutLine]);
    survives(between_boots(b"2026-06-18 09:27:12,000 - util.py[DEBUG]: Reading from /pr"), &[CutLine]);
    survives(between_boots(b"2026-06-18 09:2"), &[PastedPrefix]);
    for cut in ["2026-06-26 09:27:12,000 - util.py[DEBUG]: Read", "2026-06-26 09:27:12,000 - util.py[DEB", "2026-0"] {
        survives(CLEAN.clone() + cut, &[CutLine]);
    }
}

#[test]
fn a_cut_escape_sequence_spares_the_record_behind_it() {
    for cut in [&b"\x1b\0"[..], b"\x1b[01;\0\0\0", b"\x1b]0;root@pi\0\0\0"] {
        survives(between_boots(cut), &[NulBytes, ColourCodes]);
    }
}

#[test]
fn a_cut_id_is_not_taken_for_an_id() {
    let cut = CLEAN.find("targeting instance id: web").unwrap() + "targeting instance id: web".len();
    assert_eq!(parse(&CLEAN[..cut]).boots[0].instance_id, None);
}

#[test]
fn a_line_of_20_megabytes_keeps_the_line_numbers() {
    let damaged = between_boots(&[vec![b'x'; 20 << 20], vec![b'\n']].concat());
    survives(&damaged, &[LongLine]);
    assert_eq!(read(&damaged).boots[1].first.line, parse(&CLEAN).boots[1].first.line + 1);
}

#[test]
fn pastes() {
    let prefixed = |prefix: fn(usize) -> String| each_line(&CLEAN, |number, line| prefix(number) + line);
    survives(format!("```\nroot@pi:~# cat cloud-init.log\n{}root@pi:~# \n```\n", *CLEAN), &[StrayLine]);
    survives(CLEAN.replace("config-", "\x1b[01;31m\x1b[Kconfig-\x1b[m\x1b[K"), &[ColourCodes]);
    survives(prefixed(|number| format!("{number}:")), &[PastedPrefix]);
    survives(prefixed(|number| format!("/var/log/cloud-init.log:{number}:")), &[PastedPrefix]);
    survives(prefixed(|number| format!("{number:6}\t")), &[PastedPrefix]);
    survives(prefixed(|_| "> ".into()), &[PastedPrefix]);
    survives(prefixed(|_| "    ".into()), &[PastedPrefix]);
    survives(prefixed(|_| "    amazon-ebs.image: ".into()), &[PastedPrefix]);
    survives(prefixed(|_| "Jun 18 11:27:10 pi cloud-init[412]: ".into()), &[PastedPrefix]);
    survives(prefixed(|_| "[   12.345678] cloud-init[412]: ".into()), &[PastedPrefix]);
}

#[test]
fn kernel_lines_that_a_record_quotes_are_no_paste() {
    let quoting = b"2026-06-18 09:27:12,000 - util.py[DEBUG]: dmesg said:\n        [    0.000000] Linux version 6.1\n";
    survives(between_boots(quoting), &[]);
}

#[test]
fn a_log_inside_json() {
    let reply = serde_json::json!({"exitcode": 0, "out-data": *CLEAN, "out-truncated": 0});
    survives(format!("{reply:#}\n"), &[WrappedInJson]);
    survives(reply.to_string(), &[WrappedInJson]);
    let encoded = base64::engine::general_purpose::STANDARD.encode(&*CLEAN);
    survives(serde_json::json!({"return": {"out-data": encoded}}).to_string(), &[WrappedInJson]);
    survives(each_line(&CLEAN, |_, line| serde_json::json!({"MESSAGE": line}).to_string()), &[WrappedInJson]);
    assert_eq!(parse(&reply.to_string()[..CLEAN.len() / 4]).boots.len(), 1);
}

#[test]
fn a_log_that_starts_in_mid_stage() {
    let start = CLEAN.find("finish: init-network/config-mounts").unwrap();
    let (log, clean) = (parse(&CLEAN[start..]), parse(&CLEAN));
    assert_eq!(damage(&log), [StartsMidBoot]);
    assert_eq!(essence(&log)[1..], essence(&clean)[1..]);
    assert!(log.boots[0].starts_mid_way && log.boots[0].complete);
    assert!(modules(&clean.boots[0]).ends_with(&modules(&log.boots[0])));
    assert_eq!((&*log.boots[0].modules[0].name, log.boots[0].instance_id.as_deref()), ("mounts", Some("web-01")));
}

#[test]
fn a_log_that_lacks_only_its_first_banner() {
    assert_eq!(damage(&parse(CLEAN.split_once('\n').unwrap().1)), [StartsMidBoot]);
}

#[test]
fn a_boot_spans_two_files() {
    let (older, newer) = CLEAN.split_at(CLEAN[..20_000].rfind('\n').unwrap() + 1);
    let mut reader = LogReader::new();
    reader.read(older.as_bytes()).unwrap();
    reader.read(newer.as_bytes()).unwrap();
    let log = reader.finish();
    assert_eq!(essence(&log), essence(&parse(&CLEAN)));
    assert_eq!((log.boots[0].first, log.boots[0].last.file), (Position { file: 0, line: 1 }, 1));
}

#[test]
fn what_came_before_an_error_is_kept() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("bad sector"))
        }
    }
    let lone = "finish: init-network/config-ssh: SUCCESS: config-ssh ran successfully\n";
    for text in [lone, &CLEAN] {
        let mut reader = LogReader::new();
        assert_eq!(reader.read(text.as_bytes().chain(Broken)).unwrap_err().to_string(), "bad sector");
        assert_eq!(reader.finish().boots[0].module("ssh").unwrap().outcome, Outcome::Ran);
    }
}

#[test]
fn other_text_is_not_recognised() {
    for text in ["", "\n\n", "#cloud-config\nruncmd: [ls]\n", "{\"v1\": {}}", "start: now: go\nfinish: it: FAIL: x\n"] {
        let log = parse(text);
        assert_eq!((log.format, log.boots.len(), log.records), (Format::Unrecognised, 0, 0), "{text}");
    }
}
