//! What must not be shown: secrets anywhere, and another object's words in what goes into the cluster.

use serde_json::{Value, json};

use crate::fixtures::{base, edited};
use crate::harness::{BINARY, NOON, Scratch, audit_event, pipe, review, run};
use crate::support::api_server::{ApiServer, crd};
use crate::support::server::Launch;
use crate::support::{eventually, until};

const SECRET: &str = "hunter2";
const LAST_WORDS: &str = "no such table: salaries";

fn lines(values: &[Value]) -> String {
    Vec::from_iter(values.iter().map(Value::to_string)).join("\n")
}

/// A Tenant that says that it is ready, and its pod in the namespace `bank`, which keeps crashing.
fn tenant_over_crashing_pod(namespace: Option<&str>) -> [Value; 2] {
    let tenant = json!({
        "apiVersion": "example.com/v1", "kind": "Tenant", "spec": {},
        "metadata": {"name": "acme", "namespace": namespace, "uid": "tenant"},
        "status": {"conditions": [{"type": "Ready", "status": "True"}]},
    });
    let owner =
        json!({"apiVersion": "example.com/v1", "kind": "Tenant", "name": "acme", "uid": "tenant", "controller": true});
    let edits = [
        ("metadata", json!({"name": "payroll", "namespace": "bank", "ownerReferences": [owner]})),
        ("status.containerStatuses[0].lastState.terminated.message", json!(LAST_WORDS)),
    ];
    [tenant, edited(base("crashing-pod"), edits)]
}

#[test]
fn what_goes_into_the_cluster_gives_only_the_kind_and_reason_of_a_cause() {
    for (scope, namespace) in [("Cluster", None), ("Namespaced", Some("bank"))] {
        let api = ApiServer::start();
        api.apply(&edited(crd("example.com", "Tenant"), [("spec.scope", json!(scope))]));
        let [tenant, _] = tenant_over_crashing_pod(namespace).map(|object| api.apply(&object));
        let flags = ["--watch", "--annotate", "--events", "contradiction,misleading", "--grace", "1s"];
        let server = Launch::new(BINARY).args(&["--kubeconfig", &api.kubeconfig()]).args(&flags).start();

        let event = eventually("an Event", || api.objects("events").pop());
        let annotation = || api.objects("tenants")[0]["metadata"]["annotations"]["statuslint/findings"].clone();
        until("the annotation", || annotation().is_string());
        let answer = server.review(review("UPDATE", "", "someone", &tenant, &tenant).to_string());
        let log = server.await_log("finding confirmed");
        for published in [event, annotation(), answer, log].map(|value| value.to_string()) {
            assert!(published.contains("Cause: Pod (CrashLoopBackOff)"), "{published}");
            assert!(!published.contains(LAST_WORDS) && !published.contains("payroll"), "{published}");
        }

        let scanned = run(&["scan", "-A", "--kubeconfig", &api.kubeconfig(), "--grace", "0s"]).stdout;
        assert!(scanned.contains("payroll") && scanned.contains("salaries"), "{scanned}");
    }
}

#[test]
fn an_owner_in_another_namespace_owns_nothing() {
    let [tenant, pod] = tenant_over_crashing_pod(Some("shop"));
    let output = pipe(&["get", "-f", "-", "-o", "json", "--now", NOON], lines(&[tenant, pod]));
    assert_eq!(output.json()["items"][0]["state"], "Ready");
}

#[test]
fn no_rule_and_no_timeline_shows_the_value_of_a_secret_field() {
    for (key, writers) in [("adminPassword", 1), ("api_key", 2), ("kubeconfig", 1)] {
        let write = |turn: u32| {
            let widget = edited(base("widget"), [(&*format!("status.{key}"), json!(format!("{SECRET}-{}", turn % 2)))]);
            let event = audit_event(&format!("operator-{}", turn % writers), turn + 1, widget);
            edited(event, [("stageTimestamp", json!(format!("2025-06-10T12:00:{turn:02}Z")))])
        };
        let scratch = Scratch::new();
        let log = scratch.file("log", lines(&Vec::from_iter((0..30).map(write))));
        for command in [&["replay", &log][..], &["timeline", "widget/web", "--all", "-f", &log]] {
            for format in ["text", "json"] {
                let output = run(&[command, &["-o", format]].concat()).stdout;
                assert!(output.contains("hidden values") && !output.contains(SECRET), "{output}");
            }
        }
    }
}

#[test]
fn a_mapping_that_compares_a_secret_field_does_not_show_it() {
    let scratch = Scratch::new();
    let config = scratch.file(
        "config.yaml",
        "version: 1\nmappings: [{group: example.com, kinds: [Widget], inequalities: [status.token == status.nextToken]}]",
    );
    let widget = edited(base("widget"), [("status.token", json!(SECRET)), ("status.nextToken", json!("hunter3"))]);
    let output = pipe(&["replay", "-", "--config", &config, "-o", "json"], widget.to_string());
    assert!(output.code == 1 && !output.stdout.contains("hunter"), "{}", output.stdout);
}

#[test]
fn a_password_in_a_message_is_hidden_wherever_the_message_is_cut() {
    for padding in (0..400).step_by(23) {
        let padding = "x".repeat(padding);
        let message = json!(format!("{padding} postgres://app:{SECRET}@db/shop {padding}"));
        let pod = edited(
            base("crashing-pod"),
            [("status.containerStatuses[0].lastState.terminated.message", message.clone())],
        );
        let condition = json!({"status": "False", "message": message});
        let widget = edited(base("widget"), [("status.conditions[type=Ready]", condition)]);
        let job = edited(
            base("running-job"),
            [("status.conditions[type=Failed]", json!({"status": "True", "message": message}))],
        );
        let output = pipe(&["get", "-f", "-", "-o", "json"], lines(&[pod, widget, job])).stdout;
        assert!(output.contains("app:(hidden)@db") && !output.contains("hunt") && !output.contains("ter2"), "{output}");
    }
}
