//! `get --problems --watch`: redrawn in place on a terminal, and elsewhere only what has changed.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Report, write_entry};
use crate::model::state::State;
use crate::model::time::Time;
use crate::monitor::problems::{Problem, Root};
use crate::output::terminal::{self, Screen, paragraph};
use crate::text::display::printable_json;

const CLEAR_SCREEN: &str = "\x1b[H\x1b[J";

/// What of a problem is worth telling again when it changes. Messages and ages change all the time.
#[derive(PartialEq)]
struct Gist {
    state: State,
    word: String,
}

/// Prints one report after another.
pub(crate) struct Updates {
    is_json: bool,
    /// The problems of the last report by the names of their objects, and whether it saw everything.
    told: Option<(BTreeMap<String, Gist>, bool)>,
}

impl Updates {
    pub fn new(is_json: bool) -> Self {
        Self { is_json, told: None }
    }

    /// Returns whether anybody still reads the output.
    pub fn print(&mut self, report: &Report, now: Time) -> anyhow::Result<bool> {
        let gist =
            |problem: &Problem| Gist { state: problem.item.assessment.state(), word: problem.item.word().to_owned() };
        let gists = BTreeMap::from_iter(report.problems.items.iter().map(|problem| (name(problem), gist(problem))));
        let present = (gists, report.errors.is_empty());
        let screen = Screen::of(&io::stdout()).filter(|_| !self.is_json);
        if screen.is_none() && self.told.as_ref() == Some(&present) {
            return Ok(true);
        }
        let mut is_read = true;
        terminal::print(|out| {
            let written = match screen {
                _ if self.is_json => writeln!(out, "{}", printable_json(serde_json::to_string(report)?)),
                Some(screen) => draw(out, report, now, screen),
                None => self.log(out, report, &present.0, now),
            };
            let flushed = written.and_then(|()| out.flush());
            is_read = flushed.is_ok();
            flushed
        })?;
        self.told = Some(present);
        Ok(is_read)
    }

    fn log(&self, out: &mut dyn Write, report: &Report, present: &BTreeMap<String, Gist>, now: Time) -> io::Result<()> {
        let nothing = BTreeMap::new();
        let told = self.told.as_ref().map_or(&nothing, |(told, _)| told);
        write_head(out, report, now)?;
        let is_news = |problem: &Problem| told.get(&name(problem)) != present.get(&name(problem));
        for entry in report.problems.root_causes() {
            if matches!(entry.root, Root::Problem(root) if is_news(root)) || entry.affected.iter().copied().any(is_news)
            {
                write_entry(out, &entry)?;
            }
        }
        for gone in told.keys().filter(|name| !present.contains_key(*name)) {
            paragraph(out, 0, &format!("{gone}: no longer listed"))?;
        }
        writeln!(out)
    }
}

fn name(problem: &Problem) -> String {
    problem.item.assessment.object.to_string()
}

fn write_head(out: &mut dyn Write, report: &Report, now: Time) -> io::Result<()> {
    paragraph(out, 0, &format!("[{now}] {}", report.summary()))?;
    report.errors.iter().try_for_each(|error| paragraph(out, 0, &format!("error: {error}")))
}

/// The worst problems come first, so what does not fit is cut at the end.
fn draw(out: &mut dyn Write, report: &Report, now: Time, screen: Screen) -> io::Result<()> {
    let mut text = Vec::new();
    write_head(&mut text, report, now)?;
    for entry in report.problems.root_causes() {
        writeln!(text)?;
        write_entry(&mut text, &entry)?;
    }
    let text = String::from_utf8_lossy(&text);
    let room = screen.height.saturating_sub(2).max(1);
    // The stream of `out` drops escape codes where colours are not wanted.
    io::stdout().write_all(CLEAR_SCREEN.as_bytes())?;
    text.lines().take(room).try_for_each(|line| writeln!(out, "{line}"))?;
    match text.lines().count().saturating_sub(room) {
        0 => Ok(()),
        more => writeln!(out, "... and {more} more lines"),
    }
}
