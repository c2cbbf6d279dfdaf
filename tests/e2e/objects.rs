//! Objects that the tests set up. With no kubelet, the tests write pod statuses themselves.

use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::support::{eventually, until};

pub const SUCCEED: &str = r#"--subresource=status --type=merge -p {"status":{"phase":"Succeeded"}}"#;

pub fn template(labels: &Value) -> Value {
    json!({"metadata": {"labels": labels}, "spec": {"nodeName": "n1", "containers": [{"name": "app", "image": "app"}]}})
}

pub fn set_readiness(cluster: &Cluster, name: &str, is_ready: bool) {
    until(&format!("pod {name}"), || cluster.try_kubectl(&format!("get pod {name}"), "").succeeded);
    let app = json!({"name": "app", "ready": is_ready, "state": {"running": {}}});
    let conditions = json!([{"type": "Ready", "status": if is_ready { "True" } else { "False" }}]);
    let status =
        json!({"phase": "Running", "podIP": "192.0.2.7", "conditions": conditions, "containerStatuses": [app]});
    cluster.set_pod_status(name, &status);
}

pub fn create_running_pod(cluster: &Cluster, name: &str) {
    let spec = &template(&json!({}))["spec"];
    cluster.create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}));
    set_readiness(cluster, name, true);
}

pub fn create_faulty_pod(cluster: &Cluster, name: &str) {
    create_running_pod(cluster, name);
    cluster.kubectl(&format!("patch pod {name} {SUCCEED}"));
}

pub fn workload(kind: &str, metadata: &Value, replicas: u32, labels: &Value) -> Value {
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template(labels)});
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": spec})
}

pub fn owned_by(owner: &Value) -> Value {
    let meta = &owner["metadata"];
    json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": meta["name"], "uid": meta["uid"], "controller": true}])
}

pub fn define_kind(cluster: &Cluster, group: &str, kind: &str, subresources: Value) {
    define_versions(cluster, group, kind, &["v1"], &subresources, &json!({"strategy": "None"}));
}

/// A CRD that takes any content. The first of `versions` is the stored one.
pub fn definition(group: &str, kind: &str, plural: &str, versions: &[&str], subresources: &Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = |name: &&str| json!({"name": name, "served": true, "storage": *name == versions[0], "schema": schema, "subresources": subresources});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        // A group under k8s.io needs the annotation.
        "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": versions.iter().map(version).collect::<Vec<_>>(),
        },
    })
}

/// The first version is the stored one.
pub fn define_versions(
    cluster: &Cluster,
    group: &str,
    kind: &str,
    names: &[&str],
    subresources: &Value,
    conversion: &Value,
) {
    let plural = format!("{}s", kind.to_lowercase());
    let mut crd = definition(group, kind, &plural, names, subresources);
    crd["spec"]["names"]["shortNames"] = json!([&plural[..2]]);
    crd["spec"]["conversion"] = conversion.clone();
    cluster.create(&crd);
    until("the new kind", || cluster.try_kubectl(&format!("get {plural}.{group}"), "").succeeded);
}

/// Repeats a command until statuslint is heard, and returns what kubectl printed of it.
pub fn await_warning(cluster: &Cluster, words: &str) -> String {
    eventually(&format!("a warning from kubectl {words}"), || {
        Some(cluster.try_kubectl(words, "").stderr).filter(|it| it.contains("statuslint["))
    })
}

pub fn await_registration(cluster: &Cluster) {
    create_running_pod(cluster, "probe");
    await_warning(cluster, &format!("patch pod probe --dry-run=server {SUCCEED}"));
}
