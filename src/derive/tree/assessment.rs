//! What is true of an object, given everything under it.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashSet;
use serde::Serialize;

use crate::derive::Derived;
use crate::derive::reason::Reason;
use crate::mapping::links::Promise;
use crate::model::kind::Kind;
use crate::model::link::Relation;
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::snapshot::Id;
use crate::text::display::printable;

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
    /// What it owns, or runs as if it did, by kind and name.
    #[serde(skip)]
    pub dependents: Assessments,
    /// The other objects that its state rests on or is explained by, such as the pods of a Service.
    #[serde(skip)]
    pub related: Assessments,
    /// How the object above it is linked to it, unless that is as its owner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
    #[serde(skip)]
    pub(crate) facts: Facts,
}

/// The link from one object to another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Via {
    /// What the first is to the second.
    pub relation: Relation,
    /// The field of the first that declares it, or `labels` for the labels of the second.
    pub field: String,
    /// Whether it is guessed from the shape of that field.
    #[serde(rename = "guessed", skip_serializing_if = "std::ops::Not::not")]
    pub is_guess: bool,
    #[serde(skip)]
    pub(crate) promise: Promise,
    #[serde(skip)]
    pub(crate) suspicion: Suspicion,
    /// Whether it leads into another namespace.
    #[serde(skip)]
    pub(crate) is_foreign: bool,
}

/// How far the status of an object that is in trouble points at a linked one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Suspicion {
    /// It would say so if that one were the cause, and does not.
    Cleared,
    Possible,
    /// It is in a state that this link is there to explain.
    Likely,
    Blamed,
}

/// The assessments of an object's dependents, which read as a slice. All objects above them share them.
#[derive(Clone, Debug, Default, PartialEq, Eq, derive_more::Deref)]
#[deref(forward)]
pub struct Assessments(Arc<[Assessment]>);

impl Assessments {
    pub(crate) fn new(assessments: Vec<Assessment>) -> Self {
        Self(assessments.into())
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Assessment> {
        Arc::make_mut(&mut self.0).iter_mut()
    }
}

impl<'a> IntoIterator for &'a Assessments {
    type Item = &'a Assessment;
    type IntoIter = std::slice::Iter<'a, Assessment>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

/// What an owner needs to know of a dependent, beside its state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Facts {
    pub role: DependentRole,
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
    /// Whether its mapping says that its state does not speak for what it owns.
    pub ignores_dependents: bool,
    /// Of a volume that is being deleted, the claim that keeps it.
    pub kept_by: Option<Id>,
    /// The kind of link by which alone it is not well.
    pub unwell_by: Option<Relation>,
    /// Of a pod that has never been ready, until when that is an ordinary start.
    pub starting_until: Option<Time>,
    /// A pod at or under it that is up just now, between two crashes.
    pub crashing_pod: Option<Box<Cause>>,
    /// Whether its trouble is of a kind that a release neither causes nor mends, so that a wait need not mind it.
    pub is_rolled_out_regardless: bool,
}

/// What a dependent is to its owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum DependentRole {
    /// It keeps replicas running.
    Workload,
    /// A ReplicaSet, for which another can stand in.
    Revision,
    /// A pod that is meant to keep running.
    LongRunningPod,
    /// A pod or Job that runs once, or a custom resource named like one.
    RunOnce,
    /// A custom resource with a state of its own.
    CustomResource,
    /// Nothing that readiness needs.
    #[default]
    None,
}

/// The deepest object that explains why another is not well. It prints safely, as `Pod web-1: ...` or `3 pods: ...`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, derive_more::Display)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[display("{}", printable(&self.sentence()))]
pub struct Cause {
    /// Which object it is.
    #[serde(flatten)]
    pub object: Subject,
    /// Its state.
    pub state: State,
    /// Its one word, such as `Unschedulable`.
    pub status: String,
    #[serde(skip)]
    pub(crate) reason: Reason,
    /// Its sentence.
    pub message: String,
    /// How many objects have this very fault, this one included.
    pub count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) since: Option<Time>,
    #[serde(skip)]
    pub(crate) is_outdated: bool,
    /// As in [`Facts`].
    #[serde(skip)]
    pub(crate) starting_until: Option<Time>,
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
            dependents: Assessments::default(),
            related: Assessments::default(),
            via: None,
            facts: Facts::default(),
        }
    }

    /// Since when it has been in its state, if a timestamp tells.
    pub fn since(&self) -> Option<SystemTime> {
        self.since.map(SystemTime::from)
    }

    /// Its true state, which may differ from the `claimed` one.
    pub fn state(&self) -> State {
        self.derived.state
    }

    /// Ready, done, or idle on purpose.
    pub(crate) fn is_well(&self) -> bool {
        matches!(self.state(), State::Ready | State::Succeeded | State::Suspended)
    }

    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.state(), State::Succeeded | State::Failed)
    }

    pub(crate) fn relation(&self) -> Option<Relation> {
        self.via.as_ref().map(|via| via.relation)
    }

    /// `StatefulSet db`, for a finding on the object above it. Its readers may not know the names in another namespace.
    pub(crate) fn mention(&self) -> String {
        let Subject { kind, name, .. } = &self.object;
        if self.via.as_ref().is_some_and(|via| via.is_foreign) {
            format!("its {kind}")
        } else {
            format!("{kind} {name}")
        }
    }

    /// It and everything under it, depth first, each object once.
    pub(crate) fn all(&self) -> Vec<&Self> {
        self.reach(|_| &[])
    }

    /// As [`Assessment::all`], with everything that those are linked to.
    pub(crate) fn all_linked(&self) -> Vec<&Self> {
        self.reach(|assessment| &assessment.related)
    }

    fn reach(&self, also: fn(&Self) -> &[Self]) -> Vec<&Self> {
        let mut all = Vec::new();
        let mut seen = HashSet::default();
        let mut unvisited = vec![self];
        while let Some(assessment) = unvisited.pop() {
            if seen.insert(Id::of_subject(&assessment.object)) {
                all.push(assessment);
                unvisited.extend(assessment.dependents.iter().chain(also(assessment)).rev());
            }
        }
        all
    }

    /// Its cause, or itself if it has none.
    pub(crate) fn as_cause(&self) -> Cause {
        let mut cause = self.cause.clone().unwrap_or_else(|| Cause {
            object: self.object.clone(),
            state: self.state(),
            status: self.derived.status.clone(),
            reason: self.derived.reason,
            message: self.derived.message.clone(),
            count: 1,
            since: self.since,
            is_outdated: false,
            starting_until: self.facts.starting_until,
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

    /// Whether something stands in its way. A pod that runs and is not ready may only be starting, or finishing.
    pub(crate) fn is_obstacle(&self) -> bool {
        let may_be_at_work = matches!(self.reason, Reason::Unready | Reason::NeverReadyAgain);
        self.state == State::Failed || (self.state == State::NotReady && !may_be_at_work)
    }

    /// `Pod web-1: ...`, or `3 pods: ...`.
    pub(crate) fn sentence(&self) -> String {
        let Subject { kind, name, .. } = &self.object;
        match self.count {
            1 => format!("{kind} {name}: {}", self.message),
            count if self.object.is(Kind::Pod) => format!("{count} pods: {}", self.message),
            count => format!("{kind} {name} and {} more: {}", count - 1, self.message),
        }
    }

    /// Whether one line can stand for both.
    fn reads_the_same_as(&self, other: &Self) -> bool {
        self.object.group_kind() == other.object.group_kind()
            && self.status == other.status
            && self.message == other.message
    }

    /// The worst of those under `dependents`, counted together with its equals.
    pub(crate) fn among<'a>(dependents: impl IntoIterator<Item = &'a Assessment>) -> Option<Self> {
        Self::worst(&Vec::from_iter(dependents.into_iter().map(Assessment::as_cause)))
    }

    /// The first of the worst, counted together with its equals.
    pub(crate) fn worst(causes: &[Self]) -> Option<Self> {
        let rank = |cause: &&Self| {
            let severity = Reverse(cause.state.severity());
            (cause.is_outdated, !cause.is_obstacle(), severity, cause.since.is_none(), cause.since)
        };
        let worst = causes.iter().min_by_key(rank)?;
        let equals = causes.iter().filter(|cause| cause.reads_the_same_as(worst));
        // Many pods can have one node or claim as their cause.
        let mut seen = HashSet::default();
        let distinct = equals.filter(|cause| seen.insert(Id::of_subject(&cause.object)));
        Some(Self { count: distinct.map(|cause| cause.count).sum(), ..worst.clone() })
    }
}
