//! Which objects are truly unwell, and which to blame: one problem for each top owner, worst first.

mod candidate;
mod choice;
mod history;
mod roots;
mod unwell;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use serde::Serialize;

use self::candidate::Candidate;
use self::choice::Candidates;
pub(crate) use self::choice::Choice;
use self::history::History;
pub(crate) use self::history::Series;
pub(crate) use self::roots::{Root, RootCause};
use self::unwell::is_unwell;
use super::listing::Item;
use crate::derive::tree::assessment::Cause;
use crate::model::kind::GroupKind;
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::snapshot::Id;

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

/// Takes in objects one at a time, and keeps only notes on the unwell ones, so that a whole cluster can pass through it.
/// Where it needs an item again, `item_of` gives that back.
#[derive(Default)]
pub(crate) struct Sieve {
    candidates: Candidates,
    /// The names and causes of the objects that wait for their finalizers, by namespace.
    held: HashMap<String, Vec<(String, Cause)>>,
    /// The candidates that are namespaces in deletion, with their names.
    leaving_namespaces: Vec<(String, Id)>,
    /// What holds up each of those. It is known only once all their content has passed.
    blamed: HashMap<Id, Option<Cause>>,
    history: History,
    summary: Summary,
}

impl Sieve {
    pub fn add(&mut self, item: &Item) {
        self.history.note(item);
        self.summary.checked += 1;
        if !is_unwell(item) && !is_held_by_finalizers(item) {
            self.summary.unknown += usize::from(item.assessment.state() == State::Unknown);
            return;
        }
        let object = &item.assessment.object;
        if let Some(namespace) = object.namespace.clone().filter(|_| is_held_by_finalizers(item)) {
            self.held.entry(namespace).or_default().push((object.name.clone(), item.assessment.as_cause()));
        }
        if object.group_kind() == GroupKind::NAMESPACE && item.assessment.state() == State::Terminating {
            self.leaving_namespaces.push((object.name.clone(), item.id()));
        }
        self.candidates.insert(item.id(), Candidate::of(item));
    }

    /// Once all have been added: the problems, worst first.
    pub fn choose(&mut self, item_of: impl Fn(Id) -> Option<Item>) -> Vec<Choice> {
        self.blame_content_of_namespaces();
        let mut candidates = std::mem::take(&mut self.candidates);
        for namespace in self.blamed.keys().filter_map(|id| self.item(*id, &item_of)) {
            candidates.insert(namespace.id(), Candidate::of(&namespace));
        }
        let mut owners = Vec::from_iter(candidates.values().flat_map(|candidate| &candidate.owners).copied());
        while let Some(id) = owners.pop() {
            if let Entry::Vacant(entry) = candidates.entry(id)
                && let Some(owner) = self.item(id, &item_of)
            {
                owners.extend(&entry.insert(Candidate::of(&owner)).owners);
            }
        }
        choice::choose(&candidates, &self.history)
    }

    /// The item of a chosen object, unless that has mended or gone since it was added.
    pub fn chosen_item(&self, id: Id, item_of: impl Fn(Id) -> Option<Item>) -> Option<Item> {
        self.item(id, item_of).filter(is_unwell)
    }

    /// A namespace's conditions name the kinds that are left in it, and not the objects.
    fn blame_content_of_namespaces(&mut self) {
        let mut held = std::mem::take(&mut self.held);
        for (name, id) in &self.leaving_namespaces {
            let mut content = held.remove(name).unwrap_or_default();
            content.sort_by(|(one, _), (other, _)| one.cmp(other));
            self.blamed.insert(*id, Cause::worst(&Vec::from_iter(content.into_iter().map(|(_, cause)| cause))));
        }
    }

    fn item(&self, id: Id, item_of: impl Fn(Id) -> Option<Item>) -> Option<Item> {
        let mut item = item_of(id)?;
        if let Some(cause) = self.blamed.get(&id) {
            item.assessment.cause = cause.clone();
        }
        Some(item)
    }
}

impl Problems {
    pub fn among(items: Vec<Item>) -> Self {
        // Of several dumps, the last one counts.
        let latest: HashMap<Id, &Item> = items.iter().map(|item| (item.id(), item)).collect();
        let item_of = |id: Id| latest.get(&id).copied().cloned();
        let mut sieve = Sieve::default();
        latest.values().for_each(|item| sieve.add(item));
        let mut problems = Vec::new();
        for Choice { listed, owner, others, .. } in sieve.choose(item_of) {
            let Some(item) = sieve.chosen_item(listed, item_of) else { continue };
            problems.push(Problem {
                owner: owner.map(|owner| latest[&owner].assessment.object.clone()),
                age_seconds: item.age().map(|age| age.as_secs()),
                also_unwell: others.into_iter().filter_map(|id| sieve.chosen_item(id, item_of)).collect(),
                item,
            });
        }
        Self { items: problems, summary: sieve.summary }
    }
}

fn is_held_by_finalizers(item: &Item) -> bool {
    item.basis.as_ref().is_some_and(|basis| basis.deletion.is_some() && basis.has_finalizers)
}
