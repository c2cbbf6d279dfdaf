//! Splits a text into JSON documents, whether it is JSON, JSON Lines or YAML.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::pasted::DUMP_TRAILER;
use crate::text::json;
use crate::text::yaml::{self, Keys, SyntaxError};

/// What support bundles put in place of secrets and addresses. Unquoted, YAML takes it for an alias.
const REDACTED: &str = "***HIDDEN***";
/// Stands for it while YAML is parsed. It starts with a character for private use.
const REDACTED_STAND_IN: &str = "\u{e000}HIDDEN***";

pub(super) struct Document<'a> {
    pub json: Cow<'a, str>,
    pub line: usize,
}

pub(super) struct Broken<'a> {
    pub error: SyntaxError,
    pub text: &'a str,
    /// Where `text` starts.
    pub line: usize,
}

/// A broken document gives one error and does not hide those after it.
pub(super) fn split(text: &str) -> Vec<Result<Document<'_>, Broken<'_>>> {
    let as_json = json_values(text);
    // The first line of JSON Lines may be the broken one, as after `tail -c`.
    let starts_as_json = text.trim_start().starts_with(['{', '[']);
    let has_json = as_json.iter().any(Result::is_ok);
    if as_json.iter().all(Result::is_ok) || (has_json && !text.lines().any(|line| line.starts_with("---"))) {
        return as_json;
    }
    let as_yaml: Vec<_> = yaml::split(text)
        .into_iter()
        .filter_map(|(lines_before, text)| from_yaml(text, lines_before).transpose())
        .collect();
    // YAML's flow style starts with a brace too, but broken JSON is better explained in JSON's terms.
    if starts_as_json && as_yaml.iter().all(Result::is_err) { as_json } else { as_yaml }
}

/// One document of YAML, or `None` if it is empty.
pub(super) fn from_yaml(text: &str, lines_before: usize) -> Result<Option<Document<'_>>, Broken<'_>> {
    let is_redacted = memchr::memmem::find(text.as_bytes(), REDACTED.as_bytes()).is_some();
    let parsable = if is_redacted { Cow::Owned(text.replace(REDACTED, REDACTED_STAND_IN)) } else { text.into() };
    match yaml::convert(&parsable, lines_before, Keys::MayBeRedacted) {
        Ok(Some(yaml::Document { json, line })) => {
            let json = if is_redacted { json.replace(REDACTED_STAND_IN, REDACTED) } else { json };
            Ok(Some(Document { json: json.into(), line }))
        }
        Ok(None) => Ok(None),
        Err(error) => Err(Broken { error, text, line: lines_before + 1 }),
    }
}

/// Files that were joined with `cat` keep their byte order marks.
fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn json_values(text: &str) -> Vec<Result<Document<'_>, Broken<'_>>> {
    let mut documents = Vec::new();
    let (mut rest, mut line) = (text, 1);
    loop {
        let mut start = rest.trim_start_matches(is_space);
        while ["#", "//", DUMP_TRAILER].iter().any(|comment| start.starts_with(comment)) {
            start = start[start.find('\n').unwrap_or(start.len())..].trim_start_matches(is_space);
        }
        line += json::lines_before(start, rest);
        let mut values = serde_json::Deserializer::from_str(start).into_iter::<IgnoredAny>();
        let length = match values.next() {
            None => return documents,
            Some(Ok(_)) if start.starts_with(['{', '[']) => {
                documents.push(Ok(Document { json: start[..values.byte_offset()].into(), line }));
                values.byte_offset()
            }
            Some(other) => {
                let text = &start[..broken_length(start)];
                let (at, cause) = match other {
                    Err(error) if error.line() <= text.trim_end().lines().count() && !error.is_eof() => (
                        error.line().saturating_sub(1),
                        format!(" at column {}: {}", error.column(), json::cause(&error)),
                    ),
                    Err(_) => (0, ": the record that starts here is cut short".to_owned()),
                    Ok(_) => (0, ": a record must start with a brace".to_owned()),
                };
                let error = SyntaxError { line: line + at, cause: format!("invalid JSON{cause}") };
                documents.push(Err(Broken { error, text, line }));
                text.len()
            }
        };
        rest = &start[length..];
        line += json::lines_before(rest, start);
    }
}

/// The next record starts at the margin, or is the next line if this record and that are each a line of JSON.
fn broken_length(text: &str) -> usize {
    let mut lines = text.split('\n');
    let (first, second) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default().trim());
    let is_json_line = first.starts_with(['{', '[']) && first.contains('"');
    if is_json_line && second.starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(second).is_ok() {
        return first.len();
    }
    text.find("\n{").unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Vec<Result<usize, usize>> {
        split(text)
            .into_iter()
            .map(|result| result.map(|document| document.line).map_err(|broken| broken.error.line))
            .collect()
    }

    #[test]
    fn a_broken_line_costs_only_itself() {
        assert_eq!(lines("{}\n\n{\"a\":\n{\"b\": 1}\n{oops}\n{}"), [Ok(1), Err(3), Ok(4), Err(5), Ok(6)]);
        assert_eq!(lines("tail\"}\n{}\r\n{}\r\n"), [Err(1), Ok(2), Ok(3)]);
        assert_eq!(lines(" [{}]\n [{\"a\":\n [{}]\n"), [Ok(1), Err(2), Ok(3)]);
    }

    #[test]
    fn tells_json_from_yaml_by_content() {
        assert_eq!(lines("{\n \"a\": 1\n}\n{\n}"), [Ok(1), Ok(4)]);
        assert_eq!(lines("{\"a\": 1}\n---\n{\"b\": 1}\n"), [Ok(1), Ok(3)]);
        assert_eq!(lines("{a: 1}"), [Ok(1)]);
        assert_eq!(lines("\n\"a\": 1\nb: 2\n"), [Ok(2)]);
        assert_eq!(lines("{\n \"a\": 1\n \"b\": 2\n}"), [Err(3)]);
    }
}
