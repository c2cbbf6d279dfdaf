//! A Deployment's conditions against its counters and spec.

use crate::derive::deployment::{is_complete, minimum_available, tally, timeout};
use crate::derive::freshness::Freshness;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, USUAL_GRACE};
use crate::lint::rules::counters::{NEGATIVE, ORDER};
use crate::model::apps::Deployment;
use crate::model::condition::{Condition, Truth};
use crate::model::kind::Kind;

const AVAILABLE: &str = "Available";
const PROGRESSING: &str = "Progressing";
const FINISHED: &str = "NewReplicaSetAvailable";
const PAUSED: &str = "DeploymentPaused";

fn reason_hit(condition: &Condition, derived: &str, why: impl std::fmt::Display) -> Hit {
    let reported = if condition.reason.is_empty() { "absent" } else { &condition.reason };
    Hit::should_be(format_args!("the reason of {}", condition.name), condition.path("reason"), reported, derived, why)
}

pub(crate) static AVAILABLE_MISMATCH: Rule = rule! {
    id: "deployment-available-mismatch",
    class: Class::Contradiction,
    kinds: &[Kind::Deployment],
    explained_by: &[&NEGATIVE, &ORDER],
    check: Check::State(|cx| cx.judge(available_mismatch)),
    means: "The Available condition disagrees with the number of available pods.",
    matters: "`kubectl wait --for=condition=Available` passes during an outage, or hangs on a healthy Deployment.",
    causes: "An aggregating control plane that sums the counters and copies one member's conditions.",
    action: "Make it True exactly when availableReplicas is at least replicas minus maxUnavailable.",
    silent: "A status that has not observed the spec. Percentages round as the controller rounds them.",
    upstream: "calculateStatus in pkg/controller/deployment/sync.go; MaxUnavailable and ResolveFenceposts in \
               pkg/controller/deployment/util/deployment_util.go.",
    links: &[k8s!("pkg/controller/deployment/sync.go"), k8s!("pkg/controller/deployment/util/deployment_util.go")],
};

fn available_mismatch(deployment: &Deployment, _: &Context<'_>) -> Option<Hit> {
    let condition = deployment.conditions.get(AVAILABLE)?;
    let (available, needed) = (deployment.status.available_replicas, minimum_available(deployment));
    let derived = i64::from(available) >= needed;
    if !Freshness::of(deployment).is_current() || condition.status != Truth::from(!derived) {
        return None;
    }
    let why = format_args!("availableReplicas is {available} and the minimum is {needed}");
    Some(Hit::condition(condition, Truth::from(derived), why))
}

pub(crate) static REASON_MISMATCH: Rule = rule! {
    id: "deployment-reason-mismatch",
    class: Class::Contradiction,
    kinds: &[Kind::Deployment],
    explained_by: &[&AVAILABLE_MISMATCH, &crate::lint::rules::conditions::STATUS_INVALID],
    check: Check::Status(|cx| cx.judge(reason_mismatch)),
    means: "A condition has a reason that the controller writes only with another status.",
    matters: "`kubectl rollout status` and Argo CD go by the reason, and `kubectl wait` by the status.",
    causes: "A writer that changes one of the two fields.",
    action: "Replace the condition as a whole.",
    silent: "Reasons that the stock controller does not write.",
    upstream: "The calls of NewDeploymentCondition in pkg/controller/deployment/sync.go and progress.go.",
    links: &[k8s!("pkg/controller/deployment/sync.go"), k8s!("pkg/controller/deployment/progress.go")],
};

fn reason_mismatch(deployment: &Deployment, _: &Context<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    for condition in deployment.conditions.iter() {
        let derived = match (condition.name.as_str(), condition.reason.as_str()) {
            (AVAILABLE, "MinimumReplicasAvailable")
            | (PROGRESSING, "NewReplicaSetCreated" | "FoundNewReplicaSet" | "ReplicaSetUpdated" | FINISHED) => {
                Truth::True
            }
            (AVAILABLE, "MinimumReplicasUnavailable")
            | (PROGRESSING, "ProgressDeadlineExceeded" | "ReplicaSetCreateError") => Truth::False,
            (PROGRESSING, PAUSED | "DeploymentResumed") => Truth::Unknown,
            _ => continue,
        };
        if condition.status != derived {
            hits.push(Hit::condition(condition, derived, format_args!("its reason is {}", condition.reason)));
        }
    }
    hits
}

pub(crate) static COMPLETE_PREMATURE: Rule = rule! {
    id: "deployment-complete-premature",
    class: Class::Contradiction,
    kinds: &[Kind::Deployment],
    explained_by: &[&NEGATIVE, &ORDER],
    check: Check::Step(|step| step.judge(complete_premature)),
    means: "A write declares the rollout finished before every pod is updated and available.",
    matters: "The progress deadline stops running, so a rollout that hangs is never reported as failed.",
    causes: "A writer that sets NewReplicaSetAvailable as soon as the new pods exist.",
    action: "Set it only when replicas, updatedReplicas and availableReplicas all equal the spec.",
    silent: "The reason staying on after a finished rollout, through crashes and scaling.",
    upstream: "syncRolloutStatus in pkg/controller/deployment/progress.go; DeploymentComplete in \
               pkg/controller/deployment/util/deployment_util.go.",
    links: &[
        k8s!("pkg/controller/deployment/progress.go"),
        k8s!("pkg/controller/deployment/util/deployment_util.go"),
    ],
};

fn complete_premature(old: &Deployment, new: &Deployment, _: &Context<'_>) -> Option<Hit> {
    let was_finished = old.conditions.get(PROGRESSING).is_some_and(|it| it.reason == FINISHED);
    let condition = new.conditions.get(PROGRESSING).filter(|it| it.reason == FINISHED && !was_finished)?;
    if !Freshness::of(new).is_current() || is_complete(new) {
        return None;
    }
    Some(reason_hit(condition, "ReplicaSetUpdated", tally(new).summary()))
}

pub(crate) static PAUSE_MISMATCH: Rule = rule! {
    id: "deployment-pause-mismatch",
    class: Class::Contradiction,
    kinds: &[Kind::Deployment],
    explained_by: &[&REASON_MISMATCH, &COMPLETE_PREMATURE],
    check: Check::State(|cx| cx.judge(pause_mismatch)),
    means: "The Progressing condition says paused and the spec does not, or the reverse.",
    matters: "Readers wait for a rollout that will not move, or ignore one that is stuck.",
    causes: "A writer that raises observedGeneration without updating the conditions.",
    action: "Update the condition no later than the observed generation.",
    silent: "A status that has not observed the spec; a Deployment without a progress deadline, or past it.",
    upstream: "checkPausedConditions in pkg/controller/deployment/sync.go.",
    links: &[k8s!("pkg/controller/deployment/sync.go")],
};

fn pause_mismatch(deployment: &Deployment, _: &Context<'_>) -> Option<Hit> {
    let has_deadline = deployment.spec.progress_deadline_seconds.is_some_and(|seconds| seconds != i32::MAX);
    let is_maintained = has_deadline && Freshness::of(deployment).is_current() && timeout(deployment).is_none();
    let condition = deployment.conditions.get(PROGRESSING)?;
    let paused = deployment.spec.paused;
    if !is_maintained || paused == (condition.reason == PAUSED) {
        return None;
    }
    let derived = if paused { PAUSED } else { "DeploymentResumed" };
    Some(reason_hit(condition, derived, format_args!("spec.paused is {paused}")))
}

pub(crate) static AVAILABLE_WITH_NO_PODS: Rule = rule! {
    id: "deployment-available-with-no-pods",
    class: Class::Misleading,
    kinds: &[Kind::Deployment],
    grace: USUAL_GRACE,
    explained_by: &[&AVAILABLE_MISMATCH],
    check: Check::State(|cx| cx.judge(available_with_no_pods)),
    means: "Available is True although pods are wanted and none is available.",
    matters: "Waits and alerts on the condition see a healthy Deployment during a full outage.",
    causes: "A maxUnavailable as large as the number of replicas, most often 1 and 1.",
    action: "Lower maxUnavailable to 0, or watch availableReplicas instead.",
    silent: "A Deployment scaled to zero; the first minute of a start or rollout.",
    upstream: "calculateStatus in pkg/controller/deployment/sync.go needs only replicas minus maxUnavailable.",
    links: &[k8s!("pkg/controller/deployment/sync.go")],
};

fn available_with_no_pods(deployment: &Deployment, _: &Context<'_>) -> Option<Hit> {
    let condition = deployment.conditions.if_true(AVAILABLE)?;
    let (desired, status) = (deployment.spec.replicas.0, &deployment.status);
    // Ready pods already serve while they wait out minReadySeconds.
    if !Freshness::of(deployment).is_current()
        || desired <= 0
        || status.available_replicas != 0
        || status.ready_replicas != 0
    {
        return None;
    }
    let message = format!(
        "Available is True, but the Deployment is NotReady: 0 of {desired} pods are available, as maxUnavailable allows"
    );
    Some(Hit::new(condition.path("status"), &condition.status, "NotReady", message))
}

pub(crate) static DEADLINE_STALE: Rule = rule! {
    id: "deployment-deadline-stale",
    class: Class::Misleading,
    kinds: &[Kind::Deployment],
    grace: USUAL_GRACE,
    explained_by: &[&REASON_MISMATCH, &NEGATIVE, &ORDER],
    check: Check::State(|cx| cx.judge(deadline_stale)),
    means: "Progressing says ProgressDeadlineExceeded, but the rollout has since finished.",
    matters: "`kubectl rollout status` fails, and Argo CD shows Degraded, on a healthy Deployment.",
    causes: "The Deployment was paused after its deadline had passed, and its pods then recovered.",
    action: "Resume it, so that the controller updates the condition.",
    silent: "A rollout that is not complete; the moment between its completion and the next write.",
    upstream: "checkPausedConditions in pkg/controller/deployment/sync.go never overwrites a timeout.",
    links: &[k8s!("pkg/controller/deployment/sync.go")],
};

fn deadline_stale(deployment: &Deployment, _: &Context<'_>) -> Option<Hit> {
    let condition = timeout(deployment)?;
    if !Freshness::of(deployment).is_current() || !is_complete(deployment) {
        return None;
    }
    Some(reason_hit(condition, FINISHED, "every pod is updated and available"))
}
