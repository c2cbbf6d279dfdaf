//! A pod's Ready condition against its node's.

use std::time::Duration;

use crate::derive::pod::conditions::{all_containers_ready, closed_gate};
use crate::derive::pod::shapes::{disruption, is_in_service};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, USUAL_GRACE};
use crate::lint::rules::pod::readiness::UNREADY_WITH_READY_CONTAINERS;
use crate::lint::rules::pod::transitions::LEFT_TERMINAL_PHASE;
use crate::model::condition::{Condition, Truth};
use crate::model::kind::Kind;
use crate::model::pod::{Pod, READY};

/// The Ready condition of the pod's node, if the node is known, dated by the API server's clock.
pub(crate) fn node_readiness(pod: &Pod, cx: &Context<'_>) -> Option<Condition> {
    let node = cx.dependents?.snapshot.node(&pod.spec.node_name)?;
    let mut ready = node.header().conditions.get(READY)?.clone();
    ready.last_transition_time = ready.last_transition_time.map(|time| node.by_server_clock(time));
    Some(ready)
}

pub(crate) static READY_STUCK_FALSE: Rule = rule! {
    id: "pod-ready-stuck-false",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[&UNREADY_WITH_READY_CONTAINERS, &LEFT_TERMINAL_PHASE],
    check: Check::Tree(|tree| tree.cx.judge(ready_stuck_false)),
    means: "Ready has stayed False although every container is ready, every gate is open and the node is Ready.",
    matters: "A healthy pod gets no Service traffic, and nothing will repair that.",
    causes: "The node controller marked the pod during a short outage, and the kubelet did not write Ready back.",
    action: "Restart the kubelet, or delete the pod.",
    silent: "A node that is not Ready or not known; a closed readiness gate; a pod that is being deleted or stopped.",
    upstream: "MarkPodsNotReady in pkg/controller/util/node/controller_utils.go sets it; needsReconcile in \
               pkg/kubelet/status/status_manager.go must undo that.",
    links: &[k8s!("pkg/controller/util/node/controller_utils.go"), k8s!("pkg/kubelet/status/status_manager.go")],
};

fn ready_stuck_false(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    let ready = pod.conditions.if_false(READY)?;
    if !is_in_service(pod) || disruption(pod).is_some() || !all_containers_ready(pod) || closed_gate(pod).is_some() {
        return None;
    }
    let node = node_readiness(pod, cx).filter(Condition::is_true)?;
    let why = format_args!("every container is ready, and so is node {}", pod.spec.node_name);
    Some(Hit::condition(ready, Truth::True, why).since_both(node.last_transition_time, cx.object))
}

pub(crate) static READY_ON_LOST_NODE: Rule = rule! {
    id: "pod-ready-on-lost-node",
    class: Class::Misleading,
    kinds: &[Kind::Pod],
    // When a zone fails, the node controller has thousands of pods to mark, at its client's rate limit.
    grace: Some(Duration::from_secs(5 * 60)),
    check: Check::Tree(|tree| tree.cx.judge(ready_on_lost_node)),
    means: "Ready has stayed True although the pod's node has stopped reporting.",
    matters: "Services send traffic to a pod that may be gone.",
    causes: "A node that went from NotReady to Unknown, which does not mark its pods again; a controller manager \
             that is down.",
    action: "Check the node. If it is dead, delete it or taint it out of service.",
    silent: "A node that says NotReady itself, since its kubelet still reports on the pod; a pod that is being deleted.",
    upstream: "monitorNodeHealth in pkg/controller/nodelifecycle marks pods only when a node leaves Ready.",
    links: &[k8s!("pkg/controller/nodelifecycle/node_lifecycle_controller.go")],
};

fn ready_on_lost_node(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    if !is_in_service(pod) {
        return None;
    }
    let ready = pod.conditions.if_true(READY)?;
    let node = node_readiness(pod, cx).filter(|it| it.status == Truth::Unknown)?;
    let why = format_args!("node {} has stopped reporting", pod.spec.node_name);
    Some(Hit::condition(ready, Truth::False, why).since_both(node.last_transition_time, cx.object))
}
