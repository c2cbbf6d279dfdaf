//! The one kind of expression that mappings have: a field, an operator, and a field or constant.

use std::cmp::Ordering;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::conventions::read_part;
use crate::model::condition;
use crate::model::custom::{Custom, time_of};
use crate::model::scalar::scalar_text;
use crate::model::time::Time;
use crate::text::diff::is_elided;
use crate::text::display::unquoted;
use crate::text::path::FieldPath;
use crate::text::secrets::{HIDDEN, is_secret};

/// What the paths of a mapping are read from.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub custom: &'a Custom,
    /// Inside `every`, the item at hand.
    pub item: Option<&'a Value>,
    pub now: Option<Time>,
}

impl<'a> Scope<'a> {
    pub fn of(custom: &'a Custom, now: Option<Time>) -> Self {
        Self { custom, item: None, now }
    }
}

/// A path into the spec or status, such as `status.conditions[type=Ready].status`. Inside `every`, `item` is the item.
#[derive(Clone, Debug, PartialEq, Deserialize, derive_more::Deref, derive_more::Display)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(with = "String", extend("pattern" = r"^((spec|status)\.|item)")))]
#[serde(try_from = "String")]
pub(crate) struct MappedPath(FieldPath);

impl TryFrom<String> for MappedPath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text != "item" && !["spec.", "status.", "item."].iter().any(|root| text.starts_with(root)) {
            return Err(format!("`{text}` must start with `spec.` or `status.`"));
        }
        text.parse().map(Self)
    }
}

impl MappedPath {
    /// As a sentence names it: the type for a condition's status, and otherwise the path without `status.`.
    pub fn name(&self) -> String {
        let path = self.0.to_string();
        match condition::split_path(&path) {
            Some((condition, "status" | "")) => condition.to_owned(),
            Some((condition, field)) => format!("the {field} of {condition}"),
            _ => path.strip_prefix("status.").unwrap_or(&path).to_owned(),
        }
    }

    pub fn is_in_spec(&self) -> bool {
        self.starts_with("spec")
    }

    pub fn is_in_item(&self) -> bool {
        self.starts_with("item")
    }

    pub fn read<'a>(&self, scope: Scope<'a>) -> Option<&'a Value> {
        if self.is_in_item() { self.find_below_root(scope.item?) } else { scope.custom.get(self) }
    }

    /// The field's value for a sentence. Lists and objects are never spelled out.
    pub fn text(&self, scope: Scope<'_>) -> String {
        match self.read(scope) {
            None => "absent".to_owned(),
            Some(value) if value.is_array() || value.is_object() || is_elided(value) => "set".to_owned(),
            Some(value) if is_secret(&self.to_string(), value) => HIDDEN.to_owned(),
            Some(scalar) => scalar_text(scalar),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Operand {
    Field(MappedPath),
    Constant(Value),
    Now,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Equal,
    NotEqual,
    AtMost,
    AtLeast,
    Less,
    More,
    Contains,
}

impl Operator {
    const ALL: [Self; 7] =
        [Self::Equal, Self::NotEqual, Self::AtMost, Self::AtLeast, Self::Less, Self::More, Self::Contains];

    /// As it is written, and as it is said before a value.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Equal => ("==", ""),
            Self::NotEqual => ("!=", "not "),
            Self::AtMost => ("<=", "at most "),
            Self::AtLeast => (">=", "at least "),
            Self::Less => ("<", "less than "),
            Self::More => (">", "more than "),
            Self::Contains => ("contains", "a text with "),
        }
    }

    fn accepts(self, ordering: Ordering) -> bool {
        match self {
            Self::Equal | Self::Contains => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
            Self::AtMost => ordering.is_le(),
            Self::AtLeast => ordering.is_ge(),
            Self::Less => ordering.is_lt(),
            Self::More => ordering.is_gt(),
        }
    }

    fn needs_numbers(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual | Self::Contains)
    }
}

/// `PATH OPERATOR PATH` or `PATH OPERATOR CONSTANT`, with spaces around one of == != <= >= < > contains.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(
    feature = "cli",
    derive(schemars::JsonSchema),
    schemars(with = "String", extend("pattern" = r"^\s*((spec|status)\.\S+|item\S*)\s+(==|!=|<=|>=|<|>|contains)\s+\S"))
)]
#[serde(try_from = "String")]
pub(crate) struct Comparison {
    pub left: MappedPath,
    operator: Operator,
    right: Operand,
}

/// The last may hold spaces if it is quoted.
fn three_words(text: &str) -> Option<(&str, &str, &str)> {
    let (left, rest) = text.trim().split_once(char::is_whitespace)?;
    let (symbol, right) = rest.trim_start().split_once(char::is_whitespace)?;
    let right = right.trim_start();
    (unquoted(right).is_some() || !right.contains(char::is_whitespace)).then_some((left, symbol, right))
}

impl TryFrom<String> for Comparison {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let Some((left, symbol, right)) = three_words(&text) else {
            return Err(format!(
                "`{text}` is not three words with spaces between, like `status.ready <= status.replicas`"
            ));
        };
        let operator = Operator::ALL.into_iter().find(|operator| operator.names().0 == symbol);
        let operator = operator.ok_or_else(|| format!("`{symbol}` is not one of == != <= >= < > contains"))?;
        let right = if let Some(quoted) = unquoted(right) {
            Operand::Constant(quoted.into())
        } else if let Ok(number) = right.parse::<i64>() {
            Operand::Constant(number.into())
        } else if right == "now" && operator.needs_numbers() {
            Operand::Now
        } else if right.contains('.') {
            // A misspelt path must not pass as a word.
            Operand::Field(right.to_owned().try_into()?)
        } else {
            Operand::Constant(right.into())
        };
        if operator.needs_numbers() && matches!(right, Operand::Constant(Value::String(_))) {
            return Err(format!("`{symbol}` compares numbers, so its right side must be a path or a whole number"));
        }
        Ok(Self { left: left.to_owned().try_into()?, operator, right })
    }
}

impl Comparison {
    pub fn paths(&self) -> Vec<&MappedPath> {
        match &self.right {
            Operand::Field(right) => vec![&self.left, right],
            _ => vec![&self.left],
        }
    }

    /// The right side, if it is a word.
    pub fn word(&self) -> Option<&str> {
        if let Operand::Constant(value) = &self.right { value.as_str() } else { None }
    }

    /// `None` when the object does not say: a field of the spec is absent, or a value has the wrong type.
    pub fn holds(&self, scope: Scope<'_>) -> Option<bool> {
        // Go omits zero counters and empty strings from a status; in a spec, absence means an unknown default.
        let read = |path: &MappedPath| path.read(scope).or((!path.is_in_spec()).then_some(&Value::Null));
        let left = read(&self.left)?;
        let ordering = match &self.right {
            Operand::Now => time_of(left)?.cmp(&scope.now?),
            Operand::Field(path) => self.order(left, read(path)?)?,
            Operand::Constant(value) => self.order(left, value)?,
        };
        Some(self.operator.accepts(ordering))
    }

    fn order(&self, left: &Value, right: &Value) -> Option<Ordering> {
        if self.operator == Operator::Contains {
            let is_within = read_part(left.as_str().unwrap_or_default()).contains(&scalar_text(right));
            return Some(if is_within { Ordering::Equal } else { Ordering::Less });
        }
        if self.operator.needs_numbers() || left.is_number() || right.is_number() {
            let number = |value: &Value| if value.is_null() { Some(0.0) } else { value.as_f64() };
            return number(left)?.partial_cmp(&number(right)?);
        }
        match (left, right) {
            (Value::Bool(_), Value::Null) | (Value::Null, Value::Bool(_)) => None,
            // YAML reads an unquoted True as a boolean.
            (Value::Bool(_), _) | (_, Value::Bool(_)) => {
                Some(scalar_text(left).to_lowercase().cmp(&scalar_text(right).to_lowercase()))
            }
            (Value::String(_) | Value::Null, Value::String(_) | Value::Null) => {
                Some(scalar_text(left).cmp(&scalar_text(right)))
            }
            _ => None,
        }
    }

    /// What the left side ought to be: `at most 3`.
    pub fn expectation(&self, scope: Scope<'_>) -> String {
        let value = match &self.right {
            Operand::Now if self.operator.accepts(Ordering::Greater) => return "in the future".to_owned(),
            Operand::Now => return "in the past".to_owned(),
            Operand::Field(path) if self.operator.needs_numbers() && path.read(scope).is_none() => "0".to_owned(),
            Operand::Field(path) => path.text(scope),
            Operand::Constant(value) if value == "" => "empty".to_owned(),
            Operand::Constant(value) => scalar_text(value),
        };
        format!("{}{value}", self.operator.names().1)
    }

    /// Why the comparison fails: `status.ready is 4 but must be at most 3 (status.replicas)`.
    pub fn complaint(&self, scope: Scope<'_>) -> String {
        let source = match &self.right {
            Operand::Field(path) => format!(" ({path})"),
            _ => String::new(),
        };
        format!("{} is {} but must be {}{source}", self.left, self.left.text(scope), self.expectation(scope))
    }

    /// What makes it hold, as a clause: `currentHealthy is 1, less than 2 (desiredHealthy)`.
    pub fn account(&self, scope: Scope<'_>) -> String {
        let name = self.left.name();
        let value = match self.left.read(scope) {
            None if self.operator.needs_numbers() => "0".to_owned(),
            _ => self.left.text(scope),
        };
        match &self.right {
            Operand::Field(path) if self.operator == Operator::Equal => {
                format!("{name} is {value}, like {}", path.name())
            }
            Operand::Field(path) => format!("{name} is {value}, {} ({})", self.expectation(scope), path.name()),
            Operand::Now => format!("{name} is {value}, {}", self.expectation(scope)),
            Operand::Constant(words) if self.operator == Operator::Contains => {
                format!("{name} mentions {}", scalar_text(words).trim())
            }
            // What is compared with nothing may be long, or not meant to be shown.
            Operand::Constant(nothing) if nothing == "" => {
                format!("{name} is {}", if self.operator == Operator::Equal { "not set" } else { "set" })
            }
            Operand::Constant(_) => format!("{name} is {value}"),
        }
    }

    /// What is so instead, as a clause: `ready is 1, not at least 3 (spec.replicas)`.
    pub fn counterexample(&self, scope: Scope<'_>) -> String {
        let (fact, expectation) =
            (format!("{} is {}", self.left.name(), self.left.text(scope)), self.expectation(scope));
        match &self.right {
            Operand::Field(path) if expectation.starts_with("not ") => format!("{fact}, like {}", path.name()),
            Operand::Field(path) => format!("{fact}, not {expectation} ({})", path.name()),
            _ if expectation.starts_with("not ") || expectation == "empty" => fact,
            _ => format!("{fact}, not {expectation}"),
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ", self.left, self.operator.names().0)?;
        match &self.right {
            Operand::Field(path) => path.0.fmt(f),
            Operand::Constant(value) if value == "" => f.write_str("''"),
            Operand::Constant(value) => f.write_str(&scalar_text(value)),
            Operand::Now => f.write_str("now"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::object::{Object, View};

    #[test]
    fn absent_and_mistyped_fields_never_invent_a_verdict() {
        let object = Object::from_resource(&json!({
            "apiVersion": "example.com/v1", "kind": "Widget", "spec": {"size": 3},
            "status": {"ready": 2, "phase": "Up", "share": "50%", "up": true, "list": [1], "parts": [{"name": "a", "size": 1}],
                       "note": "all is well", "until": "2025-06-10T11:00:00Z"},
        }))
        .unwrap();
        let scope = Scope::of(Custom::of(&object).unwrap(), "2025-06-10T12:00:00Z".parse().ok());
        for (text, expected) in [
            ("status.ready <= spec.size", Some(true)),
            ("status.ready > 2", Some(false)),
            ("status.ready <= status.omitted", Some(false)),
            ("status.ready <= spec.omitted", None),
            ("status.share <= spec.size", None),
            ("status.phase == Up", Some(true)),
            ("status.phase == 'Up'", Some(true)),
            ("status.note == 'all is well'", Some(true)),
            ("status.parts[name=\"a\"].size == 1", Some(true)),
            ("status.omitted != \"\"", Some(false)),
            ("status.up == True", Some(true)),
            ("status.list == Up", None),
            ("status.until > now", Some(false)),
            ("status.omitted > now", None),
        ] {
            assert_eq!(Comparison::try_from(text.to_owned()).unwrap().holds(scope), expected, "{text}");
        }
    }

    #[test]
    fn refuses_what_could_never_be_checked() {
        for text in [
            "status.a<=status.b",
            "status.a =< 1",
            "status.a <= many",
            "status.a == staus.b",
            "a == 1",
            "status.a == b c",
        ] {
            assert!(Comparison::try_from(text.to_owned()).is_err(), "{text}");
        }
    }
}
