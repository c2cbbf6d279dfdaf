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

/// Conditions that change within this time may have been set by one reconcile.
const ONE_PASS: Duration = Duration::from_secs(60);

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
    let of_outcome = [
        live_after_end(parsed),
        running_beside_outcome(parsed),
        failed_success(parsed),
        both_outcomes(parsed),
        error_beside_success(parsed),
    ];
    let others = [opposite_conditions(parsed), outlived_error(parsed), reason_against_status(parsed), too_many(parsed)];
    [against_readiness].into_iter().chain(of_outcome).chain(others).flatten().collect()
}

fn error_beside_success(parsed: &ParsedStatus<'_>) -> Option<Hit> {
    let success = parsed.deciding().filter(|it| it.state == State::Succeeded && parsed.decision.is_none())?;
    let (key, _) = parsed.error()?;
    Some(should_say(success, State::Failed, format_args!("{key} is set")).resting_on([format!("status.{key}")]))
}

/// Two conditions on one step, such as ReconcileFailed and ReconcileSuccess, of which the older was never taken back.
fn opposite_conditions(parsed: &ParsedStatus<'_>) -> Option<Hit> {
    let is_log = parsed.schema.mapping.is_some_and(|mapping| mapping.condition_history);
    let with_ending = |endings: [&'static str; 3]| {
        let stated = parsed.statements.iter().filter(|it| it.is_condition && it.value == "True" && !is_log);
        stated.filter_map(move |it| Some((endings.iter().find_map(|ending| it.name.strip_suffix(ending))?, it)))
    };
    let (failure, success) = with_ending(["Failed", "Failure", "Error"]).find_map(|(step, failure)| {
        let (_, success) = with_ending(["Succeeded", "Success", "Successful"]).find(|(other, _)| *other == step)?;
        (!step.is_empty()).then_some((failure, success))
    })?;
    let (older, newer) = if failure.since < success.since { (failure, success) } else { (success, failure) };
    Some(
        Hit::should_be(&older.name, &older.path, "True", "False", newer.clause())
            .resting_on([&older.path, &newer.path]),
    )
}

/// A pass that fails leaves Ready as it is. So if Ready turned True after an error was set, a later pass went well.
fn outlived_error(parsed: &ParsedStatus<'_>) -> Option<Hit> {
    let ready = parsed.with_role(Role::Summary).find(|it| it.name == "Ready" && it.is_healthy())?;
    let recovered = ready.since?;
    let is_about_last_pass = |name: &str| {
        ["Error", "Errored", "Failed", "Failure", "ReconcileError", "ReconcileFailed"].contains(&name)
            || name.ends_with("Synced")
            || name.ends_with("Reconciled")
    };
    let is_outlived = |error: &&Statement| {
        let is_older = error.since.is_some_and(|since| since.plus(ONE_PASS) < recovered);
        is_older && error.meaning.is_bad() && is_about_last_pass(&error.name) && parsed.may_rest_on(error)
    };
    let error = parsed.statements.iter().find(is_outlived)?;
    let derived = if error.value == "True" { "False" } else { "True" };
    let hit = Hit::should_be(&error.name, &error.path, &error.value, derived, "Ready has turned True since");
    Some(hit.since(Some(recovered)).resting_on([&error.path, &ready.path]))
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

fn running_beside_outcome(parsed: &ParsedStatus<'_>) -> Option<Hit> {
    let outcome = parsed.outcome().filter(|it| it.is_condition && parsed.runs_to_completion)?;
    let running = parsed.custom.conditions.if_true("Running")?;
    // Some kinds keep their conditions as a log, in which Running follows Created.
    let is_log = parsed.schema.mapping.is_some() || parsed.custom.conditions.if_true("Created").is_some();
    (!is_log).then(|| Hit::condition(running, "False", outcome.clause()).resting_on([running.path("status")]))
}

/// Complete says only that it is over, and so may have such a reason.
fn failed_success(parsed: &ParsedStatus<'_>) -> Option<Hit> {
    let success = parsed.custom.conditions.if_true("Succeeded").filter(|_| parsed.decision.is_none())?;
    let why = format_args!("its reason is {}", success.reason);
    success
        .reason
        .ends_with("Failed")
        .then(|| Hit::condition(success, "False", why).resting_on([success.path("status")]))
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
