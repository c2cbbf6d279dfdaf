//! Circles, diamonds and long chains of owners cost their size, and hide nothing.

use serde_json::{Value, json};
use statuslint::{Assessment, Linter, State};

use crate::harness::{NOON, object, pipe, time};

fn resource(api_version: &str, kind: &str, name: &str, owners: &[&Value], status: Value) -> Value {
    let reference = |owner: &&Value| {
        let name = &owner["metadata"]["name"];
        json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": name, "controller": true})
    };
    let references: Vec<Value> = owners.iter().map(reference).collect();
    let metadata = json!({"name": name, "namespace": "shop", "uid": name, "ownerReferences": references});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": {}, "status": status})
}

fn widget(name: &str, owners: &[&Value]) -> Value {
    resource("example.com/v1", "Widget", name, owners, json!({"conditions": [{"type": "Ready", "status": "True"}]}))
}

fn pod(name: &str, owners: &[&Value]) -> Value {
    let waiting = json!({"name": "app", "state": {"waiting": {"reason": "CrashLoopBackOff"}}});
    let mut pod = resource("v1", "Pod", name, owners, json!({"phase": "Running", "containerStatuses": [waiting]}));
    pod["spec"] = json!({"nodeName": "a", "containers": [{"name": "app"}]});
    pod
}

fn assess(objects: &[Value]) -> Vec<Assessment> {
    Linter::default().assess(&Vec::from_iter(objects.iter().map(object)), time(NOON))
}

fn size(tree: &Assessment) -> usize {
    1 + tree.dependents.iter().map(size).sum::<usize>()
}

fn lines(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("{object}\n")).collect()
}

#[test]
fn a_circle_holds_each_object_once() {
    for length in 1..=5 {
        let named = |index: usize| widget(&format!("w{}", index % length), &[]);
        let mut objects = Vec::from_iter((0..length).map(|index| widget(&format!("w{index}"), &[&named(index + 1)])));
        objects.extend((0..10).map(|index| pod(&format!("p{index}"), &[&named(1)])));
        let trees = assess(&objects);
        assert_eq!(trees.len(), 1);
        assert_eq!(size(&trees[0]), objects.len());
        assert_eq!(trees[0].derived.state, State::NotReady);
        assert_eq!(trees[0].cause.as_ref().unwrap().count, 10);

        let problems = pipe(&["get", "--problems", "-f", "-", "-o", "json", "--now", NOON], lines(&objects)).json();
        assert_eq!(problems["items"].as_array().unwrap().len(), length, "the pods are spoken for");
    }
}

#[test]
fn what_lies_under_a_diamond_is_assessed_once() {
    let set = |name: &str, owners: &[&Value]| resource("apps/v1", "ReplicaSet", name, owners, json!({"replicas": 1}));
    // Each of eight sets is under all eight of the layer above, which makes 8^8 ways down.
    let mut objects: Vec<Value> = Vec::new();
    for layer in 0..9 {
        let above = Vec::from_iter(objects.iter().rev().take(8));
        let sets = Vec::from_iter((0..8).map(|index| set(&format!("s{layer}-{index}"), &above)));
        objects.extend(sets);
    }
    let trees = assess(&objects);
    assert_eq!(trees.len(), 8);
    let [left, right] = [0, 1].map(|index| &trees[0].dependents[index].dependents[0]);
    assert_eq!(left.dependents.as_ptr(), right.dependents.as_ptr());
    assert_eq!(pipe(&["get", "-f", "-", "-o", "json"], lines(&objects)).json()["items"].as_array().unwrap().len(), 72);

    let small = assess(&objects[..24]);
    assert_eq!(small[0].dependents[0].dependents.as_ptr(), small[1].dependents[0].dependents.as_ptr());
}

#[test]
fn the_end_of_a_long_chain_is_out_of_sight() {
    let mut objects = vec![widget("w0", &[])];
    for index in 1..1000 {
        objects.push(widget(&format!("w{index}"), &[&objects[index - 1]]));
    }
    let trees = assess(&objects);
    assert_eq!(trees.iter().map(size).sum::<usize>(), objects.len());
    assert!(trees[0].dependents_out_of_sight);
}

#[test]
fn a_timeline_has_the_last_state_of_a_wide_tree() {
    let top = widget("top", &[]);
    let mut objects = vec![top.clone()];
    objects.extend((0..600).map(|index| widget(&format!("w{index}"), &[&top])));
    objects.push(pod("last", &[&top]));
    let event = |mut object: Value| {
        object["metadata"]["creationTimestamp"] = json!(NOON);
        json!({"type": "ADDED", "object": object})
    };
    let events = lines(&Vec::from_iter(objects.into_iter().map(event)));
    let timeline = pipe(&["timeline", "widget/top", "-f", "-", "-o", "json"], events).json();
    let mut entries = timeline["entries"].as_array().unwrap().iter();
    let last = entries.rfind(|entry| entry["object"]["name"] == "top" && entry["state"].is_string()).unwrap();
    assert_eq!(last["status"], "CrashLoopBackOff");
}

#[test]
fn a_custom_resource_called_job_is_no_job() {
    let done = resource("example.com/v1", "Backup", "top", &[], json!({"phase": "Succeeded"}));
    let failed = json!({"conditions": [{"type": "Failed", "status": "True"}]});
    let state_over = |api_version: &str| {
        assess(&[done.clone(), resource(api_version, "Job", "job", &[&done], failed.clone())])[0].derived.state
    };
    assert_eq!(state_over("batch/v1"), State::Failed);
    assert_eq!(state_over("batch.volcano.sh/v1alpha1"), State::Succeeded);
}
