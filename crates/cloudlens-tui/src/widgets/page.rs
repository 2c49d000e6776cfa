//! Prose and evidence, laid out for one width.

use cloudlens_core::report::Evidence;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::{cursor, format, text, theme};
use crate::panels::{Anchor, Focus};

/// The borders, the selection marker and the right margin of a pane.
const FRAME: u16 = 5;

/// From this width on, evidence has its place in a column of its own.
const TWO_COLUMNS: usize = 70;

#[derive(Default)]
pub(crate) struct Page {
    width: usize,
    pub rows: Vec<Row>,
}

#[derive(Default)]
pub(crate) struct Row {
    pub line: Line<'static>,
    /// What Enter opens.
    pub link: Option<Focus>,
    /// What `y` copies.
    pub command: Option<String>,
    /// The section that starts here.
    pub anchor: Option<Anchor>,
}

impl Page {
    /// A page for a pane of this width, borders included.
    pub(crate) fn inside(width: u16) -> Self {
        Self { width: usize::from(width.saturating_sub(FRAME)).max(20), rows: Vec::new() }
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn line(&mut self, line: Line<'static>) {
        self.rows.push(Row { line, ..Row::default() });
    }

    /// A blank line, unless the page is empty or has just had one.
    pub(crate) fn gap(&mut self) {
        if self.rows.last().is_some_and(|row| row.line.width() > 0) {
            self.line(Line::default());
        }
    }

    pub(crate) fn heading(&mut self, heading: &str) {
        self.gap();
        self.paragraph(heading, theme::TITLE);
    }

    pub(crate) fn paragraph(&mut self, text: &str, style: Style) {
        if !text.is_empty() {
            self.labelled(Span::raw(""), text, style);
        }
    }

    /// Text that hangs to the right of a label.
    pub(crate) fn labelled(&mut self, label: Span<'static>, text: &str, style: Style) {
        self.hang(label, text, style, self.width);
    }

    /// Text with the place that shows it, as a link.
    pub(crate) fn cited(&mut self, label: Span<'static>, text: &str, evidence: &Evidence) {
        let place = format::place(evidence);
        let column = (self.width * 2 / 5).min(46);
        let indent = label.width();
        let first = self.rows.len();
        if self.width >= TWO_COLUMNS {
            let left = (self.width - column).min(100);
            self.hang(label, text, theme::PLAIN, left - 2);
            let line = &mut self.rows[first].line;
            let padding = " ".repeat(left.saturating_sub(line.width()));
            line.push_span(Span::styled(padding + &text::clip_start(&place, self.width - left), theme::MUTED));
        } else {
            self.labelled(label, text, theme::PLAIN);
            let place = text::clip_start(&place, self.width.saturating_sub(indent));
            self.line(Span::styled(" ".repeat(indent) + &place, theme::MUTED).into());
        }
        self.rows[first].link = Some(Focus { evidence: Some(evidence.clone()), ..Focus::default() });
    }

    pub(crate) fn command(&mut self, command: &str) {
        let first = self.section(|page| page.labelled(Span::styled("$ ", theme::MUTED), command, theme::COMMAND));
        first.command = Some(command.to_owned());
    }

    /// Writes some rows, and returns the first so that it can be made a link or an anchor.
    pub(crate) fn section(&mut self, write: impl FnOnce(&mut Self)) -> &mut Row {
        let first = self.rows.len();
        write(self);
        if self.rows.len() == first {
            self.line(Line::default());
        }
        &mut self.rows[first]
    }

    /// Draws as much as fits, and ends on an ellipsis if that is not all.
    pub(crate) fn draw(&self, area: Rect, buffer: &mut Buffer) {
        for (row, place) in self.rows.iter().zip(area.rows()) {
            (&row.line).render(cursor::content(place), buffer);
        }
        if self.rows.len() > usize::from(area.height) && !area.is_empty() {
            buffer[(area.right() - 1, area.bottom() - 1)].set_char('…').set_style(theme::TITLE);
        }
    }

    fn hang(&mut self, label: Span<'static>, text: &str, style: Style, width: usize) {
        let indent = label.width();
        let mut label = Some(label);
        for line in text::wrap(text, width.saturating_sub(indent).max(10)) {
            let lead = label.take().unwrap_or_else(|| Span::raw(" ".repeat(indent)));
            self.line(Line::from(vec![lead, Span::styled(line, style)]));
        }
    }
}
