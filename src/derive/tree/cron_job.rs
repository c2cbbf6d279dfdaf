//! A CronJob, given its schedule and its Jobs. Its own status has no word for failure.

use std::time::Duration;

use super::assessment::{Assessment, Cause};
use super::overrule;
use crate::derive::reason::Reason;
use crate::derive::schedule::Schedule;
use crate::model::batch::{CronJob, Job};
use crate::model::kind::Kind;
use crate::model::object::View;
use crate::model::state::State;
use crate::model::time::Time;
use crate::snapshot::Dependents;

/// One or two runs that fail or are skipped are an accident, or intended.
const SEVERAL_RUNS: usize = 3;
/// How long the controller may take to start a run that is due.
const START_DELAY: Duration = Duration::from_secs(15);
/// Objects in a dump are saved one after another, so a CronJob may be this much older than the newest.
const DUMP_SPAN: Duration = Duration::from_secs(5 * 60);
/// A Job that is removed sooner than this after its end may go before the controller has recorded its success.
const SHORT_TTL_SECONDS: i64 = 60;

struct Trouble {
    status: &'static str,
    message: String,
    cause: Option<Cause>,
    since: Option<Time>,
}

struct Runs<'a> {
    cron_job: &'a CronJob,
    schedule: Schedule,
    /// The assessments of its Jobs.
    jobs: &'a [Assessment],
    dependents: &'a Dependents<'a>,
    now: Time,
}

pub(super) fn weigh(assessment: &mut Assessment, cron_job: &CronJob, dependents: &Dependents<'_>, now: Time) {
    let Some(schedule) = Schedule::of(cron_job) else { return };
    let jobs = assessment.dependents.clone();
    let runs = Runs { cron_job, schedule, jobs: &jobs, dependents, now };
    if let Some(trouble) = runs.blocked().or_else(|| runs.never_started()).or_else(|| runs.failing()) {
        overrule(assessment, State::NotReady, trouble.message, trouble.cause);
        assessment.derived.status = trouble.status.to_owned();
        assessment.derived.reason = Reason::Other;
        assessment.since = trouble.since;
    }
    if assessment.cause.is_none() && !runs.is_held_by_policy() && runs.has_missed(1, START_DELAY) {
        assessment.derived.reason = Reason::AwaitsCreation;
        if assessment.is_well() {
            assessment.since = runs.first_missed();
        }
    }
    assessment.facts.is_rolled_out_regardless = true;
}

impl Runs<'_> {
    /// The time after which every run that was due is still to be started. An edit may have resumed it.
    fn up_to_date_at(&self) -> Option<Time> {
        let cron_job = self.cron_job;
        cron_job.status.last_schedule_time.max(cron_job.meta.creation_timestamp).max(cron_job.last_edit())
    }

    fn has_missed(&self, count: usize, delay: Duration) -> bool {
        self.up_to_date_at().is_some_and(|start| self.schedule.has_runs(count, start, self.now.minus(delay)))
    }

    fn first_missed(&self) -> Option<Time> {
        self.schedule.first_run_after(self.up_to_date_at()?)
    }

    fn sees_every_job(&self) -> bool {
        self.dependents.is_complete(Kind::Job)
    }

    fn is_held_by_policy(&self) -> bool {
        self.cron_job.spec.concurrency_policy == "Forbid" && !self.cron_job.status.active.is_empty()
    }

    /// One run that keeps all later ones from starting. Runs that always outlast their period are meant to.
    fn blocked(&self) -> Option<Trouble> {
        let delay = if self.sees_every_job() { START_DELAY } else { DUMP_SPAN };
        if !self.is_held_by_policy() || !self.has_missed(SEVERAL_RUNS, delay) {
            return None;
        }
        let started = self.cron_job.status.last_schedule_time?;
        let name = &self.cron_job.status.active[0].name;
        let job = self.jobs.iter().find(|job| job.object.name == *name);
        if self.now.since(started) <= self.longest_success() * 2 || job.is_some_and(Assessment::has_ended) {
            return None;
        }
        Some(Trouble {
            status: "Blocked",
            message: format!(
                "no run has started since {started}: one is still active, and concurrencyPolicy is Forbid"
            ),
            cause: job.map(Assessment::as_cause),
            since: self.schedule.first_run_after(started).or(Some(started)),
        })
    }

    fn longest_success(&self) -> Duration {
        let length = |job: &Job| Some(job.status.completion_time?.since(job.status.start_time?));
        self.dependents.controlled().filter_map(Job::of).filter_map(length).max().unwrap_or_default()
    }

    fn never_started(&self) -> Option<Trouble> {
        let is_overdue =
            self.sees_every_job() && !self.is_held_by_policy() && self.has_missed(SEVERAL_RUNS, START_DELAY);
        let start = self.up_to_date_at().filter(|_| is_overdue)?;
        Some(Trouble {
            status: "NotScheduled",
            message: format!("several runs have been due since {start}, and no Job was created"),
            cause: None,
            since: self.first_missed(),
        })
    }

    fn failing(&self) -> Option<Trouble> {
        let status = &self.cron_job.status;
        let last_success = status.last_successful_time;
        let start = last_success.or(self.cron_job.meta.creation_timestamp)?;
        let last_start = status.last_schedule_time?;
        if !self.cron_job.records_success()
            || !self.schedule.has_runs(SEVERAL_RUNS + status.active.len(), start, last_start)
        {
            return None;
        }
        let last_ended = self.jobs.iter().filter(|job| job.has_ended()).max_by_key(|job| job.facts.created);
        let failed = last_ended.filter(|job| job.state() == State::Failed && job.facts.created >= last_success);
        let has_last_in_sight = last_ended.is_some_and(|job| job.facts.created >= Some(last_start));
        let ttl = self.cron_job.spec.job_template.spec.ttl_seconds_after_finished;
        let has_ended_without_success =
            status.active.is_empty() && !has_last_in_sight && ttl.is_none_or(|seconds| seconds >= SHORT_TTL_SECONDS);
        if failed.is_none() && !has_ended_without_success {
            return None;
        }
        let message = match last_success {
            Some(time) => format!("no run has succeeded since {time}, and several were due"),
            None => "no run has ever succeeded, and several were due".to_owned(),
        };
        let since = self.schedule.first_run_after(start).or(Some(start));
        Some(Trouble { status: "RunsFailing", message, cause: failed.map(Assessment::as_cause), since })
    }
}
