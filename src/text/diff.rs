//! What changed between two JSON values, and whether that means anything.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Map, Value};

use super::display::clipped;

/// Past this, a write has changed too much for the rest to matter.
const MAX_CHANGES: usize = 64;
const SHOWN_BYTES: usize = 60;
/// Keys that tell the entries of a list apart.
const LIST_KEYS: [&str; 2] = ["type", "name"];
/// Starts the text that stands in for a value too large to keep. The API server stores no such character in practice.
const ELIDED: char = '\0';

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ChangeKind {
    /// One time replaced another.
    Timestamp,
    /// The same entries or words, in another order.
    Order,
    Value,
}

#[derive(Debug)]
pub(crate) struct FieldChange<'a> {
    pub path: String,
    pub kind: ChangeKind,
    pub from: &'a Value,
    pub to: &'a Value,
}

/// The fields that differ, named from `root`.
pub(crate) fn changes<'a>(root: &str, old: &'a Value, new: &'a Value) -> Vec<FieldChange<'a>> {
    let mut found = Vec::new();
    compare(root.to_owned(), old, new, &mut found);
    found
}

fn compare<'a>(path: String, from: &'a Value, to: &'a Value, found: &mut Vec<FieldChange<'a>>) {
    if from == to || found.len() >= MAX_CHANGES {
        return;
    }
    let kind = match (from, to) {
        (Value::Object(old), Value::Object(new)) => return compare_maps(&path, old, new, found),
        (Value::Array(old), Value::Array(new)) => match compare_lists(&path, old, new, found) {
            Some(kind) => kind,
            None => return,
        },
        (Value::Number(_), Value::Number(_)) if names_a_time(&path) => ChangeKind::Timestamp,
        _ if meaning(from) != meaning(to) => ChangeKind::Value,
        (Value::String(text), _) if is_elided(from) || words(text).any(is_time) => ChangeKind::Timestamp,
        _ => ChangeKind::Order,
    };
    found.push(FieldChange { path, kind, from, to });
}

fn compare_maps<'a>(
    path: &str,
    old: &'a Map<String, Value>,
    new: &'a Map<String, Value>,
    found: &mut Vec<FieldChange<'a>>,
) {
    let added = new.keys().filter(|key| !old.contains_key(*key));
    for key in old.keys().chain(added) {
        let (from, to) = (old.get(key).unwrap_or(&Value::Null), new.get(key).unwrap_or(&Value::Null));
        if from != to {
            compare(format!("{path}.{key}"), from, to, found);
        }
    }
}

/// Compares entry by entry where it can, and returns how the list as a whole changed, if it did.
fn compare_lists<'a>(
    path: &str,
    old: &'a [Value],
    new: &'a [Value],
    found: &mut Vec<FieldChange<'a>>,
) -> Option<ChangeKind> {
    if let Some((key, old_names, new_names)) = shared_key(old, new) {
        let entry = |list: &'a [Value], names: &[&str], name| {
            names.iter().position(|it| *it == name).map_or(&Value::Null, |index| &list[index])
        };
        let added = new_names.iter().filter(|name| !old_names.contains(name));
        for name in old_names.iter().chain(added) {
            compare(
                format!("{path}[{key}={name}]"),
                entry(old, &old_names, *name),
                entry(new, &new_names, *name),
                found,
            );
        }
        let has_same_entries = old.len() == new.len() && new_names.iter().all(|name| old_names.contains(name));
        return (has_same_entries && old_names != new_names).then_some(ChangeKind::Order);
    }
    if old.len() != new.len() {
        return Some(ChangeKind::Value);
    }
    let is_in_step = old.iter().zip(new).all(|(from, to)| meaning(from) == meaning(to));
    if !is_in_step && unordered(old.iter().map(meaning)) == unordered(new.iter().map(meaning)) {
        return Some(ChangeKind::Order);
    }
    for (index, (from, to)) in old.iter().zip(new).enumerate() {
        compare(format!("{path}[{index}]"), from, to, found);
    }
    None
}

/// The key that names every entry of two short lists, with those names.
fn shared_key<'a>(old: &'a [Value], new: &'a [Value]) -> Option<(&'static str, Vec<&'a str>, Vec<&'a str>)> {
    if old.len().max(new.len()) > MAX_CHANGES {
        return None;
    }
    LIST_KEYS.into_iter().find_map(|key| Some((key, distinct_names(old, key)?, distinct_names(new, key)?)))
}

fn distinct_names<'a>(list: &'a [Value], key: &str) -> Option<Vec<&'a str>> {
    let names: Vec<_> = list.iter().map(|entry| entry[key].as_str()).collect::<Option<_>>()?;
    let repeats = names.iter().enumerate().any(|(index, name)| names[..index].contains(name));
    (!repeats).then_some(names)
}

/// A hash that ignores timestamps and order.
pub(crate) fn meaning(value: &Value) -> u64 {
    match value {
        Value::String(text) => match text.strip_prefix(ELIDED) {
            Some(hashes) => hashes.split(':').next().and_then(|it| it.parse().ok()).unwrap_or_default(),
            None => unordered(words(text).filter(|word| !is_time(word)).map(hash)),
        },
        Value::Array(entries) => hash(unordered(entries.iter().map(meaning))),
        Value::Object(fields) => unordered(fields.iter().map(|(key, value)| hash((key, meaning(value))))),
        scalar => hash(scalar),
    }
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn unordered(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.fold(1, u64::wrapping_add)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',', ';', '\n', '[', ']', '"']).filter(|word| !word.is_empty())
}

/// Whether it starts as an RFC 3339 time does.
fn is_time(word: &str) -> bool {
    matches!(word.as_bytes(), [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', ..])
}

fn names_a_time(path: &str) -> bool {
    ["Time", "Timestamp", "At"].iter().any(|ending| path.ends_with(ending))
}

/// A short stand-in that still tells whether, and how, the value changed.
#[cfg(feature = "cli")]
pub(crate) fn elided(value: &Value) -> Value {
    format!("{ELIDED}{}:{}", meaning(value), hash(value)).into()
}

pub(crate) fn is_elided(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with(ELIDED))
}

/// A value for a sentence. Lists and objects are never spelled out.
pub(crate) fn shown(value: &Value) -> String {
    match value {
        Value::Null => "absent".to_owned(),
        Value::String(_) if is_elided(value) => "set".to_owned(),
        Value::String(text) if text.is_empty() => "empty".to_owned(),
        Value::String(text) => clipped(text, SHOWN_BYTES),
        Value::Array(entries) if entries.len() == 1 => "1 entry".to_owned(),
        Value::Array(entries) => format!("{} entries", entries.len()),
        // A condition that comes or goes.
        Value::Object(fields) => fields.get("status").filter(|it| it.is_string()).map_or("set".to_owned(), shown),
        scalar => scalar.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::ChangeKind::{Order, Timestamp};
    use super::*;

    fn kinds(old: Value, new: Value) -> Vec<(String, ChangeKind)> {
        changes("s", &old, &new).into_iter().map(|change| (change.path, change.kind)).collect()
    }

    #[test]
    fn tells_times_and_order_from_values() {
        let (early, late) = ("2025-06-10T11:00:00Z", "2025-06-10T11:00:01Z");
        for (old, new, path, kind) in [
            (json!([{"type": "A", "at": early}]), json!([{"type": "A", "at": late}]), "s[type=A].at", Timestamp),
            (json!([{"type": "A"}, {"type": "B"}]), json!([{"type": "B"}, {"type": "A"}]), "s", Order),
            (json!([{"a": early}, {"b": 1}]), json!([{"b": 1}, {"a": late}]), "s", Order),
            (json!("missing a, b"), json!("missing b, a"), "s", Order),
            (json!(format!("synced at {early}")), json!(format!("synced at {late}")), "s", Timestamp),
            (json!({"end": null}), json!({"end": late}), "s.end", ChangeKind::Value),
            (json!([1, 2]), json!([1, 3]), "s[1]", ChangeKind::Value),
            (elided(&json!([early, 1])), elided(&json!([late, 1])), "s", Timestamp),
            (elided(&json!([early, 1])), elided(&json!([early, 2])), "s", ChangeKind::Value),
        ] {
            assert_eq!(kinds(old, new), [(path.to_owned(), kind)]);
        }
    }
}
