//! Every source feeds one monitor, so the way in which objects arrive does not change what is found.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use serde_json::{Value, json};
use statuslint::{Linter, Object, Report, Snapshot, rules};

use crate::fixtures::{base, cases_of, edited};
use crate::harness::{BINARY, Output, Scratch, audit_event, object, run, status_write};
use crate::pruning::large_object;
use crate::support::api_server::{ApiServer, crd};
use crate::support::server::Launch;
use crate::support::until;

/// That of the scripted API server.
const VERSION: &str = "1.34";

/// The objects of every fixture that is a stored state, each case in a namespace and on nodes of its own.
fn scenes() -> Vec<Vec<Value>> {
    let all = rules().iter().filter(|rule| !rule.needs_history()).map(|rule| cases_of(rule));
    let mut scenes = Vec::new();
    for case in all.flat_map(|cases| cases.fires.into_iter().chain(cases.silent)) {
        let (None, mut owner) = case.objects() else { continue };
        let namespace = format!("case-{}", scenes.len());
        let local = |name: &Value| json!(format!("{namespace}-{}", name.as_str().unwrap()));
        owner["metadata"]["uid"] = json!(namespace);
        let mut scene = case.relatives(&owner);
        for relative in &mut scene {
            relative["metadata"]["uid"] = local(&relative["metadata"]["name"]);
        }
        scene.push(owner);
        for object in &mut scene {
            if object["kind"] == "Node" {
                object["metadata"]["name"] = local(&object["metadata"]["name"]);
            } else {
                object["metadata"]["namespace"] = json!(namespace);
            }
            // In a file, an object without a spec is taken for a pasted status.
            if object["spec"].is_null() {
                object["spec"] = json!({});
            }
            if object["spec"]["nodeName"].is_string() {
                object["spec"]["nodeName"] = local(&object["spec"]["nodeName"]);
            }
        }
        scenes.push(scene);
    }
    scenes
}

/// A cluster with most of the fixtures' objects and some large ones, and those objects as it stores them.
fn random_cluster(random: &mut Rng) -> (ApiServer, Vec<Value>) {
    let large = Vec::from_iter((0..40).map(|_| large_object(random.u64(..))));
    let mut objects: Vec<_> = scenes().into_iter().flatten().filter(|_| random.u8(..10) > 0).chain(large).collect();
    // A cluster serves each kind in one version.
    objects.retain(|object| !["apps/v1beta2", "batch/v1beta1"].map(Value::from).contains(&object["apiVersion"]));
    // Slices have replaced them, so they are read from a cluster only when they are named.
    objects.retain(|object| object["kind"] != "Endpoints");
    random.shuffle(&mut objects);
    let mut definitions = BTreeMap::new();
    for object in &objects {
        let (group, version) = object["apiVersion"].as_str().unwrap().split_once('/').unwrap_or_default();
        if group.contains('.') {
            let mut definition = crd(group, object["kind"].as_str().unwrap());
            definition["spec"]["versions"][0]["name"] = json!(version);
            definitions.insert(definition["metadata"]["name"].to_string(), definition);
        }
    }
    let api = ApiServer::start();
    let stored = definitions.values().chain(&objects).map(|object| api.apply(object)).collect();
    (api, stored)
}

/// An edit by a person, which leaves the status as the controller wrote it.
fn edit_event(revision: u32, object: &Value, time: &str) -> Value {
    let (meta, api_version) = (&object["metadata"], object["apiVersion"].as_str().unwrap());
    let mut event = audit_event("alice", revision, object.clone());
    event["stageTimestamp"] = json!(time);
    event["objectRef"] = json!({
        "apiGroup": api_version.rsplit_once('/').map(|(group, _)| group),
        "resource": object["kind"].as_str().unwrap().to_lowercase() + "s",
        "namespace": meta["namespace"], "name": meta["name"],
    });
    event
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn replay(text: &str, more: &[&str]) -> Output {
    // From a pipe, what has arrived is judged at each pause.
    let scratch = Scratch::new();
    let output = run(&[&["replay", &scratch.file("input.json", text), "-o", "json"], more].concat());
    assert_ne!(output.code, 2, "{}", output.stderr);
    output
}

/// `Pod shop/web`, from an object's fields in JSON results.
fn name_of(object: &Value) -> String {
    let namespace = object["namespace"].as_str().map(|name| format!("{name}/")).unwrap_or_default();
    format!("{} {namespace}{}", object["kind"].as_str().unwrap(), object["name"].as_str().unwrap())
}

/// Each finding as its object and rule.
type Findings = BTreeSet<(String, String)>;
/// The state of each object.
type States = BTreeMap<String, Value>;

fn findings_in(results: &Value) -> Findings {
    let key = |finding: &Value| (name_of(&finding["object"]), finding["rule"].as_str().unwrap().to_owned());
    results["findings"].as_array().unwrap().iter().map(key).collect()
}

fn findings_of(reports: impl Iterator<Item = Report>) -> Findings {
    let all = reports.flat_map(|report| report.findings);
    all.map(|finding| (finding.object.to_string(), finding.rule.to_owned())).collect()
}

fn states_in(results: &Value) -> States {
    results["items"].as_array().unwrap().iter().map(|item| (name_of(item), item["state"].clone())).collect()
}

#[track_caller]
fn assert_same(way: &str, actual: &Findings, expected: &Findings) {
    let (extra, missing) = (Vec::from_iter(actual - expected), Vec::from_iter(expected - actual));
    assert!(expected.len() > 100 && extra.is_empty() && missing.is_empty(), "{way}: +{extra:?} -{missing:?}");
}

#[track_caller]
fn assert_among(way: &str, actual: &States, expected: &States, at_least: usize) {
    let pairs = actual.iter().map(|(name, state)| (name, Some(state), expected.get(name)));
    let differing = Vec::from_iter(pairs.filter(|(_, actual, expected)| actual != expected));
    assert!(actual.len() >= at_least && differing.is_empty(), "{way}, of {}: {differing:?}", actual.len());
}

/// What the library makes of the objects. Every other way in is compared with that.
struct Library {
    linter: Linter,
    objects: Vec<Object>,
    now: SystemTime,
}

impl Library {
    fn findings_in(&self, snapshot: &Snapshot) -> Findings {
        findings_of(self.objects.iter().map(|object| self.linter.check_in(snapshot, object, self.now)))
    }

    fn states_in(&self, snapshot: &Snapshot) -> States {
        let all = self.objects.iter().map(|object| self.linter.assess_in(snapshot, object, self.now));
        all.map(|assessment| (assessment.object.to_string(), json!(assessment.state()))).collect()
    }
}

/// The state in the first entry that `timeline --follow` prints of the object itself.
fn followed_state(api: &ApiServer, object: &Value) -> Value {
    let (meta, group) = (&object["metadata"], object["apiVersion"].as_str().unwrap().split_once('/'));
    let kind = format!("{}.{}", object["kind"].as_str().unwrap(), group.unwrap_or_default().0);
    let target = format!("{}/{}", kind.trim_end_matches('.'), meta["name"].as_str().unwrap());
    let mut command = Command::new(BINARY);
    command.args(["timeline", "--follow", "-o", "json", &target, "-n", meta["namespace"].as_str().unwrap()]);
    let mut process = command.args(["--kubeconfig", &api.kubeconfig()]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(process.stdout.take().unwrap()).lines();
    let mut entries = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let first = entries.find(|entry| entry["object"]["uid"] == meta["uid"] && entry["state"].is_string());
    process.kill().and_then(|()| process.wait()).unwrap();
    first.unwrap_or_else(|| panic!("no state of {target}"))["state"].take()
}

#[test]
fn every_way_in_yields_the_same_states_and_findings() {
    for seed in 0..2 {
        let random = &mut Rng::with_seed(seed);
        let (api, stored) = random_cluster(random);
        // `wait` and the watcher go by the clock. Everything in the fixtures is long past.
        let now = SystemTime::now();
        let now_text = jiff::Timestamp::try_from(now).unwrap().to_string();
        let judging = ["--now", &now_text, "--grace", "0s", "--kube-version", VERSION];
        let linter = Linter::default().with_grace(Duration::ZERO).with_kube_version(VERSION.parse().unwrap());
        let library = Library { linter, objects: stored.iter().map(object).collect(), now };

        let complete = Snapshot::from_iter(&library.objects).complete();
        let findings = library.findings_in(&complete);
        let states = library.states_in(&complete);

        // Files and recordings may be a part of a cluster.
        let partial = Snapshot::from_iter(&library.objects);
        let list = json!({"apiVersion": "v1", "kind": "List", "items": stored}).to_string();
        let watch_events = lines(stored.iter().map(|object| json!({"type": "ADDED", "object": object})));
        let audit_events = lines((1..).zip(&stored).map(|(revision, object)| edit_event(revision, object, &now_text)));
        let expected = library.findings_in(&partial);
        for (way, text) in [("a list", &list), ("watch events", &watch_events), ("audit events", &audit_events)] {
            assert_same(way, &findings_in(&replay(text, &judging).json()), &expected);
        }
        let scratch = Scratch::new();
        let listing = run(&["get", "-f", &scratch.file("list.json", &list), "-o", "json", "--now", &now_text]).json();
        assert_among("get -f", &states_in(&listing), &library.states_in(&partial), 400);

        // A review shows one write of one object.
        let unwritten = |new: &Value| edited(new.clone(), [("status", json!({}))]);
        let reviews = lines(stored.iter().map(|new| status_write("system:operator", &unwritten(new), new)));
        let written = stored.iter().map(|new| library.linter.check_write(&object(&unwritten(new)), &object(new), now));
        assert_same("reviews", &findings_in(&replay(&reviews, &judging).json()), &findings_of(written));

        // A cluster shows everything.
        let kubeconfig = api.kubeconfig();
        let on_cluster =
            |words: &[&str]| run(&[words, &["-A", "-o", "json", "--kubeconfig", &kubeconfig]].concat()).json();
        assert_same("scan", &findings_in(&on_cluster(&["scan", "--grace", "0s"])), &findings);
        assert_among("get", &states_in(&on_cluster(&["get"])), &states, 400);
        assert_among("wait", &states_in(&on_cluster(&["wait", "all", "--timeout", "0"])), &states, 200);

        let has_node =
            |pod: &&Value| states.contains_key(&format!("Node {}", pod["spec"]["nodeName"].as_str().unwrap_or("")));
        let is_owner = |owner: &&Value| {
            stored.iter().any(|below| below["metadata"]["ownerReferences"][0]["uid"] == owner["metadata"]["uid"])
        };
        let is_large = |object: &&Value| object["metadata"]["namespace"] == "shop";
        let sample = stored.iter().filter(has_node).take(3).chain(stored.iter().filter(is_owner).take(4));
        for followed in sample.chain(stored.iter().filter(is_large).take(2)) {
            // It sees one namespace, and so knows less of what objects of a kind usually own.
            let namespaces = [&followed["metadata"]["namespace"], &Value::Null];
            let in_sight = stored.iter().filter(|object| namespaces.contains(&&object["metadata"]["namespace"]));
            let snapshot = Snapshot::from_iter(in_sight.map(object)).complete();
            let expected = library.linter.assess_in(&snapshot, &object(followed), now);
            assert_eq!(followed_state(&api, followed), json!(expected.state()), "timeline of {}", expected.object);
        }

        let watcher = Launch::of(BINARY, "watch")
            .args(&["--kubeconfig", &kubeconfig, "--grace", "0s", "--events", "none"])
            .start();
        let confirmed = || -> Findings {
            let text = |field: &Value| field.as_str().unwrap().to_owned();
            watcher
                .logged("finding confirmed")
                .iter()
                .map(|line| (text(&line["object"]), text(&line["rule"])))
                .collect()
        };
        until("the watcher's findings", || confirmed().len() >= findings.len());
        assert_same("the watcher", &confirmed(), &findings);
    }
}

#[test]
fn a_later_now_ages_only_the_last_version() {
    let stuck = edited(base("ready-pod"), [("status.conditions[type=Ready].status", json!("False"))]);
    let later = ["--now", "2025-06-11T00:00:00Z"];
    let results = replay(
        &lines([audit_event("kubelet", 1, stuck.clone()), audit_event("kubelet", 2, base("ready-pod"))]),
        &later,
    );
    assert_eq!((results.rules("findings"), results.rules("unconfirmed")), (vec![], vec![]));
    let results =
        replay(&lines([audit_event("kubelet", 1, base("ready-pod")), audit_event("kubelet", 2, stuck)]), &later);
    assert_eq!(results.rules("findings"), ["pod-shown-ready-but-not-ready"]);
}

#[test]
fn a_mapping_that_cannot_match_loads_with_a_warning() {
    let scratch = Scratch::new();
    let config = scratch.file(
        "config.yaml",
        "version: 1
mappings:
  - group: example.com
    kinds: [Widget]
    states:
      - {when: 'status.conditions[type=Ready].status == true', state: Ready}
      - {when: status.phaes == Up, state: Ready}
      - {when: status.leader == lost, state: NotReady}
",
    );
    let output = replay(&base("widget").to_string(), &["--config", &config]);
    for warning in ["config.yaml:6:", "True", "config.yaml:7:", "phase", "status.leader"] {
        assert!(output.stderr.contains(warning), "{warning}: {}", output.stderr);
    }
}
