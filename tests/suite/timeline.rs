//! `timeline`, from recordings.

use serde_json::{Value, json};

use crate::harness::{Output, pipe, review, trace};
use crate::support::project;

fn widget(name: &str, uid: &str, status: &Value) -> Value {
    json!({
        "apiVersion": "example.com/v1", "kind": "Policy",
        "metadata": {"name": name, "namespace": "shop", "uid": uid, "generation": 1},
        "spec": {"size": 1}, "status": status,
    })
}

fn ready(is_ready: bool) -> Value {
    json!({"conditions": [{"type": "Ready", "status": if is_ready { "True" } else { "False" }}]})
}

fn time(second: usize) -> String {
    format!("2025-06-10T12:{:02}:{:02}Z", second / 60, second % 60)
}

/// An audit log with a write each second. Each is a verb or `status`, a user, and the result.
fn log(writes: impl IntoIterator<Item = (&'static str, &'static str, Value)>) -> String {
    let mut log = String::new();
    for (index, (action, user, mut object)) in writes.into_iter().enumerate() {
        let (verb, subresource) = if action == "status" { ("update", "status") } else { (action, "") };
        object["metadata"]["resourceVersion"] = json!((index + 1).to_string());
        let meta = &object["metadata"];
        let target = json!({"resource": "policies", "namespace": meta["namespace"], "name": meta["name"], "subresource": subresource});
        let event = json!({
            "apiVersion": "audit.k8s.io/v1", "kind": "Event", "auditID": index.to_string(), "stage": "ResponseComplete",
            "stageTimestamp": time(index), "verb": verb, "user": {"username": user}, "objectRef": target,
            "responseStatus": {"code": 200}, "responseObject": object,
        });
        log += &format!("{event}\n");
    }
    log
}

fn statuses(statuses: impl Iterator<Item = Value>) -> String {
    log(statuses.map(|status| ("status", "operator", widget("a", "1", &status))))
}

fn timeline(words: &str, input: &str) -> Output {
    pipe(&Vec::from_iter(["timeline", "-f", "-"].into_iter().chain(words.split(' '))), input)
}

fn entries(input: &str) -> Vec<Value> {
    timeline("policy/a -o json", input).json()["entries"].as_array().unwrap().clone()
}

fn column(entries: &[Value], key: &str) -> Value {
    entries.iter().map(|entry| entry[key].clone()).collect()
}

#[test]
fn writes_of_timestamps_alone_are_one_entry() {
    let input = statuses((0..100).map(|second| json!({"phase": "Running", "lastUpdateTime": time(second)})));
    let entries = entries(&input);
    assert_eq!(column(&entries, "event"), json!(["firstSeen", "written", "findingOpened"]));
    assert_eq!((&entries[1]["count"], &entries[1]["until"]), (&json!(99), &json!(time(99))));
    assert!(timeline("policy/a", &input).stdout.contains("99 writes by operator changed only lastUpdateTime"));
}

#[test]
fn writers_that_take_turns_are_folded_and_told_apart() {
    let users = ["system:serviceaccount:one:operator", "system:serviceaccount:two:operator"];
    let input = log((0..42).map(|turn| ("status", users[turn % 2], widget("a", "1", &ready(turn % 2 == 0)))));
    let entries = entries(&input);
    assert_eq!(column(&entries, "count"), json!([1, 21, 20, 1]));
    assert_eq!(entries[3]["finding"]["rule"], "status-writers-fight");
    let text = timeline("policy/a", &input).stdout;
    assert!(text.contains("two/operator: Ready True → False") && text.contains("one/operator: Ready False → True"));
}

#[test]
fn a_counter_that_keeps_rising_is_folded_up_to_its_last_value() {
    let entries = entries(&statuses((0..50).map(|tries| json!({"tries": tries}))));
    assert_eq!(column(&entries[..4], "count"), json!([1, 1, 1, 47]));
    assert_eq!(entries[3]["changes"], json!([{"path": "status.tries", "kind": "value", "from": "2", "to": "49"}]));
}

#[test]
fn a_long_history_keeps_its_ends_and_counts_the_rest() {
    let input = statuses((0..700).map(|step| json!({"step": format!("step-{step}")})));
    let timeline = timeline("policy/a -o json", &input).json();
    let entries = timeline["entries"].as_array().unwrap();
    let steps: Vec<_> = entries.iter().filter(|entry| entry["finding"].is_null()).collect();
    assert_eq!((steps.len(), &timeline["omitted"]), (500, &json!(200)));
    assert_eq!((&steps[0]["event"], &steps[499]["changes"][0]["to"]), (&json!("firstSeen"), &json!("step-699")));
}

#[test]
fn a_name_is_followed_through_an_edit_a_delete_and_a_new_bearer() {
    let mut edited = widget("a", "1", &ready(true));
    (edited["spec"]["size"], edited["metadata"]["generation"]) = (json!(3), json!(2));
    let input = log([
        ("create", "jo", widget("a", "1", &ready(true))),
        ("patch", "kim", edited.clone()),
        ("delete", "lee", edited),
        ("create", "jo", widget("a", "2", &ready(false))),
    ]);
    let entries = entries(&input);
    assert_eq!(column(&entries, "event"), json!(["created", "written", "deleted", "created"]));
    assert_eq!(column(&entries, "writer"), json!(["jo", "kim", "lee", "jo"]));
    assert!(timeline("policy/a", &input).stdout.contains("kim: spec edited (generation 2), spec.size 1 → 3"));
}

#[test]
fn a_writer_of_the_status_is_not_blamed_for_the_spec() {
    let mut scaled = widget("a", "1", &ready(false));
    scaled["spec"]["size"] = json!(3);
    let entries = entries(&log([("create", "jo", widget("a", "1", &ready(true))), ("status", "operator", scaled)]));
    assert_eq!(column(&entries, "event"), json!(["created", "foundChanged", "written"]));
    assert_eq!(column(&entries, "writer"), json!(["jo", null, "operator"]));
    assert_eq!(entries[1]["changes"][0]["path"], "spec.size");
}

#[test]
fn dependents_that_turn_up_before_their_owners_belong_to_it() {
    let owned = |name: &str, owner: &str| {
        let mut object = widget(name, name, &ready(true));
        object["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "example.com/v1", "kind": "Policy", "name": owner, "uid": owner}]);
        ("status", "operator", object)
    };
    let entries = entries(&log([owned("c", "b"), owned("stranger", "z"), owned("b", "a"), owned("a", "top")]));
    let names: Vec<_> = entries.iter().map(|entry| &entry["object"]["name"]).collect();
    assert_eq!(names, ["c", "b", "a"]);
}

#[test]
fn environment_values_and_secrets_are_never_shown() {
    let version = |secret: &str| {
        let template = json!({"env": [{"name": "KEY", "value": secret}]});
        let mut object = widget("a", "1", &json!({"template": template, "adminPassword": secret, "note": "\u{1b}[2J"}));
        object["spec"] = json!({"template": template, "url": secret});
        ("update", "jo", object)
    };
    let input = log([("create", "jo", widget("a", "1", &json!({}))), version("hunter2"), version("hunter3")]);
    for words in ["policy/a", "policy/a --all", "policy/a -o json"] {
        let text = timeline(words, &input).stdout;
        assert!(text.contains("spec.url") && !text.contains("hunter") && !text.contains('\u{1b}'), "{text}");
    }
}

#[test]
fn watch_streams_and_reviews_tell_the_same_story() {
    let (old, new) = (widget("a", "1", &ready(true)), widget("a", "1", &ready(false)));
    let watched =
        format!("{}\n{}\n", json!({"type": "ADDED", "object": old}), json!({"type": "MODIFIED", "object": new}));
    let response = json!({"kind": "AdmissionReview", "response": {"uid": "review-1", "allowed": true}});
    let reviewed = format!("{}\n{response}\n", review("UPDATE", "status", "operator", &old, &new));
    for input in [watched, reviewed, format!("{old}\n{new}\n")] {
        let entries = entries(&input);
        assert_eq!(column(&entries, "event"), json!(["firstSeen", "written"]), "{input}");
        assert_eq!(column(&entries, "state"), json!(["Ready", "NotReady"]), "{input}");
    }
}

#[test]
fn types_are_understood_without_a_cluster_and_a_miss_names_the_nearest() {
    let mut namesake = widget("alpha", "2", &ready(true));
    namesake["metadata"]["namespace"] = json!("lab");
    let input = log([("create", "jo", widget("alpha", "1", &ready(true))), ("create", "jo", namesake)]);
    for word in ["Policy", "policies", "policies.example.com", "policy.v1.example.com"] {
        assert_eq!(timeline(&format!("{word}/alpha -n lab -o json"), &input).json()["object"]["uid"], "2");
    }
    for (words, said) in [
        ("policy/alpha", "could be any of these"),
        ("policy/alpah", "the nearest: policy.example.com/alpha -n lab"),
        ("policy.other.io/alpha", "the nearest: policy.example.com/alpha"),
        ("deploy/web", "it holds these kinds: Policy"),
        ("alpha", "TYPE/NAME"),
    ] {
        let output = timeline(words, &input);
        assert!(output.code == 2 && output.stderr.contains(said), "{words}: {}", output.stderr);
    }
}

#[test]
fn a_bad_update_of_a_real_operator_fits_on_a_screen_as_the_manual_shows_it() {
    let text = timeline("lws/bad-update --now 2026-12-26T06:56:00Z", &trace("lws-0.8.0-bad-update.audit")).stdout;
    assert!(text.lines().count() <= 42 && text.lines().all(|line| line.chars().count() <= 120), "{text}");
    for said in ["admin: spec edited", "lab/busybox:missing", "OPENED contradiction[lws-ready-groups-overstated]"] {
        assert!(text.contains(said), "{said} in {text}");
    }
    let page = std::fs::read_to_string(project("docs/timeline.md")).unwrap();
    let states = |line: &str| line.chars().take(34).collect::<String>();
    let shown: Vec<_> = page.lines().filter(|line| line.starts_with("06:5")).map(states).collect();
    assert!(!shown.is_empty() && shown.iter().all(|line| text.contains(line)), "{text}");
}
