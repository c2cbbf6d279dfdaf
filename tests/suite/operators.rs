//! Public reports of operators' faults, and recordings of real operators.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::harness::{NOON, Scratch, pipe, run, trace};
use crate::support::project;

const MISSED_BY_CONVENTIONS: [&str; 10] = ["103", "104", "105", "108", "110", "117", "118", "119", "130", "131"];
const OPERATORS: [&str; 6] =
    ["cert-manager-1.20.3", "jobset-0.11.0", "kuberay-1.6.2", "lws-0.8.0", "lws-0.9.0", "mpi-operator-0.8.0"];

fn read(path: &str) -> String {
    let mut bytes = std::fs::read(project("tests/data").join(path)).unwrap();
    if path.ends_with(".xz") {
        bytes = liblzma::decode_all(bytes.as_slice()).unwrap();
    }
    String::from_utf8(bytes).unwrap()
}

fn table(path: &str) -> Vec<BTreeMap<String, String>> {
    let text = read(path);
    let mut rows = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let heading = rows.next().unwrap();
    rows.map(|row| heading.clone().zip(row).collect()).collect()
}

fn findings(text: &str, more: &[&str]) -> Vec<Value> {
    let output = pipe(&[&["replay", "-", "-o", "json"], more].concat(), text);
    assert_ne!(output.code, 2, "{}", output.stderr);
    output.json()["findings"].as_array().unwrap().clone()
}

fn name(object: &Value) -> String {
    format!("{}/{}", object["kind"].as_str().unwrap(), object["name"].as_str().unwrap())
}

/// Whether `finding` is on `object`, and on `path` or a field above or below it.
fn is_on(finding: &Value, object: &str, path: &str) -> bool {
    let is_under = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    let own = finding["path"].as_str().unwrap();
    name(&finding["object"]) == object && (is_under(own, path) || is_under(path, own))
}

/// The numbers of the faults that are missed, and of the intended cases that get a finding.
fn judge_reports(config: &str) -> (Vec<String>, Vec<String>) {
    let scratch = Scratch::new();
    let config = scratch.file("config.yaml", config);
    let (mut missed, mut flagged) = (Vec::new(), Vec::new());
    for row in table("operator-reports/index.tsv") {
        let (file, number) = (&row["file"], row["file"][..3].to_owned());
        let time: &[&str] = if file.ends_with(".jsonl") { &[] } else { &["--now", NOON] };
        let found = findings(&read(&format!("operator-reports/{file}.xz")), &[&["--config", &config], time].concat());
        if row["expect"] == "silent" {
            assert!(found.iter().all(|finding| finding["class"] != "contradiction"), "{file}");
            flagged.extend((!found.is_empty()).then_some(number));
        } else if !row["paths"].split(';').any(|path| found.iter().any(|it| is_on(it, &row["object"], path))) {
            missed.push(number);
        }
    }
    (missed, flagged)
}

#[test]
fn reports_are_judged_as_labelled() {
    let (missed, flagged) = judge_reports("version: 1");
    assert!(missed.is_empty(), "{missed:?}");
    assert!(flagged.is_empty(), "{flagged:?}");
}

#[test]
fn most_reports_need_no_mapping() {
    let (missed, flagged) = judge_reports("version: 1\nshippedMappings: false");
    assert_eq!(missed, MISSED_BY_CONVENTIONS);
    assert_eq!(flagged, ["148"]);
}

/// How many faults of a blind round are found, and the look-alikes that get a finding.
fn judge_round(round: &str) -> (usize, Vec<String>) {
    let (mut found, mut flagged) = (0, Vec::new());
    for row in table(&format!("blind/{round}/expected.tsv")) {
        let flags = Vec::from_iter(row["flags"].split(' ').filter(|flag| *flag != "-"));
        let file = project("tests/data/blind").join(round).join(format!("{}.xz", row["file"]));
        let report = run(&[&["replay", file.to_str().unwrap(), "-o", "json"], &flags[..]].concat()).json();
        let all = report["findings"].as_array().unwrap();
        let object = row["object"].rsplit(':').next().unwrap();
        if let Some(paths) = row["expect"].strip_prefix("flag:") {
            found += usize::from(paths.split(';').any(|path| all.iter().any(|finding| is_on(finding, object, path))));
        } else if row["expect"] == "silent" && all.iter().any(|finding| name(&finding["object"]) == object) {
            flagged.push(row["file"].clone());
        }
    }
    (found, flagged)
}

#[test]
fn what_the_blind_rounds_taught_is_kept() {
    let (found, flagged): (Vec<_>, Vec<_>) = ["1", "2", "3", "4", "links"].into_iter().map(judge_round).unzip();
    assert_eq!(found, [15, 10, 11, 7, 6]);
    assert_eq!(flagged.concat(), ["25-binding-phase-ready.json"]);
}

#[test]
fn real_operators_have_each_fault_found_and_no_healthy_object_blamed() {
    for operator in OPERATORS {
        let now = read(&format!("traces/operators/{operator}/now"));
        let truth = table(&format!("traces/operators/{operator}/truth.tsv"));
        for file in ["final.json.xz", "audit.jsonl.xz"] {
            let found = findings(&read(&format!("traces/operators/{operator}/{file}")), &["--now", now.trim()]);
            for row in &truth {
                let (object, path) = (&row["object"], &row["path"]);
                let is_right = match row["verdict"].as_str() {
                    "fault" => found.iter().any(|finding| is_on(finding, object, path)),
                    _ => found.iter().all(|finding| name(&finding["object"]) != *object),
                };
                assert!(is_right, "{operator} {file}: {object} {path}");
            }
        }
    }
}

#[test]
fn get_shows_the_owners_whose_claim_their_dependents_belie() {
    let overstated = |path: &str| -> BTreeSet<String> {
        let listing = pipe(&["get", "-f", "-", "-o", "json"], read(path)).json();
        let is_custom = |item: &&Value| item["apiVersion"].as_str().unwrap().contains('.');
        let is_belied = |item: &&Value| item["claimed"] == "Ready" && item["state"] == "NotReady";
        let belied = listing["items"].as_array().unwrap().iter().filter(is_custom).filter(is_belied);
        belied.inspect(|item| assert!(item["cause"].is_object(), "{item}")).map(name).collect()
    };
    let truth = table("traces/operators/lws-0.8.0/truth.tsv");
    let faulty = truth.into_iter().filter(|row| row["verdict"] == "fault").map(|row| row["object"].clone());
    assert_eq!(overstated("traces/operators/lws-0.8.0/final.json.xz"), faulty.collect());
    assert_eq!(overstated("traces/operators/lws-0.9.0/final.json.xz"), BTreeSet::new());
    assert_eq!(overstated("reports/31-lws-available-workers-pending.json").len(), 1);
    assert_eq!(overstated("reports/32-crd-phase-ready-no-ready-pods.json").len(), 1);
}

#[test]
fn an_audit_log_yields_the_contradictions_that_the_watcher_saw_live() {
    let found = findings(&trace("upheaval-1.34.audit"), &[]);
    let contradictions = found.iter().filter(|finding| finding["class"] == "contradiction");
    assert_eq!(
        BTreeSet::from_iter(contradictions.map(|finding| name(&finding["object"]))),
        ["Job/indexed", "Job/minutely-29971138", "ReplicaSet/recreate-c5f8f9866", "StatefulSet/db"]
            .map(String::from)
            .into()
    );
}

#[test]
fn saved_objects_have_their_states() {
    for (file, state) in [
        ("init-crash-loop", "NotReady"),
        ("statefulset-1.21", "Ready"),
        ("custom-ready-failed", "Failed"),
        ("custom-ready-degraded", "NotReady"),
        ("custom-ready-not-synced", "NotReady"),
        ("custom-ready-paused", "Suspended"),
        ("custom-ready-stale", "Progressing"),
        ("custom-ready-suspended", "Suspended"),
        ("custom-retrying", "NotReady"),
        ("custom-conditions-map", "Ready"),
    ] {
        let listing = pipe(&["get", "-f", "-", "-o", "json"], read(&format!("states/{file}.yaml"))).json();
        let states = listing["items"].as_array().unwrap().iter().map(|item| item["state"].as_str().unwrap());
        assert_eq!(BTreeSet::from_iter(states), BTreeSet::from([state]), "{file}");
    }
}

#[test]
fn saved_objects_have_their_findings() {
    let looping: &[&str] = &["statefulset-created-not-ready"];
    for (file, rules) in [
        ("statefulset-crash-loop.yaml", looping),
        ("statefulset-crash-loop-never-ready.yaml", looping),
        ("cronjob-v1beta1.yaml", &[]),
        ("delete-without-version.jsonl", &[]),
    ] {
        let path = project("tests/data/states").join(file);
        assert_eq!(pipe(&["replay", path.to_str().unwrap(), "-o", "json"], "").rules("findings"), rules, "{file}");
    }
}
