//! Judges files with the code that the server runs.

mod documents;
mod files;
pub(crate) mod records;

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use self::records::{InputError, Record, RecordKind, Source};
use crate::admission::{self, Outcome};
use crate::audit::{AuditTrail, EventOutcome};
use crate::engine::{Case, Linter, Occasion};
use crate::finding::{Class, Finding, Report};
use crate::model::object::Object;
use crate::model::time::Time;
use crate::render;
use crate::syntax::json::FieldError;
use crate::syntax::path::FieldPath;

#[derive(Serialize)]
pub(crate) struct Located {
    #[serde(flatten)]
    pub finding: Finding,
    pub source: Source,
    /// Whether its record is an object. A review or audit event shows only the moment of one request.
    #[serde(skip)]
    pub is_saved: bool,
    /// The position of its record in the input.
    #[serde(skip)]
    order: usize,
}

#[derive(Default, Serialize)]
pub(crate) struct Summary {
    pub checked: usize,
    pub skipped: usize,
    /// Skipped status writes that an audit policy logged without their result.
    #[serde(skip)]
    pub bodiless: usize,
    /// The kinds of skipped objects that have a status, but no rules. A misspelt kind shows here.
    #[serde(skip)]
    pub foreign_kinds: BTreeSet<String>,
}

#[derive(Default, Serialize)]
pub(crate) struct Results {
    pub findings: Vec<Located>,
    pub unconfirmed: Vec<Located>,
    pub summary: Summary,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<InputError>,
    /// What the server would answer to each review.
    #[serde(skip)]
    pub responses: Vec<String>,
}

/// An object from a file. It is judged last, once the newest timestamp of the whole input is known.
struct Saved {
    record: Record<'static>,
    object: Object,
}

struct Replay<'a> {
    linter: &'a Linter,
    now: Option<Time>,
    newest: Option<Time>,
    trail: AuditTrail,
    saved: Vec<Saved>,
    results: Results,
}

/// `now` is the time to judge everything at, if one was asked for. `clock` is the present, for objects on stdin.
pub(crate) fn replay(linter: &Linter, paths: &[PathBuf], now: Option<Time>, clock: Time) -> Results {
    let mut replay = Replay {
        linter,
        now,
        newest: None,
        trail: AuditTrail::default(),
        saved: Vec::new(),
        results: Results::default(),
    };
    records::read(paths, &mut |record| {
        let judged = record.and_then(|record| replay.take(&record).map_err(|error| record.error(&error)));
        replay.results.errors.extend(judged.err());
    });

    let newest = replay.newest.max(replay.trail.newest);
    let mut results = replay.results;
    for Saved { record, object } in replay.saved {
        let now = now.or(if record.is_from_stdin { Some(clock) } else { newest });
        results.add(linter.judge(Case { object: &object, occasion: Occasion::Stored, now }), &record, &[], false);
    }
    results.findings.sort_by_key(|located| located.order);
    results.unconfirmed.sort_by_key(|located| located.order);
    results
}

impl Replay<'_> {
    fn take(&mut self, record: &Record<'_>) -> Result<(), FieldError> {
        let results = &mut self.results;
        match &record.kind {
            RecordKind::Review => {
                let verdict = admission::review(self.linter, &record.json, self.now)?;
                results.responses.push(verdict.response());
                match verdict.outcome {
                    Outcome::Judged(judgement) => {
                        self.newest = self.newest.max(judgement.newest);
                        let key = if judgement.is_write { "object" } else { "oldObject" };
                        results.add(judgement.report, record, &["request", key], judgement.is_write);
                    }
                    Outcome::Unreadable(error) => return Err(error),
                    _ => results.summary.skipped += 1,
                }
            }
            RecordKind::AuditEvent => match self.trail.judge(self.linter, &record.json, self.now)? {
                EventOutcome::Judged { report, is_write } => results.add(report, record, &["responseObject"], is_write),
                skipped => {
                    results.summary.skipped += 1;
                    results.summary.bodiless += usize::from(matches!(skipped, EventOutcome::Bodiless));
                }
            },
            RecordKind::Object(implied) => {
                let object = Object::decode(&record.json, implied)?;
                self.newest = self.newest.max(object.newest_timestamp());
                let header = object.header();
                if header.has_status && object.known_kind().is_some() {
                    self.saved.push(Saved { record: record.to_owned(), object });
                } else {
                    results.summary.skipped += 1;
                    let name = header.has_status.then(|| format!("{} ({})", header.kind, header.api_version));
                    results.summary.foreign_kinds.extend(name);
                }
            }
        }
        Ok(())
    }
}

impl Results {
    /// `within` leads from the record to the object that was judged.
    fn add(&mut self, report: Report, record: &Record<'_>, within: &[&str], is_write: bool) {
        let locate = |finding: Finding| {
            let path = finding.path.parse().unwrap_or_else(|_| FieldPath::key("status"));
            let path = within.iter().rev().fold(path, |path, key| path.under(key));
            let is_saved = matches!(record.kind, RecordKind::Object(_));
            Located { finding, source: record.source_of(&path), is_saved, order: record.order }
        };
        self.summary.checked += 1;
        self.findings.extend(report.findings.into_iter().map(locate));
        // Every start-up passes through states that would mislead if they lasted; listing each write would be noise.
        let worth_listing = |finding: &Finding| !is_write || finding.class == Class::Contradiction;
        self.unconfirmed.extend(report.unconfirmed.into_iter().filter(worth_listing).map(locate));
        if !report.failed_rules.is_empty() {
            self.errors.push(
                record.error(&FieldError {
                    path: FieldPath::default(),
                    cause: render::rule_failure(&report.failed_rules),
                }),
            );
        }
    }
}
