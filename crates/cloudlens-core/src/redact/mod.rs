//! Redaction, applied once to everything that leaves the core.

mod patterns;
mod secrets;

use std::ops::Range;

use chrono::{DateTime, Utc};
use cloudlens_config::yaml;

use secrets::Harvest;
pub(crate) use secrets::Secrecy;

use crate::machine::Machine;

pub(crate) const REDACTED: &str = "[redacted]";
/// A shorter secret would blank out ordinary words, and is hidden only where a name marks it.
const SHORTEST_SECRET: usize = 4;
/// Bounds the work for each text. Secrets beyond it are still caught by their shape.
const MOST_SECRETS: usize = 4096;
/// Fields that scripts match on, or that are commands to run. They name things and never quote config.
const VERBATIM_FIELDS: [&str; 16] = [
    "path",
    "location",
    "module",
    "modules",
    "name",
    "rule",
    "id",
    "instance_id",
    "version",
    "source",
    "key",
    "top_key",
    "commands",
    "script",
    "skipped",
    "failed",
];

/// Hides the machine's own secrets wherever they turn up, and anything that is shaped like a secret.
pub(crate) struct Redactor {
    enabled: bool,
    known: Vec<String>,
}

impl Redactor {
    pub(crate) fn new(machine: &Machine, show_secrets: bool) -> Self {
        let mut harvest = Harvest::default();
        if show_secrets {
            return Self { enabled: false, known: Vec::new() };
        }
        let cached = machine.state.current().map(|instance| machine.stored_supply(instance)).unwrap_or_default();
        for data in machine.supply.iter().chain(cached.iter()) {
            let parsed = &data.parsed;
            let replaced = parsed
                .overwrites
                .iter()
                .map(|lost| (&lost.lost, lost.key.iter().fold(Secrecy::Open, |secrecy, key| secrecy.under(key))));
            [(&parsed.config, Secrecy::Open), (&parsed.intended, Secrecy::Open)]
                .into_iter()
                .chain(replaced)
                .for_each(|(node, secrecy)| harvest.config(node, secrecy));
            let scripts = parsed.parts.iter().filter(|part| part.kind.is_executable()).chain(&parsed.intended_scripts);
            scripts.for_each(|part| harvest.script(&String::from_utf8_lossy(&part.payload)));
        }
        harvest.config(&machine.system.merged, Secrecy::Open);
        let network = machine.seed.network_config.iter().filter_map(|file| yaml::parse(&file.bytes, &file.path).ok());
        network.for_each(|document| harvest.config(&document.root, Secrecy::Open));
        machine.seed.meta_data.iter().for_each(|source| harvest.config(&source.values, Secrecy::Open));

        // A password that is also the user's name would give itself away by the holes that it left.
        let Harvest { mut secret, mut open } = harvest;
        open.sort_unstable();
        secret.retain(|text| text.len() >= SHORTEST_SECRET && open.binary_search(text).is_err());
        secret.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        secret.dedup();
        secret.truncate(MOST_SECRETS);
        Self { enabled: true, known: secret }
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// `None` when the text holds no secret.
    pub(crate) fn redacted(&self, text: &str) -> Option<String> {
        if !self.enabled {
            return None;
        }
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let stands_alone = |range: &Range<usize>| {
            range.len() >= 12 || !(text[..range.start].ends_with(is_word) || text[range.end..].starts_with(is_word))
        };
        let fitting = self.known.iter().take_while(|secret| secret.len() <= text.len());
        // Most secrets are absent, and `contains` finds that out several times faster.
        let present = fitting.filter(|secret| text.contains(secret.as_str()));
        let known =
            present.flat_map(|secret| text.match_indices(secret.as_str())).map(|(at, secret)| at..at + secret.len());
        let mut ranges: Vec<_> = known.filter(stands_alone).chain(patterns::secrets_in(text)).collect();
        ranges.sort_by_key(|range| range.start);
        let (mut shown, mut from) = (String::new(), 0);
        for range in &ranges {
            if range.start >= from {
                shown = shown + &text[from..range.start] + REDACTED;
            }
            from = from.max(range.end);
        }
        (!ranges.is_empty()).then(|| shown + &text[from..])
    }
}

/// A value that may hold text from the source.
pub(crate) trait Redact {
    fn redact(&mut self, _: &Redactor) {}

    /// Whether this is a plain string or a list of them, as opposed to a report type with fields of its own.
    fn is_text() -> bool {
        false
    }
}

pub(crate) fn redact_field<T: Redact>(name: &str, value: &mut T, redactor: &Redactor) {
    if !(T::is_text() && VERBATIM_FIELDS.contains(&name)) {
        value.redact(redactor);
    }
}

impl Redact for String {
    fn redact(&mut self, redactor: &Redactor) {
        if let Some(redacted) = redactor.redacted(self) {
            *self = redacted;
        }
    }

    fn is_text() -> bool {
        true
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn redact(&mut self, redactor: &Redactor) {
        self.iter_mut().for_each(|item| item.redact(redactor));
    }

    fn is_text() -> bool {
        T::is_text()
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redact(&mut self, redactor: &Redactor) {
        self.iter_mut().for_each(|item| item.redact(redactor));
    }

    fn is_text() -> bool {
        T::is_text()
    }
}

impl Redact for serde_json::Value {
    fn redact(&mut self, redactor: &Redactor) {
        match self {
            Self::String(text) => text.redact(redactor),
            Self::Array(items) => items.redact(redactor),
            Self::Object(map) => map.values_mut().for_each(|value| value.redact(redactor)),
            _ => {}
        }
    }
}

impl Redact for bool {}
impl Redact for u32 {}
impl Redact for u64 {}
impl Redact for usize {}
impl Redact for f64 {}
impl Redact for DateTime<Utc> {}
