//! `scan`: a line per machine, then the causes.

use cloudlens_core::report::Severity;

use super::line::{Line, Tone};
use super::page::{INDENT, Page, align, column_widths, with_titles};
use crate::json::ScanLine;
use crate::scan::Tally;
use crate::units::count;

const STATE_WIDTH: usize = 10;

/// Never wrapped, so that `grep` and `sort` work on it.
pub fn scan_line(page: &mut Page, line: &ScanLine) {
    let (state, story) = match &line.check {
        Some(check) => (Line::new(check.health, check.health.as_str()), check.headline.as_str()),
        None => (Line::new(Tone::Bad, "error"), line.error.as_deref().unwrap_or_default()),
    };
    page.line(0, &state.pad_to(STATE_WIDTH).and(Tone::Strong, &line.source).and(Tone::Plain, format!("  {story}")));
}

pub fn scan_totals(page: &mut Page, tally: &Tally) {
    let mut parts: Vec<String> =
        tally.health.iter().rev().map(|(health, number)| format!("{number} {health}")).collect();
    parts.extend((tally.errors > 0).then(|| format!("{} not analysed", tally.errors)));
    page.line(0, &Line::default());
    page.prose(0, &Line::new(Tone::Strong, format!("{}: {}", count(tally.sources(), "source"), parts.join(", "))));
    let mut causes: Vec<_> = tally.causes.iter().collect();
    causes.sort_by_key(|((_, severity), cause)| (*severity == Severity::Note, std::cmp::Reverse(cause.machines)));
    let rows = causes.iter().map(|((rule, severity), cause)| {
        let severity = Line::new(*severity, severity.as_str());
        vec![Line::plain(cause.machines.to_string()), severity, Line::plain(rule), Line::quiet(&cause.example)]
    });
    if !causes.is_empty() {
        page.space();
        let rows = with_titles(&["MACHINES", "SEVERITY", "CAUSE", "FOR EXAMPLE"], rows.collect());
        let widths = column_widths(&rows);
        for row in &rows {
            page.line(INDENT, &align(row, &widths, &[0]));
        }
    }
}
