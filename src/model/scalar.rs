//! Small values that are read more leniently, or more cheaply, than their plain Rust types.

use std::borrow::Cow;

use borsh::{BorshDeserialize, BorshSerialize};
use compact_str::CompactString;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

/// The text of a label or annotation. Hand-written YAML often leaves numbers and booleans unquoted.
#[derive(
    Clone, Default, PartialEq, Deserialize, serde::Serialize, BorshSerialize, BorshDeserialize, derive_more::Deref,
)]
#[serde(from = "Value")]
#[deref(forward)]
pub(crate) struct Scalar(CompactString);

impl From<Value> for Scalar {
    fn from(value: Value) -> Self {
        Self(if let Value::String(text) = value { text } else { scalar_text(&value) }.into())
    }
}

/// Empty for a list or an object.
pub(crate) fn scalar_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => String::new(),
    }
}

/// A field of which only the presence matters.
#[derive(Clone, Copy, PartialEq, Deserialize, serde::Serialize, BorshSerialize, BorshDeserialize)]
#[serde(from = "IgnoredAny")]
pub(crate) struct Present;

impl From<IgnoredAny> for Present {
    fn from(_: IgnoredAny) -> Self {
        Self
    }
}

/// A string that is copied only if it holds escapes.
#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);
