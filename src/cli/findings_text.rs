//! Findings for people, laid out like a compiler's diagnostics.

use std::io::{self, Write};
use std::time::Duration;

use super::output::{BLUE, BOLD, GREEN, PLAIN, RED, style_of, wrapped};
use crate::finding::{Class, Grace};
use crate::replay::{Located, Results};
use crate::rules;
use crate::syntax::duration;
use crate::syntax::text::counted;

/// Where the values of a diagnostic start.
const INDENT: usize = 12;

pub(super) fn write(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    for located in &results.findings {
        diagnostic(out, located)?;
    }
    if !results.unconfirmed.is_empty() {
        writeln!(out, "{BOLD}Unconfirmed: normal for a while, and not known to have lasted longer{BOLD:#}\n")?;
    }
    for located in &results.unconfirmed {
        diagnostic(out, located)?;
    }
    summary(out, results)
}

fn diagnostic(out: &mut dyn Write, Located { finding, source, is_saved, .. }: &Located) -> io::Result<()> {
    let (label, style) = match finding.grace {
        Some(_) => (format!("unconfirmed {}", finding.class), BLUE),
        None => (finding.class.to_string(), style_of(finding.class)),
    };
    writeln!(out, "{style}{label}[{}]{style:#}{BOLD}: {}{BOLD:#}", finding.rule, finding.object)?;
    writeln!(out, "  {BLUE}-->{BLUE:#} {source}")?;
    let matters = rules::find(finding.rule).ok().map(|rule| rule.doc.matters);
    let rows = [
        ("field", Some(finding.path.clone()), PLAIN),
        ("reported", Some(finding.reported.clone()), RED),
        ("derived", Some(finding.derived.clone()), GREEN),
        ("why", Some(wrapped(&finding.message, INDENT)), PLAIN),
        ("writer", finding.writer.clone(), PLAIN),
        ("impact", matters.filter(|_| finding.grace.is_none()).map(|text| wrapped(text, INDENT)), PLAIN),
        ("settle", finding.grace.map(|grace| wrapped(&how_to_settle(grace, *is_saved), INDENT)), PLAIN),
    ];
    for (name, value, style) in rows {
        if let Some(value) = value {
            writeln!(out, "  {BLUE}{name:<8}{BLUE:#}  {style}{value}{style:#}")?;
        }
    }
    writeln!(out)
}

fn how_to_settle(grace: Grace, is_saved: bool) -> String {
    let seconds = |seconds| duration::display(Duration::from_secs(seconds));
    let age = grace.age_seconds.map_or("of unknown age".to_owned(), |age| format!("known to be {} old", seconds(age)));
    let advice = match (is_saved, grace.age_seconds) {
        (true, Some(_)) => "if it is still so, judge it with --now now",
        (true, None) => "save it with kubectl get --show-managed-fields, and judge it with --now now",
        (false, _) => "to see whether it lasted, pipe the object from kubectl get --show-managed-fields",
    };
    format!("normal for {}, and {age}; {advice}", seconds(grace.period_seconds))
}

fn summary(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    let of_class = |class| results.findings.iter().filter(|located| located.finding.class == class).count();
    let mut verdict = match (of_class(Class::Contradiction), of_class(Class::Misleading)) {
        _ if results.summary.checked == 0 => "nothing was judged".to_owned(),
        (0, 0) => "no findings".to_owned(),
        (contradictions, misleading) => {
            format!("{}, {misleading} misleading", counted(contradictions, "contradiction"))
        }
    };
    if !results.unconfirmed.is_empty() {
        verdict += &format!(", {} unconfirmed", results.unconfirmed.len());
    }
    write!(
        out,
        "{BOLD}{verdict}{BOLD:#} ({} checked, {} skipped",
        counted(results.summary.checked, "record"),
        results.summary.skipped
    )?;
    if !results.errors.is_empty() {
        write!(out, ", {RED}{}{RED:#}", counted(results.errors.len(), "error"))?;
    }
    writeln!(out, ")")?;
    match results.findings.first().or(results.unconfirmed.first()) {
        Some(first) => writeln!(out, "For causes and what to do: statuslint explain {}", first.finding.rule),
        None => Ok(()),
    }
}
