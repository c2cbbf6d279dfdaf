//! Holds every shipped mapping to its cases in tests/fixtures/mappings.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use statuslint::{Config, Linter, Snapshot, State};

use crate::fixtures::yaml;
use crate::harness::{NOON, object, time};
use crate::support::project;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    about: String,
    object: Value,
    /// The other objects, and whether there are no more.
    #[serde(default)]
    with: Vec<Value>,
    #[serde(default)]
    complete: bool,
    state: State,
    /// `KIND/NAME`.
    cause: Option<String>,
    /// A part of its message, or of its cause's.
    says: Option<String>,
    /// With every grace period at zero.
    #[serde(default)]
    findings: Vec<String>,
}

fn files(folder: &str) -> BTreeSet<String> {
    std::fs::read_dir(project(folder)).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn every_shipped_mapping_has_cases() {
    assert_eq!(files("src/mapping/shipped"), files("tests/fixtures/mappings"));
}

#[test]
fn every_case_gives_its_state_and_findings() {
    // Without a grace period, everything in progress would be stuck.
    let config = Config::from_yaml("version: 1\nrules: {stuck-in-progress: {enabled: false}}").unwrap();
    let (linter, mut complaints) = (Linter::new(config).with_grace(Duration::ZERO), Vec::new());
    for file in files("tests/fixtures/mappings") {
        for case in yaml::<Vec<Case>>(&format!("tests/fixtures/mappings/{file}")) {
            let subject = object(&case.object);
            let snapshot = Snapshot::from_iter(case.with.iter().map(object).chain([subject.clone()]));
            let snapshot = if case.complete { snapshot.complete() } else { snapshot };
            let assessment = linter.assess_in(&snapshot, &subject, time(NOON));
            let cause = assessment.cause.as_ref().map(|cause| format!("{}/{}", cause.object.kind, cause.object.name));
            let words =
                format!("{}; {}", assessment.derived.message, assessment.cause.as_ref().map_or("", |it| &it.message));
            let findings = linter.check_in(&snapshot, &subject, time(NOON)).findings;
            let rules: BTreeSet<_> = findings.iter().map(|finding| finding.rule).collect();
            let is_right = assessment.state() == case.state
                && (case.cause.is_none() || cause == case.cause)
                && case.says.is_none_or(|text| words.contains(&text))
                && rules == case.findings.iter().map(String::as_str).collect();
            if !is_right {
                let found: Vec<_> = findings.iter().map(|it| (it.rule, &it.message)).collect();
                complaints.push(format!(
                    "{file} / {}: {} ({words}) {cause:?} {found:?}",
                    case.about,
                    assessment.state()
                ));
            }
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}
