//! Correct statuses that kubectl and dashboards show as something they are not.

use super::initialized::INITIALIZED_MISMATCH;
use super::phase::{
    FAILED_WITHOUT_FAILURE, FINISHED_BUT_NOT_TERMINAL, SUCCEEDED_WITH_UNSUCCESSFUL, TERMINAL_WITH_RUNNING,
};
use super::readiness::{READY_WITH_UNREADY_CONTAINER, UNREADY_WITH_READY_CONTAINERS};
use super::records::{MULTIPLE_STATES, READY_BUT_NOT_RUNNING, READY_BUT_NOT_STARTED};
use super::stalled::RESTART_OVERDUE;
use super::startup::RAN_BEFORE_INIT;
use super::transitions::{EXIT_CODE_REWRITTEN, LEFT_TERMINAL_PHASE};
use crate::derive::pod::conditions::{all_containers_ready, closed_gate};
use crate::derive::pod::restart::{can_restart_all, final_exit};
use crate::derive::pod::shapes::{is_force_failed, is_in_service};
use crate::derive::pod::{shown, verdict};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, USUAL_GRACE};
use crate::lint::rules::tree::nodes::{READY_STUCK_FALSE, node_readiness};
use crate::model::container::{Container, RestartPolicy, Role};
use crate::model::kind::Kind;
use crate::model::pod::{Phase, Pod, READY};

/// A hit on the `Completed` of one container, which readers take for the whole pod's.
fn completed_hit(completed: Container<'_>, derived: &str, message: String) -> Hit {
    let finished = completed.status.and_then(|status| status.state.finished_at());
    Hit::new(completed.path("state.terminated.reason"), "Completed", derived, message).since(finished)
}

pub(crate) static SHOWN_COMPLETED: Rule = rule! {
    id: "pod-shown-completed-but-not-succeeded",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[
        &FAILED_WITHOUT_FAILURE,
        &SUCCEEDED_WITH_UNSUCCESSFUL,
        &TERMINAL_WITH_RUNNING,
        &FINISHED_BUT_NOT_TERMINAL,
        &LEFT_TERMINAL_PHASE,
        &EXIT_CODE_REWRITTEN,
        &MULTIPLE_STATES,
    ],
    check: Check::Status(|cx| cx.judge(shown_completed)),
    means: "kubectl lists the pod as Completed, but it has failed or is still running.",
    matters: "People take Completed for success, and clean-up tools delete such pods while they work.",
    causes: "One container exited 0 and sorts first by name, while another is unready, crashing or failed. Or the \
             pod was evicted or timed out, and its container exited 0 on SIGTERM.",
    action: "Go by the phase, or by `statuslint get`. Move run-once work into an init container.",
    silent: "A pod that is being deleted; one whose apps have all exited 0 while it is not Failed. The grace period \
             does not apply to a Failed pod. From 1.35 kubectl shows a failed container, so that case depends on the version.",
    upstream: "printPod in pkg/printers/internalversion/printers.go takes the label of the first container that has one.",
    links: &[k8s!("pkg/printers/internalversion/printers.go")],
};

fn shown_completed(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    let has_failed = *pod.phase() == Phase::Failed;
    let completed = pod.apps().find(|app| app.terminated().is_some_and(|exit| exit.reason == "Completed"))?;
    let unfinished = pod.apps().find(|app| !app.is_unknown() && !app.has_succeeded());
    if pod.is_deleting() || *pod.phase() == Phase::Succeeded || shown::row(pod, cx.version).status != "Completed" {
        return None;
    }
    let truth = verdict(pod);
    let (derived, why) = match unfinished {
        _ if has_failed => (Phase::Failed.as_str(), format!("{}, {}", truth.status, truth.message)),
        Some(app) if app.is_running() => {
            (Phase::Running.as_str(), format!("only {completed} has finished, and {app} still runs"))
        }
        Some(_) => (truth.status.as_str(), truth.message),
        None => return None,
    };
    let message = format!("kubectl shows Completed, but the pod is {derived}: {why}");
    Some(completed_hit(completed, derived, message).without_grace_if(has_failed))
}

pub(crate) static COMPLETED_BLOCKS_READINESS: Rule = rule! {
    id: "pod-completed-container-blocks-readiness",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[
        &SHOWN_COMPLETED,
        &READY_WITH_UNREADY_CONTAINER,
        &READY_BUT_NOT_RUNNING,
        &MULTIPLE_STATES,
        &LEFT_TERMINAL_PHASE,
    ],
    check: Check::Status(|cx| cx.judge(completed_blocks_readiness)),
    means: "One container has completed for good while another runs, so the pod can never be Ready again.",
    matters: "The pod is alive and looks healthy, yet gets no Service traffic. Some dashboards list it as Completed.",
    causes: "A migration or setup step declared as an app container, under restartPolicy Never or OnFailure.",
    action: "Make the step an init container.",
    silent: "Pods of Jobs and workflow engines (a controller, and a restart policy other than Always), where this is \
             routine; a pod that is being deleted.",
    upstream: "GenerateContainersReadyCondition in pkg/kubelet/status/generate.go needs every app to be ready, and \
               one that has exited never is.",
    links: &[k8s!("pkg/kubelet/status/generate.go")],
};

fn completed_blocks_readiness(pod: &Pod, _: &Context<'_>) -> Option<Hit> {
    let is_batch_work = pod.has_controller() && pod.spec.restart_policy != RestartPolicy::Always;
    if !is_in_service(pod) || is_batch_work || can_restart_all(pod) {
        return None;
    }
    let completed = pod.apps().find(|app| app.has_succeeded() && final_exit(pod, *app).is_some())?;
    let running = pod.apps().find(Container::is_running)?;
    let message = format!(
        "{completed} is Completed while {running} runs on: the pod is Running but never Ready again, so it gets no Service traffic"
    );
    Some(completed_hit(completed, "Running", message))
}

pub(crate) static FAILED_BUT_SHOWN_INITIALIZING: Rule = rule! {
    id: "pod-failed-but-shown-initializing",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    explained_by: &[&FAILED_WITHOUT_FAILURE, &TERMINAL_WITH_RUNNING, &LEFT_TERMINAL_PHASE],
    check: Check::Status(|cx| cx.judge(failed_but_shown_initializing)),
    means: "The pod has Failed, but its containers still say PodInitializing or ContainerCreating.",
    matters: "People and dashboards wait for containers that will never run, and miss the one that failed.",
    causes: "An init container failed under restartPolicy Never, or the pod was stopped during initialization.",
    action: "Read the logs of the init container that the finding names, then create the pod again.",
    silent: "A pod that is being deleted, or that garbage collection failed.",
    upstream: "TerminatePod in pkg/kubelet/status/status_manager.go leaves the app containers of an uninitialized \
               pod waiting on purpose.",
    links: &[k8s!("pkg/kubelet/status/status_manager.go")],
};

fn failed_but_shown_initializing(pod: &Pod, _: &Context<'_>) -> Option<Hit> {
    if *pod.phase() != Phase::Failed || is_force_failed(pod) {
        return None;
    }
    let mut unstarted = pod.apps().filter(Container::is_fresh).filter_map(|app| Some((app, &*app.waiting()?.reason)));
    let (app, reason) = unstarted.find(|(_, reason)| matches!(*reason, "PodInitializing" | "ContainerCreating"))?;
    let truth = verdict(pod);
    let message =
        format!("{app} says {reason} but will never run: the pod is Failed, {}: {}", truth.status, truth.message);
    Some(Hit::new(app.path("state.waiting.reason"), reason, truth.status, message))
}

pub(crate) static SHOWN_READY: Rule = rule! {
    id: "pod-shown-ready-but-not-ready",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[&UNREADY_WITH_READY_CONTAINERS, &LEFT_TERMINAL_PHASE, &READY_STUCK_FALSE],
    check: Check::Status(|cx| cx.judge(shown_ready)),
    means: "kubectl lists the pod as fully ready and Running, but its Ready condition is False.",
    matters: "It gets no Service traffic and counts as unavailable, while the list looks healthy.",
    causes: "A node that stopped reporting; a readiness gate that nothing opens; a kubelet that did not restore \
             Ready after its node came back.",
    action: "Check the gate's controller or the node. If both are well, restart the kubelet or delete the pod.",
    silent: "A pod that is being deleted or stopped; the first moments after a node or gate changes.",
    upstream: "printPod in pkg/printers/internalversion/printers.go counts containers and ignores Ready; \
               MarkPodsNotReady in pkg/controller/util/node/controller_utils.go changes only Ready.",
    links: &[
        k8s!("pkg/printers/internalversion/printers.go"),
        k8s!("pkg/controller/util/node/controller_utils.go"),
    ],
};

fn shown_ready(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    let ready = pod.conditions.if_false(READY)?;
    if !is_in_service(pod) || !all_containers_ready(pod) {
        return None;
    }
    let row = shown::row(pod, cx.version);
    if row.status != "Running" {
        return None;
    }
    let why = match closed_gate(pod) {
        Some(gate) => format!("readiness gate {gate} is {}", pod.conditions.status(gate)),
        None if node_readiness(pod, cx).is_some_and(|node| !node.is_true()) => {
            format!("node {} is down", pod.spec.node_name)
        }
        None => "its node is down, or the kubelet has not restored Ready".to_owned(),
    };
    let message = format!("kubectl shows {} Running, but Ready is False, so the pod is NotReady: {why}", row.ready);
    Some(Hit::new(ready.path("status"), &ready.status, "NotReady", message))
}

pub(crate) static SHOWN_INITIALIZING: Rule = rule! {
    id: "pod-shown-initializing-but-initialized",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[
        &RAN_BEFORE_INIT,
        &INITIALIZED_MISMATCH,
        &READY_WITH_UNREADY_CONTAINER,
        &READY_BUT_NOT_RUNNING,
        &READY_BUT_NOT_STARTED,
        &RESTART_OVERDUE,
    ],
    check: Check::Status(|cx| cx.judge(shown_initializing)),
    means: "kubectl lists the pod as Init:..., but its app is running and only a sidecar is down.",
    matters: "People assume that the app has not started, while it is running without its sidecar.",
    causes: "A sidecar that crashes, or fails its startup probe, after the pod has initialized.",
    action: "Read the logs of the sidecar that the finding names.",
    silent: "A Pending pod; one that is being deleted or stopped; a sidecar that comes back within the grace period.",
    upstream: "printPod in pkg/printers/internalversion/printers.go labels any sidecar that is not started as Init.",
    links: &[k8s!("pkg/printers/internalversion/printers.go")],
};

fn shown_initializing(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    if !is_in_service(pod) {
        return None;
    }
    let sidecar = pod.with_role(Role::Sidecar).find(|sidecar| sidecar.is_starting() && !sidecar.has_succeeded())?;
    let app = pod.apps().find(Container::is_running)?;
    let label = shown::row(pod, cx.version).status;
    if !label.starts_with("Init:") {
        return None;
    }
    let message = format!("kubectl shows {label}, but the pod is Running: {app} runs and only {sidecar} is down");
    Some(Hit::new(sidecar.path("state"), label, "Running", message))
}
