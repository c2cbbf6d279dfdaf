//! An owner's counters against its dependents.

use crate::derive::recount::Discrepancy;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, Tree, USUAL_GRACE};
use crate::lint::rules::counters::{AVAILABLE_DIFFERS_FROM_READY, NEGATIVE, ORDER};
use crate::lint::rules::job::counts::READY_EXCEEDS_ACTIVE;
use crate::lint::rules::workload::leader_worker_set::COUNTER_ORDER;
use crate::model::kind::Kind;

const OWNERS: &[Kind] =
    &[Kind::Deployment, Kind::ReplicaSet, Kind::ReplicationController, Kind::StatefulSet, Kind::DaemonSet, Kind::Job];

fn hit(found: &Discrepancy, cx: &Context<'_>) -> Hit {
    let Discrepancy { counter, derived, evidence, since } = found;
    // Every count of a kind is read against its total, to tell how many dependents are out of sight.
    let totals = ["status.replicas", "status.currentNumberScheduled", "status.active"];
    Hit::field(counter.name, counter.value, derived, evidence).since_both(*since, cx.object).resting_on(totals)
}

fn overstated(tree: &Tree<'_>) -> Vec<Hit> {
    tree.miscounts().overstated.iter().map(|found| hit(found, tree.cx)).collect()
}

fn understated(tree: &Tree<'_>) -> Vec<Hit> {
    tree.miscounts().understated.iter().map(|found| hit(found, tree.cx)).collect()
}

pub(crate) static OVERSTATED: Rule = rule! {
    id: "owner-count-overstated",
    class: Class::Contradiction,
    kinds: OWNERS,
    grace: USUAL_GRACE,
    explained_by: &[&NEGATIVE, &ORDER, &READY_EXCEEDS_ACTIVE],
    check: Check::Tree(overstated),
    means: "A workload counts more existing, ready or available pods than it has; a Deployment, more than its \
            ReplicaSets report.",
    matters: "Rollouts, autoscalers and dashboards rely on capacity that is not there.",
    causes: "A controller that is down or rate-limited; a status write that keeps failing; a status copied from \
             another cluster.",
    action: "Read the log of the controller manager, and look for a webhook that refuses its writes. Exempt \
             workloads whose pods run in another cluster.",
    silent: "Dependents that a file may have left out; terminating pods of a StatefulSet or DaemonSet; a Job that \
             is suspended, finishing or run by another controller.",
    upstream: "calculateStatus in pkg/controller/replicaset and pkg/controller/deployment, computeReplicaStatus in \
               pkg/controller/statefulset, updateDaemonSetStatus in pkg/controller/daemon, syncJob in pkg/controller/job.",
    links: &[
        k8s!("pkg/controller/replicaset/replica_set_utils.go"),
        k8s!("pkg/controller/deployment/sync.go"),
        k8s!("pkg/controller/statefulset/stateful_set_control.go"),
        k8s!("pkg/controller/daemon/daemon_controller.go"),
        k8s!("pkg/controller/job/job_controller.go"),
    ],
};

pub(crate) static UNDERSTATED: Rule = rule! {
    id: "owner-count-understated",
    class: Class::Contradiction,
    kinds: OWNERS,
    grace: USUAL_GRACE,
    explained_by: &[&NEGATIVE, &ORDER, &AVAILABLE_DIFFERS_FROM_READY],
    check: Check::Tree(understated),
    means: "A workload counts fewer existing, ready or available pods than it has; a Deployment, fewer than its \
            ReplicaSets report.",
    matters: "Rollouts and `kubectl wait` hang on a workload that is healthy.",
    causes: "A controller that is down, missed its minReadySeconds timer, or fails before it writes the status, as \
             on a quota error.",
    action: "Read the workload's Events and the log of the controller manager. Any edit makes it count again.",
    silent: "Finished or terminating pods, where the kind leaves them out; a DaemonSet's surge pods and \
             misscheduled pods; pods within twice minReadySeconds of turning ready; a status never written.",
    upstream: "The same functions as for owner-count-overstated, and IsPodAvailable in pkg/api/v1/pod/util.go.",
    links: &[
        k8s!("pkg/controller/replicaset/replica_set_utils.go"),
        k8s!("pkg/controller/deployment/sync.go"),
        k8s!("pkg/controller/statefulset/stateful_set_control.go"),
        k8s!("pkg/controller/daemon/daemon_controller.go"),
        k8s!("pkg/controller/job/job_controller.go"),
        k8s!("pkg/api/v1/pod/util.go"),
    ],
};

pub(crate) static GROUPS_OVERSTATED: Rule = rule! {
    id: "lws-ready-groups-overstated",
    class: Class::Contradiction,
    kinds: &[Kind::LeaderWorkerSet],
    grace: USUAL_GRACE,
    explained_by: &[&NEGATIVE, &COUNTER_ORDER],
    check: Check::Tree(overstated),
    means: "A LeaderWorkerSet counts a group as ready whose leader or workers are not.",
    matters: "It says Available, and rolls an update on, over groups that cannot serve.",
    causes: "LeaderWorkerSet up to 0.8, which takes workers that exist for workers that are ready; a controller \
             that is down.",
    action: "Look at the group's pods, and upgrade LeaderWorkerSet to 0.9 or later.",
    silent: "Groups that a file may have left out; a group without a worker StatefulSet; a terminating leader \
             that is still ready.",
    upstream: "updateConditions and StatefulsetReady in kubernetes-sigs/lws, before and after its pull request 705.",
    links: &["https://github.com/kubernetes-sigs/lws/blob/v0.8.0/pkg/controllers/leaderworkerset_controller.go"],
};

pub(crate) static GROUPS_UNDERSTATED: Rule = rule! {
    id: "lws-ready-groups-understated",
    class: Class::Contradiction,
    kinds: &[Kind::LeaderWorkerSet],
    grace: USUAL_GRACE,
    explained_by: &[&NEGATIVE],
    check: Check::Tree(understated),
    means: "A LeaderWorkerSet counts fewer ready groups than it has.",
    matters: "It does not turn Available, and its rollout waits for groups that are ready.",
    causes: "A controller that is down, or whose status writes fail.",
    action: "Read the log of the LeaderWorkerSet controller.",
    silent: "Workers that are ready but not yet available, or between two revisions; a leader without workers, \
             unless the size has always been 1.",
    upstream: "updateConditions and StatefulsetReady in kubernetes-sigs/lws.",
    links: &["https://github.com/kubernetes-sigs/lws/blob/v0.8.0/pkg/controllers/leaderworkerset_controller.go"],
};
