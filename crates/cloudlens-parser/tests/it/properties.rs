//! Seeded properties: cuts, read sizes and scrambled text.

use std::io::{self, Read};
use std::sync::LazyLock;

use cloudlens_parser::{Boot, Log, LogReader, Outcome, OutputReader, parse, records};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::analyze::{BLAME, SHOW};
use crate::support::{Recording, essence, read};

/// Logs with one process and with four, a manual run and failures.
static LOGS: LazyLock<Vec<(String, Log)>> = LazyLock::new(|| {
    let texts = [("single-rerun.trixie", 2), ("failed-never-retried.bullseye", 2)]
        .map(|(name, boot)| Recording::named(name).log_text(boot));
    texts.into_iter().map(|text| (parse(&text), text)).map(|(log, text)| (text, log)).collect()
});

fn decided(boot: &Boot) -> Vec<(&str, Outcome)> {
    boot.modules.iter().filter(|run| run.finish.is_some()).map(|run| (&*run.name, run.outcome)).collect()
}

/// Gives out a few bytes at a time.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_cut_yields_a_prefix(which: Index, cut: Index) {
        let (text, whole) = which.get(&LOGS);
        let part = read(&text.as_bytes()[..cut.index(text.len())]);
        let Some((last, earlier)) = part.boots.split_last() else { return Ok(()) };
        prop_assert_eq!(earlier, &whole.boots[..earlier.len()]);
        let same = &whole.boots[earlier.len()];
        prop_assert!(decided(same).starts_with(&decided(last)));
        prop_assert!(last.instance_id.is_none() || last.instance_id == same.instance_id);
        prop_assert!(last.new_instance.is_none() || last.new_instance == same.new_instance);
    }

    #[test]
    fn any_late_start_keeps_the_later_boots(which: Index, cut: Index) {
        let (text, whole) = which.get(&LOGS);
        let part = essence(&read(&text.as_bytes()[cut.index(text.len())..]));
        prop_assert!(part.len() <= whole.boots.len());
        prop_assert!(essence(whole).ends_with(part.get(1..).unwrap_or_default()));
    }

    #[test]
    fn the_size_of_reads_changes_nothing(size in 1..300usize, wide: bool) {
        let text = format!("\u{feff}2024-05-01 10:00:00,000 - a.py[WARNING]: é😀\r\n{}", &LOGS[0].0[..3000]);
        let bytes = if wide { text.encode_utf16().flat_map(u16::to_le_bytes).collect() } else { text.into_bytes() };
        let mut reader = LogReader::new();
        reader.read(Trickle(&bytes, size)).unwrap();
        let log = reader.finish();
        prop_assert_eq!(&*log.boots[0].warnings[0].text, "é😀");
        prop_assert_eq!(log, read(&bytes));
    }

    #[test]
    fn scrambled_text_keeps_its_positions_inside_it(
        picks in prop::collection::vec((any::<(Index, Index, Index)>(), "[\n\n\n\n\r\0é#\"{:0-9 -]{0,2}", any::<bool>()), 0..150),
    ) {
        let sources = [&LOGS[1].0, SHOW, BLAME];
        let mut text = String::new();
        for ((source, line, cut), noise, whole) in picks {
            let lines: Vec<_> = source.get(&sources).lines().collect();
            let line = line.get(&lines);
            let (head, tail) = line.split_at(line.floor_char_boundary(cut.index(line.len() + 1)));
            text.extend([head, if whole { "" } else { &noise }, tail, "\n"]);
        }
        let lines = text.lines().count() as u32;
        prop_assert!(parse(&text).boots.iter().all(|boot| boot.first <= boot.last && boot.last.line <= lines));
        prop_assert!(records(&text).flatten().all(|record| record.position.line <= lines));
        let mut output = OutputReader::new();
        output.read(text.as_bytes()).unwrap();
        prop_assert!(output.finish().boots.iter().all(|boot| boot.last.line <= lines));
    }
}
