//! How a wait is going, and how it ended.

mod progress;

use std::io::{self, Write};
use std::time::Duration;

use serde::{Serialize, Serializer};

pub(crate) use self::progress::Progress;
use crate::derive::wait::Decision;
use crate::files::InputError;
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::monitor::gaps::Unread;
use crate::monitor::wait::{Crashed, Skipped, TargetStatus};
use crate::output::junit::{self, Case, Detail, Suite};
use crate::output::markdown;
use crate::output::terminal::{self, BOLD, Exit, GREEN, RED, YELLOW, paragraph};
use crate::text::display::{counted, printable};
use crate::text::duration;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Junit,
    Markdown,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outcome {
    Ready,
    Failed,
    Timeout,
    /// Something that the verdict rests on could not be seen.
    Unseen,
    Interrupted {
        signal: i32,
    },
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Ready => "ready",
            Self::Failed => "failed",
            Self::Timeout => "timeout",
            Self::Unseen => "unseen",
            Self::Interrupted { .. } => "interrupted",
        })
    }
}

#[derive(Serialize)]
pub(crate) struct Report {
    pub outcome: Outcome,
    pub items: Vec<TargetStatus>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<Unread>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<InputError>,
    #[serde(skip)]
    pub elapsed: Duration,
    #[serde(skip)]
    pub now: Time,
}

impl Report {
    pub fn exit(&self) -> Exit {
        match self.outcome {
            _ if !self.errors.is_empty() => Exit::Trouble,
            Outcome::Ready => Exit::Clean,
            Outcome::Failed => Exit::Findings,
            Outcome::Unseen => Exit::Trouble,
            Outcome::Timeout => Exit::Timeout,
            Outcome::Interrupted { signal } => Exit::Signal(signal),
        }
    }

    pub fn print(&self, format: Format) -> anyhow::Result<()> {
        terminal::complain_of_all(&self.errors);
        match format {
            Format::Text => terminal::print(|out| self.write_text(out)),
            Format::Json => terminal::json(self),
            Format::Markdown => terminal::print_raw(|out| self.write_markdown(out)),
            Format::Junit => terminal::print_raw(|out| junit::write(out, "statuslint", &[self.suite()])),
        }
    }

    /// A case for each object. The wait's time goes to the first, since reporters add the times up.
    fn suite(&self) -> Suite {
        let mut cases: Vec<_> = self.items.iter().map(|status| self.case(status)).collect();
        let mut troubles: Vec<_> = self.errors.iter().map(InputError::to_string).collect();
        for Skipped { object, by } in &self.skipped {
            let detail =
                Detail { kind: "skipped".to_owned(), message: format!("skipped by {by}"), text: String::new() };
            cases.push(case_of(object, junit::Outcome::Skipped(detail)));
        }
        if cases.is_empty() {
            troubles.push(self.summary());
        }
        for message in troubles {
            let detail = Detail { kind: "error".to_owned(), message, text: String::new() };
            cases.push(Case::new("statuslint", "the cluster can be watched", junit::Outcome::Error(detail)));
        }
        cases.extend(self.unread.iter().map(Case::of_unread));
        cases[0].time = self.elapsed;
        Suite { name: "statuslint wait".to_owned(), cases }
    }

    fn case(&self, status: &TargetStatus) -> Case {
        let account = printable(&format!("{}{}: {}", label(status), self.age(status), status.why()));
        let detail = |kind: &str| Detail { kind: kind.to_owned(), message: account.clone(), text: String::new() };
        let outcome = match (status.decision, self.outcome) {
            (Decision::Pass, Outcome::Unseen) => junit::Outcome::Skipped(detail("unseen")),
            (Decision::Pass, _) => junit::Outcome::Passed,
            (Decision::Fail, _) => junit::Outcome::Failure(detail("failed")),
            (_, Outcome::Timeout) => junit::Outcome::Failure(detail("timeout")),
            (_, Outcome::Interrupted { .. }) => junit::Outcome::Error(detail("interrupted")),
            // Another object ended the wait before this one could become ready.
            (_, Outcome::Failed | Outcome::Ready | Outcome::Unseen) => junit::Outcome::Skipped(detail("undecided")),
        };
        let case = case_of(&status.item.assessment.object, outcome);
        if status.decision == Decision::Pass { Case { output: account, ..case } } else { case }
    }

    /// What matters most comes last, where the reader of a log looks.
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut statuses = Vec::from_iter(&self.items);
        statuses.sort_by_key(|status| (status.decision != Decision::Pass, status.decision == Decision::Fail));
        for Skipped { object, by } in &self.skipped {
            paragraph(out, 0, &format!("{object}: {YELLOW}Skipped{YELLOW:#} by {by}"))?;
        }
        for status in statuses {
            let style = match status.decision {
                Decision::Pass => GREEN,
                Decision::Fail => RED,
                Decision::Wait | Decision::FailAfterGrace(..) => YELLOW,
            };
            let (object, label) = (&status.item.assessment.object, printable(&label(status)));
            paragraph(
                out,
                0,
                &format!("{object}: {style}{label}{style:#}{}: {}", self.age(status), printable(&status.why())),
            )?;
            status.crashed.iter().try_for_each(|crashed| write_log(out, crashed))?;
        }
        let skipped = if self.skipped.is_empty() { String::new() } else { format!("; {} skipped", self.skipped.len()) };
        writeln!(out, "{BOLD}{}{skipped}{BOLD:#}", self.summary())
    }

    /// What matters most comes first, where the reader of a page looks.
    fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut statuses = Vec::from_iter(&self.items);
        statuses.sort_by_key(|status| (status.decision != Decision::Fail, status.decision == Decision::Pass));
        markdown::heading(out, format_args!("statuslint wait: {}", self.summary()))?;
        markdown::headings(out, &["Object", "State", "Why"])?;
        for status in &statuses {
            markdown::row(out, &[&status.item.assessment.object, &(label(status) + &self.age(status)), &status.why()])?;
        }
        for Skipped { object, by } in &self.skipped {
            markdown::row(out, &[object, &"Skipped", &format!("by {by}")])?;
        }
        for crashed in
            statuses.iter().filter_map(|status| status.crashed.as_ref()).filter(|crashed| !crashed.lines.is_empty())
        {
            writeln!(out, "\n{}\n", markdown::escaped(log_heading(crashed)))?;
            markdown::verbatim(out, &crashed.lines)?;
        }
        markdown::errors(out, &self.errors)?;
        writeln!(out)
    }

    /// ` for 2m10s`, of what is not well.
    fn age(&self, status: &TargetStatus) -> String {
        match status.item.assessment.since {
            Some(since) if status.decision != Decision::Pass && status.item.assessment.state() != State::Ready => {
                format!(" for {}", duration::display(self.now.since(since)))
            }
            _ => String::new(),
        }
    }

    fn summary(&self) -> String {
        let count = |decision: Decision| self.items.iter().filter(|status| status.decision == decision).count();
        let (all, elapsed) = (counted(self.items.len(), "object"), duration::display(self.elapsed));
        let open = self.items.len() - count(Decision::Pass);
        match self.outcome {
            Outcome::Ready => format!("ready after {elapsed}: {all}"),
            Outcome::Failed => format!("failed after {elapsed}: {} of {all}", count(Decision::Fail)),
            Outcome::Unseen => format!("gave up after {elapsed}: the above rests on what could not be seen"),
            Outcome::Timeout if !self.errors.is_empty() => {
                format!("gave up after {elapsed}; the above may be outdated")
            }
            Outcome::Timeout => format!("timed out after {elapsed}, waiting for {open} of {all}"),
            Outcome::Interrupted { .. } => format!("interrupted after {elapsed}, waiting for {open} of {all}"),
        }
    }
}

fn case_of(object: &Subject, outcome: junit::Outcome) -> Case {
    Case::new(object.namespace.as_deref().unwrap_or("cluster"), format!("{}/{}", object.kind, object.name), outcome)
}

fn log_heading(Crashed { pod, container, .. }: &Crashed) -> String {
    printable(&format!("The log of container {container} in pod {pod} ends:"))
}

/// Each line starts with a mark, so that none can pass for a line of the result.
fn write_log(out: &mut dyn Write, crashed: &Crashed) -> io::Result<()> {
    if !crashed.lines.is_empty() {
        paragraph(out, 2, &log_heading(crashed))?;
    }
    crashed.lines.iter().try_for_each(|line| paragraph(out, 2, &format!("| {line}")))
}

/// The state, and the one word that tells most of what is not well: `NotReady (CrashLoopBackOff)`.
fn label(status: &TargetStatus) -> String {
    let (state, word) = (status.item.assessment.state(), status.item.word());
    match state {
        State::Unknown if ["NotFound", "Exists"].contains(&word) => word.to_owned(),
        State::Ready | State::Succeeded => state.to_string(),
        _ if word == state.to_string() => word.to_owned(),
        _ => format!("{state} ({word})"),
    }
}
