//! A Job's conditions against its spec. A Job has no observed generation, so a field that can be edited is compared
//! only in the write that sets the condition.

use super::counts::{COUNTER_DECREASED, INDEX_COUNT_MISMATCH};
use super::transitions::CHANGED_AFTER_FINISH;
use crate::derive::job::{completions, failure, success};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule};
use crate::lint::rules::conditions::EXCLUSIVE;
use crate::lint::rules::counters::NEGATIVE;
use crate::model::batch::{COMPLETE, Job, SUSPENDED};
use crate::model::condition::Truth;
use crate::model::container::RestartPolicy;
use crate::model::kind::Kind;

/// The controller records about this many finished pods per write; a verdict may rest on more.
const UNCOUNTED_BATCH: usize = 500;

pub(crate) static SUCCESS_UNEARNED: Rule = rule! {
    id: "job-success-unearned",
    class: Class::Contradiction,
    kinds: &[Kind::Job],
    explained_by: &[&NEGATIVE, &EXCLUSIVE, &CHANGED_AFTER_FINISH, &COUNTER_DECREASED, &INDEX_COUNT_MISMATCH],
    check: Check::State(|cx| cx.judge(success_unearned)),
    means: "The Job is reported successful with fewer successes than it needs.",
    matters: "Pipelines go on although part of the work never ran.",
    causes: "A tool that marks a Job complete to unblock something.",
    action: "Let the controller finish the Job, or give it a successPolicy.",
    silent: "A successPolicy; a Job that another controller manages; an Indexed Job resized after its verdict; \
             SuccessCriteriaMet on a NonIndexed Job, which comes before the last pods are counted.",
    upstream: "syncJob in pkg/controller/job/job_controller.go. The API server does not check it.",
    links: &[k8s!("pkg/controller/job/job_controller.go")],
};

fn success_unearned(job: &Job, cx: &Context<'_>) -> Option<Hit> {
    if job.is_delegated() || job.spec.success_policy.is_some() {
        return None;
    }
    // Only an Indexed Job's completions can be edited.
    let is_set_now = cx.old().is_some_and(|old| success(old).is_none());
    let complete = job.conditions.if_true(COMPLETE);
    let condition = if !job.is_indexed() {
        complete?
    } else if is_set_now || job.is_unedited() {
        complete.or(success(job))?
    } else {
        return None;
    };
    let (succeeded, needed) = (job.status.succeeded, completions(job));
    if succeeded >= needed {
        return None;
    }
    Some(Hit::condition(condition, Truth::False, format_args!("{succeeded} of {needed} pods have succeeded")))
}

pub(crate) static FAILURE_REASON_UNSUPPORTED: Rule = rule! {
    id: "job-failure-reason-unsupported",
    class: Class::Contradiction,
    kinds: &[Kind::Job],
    explained_by: &[&NEGATIVE, &EXCLUSIVE, &COUNTER_DECREASED],
    check: Check::Step(|step| step.judge(failure_reason_unsupported)),
    means: "A write fails the Job for a reason that its spec or counters rule out.",
    matters: "People tune a limit that was never reached.",
    causes: "A tool that cancels Jobs and borrows one of the controller's reasons.",
    action: "Use a reason of your own.",
    silent: "Unknown reasons; restartPolicy OnFailure, under which container restarts count towards the limit; more \
             failures than one write records; a Job that another controller manages.",
    upstream: "syncJob in pkg/controller/job/job_controller.go.",
    links: &[k8s!("pkg/controller/job/job_controller.go")],
};

fn failure_reason_unsupported(old: &Job, new: &Job, _: &Context<'_>) -> Option<Hit> {
    if failure(old).is_some() || new.is_delegated() {
        return None;
    }
    let (condition, spec) = (failure(new)?, &new.spec);
    let why = match condition.reason.as_str() {
        "DeadlineExceeded" if spec.active_deadline_seconds.is_none() => {
            "spec.activeDeadlineSeconds is not set".to_owned()
        }
        "PodFailurePolicy" if spec.pod_failure_policy.is_none() => "spec.podFailurePolicy is not set".to_owned(),
        "MaxFailedIndexesExceeded" if spec.max_failed_indexes.is_none() => {
            "spec.maxFailedIndexes is not set".to_owned()
        }
        "FailedIndexes" if spec.backoff_limit_per_index.is_none() => "spec.backoffLimitPerIndex is not set".to_owned(),
        "BackoffLimitExceeded" => within_backoff_limit(new)?,
        _ => return None,
    };
    let name = format_args!("the reason of {}", condition.name);
    Some(Hit::should_be(name, condition.path("reason"), &condition.reason, "a reason that applies", why))
}

/// The evidence that the limit has not been passed, where the counters can tell.
fn within_backoff_limit(job: &Job) -> Option<String> {
    let (spec, uncounted) = (&job.spec, &job.status.uncounted_terminated_pods);
    let counts_only_pods =
        spec.template.spec.restart_policy == RestartPolicy::Never && spec.backoff_limit_per_index.is_none();
    let failed = i64::from(job.status.failed).saturating_add_unsigned(uncounted.failed.len() as u64);
    let limit = spec.backoff_limit?;
    if !counts_only_pods || uncounted.total() >= UNCOUNTED_BATCH || failed > i64::from(limit) {
        return None;
    }
    Some(format!("backoffLimit allows {limit} failures, and it has had {failed}"))
}

pub(crate) static SUSPENDED_WITHOUT_REQUEST: Rule = rule! {
    id: "job-suspended-without-request",
    class: Class::Contradiction,
    kinds: &[Kind::Job],
    check: Check::Step(|step| step.judge(suspended_without_request)),
    means: "A write marks the Job Suspended although spec.suspend is not true.",
    matters: "Queues and dashboards take its resources for free, while it goes on running.",
    causes: "A tool that sets the condition instead of the spec.",
    action: "Set spec.suspend, and let the controller report it.",
    silent: "The condition lagging after a resume; a Job that another controller manages.",
    upstream: "syncJob in pkg/controller/job/job_controller.go.",
    links: &[k8s!("pkg/controller/job/job_controller.go")],
};

fn suspended_without_request(old: &Job, new: &Job, _: &Context<'_>) -> Option<Hit> {
    if old.conditions.is_true(SUSPENDED) || new.spec.suspend || new.is_delegated() {
        return None;
    }
    let condition = new.conditions.if_true(SUSPENDED)?;
    Some(Hit::condition(condition, Truth::False, "spec.suspend is false"))
}
