//! Lines of a log or a config file, as the Log view and the excerpts under other views show them.

use cloudlens_core::report::Evidence;
use cloudlens_core::{LogLevel, LogText};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::Context;
use crate::widgets::cursor::Cursor;
use crate::widgets::page::Page;
use crate::widgets::pane::Pane;
use crate::widgets::{format, text, theme};

/// How the lines of a file are cut down to the screen.
#[derive(Clone, Copy, Default)]
pub(super) struct Trim {
    /// Keep the date and the origin of each record.
    pub raw: bool,
    /// How many characters have been scrolled off to the left.
    pub skip: usize,
}

/// The height of an excerpt under a view: none on a low screen.
pub(super) fn height(area: Rect) -> usize {
    match area.height {
        ..27 => 0,
        27..35 => 3,
        _ => 5,
    }
}

/// Draws the lines around some evidence.
pub(super) fn draw(evidence: Option<&Evidence>, context: Context<'_>, area: Rect, buffer: &mut Buffer) {
    let inside = Pane::new(&evidence.map_or("Evidence".to_owned(), format::place)).draw(area, buffer);
    if inside.is_empty() || !context.warm {
        return;
    }
    let open = |evidence: &Evidence| Some((evidence.line? as usize, context.store.text(&evidence.path).ok()?));
    let Some((number, file)) = evidence.and_then(open) else {
        let mut page = Page::inside(area.width);
        page.paragraph(evidence.map_or("The selected row cites no line.", |evidence| &evidence.text), theme::MUTED);
        return page.draw(inside, buffer);
    };
    let height = usize::from(inside.height);
    let first = number.saturating_sub(height / 2).min((file.len() + 1).saturating_sub(height)).max(1);
    let mut cursor = Cursor::default();
    cursor.set_len(height.min(file.len()));
    cursor.select(number.saturating_sub(first));
    let width = usize::from(inside.width);
    cursor.draw(inside, buffer, Some(theme::STRONG), |row| line(&file, first + row, Trim::default(), width));
}

/// One numbered line, for a pane whose inside has this width.
pub(super) fn line(file: &LogText, number: usize, trim: Trim, width: usize) -> Line<'static> {
    let whole = file.line(number).unwrap_or_default();
    let digits = file.len().max(1).ilog10() as usize + 1;
    let mut line = Line::from(text::span(&format!("{number:>digits$}  "), theme::MUTED));
    let level = file.level(number);
    let message = match split_record(&whole).filter(|_| !trim.raw) {
        Some((time, word, message)) => {
            line.push_span(text::span(&format!("{time}  "), theme::MUTED));
            if level > LogLevel::Debug {
                line.push_span(text::span(&format!("{word} "), style(level).bold()));
            }
            message
        }
        None => &whole,
    };
    let shown: String = message.chars().skip(trim.skip).take(width * 2).collect();
    line.push_span(text::span(&text::clip(&shown, width.saturating_sub(line.width() + 3)), style(level)));
    line
}

pub(super) fn style(level: LogLevel) -> Style {
    match level {
        LogLevel::Error => theme::BAD,
        LogLevel::Warning => theme::CAUTION,
        _ => theme::PLAIN,
    }
}

/// The time, level and message of `2024-05-01 10:00:00,123 - stages.py[DEBUG]: message`, whose prefix would take
/// more than half of 80 columns.
fn split_record(line: &str) -> Option<(&str, &str, &str)> {
    let (prefix, message) = line.split_once("]: ")?;
    let (stamp, origin) = prefix.split_once(" - ")?;
    let (date, time) = stamp.split_once(' ')?;
    let is_date = date.len() == 10 && date.starts_with(|first: char| first.is_ascii_digit());
    is_date.then_some((time, origin.rsplit_once('[')?.1, message))
}
