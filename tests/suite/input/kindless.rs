//! Lists in which nothing names a kind, as Go's typed clients save them.

use serde_json::{Value, json};

use super::{as_folder_and_archives, listed_kinds, named, replay, without_type};
use crate::fixtures::base;
use crate::harness::Scratch;

/// A list of two such objects.
fn list_of(object: Value) -> String {
    let items = ["first", "second"].map(|name| {
        let mut item = without_type(named(object.clone(), name));
        item["metadata"]["uid"] = json!(format!("{name}-{}", object["kind"]));
        item["metadata"]["creationTimestamp"] = json!("2025-06-10T10:00:00Z");
        item
    });
    format!(r#"{{"metadata": {{}}, "items": {}}}"#, json!(items))
}

fn events() -> String {
    list_of(json!({"kind": "Event", "metadata": {}, "involvedObject": {"kind": "Pod"}, "type": "Normal"}))
}

fn services() -> String {
    list_of(json!({"kind": "Service", "metadata": {}, "spec": {"type": "ClusterIP"}, "status": {"loadBalancer": {}}}))
}

/// Their status could be that of several kinds.
fn idle_deployments() -> String {
    list_of(json!({"kind": "Deployment", "metadata": {}, "spec": {"replicas": 0}, "status": {"observedGeneration": 1}}))
}

#[test]
fn the_name_of_the_file_tells_the_kind() {
    let autoscaler = json!({"kind": "HorizontalPodAutoscaler", "metadata": {}, "status": {"currentReplicas": 1}});
    for (name, list, kind) in [
        ("shop/services.json", services(), "Service"),
        ("shop/apps_v1_deployments.json", idle_deployments(), "Deployment"),
        ("shop/replication-controllers.json", idle_deployments(), "ReplicationController"),
        ("shop/hpa.json", list_of(autoscaler), "HorizontalPodAutoscaler"),
        ("namespaces/jobs.json", list_of(base("ready-pod")), "Pod"),
        ("cluster-resources/services/jobs.json", services(), "Service"),
    ] {
        let scratch = Scratch::new();
        for path in as_folder_and_archives(&scratch, &[(name, list), ("shop/events.json", events())]) {
            assert_eq!(listed_kinds(&path), [kind, kind], "{name} in {path}");
        }
    }
}

#[test]
fn without_a_name_to_go_by_each_thing_is_said_once_for_a_file() {
    let output = replay([events(), services(), list_of(base("ready-pod"))].join("\n"));
    assert_eq!((output.code, &output.json()["summary"]["checked"]), (0, &json!(2)), "{}", output.stderr);
    for said in ["<stdin>:1: left out the items that have no kind", "<stdin>:3: has no kind; assumed Pod"] {
        assert!(output.stderr.contains(said), "{}", output.stderr);
    }
    assert_eq!(output.stderr.lines().count(), 2, "{}", output.stderr);
}

#[test]
fn a_status_of_no_clear_kind_is_one_error_for_its_file() {
    let output = replay(idle_deployments());
    assert_eq!((output.code, output.json()["errors"].as_array().unwrap().len()), (2, 1));
    assert!(output.stderr.contains("name it with --kind"), "{}", output.stderr);
}
