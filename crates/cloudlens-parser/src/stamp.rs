use chrono::{DateTime, NaiveDateTime};
use nom::character::complete::{char, i64 as seconds, space0, u32 as pid};
use nom::combinator::{all_consuming, opt};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use crate::grammar::time::fraction;

/// The content of a semaphore file, which dates the run even when the file's own time was lost in a copy.
///
/// ```
/// let stamp = cloudlens_parser::Stamp::parse("612: 1714557600.25\n").unwrap();
/// assert_eq!((stamp.pid, stamp.time.to_string().as_str()), (612, "2024-05-01 10:00:00.250"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Stamp {
    /// The process that wrote it.
    pub pid: u32,
    /// When the module started, in UTC by the machine's clock.
    pub time: NaiveDateTime,
}

impl Stamp {
    /// Reads a stamp. A file that has none, an empty one for instance, still counts as a semaphore.
    pub fn parse(content: &str) -> Option<Self> {
        let (_, (pid, seconds, nanos)) = all_consuming(stamp).parse(content.trim()).ok()?;
        Some(Self { pid, time: DateTime::from_timestamp(seconds, nanos.unwrap_or(0))?.naive_utc() })
    }
}

/// Reads `612: 1714557600.25`.
fn stamp(input: &str) -> IResult<&str, (u32, i64, Option<u32>)> {
    (pid, preceded((char(':'), space0), seconds), opt(fraction)).parse(input)
}
