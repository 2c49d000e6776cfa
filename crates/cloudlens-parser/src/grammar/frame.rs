//! Tells the first line of a record from every other line.

use memchr::memchr_iter;

use super::message::Message;
use super::prefix::{Peeled, peel};
use crate::Level;
use crate::scan::{find_byte, is_between};
use crate::text::clip;

/// No prefix is longer than this, which bounds the search in a long line.
const MAX_PREFIX: usize = 400;
/// The length of `2024-05-01 10:00:00,123 - `.
pub(crate) const STOCK_PREFIX: usize = 26;
const LOWEST_PREFIX: &[u8; STOCK_PREFIX] = b"0000-00-00 00:00:00,000 - ";
const HIGHEST_PREFIX: &[u8; STOCK_PREFIX] = b"9999-99-99 99:99:99,999 - ";
const BANNER: &str = "Cloud-init v. ";
const BANNER_END: &str = " seconds.";

/// The first line of a record.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Head<'a> {
    /// Whatever precedes the source. Most records never need their time, so it is left unparsed.
    pub(crate) prefix: &'a str,
    pub(crate) source: Option<&'a str>,
    pub(crate) level: Option<Level>,
    pub(crate) message: &'a str,
    /// Some of the prefix was added by a paste.
    pub(crate) pasted: bool,
}

/// What a line is, going by the line alone.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Frame<'a> {
    Record(Head<'a>),
    /// The rest of a record, a message that lost its prefix, or anything else.
    Text(Peeled<'a>),
    /// A shell prompt, a Markdown fence or a line of another program.
    Stray,
}

/// Reads `2024-05-01 10:00:00,123 - stages.py[DEBUG]: no cache found`, and no other shape.
pub(crate) fn stock(line: &str) -> Option<Head<'_>> {
    let bytes = line.as_bytes();
    bytes.first_chunk().filter(|prefix| is_stock_time(prefix))?;
    let bracket = STOCK_PREFIX + find_byte(&bytes[STOCK_PREFIX..], b'[')?;
    let (level, message) = level(&line[bracket..])?;
    let (prefix, source) = line[..bracket].split_at(STOCK_PREFIX);
    Some(Head { prefix, source: Some(source), level: Some(level), message, pasted: false })
}

/// A debug or info record in the stock shape that holds no banner, as nearly all lines do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Routine<'a> {
    pub(crate) prefix: &'a [u8],
    pub(crate) text: &'a str,
}

impl<'a> Routine<'a> {
    #[inline(always)]
    pub(crate) fn parse(line: &'a str) -> Option<Self> {
        let (prefix, rest) = line.as_bytes().split_first_chunk().filter(|(prefix, _)| is_stock_time(prefix))?;
        let level = line.get(STOCK_PREFIX + find_byte(rest, b'[')?..)?;
        let text = level.strip_prefix("[DEBUG]: ").or_else(|| level.strip_prefix("[INFO]: "))?;
        (!text.starts_with(BANNER) && !text.ends_with(BANNER_END)).then(|| Self { prefix, text: text.trim_ascii_end() })
    }
}

/// Whether a prefix is the stock one to the last digit.
#[inline(always)]
pub(crate) fn is_stock_time(prefix: &[u8; STOCK_PREFIX]) -> bool {
    is_between(prefix, LOWEST_PREFIX, HIGHEST_PREFIX)
}

/// Whether a line is a stock record that stops before its message.
pub(crate) fn is_cut_head(line: &str) -> bool {
    let bounds = LOWEST_PREFIX.iter().zip(HIGHEST_PREFIX);
    line.bytes().zip(bounds).all(|(byte, (&lowest, &highest))| (lowest..=highest).contains(&byte))
        && line.bytes().skip(STOCK_PREFIX).all(|byte| byte != b' ')
}

/// Frames a line of any shape.
pub(crate) fn frame(line: &str) -> Frame<'_> {
    if let Some(head) = stock(line).or_else(|| with_level(line)) {
        return Frame::Record(head);
    }
    let peeled = peel(line);
    if peeled.foreign || is_paste_furniture(peeled.rest.trim_start()) {
        return Frame::Stray;
    }
    unmistakable(line, peeled).map_or(Frame::Text(peeled), Frame::Record)
}

/// Splits a line on which a boot's first banner follows a record that a power cut left unfinished.
#[inline]
pub(crate) fn unglue<'a>(line: &'a str, head: &Head<'_>) -> Option<&'a str> {
    if line.ends_with(BANNER_END) && !head.message.starts_with(BANNER) { glued_banner(line) } else { None }
}

fn glued_banner(line: &str) -> Option<&str> {
    let banner = line.rfind(BANNER)?;
    let start = line[..banner].rfind(" - ")?.checked_sub(STOCK_PREFIX - 3)?;
    line.get(start..).filter(|rest| start > 0 && stock(rest).is_some())
}

/// Reads `[DEBUG]: `, and returns the message behind it.
fn level(input: &str) -> Option<(Level, &str)> {
    let input = input.strip_prefix('[')?;
    let levels =
        [Level::Debug, Level::Info, Level::Warning, Level::Error, Level::Deprecated, Level::Critical, Level::Trace];
    levels.into_iter().find_map(|level| {
        let message = input.strip_prefix(level.as_str())?.strip_prefix("]:")?;
        Some((level, message.strip_prefix(' ').unwrap_or(message)))
    })
}

/// Finds `util.py[DEBUG]: ` behind any prefix.
fn with_level(line: &str) -> Option<Head<'_>> {
    let (bracket, (level, message)) = memchr_iter(b'[', clip(line, MAX_PREFIX).as_bytes())
        .find_map(|bracket| Some((bracket, level(&line[bracket..])?)))?;
    let prefix = line[..bracket].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let source = &line[prefix.len()..bracket];
    let peeled = peel(prefix);
    let ours = source.ends_with(".py")
        || matches!(source, "cloud-init" | "sources" | "handlers" | "distros" | "net")
        || (!source.is_empty() && [" - ", "[CLOUDINIT] ", "]: "].iter().any(|end| prefix.ends_with(end)));
    let pasted =
        peeled.pasted || peeled.has_outer_time || prefix.starts_with([' ', '\t']) || !peeled.rest.trim().is_empty();
    let foreign = peeled.foreign && !prefix.contains("[CLOUDINIT]") && !source.ends_with(".py");
    (ours && !foreign).then_some(Head { prefix, source: Some(source), level: Some(level), message, pasted })
}

/// Finds a banner or an event, which need no prefix to be recognised.
fn unmistakable<'a>(line: &'a str, peeled: Peeled<'_>) -> Option<Head<'a>> {
    let searched = clip(line, MAX_PREFIX);
    let start = [BANNER, "finish: ", "start: "].into_iter().filter_map(|anchor| searched.find(anchor)).min()?;
    let (prefix, message) = line.split_at(start);
    // Syslog keeps the level, so a sender before a bare record is the journal or the console.
    let pasted = peeled.pasted || peeled.has_sender || peeled.rest.trim_start().len() > message.len();
    Message::parse(message).is_unmistakable().then_some(Head { prefix, source: None, level: None, message, pasted })
}

/// Recognises a Markdown fence, the separators of `grep` and `tail`, the journal's remarks and a shell prompt.
fn is_paste_furniture(text: &str) -> bool {
    let first_word = text.split(' ').next().unwrap_or_default();
    let user_at_host = first_word.contains('@')
        && (first_word.ends_with(['$', '#']) || text.starts_with('[') && (text.contains("]$") || text.contains("]#")));
    user_at_host
        || text == "--"
        || ["```", "==> ", "$ ", "PS C:\\", "-- Logs begin", "-- Journal begins", "-- Reboot"]
            .iter()
            .any(|start| text.starts_with(start))
}
