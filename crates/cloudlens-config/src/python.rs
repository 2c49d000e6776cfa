//! How Python prints values, which is how they reach scripts and files.

use crate::{Node, Value};

pub(crate) fn str(node: &Node) -> String {
    match &node.value {
        Value::Null => "None".into(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => float(*number),
        Value::String(text) | Value::Timestamp(text) => text.clone(),
        Value::Binary(bytes) => format!("b'{}'", bytes.escape_ascii()),
        Value::List(items) => format!("[{}]", items.iter().map(repr).collect::<Vec<_>>().join(", ")),
        Value::Map(map) => {
            let entries: Vec<_> = map.iter().map(|(key, node)| format!("{}: {}", quoted(key), repr(node))).collect();
            format!("{{{}}}", entries.join(", "))
        }
    }
}

fn repr(node: &Node) -> String {
    node.as_str().map_or_else(|| str(node), quoted)
}

fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t");
    if text.contains('\'') && !text.contains('"') {
        format!("\"{escaped}\"")
    } else {
        format!("'{}'", escaped.replace('\'', "\\'"))
    }
}

/// Rust's `Debug` changes to an exponent at the same sizes as Python, but writes it without sign or padding.
fn float(number: f64) -> String {
    let text = format!("{number:?}").to_lowercase();
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}
