//! One field of a status against another.

use std::time::Duration;

use crate::derive::custom::conflicts::{self, Conflict};
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::custom::statement::{Role, Statement};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule};
use crate::lint::rules::{claims, conditions, counters};
use crate::mapping::vocabulary::{self, Meaning};
use crate::model::kind::Kind;
use crate::model::state::State;

/// A hit on a statement that should say `state`.
pub(crate) fn should_say(statement: &Statement, state: impl std::fmt::Display, why: impl std::fmt::Display) -> Hit {
    Hit::new(&statement.path, &statement.value, &state, format!("{} but should say {state}: {why}", statement.clause()))
}

pub(super) fn conflict_hit(conflict: Conflict<'_>) -> Hit {
    let Conflict { claim, evidence, path, since } = conflict;
    // Where both have a time of their own, other changes to the status do not make it younger.
    let since = since.zip(claim.since).map(|(theirs, own)| theirs.max(own));
    should_say(claim, State::NotReady, evidence).since(since).resting_on([path])
}

pub(crate) static DISAGREE: Rule = rule! {
    id: "status-fields-disagree",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // Controllers often move one field a reconcile or two after the other.
    grace: Some(Duration::from_secs(2 * 60)),
    explained_by: &[
        &claims::UNSUPPORTED,
        &claims::EXPECTATION_UNMET,
        &counters::ORDER,
        &counters::NEGATIVE,
        &conditions::EXCLUSIVE,
        &conditions::READY_WHILE_STALLED,
    ],
    check: Check::Status(|cx| cx.read(disagree)),
    means: "Two fields of a status have long said opposite things, such as a healthy phase beside Ready=False.",
    matters: "The answer depends on which field a reader looks at, and kubectl prints only one.",
    causes: "Fields that are set on different code paths, of which one never takes its value back.",
    action: "Compute the phase, the conditions and the counters together, as the last step of every reconcile.",
    silent: "A phase such as Running or Deployed, which does not claim health; Available beside a degraded phase; \
             a paused object, or one that is behind its spec.",
    upstream: "Condition in kubernetes/apimachinery, pkg/apis/meta/v1/types.go: a condition describes the current \
               state of its object. Which field is meant is a guess from names.",
    links: &["https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/apis/meta/v1/types.go"],
};

fn disagree(parsed: &ParsedStatus<'_>, _: &Context<'_>) -> Vec<Hit> {
    if !parsed.is_in_force() {
        return Vec::new();
    }
    let against_readiness = conflicts::by_field(parsed).map(conflict_hit);
    [against_readiness, live_after_end(parsed), both_outcomes(parsed), reason_against_status(parsed), too_many(parsed)]
        .into_iter()
        .flatten()
        .collect()
}

fn live_after_end(parsed: &ParsedStatus<'_>) -> Option<Hit> {
    let (key, end) = parsed.end()?;
    let is_live = |statement: &&Statement| {
        !statement.is_condition && statement.state == State::Progressing && statement.meaning != Meaning::Established
    };
    let live = parsed.statements.iter().find(is_live)?;
    // Without a start, the end may be that of an earlier run.
    if !parsed.runs_to_completion || parsed.start().is_none() {
        return None;
    }
    Some(should_say(live, "that it has ended", format_args!("{key} is {end}")).resting_on([format!("status.{key}")]))
}

fn both_outcomes(parsed: &ParsedStatus<'_>) -> Option<Hit> {
    let is_stated = |statement: &&Statement| {
        matches!(statement.role, Role::Word | Role::Outcome | Role::Override) && statement.value != "False"
    };
    let with_state =
        |state: State| parsed.statements.iter().filter(is_stated).find(|statement| statement.state == state);
    let (success, failure) = (with_state(State::Succeeded)?, with_state(State::Failed)?);
    // Complete and Finished say only that it is over.
    let claims_success = [&success.name, &success.value].iter().any(|word| word.to_lowercase().starts_with("succe"));
    claims_success.then(|| should_say(success, State::Failed, failure.clause()).resting_on([&failure.path]))
}

fn reason_against_status(parsed: &ParsedStatus<'_>) -> Option<Hit> {
    let summary = parsed.with_role(Role::Summary).find(|it| ["Ready", "Available"].contains(&it.name.as_str()))?;
    let words = vocabulary::words(&summary.reason);
    let derived = match (summary.value.as_str(), words.last()?.as_str()) {
        ("True", "failed" | "failure" | "error")
            if vocabulary::meaning(&summary.reason).is_some_and(Meaning::is_bad) =>
        {
            "False"
        }
        // A reason such as Succeeded or Completed can rightly explain why a finished object is not ready.
        ("False", "ready" | "available" | "healthy") if words.len() == 1 && summary.message.is_empty() => "True",
        _ => return None,
    };
    Some(
        Hit::should_be(
            &summary.name,
            &summary.path,
            &summary.value,
            derived,
            format_args!("its reason is {}", summary.reason),
        )
        .resting_on([&summary.path]),
    )
}

fn too_many(parsed: &ParsedStatus<'_>) -> Option<Hit> {
    let counts = &parsed.counts;
    let serving = counts.serving()?;
    let limit = [&counts.total, &counts.most]
        .into_iter()
        .flatten()
        .find(|limit| limit.value > 0 && serving.value > limit.value)?;
    let derived = format_args!("at most {}", limit.value);
    Some(
        Hit::should_be(serving.name(), &serving.path, serving.value, derived, format_args!("that is {}", limit.name()))
            .resting_on([&limit.path]),
    )
}
