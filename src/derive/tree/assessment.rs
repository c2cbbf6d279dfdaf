//! What is true of an object, given everything under it.

use std::time::SystemTime;

use serde::Serialize;

use crate::derive::Derived;
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::model::time::Time;

/// An object's state as it claims it, and as its dependents bear it out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Assessment {
    /// What was assessed.
    #[serde(flatten)]
    pub object: Subject,
    /// The true state, with its word and sentence. The counters in it are the object's own.
    #[serde(flatten)]
    pub derived: Derived,
    /// The state by its own status alone.
    pub claimed: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) since: Option<Time>,
    /// For an object that is not well, the deepest other object that explains it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// Whether it has dependents that were not at hand, so that its own word had to be taken for them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dependents_out_of_sight: bool,
    /// What it owns, by kind and name.
    #[serde(skip)]
    pub dependents: Vec<Assessment>,
    #[serde(skip)]
    pub(crate) facts: Facts,
}

/// What an owner needs to know of a dependent, beside its state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Facts {
    pub duty: Duty,
    /// How many of the pods at or under it are ready, at most.
    pub ready: i64,
    /// How many should be.
    pub wanted: i64,
    pub created: Option<Time>,
    /// Since when as few have been ready as now.
    pub short_since: Option<Time>,
    /// Of a ReplicaSet, its Deployment's revision.
    pub revision: Option<i64>,
    /// Whether it is left from before its owner's present template.
    pub is_outdated: bool,
    /// Whether it has ended for good, so that waiting is of no use.
    pub is_final: bool,
    /// Whether it says that it works while one of its conditions says that a part does not.
    pub is_degraded: bool,
}

/// What a dependent is to its owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Duty {
    /// It keeps replicas running.
    Workload,
    /// A ReplicaSet, for which another can stand in.
    Revision,
    /// A pod that is meant to keep running.
    Server,
    /// A pod or Job that runs once, or a custom resource named like one.
    Task,
    /// A custom resource with a state of its own.
    Resource,
    /// Nothing that readiness needs.
    #[default]
    None,
}

/// The deepest object that explains why another is not well.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cause {
    /// Which object it is.
    #[serde(flatten)]
    pub object: Subject,
    /// Its state.
    pub state: State,
    /// Its one word, such as `Unschedulable`.
    pub status: String,
    /// Its sentence.
    pub message: String,
    /// How many objects have this very fault, this one included.
    pub count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) since: Option<Time>,
    #[serde(skip)]
    pub(crate) is_outdated: bool,
}

impl Assessment {
    /// Of an object that is taken at its word, and has nothing under it.
    pub(crate) fn bare(object: Subject, derived: Derived) -> Self {
        Self {
            object,
            claimed: derived.state,
            derived,
            since: None,
            cause: None,
            dependents_out_of_sight: false,
            dependents: Vec::new(),
            facts: Facts::default(),
        }
    }

    /// Since when it has been in its state, if a timestamp tells.
    pub fn since(&self) -> Option<SystemTime> {
        self.since.map(SystemTime::from)
    }

    pub(crate) fn state(&self) -> State {
        self.derived.state
    }

    /// Ready, done, or idle on purpose.
    pub(crate) fn is_well(&self) -> bool {
        matches!(self.state(), State::Ready | State::Succeeded | State::Suspended)
    }

    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.state(), State::Succeeded | State::Failed)
    }

    /// It and everything under it.
    pub(crate) fn all(&self) -> Vec<&Self> {
        let mut all = vec![self];
        all.extend(self.dependents.iter().flat_map(Self::all));
        all
    }

    /// Its cause, or itself if it has none.
    pub(crate) fn as_cause(&self) -> Cause {
        let mut cause = self.cause.clone().unwrap_or_else(|| Cause {
            object: self.object.clone(),
            state: self.state(),
            status: self.derived.status.clone(),
            message: self.derived.message.clone(),
            count: 1,
            since: self.since,
            is_outdated: false,
        });
        cause.is_outdated |= self.facts.is_outdated;
        cause
    }
}

impl Cause {
    /// Since when it has been so, if a timestamp tells.
    pub fn since(&self) -> Option<SystemTime> {
        self.since.map(SystemTime::from)
    }

    /// Whether something stands in its way. A pod that runs and is not ready may only be starting.
    pub(crate) fn is_obstacle(&self) -> bool {
        let may_be_starting = ["Running", "NotReady", "NotYetAvailable"].contains(&self.status.as_str());
        self.state == State::Failed || (self.state == State::NotReady && !may_be_starting)
    }

    /// `Pod web-1: ...`, or `3 pods: ...`.
    pub(crate) fn sentence(&self) -> String {
        let Subject { kind, name, .. } = &self.object;
        match self.count {
            1 => format!("{kind} {name}: {}", self.message),
            count if kind == "Pod" => format!("{count} pods: {}", self.message),
            count => format!("{count} of kind {kind}: {}", self.message),
        }
    }

    /// The worst of those under `dependents`, counted together with its equals.
    pub(crate) fn among<'a>(dependents: impl IntoIterator<Item = &'a Assessment>) -> Option<Self> {
        let causes: Vec<_> = dependents.into_iter().map(Assessment::as_cause).collect();
        let rank = |cause: &&Self| {
            let by_state = [State::Failed, State::NotReady, State::Unknown, State::Progressing];
            let severity = by_state.iter().position(|state| *state == cause.state).unwrap_or(by_state.len());
            (cause.is_outdated, !cause.is_obstacle(), severity, cause.since.is_none(), cause.since)
        };
        let worst = causes.iter().min_by_key(rank)?;
        let equals = causes.iter().filter(|it| {
            (&it.object.kind, &it.status, &it.message) == (&worst.object.kind, &worst.status, &worst.message)
        });
        Some(Self { count: equals.map(|cause| cause.count).sum(), ..worst.clone() })
    }
}
