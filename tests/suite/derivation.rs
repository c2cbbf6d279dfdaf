//! The derivation library, through its public API.

use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, ReplicaSet, StatefulSet};
use k8s_openapi::api::batch::v1::{CronJob, Job};
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};
use statuslint::{ContainerState, Derived, Finding, Linter, Object, Role, State, derive, rules, shown};

use crate::fixtures::{BASES, base, cases_of, edited};
use crate::harness::{CHURN, NOON, RANDOM, object, time};
use crate::support::case;

fn verdict(value: &Value) -> (State, String) {
    let Derived { state, status, .. } = derive(&object(value));
    (state, status)
}

fn through<T: serde::Serialize + serde::de::DeserializeOwned>(value: &Value) -> Object {
    Object::from_resource(&serde_json::from_value::<T>(value.clone()).unwrap()).unwrap()
}

fn reversed(mut pod: Value) -> Value {
    pod["spec"]["containers"].as_array_mut().unwrap().reverse();
    pod["status"]["containerStatuses"].as_array_mut().into_iter().for_each(|list| list.reverse());
    pod
}

#[test]
fn a_pod_with_a_completed_and_a_running_container_is_running() {
    for (name, label) in [("completed-beside-running", "NotReady"), ("completed-beside-unready", "Completed")] {
        assert_eq!(shown(&object(&case(name)), "1.34".parse().unwrap()).unwrap().status, label);
        for pod in [case(name), reversed(case(name))] {
            assert_eq!(verdict(&pod), (State::NotReady, "Running".to_owned()));
        }
    }
}

#[test]
fn a_failed_init_container_is_named_and_the_rest_will_never_run() {
    let derived = derive(&through::<Pod>(&case("init-failed")));
    assert_eq!((derived.state, derived.status.as_str()), (State::Failed, "InitContainerFailed"));
    assert_eq!(derived.message, "init container upload exited 1");
    let containers: Vec<_> =
        derived.containers.iter().map(|it| (it.name.as_str(), it.role, it.state, it.exit_code)).collect();
    assert_eq!(
        containers,
        [
            ("clone", Role::Init, ContainerState::Succeeded, Some(0)),
            ("upload", Role::Init, ContainerState::Failed, Some(1)),
            ("tools", Role::Init, ContainerState::WillNeverRun, None),
            ("sidecar", Role::App, ContainerState::WillNeverRun, None),
            ("test", Role::App, ContainerState::WillNeverRun, None),
        ]
    );
}

#[test]
fn a_stateful_set_is_ready_only_on_available_replicas() {
    for (ready, available, state, status) in [
        (0, 0, State::NotReady, "NotReady"),
        (2, 1, State::NotReady, "NotYetAvailable"),
        (2, 2, State::Ready, "Available"),
    ] {
        let edits = [
            ("spec.minReadySeconds", json!(30)),
            ("status.readyReplicas", json!(ready)),
            ("status.availableReplicas", json!(available)),
        ];
        let derived = derive(&through::<StatefulSet>(&edited(case("statefulset-created-not-ready"), edits)));
        assert_eq!((derived.state, derived.status.as_str()), (state, status));
        let replicas = derived.replicas.unwrap();
        assert_eq!(
            (replicas.created, replicas.ready, replicas.available, replicas.min_ready_seconds),
            (2, ready, available, 30)
        );
        assert_eq!((replicas.rolled_out, replicas.fully_available), (true, available == 2));
    }
}

#[test]
fn available_is_not_rolled_out() {
    let replicas =
        derive(&object(&edited(base("deployment"), [("status.updatedReplicas", json!(1))]))).replicas.unwrap();
    assert_eq!((replicas.rolled_out, replicas.fully_available), (false, true));
}

#[test]
fn no_recorded_pod_changes_its_verdict_with_the_order_of_its_containers() {
    let objects = CHURN
        .lines()
        .chain(RANDOM.lines())
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["request"]["object"].take());
    let pods: Vec<_> = objects.filter(|it| it["kind"] == "Pod" && it["spec"]["containers"][1].is_object()).collect();
    assert!(pods.len() > 100);
    for pod in pods {
        let (straight, backwards) = (derive(&object(&pod)), derive(&object(&reversed(pod.clone()))));
        assert_eq!(
            (straight.state, straight.status, straight.message),
            (backwards.state, backwards.status, backwards.message)
        );
    }
}

#[test]
fn typed_and_dynamic_objects_derive_as_their_json_does() {
    for (name, value) in BASES.iter() {
        let typed = match value["kind"].as_str().unwrap() {
            "Pod" => through::<Pod>(value),
            "Deployment" => through::<Deployment>(value),
            "ReplicaSet" => through::<ReplicaSet>(value),
            "StatefulSet" => through::<StatefulSet>(value),
            "DaemonSet" => through::<DaemonSet>(value),
            "Job" => through::<Job>(value),
            "CronJob" => through::<CronJob>(value),
            _ => through::<kube::core::DynamicObject>(value),
        };
        assert_eq!(derive(&typed), derive(&object(value)), "{name}");
    }
}

#[test]
fn the_shown_label_follows_the_version() {
    let label = |pod: &Value, version: &str| shown(&object(pod), version.parse().unwrap()).unwrap().status;
    let deleted = edited(base("succeeded-pod"), [("metadata.deletionTimestamp", json!(NOON))]);
    assert_eq!([label(&deleted, "1.30"), label(&deleted, "1.31")], ["Terminating", "Completed"]);
    let failure = json!({"terminated": {"exitCode": 1, "reason": "Error"}});
    let mixed = edited(base("half-done-pod"), [("status.containerStatuses[1].state", failure)]);
    assert_eq!([label(&mixed, "1.34"), label(&mixed, "1.35")], ["Completed", "Error"]);
}

#[test]
fn every_kind_has_its_states() {
    #[derive(serde::Deserialize)]
    struct Expectation {
        base: String,
        #[serde(default)]
        set: std::collections::BTreeMap<String, Value>,
        is: (State, String),
    }
    let mut complaints = Vec::new();
    for Expectation { base: name, set, is } in crate::fixtures::yaml::<Vec<_>>("tests/fixtures/states.yaml") {
        let value = edited(base(&name), set.iter().map(|(path, value)| (path.as_str(), value.clone())));
        if verdict(&value) != is {
            complaints.push(format!("{name} with {set:?}: {:?}, not {is:?}", verdict(&value)));
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

fn message_of(name: &str, edits: Value) -> String {
    let edits = edits.as_object().unwrap().iter().map(|(path, value)| (path.as_str(), value.clone()));
    derive(&object(&edited(base(name), edits))).message
}

fn waiting_message(reason: &str, message: &str) -> String {
    let status = json!({"name": "app", "state": {"waiting": {"reason": reason, "message": message}}});
    let uid = "cb05cab6-5afe-4ab8-bd38-31d92cfc68be";
    message_of(
        "crashing-pod",
        json!({"metadata.uid": uid, "spec.containers[0].image": "shop/web:7", "status.containerStatuses[0]": status}),
    )
}

#[test]
fn a_waiting_container_names_what_it_lacks() {
    let pull = "container app cannot pull image shop/web:7";
    for (reason, message, expected) in [
        ("ErrImagePull", "not found", format!("{pull}: not found")),
        (
            "ImagePullBackOff",
            r#"Back-off pulling image "shop/web:7": ErrImagePull: not found"#,
            format!("{pull}: not found"),
        ),
        ("ImagePullBackOff", r#"Back-off pulling image "shop/web:7""#, pull.to_owned()),
        (
            "CreateContainerConfigError",
            r#"secret "db" not found"#,
            r#"container app cannot start: secret "db" not found"#.to_owned(),
        ),
    ] {
        assert_eq!(waiting_message(reason, message), expected);
    }
}

#[test]
fn a_cause_holds_neither_the_pods_identity_nor_what_may_be_secret() {
    for (reason, message) in [
        (
            "CrashLoopBackOff",
            "back-off 10s restarting failed container=app pod=web_shop(cb05cab6-5afe-4ab8-bd38-31d92cfc68be)",
        ),
        (
            "CreateContainerConfigError",
            r#"image will run as root (pod: "web_shop(cb05cab6-5afe-4ab8-bd38-31d92cfc68be)")"#,
        ),
        ("PostStartHookError", "Exec lifecycle hook ([login hunter2]) failed"),
        ("RunContainerError", r#"OCI runtime create failed: invalid environment variable "KEY=hunter2""#),
    ] {
        let cause = waiting_message(reason, message);
        assert!(["web", "cb05", "hunter2"].iter().all(|private| !cause.contains(private)), "{cause}");
    }
}

#[test]
fn a_termination_message_is_quoted_by_its_end_on_one_line() {
    let path = "status.containerStatuses[0].state.terminated.message";
    assert_eq!(message_of("failed-pod", json!({path: "no such\ntable\n"})), "container app exited 1: no such table");
    let long = message_of("failed-pod", json!({path: "é log line\n".repeat(400) + "disk full"}));
    assert!(long.len() < 200 && long.ends_with("log line disk full"), "{long}");
}

#[test]
fn a_message_settles_the_question() {
    let unschedulable = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable",
        "message": "0/3 nodes are available: 3 Insufficient cpu. no new claims to deallocate, preemption: not helpful."});
    let quota =
        json!({"status": "True", "reason": "FailedCreate", "message": "pods \"web-x\" is forbidden: exceeded quota"});
    for (name, edits, expected) in [
        ("half-done-pod", json!({}), "container app is Completed and is not restarted"),
        ("crashing-pod", json!({}), "container app exited 1 and will be restarted"),
        (
            "ready-pod",
            json!({"spec.readinessGates": [{"conditionType": "lb"}]}),
            "nothing has set its readiness gate lb",
        ),
        (
            "ready-pod",
            json!({"spec.nodeName": null, "status": {"phase": "Pending", "conditions": [unschedulable]}}),
            "it cannot be scheduled: 0/3 nodes are available: 3 Insufficient cpu.",
        ),
        (
            "replicaset",
            json!({"spec.replicas": 4, "status.conditions[type=ReplicaFailure]": quota}),
            "pods cannot be created: exceeded quota",
        ),
        ("deployment", json!({"spec.replicas": 2}), "2 wanted but 4 present"),
        ("deployment", json!({"status.terminatingReplicas": 2}), "; 2 still terminating"),
        (
            "statefulset",
            json!({"status.updatedReplicas": 1, "spec.updateStrategy": {"rollingUpdate": {"partition": 2}}}),
            "; 2 held back by partition 2",
        ),
        (
            "daemonset",
            json!({"status.updatedNumberScheduled": 0, "spec.updateStrategy": {"type": "OnDelete"}}),
            "; 3 outdated until deleted",
        ),
        ("indexed-job", json!({"status.failed": 2, "status.failedIndexes": "1"}), "2 failed (indexes 1)"),
    ] {
        let message = message_of(name, edits);
        assert!(message.contains(expected) && !message.contains("claims"), "{message}");
    }
}

#[test]
fn a_crash_loop_is_not_made_young_by_the_seconds_in_which_its_pod_is_ready() {
    let set = edited(base("statefulset"), [("status.readyReplicas", json!(2)), ("status.availableReplicas", json!(2))]);
    let is_confirmed_after = |pause: &str| {
        let message = format!("back-off {pause} restarting failed container=app pod=web-0");
        let pod = edited(
            base("crashing-pod"),
            [
                ("metadata.uid", json!("p0")),
                (
                    "metadata.ownerReferences",
                    json!([{"kind": "StatefulSet", "name": "web", "uid": "u1", "controller": true}]),
                ),
                ("status.containerStatuses[0].state.waiting.message", json!(message)),
            ],
        );
        let report = Linter::default().check_all(&[object(&set), object(&pod)], time("2025-06-10T11:00:30Z"));
        report.findings.iter().any(|finding| finding.rule == "statefulset-created-not-ready")
    };
    assert_eq!([is_confirmed_after("40s"), is_confirmed_after("5m0s")], [false, true]);
}

#[test]
fn what_a_finding_calls_unready_is_never_derived_as_ready() {
    let built_in = rules().iter().filter(|rule| !rule.is_relational() && rule.kinds().all(|kind| kind != "custom"));
    let mut compared = 0;
    for case in built_in.flat_map(|rule| cases_of(rule).fires) {
        let denies_readiness = |finding: &Finding| {
            let is_claim =
                ["Ready].status", "Available].status", ".ready"].iter().any(|end| finding.path.ends_with(end));
            finding.message.contains("NotReady") || (is_claim && finding.derived.eq_ignore_ascii_case("false"))
        };
        if case
            .judge(NOON)
            .findings
            .iter()
            .any(|finding| !finding.path.ends_with("reason") && denies_readiness(finding))
        {
            assert_ne!(verdict(&case.objects().1).0, State::Ready, "{}", case.about);
            compared += 1;
        }
    }
    assert!(compared > 10, "{compared}");
}
