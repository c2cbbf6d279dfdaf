//! `timeline --follow` on a live cluster.

use std::fs::File;
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::cluster::{BINARY, Cluster};
use crate::objects::{SUCCEED, owned_by, set_readiness, template, workload};
use crate::support::until;

struct Follower(Child);

impl Drop for Follower {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn follow_needs_only_read_access_and_outlives_the_api_server() {
    let mut cluster = Cluster::start();
    cluster.kubectl("create serviceaccount reader");
    cluster.kubectl("create role reader --verb=list,watch --resource=pods,statefulsets");
    cluster.kubectl("create rolebinding reader --role=reader --serviceaccount=default:reader");
    until("the role to take effect", || {
        cluster.try_kubectl("auth can-i watch pods --as system:serviceaccount:default:reader", "").succeeded
    });
    let (stdout, stderr) = (cluster.path("timeline.out"), cluster.path("timeline.err"));
    let mut command = Command::new(BINARY);
    command.args(["timeline", "sts/db", "--follow", "-o", "json", "--grace", "0s", "--kubeconfig"]);
    command.arg(cluster.kubeconfig_of("default", "reader"));
    command.stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());
    let mut follower = Follower(command.spawn().unwrap());

    let await_note = |words: &str| until(words, || std::fs::read_to_string(&stderr).unwrap().contains(words));
    let await_entry = |name: &str, pointer: &str, value: &str| {
        until(&format!("{name} with {pointer} = {value}"), || {
            let text = std::fs::read_to_string(&stdout).unwrap();
            let mut entries = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            entries.any(|entry| entry["object"]["name"] == name && entry.pointer(pointer) == Some(&json!(value)))
        });
    };
    await_note("forbidden to list and watch nodes");
    await_note("does not exist; waiting for it");

    let labels = json!({"app": "db"});
    cluster.create(&workload("StatefulSet", &json!({"name": "db"}), 1, &labels));
    let metadata = json!({"name": "db-0", "labels": labels, "ownerReferences": owned_by(&cluster.get("sts db"))});
    cluster
        .create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template(&labels)["spec"]}));
    set_readiness(&cluster, "db-0", true);
    await_entry("db-0", "/state", "Ready");
    let problems = cluster.succeeds("statuslint get --problems -A");
    assert!(problems.starts_with("Nothing is unwell"), "{problems}");

    let api_server = cluster.stop("kube-apiserver");
    await_note("trying again");
    cluster.resume(&api_server);
    await_note("watching again");
    cluster.kubectl(&format!("patch pod db-0 {SUCCEED}"));
    await_entry("db-0", "/event", "findingOpened");
    cluster.kubectl("delete pod db-0 --force");
    await_entry("db-0", "/event", "deleted");
    await_entry("db-0", "/event", "findingClosed");

    assert!(Command::new("kill").args(["-INT", &follower.0.id().to_string()]).status().unwrap().success());
    assert_eq!(follower.0.wait().unwrap().code(), Some(0));
}
