//! The results of a scan or a replay as JUnit cases.

use std::io::{self, Write};

use super::FailOn;
use crate::files::InputError;
use crate::lint::finding::Finding;
use crate::output::findings_text::{self, Closing, Totals};
use crate::output::junit::{self, Case, Detail, Outcome, Suite};
use crate::output::terminal::plain;
use crate::replay::results::Located;

const SUITE: &str = "statuslint";

/// A finding that fails nothing is a skipped case, so that it is seen and yet not taken for a pass.
pub(super) fn of_finding(located: &Located, fail_on: FailOn) -> io::Result<Case> {
    let finding = &located.finding;
    let text = plain(|out| findings_text::diagnostic(out, located))?;
    let detail = |kind: &str| Detail { kind: kind.to_owned(), message: finding.message.clone(), text };
    let outcome = if finding.grace.is_some() {
        Outcome::Skipped(detail("unconfirmed"))
    } else if fail_on.includes(finding.class) {
        Outcome::Failure(detail(finding.class.as_str()))
    } else {
        Outcome::Skipped(detail(finding.class.as_str()))
    };
    Ok(case_on(finding, outcome))
}

fn case_on(finding: &Finding, outcome: Outcome) -> Case {
    Case::new(finding.rule, format!("{}: {}", finding.object, finding.path), outcome)
}

fn of_error(error: &InputError) -> Case {
    let name = error.source.as_ref().map_or("input".to_owned(), ToString::to_string);
    let detail = Detail { kind: "unreadable".to_owned(), message: error.message.clone(), text: error.to_string() };
    Case::new(SUITE, name, Outcome::Error(detail))
}

/// `cases` are those of the confirmed findings.
pub(super) fn write(out: &mut dyn Write, mut cases: Vec<Case>, closing: &Closing, totals: &Totals) -> io::Result<()> {
    cases.extend(closing.errors.iter().map(of_error));
    for located in &closing.unconfirmed {
        cases.push(of_finding(located, FailOn::Never)?);
    }
    for silenced in closing.silenced.iter().flatten() {
        let text = plain(|out| findings_text::silenced(out, silenced))?;
        let message = format!("silenced by {}", findings_text::silencer(&silenced.silenced_by));
        cases.push(case_on(&silenced.finding, Outcome::Skipped(Detail { kind: "silenced".to_owned(), message, text })));
    }
    for entry in closing.gone.iter().flatten() {
        cases.push(Case::new(&entry.rule, format!("gone: {entry}"), Outcome::Passed));
    }
    // A clean run needs a case too.
    let output = plain(|out| findings_text::summary(out, closing, totals))?;
    let unread = totals.summary.as_ref().map_or(&[][..], |summary| &summary.unread);
    cases.extend(unread.iter().map(Case::of_unread));
    if totals.errors == 0 {
        let name = if unread.is_empty() { "everything was read" } else { "what the verdict rests on was read" };
        cases.push(Case { output, ..Case::new(SUITE, name, Outcome::Passed) });
    } else {
        let detail =
            Detail { kind: "unreadable".to_owned(), message: "not everything was read".to_owned(), text: output };
        cases.push(Case::new(SUITE, "everything was read", Outcome::Error(detail)));
    }
    write_suite(out, cases)
}

/// For a run that could not begin.
pub(super) fn write_error(out: &mut dyn Write, error: &InputError) -> io::Result<()> {
    write_suite(out, vec![of_error(error)])
}

fn write_suite(out: &mut dyn Write, cases: Vec<Case>) -> io::Result<()> {
    junit::write(out, SUITE, &[Suite { name: SUITE.to_owned(), cases }])
}
