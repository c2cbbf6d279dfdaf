//! What it takes to choose among unwell objects. An outage makes tens of thousands, and their items are ten times as large.

use super::history::FailedPod;
use super::unwell::{Rank, is_node, is_pod, is_stuck_in_deletion, is_unwell};
use crate::derive::tree::assessment::{Assessment, DependentRole};
use crate::model::kind::Kind;
use crate::model::link::Relation;
use crate::model::state::State;
use crate::monitor::listing::Item;
use crate::snapshot::Id;

/// An unwell object, or an owner of one.
pub(super) struct Candidate {
    pub id: Id,
    pub owners: Box<[Id]>,
    pub state: State,
    pub role: DependentRole,
    pub is_node: bool,
    pub is_pod: bool,
    pub is_job: bool,
    pub is_unwell: bool,
    pub is_stuck_in_deletion: bool,
    /// Whether it is a Service or a route that is down by what it leads to. A release is not, since that is what a
    /// person deployed.
    pub is_down_by_link: bool,
    /// Whether its mapping says that its state does not speak for what it owns.
    pub ignores_dependents: bool,
    /// Whether its state has taken its pods into account, as that of a built-in workload has.
    pub counts_pods: bool,
    pub culprit: Id,
    /// Of a volume that is being deleted, the claim that keeps it.
    pub kept_by: Option<Id>,
    pub failed_pod: Option<Box<FailedPod>>,
    pub rank: Rank,
}

impl Candidate {
    pub fn of(item: &Item) -> Box<Self> {
        let Assessment { object, derived, cause, facts, .. } = &item.assessment;
        Box::new(Self {
            id: item.id(),
            owners: item.owners().into(),
            state: derived.state,
            role: facts.role,
            is_node: is_node(item),
            is_pod: is_pod(item),
            is_job: object.is(Kind::Job),
            is_unwell: is_unwell(item),
            is_stuck_in_deletion: is_stuck_in_deletion(item),
            is_down_by_link: cause.is_some() && matches!(facts.unwell_by, Some(Relation::Selects | Relation::Requires)),
            ignores_dependents: facts.ignores_dependents,
            counts_pods: derived.replicas.is_some() || derived.job.is_some(),
            culprit: culprit(item),
            kept_by: facts.kept_by,
            failed_pod: FailedPod::of(item).map(Box::new),
            rank: Rank::of(item),
        })
    }
}

/// The deepest object that explains the item, which may be its own.
pub(super) fn culprit(item: &Item) -> Id {
    item.assessment.cause.as_ref().map_or(item.id(), |cause| Id::of_subject(&cause.object))
}
