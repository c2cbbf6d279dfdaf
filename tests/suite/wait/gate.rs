//! What `wait` holds back, fails after grace, leaves out, and shows of a crash.

use serde_json::{Value, json};

use super::objects::{deployment, job, ready_pod, replica_set, under, waiting_pod, warning, widget, workload};
use super::{cluster, rollout, wait};
use crate::harness::pipe;
use crate::support::api_server::{Fault, crd};
use crate::support::case;
use crate::support::edit::set;

fn now() -> Value {
    json!(jiff::Timestamp::now().to_string())
}

fn just_started(restarts: u32) -> Value {
    let mut pod = ready_pod("p");
    set(&mut pod, "status.containerStatuses[0].state.running.startedAt", now());
    set(&mut pod, "status.containerStatuses[0].restartCount", json!(restarts));
    pod
}

fn object(api_version: &str, kind: &str, spec: &Value, status: &Value) -> Value {
    let metadata = json!({"name": "web", "namespace": "default", "uid": kind});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status})
}

#[test]
fn a_new_container_passes_at_once_only_if_something_probes_it() {
    let api = cluster(&[]);
    let mut waiting = wait(&api, "deploy/web");
    waiting.hears("it does not exist");
    rollout(just_started(0), 1).iter().for_each(|object| drop(api.apply(object)));
    waiting.hears("has no readiness probe, so it must stay ready for 15s");
    wait(&api, "deploy/web --timeout 0 --stable-for 0").ends(0, "Ready");

    let mut probed = just_started(0);
    set(&mut probed, "spec.containers[0].readinessProbe", json!({}));
    wait(&cluster(&rollout(probed, 1)), "deploy/web --timeout 0").ends(0, "Ready");

    let mut old = ready_pod("p");
    set(&mut old, "status.containerStatuses[0].state.running.startedAt", json!("2025-06-10T11:00:00Z"));
    wait(&cluster(&rollout(old, 1)), "deploy/web --timeout 0").ends(0, "Ready");
}

#[test]
fn a_weak_word_and_a_status_from_before_the_edit_must_stand() {
    let api = cluster(&[crd("example.com", "Widget"), widget(1, &Value::Null)]);
    let mut waiting = wait(&api, "widget/w");
    waiting.hears("it has no status");
    api.apply(&widget(1, &json!({"phase": "Created"})));
    waiting.hears("says only that phase is Created");
    api.apply(&under(&widget(1, &Value::Null), workload("Deployment", "web", 1, 0)));
    waiting.hears("Widget default/w: NotReady");

    let ready = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    let edited = |status_time: &str| {
        let mut widget = widget(2, &ready);
        widget["metadata"]["managedFields"] =
            json!([{"time": "2100-01-01T00:00:05Z"}, {"subresource": "status", "time": status_time}]);
        cluster(&[crd("example.com", "Widget"), widget])
    };
    wait(&edited("2100-01-01T00:00:00Z"), "widget/w --timeout 0").ends(3, "may be from before its last edit");
    wait(&edited("2100-01-01T00:00:06Z"), "widget/w --timeout 0").ends(0, "Ready");
}

#[test]
fn stable_for_holds_everything_back_and_a_restart_starts_it_again() {
    let api = cluster(&[job("a", Some("Complete"))]);
    wait(&api, "job/a --stable-for 1h --timeout 0").ends(3, "must stay ready for 1h");
    wait(&api, "job/a --stable-for 1s").ends(0, "Succeeded");

    api.apply(&just_started(0));
    let mut waiting = wait(&api, "pod/p --stable-for 6s --timeout 8s");
    waiting.hears("must stay ready");
    let restart_for_ever = || {
        for restarts in 1.. {
            api.apply(&just_started(restarts));
            std::thread::sleep(std::time::Duration::from_millis(200));
            if api.get("jobs", "default", "a").is_none() {
                return;
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(restart_for_ever);
        let ended = scope.spawn(|| waiting.ends(3, "must stay ready for 6s")).join();
        api.delete(&job("a", None));
        ended.unwrap();
    });
}

#[test]
fn a_refused_create_fails_after_grace() {
    let refusal = "pods \"web-1-x\" is forbidden: exceeded quota: small";
    let refused = |mut workload: Value| {
        let failure = json!({"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": refusal});
        workload["status"] = json!({"observedGeneration": 1, "conditions": [failure]});
        workload
    };
    let api = cluster(&[refused(deployment(1, 0)), refused(replica_set(1, 0)), job("a", None)]);
    wait(&api, "deploy/web --grace 1s").ends(1, "ReplicaSet web-1: pods cannot be created: exceeded quota: small\n");
    wait(&api, "deploy/web --timeout 0").ends(3, "NotReady (FailedCreate)");

    wait(&api, "job/a --grace 0 --timeout 1s").ends(3, "Progressing");
    api.apply(&warning(&job("a", None), "FailedCreate", &format!("Error creating: {refusal}")));
    wait(&api, "job/a --grace 1s").ends(1, "pods cannot be created: exceeded quota: small");
}

#[test]
fn what_a_volume_lacks_fails_after_grace() {
    let pod = waiting_pod("p", "ContainerCreating");
    let api = cluster(&rollout(pod.clone(), 0));
    api.apply(&warning(&pod, "FailedMount", "failed to sync secret cache: timed out waiting for the condition"));
    wait(&api, "deploy/web --grace 0 --timeout 2s").ends(3, "failed to sync");
    api.apply(&warning(&pod, "FailedMount", "MountVolume.SetUp failed for volume \"v\" : secret \"tls\" not found"));
    wait(&api, "deploy/web --grace 1s").ends(1, "NotReady (FailedMount)");
}

#[test]
fn a_pod_that_will_never_be_ready_again_fails_after_grace() {
    let api = cluster(&[]);
    let pod = api.apply(&case("completed-beside-running"));
    let [name, namespace] = ["name", "namespace"].map(|key| pod["metadata"][key].as_str().unwrap());
    wait(&api, &format!("pod/{name} -n {namespace} --grace 1s")).ends(1, "will never be ready again");
}

#[test]
fn objects_are_left_out_visibly_by_a_flag_or_an_annotation() {
    let ingress = object("networking.k8s.io/v1", "Ingress", &json!({}), &json!({"loadBalancer": {}}));
    let mut definition = crd("networking.k8s.io", "Ingress");
    definition["spec"]["names"]["plural"] = json!("ingresses");
    let api = cluster(&[definition, ingress.clone(), job("a", Some("Complete")), job("b", None)]);
    wait(&api, "ingress/web --timeout 0").ends(3, "leave it out with --skip ingress");
    wait(&api, "ingress/web job/a --skip ingresses").ends(0, "default/web: Skipped by --skip");
    wait(&api, "jobs --skip job/b -o junit").ends(0, r#"<skipped"#);
    wait(&api, "jobs --skip job/a,job/b --timeout 0").ends(3, "there are none");
    let log = wait(&api, "job/b --skip job/c --timeout 0").ends(3, "Progressing");
    assert!(log.contains("--skip job/c matches none"), "{log}");

    let mut annotated = job("b", None);
    annotated["metadata"]["annotations"] = json!({"statuslint/skip-wait": "true"});
    api.apply(&annotated);
    wait(&api, "jobs").ends(0, "Job default/b: Skipped by the annotation");

    api.inject(Fault::status(403).on("*", "ingresses"));
    let unserved = object("example.com/v1", "Policy", &json!({}), &Value::Null);
    annotated["metadata"]["name"] = json!("not-applied");
    let manifests = json!([ingress, unserved, annotated, job("a", None)]).to_string();
    let args = ["wait", "-f", "-", "--skip", "ingress,policies", "-o", "json", "--kubeconfig", &api.kubeconfig()];
    let result = pipe(&args, manifests).json();
    let by: Vec<_> = result["skipped"].as_array().unwrap().iter().map(|skipped| &skipped["by"]).collect();
    assert_eq!(result["outcome"], "ready");
    assert_eq!(by, ["flag", "flag", "annotation"]);
}

#[test]
fn an_autoscaler_holds_a_release_up_only_if_its_metrics_will_not_come() {
    for (message, code, said) in [
        (
            "unable to get metrics for resource cpu: no metrics returned from resource metrics API",
            0,
            "no metrics of its pods yet",
        ),
        ("did not receive metrics for targeted pods (pods might be unready)", 0, "does not hold up a release"),
        ("the server could not find the requested resource (get pods.metrics.k8s.io)", 3, "--skip hpa"),
        ("missing request for cpu in container app", 3, "missing request"),
    ] {
        let active = json!({"type": "ScalingActive", "status": "False", "reason": "FailedGetResourceMetric", "message": message});
        let status = json!({"conditions": [{"type": "AbleToScale", "status": "True"}, active]});
        let mut definition = crd("autoscaling", "HorizontalPodAutoscaler");
        definition["spec"]["versions"][0]["name"] = json!("v2");
        let api = cluster(&[definition, object("autoscaling/v2", "HorizontalPodAutoscaler", &json!({}), &status)]);
        wait(&api, "horizontalpodautoscaler/web --timeout 0").ends(code, said);
    }
}

#[test]
fn a_cron_job_whose_runs_fail_does_not_hold_up_the_release_that_mends_it() {
    let status = json!({"lastScheduleTime": now(), "lastSuccessfulTime": "2025-06-10T11:00:00Z"});
    let api = cluster(&[object("batch/v1", "CronJob", &json!({"schedule": "@daily"}), &status)]);
    wait(&api, "cronjob/web --timeout 0").ends(0, "no run has succeeded since");
}

#[test]
fn the_log_of_a_crash_is_shown_only_on_request_and_without_secrets() {
    let mut pod = ready_pod("p");
    pod["spec"]["restartPolicy"] = json!("Never");
    pod["status"] =
        json!({"phase": "Failed", "containerStatuses": [{"name": "app", "state": {"terminated": {"exitCode": 7}}}]});
    let key = format!("-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----", "hunter2\n".repeat(20));
    pod["log"] = json!(format!("{}{key}\npassword=hunter2\n\u{1b}[2Jno such table\n", "early\n".repeat(20)));
    let api = cluster(&[pod]);
    wait(&api, "pod/p").ends(1, "exited 7");
    wait(&api, "pod/p --logs -o junit").ends(1, "exited 7");
    assert!(api.requests("get", "pods").is_empty());

    for format in ["text", "json"] {
        let output = pipe(&["wait", "pod/p", "--logs", "-o", format, "--kubeconfig", &api.kubeconfig()], "");
        assert!(output.stdout.contains("u{1b}[2Jno such table"), "{}", output.stdout);
        assert!(!output.stdout.contains("hunter2") && output.stdout.matches("early").count() == 7, "{}", output.stdout);
    }
    api.inject(Fault::status(403).on("get", "pods"));
    assert!(wait(&api, "pod/p --logs").ends(1, "exited 7").contains("cannot read the log of pod p"));
}
