//! Cuts a custom resource down to what the conventions and its mapping read, before it is kept for long. Its state and
//! findings stay the same. What is dropped leaves a digest behind, so that a change to it is still seen.

use serde_json::{Map, Value, json};

use super::conventions::{
    EXPLANATIONS, MAX_PARTS, SELECTOR_FIELDS, WORD_FIELDS, asks_for_pause, holds_parts, is_blank, name_lists,
    read_part, references_in,
};
use super::table::Mapping;
use crate::model::custom::Custom;
use crate::model::custom_spec::Spec;
use crate::text::diff::elided;
use crate::text::path::Step;

/// A field directly under `spec` or `status` is kept whole up to this size. Larger ones hold templates, inventories
/// and logs.
const SPEC_FIELD_BYTES: usize = 256;
const STATUS_FIELD_BYTES: usize = 2048;
/// For all fields of a section that are kept whole.
const SECTION_BYTES: usize = 8192;
/// A CRD can name any nested field as a printer column or as its scale, and may be seen after its objects. So numbers,
/// flags and words are kept in this many levels of nested maps.
const MAX_NESTING: usize = 3;
const WORD_BYTES: usize = 64;
/// The keys that are kept in any nested map, beside words and their explanations.
const NESTED_KEYS: [&str; 3] = ["replicas", "spec", "containers"];
/// The key of the digest of what was dropped from a map.
const DROPPED: &str = "(other fields)";

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Spec,
    Status,
}

/// The paths that a mapping reads, from some value down.
type Paths<'a> = [&'a [Step]];

pub(crate) fn prune(custom: &mut Custom, mapping: Option<&Mapping>) {
    for condition in &mut custom.header.conditions.0 {
        clip(&mut condition.message);
    }
    let mapped = mapping.map(Mapping::paths).unwrap_or_default();
    let mapped = Vec::from_iter(mapped.iter().map(|(_, path)| &path.0[..]));
    let mut spec = custom.spec.to_value();
    Section::Spec.prune(&mut spec, &beneath(&mapped, "spec"));
    custom.spec = Spec::from(&spec);
    Section::Status.prune(&mut custom.status, &beneath(&mapped, "status"));
}

impl Section {
    fn prune(self, section: &mut Value, mapped: &Paths<'_>) {
        let Value::Object(fields) = section else { return };
        let limit = if self == Self::Spec { SPEC_FIELD_BYTES } else { STATUS_FIELD_BYTES };
        let mut room = SECTION_BYTES;
        // Small fields first, so that as many as can be are kept whole.
        let mut fields: Vec<_> = fields.iter_mut().map(|(key, value)| (size(value), key, value)).collect();
        fields.sort_by_key(|(bytes, ..)| *bytes);
        for (bytes, key, value) in fields {
            let mapped = beneath(mapped, key);
            if bytes <= limit.min(room) {
                room -= bytes;
            } else if is_read_whole(&mapped) || self.is_read_by_convention(key, value) {
                clip_texts(value);
            } else {
                self.prune_field(key, value, &mapped);
            }
        }
    }

    fn is_read_by_convention(self, key: &str, value: &Value) -> bool {
        let names_members = self == Self::Status && !name_lists(key, value).is_empty();
        self.holds_conditions(key) || may_hold_link(key, value) || names_members
    }

    fn holds_conditions(self, key: &str) -> bool {
        self == Self::Status && key == "conditions"
    }

    /// The parts of a status are read one by one, and the lists of a spec for the names of those parts.
    fn prune_field(self, key: &str, value: &mut Value, mapped: &Paths<'_>) {
        let has_parts = holds_parts(key, value);
        match value {
            Value::Array(parts) if has_parts && parts.iter().any(Value::is_object) => {
                parts.iter_mut().for_each(|part| self.prune_part(part, &[]));
            }
            Value::Object(parts) if has_parts && self == Self::Status => {
                parts.iter_mut().for_each(|(name, part)| self.prune_part(part, &beneath(mapped, name)));
            }
            _ => self.prune_nested(value, mapped, MAX_NESTING),
        }
    }

    /// A part is read as a whole status is, so each of its fields stays.
    fn prune_part(self, part: &mut Value, mapped: &Paths<'_>) {
        match part {
            Value::Object(fields) if !is_read_whole(mapped) => {
                for (key, field) in fields {
                    if self.holds_conditions(key) {
                        clip_texts(field);
                    } else {
                        self.prune_nested(field, &beneath(mapped, key), MAX_NESTING - 1);
                    }
                }
            }
            _ => self.prune_nested(part, mapped, 0),
        }
    }

    /// Keeps short values, what `mapped` leads to, and what can be read in `levels` levels of maps.
    fn prune_nested(self, value: &mut Value, mapped: &Paths<'_>, levels: usize) {
        if is_read_whole(mapped) {
            return clip_texts(value);
        }
        if size(value) <= WORD_BYTES || is_blank(value) {
            return;
        }
        match value {
            Value::String(text) if self == Self::Status => clip(text),
            Value::String(name) if name.len() <= SPEC_FIELD_BYTES => {}
            Value::Object(fields) if levels > 0 || !mapped.is_empty() => {
                let is_inventory = fields.len() > MAX_PARTS;
                let mut dropped = Map::new();
                for (key, mut field) in std::mem::take(fields) {
                    let mapped = beneath(mapped, &key);
                    if !mapped.is_empty() || is_known_key(&key) || (!is_inventory && self.may_be_named_by_crd(&field)) {
                        self.prune_nested(&mut field, &mapped, levels.saturating_sub(1));
                        fields.insert(key, field);
                    } else {
                        dropped.insert(key, field);
                    }
                }
                if !dropped.is_empty() {
                    fields.insert(DROPPED.to_owned(), digest(&dropped.into()));
                }
            }
            _ => *value = digest(value),
        }
    }

    fn may_be_named_by_crd(self, value: &Value) -> bool {
        match value {
            Value::Number(_) | Value::Object(_) => true,
            Value::Bool(_) => self == Self::Status,
            Value::String(word) => self == Self::Status && word.len() <= WORD_BYTES,
            Value::Null | Value::Array(_) => false,
        }
    }
}

fn may_hold_link(key: &str, value: &Value) -> bool {
    SELECTOR_FIELDS.contains(&key) || !references_in(value).is_empty()
}

fn is_known_key(key: &str) -> bool {
    [&WORD_FIELDS[..], &EXPLANATIONS, &NESTED_KEYS, &SELECTOR_FIELDS].iter().any(|keys| keys.contains(&key))
}

/// Whether one of the paths ends here, or picks among the entries of a list.
fn is_read_whole(paths: &Paths<'_>) -> bool {
    paths.iter().any(|path| !matches!(path.first(), Some(Step::Key(_))))
}

/// The stand-in for a value that is dropped. A request for a pause counts at any depth, so it keeps that too.
fn digest(value: &Value) -> Value {
    if asks_for_pause(value) { json!({DROPPED: elided(value), "paused": true}) } else { elided(value) }
}

/// The rest of those paths that go through `key`.
fn beneath<'a>(paths: &Paths<'a>, key: &str) -> Vec<&'a [Step]> {
    let through = paths.iter().filter(|path| matches!(path.first(), Some(Step::Key(first)) if first == key));
    through.map(|path| &path[1..]).collect()
}

fn clip_texts(value: &mut Value) {
    match value {
        Value::String(text) => clip(text),
        Value::Array(entries) => entries.iter_mut().for_each(clip_texts),
        Value::Object(fields) => fields.values_mut().for_each(clip_texts),
        _ => {}
    }
}

fn clip(text: &mut String) {
    text.truncate(read_part(text).len());
}

/// About its length as JSON.
fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 2,
        Value::Array(entries) => 2 + entries.iter().map(size).sum::<usize>(),
        Value::Object(fields) => 2 + fields.iter().map(|(key, value)| key.len() + 4 + size(value)).sum::<usize>(),
        _ => 4,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_read_takes_no_room_however_large_it_is() {
        let list: Value = (0..5000).map(|index| json!({"name": index, "phase": "Ready"})).collect();
        let map: Value = (0..5000).map(|index| (index.to_string(), json!({"phase": "Ready"}))).collect();
        let bulk = json!({"list": list, "map": map, "log": "x".repeat(100_000)});
        for section in [Section::Spec, Section::Status] {
            let mut fields = bulk.clone();
            fields["nested"] = bulk.clone();
            fields["shards"] = json!([bulk, bulk]);
            section.prune(&mut fields, &[]);
            assert!(size(&fields) < 4096, "{fields}");
        }
    }
}
