use std::collections::VecDeque;
use std::io::{self, Read};

use nom::bytes::complete::{tag, take_till1};
use nom::character::complete::digit1;
use nom::combinator::{opt, verify};
use nom::{IResult, Parser};

use crate::grammar::banner::{Action, BannerLine, Clocks, banner};
use crate::grammar::prefix::peel;
use crate::input::{Files, Line, Sink, Tally};
use crate::text::{Interner, clip};
use crate::{Banner, OutputBoot, OutputLine, OutputLog, Position, Stage};

const KEPT_LINES: usize = 200;
const KEPT_ERRORS: usize = 200;
const MAX_TEXT: usize = 500;
const KEYGEN_LINES: [&str; 6] = [
    "Generating public/private ",
    "Your identification has been saved in ",
    "Your public key has been saved in ",
    "The key fingerprint is:",
    "The key's randomart image is:",
    "SHA256:",
];

/// Reads `cloud-init-output.log`, where the errors of scripts end up.
///
/// ```
/// let text = "\
/// Cloud-init v. 25.1.4 running 'modules:final' at Thu, 18 Jun 2026 09:27:11 +0000. Up 4.61 seconds.
/// /var/lib/cloud/instance/scripts/runcmd: 2: join-cluster: not found
/// ";
/// let mut reader = cloudlens_parser::OutputReader::new();
/// reader.read(text.as_bytes())?;
/// assert!(reader.finish().boots[0].lines[0].shell_error);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct OutputReader {
    files: Files,
    boots: Boots,
}

impl OutputReader {
    /// A reader that has read nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads one file to its end, as [`LogReader::read`](crate::LogReader::read) does.
    ///
    /// # Errors
    ///
    /// The error of `source`. What came before it is kept.
    pub fn read(&mut self, source: impl Read) -> io::Result<()> {
        self.files.read(source, &mut self.boots)
    }

    /// Ends the last boot and hands over what was read.
    pub fn finish(mut self) -> OutputLog {
        self.boots.close();
        self.files.tally.excuse_command_output();
        OutputLog { boots: self.boots.closed, damage: self.files.tally.into_notes() }
    }
}

#[derive(Debug, Default)]
struct Boots {
    closed: Vec<OutputBoot>,
    /// The boot that is being read. Its `lines` are the errors that have left `recent`.
    open: Option<OutputBoot>,
    recent: VecDeque<OutputLine>,
    strings: Interner,
}

impl Sink for Boots {
    fn line(&mut self, line: Line<'_>, _: &mut Tally) {
        let position = line.position;
        // A command that leaves its last line unfinished pushes the banner to the right.
        let found = line.text.find("Cloud-init v. ").and_then(|start| banner(&line.text[start..]).ok());
        if let Some((_, banner)) = found {
            return self.banner(&banner, position);
        }
        let text = line.text.rsplit('\r').next().unwrap_or_default().trim_end();
        let from_journal = text.contains("cloud-init[").then(|| peel(text)).filter(|peeled| !peeled.foreign);
        let text = from_journal.map_or(text, |peeled| peeled.rest);
        if text.is_empty() || is_decoration(text) {
            return;
        }
        self.recent.push_back(OutputLine {
            text: clip(text, MAX_TEXT).into(),
            position,
            shell_error: is_shell_error(text),
        });
        let oldest = if self.recent.len() > KEPT_LINES { self.recent.pop_front() } else { None };
        let boot = self.open(position);
        match oldest {
            Some(line) if line.shell_error && boot.lines.len() < KEPT_ERRORS => boot.lines.push(line),
            Some(_) => boot.dropped += 1,
            None => {}
        }
    }
}

impl Boots {
    fn banner(&mut self, banner: &BannerLine<'_>, position: Position) {
        let Action::Stage(stage) = banner.action else {
            self.open(position).finished |= banner.action == Action::Finished;
            return;
        };
        if self.open.as_ref().is_some_and(|boot| ends_before(boot, stage, banner.clocks)) {
            self.close();
        }
        let version = self.strings.get(banner.version);
        let boot = self.open(position);
        if boot.banners.last().is_none_or(|last| last.stage < stage) {
            boot.banners.push(Banner {
                stage,
                version,
                time: banner.clocks.time,
                uptime: banner.clocks.uptime,
                position,
            });
        }
    }

    fn open(&mut self, position: Position) -> &mut OutputBoot {
        let boot = self.open.get_or_insert_with(|| OutputBoot { first: position, ..OutputBoot::default() });
        boot.last = position;
        boot
    }

    fn close(&mut self) {
        if let Some(mut boot) = self.open.take() {
            let shared = |line: OutputLine| OutputLine { text: self.strings.get(&line.text), ..line };
            boot.lines.extend(self.recent.drain(..).map(shared));
            self.closed.push(boot);
        }
    }
}

/// Whether a banner of `stage` belongs to a later boot, rather than to `boot` or to a stage run by hand after it.
fn ends_before(boot: &OutputBoot, stage: Stage, clocks: Clocks) -> bool {
    let Some(last) = boot.banners.last() else { return boot.finished };
    let earlier = Clocks { time: last.time, uptime: last.uptime };
    let repeats_init = stage == Stage::InitNetwork && stage <= last.stage;
    stage == Stage::InitLocal
        || clocks.restarted_since(earlier)
        || (repeats_init && clocks.in_step_with(earlier) != Some(true))
}

/// Recognises the tables of `ci-info` and what `ssh-keygen` prints.
fn is_decoration(text: &str) -> bool {
    let framed = |edge: char| text.len() == 19 && text.starts_with(edge) && text.ends_with(edge);
    let md5_fingerprint =
        text.split(' ').next().is_some_and(|word| word.len() == 47 && word.matches(':').count() == 15);
    text.starts_with("ci-info:")
        || framed('|')
        || framed('+')
        || md5_fingerprint
        || KEYGEN_LINES.iter().any(|start| text.starts_with(start))
}

fn is_shell_error(text: &str) -> bool {
    script_and_line(text).is_ok() || text.ends_with(": command not found")
}

/// Reads dash's `/path/runcmd: 2: ` or bash's `/path/part-001: line 2: `.
fn script_and_line(input: &str) -> IResult<&str, ()> {
    let script = verify(take_till1(|c| c == ':' || c == ' '), |name: &str| name.contains('/') || name.ends_with("sh"));
    (script, tag(": "), opt(tag("line ")), digit1, tag(": ")).map(drop).parse(input)
}
