use std::borrow::Cow;
use std::iter::{FusedIterator, Peekable, Zip};
use std::ops::RangeInclusive;
use std::str::Lines;

use chrono::NaiveDateTime;

use crate::grammar::frame::{Frame, frame};
use crate::grammar::prefix::time_in;
use crate::{Damage, DamageKind, Dating, Level, Position};

/// Splits a log into its records, lazily and without interpreting them.
///
/// Every line shape that [`parse`](crate::parse) reads is understood, but the text is taken as it is: nothing is
/// decoded or unwrapped, and times are not completed from the banners.
///
/// ```
/// let text = "$ tail -1 cloud-init.log\n2024-05-01 10:00:00,123 - stages.py[DEBUG]: no cache found\n";
/// for item in cloudlens_parser::records(text) {
///     match item {
///         Ok(record) => assert_eq!((record.position.line, &*record.message), (2, "no cache found")),
///         Err(damage) => assert_eq!(damage.first.line, 1), // The iterator resumes at the next line.
///     }
/// }
/// ```
pub fn records(text: &str) -> Records<'_> {
    Records { lines: (1..=u32::MAX).zip(text.trim_start_matches('\u{feff}').lines()).peekable() }
}

/// One record of a log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Record<'a> {
    /// Its first line.
    pub position: Position,
    /// The time on that line.
    pub time: Option<NaiveDateTime>,
    /// How much of `time` is real.
    pub dating: Dating,
    /// The Python file that logged it, such as `stages.py`.
    pub source: Option<&'a str>,
    /// Its level. A bare banner or event has none.
    pub level: Option<Level>,
    /// Its message, with the lines that follow it. A message of one line is borrowed.
    pub message: Cow<'a, str>,
}

/// The iterator that [`records`] returns. A line that belongs to no record is an `Err`.
#[derive(Clone, Debug)]
pub struct Records<'a> {
    lines: Peekable<Zip<RangeInclusive<u32>, Lines<'a>>>,
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record<'a>, Damage>;

    fn next(&mut self) -> Option<Self::Item> {
        let (line, text) = self.lines.find(|(_, text)| !text.trim().is_empty())?;
        let position = Position { file: 0, line };
        let Frame::Record(head) = frame(text) else {
            return Some(Err(Damage { kind: DamageKind::StrayLine, count: 1, first: position }));
        };
        let mut message = Cow::Borrowed(head.message);
        if message.contains("#012") {
            message = Cow::Owned(message.replace("#012", "\n"));
        }
        while let Some(Frame::Text(later)) = self.lines.peek().map(|(_, text)| frame(text)) {
            message.to_mut().extend(["\n", later.rest]);
            self.lines.next();
        }
        let stamp = time_in(head.prefix.as_bytes());
        let (time, dating) = (stamp.map(|stamp| stamp.time), stamp.map_or(Dating::Undated, |stamp| stamp.dating));
        Some(Ok(Record { position, time, dating, source: head.source, level: head.level, message }))
    }
}

impl FusedIterator for Records<'_> {}
