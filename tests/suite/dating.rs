//! Timestamps that must not confirm a finding: those of a node whose clock is off, and of pods that were saved earlier.

use serde_json::{Value, json};

use crate::fixtures::{base, edited};
use crate::harness::{Scratch, run};

const RULE: &str = "owner-count-overstated";

fn at(clock: &str) -> Value {
    json!(format!("2025-06-10T{clock}Z"))
}

fn status_written(clock: &str) -> Value {
    json!([{"manager": "writer", "subresource": "status", "time": at(clock)}])
}

/// The rules of the confirmed and of the unconfirmed findings.
fn judged(objects: &[Value], args: &[&str]) -> [Vec<String>; 2] {
    let scratch = Scratch::new();
    let file = scratch.file("dump.json", json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
    let output = run(&[&["replay", &file, "-o", "json"], args].concat());
    [output.rules("findings"), output.rules("unconfirmed")]
}

fn only_unconfirmed(rule: &str) -> [Vec<String>; 2] {
    [vec![], vec![rule.to_owned()]]
}

fn pod_of(owner: &Value, base_name: &str) -> Value {
    let reference =
        json!({"apiVersion": "apps/v1", "kind": owner["kind"], "name": "web", "uid": "u1", "controller": true});
    let metadata = json!({"name": "web-0", "namespace": "shop", "uid": "p1", "ownerReferences": [reference]});
    edited(base(base_name), [("metadata", metadata)])
}

/// A ReplicaSet that still counts its pod as ready, and that pod, which by its node's clock turned unready at `since`.
fn lagging_count(since: &str) -> [Value; 2] {
    let status = json!({"observedGeneration": 2, "replicas": 1, "fullyLabeledReplicas": 1, "readyReplicas": 1, "availableReplicas": 1});
    let set = edited(base("replicaset"), [("spec.replicas", json!(1)), ("status", status)]);
    let pod = edited(pod_of(&set, "crashing-pod"), [("status.conditions[type=Ready].lastTransitionTime", at(since))]);
    [set, pod]
}

fn node(name: &str, heartbeat: &str) -> Value {
    let ready = json!({"type": "Ready", "status": "True", "lastHeartbeatTime": at(heartbeat)});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {"conditions": [ready]}})
}

#[test]
fn one_node_whose_clock_is_ahead_does_not_move_the_present() {
    let [set, pod] = lagging_count("11:59:55");
    let lease = json!({
        "apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
        "metadata": {"name": "n2", "namespace": "kube-node-lease"}, "spec": {"renewTime": at("12:10:00")},
    });
    let event = json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "e"},
        "source": {"host": "n2"}, "lastTimestamp": at("12:10:00"),
    });
    let dated = edited(node("n2", "12:10:00"), [("metadata.managedFields", status_written("12:00:00"))]);
    for ahead in [vec![dated], vec![node("n2", "12:10:00"), lease, event]] {
        let objects = [vec![set.clone(), pod.clone(), node("n1", "11:59:00")], ahead].concat();
        assert_eq!(judged(&objects, &[]), only_unconfirmed(RULE));
    }
    let agreeing = [set, pod, node("n1", "12:09:00"), node("n2", "12:10:00")];
    assert_eq!(judged(&agreeing, &[])[0], [RULE]);
}

#[test]
fn a_node_whose_clock_is_behind_makes_nothing_older() {
    let [set, pod] = lagging_count("11:50:00");
    let judged_with = |edits: &[(&str, Value)]| {
        judged(&[set.clone(), edited(pod.clone(), edits.to_vec())], &["--now", "2025-06-10T12:00:10Z"])
    };
    assert_eq!(judged_with(&[("metadata.managedFields", status_written("11:50:01"))])[0], [RULE]);
    assert_eq!(judged_with(&[("metadata.managedFields", status_written("12:00:00"))]), only_unconfirmed(RULE));
    let started_too_early = [("metadata.creationTimestamp", at("11:10:00")), ("status.startTime", at("11:00:00"))];
    assert_eq!(judged_with(&started_too_early), only_unconfirmed(RULE));
}

#[test]
fn pods_that_were_saved_before_their_owner_date_nothing() {
    const UNDERSTATED: &str = "owner-count-understated";
    let judged_later = |objects: &[Value]| judged(objects, &["--now", "2025-06-10T12:00:00Z"]);
    let undated = |name, status| {
        let edits = [("metadata.managedFields", Value::Null), ("spec.replicas", json!(1)), ("status", status)];
        edited(base(name), edits)
    };

    let status = json!({"observedGeneration": 2, "replicas": 1, "updatedReplicas": 1, "currentRevision": "a", "updateRevision": "b"});
    let set = undated("statefulset", status);
    let pod =
        |hash| edited(pod_of(&set, "ready-pod"), [("metadata.labels", json!({"controller-revision-hash": hash}))]);
    assert_eq!(judged_later(&[set.clone(), pod("b")])[0], [UNDERSTATED]);
    let [confirmed, unconfirmed] = judged_later(&[set.clone(), pod("a")]);
    assert!(!confirmed.contains(&UNDERSTATED.to_owned()) && unconfirmed.contains(&UNDERSTATED.to_owned()));

    let scaled_down = edited(undated("replicaset", json!({"observedGeneration": 2})), [("spec.replicas", json!(0))]);
    let set = edited(scaled_down, [("metadata.resourceVersion", json!("50"))]);
    let pod = |revision| edited(pod_of(&set, "ready-pod"), [("metadata.resourceVersion", json!(revision))]);
    assert_eq!(judged_later(&[set.clone(), pod("60")])[0], [UNDERSTATED]);
    assert_eq!(judged_later(&[set.clone(), pod("40")]), only_unconfirmed(UNDERSTATED));
}
