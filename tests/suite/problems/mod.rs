//! `get --problems`.

mod faults;
mod telling;

use serde_json::{Value, json};

use crate::harness::{NOON, Output, pipe, run, unpacked};
use crate::support::api_server::{ApiServer, Fault};
use crate::support::{case, project};

fn problems(objects: &[Value], format: &str) -> Output {
    pipe(&["get", "--problems", "-f", "-", "--now", NOON, "-o", format], json!(objects).to_string())
}

fn names(output: &Output) -> Vec<String> {
    output.json()["items"].as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap().to_owned()).collect()
}

fn widget(name: &str, is_ready: bool) -> Value {
    let status = if is_ready { "True" } else { "False" };
    json!({
        "apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name, "namespace": "shop"}, "spec": {},
        "status": {"conditions": [{"type": "Ready", "status": status, "lastTransitionTime": "2025-06-10T11:00:00Z"}]},
    })
}

fn nightly_run(name: &str, hour: u32, ending: &str) -> Value {
    let owner = json!({"apiVersion": "batch/v1", "kind": "CronJob", "name": "nightly", "uid": "1", "controller": true});
    let created = format!("2025-06-10T{hour:02}:00:00Z");
    json!({
        "apiVersion": "batch/v1", "kind": "Job", "spec": {},
        "metadata": {"name": name, "namespace": "shop", "creationTimestamp": created, "ownerReferences": [owner]},
        "status": {"conditions": [{"type": ending, "status": "True"}]},
    })
}

#[test]
fn an_owner_speaks_for_its_pods_whatever_it_claims() {
    let dump = project("tests/data/dumps/must-gather-owner");
    let output = run(&["get", "--problems", "-f", dump.to_str().unwrap(), "-o", "json"]);
    assert_eq!(names(&output), ["db"]);
    let item = &output.json()["items"][0];
    assert_eq!([&item["state"], &item["claimed"], &item["cause"]["name"]], ["NotReady", "Ready", "db-1"]);
}

#[test]
fn a_real_dump_lists_no_owned_pod_and_puts_failures_first() {
    let output = pipe(&["get", "--problems", "-f", "-", "-o", "json"], unpacked("churn-1.34.dump-change.json"));
    let names = names(&output);
    let position = |name: &str| names.iter().position(|known| known == name).unwrap();
    assert!(["failing", "fails", "workers", "crashloop"].map(position).is_sorted(), "{names:?}");
    assert!(!names.iter().any(|name| name.starts_with("stuck-") || name.starts_with("failing-")), "{names:?}");
    assert!(!names.iter().any(|name| ["healthy", "succeeds", "scheduling-gated"].contains(&name.as_str())));
}

#[test]
fn only_the_last_run_of_a_cron_job_counts() {
    let cron_job = json!({
        "apiVersion": "batch/v1", "kind": "CronJob", "spec": {}, "status": {},
        "metadata": {"name": "nightly", "namespace": "shop", "uid": "1"},
    });
    let mut objects = vec![cron_job, nightly_run("first", 1, "Failed"), nightly_run("second", 2, "Complete")];
    assert!(names(&problems(&objects, "json")).is_empty());
    objects.push(nightly_run("third", 3, "Failed"));
    let output = problems(&objects, "json");
    assert_eq!(names(&output), ["third"]);
    assert_eq!(output.json()["items"][0]["owner"]["name"], "nightly");
}

#[test]
fn a_deletion_is_a_problem_once_it_is_overdue() {
    let deleted = |name: &str, time: &str| {
        let mut object = widget(name, true);
        object["metadata"]["deletionTimestamp"] = json!(time);
        object
    };
    let output =
        problems(&[deleted("going", "2025-06-10T11:59:00Z"), deleted("stuck", "2025-06-10T11:30:00Z")], "json");
    assert_eq!(names(&output), ["stuck"]);
    assert_eq!(output.json()["items"][0]["ageSeconds"], 1800);
}

#[test]
fn it_says_when_all_is_well_and_when_it_cannot_tell() {
    let well = problems(&[widget("a", true)], "text");
    assert_eq!((well.code, well.stdout.as_str()), (0, "Nothing is unwell among 1 object.\n"));

    let mut mute = widget("b", true);
    mute["status"] = json!({"colour": "blue"});
    let broken = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "c"}, "status": {"phase": 7}});
    let unsure = problems(&[mute, broken], "text");
    assert_eq!(unsure.code, 2);
    assert!(
        unsure.stdout.contains("names no state") && unsure.stdout.contains("there may be more"),
        "{}",
        unsure.stdout
    );
}

#[test]
fn a_cluster_needs_no_type_and_a_refusal_is_no_clean_bill() {
    let api = ApiServer::start();
    let pod = api.apply(&case("init-failed"));
    let args = ["get", "--problems", "-A", "--kubeconfig", &api.kubeconfig()];
    let output = run(&args);
    assert_eq!(output.code, 0, "{}", output.stderr);
    assert!(output.stdout.contains(pod["metadata"]["name"].as_str().unwrap()), "{}", output.stdout);
    assert!(output.stdout.contains("InitContainerFailed"), "{}", output.stdout);

    api.inject(Fault::status(403).on("list", "pods"));
    let refused = run(&args);
    assert!(refused.code == 2 && refused.stdout.contains("there may be more"), "{}", refused.stdout);
}
