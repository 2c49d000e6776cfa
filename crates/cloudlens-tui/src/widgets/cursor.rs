//! The selected row of a list, and the window of rows around it that gets drawn.

use std::cell::Cell;
use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::theme;
use crate::action::{Action, Motion, Way};

#[derive(Default)]
pub(crate) struct Cursor {
    selected: usize,
    len: usize,
    // Only drawing knows the height of a list, so it leaves these behind for paging and for the mouse.
    top: Cell<usize>,
    area: Cell<Rect>,
}

/// The part of a row that is left after the selection marker and the right margin.
pub(crate) fn content(row: Rect) -> Rect {
    Rect { x: row.x + 2, width: row.width.saturating_sub(3), ..row }
}

impl Cursor {
    pub(crate) fn selected(&self) -> usize {
        self.selected
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn set_len(&mut self, len: usize) {
        self.len = len;
        self.select(self.selected);
    }

    pub(crate) fn select(&mut self, row: usize) {
        self.selected = row.min(self.len.saturating_sub(1));
    }

    /// Selects a row and scrolls it to the top.
    pub(crate) fn scroll_to(&mut self, row: usize) {
        self.select(row);
        self.top.set(self.selected);
    }

    pub(crate) fn set_top(&self, row: usize) {
        self.top.set(row);
    }

    /// The rows that were last drawn.
    pub(crate) fn window(&self) -> Range<usize> {
        self.top.get().min(self.len)..self.len.min(self.top.get() + usize::from(self.area.get().height))
    }

    pub(crate) fn row_at(&self, position: Position) -> Option<usize> {
        let area = self.area.get();
        area.contains(position).then(|| self.top.get() + usize::from(position.y - area.y)).filter(|&row| row < self.len)
    }

    /// Takes a motion or a click, and ignores other actions.
    pub(crate) fn act(&mut self, action: Action) {
        let page = usize::from(self.area.get().height).max(2);
        match action {
            Action::Move(Motion::Step(way)) => self.selected = way.advance(self.selected, 1, self.len),
            Action::Move(Motion::HalfPage(way)) => self.scroll(way, page / 2),
            Action::Move(Motion::Page(way)) => self.scroll(way, page - 1),
            Action::Move(Motion::End(way)) => self.scroll(way, self.len),
            Action::Click(position) => self.selected = self.row_at(position).unwrap_or(self.selected),
            _ => {}
        }
    }

    /// Selects the next row that is a problem, going round at the end.
    pub(crate) fn cycle_problems(&mut self, way: Way, is_problem: impl FnMut(usize) -> bool) -> Result<(), String> {
        self.selected = way.cycle(self.selected, self.len, is_problem).ok_or("No row here shows a problem.")?;
        Ok(())
    }

    /// Draws the rows in view, with `marked` on the selected one, and a scroll bar on the border at their right.
    pub(crate) fn draw<'a>(
        &self,
        area: Rect,
        buffer: &mut Buffer,
        marked: Option<Style>,
        mut line: impl FnMut(usize) -> Line<'a>,
    ) {
        self.area.set(area);
        self.follow_selection(usize::from(area.height));
        for (index, row) in self.window().zip(area.rows()) {
            line(index).render(content(row), buffer);
            if let Some(style) = marked.filter(|_| index == self.selected) {
                Line::from(">").render(row, buffer);
                buffer.set_style(row, style);
            }
        }
        self.draw_scroll_bar(area, buffer);
    }

    fn scroll(&mut self, way: Way, rows: usize) {
        self.selected = way.advance(self.selected, rows, self.len);
        self.top.set(way.advance(self.top.get(), rows, self.len));
    }

    /// A step scrolls just enough to keep a row of context; a jump puts the selection in the middle.
    fn follow_selection(&self, height: usize) {
        let margin = usize::from(height > 2);
        let top = self.top.get();
        let top = if self.selected + 1 < top || self.selected > top + height {
            self.selected.saturating_sub(height / 2)
        } else {
            top.min(self.selected.saturating_sub(margin)).max((self.selected + margin + 1).saturating_sub(height))
        };
        self.top.set(top.min(self.len.saturating_sub(height)));
    }

    fn draw_scroll_bar(&self, area: Rect, buffer: &mut Buffer) {
        let height = usize::from(area.height);
        if self.len <= height || height < 2 {
            return;
        }
        let thumb = (height * height / self.len).max(1);
        let start = self.top.get() * (height - thumb) / (self.len - height);
        for row in area.rows().skip(start).take(thumb) {
            if let Some(cell) = buffer.cell_mut((area.right(), row.y)) {
                cell.set_char('┃').set_style(theme::ACCENT.not_dim());
            }
        }
    }
}
