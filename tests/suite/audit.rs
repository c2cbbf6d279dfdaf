//! Audit events, from a log and over the wire.

use serde_json::{Value, json};

use crate::admission::{RULE, faulty_pod};
use crate::fixtures::{base, edited};
use crate::harness::{BINARY, NOON, Scratch, audit_event, pipe, run, trace};
use crate::support::server::Launch;
use crate::support::until;

fn batch(events: &[Value]) -> Vec<u8> {
    json!({"apiVersion": "audit.k8s.io/v1", "kind": "EventList", "items": events}).to_string().into_bytes()
}

#[test]
fn the_stored_write_that_introduced_a_fault_is_blamed_whatever_the_order() {
    let mut events = vec![
        audit_event("kubelet", 1, base("ready-pod")),
        edited(audit_event("refused", 2, faulty_pod()), [("responseStatus.code", json!(422))]),
        edited(audit_event("trial", 2, faulty_pod()), [("requestURI", json!("/status?dryRun=All"))]),
        edited(audit_event("early", 2, faulty_pod()), [("stage", json!("RequestReceived"))]),
        audit_event("culprit", 3, faulty_pod()),
        audit_event("culprit", 3, faulty_pod()),
        audit_event("bystander", 4, faulty_pod()),
    ];
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..10 {
        rng.shuffle(&mut events);
        let results = pipe(&["replay", "-", "-o", "json"], batch(&events)).json();
        let writers: Vec<_> = results["findings"].as_array().unwrap().iter().map(|it| &it["writer"]).collect();
        let causes = json!({"dry_run": 1, "duplicate": 1, "not_a_write": 1, "refused": 1});
        assert_eq!(
            (writers, &results["summary"]),
            (vec![&json!("culprit")], &json!({"checked": 3, "skipped": 4, "skippedEvents": causes}))
        );
    }
}

#[test]
fn a_real_log_gives_the_same_findings_shuffled_and_doubled() {
    let log = trace("churn-1.34.audit");
    let findings = |text: &str| {
        let scratch = Scratch::new();
        let results = run(&["replay", &scratch.file("log", text), "-o", "json"]).json();
        let mut all: Vec<_> = results["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{} {} {}", it["rule"], it["object"], it["writer"]))
            .collect();
        all.sort();
        all
    };
    let mut lines: Vec<_> = log.lines().chain(log.lines()).collect();
    fastrand::Rng::with_seed(7).shuffle(&mut lines);
    assert!(!findings(&log).is_empty());
    assert_eq!(findings(&lines.join("\n")), findings(&log));
}

#[test]
fn a_level_without_results_is_no_clean_bill() {
    let terse = edited(audit_event("kubelet", 1, faulty_pod()), [("responseObject", Value::Null)]);
    let output = pipe(&["replay", "-"], terse.to_string());
    assert!(
        output.code == 2 && output.stderr.contains("1 status write logged without a responseObject; audit"),
        "{}",
        output.stderr
    );

    let server = Launch::new(BINARY).start();
    assert_eq!(server.post_to("/audit", &batch(&[terse])).status(), 200);
    let line = server.await_log("status writes are audited without their result, so they cannot be judged");
    assert!(line["advice"].as_str().unwrap().contains("RequestResponse"));
}

#[test]
fn the_backend_accepts_a_batch_with_bad_events_and_counts_what_it_skips() {
    let server = Launch::new(BINARY).start();
    let (good, bad) = (audit_event("kubelet", 2, base("ready-pod")), audit_event("culprit", 3, faulty_pod()));
    assert_eq!(server.post_to("/audit", &batch(&[bad.clone(), json!({"user": 7}), good])).status(), 200);
    let line = server.await_log("finding in an audit event");
    assert_eq!([&line["rule"], &line["writer"]], [RULE, "culprit"]);

    server.post_to("/audit", &batch(&[bad, audit_event("slow", 1, faulty_pod())]));
    let count = |outcome: &str| server.metric(&format!(r#"statuslint_audit_events_total{{outcome="{outcome}"}}"#));
    until("the late event", || count("late").is_some());
    assert_eq!(["judged", "unreadable", "duplicate", "late"].map(count), [2.0, 1.0, 1.0, 1.0].map(Some));
    assert_eq!(server.logged("finding").len(), 1);
}

#[test]
fn with_no_audit_only_reviews_are_served() {
    let server = Launch::new(BINARY).args(&["--no-audit"]).start();
    assert_eq!(server.post_to("/audit", &batch(&[audit_event("culprit", 1, faulty_pod())])).status(), 404);
    assert_eq!(server.review(crate::admission::faulty_write("operator").to_string())["allowed"], true);
}

#[test]
fn what_is_no_batch_or_too_large_a_one_is_refused() {
    let server = Launch::new(BINARY).start();
    let many = format!(r#"{{"items":[{}0]}}"#, "0,".repeat(50_000));
    for (body, code, said) in [
        (b"junk".to_vec(), 400, "not an audit EventList"),
        (b"{}".to_vec(), 400, "items"),
        (many.into_bytes(), 400, "more than 50000 events"),
        (vec![b' '; 33 << 20], 413, "--audit-webhook-batch-max-size"),
    ] {
        let mut answer = server.post_to("/audit", &body);
        let text = answer.body_mut().read_to_string().unwrap();
        assert!(answer.status() == code && text.contains(said), "{text}");
    }
}

#[test]
fn a_workload_that_never_got_a_status_counts_against_its_owner_only_in_a_complete_log() {
    let owner = json!({"apiVersion": "example.com/v1", "kind": "Widget", "name": "w", "uid": "1", "controller": true});
    let widget = json!({
        "apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w", "namespace": "shop", "uid": "1"},
        "status": {"conditions": [{"type": "Ready", "status": "True"}]},
    });
    let deployment = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": 2}, "status": {},
        "metadata": {"name": "w", "namespace": "shop", "uid": "2", "generation": 1, "ownerReferences": [owner]},
    });
    let created = [("verb", json!("create")), ("objectRef", json!({"resource": "deployments", "namespace": "shop"}))];
    let log = batch(&[edited(audit_event("operator", 1, deployment), created), audit_event("operator", 2, widget)]);
    let args = ["replay", "-", "-o", "json", "--now", "2025-06-10T13:00:00Z", "--complete"];

    assert_eq!(pipe(&args, &log).rules("findings"), ["ready-over-unready-dependents"]);
    let partial = pipe(&args[..args.len() - 1], &log);
    assert!(partial.rules("findings").is_empty());
    assert!(partial.stderr.contains("no status for 1 new workload"), "{}", partial.stderr);
}

#[test]
fn a_slice_is_no_workload_that_lacks_its_status() {
    let owner = json!({"apiVersion": "v1", "kind": "Service", "name": "web", "uid": "1", "controller": true});
    let slice = json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "endpoints": [],
        "metadata": {"name": "web-1", "namespace": "shop", "uid": "2", "ownerReferences": [owner]},
    });
    let target = json!({"apiGroup": "discovery.k8s.io", "resource": "endpointslices", "namespace": "shop"});
    let log = batch(&[edited(audit_event("controller", 1, slice), [("verb", json!("create")), ("objectRef", target)])]);
    let replayed = pipe(&["replay", "-"], &log);
    assert!(!replayed.stderr.contains("new workload"), "{}", replayed.stderr);
}

/// The states that a log leaves its objects in.
fn states(events: &[Value]) -> Vec<Value> {
    let items = pipe(&["get", "-f", "-", "-o", "json"], batch(events)).json()["items"].take();
    items.as_array().into_iter().flatten().map(|item| item["state"].clone()).collect()
}

fn deletion(verb: &str, revision: u32, request: Value, response: Value) -> Value {
    let edits = [("verb", json!(verb)), ("objectRef.subresource", Value::Null), ("requestObject", request)];
    edited(audit_event("admin", revision, response), edits)
}

#[test]
fn a_dry_run_deletes_nothing_however_it_shows() {
    let stored = audit_event("kubelet", 1, base("ready-pod"));
    let deleting = edited(
        base("ready-pod"),
        [("metadata.deletionTimestamp", json!(NOON)), ("metadata.deletionGracePeriodSeconds", json!(30))],
    );
    let options = json!({"dryRun": ["All"]});
    let eviction = [("objectRef.subresource", json!("eviction")), ("responseObject", Value::Null)];
    for dry_run in [
        deletion("delete", 2, options.clone(), deleting.clone()),
        deletion("delete", 1, Value::Null, deleting.clone()),
        edited(deletion("create", 2, json!({"deleteOptions": options}), json!({})), eviction),
    ] {
        let results = pipe(&["replay", "-", "-o", "json"], batch(&[stored.clone(), dry_run])).json();
        assert_eq!(results["summary"]["skippedEvents"], json!({"dry_run": 1}));
    }
    assert_eq!(states(&[stored, deletion("delete", 2, Value::Null, deleting)]), ["Terminating"]);
}

#[test]
fn an_object_that_is_written_long_after_its_deletion_is_judged_again() {
    let terse = edited(deletion("delete", 2, Value::Null, json!({})), [("responseObject", Value::Null)]);
    let faulty = edited(base("deployment"), [("status.observedGeneration", json!(9))]);
    for (time, rules) in [("12:00:01", 0), ("12:05:00", 1)] {
        let later = edited(
            audit_event("culprit", 3, faulty.clone()),
            [("stageTimestamp", json!(format!("2025-06-10T{time}Z")))],
        );
        let log = batch(&[audit_event("controller", 1, base("deployment")), terse.clone(), later]);
        assert_eq!(pipe(&["replay", "-", "-o", "json"], log).rules("findings").len(), rules);
    }
}

#[test]
fn a_deleted_collection_is_gone_or_no_longer_known() {
    let other =
        edited(audit_event("controller", 1, base("deployment")), [("objectRef.resource", json!("deployments"))]);
    let stored = [other, audit_event("kubelet", 1, base("ready-pod"))];
    let list = json!({"apiVersion": "v1", "kind": "PodList", "items": [base("ready-pod")]});
    let collection =
        |options| edited(deletion("deletecollection", 2, options, list.clone()), [("objectRef.name", Value::Null)]);
    // How many objects are still known, and whether the pod is known to have gone.
    let left_by = |event: Value| {
        let events = [&stored[..], &[event]].concat();
        let timeline = pipe(&["timeline", "pod/web", "-f", "-"], batch(&events)).stdout;
        (states(&events).len(), timeline.contains("deleted"))
    };

    assert_eq!(left_by(collection(json!({"gracePeriodSeconds": 0}))), (1, true));
    assert_eq!(left_by(collection(json!({}))), (1, false));
    assert_eq!(left_by(edited(collection(json!({})), [("responseObject", Value::Null)])), (1, false));
    assert_eq!(left_by(collection(json!({"dryRun": ["All"]}))), (2, false));
}
