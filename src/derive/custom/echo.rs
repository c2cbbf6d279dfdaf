//! The fields in which a status repeats its spec, such as a version. They tell which spec it describes, where it names
//! no generation.

use std::fmt;

use super::parsed::ParsedStatus;
use crate::derive::freshness::Freshness;

const ECHOED_FIELDS: [&str; 5] = ["version", "revision", "image", "size", "storageSize"];
/// What goes before the name of such a field in a status, the most telling first.
const ECHO_PREFIXES: [&str; 7] = ["observed", "current", "lastApplied", "applied", "running", "deployed", ""];
/// Pruning keeps a field of the spec of this size.
const MAX_BYTES: usize = 200;

/// A field of the spec, and the field of the status that repeats it.
pub(crate) struct Echo<'a> {
    /// The key under `spec`, and its value.
    pub field: &'static str,
    pub wanted: &'a str,
    /// The key under `status`, and its value.
    pub key: &'a str,
    pub reported: &'a str,
}

impl fmt::Display for Echo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {} and spec.{} is {}", self.key, self.reported, self.field, self.wanted)
    }
}

impl Echo<'_> {
    /// Whether the two are of one form and differ. A status often spells out what a spec leaves open, as `8.0.36` does
    /// for `8.0`, or a commit for a branch.
    fn differs(&self) -> bool {
        let (wanted, reported) = (self.wanted.trim_start_matches('v'), self.reported.trim_start_matches('v'));
        has_same_form(wanted, reported) && wanted != reported
    }
}

/// Whether two texts are alike but for their numbers.
pub(crate) fn has_same_form(one: &str, other: &str) -> bool {
    let form = |text: &str| {
        let mut form = Vec::from_iter(text.chars().map(|it| if it.is_ascii_digit() { '0' } else { it }));
        form.dedup_by(|a, b| *a == '0' && *b == '0');
        form
    };
    form(one) == form(other)
}

pub(crate) fn all<'a>(parsed: &ParsedStatus<'a>) -> impl Iterator<Item = Echo<'a>> + use<'a> {
    let custom = parsed.custom;
    let short_text = |value: &'a serde_json::Value| value.as_str().filter(|text| (1..=MAX_BYTES).contains(&text.len()));
    ECHOED_FIELDS.into_iter().filter_map(move |field| {
        let wanted = short_text(&custom.spec[field])?;
        let with_prefix = |prefix: &str| {
            let is_echo = |key: &str| key.strip_prefix(prefix).is_some_and(|rest| rest.eq_ignore_ascii_case(field));
            custom.status.as_object()?.iter().find(|(key, _)| is_echo(key))
        };
        let (key, reported) = ECHO_PREFIXES.into_iter().find_map(with_prefix)?;
        Some(Echo { field, wanted, key, reported: short_text(reported)? })
    })
}

/// An echo of an earlier spec. That the spec has been edited is the second sign: a status may keep a version of its own.
pub(crate) fn outdated<'a>(parsed: &ParsedStatus<'a>) -> Option<Echo<'a>> {
    let is_edited = parsed.custom.meta.generation.is_some_and(|generation| generation > 1);
    if parsed.decision.is_some() || parsed.freshness != Freshness::Unstated || !is_edited {
        return None;
    }
    all(parsed).find(Echo::differs)
}
