//! The manifests, the chart and the alert rules.

use std::process::Command;

use serde_json::json;

use crate::cluster::Cluster;
use crate::objects::define_kind;
use crate::support::project;

const TEMPLATE: &str = "helm template statuslint deploy/helm/statuslint -n statuslint";
pub const WIDGETS: &str = r#"--set-json customResources=[{"group":"example.com","resource":"widgets"}]"#;

/// Pod Security warns here of a Deployment whose pods it would refuse.
fn dry_run(cluster: &Cluster, manifests: &str) {
    let printed = cluster.try_kubectl("apply --dry-run=server --validate=strict -f -", manifests);
    assert_eq!((printed.succeeded, printed.stderr.as_str()), (true, ""));
}

#[test]
fn both_installs_are_the_same_and_pass_a_server_side_dry_run_with_any_options() {
    let cluster = Cluster::start();
    cluster.succeeds(&format!("deploy/render.sh {}", cluster.path("").display()));
    for template in ["rbac", "admission-policy", "state", "config", "service", "deployment", "webhook"] {
        let name = format!("{template}.yaml");
        let [fresh, shipped] =
            [cluster.path(&name), project("deploy/base").join(&name)].map(|it| std::fs::read_to_string(it).unwrap());
        assert_eq!(fresh, shipped, "run `make manifests`");
    }
    cluster.kubectl("apply -f deploy/base/namespace.yaml");
    cluster.kubectl("label namespace statuslint pod-security.kubernetes.io/warn=restricted");
    dry_run(&cluster, &cluster.succeeds("kubectl kustomize deploy"));
    for overlay in ["annotate", "before-1.30", "custom-resource", "no-custom-edits", "read-groups"] {
        dry_run(&cluster, &cluster.succeeds(&format!("kubectl kustomize deploy/examples/{overlay}")));
    }
    assert!(!cluster.succeeds("kubectl kustomize deploy/examples/before-1.30").contains("ValidatingAdmissionPolicy"));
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
        "--set certificates.mode=certManager,webhook.annotations.a=b,webhook.labels.c=d,watcher.viewRole=false",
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
        let manifests = cluster.succeeds(&format!("{TEMPLATE} {options}"));
        dry_run(&cluster, &manifests);
        assert!(!manifests.contains("namespaceSelector:"), "{options}");
        assert_eq!(manifests.contains("- --no-audit\n"), !options.contains("deploy/audit"), "{options}");
    }
    for mistake in ["replica=3", "certificates.mode=existingSecret", "webhook.timeoutSeconds=0", "clientAuth.names={a}"]
    {
        assert!(!cluster.command(&format!("{TEMPLATE} --set {mistake}")).succeeded, "{mistake}");
    }
    cluster.succeeds("promtool check rules deploy/helm/statuslint/files/alerts.yaml");
    cluster.succeeds("promtool test rules tests/fixtures/alerts.yaml");
}

#[test]
fn helm_3_and_4_check_the_config_and_never_grant_secrets() {
    let folder = tempfile::tempdir().unwrap();
    let values = folder.path().join("values.yaml");
    let in_values = |path: &str| {
        let config = std::fs::read_to_string(project(path)).unwrap();
        format!("config:\n  {}", config.replace('\n', "\n  "))
    };
    for helm in ["helm", "helm3"] {
        let template = |text: &str, options: &[&str]| {
            std::fs::write(&values, text).unwrap();
            let mut command = Command::new(helm);
            command.args(["template", "statuslint"]).arg(project("deploy/helm/statuslint"));
            let output = command.arg("--values").arg(&values).args(options).output().unwrap();
            let text = |bytes| String::from_utf8(bytes).unwrap();
            if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
        };
        for path in ["tests/fixtures/config-v1.yaml", "deploy/config.example.yaml"] {
            template(&in_values(path), &[]).unwrap();
        }
        for (mistake, named) in [
            ("config: {mode: block}", "mode"),
            ("config: {rules: {no-such-rule: {enabled: false}}}", "no-such-rule"),
            ("config: {mappings: [{group: a.b, kinds: [K], inequalities: [a<b]}]}", "inequalities"),
            ("watcher: {budget: 1GB}", "budget"),
            ("watcher: {readResources: [secrets]}", "readResources"),
            ("watcher: {readResources: ['*.example.com']}", "readResources"),
            ("config: {mappings: [{group: '', kinds: [Secret], resources: [secrets]}]}", "would grant Secrets"),
            ("config: {mappings: [{group: a.b, kinds: [K], resources: ['*']}]}", "wildcard"),
            ("watcher: {readGroups: ['*']}", "readGroups"),
            ("watcher: {readGroups: ['']}", "readGroups"),
        ] {
            let error = template(mistake, &[]).unwrap_err();
            assert!(error.contains(named), "{helm}, {mistake}: {error}");
        }
        assert!(template("watcher: {budget: 1Gi}", &[]).unwrap().contains("- --watch-budget=1Gi\n"));
        for group in ["''", "'*'", "null"] {
            let unchecked = template(&format!("watcher: {{readGroups: [{group}]}}"), &["--skip-schema-validation"]);
            assert!(unchecked.unwrap_err().contains("would grant Secrets"), "{helm}, {group}");
        }
        for resource in ["secrets", "'secrets.*'", "'*'"] {
            let unchecked =
                template(&format!("watcher: {{readResources: [{resource}]}}"), &["--skip-schema-validation"]);
            assert!(unchecked.unwrap_err().contains("would grant Secrets"), "{helm}, {resource}");
        }
        let [selector, edits, policy] =
            ["namespaceSelector:", "edits.statuslint.internal", "ValidatingAdmissionPolicy"];
        for (version, expected) in [
            ("v1.27.9", vec![selector]),
            ("v1.28.0", vec![]),
            ("v1.29.9", vec![]),
            ("v1.30.2-gke.100", vec![edits, policy]),
        ] {
            let manifests = template("{}", &["--kube-version", version]).unwrap();
            let present: Vec<_> =
                [selector, edits, policy].into_iter().filter(|part| manifests.contains(part)).collect();
            assert_eq!(present, expected, "{helm}, {version}");
        }
    }
}
