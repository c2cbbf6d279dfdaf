//! What objects of every kind share: identity, metadata, conditions and the observed generation.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::condition::Conditions;
use super::time::Time;

#[derive(Clone)]
pub(crate) struct Header {
    pub api_version: String,
    pub kind: String,
    pub meta: Meta,
    pub conditions: Conditions,
    pub observed_generation: Option<i64>,
    /// False for a manifest, which has no `status` key.
    pub has_status: bool,
}

views! {
    struct Meta {
        name: String,
        generate_name: String,
        namespace: String,
        uid: String,
        resource_version: Value,
        generation: Option<i64>,
        creation_timestamp: Option<Time>,
        deletion_timestamp: Option<Time>,
        labels: BTreeMap<String, Value>,
        annotations: Annotations,
        owner_references: Vec<OwnerReference>,
        managed_fields: Vec<ManagedFields>,
    }

    /// The others are dropped unread: the last applied configuration holds environment values.
    struct Annotations {
        #[serde(rename = "statuslint/ignore")]
        ignore: Value,
        #[serde(rename = "kubernetes.io/config.mirror")]
        mirror: Option<IgnoredAny>,
    }

    struct OwnerReference {
        controller: bool,
    }

    struct ManagedFields {
        manager: String,
        subresource: String,
        time: Option<Time>,
    }
}

/// The text of a label or annotation. Hand-written YAML often leaves numbers and booleans unquoted.
pub(crate) fn scalar_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => String::new(),
    }
}

/// `apps` for `apps/v1`, and nothing for `v1`.
pub(crate) fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl Header {
    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    pub fn is_deleting(&self) -> bool {
        self.meta.deletion_timestamp.is_some()
    }

    /// Whether the status is known to describe the present spec.
    pub fn is_current(&self) -> bool {
        self.observed_generation.is_some() && self.observed_generation == self.meta.generation
    }

    /// Whether the spec is still the one that the object was created with.
    pub fn is_unedited(&self) -> bool {
        self.meta.generation == Some(1)
    }

    pub fn has_controller(&self) -> bool {
        self.meta.owner_references.iter().any(|owner| owner.controller)
    }

    fn status_managers(&self) -> impl Iterator<Item = &ManagedFields> {
        self.meta.managed_fields.iter().filter(|entry| entry.subresource == "status")
    }

    /// When the API server last stored a change to the status.
    pub fn status_written(&self) -> Option<Time> {
        self.status_managers().filter_map(|entry| entry.time).max()
    }

    /// The field manager of the status, if it has only one: with several, the last need not be the one at fault.
    pub fn sole_status_manager(&self) -> Option<&str> {
        let mut managers = self.status_managers().map(|entry| entry.manager.as_str());
        managers.next().filter(|first| !first.is_empty() && managers.all(|other| other == *first))
    }
}
