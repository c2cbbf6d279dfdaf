//! Paths to a field: `status.containerStatuses[0].ready`, `status.conditions[type=Ready].status`.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use super::display::unquoted;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    Key(String),
    Index(usize),
    /// The first list entry whose `key` holds `value`.
    Entry {
        key: String,
        value: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct FieldPath(pub Vec<Step>);

impl FieldPath {
    pub fn key(key: &str) -> Self {
        Self(vec![Step::Key(key.to_owned())])
    }

    /// This path, as seen from the object that holds it under `key`.
    pub fn under(mut self, key: &str) -> Self {
        self.0.insert(0, Step::Key(key.to_owned()));
        self
    }

    pub fn starts_with(&self, key: &str) -> bool {
        matches!(self.0.first(), Some(Step::Key(first)) if first == key)
    }

    /// The value at this path; `null` counts as absent.
    pub fn find<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        Self::follow(&self.0, root)
    }

    /// As [`FieldPath::find`], from the value that the first step names.
    pub fn find_below_root<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        Self::follow(self.0.get(1..)?, value)
    }

    pub fn follow<'a>(steps: &[Step], root: &'a Value) -> Option<&'a Value> {
        let found = steps.iter().try_fold(root, |node, step| match step {
            Step::Key(key) => node.get(key),
            Step::Index(index) => node.get(index),
            // Some kinds keep in a map by type what others keep in a list.
            Step::Entry { value, .. } if node.is_object() => node.get(value),
            Step::Entry { key, value } => node.as_array()?.iter().find(|entry| entry[key] == *value),
        });
        found.filter(|value| !value.is_null())
    }
}

impl FromStr for FieldPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || format!("`{text}` is not a path like status.replicas or status.conditions[type=Ready].status");
        let mut steps = Vec::new();
        let mut rest = text;
        loop {
            let (key, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
            if key.is_empty() || key.contains([' ', ']']) {
                return Err(invalid());
            }
            steps.push(Step::Key(key.to_owned()));
            rest = after;
            while let Some(bracketed) = rest.strip_prefix('[') {
                let (inside, after) = bracketed.split_once(']').ok_or_else(invalid)?;
                steps.push(match inside.split_once('=') {
                    Some((key, value)) if key.chars().all(char::is_alphanumeric) && !value.starts_with('=') => {
                        Step::Entry { key: key.to_owned(), value: unquoted(value).unwrap_or(value).to_owned() }
                    }
                    Some(_) => return Err(invalid()),
                    None => Step::Index(inside.parse().map_err(|_| invalid())?),
                });
                rest = after;
            }
            if rest.is_empty() {
                return Ok(Self(steps));
            }
            rest = rest.strip_prefix('.').ok_or_else(invalid)?;
        }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Key(key) if position == 0 => f.write_str(key),
            Step::Key(key) => write!(f, ".{key}"),
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Entry { key, value } => write!(f, "[{key}={value}]"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_entries_whose_type_holds_dots() {
        let text = "status.conditions[type=example.com/up].tries[1]";
        let path: FieldPath = text.parse().unwrap();
        let root = serde_json::json!({"status": {"conditions": [3, {"type": "example.com/up", "tries": [7, 8]}]}});
        assert_eq!(path.find(&root).unwrap(), 8);
        assert_eq!(path.to_string(), text);
    }

    #[test]
    fn refuses_malformed_paths() {
        for text in ["", "a.", ".a", "a[", "a[*]", "a[0]b", "a b", "a[b==c]", "a[?(@.b=c)]"] {
            assert!(text.parse::<FieldPath>().is_err(), "{text}");
        }
    }
}
