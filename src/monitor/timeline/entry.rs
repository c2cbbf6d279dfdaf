//! What a timeline is made of.

use serde::Serialize;

use super::fields::FieldChange;
use crate::derive::tree::assessment::{Assessment, Cause};
use crate::lint::finding::Finding;
use crate::model::object::Object;
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::text::display::clipped;

const MESSAGE_BYTES: usize = 400;

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Timeline {
    pub object: Subject,
    /// In the order in which they began.
    pub entries: Vec<Entry>,
    /// Writes that changed nothing, or only fields that are not read.
    pub unchanged_writes: usize,
    /// Entries dropped from the middle of very long histories.
    pub omitted: usize,
    /// Whether memory ran short, so that quiet objects were forgotten.
    #[serde(rename = "partial")]
    pub is_partial: bool,
}

impl Timeline {
    /// Whether this is the object itself or one that has borne its name, and so no dependent.
    pub fn is_about(&self, other: &Subject) -> bool {
        let own = &self.object;
        own.name == other.name && own.namespace == other.namespace && own.group_kind() == other.group_kind()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Event {
    Created,
    /// It was there before the recording or the watch began.
    FirstSeen,
    Written,
    /// It differs from when it was last seen, and the writes between were missed.
    FoundChanged,
    Deleted,
    /// Nobody wrote to it, but something under it changed what is true of it.
    StateChanged,
    FindingOpened,
    FindingClosed,
    /// A finding on the step from one version to the next, which never closes.
    FaultyWrite,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    /// Rises from each entry to the next, across all objects.
    #[serde(skip)]
    pub sequence: u64,
    /// The sequence number of a later entry that turned out to be a repeat of this one.
    #[serde(skip)]
    pub absorbed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
    pub object: Subject,
    pub event: Event,
    /// The user, or else the field manager.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writer: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<FieldChange>,
    #[serde(flatten)]
    pub verdict: Option<StateSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<Box<Finding>>,
    /// How often it happened.
    pub count: usize,
    /// When it last did, if more than once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
    /// Whether it took turns with the object's entries next to it.
    #[serde(rename = "alternating", skip_serializing_if = "std::ops::Not::not")]
    pub is_alternating: bool,
}

impl Entry {
    pub(super) fn new(sequence: u64, time: Option<Time>, object: Subject, event: Event) -> Self {
        Self {
            sequence,
            absorbed: None,
            time,
            object,
            event,
            writer: None,
            changes: Vec::new(),
            verdict: None,
            finding: None,
            count: 1,
            until: None,
            is_alternating: false,
        }
    }
}

/// What an object claimed at one moment, and what was true.
#[derive(Clone, Serialize)]
pub(crate) struct StateSummary {
    pub claimed: State,
    pub state: State,
    pub status: String,
    /// Why, with the cause.
    pub message: String,
    /// What stands in its way, if something does: its cause's sentence, or else its own.
    #[serde(skip)]
    pub obstacle: Option<String>,
    /// Whether it is a workload that keeps replicas running.
    #[serde(skip)]
    pub has_replicas: bool,
    #[serde(skip)]
    pub is_deleting: bool,
}

impl StateSummary {
    pub(super) fn of(object: &Object, assessment: &Assessment) -> Self {
        let derived = &assessment.derived;
        let cause = assessment.cause.as_ref().map(Cause::sentence);
        let message = match &cause {
            Some(cause) => format!("{}; {cause}", derived.message),
            None => derived.message.clone(),
        };
        let is_obstructed = !assessment.is_well() && assessment.as_cause().is_obstacle();
        Self {
            claimed: assessment.claimed,
            is_deleting: object.header().is_deleting(),
            has_replicas: derived.replicas.is_some(),
            state: derived.state,
            status: clipped(&derived.status, MESSAGE_BYTES),
            message: clipped(&message, MESSAGE_BYTES),
            obstacle: is_obstructed.then(|| clipped(cause.as_ref().unwrap_or(&derived.message), MESSAGE_BYTES)),
        }
    }

    /// Sentences hold counts and names, which change without the verdict doing so.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        (self.claimed, self.state, &self.status, self.obstacle.is_some())
            == (other.claimed, other.state, &other.status, other.obstacle.is_some())
    }
}
