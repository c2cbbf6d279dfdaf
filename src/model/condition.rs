//! `status.conditions`.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Deserialize;
use serde_json::Value;

use super::time::Time;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, BorshSerialize, BorshDeserialize)]
#[serde(try_from = "Value")]
pub(crate) enum Truth {
    True,
    False,
    Unknown,
    #[default]
    Absent,
    Other(String),
}

impl From<bool> for Truth {
    fn from(value: bool) -> Self {
        if value { Self::True } else { Self::False }
    }
}

impl TryFrom<Value> for Truth {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            // An unquoted True in a hand-written YAML file.
            Value::Bool(value) => Ok(value.into()),
            Value::String(text) => Ok(match text.as_str() {
                "True" => Self::True,
                "False" => Self::False,
                "Unknown" => Self::Unknown,
                "" => Self::Absent,
                _ => Self::Other(text),
            }),
            _ => Err("invalid type, expected a string"),
        }
    }
}

impl fmt::Display for Truth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::True => "True",
            Self::False => "False",
            Self::Unknown => "Unknown",
            Self::Absent => "absent",
            Self::Other(text) => text,
        })
    }
}

views! {
    struct Condition {
        #[serde(rename = "type")]
        name: String,
        status: Truth,
        reason: String,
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

#[derive(Clone, Default, PartialEq, Deserialize, BorshSerialize, BorshDeserialize)]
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
