//! What the installed service account may do, and that it is enough for the watcher.

use serde_json::{Value, json};

use crate::cluster::{BINARY, Cluster};
use crate::install::WIDGETS;
use crate::objects::{define_kind, definition};
use crate::support::mapped_kinds::{self, MappedKind};
use crate::support::server::Launch;
use crate::support::until;

const ACCOUNT: &str = "system:serviceaccount:statuslint:statuslint";

fn can(cluster: &Cluster, what: &str) -> bool {
    cluster.try_kubectl(&format!("auth can-i {what} --as {ACCOUNT}"), "").stdout == "yes\n"
}

/// Adds a kind to the role `view`, as an operator's chart does.
fn add_to_view(cluster: &Cluster, group: &str, resource: &str) {
    cluster.create(&json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole",
        "metadata": {"name": resource, "labels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}},
        "rules": [{"apiGroups": [group], "resources": [resource], "verbs": ["get", "list", "watch"]}],
    }));
}

#[test]
fn the_service_account_may_do_only_what_its_options_need() {
    let mut cluster = Cluster::start();
    cluster.start_controllers("clusterrole-aggregation");
    define_kind(&cluster, "example.com", "Widget", json!({}));
    define_kind(&cluster, "argoproj.io", "Experiment", json!({}));
    define_kind(&cluster, "velero.io", "DownloadRequest", json!({}));
    define_kind(&cluster, "example.com", "Note", json!({}));
    define_kind(&cluster, "viewable.example", "Gadget", json!({}));
    add_to_view(&cluster, "viewable.example", "gadgets");
    let install = |options: &str| {
        cluster.succeeds(&format!(
            "helm upgrade --install statuslint deploy/helm/statuslint -n statuslint --create-namespace {options}"
        ));
    };
    let own_secret = "update secret/statuslint-tls -n statuslint";
    let own_webhook = "patch validatingwebhookconfigurations/statuslint";

    install("--reset-values");
    until("the operator's rule to be aggregated", || can(&cluster, "watch gadgets -A"));
    for what in [
        "watch pods -A",
        "watch experiments -A",
        "list nodes",
        "create events.events.k8s.io -A",
        own_secret,
        own_webhook,
    ] {
        assert!(can(&cluster, what), "{what}");
    }
    for what in [
        "list configmaps -A",
        "get pods --subresource log -A",
        "list downloadrequests -A",
        "get experiments -A",
        "list secrets -A",
        "list secrets -n statuslint",
        "get secret/other -n statuslint",
        "create secrets -n default",
        "patch deployments -n default",
        "patch pods -n default",
        "patch validatingwebhookconfigurations/other",
        "update lease/other -n statuslint",
        "watch widgets -A",
    ] {
        assert!(!can(&cluster, what), "{what}");
    }

    assert!(!cluster.get("clusterrole statuslint")["rules"].to_string().contains('*'));

    install("--set watcher.readResources={widgets.example.com},mappedResources=false");
    assert!(can(&cluster, "watch widgets -A") && can(&cluster, "watch services -A"));
    assert!(!can(&cluster, "watch notes -A") && !can(&cluster, "watch experiments -A"));

    install(r#"--set-json config.mappings=[{"group":"example.com","kinds":["Note"],"resources":["notes"]}]"#);
    assert!(can(&cluster, "watch notes -A") && !can(&cluster, "watch widgets -A"));

    install("--set watcher.viewRole=false,watcher.readGroups={example.com,b.example}");
    for kind in ["widgets", "customresourcedefinitions", "horizontalpodautoscalers", "poddisruptionbudgets", "pvc"] {
        assert!(can(&cluster, &format!("watch {kind} -A")), "{kind}");
    }
    for what in ["watch gadgets -A", "list configmaps -A", "list secrets -A", "patch widgets -A"] {
        assert!(!can(&cluster, what), "{what}");
    }

    install(&format!(
        "{WIDGETS} --set watcher.annotate=true,certificates.mode=existingSecret,certificates.existingSecret.name=mine"
    ));
    assert!(can(&cluster, "patch deployments -A") && can(&cluster, "watch widgets -A"));
    assert!(
        !can(&cluster, own_secret)
            && !can(&cluster, own_webhook)
            && !can(&cluster, "patch pods --subresource status -A")
    );
    let installed = cluster.get("validatingwebhookconfiguration,deploy -n statuslint").to_string();
    assert!(installed.contains("widgets/status") && installed.contains("--resource=widgets.example.com"));
}

fn unmapped(group: &str, kind: &str) -> MappedKind {
    let resource = format!("{}s", kind.to_lowercase());
    MappedKind { group: group.to_owned(), kind: kind.to_owned(), resource, version: "v1".to_owned() }
}

/// Its status is in the schema and not in a subresource, so that one write can create an object with a status.
fn define(cluster: &Cluster, kind: &MappedKind) {
    const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    let mut crd = definition(&kind.group, &kind.kind, &kind.resource, &[&kind.version], &json!({}));
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] =
        json!({"status": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    cluster.request("POST", CRDS, "application/json", &crd.to_string());
}

/// Creates an object whose status is faulty in any kind, and returns how the log names it.
fn plant_fault(cluster: &Cluster, kind: &MappedKind) -> String {
    let MappedKind { group, kind, resource, version } = kind;
    // The log leaves out the group, and several have a kind of the same name.
    let object = json!({
        "apiVersion": format!("{group}/{version}"), "kind": kind, "metadata": {"name": group},
        "status": {"conditions": [{"type": "Planted", "status": "Maybe"}]},
    });
    let path = format!("/apis/{group}/{version}/namespaces/default/{resource}");
    until(&path, || cluster.try_request("POST", &path, "application/json", &object.to_string()).is_ok());
    format!("{kind} default/{group}")
}

#[test]
fn the_watcher_reports_on_every_mapped_kind_and_on_an_operator_that_joins_view() {
    let mut cluster = Cluster::start();
    cluster.start_controllers("clusterrole-aggregation");
    cluster.kubectl("apply -k deploy");
    add_to_view(&cluster, "viewable.example", "gadgets");
    let mut readable = mapped_kinds::custom();
    readable.push(unmapped("viewable.example", "Gadget"));
    let unreadable = [unmapped("velero.io", "DownloadRequest"), unmapped("example.com", "Widget")];
    // All at once, since the API server holds up a create for two seconds while its CRD is new.
    for kind in readable.iter().chain(&unreadable) {
        define(&cluster, kind);
    }
    let planted: Vec<_> = readable.iter().map(|kind| plant_fault(&cluster, kind)).collect();
    until("the operator's rule to be aggregated", || can(&cluster, "watch gadgets.viewable.example -A"));

    let kubeconfig = cluster.kubeconfig_of("statuslint", "statuslint");
    let args = ["--kubeconfig", &kubeconfig, "--grace", "0s", "--events", "none"];
    let watcher = Launch::of(BINARY, "watch").args(&args).start();
    for object in planted {
        let is_reported = || watcher.logged("finding confirmed").iter().any(|line| line["object"] == object);
        until(&format!("a finding on {object}"), is_reported);
    }
    for MappedKind { group, resource, .. } in mapped_kinds::built_in() {
        let name = if group.is_empty() { resource } else { format!("{resource}.{group}") };
        until(&name, || watcher.metric(&format!(r#"statuslint_watch_synced{{resource="{name}"}}"#)) == Some(1.0));
    }

    until("the warning", || !watcher.logged("forbidden").is_empty());
    let advice: Vec<_> = watcher.logged("forbidden").iter().map(|line| line["chart_values"].clone()).collect();
    assert_eq!(advice, ["--set 'watcher.readResources={widgets.example.com}'"]);
    assert_eq!(watcher.probe("/readyz").0, 200);
}

#[test]
fn applying_the_manifests_takes_view_from_an_earlier_install() {
    let mut cluster = Cluster::start();
    cluster.start_controllers("clusterrole-aggregation");
    cluster
        .kubectl("create clusterrolebinding statuslint-view --clusterrole view --serviceaccount statuslint:statuslint");
    until("view to be aggregated", || can(&cluster, "list configmaps -A"));
    cluster.kubectl("apply -k deploy");
    until("view to be revoked", || !can(&cluster, "list configmaps -A"));
}

/// The names of the fields that this API server knows in a type of the registration.
fn fields_of(cluster: &Cluster, type_name: &str) -> Vec<String> {
    let api = cluster.request("GET", "/openapi/v3/apis/admissionregistration.k8s.io/v1", "application/json", "");
    let schema = &api["components"]["schemas"][format!("io.k8s.api.admissionregistration.v1.{type_name}")];
    schema["properties"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn the_service_account_may_change_nothing_of_its_registration_but_the_ca_bundle() {
    const REFUSAL: &str = "statuslint may change only the caBundle";
    let cluster = Cluster::start();
    cluster.kubectl("apply -k deploy");
    let patch_as = |user: &str, operation: &Value| {
        let target = "validatingwebhookconfiguration statuslint --dry-run=server";
        cluster.try_kubectl(&format!("patch {target} --as {user} --type=json -p [{operation}]"), "")
    };
    let set = |path: &str, value: Value| json!({"op": "add", "path": path, "value": value});
    let remove = |path: &str| json!({"op": "remove", "path": path});
    let fail_closed = set("/webhooks/0/failurePolicy", json!("Fail"));
    until("the policy to be in force", || patch_as(ACCOUNT, &fail_closed).stderr.contains(REFUSAL));

    let selector = json!({"matchLabels": {"a": "b"}});
    let owner = json!({"apiVersion": "v1", "kind": "Namespace", "name": "a", "uid": "1"});
    let third = json!({
        "name": "third.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"url": "https://127.0.0.1/"},
    });
    let changes = [
        fail_closed,
        set("/webhooks/0/name", json!("other.example.com")),
        set("/webhooks/0/admissionReviewVersions/-", json!("v1beta1")),
        set("/webhooks/0/clientConfig", json!({"url": "https://127.0.0.1/"})),
        set("/webhooks/1/clientConfig/service/namespace", json!("default")),
        remove("/webhooks/1/matchConditions"),
        set("/webhooks/0/matchPolicy", json!("Equivalent")),
        set("/webhooks/0/namespaceSelector", selector.clone()),
        set("/webhooks/0/objectSelector", selector),
        set("/webhooks/0/rules/0/resources/-", json!("secrets")),
        set("/webhooks/0/sideEffects", json!("NoneOnDryRun")),
        set("/webhooks/0/timeoutSeconds", json!(30)),
        set("/webhooks/-", third),
        remove("/webhooks/1"),
        remove("/webhooks"),
        set("/metadata/annotations/a", json!("b")),
        set("/metadata/finalizers", json!(["example.com/hold"])),
        remove("/metadata/labels"),
        set("/metadata/ownerReferences", json!([owner])),
    ];
    for change in &changes {
        let refused = patch_as(ACCOUNT, change);
        assert!(refused.stderr.contains(REFUSAL), "{change}: {}", refused.stderr);
        assert!(patch_as("admin --as-group system:masters", change).succeeded, "{change}");
    }
    assert!(patch_as(ACCOUNT, &set("/webhooks/0/clientConfig/caBundle", json!("YQ=="))).succeeded);

    // The policy lists the fields, so one that a later Kubernetes adds must join it.
    let policy = cluster.get("validatingadmissionpolicy statuslint")["spec"]["validations"].to_string();
    for field in [fields_of(&cluster, "ValidatingWebhook"), fields_of(&cluster, "WebhookClientConfig")].concat() {
        assert_eq!(policy.contains(&format!("?{field}")), field != "caBundle", "{field}");
    }
}
