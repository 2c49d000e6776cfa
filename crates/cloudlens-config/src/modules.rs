//! The bytes that the runcmd and write_files modules derive from config.

use crate::encoding::{MAX_BYTES, from_base64, gunzip};
use crate::{Node, Value, python};

/// The script that cloud-init writes for a `runcmd` or `bootcmd` list, or `None` where it rejects the list.
pub fn shellify(commands: &Node) -> Option<String> {
    let quote = |word: &Node| format!("'{}'", python::str(word).replace('\'', r"'\''"));
    let mut script = String::from("#!/bin/sh\n");
    for command in commands.as_list()? {
        match &command.value {
            Value::String(line) => script.push_str(line),
            Value::List(words) => script.push_str(&words.iter().map(quote).collect::<Vec<_>>().join(" ")),
            Value::Null => continue,
            _ => return None,
        }
        script.push('\n');
    }
    Some(script)
}

/// The bytes that a `write_files` entry writes.
///
/// It is `None` where cloud-init fails to decode them or fetches them from a `source`, and above 64 MiB.
pub fn decode_file_content(entry: &Node) -> Option<Vec<u8>> {
    entry.as_map()?;
    if entry.at(&["source", "uri"]).is_some_and(Node::truthy) {
        return None;
    }
    let content = match entry.get("content").map(|content| &content.value) {
        None => return Some(Vec::new()),
        Some(Value::String(text)) => text.as_bytes(),
        Some(Value::Binary(bytes)) => bytes,
        Some(_) => return None,
    };
    let encoding = entry.get("encoding").and_then(Node::as_str).unwrap_or_default();
    match encoding.trim().to_lowercase().as_str() {
        "gz" | "gzip" => gunzip(content, MAX_BYTES).ok(),
        "gz+base64" | "gzip+base64" | "gz+b64" | "gzip+b64" => gunzip(&from_base64(content)?, MAX_BYTES).ok(),
        "b64" | "base64" => from_base64(content),
        _ => Some(content.to_vec()),
    }
}
