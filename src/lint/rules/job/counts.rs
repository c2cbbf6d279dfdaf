//! A Job's counters and index lists, against each other and over time.

use super::transitions::CHANGED_AFTER_FINISH;
use crate::derive::counters::Counter;
use crate::derive::indexes::Indexes;
use crate::derive::job::{completions, finished_abruptly};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule};
use crate::lint::rules::conditions::TERMINAL_REVERTED;
use crate::lint::rules::counters::{NEGATIVE, exceeds};
use crate::model::batch::Job;
use crate::model::kind::Kind;
use crate::model::version::KubeVersion;

/// From here on the controller takes the pods that it deletes out of `ready`, and finishes a Job once they are gone.
pub(super) const WAITS_FOR_PODS: KubeVersion = KubeVersion::v1(31);

pub(crate) static READY_EXCEEDS_ACTIVE: Rule = rule! {
    id: "job-ready-exceeds-active",
    class: Class::Contradiction,
    kinds: &[Kind::Job],
    explained_by: &[&NEGATIVE],
    check: Check::Status(|cx| cx.judge(ready_exceeds_active)),
    means: "The Job counts more ready pods than active ones.",
    matters: "Queues that wait for ready pods count some that are being deleted.",
    causes: "A controller that deletes pods and lowers only the active count. The API server refuses this from 1.32.",
    action: "Lower both counts together.",
    silent: "Clusters before 1.31, and Jobs that their controllers finished.",
    upstream: "validateJobStatus in pkg/apis/batch/validation/validation.go; syncJob in \
               pkg/controller/job/job_controller.go.",
    links: &[k8s!("pkg/apis/batch/validation/validation.go"), k8s!("pkg/controller/job/job_controller.go")],
};

fn ready_exceeds_active(job: &Job, cx: &Context<'_>) -> Option<Hit> {
    if cx.version < WAITS_FOR_PODS || finished_abruptly(job) {
        return None;
    }
    exceeds(Counter { name: "ready", value: job.status.ready? }, Counter { name: "active", value: job.status.active })
}

pub(crate) static COUNTER_DECREASED: Rule = rule! {
    id: "job-counter-decreased",
    class: Class::Contradiction,
    kinds: &[Kind::Job],
    explained_by: &[&NEGATIVE, &CHANGED_AFTER_FINISH, &TERMINAL_REVERTED, &INDEXES_INVALID],
    check: Check::Step(|step| step.judge(counter_decreased)),
    means: "A write lowers the Job's count of succeeded or failed pods, or takes back a completed index.",
    matters: "Finished work runs again, or the back-off limit is never reached.",
    causes: "A controller that counts the pods that still exist, though the counters outlive them.",
    action: "Add to the stored counts.",
    silent: "Successes lost when an Indexed Job is scaled down.",
    upstream: "getStatusValidationOptions in pkg/registry/batch/job/strategy.go.",
    links: &[k8s!("pkg/registry/batch/job/strategy.go")],
};

fn counter_decreased(old: &Job, new: &Job, _: &Context<'_>) -> Vec<Hit> {
    // An Indexed Job can shrink and grow again between two writes, dropping successes that its spec no longer shows.
    let may_have_shrunk = new.is_indexed() && !new.is_unedited();
    let kept_successes = if may_have_shrunk { 0 } else { old.status.succeeded };
    let mut hits = Vec::new();
    for (name, was, is) in
        [("succeeded", kept_successes, new.status.succeeded), ("failed", old.status.failed, new.status.failed)]
    {
        if is < was {
            hits.push(Hit::field(
                name,
                is,
                format_args!("at least {was}"),
                "it never falls, even when pods are removed",
            ));
        }
    }
    let completed = &new.status.completed_indexes;
    if !may_have_shrunk
        && !completed.is_empty()
        && let Some(index) = lost_index(&old.status.completed_indexes, completed)
    {
        hits.push(Hit::field(
            "completedIndexes",
            completed,
            format_args!("a list with {index}"),
            "that index had completed",
        ));
    }
    hits
}

fn lost_index(was: &str, is: &str) -> Option<u32> {
    Indexes::parse(was)?.first_missing_from(&Indexes::parse(is)?)
}

pub(crate) static INDEXES_INVALID: Rule = rule! {
    id: "job-indexes-invalid",
    class: Class::Contradiction,
    kinds: &[Kind::Job],
    explained_by: &[&CHANGED_AFTER_FINISH],
    check: Check::State(|cx| cx.judge(indexes_invalid)),
    means: "completedIndexes or failedIndexes is malformed, out of range, misplaced, or shares an index with the other.",
    matters: "The controller decides from these lists which indexes to run.",
    causes: "A controller that builds the text by hand.",
    action: "Write rising numbers and ranges below spec.completions, each in one list.",
    silent: "Indexes beyond the completions of a Job that has been edited, which may just have shrunk.",
    upstream: "validateJobStatus and validateIndexesFormat in pkg/apis/batch/validation/validation.go.",
    links: &[k8s!("pkg/apis/batch/validation/validation.go")],
};

fn indexes_invalid(job: &Job, _: &Context<'_>) -> Vec<Hit> {
    let (completed, failed) = (&job.status.completed_indexes, &job.status.failed_indexes);
    let mut hits = Vec::new();
    for (name, text, is_allowed, setting) in [
        ("completedIndexes", completed, job.is_indexed(), "completionMode Indexed"),
        ("failedIndexes", failed, job.spec.backoff_limit_per_index.is_some(), "backoffLimitPerIndex"),
    ] {
        if is_allowed {
            hits.extend(malformed_indexes(job, name, text));
        } else if !text.is_empty() {
            hits.push(Hit::field(name, text, "absent", format_args!("only a Job with {setting} has it")));
        }
    }
    if let (Some(done), Some(lost)) = (Indexes::parse(completed), Indexes::parse(failed))
        && let Some(index) = done.first_shared(&lost)
    {
        hits.push(Hit::field(
            "failedIndexes",
            failed,
            format_args!("a list without {index}"),
            "that index has completed",
        ));
    }
    hits
}

fn malformed_indexes(job: &Job, name: &str, text: &str) -> Option<Hit> {
    let Some(indexes) = Indexes::parse(text) else {
        return Some(Hit::field(name, text, "a list like 0,2-5", "indexes must rise and not repeat"));
    };
    let limit = completions(job);
    if !job.is_unedited() || indexes.count() <= indexes.count_below(limit.into()) {
        return None;
    }
    Some(Hit::field(name, text, format_args!("below {limit}"), "that is spec.completions"))
}

pub(crate) static INDEX_COUNT_MISMATCH: Rule = rule! {
    id: "job-index-count-mismatch",
    class: Class::Contradiction,
    kinds: &[Kind::Job],
    explained_by: &[&NEGATIVE, &INDEXES_INVALID, &CHANGED_AFTER_FINISH, &COUNTER_DECREASED],
    check: Check::State(|cx| cx.judge(index_count_mismatch)),
    means: "An Indexed Job's succeeded count is not the number of its completed indexes.",
    matters: "Progress shown to people differs from what the controller will run.",
    causes: "A controller that counts pods, so that an index that succeeded twice counts twice.",
    action: "Take the count from completedIndexes.",
    silent: "Indexes beyond a just-lowered spec.completions, counted or not.",
    upstream: "trackJobStatusAndRemoveFinalizers in pkg/controller/job/job_controller.go. The API server does not \
               check it.",
    links: &[k8s!("pkg/controller/job/job_controller.go")],
};

fn index_count_mismatch(job: &Job, _: &Context<'_>) -> Option<Hit> {
    if !job.is_indexed() {
        return None;
    }
    let indexes = Indexes::parse(&job.status.completed_indexes)?;
    let (reported, listed) = (i64::from(job.status.succeeded), indexes.count());
    if reported == listed || reported == indexes.count_below(completions(job).into()) {
        return None;
    }
    Some(Hit::field("succeeded", reported, listed, "completedIndexes lists that many"))
}
