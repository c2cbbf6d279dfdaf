//! Writing to the terminal: results on stdout, everything else on stderr, colour only where it is wanted.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::AsFd;

use anstream::AutoStream;
use anstream::adapter::strip_str;
use anstyle::{AnsiColor, Style};
use anyhow::Context;
use unicode_width::UnicodeWidthStr;

use crate::lint::finding::Class;
use crate::text::display::{clipped, printable, printable_json};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const RED: Style = AnsiColor::Red.on_default().bold();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const BLUE: Style = AnsiColor::Blue.on_default().bold();
pub(crate) const PLAIN: Style = Style::new();
pub(crate) const MAX_COMPLAINTS: usize = 20;
const TEXT_WIDTH: usize = 100;
const CELL_BYTES: usize = 400;

#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Clean,
    Findings,
    Trouble,
    Timeout,
    /// Ended by the signal with this number.
    Signal(i32),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Clean => 0,
            Self::Findings => 1,
            Self::Trouble => 2,
            Self::Timeout => 3,
            // As shells report it.
            Self::Signal(number) => u8::try_from(128 + number).unwrap_or(u8::MAX),
        }
    }
}

pub(crate) fn style_of(class: Class) -> Style {
    match class {
        Class::Contradiction => RED,
        Class::Misleading => YELLOW,
    }
}

/// Styles are stripped unless stdout is a terminal and NO_COLOR is unset.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    emit(AutoStream::auto(io::stdout().lock()), write)
}

/// For programs: nothing is styled, so nothing may be stripped.
pub(crate) fn print_raw(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    emit(io::stdout().lock(), write)
}

fn emit(stream: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::new(stream);
    match write(&mut out).and_then(|()| out.flush()) {
        // The reader has what it wanted, as with `| head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

pub(crate) fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let text = printable_json(serde_json::to_string_pretty(value)?);
    print_raw(|out| writeln!(out, "{text}"))
}

fn tell(style: Style, label: &str, text: impl Display) {
    // With stderr closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}: {}", printable(&text.to_string()));
}

pub(crate) fn complain(text: impl Display) {
    tell(RED, "error", text);
}

pub(crate) fn complain_of_all(errors: &[impl Display]) {
    errors.iter().take(MAX_COMPLAINTS).for_each(complain);
    count_unshown(errors.len());
}

/// Ends a series of complaints that was cut at [`MAX_COMPLAINTS`].
pub(crate) fn count_unshown(errors: usize) {
    if errors > MAX_COMPLAINTS {
        complain(format_args!("and {} more; {errors} errors in all", errors - MAX_COMPLAINTS));
    }
}

pub(crate) fn warn(text: impl Display) {
    tell(YELLOW, "warning", text);
}

pub(crate) fn note(text: impl Display) {
    tell(BLUE, "note", text);
}

/// Says each note once.
#[derive(Default)]
pub(crate) struct Notes(HashSet<String>);

impl Notes {
    pub fn is_new(&self, text: &str) -> bool {
        !self.0.contains(text)
    }

    pub fn tell(&mut self, text: &str) {
        if self.0.insert(text.to_owned()) {
            note(text);
        }
    }
}

/// A line on a terminal that counts the objects as they are listed, until it is dropped. Elsewhere it prints nothing.
pub(crate) struct Progress {
    is_shown: bool,
}

impl Progress {
    const CLEAR_LINE: &str = "\r\x1b[K";

    pub fn new() -> Self {
        Self { is_shown: io::stderr().is_terminal() }
    }

    pub fn show(&self, count: usize) {
        if self.is_shown {
            let _ = write!(io::stderr(), "{}listing objects: {count}", Self::CLEAR_LINE);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_shown {
            let _ = write!(io::stderr(), "{}", Self::CLEAR_LINE);
        }
    }
}

/// A cell of a table, safe to print.
pub(crate) struct Cell(String, Style);

pub(crate) fn cell(text: impl Display, style: Style) -> Cell {
    Cell(clipped(&text.to_string(), CELL_BYTES), style)
}

/// Aligned columns as kubectl prints them. The last is not padded.
pub(crate) fn table(out: &mut dyn Write, headings: &[&str], rows: Vec<Vec<Cell>>) -> io::Result<()> {
    let rows: Vec<_> = [headings.iter().map(|heading| cell(heading, BOLD)).collect()].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|it| it.0.width()).max();
    let widths: Vec<_> = (0..headings.len()).map(|column| width(column).unwrap_or(0)).collect();
    for row in &rows {
        for (column, (Cell(text, style), width)) in row.iter().zip(&widths).enumerate() {
            let padding = if column + 1 == row.len() { 0 } else { width - text.width() + 2 };
            write!(out, "{style}{text}{style:#}{}", " ".repeat(padding))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// `text` broken at spaces, with every line after the first indented by `indent`.
pub(crate) fn wrapped(text: &str, indent: usize) -> String {
    textwrap::wrap(text, wrapping(TEXT_WIDTH - indent)).join(&format!("\n{:indent$}", ""))
}

fn wrapping(width: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(width).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation)
}

/// Writes `text` after `indent` spaces. On a terminal it is broken to fit, and goes on two spaces further in.
pub(crate) fn paragraph(out: &mut dyn Write, indent: usize, text: &str) -> io::Result<()> {
    let (first, following) = (" ".repeat(indent), " ".repeat(indent + 2));
    let options = wrapping(stdout_width().unwrap_or(usize::MAX)).initial_indent(&first).subsequent_indent(&following);
    writeln!(out, "{}", textwrap::fill(text, options.break_words(true)))
}

fn stdout_width() -> Option<usize> {
    let of_variable = || std::env::var("COLUMNS").ok()?.parse().ok().filter(|columns| *columns > 0);
    Screen::of(&io::stdout()).map(|screen| screen.width).or_else(of_variable)
}

/// A terminal that can be drawn on.
#[derive(Clone, Copy)]
pub(crate) struct Screen {
    pub width: usize,
    pub height: usize,
}

impl Screen {
    pub fn of(stream: &(impl AsFd + IsTerminal)) -> Option<Self> {
        if !stream.is_terminal() || std::env::var_os("TERM").is_some_and(|name| name == "dumb") {
            return None;
        }
        Some(match rustix::termios::tcgetwinsize(stream) {
            Ok(size) if size.ws_col > 0 && size.ws_row > 0 => {
                Self { width: size.ws_col.into(), height: size.ws_row.into() }
            }
            _ => Self { width: 80, height: 24 },
        })
    }
}

/// What `write` prints, without colours.
pub(crate) fn plain(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<String> {
    let mut styled = Vec::new();
    write(&mut styled)?;
    Ok(strip_str(&String::from_utf8_lossy(&styled)).to_string())
}
