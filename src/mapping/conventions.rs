//! Where a custom resource is read without a mapping. The readers and pruning both go by this, so that pruning keeps
//! all that is read.

use serde_json::Value;

use super::vocabulary;

/// Past this, a list is an inventory, and one odd entry says little about the whole.
pub(crate) const MAX_PARTS: usize = 64;
/// How much of a text is read. It is more than any message quotes.
const MAX_TEXT_BYTES: usize = 600;
/// The fields that hold a word for the whole.
pub(crate) const WORD_FIELDS: [&str; 7] =
    ["phase", "stage", "state", "status", "health", "printableStatus", "compliant"];
/// The fields that explain a word beside them.
pub(crate) const EXPLANATIONS: [&str; 8] =
    ["message", "reason", "phaseReason", "statusMessage", "error", "errorMessage", "failureMessage", "failureReason"];
/// The fields that hold the selector of its pods.
pub(crate) const SELECTOR_FIELDS: [&str; 2] = ["selector", "labelSelector"];
/// A longer list of references is an inventory or a history, and no list of what is needed.
const MAX_REFERENCES: usize = 8;
const MAX_REFERENCE_FIELDS: usize = 10;
/// The longest name that a pod can have.
const MAX_NAME_BYTES: usize = 253;
/// Lists whose names hold these are about the past, or are read elsewhere.
const NOT_PARTS: [&str; 12] = [
    "condition",
    "history",
    "event",
    "last",
    "prev",
    "old",
    "retries",
    "attempt",
    "revision",
    "backup",
    "transition",
    "pending",
];

/// Whether the field `name` of a status reports on shards, tasks, listeners or members one by one.
pub(crate) fn holds_parts(name: &str, value: &Value) -> bool {
    let has_the_shape = match value {
        Value::Array(entries) => entries.len() <= MAX_PARTS,
        // A map of like things, which a struct with fields of its own is not.
        Value::Object(entries) => entries.len() <= MAX_PARTS && entries.values().all(Value::is_object),
        _ => false,
    };
    if !has_the_shape {
        return false;
    }
    let name = name.to_lowercase();
    !NOT_PARTS.iter().any(|word| name.contains(word))
}

/// The references that a field directly under `spec` or `status` holds: itself, its entries, or none.
pub(crate) fn references_in(value: &Value) -> &[Value] {
    let is_reference = |entry: &Value| {
        let fields = entry.as_object().filter(|fields| fields.len() <= MAX_REFERENCE_FIELDS);
        entry["name"].is_string()
            && entry["kind"].is_string()
            && fields.is_some_and(|fields| fields.values().all(|field| !field.is_object() && !field.is_array()))
    };
    let entries = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    if entries.len() <= MAX_REFERENCES && entries.iter().all(is_reference) { entries } else { &[] }
}

/// The lists of names that a field of a status holds, each with its key: the field itself, as in `readyMembers: [db-0]`,
/// or those in it, as in `members: {ready: [db-0]}`.
pub(crate) fn name_lists<'a>(key: &'a str, value: &'a Value) -> Vec<(&'a str, &'a [Value])> {
    let names = |(key, value): (&'a str, &'a Value)| {
        let entries = value.as_array().filter(|entries| entries.len() <= MAX_PARTS)?;
        entries
            .iter()
            .all(|entry| entry.as_str().is_some_and(|name| name.len() <= MAX_NAME_BYTES))
            .then_some((key, &entries[..]))
    };
    match value {
        Value::Object(fields) if fields.len() <= MAX_REFERENCES && fields.values().all(|it| !it.is_object()) => {
            let lists = Vec::from_iter(fields.iter().filter_map(|(key, value)| names((key, value))));
            let arrays = fields.values().filter(|field| field.is_array()).count();
            if lists.len() == arrays { lists } else { Vec::new() }
        }
        _ => Vec::from_iter(names((key, value))),
    }
}

/// The start of a text, as far as it is read.
pub(crate) fn read_part(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

/// Whether it holds nothing but the zero values that a CRD's defaults leave.
pub(crate) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_i64().is_some_and(|number| number <= 0),
        Value::String(text) => text.is_empty(),
        Value::Array(entries) => entries.is_empty(),
        Value::Object(fields) => fields.values().all(is_blank),
    }
}

pub(crate) fn names_a_pause(text: &str) -> bool {
    vocabulary::words(text).iter().any(|word| word.starts_with("pause") || word.starts_with("suspend"))
}

/// Whether any field below is named for a pause, and is not switched off.
pub(crate) fn asks_for_pause(value: &Value) -> bool {
    let is_set = |value: &Value| !value.is_null() && *value != false;
    match value {
        Value::Object(fields) => fields.iter().any(|(key, value)| {
            (is_set(value) && names_a_pause(key) && !key.starts_with("suspended")) || asks_for_pause(value)
        }),
        Value::Array(entries) => entries.iter().any(asks_for_pause),
        _ => false,
    }
}
