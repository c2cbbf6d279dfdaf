//! What is wanted from the input.

use std::sync::Arc;

use crate::lint::linter::Linter;
use crate::model::time::Time;
use crate::model::version::KubeVersion;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    Findings,
    /// The findings, and what the server would answer to each review.
    Responses,
    /// An assessment of each object.
    States,
    /// The history of objects. Whatever the input holds is played as one recording.
    Timelines,
}

pub(crate) struct Settings {
    pub linter: Arc<Linter>,
    /// The version that was asked for. Without it, saved objects are judged by the one that their files give.
    pub kube_version: Option<KubeVersion>,
    pub goal: Goal,
    /// The time to judge everything at, if one was asked for.
    pub now: Option<Time>,
    /// Whether saved objects hold every dependent and an audit log every write, so that absence is evidence.
    pub is_complete: bool,
    /// If there are any, only findings on kinds of these API groups are told.
    pub groups: Vec<String>,
}

impl Settings {
    pub(super) fn includes(&self, group: &str) -> bool {
        self.groups.is_empty() || self.groups.iter().any(|named| named == group)
    }
}
