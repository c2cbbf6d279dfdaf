//! The fields of one write, in few words.

use super::Detail;
use crate::model::condition::split_path;
use crate::monitor::timeline::FieldChange;
use crate::text::diff::ChangeKind;
use crate::text::display::clipped;

/// About two lines.
const ROOM: usize = 140;
const VALUE_BYTES: usize = 40;

/// Whether nothing changed but timestamps and order.
pub(super) fn are_idle(changes: &[FieldChange]) -> bool {
    changes.iter().all(|change| change.kind != ChangeKind::Value)
}

pub(super) fn describe(changes: &[FieldChange], detail: Detail) -> String {
    if are_idle(changes) {
        return describe_idle(changes);
    }
    let mut values: Vec<_> = changes.iter().filter(|change| change.kind == ChangeKind::Value).collect();
    if detail == Detail::All {
        return Vec::from_iter(values.into_iter().map(in_full)).join(", ");
    }
    values.sort_by_key(|change| prominence(change));
    let mut phrases: Vec<String> = values.iter().filter_map(|change| in_brief(change, changes)).collect();
    let mut length = 0;
    let fitting = phrases.iter().take_while(|phrase| {
        length += phrase.chars().count() + 2;
        length <= ROOM
    });
    let left_out = phrases.split_off(fitting.count().max(1).min(phrases.len())).len();
    if left_out > 0 {
        phrases.push(format!("and {left_out} more"));
    }
    phrases.join(", ")
}

/// What stands near the top of a status sums up what is below it.
fn prominence(change: &FieldChange) -> usize {
    match change.path.as_str() {
        "status.phase" | "status.state" => 0,
        _ if split_path(&change.path).is_some() => 1,
        path => path.matches('.').count(),
    }
}

fn describe_idle(changes: &[FieldChange]) -> String {
    let mut fields = Vec::new();
    for change in changes {
        let name = change.path.rsplit('.').next().unwrap_or_default();
        let field = if change.kind == ChangeKind::Order { format!("the order of {name}") } else { name.into() };
        if !fields.contains(&field) {
            fields.push(field);
        }
    }
    format!("changed only {}", fields.join(", "))
}

fn in_full(change: &FieldChange) -> String {
    phrase(change.path.strip_prefix("status.").unwrap_or(&change.path), change, usize::MAX / 2)
}

/// `None` for a change that another of the same write speaks for.
fn in_brief(change: &FieldChange, all: &[FieldChange]) -> Option<String> {
    let Some((condition, field)) = split_path(&change.path) else {
        return Some(match change.path.as_str() {
            "metadata.generation" => format!("spec edited (generation {})", change.to),
            "metadata.deletionTimestamp" => "deletion requested".to_owned(),
            path => phrase(path.strip_prefix("status.").unwrap_or(path), change, VALUE_BYTES),
        });
    };
    let sibling = |field: &str| all.iter().find(|other| split_path(&other.path) == Some((condition, field)));
    match field {
        "" if change.from == "absent" => Some(format!("{condition}={}", without_reason_if_true(&change.to))),
        "" => Some(format!("{condition} removed")),
        "status" => {
            let reason = sibling("reason").filter(|reason| !["absent", "empty"].contains(&reason.to.as_str()));
            let reason = reason.map(|reason| format!(" ({})", reason.to)).unwrap_or_default();
            Some(format!("{condition} {} → {}{reason}", change.from, change.to))
        }
        _ if sibling("status").is_some() => None,
        "message" if sibling("reason").is_some() => None,
        _ => Some(phrase(&format!("{condition}.{field}"), change, VALUE_BYTES)),
    }
}

/// `True (AllReady)` says no more than `True`.
fn without_reason_if_true(value: &str) -> &str {
    if value.starts_with("True (") { "True" } else { value }
}

fn phrase(name: &str, change: &FieldChange, value_bytes: usize) -> String {
    let (from, to) = (clipped(&change.from, value_bytes), clipped(&change.to, value_bytes));
    match (from.as_str(), to.as_str()) {
        _ if change.is_hidden() || from == to => format!("{name} changed"),
        ("absent" | "empty", "set") => format!("{name} set"),
        ("absent" | "empty", _) => format!("{name}={to}"),
        (_, "absent") => format!("{name} removed"),
        _ => format!("{name} {from} → {to}"),
    }
}
