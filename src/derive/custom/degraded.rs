//! What keeps a state from being Ready or Succeeded without making the status wrong. A phase such as Running or
//! Deployed does not claim health, so whatever else the status says decides.

use super::parsed::ParsedStatus;
use super::statement::{Role, Statement};
use crate::derive::Derived;
use crate::derive::reason::Reason;
use crate::mapping::vocabulary::{self, Meaning};
use crate::model::state::State;

const RESULT_FLAGS: [&str; 3] = ["pass", "passed", "success"];

/// Completed says only that it is over.
pub(super) fn against_success(parsed: &ParsedStatus<'_>) -> Option<Derived> {
    let statement = parsed.deciding().filter(|statement| statement.state == State::Succeeded)?;
    let flag = RESULT_FLAGS.iter().find(|key| parsed.custom.status[key] == false)?;
    Some(Derived::new(State::Failed, "Failed", format!("{}, but {flag} is false", statement.clause())))
}

pub(super) fn against_readiness(parsed: &ParsedStatus<'_>, claim: &Statement) -> Option<Derived> {
    if claim.state != State::Ready || parsed.decision.is_some() {
        return None;
    }
    // As on a Deployment, Available stays True throughout a rollout.
    if claim.name == "Available" {
        return unfinished_rollout(parsed);
    }
    if claim.is_healthy() && matches!(claim.role, Role::Summary | Role::Word) {
        // It takes two signs to overrule that: an unwell part, and a counter that bears it out.
        let counts = parsed.counts.serving().zip(parsed.counts.wanted());
        let is_short = counts.is_some_and(|(serving, wanted)| serving.value < wanted.value);
        return of_parts(parsed).filter(|part| is_short && part.state == State::NotReady);
    }
    of_aspects(parsed, claim).or_else(|| of_parts(parsed)).or_else(|| nothing_serves(parsed, claim))
}

fn unfinished_rollout(parsed: &ParsedStatus<'_>) -> Option<Derived> {
    let (updated, total) = (parsed.counts.updated.as_ref()?, parsed.counts.total.as_ref()?);
    let why = format!("{} is {} of {}", updated.name(), updated.value, total.value);
    (updated.value < total.value).then(|| Derived::new(State::Progressing, "RollingOut", why))
}

fn of_aspects(parsed: &ParsedStatus<'_>, claim: &Statement) -> Option<Derived> {
    let doubts = parsed.statements.iter().filter(|statement| is_doubt(statement));
    let worst = doubts.min_by_key(|statement| statement.meaning.is_progress())?;
    let state = if worst.meaning.is_bad() { State::NotReady } else { State::Progressing };
    Some(Derived { state, ..worst.verdict(&format!("{}, but {}", claim.clause(), worst.clause())) })
}

/// `BackupsEnabled=False` is a choice; `PodsHealthy=False`, or a reason that names trouble, is not.
fn is_doubt(statement: &Statement) -> bool {
    let is_about_part = matches!(statement.role, Role::Aspect | Role::Detail);
    if !is_about_part || !(statement.meaning.is_bad() || statement.meaning.is_progress()) {
        return false;
    }
    let is_denial = statement.is_condition && statement.value != "True";
    !is_denial
        || vocabulary::meaning_of_type(&statement.name) == Some(Meaning::Healthy)
        || vocabulary::meaning(&statement.reason).is_some_and(|reason| reason.is_bad() || reason.is_progress())
}

/// The worst part, if any is not well.
pub(super) fn of_parts(parsed: &ParsedStatus<'_>) -> Option<Derived> {
    let stated = parsed.parts.iter().filter_map(|part| Some((part, part.statement.as_ref()?)));
    let unwell = stated.filter(|(_, statement)| !statement.meaning.is_good());
    if let Some((part, statement)) = unwell.min_by_key(|(_, statement)| !statement.meaning.is_bad()) {
        // A part that is switched off does not suspend a whole that says it is in service.
        if statement.state != State::Suspended || parsed.deciding().is_none() {
            return Some(part.verdict(statement));
        }
    }
    parsed.parts.iter().find_map(|part| {
        let (serving, wanted) = (part.counts.serving()?.value, part.counts.wanted()?.value);
        let why = format!("{} has {serving} of {wanted} ready", part.name());
        (serving < wanted).then(|| Derived::new(State::NotReady, "NotReady", why).because(Reason::Unready))
    })
}

fn nothing_serves(parsed: &ParsedStatus<'_>, claim: &Statement) -> Option<Derived> {
    let serving = parsed.counts.serving()?;
    // Some kinds have a counter that they never use, and nothing that says how many they want.
    let is_idle = parsed.counts.wanted().map_or(claim.is_healthy(), |wanted| wanted.value == 0);
    let why = format!("{}, but {} is 0", claim.clause(), serving.name());
    (serving.value == 0 && !is_idle).then(|| Derived::new(State::NotReady, "NotReady", why).because(Reason::Unready))
}
