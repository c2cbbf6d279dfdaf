//! A StatefulSet's revisions and counters.

use std::time::Duration;

use crate::derive::freshness::Freshness;
use crate::derive::pod::since::crash_looping_since;
use crate::derive::recount::counters_since;
use crate::derive::stateful_set::{may_promote, must_promote, tally, updated};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule};
use crate::lint::rules::counters::{NEGATIVE, ORDER};
use crate::model::apps::StatefulSet;
use crate::model::kind::Kind;

/// The current and the update revision, if both are named.
fn revisions(set: &StatefulSet) -> Option<(&str, &str)> {
    let (current, update) = (&set.status.current_revision, &set.status.update_revision);
    (!current.is_empty() && !update.is_empty()).then_some((current, update))
}

pub(crate) static CREATED_NOT_READY: Rule = rule! {
    id: "statefulset-created-not-ready",
    class: Class::Misleading,
    kinds: &[Kind::StatefulSet],
    // Every start-up looks like this, and stateful programs start slowly.
    grace: Some(Duration::from_secs(5 * 60)),
    explained_by: &[&NEGATIVE, &ORDER],
    check: Check::State(|cx| cx.judge(created_not_ready)),
    means: "All pods exist on one revision, so the StatefulSet looks finished, but they have not become ready.",
    matters: "An operator that compares status.replicas with the spec calls it ready. LeaderWorkerSet did so up to \
              0.8, and rolled updates past broken groups.",
    causes: "Pods that cannot be scheduled, crash, or fail their readiness probe.",
    action: "Look at the pods. In an operator, test availableReplicas: created, ready and available are three things.",
    silent: "The first five minutes after the status last changed or a pod began to crash-loop; a set that is \
             still creating pods or rolling out; ready pods that wait out minReadySeconds.",
    upstream: "computeReplicaStatus in pkg/controller/statefulset/stateful_set_control.go counts every pod that \
               exists; StatefulsetReady in kubernetes-sigs/lws, pkg/utils/statefulset/statefulset_utils.go.",
    links: &[
        k8s!("pkg/controller/statefulset/stateful_set_control.go"),
        "https://github.com/kubernetes-sigs/lws/blob/v0.8.0/pkg/utils/statefulset/statefulset_utils.go",
    ],
};

fn created_not_ready(set: &StatefulSet, cx: &Context<'_>) -> Option<Hit> {
    let tally = tally(set);
    let looks_done = Freshness::of(set).is_current()
        && tally.created == tally.desired
        && set.status.current_revision == set.status.update_revision;
    if !looks_done || tally.ready >= tally.desired {
        return None;
    }
    let derived = format!("{} ready, {} available", tally.ready, tally.available);
    let message = format!(
        "replicas is {} as wanted, but those pods merely exist: {derived}, so the set is NotReady",
        tally.created
    );
    let hit = Hit::new("status.replicas", tally.created, derived, message);
    let Some(dependents) = cx.dependents else { return Some(hit) };
    let unchanged = counters_since(cx.object, dependents.snapshot);
    // A crashing pod without a probe is ready for seconds at each restart, which renews every timestamp.
    let looping = dependents.controlled().filter_map(|pod| crash_looping_since(pod, cx.now)).min();
    Some(match looping {
        Some(start) if unchanged.is_none_or(|time| start < time) => hit.proven_since(start),
        _ => hit.since(unchanged),
    })
}

pub(crate) static REVISION_MISSING: Rule = rule! {
    id: "statefulset-revision-missing",
    class: Class::Contradiction,
    kinds: &[Kind::StatefulSet],
    check: Check::Status(|cx| cx.judge(revision_missing)),
    means: "One of currentRevision and updateRevision is empty, or a write removes both.",
    matters: "Rollout checks compare the two, and the controller recreates pods below a partition from the current one.",
    causes: "A writer that copies some fields of the status.",
    action: "Write both revisions.",
    silent: "A status that never had either, as in tests and aggregated statuses.",
    upstream: "updateStatefulSet in pkg/controller/statefulset/stateful_set_control.go sets both on every sync.",
    links: &[k8s!("pkg/controller/statefulset/stateful_set_control.go")],
};

fn revision_missing(set: &StatefulSet, cx: &Context<'_>) -> Option<Hit> {
    let fields = [("currentRevision", &set.status.current_revision), ("updateRevision", &set.status.update_revision)];
    let is_expected = fields.iter().any(|(_, value)| !value.is_empty()) || cx.old().and_then(revisions).is_some();
    let (name, _) = fields.into_iter().find(|(_, value)| value.is_empty() && is_expected)?;
    Some(Hit::field(name, "absent", "a revision", "the controller always writes both"))
}

pub(crate) static REVISION_COUNTS: Rule = rule! {
    id: "statefulset-revision-counts",
    class: Class::Contradiction,
    kinds: &[Kind::StatefulSet],
    explained_by: &[&NEGATIVE, &ORDER, &PROMOTION_MISSED, &PROMOTION_PREMATURE],
    check: Check::Status(|cx| cx.judge(revision_counts)),
    means: "currentReplicas is higher than the revisions and the other counters allow.",
    matters: "Rollout progress computed from these counters is wrong.",
    causes: "A writer that updates the revisions or one counter, and not the rest.",
    action: "Count both from the pods' controller-revision-hash labels in one pass.",
    silent: "A sum above replicas with equal revisions, when each pod counts twice; currentReplicas below \
             updatedReplicas, which a deletion for an update causes; early releases, which count no pod twice.",
    upstream: "computeReplicaStatus in pkg/controller/statefulset/stateful_set_control.go.",
    links: &[k8s!("pkg/controller/statefulset/stateful_set_control.go")],
};

fn revision_counts(set: &StatefulSet, _: &Context<'_>) -> Option<Hit> {
    let (current, update) = revisions(set)?;
    let (all, updated) = (set.status.replicas, updated(set));
    let (most, why) = if current == update {
        (updated, "with equal revisions it counts the same pods as updatedReplicas".to_owned())
    } else {
        (all.saturating_sub(updated), format!("{updated} of the {all} pods have the other revision"))
    };
    let reported = set.status.current_replicas;
    if reported <= most {
        return None;
    }
    Some(Hit::field("currentReplicas", reported, format_args!("at most {most}"), why))
}

pub(crate) static PROMOTION_MISSED: Rule = rule! {
    id: "statefulset-promotion-missed",
    class: Class::Contradiction,
    kinds: &[Kind::StatefulSet],
    explained_by: &[&NEGATIVE, &ORDER],
    check: Check::State(|cx| cx.judge(promotion_missed)),
    means: "A rolling update is over, but currentRevision is still the old one.",
    matters: "Helm, Argo CD and operators that wait for equal revisions wait for ever.",
    causes: "A controller that imitates the StatefulSet status without its last step.",
    action: "Set currentRevision to updateRevision once every pod is updated and ready.",
    silent: "OnDelete sets, which most releases never promote; a status that has not observed the spec.",
    upstream: "completeRollingUpdate in pkg/controller/statefulset/stateful_set_utils.go.",
    links: &[k8s!("pkg/controller/statefulset/stateful_set_utils.go")],
};

fn promotion_missed(set: &StatefulSet, _: &Context<'_>) -> Option<Hit> {
    let (current, update) = revisions(set)?;
    if current == update || !Freshness::of(set).is_current() || !must_promote(set) {
        return None;
    }
    Some(Hit::field("currentRevision", current, update, "every pod is updated and ready"))
}

pub(crate) static PROMOTION_PREMATURE: Rule = rule! {
    id: "statefulset-promotion-premature",
    class: Class::Misleading,
    kinds: &[Kind::StatefulSet],
    explained_by: &[&NEGATIVE, &ORDER],
    check: Check::Step(|step| step.judge(promotion_premature)),
    means: "A write makes the update revision current before every pod is updated and ready.",
    matters: "Tools that wait for equal revisions report the rollout as done, and a partition stops protecting pods.",
    causes: "A controller that ignores readiness. The stock one does it when the current ControllerRevision has \
             been deleted, so this is not a contradiction.",
    action: "Go by updatedReplicas and readyReplicas, and find out what removed the revision.",
    silent: "The first status; a rollback, in which only updateRevision moves.",
    upstream: "completeRollingUpdate in pkg/controller/statefulset/stateful_set_utils.go; getStatefulSetRevisions \
               in stateful_set_control.go.",
    links: &[
        k8s!("pkg/controller/statefulset/stateful_set_utils.go"),
        k8s!("pkg/controller/statefulset/stateful_set_control.go"),
    ],
};

fn promotion_premature(old: &StatefulSet, new: &StatefulSet, _: &Context<'_>) -> Option<Hit> {
    let ((was, _), (current, update)) = (revisions(old)?, revisions(new)?);
    if current == was || current != update || may_promote(new) {
        return None;
    }
    Some(Hit::field("currentRevision", current, was, format_args!("the rollout is not over: {}", tally(new).summary())))
}
