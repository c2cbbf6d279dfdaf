//! The commands load what links lead to, across kinds and namespaces.

use serde_json::{Value, json};

use super::{made, pod, set, under};
use crate::fixtures::edited;
use crate::harness::{Output, pipe, run};
use crate::support::api_server::{ApiServer, Fault, crd};
use crate::wait::running::Running;

fn cluster(objects: &[Value]) -> ApiServer {
    let api = ApiServer::start();
    api.apply(&crd("kustomize.toolkit.fluxcd.io", "Kustomization"));
    for object in objects {
        api.apply(object);
    }
    api
}

fn run_on(api: &ApiServer, words: &str) -> Output {
    let kubeconfig = api.kubeconfig();
    run(&words.split(' ').chain(["--kubeconfig", &kubeconfig]).collect::<Vec<_>>())
}

/// In the namespace `flux`, over a StatefulSet, a Service and a Secret in `shop`.
fn release() -> Value {
    let entries = ["shop_web__Service", "shop_db_apps_StatefulSet", "shop_key__Secret"].map(|id| json!({"id": id}));
    made(
        "kustomization",
        "apps",
        [("metadata.namespace", json!("flux")), ("spec", json!({})), ("status.inventory", json!({"entries": entries}))],
    )
}

fn database(kind: &str) -> [Value; 2] {
    let set = set("db", 1, u32::from(kind == "ready-pod"));
    [under(&set, pod(kind, "db-0")), set]
}

#[test]
fn the_tree_of_a_release_goes_down_to_the_pod_in_another_namespace() {
    let api = cluster(&[[release(), made("service", "web", [])].as_slice(), &database("crashing-pod")].concat());
    let tree = run_on(&api, "get kustomization/apps -n flux").stdout;
    let rows = Vec::from_iter(
        tree.lines().skip(1).filter_map(|line| line.split("  ").find(|cell| cell.contains(char::is_alphabetic))),
    );
    assert_eq!(
        rows[..5],
        [
            "Kustomization apps",
            "├─ (manages) StatefulSet shop/db",
            "└─ Pod db-0",
            " └─ ✗ container app",
            "└─ (manages) Service shop/web"
        ],
        "{tree}"
    );
    let top = &run_on(&api, "get kustomization/apps -n flux -o json").json()["items"][0];
    assert_eq!((&top["state"], &top["cause"]["name"]), (&json!("NotReady"), &json!("db-0")));
    assert_eq!(top["dependents"][0]["via"], json!({"relation": "manages", "field": "status.inventory.entries[].id"}));
    assert!(api.requests("*", "secrets").is_empty());
    assert!(api.requests("list", "pods").iter().all(|request| request.namespace.is_some()));
}

#[test]
fn a_wait_follows_a_release_to_objects_that_come_later_and_never_passes_them_unseen() {
    let api = cluster(&[[release()].as_slice(), &database("initializing-pod")].concat());
    let mut waiting = Running::start(&api.kubeconfig(), "kustomization/apps -n flux");
    waiting.hears("Pod db-0");
    database("ready-pod").iter().for_each(|object| drop(api.apply(object)));
    waiting.ends(0, "Ready");

    api.inject(Fault::status(403).on("*", "statefulsets").in_namespace("shop"));
    let log = Running::start(&api.kubeconfig(), "kustomization/apps -n flux").ends(2, "");
    assert!(log.contains("statefulsets.apps in namespace shop"), "{log}");
}

#[test]
fn a_wait_on_a_service_ends_when_its_selector_is_mended() {
    let api = cluster(
        &[[made("service", "web", [("spec.selector.app", json!("wbe"))])].as_slice(), &database("ready-pod")].concat(),
    );
    Running::start(&api.kubeconfig(), "svc/web -n shop --timeout 0").ends(3, "the nearest labels are app=web");
    let mut waiting = Running::start(&api.kubeconfig(), "svc/web -n shop");
    waiting.hears("matches no pod");
    api.apply(&made("service", "web", []));
    waiting.ends(0, "it reaches 1 of 1 pod");
}

#[test]
fn a_broken_pod_of_an_old_revision_does_not_fail_its_service_early() {
    let waiting = json!({"waiting": {"reason": "InvalidImageName"}});
    let old = edited(pod("crashing-pod", "old"), [("status.containerStatuses[0].state", waiting)]);
    let api = cluster(&[made("service", "web", []), old]);
    Running::start(&api.kubeconfig(), "svc/web -n shop --timeout 0").ends(3, "InvalidImageName");
}

#[test]
fn a_control_plane_without_nodes_or_pods_is_taken_at_its_word() {
    let api = cluster(&[set("db", 1, 1), made("service", "web", [])]);
    let scan = || run_on(&api, "scan -n shop --grace 0s -o json").rules("findings");
    assert_eq!(scan(), [""; 0]);
    assert_eq!(run_on(&api, "get --problems -n shop -o json").json()["items"], json!([]));
    api.apply(&made("node", "n1", [("metadata.namespace", Value::Null)]));
    assert_eq!(scan(), ["owner-count-overstated"]);
}

#[test]
fn a_timeline_of_a_service_shows_its_pods() {
    let versions = [made("service", "web", []), pod("ready-pod", "a"), pod("crashing-pod", "a"), pod("ready-pod", "a")];
    let event = |(revision, object): (usize, &Value)| {
        let identity =
            [("metadata.resourceVersion", json!(revision.to_string())), ("metadata.uid", object["kind"].clone())];
        format!("{}\n", json!({"type": "MODIFIED", "object": edited(object.clone(), identity)}))
    };
    let timeline = pipe(
        &["timeline", "service/web", "-f", "-", "-o", "json"],
        versions.iter().enumerate().map(event).collect::<String>(),
    )
    .json();
    let entries = timeline["entries"].as_array().unwrap();
    let states = |kind: &str| {
        Vec::from_iter(entries.iter().filter(|it| it["object"]["kind"] == kind).filter_map(|it| it["state"].as_str()))
    };
    assert_eq!(states("Pod"), ["Ready", "NotReady", "Ready"]);
    assert!(states("Service").ends_with(&["Ready", "NotReady", "Ready"]), "{:?}", states("Service"));
}

#[test]
fn a_wait_lists_the_empty_kinds_of_a_large_group_and_watches_those_of_a_small_one() {
    for (kinds, is_watched) in [(3, true), (60, false)] {
        let api = ApiServer::start();
        (0..kinds).for_each(|number| drop(api.apply(&crd("example.com", &format!("Part{number}x")))));
        api.apply(&json!({
            "apiVersion": "example.com/v1", "kind": "Part0x", "metadata": {"name": "a", "namespace": "shop"},
            "status": {"conditions": [{"type": "Ready", "status": "False", "reason": "Creating"}]},
        }));
        Running::start(&api.kubeconfig(), "part0xs/a -n shop --timeout 3s").ends(3, "Creating");
        assert!(!api.requests("list", "part1xs").is_empty());
        assert_eq!(!api.requests("watch", "part1xs").is_empty(), is_watched);
    }
}
