//! `status.conditions`.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};
use compact_str::CompactString;
use serde::Deserialize;
use serde::de::{Deserializer, Visitor};

use super::time::Time;

#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize, derive_more::Display)]
pub(crate) enum Truth {
    True,
    False,
    Unknown,
    #[default]
    #[display("absent")]
    Absent,
    Other(String),
}

impl From<bool> for Truth {
    fn from(value: bool) -> Self {
        if value { Self::True } else { Self::False }
    }
}

impl<'de> Deserialize<'de> for Truth {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TruthVisitor)
    }
}

impl serde::Serialize for Truth {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

struct TruthVisitor;

impl Visitor<'_> for TruthVisitor {
    type Value = Truth;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    /// An unquoted True in a hand-written YAML file.
    fn visit_bool<E>(self, value: bool) -> Result<Truth, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Truth, E> {
        Ok(match text {
            "True" => Truth::True,
            "False" => Truth::False,
            "Unknown" => Truth::Unknown,
            "" => Truth::Absent,
            _ => Truth::Other(text.to_owned()),
        })
    }
}

views! {
    struct Condition {
        #[serde(rename = "type")]
        name: CompactString,
        status: Truth,
        reason: CompactString,
        message: String,
        observed_generation: Option<i64>,
        last_transition_time: Option<Time>,
        last_update_time: Option<Time>,
    }
}

impl Condition {
    pub fn is_true(&self) -> bool {
        self.status == Truth::True
    }

    pub fn is_false(&self) -> bool {
        self.status == Truth::False
    }

    pub fn path(&self, field: &str) -> String {
        path(&self.name, field)
    }
}

/// The path to a field of the condition of type `name`.
pub(crate) fn path(name: &str, field: &str) -> String {
    format!("status.conditions[type={name}].{field}")
}

/// The reverse of [`path`]. The field is empty for a condition as a whole.
pub(crate) fn split_path(path: &str) -> Option<(&str, &str)> {
    let (name, field) = path.strip_prefix("status.conditions[type=")?.split_once(']')?;
    Some((name, field.trim_start_matches('.')))
}

#[derive(Clone, Default, PartialEq, Deserialize, serde::Serialize, BorshSerialize, BorshDeserialize)]
pub(crate) struct Conditions(pub Vec<Condition>);

impl Conditions {
    pub fn iter(&self) -> std::slice::Iter<'_, Condition> {
        self.0.iter()
    }

    /// The first of its type, which is the one that upstream helpers read.
    pub fn get(&self, name: &str) -> Option<&Condition> {
        self.iter().find(|condition| condition.name == name)
    }

    pub fn if_true(&self, name: &str) -> Option<&Condition> {
        self.get(name).filter(|condition| condition.is_true())
    }

    pub fn if_false(&self, name: &str) -> Option<&Condition> {
        self.get(name).filter(|condition| condition.is_false())
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.if_true(name).is_some()
    }

    pub fn status(&self, name: &str) -> Truth {
        self.get(name).map(|condition| condition.status.clone()).unwrap_or_default()
    }
}
