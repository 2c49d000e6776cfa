//! Prints a screen of the interface as SVG. `screenshots/make.sh` runs it.
//!
//! `screenshot SOURCE COLUMNSxROWS dark|light [KEY...]`

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;

use cloudlens_core::Analysis;
use cloudlens_input::Input;
use cloudlens_tui::{Headless, Options};
use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

const USAGE: &str = "usage: screenshot SOURCE COLUMNSxROWS dark|light [KEY...]";

/// A cell of DejaVu Sans Mono at 18 pixels.
const WIDTH: u16 = 11;
const HEIGHT: u16 = 22;
const MARGIN: u16 = 16;

/// A terminal's colour scheme.
struct Scheme {
    background: &'static str,
    foreground: &'static str,
    red: &'static str,
    green: &'static str,
    yellow: &'static str,
    cyan: &'static str,
}

const DARK: Scheme = Scheme {
    background: "#15181e",
    foreground: "#d9dde4",
    red: "#ff7b72",
    green: "#7fd18b",
    yellow: "#e8c164",
    cyan: "#62c6dc",
};

const LIGHT: Scheme = Scheme {
    background: "#fbfbf9",
    foreground: "#22262c",
    red: "#c4232d",
    green: "#1c7a36",
    yellow: "#946200",
    cyan: "#0b7285",
};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [source, size, scheme, keys @ ..] = arguments.as_slice() else { return Err(USAGE.into()) };
    let (columns, rows) = size.split_once('x').ok_or(USAGE)?;
    let analysis = Analysis::new(Input::open(Path::new(source), &Default::default())?, &Default::default())?;
    let mut screen = Headless::first_frame(analysis, &Options::default(), columns.parse()?, rows.parse()?).warm_up();
    let scheme = if scheme == "light" { &LIGHT } else { &DARK };
    Ok(write_svg(&mut io::stdout().lock(), screen.press(&keys.join(" ")).buffer(), scheme)?)
}

fn write_svg(out: &mut impl Write, buffer: &Buffer, scheme: &Scheme) -> io::Result<()> {
    let (width, height) = (buffer.area.width * WIDTH + 2 * MARGIN, buffer.area.height * HEIGHT + 2 * MARGIN);
    writeln!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">"#)?;
    writeln!(out, r#"<rect width="100%" height="100%" rx="10" fill="{}"/>"#, scheme.background)?;
    writeln!(out, r#"<g font-family="DejaVu Sans Mono" font-size="18" shape-rendering="crispEdges">"#)?;
    for (place, cell) in buffer.area.positions().zip(&buffer.content) {
        write!(out, r#"<g transform="translate({} {})">"#, place.x * WIDTH + MARGIN, place.y * HEIGHT + MARGIN)?;
        write_cell(out, cell, scheme)?;
        writeln!(out, "</g>")?;
    }
    writeln!(out, "</g></svg>")
}

fn write_cell(out: &mut impl Write, cell: &Cell, scheme: &Scheme) -> io::Result<()> {
    let mut ink = match cell.fg {
        Color::Red => scheme.red,
        Color::Green => scheme.green,
        Color::Yellow => scheme.yellow,
        Color::Cyan => scheme.cyan,
        _ => scheme.foreground,
    };
    if cell.modifier.contains(Modifier::REVERSED) {
        write!(out, r#"<rect width="{WIDTH}" height="{HEIGHT}" fill="{ink}"/>"#)?;
        ink = scheme.background;
    }
    let opacity = if cell.modifier.contains(Modifier::DIM) { 0.58 } else { 1.0 };
    let paint = format!(r#"fill="{ink}" fill-opacity="{opacity}""#);
    if let Some(outline) = shape(cell.symbol()) {
        return write!(out, r#"<path d="{outline}" {paint}/>"#);
    }
    let weight = if cell.modifier.contains(Modifier::BOLD) { "bold" } else { "normal" };
    let text = cell.symbol().replace('&', "&amp;").replace('<', "&lt;");
    write!(out, r#"<text y="17" font-weight="{weight}" {paint}>{text}</text>"#)
}

/// Terminals draw lines and blocks themselves, so that they join; a font's glyphs leave seams.
fn shape(symbol: &str) -> Option<String> {
    let arms = [
        ("─┐┘┤┬┴┼", "M0 11h6v1H0z"),
        ("─┌└├┬┴┼", "M5 11h6v1H5z"),
        ("│└┘├┤┴┼", "M5 0h1v12H5z"),
        ("│┌┐├┤┬┼", "M5 11h1v11H5z"),
    ];
    let blocks = [("█", "M0 0h11v22H0z"), ("━", "M0 10h11v3H0z"), ("┃", "M4 0h3v22H4z")];
    let parts = arms.into_iter().chain(blocks).filter(|(symbols, _)| symbols.contains(symbol));
    Some(parts.map(|(_, outline)| outline).collect::<String>()).filter(|outline| !outline.is_empty())
}
