//! Which of the unwell objects to tell of: one for each top owner, and beside it those with a cause of their own.

use std::collections::{HashMap, HashSet};

use compact_str::CompactString;

use super::candidate::Candidate;
use super::history::History;
use crate::derive::tree::assessment::DependentRole;
use crate::model::state::State;
use crate::snapshot::{Id, walk};

/// Owner references can be made to go on for ever.
const MAX_ANCESTORS: usize = 16;

pub(super) type Candidates = HashMap<Id, Box<Candidate>>;

/// What is told of the objects under one top owner.
pub(crate) struct Choice {
    /// The worst that has no unwell owner.
    pub listed: Id,
    pub namespace: CompactString,
    pub(super) owner: Option<Id>,
    pub(super) others: Vec<Id>,
}

/// The worst first.
pub(super) fn choose(by_id: &Candidates, history: &History) -> Vec<Choice> {
    let mut worth_telling = Vec::new();
    for candidate in worst_first(by_id) {
        let ancestors = ancestors(candidate, by_id);
        let matters = match ancestors.first() {
            _ if candidate.is_stuck_in_deletion => true,
            Some(owner) => matters_under(candidate, owner, history),
            None => !candidate.failed_pod.as_ref().is_some_and(|pod| history.is_superseded(pod)),
        };
        if matters {
            let unwell_ancestors = ancestors.iter().filter(|ancestor| ancestor.is_unwell).count();
            worth_telling.push((unwell_ancestors, candidate, ancestors.last().copied()));
        }
    }
    // Owners come before what is under them, so that a cause is told of the highest object that it explains.
    worth_telling.sort_by_key(|(unwell_ancestors, ..)| *unwell_ancestors);

    let mut choices: Vec<Choice> = Vec::new();
    let mut position_by_top: HashMap<Id, usize> = HashMap::new();
    let mut told_causes = HashSet::new();
    for (unwell_ancestors, candidate, owner) in worth_telling {
        let top = owner.unwrap_or(candidate).id;
        if let Some(position) = position_by_top.get(&top) {
            if told_causes.insert((top, candidate.culprit)) {
                choices[*position].others.push(candidate.id);
            }
        } else if unwell_ancestors == 0 {
            position_by_top.insert(top, choices.len());
            told_causes.insert((top, candidate.culprit));
            choices.push(Choice {
                listed: candidate.id,
                namespace: candidate.rank.namespace.clone(),
                owner: owner.map(|owner| owner.id),
                others: Vec::new(),
            });
        }
    }
    choices
}

/// The unwell objects, less those that would only repeat another's trouble.
fn worst_first(by_id: &Candidates) -> Vec<&Candidate> {
    let mut unwell = Vec::from_iter(by_id.values().map(Box::as_ref).filter(|it| it.is_unwell));
    let own_faults: HashSet<Id> = unwell.iter().filter(|it| !it.is_down_by_link).map(|it| it.culprit).collect();
    unwell.retain(|it| !it.is_down_by_link || !own_faults.contains(&it.culprit));
    unwell.retain(|volume| !volume.kept_by.and_then(|claim| by_id.get(&claim)).is_some_and(|claim| claim.is_unwell));
    unwell.sort_by_key(|it| &it.rank);
    unwell
}

/// Its first owner, that one's first owner, and so on. A node owns its static pods only in name, and an owner that does
/// not speak for the custom resources under it cannot stand for them.
fn ancestors<'a>(candidate: &Candidate, by_id: &'a Candidates) -> Vec<&'a Candidate> {
    let stands_for = |owner: &Candidate, dependent: &Candidate| {
        let is_ignored = dependent.role == DependentRole::CustomResource && owner.ignores_dependents;
        !owner.is_node && !is_ignored
    };
    let first_owner = |id: Id| {
        let dependent = &by_id[&id];
        dependent.owners.iter().copied().find(|owner| by_id.get(owner).is_some_and(|it| stands_for(it, dependent)))
    };
    let ancestors: Vec<Id> = walk([candidate.id], first_owner).take(MAX_ANCESTORS).collect();
    // In a circle of owners nobody is on top, and so each speaks for itself.
    if ancestors.last().is_some_and(|top| first_owner(*top) == Some(candidate.id)) {
        return Vec::new();
    }
    ancestors.iter().map(|id| &*by_id[id]).collect()
}

/// Whether something unwell is worth telling of beside its owner.
fn matters_under(candidate: &Candidate, owner: &Candidate, history: &History) -> bool {
    match candidate.state {
        // Failed pods and earlier runs are kept as history.
        State::Failed if candidate.role == DependentRole::RunOnce || candidate.is_pod => {
            history.is_last_run(candidate) && owner.state != State::Succeeded
        }
        State::Terminating => true,
        _ => !owner.counts_pods,
    }
}
