//! A custom resource, or a built-in kind without rules of its own. Its schema is unknown, so a field of an unexpected
//! type is absent, not an error.

use std::io;

use borsh::{BorshDeserialize, BorshSerialize};
use serde_json::Value;

use super::condition::{Condition, Conditions};
use super::custom_spec::Spec;
use super::header::Header;
use super::time::Time;
use crate::text::path::{FieldPath, Step};

#[derive(Clone, Default, BorshSerialize, BorshDeserialize, derive_more::Deref)]
pub(crate) struct Custom {
    #[deref]
    pub header: Header,
    pub spec: Spec,
    #[borsh(serialize_with = "pack", deserialize_with = "unpack")]
    pub status: Value,
}

fn pack<W: io::Write>(status: &Value, writer: &mut W) -> io::Result<()> {
    serde_json::to_vec(status)?.serialize(writer)
}

/// Only a status nested to the very limit of the JSON parser can fail to be read again.
fn unpack<R: io::Read>(reader: &mut R) -> io::Result<Value> {
    Ok(serde_json::from_str(&String::deserialize_reader(reader)?).unwrap_or_default())
}

impl Custom {
    pub(super) fn set_status(&mut self, status: Value) {
        self.header.conditions = conditions(&status["conditions"]);
        self.header.observed_generation = status["observedGeneration"].as_i64();
        self.status = status;
    }

    pub fn get(&self, path: &FieldPath) -> Option<&Value> {
        match &path.0[..] {
            [Step::Key(part), below @ ..] if part == "status" => FieldPath::follow(below, &self.status),
            [Step::Key(part), Step::Key(key), below @ ..] if part == "spec" => {
                FieldPath::follow(below, self.spec.get(key)?)
            }
            _ => None,
        }
    }
}

/// `None` too for the zero values that stand for "never".
pub(crate) fn time_of(value: &Value) -> Option<Time> {
    value.as_str()?.parse().ok().filter(Time::is_real)
}

/// One condition for each entry, readable or not, so that indexes stay true. Some kinds keep them in a map by type.
pub(crate) fn conditions(entries: &Value) -> Conditions {
    Conditions(match entries {
        Value::Array(list) => list.iter().map(|entry| condition("", entry)).collect(),
        Value::Object(by_type) => by_type.iter().map(|(name, entry)| condition(name, entry)).collect(),
        _ => Vec::new(),
    })
}

fn condition(name: &str, entry: &Value) -> Condition {
    let mut condition = Condition { name: name.into(), ..Condition::default() };
    for (key, value) in entry.as_object().into_iter().flatten() {
        match (key.as_str(), value.as_str()) {
            ("type", Some(text)) => condition.name = text.into(),
            ("status", _) => condition.status = serde::Deserialize::deserialize(value).unwrap_or_default(),
            ("reason", Some(text)) => condition.reason = text.into(),
            ("message", Some(text)) => condition.message = text.to_owned(),
            ("observedGeneration", _) => condition.observed_generation = value.as_i64(),
            ("lastTransitionTime", Some(text)) => condition.last_transition_time = text.parse().ok(),
            ("lastUpdateTime", Some(text)) => condition.last_update_time = text.parse().ok(),
            _ => {}
        }
    }
    condition
}
