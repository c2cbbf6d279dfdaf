//! Findings as OpenReports resources. Set OPENREPORTS_CRDS to a file or folder with the published CRDs to test against those.

use serde_json::{Value, json};

use crate::cluster::{BINARY, Cluster};
use crate::objects::{create_faulty_pod, set_readiness};
use crate::support::server::Launch;
use crate::support::{eventually, until};

const BOTH_KINDS: &str = "reports.openreports.io,clusterreports.openreports.io";

fn define(cluster: &Cluster, group: &str, version: &str, kind: &str, scope: &str) {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    cluster.create(&json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group, "scope": scope, "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
        },
    }));
}

fn define_reports(cluster: &Cluster) {
    if let Ok(path) = std::env::var("OPENREPORTS_CRDS") {
        cluster.kubectl(&format!("create -f {path}"));
    } else {
        define(cluster, "openreports.io", "v1alpha1", "Report", "Namespaced");
        define(cluster, "openreports.io", "v1alpha1", "ClusterReport", "Cluster");
    }
    until("the new kinds", || cluster.try_kubectl(&format!("get {BOTH_KINDS}"), "").succeeded);
}

fn report_on(cluster: &Cluster, name: &str) -> Option<Value> {
    let reports = cluster.get(&format!("{BOTH_KINDS} -A -l app.kubernetes.io/managed-by=statuslint"));
    reports["items"].as_array()?.iter().find(|report| report["scope"]["name"] == name).cloned()
}

fn create_faulty_widget(cluster: &Cluster) {
    define(cluster, "example.com", "v1", "Widget", "Cluster");
    until("the new kind", || cluster.try_kubectl("get widgets.example.com", "").succeeded);
    let ready = json!({"type": "Ready", "status": "True"});
    cluster.create(&json!({
        "apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "gear"}, "status": {"conditions": [ready, ready]},
    }));
}

/// Returns the kubeconfig of the chart's service account.
fn install_rbac(cluster: &Cluster) -> String {
    let manifests = cluster.succeeds(
        "helm template statuslint deploy/helm/statuslint -n statuslint --set watcher.openReports=true,watcher.readGroups={example.com}",
    );
    assert!(manifests.contains("- --open-reports\n"));
    let rbac: Vec<_> = manifests.split("---\n").filter(|document| document.contains("templates/rbac.yaml")).collect();
    cluster.kubectl("create namespace statuslint");
    let applied = cluster.try_kubectl("apply -f -", &rbac.join("---\n"));
    assert!(applied.succeeded, "{}", applied.stderr);
    cluster.kubeconfig_of("statuslint", "statuslint")
}

#[test]
fn reports_come_and_go_with_the_charts_rights_and_a_new_leader_rewrites_none() {
    let cluster = Cluster::start();
    let kubeconfig = install_rbac(&cluster);
    create_faulty_pod(&cluster, "web");
    create_faulty_pod(&cluster, "mended");
    create_faulty_widget(&cluster);
    let args = ["--open-reports", "--grace", "1s", "--resource", "widgets.example.com", "--kubeconfig", &kubeconfig];
    let start = || Launch::of(BINARY, "watch").args(&args).start();
    let first = start();
    let warning = first.await_log("cannot write reports; findings still appear everywhere else");
    assert_eq!(warning["hint"], "install the OpenReports CRDs");

    define_reports(&cluster);
    let [web, gear, _] = ["web", "gear", "mended"].map(|name| eventually("a report", || report_on(&cluster, name)));
    assert_eq!([&web["kind"], &gear["kind"]], ["Report", "ClusterReport"]);
    assert_eq!(web["results"][0]["result"], "fail");

    drop(first);
    cluster.kubectl("delete pod mended --force");
    let second = start();
    until("the report on the deleted pod to go", || report_on(&cluster, "mended").is_none());
    create_faulty_pod(&cluster, "later");
    eventually("a further report", || report_on(&cluster, "later"));
    // Had the schema dropped any field, the new leader would have written it again.
    let writes = |outcome: &str| second.metric(&format!(r#"statuslint_report_writes_total{{outcome="{outcome}"}}"#));
    assert_eq!((writes("updated"), writes("failed")), (None, None));
    assert_eq!([report_on(&cluster, "web"), report_on(&cluster, "gear")], [Some(web), Some(gear.clone())]);

    let invalid = json!({"status": {"conditions": [{"type": "Ready", "status": "Yes"}]}});
    cluster.kubectl(&format!("patch widgets.example.com gear --type=merge -p {invalid}"));
    until("an update", || report_on(&cluster, "gear").is_some_and(|report| report["results"] != gear["results"]));
    cluster.kubectl("delete widgets.example.com gear");
    set_readiness(&cluster, "web", true);
    until("the resolved reports to go", || report_on(&cluster, "gear").or(report_on(&cluster, "web")).is_none());
}
