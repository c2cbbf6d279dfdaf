//! The verdict on a run, as text, JSON and JUnit.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use serde::Serialize;

use crate::lint::finding::{Class, Finding};
use crate::model::time::Time;
use crate::monitor::timeline::Timeline;
use crate::output::junit::{self, Case, Detail, Suite};
use crate::output::report::FailOn;
use crate::output::tally::Tally;
use crate::output::terminal::{self, BLUE, BOLD, Exit, RED, YELLOW, plain};
use crate::output::{findings_text, timeline};
use crate::replay::results::{Located, Origin};
use crate::text::display::{counted, printable, printable_json};
use crate::text::duration;

/// How many unconfirmed findings the text lists. JSON and JUnit hold them all.
const MAX_UNCONFIRMED: usize = 20;

/// A finding as it was when first confirmed.
#[derive(Clone, Serialize)]
pub(crate) struct RecordedFinding {
    #[serde(flatten)]
    pub finding: Finding,
    pub confirmed: Time,
    /// When it was mended or its object deleted, unless it was open at the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
}

/// What a finished run has to tell.
#[derive(Serialize)]
pub(crate) struct Outcome {
    pub findings: Vec<RecordedFinding>,
    /// Within their grace when their object or the run ended.
    pub unconfirmed: Vec<Finding>,
    pub summary: Summary,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Message>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Message>,
}

#[derive(Serialize)]
pub(crate) struct Message {
    pub message: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    /// Objects under test.
    pub checked: usize,
    /// Objects of other kinds, which served only as evidence.
    pub skipped: usize,
    /// Changes of a status under test, by API group.
    pub status_writes: BTreeMap<String, usize>,
}

pub(crate) struct RunResult {
    pub outcome: Outcome,
    pub fail_on: FailOn,
}

pub(crate) struct ReportFile {
    path: PathBuf,
    file: File,
}

impl ReportFile {
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        let file = File::create(path).with_context(|| format!("cannot write the report {}", path.display()))?;
        Ok(Self { path: path.to_owned(), file })
    }

    fn write(self, result: &RunResult) -> anyhow::Result<()> {
        let mut out = BufWriter::new(self.file);
        let written = match self.path.extension().and_then(|extension| extension.to_str()) {
            Some("json") => result.write_json(&mut out),
            Some("xml") => result.write_junit(&mut out),
            _ => plain(|out| result.write_text(out)).and_then(|text| out.write_all(text.as_bytes())),
        };
        written.and_then(|()| out.flush()).with_context(|| format!("cannot write the report {}", self.path.display()))
    }
}

impl RunResult {
    fn fails(&self, finding: &Finding) -> bool {
        self.fail_on.includes(finding.class)
    }

    fn exit(&self) -> Exit {
        if !self.outcome.errors.is_empty() {
            Exit::Trouble
        } else if self.outcome.findings.iter().any(|recorded| self.fails(&recorded.finding)) {
            Exit::Findings
        } else {
            Exit::Clean
        }
    }

    /// Writes it to `files` and to stdout. One output that fails costs no other.
    pub fn publish(&self, files: Vec<ReportFile>) -> Exit {
        let mut outputs: Vec<_> = files.into_iter().map(|file| file.write(self)).collect();
        outputs.push(terminal::print(|out| self.write_text(out)));
        let errors = Vec::from_iter(outputs.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")));
        terminal::complain_of_all(&errors);
        if errors.is_empty() { self.exit() } else { Exit::Trouble }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Outcome { findings, unconfirmed, errors, warnings, .. } = &self.outcome;
        let mut tally = Tally::default();
        for recorded in findings {
            tally.add(&recorded.finding);
            write_recorded(out, recorded)?;
            writeln!(out)?;
        }
        tally.write(out)?;
        for finding in unconfirmed.iter().take(MAX_UNCONFIRMED) {
            let Finding { rule, object, message, .. } = finding;
            writeln!(out, "{BLUE}unconfirmed[{rule}]{BLUE:#}: {object}: {message}; {}", why_unconfirmed(finding))?;
        }
        if unconfirmed.len() > MAX_UNCONFIRMED {
            writeln!(out, "... and {} more", unconfirmed.len() - MAX_UNCONFIRMED)?;
        }
        for warning in warnings {
            writeln!(out, "{YELLOW}warning{YELLOW:#}: {}", printable(&warning.message))?;
        }
        for error in errors {
            writeln!(out, "{RED}error{RED:#}: {}", printable(&error.message))?;
        }
        writeln!(out, "{BOLD}{}{BOLD:#}", self.summary())
    }

    fn summary(&self) -> String {
        let Outcome { findings, unconfirmed, summary, .. } = &self.outcome;
        let contradictions = findings.iter().filter(|recorded| recorded.finding.class == Class::Contradiction).count();
        let word = match self.exit() {
            Exit::Clean => "passed",
            Exit::Findings => "failed",
            _ => "error",
        };
        format!(
            "{word}: {}, {} misleading, {} unconfirmed ({}, {})",
            counted(contradictions, "contradiction"),
            findings.len() - contradictions,
            unconfirmed.len(),
            counted(summary.checked, "object"),
            counted(summary.status_writes.values().sum::<usize>(), "status write"),
        )
    }

    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", printable_json(serde_json::to_string_pretty(&self.outcome)?))
    }

    fn write_junit(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut cases = vec![self.case_of_run()];
        for recorded in &self.outcome.findings {
            let RecordedFinding { finding, .. } = recorded;
            let text = plain(|out| write_recorded(out, recorded))?;
            let detail = Detail { kind: finding.class.to_string(), message: finding.message.clone(), text };
            let outcome = if self.fails(finding) { junit::Outcome::Failure } else { junit::Outcome::Skipped };
            cases.push(Case::new(finding.object.to_string(), finding.rule, outcome(detail)));
        }
        for finding in &self.outcome.unconfirmed {
            let message = format!("{}; {}", finding.message, why_unconfirmed(finding));
            let detail = Detail { kind: "unconfirmed".to_owned(), message, text: String::new() };
            cases.push(Case::new(finding.object.to_string(), finding.rule, junit::Outcome::Skipped(detail)));
        }
        junit::write(out, "statuslint", &[Suite { name: "statuslint watch".to_owned(), cases }])
    }

    /// Always there, so that a clean run is no empty report.
    fn case_of_run(&self) -> Case {
        let errors: Vec<&str> = self.outcome.errors.iter().map(|error| error.message.as_str()).collect();
        let outcome = match errors.first() {
            Some(first) => junit::Outcome::Error(Detail {
                kind: "error".to_owned(),
                message: (*first).to_owned(),
                text: errors.join("\n"),
            }),
            None => junit::Outcome::Passed,
        };
        let warnings = self.outcome.warnings.iter().map(|warning| warning.message.clone());
        let output = Vec::from_iter(warnings.chain([self.summary()])).join("\n");
        Case { output, ..Case::new("statuslint", "the run was watched to its end", outcome) }
    }
}

fn write_recorded(out: &mut dyn Write, recorded: &RecordedFinding) -> io::Result<()> {
    findings_text::diagnostic(
        out,
        &Located { finding: recorded.finding.clone(), source: None, origin: Origin::Cluster },
    )?;
    match &recorded.timeline {
        Some(history) => timeline::write(out, history, timeline::Detail::Summary),
        None => Ok(()),
    }
}

fn why_unconfirmed(finding: &Finding) -> String {
    let period = Duration::from_secs(finding.grace.map_or(0, |grace| grace.period_seconds));
    format!("the object or the run ended within the grace of {}, which --grace sets", duration::display(period))
}
