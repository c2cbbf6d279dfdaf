//! The fields that a write changed, with those values that are safe to show.

use std::cmp::Ordering;

use serde::Serialize;
use serde_json::Value;

use crate::model::object::{Body, Object};
use crate::text::diff::{self, ChangeKind};
use crate::text::display::clipped;
use crate::text::secrets::{HIDDEN, is_secret};

const VALUE_BYTES: usize = 160;
const PATH_BYTES: usize = 200;

#[derive(Clone, Serialize)]
pub(crate) struct FieldChange {
    pub path: String,
    pub kind: ChangeKind,
    /// As text. Lists and objects are never spelled out.
    pub from: String,
    pub to: String,
    /// For two numbers, how the new one compares with the old.
    #[serde(skip)]
    pub(super) trend: Option<Ordering>,
}

impl FieldChange {
    fn of(change: &diff::FieldChange<'_>, shows_text: bool) -> Self {
        let text = |value: &Value| {
            let is_hidden = (value.is_string() && !shows_text) || is_secret(&change.path, value);
            if is_hidden { HIDDEN.to_owned() } else { shown(value) }
        };
        let numbers = change.to.as_f64().zip(change.from.as_f64());
        Self {
            path: clipped(&change.path, PATH_BYTES),
            kind: change.kind,
            from: text(change.from),
            to: text(change.to),
            trend: numbers.and_then(|(to, from)| to.partial_cmp(&from)),
        }
    }

    pub fn is_hidden(&self) -> bool {
        self.from == HIDDEN && self.to == HIDDEN
    }
}

pub(super) fn changes(old: &Object, new: &Object) -> Vec<FieldChange> {
    let is_custom = matches!(new.body(), Body::Custom(_));
    let (old_spec, new_spec) = (spec(old), spec(new));
    // Without a status subresource, every write raises the generation.
    let shows_generation = !is_custom || old_spec != new_spec;
    let (old_meta, new_meta) = (metadata(old, shows_generation), metadata(new, shows_generation));
    let (old_status, new_status) = (old.status_json(), new.status_json());

    let mut changes = Vec::new();
    for change in diff::changes("metadata", &old_meta, &new_meta) {
        changes.push(FieldChange::of(&change, true));
    }
    for change in diff::changes("spec", &old_spec, &new_spec) {
        // Any text in the spec of an unknown kind may be a secret.
        changes.push(FieldChange::of(&change, !is_custom || change.path.ends_with(".image")));
    }
    let nothing = Value::Object(serde_json::Map::new());
    let old_status = if old_status.is_null() { &nothing } else { &*old_status };
    let new_status = if new_status.is_null() { &nothing } else { &*new_status };
    for change in diff::changes("status", old_status, new_status) {
        changes.push(FieldChange::of(&change, true));
    }
    changes
}

fn metadata(object: &Object, with_generation: bool) -> Value {
    let meta = &object.header().meta;
    let mut fields = serde_json::json!({"deletionTimestamp": meta.deletion_timestamp});
    if with_generation {
        fields["generation"] = meta.generation.into();
    }
    fields
}

/// The spec as far as it is read.
fn spec(object: &Object) -> Value {
    let spec = match object.body() {
        Body::Custom(custom) => Ok(custom.spec.to_value()),
        Body::Pod(pod) => Ok(serde_json::json!({
            "nodeName": pod.spec.node_name,
            "schedulingGates": pod.spec.scheduling_gates,
        })),
        Body::Deployment(deployment) => serde_json::to_value(&deployment.spec),
        Body::ReplicaSet(set) => serde_json::to_value(&set.spec),
        Body::StatefulSet(set) => serde_json::to_value(&set.spec),
        Body::DaemonSet(set) => serde_json::to_value(&set.spec),
        Body::Job(job) => serde_json::to_value(&job.spec),
        Body::CronJob(cron_job) => serde_json::to_value(&cron_job.spec),
        Body::LeaderWorkerSet(set) => serde_json::to_value(&set.spec),
        Body::Endpoints(_) | Body::Definition(_) | Body::Other(_) => Ok(Value::Null),
    };
    spec.unwrap_or_default()
}

fn shown(value: &Value) -> String {
    let word = |key: &str| value[key].as_str().filter(|word| !word.is_empty());
    match (value, word("status").or(word("phase")), word("reason")) {
        (Value::String(text), ..) if !text.is_empty() => clipped(text, VALUE_BYTES),
        // A condition, or the state of a container or of some part, that comes or goes.
        (_, Some(status), Some(reason)) => clipped(&format!("{status} ({reason})"), VALUE_BYTES),
        (_, Some(word), None) | (_, None, Some(word)) => clipped(word, VALUE_BYTES),
        _ => diff::shown(value),
    }
}

/// The field manager that made this version, if only one can have.
pub(super) fn manager(old: Option<&Object>, new: &Object) -> Option<String> {
    let entries = &new.header().meta.managed_fields;
    let mut candidates: Vec<_> = match old {
        Some(old) => entries.iter().filter(|entry| !old.header().meta.managed_fields.contains(entry)).collect(),
        None => entries.iter().collect(),
    };
    // A second write within one second leaves the entries as they were.
    if candidates.is_empty() && old.is_some_and(|old| !old.has_same_status(new)) {
        return new.header().last_status_manager(None).map(str::to_owned);
    }
    candidates.dedup_by_key(|entry| &entry.manager);
    match candidates[..] {
        [only] => Some(only.manager.to_string()),
        _ => None,
    }
}
