//! State metrics.

use std::collections::BTreeSet;

use serde_json::json;

use super::objects::{POD_RULE, faulty_pod};
use super::*;
use crate::harness::run;
use crate::support::api_server::crd;
use crate::wait::objects::{job, ready_pod, under, waiting_pod, warning, widget, workload};

const PROBLEM: &str = "statuslint_problem_since_timestamp_seconds";

fn series(watcher: &Server, name: &str) -> Vec<String> {
    watcher.probe("/metrics").1.lines().filter(|line| line.starts_with(name)).map(str::to_owned).collect()
}

#[test]
fn by_default_objects_are_counted_and_nothing_is_named() {
    let api = ApiServer::start();
    for pod in [ready_pod("a"), ready_pod("b"), waiting_pod("hidden", "ErrImagePull"), faulty_pod("hidden", "c")] {
        api.apply(&pod);
    }
    let watcher = watch(&api, &[]);
    await_metric(&watcher, r#"objects{group="",kind="Pod",state="Ready"}"#, 2);
    await_metric(&watcher, &format!(r#"open_findings{{rule="{POD_RULE}",class="contradiction",kind="Pod"}}"#), 1);
    assert!(!watcher.probe("/metrics").1.contains("hidden"));
    assert!(api.requests("list", "events").is_empty());
}

#[test]
fn problems_agree_with_the_command_and_go_when_they_are_mended() {
    let api = ApiServer::start();
    let claiming = widget(1, &json!({"conditions": [{"type": "Ready", "status": "True"}]}));
    let set = |ready| under(&claiming, workload("StatefulSet", "db", 1, ready));
    let mut wordy =
        widget(1, &json!({"conditions": [{"type": "Ready", "status": "False", "reason": "no db at 10.0.0.7"}]}));
    wordy["metadata"] = json!({"namespace": "default", "name": "say \"\\hi"});
    let refused = job("refused", None);
    let pods = [under(&set(0), waiting_pod("db-0", "ErrImagePull")), faulty_pod("shop", "odd")];
    let others = [crd("example.com", "Widget"), crd("", "Event"), warning(&refused, "FailedCreate", "exceeded quota")];
    for object in others.iter().chain(&pods).chain([&claiming, &set(0), &wordy, &refused]) {
        api.apply(object);
    }
    let watcher = watch(&api, &["--state-metrics", "--events", "none"]);
    until("four problems", || series(&watcher, PROBLEM).len() == 4);

    let listed = run(&["get", "--problems", "-A", "-o", "json", "--kubeconfig", &api.kubeconfig()]).json();
    let labels =
        |item: &Value| format!("namespace={},name={},state={}", item["namespace"], item["name"], item["state"]);
    let expected: BTreeSet<_> = listed["items"].as_array().unwrap().iter().map(labels).collect();
    let page = series(&watcher, PROBLEM).join("\n");
    assert!(expected.len() == 4 && expected.iter().all(|labels| page.contains(labels)), "{expected:?}\n{page}");
    let false_ready =
        r#"group="example.com",kind="Widget",namespace="default",name="w",state="NotReady",claimed="Ready""#;
    assert!(page.contains(&format!(r#"{false_ready},reason="ErrImagePull"}} 1749553200"#)), "{page}");
    assert!(!page.contains("10.0.0.7"), "{page}");
    await_metric(&watcher, r#"objects{group="apps",kind="StatefulSet",namespace="default",state="NotReady"}"#, 1);
    let finding = format!(r#"open_findings{{rule="{POD_RULE}",class="contradiction",kind="Pod",namespace="shop"}}"#);
    await_metric(&watcher, &finding, 1);

    api.apply(&set(1));
    api.apply(&under(&set(1), ready_pod("db-0")));
    for gone in [&wordy, &refused, &pods[1]] {
        api.delete(gone);
    }
    until("no problem", || series(&watcher, PROBLEM).is_empty());
    until("no series of the namespace", || series(&watcher, &format!("statuslint_{finding}")).is_empty());
}
