//! The records of reads and writes.

use crate::scan::{split_at_byte, split_at_text};
use crate::text::Interner;
use crate::{FileWrite, Position, Release};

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
        let (open_mode, permissions, size, unit) = details(&input[dash..])?;
        let temporary = path.ends_with(')').then(|| split_at_text(path, " (via temporary file ")).flatten();
        let path = temporary.map_or(path, |(path, _)| path);
        Some(Self { path, open_mode, permissions, size, in_characters: unit != "bytes" || !open_mode.contains('b') })
    }

    pub(crate) fn is_module_semaphore(self) -> bool {
        let slash = memchr::memrchr(b'/', self.path.as_bytes()).unwrap_or_default();
        self.path[..slash].ends_with("/sem") && self.path[slash..].starts_with("/config_")
    }

    /// Whether it stores user-data, vendor-data or one of their parts.
    pub(crate) fn stores_user_data(self) -> bool {
        let is_copy =
            ["-data.txt", "-data2.txt", "cloud-config.txt", ".txt.i"].iter().any(|end| self.path.ends_with(end));
        // Parts are stored executable and private, which is cheaper to test than their path.
        is_copy
            || (matches!(self.permissions, "700" | "448")
                && ["/scripts/", "/boothooks/"].iter().any(|folder| self.path.contains(folder)))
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
fn details(input: &str) -> Option<(&str, &str, u64, &str)> {
    let (open_mode, input) = split_at_byte(input.strip_prefix("- ")?, b':')?;
    let (permissions, input) = split_at_byte(input.strip_prefix(" [")?, b']')?;
    let (size, input) = split_at_byte(input.strip_prefix(' ')?, b' ')?;
    let unit = &input[..input.bytes().take_while(u8::is_ascii_alphabetic).count()];
    Some((open_mode, permissions, size.parse().ok().filter(|_| !unit.is_empty())?, unit))
}

/// Whether the report of a read may concern a seed file or system config, going by its last letters.
#[inline(always)]
pub(crate) fn may_name_config(report: &[u8]) -> bool {
    matches!(report.last_chunk(), Some(b".cfg" | b"data" | b"nfig" | b"mpts"))
}

/// Reads `188 bytes from /boot/firmware/user-data`, if that is a seed file or system config.
pub(crate) fn config_read(input: &str) -> Option<(&str, u64)> {
    let (size, rest) = split_at_byte(input, b' ')?;
    let path = rest.strip_prefix("bytes from ")?;
    let is_config = path.starts_with("/etc/cloud/") && path.ends_with(".cfg");
    Some((path, size.parse().ok().filter(|_| is_config || is_seed(path))?))
}

/// Reads `http://host/user-data (200, 721b) after 1 attempts`, if that is a seed file.
pub(crate) fn seed_download(input: &str) -> Option<(&str, u64)> {
    let (url, reply) = split_at_text(input, " (").filter(|(url, _)| is_seed(url))?;
    let (length, _) = reply.strip_prefix("200, ")?.split_once("b)")?;
    Some((url, length.parse().ok()?))
}

fn is_seed(path: &str) -> bool {
    SEED_FILES.iter().any(|name| path.ends_with(name))
}
