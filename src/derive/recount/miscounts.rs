//! The counters of a built-in workload that its dependents contradict.

use std::cmp::Ordering;

use super::{Discrepancy, Recount, groups, pods, replica_sets};
use crate::model::apps::Deployment;
use crate::model::leader_worker_set::LeaderWorkerSet;
use crate::model::object::{Object, View};
use crate::model::time::Time;
use crate::snapshot::Dependents;

pub(crate) struct Miscounts {
    pub overstated: Vec<Discrepancy>,
    pub understated: Vec<Discrepancy>,
}

impl Miscounts {
    pub fn of(owner: &Object, dependents: &Dependents<'_>, now: Option<Time>) -> Self {
        if let Some(deployment) = Deployment::of(owner) {
            return Self {
                overstated: replica_sets::discrepancies(deployment, dependents, Ordering::Greater),
                understated: replica_sets::discrepancies(deployment, dependents, Ordering::Less),
            };
        }
        let recounts = match LeaderWorkerSet::of(owner) {
            Some(set) => vec![groups::recount(set, dependents)],
            None => pods::recount(owner, dependents, now),
        };
        Self {
            overstated: recounts.iter().filter_map(Recount::overstated).collect(),
            understated: recounts.iter().filter_map(Recount::understated).collect(),
        }
    }
}
