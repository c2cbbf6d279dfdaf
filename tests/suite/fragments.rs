//! A status pasted without the rest of its object.

use serde_json::{Value, json};

use crate::harness::{CHURN, CONTROLLERS, RANDOM, pipe};
use crate::support::case;

const PASTED: &str = "  status:
    containerStatuses:
    - name: app
      ready: false
      state:
        waiting:
          reason: PodInitializing
    initContainerStatuses:
    - name: setup
      state:
        terminated: {exitCode: 1, reason: Error}
    phase: Failed
";

#[test]
fn a_pasted_status_is_judged_and_says_what_was_assumed_and_skipped() {
    let recorded = case("init-failed")["status"].take();
    for text in [PASTED.to_owned(), json!({"status": recorded}).to_string(), recorded.to_string()] {
        let output = pipe(&["replay", "-", "-o", "json"], &text);
        assert_eq!(output.rules("findings"), ["pod-failed-but-shown-initializing"], "{}", output.stderr);
        assert!(
            output.stderr.contains("assumed Pod") && output.stderr.contains("pod-ready-with-closed-gate"),
            "{}",
            output.stderr
        );
        assert_eq!(pipe(&["get", "-f", "-", "-o", "json"], &text).json()["items"][0]["status"], "InitContainerFailed");
    }
}

#[test]
fn a_status_that_fits_several_kinds_needs_the_flag() {
    let status = "status: {replicas: 1, readyReplicas: 2}";
    let unsure = pipe(&["replay", "-"], status);
    assert!(unsure.code == 2 && unsure.stderr.contains("--kind"), "{}", unsure.stderr);
    let told = pipe(&["replay", "-", "-o", "json", "--kind", "deploy"], status);
    assert_eq!(
        (told.rules("findings"), &told.json()["findings"][0]["object"]["kind"]),
        (vec!["counter-order".to_owned()], &json!("Deployment"))
    );
    assert!(
        !told.stderr.contains("assumed") && told.stderr.contains("deployment-available-mismatch"),
        "{}",
        told.stderr
    );
    assert_eq!(pipe(&["replay", "-", "--kind", "banana"], status).code, 2);
    assert!(pipe(&["replay", "-", "--kind", "deploy"], PASTED).stderr.contains("but this is the status of a Pod"));
}

#[test]
fn no_stock_status_contradicts_itself_for_want_of_its_spec() {
    let reviews = [&*CHURN, &*CONTROLLERS, &*RANDOM].into_iter().flat_map(|trace| trace.lines());
    let objects = reviews.map(|line| serde_json::from_str::<Value>(line).unwrap()["request"]["object"].take());
    let bare = |it: Value| {
        format!("{}\n", json!({"apiVersion": it["apiVersion"], "kind": it["kind"], "status": it["status"]}))
    };
    let text: String = objects.filter(|it| it["status"].is_object()).map(bare).collect();
    let results = pipe(&["replay", "-", "-o", "json"], text).json();
    let contradictions: Vec<_> =
        results["findings"].as_array().unwrap().iter().filter(|it| it["class"] == "contradiction").collect();
    assert!(results["summary"]["checked"].as_u64().unwrap() > 5000);
    assert_eq!(contradictions.first(), None, "and {} in all", contradictions.len());
}
