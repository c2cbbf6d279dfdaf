//! The manifests, the chart and the alert rules.

use serde_json::json;

use crate::cluster::Cluster;
use crate::objects::define_kind;
use crate::support::project;

const TEMPLATE: &str = "helm template statuslint deploy/helm/statuslint -n statuslint";
const WIDGETS: &str = r#"--set-json customResources=[{"group":"example.com","version":"v1","resource":"widgets"}]"#;

fn succeeds(cluster: &Cluster, line: &str) -> String {
    let printed = cluster.command(line);
    assert!(printed.succeeded, "{line}: {}{}", printed.stdout, printed.stderr);
    printed.stdout
}

fn can(cluster: &Cluster, what: &str) -> bool {
    cluster.try_kubectl(&format!("auth can-i {what} --as system:serviceaccount:statuslint:statuslint"), "").stdout
        == "yes\n"
}

/// Pod Security warns here of a Deployment whose pods it would refuse.
fn dry_run(cluster: &Cluster, manifests: &str) {
    let printed = cluster.try_kubectl("apply --dry-run=server --validate=strict -f -", manifests);
    assert_eq!((printed.succeeded, printed.stderr.as_str()), (true, ""));
}

#[test]
fn both_installs_are_the_same_and_pass_a_server_side_dry_run_with_any_options() {
    let cluster = Cluster::start();
    succeeds(&cluster, &format!("deploy/render.sh {}", cluster.path("").display()));
    for name in ["rbac", "state", "config", "service", "deployment", "webhook"].map(|it| format!("{it}.yaml")) {
        let [fresh, shipped] =
            [cluster.path(&name), project("deploy/base").join(&name)].map(|it| std::fs::read_to_string(it).unwrap());
        assert_eq!(fresh, shipped, "run `make manifests`");
    }
    cluster.kubectl("apply -f deploy/base/namespace.yaml");
    cluster.kubectl("label namespace statuslint pod-security.kubernetes.io/warn=restricted");
    for overlay in ["deploy", "deploy/examples/annotate", "deploy/examples/custom-resource"] {
        dry_run(&cluster, &succeeds(&cluster, &format!("kubectl kustomize {overlay}")));
    }
    // Stand-ins without a schema: these show only that the objects are well formed.
    [
        ("cert-manager.io", "Issuer"),
        ("cert-manager.io", "Certificate"),
        ("monitoring.coreos.com", "ServiceMonitor"),
        ("monitoring.coreos.com", "PrometheusRule"),
    ]
    .iter()
    .for_each(|(group, kind)| define_kind(&cluster, group, kind, json!({})));
    let ca = cluster.path("ca.crt").display().to_string();
    for options in [
        "--set replicas=2",
        WIDGETS,
        "-f deploy/audit/values.yaml",
        "--set webhook.enabled=false,watcher.events.misleading=false,watcher.events.contradiction=false,mappedResources=false",
        "--set certificates.mode=certManager,watcher.annotate=true,priorityClassName=high,image.tag=7",
        "--set certificates.mode=certManager,certificates.certManager.issuerRef.name=ours,watcher.enabled=false",
        &format!(
            "--set certificates.mode=existingSecret,certificates.existingSecret.name=mine --set-file certificates.existingSecret.caBundle={ca}"
        ),
        &format!("--set-file clientAuth.ca={ca} --set clientAuth.names={{kube-apiserver}}"),
        "--set networkPolicy.enabled=true,serviceMonitor.enabled=true,alerts.enabled=true,dashboard.enabled=true",
    ] {
        dry_run(&cluster, &succeeds(&cluster, &format!("{TEMPLATE} {options}")));
    }
    for mistake in ["replica=3", "certificates.mode=existingSecret", "webhook.timeoutSeconds=0", "clientAuth.names={a}"]
    {
        assert!(!cluster.command(&format!("{TEMPLATE} --set {mistake}")).succeeded, "{mistake}");
    }
    succeeds(&cluster, "promtool check rules deploy/helm/statuslint/files/alerts.yaml");
    succeeds(&cluster, "promtool test rules tests/fixtures/alerts.yaml");
}

#[test]
fn the_service_account_may_do_only_what_its_options_need() {
    let cluster = Cluster::start();
    define_kind(&cluster, "example.com", "Widget", json!({}));
    let install = |options: &str| {
        succeeds(
            &cluster,
            &format!(
                "helm upgrade --install statuslint deploy/helm/statuslint -n statuslint --create-namespace {options}"
            ),
        );
    };
    let own_secret = "update secret/statuslint-tls -n statuslint";
    let own_webhook = "patch validatingwebhookconfigurations/statuslint";

    install("--reset-values");
    for what in ["watch pods -A", "list nodes", "create events.events.k8s.io -A", own_secret, own_webhook] {
        assert!(can(&cluster, what), "{what}");
    }
    for what in [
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
