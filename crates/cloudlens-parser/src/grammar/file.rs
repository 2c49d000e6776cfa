//! The records of reads and writes.

use nom::bytes::complete::{tag, take_till};
use nom::character::complete::{alpha1, char, u64 as size};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use crate::{FileWrite, Position, Release, text::Interner};

const SEED_FILES: [&str; 6] = ["user-data", "meta-data", "vendor-data", "network-config", "user_data", "/userdata"];

/// `Writing to /etc/hosts - wb: [644] 109 bytes`
#[derive(Clone, Copy, Debug)]
pub(crate) struct WriteLine<'a> {
    pub(crate) path: &'a str,
    open_mode: &'a str,
    permissions: &'a str,
    size: u64,
    in_characters: bool,
}

impl<'a> WriteLine<'a> {
    /// Reads what follows `Writing to ` or `Atomically writing to file `.
    pub(crate) fn parse(input: &'a str) -> Option<Self> {
        let dash = memchr::memrchr(b'-', input.as_bytes())?;
        let path = input[..dash].strip_suffix(' ')?;
        let (_, (open_mode, permissions, size, unit)) = details(&input[dash..]).ok()?;
        let temporary = path.ends_with(')').then(|| path.rsplit_once(" (via temporary file ")).flatten();
        let path = temporary.map_or(path, |(path, _)| path);
        Some(Self { path, open_mode, permissions, size, in_characters: unit != "bytes" || !open_mode.contains('b') })
    }

    pub(crate) fn is_module_semaphore(self) -> bool {
        self.path.rsplit_once('/').is_some_and(|(folder, name)| folder.ends_with("/sem") && name.starts_with("config_"))
    }

    /// Whether it stores user-data, vendor-data or one of their parts.
    pub(crate) fn stores_user_data(self) -> bool {
        let is_copy =
            ["-data.txt", "-data2.txt", "cloud-config.txt", ".txt.i"].iter().any(|end| self.path.ends_with(end));
        is_copy || self.path.contains("/scripts/") || self.path.contains("/boothooks/")
    }

    pub(crate) fn keep(self, position: Position, release: Option<Release>, strings: &mut Interner) -> FileWrite {
        FileWrite {
            path: strings.get(self.path),
            size: self.size,
            in_characters: self.in_characters,
            append: self.open_mode.starts_with('a'),
            mode: self.mode(release),
            position,
        }
    }

    /// 0.7.x logs the mode in decimal, except where a distribution backported the octal form.
    fn mode(self, release: Option<Release>) -> Option<u32> {
        let decimal = self.permissions.parse::<u32>().ok()?;
        let early = release.is_some_and(|release| release.major == 0);
        let likely_decimal = early && decimal <= 0o777 && !matches!(decimal, 400 | 440 | 444 | 500);
        Some(u32::from_str_radix(self.permissions, 8).ok().filter(|_| !likely_decimal).unwrap_or(decimal))
    }
}

/// Reads `- wb: [644] 109 bytes`.
fn details(input: &str) -> IResult<&str, (&str, &str, u64, &str)> {
    let (input, open_mode) = preceded(tag("- "), take_till(|c| c == ':')).parse(input)?;
    let (input, permissions) = delimited(tag(": ["), take_till(|c| c == ']'), tag("] ")).parse(input)?;
    let (input, (size, unit)) = (terminated(size, char(' ')), alpha1).parse(input)?;
    Ok((input, (open_mode, permissions, size, unit)))
}

/// Reads `188 bytes from /boot/firmware/user-data`, if that is a seed file or system config.
pub(crate) fn config_read(input: &str) -> Option<(&str, u64)> {
    let is_config = input.ends_with(".cfg");
    if !is_config && !is_seed(input) {
        return None;
    }
    let (path, size) = size_from(input).ok()?;
    (!is_config || path.starts_with("/etc/cloud/")).then_some((path, size))
}

/// Reads `http://host/user-data (200, 721b) after 1 attempts`, if that is a seed file.
pub(crate) fn seed_download(input: &str) -> Option<(&str, u64)> {
    let (url, reply) = input.split_once(" (").filter(|(url, _)| is_seed(url))?;
    let (length, _) = reply.strip_prefix("200, ")?.split_once("b)")?;
    Some((url, length.parse().ok()?))
}

fn size_from(input: &str) -> IResult<&str, u64> {
    terminated(size, tag(" bytes from ")).parse(input)
}

fn is_seed(path: &str) -> bool {
    path.ends_with(['a', 'g']) && SEED_FILES.iter().any(|name| path.ends_with(name))
}
