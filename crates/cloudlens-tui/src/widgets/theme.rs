//! Styles. They keep the terminal's own foreground and background and use only its ANSI colours, so that they suit
//! light and dark schemes alike.

use cloudlens_core::report::{Intent, Outcome, Severity};
use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::Options;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const MUTED: Style = Style::new().dim();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const ACCENT: Style = Style::new().cyan();
pub(crate) const TITLE: Style = ACCENT.bold().not_dim();
pub(crate) const KEY: Style = TITLE;
pub(crate) const COMMAND: Style = GOOD.bold();
pub(crate) const GOOD: Style = Style::new().green();
pub(crate) const CAUTION: Style = Style::new().yellow();
pub(crate) const BAD: Style = Style::new().red().bold();
pub(crate) const NOTICE: Style = TITLE.reversed();
pub(crate) const SELECTED: Style = Style::new().fg(Color::Reset).reversed().not_dim();
pub(crate) const MATCH: Style = CAUTION.reversed().underlined().not_dim();

pub(crate) fn intent(intent: Intent) -> Style {
    match intent {
        lost if lost.is_lost() => BAD,
        Intent::Applied => GOOD,
        Intent::Pending => CAUTION,
        Intent::None => MUTED,
        _ => PLAIN,
    }
}

pub(crate) fn outcome(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Ran => PLAIN,
        Outcome::Failed | Outcome::Interrupted => BAD,
        _ => MUTED,
    }
}

pub(crate) fn severity(severity: Severity) -> Style {
    match severity {
        Severity::Error => BAD,
        Severity::Warning => CAUTION.bold(),
        _ => ACCENT,
    }
}

/// Takes out of a finished frame what the terminal cannot show. Done here, it cannot be forgotten by a panel.
pub(crate) fn adapt(buffer: &mut Buffer, options: &Options) {
    for cell in &mut buffer.content {
        if !options.colour {
            cell.fg = Color::Reset;
        }
        if options.ascii && !cell.symbol().is_ascii() {
            cell.set_char(ascii(cell.symbol().chars().next().unwrap_or(' ')));
        }
        // Terminals disagree on which of the two wins.
        if cell.modifier.contains(Modifier::BOLD) {
            cell.modifier.remove(Modifier::DIM);
        }
    }
}

fn ascii(symbol: char) -> char {
    match symbol {
        '─' | '╌' => '-',
        '│' => '|',
        '━' => '=',
        '█' | '┃' => '#',
        '●' => 'o',
        '·' => '.',
        '…' => '~',
        '␛' => '^',
        '\u{2500}'..='\u{257f}' => '+',
        _ => '?',
    }
}
