//! Takes the terminal over, and gives it back however the program ends.

use std::io::{self, BufWriter, Stdout};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{panic, thread};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableMouseCapture, EnableMouseCapture};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect, Size};
use ratatui::{Terminal, TerminalOptions, Viewport};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

static TAKEN: AtomicBool = AtomicBool::new(false);

/// The terminal, in raw mode and on its alternate screen until this is dropped.
pub(crate) struct Screen {
    /// Made again, on a cleared screen, whenever it is missing or of the wrong size.
    canvas: Option<(Size, Terminal<CrosstermBackend<BufWriter<Stdout>>>)>,
}

impl Screen {
    pub(crate) fn take(mouse: bool) -> io::Result<Self> {
        static HOOKS: Once = Once::new();
        let mut hooked = Ok(());
        HOOKS.call_once(|| hooked = install_hooks());
        hooked?;
        // The caller has decided on colour. Left alone, crossterm would consult NO_COLOR and reset bold along with it.
        crossterm::style::force_color_output(true);
        let screen = Self { canvas: None };
        enter(mouse)?;
        Ok(screen)
    }

    /// A serial line reports 0x0 until someone runs `stty` or `resize`.
    pub(crate) fn size() -> Size {
        match terminal::window_size() {
            Ok(size) if size.columns > 0 && size.rows > 0 => Size::new(size.columns, size.rows),
            _ => Size::new(80, 24),
        }
    }

    pub(crate) fn draw(&mut self, size: Size, paint: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        // The lock keeps a signal's restore from landing in the middle of a frame.
        let _stdout = io::stdout().lock();
        if !TAKEN.load(Ordering::SeqCst) {
            return Ok(());
        }
        let canvas = match self.canvas.take().filter(|(drawn, _)| *drawn == size) {
            Some((_, canvas)) => canvas,
            None => {
                execute!(io::stdout(), Clear(ClearType::All))?;
                let viewport = Viewport::Fixed(Rect::from((Position::ORIGIN, size)));
                Terminal::with_options(
                    CrosstermBackend::new(BufWriter::new(io::stdout())),
                    TerminalOptions { viewport },
                )?
            }
        };
        self.canvas.insert((size, canvas)).1.draw(|frame| paint(frame.buffer_mut())).map(drop)
    }

    /// Makes the next draw paint every cell.
    pub(crate) fn forget(&mut self) {
        self.canvas = None;
    }

    /// Stops the process as Ctrl-Z does in a cooked terminal, and returns when it is continued.
    pub(crate) fn suspend(&mut self, mouse: bool) -> io::Result<()> {
        self.forget();
        restore();
        low_level::raise(SIGTSTP)?;
        enter(mouse)
    }

    /// Takes the terminal again if a panic gave it back and was then caught.
    pub(crate) fn reclaim(&mut self, mouse: bool) -> io::Result<()> {
        if TAKEN.load(Ordering::SeqCst) {
            return Ok(());
        }
        self.forget();
        enter(mouse)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

pub(crate) fn capture_mouse(on: bool) -> io::Result<()> {
    if on { execute!(io::stdout(), EnableMouseCapture) } else { execute!(io::stdout(), DisableMouseCapture) }
}

/// Copies with OSC 52, which also works over SSH.
pub(crate) fn copy(text: &str) -> io::Result<()> {
    execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
}

fn enter(mouse: bool) -> io::Result<()> {
    let _stdout = io::stdout().lock();
    terminal::enable_raw_mode()?;
    TAKEN.store(true, Ordering::SeqCst);
    execute!(io::stdout(), EnterAlternateScreen)?;
    if mouse { capture_mouse(true) } else { Ok(()) }
}

/// Errors are dropped: the terminal may be gone, and there is nowhere left to report them.
fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        // A console with no alternate screen keeps the picture, so the prompt has to start below it.
        let bottom = cursor::MoveTo(0, Screen::size().height - 1);
        let _ = execute!(io::stdout(), DisableMouseCapture, bottom, Clear(ClearType::CurrentLine));
        let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

fn install_hooks() -> io::Result<()> {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        restore();
        report(info);
    }));
    // A thread, not a flag for the loop to poll: a signal must also end a reload that is stuck on a dead mount.
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGQUIT, SIGHUP])?;
    thread::Builder::new().name("signals".into()).spawn(move || {
        for signal in signals.forever() {
            let _stdout = io::stdout().lock();
            restore();
            let _ = low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}
