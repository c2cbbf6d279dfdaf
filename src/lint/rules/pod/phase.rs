//! The phase against the set of phases that the containers admit.

use super::missing::OUTCOME_WITHOUT_RUN;
use super::records::{MULTIPLE_STATES, READY_BUT_NOT_RUNNING};
use super::startup::RAN_BEFORE_INIT;
use super::transitions::{EXIT_CODE_REWRITTEN, LEFT_TERMINAL_PHASE, REVIVED, STATUS_VANISHED};
use crate::derive::pod::phase::{admitted, against_success, failed_init};
use crate::derive::pod::restart::is_restarting_all;
use crate::derive::pod::shapes::{has_outside_cause, held_phase, is_force_failed, is_outdated_mirror};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, USUAL_GRACE};
use crate::model::container::{Exit, Role};
use crate::model::kind::Kind;
use crate::model::pod::{CONTAINERS_READY, Phase, Pod, READY};

/// Whether this write sets the phase. A kubelet that holds a phase back repeats the old one, so then it does not.
fn writes_phase(pod: &Pod, cx: &Context<'_>) -> bool {
    cx.old::<Pod>().is_some_and(|old| old.phase() != pod.phase())
}

/// Whether this write repeats the stored phase. A kubelet must repeat a terminal one, whatever it has learnt since.
fn repeats_phase(pod: &Pod, cx: &Context<'_>) -> bool {
    cx.old.is_some() && !writes_phase(pod, cx)
}

pub(crate) static INVALID: Rule = rule! {
    id: "pod-phase-invalid",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    explained_by: &[&LEFT_TERMINAL_PHASE],
    check: Check::Status(|cx| cx.judge(invalid)),
    means: "The phase is not one of Pending, Running, Succeeded, Failed and Unknown.",
    matters: "Controllers treat such a pod as alive and never as running, and typed clients may fail to read it.",
    causes: "A provider that passes its own state names through, or a writer that replaces the status with a partial one.",
    action: "Map the provider's state to a phase, and put the detail in status.reason.",
    silent: "A manifest, or a status with neither a phase nor container statuses.",
    upstream: "PodPhase in staging/src/k8s.io/api/core/v1/types.go. ValidatePodStatusUpdate does not check it.",
    links: &[k8s!("staging/src/k8s.io/api/core/v1/types.go")],
};

fn invalid(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    let is_invalid = match pod.phase() {
        Phase::Other(_) => true,
        Phase::Absent => !pod.status.container_statuses.is_empty() || writes_phase(pod, cx),
        _ => false,
    };
    if !is_invalid {
        return None;
    }
    let derived = admitted(pod).map_or("one of the five phases".to_owned(), |admitted| admitted.likely.to_string());
    let why = if *pod.phase() == Phase::Absent { "every pod has one" } else { "Kubernetes has no such phase" };
    Some(Hit::field("phase", pod.phase(), derived, why))
}

pub(crate) static TERMINAL_WITH_RUNNING: Rule = rule! {
    id: "pod-terminal-with-running-container",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[&MULTIPLE_STATES, &LEFT_TERMINAL_PHASE, &REVIVED],
    check: Check::Status(|cx| cx.judge(terminal_with_running)),
    means: "The phase is Succeeded or Failed while a container is running.",
    matters: "The scheduler and quota give the pod's resources away, and its controller starts a replacement beside it.",
    causes: "A virtual kubelet or operator that sets the phase without stopping or updating the containers.",
    action: "Write the terminal phase only after every container has stopped, together with their final states.",
    silent: "A pod that garbage collection failed (deleting, or DeletionByPodGC); ephemeral containers. The grace \
             period applies only to a write that keeps the phase, and to a pod that has Failed with a reason or \
             in an init container: a busy kubelet can send that with container states from before it stopped them.",
    upstream: "mergePodStatus in pkg/kubelet/status/status_manager.go holds the phase back while containers may \
               run; syncPod there asks that only when it sends the status.",
    links: &[k8s!("pkg/kubelet/status/status_manager.go")],
};

fn terminal_with_running(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    if !pod.phase().is_terminal() || is_force_failed(pod) {
        return None;
    }
    let running = pod.apps().chain(pod.containers()).find(|it| it.role != Role::Ephemeral && it.is_running())?;
    let has_cause = *pod.phase() == Phase::Failed && (!pod.status.reason.is_empty() || failed_init(pod).is_some());
    if !has_cause && !repeats_phase(pod, cx) {
        let derived = if running.role == Role::Init { Phase::Pending } else { Phase::Running };
        let hit = Hit::field("phase", pod.phase(), derived, format_args!("{running} is still running"));
        return Some(hit.without_grace_if(true));
    }
    // The phase is backed or settled, so it is the rest that is stale. If that includes readiness, its own rule says so.
    if pod.conditions.is_true(READY) || pod.conditions.is_true(CONTAINERS_READY) {
        return None;
    }
    let why = format_args!("the pod has {}", pod.phase());
    Some(Hit::should_be(running, running.path("state"), "running", "terminated", why))
}

pub(crate) static SUCCEEDED_WITH_UNSUCCESSFUL: Rule = rule! {
    id: "pod-succeeded-with-unsuccessful-container",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    explained_by: &[&TERMINAL_WITH_RUNNING, &MULTIPLE_STATES, &LEFT_TERMINAL_PHASE, &EXIT_CODE_REWRITTEN],
    check: Check::Status(|cx| cx.judge(succeeded_with_unsuccessful)),
    means: "The phase is Succeeded, but an app or init container failed or never ran.",
    matters: "A Job counts the pod as a success, and pipelines go on without its work.",
    causes: "A writer that takes every stopped pod for a success, or reads only the first container.",
    action: "Write Succeeded only when every app container has exited 0.",
    silent: "Sidecars, which are killed at the end; ephemeral containers; earlier runs; the exit code 137 that a \
             kubelet makes up for a container it can no longer find; a write that keeps the phase, as it must.",
    upstream: "getPhase in pkg/kubelet/kubelet_pods.go; TerminatePod in pkg/kubelet/status/status_manager.go.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go"), k8s!("pkg/kubelet/status/status_manager.go")],
};

fn succeeded_with_unsuccessful(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    if *pod.phase() != Phase::Succeeded || repeats_phase(pod, cx) || is_outdated_mirror(pod) {
        return None;
    }
    let (derived, why) = against_success(pod)?;
    Some(Hit::field("phase", pod.phase(), derived, why))
}

pub(crate) static FAILED_WITHOUT_FAILURE: Rule = rule! {
    id: "pod-failed-without-failure",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    explained_by: &[&TERMINAL_WITH_RUNNING, &MULTIPLE_STATES, &LEFT_TERMINAL_PHASE, &EXIT_CODE_REWRITTEN],
    check: Check::Status(|cx| cx.judge(failed_without_failure)),
    means: "The phase is Failed, but no container has failed and the status gives no other cause.",
    matters: "A Job counts a failure and runs finished work again, and nobody can tell why.",
    causes: "A writer that fails a pod without setting status.reason.",
    action: "Write the phase that the containers imply, or name the cause in status.reason.",
    silent: "Any status.reason or message; DisruptionTarget; a pod that is being deleted; mirror pods; a write \
             that keeps the phase, as it must.",
    upstream: "getPhase and generateAPIPodStatus in pkg/kubelet/kubelet_pods.go. Evictions, deadlines and \
               rejections all set a reason.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn failed_without_failure(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    if *pod.phase() != Phase::Failed || has_outside_cause(pod) || pod.is_mirror() || repeats_phase(pod, cx) {
        return None;
    }
    let admitted = admitted(pod).filter(|admitted| !admitted.contains(&Phase::Failed))?;
    // Tearing a pod down marks its containers with a made-up exit, whichever of them had started.
    if pod.containers().filter_map(|container| container.exit()).any(Exit::is_made_up) {
        return None;
    }
    let why = format_args!("{}, and no cause is given", admitted.evidence);
    Some(Hit::field("phase", pod.phase(), &admitted.likely, why))
}

pub(crate) static RUNNING_WITH_UNSTARTED: Rule = rule! {
    id: "pod-running-with-unstarted-container",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[&LEFT_TERMINAL_PHASE, &STATUS_VANISHED, &READY_BUT_NOT_RUNNING],
    check: Check::Status(|cx| cx.judge(running_with_unstarted)),
    means: "The phase is Running, but an app container has never started.",
    matters: "Tools that wait for Running then fail to exec into the pod or read its logs.",
    causes: "A writer that reports Running as soon as the sandbox or the first container is up.",
    action: "Keep the pod Pending until every app container has started once.",
    silent: "Containers that wait for a restart; a pod that is being deleted or whose terminal phase is held back. \
             The grace period covers a phase held back during an eviction, and does not apply to a write that sets it.",
    upstream: "getPhase in pkg/kubelet/kubelet_pods.go; mergePodStatus in pkg/kubelet/status/status_manager.go.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go"), k8s!("pkg/kubelet/status/status_manager.go")],
};

fn running_with_unstarted(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    live_phase_is_wrong(pod, cx, &[Phase::Pending])
}

pub(crate) static PENDING_BUT_STARTED: Rule = rule! {
    id: "pod-pending-but-started",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[&LEFT_TERMINAL_PHASE],
    check: Check::Status(|cx| cx.judge(pending_but_started)),
    means: "The phase is Pending, although initialization is over and every app container has started.",
    matters: "A StatefulSet does not count the pod, it may be evicted whatever its disruption budget, and alerts \
              blame scheduling for a crash loop.",
    causes: "A writer that takes restart back-off for Pending. Kubelets of 1.31 and 1.32 do so for a crash-looping \
             pod with a sidecar.",
    action: "Keep the pod Running once its containers have started; upgrade the kubelet.",
    silent: "A pod that initializes again after a reboot or a lost sandbox; one that is being deleted or whose \
             terminal phase is held back. The grace period does not apply to a write that sets the phase.",
    upstream: "getPhase in pkg/kubelet/kubelet_pods.go, whose podHasInitialized argument exists to prevent this.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn pending_but_started(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    live_phase_is_wrong(pod, cx, &[Phase::Running])
}

pub(crate) static FINISHED_BUT_NOT_TERMINAL: Rule = rule! {
    id: "pod-finished-but-not-terminal",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[
        &LEFT_TERMINAL_PHASE,
        &EXIT_CODE_REWRITTEN,
        &RAN_BEFORE_INIT,
        &READY_BUT_NOT_RUNNING,
        &OUTCOME_WITHOUT_RUN,
    ],
    check: Check::Status(|cx| cx.judge(finished_but_not_terminal)),
    means: "The containers have ended for good, but the phase is still Pending or Running.",
    matters: "The pod keeps its resources, and its Job never finishes.",
    causes: "A writer that updates container states and forgets the phase.",
    action: "Write Succeeded or Failed once nothing runs and nothing will restart.",
    silent: "A kubelet that is still cleaning up, which sets Ready's reason to PodCompleted or PodFailed; a running \
             sidecar; a restart of all containers; mirror pods; a pod that is being deleted. The grace period does \
             not apply to a write that sets the phase.",
    upstream: "getPhase in pkg/kubelet/kubelet_pods.go; mergePodStatus in pkg/kubelet/status/status_manager.go.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go"), k8s!("pkg/kubelet/status/status_manager.go")],
};

fn finished_but_not_terminal(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    live_phase_is_wrong(pod, cx, &[Phase::Succeeded, Phase::Failed])
}

/// The three rules above share the Pending and Running phases between them, by the phase that is likely `instead`.
fn live_phase_is_wrong(pod: &Pod, cx: &Context<'_>, instead: &[Phase]) -> Option<Hit> {
    let is_set_now = writes_phase(pod, cx);
    let is_stopping = pod.is_deleting() || held_phase(pod).is_some();
    if !pod.phase().is_live() || (is_stopping && !is_set_now) || pod.is_mirror() || is_restarting_all(pod) {
        return None;
    }
    let admitted =
        admitted(pod).filter(|admitted| instead.contains(&admitted.likely) && !admitted.contains(pod.phase()))?;
    Some(Hit::field("phase", pod.phase(), admitted.likely, admitted.evidence).without_grace_if(is_set_now))
}
