//! What is listed and what is left out, by kind of fault. The time is noon.

use serde_json::{Value, json};

use super::{names, problems};
use crate::support::edit::set;
use crate::wait::objects::{deployment, job, ready_pod, replica_set, under, waiting_pod, workload};

pub fn at(clock: &str) -> Value {
    json!(format!("2025-06-10T{clock}Z"))
}

pub fn with(mut object: Value, edits: &[(&str, Value)]) -> Value {
    for (path, value) in edits {
        set(&mut object, path, value.clone());
    }
    object
}

pub fn object(api_version: &str, kind: &str, name: &str, spec: Value, status: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "default", "uid": name, "creationTimestamp": at("09:00:00")});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status})
}

pub fn node(ready: &str) -> Value {
    let status = json!({"conditions": [{"type": "Ready", "status": ready, "lastTransitionTime": at("11:58:00")}]});
    with(object("v1", "Node", "n1", json!({}), status), &[("metadata.namespace", Value::Null)])
}

pub fn event(about: &Value, reason: &str, message: &str) -> Value {
    let meta = &about["metadata"];
    json!({
        "apiVersion": "events.k8s.io/v1", "kind": "Event", "metadata": {"name": format!("{}.{reason}", meta["name"])},
        "regarding": {"apiVersion": about["apiVersion"], "kind": about["kind"], "name": meta["name"], "uid": meta["uid"]},
        "type": "Warning", "reason": reason, "note": message, "eventTime": at("11:59:30"),
    })
}

/// The only problem's word, age in seconds, and messages.
fn only(objects: &[Value]) -> (String, Option<u64>, String) {
    let result = problems(objects, "json").json();
    let [item] = &result["items"].as_array().unwrap()[..] else { panic!("{result:#}") };
    let words = format!("{} {}", item["message"], item["cause"]["message"]);
    (item["status"].as_str().unwrap().to_owned(), item["ageSeconds"].as_u64(), words)
}

fn assert_none(objects: &[Value]) {
    assert_eq!(names(&problems(objects, "json")), [""; 0]);
}

fn cron_job(policy: &str, status: Value) -> Value {
    object("batch/v1", "CronJob", "often", json!({"schedule": "*/10 * * * *", "concurrencyPolicy": policy}), status)
}

fn run(cron_job: &Value, name: &str, start: &str, end: Option<&str>) -> Value {
    let active = json!(u8::from(end.is_none()));
    let edits = [("metadata.creationTimestamp", at(start)), ("status.startTime", at(start)), ("status.active", active)];
    under(cron_job, with(job(name, end), &edits))
}

#[test]
fn a_cron_job_is_unwell_after_several_runs_without_success() {
    let since = |success: &str| {
        cron_job("Allow", json!({"lastScheduleTime": at("11:50:00"), "lastSuccessfulTime": at(success)}))
    };
    let (status, age, _) = only(&[since("11:00:30")]);
    assert_eq!((status.as_str(), age), ("RunsFailing", Some(3000)));
    assert_none(&[since("11:30:30")]);
    assert_none(&[with(since("11:00:30"), &[("spec.suspend", json!(true))])]);
    // Its Jobs go before the controller sees how they end.
    assert_none(&[with(since("11:00:30"), &[("spec.jobTemplate", json!({"spec": {"ttlSecondsAfterFinished": 0}}))])]);
    // The first run after a long pause.
    assert_none(&[with(since("09:00:30"), &[("status.active", json!([{"name": "a"}]))])]);
}

#[test]
fn a_run_that_blocks_the_next_is_a_problem_unless_runs_take_that_long() {
    let active = |policy: &str| {
        cron_job(
            policy,
            json!({"lastScheduleTime": at("11:00:00"), "active": [{"name": "hung"}], "lastSuccessfulTime": at("10:55:00")}),
        )
    };
    let hung = run(&active("Forbid"), "hung", "11:00:00", None);
    let (status, age, words) = only(&[active("Forbid"), hung.clone()]);
    assert_eq!((status.as_str(), age), ("Blocked", Some(3000)), "{words}");
    assert_none(&[active("Allow"), hung.clone()]);
    let slow = with(
        run(&active("Forbid"), "slow", "10:00:00", Some("Complete")),
        &[("status.completionTime", at("10:55:00"))],
    );
    assert_none(&[active("Forbid"), hung, slow]);
}

#[test]
fn runs_that_never_start_need_an_event_or_every_job_in_sight() {
    let idle = [cron_job("Allow", json!({}))];
    assert_none(&idle);
    let refusal =
        event(&idle[0], "FailedCreate", "Error creating job: jobs.batch \"a\" is forbidden: exceeded quota: q");
    assert!(only(&[idle[0].clone(), refusal]).2.contains("Jobs cannot be created: exceeded quota: q"));
    let args = ["get", "--problems", "--complete", "-f", "-", "--now", crate::harness::NOON];
    assert!(crate::harness::pipe(&args, json!(idle).to_string()).stdout.contains("(NotScheduled) for 2h50m"));
}

/// A pod that is up, after a run from `from` to 11:59:40.
fn restarted(restarts: u32, from: &str, reason: &str) -> Value {
    let exit = json!({"exitCode": 137, "reason": reason, "startedAt": at(from), "finishedAt": at("11:59:40")});
    let container = json!({
        "name": "app", "ready": true, "restartCount": restarts,
        "state": {"running": {"startedAt": at("11:59:50")}}, "lastState": {"terminated": exit},
    });
    with(ready_pod("p"), &[("status.containerStatuses", json!([container])), ("status.startTime", at("09:00:00"))])
}

#[test]
fn a_container_that_keeps_dying_is_a_problem_while_it_is_up() {
    let rollout = |pod| [deployment(1, 1), replica_set(1, 1), under(&replica_set(1, 1), pod)];
    let (status, age, words) = only(&rollout(restarted(4, "11:59:10", "OOMKilled")));
    assert_eq!((status.as_str(), age), ("CrashLoopBackOff", Some(50)));
    assert!(words.contains("has restarted 4 times; it last exited 137 (OOMKilled) after 30s"), "{words}");
    // So many runs fill the pod's life.
    assert_eq!(only(&rollout(restarted(35, "11:59:10", "Error"))).1, Some(3 * 3600));
    assert_eq!(only(&rollout(restarted(9, "11:40:00", "OOMKilled"))).1, Some(3 * 3600));
    for (restarts, from, reason) in [(2, "11:59:10", "Error"), (3, "11:40:00", "Error"), (9, "11:59:10", "Unknown")] {
        assert_none(&rollout(restarted(restarts, from, reason)));
    }
}

#[test]
fn a_claim_or_load_balancer_that_stays_pending_is_a_problem() {
    let claim =
        object("v1", "PersistentVolumeClaim", "data", json!({"storageClassName": "fast"}), json!({"phase": "Pending"}));
    let balancer = object("v1", "Service", "door", json!({"type": "LoadBalancer"}), json!({"loadBalancer": {}}));
    for pending in [&claim, &balancer] {
        assert_eq!(only(std::slice::from_ref(pending)).1, Some(3 * 3600));
        assert_none(&[with(pending.clone(), &[("metadata.creationTimestamp", at("11:58:00"))])]);
    }
    let class = json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "fast"},
        "volumeBindingMode": "WaitForFirstConsumer",
    });
    assert_none(&[claim.clone(), class.clone()]);
    assert_none(&[claim.clone(), event(&claim, "WaitForFirstConsumer", "waiting for first consumer")]);
    let volumes = json!([{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]);
    let edits = [
        ("spec.volumes", volumes),
        ("metadata.creationTimestamp", at("11:59:50")),
        ("status", json!({"phase": "Pending"})),
    ];
    assert_none(&[claim, class, with(ready_pod("first-user"), &edits)]);
}

#[test]
fn a_node_under_pressure_and_a_daemon_set_on_a_lost_one_are_unwell() {
    let pressure = json!({"status": "True", "lastTransitionTime": at("11:00:00")});
    let (status, age, _) = only(&[with(node("True"), &[("status.conditions[type=DiskPressure]", pressure)])]);
    assert_eq!((status.as_str(), age), ("DiskPressure", Some(3600)));

    let set = object(
        "apps/v1",
        "DaemonSet",
        "agent",
        json!({}),
        json!({"desiredNumberScheduled": 0, "numberMisscheduled": 1}),
    );
    let pod = under(&set, ready_pod("agent-1"));
    assert_eq!(names(&problems(&[node("Unknown"), set.clone(), pod.clone()], "json")), ["n1", "agent"]);
    assert_none(&[node("True"), set, pod]);
}

#[test]
fn a_lost_node_does_not_overwrite_an_older_cause() {
    let objects = [node("Unknown"), waiting_pod("old", "ImagePullBackOff"), ready_pod("was-well")];
    let result = problems(&objects, "json").json();
    let told = |index: usize| (result["items"][index]["status"].clone(), result["items"][index]["ageSeconds"].clone());
    assert_eq!([told(2), told(1)], [(json!("ImagePullBackOff"), json!(3600)), (json!("NodeLost"), json!(120))]);
}

#[test]
fn a_deletion_names_its_finalizer_and_what_is_left() {
    let deleted = |object, finalizer: &str| {
        with(object, &[("metadata.deletionTimestamp", at("11:00:00")), ("metadata.finalizers", json!([finalizer]))])
    };
    let claim = deleted(
        object("v1", "PersistentVolumeClaim", "data", json!({}), json!({"phase": "Bound"})),
        "kubernetes.io/pvc-protection",
    );
    let user = with(ready_pod("user"), &[("spec.volumes", json!([{"persistentVolumeClaim": {"claimName": "data"}}]))]);
    assert!(only(&[claim, user]).2.contains("finalizer kubernetes.io/pvc-protection holds it; pod user still uses it"));

    let finished = deleted(job("done", Some("Complete")), "example.com/cleanup");
    let left = json!({"type": "NamespaceContentRemaining", "status": "True", "message": "jobs.batch has 1"});
    let namespace =
        object("v1", "Namespace", "default", json!({}), json!({"phase": "Terminating", "conditions": [left]}));
    let namespace =
        with(namespace, &[("metadata.namespace", Value::Null), ("metadata.deletionTimestamp", at("11:00:00"))]);
    assert!(only(std::slice::from_ref(&namespace)).2.contains("jobs.batch has 1"));
    let text = problems(&[namespace, finished], "text").stdout;
    assert!(text.starts_with("Job default/done") && text.contains("example.com/cleanup"), "{text}");
    assert!(text.contains("Affects 1: Namespace default"), "{text}");
}

#[test]
fn a_budget_is_a_problem_only_while_it_blocks_a_drain() {
    let status = json!({"observedGeneration": 1, "expectedPods": 1, "currentHealthy": 1, "desiredHealthy": 1});
    let budget =
        object("policy/v1", "PodDisruptionBudget", "strict", json!({"selector": {"matchLabels": {"a": "b"}}}), status);
    let pod = with(ready_pod("p"), &[("metadata.labels", json!({"a": "b"}))]);
    let cordoned = with(node("True"), &[("spec.unschedulable", json!(true))]);
    assert!(only(&[budget.clone(), pod.clone(), cordoned.clone()]).2.contains("evict pod p from cordoned node n1"));
    assert_none(&[budget.clone(), pod.clone(), node("True")]);
    // The replacement of an evicted pod is starting.
    assert_none(&[with(budget, &[("status.expectedPods", json!(2))]), pod, cordoned]);
}

#[test]
fn a_stateful_set_says_which_pod_to_delete_after_the_fix() {
    let set = with(
        workload("StatefulSet", "db", 1, 0),
        &[("status.updateRevision", json!("new")), ("status.updatedReplicas", json!(0))],
    );
    let says_delete = |set: &Value, revision: &str| {
        let pod = with(
            waiting_pod("db-0", "ErrImagePull"),
            &[("metadata.labels", json!({"controller-revision-hash": revision}))],
        );
        only(&[set.clone(), under(set, pod)]).2.contains("delete it")
    };
    assert!(says_delete(&set, "old") && !says_delete(&set, "new"));
    assert!(!says_delete(&with(set, &[("spec.podManagementPolicy", json!("Parallel"))]), "old"));
}

#[test]
fn failed_pods_that_others_have_replaced_are_history() {
    let pod = |name: &str, app: &str, created: &str, phase: &str, policy: &str| {
        let ended = json!({"terminated": {"exitCode": u8::from(phase == "Failed"), "finishedAt": at("10:05:00")}});
        let status = json!({"phase": phase, "containerStatuses": [{"name": "app", "state": ended}]});
        let edits = [("metadata.labels", json!({"app": app})), ("metadata.creationTimestamp", at(created))];
        let pod = with(with(ready_pod(name), &edits), &[("spec.restartPolicy", json!(policy))]);
        if phase == "Running" { pod } else { with(pod, &[("status", status)]) }
    };
    let failed = pod("first", "setup", "10:00:00", "Failed", "Never");
    assert_none(&[failed.clone(), pod("retry", "setup", "10:10:00", "Succeeded", "Never")]);
    for other in [
        pod("parallel", "setup", "10:00:01", "Succeeded", "Never"),
        pod("other", "backup", "10:10:00", "Succeeded", "Never"),
    ] {
        assert_eq!(names(&problems(&[failed.clone(), other], "json")), ["first"]);
    }
    let stopped = pod("stopped", "web", "10:00:00", "Failed", "Always");
    assert_none(&[stopped.clone(), pod("replacement", "web", "10:04:59", "Running", "Always")]);
    assert_eq!(names(&problems(&[stopped], "json")), ["stopped"]);
}

#[test]
fn a_rollout_is_as_old_as_its_edit_or_its_deletion() {
    let going = [("metadata.deletionTimestamp", at("12:00:28")), ("metadata.deletionGracePeriodSeconds", json!(30))];
    let set = with(workload("StatefulSet", "db", 1, 1), &[("status.updatedReplicas", json!(0))]);
    assert_none(&[set.clone(), under(&set, with(ready_pod("db-0"), &going))]);

    let edited = |time: &str| {
        let managers = json!([{"time": at(time)}, {"subresource": "status", "time": at("09:00:00")}]);
        with(deployment(1, 1), &[("metadata.generation", json!(2)), ("metadata.managedFields", managers)])
    };
    assert_none(&[edited("11:59:58")]);
    assert_eq!(only(&[edited("11:30:00")]).1, Some(1800));
}

#[test]
fn an_ordinary_start_is_no_problem_and_a_lost_readiness_is_one_at_once() {
    let set = workload("StatefulSet", "db", 1, 0);
    let unready = |started: &str, since: &str| {
        let container = json!({"name": "app", "state": {"running": {"startedAt": at(started)}}});
        let ready = json!({"status": "False", "lastTransitionTime": at(since)});
        let edits = [("status.containerStatuses", json!([container])), ("status.conditions[type=Ready]", ready)];
        [set.clone(), under(&set, with(ready_pod("db-0"), &edits))]
    };
    assert_none(&unready("11:59:30", "11:57:00"));
    assert_eq!(only(&unready("11:58:30", "11:58:29")).1, Some(91));
    assert_eq!(only(&unready("11:59:30", "11:59:55")).1, Some(5));

    let pulling =
        with(waiting_pod("db-0", "ContainerCreating"), &[("status.conditions[0].lastTransitionTime", at("11:57:00"))]);
    assert_none(&[set.clone(), under(&set, pulling)]);
    let waits_out = [("status.readyReplicas", json!(1)), ("spec.minReadySeconds", json!(300))];
    let managers = ("metadata.managedFields", json!([{"subresource": "status", "time": at("11:57:00")}]));
    assert_none(&[with(with(set, &waits_out), &[managers])]);
}
