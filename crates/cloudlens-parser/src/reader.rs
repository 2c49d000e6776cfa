use std::io::{self, Read};

use crate::analyze::{Blame, Dump, Frill, Show};
use crate::grammar::frame::{Frame, Head, frame, stock, unglue};
use crate::grammar::prefix::Peeled;
use crate::input::{Files, Line, Tally, json, without_colour};
use crate::log_text::LogText;
use crate::{Boot, DamageKind, Format, Log, ManualRun, Outcome};

/// Reads a whole text: a log, an excerpt of one, or the output of `cloud-init analyze`.
///
/// It never fails. What it could not read is in [`Log::damage`], and a text with nothing of cloud-init's in it has
/// the format [`Format::Unrecognised`].
pub fn parse(text: &str) -> Log {
    let mut reader = LogReader::new();
    // Reading from memory cannot fail.
    let _ = reader.read(text.as_bytes());
    reader.finish()
}

/// Reads a log from streams of bytes, in memory that grows with the boots and not with the text.
///
/// ```no_run
/// use std::fs::File;
///
/// let mut reader = cloudlens_parser::LogReader::new();
/// reader.read(File::open("/var/log/cloud-init.log.1")?)?;
/// reader.read(File::open("/var/log/cloud-init.log")?)?;
/// println!("{} boots", reader.finish().boots.len());
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct LogReader {
    files: Files,
    readings: Readings,
}

impl LogReader {
    /// A reader that has read nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads one file to its end. Give rotated copies oldest first; a boot may span two of them. The source must be
    /// decompressed already, and needs no buffer.
    ///
    /// # Errors
    ///
    /// The error of `source`. What came before it is kept, and the reader can go on to the next file.
    pub fn read(&mut self, mut source: impl Read) -> io::Result<()> {
        self.read_dyn(&mut source)
    }

    /// Keeps the hot loop in this crate, whatever the caller's type.
    fn read_dyn(&mut self, source: &mut dyn Read) -> io::Result<()> {
        self.files.read(source, |line, tally| self.readings.line(line, tally))
    }

    /// Ends the last boot and hands over what was read.
    pub fn finish(self) -> Log {
        let mut tally = self.files.tally;
        let mut log = self.readings.best();
        match log.format {
            Format::Unrecognised => log = Log::default(),
            Format::Output => tally.excuse_command_output(),
            _ => {}
        }
        for boot in &log.boots {
            if boot.starts_mid_way {
                tally.note(DamageKind::StartsMidBoot, boot.first);
            }
            boot.clock_jumps.iter().for_each(|jump| tally.note(DamageKind::ClockJump, jump.position));
        }
        Log { damage: tally.into_notes(), ..log }
    }
}

/// The text read as each of the formats. A transcript can hold several, which tell of the same boots.
#[derive(Debug, Default)]
struct Readings {
    log: LogText,
    show: Show,
    blame: Blame,
    dump: Dump,
    /// The line comes out of a JSON string.
    unwrapped: bool,
    /// A log has been found inside JSON, so the rest of that JSON is no stray text.
    in_wrapper: bool,
}

impl Readings {
    #[inline(always)]
    fn line(&mut self, line: Line<'_>, tally: &mut Tally) {
        if !self.log.pass_over(line) {
            self.telling_line(line, tally);
        }
    }

    #[inline(never)]
    fn telling_line(&mut self, line: Line<'_>, tally: &mut Tally) {
        match stock(line.text) {
            Some(head) if unglue(line.text, &head).is_none() => self.log.head(&head, line, tally),
            _ => self.unusual_line(line, tally),
        }
    }

    #[inline(never)]
    fn unusual_line(&mut self, line: Line<'_>, tally: &mut Tally) {
        if !self.unwrapped && json::may_be_json(line.text.as_bytes()) && self.unwrap_json(line, tally) {
            return;
        }
        let (known, pasted) = match frame(line.text) {
            Frame::Record(head) => {
                self.record(&head, line, tally);
                (true, head.pasted)
            }
            Frame::Text(peeled) => {
                let known = self.text(peeled, line, tally);
                (known, known && peeled.pasted)
            }
            Frame::Stray => {
                self.log.interrupt();
                (false, false)
            }
        };
        if pasted {
            tally.note(DamageKind::PastedPrefix, line.position);
        }
        if !known && !line.text.trim().is_empty() {
            tally.note(if line.ended { DamageKind::StrayLine } else { DamageKind::CutLine }, line.position);
        }
    }

    fn record(&mut self, head: &Head<'_>, line: Line<'_>, tally: &mut Tally) {
        match unglue(line.text, head).and_then(stock) {
            Some(banner) => {
                tally.note(DamageKind::CutLine, line.position);
                self.log.head(&banner, line, tally);
            }
            None => self.log.escaped_head(head, line, tally),
        }
    }

    fn text(&mut self, peeled: Peeled<'_>, line: Line<'_>, tally: &mut Tally) -> bool {
        let (text, position) = (peeled.rest.trim(), line.position);
        let frill = Frill::parse(text);
        if matches!(frill, Some(Frill::RecordHeader)) {
            self.show.new_record();
            self.blame.new_record();
        }
        if frill.is_some() || self.show.line(text, position) || self.blame.line(text, position) {
            self.log.interrupt();
            return true;
        }
        if self.in_wrapper && !self.unwrapped && text.starts_with(['"', '{', '}', '[', ']']) {
            return true;
        }
        // A warning can quote JSON, so both get the line.
        self.dump.line(text, position) | self.log.text(peeled, line, tally)
    }

    fn unwrap_json(&mut self, line: Line<'_>, tally: &mut Tally) -> bool {
        let mut found = false;
        self.unwrapped = true;
        for log in json::embedded_logs(line.text) {
            found = true;
            for text in log.split_inclusive('\n') {
                let ended = text.ends_with('\n') || text.len() == log.len();
                self.line(Line { text: &without_colour(text.trim_end()), position: line.position, ended }, tally);
            }
        }
        self.unwrapped = false;
        if found {
            self.in_wrapper = true;
            tally.note(DamageKind::WrappedInJson, line.position);
            self.log.interrupt();
        }
        found
    }

    /// The reading that knows the most outcomes, or failing that the most modules.
    fn best(self) -> Log {
        let reading = |format, records, (boots, manual_runs): (Vec<Boot>, Vec<ManualRun>)| {
            let format = if records == 0 { Format::Unrecognised } else { format };
            Log { format, boots, manual_runs, damage: Vec::new(), records }
        };
        let worth = |log: &Log| {
            let manual = log.manual_runs.iter().flat_map(|run| &run.modules);
            let modules = log.boots.iter().flat_map(|boot| &boot.modules).chain(manual);
            let decided = modules.clone().filter(|run| run.outcome != Outcome::Unknown).count();
            (log.format != Format::Unrecognised, decided, modules.count())
        };
        // Of equals, the last wins.
        let readings = [
            reading(Format::AnalyzeBlame, self.blame.records, self.blame.finish()),
            reading(Format::AnalyzeShow, self.show.records, self.show.finish().finish()),
            reading(Format::AnalyzeDump, self.dump.records, self.dump.assembler.finish()),
            reading(self.log.format(), self.log.records, self.log.assembler.finish()),
        ];
        readings.into_iter().max_by_key(worth).unwrap_or_default()
    }
}
