//! The steps before a pod runs, scheduling and initialization, against what came after them.

use super::records::{CLOCK_SLACK, MULTIPLE_STATES, TIMES_IMPOSSIBLE};
use super::transitions::{EXIT_CODE_REWRITTEN, REVIVED};
use crate::derive::pod::restart::can_restart_all;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, USUAL_GRACE};
use crate::model::condition::Truth;
use crate::model::container::{Container, Exit, RestartPolicy, Role};
use crate::model::kind::Kind;
use crate::model::pod::{Phase, Pod, SCHEDULED};

pub(crate) static PROGRESS_WITHOUT_NODE: Rule = rule! {
    id: "pod-progress-without-node",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    check: Check::State(|cx| cx.judge(progress_without_node)),
    means: "The pod is reported scheduled, running or succeeded, but spec.nodeName is empty.",
    matters: "Nothing runs it, and the scheduler may still place it.",
    causes: "A test or a syncing controller that copies a status onto a pod that was never bound.",
    action: "Bind the pod before reporting progress.",
    silent: "Failed without a node, which garbage collection writes on an unscheduled pod that is being deleted.",
    upstream: "A binding sets nodeName and PodScheduled together (pkg/registry/core/pod/storage/storage.go), and a \
               kubelet sees only the pods bound to it.",
    links: &[k8s!("pkg/registry/core/pod/storage/storage.go")],
};

fn progress_without_node(pod: &Pod, cx: &Context<'_>) -> Vec<Hit> {
    const WHY: &str = "the pod is bound to no node";
    // A stored pod has a uid. One without has been trimmed by hand, and the node is among the first things to go.
    if !pod.spec.node_name.is_empty() || (pod.meta.uid.is_empty() && !cx.is_write) {
        return Vec::new();
    }
    let mut hits = Vec::new();
    if matches!(pod.phase(), Phase::Running | Phase::Succeeded) {
        hits.push(Hit::field("phase", pod.phase(), Phase::Pending, WHY));
    }
    if let Some(scheduled) = pod.conditions.if_true(SCHEDULED) {
        hits.push(Hit::condition(scheduled, Truth::False, WHY));
    }
    if let Some(running) = pod.containers().find(Container::is_running) {
        hits.push(Hit::should_be(running, running.path("state"), "running", "waiting", WHY));
    }
    hits
}

pub(crate) static UNSCHEDULED_BUT_STARTED: Rule = rule! {
    id: "pod-unscheduled-but-started",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    check: Check::Status(|cx| cx.judge(unscheduled_but_started)),
    means: "PodScheduled is False, but the pod is bound and its node reports on its containers.",
    matters: "Dashboards and alerts report a placed pod as unschedulable.",
    causes: "A provider that copies an old condition forward, or a second scheduler.",
    action: "Set PodScheduled to True in every status that the node writes.",
    silent: "A scheduler's late write, which the kubelet repairs within the grace period; a finished pod.",
    upstream: "generateAPIPodStatus in pkg/kubelet/kubelet_pods.go always writes PodScheduled as True.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn unscheduled_but_started(pod: &Pod, _: &Context<'_>) -> Option<Hit> {
    let node = &pod.spec.node_name;
    if node.is_empty() || pod.status.container_statuses.is_empty() || !pod.phase().is_live() {
        return None;
    }
    let scheduled = pod.conditions.if_false(SCHEDULED)?;
    Some(Hit::condition(scheduled, Truth::True, format_args!("the pod is on node {node}")))
}

pub(crate) static WAIT_UNDATED: Rule = rule! {
    id: "pod-scheduling-wait-undated",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[&UNSCHEDULED_BUT_STARTED],
    check: Check::State(|cx| cx.judge(wait_undated)),
    means: "The scheduler has found no node for the pod, and PodScheduled does not say since when.",
    matters: "Whatever acts on how long a pod has been unschedulable reads no time, or the year 1.",
    causes: "A pod created with a scheduling gate on an older API server, which left the time out. The scheduler \
             changes the reason and keeps the missing time, since the status stays False.",
    action: "Go by the pod's creation, and upgrade the control plane. In a scheduler, set the time when there is \
             none.",
    silent: "A pod that is still gated, or being deleted; a file from which the creation time was trimmed too.",
    upstream: "applySchedulingGatedCondition in pkg/registry/core/pod/strategy.go; UpdatePodCondition in \
               pkg/api/v1/pod/util.go.",
    links: &[k8s!("pkg/registry/core/pod/strategy.go"), k8s!("pkg/api/v1/pod/util.go")],
};

fn wait_undated(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    let scheduled = pod.conditions.if_false(SCHEDULED)?;
    let is_refused = !matches!(scheduled.reason.as_str(), "" | "SchedulingGated") && *pod.phase() == Phase::Pending;
    let is_dated = scheduled.last_transition_time.is_some_and(|time| time.is_real());
    if !is_refused || is_dated || pod.is_deleting() || pod.meta.creation_timestamp.is_none() {
        return None;
    }
    let path = scheduled.path("lastTransitionTime");
    let why = format_args!("nothing tells how long the pod has been {}", scheduled.reason);
    let hit = Hit::should_be("the lastTransitionTime of PodScheduled", path, "absent", "a time", why);
    Some(hit.since_both(pod.status_written(), cx.object))
}

pub(crate) static RAN_BEFORE_INIT: Rule = rule! {
    id: "container-ran-before-init",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    explained_by: &[&MULTIPLE_STATES, &TIMES_IMPOSSIBLE, &EXIT_CODE_REWRITTEN, &REVIVED],
    check: Check::Status(|cx| cx.judge(ran_before_init)),
    means: "An app container started before an init container had succeeded.",
    matters: "Either the app ran without its setup, or the record of the setup is false.",
    causes: "A provider that starts all containers at once or never updates init statuses. A kubelet that has lost \
             an init container's record.",
    action: "Run init containers to success, in order, before any app, and keep their final states.",
    silent: "Sidecars; an app's exit from before a reboot, after which init containers run again; exits that the \
             kubelet made up; init containers without a status; mirror pods; pods that can restart all containers.",
    upstream: "computePodActions in pkg/kubelet/kuberuntime/kuberuntime_manager.go starts no app until \
               initialization is over, and stops all of them before it starts again.",
    links: &[k8s!("pkg/kubelet/kuberuntime/kuberuntime_manager.go")],
};

fn ran_before_init(pod: &Pod, _: &Context<'_>) -> Option<Hit> {
    if pod.is_mirror() || can_restart_all(pod) {
        return None;
    }
    // Only a pod that restarts containers gets a second sandbox, and with it a second initialization.
    let initializes_once = pod.spec.restart_policy == RestartPolicy::Never
        && pod.containers().all(|it| it.role == Role::Sidecar || it.spec.restart_policy.is_none());
    let app = pod.apps().find(|app| app.is_running() || (initializes_once && app.started_at().is_some()))?;
    pod.with_role(Role::Init).find_map(|init| overtaken(init, app))
}

/// A hit if `init` had not succeeded by the time that `app` started.
fn overtaken(init: Container<'_>, app: Container<'_>) -> Option<Hit> {
    if init.is_unknown() || init.exit().is_some_and(Exit::is_made_up) {
        return None;
    }
    let state = &init.status?.state;
    if !init.has_succeeded() {
        let reported = match init.terminated() {
            Some(exit) => format!("terminated with code {}", exit.exit_code),
            None => state.name().to_owned(),
        };
        let why = format_args!("{app} has started");
        return Some(Hit::should_be(init, init.path("state"), reported, "terminated with code 0", why));
    }
    let (started, finished) = (app.started_at()?, state.finished_at()?);
    if finished.since(started) <= CLOCK_SLACK {
        return None;
    }
    let path = app.path(&format!("state.{}.startedAt", app.status?.state.name()));
    let (name, derived) = (format!("the start of {app}"), format!("after {finished}"));
    Some(Hit::should_be(name, path, started, derived, format_args!("{init} ended then")))
}
