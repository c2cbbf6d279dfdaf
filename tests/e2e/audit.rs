//! The audit backend, with the shipped policy and kubeconfig.

use std::process::Command;

use crate::cluster::{BINARY, Cluster};
use crate::objects::{SUCCEED, create_running_pod};
use crate::support::project;
use crate::support::server::Launch;

#[test]
fn a_real_api_server_delivers_and_a_planted_fault_is_blamed_on_its_writer() {
    let folder = tempfile::tempdir().unwrap();
    let mut certs = Command::new(BINARY);
    assert!(
        certs
            .args(["certs", "--host", "statuslint-audit.statuslint.svc", "--out"])
            .arg(folder.path())
            .output()
            .unwrap()
            .status
            .success()
    );
    let server = Launch::new(BINARY).certificates(folder.path()).start();
    let kubeconfig = std::fs::read_to_string(project("deploy/audit/kubeconfig.yaml")).unwrap();
    std::fs::write(folder.path().join("kubeconfig"), kubeconfig.replace("10.96.0.53", &server.address)).unwrap();
    std::fs::copy(project("deploy/audit/policy.yaml"), folder.path().join("policy")).unwrap();
    let cluster = Cluster::start_with(&format!(
        "--audit-policy-file {0}/policy --audit-webhook-config-file {0}/kubeconfig --audit-webhook-batch-max-wait 1s",
        folder.path().display()
    ));

    create_running_pod(&cluster, "cart");
    cluster.kubectl(&format!("patch pod cart {SUCCEED} --dry-run=server --as trial --as-group system:masters"));
    cluster.kubectl(&format!("patch pod cart {SUCCEED} --as careless-operator --as-group system:masters"));

    let line = server.await_log("finding in an audit event");
    assert_eq!(
        [&line["rule"], &line["object"], &line["writer"]],
        ["pod-terminal-with-running-container", "Pod default/cart", "careless-operator"]
    );
    assert_eq!(server.metric(r#"statuslint_audit_events_total{outcome="dry_run"}"#), Some(1.0));
}
