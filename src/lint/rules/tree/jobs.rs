//! A CronJob against its Jobs.

use std::collections::HashMap;

use crate::derive::job::finish;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, USUAL_GRACE, or_absent};
use crate::model::batch::{COMPLETE, CronJob, Job};
use crate::model::kind::Kind;
use crate::model::link::Reference;
use crate::model::object::View;

pub(crate) static ACTIVE_JOB_GONE: Rule = rule! {
    id: "cronjob-active-job-gone",
    class: Class::Contradiction,
    kinds: &[Kind::CronJob],
    grace: USUAL_GRACE,
    check: Check::Tree(|tree| tree.cx.judge(active_job_gone)),
    means: "status.active lists a Job that has finished or no longer exists.",
    matters: "Under concurrencyPolicy Forbid no further run starts.",
    causes: "A controller that is down, or whose status writes fail.",
    action: "Read the log of the controller manager.",
    silent: "A Job that a file may have left out; an unfinished Job that is not listed, as one started by hand.",
    upstream: "syncCronJob in pkg/controller/cronjob/cronjob_controllerv2.go.",
    links: &[k8s!("pkg/controller/cronjob/cronjob_controllerv2.go")],
};

fn active_job_gone(cron: &CronJob, cx: &Context<'_>) -> Vec<Hit> {
    let Some(dependents) = cx.dependents else { return Vec::new() };
    let jobs: HashMap<_, _> =
        dependents.all().iter().filter_map(Job::of).map(|job| (job.meta.name.as_str(), job)).collect();
    let snapshot = dependents.snapshot;
    let mut hits = Vec::new();
    for (index, entry) in cron.status.active.iter().enumerate() {
        let reference = Reference {
            uid: &entry.uid,
            ..Reference::by_name(Kind::Job.group_kind(), &cron.meta.namespace, &entry.name)
        };
        let (why, since) = match jobs.get(entry.name.as_str()) {
            Some(job) => {
                let Some(end) = finish(job) else { continue };
                ("that Job has finished", end.last_transition_time.or(job.status.completion_time))
            }
            // The controller keeps listing a Job that has been orphaned.
            None if snapshot.is_absent(reference) => ("that Job does not exist", None),
            None => continue,
        };
        hits.push(Hit::field(&format!("active[{index}]"), &entry.name, "absent", why).since_both(since, cx.object));
    }
    hits
}

pub(crate) static SUCCESS_UNRECORDED: Rule = rule! {
    id: "cronjob-success-unrecorded",
    class: Class::Contradiction,
    kinds: &[Kind::CronJob],
    grace: USUAL_GRACE,
    explained_by: &[&ACTIVE_JOB_GONE],
    check: Check::Tree(|tree| tree.cx.judge(success_unrecorded)),
    means: "A Job of the CronJob completed later than lastSuccessfulTime says.",
    matters: "Alerts on the last success fire for work that was done.",
    causes: "A controller that is down, or whose status writes fail; a status restored from a backup.",
    action: "Read the log of the controller manager.",
    silent: "Failed Jobs; a CronJob that has never scheduled a run; one from before batch/v1 without the field.",
    upstream: "syncCronJob in pkg/controller/cronjob/cronjob_controllerv2.go.",
    links: &[k8s!("pkg/controller/cronjob/cronjob_controllerv2.go")],
};

fn success_unrecorded(cron: &CronJob, cx: &Context<'_>) -> Option<Hit> {
    if !cron.records_success() || cron.status.last_schedule_time.is_none() {
        return None;
    }
    let completed = cx.dependents?.controlled().filter_map(Job::of).filter(|job| job.conditions.is_true(COMPLETE));
    let (time, job) = completed.filter_map(|job| Some((job.status.completion_time?, &job.meta.name))).max()?;
    let recorded = cron.status.last_successful_time;
    if recorded >= Some(time) {
        return None;
    }
    let hit = Hit::field("lastSuccessfulTime", or_absent(recorded), time, format_args!("Job {job} completed then"));
    Some(hit.since_both(Some(time), cx.object))
}
