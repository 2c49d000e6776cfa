//! The interface without a terminal, for tests, screenshots and the benchmark.

use cloudlens_core::Analysis;
use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect, Size};

use crate::action::Effect;
use crate::app::App;
use crate::widgets::text;
use crate::{Options, keys, update, view};

/// Takes keys and draws after each, as the real loop does. Not part of the stable API.
pub struct Headless {
    app: App,
    buffer: Buffer,
    /// What was last copied.
    pub clipboard: Option<String>,
    /// Whether a key has asked to quit.
    pub quit: bool,
}

impl Headless {
    /// Draws the very first frame, which comes before any log text is read.
    pub fn first_frame(analysis: Analysis, options: &Options, width: u16, height: u16) -> Self {
        let app = App::new(analysis, options, Size::new(width, height));
        let mut headless = Self { app, buffer: Buffer::default(), clipboard: None, quit: false };
        headless.draw();
        headless
    }

    /// Goes on from the first frame to the one that waits for a key.
    pub fn warm_up(mut self) -> Self {
        self.app.warm_up();
        self.draw();
        self
    }

    /// Presses keys, separated by spaces: a name such as `Enter` or `Ctrl-d`, or characters to type.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.split_whitespace().flat_map(keys::presses) {
            self.handle(&Event::Key(key));
            while self.idle() {}
        }
        self
    }

    /// Presses a key, and leaves what it started to [`idle`](Self::idle).
    pub fn press_only(&mut self, key: &str) {
        keys::presses(key).into_iter().for_each(|key| self.handle(&Event::Key(key)));
    }

    /// Does one slice of the work that goes on between keys, and says whether there was any.
    pub fn idle(&mut self) -> bool {
        let worked = self.app.search_on();
        if worked {
            self.draw();
        }
        worked
    }

    /// Clicks on a cell.
    pub fn click(&mut self, column: u16, row: u16) -> &mut Self {
        let kind = MouseEventKind::Down(MouseButton::Left);
        self.handle(&Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }));
        self
    }

    /// Changes the size of the screen.
    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.app.resize(Size::new(width, height));
        self.draw();
        self
    }

    /// Hands over the result of a reload.
    pub fn reload(&mut self, result: Result<Analysis, String>) -> &mut Self {
        self.app.reloaded(result);
        self.draw();
        self
    }

    /// The last frame.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// The last frame as lines of text.
    pub fn text(&self) -> String {
        let line = |row: Rect| {
            let cells: String = text::visible_cells(&self.buffer, row).map(|(_, symbol)| symbol).collect();
            format!("{}\n", cells.trim_end())
        };
        self.buffer.area.rows().map(line).collect()
    }

    fn handle(&mut self, event: &Event) {
        match keys::action(&self.app, event).and_then(|action| update::update(&mut self.app, action)) {
            Some(Effect::Copy(text)) => self.clipboard = Some(text),
            Some(Effect::Quit) => self.quit = true,
            _ => {}
        }
        self.draw();
    }

    fn draw(&mut self) {
        self.buffer = Buffer::empty(Rect::from((Position::ORIGIN, self.app.size)));
        view::view(&self.app, &mut self.buffer);
    }
}
