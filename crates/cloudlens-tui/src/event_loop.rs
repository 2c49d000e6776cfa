//! The outer loop: reads events, carries out effects and draws.

use std::io;
use std::time::{Duration, Instant};

use cloudlens_core::Analysis;
use crossterm::event;

use crate::action::Effect;
use crate::app::App;
use crate::terminal::{self, Screen};
use crate::{Options, keys, update, view};

const FOLLOW_INTERVAL: Duration = Duration::from_secs(1);

/// Keys wait during a reload, so a slow source is followed less often: it rests this many times as long as it took.
const REST_PER_RELOAD: u32 = 3;

/// With `use-dev-tty`, crossterm does not look at the terminal at all when it is given no time.
const GLANCE: Duration = Duration::from_millis(1);

pub(crate) fn run(
    analysis: Analysis,
    load: &mut dyn FnMut() -> Result<Analysis, String>,
    options: &Options,
) -> io::Result<()> {
    let mut app = App::new(analysis, options, Screen::size());
    let mut screen = Screen::take(options.mouse)?;
    draw(&mut app, &mut screen)?;
    app.warm_up();
    let mut next_reload = Instant::now() + FOLLOW_INTERVAL;
    loop {
        // Keys that have piled up on a slow line are all taken before the next frame is sent.
        if !event::poll(GLANCE)? {
            draw(&mut app, &mut screen)?;
        }
        if !event::poll(GLANCE)? && app.search_on() {
            continue;
        }
        let patience = next_reload.saturating_duration_since(Instant::now()).max(GLANCE);
        let effect = if app.options.follow && !event::poll(patience)? {
            Some(Effect::Reload)
        } else {
            keys::action(&app, &event::read()?).and_then(|action| update::update(&mut app, action))
        };
        match effect {
            None => {}
            Some(Effect::Quit) => return Ok(()),
            Some(Effect::Copy(text)) => terminal::copy(&text)?,
            Some(Effect::CaptureMouse(on)) => terminal::capture_mouse(on)?,
            Some(Effect::Redraw) => screen.forget(),
            Some(Effect::Suspend) => screen.suspend(app.options.mouse)?,
            Some(Effect::Reload) => {
                let started = Instant::now();
                app.reloaded(load());
                next_reload = Instant::now() + FOLLOW_INTERVAL.max(started.elapsed() * REST_PER_RELOAD);
            }
        }
    }
}

fn draw(app: &mut App, screen: &mut Screen) -> io::Result<()> {
    app.resize(Screen::size());
    screen.reclaim(app.options.mouse)?;
    screen.draw(app.size, |buffer| view::view(app, buffer))
}
