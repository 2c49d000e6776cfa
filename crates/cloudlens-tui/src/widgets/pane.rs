//! Boxes that share their borders.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect, Spacing};
use ratatui::style::Style;
use ratatui::symbols::merge::MergeStrategy;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Widget};

use super::{text, theme};

/// A titled box. Draw panes from top to bottom, since each title lies on the border of the pane above.
pub(crate) struct Pane<'a> {
    title: &'a str,
    style: Style,
    aside: &'a str,
}

impl<'a> Pane<'a> {
    pub(crate) fn new(title: &'a str) -> Self {
        Self { title, style: theme::TITLE, aside: "" }
    }

    pub(crate) fn style(self, style: Style) -> Self {
        Self { style: style.bold().not_dim(), ..self }
    }

    /// A remark at the right of the top border, if there is room.
    pub(crate) fn aside(self, aside: &'a str) -> Self {
        Self { aside, ..self }
    }

    /// Returns the inside.
    pub(crate) fn draw(self, area: Rect, buffer: &mut Buffer) -> Rect {
        if area.height < 2 {
            return Rect { height: 0, ..area };
        }
        let room = usize::from(area.width).saturating_sub(4);
        let title = text::clip(self.title, room);
        let aside = text::span(&format!(" {} ", self.aside), theme::MUTED);
        let mut block = Block::bordered().border_style(theme::MUTED).merge_borders(MergeStrategy::Exact);
        if !self.aside.is_empty() && text::width(&title) + aside.width() < room {
            block = block.title(Line::from(aside).right_aligned());
        }
        let block = block.title(Span::styled(format!(" {title} "), self.style));
        let inside = block.inner(area);
        block.render(area, buffer);
        inside
    }
}

/// Stacks panes with these inside heights. The one with none takes what is left; one of height 0 is left out.
pub(crate) fn stack<const N: usize>(area: Rect, heights: [Option<usize>; N]) -> [Rect; N] {
    let fixed: usize = heights.iter().flatten().filter(|&&height| height > 0).map(|height| height + 1).sum();
    let rest = usize::from(area.height).saturating_sub(fixed + 2);
    let mut y = area.y;
    heights.map(|height| {
        let outside = if height == Some(0) { 0 } else { height.unwrap_or(rest) as u16 + 2 };
        let pane = Rect { y, height: outside, ..area }.intersection(area);
        y += outside.saturating_sub(1);
        pane
    })
}

/// Splits off a pane of this width at the right.
pub(crate) fn beside(area: Rect, width: u16) -> [Rect; 2] {
    Layout::horizontal([Constraint::Fill(1), Constraint::Length(width)]).spacing(Spacing::Overlap(1)).areas(area)
}

/// How many lines a pane under a list may take: this many, or none on a low screen.
pub(crate) fn spare(area: Rect, lines: usize) -> Option<usize> {
    Some(if usize::from(area.height) < lines + 10 { 0 } else { lines })
}

/// Puts a line of column names above a list, and returns the rest.
pub(crate) fn column_names(line: Line<'_>, area: Rect, buffer: &mut Buffer) -> Rect {
    let [top, rest] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    line.style(theme::MUTED).render(super::cursor::content(top), buffer);
    rest
}
