//! Tells what a part is, from its MIME type or its first characters.

use super::PartKind;
use crate::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Plain(PartKind),
    Archive,
    Template,
}

/// Prefix, MIME type and form. A prefix comes before any shorter one that it begins with.
const FORMS: [(&str, &str, Form); 13] = [
    ("#cloud-config-archive", "text/cloud-config-archive", Form::Archive),
    ("#cloud-config-jsonp", "text/cloud-config-jsonp", Form::Plain(PartKind::Jsonp)),
    ("#cloud-config", "text/cloud-config", Form::Plain(PartKind::CloudConfig)),
    ("#cloud-boothook", "text/cloud-boothook", Form::Plain(PartKind::Boothook)),
    ("#include-once", "text/x-include-once-url", Form::Plain(PartKind::Include)),
    ("#include", "text/x-include-url", Form::Plain(PartKind::Include)),
    ("#part-handler", "text/part-handler", Form::Plain(PartKind::PartHandler)),
    ("#upstart-job", "text/upstart-job", Form::Plain(PartKind::UpstartJob)),
    ("#!", "text/x-shellscript", Form::Plain(PartKind::Script)),
    ("## template: jinja", "text/jinja2", Form::Template),
    ("text/x-shellscript-per-boot", "text/x-shellscript-per-boot", Form::Plain(PartKind::ScriptPerBoot)),
    ("text/x-shellscript-per-instance", "text/x-shellscript-per-instance", Form::Plain(PartKind::ScriptPerInstance)),
    ("text/x-shellscript-per-once", "text/x-shellscript-per-once", Form::Plain(PartKind::ScriptPerOnce)),
];

impl Form {
    pub fn from_prefix(payload: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(payload);
        let start = text.trim_start().as_bytes();
        let begins =
            |prefix: &str| start.get(..prefix.len()).is_some_and(|s| s.eq_ignore_ascii_case(prefix.as_bytes()));
        FORMS.iter().find(|(prefix, ..)| begins(prefix)).map(|&(.., form)| form)
    }

    pub fn from_type(content_type: &str) -> Option<Self> {
        FORMS.iter().find(|(_, name, _)| *name == content_type).map(|&(.., form)| form)
    }

    /// What a MIME part is taken for. The prefix can overrule only some declared types.
    pub fn of_part(content_type: Option<&str>, payload: &[u8], context: &Context) -> Option<Self> {
        let declared = content_type.and_then(Self::from_type);
        let prefix_decides = match content_type {
            None | Some("text/plain" | "text/x-not-multipart") => true,
            _ if context.release == Some((20, 2)) => declared.is_some(),
            Some(name) => name == "text/x-shellscript" && context.since(20, 3),
        };
        prefix_decides.then(|| Self::from_prefix(payload)).flatten().or(declared)
    }

    pub fn must_be_text(self) -> bool {
        matches!(self, Self::Template | Self::Plain(PartKind::CloudConfig))
            || matches!(self, Self::Plain(kind) if kind.is_executable())
    }

    pub fn is_supported(self, context: &Context) -> bool {
        match self {
            Self::Template => context.since(18, 4),
            Self::Plain(PartKind::ScriptPerBoot | PartKind::ScriptPerInstance | PartKind::ScriptPerOnce) => {
                context.since(22, 1)
            }
            Self::Plain(PartKind::UpstartJob) => !context.since(22, 2),
            _ => true,
        }
    }
}

pub(super) fn is_gzip_type(content_type: &str) -> bool {
    const SUBTYPES: [&str; 8] =
        ["gzip", "gzip-compressed", "gzipped", "x-compress", "x-compressed", "x-gunzip", "x-gzip", "x-gzip-compressed"];
    content_type.strip_prefix("application/").is_some_and(|subtype| SUBTYPES.contains(&subtype))
}
