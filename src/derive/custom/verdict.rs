//! The state that a custom resource's own status comes down to.

use serde_json::Value;

use super::reading::Reading;
use super::signal::{MESSAGE_BYTES, Reader, Signal, deciding};
use super::{conflicts, degraded, mapped};
use crate::derive::Derived;
use crate::derive::freshness::Freshness;
use crate::derive::reason::Reason;
use crate::model::header::Header;
use crate::model::state::State;
use crate::text::diff::is_elided;
use crate::text::display::clipped;

pub(crate) fn derive(reading: &Reading<'_>) -> Derived {
    let custom = reading.custom;
    let stated = stated(reading);
    let Some(paths) = reading.contract.mapping.and_then(|it| it.counters.as_ref()).filter(|_| custom.has_status) else {
        return stated.unwrap_or_else(|| guessed(reading));
    };
    let tally = match mapped::tally(custom, paths, !reading.is_behind()) {
        Ok(tally) => tally,
        Err(path) => return Derived::new(State::Unknown, "Unknown", format!("{path} is not a whole number")),
    };
    // Counters can take readiness away, but never give it against the status's own word.
    let by_counters = tally.verdict(custom, None);
    match stated {
        Some(stated) if stated.state != State::Ready || reading.decision.is_some() => {
            Derived { replicas: by_counters.replicas, ..stated }
        }
        _ => by_counters,
    }
}

/// What the spec, the conditions and the words say, if anything.
fn stated(reading: &Reading<'_>) -> Option<Derived> {
    if reading.custom.is_deleting() {
        return Some(Derived::terminating());
    }
    if let Some(failure) = degraded::against_success(reading) {
        return Some(failure);
    }
    if let Some(outcome) = reading.outcome() {
        let state = if outcome.state == State::NotReady { State::Failed } else { outcome.state };
        return Some(Derived { state, ..quoted(reading, outcome) });
    }
    let deciding = reading.deciding();
    let is_suspended = deciding.is_some_and(|signal| signal.state == State::Suspended);
    let has_mapped_end =
        reading.decision.as_ref().is_some_and(|it| it.signal.state == State::Failed && reading.runs_to_completion);
    if let Some(request) = reading.pause_request().filter(|_| !is_suspended && !has_mapped_end) {
        return Some(Derived::new(State::Suspended, "Suspended", request));
    }
    let is_owed = reading.contract.mapping.is_some_and(|mapping| mapping.unreported.is_some());
    if is_owed && reading.is_unreported() {
        let why = "its controller has not yet written its status";
        return Some(Derived::new(State::Progressing, "Unobserved", why).because(Reason::Unobserved));
    }
    if let Freshness::Behind { observed, generation } = reading.freshness
        && reading.is_behind()
        && !is_suspended
        && !deciding.is_some_and(|signal| explains_lag(reading, signal))
    {
        let why = format!("its controller has reported on generation {observed}, and the spec is at {generation}");
        return Some(if observed > 0 {
            Derived::new(State::Progressing, "Unobserved", why).because(Reason::GenerationBehind)
        } else {
            Derived::unobserved()
        });
    }
    let signal = deciding?;
    if signal.state == State::Ready
        && let Some(evidence) = conflict(reading)
    {
        return Some(Derived::new(State::NotReady, "Inconsistent", format!("{}, but {evidence}", signal.statement())));
    }
    Some(degraded::against_readiness(reading, signal).unwrap_or_else(|| quoted(reading, signal)))
}

/// Some controllers advance the observed generation only after a pass that went well.
fn explains_lag(reading: &Reading<'_>, signal: &Signal) -> bool {
    let has_never_worked = matches!(reading.freshness, Freshness::Behind { observed, .. } if observed <= 0);
    let follows_edit = signal.since.zip(reading.custom.last_edit()).is_some_and(|(since, edit)| since >= edit);
    signal.meaning.is_bad() && (has_never_worked || follows_edit)
}

fn conflict(reading: &Reading<'_>) -> Option<String> {
    let of_conventions = conflicts::by_field(reading).or_else(|| conflicts::by_part(reading));
    conflicts::by_mapping(reading, None).or(of_conventions.map(|conflict| conflict.evidence))
}

fn quoted(reading: &Reading<'_>, signal: &Signal) -> Derived {
    let statement = match &reading.decision {
        Some(decision) => decision.statement.clone(),
        None => signal.statement(),
    };
    signal.verdict(&statement)
}

/// For a status without a word for the whole: its counters, its parts, its times, or an error.
fn guessed(reading: &Reading<'_>) -> Derived {
    let status = &reading.custom.status;
    if let Some(error) = ["error", "errorMessage", "errorDescription", "errMsg", "failureMessage"]
        .iter()
        .find_map(|key| status[key].as_str().filter(|text| !text.is_empty() && !is_elided(&status[key])))
    {
        return Derived::new(State::NotReady, "Error", clipped(error, MESSAGE_BYTES));
    }
    if let Some((serving, wanted)) = reading.counts.serving().zip(reading.counts.wanted()) {
        let summary = format!("{} is {} of {}", serving.name(), serving.value, wanted.value);
        let is_updating = reading.counts.updated.as_ref().is_some_and(|updated| updated.value < wanted.value);
        return match (is_updating, serving.value < wanted.value) {
            (true, _) => Derived::new(State::Progressing, "RollingOut", summary),
            (false, true) => Derived::new(State::NotReady, "NotReady", summary).because(Reason::Unready),
            (false, false) => Derived::new(State::Ready, "Available", summary),
        };
    }
    if let Some(verdict) = degraded::of_parts(reading).or_else(|| all_parts_work(reading)) {
        return verdict;
    }
    if reading.is_unreported() {
        return Derived::no_status();
    }
    Derived::new(State::Unknown, "Unknown", "nothing in its status names a state, and no mapping does")
}

/// The end of one part is not that of the whole, and a part that says nothing may be the one that is down.
fn all_parts_work(reading: &Reading<'_>) -> Option<Derived> {
    let first = reading.parts.iter().find(|part| part.signal.is_some() || part.counts.serving().is_some())?;
    let mut siblings = reading.parts.iter().filter(|part| part.list == first.list);
    let Some(signal) = &first.signal else {
        let is_counted = siblings.all(|part| part.counts.serving().is_some() && part.counts.wanted().is_some());
        let why = format!("all replicas in {} are ready", first.list);
        return is_counted.then(|| Derived::new(State::Ready, "Available", why));
    };
    let speaks_for_whole = signal.state != State::Succeeded || reading.runs_to_completion;
    (speaks_for_whole && siblings.all(|part| part.signal.is_some())).then(|| first.verdict(signal))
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
    let signals = reader.signals();
    let signal = deciding(&signals)?;
    // A node that has stopped reporting is not on its way anywhere.
    let state = if signal.value == "Unknown" { State::NotReady } else { signal.state };
    Some(Derived { state, ..signal.verdict(&signal.statement()) })
}

/// What decided the state, for the author of a mapping.
#[cfg(feature = "cli")]
pub(crate) fn basis(reading: &Reading<'_>) -> String {
    let by_convention = || reading.deciding().map_or("no condition or word".to_owned(), |signal| signal.path.clone());
    let overruled = |state: State| {
        let derived = derive(reading);
        if derived.state == state { String::new() } else { format!(", but {} outranks it", derived.status) }
    };
    match (reading.contract.mapping, &reading.decision) {
        (Some(mapping), Some(decision)) => {
            let line =
                mapped::deciding_line(reading.custom, mapping).map(|line| format!(", line {line}")).unwrap_or_default();
            format!("{}{line}: {}{}", mapping.file, decision.statement, overruled(decision.signal.state))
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
