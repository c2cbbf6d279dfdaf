//! What a verdict on a custom resource may rest on: its CRD, the others of its kind, and time.

use std::time::Duration;

use serde_json::{Value, json};
use statuslint::{Config, Linter, Snapshot, State};

use crate::fixtures::{base, edited};
use crate::harness::{NOON, object, pipe, time};
use crate::support::api_server::crd;

const MOMENTS_AGO: &str = "2025-06-10T11:59:30Z";
const YESTERDAY: &str = "2025-06-09T12:00:00Z";

fn widget(name: &str, created: &str, status: Value) -> Value {
    let managers = json!([{"manager": "operator", "subresource": "status", "time": created}]);
    let metadata = json!({
        "name": name, "namespace": "shop", "uid": name, "generation": 1, "creationTimestamp": created, "managedFields": managers,
    });
    edited(base("widget"), [("metadata", metadata), ("spec", json!({})), ("status", status)])
}

fn under(owner: &Value, dependent: Value) -> Value {
    let name = &owner["metadata"]["name"];
    let reference = json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": name, "controller": true});
    edited(dependent, [("metadata.ownerReferences", json!([reference]))])
}

/// Of the first object.
fn state(objects: &[Value]) -> State {
    let snapshot = Snapshot::from_iter(objects.iter().map(object)).complete();
    Linter::default().assess_in(&snapshot, &object(&objects[0]), time(NOON)).state()
}

/// The rules of the confirmed findings on the first object.
fn confirmed(linter: &Linter, objects: &[Value]) -> Vec<&'static str> {
    let snapshot = Snapshot::from_iter(objects.iter().map(object)).complete();
    linter.check_in(&snapshot, &object(&objects[0]), time(NOON)).findings.iter().map(|it| it.rule).collect()
}

fn lines(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("{object}\n")).collect()
}

#[test]
fn a_kind_owes_no_status_if_none_of_its_old_objects_has_one() {
    let new = widget("new", MOMENTS_AGO, Value::Null);
    let silent = widget("old", YESTERDAY, Value::Null);
    assert_eq!(state(&[new.clone(), silent.clone()]), State::Ready);
    assert_eq!(state(std::slice::from_ref(&silent)), State::Unknown);
    assert_eq!(state(&[new.clone(), widget("twin", MOMENTS_AGO, Value::Null)]), State::Unknown);
    assert_eq!(state(&[new, silent, widget("other", YESTERDAY, json!({"phase": "Ready"}))]), State::Unknown);
}

#[test]
fn a_kind_owes_no_status_if_its_crd_has_no_room_for_one() {
    let new = widget("new", MOMENTS_AGO, Value::Null);
    let open = crd("example.com", "Widget");
    let status = "spec.versions[0].schema.openAPIV3Schema.properties.status";
    assert_eq!(state(&[new.clone(), edited(open.clone(), [(status, json!({"type": "object"}))])]), State::Ready);
    assert_eq!(state(&[new, open]), State::Unknown);
}

#[test]
fn emptied_and_inactive_dependents_are_not_needed() {
    let owner = widget("owner", YESTERDAY, json!({"phase": "Ready"}));
    let part = |spec: Value, reason: &str| {
        let status = json!({"conditions": [{"type": "Ready", "status": "False", "reason": reason}]});
        under(&owner, edited(widget("part", YESTERDAY, status), [("kind", json!("Part")), ("spec", spec)]))
    };
    assert_eq!(state(&[owner.clone(), part(json!({"replicas": 1}), "NoMachines")]), State::NotReady);
    assert_eq!(state(&[owner.clone(), part(json!({"replicas": 0}), "NoMachines")]), State::Ready);
    assert_eq!(state(&[owner.clone(), part(json!({}), "InactiveRevision")]), State::Ready);
}

#[test]
fn time_alone_takes_hours_and_a_short_grace_does_not_shorten_it() {
    let creating = |since| [widget("cloud", since, json!({"phase": "Creating"}))];
    let (for_an_hour, for_a_day) = (creating("2025-06-10T11:00:00Z"), creating(YESTERDAY));
    let short = Linter::default().with_grace(Duration::from_secs(5));
    assert!(confirmed(&short, &for_an_hour).is_empty());
    assert_eq!(confirmed(&Linter::default(), &for_a_day), ["stuck-in-progress"]);
    let config = Config::from_yaml("version: 1\nrules: {stuck-in-progress: {grace: 1m}}").unwrap();
    assert_eq!(confirmed(&Linter::new(config).with_grace(Duration::from_secs(5)), &for_an_hour), ["stuck-in-progress"]);
}

#[test]
fn a_run_has_ended_if_the_pod_that_it_names_is_gone() {
    let status = json!({"phase": "Running", "runnerPodName": "dump-runner"});
    let run = edited(widget("dump", YESTERDAY, status), [("kind", json!("Backup"))]);
    let helper = under(&run, base("statefulset"));
    let runner = edited(base("ready-pod"), [("metadata.name", json!("dump-runner")), ("metadata.uid", json!("pod"))]);
    let at_once = Linter::default().with_grace(Duration::ZERO);
    assert_eq!(confirmed(&at_once, &[run.clone(), helper.clone()]), ["running-over-ended-dependents"]);
    assert!(confirmed(&at_once, &[run, helper, runner]).is_empty());
}

#[test]
fn an_owner_that_does_not_speak_for_its_resources_hides_none_of_their_problems() {
    let unwell = json!({"conditions": [{"type": "Available", "status": "False"}]});
    let of_kind = |kind: &str, name: &str| {
        let identity = [("apiVersion", json!("config.openshift.io/v1")), ("kind", json!(kind))];
        edited(widget(name, YESTERDAY, unwell.clone()), identity)
    };
    let owner = of_kind("ClusterVersion", "version");
    let objects = ["dns", "etcd"].map(|name| under(&owner, of_kind("ClusterOperator", name)));
    let listing =
        pipe(&["get", "--problems", "-f", "-", "-o", "json"], lines(&[&objects[..], &[owner]].concat())).json();
    assert_eq!(listing["items"].as_array().unwrap().len(), 3, "{listing}");
}

#[test]
fn a_volume_that_waits_for_its_stuck_claim_is_not_listed_beside_it() {
    let deleting = |kind: &str| edited(base(kind), [("metadata.deletionTimestamp", json!(YESTERDAY))]);
    let listed = |objects: &[Value]| {
        let listing = pipe(&["get", "--problems", "-f", "-", "--now", NOON, "-o", "json"], lines(objects)).json();
        Vec::from_iter(listing["items"].as_array().unwrap().iter().map(|item| item["kind"].clone()))
    };
    assert_eq!(listed(&[deleting("volume"), deleting("claim")]), ["PersistentVolumeClaim"]);
    assert_eq!(listed(&[deleting("volume"), base("claim")]), ["PersistentVolume"]);
}

#[test]
fn replay_reports_on_one_group_and_sums_its_findings_up() {
    let faulty = json!({"conditions": [{"type": "Ready", "status": "Yes"}]});
    let mut objects = Vec::from(["a", "b", "c"].map(|name| widget(name, YESTERDAY, faulty.clone())));
    objects.push(edited(widget("d", YESTERDAY, faulty), [("apiVersion", json!("example.org/v1"))]));
    let own = pipe(&["replay", "-", "--group", "example.com"], lines(&objects));
    assert!(own.stdout.contains("By rule and kind:\n  3 condition-status-invalid on Widget\n"), "{}", own.stdout);
    assert!(own.stderr.contains("no dependents of Widget were in sight"), "{}", own.stderr);

    objects.push(under(&objects[0], base("statefulset")));
    assert!(!pipe(&["replay", "-", "--group", "example.com"], lines(&objects)).stderr.contains("no dependents"));
    let misspelt = pipe(&["replay", "-", "--group", "exmaple.com"], lines(&objects));
    assert_eq!(misspelt.code, 2);
    assert!(misspelt.stderr.contains(r#"no status in the API group "exmaple.com""#), "{}", misspelt.stderr);
}
