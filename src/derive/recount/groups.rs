//! A LeaderWorkerSet counts groups: a leader pod, and the worker StatefulSet of the same name.

use std::collections::BTreeMap;

use super::pods::is_running_and_ready;
use super::{Evidence, Recount, Vote, counters_since, readiness_since, unseen};
use crate::derive::counters::Counter;
use crate::model::apps::StatefulSet;
use crate::model::kind::Kind;
use crate::model::leader_worker_set::LeaderWorkerSet;
use crate::model::object::{Object, View};
use crate::model::pod::Pod;
use crate::snapshot::Dependents;

#[derive(Default)]
struct Group<'a> {
    leader: Option<(&'a Object, &'a Pod)>,
    workers: Option<(&'a Object, &'a StatefulSet)>,
}

pub(crate) fn recount(set: &LeaderWorkerSet, dependents: &Dependents<'_>) -> Recount<'static> {
    let mut groups: BTreeMap<&str, Group<'_>> = BTreeMap::new();
    // The StatefulSet with the set's own name runs the leaders.
    for object in dependents.all().iter().filter(|it| it.name() != set.meta.name) {
        if let Some(pod) = Pod::of(object) {
            groups.entry(object.name()).or_default().leader = Some((object, pod));
        } else if let Some(workers) = StatefulSet::of(object) {
            groups.entry(object.name()).or_default().workers = Some((object, workers));
        }
    }
    let votes = groups.iter().map(|(name, group)| group.vote(name, set, dependents));
    Recount {
        counter: Counter { name: "readyReplicas", value: set.status.ready_replicas },
        votes: votes.map(|(vote, evidence)| (vote, Evidence::Other(evidence))).collect(),
        unseen: unseen(set.status.replicas.max(set.status.ready_replicas).into(), groups.len()),
        is_complete: dependents.is_complete(Kind::Pod) && dependents.is_complete(Kind::StatefulSet),
        left_out: 0,
        departure: None,
    }
}

impl Group<'_> {
    /// Releases differ in what they ask of the workers, so a group counts only if all would count it, and does not
    /// only if it is really unready.
    fn vote(&self, name: &str, set: &LeaderWorkerSet, dependents: &Dependents<'_>) -> (Vote, String) {
        let leader_since = self.leader.and_then(|(object, _)| readiness_since(object));
        let workers_since = self.workers.and_then(|(object, _)| counters_since(object, dependents.snapshot));
        if let Some((_, workers)) = self.workers.filter(|(_, it)| it.status.ready_replicas < it.spec.replicas.0) {
            let (ready, wanted) = (workers.status.ready_replicas, workers.spec.replicas.0);
            return (Vote::new(false, workers_since), format!("group {name} has {ready} of {wanted} workers ready"));
        }
        let Some((_, leader)) = self.leader else { return (Vote::ABSTAIN, String::new()) };
        if !is_running_and_ready(leader) {
            return (Vote::new(false, leader_since), format!("the leader of group {name} is not ready"));
        }
        let is_settled = |(_, workers): (_, &StatefulSet)| {
            let (status, wanted) = (&workers.status, workers.spec.replicas.0);
            status.replicas == wanted
                && status.available_replicas == Some(wanted)
                && status.current_revision == status.update_revision
        };
        // The present size says nothing of a group from before a change.
        let vote = match self.workers {
            Some(workers) if is_settled(workers) => Vote::new(true, workers_since.and(leader_since.max(workers_since))),
            None if set.spec.leader_worker_template.size.0 == 1 && set.is_unedited() => Vote::new(true, leader_since),
            _ => Vote::ABSTAIN,
        };
        (vote, format!("group {name} is ready"))
    }
}
