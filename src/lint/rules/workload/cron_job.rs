//! A CronJob's list of Jobs and its times.

use std::collections::HashSet;
use std::time::Duration;

use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, or_absent};
use crate::model::batch::CronJob;
use crate::model::kind::Kind;

/// How far the controller's clock may run ahead of the API server's before a time counts as lying in the future.
const CLOCK_SKEW: Duration = Duration::from_secs(60);

pub(crate) static ACTIVE_DUPLICATE: Rule = rule! {
    id: "cronjob-active-duplicate",
    class: Class::Contradiction,
    kinds: &[Kind::CronJob],
    check: Check::Status(|cx| cx.judge(active_duplicate)),
    means: "status.active lists the same Job twice.",
    matters: "kubectl and alerts count more runs than there are.",
    causes: "A writer that appends on every retry.",
    action: "Check for the Job's uid before adding it.",
    silent: "Two Jobs of one name with different uids.",
    upstream: "syncCronJob and inActiveList in pkg/controller/cronjob.",
    links: &[k8s!("pkg/controller/cronjob/cronjob_controllerv2.go"), k8s!("pkg/controller/cronjob/utils.go")],
};

fn active_duplicate(cron: &CronJob, _: &Context<'_>) -> Option<Hit> {
    let mut seen = HashSet::new();
    let (index, job) =
        cron.status.active.iter().enumerate().find(|(_, job)| !job.uid.is_empty() && !seen.insert(&job.uid))?;
    Some(Hit::field(&format!("active[{index}]"), &job.name, "absent", "an earlier entry is the same Job"))
}

pub(crate) static CONCURRENCY_EXCEEDED: Rule = rule! {
    id: "cronjob-concurrency-exceeded",
    class: Class::Contradiction,
    kinds: &[Kind::CronJob],
    explained_by: &[&ACTIVE_DUPLICATE],
    check: Check::State(|cx| cx.judge(concurrency_exceeded)),
    means: "A second Job becomes active although concurrencyPolicy is Forbid or Replace.",
    matters: "Work that must not overlap does, or a stale entry blocks every later run.",
    causes: "A tool that adds manually started Jobs to the list; two controllers.",
    action: "Leave status.active to the CronJob controller.",
    silent: "Jobs that were already active when the policy was changed.",
    upstream: "syncCronJob in pkg/controller/cronjob/cronjob_controllerv2.go.",
    links: &[k8s!("pkg/controller/cronjob/cronjob_controllerv2.go")],
};

fn concurrency_exceeded(cron: &CronJob, cx: &Context<'_>) -> Option<Hit> {
    let (policy, active) = (cron.spec.concurrency_policy.as_str(), cron.status.active.len());
    let arose_under_policy = cx.old::<CronJob>().map_or(cron.is_unedited(), |old| active > old.status.active.len());
    if !matches!(policy, "Forbid" | "Replace") || active <= 1 || !arose_under_policy {
        return None;
    }
    Some(Hit::field(
        "active",
        format_args!("{active} Jobs"),
        "at most 1",
        format_args!("concurrencyPolicy is {policy}"),
    ))
}

pub(crate) static TIME_REGRESSED: Rule = rule! {
    id: "cronjob-time-regressed",
    class: Class::Contradiction,
    kinds: &[Kind::CronJob],
    check: Check::Step(|step| step.judge(time_regressed)),
    means: "A write moves lastScheduleTime or lastSuccessfulTime back, or removes it.",
    matters: "The controller finds missed runs from lastScheduleTime, so it may start one again. Alerts on the last \
              success fire.",
    causes: "A writer that replaces the status with an older or partial copy.",
    action: "Only ever move these times forward.",
    silent: "The repair of a time that lay in the future; a restored object, which has a new uid.",
    upstream: "syncCronJob in pkg/controller/cronjob/cronjob_controllerv2.go.",
    links: &[k8s!("pkg/controller/cronjob/cronjob_controllerv2.go")],
};

fn time_regressed(old: &CronJob, new: &CronJob, cx: &Context<'_>) -> Vec<Hit> {
    let present = new.status_written().or(cx.now);
    let mut hits = Vec::new();
    for (name, was, is) in [
        ("lastScheduleTime", old.status.last_schedule_time, new.status.last_schedule_time),
        ("lastSuccessfulTime", old.status.last_successful_time, new.status.last_successful_time),
    ] {
        let Some(was) = was else { continue };
        let lay_in_future = present.is_some_and(|present| was.since(present) > CLOCK_SKEW);
        if is < Some(was) && !lay_in_future {
            hits.push(Hit::field(name, or_absent(is), format_args!("{was} or later"), "it only moves forward"));
        }
    }
    hits
}
