//! Which objects are truly unwell, and which to blame: one problem for each top owner, worst first.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde::Serialize;

use super::listing::Item;
use crate::derive::reason::Reason;
use crate::derive::tree::assessment::{Assessment, Cause, DependentRole};
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::Relation;
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::snapshot::{Id, walk};

/// Starting or stopping for longer than this is a problem, though nothing says why. It is a Deployment's default
/// progress deadline.
const TIMEOUT: Duration = Duration::from_secs(10 * 60);
/// Owner references can be made to go on for ever.
const MAX_ANCESTORS: usize = 16;

pub(crate) struct Problems {
    pub items: Vec<Item>,
    /// The top owner of each item that has one, which is well itself.
    owners: HashMap<Id, Subject>,
    pub summary: Summary,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Problem<'a> {
    #[serde(flatten)]
    pub item: &'a Item,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<&'a Subject>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age_seconds: Option<u64>,
}

#[derive(Serialize)]
pub(crate) struct Summary {
    /// Objects with a status.
    pub checked: usize,
    /// Those of them whose status names no state, so that they may be unwell unseen.
    pub unknown: usize,
}

impl Problems {
    pub fn among(items: Vec<Item>) -> Self {
        // Of several dumps, the last one counts.
        let mut by_id: HashMap<Id, Item> = items.into_iter().map(|item| (item.id(), item)).collect();
        let unknown = by_id.values().filter(|item| item.assessment.state() == State::Unknown && !is_unwell(item));
        let summary = Summary { checked: by_id.len(), unknown: unknown.count() };

        let mut unwell: Vec<&Item> = by_id.values().filter(|item| is_unwell(item)).collect();
        // A Service or a route that is down only for a fault which is listed anyway would repeat that.
        let own_faults: HashSet<Id> =
            unwell.iter().filter(|item| !is_down_by_link(item)).map(|item| culprit(item)).collect();
        unwell.retain(|item| !is_down_by_link(item) || !own_faults.contains(&culprit(item)));
        // So would a volume that waits for its claim to go.
        unwell.retain(|item| !item.assessment.facts.kept_by.and_then(|claim| by_id.get(&claim)).is_some_and(is_unwell));
        unwell.sort_by(|a, b| rank(a).cmp(&rank(b)));
        let last_runs = last_runs(&by_id);
        let mut chosen = Vec::new();
        let mut tops = HashSet::new();
        let mut owners = HashMap::new();
        for item in unwell {
            let ancestors = ancestors(item, &by_id);
            let has_unwell_ancestor = ancestors.iter().any(|ancestor| is_unwell(ancestor));
            let matters = ancestors.first().is_none_or(|owner| matters_under(item, owner, &last_runs));
            let top = ancestors.last().copied();
            if !has_unwell_ancestor && matters && tops.insert(top.unwrap_or(item).id()) {
                chosen.push(item.id());
                owners.extend(top.map(|top| (item.id(), top.assessment.object.clone())));
            }
        }

        let items = chosen.iter().filter_map(|id| by_id.remove(id)).collect();
        Self { items, owners, summary }
    }

    pub fn entries(&self) -> impl Iterator<Item = Problem<'_>> {
        self.items.iter().map(|item| Problem {
            item,
            owner: self.owners.get(&item.id()),
            age_seconds: age(item).map(|age| age.as_secs()),
        })
    }
}

fn is_unwell(item: &Item) -> bool {
    let assessment = &item.assessment;
    let has_obstacle = assessment.cause.as_ref().is_some_and(Cause::is_obstacle);
    let is_overdue = age(item).is_some_and(|age| age > TIMEOUT);
    match assessment.state() {
        State::Ready | State::Succeeded => false,
        State::Failed | State::NotReady => true,
        State::Suspended => has_obstacle,
        State::Unknown => {
            has_obstacle || (is_pod(item) && assessment.derived.reason != Reason::NoStatus) || is_node(item)
        }
        State::Terminating => has_obstacle || is_overdue,
        State::Progressing => has_obstacle || (is_overdue && should_settle(item)),
    }
}

/// A release is not, since that is what a person deployed.
fn is_down_by_link(item: &Item) -> bool {
    item.assessment.cause.is_some()
        && matches!(item.assessment.facts.unwell_by, Some(Relation::Selects | Relation::Requires))
}

fn culprit(item: &Item) -> Id {
    item.assessment.cause.as_ref().map_or(item.id(), |cause| Id::of_subject(&cause.object))
}

/// A Job may run for days, and a claim may wait for its first pod for ever.
fn should_settle(item: &Item) -> bool {
    let Assessment { object, derived, facts, .. } = &item.assessment;
    let is_custom_service = object.group_kind().group.contains('.') && facts.role != DependentRole::RunOnce;
    is_pod(item) || derived.replicas.is_some() || is_custom_service
}

fn is_pod(item: &Item) -> bool {
    item.assessment.object.is(Kind::Pod)
}

fn is_node(item: &Item) -> bool {
    item.assessment.object.group_kind() == GroupKind::NODE
}

/// The item's first owner, that one's first owner, and so on. A node owns its static pods only in name, and an
/// owner that does not speak for the custom resources under it cannot stand for them.
fn ancestors<'a>(item: &Item, by_id: &'a HashMap<Id, Item>) -> Vec<&'a Item> {
    let stands_for = |owner: &Item, dependent: &Item| {
        let is_resource = dependent.assessment.facts.role == DependentRole::CustomResource;
        let is_ignored = is_resource && owner.assessment.facts.ignores_dependents;
        !is_node(owner) && !is_ignored
    };
    let first_owner = |id: Id| {
        let dependent = &by_id[&id];
        dependent.owners().iter().copied().find(|owner| by_id.get(owner).is_some_and(|it| stands_for(it, dependent)))
    };
    let ancestors: Vec<Id> = walk([item.id()], first_owner).take(MAX_ANCESTORS).collect();
    // In a circle of owners nobody is on top, and so each speaks for itself.
    if ancestors.last().is_some_and(|top| first_owner(*top) == Some(item.id())) {
        return Vec::new();
    }
    ancestors.iter().map(|id| &by_id[id]).collect()
}

/// The newest Job that has ended, of each owner.
fn last_runs(by_id: &HashMap<Id, Item>) -> HashSet<Id> {
    let mut runs: Vec<&Item> =
        by_id.values().filter(|item| item.assessment.object.is(Kind::Job) && item.assessment.has_ended()).collect();
    runs.sort_by_key(|&run| (run.assessment.facts.created, &run.assessment.object.name));
    let by_owner: HashMap<_, _> = runs.iter().map(|run| (run.owners(), run.id())).collect();
    by_owner.into_values().collect()
}

/// Whether something unwell is worth telling of although its owner is well.
fn matters_under(item: &Item, owner: &Item, last_runs: &HashSet<Id>) -> bool {
    let derived = &owner.assessment.derived;
    match item.assessment.state() {
        // Failed pods and earlier runs are kept as history.
        State::Failed if item.assessment.facts.role == DependentRole::RunOnce || is_pod(item) => {
            last_runs.contains(&item.id()) && owner.assessment.state() != State::Succeeded
        }
        State::Terminating => true,
        // The state of a built-in workload has taken its pods into account.
        _ => derived.replicas.is_none() && derived.job.is_none(),
    }
}

fn age(item: &Item) -> Option<Duration> {
    let basis = item.basis.as_ref()?;
    let since = match item.assessment.state() {
        State::Terminating => basis.deletion,
        _ => item.assessment.since,
    };
    Some(basis.now?.since(since?))
}

/// Nodes come first, since they explain the rest. Within a state, owners come before lone pods, what is wholly
/// down before what is partly up, and what hides its trouble before what admits it.
fn rank(item: &Item) -> impl Ord {
    let assessment = &item.assessment;
    let by_state = [State::Failed, State::NotReady, State::Unknown, State::Progressing];
    let severity = by_state.iter().position(|state| *state == assessment.state()).unwrap_or(by_state.len());
    let is_partly_up = assessment.facts.ready > 0;
    let is_hidden = assessment.claimed == State::Ready;
    let name = (&assessment.object.namespace, &assessment.object.name, &assessment.object.kind);
    (!is_node(item), severity, is_pod(item), is_partly_up, !is_hidden, Reverse(age(item)), name)
}
