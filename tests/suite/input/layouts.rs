//! Insights archives, Rancher's bundles, and the Kubernetes version that a dump gives.

use serde_json::{Value, json};

use super::{as_folder_and_archives, listed, listed_kinds, named, without_type};
use crate::fixtures::{base, edited};
use crate::harness::{NOON, Scratch, run};

/// A suspended Job that still counts ready pods, which is no fault before 1.31.
fn suspending_job() -> Value {
    json!({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "batch", "namespace": "shop", "uid": "job"},
        "spec": {"suspend": true, "parallelism": 2},
        "status": {
            "ready": 2, "terminating": 0,
            "conditions": [{"type": "Suspended", "status": "True", "lastTransitionTime": "2025-06-10T11:00:00Z"}],
        },
    })
}
const JOB_RULE: &str = "job-ready-exceeds-active";

fn node(name: &str, version: &str) -> Value {
    edited(named(base("node"), name), [("status.nodeInfo", json!({"kubeletVersion": version}))])
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

fn cluster_operator(name: &str, version: &str) -> Value {
    json!({
        "apiVersion": "config.openshift.io/v1", "kind": "ClusterOperator", "metadata": {"name": name},
        "status": {
            "conditions": [{"type": "Available", "status": "True"}],
            "versions": [{"name": "operator", "version": "4.17.1"}, {"name": name, "version": version}],
        },
    })
}

/// Dumps of a cluster of this version, each with the Job.
fn dumps_of(version: &str) -> Vec<Vec<(&'static str, String)>> {
    let jobs = list(&[suspending_job()]);
    let old_node = node("old", "v1.29.1");
    vec![
        vec![
            ("b/cluster-info/cluster_version.json", json!({"info": {"gitVersion": format!("v{version}")}}).to_string()),
            ("b/cluster-resources/jobs/shop.json", jobs.clone()),
            ("b/cluster-resources/nodes.json", list(std::slice::from_ref(&old_node))),
        ],
        vec![
            ("b/metadata.yaml", format!("bundlename: b\nkubernetesversion: v{version}+rke2r1\n")),
            ("b/yamls/namespaced/shop/batch/v1/jobs.yaml", jobs.clone()),
        ],
        vec![
            ("g/i/cluster-scoped-resources/operators.yaml", list(&[cluster_operator("kube-apiserver", version)])),
            ("g/i/cluster-scoped-resources/core/nodes/old.yaml", old_node.to_string()),
            ("g/i/namespaces/shop/batch/jobs.yaml", jobs.clone()),
        ],
        vec![
            ("nodes/new.json", node("new", &format!("v{version}-eks-1")).to_string()),
            ("nodes/old.json", old_node.to_string()),
            ("shop/jobs.json", jobs),
        ],
    ]
}

fn rules(arguments: &[&str]) -> Vec<String> {
    let output = run(&[&["replay", "-o", "json", "--now", NOON], arguments].concat());
    assert_ne!(output.code, 2, "{arguments:?}: {}", output.stderr);
    output.rules("findings")
}

#[test]
fn a_dump_is_judged_by_its_own_kubernetes_version_unless_another_is_given() {
    for (version, expected) in [("1.21.7", &[][..]), ("1.30.3", &[]), ("1.31.0", &[JOB_RULE])] {
        for files in dumps_of(version) {
            let scratch = Scratch::new();
            for path in as_folder_and_archives(&scratch, &files) {
                assert_eq!(rules(&[&path]), expected, "{version} in {} of {path}", files[0].0);
                assert_eq!(rules(&[&path, "--kube-version", "1.34"]), [JOB_RULE]);
            }
        }
    }
}

#[test]
fn dumps_of_two_releases_are_each_judged_by_their_own() {
    let scratches = [Scratch::new(), Scratch::new()];
    let [old, ..] = as_folder_and_archives(&scratches[0], &dumps_of("1.30.3")[0]);
    let [new, ..] = as_folder_and_archives(&scratches[1], &dumps_of("1.31.0")[0]);
    assert_eq!(rules(&[&old, &new]), [JOB_RULE]);
    assert_eq!(rules(&[&new, &old]), [JOB_RULE]);
}

#[test]
fn an_insights_archive_names_kinds_only_in_its_paths() {
    let saved = |object: Value| without_type(object).to_string();
    let files = [
        ("conditional/namespaces/shop/pods/web/web.json", saved(base("crashing-pod"))),
        ("config/alerts.json", r#"[{"labels": {}, "status": {"state": "active"}}]"#.to_owned()),
        ("config/clusteroperator/dns.json", saved(cluster_operator("dns", "4.17.1"))),
        ("config/node/n1.json", saved(base("node"))),
        ("config/pod/shop/logs/web/app_current.log", "listening".to_owned()),
        ("config/pod/shop/web.json", saved(base("crashing-pod"))),
        ("config/tsdb.json", r#"{"status": "success", "data": {}}"#.to_owned()),
        ("config/version.json", saved(cluster_operator("version", "4.17.1"))),
        ("events/shop.json", r#"{"items": [{"namespace": "shop", "reason": "BackOff"}]}"#.to_owned()),
    ];
    let scratch = Scratch::new();
    for path in as_folder_and_archives(&scratch, &files) {
        assert_eq!(listed_kinds(&path), ["ClusterOperator", "ClusterVersion", "Node", "Pod"], "{path}");
    }
    assert_eq!(listed_kinds(&scratch.path("unpacked/config/node")), ["Node"]);
}

const RANCHER_LIST: &str = r#"apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop, generation: 1, labels: {example.com/canary: "null"}}
  spec: {replicas: 0, template: {metadata: {creationTimestamp: "null"}}}
  status:
    observedGeneration: 1
    conditions: [{type: Available, status: "True", lastTransitionTime: "null"}]
- apiVersion: example.com/v1
  kind: Host
  metadata: {name: h1, namespace: shop}
  status:
    conditions: [{type: Ready, status: "False", reason: "null", message: 'no disk "a"null'}]
kind: List
metadata: {continue: "null"}
"#;

#[test]
fn a_rancher_bundle_says_null_for_what_is_empty() {
    let files = [
        ("b/metadata.yaml", "bundlename: \"\"\nkubernetesversion: v1.31.0\n".to_owned()),
        ("b/nodes/n1.zip", "PK\x03\x04".to_owned()),
        ("b/yamls/namespaced/shop/v1/all.yaml", RANCHER_LIST.to_owned()),
    ];
    let scratch = Scratch::new();
    let original = RANCHER_LIST.replace("\"a\"null", "\"a\"").replace("\"null\"", "null");
    let expected = listed(&scratch.file("original.yaml", original));
    assert_eq!(expected.len(), 2);
    for path in as_folder_and_archives(&scratch, &files) {
        assert_eq!(listed(&path), expected, "{path}");
    }
}
