//! A custom resource. Its schema is unknown, so a field of an unexpected type is absent, not an error.

use std::ops::Deref;

use serde_json::{Map, Value};

use super::condition::{Condition, Conditions};
use super::header::Header;
use crate::syntax::path::FieldPath;

#[derive(Clone)]
pub(crate) struct Custom {
    header: Header,
    /// An object with the keys `spec` and `status`.
    fields: Value,
}

impl Custom {
    pub fn new(header: Header, spec: Value, status: Value) -> Self {
        let observed_generation = status["observedGeneration"].as_i64();
        Self {
            header: Header { conditions: conditions(&status), observed_generation, ..header },
            fields: Map::from_iter([("spec".to_owned(), spec), ("status".to_owned(), status)]).into(),
        }
    }

    pub fn get(&self, path: &FieldPath) -> Option<&Value> {
        path.find(&self.fields)
    }

    pub fn has_same_status(&self, other: &Self) -> bool {
        self.fields["status"] == other.fields["status"]
    }
}

impl Deref for Custom {
    type Target = Header;

    fn deref(&self) -> &Header {
        &self.header
    }
}

/// One condition for each entry of the list, readable or not, so that indexes stay true.
pub(super) fn conditions(status: &Value) -> Conditions {
    let read = |entry: &Value| {
        let text = |key: &str| entry[key].as_str().unwrap_or_default();
        Condition {
            name: text("type").to_owned(),
            status: entry["status"].clone().try_into().unwrap_or_default(),
            reason: text("reason").to_owned(),
            message: text("message").to_owned(),
            observed_generation: entry["observedGeneration"].as_i64(),
            last_transition_time: text("lastTransitionTime").parse().ok(),
            last_update_time: text("lastUpdateTime").parse().ok(),
        }
    };
    Conditions(status["conditions"].as_array().into_iter().flatten().map(read).collect())
}
