//! What the rest of a status holds against its claim to be ready. The state and the rules both rest on these, so that
//! they cannot disagree.

use super::parsed::ParsedStatus;
use super::parts::Part;
use super::statement::{Role, Statement};
use crate::mapping::vocabulary::{self, Meaning};
use crate::mapping::{Claim, Predicate, Scope};
use crate::model::state::State;
use crate::model::time::Time;

/// The conditions for the steps that make what an object runs.
const ESSENTIAL_STEPS: [&str; 6] = ["Accepted", "Valid", "Deployed", "Installed", "Provisioned", "Created"];

pub(crate) struct Conflict<'a> {
    pub claim: &'a Statement,
    /// What speaks against it, as a clause.
    pub evidence: String,
    /// The field that does.
    pub path: String,
    pub since: Option<Time>,
}

/// Another condition, word or counter that says otherwise.
pub(crate) fn by_field<'a>(parsed: &'a ParsedStatus<'_>) -> Option<Conflict<'a>> {
    parsed.ready_claims().find_map(|claim| {
        by_statement(parsed, claim).or_else(|| by_counts(parsed, claim)).or_else(|| by_error(parsed, claim))
    })
}

/// An error that is left beside success: in a field of its own, or in a condition without which nothing runs.
fn by_error<'a>(parsed: &'a ParsedStatus<'_>, claim: &'a Statement) -> Option<Conflict<'a>> {
    if parsed.decision.is_some() || !claim.is_healthy() || claim.role == Role::Aspect || claim.name == "Available" {
        return None;
    }
    if let Some((key, _)) = parsed.error() {
        return Some(Conflict { claim, evidence: format!("{key} is set"), path: format!("status.{key}"), since: None });
    }
    let is_failed_step = |step: &&Statement| {
        ESSENTIAL_STEPS.contains(&step.name.as_str())
            && step.value != "True"
            && vocabulary::meaning(&step.reason).is_some_and(Meaning::is_bad)
    };
    let step = parsed.with_role(Role::Aspect).find(is_failed_step)?;
    let evidence = format!("{} ({})", step.clause(), step.reason);
    Some(Conflict { claim, evidence, path: step.path.clone(), since: step.since })
}

fn by_statement<'a>(parsed: &'a ParsedStatus<'_>, claim: &'a Statement) -> Option<Conflict<'a>> {
    if !claim.is_healthy() || claim.role == Role::Aspect || parsed.is_degraded_by_design() {
        return None;
    }
    let has_summary =
        parsed.with_role(Role::Summary).any(|summary| ["Ready", "Available"].contains(&summary.name.as_str()));
    let is_unready = |other: &Statement| {
        matches!(other.state, State::NotReady | State::Failed) || other.meaning == Meaning::Starting
    };
    let denies = |other: &&Statement| match (claim.role, other.role) {
        _ if other.path == claim.path || !is_unready(other) || !parsed.may_rest_on(other) => false,
        // Available promises a minimum, which a degraded or growing service still meets.
        (Role::Summary, Role::Word) if claim.name.ends_with("Ready") => {
            other.state != State::Progressing || is_first_start(other)
        }
        (Role::Summary, Role::Word) => {
            other.state == State::Failed && parsed.counts.serving().is_none_or(|it| it.value == 0)
        }
        (Role::Word, Role::Summary | Role::Aspect) if !other.is_condition || other.value != "False" => false,
        (Role::Word, Role::Summary) if ["Ready", "Available"].contains(&other.name.as_str()) => true,
        (Role::Word, Role::Summary | Role::Aspect) => !has_summary && other.name.ends_with("Ready"),
        _ => false,
    };
    let other = parsed.statements.iter().find(denies)?;
    Some(Conflict { claim, evidence: other.clause(), path: other.path.clone(), since: other.since })
}

fn is_first_start(statement: &Statement) -> bool {
    !vocabulary::words(&statement.value).iter().any(|word| word == "scaling")
}

fn by_counts<'a>(parsed: &'a ParsedStatus<'_>, claim: &'a Statement) -> Option<Conflict<'a>> {
    let (serving, wanted) = (parsed.counts.serving()?, parsed.counts.wanted()?);
    // An autoscaler, or scaling to zero, can leave the spec's number far from what is wanted.
    let least = wanted.value.min(parsed.counts.total.as_ref().map_or(i64::MAX, |total| total.value));
    let is_short = if claim.role == Role::Aspect { serving.value < least } else { serving.value == 0 && least > 0 };
    let evidence = format!("{} is {} of {least}", serving.name(), serving.value);
    (is_short && claim.state == State::Ready).then(|| Conflict {
        claim,
        evidence,
        path: serving.path.clone(),
        since: None,
    })
}

/// A shard, listener or member that says otherwise.
pub(crate) fn by_part<'a>(parsed: &'a ParsedStatus<'_>) -> Option<Conflict<'a>> {
    let claim = parsed
        .ready_claims()
        .find(|claim| claim.is_healthy())
        .or_else(|| parsed.with_role(Role::Summary).find(|summary| summary.state == State::Ready))?;
    if parsed.counts.desired.as_ref().is_some_and(|desired| desired.value == 0) {
        return None;
    }
    let tolerates_some = !claim.is_healthy() || claim.name == "Available";
    for siblings in parsed.parts.chunk_by(|a, b| a.list == b.list) {
        if let Some((part, total)) = siblings.iter().find_map(|part| Some((part, outage(part)?))) {
            let evidence = format!("{} has 0 of {total} available", part.name());
            return Some(Conflict { claim, evidence, path: part.path.clone(), since: None });
        }
        // What a part's words mean is a guess, which does not overrule a mapping.
        if parsed.decision.is_some() {
            continue;
        }
        let unwell: Vec<_> = siblings.iter().filter_map(|part| Some((part, trouble(part)?))).collect();
        let is_enough = if tolerates_some { unwell.len() == siblings.len() } else { unwell.len() * 4 > siblings.len() };
        if let Some((part, statement)) = unwell.first().filter(|_| is_enough) {
            let evidence = format!("in {}, {}", part.name(), statement.clause());
            return Some(Conflict { claim, evidence, path: statement.path.clone(), since: statement.since });
        }
    }
    None
}

/// How many replicas a part has, if none of them works.
fn outage(part: &Part<'_>) -> Option<i64> {
    let (serving, wanted) = (part.counts.serving()?, part.counts.wanted()?);
    (serving.value == 0 && wanted.value > 0).then_some(wanted.value)
}

fn trouble<'a>(part: &'a Part<'_>) -> Option<&'a Statement> {
    let statement = part.statement.as_ref()?;
    let is_about_whole = matches!(statement.role, Role::Summary | Role::Word | Role::Override);
    (is_about_whole && statement.meaning.is_bad()).then_some(statement)
}

/// Each of a mapping's `claims` that the object makes, with the requirement that it breaks.
pub(crate) fn broken<'a>(
    claims: &'a [Claim],
    scope: Scope<'_>,
    may_read_spec: bool,
) -> Vec<(&'a Claim, &'a Predicate)> {
    let verdict = |test: &Predicate| {
        let is_fair = may_read_spec || test.paths().iter().all(|path| !path.is_in_spec());
        if is_fair && scope.custom.has_status { test.holds(scope) } else { None }
    };
    let made = claims.iter().filter(|claim| verdict(&claim.when) == Some(true));
    made.filter_map(|claim| Some((claim, claim.require.iter().find(|test| verdict(test) == Some(false))?))).collect()
}

/// A requirement of the mapping that the claim to be ready breaks, as a clause.
pub(crate) fn by_mapping(parsed: &ParsedStatus<'_>, now: Option<Time>) -> Option<String> {
    let (mapping, scope) = (parsed.schema.mapping?, Scope::of(parsed.custom, now));
    let may_read_spec = parsed.freshness.stated().unwrap_or(parsed.custom.is_unedited());
    let all =
        [&mapping.claims, &mapping.expectations].into_iter().flat_map(|claims| broken(claims, scope, may_read_spec));
    let mut of_readiness = all.filter(|(claim, _)| {
        let path = claim.when.subject(scope).to_string();
        parsed.statements.iter().any(|statement| statement.path == path && statement.state == State::Ready)
    });
    of_readiness.next().map(|(_, test)| test.counterexample(scope))
}
