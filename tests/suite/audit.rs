//! Audit events, from a log and over the wire.

use serde_json::{Value, json};

use crate::admission::{RULE, faulty_pod};
use crate::fixtures::{base, edited};
use crate::harness::{BINARY, Scratch, audit_event, pipe, run, trace};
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
