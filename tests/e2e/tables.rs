//! The shown row against the API server's own printer, on seeded random statuses.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};
use statuslint::KubeVersion;

use crate::cluster::Cluster;

const SEED: u64 = 705;
const PODS: usize = 1000;
const PATH: &str = "/api/v1/namespaces/default/pods";

fn pick(rng: &mut Rng, choices: &[&str]) -> String {
    choices[rng.usize(..choices.len())].to_owned()
}

/// Mostly one state, but the API server also accepts none or several.
fn state(rng: &mut Rng) -> Value {
    let mut state = json!({});
    for _ in 0..rng.choice([0, 1, 1, 1, 1, 1, 1, 1, 1, 2]).unwrap() {
        let (key, value) = match rng.u8(..7) {
            0 => ("waiting", json!({"reason": pick(rng, &["", "PodInitializing", "CrashLoopBackOff", "Completed"])})),
            1 | 2 => ("running", json!({})),
            3..=5 => (
                "terminated",
                json!({"exitCode": 0, "reason": pick(rng, &["Completed", "Completed", "Completed", ""])}),
            ),
            _ => (
                "terminated",
                json!({"exitCode": rng.u8(1..), "signal": rng.choice([0, 9]), "reason": pick(rng, &["", "Error", "OOMKilled"])}),
            ),
        };
        state[key] = value;
    }
    state
}

/// Mostly one for each container and in order, sometimes shuffled, short or with a stranger.
fn statuses(rng: &mut Rng, containers: &[Value], allows_stranger: bool) -> Vec<Value> {
    let mut names: Vec<_> = containers.iter().map(|it| it["name"].clone()).collect();
    match rng.u8(..12) {
        0 | 1 => rng.shuffle(&mut names),
        2 => drop(names.pop()),
        3 if allows_stranger => names.push(json!("stranger")),
        _ => {}
    }
    let status = |name| {
        let started = rng.choice([None, Some(false), Some(true), Some(true)]);
        json!({"name": name, "state": state(rng), "ready": rng.u8(..3) > 0, "started": started, "restartCount": rng.u8(..4)})
    };
    names.into_iter().map(status).collect()
}

fn conditions(rng: &mut Rng) -> Vec<Value> {
    let condition = |rng: &mut Rng| {
        let name = pick(rng, &["Ready", "Ready", "Initialized", "Initialized", "PodScheduled"]);
        json!({"type": name, "status": pick(rng, &["True", "False"]), "reason": pick(rng, &["", "", "SchedulingGated"])})
    };
    (0..rng.u8(..5)).map(|_| condition(rng)).collect()
}

fn create_random_pod(cluster: &Cluster, rng: &mut Rng, name: &str, version: KubeVersion) {
    let init = |index, rng: &mut Rng| json!({"name": format!("init{index}"), "image": "i", "restartPolicy": rng.bool().then_some("Always")});
    let inits: Vec<_> = (0..rng.choice([0, 0, 1, 2, 3]).unwrap()).map(|index| init(index, rng)).collect();
    let apps: Vec<_> = (0..rng.u8(1..4)).map(|index| json!({"name": format!("app{index}"), "image": "i"})).collect();
    let pod = json!({
        "metadata": {"name": name, "finalizers": ["example.com/keep"]},
        "spec": {"nodeName": "n1", "initContainers": inits, "containers": apps},
    });
    cluster.request("POST", PATH, "application/json", &pod.to_string());
    // The printer of 1.29 panics on the status of an undeclared init container.
    let init_statuses = statuses(rng, &inits, version > KubeVersion::OLDEST);
    let status = json!({
        "phase": pick(rng, &["Pending", "Running", "Running", "Succeeded", "Failed", "Unknown"]),
        "reason": pick(rng, &["", "", "", "", "Evicted", "NodeLost", "Completed"]),
        "conditions": conditions(rng),
        "initContainerStatuses": init_statuses,
        "containerStatuses": statuses(rng, &apps, true),
    });
    cluster.set_pod_status(name, &status);
    if rng.u8(..6) == 0 {
        cluster.request("DELETE", &format!("{PATH}/{name}"), "application/json", "");
    }
}

#[test]
fn shown_rows_equal_the_api_servers_on_random_statuses() {
    let cluster = Cluster::start();
    let (mut rng, version) = (Rng::with_seed(SEED), cluster.version());
    (0..PODS).for_each(|number| create_random_pod(&cluster, &mut rng, &format!("pod-{number}"), version));

    let table = cluster.request(
        "GET",
        &format!("{PATH}?includeObject=Object"),
        "application/json;as=Table;v=v1;g=meta.k8s.io",
        "",
    );
    let rows = table["rows"].as_array().unwrap();
    assert_eq!(rows.len(), PODS);
    let mut labels = BTreeSet::new();
    for row in rows {
        let shown = statuslint::shown(&statuslint::Object::from_resource(&row["object"]).unwrap(), version).unwrap();
        let printed = [1, 2, 3].map(|column| row["cells"][column].as_str().unwrap());
        assert_eq!([&shown.ready, &shown.status, &shown.restarts.to_string()], printed, "{}", row["object"]);
        labels.insert(shown.status.trim_end_matches(|c: char| c.is_ascii_digit() || c == '/').to_owned());
    }
    let branches = [
        "Completed",
        "NotReady",
        "Running",
        "Terminating",
        "Unknown",
        "SchedulingGated",
        "Evicted",
        "Signal:",
        "ExitCode:",
        "Init:",
        "Init:Signal:",
        "Init:ExitCode:",
    ];
    assert!(
        branches.iter().all(|label| labels.contains(*label)),
        "the sample misses a branch of the printer: {labels:?}"
    );
}
