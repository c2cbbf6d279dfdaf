//! Self-managed certificates, under the shipped RBAC.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::cluster::{BINARY, Cluster};
use crate::objects::{SUCCEED, await_registration, await_warning, create_faulty_pod};
use crate::support::server::{Launch, Server};
use crate::support::{case, certificates, client, until};

const SECRET: &str = "secret statuslint-tls -n statuslint";
const WEBHOOK: &str = "validatingwebhookconfiguration statuslint";

fn decoded(value: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(value.as_str().unwrap_or_default()).unwrap()
}

fn ca_bundle(cluster: &Cluster) -> Vec<u8> {
    decoded(&cluster.get(WEBHOOK)["webhooks"][0]["clientConfig"]["caBundle"])
}

/// Processes with the Deployment's arguments and service account, started at once.
fn start_replicas<const N: usize>(cluster: &Cluster, more: &[&str]) -> [Server; N] {
    let deployment = cluster.get("deploy statuslint -n statuslint");
    let shipped = deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap().iter();
    let is_kept = |arg: &&str| {
        ["--tls-", "--webhook-config", "--watch", "--lease", "--events"].iter().any(|it| arg.starts_with(it))
    };
    let shipped: Vec<_> = shipped.filter_map(Value::as_str).filter(is_kept).collect();
    let kubeconfig = cluster.kubeconfig_of("statuslint", "statuslint");
    let launch = || {
        Launch::new(BINARY)
            .args(&shipped)
            .args(more)
            .args(&["--tls-host", "127.0.0.1", "--kubeconfig", &kubeconfig])
            .start()
    };
    let servers = std::thread::scope(|scope| [(); N].map(|()| scope.spawn(launch)).map(|it| it.join().unwrap()));
    servers.iter().for_each(|server| until("readiness", || server.probe("/readyz").0 == 200));
    servers
}

/// The webhooks lead to the first.
fn replicas<const N: usize>(cluster: &Cluster, more: &[&str]) -> [Server; N] {
    let servers = start_replicas(cluster, more);
    cluster.point_webhooks_at(&servers[0]);
    servers
}

/// On a new connection, which an API server with an open one would not need.
fn is_trusted(server: &Server, bundle: &[u8]) -> bool {
    client(bundle)
        .post(format!("https://{}/validate", server.address))
        .send(case("init-failed.review").to_string())
        .is_ok()
}

#[test]
fn replicas_agree_at_first_start_and_mend_what_is_reset_or_deleted() {
    let cluster = Cluster::start();
    cluster.kubectl("apply -k deploy");
    // Without the empty Secret they race to create it too.
    cluster.kubectl(&format!("delete {SECRET}"));
    let servers = replicas::<4>(&cluster, &[]);
    await_registration(&cluster);
    let (bundle, data) = (ca_bundle(&cluster), cluster.get(SECRET)["data"].clone());
    assert_eq!((certificates(&bundle).len(), &bundle), (1, &decoded(&data["ca.crt"])));
    assert!(servers.iter().all(|server| is_trusted(server, &bundle)));
    assert_eq!(servers.iter().map(|it| it.logged("wrote the certificate Secret").len()).sum::<usize>(), 1);

    cluster.kubectl(&format!(
        r#"patch {WEBHOOK} --type=json -p [{{"op":"remove","path":"/webhooks/0/clientConfig/caBundle"}}]"#
    ));
    cluster.kubectl(&format!("delete {SECRET}"));
    until("the repairs", || {
        ca_bundle(&cluster) == bundle && cluster.try_kubectl(&format!("get {SECRET}"), "").succeeded
    });
    assert_eq!(cluster.get(SECRET)["data"], data);

    await_warning(&cluster, &format!("patch pod probe --dry-run=server {SUCCEED}"));
    create_faulty_pod(&cluster, "cart");
    until("an Event under the shipped RBAC", || !cluster.events("cart").is_empty());
    assert!(servers.iter().all(|server| server.logged("forbidden").is_empty()));
}

#[test]
fn what_is_written_at_run_time_survives_upgrades_and_a_rollback() {
    for helm in ["helm", "helm3"] {
        let cluster = Cluster::start();
        let upgrade = format!("{helm} upgrade --install statuslint deploy/helm/statuslint -n statuslint");
        cluster.succeeds(&format!("{upgrade} --create-namespace"));
        let lease = || cluster.get("lease statuslint -n statuslint")["spec"].take();
        let servers = start_replicas::<1>(&cluster, &[]);
        until("the bundle and a leader", || !ca_bundle(&cluster).is_empty() && lease()["holderIdentity"].is_string());
        assert_eq!(decoded(&cluster.get(WEBHOOK)["webhooks"][1]["clientConfig"]["caBundle"]), ca_bundle(&cluster));
        // Nothing is left to repair what an upgrade resets.
        drop(servers);
        let state = || (ca_bundle(&cluster), cluster.get(SECRET)["data"].take(), lease());
        let before = state();

        let metadata = r#"--set-json webhook={"annotations":{"note":"b"},"labels":{"team":"a"}}"#;
        cluster.succeeds(&format!("{upgrade} {metadata} --set webhook.timeoutSeconds=2,mappedResources=false"));
        assert!(state() == before, "{helm} upgrade");
        let metadata = cluster.get(WEBHOOK)["metadata"].take();
        assert_eq!([&metadata["annotations"]["note"], &metadata["labels"]["team"]], ["b", "a"]);

        cluster.succeeds(&format!("{upgrade} --set webhook.customEdits=false"));
        assert_eq!(cluster.get(WEBHOOK)["webhooks"].as_array().unwrap().len(), 1);
        cluster.succeeds(&format!("{helm} rollback statuslint 1 -n statuslint"));
        assert!(state() == before, "{helm} rollback");
    }
}

#[test]
fn no_call_fails_through_leaf_renewals_and_a_ca_rotation() {
    let cluster = Cluster::start();
    cluster.kubectl("apply -k deploy");
    let servers = replicas::<2>(&cluster, &["--cert-lifetime", "24s", "--ca-lifetime", "72s"]);
    await_registration(&cluster);
    let first = certificates(&ca_bundle(&cluster)).remove(0);

    let (mut leaves, mut sizes) = (HashSet::new(), HashSet::new());
    until("the first CA to be dropped", || {
        assert!(cluster.kubectl(&format!("patch pod probe --dry-run=server {SUCCEED}")).stderr.contains("statuslint["));
        let bundle = ca_bundle(&cluster);
        assert!(servers.iter().all(|server| is_trusted(server, &bundle)));
        leaves.insert(cluster.get(SECRET)["data"]["tls.crt"].clone());
        sizes.insert(certificates(&bundle).len());
        certificates(&bundle).iter().all(|ca| ca.der() != first.der())
    });
    assert!(leaves.len() >= 4 && sizes == HashSet::from([1, 2]), "{} leaves, {sizes:?}", leaves.len());
}

#[test]
fn a_certificate_that_someone_else_put_there_is_never_overwritten() {
    let cluster = Cluster::start();
    let [chain, key] = ["tls.crt", "tls.key"].map(|name| cluster.path(name).display().to_string());
    cluster.kubectl(&format!("create secret tls theirs --cert {chain} --key {key}"));
    let before = cluster.get("secret theirs");
    let server = cluster.launch(Launch::new(BINARY).args(&["--tls-secret", "theirs", "--tls-host", "other.example"]));
    assert!(
        server.await_log("cannot look after the certificates")["error"].as_str().unwrap().contains("someone else's")
    );
    assert!(is_trusted(&server, &std::fs::read(cluster.path("ca.crt")).unwrap()));
    assert_eq!(cluster.get("secret theirs"), before);
}
