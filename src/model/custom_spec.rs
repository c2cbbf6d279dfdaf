//! The spec of a custom resource. Most of it is templates that no rule reads, so a field is parsed only when asked for.

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::OnceLock;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;
use serde_json::value::RawValue;

const SMALL_BYTES: usize = 16 << 10;

/// A spec that is not an object has no fields.
#[derive(Clone, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Spec(BTreeMap<String, Field>);

#[derive(Clone, BorshSerialize, BorshDeserialize)]
struct Field {
    json: String,
    #[borsh(skip)]
    parsed: OnceLock<Value>,
}

impl Field {
    fn new(json: String) -> Self {
        Self { json, parsed: OnceLock::new() }
    }

    /// `null` for one that is nested past the limit of the JSON parser.
    fn parse(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    fn value(&self) -> &Value {
        self.parsed.get_or_init(|| self.parse())
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.json == other.json || self.value() == other.value()
    }
}

impl Spec {
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key).map(Field::value)
    }

    /// The fields that are too short to hold a template.
    pub fn small_fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0
            .iter()
            .filter(|(_, field)| field.json.len() <= SMALL_BYTES)
            .map(|(key, field)| (key.as_str(), field.value()))
    }

    pub fn to_value(&self) -> Value {
        self.0.iter().map(|(key, field)| (key.clone(), field.parse())).collect()
    }
}

/// As for a [`Value`], an absent field is `null`.
impl Index<&str> for Spec {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&Value::Null)
    }
}

impl From<&Value> for Spec {
    fn from(spec: &Value) -> Self {
        let fields = spec.as_object().into_iter().flatten();
        Self(fields.map(|(key, value)| (key.clone(), Field::new(value.to_string()))).collect())
    }
}

impl<'de> Deserialize<'de> for Spec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        if !json.starts_with('{') {
            return Ok(Self::default());
        }
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json).map_err(D::Error::custom)?;
        Ok(Self(fields.into_iter().map(|(key, json)| (key, Field::new(json.get().to_owned()))).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(json: &str) -> Spec {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn specs_are_compared_by_what_they_say_however_it_is_written() {
        let compact = spec(r#"{"a":{"x":1,"y":"&"},"b":2}"#);
        assert!(compact == spec(r#"{"b": 2, "a": {"y": "\u0026", "x": 1}}"#));
        assert!(compact == Spec::from(&compact.to_value()));
        assert!(compact != spec(r#"{"a":{"x":2,"y":"&"},"b":2}"#));
        assert!(compact != spec(r#"{"a":{"x":1,"y":"&"}}"#));
    }

    #[test]
    fn a_spec_of_another_type_has_no_fields() {
        for json in ["1", "-1", "1.5", "true", "\"a\"", "[{\"a\": 1}]"] {
            assert!(spec(json).get("a").is_none(), "{json}");
        }
    }
}
