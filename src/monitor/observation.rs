//! What goes into the monitor, and what comes out.

use std::sync::Arc;

use crate::lint::finding::{Finding, Subject, Trace};
use crate::model::object::Object;
use crate::model::time::Time;
use crate::snapshot::Id;

/// One sighting of one object, from whatever source.
pub(crate) struct Observation {
    pub object: Object,
    pub event_kind: EventKind,
    /// The user who made the request. Otherwise the field managers tell who wrote.
    pub user: Option<String>,
    pub time: Option<Time>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EventKind {
    /// In a list or a file. Versions may have been missed, so the step to this one is not judged.
    Listed,
    /// The next version, from a watch or after an edit.
    Changed,
    /// The result of a create.
    Created,
    /// The result of a write to the status subresource.
    StatusWritten,
    Deleted,
}

impl Observation {
    pub fn new(object: Object, event_kind: EventKind, time: Option<Time>) -> Self {
        Self { object, event_kind, user: None, time }
    }
}

/// What has happened to a finding. One that is open is held once, and shared by all who tell of it.
pub(crate) enum Change {
    /// A fault has appeared, and is within its grace period.
    Pending(Arc<Finding>),
    /// A pending finding has passed within its grace period. There is none for an object that is deleted.
    Withdrawn(FindingKey),
    Confirmed(Arc<Finding>),
    Resolved(Arc<Finding>),
    /// A fault in the step from one version to the next. It is never open, since no state could resolve it.
    Step(Arc<Finding>),
    RulePanicked(&'static str),
    /// Only from a linter that was asked to trace.
    Traced(Box<Trace>),
}

/// What tells a finding from all others for as long as it lasts: its object and its [identity](Finding::identity).
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FindingKey {
    object: Id,
    pub(super) rule: &'static str,
    field: String,
}

impl FindingKey {
    pub fn of(finding: &Finding) -> Self {
        let (rule, field) = finding.identity();
        Self { object: Id::of_subject(&finding.object), rule, field: field.to_owned() }
    }
}

/// A kind that is watched, by the order in which they were added.
pub(crate) type SourceId = usize;

/// An object with open findings, or with an annotation that is out of date.
pub(crate) struct ObjectFindings {
    pub source: SourceId,
    pub findings: Box<[Arc<Finding>]>,
    pub annotation: Option<Box<DueEdit>>,
}

impl ObjectFindings {
    pub fn object(&self) -> Option<&Subject> {
        let annotated = self.annotation.as_ref().map(|due| &due.object);
        annotated.or_else(|| self.findings.first().map(|finding| &finding.object))
    }

    pub fn uid(&self) -> Option<&str> {
        self.object()?.uid.as_deref()
    }
}

/// What would make an object's findings annotation true.
pub(crate) struct DueEdit {
    pub object: Subject,
    pub edit: Edit,
}

/// What to do to the findings annotation.
#[derive(Clone, PartialEq)]
pub(crate) enum Edit {
    Set(String),
    Remove,
}
