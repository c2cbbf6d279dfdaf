//! Counters of any kind, against each other.

use super::claims::broken_inequalities;
use crate::derive::counters::{self, Counter};
use crate::derive::freshness::Freshness;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule};
use crate::model::apps::DaemonSet;
use crate::model::custom::Custom;
use crate::model::kind::Kind;
use crate::model::object::{Object, View};
use crate::model::pod::Pod;

/// A hit on a counter that exceeds another, which counts a superset.
pub(super) fn exceeds(part: Counter, whole: Counter) -> Option<Hit> {
    let why = format_args!("it counts a subset of {}", whole.name);
    (part.value > whole.value).then(|| {
        Hit::field(part.name, part.value, format_args!("at most {}", whole.value), why).resting_on([whole.path()])
    })
}

pub(crate) static NEGATIVE: Rule = rule! {
    id: "counter-negative",
    class: Class::Contradiction,
    kinds: Kind::ALL,
    check: Check::Status(|cx| cx.judge(negative)),
    means: "A counter in the status is below zero.",
    matters: "Sums, ratios and autoscalers that use it go wrong.",
    causes: "A counter that is adjusted step by step instead of counted afresh.",
    action: "Count from the objects on every reconcile.",
    silent: "Exit codes; fields of a custom kind that no mapping names as a counter.",
    upstream: "ValidateNonnegativeField, as used by pkg/apis/apps/validation and pkg/apis/batch/validation. \
               Nothing checks a container's restartCount.",
    links: &[k8s!("pkg/apis/apps/validation/validation.go")],
};

fn negative(object: &Object, cx: &Context<'_>) -> Vec<Hit> {
    let mut below_zero: Vec<(String, i64)> = Vec::new();
    below_zero.extend(counters::of(object).all().filter(|it| it.value < 0).map(|it| (it.path(), it.value.into())));
    for container in Pod::of(object).into_iter().flat_map(Pod::containers) {
        let count = container.status.map(|status| status.restart_count).filter(|count| *count < 0);
        below_zero.extend(count.map(|count| (container.path("restartCount"), count.into())));
    }
    if let Some((custom, mapping)) = Custom::of(object).zip(cx.mapping) {
        let values = mapping.status_counters().filter_map(|path| Some((path.to_string(), custom.get(path)?.as_i64()?)));
        below_zero.extend(values.filter(|(_, value)| *value < 0));
    }
    below_zero
        .into_iter()
        .map(|(path, value)| Hit::should_be(&path, &path, value, "at least 0", "it is a count"))
        .collect()
}

pub(crate) static ORDER: Rule = rule! {
    id: "counter-order",
    class: Class::Contradiction,
    kinds: &[
        Kind::Deployment,
        Kind::ReplicaSet,
        Kind::ReplicationController,
        Kind::StatefulSet,
        Kind::DaemonSet,
        Kind::Custom,
    ],
    explained_by: &[&NEGATIVE],
    check: Check::Status(|cx| cx.judge(order)),
    means: "A counter exceeds one that includes it, such as more ready replicas than replicas.",
    matters: "Rollout checks compare these counters, and pass or hang wrongly.",
    causes: "Counters taken from different lists or moments, or summed over clusters one by one.",
    action: "Compute all counters in one pass over one list.",
    silent: "More replicas than the spec wants, as after a scale-down; a DaemonSet's numberMisscheduled; custom \
             kinds without `inequalities` in a mapping.",
    upstream: "ValidateDeploymentStatus and its siblings in pkg/apis/apps/validation/validation.go. For DaemonSets, \
               which those do not check, updateDaemonSetStatus in pkg/controller/daemon/daemon_controller.go.",
    links: &[k8s!("pkg/apis/apps/validation/validation.go"), k8s!("pkg/controller/daemon/daemon_controller.go")],
};

fn order(object: &Object, cx: &Context<'_>) -> Vec<Hit> {
    match cx.parsed {
        Some(parsed) => broken_inequalities(parsed, cx),
        None => counters::of(object).subsets.into_iter().filter_map(|[part, whole]| exceeds(part, whole)).collect(),
    }
}

pub(crate) static AVAILABLE_DIFFERS_FROM_READY: Rule = rule! {
    id: "available-differs-from-ready",
    class: Class::Contradiction,
    kinds: &[Kind::ReplicaSet, Kind::ReplicationController, Kind::StatefulSet, Kind::DaemonSet],
    explained_by: &[&NEGATIVE, &ORDER],
    check: Check::State(|cx| cx.judge(available_differs_from_ready)),
    means: "Fewer replicas are available than ready, although minReadySeconds is 0.",
    matters: "Rollouts wait on the available count, and stall.",
    causes: "A writer that fills in the ready count only.",
    action: "Count a pod as available once it has been ready for minReadySeconds.",
    silent: "A status that has not observed the spec; Deployments, which lag their ReplicaSets; a StatefulSet \
             status without the field.",
    upstream: "IsPodAvailable in pkg/api/v1/pod/util.go, as called by each of these controllers.",
    links: &[k8s!("pkg/api/v1/pod/util.go")],
};

fn available_differs_from_ready(object: &Object, _: &Context<'_>) -> Option<Hit> {
    let [available, ready] = counters::of(object).twins.filter(|_| Freshness::of(object.header()).is_current())?;
    let why = format_args!("with minReadySeconds 0 it equals {}", ready.name);
    (available.value < ready.value)
        .then(|| Hit::field(available.name, available.value, ready.value, why).resting_on([ready.path()]))
}

pub(crate) static DAEMON_SET_UNAVAILABLE_SUM: Rule = rule! {
    id: "daemonset-unavailable-sum",
    class: Class::Contradiction,
    kinds: &[Kind::DaemonSet],
    explained_by: &[&NEGATIVE, &ORDER, &AVAILABLE_DIFFERS_FROM_READY],
    check: Check::Status(|cx| cx.judge(daemon_set_unavailable_sum)),
    means: "numberUnavailable is not desiredNumberScheduled minus numberAvailable.",
    matters: "Alerts on numberUnavailable miss an outage, or report one that is not there.",
    causes: "An aggregating control plane that sums some counters and leaves others.",
    action: "Compute it from the other two.",
    silent: "Deployments, whose unavailableReplicas depends on their ReplicaSets.",
    upstream: "updateDaemonSetStatus in pkg/controller/daemon/daemon_controller.go.",
    links: &[k8s!("pkg/controller/daemon/daemon_controller.go")],
};

fn daemon_set_unavailable_sum(set: &DaemonSet, _: &Context<'_>) -> Option<Hit> {
    let (desired, available) = (set.status.desired_number_scheduled, set.status.number_available);
    let (reported, derived) = (set.status.number_unavailable, desired.saturating_sub(available));
    let why = format_args!("{available} of {desired} are available");
    (reported != derived).then(|| {
        Hit::field("numberUnavailable", reported, derived, why)
            .resting_on(["status.desiredNumberScheduled", "status.numberAvailable"])
    })
}

pub(crate) static COLLISION_COUNT_DECREASED: Rule = rule! {
    id: "collision-count-decreased",
    class: Class::Contradiction,
    kinds: &[Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet],
    check: Check::Step(|step| step.judge(collision_count_decreased)),
    means: "A write lowers or removes status.collisionCount.",
    matters: "The count is part of the template's hash, so the controller returns to a name that collided.",
    causes: "A writer that replaces the whole status. The API server refuses this.",
    action: "Carry the count forward.",
    silent: "A count that was zero or absent.",
    upstream: "ValidateDeploymentStatusUpdate and its siblings in pkg/apis/apps/validation/validation.go.",
    links: &[k8s!("pkg/apis/apps/validation/validation.go")],
};

fn collision_count_decreased(old: &Object, new: &Object, _: &Context<'_>) -> Option<Hit> {
    let (was, is) = (counters::collisions(old).unwrap_or(0), counters::collisions(new).unwrap_or(0));
    (is < was).then(|| Hit::field("collisionCount", is, format_args!("at least {was}"), "it never falls"))
}
