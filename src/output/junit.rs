//! JUnit XML, in the subset that Jenkins, GitLab, Azure Pipelines and the GitHub reporters all read.
//!
//! Only attributes of Jenkins' `junit-10.xsd` are written, because its xUnit plugin refuses any other.

use std::collections::HashSet;
use std::io::{self, Write};
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::monitor::gaps::Unread;
use crate::text::display::printable;

/// Azure Pipelines refuses longer names.
const MAX_NAME_LENGTH: usize = 240;

pub(crate) struct Suite {
    pub name: String,
    pub cases: Vec<Case>,
}

pub(crate) struct Case {
    /// What reporters group cases by.
    pub classname: String,
    /// Should be the same from run to run, so that a server can show its history.
    pub name: String,
    pub time: Duration,
    pub outcome: Outcome,
    /// Becomes `system-out`, unless it is empty.
    pub output: String,
}

pub(crate) enum Outcome {
    Passed,
    /// The check was made, and did not hold.
    Failure(Detail),
    /// The check could not be made.
    Error(Detail),
    Skipped(Detail),
}

pub(crate) struct Detail {
    /// The `type` attribute: a word such as `contradiction` or `timeout`.
    pub kind: String,
    /// One line.
    pub message: String,
    /// The whole account, without colours. GitLab shows only this, so the message stands in if it is empty.
    pub text: String,
}

impl Case {
    /// A case that took no time and has no output.
    pub fn new(classname: impl Into<String>, name: impl Into<String>, outcome: Outcome) -> Self {
        Self { classname: classname.into(), name: name.into(), time: Duration::ZERO, outcome, output: String::new() }
    }

    /// A skipped case for a kind that could not be read.
    pub fn of_unread(unread: &Unread) -> Self {
        let detail = Detail { kind: "unread".to_owned(), message: unread.reason.clone(), text: String::new() };
        Self::new("statuslint", format!("not read: {}", unread.resource), Outcome::Skipped(detail))
    }
}

#[derive(Default)]
struct Counts {
    tests: usize,
    failures: usize,
    errors: usize,
    skipped: usize,
    time: Duration,
}

impl Counts {
    fn of<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Self {
        let mut counts = Self::default();
        for case in cases {
            counts.tests += 1;
            counts.time = counts.time.saturating_add(case.time);
            match case.outcome {
                Outcome::Passed => {}
                Outcome::Failure(_) => counts.failures += 1,
                Outcome::Error(_) => counts.errors += 1,
                Outcome::Skipped(_) => counts.skipped += 1,
            }
        }
        counts
    }

    fn attributes(&self, name: &str) -> Vec<(&'static str, String)> {
        vec![
            ("name", one_line(name)),
            ("tests", self.tests.to_string()),
            ("failures", self.failures.to_string()),
            ("errors", self.errors.to_string()),
            ("time", seconds(self.time)),
        ]
    }
}

/// Writes a whole document. Give it at least one case: Jenkins fails a build whose report has none.
pub(crate) fn write(out: &mut dyn Write, name: &str, suites: &[Suite]) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(&mut *out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let attributes = Counts::of(suites.iter().flat_map(|suite| &suite.cases)).attributes(name);
    xml.create_element("testsuites")
        .with_attributes(borrowed(&attributes))
        .write_inner_content(|xml| suites.iter().try_for_each(|suite| write_suite(xml, suite)))?;
    writeln!(out)
}

fn write_suite(xml: &mut Writer<impl Write>, suite: &Suite) -> io::Result<()> {
    let counts = Counts::of(&suite.cases);
    let mut attributes = counts.attributes(&suite.name);
    attributes.push(("skipped", counts.skipped.to_string()));
    xml.create_element("testsuite").with_attributes(borrowed(&attributes)).write_inner_content(|xml| {
        let mut taken = HashSet::new();
        for (position, case) in suite.cases.iter().enumerate() {
            let classname = shortened(&case.classname);
            let mut name = shortened(&case.name);
            // GitLab keeps only one of several cases with the same names.
            while !taken.insert((classname.clone(), name.clone())) {
                name = format!("{name} #{}", position + 1);
            }
            write_case(xml, case, classname, name)?;
        }
        Ok(())
    })?;
    Ok(())
}

fn write_case(xml: &mut Writer<impl Write>, case: &Case, classname: String, name: String) -> io::Result<()> {
    let attributes = [("classname", classname), ("name", name), ("time", seconds(case.time))];
    let element = xml.create_element("testcase").with_attributes(borrowed(&attributes));
    if matches!(case.outcome, Outcome::Passed) && case.output.is_empty() {
        element.write_empty()?;
        return Ok(());
    }
    element.write_inner_content(|xml| {
        match &case.outcome {
            Outcome::Passed => {}
            Outcome::Failure(detail) => write_detail(xml, "failure", detail)?,
            Outcome::Error(detail) => write_detail(xml, "error", detail)?,
            Outcome::Skipped(detail) => write_detail(xml, "skipped", detail)?,
        }
        if !case.output.is_empty() {
            xml.create_element("system-out").write_text_content(BytesText::new(&legal(&case.output)))?;
        }
        Ok(())
    })?;
    Ok(())
}

fn write_detail(xml: &mut Writer<impl Write>, element: &str, detail: &Detail) -> io::Result<()> {
    let attributes = [("type", one_line(&detail.kind)), ("message", one_line(&detail.message))];
    let text = if detail.text.is_empty() { one_line(&detail.message) } else { legal(&detail.text) };
    xml.create_element(element).with_attributes(borrowed(&attributes)).write_text_content(BytesText::new(&text))?;
    Ok(())
}

fn borrowed<'a>(attributes: &'a [(&'static str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    attributes.iter().map(|(name, value)| (*name, value.as_str()))
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

/// Lines of [`printable`] text. XML 1.0 cannot hold most control characters, even as references.
fn legal(text: &str) -> String {
    let legal = Vec::from_iter(text.trim_end_matches('\n').split('\n').map(printable)).join("\n");
    // GitLab and Jenkins take this marker in a case's output as the name of a file to publish.
    legal.replace("[[ATTACHMENT|", "[[ATTACHMENT |")
}

fn one_line(text: &str) -> String {
    legal(&printable(text))
}

fn shortened(name: &str) -> String {
    one_line(name).chars().take(MAX_NAME_LENGTH).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(cases: Vec<Case>) -> String {
        let mut out = Vec::new();
        write(&mut out, "all", &[Suite { name: "one".to_owned(), cases }]).expect("a Vec takes it");
        String::from_utf8(out).expect("UTF-8")
    }

    fn detail(message: &str) -> Detail {
        Detail { kind: "kind".to_owned(), message: message.to_owned(), text: String::new() }
    }

    #[test]
    fn outcomes_are_counted_and_names_are_unique() {
        let xml = written(vec![
            Case { time: Duration::from_millis(1500), ..Case::new("c", "n", Outcome::Passed) },
            Case::new("c", "n", Outcome::Failure(detail("failed"))),
            Case::new("c", "n", Outcome::Error(detail("broke"))),
            Case::new("d", "n", Outcome::Skipped(detail("later"))),
        ]);
        assert!(xml.contains(r#"name="one" tests="4" failures="1" errors="1" time="1.500" skipped="1""#), "{xml}");
        for names in [r#""c" name="n" "#, r#""c" name="n #2""#, r#""c" name="n #3""#, r#""d" name="n" "#] {
            assert_eq!(xml.matches(names).count(), 1, "{names} in {xml}");
        }
    }

    #[test]
    fn text_stays_text() {
        let text = "</failure>\"&\u{0}\u{1b}[31m\u{ffff}\u{202e}\n[[ATTACHMENT|a]]";
        let xml =
            written(vec![Case { output: text.to_owned(), ..Case::new(text, text, Outcome::Failure(detail(text))) }]);
        assert_eq!(xml.matches("</failure>").count(), 1);
        assert_eq!(xml.matches("\n[[ATTACHMENT").count(), 1, "only the output has lines: {xml}");
        assert!(!xml.contains(['\u{0}', '\u{1b}', '\u{ffff}', '\u{202e}']) && !xml.contains("[[ATTACHMENT|"), "{xml}");
    }
}
