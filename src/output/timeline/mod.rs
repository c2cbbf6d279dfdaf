//! An object's history, as text. The JSON form is [`Timeline`] itself.

mod changes;
mod dependents;
mod names;

use std::io::{self, Write};

use anstyle::Style;

use self::names::Names;
use super::table::style_of;
use super::terminal::{self, BOLD, GREEN, PLAIN};
use crate::lint::finding::Finding;
use crate::model::time::Time;
use crate::monitor::timeline::{Entry, Event, StateSummary, Timeline};
use crate::text::display::{counted, printable};
use crate::text::duration;

const WIDTH: usize = 120;
/// The time and the two states, with the gaps after them.
const MARGIN: usize = 10 + 2 * 13;
const DIM: Style = Style::new().dimmed();

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    /// The object's own writes, and between them what became of its dependents.
    Summary,
    /// Every write to every object, with every field.
    All,
}

pub(crate) fn write(out: &mut dyn Write, timeline: &Timeline, detail: Detail) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}: {}", timeline.object, extent(timeline))?;
    let mut printer = Printer::new(detail);
    printer.date = timeline.entries.iter().find_map(|entry| entry.time).map(date);
    Printer::write_headings(out)?;
    printer.write(out, timeline, &timeline.entries)?;
    if timeline.omitted > 0 {
        writeln!(out, "Left out: {} from the middle of long histories.", counted(timeline.omitted, "change"))?;
    }
    if timeline.is_partial {
        writeln!(out, "Memory ran short, so the early history of quiet objects may be missing.")?;
    }
    Ok(())
}

/// `12 writes, and 80 to 13 dependents, from 2025-06-10T11:57:21Z`.
fn extent(timeline: &Timeline) -> String {
    let is_write = |entry: &&Entry| matches!(entry.event, Event::Created | Event::Written | Event::Deleted);
    let (own, others): (Vec<&Entry>, Vec<&Entry>) =
        timeline.entries.iter().filter(is_write).partition(|entry| timeline.is_about(&entry.object));
    let writes = |entries: &[&Entry]| entries.iter().map(|entry| entry.count).sum::<usize>();
    let mut text = counted(writes(&own), "write");
    if !others.is_empty() {
        text += &format!(", and {} to dependents", writes(&others));
    }
    if let Some(start) = timeline.entries.iter().find_map(|entry| entry.time) {
        text += &format!(", from {start}");
    }
    text
}

/// Prints entries in batches, and remembers what it has said.
pub(crate) struct Printer {
    detail: Detail,
    date: Option<String>,
    /// The last one of the object itself.
    verdict: Option<StateSummary>,
    dependents: dependents::Summarizer,
}

struct Row<'a> {
    time: Option<Time>,
    verdict: Option<&'a StateSummary>,
    text: String,
    style: Style,
}

impl Printer {
    pub fn new(detail: Detail) -> Self {
        Self { detail, date: None, verdict: None, dependents: dependents::Summarizer::default() }
    }

    pub fn write_headings(out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{BOLD}{:10}{:13}{:13}WHO AND WHAT{BOLD:#}", "UTC", "CLAIMED", "TRUE")
    }

    /// `entries` are some of those of `timeline`.
    pub fn write(&mut self, out: &mut dyn Write, timeline: &Timeline, mut entries: &[Entry]) -> io::Result<()> {
        let names = Names::of(timeline);
        let is_summed_up = |detail: Detail, entry: &Entry| {
            detail == Detail::Summary && entry.finding.is_none() && !timeline.is_about(&entry.object)
        };
        while let Some(first) = entries.first() {
            let run = entries
                .iter()
                .take_while(|entry| is_summed_up(self.detail, entry) && dependents::is_same_spell(first, entry))
                .count();
            if run == 0 {
                let row = self.row(first, timeline.is_about(&first.object), &names);
                self.write_row(out, &row)?;
            } else if let Some((time, text)) = self.dependents.summarize(&entries[..run], &entries[run..], &names) {
                self.write_row(out, &Row { time, verdict: None, text, style: DIM })?;
            }
            entries = &entries[run.max(1)..];
        }
        Ok(())
    }

    fn row<'a>(&mut self, entry: &'a Entry, is_own: bool, names: &Names<'_>) -> Row<'a> {
        let (mut text, style) = match &entry.finding {
            Some(finding) => describe_finding(entry, finding),
            None => (self.describe_step(entry, is_own, names), PLAIN),
        };
        if !is_own {
            text = format!("{} {}: {text}", entry.object.kind, names.object(&entry.object));
        } else if entry.finding.is_none() {
            self.verdict.clone_from(&entry.verdict);
        }
        Row { time: entry.time, verdict: entry.verdict.as_ref(), text, style }
    }

    fn describe_step(&self, entry: &Entry, is_own: bool, names: &Names<'_>) -> String {
        let message = entry.verdict.as_ref().map_or("", |verdict| &verdict.message);
        let obstacle = entry.verdict.as_ref().and_then(|verdict| verdict.obstacle.as_deref());
        let writer = entry.writer.as_deref().map(|writer| names.writer(writer));
        let by = writer.as_ref().map(|writer| format!(" by {writer}")).unwrap_or_default();
        let changes = changes::describe(&entry.changes, self.detail);
        let mut text = match (entry.event, &writer) {
            (Event::Created, _) => format!("created{by}"),
            (Event::Deleted, _) => format!("deleted{by}"),
            (Event::FirstSeen, Some(_)) => return format!("first seen, written{by}: {message}"),
            (Event::FirstSeen, None) => return format!("first seen: {message}"),
            (Event::StateChanged, _) => names.shorten(obstacle.unwrap_or(message)),
            (Event::FoundChanged, _) => format!("in a write not seen: {changes}"),
            _ if changes::are_idle(&entry.changes) => format!("{}{by} {changes}", counted(entry.count, "write")),
            (_, Some(writer)) => format!("{writer}: {changes}"),
            (_, None) => changes,
        };
        text += &repeats(entry);
        let known = self.verdict.as_ref().and_then(|verdict| verdict.obstacle.as_deref());
        if let Some(obstacle) = obstacle
            && is_own
            && entry.event != Event::StateChanged
            && known != Some(obstacle)
        {
            text += &format!("\n{}", names.shorten(obstacle));
        }
        text
    }

    fn write_row(&mut self, out: &mut dyn Write, row: &Row<'_>) -> io::Result<()> {
        if let Some(date) = row.time.map(date)
            && self.date.as_ref() != Some(&date)
        {
            writeln!(out, "{BOLD}{date}{BOLD:#}")?;
            self.date = Some(date);
        }
        write!(out, "{:10}", row.time.map(time_of_day).unwrap_or_default())?;
        match row.verdict {
            Some(StateSummary { claimed, state, .. }) => {
                let (claimed_style, true_style) = (style_of(*claimed), style_of(*state));
                write!(out, "{claimed_style}{:13}{claimed_style:#}", claimed.to_string())?;
                write!(out, "{true_style}{:13}{true_style:#}", state.to_string())?;
            }
            None => write!(out, "{:26}", "")?,
        }
        let options = textwrap::Options::new(WIDTH - MARGIN).word_splitter(textwrap::WordSplitter::NoHyphenation);
        let text = Vec::from_iter(row.text.lines().map(printable)).join("\n");
        let lines = textwrap::wrap(&text, options.subsequent_indent("  "));
        writeln!(out, "{}{}{:#}", row.style, lines.join(&format!("\n{:MARGIN$}", "")), row.style)
    }
}

fn describe_finding(entry: &Entry, finding: &Finding) -> (String, Style) {
    let Finding { class, rule, message, .. } = finding;
    let repeats = repeats(entry);
    match entry.event {
        Event::FindingClosed => (format!("closed: {class}[{rule}]{repeats}"), GREEN),
        Event::FindingOpened => {
            let since = finding.since.map(|since| format!(", so since {}", relative(since, entry.time)));
            let text = format!("OPENED {class}[{rule}]{}{repeats}: {message}", since.unwrap_or_default());
            (text, terminal::style_of(*class))
        }
        _ => (format!("FAULT {class}[{rule}]{repeats}: {message}"), terminal::style_of(*class)),
    }
}

/// ` (30 times, every 4s until 11:59:58)`, or nothing.
fn repeats(entry: &Entry) -> String {
    if entry.count == 1 {
        return String::new();
    }
    let mut parts = Vec::new();
    if entry.is_alternating {
        parts.push(format!("{} times, taking turns", entry.count));
    } else if entry.event != Event::Written || !changes::are_idle(&entry.changes) {
        parts.push(format!("{} times", entry.count));
    }
    if let (Some(first), Some(last)) = (entry.time, entry.until) {
        let interval = last.since(first).div_f64((entry.count - 1) as f64);
        if entry.count > 2 && interval.as_secs() > 0 {
            parts.push(format!("about every {}", duration::display(interval)));
        }
        parts.push(format!("until {}", relative(last, entry.time)));
    }
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}

/// Without its date, if that is the date of `other`.
fn relative(time: Time, other: Option<Time>) -> String {
    if other.map(date) == Some(date(time)) { time_of_day(time) } else { time.to_string() }
}

fn date(time: Time) -> String {
    time.to_string().split('T').next().unwrap_or_default().to_owned()
}

fn time_of_day(time: Time) -> String {
    time.to_string().rsplit('T').next().unwrap_or_default().trim_end_matches('Z').to_owned()
}
