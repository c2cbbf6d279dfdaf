//! The states of Services, claims and what is in front of them.

use serde_json::{Value, json};
use statuslint::{Linter, State};

use super::{assert_told, assess, made, pod, set, under};
use crate::fixtures::{base, edited};
use crate::harness::{NOON, object, pipe, time};
use crate::support::case;

fn service<const N: usize>(edits: [(&str, Value); N]) -> Value {
    made("service", "web", edits)
}

#[test]
fn one_ready_pod_will_do() {
    assert_told(&[service([]), pod("ready-pod", "a"), pod("crashing-pod", "b")], "Ready", "it reaches 1 of 2 pods");
    assert_told(&[service([]), pod("crashing-pod", "b")], "NotReady CrashLoopBackOff", "Pod b");
    assert_told(&[service([]), pod("initializing-pod", "b")], "Progressing", "Pod b");
}

#[test]
fn the_service_of_a_pod_with_a_completed_container_names_that_container() {
    let pod = edited(case("completed-beside-running"), [("metadata.labels", json!({"app": "web"}))]);
    let front = service([("metadata.namespace", pod["metadata"]["namespace"].clone())]);
    assert_told(&[front, pod], "NotReady", "will never be ready again");
}

#[test]
fn a_selector_that_matches_nothing_is_shown_the_nearest_labels() {
    let other = made("ready-pod", "b", [("metadata.labels", json!({"app": "database"}))]);
    for selector in [json!({"app": "wbe"}), json!({"ap": "web"})] {
        let objects = [service([("spec.selector", selector)]), other.clone(), pod("ready-pod", "a")];
        assert_told(&objects, "NotReady SelectorMatchesNothing", "the nearest labels are app=web, of pod a");
    }
    let elsewhere = edited(pod("ready-pod", "a"), [("metadata.namespace", json!("other"))]);
    assert_told(&[service([]), elsewhere], "NotReady SelectorMatchesNothing", "app=web matches no pod");
}

#[test]
fn a_port_name_must_be_one_of_its_pods() {
    let named = |name: &str| json!({"port": 80, "targetPort": name});
    let backend = edited(pod("ready-pod", "a"), [("spec.containers[0].ports", json!([{"name": "http"}]))]);
    let with_ports = |ports: Value| [service([("spec.ports", ports)]), backend.clone()];
    assert_told(&with_ports(json!([named("htpp")])), "NotReady PortNotFound", "named htpp; pod a has http");
    assert_told(&with_ports(json!([named("http")])), "Ready", "1 of 1 pod");
    assert_told(&with_ports(json!([named("http"), named("metrics")])), "Ready", "a port named metrics");
}

#[test]
fn a_service_that_needs_no_pod_now_is_well() {
    assert_told(&[service([]), set("web", 0, 0)], "Ready Idle", "StatefulSet web, which is meant to have no pods");
    assert_told(&[service([("spec.selector", Value::Null)])], "Ready", "");
    assert_told(&[service([("spec.type", json!("ExternalName"))])], "Ready", "");
    assert_told(&[under(&base("widget"), service([]))], "Ready Idle", "its operator");
    let template = json!({"spec": {"template": {"metadata": {"labels": {"app": "web"}}}}});
    assert_told(
        &[service([]), made("cronjob", "report", [("spec.jobTemplate", template)])],
        "Ready Idle",
        "CronJob report",
    );

    // An operator gives each pod its role while it runs.
    let primary = made("ready-pod", "web-0", [("metadata.labels", json!({"app": "web", "role": "primary"}))]);
    let replicas = service([("spec.selector", json!({"app": "web", "role": "replica"}))]);
    assert_told(&[replicas.clone(), set("web", 1, 1), under(&set("web", 1, 1), primary.clone())], "Ready Idle", "");
    let fixed = edited(set("web", 1, 1), [("spec.template.metadata.labels.role", json!("primary"))]);
    assert_told(&[replicas, under(&fixed, primary), fixed], "NotReady SelectorMatchesNothing", "role=primary");
}

#[test]
fn a_workload_that_should_have_pods_and_has_none_is_the_cause() {
    assert_told(&[service([]), set("web", 1, 0)], "NotReady", "StatefulSet web");
    // The Deployment's present template has other labels.
    let old = made("replicaset", "web-old", [("spec", set("web", 0, 0)["spec"].clone()), ("status", json!({}))]);
    assert_told(&[service([]), under(&base("deployment"), old)], "NotReady SelectorMatchesNothing", "");
}

#[test]
fn endpoints_count_where_pods_are_out_of_sight_or_need_not_be_ready() {
    let alone =
        |objects: &[Value]| Linter::default().assess(&Vec::from_iter(objects.iter().map(object)), time(NOON)).remove(0);
    assert_eq!(alone(&[service([]), base("slice"), pod("crashing-pod", "b")]).state(), State::Ready);
    let unseen = alone(&[service([])]);
    assert_eq!((unseen.state(), unseen.dependents_out_of_sight), (State::Ready, true));
    assert_told(&[service([("spec.publishNotReadyAddresses", json!(true))]), pod("crashing-pod", "a")], "Ready", "");
    let lagging = edited(base("slice"), [("endpoints", Value::Null)]);
    assert_told(&[service([]), lagging, pod("ready-pod", "a")], "Progressing", "no ready endpoint yet");
}

fn ingress(backend: &Value) -> Value {
    json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "web", "namespace": "shop"},
        "spec": {"rules": [{"http": {"paths": [{"backend": {"service": backend}}]}}]},
        "status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}},
    })
}

#[test]
fn an_ingress_and_a_webhook_are_as_well_as_their_service() {
    let webhook = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "guard"},
        "webhooks": [{"clientConfig": {"service": {"namespace": "shop", "name": "web"}}}, {"clientConfig": {"url": "https://a.example"}}],
    });
    for front in [ingress(&json!({"name": "web", "port": {"number": 80}})), webhook] {
        assert_told(
            std::slice::from_ref(&front),
            "NotReady ServiceNotFound",
            "Service web, which it requires, does not exist",
        );
        assert_told(&[front.clone(), service([]), pod("crashing-pod", "a")], "NotReady CrashLoopBackOff", "Pod a");
        let unaddressed = service([("spec.type", json!("LoadBalancer"))]);
        assert_eq!(assess(&[front, unaddressed, pod("ready-pod", "a")]).cause, None);
    }
    assert_told(&[ingress(&json!({"name": "redirect", "port": {"name": "use-annotation"}}))], "Ready", "");
}

fn unscheduled(message: &str) -> Value {
    let refusal = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
    let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    let status = json!({"phase": "Pending", "conditions": [refusal]});
    made("ready-pod", "db-0", [("spec.nodeName", Value::Null), ("spec.volumes", volumes), ("status", status)])
}

#[test]
fn a_pod_that_waits_for_its_claim_names_what_the_claim_waits_for() {
    let claim =
        made("claim", "data", [("spec", json!({"storageClassName": "fast"})), ("status.phase", json!("Pending"))]);
    let class =
        |name: &str| json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name}});
    let waiting = unscheduled("pod has unbound immediate PersistentVolumeClaims");
    assert_told(
        &[waiting.clone(), claim.clone(), class("slow")],
        "NotReady Unschedulable",
        "StorageClass fast does not exist",
    );
    assert_told(&[waiting.clone(), claim.clone(), class("fast")], "NotReady", "it waits for a volume of class fast");
    assert_told(&[waiting, made("claim", "other", [])], "NotReady", "PersistentVolumeClaim data does not exist");
    // The claim is waiting for the pod here.
    assert_eq!(assess(&[unscheduled("Insufficient cpu"), claim, class("fast")]).cause, None);
    // Volumes that were made by hand need no object for their class.
    assert_told(&[made("claim", "data", [("spec.storageClassName", json!("fast"))]), class("slow")], "Ready", "");
}

#[test]
fn a_fault_is_one_problem_whatever_stands_in_front_of_it() {
    let backend = under(&set("web", 1, 0), pod("crashing-pod", "web-0"));
    let misspelt = made("service", "admin", [("spec.selector.app", json!("wbe"))]);
    let objects = [ingress(&json!({"name": "web"})), service([]), misspelt, set("web", 1, 0), backend];
    let input: String = objects.iter().map(|object| format!("{object}\n")).collect();
    let problems = pipe(&["get", "--problems", "--complete", "-f", "-", "-o", "json", "--now", NOON], input).json();
    let mut listed =
        Vec::from_iter(problems["items"].as_array().unwrap().iter().map(|it| format!("{} {}", it["kind"], it["name"])));
    listed.sort();
    assert_eq!(listed, [r#""Service" "admin""#, r#""StatefulSet" "web""#]);
}
