//! Reasons, messages and addresses against the rest of the status.

use std::net::IpAddr;

use super::initialized::INITIALIZED_MISMATCH;
use super::readiness::{
    READY_WITH_CLOSED_GATE, READY_WITH_UNREADY_CONTAINER, READY_WITHOUT_CONTAINERS_READY, TERMINAL_BUT_READY,
};
use super::startup::PROGRESS_WITHOUT_NODE;
use super::transitions::LEFT_TERMINAL_PHASE;
use crate::derive::pod::shapes::{is_failure_message, is_failure_reason};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Reports, Rule};
use crate::model::kind::Kind;
use crate::model::pod::{CONTAINERS_READY, INITIALIZED, Pod, READY, SCHEDULED};

pub(crate) static STALE_REASON: Rule = rule! {
    id: "pod-stale-reason",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    explained_by: &[&LEFT_TERMINAL_PHASE],
    check: Check::Status(|cx| cx.judge(stale_reason)),
    means: "A live pod carries a status.reason or status.message that belongs to another phase.",
    matters: "kubectl prints the reason in place of the phase, so a working pod is listed as Evicted or Terminated, \
              and clean-up scripts delete it.",
    causes: "A writer that changes the phase and keeps the rest.",
    action: "Clear the reason and message whenever the phase changes.",
    silent: "Reasons that a kubelet does not tie to failure, unless a write carries one into a new phase.",
    upstream: "generateAPIPodStatus in pkg/kubelet/kubelet_pods.go keeps both only while the phase is unchanged.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn stale_reason(pod: &Pod, cx: &Context<'_>) -> Vec<Hit> {
    let (phase, reason, message) = (pod.phase(), &pod.status.reason, &pod.status.message);
    let mut hits = Vec::new();
    if !phase.is_live() {
        return hits;
    }
    let before = cx.old::<Pod>().filter(|old| old.phase() != phase);
    for (name, text, means_failure, carried_from) in [
        ("reason", reason, is_failure_reason(reason), before.filter(|old| old.status.reason == *reason)),
        ("message", message, is_failure_message(message), before.filter(|old| old.status.message == *message)),
    ] {
        let owner = match carried_from {
            _ if means_failure => "Failed",
            Some(old) if !text.is_empty() => old.phase().as_str(),
            _ => continue,
        };
        hits.push(Hit::field(
            name,
            text,
            "absent",
            format_args!("it belongs to phase {owner}, and the pod is {phase}"),
        ));
    }
    hits
}

pub(crate) static CONDITION_STALE_REASON: Rule = rule! {
    id: "pod-condition-stale-reason",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    explained_by: &[
        &TERMINAL_BUT_READY,
        &READY_WITH_UNREADY_CONTAINER,
        &READY_WITHOUT_CONTAINERS_READY,
        &READY_WITH_CLOSED_GATE,
        &INITIALIZED_MISMATCH,
        &PROGRESS_WITHOUT_NODE,
    ],
    check: Check::Status(|cx| cx.judge(condition_stale_reason)),
    means: "A pod condition is True, with a reason that explains why it is False.",
    matters: "Dashboards print the reason, and kubectl lists a scheduled pod as SchedulingGated by it.",
    causes: "A patch that sets the status of a condition and leaves its other fields.",
    action: "Clear the reason and message in the same patch.",
    silent: "Initialized with reason PodCompleted; reasons and condition types that Kubernetes does not write.",
    upstream: "pkg/kubelet/status/generate.go builds each condition anew.",
    links: &[k8s!("pkg/kubelet/status/generate.go")],
};

fn condition_stale_reason(pod: &Pod, _: &Context<'_>) -> Vec<Hit> {
    const UNREADY: &[&str] = &["ContainersNotReady", "ReadinessGatesNotReady", "PodCompleted", "PodFailed"];
    let reasons_for_false = [
        (READY, UNREADY),
        (CONTAINERS_READY, UNREADY),
        (INITIALIZED, &["ContainersNotInitialized"]),
        (SCHEDULED, &["Unschedulable", "SchedulingGated"]),
    ];
    let mut hits = Vec::new();
    for (name, reasons) in reasons_for_false {
        if let Some(condition) = pod.conditions.if_true(name)
            && reasons.contains(&condition.reason.as_str())
        {
            let (field, why) = (format!("the reason of {name}"), format!("it explains False, and {name} is True"));
            hits.push(Hit::should_be(field, condition.path("reason"), &condition.reason, "absent", why));
        }
    }
    hits
}

pub(crate) static IP_MISMATCH: Rule = rule! {
    id: "pod-ip-mismatch",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    reports: Reports::EachField,
    check: Check::Status(|cx| cx.judge(ip_mismatch)),
    means: "podIP differs from podIPs[0], or hostIP from hostIPs[0].",
    matters: "Older and newer clients connect to different addresses.",
    causes: "A file that was edited, or an aggregating control plane. The API server repairs or refuses this.",
    action: "Write both fields from one list.",
    silent: "Either side absent; two spellings of one address.",
    upstream: "pkg/apis/core/v1/conversion.go; validateHostIPs in pkg/apis/core/validation/validation.go.",
    links: &[k8s!("pkg/apis/core/v1/conversion.go"), k8s!("pkg/apis/core/validation/validation.go")],
};

fn ip_mismatch(pod: &Pod, _: &Context<'_>) -> Vec<Hit> {
    let status = &pod.status;
    let mut hits = Vec::new();
    for (name, single, list) in
        [("podIP", &status.pod_ip, &status.pod_ips), ("hostIP", &status.host_ip, &status.host_ips)]
    {
        if let Some(first) = list.first()
            && !single.is_empty()
            && !is_same_address(single, &first.ip)
        {
            hits.push(Hit::field(name, single, &first.ip, format_args!("that is {name}s[0]")));
        }
    }
    hits
}

fn is_same_address(one: &str, other: &str) -> bool {
    one == other || one.parse::<IpAddr>().is_ok_and(|address| other.parse() == Ok(address))
}
