//! Which objects are truly unwell, and which to blame: one problem for each top owner, worst first.

mod history;
mod roots;
mod unwell;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use serde::Serialize;

use self::history::History;
pub(crate) use self::history::Series;
pub(crate) use self::roots::{Root, RootCause};
use self::unwell::{is_node, is_pod, is_stuck_in_deletion, is_unwell, rank};
use super::listing::Item;
use crate::derive::tree::assessment::{Cause, DependentRole};
use crate::model::kind::GroupKind;
use crate::model::link::Relation;
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::snapshot::{Id, walk};

/// Owner references can be made to go on for ever.
const MAX_ANCESTORS: usize = 16;

#[derive(Serialize)]
pub(crate) struct Problems {
    pub items: Vec<Problem>,
    pub summary: Summary,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Problem {
    #[serde(flatten)]
    pub item: Item,
    /// Its top owner, which is well itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<Subject>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age_seconds: Option<u64>,
    /// The other objects under its top owner that are unwell, each by a cause of its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_unwell: Vec<Item>,
}

#[derive(Default, Serialize)]
pub(crate) struct Summary {
    /// Objects with a status.
    pub checked: usize,
    /// Those of them whose status names no state, so that they may be unwell unseen.
    pub unknown: usize,
}

/// What is told of the objects under one top owner.
struct Choice {
    /// The worst that has no unwell owner.
    listed: Id,
    owner: Option<Subject>,
    others: Vec<Id>,
    /// The causes of all of those.
    culprits: HashSet<Id>,
}

/// Takes in objects one at a time, and keeps only the unwell ones, so that a whole cluster can pass through it.
#[derive(Default)]
pub(crate) struct Sieve {
    by_id: HashMap<Id, Item>,
    history: History,
    summary: Summary,
}

impl Sieve {
    /// Returns the item if it is not kept.
    pub fn add(&mut self, item: Item) -> Option<Item> {
        self.history.note(&item);
        self.summary.checked += 1;
        if is_unwell(&item) || is_held_by_finalizers(&item) {
            self.by_id.insert(item.id(), item);
            return None;
        }
        self.summary.unknown += usize::from(item.assessment.state() == State::Unknown);
        Some(item)
    }

    /// `item_of` gives back an object that was not kept, if it is the owner of one that was.
    pub fn problems(self, mut item_of: impl FnMut(Id) -> Option<Item>) -> Problems {
        let Self { mut by_id, history, summary } = self;
        let mut owners = Vec::from_iter(by_id.values().flat_map(|item| item.owners().to_vec()));
        while let Some(id) = owners.pop() {
            if let Entry::Vacant(entry) = by_id.entry(id)
                && let Some(owner) = item_of(id)
            {
                owners.extend(entry.insert(owner).owners());
            }
        }
        blame_content_of_namespaces(&mut by_id);
        let mut items = Vec::new();
        for Choice { listed, owner, others, .. } in choose(&by_id, &history) {
            let Some(item) = by_id.remove(&listed) else { continue };
            let also_unwell = others.iter().filter_map(|id| by_id.remove(id)).collect();
            items.push(Problem { age_seconds: item.age().map(|age| age.as_secs()), item, owner, also_unwell });
        }
        Problems { items, summary }
    }
}

impl Problems {
    pub fn among(items: Vec<Item>) -> Self {
        // Of several dumps, the last one counts.
        let latest: HashMap<Id, Item> = items.into_iter().map(|item| (item.id(), item)).collect();
        let mut sieve = Sieve::default();
        let mut well: HashMap<Id, Item> =
            latest.into_iter().filter_map(|(id, item)| Some((id, sieve.add(item)?))).collect();
        sieve.problems(|id| well.remove(&id))
    }
}

fn is_held_by_finalizers(item: &Item) -> bool {
    item.basis.as_ref().is_some_and(|basis| basis.deletion.is_some() && basis.has_finalizers)
}

/// A namespace's conditions name the kinds that are left in it, and not the objects.
fn blame_content_of_namespaces(by_id: &mut HashMap<Id, Item>) {
    let mut held: HashMap<&str, Vec<&Item>> = HashMap::new();
    for item in by_id.values() {
        if let Some(namespace) = item.assessment.object.namespace.as_deref().filter(|_| is_held_by_finalizers(item)) {
            held.entry(namespace).or_default().push(item);
        }
    }
    let mut causes = HashMap::new();
    for (namespace, mut content) in held {
        content.sort_by_key(|item| &item.assessment.object.name);
        causes.extend(
            Cause::among(content.iter().map(|item| &item.assessment)).map(|cause| (namespace.to_owned(), cause)),
        );
    }
    for assessment in by_id.values_mut().map(|item| &mut item.assessment) {
        if assessment.object.group_kind() == GroupKind::NAMESPACE && assessment.state() == State::Terminating {
            assessment.cause = causes.remove(&assessment.object.name);
        }
    }
}

fn choose(by_id: &HashMap<Id, Item>, history: &History) -> Vec<Choice> {
    let mut choices: Vec<Choice> = Vec::new();
    let mut position_by_top = HashMap::new();
    let mut candidates = Vec::new();
    for item in worst_first(by_id) {
        let ancestors = ancestors(item, by_id);
        let matters = match ancestors.first() {
            _ if is_stuck_in_deletion(item) => true,
            Some(owner) => matters_under(item, owner, history),
            None => !history.is_superseded(item),
        };
        if matters {
            let unwell_ancestors = ancestors.iter().filter(|ancestor| is_unwell(ancestor)).count();
            candidates.push((unwell_ancestors, item, ancestors.last().copied()));
        }
    }
    // Owners come before what is under them, so that a cause is told of the highest object that it explains.
    candidates.sort_by_key(|(unwell_ancestors, ..)| *unwell_ancestors);
    for (unwell_ancestors, item, top) in candidates {
        let top_id = top.unwrap_or(item).id();
        if let Some(choice) = position_by_top.get(&top_id).and_then(|position| choices.get_mut::<usize>(*position)) {
            if choice.culprits.insert(culprit(item)) {
                choice.others.push(item.id());
            }
        } else if unwell_ancestors == 0 {
            position_by_top.insert(top_id, choices.len());
            let owner = top.map(|top| top.assessment.object.clone());
            choices.push(Choice {
                listed: item.id(),
                owner,
                others: Vec::new(),
                culprits: HashSet::from([culprit(item)]),
            });
        }
    }
    choices
}

/// The unwell objects, less those that would only repeat another's trouble.
fn worst_first(by_id: &HashMap<Id, Item>) -> Vec<&Item> {
    let mut unwell = Vec::from_iter(by_id.values().filter(|item| is_unwell(item)));
    let own_faults: HashSet<Id> =
        unwell.iter().filter(|item| !is_down_by_link(item)).map(|item| culprit(item)).collect();
    unwell.retain(|item| !is_down_by_link(item) || !own_faults.contains(&culprit(item)));
    unwell.retain(|volume| !volume.assessment.facts.kept_by.and_then(|claim| by_id.get(&claim)).is_some_and(is_unwell));
    unwell.sort_by(|a, b| rank(a).cmp(&rank(b)));
    unwell
}

/// Whether it is a Service or a route that is down by what it leads to. A release is not, since that is what a person
/// deployed.
fn is_down_by_link(item: &Item) -> bool {
    item.assessment.cause.is_some()
        && matches!(item.assessment.facts.unwell_by, Some(Relation::Selects | Relation::Requires))
}

fn culprit(item: &Item) -> Id {
    item.assessment.cause.as_ref().map_or(item.id(), |cause| Id::of_subject(&cause.object))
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

/// Whether something unwell is worth telling of beside its owner.
fn matters_under(item: &Item, owner: &Item, history: &History) -> bool {
    let derived = &owner.assessment.derived;
    match item.assessment.state() {
        // Failed pods and earlier runs are kept as history.
        State::Failed if item.assessment.facts.role == DependentRole::RunOnce || is_pod(item) => {
            history.is_last_run(item) && owner.assessment.state() != State::Succeeded
        }
        State::Terminating => true,
        // The state of a built-in workload has taken its pods into account.
        _ => derived.replicas.is_none() && derived.job.is_none(),
    }
}
