//! The parts that a status reports on one by one: shards, tasks, listeners, members.

use serde_json::Value;

use super::counts::Counts;
use super::statement::{Reader, Statement, deciding};
use crate::derive::Derived;
use crate::mapping::conventions::holds_parts;
use crate::model::condition::Conditions;
use crate::model::custom::{self, Custom};
use crate::model::state::State;

const NAME_KEYS: [&str; 5] = ["name", "displayName", "id", "shardID", "controllerName"];

pub(crate) struct Part<'a> {
    /// The list or map that it is in, directly under `status`.
    pub list: &'a str,
    pub path: String,
    /// Its name, by the key that the CRD or the conventions give.
    pub key: Option<(&'a str, &'a str)>,
    pub fields: &'a Value,
    pub conditions: Conditions,
    pub counts: Counts,
    /// What decides its state.
    pub statement: Option<Statement>,
}

impl Part<'_> {
    /// Its path without `status.`, as a sentence names it.
    pub fn name(&self) -> &str {
        self.path.strip_prefix("status.").unwrap_or(&self.path)
    }

    /// What one of its statements means for the whole, which one part's failure does not end.
    pub fn verdict(&self, statement: &Statement) -> Derived {
        let state = if statement.state == State::Failed { State::NotReady } else { statement.state };
        Derived { state, ..statement.verdict(&format!("in {}, {}", self.name(), statement.clause())) }
    }

    pub fn count(&self, key: &str) -> i64 {
        self.fields[key].as_i64().unwrap_or(0)
    }
}

/// `list_keys` gives the keys that the CRD declares for a list.
pub(super) fn of<'a>(
    custom: &'a Custom,
    runs_to_completion: bool,
    list_keys: impl Fn(&str) -> &'a [String],
) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    for (list, value) in custom.status.as_object().into_iter().flatten() {
        if !holds_parts(list, value) {
            continue;
        }
        let declared = list_keys(list).iter().map(String::as_str);
        let named = |(index, entry): (usize, &'a Value)| {
            let key = declared.clone().chain(NAME_KEYS).find_map(|key| Some((key, entry[key].as_str()?)));
            let path = match key {
                Some((key, name)) => ["status.", list, "[", key, "=", name, "]"].concat(),
                None => format!("status.{list}[{index}]"),
            };
            (path, key, entry)
        };
        let entries: Vec<_> = match value {
            Value::Array(entries) => entries.iter().enumerate().map(named).collect(),
            Value::Object(entries) => {
                entries.iter().map(|(name, entry)| (format!("status.{list}.{name}"), None, entry)).collect()
            }
            _ => continue,
        };
        for (path, key, fields) in entries.into_iter().filter(|(.., entry)| entry.is_object()) {
            let conditions = custom::conditions(&fields["conditions"]);
            let reader = Reader {
                root: &path,
                status: fields,
                conditions: &conditions,
                runs_to_completion,
                printed_summary: None,
            };
            let statement = deciding(&reader.statements()).cloned();
            parts.push(Part { list, counts: Counts::by_name(&path, fields), path, key, fields, conditions, statement });
        }
    }
    parts
}
