//! `#cloud-config-archive`: a YAML list of parts.

use super::RawPart;
use super::cloud_config::{self, Notes};
use crate::origin::Place;
use crate::{Invalid, Node, Problem, Value, yaml};

pub(super) fn parts(payload: &[u8], place: &Place, notes: &mut Notes) -> Vec<RawPart> {
    let Some(yaml::Document { root, .. }) = cloud_config::parse(payload, &Place::file(""), &mut Notes::default())
    else {
        cloud_config::parse(payload, place, notes);
        return Vec::new();
    };
    if root.as_list().is_none() && !root.is_null() {
        let cause = "the top level of an archive is not a list";
        let remedy = "write a list of parts, or change the header to `#cloud-config`";
        notes.problems.push(Problem::new(Invalid::Root, place.start(), cause, remedy));
    }
    let text = String::from_utf8_lossy(payload);
    let archive = Archive { lines: text.lines().collect(), place };
    root.as_list().unwrap_or_default().iter().filter_map(|entry| archive.part(entry)).collect()
}

/// Its nodes are parsed with origins within the archive's own text, which `place` then maps to the file.
struct Archive<'a> {
    lines: Vec<&'a str>,
    place: &'a Place,
}

impl Archive<'_> {
    fn part(&self, entry: &Node) -> Option<RawPart> {
        if entry.as_str().is_none() {
            entry.as_map()?;
        }
        let content = entry.get("content").unwrap_or(entry);
        let payload = match &content.value {
            Value::String(text) => text.clone().into_bytes(),
            Value::Binary(bytes) => bytes.clone(),
            _ => Vec::new(),
        };
        let field = |key| entry.get(key).filter(|node| node.truthy()).and_then(Node::text);
        let has_prefix = super::form::Form::from_prefix(&payload).is_some();
        let default_type = match content.value {
            _ if has_prefix => None,
            Value::Binary(_) => Some("application/octet-stream".into()),
            _ => Some("text/cloud-config".into()),
        };
        Some(RawPart {
            content_type: field("type").map(|name| mailparse::parse_content_type(&name).mimetype).or(default_type),
            filename: field("filename"),
            merge_type: field("Merge-Type").or_else(|| field("X-Merge-Type")),
            payload,
            garbled: false,
            place: self.place_of(content),
            declared_at: self.origin(entry.get("type").unwrap_or(entry)),
        })
    }

    fn origin(&self, node: &Node) -> crate::Origin {
        self.place.origin(node.origin.line.saturating_sub(1) as usize, node.origin.column.saturating_sub(1) as usize)
    }

    /// Only a `|` block keeps its lines.
    fn place_of(&self, content: &Node) -> Place {
        let next_line = content.origin.line as usize;
        let header = self.lines.get(next_line.saturating_sub(1)).and_then(|line| line.split(" #").next());
        let is_block = header.and_then(|line| line.split_whitespace().last()).is_some_and(|word| word.starts_with('|'));
        let first_text = self.lines.iter().skip(next_line).find(|line| !line.trim().is_empty());
        match first_text {
            Some(line) if is_block && content.as_str().is_some() => {
                self.place.shifted(next_line, line.len() - line.trim_start_matches(' ').len())
            }
            _ => Place::Fixed(self.origin(content)),
        }
    }
}
