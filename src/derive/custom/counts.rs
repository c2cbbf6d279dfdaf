//! The counters of a status, found by a mapping, by the CRD's scale subresource, or by their names.

use serde_json::Value;

use crate::mapping::{KindSchema, MappedPath};
use crate::model::custom::Custom;
use crate::text::path::FieldPath;

/// What operators count that also runs as pods.
const UNITS: [&str; 4] = ["Replicas", "Instances", "Pods", "Members"];

#[derive(Clone, Debug)]
pub(crate) struct Count {
    pub path: String,
    pub value: i64,
}

impl Count {
    /// The path without `status.`, as a sentence names it.
    pub fn name(&self) -> &str {
        self.path.strip_prefix("status.").unwrap_or(&self.path)
    }
}

/// The counters that the object shows. An absent one may be zero, or a field that the kind does not have.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counts {
    pub desired: Option<Count>,
    pub total: Option<Count>,
    pub ready: Option<Count>,
    pub available: Option<Count>,
    pub updated: Option<Count>,
    pub most: Option<Count>,
}

impl Counts {
    pub(super) fn of(custom: &Custom, schema: KindSchema<'_>) -> Self {
        let mut counts = Self::by_name("status", &custom.status);
        let unit = counts.serving().and_then(|count| UNITS.into_iter().find(|unit| count.path.ends_with(unit)));
        // `readyWorkerReplicas` counts only some of `spec.replicas`.
        if counts.serving().is_none_or(|count| is_unqualified(count.name())) {
            let keys = [unit.unwrap_or("Replicas").to_lowercase(), "replicas".to_owned(), "size".to_owned()];
            let in_spec = |key: &String| Some(Count { value: custom.spec[key].as_i64()?, path: format!("spec.{key}") });
            counts.desired = keys.iter().find_map(in_spec).or(counts.desired);
        }
        if let Some(definition) = schema.definition {
            let read = |path: &str| {
                let path: FieldPath = path.trim_start_matches('.').parse().ok()?;
                Some(Count { value: custom.get(&path)?.as_i64()?, path: path.to_string() })
            };
            if let Some(scale) = &definition.subresources.scale {
                counts.desired = read(&scale.spec_replicas_path).or(counts.desired);
                counts.total = counts.total.or(read(&scale.status_replicas_path));
            }
            // The CRD has the field, so an absent one is Go's omitted zero.
            if counts.serving().is_none()
                && counts.total.is_some()
                && definition.status_field("readyReplicas").is_some()
            {
                counts.ready = Some(Count { path: "status.readyReplicas".to_owned(), value: 0 });
            }
        }
        if let Some(paths) = schema.mapping.and_then(|mapping| mapping.counters.as_ref()) {
            let read = |path: &MappedPath| {
                let value = custom.get(path).map_or(Some(path.is_in_spec().into()), Value::as_i64)?;
                Some(Count { path: path.to_string(), value })
            };
            (counts.desired, counts.total, counts.ready) =
                (read(&paths.desired), read(&paths.created), read(&paths.ready));
            (counts.available, counts.updated) =
                (paths.available.as_ref().and_then(read), paths.updated.as_ref().and_then(read));
        }
        counts
    }

    /// The counters directly in `fields`, which stands at `root`.
    pub(super) fn by_name(root: &str, fields: &Value) -> Self {
        let numbers = || fields.as_object().into_iter().flatten().filter(|(_, value)| value.is_i64());
        let (ready_of_fraction, total_of_fraction) = fraction(root, fields).unzip();
        if numbers().next().is_none() {
            return Self { ready: ready_of_fraction, total: total_of_fraction, ..Self::default() };
        }
        let units =
            numbers().filter_map(|(key, _)| key.strip_prefix("ready").or_else(|| key.strip_prefix("available")));
        let unit = units.filter(|unit| UNITS.iter().any(|known| unit.ends_with(known))).min_by_key(|unit| unit.len());
        let unit = unit.unwrap_or("Replicas");
        let with_prefix = |prefix: &str| {
            let (key, _) = numbers().find(|(key, _)| key.strip_prefix(prefix) == Some(unit))?;
            count_at(root, fields, key)
        };
        let plain = unit[..1].to_lowercase() + &unit[1..];
        Self {
            desired: with_prefix("desired"),
            total: count_at(root, fields, &plain)
                .or_else(|| with_prefix("total"))
                .or_else(|| with_prefix("matched"))
                .or(total_of_fraction),
            ready: with_prefix("ready").or(ready_of_fraction),
            available: with_prefix("available"),
            updated: with_prefix("updated"),
            most: with_prefix("max"),
        }
    }

    /// How many work.
    pub fn serving(&self) -> Option<&Count> {
        self.ready.as_ref().or(self.available.as_ref())
    }

    /// How many should.
    pub fn wanted(&self) -> Option<&Count> {
        self.desired.as_ref().or(self.total.as_ref())
    }
}

/// A field for kubectl's READY column, such as `ready: 2/3`.
fn fraction(root: &str, fields: &Value) -> Option<(Count, Count)> {
    let is_named = |key: &str| key.starts_with("ready") || key.ends_with("Ready") || key == "available";
    let mut named = fields.as_object()?.iter().filter(|(key, _)| is_named(key));
    named.find_map(|(key, value)| {
        let (ready, total) = value.as_str()?.split_once('/')?;
        let count = |text: &str| Some(Count { value: text.parse().ok()?, path: format!("{root}.{key}") });
        count(ready).zip(count(total))
    })
}

fn is_unqualified(name: &str) -> bool {
    UNITS.contains(&name.trim_start_matches(char::is_lowercase))
}

fn count_at(root: &str, fields: &Value, key: &str) -> Option<Count> {
    Some(Count { value: fields[key].as_i64()?, path: format!("{root}.{key}") })
}
