//! The text and the JSON of `get --problems`.

mod updates;

use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;

pub(crate) use self::updates::Updates;
use super::markdown;
use super::table::style_of;
use super::terminal::{BOLD, paragraph};
use crate::files::InputError;
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::monitor::gaps::Unread;
use crate::monitor::listing::Item;
use crate::monitor::problems::{Problem, Problems, Root, RootCause};
use crate::text::display::{clipped, counted, printable};
use crate::text::duration;

/// How many objects one entry names. JSON has them all.
const MAX_NAMES: usize = 30;
const SENTENCE_BYTES: usize = 800;

/// The problems, and what could not be looked at.
#[derive(Serialize)]
pub(crate) struct Report {
    #[serde(flatten)]
    pub problems: Problems,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<Unread>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<InputError>,
}

impl Report {
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for entry in self.problems.root_causes() {
            write_entry(out, &entry)?;
            writeln!(out)?;
        }
        paragraph(out, 0, &self.summary())
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        markdown::heading(out, format_args!("statuslint: {}", self.summary()))?;
        if !self.problems.items.is_empty() {
            markdown::headings(out, &["Object", "State", "Claims", "For", "Why", "Affects"])?;
        }
        for RootCause { root, affected } in self.problems.root_causes() {
            let affected = names(&Vec::from_iter(affected.iter().map(|problem| &problem.item)));
            match root {
                Root::Node(node) => {
                    markdown::row(out, &[&node.object, &node.status, &"", &"", &node.message, &affected])?
                }
                Root::Problem(problem) => {
                    write_row(out, &problem.item, &affected)?;
                    problem.also_unwell.iter().try_for_each(|other| write_row(out, other, ""))?;
                }
            }
        }
        markdown::errors(out, &self.errors)?;
        writeln!(out)
    }

    fn summary(&self) -> String {
        let Problems { items, summary } = &self.problems;
        let objects = counted(summary.checked, "object");
        let causes = self.problems.root_causes().len();
        let mut text = match items.len() {
            _ if summary.checked == 0 => "Found nothing to look at.".to_owned(),
            0 => format!("Nothing is unwell among {objects}."),
            count if count == causes => format!("{} among {objects}.", counted(count, "problem")),
            count => format!("{} with {} among {objects}.", counted(count, "problem"), counted(causes, "cause")),
        };
        if summary.unknown > 0 {
            text += &format!(" The status of {} names no state.", summary.unknown);
        }
        if !self.errors.is_empty() || !self.unread.is_empty() {
            text += " Not everything could be read, so there may be more.";
        }
        text
    }
}

fn write_row(out: &mut dyn Write, item: &Item, affected: &str) -> io::Result<()> {
    let state = state_with_word(item.assessment.state(), item.word());
    let age = item.age().map(rounded).unwrap_or_default();
    markdown::row(out, &[&item.assessment.object, &state, &item.assessment.claimed, &age, &item.why(), &affected])
}

fn write_entry(out: &mut dyn Write, RootCause { root, affected }: &RootCause<'_>) -> io::Result<()> {
    match root {
        Root::Problem(problem) => write_problem(out, problem)?,
        Root::Node(node) => {
            let age = affected.iter().filter_map(|problem| problem.item.age()).max();
            paragraph(out, 0, &heading(&node.object, node.state, &node.status, age))?;
            write_sentence(out, &node.message)?;
        }
    }
    if !affected.is_empty() {
        let objects = Vec::from_iter(affected.iter().map(|problem| &problem.item));
        paragraph(out, 2, &format!("Affects {}: {}", objects.len(), names(&objects)))?;
    }
    Ok(())
}

fn write_problem(out: &mut dyn Write, Problem { item, owner, also_unwell, .. }: &Problem) -> io::Result<()> {
    let assessment = &item.assessment;
    let mut line = heading(&assessment.object, assessment.state(), item.word(), item.age());
    if assessment.claimed != assessment.state() && matches!(assessment.claimed, State::Ready | State::Succeeded) {
        line += &format!(", claims {}", assessment.claimed);
    }
    if let Some(owner) = owner {
        line += &printable(&format!(", under {} {}", owner.kind, owner.name));
    }
    paragraph(out, 0, &line)?;
    item.reasons().iter().try_for_each(|sentence| write_sentence(out, sentence))?;
    write_others(out, item, also_unwell)
}

/// Those with one and the same trouble share a line, and the words of `listed` are not said again.
fn write_others(out: &mut dyn Write, listed: &Item, others: &[Item]) -> io::Result<()> {
    let mut troubles: Vec<(String, Vec<&Item>)> = Vec::new();
    for other in others.iter().take(MAX_NAMES) {
        let message = other.assessment.as_cause().message;
        match troubles.iter_mut().find(|(known, _)| *known == message) {
            Some((_, objects)) => objects.push(other),
            None => troubles.push((message, vec![other])),
        }
    }
    for (message, objects) in troubles {
        let is_said = message == listed.assessment.as_cause().message;
        let why = if is_said { "for the same reason".to_owned() } else { clipped(&message, SENTENCE_BYTES) };
        paragraph(out, 2, &format!("Also {}: {why}", names(&objects)))?;
    }
    if others.len() > MAX_NAMES {
        paragraph(out, 2, &format!("Also {} more.", others.len() - MAX_NAMES))?;
    }
    Ok(())
}

/// `Deployment shop/web: NotReady (CrashLoopBackOff) for 12m`.
fn heading(object: &Subject, state: State, word: &str, age: Option<Duration>) -> String {
    let style = style_of(state);
    let age = age.map(|age| format!(" for {}", rounded(age))).unwrap_or_default();
    format!("{BOLD}{object}{BOLD:#}: {style}{}{style:#}{age}", state_with_word(state, word))
}

fn state_with_word(state: State, word: &str) -> String {
    if word == state.to_string() { word.to_owned() } else { format!("{state} ({})", clipped(word, 64)) }
}

fn write_sentence(out: &mut dyn Write, sentence: &str) -> io::Result<()> {
    paragraph(out, 2, &clipped(sentence, SENTENCE_BYTES))
}

fn names(items: &[&Item]) -> String {
    let mut names = Vec::from_iter(items.iter().take(MAX_NAMES).map(|item| item.assessment.object.to_string()));
    if items.len() > MAX_NAMES {
        names.push(format!("and {} more", items.len() - MAX_NAMES));
    }
    names.join(", ")
}

fn rounded(age: Duration) -> String {
    const HOUR: u64 = 60 * 60;
    const DAY: u64 = 24 * HOUR;
    match age.as_secs() {
        ..HOUR => duration::display(age),
        seconds @ HOUR..DAY => duration::display(Duration::from_secs(seconds - seconds % 60)),
        seconds => format!("{}d{}h", seconds / DAY, seconds % DAY / HOUR),
    }
}
