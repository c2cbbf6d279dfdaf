//! `wait` never passes on what it has not seen.

use std::process::Command;

use serde_json::{Value, json};

use super::objects::{job, labelled, ready_pod, under, waiting_pod, widget, workload};
use super::{cluster, rollout, wait};
use crate::harness::{BINARY, Scratch, run};
use crate::support::api_server::{Fault, crd};

/// A Widget that says that it is ready, over a Deployment that is not.
fn false_ready() -> [Value; 3] {
    let widget = widget(1, &json!({"conditions": [{"type": "Ready", "status": "True"}]}));
    [crd("example.com", "Widget"), under(&widget, workload("Deployment", "web", 1, 0)), widget]
}

#[test]
fn forbidden_dependents_are_an_error_unless_that_is_allowed() {
    let api = cluster(&rollout(ready_pod("p"), 1));
    api.inject(Fault::status(403).on("*", "pods"));
    let log = wait(&api, "deploy/web").ends(2, "rests on what could not be seen");
    assert!(log.contains("forbidden to list and watch pods in namespace default"), "{log}");
    wait(&api, "deploy/web --allow unseen").ends(0, "by its own word");
    assert!(wait(&api, "pod/p --allow unseen").ends(2, "").contains("cannot list and watch pods"));

    let result = run(&["wait", "deploy/web", "-o", "json", "--kubeconfig", &api.kubeconfig()]).json();
    assert_eq!((&result["outcome"], &result["unread"][0]["resource"]), (&json!("unseen"), &json!("pods")));
    wait(&api, "deploy/web -o junit").ends(2, r#"errors="1""#);
    wait(&api, "deploy/web -o junit --allow unseen").ends(0, "<skipped");
}

#[test]
fn throttled_dependents_are_waited_for() {
    let api = cluster(&false_ready());
    api.inject(Fault::status(429).retry_after(1).on("list", "deployments").times(4));
    let mut waiting = wait(&api, "widget/w");
    waiting.hears("its status says that it is ready, but");
    waiting.interrupt();
    waiting.ends(130, "Widget default/w");
}

#[test]
fn a_watch_that_lags_is_caught_up_with_before_a_pass() {
    let api = cluster(&[ready_pod("p"), job("a", None)]);
    api.inject(Fault::hang().on("watch", "pods"));
    let mut waiting = wait(&api, "pod/p job/a");
    waiting.hears("Job default/a");
    api.apply(&waiting_pod("p", "InvalidImageName"));
    api.apply(&job("a", Some("Complete")));
    waiting.ends(1, "cannot use image");
}

#[test]
fn a_job_that_goes_while_its_watch_is_cut_is_no_pass() {
    let api = cluster(&[labelled(job("a", None)), labelled(job("b", Some("Complete")))]);
    let mut waiting = wait(&api, "jobs -l app=web");
    waiting.hears("Job default/a");
    api.inject(Fault::status(503));
    api.cut_watches("*");
    waiting.hears("trying again");
    api.delete(&job("a", None));
    api.compact();
    api.clear_faults();
    assert!(waiting.ends(2, "").contains("Job default/a went while its watch was cut"));
}

#[test]
fn an_object_of_the_whole_cluster_is_judged_by_dependents_in_any_namespace() {
    let [mut definition, mut deployment, mut widget] = false_ready();
    definition["spec"]["scope"] = json!("Cluster");
    widget["metadata"]["namespace"] = Value::Null;
    deployment["metadata"]["namespace"] = json!("elsewhere");
    wait(&cluster(&[definition, deployment, widget]), "widget/w --timeout 0").ends(3, "says that it is ready, but");
}

#[test]
fn a_kind_between_an_object_and_its_pods_may_be_installed_during_the_wait() {
    let [definition, _, ready] = false_ready();
    let api = cluster(&[definition, widget(1, &Value::Null)]);
    let mut waiting = wait(&api, "widget/w");
    waiting.hears("it has no status");
    api.apply(&crd("example.com", "Gadget"));
    let mut gadget = under(&ready, ready.clone());
    (gadget["kind"], gadget["metadata"]["uid"]) = (json!("Gadget"), json!("gadget"));
    api.apply(&gadget);
    api.apply(&under(&gadget, workload("Deployment", "web", 1, 0)));
    api.apply(&ready);
    waiting.hears("its status says that it is ready, but");
    waiting.interrupt();
    waiting.ends(130, "Deployment web");
}

#[test]
fn more_kinds_than_descriptors_can_be_awaited() {
    let definitions: Vec<_> = (0..150).map(|number| crd("example.com", &format!("K{number}"))).collect();
    let api = cluster(&definitions);
    let mut manifests = String::new();
    for definition in &definitions {
        let kind = &definition["spec"]["names"]["kind"];
        let status = json!({"conditions": [{"type": "Ready", "status": "True"}]});
        let object = json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": {"name": "a"}, "status": status});
        manifests += &format!("{definition}\n{}\n", api.apply(&object));
    }
    let scratch = Scratch::new();
    let words = [BINARY, "wait", "-f", &scratch.file("all.json", manifests), "--kubeconfig", &api.kubeconfig()];
    let output = Command::new("sh").args(["-c", r#"ulimit -n 128 && exec "$@""#, "sh"]).args(words).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(String::from_utf8_lossy(&output.stdout).contains("300 objects"));
}
