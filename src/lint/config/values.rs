//! Scalars of the config file that are checked as they are read.

use serde::Deserialize;
use serde_json::Value;
use wildmatch::WildMatch;

use crate::lint::rules;
use crate::model::scalar::scalar_text;
use crate::model::time::Time;

#[derive(Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(inline, with = "i64", extend("const" = 1)))]
#[serde(try_from = "i64")]
pub(super) struct FormatVersion;

impl TryFrom<i64> for FormatVersion {
    type Error = String;

    fn try_from(version: i64) -> Result<Self, String> {
        (version == 1).then_some(Self).ok_or_else(|| format!("this release reads version 1, not {version}"))
    }
}

/// The id of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RuleId(pub &'static str);

impl<'de> Deserialize<'de> for RuleId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        rules::find(&String::deserialize(deserializer)?).map(|rule| Self(rule.id)).map_err(serde::de::Error::custom)
    }
}

#[cfg(feature = "cli")]
impl schemars::JsonSchema for RuleId {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "RuleId".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let ids: Vec<_> = rules::rules().iter().map(|rule| rule.id).collect();
        schemars::json_schema!({"type": "string", "enum": ids})
    }
}

/// A date such as `2026-03-31`, which lasts to the end of that day in UTC.
#[derive(Clone, Debug, Deserialize, derive_more::Display)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(with = "String", extend("pattern" = "^[0-9]{4}-[0-9]{2}-[0-9]{2}$")))]
#[serde(try_from = "Value")]
#[display("{text}")]
pub(crate) struct Date {
    text: String,
    last_second: Time,
}

impl TryFrom<Value> for Date {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let text = scalar_text(&value);
        match format!("{text}T23:59:59Z").parse() {
            Ok(last_second) if text.len() == "2026-03-31".len() => Ok(Self { text, last_second }),
            _ => Err("not a date like 2026-03-31 (year, month, day)"),
        }
    }
}

impl Date {
    pub fn is_over_at(&self, now: Time) -> bool {
        now > self.last_second
    }
}

/// A name, in which `*` matches any text and `?` any one character.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub(super) struct Pattern(String);

impl Pattern {
    pub fn starts_in_lower_case(&self) -> bool {
        self.0.starts_with(char::is_lowercase)
    }

    pub fn matches(&self, text: &str) -> bool {
        WildMatch::new(&self.0).matches(text)
    }
}
