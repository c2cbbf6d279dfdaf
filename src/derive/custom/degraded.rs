//! What keeps a state from being Ready or Succeeded without making the status wrong. A phase such as Running or
//! Deployed does not claim health, so whatever else the status says decides.

use super::reading::Reading;
use super::signal::{Role, Signal};
use crate::derive::Derived;
use crate::derive::reason::Reason;
use crate::mapping::vocabulary::{self, Meaning};
use crate::model::state::State;

const RESULT_FLAGS: [&str; 3] = ["pass", "passed", "success"];

/// Completed says only that it is over.
pub(super) fn against_success(reading: &Reading<'_>) -> Option<Derived> {
    let signal = reading.deciding().filter(|signal| signal.state == State::Succeeded)?;
    let flag = RESULT_FLAGS.iter().find(|key| reading.custom.status[key] == false)?;
    Some(Derived::new(State::Failed, "Failed", format!("{}, but {flag} is false", signal.statement())))
}

pub(super) fn against_readiness(reading: &Reading<'_>, claim: &Signal) -> Option<Derived> {
    if claim.state != State::Ready || reading.decision.is_some() {
        return None;
    }
    // As on a Deployment, Available stays True throughout a rollout.
    if claim.name == "Available" {
        return unfinished_rollout(reading);
    }
    if claim.is_healthy() && matches!(claim.role, Role::Summary | Role::Word) {
        return None;
    }
    // Crossplane's providers, in thousands of kinds, say Synced first and Ready once the external resource works.
    if claim.name == "Synced" && reading.custom.status.get("atProvider").is_some() {
        let why = "Synced is True, and Ready is not reported yet";
        return Some(Derived::new(State::Progressing, "Unobserved", why).because(Reason::Unobserved));
    }
    of_aspects(reading, claim).or_else(|| of_parts(reading)).or_else(|| nothing_serves(reading, claim))
}

fn unfinished_rollout(reading: &Reading<'_>) -> Option<Derived> {
    let (updated, total) = (reading.counts.updated.as_ref()?, reading.counts.total.as_ref()?);
    let why = format!("{} is {} of {}", updated.name(), updated.value, total.value);
    (updated.value < total.value).then(|| Derived::new(State::Progressing, "RollingOut", why))
}

fn of_aspects(reading: &Reading<'_>, claim: &Signal) -> Option<Derived> {
    let doubts = reading.signals.iter().filter(|signal| is_doubt(signal));
    let worst = doubts.min_by_key(|signal| signal.meaning.is_progress())?;
    let state = if worst.meaning.is_bad() { State::NotReady } else { State::Progressing };
    Some(Derived { state, ..worst.verdict(&format!("{}, but {}", claim.statement(), worst.statement())) })
}

/// `BackupsEnabled=False` is a choice; `PodsHealthy=False`, or a reason that names trouble, is not.
fn is_doubt(signal: &Signal) -> bool {
    let is_about_part = matches!(signal.role, Role::Aspect | Role::Detail);
    if !is_about_part || !(signal.meaning.is_bad() || signal.meaning.is_progress()) {
        return false;
    }
    let is_denial = signal.is_condition && signal.value != "True";
    !is_denial
        || vocabulary::meaning(&signal.name) == Some(Meaning::Healthy)
        || vocabulary::meaning(&signal.reason).is_some_and(|reason| reason.is_bad() || reason.is_progress())
}

/// The worst part, if any is not well.
pub(super) fn of_parts(reading: &Reading<'_>) -> Option<Derived> {
    let stated = reading.parts.iter().filter_map(|part| Some((part, part.signal.as_ref()?)));
    let unwell = stated.filter(|(_, signal)| !signal.meaning.is_good());
    if let Some((part, signal)) = unwell.min_by_key(|(_, signal)| !signal.meaning.is_bad()) {
        // A part that is switched off does not suspend a whole that says it is in service.
        if signal.state != State::Suspended || reading.deciding().is_none() {
            return Some(part.verdict(signal));
        }
    }
    reading.parts.iter().find_map(|part| {
        let (serving, wanted) = (part.counts.serving()?.value, part.counts.wanted()?.value);
        let why = format!("{} has {serving} of {wanted} ready", part.name());
        (serving < wanted).then(|| Derived::new(State::NotReady, "NotReady", why).because(Reason::Unready))
    })
}

fn nothing_serves(reading: &Reading<'_>, claim: &Signal) -> Option<Derived> {
    let serving = reading.counts.serving()?;
    let is_idle = reading.counts.wanted().is_some_and(|wanted| wanted.value == 0);
    let why = format!("{}, but {} is 0", claim.statement(), serving.name());
    (serving.value == 0 && !is_idle).then(|| Derived::new(State::NotReady, "NotReady", why).because(Reason::Unready))
}
