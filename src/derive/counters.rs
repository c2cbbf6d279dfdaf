//! The counters of each built-in kind, and which of them count subsets of which.

use crate::model::object::{Body, Object};

#[derive(Clone, Copy)]
pub(crate) struct Counter {
    /// Its key under `status`.
    pub name: &'static str,
    pub value: i32,
}

impl Counter {
    pub fn path(self) -> String {
        format!("status.{}", self.name)
    }
}

#[derive(Default)]
pub(crate) struct Counters {
    /// Pairs in which the first counts a subset of what the second counts, outermost first.
    pub subsets: Vec<[Counter; 2]>,
    /// Counters that nothing bounds.
    pub free: Vec<Counter>,
    /// Available and ready, for a kind that counts both over the same pods, when `minReadySeconds` is 0.
    pub twins: Option<[Counter; 2]>,
}

impl Counters {
    pub fn all(&self) -> impl Iterator<Item = &Counter> {
        self.subsets.iter().flatten().chain(&self.free)
    }
}

pub(crate) fn of(object: &Object) -> Counters {
    let counter = |name, value| Counter { name, value };
    match object.body() {
        // A Deployment sums its ReplicaSets, which learn of a new minReadySeconds later: no twins.
        Body::Deployment(deployment) => {
            let status = &deployment.status;
            let (all, ready) = (counter("replicas", status.replicas), counter("readyReplicas", status.ready_replicas));
            Counters {
                subsets: vec![
                    [ready, all],
                    [counter("availableReplicas", status.available_replicas), ready],
                    [counter("updatedReplicas", status.updated_replicas), all],
                ],
                free: vec![
                    counter("unavailableReplicas", status.unavailable_replicas),
                    counter("terminatingReplicas", status.terminating_replicas),
                ],
                twins: None,
            }
        }
        Body::ReplicaSet(set) => {
            let status = &set.status;
            let (all, ready) = (counter("replicas", status.replicas), counter("readyReplicas", status.ready_replicas));
            let available = [counter("availableReplicas", status.available_replicas), ready];
            Counters {
                subsets: vec![
                    [ready, all],
                    available,
                    [counter("fullyLabeledReplicas", status.fully_labeled_replicas), all],
                ],
                free: vec![counter("terminatingReplicas", status.terminating_replicas)],
                twins: (set.spec.min_ready_seconds == 0).then_some(available),
            }
        }
        Body::StatefulSet(set) => {
            let status = &set.status;
            let (all, ready) = (counter("replicas", status.replicas), counter("readyReplicas", status.ready_replicas));
            let available = [counter("availableReplicas", status.available_replicas.unwrap_or(0)), ready];
            Counters {
                subsets: vec![
                    [ready, all],
                    available,
                    [counter("currentReplicas", status.current_replicas), all],
                    [counter("updatedReplicas", status.updated_replicas), all],
                ],
                free: Vec::new(),
                twins: (set.spec.min_ready_seconds == 0 && status.available_replicas.is_some()).then_some(available),
            }
        }
        Body::DaemonSet(set) => {
            let status = &set.status;
            let current = counter("currentNumberScheduled", status.current_number_scheduled);
            let ready = counter("numberReady", status.number_ready);
            let available = [counter("numberAvailable", status.number_available), ready];
            Counters {
                subsets: vec![
                    [current, counter("desiredNumberScheduled", status.desired_number_scheduled)],
                    [ready, current],
                    available,
                    [counter("updatedNumberScheduled", status.updated_number_scheduled), current],
                ],
                free: vec![
                    counter("numberUnavailable", status.number_unavailable),
                    counter("numberMisscheduled", status.number_misscheduled),
                ],
                twins: (set.spec.min_ready_seconds == 0).then_some(available),
            }
        }
        // Controllers do not keep these kinds' counters in order on every write, so rules of their own judge that.
        Body::Job(job) => {
            let status = &job.status;
            let free = vec![
                counter("active", status.active),
                counter("ready", status.ready.unwrap_or(0)),
                counter("terminating", status.terminating),
                counter("succeeded", status.succeeded),
                counter("failed", status.failed),
            ];
            Counters { free, ..Counters::default() }
        }
        Body::LeaderWorkerSet(set) => {
            let free = vec![
                counter("replicas", set.status.replicas),
                counter("readyReplicas", set.status.ready_replicas),
                counter("updatedReplicas", set.status.updated_replicas),
            ];
            Counters { free, ..Counters::default() }
        }
        Body::Pod(_)
        | Body::CronJob(_)
        | Body::Custom(_)
        | Body::Endpoints(_)
        | Body::Definition(_)
        | Body::Other(_) => Counters::default(),
    }
}

/// `status.collisionCount`, for the kinds that hash their template.
pub(crate) fn collisions(object: &Object) -> Option<i32> {
    match object.body() {
        Body::Deployment(deployment) => deployment.status.collision_count,
        Body::StatefulSet(set) => set.status.collision_count,
        Body::DaemonSet(set) => set.status.collision_count,
        _ => None,
    }
}
