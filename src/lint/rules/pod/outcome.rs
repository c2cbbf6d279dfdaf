//! Pods that are reported Succeeded by a correct kubelet, with more to the story.

use super::phase::{SUCCEEDED_WITH_UNSUCCESSFUL, TERMINAL_WITH_RUNNING};
use super::records::MULTIPLE_STATES;
use super::transitions::LEFT_TERMINAL_PHASE;
use crate::derive::pod::restart::restarts_after;
use crate::derive::pod::shapes::{disruption, is_failure_message, is_failure_reason};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule};
use crate::model::container::RestartPolicy;
use crate::model::kind::Kind;
use crate::model::pod::{Phase, Pod};

static WRONG_PHASE: [&Rule; 4] =
    [&TERMINAL_WITH_RUNNING, &SUCCEEDED_WITH_UNSUCCESSFUL, &MULTIPLE_STATES, &LEFT_TERMINAL_PHASE];

fn has_succeeded(pod: &Pod) -> bool {
    *pod.phase() == Phase::Succeeded && !pod.is_deleting()
}

pub(crate) static SUCCEEDED_BUT_WAS_KILLED: Rule = rule! {
    id: "pod-succeeded-but-was-killed",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    explained_by: &WRONG_PHASE,
    check: Check::Status(|cx| cx.judge(succeeded_but_was_killed)),
    means: "The pod is Succeeded, but it was stopped rather than done.",
    matters: "A Job counts interrupted work as complete, and an eviction leaves no trace.",
    causes: "An eviction or node shutdown of containers that exit 0 on SIGTERM; a child process killed for memory.",
    action: "Check whether the work was finished. Make the program exit non-zero when it is interrupted.",
    silent: "A pod that is being deleted, for which this is the ordinary end; a pod that is meant to keep running \
             and has a controller, which replaces it.",
    upstream: "generateAPIPodStatus in pkg/kubelet/kubelet_pods.go lets the computed phase replace the eviction's, \
               and drops the reason with it.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn succeeded_but_was_killed(pod: &Pod, _: &Context<'_>) -> Option<Hit> {
    let is_replica = pod.spec.restart_policy == RestartPolicy::Always && pod.has_controller();
    if !has_succeeded(pod) || is_replica {
        return None;
    }
    let why = sign_of_kill(pod)?;
    Some(Hit::new("status.phase", pod.phase(), "killed", format!("phase is Succeeded, but the pod was killed: {why}")))
}

fn sign_of_kill(pod: &Pod) -> Option<String> {
    if disruption(pod) == Some("TerminationByKubelet") {
        return Some("the kubelet stopped it".to_owned());
    }
    pod.apps().find_map(|app| match app.terminated()? {
        exit if exit.reason == "OOMKilled" => Some(format!("{app} ran out of memory")),
        exit if exit.exit_code == 0 && restarts_after(pod, app, exit) => {
            Some(format!("{app} would otherwise have restarted"))
        }
        _ => None,
    })
}

pub(crate) static SUCCEEDED_WITH_FAILURE_REASON: Rule = rule! {
    id: "pod-succeeded-with-failure-reason",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    explained_by: &[
        &TERMINAL_WITH_RUNNING,
        &SUCCEEDED_WITH_UNSUCCESSFUL,
        &LEFT_TERMINAL_PHASE,
        &SUCCEEDED_BUT_WAS_KILLED,
    ],
    check: Check::Status(|cx| cx.judge(succeeded_with_failure_reason)),
    means: "The pod is Succeeded, with a reason or message that means failure.",
    matters: "Tools that show the reason report a failure, and those that show the phase a success.",
    causes: "activeDeadlineSeconds passing, or the node shutting down, just after the pod finished.",
    action: "Believe the phase. If it is the deadline, leave the pod more room.",
    silent: "A pod that is being deleted.",
    upstream: "generateAPIPodStatus in pkg/kubelet/kubelet_pods.go restores the stored phase after it has set the reason.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn succeeded_with_failure_reason(pod: &Pod, _: &Context<'_>) -> Vec<Hit> {
    const WHY: &str = "it means failure, and the pod Succeeded";
    let mut hits = Vec::new();
    if has_succeeded(pod) && is_failure_reason(&pod.status.reason) {
        hits.push(Hit::field("reason", &pod.status.reason, "absent", WHY));
    }
    if has_succeeded(pod) && is_failure_message(&pod.status.message) {
        hits.push(Hit::field("message", &pod.status.message, "absent", WHY));
    }
    hits
}
