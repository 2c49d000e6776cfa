//! The log, `analyze`, output-log and stamp readers.
#![no_main]

use std::hint::black_box;
use std::io::Read;

use cloudlens_parser::{Log, LogReader, OutputReader, Release, Stamp, records};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cloudlens_fuzz::run(|| read(bytes)));

fn read(bytes: &[u8]) {
    let (front, back) = bytes.split_at(bytes.len() / 2);
    assert!(log(bytes) == log(front.chain(back)), "the result depends on where a read ends");

    let mut rotated = LogReader::new();
    let mut output = OutputReader::new();
    for file in [front, back] {
        rotated.read(file).unwrap();
        output.read(file).unwrap();
    }
    black_box((rotated.finish(), output.finish()));

    let text = String::from_utf8_lossy(bytes);
    black_box((records(&text).count(), Stamp::parse(&text), Release::parse(&text)));
}

fn log(source: impl Read) -> Log {
    let mut reader = LogReader::new();
    reader.read(source).unwrap();
    reader.finish()
}
