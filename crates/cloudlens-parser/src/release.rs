use std::fmt;

use nom::character::complete::{char, u16 as number};
use nom::combinator::opt;
use nom::sequence::preceded;
use nom::{IResult, Parser};

/// An upstream release of cloud-init, without the distribution's suffix.
///
/// ```
/// use cloudlens_parser::Release;
///
/// assert!(Release::parse("24.4.1-0ubuntu0~22.04.2") > Some(Release::new(24, 4)));
/// assert!(Release::parse("0.7.9") < Some(Release::new(17, 1)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Release {
    /// The year, or 0 before 2017.
    pub major: u16,
    /// The release within that year.
    pub minor: u16,
    /// The point release, or 0.
    pub patch: u16,
}

impl Release {
    /// The first release of a series.
    pub const fn new(major: u16, minor: u16) -> Self {
        Self { major, minor, patch: 0 }
    }

    /// Reads the start of a version, such as `19.4-33-gbb4131a2-0ubuntu1~18.04.1`.
    pub fn parse(version: &str) -> Option<Self> {
        release(version.trim().trim_start_matches('v')).ok().map(|(_, release)| release)
    }
}

/// Reads `24.4` or `24.4.1`.
fn release(input: &str) -> IResult<&str, Release> {
    let (input, major) = number(input)?;
    let (input, minor) = preceded(char('.'), number).parse(input)?;
    let (input, patch) = opt(preceded(char('.'), number)).parse(input)?;
    Ok((input, Release { major, minor, patch: patch.unwrap_or(0) }))
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.patch {
            0 => write!(f, "{}.{}", self.major, self.minor),
            patch => write!(f, "{}.{}.{patch}", self.major, self.minor),
        }
    }
}
