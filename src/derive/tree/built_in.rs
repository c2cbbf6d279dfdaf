//! Built-in kinds, given what is under them.

use std::collections::HashSet;

use super::assessment::{Assessment, Cause, DependentRole};
use super::{AssessContext, overrule, overrule_state};
use crate::derive::pod::since::{crash_looping_since, readiness_since};
use crate::derive::reason::Reason;
use crate::derive::recount::{groups, pods};
use crate::derive::{Derived, deployment};
use crate::model::apps::Deployment;
use crate::model::condition::Truth;
use crate::model::container::RestartPolicy;
use crate::model::kind::Kind;
use crate::model::leader_worker_set::LeaderWorkerSet;
use crate::model::object::{Body, Object};
use crate::model::pod::{Pod, READY};
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::snapshot::Dependents;

/// A pod has no dependents, but what it says is only as good as its node.
pub(super) fn pod(assessment: &mut Assessment, object: &Object, pod: &Pod, context: AssessContext<'_>) {
    assessment.since = if assessment.has_ended() { object.status_changed() } else { readiness_since(object) };
    if pod.phase().is_live()
        && let Some(node) = context.snapshot.node(&pod.spec.node_name)
        && let Some(ready) = node.header().conditions.get(READY).filter(|it| it.status == Truth::Unknown)
    {
        let message = format!("node {} has stopped reporting", node.name());
        let since = ready.last_transition_time.filter(Time::is_real);
        assessment.cause = Some(Cause {
            object: Subject::of(&node),
            state: State::NotReady,
            status: "NodeLost".to_owned(),
            reason: Reason::Other,
            message: "it has stopped reporting".to_owned(),
            count: 1,
            since,
            is_outdated: false,
        });
        if !pod.is_deleting() {
            let containers = std::mem::take(&mut assessment.derived.containers);
            assessment.derived = Derived { containers, ..Derived::new(State::NotReady, "NodeLost", message) };
            assessment.since = since;
        }
    }
    let looping_since = crash_looping_since(object, context.now);
    if assessment.cause.is_none() && !assessment.is_well() {
        assessment.since = looping_since.or(assessment.since);
    }
    let is_ready = assessment.state() == State::Ready;
    let facts = &mut assessment.facts;
    facts.role = if pod.spec.restart_policy == RestartPolicy::Always {
        DependentRole::LongRunningPod
    } else {
        DependentRole::RunOnce
    };
    (facts.ready, facts.wanted, facts.short_since) = (is_ready.into(), 1, assessment.since);
    facts.is_final = matches!(assessment.derived.state, State::Succeeded | State::Failed);
}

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
    match assessment.state() {
        State::Ready if ready < wanted => {
            let why = format!("it counts {} of {wanted} {noun} ready, but the true number is {ready}", replicas.ready);
            overrule(assessment, State::NotReady, why, cause);
        }
        State::Progressing if is_obstructed && !assessment.derived.reason.is_unobserved() => {
            overrule_state(assessment, State::NotReady, cause);
        }
        State::Ready | State::Terminating => {}
        State::Suspended if ready >= wanted => {}
        _ => assessment.cause = cause,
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
