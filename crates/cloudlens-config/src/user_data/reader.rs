//! Takes each part through the handler that cloud-init has for it.

use super::cloud_config::{self, Notes};
use super::form::{self, Form};
use super::{Part, PartKind, RawPart, UserData, archive, jsonp, mime, near_miss, salvage};
use crate::encoding::{self, GzipError, MAX_BYTES};
use crate::origin::Place;
use crate::{Context, Invalid, Node, OverwriteKind, Problem, Unrecognised, Unresolved, UnresolvedKind};
use crate::{merge_layers, overwrite, template};

const MAX_PARTS: usize = 1000;
/// How many faults in a row, such as base64 around a byte order mark, are mended to find what was intended.
const MAX_MENDS: usize = 3;

pub(super) fn read(bytes: &[u8], place: &Place, context: &Context) -> UserData {
    let mut reader = Reader::new(context, MAX_MENDS, MAX_BYTES);
    reader.message(bytes, place);
    reader.finish()
}

struct Reader<'a> {
    context: &'a Context,
    mends_left: usize,
    /// How much more may be decompressed.
    bytes_left: usize,
    parts: Vec<Part>,
    config: Node,
    notes: Notes,
    intended: Vec<Node>,
    intended_scripts: Vec<Part>,
}

impl<'a> Reader<'a> {
    fn new(context: &'a Context, mends_left: usize, bytes_left: usize) -> Self {
        let (parts, intended, intended_scripts) = Default::default();
        let (config, notes) = (Node::empty_map(), Notes::default());
        Self { context, mends_left, bytes_left, parts, config, notes, intended, intended_scripts }
    }

    fn finish(self) -> UserData {
        let Notes { problems, unresolved, mut overwrites } = self.notes;
        // A still later part may have brought back what an earlier one replaced.
        overwrites.retain_mut(|overwrite| {
            let key: Vec<&str> = overwrite.key.iter().map(String::as_str).collect();
            let Some(last) = self.config.at(&key).filter(|_| overwrite.kind != OverwriteKind::DuplicateKey) else {
                return true;
            };
            overwrite::lost(&overwrite.lost, last).map(|lost| overwrite.lost = lost).is_some()
        });
        UserData {
            parts: self.parts,
            config: self.config,
            problems,
            overwrites,
            intended: merge_layers(self.intended.iter().rev()),
            intended_scripts: self.intended_scripts,
            unresolved,
        }
    }

    fn message(&mut self, bytes: &[u8], place: &Place) {
        if bytes.len() > MAX_BYTES {
            return self.unresolved(UnresolvedKind::Limit, place, "the user-data is larger than 64 MiB");
        }
        let (bytes, place) = if encoding::is_gzip(bytes) {
            let Some(plain) = self.gunzip(bytes, place) else { return };
            (plain, place.decoded())
        } else {
            (bytes.to_vec(), place.clone())
        };
        if !mime::is_message(&bytes) {
            return self.unpack(RawPart::untyped(bytes, place));
        }
        for part in mime::parts(&String::from_utf8_lossy(&bytes), &place, &mut self.notes) {
            self.unpack(part);
        }
    }

    fn gunzip(&mut self, bytes: &[u8], place: &Place) -> Option<Vec<u8>> {
        match encoding::gunzip(bytes, self.bytes_left) {
            Ok(plain) => {
                self.bytes_left -= plain.len();
                return Some(plain);
            }
            Err(GzipError::TooLarge) => {
                self.bytes_left = 0;
                self.unresolved(UnresolvedKind::Limit, place, "the user-data expands to more than 64 MiB");
            }
            Err(GzipError::Damaged) => {
                let remedy = "compress it again, and pass it on as binary data";
                self.problem(Problem::new(Invalid::Gzip, place.decoded().start(), "the gzip data is damaged", remedy));
            }
        }
        None
    }

    /// cloud-init's first pass, which opens compressed parts, includes and archives.
    fn unpack(&mut self, mut part: RawPart) {
        if part.content_type.as_deref().is_some_and(form::is_gzip_type) {
            let Some(payload) = self.gunzip(&part.payload, &part.place) else { return };
            part = RawPart { filename: part.filename, ..RawPart::untyped(payload, part.place.decoded()) };
        }
        match Form::of_part(part.content_type.as_deref(), &part.payload, self.context) {
            Some(Form::Archive) => {
                for entry in archive::parts(&part.payload, &part.place, &mut self.notes) {
                    let form = entry
                        .content_type
                        .as_deref()
                        .map_or_else(|| Form::from_prefix(&entry.payload), Form::from_type);
                    // What an archive holds gets no first pass of its own.
                    self.handle(
                        entry,
                        form.filter(|form| !matches!(form, Form::Archive | Form::Plain(PartKind::Include))),
                    );
                }
            }
            form => self.handle(part, form),
        }
    }

    fn handle(&mut self, mut part: RawPart, form: Option<Form>) {
        if self.parts.len() >= MAX_PARTS {
            if self.notes.unresolved.last().is_none_or(|last| last.kind != UnresolvedKind::Limit) {
                self.unresolved(UnresolvedKind::Limit, &part.place, "the user-data has more than 1,000 parts");
            }
            return;
        }
        let (origin, earlier_problems) = (part.place.start(), self.notes.problems.len());
        let kind = match form {
            Some(form) if !form.is_supported(self.context) => self.unsupported(&part, form),
            Some(Form::Template) => self.template(&mut part),
            Some(Form::Plain(kind)) => self.plain(&mut part, kind),
            Some(Form::Archive) | None => self.ignored(&part),
        };
        let number = 1 + self.parts.iter().filter(|part| part.kind != PartKind::Include).count();
        let name = match part.filename {
            _ if kind == PartKind::Include => String::new(),
            Some(name) if matches!(kind, PartKind::Script | PartKind::Boothook) => safe_filename(&name),
            Some(name) if kind.is_executable() => safe_filename(name.rsplit('/').next().unwrap_or_default()),
            Some(name) => name.trim().to_owned(),
            None => format!("part-{number:03}"),
        };
        for problem in &mut self.notes.problems[earlier_problems..] {
            problem.part.clone_from(&name);
        }
        self.parts.push(Part { name, kind, origin, payload: part.payload, template: form == Some(Form::Template) });
    }

    fn plain(&mut self, part: &mut RawPart, kind: PartKind) -> PartKind {
        match kind {
            PartKind::CloudConfig => self.cloud_config(part),
            PartKind::Jsonp => match jsonp::apply(&self.config, &part.payload, &part.place) {
                Ok(patched) => self.config = patched,
                Err(problem) => self.problem(problem),
            },
            PartKind::Include => {
                self.unresolved(
                    UnresolvedKind::Include,
                    &part.place,
                    "`#include` names config that only the machine fetches",
                );
            }
            PartKind::PartHandler => {
                self.unresolved(
                    UnresolvedKind::PartHandler,
                    &part.place,
                    "a part handler is code that only the machine runs",
                );
            }
            _ if kind.is_executable() => self.script(part, kind),
            _ => {}
        }
        kind
    }

    fn cloud_config(&mut self, part: &RawPart) {
        let earlier_problems = self.notes.problems.len();
        if let Some(config) = cloud_config::load(&part.payload, &part.place, &mut self.notes) {
            match cloud_config::fold(&mut self.config, config, part.merge_type.as_deref()) {
                Ok(overwrites) => return self.notes.overwrites.extend(overwrites),
                Err(problem) => self.problem(problem),
            }
        }
        if self.notes.problems.len() > earlier_problems {
            self.intended.push(salvage::config(&part.payload, &part.place));
        }
    }

    fn script(&mut self, part: &mut RawPart, kind: PartKind) {
        let Ok(text) = str::from_utf8(&part.payload) else { return };
        let first_line_is_dos = text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
        let mut text = if first_line_is_dos { text.replace("\r\n", "\n") } else { text.to_owned() };
        if kind == PartKind::Boothook {
            text = text.strip_prefix("#cloud-boothook").unwrap_or(&text).trim_start().to_owned();
        } else if !text.starts_with("#!") && near_miss::has_content(&text) {
            let cause = "the script's first two characters are not `#!`, so it cannot be executed";
            let remedy = "make a line such as `#!/bin/sh` the very first, with nothing before it";
            self.problem(Problem::new(Unrecognised::NoShebang, part.place.start(), cause, remedy));
        }
        part.payload = text.into();
    }

    fn template(&mut self, part: &mut RawPart) -> PartKind {
        let text = String::from_utf8_lossy(&part.payload).into_owned();
        if !template::has_header(&text) {
            let (cause, remedy) =
                ("the first line is not the template header", "make the first line exactly `## template: jinja`");
            self.problem(Problem::new(Unrecognised::TemplateHeader, part.place.start(), cause, remedy));
            self.intended.push(salvage::config(&part.payload, &part.place));
            return PartKind::Ignored;
        }
        let earlier_problems = self.notes.problems.len();
        let Some((rendered, place)) = template::render(&text, &part.place, self.context, &mut self.notes) else {
            if self.notes.problems.len() > earlier_problems {
                self.intended.push(salvage::config(&part.payload, &part.place));
            }
            return PartKind::Ignored;
        };
        (part.payload, part.place, part.content_type) = (rendered.into(), place, None);
        match Form::from_prefix(&part.payload) {
            // The config handler is given the template's type, so it takes a patch for YAML.
            Some(Form::Plain(PartKind::CloudConfig | PartKind::Jsonp)) => self.plain(part, PartKind::CloudConfig),
            Some(Form::Plain(PartKind::Script)) => self.plain(part, PartKind::Script),
            Some(Form::Plain(PartKind::Boothook)) if self.context.since(24, 4) => self.plain(part, PartKind::Boothook),
            Some(form) => self.unsupported(part, form),
            None => self.ignored(part),
        }
    }

    fn unsupported(&mut self, part: &RawPart, form: Form) -> PartKind {
        let cause = "this release of cloud-init has no handler for such a part in this position";
        let remedy = "use a plain `#cloud-config` or `#!` part";
        self.problem(Problem::new(Unrecognised::Unsupported, part.declared_at.clone(), cause, remedy));
        self.intend(&part.payload, &part.place, Some(form));
        PartKind::Ignored
    }

    fn ignored(&mut self, part: &RawPart) -> PartKind {
        // A part handler may have claimed any type.
        let maybe_handled = self.parts.iter().any(|part| part.kind == PartKind::PartHandler);
        let declared =
            part.content_type.as_deref().filter(|name| !matches!(*name, "text/plain" | "text/x-not-multipart"));
        let prefixed = Form::from_prefix(&part.payload).is_some();
        if declared.is_some() || prefixed {
            if !maybe_handled && near_miss::has_content(&String::from_utf8_lossy(&part.payload)) {
                let cause = format!("no handler takes a part of type `{}` here", declared.unwrap_or("text/plain"));
                let remedy = "declare it as `text/cloud-config` or `text/x-shellscript`";
                self.problem(Problem::new(Unrecognised::UnknownMimeType, part.declared_at.clone(), &cause, remedy));
                self.intend(&part.payload, &part.place, None);
            }
        } else if let Some(miss) = near_miss::diagnose(&part.payload, &part.place) {
            self.problem(miss.problem);
            if let Some((mended, place)) = miss.mended {
                self.intend(&mended, &place, miss.form);
            }
        }
        PartKind::Ignored
    }

    /// Reads a mended part on the side, to learn what it asks for.
    fn intend(&mut self, payload: &[u8], place: &Place, form: Option<Form>) {
        let Some(mends_left) = self.mends_left.checked_sub(1) else { return };
        let newest = Context { release: None, ..self.context.clone() };
        let mut reader = Reader::new(&newest, mends_left, self.bytes_left);
        match form {
            None | Some(Form::Archive) => reader.message(payload, place),
            form => reader.handle(RawPart::untyped(payload.to_vec(), place.clone()), form),
        }
        self.bytes_left = reader.bytes_left;
        let mended = reader.finish();
        self.intended.extend([mended.config, mended.intended]);
        self.intended_scripts.extend(mended.parts.into_iter().filter(|part| part.kind.is_executable()));
        self.intended_scripts.extend(mended.intended_scripts);
    }

    fn problem(&mut self, problem: Problem) {
        self.notes.problems.push(problem);
    }

    fn unresolved(&mut self, kind: UnresolvedKind, place: &Place, cause: &str) {
        self.notes.unresolved.push(Unresolved::new(kind, place.start(), cause));
    }
}

fn safe_filename(name: &str) -> String {
    name.replace('/', "_").replace(|c: char| !c.is_ascii_alphanumeric() && !"_-.()".contains(c), "")
}
