//! Works out why cloud-init does not recognise a text, and what the text was meant to be.

use super::form::Form;
use super::{PartKind, mime, salvage};
use crate::origin::Place;
use crate::{Problem, Unrecognised, encoding, lint};

/// What some releases write to user-data.txt or vendor-data.txt when there was none.
const STORED_NOTHING: &str = "None";

pub(super) struct NearMiss {
    pub problem: Problem,
    /// The text with this one fault mended.
    pub mended: Option<(Vec<u8>, Place)>,
    /// What to take the mended text for, where its first line still does not say.
    pub form: Option<Form>,
}

/// Explains a payload that has no known prefix. There is nothing to explain if it holds only comments.
pub(super) fn diagnose(payload: &[u8], place: &Place) -> Option<NearMiss> {
    let text = String::from_utf8_lossy(payload);
    let miss = if let Some(decoded) = encoding::from_utf16(payload) {
        let cause = "the file is UTF-16, in which cloud-init cannot find the header";
        let problem = Problem::new(Unrecognised::Utf16, place.start(), cause, "save the file as UTF-8 without a BOM");
        has_content(&decoded).then(|| NearMiss {
            problem,
            mended: Some((decoded.into(), place.clone())),
            form: None,
        })?
    } else if let Some(rest) = text.strip_prefix('\u{feff}') {
        let cause = "an invisible byte order mark (BOM) comes before the header";
        let problem =
            Problem::new(Unrecognised::ByteOrderMark, place.start(), cause, "save the file as UTF-8 without a BOM");
        has_content(rest).then(|| NearMiss { problem, mended: Some((rest.into(), place.clone())), form: None })?
    } else if has_content(&text) && text != STORED_NOTHING {
        base64(payload, place)
            .or_else(|| broken_mime(&text, place))
            .or_else(|| header(&text, place))
            .unwrap_or_else(|| headerless(&text, place))
    } else {
        return None;
    };
    Some(miss)
}

pub(super) fn has_content(text: &str) -> bool {
    let is_filler = |line: &str| line.starts_with('#') || matches!(line, "" | "---" | "..." | "{}");
    !text.lines().all(|line| is_filler(line.trim_matches(|c: char| c.is_whitespace() || c == '\0')))
}

fn base64(payload: &[u8], place: &Place) -> Option<NearMiss> {
    payload.iter().all(|&byte| encoding::is_base64_digit(byte) || b"=\r\n ".contains(&byte)).then_some(())?;
    let decoded = encoding::from_base64(&[payload, b"=="].concat())?;
    (encoding::is_gzip(&decoded) || mime::is_message(&decoded) || Form::from_prefix(&decoded).is_some())
        .then_some(())?;
    let cause = "the text is base64, which cloud-init does not decode here";
    let problem = Problem::new(Unrecognised::Base64, place.start(), cause, "supply the decoded text (`base64 -d`)");
    Some(NearMiss { problem, mended: Some((decoded, place.decoded())), form: None })
}

fn broken_mime(text: &str, place: &Place) -> Option<NearMiss> {
    let (index, line) = text.lines().enumerate().find(|(_, line)| has_content(line))?;
    let line = line.trim().to_lowercase();
    (line.starts_with("content-type: multipart/") || line.starts_with("mime-version:")).then_some(())?;
    let rest: String = text.split_inclusive('\n').skip(index).collect();
    let (cause, remedy, mended) = if mime::is_message(text.as_bytes()) {
        ("the MIME headers do not start on the first line", "remove what comes before them", rest)
    } else {
        let mended = rest.replacen("\n\n", "\nMIME-Version: 1.0\n\n", 1);
        ("the message has no MIME-Version header", "add `MIME-Version: 1.0` below the Content-Type header", mended)
    };
    let problem = Problem::new(Unrecognised::BrokenMime, place.origin(index, 0), cause, remedy);
    Some(NearMiss { problem, mended: Some((mended.into(), place.decoded())), form: None })
}

/// Finds a header that is misspelled, or that is not at the top.
fn header(text: &str, place: &Place) -> Option<NearMiss> {
    let mut at_top = true;
    let mut in_preamble = true;
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        // Further down, an indented header or a `#!` is more likely to be a file's content.
        let candidate = in_preamble || line.starts_with("#cloud-config");
        if let Some(header) = intended_header(line).filter(|_| candidate) {
            let exact = Form::from_prefix(line.as_bytes()).is_some();
            let (reason, cause, remedy) = if exact && !at_top {
                let cause = format!("`{header}` is not the first line");
                (Unrecognised::TextAboveHeader, cause, format!("move `{header}` to the top of the file"))
            } else {
                let reason = if header.contains("jinja") {
                    Unrecognised::TemplateHeader
                } else {
                    Unrecognised::MisspelledHeader
                };
                (
                    reason,
                    format!("the header is not spelled `{header}`"),
                    format!("make the first line exactly `{header}`"),
                )
            };
            let problem = Problem::new(reason, place.origin(index, 0), &cause, &remedy);
            let mut lines: Vec<&str> = text.split('\n').collect();
            lines[index] = if header == "#!" { line.trim_start() } else { header };
            let first = if in_preamble { index } else { 0 };
            let mended = Some((lines[first..].join("\n").into(), place.shifted(first, 0)));
            return Some(NearMiss { problem, mended, form: Form::from_prefix(header.as_bytes()) });
        }
        at_top = false;
        in_preamble &= !has_content(line);
    }
    None
}

fn intended_header(line: &str) -> Option<&'static str> {
    const HEADERS: [(&str, &str); 6] = [
        ("cloudconfig", "#cloud-config"),
        ("cloudinit", "#cloud-config"),
        ("cloudconfigarchive", "#cloud-config-archive"),
        ("cloudconfigjsonp", "#cloud-config-jsonp"),
        ("cloudboothook", "#cloud-boothook"),
        ("templatejinja", "## template: jinja"),
    ];
    let line = line.trim();
    if line.starts_with("#!") || line.starts_with("# !/") || line.starts_with("!#/") || line.starts_with("#/bin/") {
        return Some("#!");
    }
    if line.len() > 32 || line.ends_with(':') {
        return None;
    }
    let letters = line.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let close = |spelling: &str| strsim::damerau_levenshtein(spelling, &letters) <= usize::from(spelling.len() > 9) * 2;
    HEADERS.iter().find(|(spelling, _)| close(spelling)).map(|&(_, header)| header)
}

fn headerless(text: &str, place: &Place) -> NearMiss {
    let config = salvage::config(text.as_bytes(), place);
    let (reason, cause, remedy, kind) = if config.entries().any(|(key, _)| lint::is_top_level_key(key)) {
        let cause = "the `#cloud-config` header is missing";
        (Unrecognised::NoHeader, cause, "add `#cloud-config` as the first line", Some(PartKind::CloudConfig))
    } else if looks_like_shell(text) {
        let cause = "this looks like a script, but does not begin with `#!`";
        (Unrecognised::NoShebang, cause, "add `#!/bin/sh` as the first line", Some(PartKind::Script))
    } else {
        let cause = "the text begins with no header that cloud-init knows";
        (Unrecognised::Foreign, cause, "if it is meant for cloud-init, begin it with `#cloud-config` or `#!`", None)
    };
    NearMiss {
        problem: Problem::new(reason, place.start(), cause, remedy),
        mended: kind.map(|_| (text.into(), place.clone())),
        form: kind.map(Form::Plain),
    }
}

fn looks_like_shell(text: &str) -> bool {
    const COMMANDS: &str = "apt apt-get cat cd chmod chown cp curl dnf docker echo export mkdir set sudo systemctl \
                            touch useradd wget yum";
    let mut first_words = text.lines().filter_map(|line| Some(line.split_once(' ')?.0));
    first_words.any(|word| COMMANDS.split(' ').any(|command| command == word))
}
