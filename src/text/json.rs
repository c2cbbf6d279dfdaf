//! Decodes JSON with errors that name the field, and finds a field in the text it came from.

#[cfg(feature = "cli")]
use std::borrow::Cow;
use std::collections::HashMap;
use std::marker::PhantomData;

use serde::de::{Deserialize, DeserializeSeed};
use serde_json::value::RawValue;
use serde_path_to_error::{Segment, Track};

use super::path::{FieldPath, Step};

/// Each level costs another pass over the text. No field that is read lies deeper.
const MAX_ERROR_DEPTH: usize = 10;

/// A field that is missing or does not hold what it must.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{path}{}{cause}", if path.0.is_empty() { "" } else { ": " })]
pub(crate) struct FieldError {
    pub path: FieldPath,
    pub cause: String,
}

impl FieldError {
    pub fn new(key: &str, cause: &str) -> Self {
        Self { path: FieldPath::key(key), cause: cause.to_owned() }
    }

    pub fn under(self, key: &str) -> Self {
        Self { path: self.path.under(key), ..self }
    }
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, FieldError> {
    decode_seeded(json, PhantomData)
}

/// An error's field is found from its position. Tracking it would compile every decoder a second time.
pub(crate) fn decode_seeded<'a, S: DeserializeSeed<'a>>(json: &'a str, seed: S) -> Result<S::Value, FieldError> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    let decoded = seed.deserialize(&mut deserializer).and_then(|value| deserializer.end().map(|()| value));
    decoded.map_err(|error| place(&error, json))
}

fn place(error: &serde_json::Error, json: &str) -> FieldError {
    let earlier_lines = json.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = earlier_lines.map(str::len).sum::<usize>() + error.column();
    let (mut path, mut part) = (FieldPath::default(), json);
    let holds_error = |value: &str| (offset_of(value, json)..=offset_of(value, json) + value.len()).contains(&offset);
    while path.0.len() < MAX_ERROR_DEPTH
        && let Some((step, value)) = children(part).into_iter().find(|(_, value)| holds_error(value))
    {
        path.0.push(step);
        part = value;
    }
    // A text that is not JSON has no fields to name.
    let position = if path.0.is_empty() && error.is_syntax() { format!(" at byte {offset}") } else { String::new() };
    FieldError { path, cause: cause(error) + &position }
}

/// The fields of an object, or the entries of a list.
fn children(json: &str) -> Vec<(Step, &str)> {
    if let Ok(fields) = serde_json::from_str::<HashMap<String, &RawValue>>(json) {
        return fields.into_iter().map(|(key, value)| (Step::Key(key), value.get())).collect();
    }
    let entries = serde_json::from_str::<Vec<&RawValue>>(json).unwrap_or_default();
    entries.into_iter().enumerate().map(|(index, entry)| (Step::Index(index), entry.get())).collect()
}

/// For types that check a value once they have read it, so that the position of an error is past its field.
pub(crate) fn decode_tracked<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, FieldError> {
    let (mut deserializer, mut track) = (serde_json::Deserializer::from_str(json), Track::new());
    let decoded = T::deserialize(serde_path_to_error::Deserializer::new(&mut deserializer, &mut track));
    decoded.and_then(|value| deserializer.end().map(|()| value)).map_err(|error| {
        let path = track.path();
        let steps = path.iter().filter_map(|at| match at {
            Segment::Seq { index } => Some(Step::Index(*index)),
            Segment::Map { key } => Some(Step::Key(key.clone())),
            Segment::Enum { .. } | Segment::Unknown => None,
        });
        FieldError { path: FieldPath(steps.collect()), cause: cause(&error) }
    })
}

/// The error's text without its position, and without the offending string, which could be a secret.
pub(crate) fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let text = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
    let text = match (text.split_once(": string \""), text.rsplit_once("\", expected ")) {
        (Some((what, _)), Some((_, expected))) => format!("{what}: a string, expected {expected}"),
        _ => text.to_owned(),
    };
    match text.rsplit_once(", expected ") {
        Some((found, "i32" | "i64" | "u32")) => format!("{found}, expected a whole number"),
        Some((found, expected)) if expected.starts_with("struct ") => format!("{found}, expected an object"),
        _ if text == "recursion limit exceeded" => "nested more than 128 levels deep".to_owned(),
        _ => text,
    }
}

/// As `String::from_utf8_lossy`, which is many times slower on text that is valid.
#[cfg(feature = "cli")]
pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The part of `json` at `path`.
#[cfg(feature = "cli")]
pub(crate) fn find<'a>(json: &'a str, path: &FieldPath) -> Option<&'a str> {
    path.0.iter().try_fold(json, descend)
}

/// The part of `json` at `path`, or at its nearest ancestor that exists.
pub(crate) fn locate<'a>(json: &'a str, path: &FieldPath) -> &'a str {
    let mut found = json;
    for step in &path.0 {
        let Some(next) = descend(found, step) else { break };
        found = next;
    }
    found
}

fn descend<'a>(json: &'a str, step: &Step) -> Option<&'a str> {
    let field = |json: &'a str, key: &str| {
        serde_json::from_str::<HashMap<String, &RawValue>>(json).ok()?.get(key).map(|raw| raw.get())
    };
    let entries = || serde_json::from_str::<Vec<&RawValue>>(json).unwrap_or_default().into_iter().map(RawValue::get);
    match step {
        Step::Key(key) => field(json, key),
        Step::Index(index) => entries().nth(*index),
        Step::Entry { key, value } => entries().find(|entry| {
            field(entry, key).is_some_and(|raw| serde_json::from_str::<String>(raw).is_ok_and(|text| text == *value))
        }),
    }
}

/// Where `part`, a slice of `text`, starts in it.
pub(crate) fn offset_of(part: &str, text: &str) -> usize {
    part.as_ptr().addr().saturating_sub(text.as_ptr().addr()).min(text.len())
}

/// How many lines of `text` end before `part`, a slice of it, starts.
pub(crate) fn lines_before(part: &str, text: &str) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset_of(part, text)]).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_name_the_field_and_hide_its_text() {
        let error = decode::<HashMap<String, Vec<i32>>>(r#"{"a": [1, "hunter2\", expected x"]}"#).unwrap_err();
        assert_eq!(error.to_string(), "a[1]: invalid type: a string, expected a whole number");
    }

    #[test]
    fn the_position_of_an_error_gives_the_field_that_tracking_does() {
        #[derive(Debug, serde::Deserialize)]
        struct Entry {
            #[serde(rename = "ok")]
            _ok: bool,
        }
        type Lists = HashMap<String, Vec<Entry>>;
        for entry in ["1", "-1.5", "null", r#""é""#, "{}", r#"{"ok":{}}"#, r#"{"ok": [1] }"#, r#"{"x":1,"ok":12}"#] {
            for space in ["", " ", "\r\n  "] {
                let json = format!(r#"{{"é":[],{space}"a":[{{"ok":true}},{space}{entry}{space}]}}"#);
                let (placed, tracked) = (decode::<Lists>(&json), decode_tracked::<Lists>(&json));
                assert_eq!(placed.unwrap_err().to_string(), tracked.unwrap_err().to_string(), "{json}");
            }
        }
        assert_eq!(decode::<Lists>(r#"{"a":[}"#).unwrap_err().to_string(), "expected value at byte 7");
    }

    #[test]
    fn locates_a_field_or_its_nearest_ancestor() {
        let json = "{\"list\": [\n{\"type\": \"A\"},\n{\"type\": \"B\",\n\"status\": 1}]}";
        let line = |path: &str| lines_before(locate(json, &path.parse().unwrap()), json);
        assert_eq!(line("list[type=B].status"), 3);
        assert_eq!(line("list[0].absent"), 1);
    }
}
