//! The kinds that count pods. Each leaves out different ones.

use std::collections::HashMap;
use std::time::Duration;

use super::{Evidence, Recount, Vote, readiness_since, unseen};
use crate::derive::counters::Counter;
use crate::derive::freshness::Freshness;
use crate::derive::job;
use crate::model::apps::DaemonSet;
use crate::model::header::Header;
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::Reference;
use crate::model::object::{Body, Object, View};
use crate::model::pod::{Phase, Pod, READY};
use crate::model::time::Time;
use crate::snapshot::Dependents;

/// How far apart the clocks of a kubelet, a controller and the API server may be.
const CLOCK_SKEW: Duration = Duration::from_secs(5);

/// A pod that its owner counts, or may.
struct Member<'a> {
    object: &'a Object,
    is_ready: bool,
    /// False for one that a correct controller may be leaving out.
    is_certain: bool,
}

/// An owner's counters, and the pods behind them.
struct Census<'a> {
    members: Vec<Member<'a>>,
    total: Counter,
    ready: Option<Counter>,
    /// With `minReadySeconds`.
    available: Option<(Counter, i32)>,
    left_out: i32,
}

/// Empty for other kinds, and for an owner whose controller does not keep its counters.
pub(crate) fn recount<'a>(owner: &Object, dependents: &'a Dependents<'_>, now: Option<Time>) -> Vec<Recount<'a>> {
    let Some(census) = census(owner, dependents) else { return Vec::new() };
    let left_out = i64::from(census.left_out.max(0));
    let departure = departure(owner, dependents);
    let are_from_before_rollout = are_from_before_rollout(owner, &census.members);
    let is_write_dated = owner.header().status_written().or(owner.header().observed.status_changed).is_some();
    // A pod that the owner no longer counts may have gone between the two being saved.
    let has_extra_pods =
        !is_write_dated && usize::try_from(census.total.value).is_ok_and(|total| total < census.members.len());
    let is_current = is_write_dated && dependents.is_complete(Kind::Pod);
    let recount = |counter, vote: &dyn Fn(&Member<'_>) -> (Vote, &'static str)| Recount {
        counter,
        votes: Vec::from_iter(census.members.iter().map(|member| {
            let (vote, state) = vote(member);
            let is_doubtful = !member.is_certain && vote.counts == Some(true);
            let is_outdated = are_from_before_rollout || (has_extra_pods && is_older_version(member.object, owner));
            let vote = if is_outdated && !is_current { Vote { since: None, ..vote } } else { vote };
            (if is_doubtful { Vote::ABSTAIN } else { vote }, Evidence::Pod { name: member.object.name(), state })
        })),
        unseen: unseen(i64::from(census.total.value) + left_out, census.members.len()),
        is_complete: dependents.is_complete(Kind::Pod),
        left_out,
        departure: departure.clone(),
    };
    let header = owner.header();
    let mut all = vec![recount(census.total, &existence)];
    all.extend(census.ready.map(|counter| recount(counter, &readiness)));
    all.extend(census.available.filter(|_| Freshness::of(header).is_current()).map(|(counter, seconds)| {
        let wait = Duration::from_secs(seconds.try_into().unwrap_or(0));
        recount(counter, &|member| availability(member, wait, header, now))
    }));
    all
}

/// Whether the owner counts more pods of its newest template than are at hand, beside some of an older one. The pods
/// were then saved before the owner, and cannot tell how long it has been wrong.
fn are_from_before_rollout(owner: &Object, members: &[Member<'_>]) -> bool {
    let (label, newest, counted) = match owner.body() {
        Body::StatefulSet(set) if !set.status.update_revision.is_empty() => {
            ("controller-revision-hash", set.status.update_revision.to_string(), set.status.updated_replicas)
        }
        Body::DaemonSet(set) => match set.meta.annotations.template_generation {
            Some(generation) => {
                ("pod-template-generation", generation.to_string(), set.status.updated_number_scheduled)
            }
            None => return false,
        },
        _ => return false,
    };
    let is_old = |member: &&Member<'_>| member.object.header().label(label).is_some_and(|value| value != newest);
    let old = members.iter().filter(is_old).count();
    old > 0 && usize::try_from(counted).is_ok_and(|counted| counted > members.len() - old)
}

/// Whether the pod was last written before its owner was.
fn is_older_version(pod: &Object, owner: &Object) -> bool {
    pod.header().revision().zip(owner.header().revision()).is_some_and(|(of_pod, of_owner)| of_pod < of_owner)
}

/// The pod that last left the count of a kind that leaves out finished and terminating ones.
fn departure(owner: &Object, dependents: &Dependents<'_>) -> Option<String> {
    if !matches!(owner.body(), Body::ReplicaSet(_) | Body::Job(_)) {
        return None;
    }
    let pods = dependents.controlled().filter_map(|object| Some((object, Pod::of(object)?)));
    let left = pods.filter(|(_, pod)| pod.is_deleting() || pod.phase().is_terminal());
    let (object, pod) = left.max_by_key(|(object, _)| object.status_changed())?;
    let fate = if pod.phase().is_terminal() { format!("has {}", pod.phase()) } else { "is being deleted".to_owned() };
    Some(format!("pod {} {fate}", object.name()))
}

/// Whether as many pods are at hand as the owner last counted, and all of them were there by then.
#[cfg(feature = "cli")]
pub(crate) fn has_all_at_hand(owner: &Object, dependents: &Dependents<'_>) -> bool {
    let Some(Census { members, total, .. }) = census(owner, dependents) else { return false };
    let was_there = |member: &Member<'_>| member.object.header().meta.creation_timestamp < owner.status_changed();
    total.value > 0 && usize::try_from(total.value) == Ok(members.len()) && members.iter().all(was_there)
}

fn existence(member: &Member<'_>) -> (Vote, &'static str) {
    let created = member.object.header().meta.creation_timestamp;
    (Vote::new(true, created.or_else(|| member.object.status_changed())), "exists")
}

fn readiness(member: &Member<'_>) -> (Vote, &'static str) {
    let state = if member.is_ready { "is ready" } else { "is not ready" };
    (Vote::new(member.is_ready, readiness_since(member.object)), state)
}

/// Follows `IsPodAvailable` in pkg/api/v1/pod/util.go.
fn availability(member: &Member<'_>, wait: Duration, owner: &Header, now: Option<Time>) -> (Vote, &'static str) {
    if !member.is_ready || wait.is_zero() {
        return readiness(member);
    }
    let since = member.object.header().conditions.get(READY).and_then(|it| it.last_transition_time);
    let Some((since, now)) = since.filter(Time::is_real).zip(now) else { return (Vote::ABSTAIN, "") };
    let matures = since.plus(wait);
    // A controller looks again a whole period after its last pass, which may have come just too early.
    if now >= matures.plus(wait) {
        (
            Vote::new(true, readiness_since(member.object).max(Some(matures.plus(wait)))),
            "has been ready for minReadySeconds",
        )
    // A file's newest timestamp can be long before it was saved, so the time of the count must show it too.
    } else if owner.status_written().is_some_and(|written| written.max(now).plus(CLOCK_SKEW) < matures) {
        (Vote::new(false, readiness_since(member.object)), "has not been ready for minReadySeconds")
    } else {
        (Vote::ABSTAIN, "")
    }
}

fn census<'a>(owner: &Object, dependents: &'a Dependents<'_>) -> Option<Census<'a>> {
    let counter = |name, value| Counter { name, value };
    let pods = || dependents.controlled().filter_map(|object| Some((object, Pod::of(object)?)));
    let member =
        |(object, pod): (_, &Pod)| Member { object, is_ready: pod.conditions.is_true(READY), is_certain: true };
    let active = || pods().filter(|(_, pod)| !pod.is_deleting() && !pod.phase().is_terminal()).map(member).collect();
    let has_reported = owner.header().observed_generation.is_some();
    Some(match owner.body() {
        Body::ReplicaSet(set) if has_reported || set.status.replicas > 0 => Census {
            members: active(),
            total: counter("replicas", set.status.replicas),
            ready: Some(counter("readyReplicas", set.status.ready_replicas)),
            available: Some((counter("availableReplicas", set.status.available_replicas), set.spec.min_ready_seconds)),
            left_out: 0,
        },
        Body::StatefulSet(set) if has_reported || set.status.replicas > 0 => Census {
            members: pods().map(|it| Member { is_ready: is_running_and_ready(it.1), ..member(it) }).collect(),
            total: counter("replicas", set.status.replicas),
            ready: Some(counter("readyReplicas", set.status.ready_replicas)),
            available: set
                .status
                .available_replicas
                .map(|it| (counter("availableReplicas", it), set.spec.min_ready_seconds)),
            left_out: 0,
        },
        Body::DaemonSet(set) if has_reported || set.status.current_number_scheduled > 0 => {
            daemons(set, pods(), dependents)
        }
        Body::Job(it) if it.status.start_time.is_some() && !it.is_delegated() => {
            if job::failure(it).or(job::success(it)).is_some() || it.spec.suspend {
                return None;
            }
            Census {
                members: active(),
                total: counter("active", it.status.active),
                ready: it.status.ready.map(|ready| counter("ready", ready)),
                available: None,
                left_out: 0,
            }
        }
        _ => return None,
    })
}

pub(super) fn is_running_and_ready(pod: &Pod) -> bool {
    *pod.phase() == Phase::Running && pod.conditions.is_true(READY)
}

/// `updateDaemonSetStatus` counts nodes, each by its oldest pod.
fn daemons<'a>(
    set: &DaemonSet,
    pods: impl Iterator<Item = (&'a Object, &'a Pod)>,
    dependents: &Dependents<'_>,
) -> Census<'a> {
    let mut by_node: HashMap<&str, Vec<(&Object, &Pod)>> = HashMap::new();
    let mut members = Vec::new();
    for (object, pod) in pods.filter(|(_, pod)| !(pod.is_deleting() && pod.phase().is_terminal())) {
        match pod.spec.node_name.as_str() {
            // Its affinity names its node, which may hold another pod already.
            "" => members.push(Member { object, is_ready: false, is_certain: false }),
            node => by_node.entry(node).or_default().push((object, pod)),
        }
    }
    for (node, pods) in by_node {
        let oldest = pods.iter().min_by_key(|(_, pod)| (pod.meta.creation_timestamp, &pod.meta.name));
        // The pods of a deleted node stay until garbage collection has made sure that it is gone.
        let is_certain = !dependents.snapshot.is_absent(Reference::by_name(GroupKind::NODE, "", node));
        members.extend(oldest.map(|&(object, pod)| Member {
            object,
            is_ready: pod.conditions.is_true(READY),
            is_certain,
        }));
    }
    members.sort_by_key(|member| member.object.name());
    let (status, counter) = (&set.status, |name, value| Counter { name, value });
    Census {
        members,
        total: counter("currentNumberScheduled", status.current_number_scheduled),
        ready: Some(counter("numberReady", status.number_ready)),
        available: Some((counter("numberAvailable", status.number_available), set.spec.min_ready_seconds)),
        left_out: status.number_misscheduled,
    }
}
