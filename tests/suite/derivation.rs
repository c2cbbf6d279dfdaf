//! The derivation library, through its public API.

use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, ReplicaSet, StatefulSet};
use k8s_openapi::api::batch::v1::{CronJob, Job};
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};
use statuslint::{ContainerState, Derived, Object, Role, State, derive, shown};

use crate::fixtures::{BASES, base, edited};
use crate::harness::{CHURN, NOON, RANDOM, object};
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
    for Expectation { base: name, set, is } in crate::fixtures::yaml::<Vec<_>>("tests/fixtures/states.yaml") {
        let value = edited(base(&name), set.iter().map(|(path, value)| (path.as_str(), value.clone())));
        assert_eq!(verdict(&value), is, "{name} with {set:?}");
    }
}
