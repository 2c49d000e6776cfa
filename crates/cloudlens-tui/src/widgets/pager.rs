//! Scrolls through a page, stopping on its links.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::cursor::Cursor;
use super::page::{Page, Row};
use super::theme;
use crate::action::{Action, Motion, Way};
use crate::search::Query;

#[derive(Default)]
pub(crate) struct Pager {
    page: Page,
    pub cursor: Cursor,
}

impl Pager {
    /// Replaces the page, and stays at the same row.
    pub(crate) fn set(&mut self, page: Page) {
        self.cursor.set_len(page.rows.len());
        self.page = page;
    }

    pub(crate) fn rows(&self) -> &[Row] {
        &self.page.rows
    }

    pub(crate) fn selected(&self) -> Option<&Row> {
        self.rows().get(self.cursor.selected())
    }

    pub(crate) fn act(&mut self, action: Action) {
        match action {
            Action::Move(motion) => self.travel(motion),
            other => self.cursor.act(other),
        }
    }

    /// A step goes to the next link in view, and scrolls by a line when there is none.
    pub(crate) fn travel(&mut self, motion: Motion) {
        let Motion::Step(way) = motion else { return self.cursor.act(Action::Move(motion)) };
        let (window, from) = (self.cursor.window(), self.cursor.selected());
        let stop = way.seek(from, self.cursor.len(), |row| is_stop(&self.rows()[row]));
        let edge = match way {
            Way::Previous => window.start.min(from.saturating_sub(1)),
            Way::Next => window.end.saturating_sub(1).max(from + 1),
        };
        self.cursor.select(stop.filter(|row| window.contains(row)).unwrap_or(edge));
    }

    pub(crate) fn find(&self, query: &Query) -> Vec<usize> {
        query.among(self.rows().iter().map(|row| row.line.to_string()))
    }

    pub(crate) fn draw(&self, area: Rect, buffer: &mut Buffer) {
        let marked = self.selected().is_some_and(is_stop).then_some(theme::SELECTED);
        self.cursor.draw(area, buffer, marked, |row| self.rows()[row].line.clone());
    }
}

fn is_stop(row: &Row) -> bool {
    row.link.is_some() || row.command.is_some()
}
