//! Markdown for the summary of a CI job. Text from objects stays text.

use std::fmt::Display;
use std::io::{self, Write};

use crate::text::display::clipped;

const CELL_BYTES: usize = 1024;
/// The characters that start markup, HTML, a formula, a mention or a reference to an issue.
const SPECIAL: &str = "\\`*_[]<>&|~$!#@";

/// `text` on one line, with nothing in it that a renderer would act on.
pub(crate) fn escaped(text: impl Display) -> String {
    let mut safe = String::new();
    for c in clipped(&text.to_string(), CELL_BYTES).chars() {
        if SPECIAL.contains(c) {
            safe.push('\\');
        }
        safe.push(c);
    }
    // A bare address becomes a link.
    safe.replace("://", "\\://").replace("www.", "www\\.")
}

pub(crate) fn heading(out: &mut dyn Write, text: impl Display) -> io::Result<()> {
    writeln!(out, "### {}\n", escaped(text))
}

/// Starts a table.
pub(crate) fn headings(out: &mut dyn Write, headings: &[&str]) -> io::Result<()> {
    writeln!(out, "| {} |\n|{}", headings.join(" | "), "---|".repeat(headings.len()))
}

pub(crate) fn row(out: &mut dyn Write, cells: &[&dyn Display]) -> io::Result<()> {
    writeln!(out, "| {} |", Vec::from_iter(cells.iter().map(escaped)).join(" | "))
}

/// A paragraph for each, after an empty line.
pub(crate) fn errors(out: &mut dyn Write, errors: &[impl Display]) -> io::Result<()> {
    errors.iter().try_for_each(|error| writeln!(out, "\n**Error:** {}", escaped(error)))
}

/// Lines as they are. Unlike a fence, an indent cannot be ended by what a line holds.
pub(crate) fn verbatim(out: &mut dyn Write, lines: &[String]) -> io::Result<()> {
    lines.iter().try_for_each(|line| writeln!(out, "    {line}"))
}
