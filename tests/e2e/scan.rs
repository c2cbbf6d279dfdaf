//! `scan` and `get` on a live cluster.

use serde_json::{Value, json};

use crate::cluster::{BINARY, Cluster};
use crate::objects::{create_faulty_pod, create_running_pod, define_kind, owned_by, template, workload};
use crate::support::eventually;

fn names(cluster: &Cluster, words: &str) -> Vec<String> {
    let printed = cluster.command(&format!("statuslint get {words} -o json"));
    let listing: Value =
        serde_json::from_str(&printed.stdout).unwrap_or_else(|_| panic!("{words}: {}", printed.stderr));
    listing["items"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn objects_are_chosen_as_with_kubectl() {
    let cluster = Cluster::start();
    create_running_pod(&cluster, "good");
    create_faulty_pod(&cluster, "bad");
    cluster.kubectl("label pod good app=shop");
    cluster.create(&workload(
        "Deployment",
        &json!({"name": "web", "namespace": "kube-public"}),
        1,
        &json!({"app": "web"}),
    ));

    for (words, expected) in [
        ("po", &["bad", "good"][..]),
        ("Pod good bad", &["good", "bad"]),
        ("pods/bad --context e2e", &["bad"]),
        ("pods -l app=shop", &["good"]),
        ("deploy", &[]),
        ("deployments.apps -n kube-public", &["web"]),
        ("deploy,pods -A", &["web", "bad", "good"]),
    ] {
        assert_eq!(names(&cluster, words), expected, "{words}");
    }
    for (words, code, said) in [
        ("scan", 1, "Pod default/bad"),
        ("scan -l app=shop", 0, "no findings (1 record checked"),
        ("scan deploy,pods -A --fail-on never", 0, "(3 records checked"),
        ("scan -A", 1, "Pod default/bad"),
        ("scan -n nowhere", 2, r#"namespace "nowhere" does not exist"#),
        ("scan -n kube-node-lease", 0, "no workloads found in namespace kube-node-lease"),
        ("scan -l app=hsop", 2, "matches nothing in namespace default"),
        ("scan --as nobody", 2, r#"User "nobody" cannot list resource "pods""#),
        ("scan --as nobody --as-group system:masters", 1, "Pod default/bad"),
        ("get pod/absent", 2, r#"pods "absent" not found in namespace default"#),
        ("get bananas", 2, r#"the cluster has no type "bananas""#),
        ("get pods -l ,=,", 2, "the selector is not valid"),
        ("scan --context other", 2, r#"no context named "other""#),
    ] {
        let printed = cluster.command(&format!("statuslint {words}"));
        let text = printed.stdout + &printed.stderr;
        assert!(printed.code == Some(code) && text.contains(said), "{words}: {text}");
    }

    std::os::unix::fs::symlink(BINARY, cluster.path("kubectl-statuslint")).unwrap();
    let path = format!("PATH={}:{}", cluster.path("").display(), std::env::var("PATH").unwrap().replace(' ', ""));
    assert!(
        cluster
            .command(&format!("env {path} kubectl statuslint scan --help"))
            .stdout
            .contains("Usage: kubectl statuslint scan")
    );
    assert_eq!(cluster.command(&format!("env {path} kubectl statuslint scan")).code, Some(1));
}

#[test]
fn a_scan_pages_follows_owners_and_needs_only_to_read_one_namespace() {
    let cluster = Cluster::start();
    define_kind(&cluster, "example.com", "Widget", json!({}));
    cluster.create(&json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}, "status": {"phase": "Ready"}}));
    let owner = owned_by(&cluster.get("widget w"));
    for index in 0..510 {
        let pod = json!({"metadata": {"name": format!("p{index}"), "ownerReferences": owner}, "spec": template(&json!({}))["spec"]});
        cluster.request("POST", "/api/v1/namespaces/default/pods", "application/json", &pod.to_string());
    }
    cluster.kubectl("create serviceaccount reader");
    cluster.kubectl("create role reader --verb list --resource pods,rc,rs,deploy,sts,ds,jobs,cronjobs,widgets");
    cluster.kubectl("create rolebinding reader --role reader --serviceaccount default:reader");

    let kubeconfig = cluster.kubeconfig_of("default", "reader");
    let printed = cluster.command(&format!("statuslint scan --grace 0s -o json --kubeconfig {kubeconfig}"));
    let note = &printed.stderr;
    assert!(printed.code == Some(0) && note.lines().count() == 2, "{note}");
    assert!(note.starts_with("note: forbidden to list ") && note.contains(" nodes in the whole cluster"), "{note}");
    let results: Value = serde_json::from_str(&printed.stdout).unwrap();
    assert_eq!(
        (&results["summary"]["checked"], &results["findings"][0]["rule"]),
        (&json!(511), &json!("ready-over-unready-dependents"))
    );
    assert_eq!(names(&cluster, "wi"), ["w"]);
    assert_eq!(cluster.command(&format!("statuslint scan -A --kubeconfig {kubeconfig}")).code, Some(2));
}

#[test]
fn a_scan_finds_kinds_that_nothing_points_to_and_names_a_group_that_is_down() {
    let cluster = Cluster::start();
    for (kind, subresources) in [("Widget", json!({"status": {}})), ("Gadget", json!({}))] {
        define_kind(&cluster, "example.com", kind, subresources);
        cluster
            .create(&json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": {"name": kind.to_lowercase()}}));
    }
    assert_eq!(names(&cluster, "all"), ["gadget", "widget"]);

    create_faulty_pod(&cluster, "bad");
    let absent = json!({"namespace": "default", "name": "absent"});
    cluster.create(&json!({
        "apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.down.example.com"},
        "spec": {"group": "down.example.com", "version": "v1", "service": absent, "groupPriorityMinimum": 100, "versionPriority": 100},
    }));
    let printed = eventually("discovery to fail", || {
        Some(cluster.command("statuslint scan"))
            .filter(|printed| printed.stderr.contains("note: cannot read down.example.com"))
    });
    assert!(printed.code == Some(1) && printed.stdout.contains("Pod default/bad"), "{}", printed.stdout);
}
