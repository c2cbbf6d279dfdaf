//! Findings as warnings, annotations and Event notes, inside the API server's limits.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::lint::finding::{Class, Finding};
use crate::text::display::clipped;

/// Once a request's warnings pass 4096 characters, from all sources together, the API server cuts each to this.
const WARNING_BYTES: usize = 256;
/// Leaves most of those 4096 characters to other sources.
const MAX_WARNINGS: usize = 5;
/// However long the object's name, this much of a warning is kept for what is wrong with it.
const MIN_MESSAGE_BYTES: usize = 140;
/// The webhook path has no limit of its own; admission policies keep to 10 KiB.
const ANNOTATION_BYTES: usize = 4096;
/// The API server refuses an Event with a longer note.
const NOTE_BYTES: usize = 1024;

/// One line for each of the first few findings, then a count of the rest.
pub(crate) fn warnings<'a>(mut findings: impl Iterator<Item = &'a Finding>) -> Vec<String> {
    let mut lines: Vec<_> = findings.by_ref().take(MAX_WARNINGS).map(warning).collect();
    match findings.count() {
        0 => {}
        more => lines.push(format!("statuslint: and {more} more; `statuslint replay` lists them all")),
    }
    lines
}

fn warning(finding: &Finding) -> String {
    let prefix = format!("statuslint[{}] ", finding.rule);
    let room = WARNING_BYTES - prefix.len() - ": ".len() - finding.message.len().min(MIN_MESSAGE_BYTES);
    let subject = clipped(&finding.object.to_string(), room);
    clipped(&format!("{prefix}{subject}: {}", finding.message), WARNING_BYTES)
}

/// The audit event already names the object and the user. No uid or clock: on a retry, the first value wins.
#[derive(Serialize)]
pub(crate) struct Entry<'a> {
    rule: &'a str,
    class: Class,
    path: &'a str,
    reported: &'a str,
    derived: &'a str,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    writer: Option<&'a str>,
}

/// As many as fit in an annotation, and a count of those that did not.
pub(crate) fn entries<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> (Vec<Entry<'a>>, usize) {
    let (mut entries, mut omitted, mut size) = (Vec::new(), 0, "[".len());
    for Finding { rule, class, path, reported, derived, message, writer, .. } in findings {
        let entry = Entry { rule, class: *class, path, reported, derived, message, writer: writer.as_deref() };
        size += serde_json::to_string(&entry).expect("strings always serialize").len() + ",".len();
        if size > ANNOTATION_BYTES { omitted += 1 } else { entries.push(entry) }
    }
    (entries, omitted)
}

/// For the audit log: `findings`, a JSON array, and `omitted`, a count.
pub(crate) fn annotations(findings: &[Finding]) -> BTreeMap<&'static str, String> {
    let (entries, omitted) = entries(findings);
    let listed = (!findings.is_empty())
        .then(|| ("findings", serde_json::to_string(&entries).expect("strings always serialize")));
    listed.into_iter().chain((omitted > 0).then(|| ("omitted", omitted.to_string()))).collect()
}

/// The text of an Event.
pub(crate) fn note(finding: &Finding) -> String {
    let writer = finding.writer.as_ref().map(|writer| format!("; written by {}", clipped(writer, 128)));
    let since = finding.since.map(|since| format!("; since {since}")).unwrap_or_default();
    let tail = format!(" (field {}{since}{})", clipped(&finding.path, 256), writer.unwrap_or_default());
    clipped(&format!("statuslint[{}] {}", finding.rule, finding.message), NOTE_BYTES - tail.len()) + &tail
}

pub(crate) fn rule_failure(rules: &[&str]) -> String {
    format!("a rule panicked, which is a bug in statuslint: {}", rules.join(", "))
}
