//! What a replay or a scan has to tell.

use std::collections::BTreeMap;
use std::io;

use serde::Serialize;

use crate::files::{InputError, Place, Source};
use crate::lint::finding::{Class, Finding, Report, Trace};
use crate::lint::render;
use crate::lint::summary::SilencedCounts;
use crate::model::event::Event;
use crate::model::object::Object;
use crate::monitor::gaps::Unread;
use crate::monitor::listing::Item;
use crate::protocol::audit::Skip;

/// What a finding was found in, which decides what would settle an unconfirmed one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// The moment of one status write.
    Write,
    /// The moment of one other request or event.
    Edit,
    /// The last version in a recording.
    Recording,
    Saved,
    Cluster,
}

/// A finding, with its place in the input.
#[derive(Serialize)]
pub(crate) struct Located {
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    #[serde(skip)]
    pub origin: Origin,
}

/// One result, told as soon as it is known.
pub(crate) enum Notice {
    /// Confirmed or not.
    Finding(Box<Located>),
    /// What the server would answer to a review.
    Response(String),
    Assessed(Box<Item>),
    /// An Event that may explain one of the assessed objects.
    Event(Box<Event>),
    /// For the [summary of the run](crate::lint::summary::RunSummary).
    Trace(Box<Trace>),
    Error(InputError),
    Note(String),
    /// The input has paused, so buffers should be flushed.
    Idle,
}

pub(crate) type Listener<'a> = dyn FnMut(Notice) -> io::Result<()> + 'a;

impl Notice {
    pub fn of(report: Report, origin: Origin, place: Option<&Place>) -> impl Iterator<Item = Self> {
        // Every start-up passes through states that would mislead if they lasted; listing each write would be noise.
        let is_worth_listing =
            move |finding: &Finding| origin != Origin::Write || finding.class == Class::Contradiction;
        let findings = report.findings.into_iter().chain(report.unconfirmed.into_iter().filter(is_worth_listing));
        let failure = (!report.failed_rules.is_empty()).then(|| {
            Self::Error(InputError::at(place.map(Place::source), &render::rule_failure(&report.failed_rules)))
        });
        let traces = report.traces.into_iter().map(|trace| Self::Trace(Box::new(trace)));
        traces.chain(findings.map(move |finding| Self::finding(finding, origin, place))).chain(failure)
    }

    pub fn finding(finding: Finding, origin: Origin, place: Option<&Place>) -> Self {
        let source = place.map(|place| place.source_of(&finding.path));
        Self::Finding(Box::new(Located { finding, source, origin }))
    }

    pub fn is_unconfirmed(&self) -> bool {
        matches!(self, Self::Finding(located) if located.finding.grace.is_some())
    }
}

/// The counts at the end of a report.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    pub checked: usize,
    pub skipped: usize,
    /// The audit events among the skipped records, by cause.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub skipped_events: BTreeMap<&'static str, usize>,
    /// Unconfirmed findings past the most that are listed.
    #[serde(skip_serializing_if = "is_zero")]
    pub unconfirmed_omitted: usize,
    #[serde(skip_serializing_if = "SilencedCounts::is_zero")]
    pub silenced: SilencedCounts,
    /// The kinds of a cluster that could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<Unread>,
    /// Saved objects of kinds that have no status.
    #[serde(skip)]
    pub without_status: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// Whether a stored object with this report counts as checked. One without a status does only if that is a fault.
pub(super) fn is_checked(object: &Object, report: Option<&Report>) -> bool {
    let Some(Report { findings, unconfirmed, failed_rules, .. }) = report else { return false };
    object.header().has_status || !findings.is_empty() || !unconfirmed.is_empty() || !failed_rules.is_empty()
}

impl Summary {
    pub(super) fn count(&mut self, is_checked: bool) {
        if is_checked {
            self.checked += 1;
        } else {
            self.skipped += 1;
        }
    }

    pub(crate) fn skip_event(&mut self, skip: Skip) {
        self.skipped += 1;
        *self.skipped_events.entry(skip.as_str()).or_default() += 1;
    }
}
