//! Turns terminal events into actions.

mod table;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEventKind};
use ratatui::layout::Position;

use crate::action::{Action, Motion, Way};
use crate::app::{App, Mode};
use crate::panels::View;
use table::BINDINGS;

/// Some keys that belong together, with their line in the help and their hint in the footer.
pub(crate) struct Binding {
    pub keys: &'static [(&'static str, Action)],
    pub scope: Scope,
    /// The keys as the footer names them, and what they do; the footer takes hints in the table's order.
    pub hint: Option<(&'static str, &'static str)>,
    pub help: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Every view, and the overlays too.
    Always,
    AllViews,
    Views(&'static [View]),
    Overlay,
    Prompt,
}

/// The bindings that are in force in a view, with no overlay or prompt open.
pub(crate) fn in_view(view: View) -> impl Iterator<Item = &'static Binding> {
    BINDINGS.iter().filter(move |binding| match binding.scope {
        Scope::Always | Scope::AllViews => true,
        Scope::Views(views) => views.contains(&view),
        Scope::Overlay | Scope::Prompt => false,
    })
}

/// The bindings that are in force now.
pub(crate) fn active(app: &App) -> Vec<&'static Binding> {
    let scoped = |scopes: &[Scope]| BINDINGS.iter().filter(|binding| scopes.contains(&binding.scope)).collect();
    match app.mode {
        Mode::Browse => in_view(app.view).collect(),
        Mode::Overlay(_) => scoped(&[Scope::Overlay, Scope::Always]),
        Mode::Prompt(_) => scoped(&[Scope::Prompt]),
    }
}

pub(crate) fn action(app: &App, event: &Event) -> Option<Action> {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => key_action(app, key),
        Event::Mouse(mouse) if !matches!(app.mode, Mode::Prompt(_)) => match mouse.kind {
            MouseEventKind::ScrollUp => Some(Action::Move(Motion::Step(Way::Previous))),
            MouseEventKind::ScrollDown => Some(Action::Move(Motion::Step(Way::Next))),
            MouseEventKind::Down(MouseButton::Left) => Some(Action::Click(Position::new(mouse.column, mouse.row))),
            _ => None,
        },
        _ => None,
    }
}

fn key_action(app: &App, key: &KeyEvent) -> Option<Action> {
    let name = name(key)?;
    let bound = active(app).into_iter().flat_map(|binding| binding.keys).find(|(key, _)| *key == name);
    match (bound, &app.mode, key.code) {
        (Some((_, action)), ..) => Some(*action),
        (None, Mode::Prompt(_), KeyCode::Char(typed)) if !key.modifiers.contains(KeyModifiers::CONTROL) => {
            Some(Action::Type(typed))
        }
        _ => None,
    }
}

const NAMED: [(KeyCode, &str); 15] = [
    (KeyCode::Up, "Up"),
    (KeyCode::Down, "Down"),
    (KeyCode::Left, "Left"),
    (KeyCode::Right, "Right"),
    (KeyCode::PageUp, "PgUp"),
    (KeyCode::PageDown, "PgDn"),
    (KeyCode::Home, "Home"),
    (KeyCode::End, "End"),
    (KeyCode::Enter, "Enter"),
    (KeyCode::Esc, "Esc"),
    (KeyCode::Tab, "Tab"),
    (KeyCode::BackTab, "Shift-Tab"),
    (KeyCode::Backspace, "Backspace"),
    (KeyCode::F(1), "F1"),
    (KeyCode::Char(' '), "Space"),
];

/// A key as the table and the help spell it.
fn name(key: &KeyEvent) -> Option<String> {
    match (NAMED.iter().find(|(code, _)| *code == key.code), key.code) {
        (Some((_, name)), _) => Some((*name).to_owned()),
        (None, KeyCode::Char(letter)) if key.modifiers.contains(KeyModifiers::CONTROL) => {
            Some(format!("Ctrl-{letter}"))
        }
        (None, KeyCode::Char(letter)) => Some(letter.to_string()),
        (None, _) => None,
    }
}

/// The key presses that a word stands for: one for a key's name, otherwise one for each character.
pub(crate) fn presses(word: &str) -> Vec<KeyEvent> {
    if let Some((code, _)) = NAMED.iter().find(|(_, name)| *name == word) {
        return vec![KeyEvent::from(*code)];
    }
    let (letters, modifiers) =
        word.strip_prefix("Ctrl-").map_or((word, KeyModifiers::NONE), |letter| (letter, KeyModifiers::CONTROL));
    letters.chars().map(|letter| KeyEvent::new(KeyCode::Char(letter), modifiers)).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_key_can_be_pressed_and_has_one_meaning_in_a_view() {
        for view in View::ALL {
            let mut seen = HashSet::new();
            for (key, _) in in_view(view).flat_map(|binding| binding.keys) {
                assert!(seen.insert(key), "{key} is bound twice in {view:?}");
                assert_eq!(presses(key).iter().filter_map(name).collect::<Vec<_>>(), [*key]);
            }
        }
    }
}
