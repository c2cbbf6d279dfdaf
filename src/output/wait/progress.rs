//! Progress on stderr: redrawn in place on a terminal, and a line for each change elsewhere.

use std::collections::HashSet;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use super::label;
use crate::derive::wait::Decision;
use crate::monitor::wait::TargetStatus;
use crate::output::terminal::{self, Screen};
use crate::text::display::printable;
use crate::text::duration;

pub(crate) struct Progress {
    started: Instant,
    /// How many rows the last drawing took.
    rows: usize,
    lines: HashSet<String>,
    notes: terminal::Notes,
}

impl Progress {
    pub fn new(started: Instant) -> Self {
        Self { started, rows: 0, lines: HashSet::new(), notes: terminal::Notes::default() }
    }

    /// Says each thing once.
    pub fn note(&mut self, text: &str) {
        if self.notes.is_new(text) {
            self.clear();
            self.notes.tell(text);
        }
    }

    pub fn show(&mut self, statuses: &[TargetStatus]) {
        let elapsed = self.started.elapsed();
        match Screen::of(&io::stderr()) {
            Some(screen) => self.draw(statuses, elapsed, screen),
            None => self.log(statuses, elapsed),
        }
    }

    pub fn clear(&mut self) {
        if self.rows > 0 {
            write(&format!("\x1b[{}A\x1b[J", std::mem::take(&mut self.rows)));
        }
    }

    fn log(&mut self, statuses: &[TargetStatus], elapsed: Duration) {
        let lines: Vec<_> = statuses.iter().map(line).collect();
        for new in lines.iter().filter(|line| !self.lines.contains(*line)) {
            write(&format!("[{}] {new}\n", duration::display(elapsed)));
        }
        self.lines = lines.into_iter().collect();
    }

    fn draw(&mut self, statuses: &[TargetStatus], elapsed: Duration, Screen { width, height }: Screen) {
        let open: Vec<_> = statuses.iter().filter(|status| status.decision != Decision::Pass).collect();
        let mut text = format!("waiting for {} of {} ({})", open.len(), statuses.len(), duration::display(elapsed));
        for status in open {
            text += &format!("\n{}", line(status));
        }
        // Rows that the terminal wraps or scrolls away could not be erased.
        let mut rows = textwrap::wrap(&text, textwrap::Options::new(width).subsequent_indent("  "));
        rows.truncate(height.saturating_sub(1).max(1));
        self.clear();
        write(&format!("{}\n", rows.join("\n")));
        self.rows = rows.len();
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}

fn line(status: &TargetStatus) -> String {
    let mut text = format!("{}: {}: {}", status.item.assessment.object, label(status), status.why());
    if let Some(grace) = status.grace {
        text += &format!("; this fails if it lasts {}", duration::display(grace));
    }
    printable(&text)
}

fn write(text: &str) {
    // With stderr closed there is nobody left to tell.
    let _ = io::stderr().write_all(text.as_bytes());
}
