//! One object within a snapshot, as a Rust program sees it.

use std::time::Duration;

use serde_json::json;
use statuslint::{Linter, Object, Snapshot, State};

use crate::harness::{NOON, object, time};

fn ready_widget() -> Object {
    object(&json!({
        "apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "db", "namespace": "shop", "uid": "w"},
        "spec": {"replicas": 1, "template": {"spec": {"containers": [{"name": "app"}]}}},
        "status": {"conditions": [{"type": "Ready", "status": "True"}]},
    }))
}

#[test]
fn only_a_complete_snapshot_shows_that_pods_are_missing() {
    let linter = Linter::default().with_grace(Duration::ZERO);
    let widget = ready_widget();
    let partial = Snapshot::from_iter([&widget]);
    assert_eq!(linter.assess_in(&partial, &widget, time(NOON)).state(), State::Ready);
    linter.check_in(&partial, &widget, time(NOON)).assert_clean();

    let complete = partial.complete();
    assert_eq!(linter.assess_in(&complete, &widget, time(NOON)).state(), State::NotReady);
    let report = linter.check_in(&complete, &widget, time(NOON));
    let line = "misleading[ready-over-unready-dependents] Widget shop/db: Ready is True but should say NotReady: it has no pods";
    assert_eq!(report.findings[0].to_string(), line);
    let panic = std::panic::catch_unwind(|| report.assert_clean()).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains(line));
}

#[test]
fn a_cause_is_safe_to_print() {
    let owner = json!({"apiVersion": "example.com/v1", "kind": "Widget", "name": "db", "uid": "w"});
    let volume = object(&json!({
        "apiVersion": "example.com/v1", "kind": "Volume",
        "metadata": {"name": "data\u{1b}", "namespace": "shop", "ownerReferences": [owner]},
        "status": {"phase": "Degraded"},
    }));
    let assessment = Linter::default().assess_in(&Snapshot::from_iter([volume]), &ready_widget(), time(NOON));
    let text = assessment.cause.unwrap().to_string();
    assert!(text.starts_with("Volume data") && text.ends_with(": phase is Degraded"), "{text}");
    assert!(!text.contains('\u{1b}'));
}
