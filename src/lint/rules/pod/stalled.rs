//! Steps that a kubelet takes in moments, still shown as under way long after.

use std::time::Duration;

use super::missing::OUTCOME_WITHOUT_RUN;
use super::phase::{FINISHED_BUT_NOT_TERMINAL, PENDING_BUT_STARTED};
use super::records::{MULTIPLE_STATES, READY_BUT_NOT_RUNNING};
use super::startup::RAN_BEFORE_INIT;
use super::transitions::LEFT_TERMINAL_PHASE;
use crate::derive::pod::restart::{final_exit, is_restarting_all, restarts_after};
use crate::derive::pod::shapes::{disruption, held_phase, is_in_service, is_outdated_mirror};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Reports, Rule};
use crate::model::container::Role;
use crate::model::kind::Kind;
use crate::model::pod::{Pod, SANDBOX_READY};

pub(crate) static RESTART_OVERDUE: Rule = rule! {
    id: "container-restart-overdue",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    // Twice the longest back-off, through which a container may stay terminated.
    grace: Some(Duration::from_secs(10 * 60)),
    reports: Reports::EachField,
    explained_by: &[
        &MULTIPLE_STATES,
        &READY_BUT_NOT_RUNNING,
        &OUTCOME_WITHOUT_RUN,
        &RAN_BEFORE_INIT,
        &PENDING_BUT_STARTED,
        &FINISHED_BUT_NOT_TERMINAL,
        &LEFT_TERMINAL_PHASE,
    ],
    check: Check::State(|cx| cx.judge(restart_overdue)),
    means: "A container that must be restarted has stayed terminated for longer than any back-off lasts.",
    matters: "The status shows neither a restart nor a reason to wait. Either the container is down for good, or \
              it runs and the status is frozen.",
    causes: "A kubelet that discards its own updates, as some did once a sidecar had exited under restartPolicy \
             Never; one that is down, or cannot mount the pod's volumes.",
    action: "Read the pod's Events and the kubelet's log, then delete the pod.",
    silent: "A pod that is being deleted or stopped, has no sandbox, or whose apps have all finished; a \
             container that waits for an init container or sidecar to go first.",
    upstream: "computePodActions and doBackOff in pkg/kubelet/kuberuntime/kuberuntime_manager.go; \
               checkContainerStateTransition in pkg/kubelet/status/status_manager.go.",
    links: &[k8s!("pkg/kubelet/kuberuntime/kuberuntime_manager.go"), k8s!("pkg/kubelet/status/status_manager.go")],
};

fn restart_overdue(pod: &Pod, cx: &Context<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    // Every restart begins with a write that shows the exit.
    if cx.is_write || !pod.containers().any(|container| container.terminated().is_some()) || !restarts_containers(pod) {
        return hits;
    }
    let is_initialized = pod.apps().any(|app| app.is_running());
    for container in pod.containers() {
        if let Some(exit) = container.terminated()
            && let Some(finished) = exit.finished_at
            && finished.is_real()
            && restarts_after(pod, container, exit)
        {
            let why = format_args!("it {exit} at {finished} and must be restarted");
            let hit = Hit::should_be(container, container.path("state"), "terminated", "running or waiting", why);
            hits.push(hit.since(Some(finished)));
        }
        let holds_up_the_rest = match container.role {
            Role::Init => !container.has_succeeded(),
            Role::Sidecar => !container.is_running() || container.is_starting(),
            _ => false,
        };
        if holds_up_the_rest && !is_initialized {
            break;
        }
    }
    hits
}

fn restarts_containers(pod: &Pod) -> bool {
    let is_stopping = pod.is_deleting() || held_phase(pod).is_some() || disruption(pod).is_some();
    let is_starting_over =
        pod.conditions.if_false(SANDBOX_READY).is_some() || is_restarting_all(pod) || is_outdated_mirror(pod);
    let has_work_left = pod.apps().any(|app| final_exit(pod, app).is_none());
    pod.phase().is_live() && has_work_left && !is_stopping && !is_starting_over
}

pub(crate) static RESIZE_STALLED: Rule = rule! {
    id: "pod-resize-stalled",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    // A kubelet may need one sync to apply a resize and another to see it, up to 90 seconds apart.
    grace: Some(Duration::from_secs(3 * 60)),
    explained_by: &[&LEFT_TERMINAL_PHASE],
    check: Check::State(|cx| cx.judge(resize_stalled)),
    means: "A resize was accepted and has stayed in progress, with no error given.",
    matters: "The node has set the new resources aside, while the containers may still run with the old. \
              Autoscalers wait for the end of it.",
    causes: "A kubelet that does not notice that the runtime has applied the change; a runtime that cannot \
             report resources.",
    action: "Compare the resources in the container statuses with the spec. If they differ, read the kubelet's \
             log or replace the pod.",
    silent: "A resize that is deferred, infeasible or reports an error; a pod with a container that is not \
             running, or that is being deleted or stopped.",
    upstream: "computePodResizeAction and doPodResizeAction in pkg/kubelet/kuberuntime/kuberuntime_manager.go.",
    links: &[k8s!("pkg/kubelet/kuberuntime/kuberuntime_manager.go")],
};

fn resize_stalled(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    const WHY: &str = "the resize was accepted, and neither its end nor an error has been reported";
    let (hit, began) = match pod.conditions.if_true("PodResizeInProgress") {
        Some(resize) if resize.reason == "Error" => return None,
        Some(resize) => (Hit::condition(resize, "absent by now", WHY), resize.last_transition_time),
        None if pod.status.resize.as_deref() == Some("InProgress") => {
            (Hit::field("resize", "InProgress", "absent by now", WHY), None)
        }
        None => return None,
    };
    if !is_in_service(pod) || !pod.required().all(|container| container.is_running()) {
        return None;
    }
    Some(hit.since_both(began.or(pod.status_written()), cx.object))
}
