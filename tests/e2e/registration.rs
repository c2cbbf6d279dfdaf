//! Which requests the API server sends us, and that registering can fail none.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::cluster::{BINARY, Cluster};
use crate::install::WIDGETS;
use crate::objects::{
    SUCCEED, await_registration, await_warning, create_running_pod, define_kind, define_versions, owned_by,
    set_readiness,
};
use crate::support::server::{Launch, Server};
use crate::support::until;

/// A status write that is a contradiction in any kind.
const RUN_AHEAD: &str = r#"--subresource=status --type=merge -p {"status":{"observedGeneration":9}}"#;

/// Installs the chart, with a process under its service account in place of the pods.
fn install(cluster: &Cluster, options: &str, args: &[&str]) -> Server {
    let ca = cluster.path("ca.crt").display().to_string();
    cluster.succeeds(&format!(
        "helm install statuslint deploy/helm/statuslint -n statuslint --create-namespace {options} \
         --set certificates.mode=existingSecret,certificates.existingSecret.name=mine \
         --set-file certificates.existingSecret.caBundle={ca}"
    ));
    let kubeconfig = cluster.kubeconfig_of("statuslint", "statuslint");
    let launch = Launch::new(BINARY).certificates(&cluster.path("")).args(&["--kubeconfig", &kubeconfig]);
    let server = launch.args(args).start();
    cluster.point_webhooks_at(&server);
    await_registration(cluster);
    server
}

fn custom(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": {}})
}

fn reviews(server: &Server) -> u32 {
    let page = server.probe("/metrics").1;
    let series = page.lines().filter(|line| line.starts_with("statuslint_reviews_total{"));
    series.map(|line| line.rsplit_once(' ').unwrap().1.parse::<u32>().unwrap()).sum()
}

/// Stored as v2. Nothing listens where its conversion webhook should.
fn define_unconvertible_kind(cluster: &Cluster, kind: &str) {
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"url": format!("https://{closed}/")}});
    let conversion = json!({"strategy": "Webhook", "webhook": webhook});
    define_versions(cluster, "example.com", kind, &["v2", "v1"], &json!({"status": {}}), &conversion);
}

#[test]
fn a_dead_conversion_webhook_fails_no_write() {
    let cluster = Cluster::start();
    let _server = install(&cluster, WIDGETS, &[]);
    // The first is registered by name, and the second only for people's edits.
    for kind in ["Widget", "Gadget"] {
        define_unconvertible_kind(&cluster, kind);
        cluster.create(&custom("example.com/v2", kind, "a"));
    }
    assert!(cluster.kubectl(&format!("patch widget a {RUN_AHEAD}")).stderr.contains("statuslint["));
    cluster.kubectl(&format!("patch gadget a {RUN_AHEAD}"));
    for command in ["label widget a x=y", "label gadget a x=y", "delete gadget a --wait=false"] {
        assert!(cluster.kubectl(command).stderr.contains("statuslint["), "{command}");
    }

    // What a registration of one version does to the same write.
    let pinned = json!({"operations": ["UPDATE"], "apiGroups": ["example.com"], "apiVersions": ["v1"], "resources": ["widgets"]});
    let patch = json!([
        {"op": "replace", "path": "/webhooks/0/matchPolicy", "value": "Equivalent"},
        {"op": "replace", "path": "/webhooks/0/rules", "value": [pinned]},
    ]);
    cluster.kubectl(&format!("patch validatingwebhookconfiguration statuslint --type=json -p {patch}"));
    until("the conversion to fail the write", || {
        cluster.try_kubectl("label widget a z=1 --dry-run=server", "").stderr.contains("conversion webhook")
    });
}

#[test]
fn a_person_who_edits_any_custom_resource_hears_its_open_findings() {
    let cluster = Cluster::start();
    define_kind(&cluster, "example.com", "Gadget", json!({"status": {}}));
    let watch = ["--watch", "--lease", "statuslint", "--grace", "1s"];
    let _server = install(&cluster, "--set watcher.readResources={gadgets.example.com}", &watch);
    cluster.create(&custom("example.com/v1", "Gadget", "shop"));
    let ready = json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    cluster.kubectl(&format!("patch gadget shop --subresource=status --type=merge -p {ready}"));
    assert_eq!(cluster.kubectl("label gadget shop alone=yes").stderr, "");

    // Only the watcher can see this pod.
    create_running_pod(&cluster, "shop-0");
    set_readiness(&cluster, "shop-0", false);
    let adoption = json!({"metadata": {"ownerReferences": owned_by(&cluster.get("gadget shop"))}});
    cluster.kubectl(&format!("patch pod shop-0 --type=merge -p {adoption}"));
    let warning = await_warning(&cluster, "label gadget shop team=a --dry-run=server");
    assert!(warning.contains("Gadget default/shop: "), "{warning}");
}

#[test]
fn of_other_kinds_only_peoples_edits_of_custom_resources_are_sent() {
    let cluster = Cluster::start();
    let server = install(&cluster, &format!("{WIDGETS} --set config.controlPlaneUsers={{cloud.agent-*}}"), &[]);
    for kind in ["Widget", "Gadget"] {
        define_kind(&cluster, "example.com", kind, json!({"status": {}}));
        cluster.create(&custom("example.com/v1", kind, "a"));
    }
    // Without a status subresource.
    define_kind(&cluster, "example.com", "Note", json!({}));
    cluster.create(&custom("example.com/v1", "Note", "a"));
    cluster.create(&custom("coordination.k8s.io/v1", "Lease", "a"));
    let mut excluded = custom("example.com/v1", "Note", "b");
    excluded["metadata"]["namespace"] = json!("kube-system");
    excluded["status"] = json!({"count": 1});
    cluster.create(&excluded);

    let edit_as = |user: &str| format!("label gadget a x=y --dry-run=server --as {user} --as-group system:masters");
    for (command, expected) in [
        ("create secret generic a", 0),
        ("label secret a x=y", 0),
        ("delete secret a", 0),
        ("create configmap a", 0),
        ("label configmap a x=y", 0),
        ("label lease a x=y", 0),
        ("label namespace default x=y", 0),
        ("label crd gadgets.example.com x=y", 0),
        ("label gadget a no-status=yet", 0),
        (&format!("patch gadget a {RUN_AHEAD}"), 0),
        (&edit_as("system:serviceaccount:shop:operator"), 0),
        (&edit_as("system:kube-controller-manager"), 0),
        (&edit_as("cloud.agent-7"), 0),
        (&edit_as("cloud-agent-7"), 1),
        (&edit_as("system:admin"), 1),
        ("delete gadget a", 1),
        (r#"patch note a --type=merge -p {"status":{"count":1}}"#, 0),
        (r#"patch note a --type=merge -p {"status":{"count":2}}"#, 0),
        ("label note a x=y", 1),
        ("label note b x=y -n kube-system", 0),
        (&format!("patch widget a {RUN_AHEAD}"), 1),
        ("label widget a x=y", 1),
    ] {
        let before = reviews(&server);
        cluster.kubectl(command);
        assert_eq!(reviews(&server) - before, expected, "{command}");
    }
    let metrics = cluster.try_request("GET", "/metrics", "*/*", "").unwrap();
    assert!(!metrics.contains("match_condition_evaluation_errors_total{"), "a condition could not be evaluated");
}

/// With no namespace controller, this leaves behind what the namespace held.
fn remove_namespace_by_force(cluster: &Cluster, name: &str) {
    cluster.kubectl(&format!("delete namespace {name} --wait=false"));
    let mut namespace = cluster.get(&format!("namespace {name}"));
    namespace["spec"]["finalizers"] = json!([]);
    cluster.request("PUT", &format!("/api/v1/namespaces/{name}/finalize"), "application/json", &namespace.to_string());
    until("the namespace to go", || !cluster.try_kubectl(&format!("get namespace {name}"), "").succeeded);
}

#[test]
fn what_has_outlived_its_namespace_can_be_deleted() {
    let cluster = Cluster::start();
    let server = install(&cluster, "--set replicas=2", &[]);
    cluster.kubectl("create namespace gone");
    cluster.kubectl("create secret generic orphan -n gone");
    cluster.kubectl("run orphan -n gone --image app");
    cluster.kubectl("create deployment orphan -n gone --image app");
    remove_namespace_by_force(&cluster, "gone");

    for (kind, is_reviewed) in [("secret", false), ("pod", true), ("deployment", true)] {
        let before = reviews(&server);
        cluster.kubectl(&format!("delete {kind} orphan -n gone"));
        assert_eq!(reviews(&server) > before, is_reviewed, "{kind}");
    }
}

#[test]
fn status_writes_in_excluded_namespaces_are_not_sent() {
    let cluster = Cluster::start();
    let server = install(&cluster, "--set webhook.excludedNamespaces={kube-system,kube-public}", &[]);
    for (namespace, expected) in [("kube-system", 0), ("kube-public", 0), ("statuslint", 0), ("default", 1)] {
        cluster.kubectl(&format!("run a -n {namespace} --image app"));
        let before = reviews(&server);
        cluster.kubectl(&format!("patch pod a -n {namespace} {SUCCEED}"));
        assert_eq!(reviews(&server) - before, expected, "{namespace}");
    }
}

#[test]
fn a_local_registration_covers_an_authors_kinds_beside_an_install() {
    let cluster = Cluster::start();
    let installed = install(&cluster, "--set webhook.customEdits=false", &[]);
    let before = cluster.get("validatingwebhookconfiguration statuslint");
    define_unconvertible_kind(&cluster, "Widget");
    define_kind(&cluster, "other.example", "Note", json!({}));
    let local = cluster.launch(Launch::new(BINARY).certificates(&cluster.path("")));
    cluster.register(&local, "--group example.com --group other.example");

    cluster.create(&custom("example.com/v2", "Widget", "a"));
    await_warning(&cluster, &format!("patch widget a {RUN_AHEAD} --dry-run=server"));
    let seen_by_install = reviews(&installed);
    cluster.kubectl(&format!("patch widget a {RUN_AHEAD}"));
    assert!(cluster.kubectl("label widget a x=y").stderr.contains("statuslint["));
    let mut note = custom("other.example/v1", "Note", "a");
    note["status"] = json!({"conditions": [{"type": "Ready", "status": "True"}, {"type": "Ready", "status": "False"}]});
    assert!(cluster.try_kubectl("create -f -", &note.to_string()).stderr.contains("statuslint["));
    assert_eq!(reviews(&installed), seen_by_install);

    assert_eq!(cluster.get("validatingwebhookconfiguration statuslint"), before);
    let ours = cluster.get("validatingwebhookconfiguration statuslint-local");
    assert_ne!(ours["webhooks"][0]["name"], before["webhooks"][0]["name"]);
    cluster.succeeds("helm uninstall statuslint -n statuslint");
    assert_eq!(cluster.get("validatingwebhookconfiguration statuslint-local"), ours);

    for mistake in ["--group *", "--group apps", "--group", "--timeout 31", "--groups example.com"] {
        assert_eq!(cluster.command(&format!("deploy/register-local.sh {mistake}")).code, Some(2), "{mistake}");
    }
}
