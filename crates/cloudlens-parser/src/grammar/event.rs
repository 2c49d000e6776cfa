use std::time::Duration;

use super::time::seconds;
use crate::scan::{find_byte, split_at_byte};
use crate::{EventResult, Frequency, Stage};

/// The name of an event, such as `init-network/config-ssh`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventName<'a> {
    pub(crate) root: Root,
    /// What follows the root. It is empty for the root's own event.
    pub(crate) path: &'a str,
    /// The module that the event runs, as its list spells it.
    pub(crate) module: Option<&'a str>,
}

/// The invocation that an event belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Root {
    Stage(Stage),
    InitModules,
    Single,
    Hotplug,
    /// Whatever is running. Azure's events have a root of their own, and `analyze show` drops the root.
    Current,
}

impl<'a> EventName<'a> {
    #[inline(always)]
    pub(crate) fn parse(name: &'a str) -> Self {
        let (first, path) = split_at_byte(name, b'/').unwrap_or((name, ""));
        let (root, path) = match (first, Stage::parse(first)) {
            ("modules-init", _) => (Root::InitModules, path),
            (_, Some(stage)) => (Root::Stage(stage), path),
            ("single", _) => (Root::Single, path.split_once('/').map_or("", |(_, path)| path)),
            ("hotplug-hook", _) => (Root::Hotplug, path),
            _ => (Root::Current, name),
        };
        let module = path.strip_prefix("config-").filter(|_| find_byte(path.as_bytes(), b'/').is_none());
        Self { root, path, module }
    }
}

/// A `start:` or `finish:` line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventLine<'a> {
    pub(crate) name: EventName<'a>,
    /// The description of a start, or the message of a finish.
    pub(crate) text: &'a str,
    pub(crate) finish: Option<Finish>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Finish {
    pub(crate) result: Option<EventResult>,
    /// The duration that cloud-init measured.
    pub(crate) duration: Option<Duration>,
}

impl<'a> EventLine<'a> {
    pub(crate) fn start(name: EventName<'a>, text: &'a str) -> Self {
        Self { name, text, finish: None }
    }

    /// Takes off the ` (duration: 0.003s)` that 26.1 appends to a message.
    pub(crate) fn finish(name: EventName<'a>, result: Option<EventResult>, message: &'a str) -> Self {
        let timed = message.strip_suffix("s)").and_then(|rest| rest.rsplit_once('('));
        let (text, duration) = timed
            .and_then(|(text, time)| Some((text.trim_end(), Some(seconds(time.strip_prefix("duration: ")?).ok()?.1))))
            .unwrap_or((message, None));
        Self { name, text, finish: Some(Finish { result, duration }) }
    }
}

/// Reads what follows `start: `: `init-local/check-cache: attempting to read from cache [check]`.
pub(crate) fn start(input: &str) -> Option<EventLine<'_>> {
    let (name, description) = name(input)?;
    Some(EventLine::start(name, description.trim_ascii_start()))
}

/// Reads what follows `finish: `: `init-local/check-cache: SUCCESS: no cache found`.
pub(crate) fn finish(input: &str) -> Option<EventLine<'_>> {
    let (name, input) = name(input)?;
    let (word, message) = split_at_byte(input, b':')?;
    Some(EventLine::finish(name, Some(result(word.trim_ascii_start())?), message.trim_ascii_start()))
}

pub(crate) fn result(word: &str) -> Option<EventResult> {
    match word {
        "SUCCESS" => Some(EventResult::Success),
        "WARN" => Some(EventResult::Warn),
        "FAIL" => Some(EventResult::Fail),
        _ => None,
    }
}

#[inline(always)]
fn name(input: &str) -> Option<(EventName<'_>, &str)> {
    split_at_byte(input, b':').map(|(name, rest)| (EventName::parse(name), rest))
}

/// The frequency at the end of `running config-ssh with frequency once-per-instance`.
#[inline]
pub(crate) fn trailing_frequency(text: &str) -> Option<Frequency> {
    match text {
        _ if text.ends_with("frequency once-per-instance") => Some(Frequency::OncePerInstance),
        _ if text.ends_with("frequency always") => Some(Frequency::Always),
        _ => text.ends_with("frequency once").then_some(Frequency::Once),
    }
}
