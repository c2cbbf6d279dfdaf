//! Ready and ContainersReady against their derivation.

use super::phase::{FAILED_WITHOUT_FAILURE, SUCCEEDED_WITH_UNSUCCESSFUL, TERMINAL_WITH_RUNNING};
use super::records::{MULTIPLE_STATES, UNDECLARED_OR_DUPLICATE};
use super::transitions::{LEFT_TERMINAL_PHASE, STATUS_VANISHED};
use crate::derive::pod::conditions::{all_containers_ready, closed_gate, unready_container};
use crate::derive::pod::shapes::{held_phase, is_force_failed};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, USUAL_GRACE};
use crate::lint::rules::conditions::STATUS_INVALID;
use crate::model::condition::{Condition, Truth};
use crate::model::kind::Kind;
use crate::model::pod::{CONTAINERS_READY, Phase, Pod, READY, SANDBOX_READY};

fn claims_of_readiness(pod: &Pod) -> impl Iterator<Item = &Condition> {
    [READY, CONTAINERS_READY].into_iter().filter_map(|name| pod.conditions.if_true(name))
}

pub(crate) static TERMINAL_BUT_READY: Rule = rule! {
    id: "pod-terminal-but-ready",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    explained_by: &[
        &TERMINAL_WITH_RUNNING,
        &SUCCEEDED_WITH_UNSUCCESSFUL,
        &FAILED_WITHOUT_FAILURE,
        &MULTIPLE_STATES,
        &LEFT_TERMINAL_PHASE,
    ],
    check: Check::Status(|cx| cx.judge(terminal_but_ready)),
    means: "The pod has finished, but Ready or ContainersReady is True.",
    matters: "Whatever reads only Ready, such as a load balancer's controller or `kubectl wait`, uses a dead pod.",
    causes: "A writer that sets the phase and leaves the conditions, as kwok and virtual-kubelet do.",
    action: "Set both conditions to False in the write that ends the pod.",
    silent: "A pod that garbage collection failed (deleting, or DeletionByPodGC), which changes only the phase.",
    upstream: "mergePodStatus in pkg/kubelet/status/status_manager.go forces both to False.",
    links: &[k8s!("pkg/kubelet/status/status_manager.go")],
};

fn terminal_but_ready(pod: &Pod, _: &Context<'_>) -> Vec<Hit> {
    if !pod.phase().is_terminal() || is_force_failed(pod) {
        return Vec::new();
    }
    claims_of_readiness(pod)
        .map(|it| Hit::condition(it, Truth::False, format_args!("the phase is {}", pod.phase())))
        .collect()
}

pub(crate) static UNKNOWN_BUT_READY: Rule = rule! {
    id: "pod-unknown-but-ready",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    explained_by: &[&LEFT_TERMINAL_PHASE, &READY_WITH_UNREADY_CONTAINER, &READY_WITHOUT_CONTAINERS_READY],
    check: Check::Status(|cx| cx.judge(unknown_but_ready)),
    means: "The phase is Unknown, but Ready is True.",
    matters: "Services and most controllers read only Ready, so they go on using a pod that nobody can vouch \
              for.",
    causes: "A provider or syncing controller that loses sight of a pod and changes only its phase.",
    action: "Set Ready to False in the same write, as the node controller does for the pods of a lost node.",
    silent: "Phase Unknown with Ready False or Unknown; a pod that is being deleted.",
    upstream: "PodUnknown in staging/src/k8s.io/api/core/v1/types.go says that the pod's state could not be \
               obtained; MarkPodsNotReady in pkg/controller/util/node/controller_utils.go.",
    links: &[k8s!("staging/src/k8s.io/api/core/v1/types.go"), k8s!("pkg/controller/util/node/controller_utils.go")],
};

fn unknown_but_ready(pod: &Pod, _: &Context<'_>) -> Option<Hit> {
    if *pod.phase() != Phase::Unknown || pod.is_deleting() {
        return None;
    }
    let ready = pod.conditions.if_true(READY)?;
    Some(Hit::condition(ready, Truth::False, "the phase is Unknown, so nothing vouches for the pod"))
}

pub(crate) static READY_WITH_UNREADY_CONTAINER: Rule = rule! {
    id: "pod-ready-with-unready-container",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    explained_by: &[&STATUS_VANISHED, &UNDECLARED_OR_DUPLICATE, &LEFT_TERMINAL_PHASE],
    check: Check::Status(|cx| cx.judge(ready_with_unready_container)),
    means: "Ready or ContainersReady is True, but an app or sidecar is not ready.",
    matters: "Services send traffic to the pod, and rollouts go on as if it worked.",
    causes: "A writer that sets Ready from the phase, or leaves sidecars out.",
    action: "Make both conditions False unless every app and sidecar is ready.",
    silent: "Init containers that are not sidecars; ephemeral containers; a status without any container statuses.",
    upstream: "GenerateContainersReadyCondition in pkg/kubelet/status/generate.go.",
    links: &[k8s!("pkg/kubelet/status/generate.go")],
};

fn ready_with_unready_container(pod: &Pod, _: &Context<'_>) -> Vec<Hit> {
    if pod.phase().is_terminal() {
        return Vec::new();
    }
    let Some(unready) = unready_container(pod) else { return Vec::new() };
    let why = if unready.status.is_some() { "is not ready" } else { "has no status" };
    claims_of_readiness(pod).map(|it| Hit::condition(it, Truth::False, format_args!("{unready} {why}"))).collect()
}

pub(crate) static UNREADY_WITH_READY_CONTAINERS: Rule = rule! {
    id: "pod-unready-with-ready-containers",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    explained_by: &[&LEFT_TERMINAL_PHASE],
    check: Check::Status(|cx| cx.judge(unready_with_ready_containers)),
    means: "A condition says that containers are not ready, but every app and sidecar is running and ready.",
    matters: "A healthy pod gets no traffic, and its rollout stalls.",
    causes: "A writer that updates container statuses and leaves the conditions.",
    action: "Generate both conditions again whenever a container's readiness changes.",
    silent: "Ready turned False for any other reason, as by the node controller or a readiness gate; a pod that has \
             finished or whose terminal phase is held back.",
    upstream: "GenerateContainersReadyCondition and GeneratePodReadyCondition in pkg/kubelet/status/generate.go.",
    links: &[k8s!("pkg/kubelet/status/generate.go")],
};

fn unready_with_ready_containers(pod: &Pod, _: &Context<'_>) -> Vec<Hit> {
    if !pod.phase().is_live() || held_phase(pod).is_some() || !all_containers_ready(pod) {
        return Vec::new();
    }
    let ready =
        pod.conditions.if_false(READY).filter(|it| it.reason == "ContainersNotReady" && closed_gate(pod).is_none());
    let denials = pod.conditions.if_false(CONTAINERS_READY).into_iter().chain(ready);
    denials.map(|it| Hit::condition(it, Truth::True, "every container is running and ready")).collect()
}

pub(crate) static READY_WITHOUT_CONTAINERS_READY: Rule = rule! {
    id: "pod-ready-without-containers-ready",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    explained_by: &[&READY_WITH_UNREADY_CONTAINER, &UNREADY_WITH_READY_CONTAINERS, &STATUS_INVALID],
    check: Check::Status(|cx| cx.judge(ready_without_containers_ready)),
    means: "Ready is True while ContainersReady is not.",
    matters: "Ready is ContainersReady plus the readiness gates, so one of the two is wrong, and Services follow Ready.",
    causes: "A readiness-gate controller or provider that sets Ready itself.",
    action: "Write only your own condition and let the kubelet set Ready, or derive Ready from ContainersReady.",
    silent: "A status without ContainersReady; Ready False beside ContainersReady True, which is normal.",
    upstream: "GeneratePodReadyCondition in pkg/kubelet/status/generate.go.",
    links: &[k8s!("pkg/kubelet/status/generate.go")],
};

fn ready_without_containers_ready(pod: &Pod, _: &Context<'_>) -> Option<Hit> {
    if pod.phase().is_terminal() {
        return None;
    }
    let ready = pod.conditions.if_true(READY)?;
    let containers = pod.conditions.get(CONTAINERS_READY).filter(|it| !it.is_true())?;
    Some(Hit::condition(ready, Truth::False, format_args!("ContainersReady is {}", containers.status)))
}

pub(crate) static READY_WITH_CLOSED_GATE: Rule = rule! {
    id: "pod-ready-with-closed-gate",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[&READY_WITH_UNREADY_CONTAINER, &READY_WITHOUT_CONTAINERS_READY],
    check: Check::State(|cx| cx.judge(ready_with_closed_gate)),
    means: "Ready has stayed True although a readiness gate is absent or not True.",
    matters: "The pod gets traffic that the gate's controller meant to keep from it.",
    causes: "A kubelet that is down, or a provider that ignores readiness gates.",
    action: "Check the node. In a provider, make Ready False until every gate is True.",
    silent: "The moments after a gate closes: its controller writes only its own condition, and the kubelet follows.",
    upstream: "GeneratePodReadyCondition in pkg/kubelet/status/generate.go; NeedToReconcilePodReadiness in \
               pkg/kubelet/status/status_manager.go.",
    links: &[k8s!("pkg/kubelet/status/generate.go"), k8s!("pkg/kubelet/status/status_manager.go")],
};

fn ready_with_closed_gate(pod: &Pod, _: &Context<'_>) -> Option<Hit> {
    if !pod.phase().is_live() || pod.is_deleting() {
        return None;
    }
    let ready = pod.conditions.if_true(READY)?;
    let gate = closed_gate(pod)?;
    Some(Hit::condition(ready, Truth::False, format_args!("readiness gate {gate} is {}", pod.conditions.status(gate))))
}

pub(crate) static READY_WITHOUT_IP: Rule = rule! {
    id: "pod-ready-without-ip",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[&READY_WITH_UNREADY_CONTAINER, &READY_WITHOUT_CONTAINERS_READY, &UNREADY_WITH_READY_CONTAINERS],
    check: Check::Status(|cx| cx.judge(ready_without_ip)),
    means: "The pod is Running and Ready, but has no IP.",
    matters: "It counts as available, yet no Service has an endpoint for it.",
    causes: "A kubelet that lost the sandbox's address over a restart, or a provider that never reports one.",
    action: "Delete the pod so that it gets a new sandbox. In a provider, report the IP no later than readiness.",
    silent: "A pod that is being deleted. The grace period applies only to a host-network pod, which waits for the \
             node's address, to a mirror pod, and while PodReadyToStartContainers is False.",
    upstream: "convertStatusToAPIStatus in pkg/kubelet/kubelet_pods.go reads IPs and containers from one snapshot \
               of the runtime, and no container starts before its sandbox has a network.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn ready_without_ip(pod: &Pod, _: &Context<'_>) -> Option<Hit> {
    let has_ip = !pod.status.pod_ip.is_empty() || !pod.status.pod_ips.is_empty();
    if has_ip || *pod.phase() != Phase::Running || !pod.conditions.is_true(READY) || pod.is_deleting() {
        return None;
    }
    let may_follow = pod.spec.host_network || pod.is_mirror() || pod.conditions.if_false(SANDBOX_READY).is_some();
    Some(
        Hit::field("podIP", "absent", "an address", "the pod is Ready, yet no Service can reach it")
            .without_grace_if(!may_follow),
    )
}
