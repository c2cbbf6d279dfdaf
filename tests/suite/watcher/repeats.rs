//! A fault that the pods of one workload share is one Event and one report.

use serde_json::json;

use super::objects::faulty_pod;
use super::*;
use crate::support::api_server::crd;
use crate::wait::objects::{deployment, job, replica_set, under};

fn cluster() -> ApiServer {
    let api = ApiServer::start();
    let mut reports = crd("openreports.io", "Report");
    reports["spec"]["versions"][0]["name"] = json!("v1alpha1");
    api.apply(&reports);
    api
}

fn await_reports(api: &ApiServer, names: &[&str]) {
    until(&format!("reports on {names:?}"), || {
        api.objects("reports")
            .iter()
            .map(|report| report["scope"]["name"].clone())
            .eq(names.iter().map(|name| json!(name)))
    });
}

/// The Events about pods, and about `workload` for its pods. A lone pod's Event shows that all earlier ones are written.
fn events_of_pods(api: &ApiServer, workload: &str) -> Vec<Value> {
    api.apply(&faulty_pod("default", "last"));
    await_event(api, "last");
    let mut events = api.objects("events");
    events.retain(|event| event["note"].as_str().unwrap().contains("Resting") && event["regarding"]["name"] != "last");
    assert!(events.iter().all(|event| event["metadata"]["name"].as_str().unwrap().starts_with(workload)));
    events
}

#[test]
fn the_runs_of_a_cron_job_share_one_event_and_one_report() {
    let api = cluster();
    let metadata = json!({"name": "nightly", "namespace": "default", "uid": "cron"});
    let cron_job = json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": {}, "status": {}});
    api.apply(&cron_job);
    let _watcher = watch_until_synced(&api, &["--open-reports", "-n", "default"]);
    let mut reports = Vec::new();
    for name in ["first", "second"] {
        let run = api.apply(&under(&cron_job, job(name, Some("Failed"))));
        api.apply(&under(&run, faulty_pod("default", name)));
        let has_run = |report: &Value| report["results"][0]["message"].as_str().unwrap().starts_with("in pod first");
        reports.push(eventually("the report", || api.objects("reports").into_iter().find(has_run)));
    }
    assert_eq!(reports[1]["scope"]["kind"], "CronJob");
    let events = events_of_pods(&api, "nightly");
    assert!(events.len() == 1 && events[0]["regarding"]["kind"] == "CronJob", "{events:#?}");
    assert!(
        api.objects("reports")
            .iter()
            .all(|report| report["scope"]["kind"] != "Pod" || report["scope"]["name"] == "last")
    );
}

#[test]
fn the_fault_of_one_replica_moves_to_the_workload_when_it_repeats() {
    let api = cluster();
    let unreported = |mut object: Value| {
        object["status"] = Value::Null;
        object
    };
    api.apply(&unreported(deployment(1, 0)));
    let set = api.apply(&unreported(replica_set(1, 0)));
    let _watcher = watch_until_synced(&api, &["--open-reports", "-n", "default"]);
    let pods = ["a", "b", "c"].map(|name| under(&set, faulty_pod("default", name)));
    api.apply(&pods[0]);
    await_reports(&api, &["a"]);
    await_event(&api, "a");
    api.apply(&pods[1]);
    api.apply(&pods[2]);
    await_reports(&api, &["web"]);
    pods.iter().for_each(|pod| api.delete(pod));
    await_reports(&api, &[]);
    assert_eq!(events_of_pods(&api, "web").len(), 1);
}
