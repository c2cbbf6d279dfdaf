//! Objects that are tied by a name, a selector or an inventory. tests/fixtures/mappings has each project's own links.

mod guessed;
mod loading;
mod services;
mod table;

use serde_json::{Value, json};
use statuslint::{Assessment, Linter, Snapshot};

use crate::fixtures::{base, edited};
use crate::harness::{NOON, object, time};

/// A base under another name, with edits by path.
fn made<const N: usize>(kind: &str, name: &str, edits: [(&str, Value); N]) -> Value {
    let identity = [("metadata.name", json!(name)), ("metadata.uid", json!(format!("{kind}-{name}")))];
    edited(base(kind), identity.into_iter().chain(edits))
}

/// It bears the label that the base Service selects.
fn pod(kind: &str, name: &str) -> Value {
    made(kind, name, [("metadata.labels", json!({"app": "web"}))])
}

fn under(owner: &Value, dependent: Value) -> Value {
    let meta = &owner["metadata"];
    let reference = json!({
        "apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": meta["name"], "uid": meta["uid"], "controller": true,
    });
    edited(dependent, [("metadata.ownerReferences", json!([reference]))])
}

/// A StatefulSet that wants so many pods with the label `app: web`, and counts so many ready.
fn set(name: &str, wanted: u32, ready: u32) -> Value {
    let status = json!({
        "observedGeneration": 2, "replicas": wanted, "updatedReplicas": wanted, "readyReplicas": ready, "availableReplicas": ready,
    });
    let spec = json!({"replicas": wanted, "template": {"metadata": {"labels": {"app": "web"}}}});
    made("statefulset", name, [("spec", spec), ("status", status)])
}

/// The first of `objects`, in a cluster that holds nothing else.
fn assess_with(linter: &Linter, objects: &[Value]) -> Assessment {
    let snapshot = Snapshot::from_iter(objects.iter().map(object)).complete();
    linter.assess_in(&snapshot, &object(&objects[0]), time(NOON))
}

fn assess(objects: &[Value]) -> Assessment {
    assess_with(&Linter::default(), objects)
}

/// `STATE STATUS: MESSAGE; CAUSE`.
fn told(assessment: &Assessment) -> String {
    let cause = assessment.cause.as_ref().map(|cause| format!("; {cause}")).unwrap_or_default();
    format!("{} {}: {}{cause}", assessment.state(), assessment.derived.status, assessment.derived.message)
}

#[track_caller]
fn assert_told(objects: &[Value], start: &str, part: &str) {
    let told = told(&assess(objects));
    assert!(told.starts_with(start) && told.contains(part), "{told}");
}
