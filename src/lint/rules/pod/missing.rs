//! Container records that should be there and are not: a run behind an exit, or the statuses themselves.

use super::records::{MULTIPLE_STATES, TIMES_IMPOSSIBLE, UNDECLARED_OR_DUPLICATE};
use super::transitions::{EXIT_CODE_REWRITTEN, LEFT_TERMINAL_PHASE, STATUS_VANISHED};
use crate::derive::pod::exits::exits_without_run;
use crate::derive::pod::shapes::{is_outdated_mirror, is_rejected};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Reports, Rule, USUAL_GRACE};
use crate::model::kind::Kind;
use crate::model::pod::{CONTAINERS_READY, INITIALIZED, Phase, Pod};

pub(crate) static OUTCOME_WITHOUT_RUN: Rule = rule! {
    id: "container-outcome-without-run",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    reports: Reports::EachField,
    explained_by: &[&MULTIPLE_STATES, &TIMES_IMPOSSIBLE, &LEFT_TERMINAL_PHASE, &EXIT_CODE_REWRITTEN],
    check: Check::Status(|cx| cx.judge(outcome_without_run)),
    means: "A container is reported to have succeeded or been killed, but it never ran.",
    matters: "A Job counts work that was never done, or people look for a kill and miss the init container that \
              failed.",
    causes: "A writer that fills in an exit for every container when the pod ends, or takes a container that was \
             only created for one that exited.",
    action: "Leave a container that never started waiting.",
    silent: "A failure to start; the exit that a kubelet makes up for a container of an initialized pod, or for \
             a lost init container; a file from which the pod's own times were trimmed too.",
    upstream: "convertToAPIContainerStatuses in pkg/kubelet/kubelet_pods.go reports a created container as \
               waiting; TerminatePod in pkg/kubelet/status/status_manager.go leaves the apps of an uninitialized \
               pod so.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go"), k8s!("pkg/kubelet/status/status_manager.go")],
};

fn outcome_without_run(pod: &Pod, _: &Context<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    for (container, exit, evidence) in exits_without_run(pod) {
        let reported = format!("terminated with code {}", exit.exit_code);
        let why = format_args!("it never ran, as {evidence}");
        hits.push(Hit::should_be(container, container.path("state.terminated"), reported, "waiting", why));
    }
    hits
}

pub(crate) static STATUSES_MISSING: Rule = rule! {
    id: "container-statuses-missing",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    grace: USUAL_GRACE,
    explained_by: &[&STATUS_VANISHED, &UNDECLARED_OR_DUPLICATE, &LEFT_TERMINAL_PHASE],
    check: Check::State(|cx| cx.judge(statuses_missing)),
    means: "A node has started the pod and reported on it, but its list of container statuses is empty.",
    matters: "kubectl shows no container ready, `kubectl logs` stops working, and exit codes and restart counts \
              are lost.",
    causes: "A writer that replaces the whole status with the part that it knows; a provider that never reports \
             containers.",
    action: "Report a status for every declared container, and patch only your own fields.",
    silent: "A pod without a start time, or one that its kubelet rejected; a mirror pod that is given the status \
             of an edited manifest. A kubelet repairs a live pod within the grace period.",
    upstream: "convertToAPIContainerStatuses in pkg/kubelet/kubelet_pods.go reports on every declared container; \
               rejectPod in pkg/kubelet/kubelet.go.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go"), k8s!("pkg/kubelet/kubelet.go")],
};

fn statuses_missing(pod: &Pod, _: &Context<'_>) -> Option<Hit> {
    let has_kubelet_conditions = [INITIALIZED, CONTAINERS_READY].iter().any(|name| pod.conditions.get(name).is_some());
    let has_run = matches!(pod.phase(), Phase::Running | Phase::Succeeded);
    let was_reported_on = pod.status.start_time.is_some() && (has_kubelet_conditions || has_run);
    if !was_reported_on || is_rejected(pod) || is_outdated_mirror(pod) {
        return None;
    }
    let [inits, apps, _] = pod.status_lists();
    let list = [apps, inits].into_iter().find(|list| list.statuses.is_empty() && !list.declared.is_empty())?;
    let why = format_args!("the pod is {} and its node has reported on it", pod.phase());
    Some(Hit::should_be(list.path, list.path, "empty", "one entry for each container", why))
}
