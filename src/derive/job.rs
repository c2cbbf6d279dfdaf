//! Jobs and CronJobs. Follows `syncJob` in pkg/controller/job.

use serde::Serialize;

use super::Derived;
use super::reason::Reason;
use crate::model::batch::{COMPLETE, CronJob, FAILED, FAILURE_TARGET, Job, JobStatus, SUCCESS_CRITERIA_MET, SUSPENDED};
use crate::model::condition::Condition;
use crate::model::state::State;
use crate::text::display::{clipped, counted};

const INDEX_LIST_BYTES: usize = 60;

/// The counters of a Job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct JobCounts {
    /// How many pods must succeed; one when the spec leaves it open.
    pub completions: i32,
    /// Pods that are pending or running.
    pub active: i32,
    /// Active pods that are ready.
    pub ready: i32,
    /// Pods that have succeeded, including those since removed.
    pub succeeded: i32,
    /// Pods that have failed, including those since removed.
    pub failed: i32,
}

pub(crate) fn completions(job: &Job) -> i32 {
    job.spec.completions.unwrap_or(1)
}

/// The condition after which the controller never touches the Job again.
pub(crate) fn finish(job: &Job) -> Option<&Condition> {
    job.conditions.if_true(FAILED).or_else(|| job.conditions.if_true(COMPLETE))
}

/// Whether a controller from before 1.31 may have finished it. Those do not wait for pods to go away, and announce
/// their verdict first only under a pod failure policy.
pub(crate) fn finished_abruptly(job: &Job) -> bool {
    let is_announced = job.conditions.is_true(SUCCESS_CRITERIA_MET)
        || job.conditions.if_true(FAILURE_TARGET).is_some_and(|it| it.reason != "PodFailurePolicy");
    finish(job).is_some() && !is_announced
}

/// The condition that says it has failed or is bound to.
pub(crate) fn failure(job: &Job) -> Option<&Condition> {
    job.conditions.if_true(FAILURE_TARGET).or_else(|| job.conditions.if_true(FAILED))
}

/// The condition that says it has succeeded or is bound to.
pub(crate) fn success(job: &Job) -> Option<&Condition> {
    job.conditions.if_true(SUCCESS_CRITERIA_MET).or_else(|| job.conditions.if_true(COMPLETE))
}

pub(super) fn derive(job: &Job) -> Derived {
    let status = &job.status;
    let counts = JobCounts {
        completions: completions(job),
        active: status.active,
        ready: status.ready.unwrap_or(0),
        succeeded: status.succeeded,
        failed: status.failed,
    };
    let summary = summary(job);
    let derived = if job.is_deleting() {
        Derived::terminating()
    } else if let Some(failure) = failure(job) {
        failed(job.conditions.if_true(FAILED).unwrap_or(failure), &summary)
    } else if job.conditions.is_true(COMPLETE) {
        Derived::new(State::Succeeded, "Complete", summary)
    } else if success(job).is_some() {
        Derived::new(State::Progressing, "Finishing", format!("it has met its goal and waits for its pods: {summary}"))
    } else if job.spec.suspend || job.conditions.is_true(SUSPENDED) {
        Derived::new(State::Suspended, "Suspended", summary)
    } else if status.active > 0 {
        Derived::new(State::Progressing, "Running", summary)
    } else {
        Derived::new(State::Progressing, "Pending", summary).because(Reason::AwaitsCreation)
    };
    let mentions_terminating_pods = status.terminating > 0 && !job.is_deleting();
    Derived { job: Some(counts), mentions_terminating_pods, ..derived }
}

/// `1 of 3 succeeded, 1 active, 2 failed`.
fn summary(job: &Job) -> String {
    let JobStatus { succeeded, active, failed, terminating, failed_indexes, .. } = &job.status;
    let mut text = match job.spec.completions {
        Some(needed) if *succeeded <= needed => format!("{succeeded} of {needed} succeeded"),
        _ => format!("{succeeded} succeeded"),
    };
    text += &format!(", {active} active, {failed} failed");
    if !failed_indexes.is_empty() {
        text += &format!(" (indexes {})", clipped(failed_indexes, INDEX_LIST_BYTES));
    }
    if *terminating > 0 {
        text += &format!(", {terminating} still terminating");
    }
    text
}

fn failed(condition: &Condition, summary: &str) -> Derived {
    let status = if condition.reason.is_empty() { FAILED } else { &condition.reason };
    let why = if condition.message.is_empty() { "it has failed" } else { &condition.message };
    Derived::new(State::Failed, status, format!("{why}: {summary}"))
}

/// A CronJob that is switched on claims to be ready. `tree::cron_job` weighs that against its schedule and its Jobs.
pub(super) fn cron_job(cron: &CronJob) -> Derived {
    let active = cron.status.active.len();
    let last =
        cron.status.last_schedule_time.map_or("never scheduled".to_owned(), |time| format!("last scheduled {time}"));
    let summary = format!("{} active, {last}", counted(active, "Job"));
    if cron.is_deleting() {
        Derived::terminating()
    } else if cron.spec.suspend {
        Derived::new(State::Suspended, "Suspended", summary)
    } else {
        Derived::new(State::Ready, if active > 0 { "Active" } else { "Scheduled" }, summary)
    }
}
