//! Things about a pod that are settled once written.

use super::records::UNDECLARED_OR_DUPLICATE;
use crate::derive::pod::restart::{can_restart_all, restarts_after};
use crate::derive::pod::shapes::{is_outdated_mirror, is_rejected};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Reports, Rule, or_absent};
use crate::model::condition;
use crate::model::container::{Container, ContainerStatus, Role};
use crate::model::kind::Kind;
use crate::model::pod::{Pod, READY};

/// Each container before and after. A status write cannot change the spec, so the lists run in step.
fn pairs<'a>(old: &'a Pod, new: &'a Pod) -> impl Iterator<Item = (Container<'a>, Container<'a>)> {
    old.containers().zip(new.containers()).filter(|(before, after)| before.spec.name == after.spec.name)
}

/// Both statuses, if they describe the same run of the container.
fn same_run<'a>(before: Container<'a>, after: Container<'a>) -> Option<(&'a ContainerStatus, &'a ContainerStatus)> {
    before
        .status
        .zip(after.status)
        .filter(|(before, after)| !before.container_id.is_empty() && before.container_id == after.container_id)
}

pub(crate) static LEFT_TERMINAL_PHASE: Rule = rule! {
    id: "pod-left-terminal-phase",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    check: Check::Step(|step| step.judge(left_terminal_phase)),
    means: "A write changes the phase of a pod that had already Succeeded or Failed.",
    matters: "Its Job has counted the outcome, its resources have been given away, and a replacement may be running.",
    causes: "A writer that works from a stale copy. A stock kubelet can do it when activeDeadlineSeconds passes just \
             after the pod has succeeded, or when it races garbage collection.",
    action: "Never change a terminal phase; create a new pod. Believe the first outcome.",
    silent: "Mirror pods, whose static pod can start again.",
    upstream: "generateAPIPodStatus in pkg/kubelet/kubelet_pods.go calls this an illegal transition. The API \
               server accepts it.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn left_terminal_phase(old: &Pod, new: &Pod, _: &Context<'_>) -> Option<Hit> {
    if !old.phase().is_terminal() || new.phase() == old.phase() || new.is_mirror() {
        return None;
    }
    Some(Hit::field("phase", new.phase(), old.phase(), "the pod had finished, and that is final"))
}

pub(crate) static REVIVED: Rule = rule! {
    id: "container-revived",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    reports: Reports::EachField,
    explained_by: &[&LEFT_TERMINAL_PHASE],
    check: Check::Step(|step| step.judge(revived)),
    means: "A terminated container is waiting or running again, although its restart policy forbids that.",
    matters: "Work that must run at most once may run twice.",
    causes: "A provider with restart logic of its own. The API server refuses this, so it shows only in files and \
             aggregating control planes.",
    action: "Keep the terminated state.",
    silent: "Sidecars; init containers that run again in a new sandbox; matching restart rules; pods that can \
             restart all containers; mirror pods, whose static pod can start again.",
    upstream: "ValidateContainerStateTransition in pkg/apis/core/validation/validation.go.",
    links: &[k8s!("pkg/apis/core/validation/validation.go")],
};

fn revived(old: &Pod, new: &Pod, _: &Context<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    if can_restart_all(new) || new.is_mirror() {
        return hits;
    }
    for (before, after) in pairs(old, new) {
        let (Some(exit), Some(status)) = (before.terminated(), after.status) else { continue };
        // The API server holds init containers to the policy of an app, which lets them run again under Always.
        let role = if before.role == Role::Init { Role::App } else { before.role };
        if status.state.terminated.is_none() && !restarts_after(old, Container { role, ..before }, exit) {
            let why = format_args!("it {exit} and may not restart");
            hits.push(Hit::should_be(after, after.path("state"), status.state.name(), "terminated", why));
        }
    }
    hits
}

pub(crate) static EXIT_CODE_REWRITTEN: Rule = rule! {
    id: "container-exit-code-rewritten",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    reports: Reports::EachField,
    explained_by: &[&LEFT_TERMINAL_PHASE],
    check: Check::Step(|step| step.judge(exit_code_rewritten)),
    means: "A write changes the exit code of a run that had already ended.",
    matters: "Failure policies and people have acted on the first code.",
    causes: "A writer that fills in a blank exit during clean-up.",
    action: "Keep the terminated state once it is written.",
    silent: "A new run, which has a new container id; an exit that the kubelet made up, on either side.",
    upstream: "convertToAPIContainerStatuses in pkg/kubelet/kubelet_pods.go takes the code from the runtime, and \
               keeps the old status once the runtime has forgotten the container.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn exit_code_rewritten(old: &Pod, new: &Pod, _: &Context<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    for (before, after) in pairs(old, new) {
        let (Some(was), Some(is)) = (before.terminated(), after.terminated()) else { continue };
        if same_run(before, after).is_some() && was.exit_code != is.exit_code && !was.is_made_up() && !is.is_made_up() {
            let (name, path) = (format!("the exit code of {after}"), after.path("state.terminated.exitCode"));
            hits.push(Hit::should_be(
                name,
                path,
                is.exit_code,
                was.exit_code,
                "the same run had already ended with that",
            ));
        }
    }
    hits
}

pub(crate) static RESTART_COUNT_DECREASED: Rule = rule! {
    id: "container-restart-count-decreased",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    reports: Reports::EachField,
    explained_by: &[&crate::lint::rules::counters::NEGATIVE],
    check: Check::Step(|step| step.judge(restart_count_decreased)),
    means: "A write lowers the restart count of a container that is still the same instance.",
    matters: "Alerts on restarts see a counter reset, and a Job's back-off limit is reached late.",
    causes: "A provider that rebuilds the status without its history.",
    action: "Carry the count forward.",
    silent: "A changed or empty container id, as after a reboot; a count that the kubelet raised for an exit it made up.",
    upstream: "convertToAPIContainerStatuses in pkg/kubelet/kubelet_pods.go reads the count from the instance.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn restart_count_decreased(old: &Pod, new: &Pod, _: &Context<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    for (before, after) in pairs(old, new) {
        let Some((was, is)) = same_run(before, after) else { continue };
        let was_guessed = was.state.terminated.iter().chain(&was.last_state.terminated).any(|exit| exit.is_made_up());
        if is.restart_count < was.restart_count && !was_guessed {
            let (name, path) = (format!("the restart count of {after}"), after.path("restartCount"));
            hits.push(Hit::should_be(
                name,
                path,
                is.restart_count,
                was.restart_count,
                "the same instance had that before",
            ));
        }
    }
    hits
}

pub(crate) static STATUS_VANISHED: Rule = rule! {
    id: "pod-status-vanished",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    explained_by: &[&UNDECLARED_OR_DUPLICATE, &LEFT_TERMINAL_PHASE],
    check: Check::Step(|step| step.judge(status_vanished)),
    means: "A write removes a container's status or the Ready condition.",
    matters: "Exit codes and restart counts are lost, `kubectl logs` stops working, and the pod leaves its Services.",
    causes: "A writer that replaces the whole status, or a list in it, with the part that it knows.",
    action: "Patch only your own fields, or read the status and change it.",
    silent: "A kubelet that rejects a pod, which replaces the whole status, even while it holds the phase back; a \
             mirror pod that is given the status of an edited manifest.",
    upstream: "convertToAPIContainerStatuses in pkg/kubelet/kubelet_pods.go reports on every declared container; \
               rejectPod in pkg/kubelet/kubelet.go.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go"), k8s!("pkg/kubelet/kubelet.go")],
};

fn status_vanished(old: &Pod, new: &Pod, _: &Context<'_>) -> Vec<Hit> {
    const WHY: &str = "it was there before this write";
    let mut hits = Vec::new();
    if is_rejected(new) || is_outdated_mirror(new) {
        return hits;
    }
    for (before, after) in pairs(old, new) {
        if before.status.is_some() && after.status.is_none() {
            hits.push(Hit::should_be(
                format_args!("the status of {after}"),
                after.list_path(),
                "absent",
                "present",
                WHY,
            ));
        }
    }
    if old.conditions.get(READY).is_some() && new.conditions.get(READY).is_none() {
        hits.push(Hit::should_be(READY, condition::path(READY, "status"), "absent", "present", WHY));
    }
    hits
}

pub(crate) static START_TIME_CHANGED: Rule = rule! {
    id: "pod-start-time-changed",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    explained_by: &[&STATUS_VANISHED, &LEFT_TERMINAL_PHASE],
    check: Check::Step(|step| step.judge(start_time_changed)),
    means: "A write changes or removes the pod's start time.",
    matters: "activeDeadlineSeconds counts from it, and so does the order of preemption.",
    causes: "A provider that stamps the present time on every status.",
    action: "Set it once and carry it forward.",
    silent: "Mirror pods; a kubelet's rejection.",
    upstream: "updateStatusInternal in pkg/kubelet/status/status_manager.go.",
    links: &[k8s!("pkg/kubelet/status/status_manager.go")],
};

fn start_time_changed(old: &Pod, new: &Pod, _: &Context<'_>) -> Option<Hit> {
    let was = old.status.start_time?;
    let is_refused = is_rejected(new) && new.phase().is_terminal();
    if new.status.start_time == Some(was) || new.is_mirror() || is_refused {
        return None;
    }
    Some(Hit::field("startTime", or_absent(new.status.start_time), was, "a pod starts once"))
}

pub(crate) static QOS_CLASS_CHANGED: Rule = rule! {
    id: "pod-qos-class-changed",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    check: Check::Step(|step| step.judge(qos_class_changed)),
    means: "A write changes the pod's quality-of-service class.",
    matters: "The class orders evictions and scopes quotas, and the node goes on enforcing the old one.",
    causes: "A provider that computes the class itself. The API server refuses this from 1.32.",
    action: "Leave the class as the API server set it.",
    silent: "An empty class on either side; mirror pods, whose manifest can be edited. The class is never compared with the spec.",
    upstream: "PrepareForCreate in pkg/registry/core/pod/strategy.go; ValidatePodStatusUpdate in \
               pkg/apis/core/validation/validation.go.",
    links: &[k8s!("pkg/registry/core/pod/strategy.go"), k8s!("pkg/apis/core/validation/validation.go")],
};

fn qos_class_changed(old: &Pod, new: &Pod, _: &Context<'_>) -> Option<Hit> {
    let (was, is) = (&old.status.qos_class, &new.status.qos_class);
    if was.is_empty() || is.is_empty() || was == is || new.is_mirror() {
        return None;
    }
    Some(Hit::field("qosClass", is, was, "it is fixed at creation"))
}
