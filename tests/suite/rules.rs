//! Holds every rule to its fixtures.

use std::collections::BTreeSet;

use serde_json::json;
use statuslint::{Class, Config, Explanation, Linter, Report, rules};

use crate::fixtures::{BASES, Case, base, cases_of, edited};
use crate::harness::{NOON, object, run, time};
use crate::support::project;

/// Within every grace period of what happens in the fixtures.
const MOMENTS_LATER: &str = "2025-06-10T11:00:10Z";

/// Runs `check` on every firing case, and fails with all of its complaints at once.
fn for_firing_cases(check: impl Fn(&statuslint::Rule, &Case) -> Option<String>) {
    let mut complaints = Vec::new();
    for rule in rules() {
        for case in cases_of(rule).fires {
            complaints.extend(check(rule, &case).map(|what| format!("{} / {}: {what}", rule.id(), case.about)));
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

fn summary(report: &Report) -> Vec<(&str, &str)> {
    report.findings.iter().chain(&report.unconfirmed).map(|it| (it.rule, it.path.as_str())).collect()
}

#[test]
fn every_rule_has_fixtures_and_every_fixture_a_rule() {
    let files = std::fs::read_dir(project("tests/fixtures/rules")).unwrap();
    let files: BTreeSet<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    assert_eq!(files, rules().iter().map(|rule| format!("{}.yaml", rule.id())).collect());
    assert_eq!(files.len(), rules().len(), "two rules share an id");
    for rule in rules() {
        let cases = cases_of(rule);
        assert!(!cases.fires.is_empty() && !cases.silent.is_empty(), "{}", rule.id());
    }
}

#[test]
fn one_fault_gives_one_finding_on_the_right_field() {
    for_firing_cases(|rule, case| {
        let report = case.judge(NOON);
        let is_right =
            summary(&report) == [(rule.id(), case.path.as_deref().unwrap())] && report.unconfirmed.is_empty();
        (!is_right).then(|| format!("{:?}", summary(&report)))
    });
}

#[test]
fn a_message_states_what_is_reported_and_what_is_true() {
    for_firing_cases(|_, case| {
        let finding = case.judge(NOON).findings.into_iter().next()?;
        let is_denial = finding.derived == format!("not {}", finding.reported);
        let derived = if is_denial { "should not be" } else { &finding.derived };
        let is_whole = finding.message.contains(&finding.reported) && finding.message.contains(derived);
        // A warning is cut after the first sentence.
        let is_short = finding.message.split(". ").next().is_some_and(|first| first.len() <= 160);
        (!is_whole || !is_short).then_some(finding.message)
    });
}

#[test]
fn a_young_state_is_unconfirmed_exactly_where_a_grace_period_applies() {
    for_firing_cases(|rule, case| {
        let report = case.judge(MOMENTS_LATER);
        let waits = rule.grace().is_some() && !case.at_once;
        let list = if waits { &report.unconfirmed } else { &report.findings };
        (!list.iter().any(|it| it.rule == rule.id())).then(|| format!("should wait: {waits}"))
    });
}

#[test]
fn a_write_that_only_carries_a_fault_forward_is_not_blamed() {
    for_firing_cases(|_, case| {
        let faulty = object(&case.objects().1);
        let report = Linter::default().check_write(&faulty, &faulty, time(NOON));
        (report != Report::default()).then(|| format!("{:?}", summary(&report)))
    });
}

#[test]
fn near_misses_give_no_finding_beyond_what_they_declare() {
    let mut complaints = Vec::new();
    for rule in rules() {
        for case in cases_of(rule).silent {
            let report = case.judge(NOON);
            let rules: Vec<_> = summary(&report).into_iter().map(|(rule, _)| rule).collect();
            if rules != Vec::from_iter(case.instead.as_deref()) || !report.failed_rules.is_empty() {
                complaints.push(format!("{} / {}: {:?}", rule.id(), case.about, summary(&report)));
            }
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn the_bases_hold_no_fault_of_their_own() {
    for (name, base) in BASES.iter().filter(|(name, _)| *name != "half-done-pod") {
        assert_eq!(Linter::default().check(&object(base), time(NOON)), Report::default(), "{name}");
    }
}

#[test]
fn every_rule_is_explained_in_full() {
    for rule in rules() {
        let Explanation { means, matters, causes, action, silent, upstream, .. } = rule.explanation();
        assert!(
            [means, matters, causes, action, silent, upstream].iter().all(|text| text.ends_with('.')),
            "{}",
            rule.id()
        );
        let links = rule.explanation().links;
        let is_pinned =
            |link: &&str| link.starts_with("https://") && !link.contains("/master/") && !link.contains("/main/");
        assert!(!links.is_empty() && links.iter().all(is_pinned), "{}", rule.id());
        assert!(rule.kinds().next().is_some(), "{}", rule.id());
    }
}

#[test]
fn the_commands_list_and_explain_the_catalogue() {
    let listed = run(&["rules"]).stdout;
    assert!(rules().iter().all(|rule| listed.contains(rule.id())));
    assert_eq!(run(&["rules", "-o", "json"]).json()["rules"].as_array().unwrap().len(), rules().len());

    let explained = run(&["explain", "statefulset-created-not-ready"]).stdout;
    assert!(explained.contains("grace  5m") && explained.contains("computeReplicaStatus"), "{explained}");

    let misspelt = run(&["explain", "terminal-but-ready"]);
    assert_eq!(misspelt.code, 2);
    assert!(misspelt.stderr.contains("the nearest is `pod-terminal-but-ready`"), "{}", misspelt.stderr);
}

#[test]
fn what_a_write_introduces_is_as_young_as_the_write() {
    let old = base("leaderworkerset");
    let new = edited(old.clone(), [("status.replicas", json!(1))]);
    let report = Linter::default().check_write(&object(&old), &object(&new), time(NOON));
    assert_eq!((report.findings.len(), report.unconfirmed[0].grace.unwrap().age_seconds), (0, Some(0)));
}

#[test]
fn a_cause_explains_its_own_field_and_no_other() {
    let negative = [("status.updatedReplicas", json!(-1))];
    let apart = [("status.readyReplicas", json!(9))];
    let rules = |edits: &[(&str, serde_json::Value)]| {
        let report = Linter::default().check(&object(&edited(base("deployment"), edits.to_vec())), time(NOON));
        BTreeSet::from_iter(report.findings.iter().map(|finding| finding.rule))
    };
    assert_eq!(rules(&negative), BTreeSet::from(["counter-negative"]));
    assert_eq!(rules(&[negative, apart].concat()), BTreeSet::from(["counter-negative", "counter-order"]));
}

#[test]
fn a_bent_convention_is_a_contradiction_only_where_it_was_promised() {
    let mapped = Config::from_yaml("version: 1\nmappings: [{group: example.com, kinds: [Widget]}]").unwrap();
    let bends = [
        ("status.conditions[type=Extra].status", json!("enabled")),
        ("status.conditions[type=Extra]", json!({"status": "True", "observedGeneration": 9})),
        ("status.conditions", json!([{"type": "Extra", "status": "True"}, {"type": "Extra", "status": "False"}])),
    ];
    let percona = [("apiVersion", json!("psmdb.percona.com/v1")), ("kind", json!("PerconaServerMongoDBBackup"))];
    for bend in bends {
        let classes = |linter: Linter, unbent| {
            let report = linter.check(&object(&edited(unbent, [bend.clone()])), time(NOON));
            Vec::from_iter(report.findings.iter().map(|finding| finding.class))
        };
        assert_eq!(classes(Linter::default(), base("widget")), [Class::Misleading]);
        assert_eq!(classes(Linter::default(), edited(base("widget"), percona.clone())), [Class::Misleading]);
        assert_eq!(classes(Linter::new(mapped.clone()), base("widget")), [Class::Contradiction]);
        assert_eq!(classes(Linter::default(), base("replicaset")), [Class::Contradiction]);
    }
}
