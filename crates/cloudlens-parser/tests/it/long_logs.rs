//! In a long log, lines that repeat earlier ones take a short cut, which must change nothing.

use cloudlens_parser::{Log, Outcome, parse};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::support::{CLEAN, Recording};

/// Far enough into a log for the short cut to be in use.
const LATE_LINE: usize = 6000;

/// A line that ends in CR LF is cleaned first, and so never takes the short cut.
fn read_the_long_way(text: &str) -> Log {
    parse(&text.replace('\n', "\r\n"))
}

#[test]
fn other_releases_and_failures_after_many_reboots_are_read_in_full() {
    let later = [("failed-never-retried.trixie", 2), ("single-rerun.bookworm", 2), ("id-flaps.bullseye", 3)];
    let text = CLEAN.repeat(4) + &later.map(|(name, boot)| Recording::named(name).log_text(boot)).concat();
    let (log, expected) = (parse(&text), read_the_long_way(&text));

    assert_eq!((log.boots.len(), log.manual_runs.len()), (19, 1));
    assert_eq!(log.boots[12].module("scripts_user").unwrap().outcome, Outcome::Failed);
    assert_eq!((log.boots, log.manual_runs, log.records), (expected.boots, expected.manual_runs, expected.records));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_late_change_to_a_line_is_never_overlooked(changes in prop::collection::vec((any::<(Index, Index)>(), "[0-9a-z:\n -]?"), 300)) {
        let mut lines: Vec<String> = CLEAN.repeat(4).split_inclusive('\n').map(str::to_owned).collect();
        for ((line, place), replacement) in changes {
            let line = line.get_mut(&mut lines[LATE_LINE..]);
            let place = place.index(line.len());
            line.replace_range(place..=place, &replacement);
        }
        let text = lines.concat();
        let (log, expected) = (parse(&text), read_the_long_way(&text));
        prop_assert_eq!((log.boots, log.records), (expected.boots, expected.records));
    }
}
