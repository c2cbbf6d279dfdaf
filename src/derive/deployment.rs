//! Deployments. Follows `MaxUnavailable` and `DeploymentComplete` in pkg/controller/deployment/util.

use super::Derived;
use super::replicas::{REPLICA_FAILURE, Tally, is_observed, refusal, with_note, with_terminating_pods};
use crate::derive::reason::Reason;
use crate::model::apps::{Budget, Deployment, StrategyType};
use crate::model::condition::Condition;
use crate::model::state::State;

pub(crate) fn tally(deployment: &Deployment) -> Tally {
    let Deployment { spec, status, .. } = deployment;
    Tally {
        noun: "pods",
        observed: is_observed(deployment),
        desired: spec.replicas.0,
        created: status.replicas,
        ready: status.ready_replicas,
        available: status.available_replicas,
        updated: status.updated_replicas,
        update_target: spec.replicas.0,
        min_ready_seconds: spec.min_ready_seconds,
    }
}

/// How many pods must be available for the Available condition to be True.
pub(crate) fn minimum_available(deployment: &Deployment) -> i64 {
    let desired = i64::from(deployment.spec.replicas.0);
    let strategy = &deployment.spec.strategy;
    if strategy.name != StrategyType::RollingUpdate {
        return desired;
    }
    let scaled = |budget, round_up: i64| match budget {
        Budget::Pods(pods) => i64::from(pods),
        Budget::Percent(percent) => (desired * i64::from(percent) + round_up) / 100,
    };
    let surge = scaled(strategy.rolling_update.max_surge, 99);
    let unavailable = scaled(strategy.rolling_update.max_unavailable, 0);
    // With no room in either direction a rollout could never start, so the controller allows one pod.
    (desired - if surge == 0 && unavailable == 0 { 1 } else { unavailable }).max(0)
}

pub(crate) fn is_complete(deployment: &Deployment) -> bool {
    let tally = tally(deployment);
    tally.is_rolled_out() && tally.is_fully_available()
}

/// The Progressing condition, if it says that the deadline has passed.
pub(crate) fn timeout(deployment: &Deployment) -> Option<&Condition> {
    deployment.conditions.get("Progressing").filter(|condition| condition.reason == "ProgressDeadlineExceeded")
}

/// Whether the controller is still waiting for the newest ReplicaSet to become available for the first time.
fn is_rolling_out(deployment: &Deployment) -> bool {
    const UNDER_WAY: [&str; 3] = ["NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated"];
    deployment.conditions.if_true("Progressing").is_some_and(|condition| UNDER_WAY.contains(&condition.reason.as_str()))
}

/// The name in `ReplicaSet "web-5d4" has timed out progressing.`
pub(super) fn timed_out_replica_set(deployment: &Deployment) -> Option<&str> {
    let (name, _) = timeout(deployment)?.message.strip_prefix("ReplicaSet \"")?.split_once('"')?;
    Some(name)
}

pub(super) fn derive(deployment: &Deployment) -> Derived {
    if timeout(deployment).is_none() || is_complete(deployment) {
        return derive_without_timeout(deployment);
    }
    let message = format!("the rollout made no progress in time: {}", tally(deployment).summary());
    let failure = deployment.conditions.if_true(REPLICA_FAILURE).map(refusal);
    let timed_out = Derived::new(State::Failed, "ProgressDeadlineExceeded", message);
    verdict(deployment, Some(with_note(timed_out.because(Reason::ProgressDeadlineExceeded), failure)))
}

pub(super) fn derive_without_timeout(deployment: &Deployment) -> Derived {
    verdict(deployment, verdict_of_rollout(deployment, &tally(deployment)))
}

fn verdict(deployment: &Deployment, of_rollout: Option<Derived>) -> Derived {
    let verdict = tally(deployment).verdict(deployment, of_rollout);
    with_terminating_pods(verdict, deployment.status.terminating_replicas)
}

fn verdict_of_rollout(deployment: &Deployment, tally: &Tally) -> Option<Derived> {
    if deployment.spec.paused {
        return Some(Derived::new(State::Suspended, "Paused", format!("rollouts are paused: {}", tally.summary())));
    }
    if let Some(error) = deployment.conditions.if_false("Progressing").filter(|it| it.reason == "ReplicaSetCreateError")
    {
        return Some(Derived::quoting(State::Progressing, error));
    }
    // With no old pods to replace, the counters alone look like those of an outage.
    let awaits_new_pods = tally.is_rolled_out() && !tally.is_fully_available() && is_rolling_out(deployment);
    awaits_new_pods.then(|| Derived::new(State::Progressing, "RollingOut", tally.summary()))
}
