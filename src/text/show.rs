//! `show` and `blame`: where one boot's time went.

use cloudlens_core::report::{Boot, Outcome, Step};

use super::boots::{instance, remarks};
use super::line::{Line, Tone};
use super::page::{Citation, GUTTER, INDENT, Page, align, column_widths, with_titles};
use super::story;
use crate::terminal;
use crate::timeline::{self, Kind, Row};
use crate::units::{date_and_time, duration, duration_or_blank, spoken};

const MAX_WARNINGS: usize = 8;
const MAX_SLOW_STEPS: usize = 10;
const MAX_NAME_WIDTH: usize = 32;
const MAX_BRIEF_DETAIL: usize = 14;
/// The first column to go on a narrow terminal, after the bars.
const START_COLUMN: usize = 1;
const BAR_WIDTHS: std::ops::RangeInclusive<usize> = 8..=40;

pub fn show(page: &mut Page, boot: &Boot, total: usize) {
    header(page, boot, total);
    page.space();
    waterfall(page, &timeline::rows(boot, page.verbose));
    if !boot.warnings.is_empty() {
        page.heading("cloud-init warned:");
        let (shown, rest) = page.cut(&boot.warnings, MAX_WARNINGS);
        let rows: Vec<Citation> = shown.iter().map(|warning| story::cite(&warning.level, &warning.at)).collect();
        page.citations(&rows);
        page.left_out(INDENT, rest, "more warnings");
    }
}

fn header(page: &mut Page, boot: &Boot, total: usize) {
    let summary = &boot.summary;
    let started = summary.started.map(|time| format!(", {} UTC", date_and_time(time))).unwrap_or_default();
    page.prose(0, &Line::new(Tone::Strong, format!("Boot {} of {total}{started}", summary.number)));
    page.prose(0, &remarks(summary));
    let facts = [
        instance(summary).map(|instance| format!("instance {instance}")),
        summary.datasource.clone(),
        summary.version.as_ref().map(|version| format!("cloud-init {version}")),
        summary.cache.as_ref().map(|cache| format!("cache {cache}")),
    ];
    page.prose(0, &Line::quiet(facts.into_iter().flatten().collect::<Vec<_>>().join(", ")));
    let waited = timeline::waited(boot);
    let worked: f64 = boot.stages.iter().filter_map(|span| span.seconds).sum();
    if waited > 0.0 {
        // All in one unit, so that rounding cannot spoil the sum.
        let [worked, waited] = [worked, waited].map(|seconds| (seconds * 1000.0).round() / 1000.0);
        let sum = format!("{:.3} s = {worked:.3} s in cloud-init + {waited:.3} s between its stages", worked + waited);
        page.prose(0, &Line::plain(sum));
    } else if let Some(seconds) = summary.seconds {
        page.prose(0, &Line::plain(format!("{} in all", duration(seconds))));
    }
}

fn waterfall(page: &mut Page, rows: &[Row]) {
    let cells = rows.iter().map(cells).collect();
    let cells = with_titles(&["STEP", "START", "TOOK", "CLOUD-INIT", "CONFIG"], cells);
    let mut widths = column_widths(&cells);
    widths[0] = widths[0].min(MAX_NAME_WIDTH);
    if align(&cells[0], &widths, &[]).width() > page.width + GUTTER {
        widths[START_COLUMN] = 0;
    }
    let titles = align(&cells[0], &widths, &[1, 2]);
    let bar_width = page.width.saturating_sub(titles.width()).min(*BAR_WIDTHS.end());
    let extent = timeline::extent(rows);
    let scale = (BAR_WIDTHS.contains(&bar_width) && extent > 0.0).then(|| Scale::new(extent, bar_width));
    page.line(0, &titles);
    for (row, cells) in rows.iter().zip(&cells[1..]) {
        if row.kind == Kind::Fold {
            page.line(INDENT, &Line::quiet(&row.name));
            continue;
        }
        let mut cells = cells.clone();
        if cells[0].width() > widths[0] {
            page.line(0, &std::mem::take(&mut cells[0]));
        }
        let bar = scale.as_ref().map(|scale| scale.bar(row)).unwrap_or_default();
        page.line(0, &align(&cells, &widths, &[1, 2]).join(&bar));
        if let Some(detail) = row.detail.filter(|_| brief_detail(row).is_none()) {
            let detail = Line::quiet(detail);
            let room = 2 * page.width - 6 * INDENT;
            page.prose(2 * INDENT, &if page.verbose { detail } else { detail.shorten(room) });
        }
    }
}

fn cells(row: &Row) -> Vec<Line> {
    let name = match row.kind {
        Kind::Fold => return Vec::new(),
        Kind::Stage => Line::new(Tone::Strong, &row.name),
        Kind::Wait => Line::quiet(&row.name),
        Kind::Step => Line::spaces(INDENT).and(Tone::Plain, &row.name),
    };
    let intent = row.intent.map(|intent| {
        Line::new(intent, if intent.is_lost() { intent.as_str().to_uppercase() } else { intent.to_string() })
    });
    let outcome = row.outcome.map(|outcome| Line::new(outcome, spoken(outcome))).unwrap_or_default();
    vec![
        name,
        Line::quiet(row.start.map(|start| format!("{start:.3}")).unwrap_or_default()),
        Line::plain(duration_or_blank(row.seconds)),
        outcome.and(Tone::Quiet, brief_detail(row).map(|detail| format!(": {detail}")).unwrap_or_default()),
        intent.unwrap_or_default(),
    ]
}

/// A detail that fits beside the outcome, such as a cache decision.
fn brief_detail<'a>(row: &Row<'a>) -> Option<&'a str> {
    row.detail.filter(|detail| row.outcome == Some(Outcome::Ran) && detail.len() <= MAX_BRIEF_DETAIL)
}

struct Scale {
    cells_per_second: f64,
    width: usize,
    ascii: bool,
}

impl Scale {
    fn new(extent: f64, width: usize) -> Self {
        Self { cells_per_second: width as f64 / extent, width, ascii: terminal::needs_ascii() }
    }

    fn bar(&self, row: &Row) -> Line {
        let Some(start) = row.start else { return Line::default() };
        let first = ((start * self.cells_per_second) as usize).min(self.width - 1);
        let length = (row.seconds.unwrap_or_default() * self.cells_per_second).round() as usize;
        let (tone, unicode, ascii) = match row.kind {
            Kind::Stage => (Tone::Strong, "━", "="),
            Kind::Wait => (Tone::Quiet, "┄", "-"),
            _ if row.intent.is_some_and(|intent| intent.is_lost()) => (Tone::Bad, "!", "!"),
            _ if row.outcome == Some(Outcome::PreviouslyRan) => (Tone::Quiet, "·", "."),
            _ => (Tone::Command, "■", "#"),
        };
        let mark = if self.ascii { ascii } else { unicode };
        Line::spaces(first).and(tone, mark.repeat(length.clamp(1, self.width - first)))
    }
}

pub fn blame(page: &mut Page, boot: &Boot, slowest_first: &[&Step], total: usize) {
    header(page, boot, total);
    page.space();
    if slowest_first.is_empty() {
        return page.prose(0, &Line::plain("The log gives no durations for this boot."));
    }
    let (shown, rest) = page.cut(slowest_first, MAX_SLOW_STEPS);
    let row = |step: &&Step| {
        let share = step.seconds.zip(boot.summary.seconds.filter(|&all| all > 0.0)).map(|(part, all)| part / all);
        let mut name = Line::plain(&step.name);
        if step.outcome != Outcome::Ran {
            name = name.and(step.outcome, format!(" ({})", spoken(step.outcome)));
        }
        vec![
            Line::plain(duration_or_blank(step.seconds)),
            Line::quiet(share.map(|share| format!("{:.0}%", share * 100.0)).unwrap_or_default()),
            Line::quiet(step.stage.map_or("", |stage| stage.as_str())),
            name,
        ]
    };
    page.table(INDENT, &with_titles(&["TOOK", "SHARE", "STAGE", "STEP"], shown.iter().map(row).collect()), &[0, 1]);
    page.left_out(INDENT, rest, "faster steps");
}
