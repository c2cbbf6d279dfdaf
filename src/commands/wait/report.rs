//! How a wait ended.

use std::io::{self, Write};
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::Format;
use super::standing::Standing;
use crate::derive::wait::Decision;
use crate::files::InputError;
use crate::model::state::State;
use crate::model::time::Time;
use crate::output::junit::{self, Case, Detail, Suite};
use crate::output::terminal::{self, BOLD, GREEN, RED, YELLOW};
use crate::text::display::{counted, printable};
use crate::text::duration;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Ready,
    Failed,
    Timeout,
    Interrupted { signal: i32 },
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Ready => "ready",
            Self::Failed => "failed",
            Self::Timeout => "timeout",
            Self::Interrupted { .. } => "interrupted",
        })
    }
}

#[derive(Serialize)]
pub(super) struct Report {
    pub outcome: Outcome,
    pub items: Vec<Standing>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<InputError>,
    #[serde(skip)]
    pub elapsed: Duration,
    #[serde(skip)]
    pub now: Time,
}

impl Report {
    pub fn print(&self, format: Format) -> anyhow::Result<()> {
        terminal::complain_of_all(&self.errors);
        match format {
            Format::Text => terminal::print(|out| self.write_text(out)),
            Format::Json => terminal::json(self),
            Format::Junit => terminal::print_raw(|out| junit::write(out, "statuslint", &[self.suite()])),
        }
    }

    /// A case for each object. The wait's time goes to the first, since reporters add the times up.
    fn suite(&self) -> Suite {
        let mut cases: Vec<_> = self.items.iter().map(|standing| self.case(standing)).collect();
        let mut troubles: Vec<_> = self.errors.iter().map(InputError::to_string).collect();
        if cases.is_empty() {
            troubles.push(self.summary());
        }
        for message in troubles {
            let detail = Detail { kind: "error".to_owned(), message, text: String::new() };
            cases.push(Case::new("statuslint", "the cluster can be watched", junit::Outcome::Error(detail)));
        }
        cases[0].time = self.elapsed;
        Suite { name: "statuslint wait".to_owned(), cases }
    }

    fn case(&self, standing: &Standing) -> Case {
        let account = printable(&format!("{}{}: {}", label(standing), self.age(standing), standing.why()));
        let detail = |kind: &str| Detail { kind: kind.to_owned(), message: account.clone(), text: String::new() };
        let outcome = match (standing.decision, self.outcome) {
            (Decision::Pass, _) => junit::Outcome::Passed,
            (Decision::Fail, _) => junit::Outcome::Failure(detail("failed")),
            (_, Outcome::Timeout) => junit::Outcome::Failure(detail("timeout")),
            (_, Outcome::Interrupted { .. }) => junit::Outcome::Error(detail("interrupted")),
            // Another object ended the wait before this one could become ready.
            (_, Outcome::Failed | Outcome::Ready) => junit::Outcome::Skipped(detail("undecided")),
        };
        let object = &standing.item.assessment.object;
        let classname = object.namespace.as_deref().unwrap_or("cluster");
        let case = Case::new(classname, format!("{}/{}", object.kind, object.name), outcome);
        if standing.decision == Decision::Pass { Case { output: account, ..case } } else { case }
    }

    /// What matters most comes last, where the reader of a log looks.
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut standings = Vec::from_iter(&self.items);
        standings.sort_by_key(|standing| (standing.decision != Decision::Pass, standing.decision == Decision::Fail));
        for standing in standings {
            let style = match standing.decision {
                Decision::Pass => GREEN,
                Decision::Fail => RED,
                Decision::Wait | Decision::FailAfterGrace(..) => YELLOW,
            };
            let (object, label) = (&standing.item.assessment.object, printable(&label(standing)));
            writeln!(out, "{object}: {style}{label}{style:#}{}: {}", self.age(standing), printable(&standing.why()))?;
        }
        writeln!(out, "{BOLD}{}{BOLD:#}", self.summary())
    }

    /// ` for 2m10s`, of what is not well.
    fn age(&self, standing: &Standing) -> String {
        match standing.item.assessment.since {
            Some(since) if standing.decision != Decision::Pass => {
                format!(" for {}", duration::display(self.now.since(since)))
            }
            _ => String::new(),
        }
    }

    fn summary(&self) -> String {
        let count = |decision: Decision| self.items.iter().filter(|standing| standing.decision == decision).count();
        let (all, elapsed) = (counted(self.items.len(), "object"), duration::display(self.elapsed));
        let open = self.items.len() - count(Decision::Pass);
        match self.outcome {
            Outcome::Ready => format!("ready after {elapsed}: {all}"),
            Outcome::Failed => format!("failed after {elapsed}: {} of {all}", count(Decision::Fail)),
            Outcome::Timeout if !self.errors.is_empty() => {
                format!("gave up after {elapsed}; the above may be outdated")
            }
            Outcome::Timeout => format!("timed out after {elapsed}, waiting for {open} of {all}"),
            Outcome::Interrupted { .. } => format!("interrupted after {elapsed}, waiting for {open} of {all}"),
        }
    }
}

/// The state, and the one word that tells most of what is not well: `NotReady (CrashLoopBackOff)`.
pub(super) fn label(standing: &Standing) -> String {
    let assessment = &standing.item.assessment;
    let (state, own_word) = (assessment.state(), &assessment.derived.status);
    let word = match &assessment.cause {
        Some(cause) if cause.is_obstacle() && state != State::Failed => &cause.status,
        _ => own_word,
    };
    match state {
        State::Unknown if ["NotFound", "Exists"].contains(&own_word.as_str()) => own_word.clone(),
        State::Ready | State::Succeeded => state.to_string(),
        _ if *word == state.to_string() => word.clone(),
        _ => format!("{state} ({word})"),
    }
}
