//! A finished object, from one version to the next.

use serde_json::Value;

use crate::derive::custom::parsed::{ParsedStatus, has_run_times};
use crate::derive::custom::statement::Statement;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, Step};
use crate::lint::rules::conditions;
use crate::model::custom::Custom;
use crate::model::kind::Kind;
use crate::model::object::View;
use crate::model::state::State;
use crate::text::diff;

const RESULT_COUNTERS: [&str; 2] = ["succeeded", "completed"];

/// Runs `check` on the outcome of the old version, unless the write is one that somebody asked for.
fn after_finish(
    step: &Step<'_>,
    check: fn(&ParsedStatus<'_>, &Statement, &ParsedStatus<'_>) -> Option<Hit>,
) -> Vec<Hit> {
    let (Some(old), Some(new)) = (Custom::of(step.old), step.cx.parsed) else { return Vec::new() };
    // Most writes are to services, which need not be read a second time.
    if new.schema.mapping.is_none() && !new.runs_to_completion && !has_run_times(old) {
        return Vec::new();
    }
    let old = ParsedStatus::of(old, new.schema);
    let may_restart = old.decision.as_ref().is_some_and(|decision| !decision.is_final);
    match old.outcome().filter(|_| !may_restart) {
        Some(outcome) if !is_retry(&old, new, step.cx) => check(&old, outcome, new).into_iter().collect(),
        _ => Vec::new(),
    }
}

fn is_retry(old: &ParsedStatus<'_>, new: &ParsedStatus<'_>, cx: &Context<'_>) -> bool {
    let is_outsider = |writer: &str| match cx.history.and_then(|history| history.has_written(writer)) {
        Some(has_written) => !has_written,
        None => !writer.starts_with("system:"),
    };
    let finished = old.end().map(|(_, end)| end).or(old.custom.status_written());
    // An annotation or a label can ask for it too. Without a status subresource every write looks like an edit.
    let is_edited_since = !new.custom.lacks_status_manager() && finished.is_some() && new.custom.last_edit() > finished;
    let is_new_run =
        new.start().zip(finished).is_some_and(|(start, finished)| start >= finished && Some(start) != old.start());
    old.custom.spec != new.custom.spec
        || old.freshness.is_behind()
        || is_edited_since
        || is_new_run
        || cx.writer.is_some_and(is_outsider)
}

pub(crate) static WENT_BACK: Rule = rule! {
    id: "finished-went-back",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    explained_by: &[&conditions::TERMINAL_REVERTED, &conditions::EXCLUSIVE],
    check: Check::Step(|step| after_finish(step, went_back)),
    means: "A write takes a finished object back to pending or running, or changes its outcome, and nobody asked \
            for that.",
    matters: "Whoever waited on it has already acted, and its work may run twice or never be seen to end.",
    causes: "A controller that writes from a stale copy, or two that share one status.",
    action: "Patch with the resource version as a precondition, and never leave a final phase.",
    silent: "A retry by a person or another client; a changed spec, or an edit since the finish; a new run with a \
             later start; kinds that do not run to completion.",
    upstream: "generateAPIPodStatus in pkg/kubelet/kubelet_pods.go refuses this for pods; kinds that run to \
               completion are taken to do likewise.",
    links: &[k8s!("pkg/kubelet/kubelet_pods.go")],
};

fn went_back(_: &ParsedStatus<'_>, outcome: &Statement, new: &ParsedStatus<'_>) -> Option<Hit> {
    let has_turned = match new.deciding().map(|statement| statement.state) {
        None | Some(State::Progressing) => true,
        Some(State::Succeeded) => outcome.state != State::Succeeded,
        Some(State::Failed) => outcome.state == State::Succeeded,
        Some(_) => false,
    };
    if !has_turned {
        return None;
    }
    let present = outcome.path.parse().ok().and_then(|path| new.custom.get(&path)).unwrap_or(&Value::Null);
    // The same field may have kept its value while another took over.
    let (statement, reported) = match new.deciding() {
        Some(other) if diff::shown(present) == outcome.value => (other, other.value.clone()),
        _ => (outcome, diff::shown(present)),
    };
    let derived = if statement.path == outcome.path { outcome.value.clone() } else { outcome.state.to_string() };
    Some(Hit::should_be(
        &statement.name,
        &statement.path,
        reported,
        derived,
        "it had finished, and nobody asked for another run",
    ))
}

pub(crate) static RESULTS_LOST: Rule = rule! {
    id: "finished-results-lost",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    explained_by: &[&WENT_BACK, &conditions::TERMINAL_REVERTED],
    check: Check::Step(|step| after_finish(step, results_lost)),
    means: "A write removes the count of successes, or the end time, from an object that has finished.",
    matters: "The record says that it succeeded with nothing done, and reports and clean-up timers lose their \
              input.",
    causes: "A controller that counts the pods which still exist, after it has deleted them.",
    action: "Stop recounting once the object has finished.",
    silent: "Counts of what is active or ready; a retry by a person or another client; a changed spec.",
    upstream: "getStatusValidationOptions in pkg/registry/batch/job/strategy.go refuses this for Jobs; kinds that \
               run to completion are taken to do likewise.",
    links: &[k8s!("pkg/registry/batch/job/strategy.go")],
};

fn results_lost(old: &ParsedStatus<'_>, _: &Statement, new: &ParsedStatus<'_>) -> Option<Hit> {
    const WHY: &str = "that was its result when it finished";
    if let Some((key, end)) = old.end().filter(|(key, _)| new.custom.status[key].is_null()) {
        return Some(Hit::field(key, "absent", end, WHY));
    }
    let places = old.parts.iter().map(|part| (part.path.as_str(), part.fields)).chain([("status", &old.custom.status)]);
    let counters =
        places.flat_map(|(root, fields)| RESULT_COUNTERS.map(|key| (format!("{root}.{key}"), fields[key].as_i64())));
    counters.into_iter().find_map(|(path, was)| {
        let (was, is) = (was?, new.custom.get(&path.parse().ok()?).map_or(Some(0), Value::as_i64)?);
        (is < was).then(|| Hit::should_be(path.trim_start_matches("status."), &path, is, was, WHY))
    })
}
