//! Built-in workloads, given what is under them.

use std::collections::HashSet;

use super::assessment::{Assessment, Cause, DependentRole};
use super::{AssessContext, overrule, overrule_state};
use crate::derive::deployment;
use crate::derive::reason::Reason;
use crate::derive::recount::{groups, pods};
use crate::derive::replicas::REPLICA_FAILURE;
use crate::model::apps::{Deployment, StatefulSet, StrategyType};
use crate::model::kind::{GroupKind, Kind};
use crate::model::leader_worker_set::LeaderWorkerSet;
use crate::model::object::{Body, Object};
use crate::model::state::State;
use crate::snapshot::Dependents;

/// A kind that keeps replicas running is as ready as its pods are, whatever it counts.
pub(super) fn workload(
    assessment: &mut Assessment,
    object: &Object,
    dependents: &Dependents<'_>,
    context: AssessContext<'_>,
) {
    let Some(replicas) = assessment.derived.replicas.clone() else { return };
    mark_outdated(assessment, object, dependents);
    if let Body::Deployment(deployment) = object.body() {
        drop_inherited_timeout(assessment, deployment);
    }
    let (ready, unseen) = match object.body() {
        Body::Deployment(_) => under_deployment(assessment, dependents),
        Body::LeaderWorkerSet(set) => under_leader_worker_set(assessment, set, dependents),
        _ => under_pod_owner(assessment, object, dependents, context),
    };
    let wanted = i64::from(replicas.desired);
    let is_live = |it: &&Assessment| it.state() != State::Terminating && !(it.has_ended() && it.object.is(Kind::Pod));
    let unwell = || assessment.dependents.iter().filter(|it| !it.is_well());
    let cause =
        Cause::among(unwell().filter(is_live)).or_else(|| if ready < wanted { Cause::among(unwell()) } else { None });
    let youngest = unwell().filter(is_live).filter_map(|it| it.facts.short_since).max();

    // The counters of a crash-looping workload change at every restart, though nothing has got better.
    let is_looping = cause.as_ref().is_some_and(|cause| cause.reason == Reason::CrashLoop);
    assessment.facts.short_since = if is_looping { youngest } else { youngest.max(object.status_changed()) };
    assessment.facts.role =
        if assessment.object.is(Kind::ReplicaSet) { DependentRole::Revision } else { DependentRole::Workload };
    (assessment.facts.ready, assessment.facts.wanted) = (ready.min(replicas.ready.max(0).into()), wanted);
    assessment.facts.revision = object.header().meta.annotations.revision;
    assessment.dependents_out_of_sight = unseen > 0;

    let noun = if matches!(object.body(), Body::LeaderWorkerSet(_)) { "groups" } else { "pods" };
    let is_obstructed = cause.as_ref().is_some_and(|cause| cause.is_obstacle() && !cause.is_outdated);
    let is_refused = assessment.derived.reason == Reason::CreateRefused;
    let is_repeated = matches!(object.body(), Body::Deployment(_)) && cause.is_some();
    match assessment.state() {
        State::Ready if ready < wanted => {
            let why = format!("it counts {} of {wanted} {noun} ready, but the true number is {ready}", replicas.ready);
            overrule(assessment, State::NotReady, why, cause);
        }
        State::Progressing if is_obstructed && !assessment.derived.reason.is_unobserved() => {
            overrule_state(assessment, State::NotReady, cause);
        }
        // A Deployment only repeats the refusal of one of its ReplicaSets, which may be an old one.
        State::Progressing if is_refused && !is_repeated => {
            assessment.derived.state = State::NotReady;
            let failure = object.header().conditions.get(REPLICA_FAILURE);
            assessment.since = failure.and_then(|failure| failure.last_transition_time).or(assessment.since);
        }
        State::Ready | State::Terminating => {}
        State::Suspended if ready >= wanted => {}
        _ => assessment.cause = cause,
    }
    if let Body::StatefulSet(set) = object.body() {
        name_pod_to_delete(assessment, set);
    }
}

/// The controller replaces no pod while one is unready, not even the one that the new template would mend.
fn name_pod_to_delete(assessment: &mut Assessment, set: &StatefulSet) {
    let strategy = &set.spec.update_strategy;
    let rolls_in_order = strategy.name == StrategyType::RollingUpdate && set.spec.pod_management_policy != "Parallel";
    let is_held_by_old_pod = assessment
        .cause
        .as_ref()
        .is_some_and(|cause| cause.is_outdated && cause.object.group_kind() != GroupKind::NODE);
    if !rolls_in_order || !is_held_by_old_pod || assessment.derived.reason.is_unobserved() {
        return;
    }
    let is_to_be_updated = |pod: &Assessment| {
        let ordinal = pod.object.name.rsplit('-').next().and_then(|ordinal| ordinal.parse::<i32>().ok());
        pod.facts.is_outdated && ordinal >= Some(strategy.rolling_update.partition)
    };
    let is_down = |pod: &Assessment| matches!(pod.state(), State::NotReady | State::Progressing);
    let Some(pod) = assessment.dependents.iter().find(|pod| is_to_be_updated(pod) && is_down(pod)) else { return };
    let name = &pod.object.name;
    assessment.derived.message = format!(
        "pod {name} is of an old revision and is not replaced until it is ready; delete it if the new one is the fix"
    );
    if pod.as_cause().is_obstacle() {
        assessment.derived.state = State::NotReady;
    }
}

/// A missed deadline stays in the status until the next rollout makes progress, and says nothing about that one.
fn drop_inherited_timeout(assessment: &mut Assessment, deployment: &Deployment) {
    let Some(timed_out) = deployment::timed_out_replica_set(deployment) else { return };
    let mut sets = assessment.dependents.iter();
    let is_inherited = match sets.clone().find(|set| !set.facts.is_outdated) {
        Some(newest) => newest.object.name != timed_out && newest.facts.revision.is_some(),
        None => sets.any(|set| set.object.name == timed_out),
    };
    if is_inherited && assessment.state() == State::Failed {
        assessment.derived = deployment::derive_without_timeout(deployment);
    }
}

/// How many are ready at most, and how many of those are out of sight.
fn under_deployment(assessment: &Assessment, dependents: &Dependents<'_>) -> (i64, i64) {
    let sets = || assessment.dependents.iter().filter(|it| it.object.is(Kind::ReplicaSet));
    let created = |it: &Assessment| it.derived.replicas.as_ref().map_or(0, |replicas| i64::from(replicas.created));
    let missing = if dependents.is_complete(Kind::ReplicaSet) {
        0
    } else {
        (created(assessment) - sets().map(created).sum::<i64>()).max(0)
    };
    let partly_seen = sets().filter(|it| it.dependents_out_of_sight).map(created).sum::<i64>();
    (sets().map(|set| set.facts.ready).sum::<i64>() + missing, missing + partly_seen)
}

fn under_leader_worker_set(assessment: &Assessment, set: &LeaderWorkerSet, dependents: &Dependents<'_>) -> (i64, i64) {
    let recount = groups::recount(set, dependents);
    // The recount goes by what the workers' StatefulSets say, and those may be wrong too.
    let is_down = |it: &&Assessment| it.object.name != set.meta.name && it.claimed == State::Ready && !it.is_well();
    let overstated = assessment.dependents.iter().filter(is_down).count().try_into().unwrap_or(i64::MAX);
    ((recount.most() - overstated).max(0), if recount.is_complete { 0 } else { recount.unseen })
}

fn under_pod_owner(
    assessment: &Assessment,
    object: &Object,
    dependents: &Dependents<'_>,
    context: AssessContext<'_>,
) -> (i64, i64) {
    let (created, wait) = assessment.derived.replicas.as_ref().map_or((0, 0), |it| (it.created, it.min_ready_seconds));
    let all = || assessment.dependents.iter().filter(|it| it.object.is(Kind::Pod));
    // A ReplicaSet leaves out pods that have ended or are going; the others count them until they are gone.
    let is_counted = |it: &&Assessment| {
        !matches!(object.body(), Body::ReplicaSet(_)) || !(it.has_ended() || it.state() == State::Terminating)
    };
    let seen: i64 = all().filter(is_counted).count().try_into().unwrap_or(i64::MAX);
    let unseen = if dependents.is_complete(Kind::Pod) { 0 } else { (i64::from(created) - seen).max(0) };
    let ready = all().map(|pod| pod.facts.ready).sum::<i64>() + unseen;
    let available =
        if wait > 0 { pods::recount(object, dependents, context.now).iter().map(|it| it.most()).min() } else { None };
    (ready.min(available.unwrap_or(i64::MAX)), unseen)
}

/// What is left from before the present template is about to be replaced, and so is blamed last.
fn mark_outdated(assessment: &mut Assessment, object: &Object, dependents: &Dependents<'_>) {
    match object.body() {
        Body::Deployment(_) => {
            let age = |it: &Assessment| (it.facts.revision, it.facts.wanted > 0, it.facts.created);
            let newest = assessment.dependents.iter().map(age).max();
            let present = object.header().meta.annotations.revision;
            for set in assessment.dependents.iter_mut() {
                // The newest ReplicaSet may not be in sight yet.
                let is_superseded = set.facts.revision.is_some() && set.facts.revision < present;
                set.facts.is_outdated = is_superseded || Some(age(set)) != newest;
            }
        }
        Body::StatefulSet(set) if !set.status.update_revision.is_empty() => {
            mark_outdated_pods(assessment, dependents, |pod| {
                pod.header().label("controller-revision-hash").is_some_and(|hash| hash != set.status.update_revision)
            });
        }
        Body::DaemonSet(set) => {
            let generation = |pod: &Object| pod.header().label("pod-template-generation")?.parse::<i64>().ok();
            let newest = dependents.all().iter().filter_map(generation).max();
            let is_none_updated = set.status.updated_number_scheduled == 0;
            mark_outdated_pods(assessment, dependents, |pod| {
                generation(pod).is_some_and(|generation| is_none_updated || Some(generation) < newest)
            });
        }
        _ => {}
    }
}

fn mark_outdated_pods(assessment: &mut Assessment, dependents: &Dependents<'_>, is_old: impl Fn(&Object) -> bool) {
    let old: HashSet<_> = dependents.all().iter().filter(|pod| is_old(pod)).map(Object::name).collect();
    for pod in assessment.dependents.iter_mut() {
        pod.facts.is_outdated = old.contains(pod.object.name.as_str());
    }
}

/// A Job may retry, so only its own conditions end it. Its pods tell why it fails or stands still.
pub(super) fn job(assessment: &mut Assessment) {
    assessment.facts.role = DependentRole::RunOnce;
    assessment.facts.is_final = assessment.has_ended();
    let pods = assessment.dependents.iter();
    let is_held_up =
        |pod: &&Assessment| pod.state() == State::Progressing || (!pod.has_ended() && pod.as_cause().is_obstacle());
    assessment.cause = match assessment.state() {
        State::Failed => Cause::among(pods.filter(|pod| pod.state() == State::Failed)),
        State::Progressing => Cause::among(pods.filter(is_held_up)),
        _ => None,
    };
}
