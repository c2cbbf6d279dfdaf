//! Findings as warnings and audit annotations, inside the API server's limits.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::finding::{Class, Finding};
use crate::syntax::text::clipped;

/// Once a request's warnings pass 4096 characters, from all sources together, the API server cuts each to this.
const WARNING_BYTES: usize = 256;
/// Leaves most of those 4096 characters to other sources.
const MOST_WARNINGS: usize = 5;
/// However long the object's name, this much of a warning is kept for what is wrong with it.
const LEAST_MESSAGE_BYTES: usize = 140;
/// The webhook path has no limit of its own; admission policies keep to 10 KiB.
const ANNOTATION_BYTES: usize = 4096;

/// One line for each of the first few findings, then a count of the rest.
pub(crate) fn warnings<'a>(mut findings: impl Iterator<Item = &'a Finding>) -> Vec<String> {
    let mut lines: Vec<_> = findings.by_ref().take(MOST_WARNINGS).map(warning).collect();
    match findings.count() {
        0 => {}
        more => lines.push(format!("statuslint: and {more} more; `statuslint replay` lists them all")),
    }
    lines
}

fn warning(finding: &Finding) -> String {
    let prefix = format!("statuslint[{}] ", finding.rule);
    let room = WARNING_BYTES - prefix.len() - ": ".len() - finding.message.len().min(LEAST_MESSAGE_BYTES);
    let subject = clipped(&finding.object.to_string(), room);
    clipped(&format!("{prefix}{subject}: {}", finding.message), WARNING_BYTES)
}

/// The audit event already names the object and the user. No uid or clock: on a retry, the first value wins.
#[derive(Serialize)]
struct Entry<'a> {
    rule: &'a str,
    class: Class,
    path: &'a str,
    reported: &'a str,
    derived: &'a str,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    writer: Option<&'a str>,
}

/// `findings`, a JSON array of as many as fit, and `omitted`, a count of those that did not.
pub(crate) fn annotations(findings: &[Finding]) -> BTreeMap<&'static str, String> {
    let mut entries = Vec::new();
    let mut size = "[".len();
    for Finding { rule, class, path, reported, derived, message, writer, .. } in findings {
        let entry = Entry { rule, class: *class, path, reported, derived, message, writer: writer.as_deref() };
        let entry = serde_json::to_string(&entry).expect("strings always serialize");
        size += entry.len() + ",".len();
        if size > ANNOTATION_BYTES {
            break;
        }
        entries.push(entry);
    }
    let omitted = findings.len() - entries.len();
    let listed = (!findings.is_empty()).then(|| ("findings", format!("[{}]", entries.join(","))));
    listed.into_iter().chain((omitted > 0).then(|| ("omitted", omitted.to_string()))).collect()
}

pub(crate) fn rule_failure(rules: &[&str]) -> String {
    format!("a rule panicked, which is a bug in statuslint: {}", rules.join(", "))
}
