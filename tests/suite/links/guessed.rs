//! The links of a kind without a mapping.

use serde_json::{Value, json};
use statuslint::State;

use super::{assert_told, assess, made, pod, set, under};
use crate::fixtures::edited;
use crate::support::api_server::crd;

fn widget<const N: usize>(is_ready: bool, edits: [(&str, Value); N]) -> Value {
    let ready = ("status.conditions[type=Ready].status", json!(if is_ready { "True" } else { "False" }));
    edited(made("widget", "w", edits), [ready])
}

#[test]
fn a_guess_explains_trouble_and_never_overrules_ready() {
    let released = edited(set("db", 1, 0), [("metadata.labels", json!({"app.kubernetes.io/instance": "db"}))]);
    let others = [under(&released, pod("crashing-pod", "db-0")), released];
    for link in [
        ("status.selector", json!("app=web")),
        ("spec.databaseRef", json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db"})),
        ("spec.targets", json!([{"kind": "StatefulSet", "name": "db"}])),
        ("status.primaryPodName", json!("db-0")),
        ("status.deployedRelease", json!({"name": "db", "manifest": "x".repeat(9000)})),
    ] {
        let with_others = |is_ready| [[widget(is_ready, [link.clone()])].as_slice(), &others].concat();
        assert_told(&with_others(false), "NotReady", "Pod db-0");
        assert_eq!(assess(&with_others(true)).state(), State::Ready, "{}", link.0);
    }
}

#[test]
fn a_guess_blames_neither_what_is_only_starting_nor_what_it_cannot_read() {
    let selecting = widget(false, [("status.selector", json!("app=web"))]);
    assert_eq!(assess(&[selecting, pod("initializing-pod", "a")]).cause, None);
    let secretive = assess(&[widget(false, [("spec.secretRef", json!({"kind": "Secret", "name": "key"}))])]);
    assert!(!secretive.derived.message.contains("key"), "{}", secretive.derived.message);
}

#[test]
fn the_selector_of_a_scale_subresource_is_a_promise() {
    let mut definition = crd("example.com", "Widget");
    definition["spec"]["versions"][0]["subresources"]["scale"] = json!({"labelSelectorPath": ".status.pods"});
    let scaled = widget(true, [("status.pods", json!("app=web"))]);
    assert_told(&[scaled.clone(), definition.clone(), pod("crashing-pod", "a")], "NotReady CrashLoopBackOff", "Pod a");
    assert_told(&[scaled, definition, pod("ready-pod", "a")], "Ready", "");
}
