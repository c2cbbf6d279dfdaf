//! Container records that cannot be true by themselves.

use std::collections::HashSet;
use std::time::Duration;

use crate::derive::pod::restart::is_restarting_all;
use crate::derive::pod::shapes::is_outdated_mirror;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Reports, Rule, USUAL_GRACE};
use crate::model::container::{Container, ContainerState};
use crate::model::kind::Kind;
use crate::model::pod::Pod;

/// A runtime stamps a start after the process is under way, so on a busy node a short one can seem to end first.
pub(super) const CLOCK_SLACK: Duration = Duration::from_secs(5);

pub(crate) static MULTIPLE_STATES: Rule = rule! {
    id: "container-multiple-states",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    reports: Reports::EachField,
    check: Check::Status(|cx| cx.judge(multiple_states)),
    means: "A container is in more than one of the states waiting, running and terminated.",
    matters: "Each reader tests the states in its own order: kubectl sees it terminated, the kubelet running.",
    causes: "A writer that sets the new state without clearing the old, or a merge patch that does.",
    action: "Replace `state` as a whole.",
    silent: "No state at all, which is read as waiting.",
    upstream: "ContainerState in staging/src/k8s.io/api/core/v1/types.go; convertToAPIContainerStatuses in \
               pkg/kubelet/kubelet_pods.go.",
    links: &[k8s!("staging/src/k8s.io/api/core/v1/types.go"), k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn multiple_states(pod: &Pod, _: &Context<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    for container in pod.containers() {
        let Some(status) = container.status else { continue };
        let names = status.state.names();
        if names.len() > 1 {
            let why = "the states exclude each other";
            hits.push(Hit::should_be(container, container.path("state"), names.join(" and "), "in one state", why));
        }
    }
    hits
}

pub(crate) static UNDECLARED_OR_DUPLICATE: Rule = rule! {
    id: "container-status-undeclared-or-duplicate",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    reports: Reports::EachField,
    check: Check::Status(|cx| cx.judge(undeclared_or_duplicate)),
    means: "A list of container statuses names a container twice, or one that the spec does not declare there.",
    matters: "kubectl counts the entries, so it shows 2/1 ready, and lookups by name or position go wrong.",
    causes: "A virtual cluster that copies the status of a pod into which the host injected a container.",
    action: "Report one status for each declared container, and no others.",
    silent: "Missing statuses, as on an unscheduled or rejected pod or for a new ephemeral container; a mirror pod \
             with other containers, which a kubelet reports on while it replaces the mirror of an edited manifest.",
    upstream: "convertToAPIContainerStatuses in pkg/kubelet/kubelet_pods.go builds each list from the spec.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn undeclared_or_duplicate(pod: &Pod, _: &Context<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    // A file that holds only a status has no spec to compare with, and an outdated mirror has the wrong one.
    let has_spec = !pod.spec.containers.is_empty() && !is_outdated_mirror(pod);
    for list in pod.status_lists() {
        let declared: HashSet<_> = list.declared.iter().map(|spec| &spec.name).collect();
        let mut seen = HashSet::new();
        for (index, status) in list.statuses.iter().enumerate() {
            let name = &status.name;
            let why = if !seen.insert(name) {
                "an earlier entry has that name"
            } else if has_spec && !declared.contains(name) {
                "the spec declares no such container"
            } else {
                continue;
            };
            let message = format!("{}[{index}] reports on {name} but should be absent: {why}", list.path);
            hits.push(Hit::new(format_args!("{}[{index}].name", list.path), name, "absent", message));
        }
    }
    hits
}

pub(crate) static READY_BUT_NOT_RUNNING: Rule = rule! {
    id: "container-ready-but-not-running",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    reports: Reports::EachField,
    check: Check::Status(|cx| cx.judge(ready_but_not_running)),
    means: "An app or sidecar is marked ready or started, but is not running.",
    matters: "Ready is computed from these flags, so the pod can get traffic with nothing listening.",
    causes: "A writer that changes the state and leaves the flags.",
    action: "Clear `ready` and `started` whenever the container stops.",
    silent: "Init containers, which are ready once they exit 0; finished and deleting pods. The grace period \
             applies only to a container with a probe, whose late result can set the flag for a moment.",
    upstream: "UpdatePodStatus in pkg/kubelet/prober/prober_manager.go; SetContainerReadiness and TerminatePod in \
               pkg/kubelet/status/status_manager.go.",
    links: &[k8s!("pkg/kubelet/prober/prober_manager.go"), k8s!("pkg/kubelet/status/status_manager.go")],
};

/// Whether the kubelet still keeps the `ready` and `started` flags of the containers that the spec declares.
fn keeps_flags(pod: &Pod) -> bool {
    !(pod.phase().is_terminal() || pod.is_deleting() || is_restarting_all(pod) || is_outdated_mirror(pod))
}

fn ready_but_not_running(pod: &Pod, _: &Context<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    if !keeps_flags(pod) {
        return hits;
    }
    for container in pod.required().filter(|container| !container.is_running()) {
        let Some(status) = container.status else { continue };
        let (flag, probe) = if status.ready {
            ("ready", container.spec.readiness_probe)
        } else if status.started == Some(true) {
            ("started", container.spec.startup_probe)
        } else {
            continue;
        };
        let why = if container.is_unknown() {
            "it has no state".to_owned()
        } else {
            format!("it is {}", status.state.name())
        };
        let hit =
            Hit::should_be(format_args!("the {flag} flag of {container}"), container.path(flag), true, false, why);
        hits.push(hit.without_grace_if(probe.is_none() && !pod.is_mirror()));
    }
    hits
}

pub(crate) static READY_BUT_NOT_STARTED: Rule = rule! {
    id: "container-ready-but-not-started",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    reports: Reports::EachField,
    check: Check::State(|cx| cx.judge(ready_but_not_started)),
    means: "A running app or sidecar is marked ready, but not started.",
    matters: "The pod gets traffic before its startup probe has passed, or its flags are simply wrong.",
    causes: "A writer that sets `ready` and leaves `started` at its zero value.",
    action: "Set `started` once the container runs and has passed any startup probe, and `ready` only after \
             that.",
    silent: "A status without `started`; finished and deleting pods. With a startup probe it counts only once it has \
             lasted, since a kubelet that restarts clears `started` first.",
    upstream: "UpdatePodStatus in pkg/kubelet/prober/prober_manager.go looks at readiness only for a started \
               container.",
    links: &[k8s!("pkg/kubelet/prober/prober_manager.go")],
};

fn ready_but_not_started(pod: &Pod, cx: &Context<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    for container in pod.required().filter(|it| it.is_running() && it.is_ready() && it.is_starting()) {
        // A kubelet that has restarted resets the two flags one after the other.
        let may_be_resetting = container.spec.startup_probe.is_some() || pod.is_mirror();
        if keeps_flags(pod) && !(may_be_resetting && cx.is_write) {
            let name = format_args!("the ready flag of {container}");
            let hit = Hit::should_be(name, container.path("ready"), true, false, "its started flag is false");
            hits.push(hit.without_grace_if(!may_be_resetting));
        }
    }
    hits
}

pub(crate) static TIMES_IMPOSSIBLE: Rule = rule! {
    id: "container-times-impossible",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    reports: Reports::EachField,
    explained_by: &[&MULTIPLE_STATES],
    check: Check::Status(|cx| cx.judge(times_impossible)),
    means: "A container finished without having started, or before it started.",
    matters: "Run times, back-off and billing computed from the record are nonsense.",
    causes: "A provider that fills in only the end of a run; a node whose clock was set back.",
    action: "Carry startedAt over from the running state. Check the node's clock.",
    silent: "A container that failed to start, which runtimes date to 1970; an exit with neither time, as the \
             kubelet makes up; a difference of up to five seconds.",
    upstream: "convertToAPIContainerStatuses in pkg/kubelet/kubelet_pods.go copies both times from the runtime.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn times_impossible(pod: &Pod, _: &Context<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    for container in pod.containers() {
        let Some(status) = container.status else { continue };
        let present = impossible_time(container, "state", &status.state);
        hits.extend(present.or_else(|| impossible_time(container, "lastState", &status.last_state)));
    }
    hits
}

fn impossible_time(container: Container<'_>, key: &str, state: &ContainerState) -> Option<Hit> {
    let (exit, finished) = (state.terminated.as_deref()?, state.finished_at()?);
    let failed_to_start = matches!(exit.reason.as_str(), "StartError" | "ContainerCannotRun");
    match exit.started_at {
        None if !failed_to_start && !exit.is_made_up() => {
            let (name, path) =
                (format!("the start of {container}"), container.path(&format!("{key}.terminated.startedAt")));
            Some(Hit::should_be(name, path, "absent", format_args!("before {finished}"), "it finished then"))
        }
        Some(started) if started.since(finished) > CLOCK_SLACK => {
            let (name, path) =
                (format!("the end of {container}"), container.path(&format!("{key}.terminated.finishedAt")));
            Some(Hit::should_be(name, path, finished, format_args!("after {started}"), "it started then"))
        }
        _ => None,
    }
}
