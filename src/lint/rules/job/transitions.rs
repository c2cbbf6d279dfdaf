//! Things about a Job that are settled once it has finished.

use crate::derive::job::finish;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, or_absent};
use crate::lint::rules::conditions::{EXCLUSIVE, TERMINAL_REVERTED};
use crate::model::batch::Job;
use crate::model::kind::Kind;

pub(crate) static CHANGED_AFTER_FINISH: Rule = rule! {
    id: "job-changed-after-finish",
    class: Class::Contradiction,
    kinds: &[Kind::Job],
    explained_by: &[&TERMINAL_REVERTED, &EXCLUSIVE],
    check: Check::Step(|step| step.judge(changed_after_finish)),
    means: "A write changes the results or times of a Job that had already finished.",
    matters: "Whoever read the outcome has other figures than the record now shows.",
    causes: "A controller that syncs a finished Job from a stale copy.",
    action: "Return early once Complete or Failed is True.",
    silent: "Added conditions; live counters falling to zero; a Job that another controller manages.",
    upstream: "syncJob in pkg/controller/job/job_controller.go returns at once for a finished Job.",
    links: &[k8s!("pkg/controller/job/job_controller.go")],
};

fn changed_after_finish(old: &Job, new: &Job, _: &Context<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    let Some(finish) = finish(old) else { return hits };
    if new.is_delegated() {
        return hits;
    }
    for ((name, was), (_, is)) in results(old).into_iter().zip(results(new)) {
        if was != is {
            hits.push(Hit::field(name, is, was, format_args!("the Job was already {}", finish.name)));
        }
    }
    hits
}

fn results(job: &Job) -> [(&'static str, String); 6] {
    let status = &job.status;
    let list = |text: &str| if text.is_empty() { "absent" } else { text }.to_owned();
    [
        ("succeeded", status.succeeded.to_string()),
        ("failed", status.failed.to_string()),
        ("completedIndexes", list(&status.completed_indexes)),
        ("failedIndexes", list(&status.failed_indexes)),
        ("startTime", or_absent(status.start_time)),
        ("completionTime", or_absent(status.completion_time)),
    ]
}
