//! `cloud-init analyze dump`, read an object at a time so that a cut or a pasted part still yields its events.

use chrono::DateTime;
use serde_json::{Deserializer, Value};

use crate::Position;
use crate::assemble::{Assembler, When};
use crate::grammar::event::{self, EventLine, EventName};
use crate::grammar::time::Timestamp;

/// An object that grows beyond this is no event.
const MAX_OBJECT: usize = 64 << 10;

#[derive(Debug, Default)]
pub(crate) struct Dump {
    pub(crate) assembler: Assembler,
    pub(crate) records: u64,
    /// The lines so far of an indented object.
    object: Option<(Position, String)>,
    /// `analyze` repeats the last event in place of a line that it cannot read.
    last: Value,
}

impl Dump {
    /// Reads a line, and says whether it has the shape of indented JSON or holds events.
    pub(crate) fn line(&mut self, text: &str, position: Position) -> bool {
        match (text, self.object.take()) {
            ("{" | "[{", _) => self.object = Some((position, "{".to_owned())),
            ("[" | "]", _) => {}
            (_, Some((first, object))) if text.starts_with('}') => self.objects(&(object + "}"), first),
            (_, Some((first, object))) if text.starts_with('"') => {
                self.object = (object.len() + text.len() < MAX_OBJECT).then(|| (first, object + text));
            }
            _ if text.starts_with(['[', '{']) && text.contains("\"event_type\"") => self.objects(text, position),
            _ => return false,
        }
        true
    }

    fn objects(&mut self, mut text: &str, position: Position) {
        while let Some(start) = text.find('{') {
            let mut values = Deserializer::from_str(&text[start..]).into_iter::<Value>();
            let Some(Ok(value)) = values.next() else { return };
            if let Some(event) = event_in(&value).filter(|_| value != self.last) {
                self.records += 1;
                self.assembler.event(&event, time_in(&value).map_or(When::Unknown, When::At), position);
            }
            self.last = value;
            text = &text[start + values.byte_offset()..];
        }
    }
}

fn event_in(object: &Value) -> Option<EventLine<'_>> {
    let name = EventName::parse(object["name"].as_str()?);
    let description = object["description"].as_str().unwrap_or_default();
    let result = object["result"].as_str().and_then(event::result);
    match object["event_type"].as_str()? {
        "start" => Some(EventLine::start(name, description)),
        "finish" => Some(EventLine::finish(name, result, description)),
        _ => None,
    }
}

fn time_in(object: &Value) -> Option<Timestamp> {
    let micros = (object["timestamp"].as_f64()? * 1e6).round() as i64;
    Some(Timestamp::full(DateTime::from_timestamp_micros(micros)?.naive_utc()))
}
