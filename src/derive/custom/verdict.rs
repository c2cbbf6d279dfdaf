//! The state that a custom resource's own status comes down to.

use serde_json::Value;

use super::parsed::ParsedStatus;
use super::statement::{MESSAGE_BYTES, Reader, Statement, deciding, is_specific};
use super::{conflicts, degraded, echo, mapped};
use crate::derive::Derived;
use crate::derive::freshness::Freshness;
use crate::derive::reason::Reason;
use crate::model::header::Header;
use crate::model::state::State;
use crate::text::display::clipped;

pub(crate) fn derive(parsed: &ParsedStatus<'_>) -> Derived {
    let custom = parsed.custom;
    if parsed.only_has_to_exist() && !custom.is_deleting() {
        return Derived::exists();
    }
    let stated = stated(parsed);
    let Some(paths) = parsed.schema.mapping.and_then(|it| it.counters.as_ref()).filter(|_| custom.has_status) else {
        return stated.unwrap_or_else(|| guessed(parsed));
    };
    let tally = match mapped::tally(custom, paths, !parsed.is_behind()) {
        Ok(tally) => tally,
        Err(path) => return Derived::new(State::Unknown, "Unknown", format!("{path} is not a whole number")),
    };
    // Counters can take readiness away, but never give it against the status's own word.
    let by_counters = tally.verdict(custom, None);
    match stated {
        Some(stated) if stated.state != State::Ready || parsed.decision.is_some() => {
            Derived { replicas: by_counters.replicas, ..stated }
        }
        _ => by_counters,
    }
}

/// What the spec, the conditions and the words say, if anything.
fn stated(parsed: &ParsedStatus<'_>) -> Option<Derived> {
    if parsed.custom.is_deleting() {
        return Some(Derived::terminating());
    }
    if let Some(failure) = degraded::against_success(parsed) {
        return Some(failure);
    }
    if let Some(outcome) = parsed.outcome() {
        let state = if outcome.state == State::NotReady { State::Failed } else { outcome.state };
        return Some(Derived { state, ..quoted(parsed, outcome) });
    }
    let deciding = parsed.deciding();
    let is_suspended = deciding.is_some_and(|statement| statement.state == State::Suspended);
    let has_mapped_end =
        parsed.decision.as_ref().is_some_and(|it| it.statement.state == State::Failed && parsed.runs_to_completion);
    if let Some(request) = parsed.pause_request().filter(|_| !is_suspended && !has_mapped_end) {
        return Some(Derived::new(State::Suspended, "Suspended", request));
    }
    let is_owed = parsed.schema.mapping.is_some_and(|mapping| mapping.unreported.is_some());
    if is_owed && parsed.is_unreported() {
        let why = "its controller has not yet written its status";
        return Some(Derived::new(State::Progressing, "Unobserved", why).because(Reason::Unobserved));
    }
    if let Freshness::Behind { observed, generation } = parsed.freshness
        && parsed.is_behind()
        && !is_suspended
        && !deciding.is_some_and(|statement| explains_lag(parsed, statement))
    {
        let why = format!("its controller has reported on generation {observed}, and the spec is at {generation}");
        return Some(if observed > 0 {
            Derived::new(State::Progressing, "Unobserved", why).because(Reason::GenerationBehind)
        } else {
            Derived::unobserved()
        });
    }
    let statement = deciding?;
    if parsed.decision.is_none() && parsed.is_emptied() && statement.state == State::NotReady && !is_specific(statement)
    {
        return Some(Derived::new(State::Ready, "ScaledToZero", "it is scaled to zero"));
    }
    if let Some(echo) = echo::outdated(parsed).filter(|_| statement.state == State::Ready) {
        let why = format!("{}, but {echo}", statement.clause());
        return Some(Derived::new(State::Progressing, "Unobserved", why).because(Reason::EchoBehind));
    }
    if statement.state == State::Ready
        && let Some(evidence) = conflict(parsed)
    {
        return Some(Derived::new(State::NotReady, "Inconsistent", format!("{}, but {evidence}", statement.clause())));
    }
    Some(degraded::against_readiness(parsed, statement).unwrap_or_else(|| quoted(parsed, statement)))
}

/// Some controllers advance the observed generation only after a pass that went well.
fn explains_lag(parsed: &ParsedStatus<'_>, statement: &Statement) -> bool {
    let has_never_worked = matches!(parsed.freshness, Freshness::Behind { observed, .. } if observed <= 0);
    let follows_edit = statement.since.zip(parsed.custom.last_edit()).is_some_and(|(since, edit)| since >= edit);
    statement.meaning.is_bad() && (has_never_worked || follows_edit)
}

fn conflict(parsed: &ParsedStatus<'_>) -> Option<String> {
    let of_conventions = conflicts::by_field(parsed).or_else(|| conflicts::by_part(parsed));
    conflicts::by_mapping(parsed, None).or(of_conventions.map(|conflict| conflict.evidence))
}

fn quoted(parsed: &ParsedStatus<'_>, statement: &Statement) -> Derived {
    let clause = match &parsed.decision {
        Some(decision) => decision.clause.clone(),
        None => statement.clause(),
    };
    statement.verdict(&clause)
}

/// For a status without a word for the whole: its counters, its parts, its times, or an error.
fn guessed(parsed: &ParsedStatus<'_>) -> Derived {
    if let Some((_, error)) = parsed.error() {
        return Derived::new(State::NotReady, "Error", clipped(error, MESSAGE_BYTES));
    }
    if let Some((serving, wanted)) = parsed.counts.serving().zip(parsed.counts.wanted()) {
        let summary = format!("{} is {} of {}", serving.name(), serving.value, wanted.value);
        let is_updating = parsed.counts.updated.as_ref().is_some_and(|updated| updated.value < wanted.value);
        return match (is_updating, serving.value < wanted.value) {
            (true, _) => Derived::new(State::Progressing, "RollingOut", summary),
            (false, true) => Derived::new(State::NotReady, "NotReady", summary).because(Reason::Unready),
            (false, false) => Derived::new(State::Ready, "Available", summary),
        };
    }
    if let Some(verdict) = degraded::of_parts(parsed).or_else(|| all_parts_work(parsed)) {
        return verdict;
    }
    if parsed.is_unreported() {
        return Derived::no_status();
    }
    Derived::new(State::Unknown, "Unknown", "nothing in its status names a state, and no mapping does")
}

/// The end of one part is not that of the whole, and a part that says nothing may be the one that is down.
fn all_parts_work(parsed: &ParsedStatus<'_>) -> Option<Derived> {
    let first = parsed.parts.iter().find(|part| part.statement.is_some() || part.counts.serving().is_some())?;
    let mut siblings = parsed.parts.iter().filter(|part| part.list == first.list);
    let Some(statement) = &first.statement else {
        let is_counted = siblings.all(|part| part.counts.serving().is_some() && part.counts.wanted().is_some());
        let why = format!("all replicas in {} are ready", first.list);
        return is_counted.then(|| Derived::new(State::Ready, "Available", why));
    };
    let speaks_for_whole = statement.state != State::Succeeded || parsed.runs_to_completion;
    (speaks_for_whole && siblings.all(|part| part.statement.is_some())).then(|| first.verdict(statement))
}

/// For a kind of which only the conditions are read, such as a Node.
pub(crate) fn of_conditions(header: &Header) -> Option<Derived> {
    let reader = Reader {
        root: "status",
        status: &Value::Null,
        conditions: &header.conditions,
        runs_to_completion: false,
        printed_summary: None,
    };
    let statements = reader.statements();
    let statement = deciding(&statements)?;
    // A node that has stopped reporting is not on its way anywhere.
    let state = if statement.value == "Unknown" { State::NotReady } else { statement.state };
    Some(Statement { state, ..statement.clone() }.verdict(&statement.clause()))
}

/// What decided the state, for the author of a mapping.
#[cfg(feature = "cli")]
pub(crate) fn basis(parsed: &ParsedStatus<'_>) -> String {
    let by_convention =
        || parsed.deciding().map_or("no condition or word".to_owned(), |statement| statement.path.clone());
    let overruled = |state: State| {
        let derived = derive(parsed);
        if derived.state == state { String::new() } else { format!(", but {} outranks it", derived.status) }
    };
    match (parsed.schema.mapping, &parsed.decision) {
        (Some(mapping), Some(decision)) => {
            let line =
                mapped::deciding_line(parsed.custom, mapping).map(|line| format!(", line {line}")).unwrap_or_default();
            format!("{}{line}: {}{}", mapping.file, decision.clause, overruled(decision.statement.state))
        }
        (Some(mapping), None) if mapping.counters.is_some() => {
            format!("{}: counters, as no entry of states applies", mapping.file)
        }
        (Some(mapping), None) => {
            format!("the conventions, by {}, as no entry of states in {} applies", by_convention(), mapping.file)
        }
        (None, _) => format!("the conventions, by {}", by_convention()),
    }
}
