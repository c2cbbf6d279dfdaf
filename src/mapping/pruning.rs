//! Cuts a custom resource down to what the conventions and its mapping read, before it is kept for long.

use serde_json::Value;

use super::table::Mapping;
use crate::model::custom::Custom;
use crate::model::custom_spec::Spec;
use crate::text::diff::elided;
use crate::text::path::Step;

/// For each field directly under `spec` or `status`. Larger ones hold templates, inventories and logs.
const SPEC_FIELD_BYTES: usize = 256;
const STATUS_FIELD_BYTES: usize = 2048;
/// For all of those together.
const SECTION_BYTES: usize = 8192;
const TEXT_BYTES: usize = 512;
/// Under a spec field that is too large, only names and sizes are read, and only this far down.
const OUTLINE_DEPTH: usize = 2;
const OUTLINE_ENTRIES: usize = 64;

pub(crate) fn prune(custom: &mut Custom, mapping: Option<&Mapping>) {
    for condition in &mut custom.header.conditions.0 {
        clip(&mut condition.message);
    }
    let mapped = mapping.map(Mapping::paths).unwrap_or_default();
    let kept = |section: &str| -> Vec<&[Step]> {
        mapped.iter().filter(|(_, path)| path.starts_with(section)).map(|(_, path)| &path.0[1..]).collect()
    };
    let mut spec = custom.spec.to_value();
    prune_section("spec", &mut spec, &kept("spec"));
    custom.spec = Spec::from(&spec);
    prune_section("status", &mut custom.status, &kept("status"));
}

fn prune_section(name: &str, section: &mut Value, kept: &[&[Step]]) {
    let Value::Object(fields) = section else { return };
    let mut room = SECTION_BYTES;
    // Small fields first, so that no bulky one crowds out a phase or a counter.
    let mut fields: Vec<_> = fields.iter_mut().map(|(key, value)| (size(value), key, value)).collect();
    fields.sort_by_key(|(size, ..)| *size);
    for (size, key, value) in fields {
        let limit = if name == "spec" { SPEC_FIELD_BYTES } else { STATUS_FIELD_BYTES };
        let below = beneath(kept, key);
        if size <= limit.min(room) {
            room -= size;
        } else if name == "status" && key == "conditions" {
            clip_texts(value);
        } else if name == "spec" || !below.is_empty() {
            outline(value, &below, if name == "spec" { OUTLINE_DEPTH } else { 0 });
        } else if value.is_string() {
            clip_texts(value);
        } else {
            *value = elided(value);
        }
    }
}

/// The rest of those paths that go through `key`.
fn beneath<'a>(paths: &[&'a [Step]], key: &str) -> Vec<&'a [Step]> {
    let through = paths.iter().filter(|path| matches!(path.first(), Some(Step::Key(first)) if first == key));
    through.map(|path| &path[1..]).collect()
}

/// Keeps what `paths` lead to, and otherwise short values down to `depth`.
fn outline(value: &mut Value, paths: &[&[Step]], depth: usize) {
    let is_wanted_whole = paths.iter().any(|path| !matches!(path.first(), Some(Step::Key(_))));
    match value {
        _ if is_wanted_whole => clip_texts(value),
        Value::Object(fields) if !paths.is_empty() || (depth > 0 && fields.len() <= OUTLINE_ENTRIES) => {
            for (key, field) in fields {
                outline(field, &beneath(paths, key), depth.saturating_sub(1));
            }
        }
        Value::Array(entries) if depth > 0 && entries.len() <= OUTLINE_ENTRIES => {
            for entry in entries {
                outline(entry, &[], depth - 1);
            }
        }
        _ if size(value) > SPEC_FIELD_BYTES / 4 => *value = elided(value),
        _ => {}
    }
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
    text.truncate(text.floor_char_boundary(TEXT_BYTES));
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
