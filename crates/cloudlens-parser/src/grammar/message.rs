//! What a record says. The source file's name moves between releases, so only the message counts.

use std::time::Duration;

use super::banner::{BannerLine, banner};
use super::event::{self, EventLine, Root, trailing_frequency};
use super::file::{self, WriteLine};
use super::time::seconds;
use crate::scan::{split_at_byte, split_at_text};
use crate::{CacheDecision, Frequency, LeftOutReason, NetworkDecision};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Message<'a> {
    Banner(BannerLine<'a>),
    Event(EventLine<'a>),
    Module(&'a str, ModuleStep<'a>),
    /// A stage is over. Releases without events have no other mark of it.
    StageOver(Option<Duration>),
    HotplugStart,
    HotplugEnd,
    Write(WriteLine<'a>),
    Fact(Fact<'a>),
    Command(&'a str),
    /// The report of a failed command, whose details are on the following lines.
    CommandFailed,
    /// Reads, YAML loads and the like, which are not worth keeping even inside a module.
    Noise,
    Other,
}

/// The records that the module loop and the semaphores write around a module.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ModuleStep<'a> {
    Announced(Option<Frequency>),
    AlreadyRan(Option<Frequency>),
    /// The work begins, under the given semaphore if there is one.
    Locked(Option<&'a str>),
    Failed,
}

/// Something about the boot as a whole.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fact<'a> {
    Cache(CacheDecision, &'a str),
    ManualCacheClean {
        by_marker: bool,
    },
    PythonPurge,
    DatasourceList(&'a str),
    Datasource(&'a str),
    InitInLocalStage,
    Fallback,
    NoDatasource,
    PreviousId(&'a str),
    InstanceId(&'a str, Option<bool>),
    /// Whether user-data is being consumed for the first time on this instance.
    FirstConsumption(bool),
    Network(NetworkDecision, Option<&'a str>),
    LeftOut(LeftOutReason, &'a str),
    UnknownFrequency {
        module: &'a str,
        frequency: &'a str,
    },
    Read(&'a str, u64),
    Signal(&'a str),
    Hostname {
        fqdn: &'a str,
        hostname: &'a str,
    },
}

impl<'a> Message<'a> {
    /// Dispatches on the first byte, since most records are of no interest.
    pub(crate) fn parse(text: &'a str) -> Self {
        if is_noise(text.as_bytes()) {
            return Self::Noise;
        }
        let known = match text.as_bytes().first() {
            Some(b'R') => starting_with_r(text),
            Some(b'A') => starting_with_a(text),
            Some(b'C') => starting_with_c(text),
            Some(b'c') => starting_with_small_c(text),
            Some(b'W') => text.strip_prefix("Writing to ").and_then(WriteLine::parse).map(Self::Write),
            Some(b's') => text.strip_prefix("start: ").and_then(event::start).map(Self::Event),
            Some(b'f') => text.strip_prefix("finish: ").and_then(event::finish).map(Self::Event),
            _ => rare(text),
        };
        known.unwrap_or(Self::Other)
    }

    /// Whether no other program would print it.
    pub(crate) fn is_unmistakable(&self) -> bool {
        match self {
            Self::Banner(_) | Self::Module(..) => true,
            Self::Event(event) => {
                event.name.root != Root::Current
                    || event.name.path.starts_with("azure-ds/")
                    || (event.name.module.is_some() && event.text.contains("config-"))
            }
            _ => false,
        }
    }
}

/// Recognises, as cheaply as possible, the messages that make up most of a log and say nothing of use.
#[inline(always)]
fn is_noise(text: &[u8]) -> bool {
    let starts = |start: &str| text.starts_with(start.as_bytes());
    match text.first() {
        Some(b'R') => {
            starts("Reading from ")
                || ((starts("Reading ") || starts("Read ")) && !file::may_name_config(text))
                || starts("Restoring selinux mode")
        }
        // cloud-init rewrites its own state files many times in each boot, atomically or not.
        Some(b'A') => {
            starts("Attempting to load yaml")
                || starts("Atomically writing to file /run/cloud-init/")
                || starts("Atomically writing to file /var/lib/cloud/data/")
                || starts("Added default handler ")
        }
        Some(b'C') => starts("Calling handler ") || starts("Creating symbolic link from '/run/cloud-init/"),
        Some(b'F') => starts("Failed at attempted import"),
        Some(b'L') => starts("Looking for modules "),
        Some(b'S') => starts("Signal state "),
        Some(b'U') => starts("Using distro class "),
        Some(b'W') => {
            starts("Writing to /run/cloud-init/")
                || starts("Writing to /var/lib/cloud/instance/obj.pkl ")
                || (starts("Writing to /var/lib/cloud/data/")
                    && !starts("Writing to /var/lib/cloud/data/previous-hostname "))
        }
        Some(b'l') => starts("loaded blob") || starts("load_yaml"),
        _ => false,
    }
}

fn starting_with_r(text: &str) -> Option<Message<'_>> {
    if let Some(rest) = text.strip_prefix("Reading ").or_else(|| text.strip_prefix("Read ")) {
        let read = rest.strip_prefix("from ").map_or_else(|| file::config_read(rest), file::seed_download);
        return Some(read.map_or(Message::Noise, |(path, size)| Message::Fact(Fact::Read(path, size))));
    }
    if let Some(rest) = text.strip_prefix("Running ") {
        return running(rest);
    }
    if text.starts_with("Ran ") && text.ends_with(" failures") {
        return Some(Message::StageOver(None));
    }

    let restored = text.strip_prefix("Restored fallback datasource from checked cache: ").map(Fact::Datasource);
    let signal = || Some(Fact::Signal(text.strip_prefix("Received signal ")?.split_once(" resulting in exit")?.0));
    restored.or_else(signal).map(Message::Fact)
}

fn running(text: &str) -> Option<Message<'_>> {
    let (word, rest) = split_at_byte(text, b' ')?;
    match word {
        "module" => {
            let (name, rest) = split_at_byte(rest, b' ').filter(|(_, rest)| rest.starts_with('('))?;
            let failed = rest.ends_with(") failed");
            Some(Message::Module(
                name,
                if failed { ModuleStep::Failed } else { ModuleStep::Announced(trailing_frequency(rest)) },
            ))
        }
        "command" => Some(Message::Command(rest)),
        "hidden" => rest.strip_prefix("command to protect sensitive input/output logstring: ").map(Message::Command),
        "consume_data" => Some(Message::Fact(Fact::FirstConsumption(true))),
        _ if word.starts_with('[') => Some(Message::Noise),
        // 0.7.5 leaves out the word "module".
        _ if rest.starts_with("(<module ") && rest.ends_with(") failed") => {
            Some(Message::Module(word, ModuleStep::Failed))
        }
        _ => {
            let lock = rest.strip_prefix("using lock")?;
            let path = lock.strip_prefix(" (<FileLock using file '").and_then(|path| path.strip_suffix("'>)"));
            Some(Message::Module(word.strip_prefix("config-")?, ModuleStep::Locked(path)))
        }
    }
}

fn starting_with_a(text: &str) -> Option<Message<'_>> {
    if let Some(rest) = text.strip_prefix("Atomically writing to file ") {
        return WriteLine::parse(rest).map(Message::Write);
    }
    let (source, _) = text.strip_prefix("Applying network configuration from ")?.split_once([' ', ':'])?;
    Some(Message::Fact(Fact::Network(NetworkDecision::Applied, Some(source))))
}

fn starting_with_c(text: &str) -> Option<Message<'_>> {
    if let Some(rest) = text.strip_prefix("Cloud-init ") {
        let signal =
            || Some(Message::Fact(Fact::Signal(split_at_text(rest, " received ")?.1.split_once(", exiting")?.0)));
        return banner(text).ok().map(|(_, banner)| Message::Banner(banner)).or_else(signal);
    }
    let (module, rest) = text.strip_prefix("Config specified module ")?.split_once(" has an unknown frequency ")?;
    let frequency = split_at_text(rest, " is deprecated").map_or(rest, |(frequency, _)| frequency);
    Some(Message::Fact(Fact::UnknownFrequency { module, frequency }))
}

fn starting_with_small_c(text: &str) -> Option<Message<'_>> {
    if let Some(rest) = text.strip_prefix("config-") {
        let (name, rest) = split_at_byte(rest, b' ')?;
        let frequency =
            rest.strip_prefix("already ran")?.strip_prefix(" (freq=").and_then(|rest| rest.strip_suffix(')'));
        return Some(Message::Module(name, ModuleStep::AlreadyRan(frequency.and_then(Frequency::parse))));
    }
    if text.starts_with("cloud-init mode '") || text.starts_with("cloud-init stage: '") {
        // Up to 24.3 the first figure is by the wall clock, and the one in brackets by the uptime.
        let (_, took) = split_at_text(text, "' took ")?;
        let steady = took.split_once('(').map_or(took, |(_, by_uptime)| by_uptime);
        return Some(Message::StageOver(seconds(steady).ok().map(|(_, duration)| duration)));
    }
    let consumed = text.starts_with("consume_data already ran").then_some(Fact::FirstConsumption(false));
    consumed.or_else(|| cache(text)).map(Message::Fact)
}

/// Reads a result of the cache check, which is logged both bare and as the finish message of its event.
pub(crate) fn cache(text: &str) -> Option<Fact<'_>> {
    let results = [
        ("restored from cache with run check: ", CacheDecision::RunCheck),
        ("restored from checked cache: ", CacheDecision::Checked),
        ("restored from cache: ", CacheDecision::Trusted),
        ("cache invalid in datasource: ", CacheDecision::Invalid),
        ("no cache found", CacheDecision::NoCache),
    ];
    results.into_iter().find_map(|(start, decision)| Some(Fact::Cache(decision, text.strip_prefix(start)?)))
}

fn rare(text: &str) -> Option<Message<'_>> {
    let starts = |start| text.starts_with(start);
    let fact = match text.as_bytes().first()? {
        b'[' | b'i' => stage_flow(text)?,
        b'r' => cache(text)?,
        b'n' if starts("not a new instance. network") => Fact::Network(NetworkDecision::NotApplied, None),
        b'n' => match text.strip_prefix("network config is disabled by ") {
            Some(source) => Fact::Network(NetworkDecision::Disabled, Some(source)),
            None => cache(text)?,
        },
        b'N' if starts("No network config applied.") => Fact::Network(NetworkDecision::NotApplied, None),
        b'N' if starts("No instance datasource found") => Fact::NoDatasource,
        b'N' if starts("No '") && text.contains("' modules to run") => return Some(Message::StageOver(None)),
        b'm' if starts("manual cache clean ") => Fact::ManualCacheClean { by_marker: text.contains("from marker") },
        b'P' if starts("Python version change detected") => Fact::PythonPurge,
        b'p' => Fact::PreviousId(text.strip_prefix("previous iid found to be ")?),
        b'L' if starts("Looking for ") => {
            Fact::DatasourceList(split_at_text(text, "data source in: ")?.1.split_once(']')?.0)
        }
        b'L' => Fact::Datasource(split_at_text(text.strip_prefix("Loaded datasource ")?, " - ")?.1),
        b'S' if starts("Setting the hostname to ") => {
            let names = text.strip_prefix("Setting the hostname to ")?.strip_suffix(')')?;
            let (fqdn, hostname) = split_at_text(names, " (")?;
            Fact::Hostname { fqdn, hostname }
        }
        b'S' => left_out(text.strip_prefix("Skipping modules ")?)?,
        b'U' if starts("Used fallback datasource") => Fact::Fallback,
        b'U' if starts("Unexpected error while running command") => return Some(Message::CommandFailed),
        b'F' if starts("Failed running ") => return Some(Message::CommandFailed),
        b'h' if starts("hotplug-hook called with") => return Some(Message::HotplugStart),
        b'E' if starts("Exiting hotplug handler") => return Some(Message::HotplugEnd),
        _ => return None,
    };
    Some(Message::Fact(fact))
}

/// Reads `[local] init will now be targeting instance id: web-01. new=True` and its neighbours.
fn stage_flow(text: &str) -> Option<Fact<'_>> {
    let text = text.strip_prefix("[local] ").or_else(|| text.strip_prefix("[net] ")).unwrap_or(text);
    if let Some(target) = text.strip_prefix("init will now be targeting instance id: ") {
        let ending = |ending, new| Some(Fact::InstanceId(target.strip_suffix(ending)?, Some(new)));
        let unknown = || Fact::InstanceId(split_at_text(target, ". new=").map_or(target, |(id, _)| id), None);
        return Some(ending(". new=False", false).or_else(|| ending(". new=True", true)).unwrap_or_else(unknown));
    }
    let exits_early = text.starts_with("Exiting. datasource ") && text.ends_with(" in local mode");
    let applies_now = text.ends_with(" is in local mode, will apply init modules now.");
    (exits_early || applies_now).then_some(Fact::InitInLocalStage)
}

/// Reads `'ntp,runcmd' because no applicable config is provided.`
fn left_out(text: &str) -> Option<Fact<'_>> {
    let (names, why) = split_at_text(text, " because ")?;
    let reason =
        if why.starts_with("no applicable") { LeftOutReason::NotConfigured } else { LeftOutReason::OtherDistro };
    Some(Fact::LeftOut(reason, names))
}
