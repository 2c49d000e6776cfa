//! Works out, from libyaml's error and the text around it, what the writer did.

use libyaml_safer::Error;

use super::error::Fault;
use super::events::{HIDDEN_TAB, index};

/// The fault behind `error`, and the index in `text` to point at.
pub(super) fn explain(text: &str, error: &Error) -> (Fault, usize) {
    let before = |index| text.get(..index).unwrap_or(text);
    let from = |index| text.get(index..).unwrap_or_default();
    let at = error.problem_mark().map_or(0, index);
    let opening = error.context_mark().map_or(at, index);
    let line_start = before(at).rfind('\n').map_or(0, |newline| newline + 1);
    let (problem, context) = (error.problem(), error.context().unwrap_or_default());
    let indentation = from(line_start).trim_start_matches(' ');
    if indentation.starts_with(['\t', HIDDEN_TAB]) && !context.contains("quoted") {
        return (Fault::Tab, text.len() - indentation.len());
    }
    let earlier_in_line = &before(at)[line_start..];
    match context {
        _ if from(at).starts_with('\t') => (Fault::Tab, at),
        _ if problem.starts_with("mapping values") || problem == "found unexpected ':'" => (Fault::Colon, at),
        _ if problem.starts_with("block sequence entries") => (Fault::StrayDash, at),
        _ if problem.contains("<document start>") && before(at).contains("\n...") => (Fault::SecondDocument, at),
        _ if problem.contains("escape") || problem.contains("hexdecimal") => (Fault::Escape, at),
        "while scanning a quoted scalar" => (Fault::OpenQuote, opening),
        "while scanning a simple key" if from(opening).starts_with(HIDDEN_TAB) => (Fault::Tab, opening),
        "while scanning a simple key" => (Fault::MissingColon, opening),
        "while scanning a block scalar" => (Fault::BlockHeader, at),
        _ if from(opening).starts_with("%{") => (Fault::Directive, opening),
        "while scanning for the next token" => (Fault::ReservedStart, at),
        "while scanning an alias" | "while scanning an anchor" | "while scanning a directive" => {
            (Fault::ReservedStart, opening)
        }
        _ if context.contains("tag") || problem.contains("tag") => (Fault::Tag, opening),
        "while parsing a flow sequence" => (Fault::OpenList, opening),
        "while parsing a flow mapping" if from(opening).starts_with("{{") => (Fault::Braces, opening),
        "while parsing a flow mapping" => (Fault::OpenMapping, opening),
        _ if context.contains("node") => match from(at).chars().next() {
            None => (Fault::OpenList, text.rfind(['[', '{']).unwrap_or(at)),
            Some('-') => (Fault::StrayDash, at),
            Some(_) => (Fault::ReservedStart, at),
        },
        _ if earlier_in_line.trim().is_empty() => (Fault::Indentation, at),
        _ if earlier_in_line.trim_end().ends_with("}}") => {
            (Fault::Braces, line_start + earlier_in_line.find("{{").unwrap_or(0))
        }
        _ if earlier_in_line.trim_end().ends_with(['"', '\'', ']', '}']) => (Fault::TextAfterValue, at),
        _ => (Fault::Syntax, at),
    }
}
