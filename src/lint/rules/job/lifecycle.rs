//! What a Job's start and finish imply for the rest of its status.

use std::time::Duration;

use super::counts::{READY_EXCEEDS_ACTIVE, WAITS_FOR_PODS};
use super::transitions::CHANGED_AFTER_FINISH;
use super::verdict::{FAILURE_REASON_UNSUPPORTED, SUCCESS_UNEARNED};
use crate::derive::job::{completions, finish, finished_abruptly};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, or_absent};
use crate::lint::rules::conditions::{EXCLUSIVE, TERMINAL_REVERTED};
use crate::model::batch::{COMPLETE, Job, SUSPENDED};
use crate::model::kind::Kind;
use crate::text::display::counted;

pub(crate) static FINISHED_WITH_LIVE_PODS: Rule = rule! {
    id: "job-finished-with-live-pods",
    class: Class::Contradiction,
    kinds: &[Kind::Job],
    explained_by: &[&SUCCESS_UNEARNED, &FAILURE_REASON_UNSUPPORTED],
    check: Check::Status(|cx| cx.judge(finished_with_live_pods)),
    means: "The Job is Complete or Failed, but still counts active, terminating or uncounted pods.",
    matters: "A finished Job is never synced again, so the count stays wrong, and queues keep its resources reserved.",
    causes: "A writer that sets the condition and leaves the counters.",
    action: "Finish the Job only when no pod is left, and write zero with it.",
    silent: "Terminating pods on a Job that a controller from before 1.31 may have finished.",
    upstream: "validateJobStatus in pkg/apis/batch/validation/validation.go; enactJobFinished in \
               pkg/controller/job/job_controller.go.",
    links: &[k8s!("pkg/apis/batch/validation/validation.go"), k8s!("pkg/controller/job/job_controller.go")],
};

fn finished_with_live_pods(job: &Job, cx: &Context<'_>) -> Vec<Hit> {
    let Some(finish) = finish(job) else { return Vec::new() };
    let status = &job.status;
    let waits_for_pods = !finished_abruptly(job) && cx.version >= WAITS_FOR_PODS;
    let counts = [
        ("active", i64::from(status.active)),
        ("terminating", if waits_for_pods { status.terminating.into() } else { 0 }),
        ("uncountedTerminatedPods", status.uncounted_terminated_pods.total().try_into().unwrap_or(i64::MAX)),
    ];
    let left = counts.into_iter().filter(|(_, count)| *count > 0);
    left.map(|(name, count)| Hit::field(name, count, 0, format_args!("the Job is {}", finish.name))).collect()
}

pub(crate) static FINISHED_WITH_READY_PODS: Rule = rule! {
    id: "job-finished-with-ready-pods",
    class: Class::Misleading,
    kinds: &[Kind::Job],
    explained_by: &[&FINISHED_WITH_LIVE_PODS, &READY_EXCEEDS_ACTIVE, &SUCCESS_UNEARNED, &FAILURE_REASON_UNSUPPORTED],
    check: Check::Status(|cx| cx.judge(finished_with_ready_pods)),
    means: "The Job is Complete or Failed, but still counts ready pods.",
    matters: "A finished Job is never synced again, so dashboards and queues show pods that are long gone.",
    causes: "A controller from before 1.31, which counts ready pods before it deletes them; a writer that sets \
             the condition and leaves the counters.",
    action: "Go by the condition. In a controller, write zero with it.",
    silent: "A Job without the count. Where a newer controller finished the Job, job-ready-exceeds-active \
             reports the contradiction.",
    upstream: "syncJob in pkg/controller/job/job_controller.go; validateJobStatus in \
               pkg/apis/batch/validation/validation.go.",
    links: &[k8s!("pkg/controller/job/job_controller.go"), k8s!("pkg/apis/batch/validation/validation.go")],
};

fn finished_with_ready_pods(job: &Job, _: &Context<'_>) -> Option<Hit> {
    let finish = finish(job)?;
    let ready = job.status.ready.filter(|ready| *ready > 0)?;
    Some(Hit::field("ready", ready, 0, format_args!("the Job is {}", finish.name)))
}

pub(crate) static UNCOUNTED_STALLED: Rule = rule! {
    id: "job-uncounted-pods-stalled",
    class: Class::Misleading,
    kinds: &[Kind::Job],
    // A busy controller removes finalizers at its client's rate limit.
    grace: Some(Duration::from_secs(5 * 60)),
    check: Check::Status(|cx| cx.judge(uncounted_stalled)),
    means: "Finished pods have stayed in uncountedTerminatedPods, and the status has stopped changing.",
    matters: "They are missing from succeeded and failed, and the Job cannot finish while any is listed.",
    causes: "The controller cannot remove its finalizer from those pods, most often because an admission webhook \
             refuses the patch; a controller that is down.",
    action: "Look for pods of the Job that keep the finalizer batch.kubernetes.io/job-tracking, and read the log \
             of the controller manager.",
    silent: "The moments between the two writes that count a pod; a finished Job; one that another controller \
             manages.",
    upstream: "flushUncountedAndRemoveFinalizers in pkg/controller/job/job_controller.go.",
    links: &[k8s!("pkg/controller/job/job_controller.go")],
};

fn uncounted_stalled(job: &Job, cx: &Context<'_>) -> Option<Hit> {
    let uncounted = job.status.uncounted_terminated_pods.total();
    // Every finished pod passes through the list, so no write is to blame for it.
    if uncounted == 0 || cx.is_write || finish(job).is_some() || job.is_delegated() {
        return None;
    }
    let why = "the Job cannot finish until they are moved to succeeded or failed";
    let hit = Hit::field("uncountedTerminatedPods", counted(uncounted, "finished pod"), "empty by now", why);
    // The Job's own times do not move when a pod ends.
    Some(hit.since_both(job.status_written(), cx.object))
}

pub(crate) static TIMES_INVALID: Rule = rule! {
    id: "job-times-invalid",
    class: Class::Contradiction,
    kinds: &[Kind::Job],
    explained_by: &[&SUCCESS_UNEARNED, &EXCLUSIVE, &TERMINAL_REVERTED, &CHANGED_AFTER_FINISH, &FINISHED_WITH_LIVE_PODS],
    check: Check::Status(|cx| cx.judge(times_invalid)),
    means: "completionTime is missing, misplaced or before the start, or startTime is missing or changes.",
    matters: "A CronJob takes its last success from completionTime, and run times are computed from both.",
    causes: "A writer that stamps completionTime on failed Jobs too, or never.",
    action: "Set completionTime together with Complete and only then.",
    silent: "A Job that finished without ever starting: suspended, or with zero completions. A start time that \
             is cleared on suspension or reset on resume.",
    upstream: "validateJobStatus in pkg/apis/batch/validation/validation.go.",
    links: &[k8s!("pkg/apis/batch/validation/validation.go")],
};

fn times_invalid(job: &Job, cx: &Context<'_>) -> Vec<Hit> {
    let (start, end) = (job.status.start_time, job.status.completion_time);
    let completion = match (job.conditions.is_true(COMPLETE), start, end) {
        (true, _, None) => Some(Hit::field("completionTime", "absent", "a time", "the Job is Complete")),
        (false, _, Some(end)) => Some(Hit::field("completionTime", end, "absent", "the Job is not Complete")),
        (true, Some(start), Some(end)) if end < start => {
            Some(Hit::field("completionTime", end, format_args!("after {start}"), "the Job started then"))
        }
        _ => None,
    };
    let mut hits = Vec::from_iter(completion);
    if let Some(old) = cx.old::<Job>()
        && let Some(first) = old.status.start_time
        && start != Some(first)
        && !is_suspended(old)
        && !is_suspended(job)
    {
        hits.push(Hit::field("startTime", or_absent(start), first, "only a resume resets it"));
    }
    let must_have_started = !is_suspended(job) && completions(job) != 0;
    if let Some(finish) = finish(job)
        && start.is_none()
        && must_have_started
    {
        hits.push(Hit::field("startTime", "absent", "a time", format_args!("the Job is {}", finish.name)));
    }
    hits
}

fn is_suspended(job: &Job) -> bool {
    job.spec.suspend || job.conditions.is_true(SUSPENDED)
}
