//! The verdict shared by every kind that keeps replicas running.

use serde::Serialize;

use super::Derived;
use crate::derive::freshness::Freshness;
use crate::derive::reason::Reason;
use crate::model::apps::{DaemonSet, ReplicaSet, Strategy, StrategyType};
use crate::model::condition::Condition;
use crate::model::header::Header;
use crate::model::leader_worker_set::LeaderWorkerSet;
use crate::model::state::State;

pub(super) const REPLICA_FAILURE: &str = "ReplicaFailure";
const FAILED_DELETE: &str = "FailedDelete";

/// The counters of a workload. They count nodes for a DaemonSet, groups for a LeaderWorkerSet, and otherwise pods.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Replicas {
    /// How many are wanted.
    pub desired: i32,
    /// How many exist, healthy or not.
    pub created: i32,
    /// How many pass their readiness checks now.
    pub ready: i32,
    /// How many have been ready for `min_ready_seconds`.
    pub available: i32,
    /// How many run the newest template.
    pub updated: i32,
    /// How long a replica must be ready before it counts as available.
    pub min_ready_seconds: i32,
    /// The controller has seen the spec and has nothing left to create, replace or remove. Says nothing of health.
    pub rolled_out: bool,
    /// At least the desired number is available. Says nothing of which template they run.
    pub fully_available: bool,
}

/// What a kind's own fields come down to.
pub(crate) struct Tally {
    pub noun: &'static str,
    /// Whether the status describes the present spec.
    pub observed: bool,
    pub desired: i32,
    pub created: i32,
    pub ready: i32,
    pub available: i32,
    pub updated: i32,
    /// How many the controller will update by itself: fewer with a partition, none with OnDelete.
    pub update_target: i32,
    pub min_ready_seconds: i32,
}

pub(super) fn is_observed(header: &Header) -> bool {
    !Freshness::of(header).is_behind()
}

impl Tally {
    pub fn is_rolled_out(&self) -> bool {
        self.observed && self.created == self.desired && self.updated >= self.update_target
    }

    pub fn is_fully_available(&self) -> bool {
        self.available >= self.desired
    }

    /// `2 of 3 pods created, 1 ready, 0 available`.
    pub fn summary(&self) -> String {
        let Self { noun, desired, created, ready, available, updated, min_ready_seconds, .. } = self;
        if (*desired, *created) == (0, 0) {
            return format!("no {noun} are wanted");
        }
        let mut text = if created > desired {
            format!("{noun}: {desired} wanted but {created} present, {ready} ready, {available} available")
        } else {
            format!("{created} of {desired} {noun} created, {ready} ready, {available} available")
        };
        if available < ready && *min_ready_seconds > 0 {
            text += &format!(" (which takes {min_ready_seconds}s of being ready)");
        }
        if updated < created {
            text += &format!(", {updated} updated");
        }
        text
    }

    /// What to add when the strategy leaves pods on an old template on purpose.
    pub(super) fn held_back(&self, strategy: &Strategy) -> Option<String> {
        let outdated = self.created.saturating_sub(self.updated);
        let partition = strategy.rolling_update.partition;
        if outdated <= 0 {
            None
        } else if strategy.name == StrategyType::OnDelete {
            Some(format!("{outdated} outdated until deleted by hand (OnDelete)"))
        } else if partition > 0 {
            Some(format!("{} held back by partition {partition}", outdated.min(partition)))
        } else {
            None
        }
    }

    /// `special` is a verdict that only the kind knows, such as a pause. It outranks the counters.
    pub(super) fn verdict(&self, header: &Header, special: Option<Derived>) -> Derived {
        let derived = if header.is_deleting() {
            Derived::terminating()
        } else if !self.observed {
            Derived::unobserved()
        } else {
            special.unwrap_or_else(|| self.verdict_of_counters(header))
        };
        let replicas = Replicas {
            desired: self.desired,
            created: self.created,
            ready: self.ready,
            available: self.available,
            updated: self.updated,
            min_ready_seconds: self.min_ready_seconds,
            rolled_out: self.is_rolled_out(),
            fully_available: self.is_fully_available(),
        };
        Derived { replicas: Some(replicas), ..derived }
    }

    fn verdict_of_counters(&self, header: &Header) -> Derived {
        if !self.is_rolled_out() {
            if let Some(failure) = header.conditions.if_true(REPLICA_FAILURE) {
                let status = if failure.reason.is_empty() { REPLICA_FAILURE } else { &failure.reason };
                let reason = if failure.reason == FAILED_DELETE { Reason::Other } else { Reason::CreateRefused };
                return Derived::new(State::Progressing, status, refusal(failure)).because(reason);
            }
            let replacing = self.updated < self.update_target.min(self.created)
                || self.updated < self.created && self.created > self.desired;
            let status = if replacing { "RollingOut" } else { "Scaling" };
            Derived::new(State::Progressing, status, self.summary()).because(Reason::AwaitsCreation)
        } else if !self.is_fully_available() {
            let only_waiting = self.ready >= self.desired && self.min_ready_seconds > 0;
            let status = if only_waiting { "NotYetAvailable" } else { "NotReady" };
            Derived::new(State::NotReady, status, self.summary()).because(Reason::Unready)
        } else if self.desired == 0 {
            Derived::new(State::Ready, "ScaledToZero", self.summary()).because(Reason::ScaledToZero)
        } else {
            Derived::new(State::Ready, "Available", self.summary())
        }
    }
}

/// What the API server answered when the controller tried to create or delete a pod.
pub(super) fn refusal(failure: &Condition) -> String {
    let verb = if failure.reason == FAILED_DELETE { "deleted" } else { "created" };
    match server_answer(&failure.message) {
        "" => format!("pods cannot be {verb}"),
        answer => format!("pods cannot be {verb}: {answer}"),
    }
}

/// A controller's report of a refusal, less what it puts before the API server's answer: its own words, and the name of
/// one attempt. One cause then reads the same for every workload.
pub(crate) fn server_answer(report: &str) -> &str {
    let lead_ins = [" is forbidden: ", " failed error: ", "Error creating: ", "Error creating job: "];
    lead_ins.iter().find_map(|lead_in| report.split_once(lead_in)).map_or(report, |(_, answer)| answer)
}

/// Pods that are being deleted are in no other counter, so a rollout is over while they still run.
pub(super) fn with_terminating_pods(mut derived: Derived, count: i32) -> Derived {
    derived.mentions_terminating_pods = count > 0;
    with_note(derived, (count > 0).then(|| format!("{count} still terminating")))
}

pub(super) fn with_note(mut derived: Derived, note: Option<String>) -> Derived {
    if let Some(note) = note {
        derived.message += &format!("; {note}");
    }
    derived
}

pub(super) fn replica_set(set: &ReplicaSet) -> Derived {
    let tally = Tally {
        noun: "pods",
        observed: is_observed(set),
        desired: set.spec.replicas.0,
        created: set.status.replicas,
        ready: set.status.ready_replicas,
        available: set.status.available_replicas,
        // It never replaces a pod for a change of template.
        updated: set.status.replicas,
        update_target: 0,
        min_ready_seconds: set.spec.min_ready_seconds,
    };
    with_terminating_pods(tally.verdict(set, None), set.status.terminating_replicas)
}

pub(super) fn daemon_set(set: &DaemonSet) -> Derived {
    let desired = set.status.desired_number_scheduled;
    let tally = Tally {
        noun: "pods",
        observed: is_observed(set),
        desired,
        created: set.status.current_number_scheduled,
        ready: set.status.number_ready,
        available: set.status.number_available,
        updated: set.status.updated_number_scheduled,
        update_target: if set.spec.update_strategy.name == StrategyType::OnDelete { 0 } else { desired },
        min_ready_seconds: set.spec.min_ready_seconds,
    };
    with_note(tally.verdict(set, None), tally.held_back(&set.spec.update_strategy))
}

pub(crate) fn leader_worker_tally(set: &LeaderWorkerSet) -> Tally {
    let desired = set.spec.replicas.0;
    Tally {
        noun: "groups",
        // Releases before 0.9 write no observed generation.
        observed: set.observed_generation.is_none() || is_observed(set),
        desired,
        created: set.status.replicas,
        ready: set.status.ready_replicas,
        available: set.status.ready_replicas,
        updated: set.status.updated_replicas,
        update_target: desired.saturating_sub(set.spec.rollout_strategy.rolling_update_configuration.partition),
        min_ready_seconds: 0,
    }
}

pub(super) fn leader_worker_set(set: &LeaderWorkerSet) -> Derived {
    leader_worker_tally(set).verdict(set, None)
}
