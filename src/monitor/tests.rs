use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::annotation::{self, Edit};
use super::*;
use crate::model::object::Object;
use crate::model::time::Time;

const PODS: SourceId = 0;
const SETS: SourceId = 1;
const DEPLOYMENTS: SourceId = 2;
const NODES: SourceId = 3;
const START: &str = "2025-06-10T12:00:00Z";
const LONG_AGO: &str = "2025-06-10T10:00:00Z";

struct Bench {
    monitor: Monitor,
    now: Time,
}

fn object(value: &Value) -> Object {
    Object::from_resource(value).unwrap()
}

fn pod(name: &str, ready: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": name, "uid": name, "ownerReferences": [{"kind": "ReplicaSet", "name": "web", "uid": "rs", "controller": true}]},
        "spec": {"nodeName": "n1", "containers": [{"name": "app"}]},
        "status": {
            "phase": "Running", "podIP": "192.0.2.7",
            "conditions": [{"type": "Ready", "status": ready, "lastTransitionTime": LONG_AGO}],
            "containerStatuses": [{"name": "app", "ready": ready == "True", "state": {"running": {}}}],
        },
    })
}

fn set(ready: i32) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": "web", "uid": "rs", "generation": 1},
        "status": {"observedGeneration": 1, "replicas": 1, "readyReplicas": ready, "availableReplicas": ready},
    })
}

/// Available with no pods, which is judged only while the status describes the spec.
fn deployment(generation: i64, annotation: Option<&str>) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "web", "uid": "d", "generation": generation, "annotations": {annotation::KEY: annotation}},
        "spec": {"replicas": 4},
        "status": {"observedGeneration": 1, "conditions": [{"type": "Available", "status": "True"}]},
    })
}

fn extent(kind: &str) -> Extent {
    let group = if ["Pod", "Node"].contains(&kind) { "" } else { "apps" };
    Extent { group: group.to_owned(), kind: kind.to_owned(), namespace: None, is_whole: true }
}

impl Bench {
    fn new(objects: &[(SourceId, Value)]) -> Self {
        let kinds = ["Pod", "ReplicaSet", "Deployment", "Node"];
        let mut bench = Self { monitor: Monitor::new(Arc::default()), now: START.parse().unwrap() };
        bench.monitor.annotates = true;
        kinds
            .map(|kind| bench.monitor.add_source(extent(kind), true))
            .into_iter()
            .for_each(|it| bench.list(it, objects));
        bench
    }

    fn list(&mut self, source: SourceId, objects: &[(SourceId, Value)]) {
        self.monitor.begin_listing(source);
        for (_, value) in objects.iter().filter(|it| it.0 == source) {
            self.monitor.observe(source, Observation::new(object(value), EventKind::Listed, Some(self.now)));
        }
        self.monitor.end_listing(source, drop);
        self.link(source, SyncState::Synced);
    }

    fn link(&mut self, source: SourceId, link: SyncState) {
        self.monitor.set_sync_state(source, link, self.now);
    }

    fn change(&mut self, source: SourceId, value: &Value) {
        self.monitor.observe(source, Observation::new(object(value), EventKind::Changed, Some(self.now)));
    }

    /// Runs a round every second, and returns what was confirmed, resolved or announced.
    fn wait(&mut self, seconds: u64) -> Vec<String> {
        for _ in 0..seconds {
            self.monitor.due(self.now).for_each(|work| self.monitor.revisit(work, self.now));
            self.now = self.now.plus(Duration::from_secs(1));
        }
        let describe = |change| match change {
            Change::Confirmed(it) => Some(format!("confirmed {}", it.rule)),
            Change::Resolved(it) => Some(format!("resolved {}", it.rule)),
            Change::Step(it) => Some(format!("step {}", it.rule)),
            Change::Pending(_) | Change::Withdrawn(_) | Change::RulePanicked(_) | Change::Traced(_) => None,
        };
        self.monitor.take_changes().into_iter().filter_map(describe).collect()
    }

    fn edit(&self, uid: &str) -> Option<Edit> {
        Some(self.monitor.reportable().find(|it| it.uid() == Some(uid))?.annotation.as_ref()?.edit.clone())
    }
}

const NOTHING: [&str; 0] = [];
const CONFIRMED: [&str; 1] = ["confirmed owner-count-overstated"];

#[test]
fn a_write_that_never_comes_is_confirmed_by_time_and_resolved_by_the_write() {
    let mut bench = Bench::new(&[(PODS, pod("a", "True")), (SETS, set(1))]);
    assert_eq!(bench.wait(1), NOTHING);
    // Its timestamps say that it has been unready for hours.
    bench.change(PODS, &pod("a", "False"));
    assert_eq!((bench.wait(60), bench.monitor.pending()), (vec![], 1));
    assert_eq!(bench.wait(1), CONFIRMED);
    bench.change(SETS, &set(0));
    assert_eq!(bench.wait(1), ["resolved owner-count-overstated"]);
    assert!(bench.monitor.lifecycles.is_empty() && bench.monitor.reportable.is_empty());
}

#[test]
fn a_pending_finding_is_withdrawn_when_it_is_mended_but_not_when_it_is_confirmed_or_deleted() {
    let withdrawn_after = |step: fn(&mut Bench)| {
        let mut bench = Bench::new(&[(PODS, pod("a", "True")), (SETS, set(1))]);
        bench.wait(1);
        bench.change(PODS, &pod("a", "False"));
        assert_eq!((bench.wait(1), bench.monitor.pending()), (vec![], 1));
        step(&mut bench);
        for visit in bench.monitor.due(bench.now) {
            bench.monitor.revisit(visit, bench.now);
        }
        assert_eq!(bench.monitor.pending(), 0);
        bench.monitor.take_changes().iter().filter(|change| matches!(change, Change::Withdrawn(_))).count()
    };
    assert_eq!(withdrawn_after(|bench| bench.change(SETS, &set(0))), 1);
    assert_eq!(withdrawn_after(|bench| assert_eq!(bench.wait(59), NOTHING)), 0);
    assert_eq!(withdrawn_after(|bench| bench.list(SETS, &[])), 0);
}

#[test]
fn an_owner_that_keeps_writing_is_never_confirmed_and_nor_is_anything_while_storage_is_down() {
    let mut bench = Bench::new(&[(SETS, set(1))]);
    for attempt in 0..10 {
        let mut busy = set(1);
        busy["status"]["conditions"] =
            json!([{"type": "ReplicaFailure", "status": "True", "reason": format!("Attempt{attempt}")}]);
        bench.change(SETS, &busy);
        assert_eq!(bench.wait(30), NOTHING);
    }
    bench.monitor.set_frozen(true, bench.now);
    assert_eq!(bench.wait(600), NOTHING);
    bench.monitor.set_frozen(false, bench.now);
    assert_eq!(bench.wait(60), NOTHING);
    assert_eq!(bench.wait(11), CONFIRMED);
}

#[test]
fn what_was_old_before_watching_began_is_confirmed_at_once() {
    assert_eq!(Bench::new(&[(PODS, pod("a", "False")), (SETS, set(1))]).wait(1), CONFIRMED);
}

#[test]
fn nothing_is_reported_while_cut_off_or_catching_up_and_what_lasted_through_keeps_its_clock() {
    let mut bench = Bench::new(&[(SETS, set(1))]);
    assert_eq!(bench.wait(50), NOTHING);
    bench.link(PODS, SyncState::Syncing);
    assert_eq!(bench.wait(600), NOTHING);
    bench.link(PODS, SyncState::Synced);
    assert_eq!(bench.wait(10), NOTHING);
    assert_eq!(bench.wait(1), CONFIRMED);

    bench.link(PODS, SyncState::Syncing);
    assert_eq!((bench.wait(5), bench.monitor.reportable().count()), (vec![], 0));
    bench.list(PODS, &[]);
    assert_eq!((bench.wait(100), bench.monitor.reportable().count()), (vec![], 1));
}

#[test]
fn a_relist_drops_what_is_gone_and_a_forbidden_kind_proves_nothing() {
    let mut bench = Bench::new(&[(PODS, pod("a", "True")), (SETS, set(1))]);
    bench.wait(1);
    bench.link(PODS, SyncState::Syncing);
    bench.list(PODS, &[]);
    assert_eq!((bench.wait(61), bench.monitor.objects()), (CONFIRMED.map(str::to_owned).to_vec(), 1));
    bench.link(PODS, SyncState::Unavailable);
    assert_eq!(bench.wait(100), ["resolved owner-count-overstated"]);
}

#[test]
fn a_step_is_judged_between_watched_versions_only() {
    let restarted = |count: i32| {
        let mut pod = pod("a", "True");
        pod["status"]["containerStatuses"][0]["restartCount"] = json!(count);
        pod["status"]["qosClass"] = json!(if count == 1 { "Burstable" } else { "BestEffort" });
        pod
    };
    let mut bench = Bench::new(&[(PODS, restarted(0))]);
    bench.list(PODS, &[(PODS, restarted(1))]);
    assert_eq!(bench.wait(1), NOTHING);
    bench.change(PODS, &restarted(2));
    assert_eq!(bench.wait(1), ["step pod-qos-class-changed"]);
    assert_eq!(bench.monitor.reportable().count(), 0);
}

#[test]
fn a_node_that_comes_back_has_its_pods_judged_again() {
    let node = |ready: &str| {
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"},
               "status": {"conditions": [{"type": "Ready", "status": ready, "lastTransitionTime": LONG_AGO}]}})
    };
    let mut marked = pod("a", "True");
    marked["status"]["conditions"][0]["status"] = json!("False");
    let mut bench = Bench::new(&[(PODS, marked), (NODES, node("Unknown"))]);
    assert_eq!(bench.wait(1), ["confirmed pod-shown-ready-but-not-ready"]);
    bench.change(NODES, &node("True"));
    assert_eq!(bench.wait(61), ["resolved pod-shown-ready-but-not-ready", "confirmed pod-ready-stuck-false"]);
}

#[test]
fn annotating_a_deployment_neither_resolves_its_finding_nor_fights_over_the_copy() {
    let mut owned = set(0);
    owned["status"]["replicas"] = json!(0);
    owned["metadata"]["ownerReferences"] =
        json!([{"kind": "Deployment", "name": "web", "uid": "d", "controller": true}]);
    let mut bench = Bench::new(&[(DEPLOYMENTS, deployment(1, None)), (SETS, owned.clone())]);
    assert_eq!(bench.wait(1), ["confirmed deployment-available-mismatch"]);
    let Some(Edit::Set(text)) = bench.edit("d") else { panic!("no annotation is wanted") };

    bench.change(DEPLOYMENTS, &deployment(2, Some(&text)));
    owned["metadata"]["annotations"] = json!({annotation::KEY: text});
    bench.change(SETS, &owned);
    assert_eq!(bench.wait(100), NOTHING);
    assert!(bench.edit("d").is_none() && bench.edit("rs").is_none());

    // A real edit does put the status out of date.
    bench.change(DEPLOYMENTS, &deployment(3, Some(&text)));
    assert_eq!(bench.wait(1), ["resolved deployment-available-mismatch"]);
    assert!(bench.edit("d") == Some(Edit::Remove) && bench.edit("rs").is_none());
    bench.change(DEPLOYMENTS, &deployment(4, None));
    bench.wait(1);
    assert!(bench.edit("rs") == Some(Edit::Remove));
}

#[test]
fn after_a_restart_an_annotation_stays_while_its_finding_is_pending() {
    let mut annotated = set(1);
    let text = r#"{"uid":"rs","findings":[{"rule":"owner-count-overstated"}]}"#;
    annotated["metadata"]["annotations"] = json!({annotation::KEY: text});
    let mut bench = Bench::new(&[(SETS, annotated)]);
    bench.wait(30);
    assert!(bench.edit("rs").is_none());
    bench.change(PODS, &pod("a", "True"));
    bench.wait(1);
    assert!(bench.edit("rs") == Some(Edit::Remove));
}

fn widget(ready: &str, since: Time) -> Value {
    json!({
        "apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w", "uid": "w", "generation": 1},
        "status": {"phase": "Healthy", "conditions": [{"type": "Ready", "status": ready, "lastTransitionTime": since.to_string()}]},
    })
}

#[test]
fn a_transition_time_that_is_rewritten_does_not_make_a_finding_younger() {
    let mut bench = Bench::new(&[]);
    let widgets = bench.monitor.add_source(extent("Widget"), false);
    bench.list(widgets, &[]);
    let mut announced = Vec::new();
    for _ in 0..5 {
        bench.change(widgets, &widget("False", bench.now));
        announced.extend(bench.wait(30));
    }
    announced.sort();
    assert_eq!(announced, ["confirmed status-fields-disagree", "confirmed transition-time-moves"]);
}

#[test]
fn a_fault_is_announced_although_the_next_write_follows_at_once() {
    let with_phase = |phase: &str| {
        let mut pod = pod("a", "False");
        pod["status"]["phase"] = json!(phase);
        pod["status"]["containerStatuses"] = json!([{"name": "app", "state": {"terminated": {"exitCode": 1}}}]);
        pod["spec"]["restartPolicy"] = json!("Never");
        pod
    };
    let mut bench = Bench::new(&[(PODS, with_phase("Failed"))]);
    assert_eq!(bench.wait(1), NOTHING);
    bench.change(PODS, &with_phase("Running"));
    bench.change(PODS, &with_phase("Failed"));
    assert_eq!(bench.wait(1), ["step pod-left-terminal-phase"]);
}

#[test]
fn a_pod_that_could_not_be_read_is_not_taken_for_absent() {
    let mut bench = Bench::new(&[(SETS, set(1))]);
    let stand_in = object(&pod("a", "True")).as_unknown();
    bench.monitor.observe(PODS, Observation::new(stand_in, EventKind::Changed, Some(bench.now)));
    assert_eq!(bench.wait(120), NOTHING);
}

/// Kinds that link to each other. The source of each is its place here.
const LINKED_KINDS: [(&str, &str); 8] = [
    ("", "Pod"),
    ("apps", "StatefulSet"),
    ("", "Service"),
    ("discovery.k8s.io", "EndpointSlice"),
    ("policy", "PodDisruptionBudget"),
    ("gateway.networking.k8s.io", "HTTPRoute"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
    ("kustomize.toolkit.fluxcd.io", "Kustomization"),
];

/// A random object of one of those. With so few names, it is likely to link to another.
fn linked_object(random: &mut fastrand::Rng) -> (SourceId, Value) {
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let (name, other, ready) = (pick(&["a", "b", "c"]), pick(&["a", "b", "c"]), pick(&["True", "False"]));
    let labels = json!({"app": other, "tier": pick(&["front", "back"])});
    let condition = |name: &str| json!({"type": name, "status": "True", "lastTransitionTime": LONG_AGO});
    let source = random.usize(..LINKED_KINDS.len());
    let (group, kind) = LINKED_KINDS[source];
    let mut object = match kind {
        "Pod" => {
            let uid = format!("StatefulSet-{other}-0");
            let owner =
                json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": other, "uid": uid, "controller": true});
            let mut pod = pod(name, ready);
            pod["metadata"] = json!({"labels": labels, "ownerReferences": [owner]});
            pod
        }
        "StatefulSet" => json!({
            "metadata": {"labels": {"helm.toolkit.fluxcd.io/name": other, "helm.toolkit.fluxcd.io/namespace": "shop"}},
            "status": {"observedGeneration": 1, "replicas": 1, "readyReplicas": 1, "availableReplicas": 1},
        }),
        "Service" => json!({"spec": {"selector": labels}, "status": {}}),
        "EndpointSlice" => json!({
            "metadata": {"labels": {
                "kubernetes.io/service-name": other, "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io",
            }},
            "endpoints": [{"conditions": {"ready": ready == "True"}, "targetRef": {"kind": "Pod", "name": name}}],
        }),
        "PodDisruptionBudget" => json!({
            "spec": {"selector": {"matchLabels": {"app": other}}},
            "status": {"observedGeneration": 1, "currentHealthy": random.u8(..3)},
        }),
        "HTTPRoute" => json!({
            "spec": {"rules": [{"backendRefs": [{"name": other}]}]},
            "status": {"parents": [{"conditions": [condition("Accepted"), condition("ResolvedRefs")]}]},
        }),
        _ => json!({
            "spec": {"healthChecks": [{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "name": other}]},
            "status": {"observedGeneration": 1, "conditions": [condition("Ready")]},
        }),
    };
    (object["apiVersion"], object["kind"]) = (json!(format!("{group}/v1").trim_start_matches('/')), json!(kind));
    let meta = &mut object["metadata"];
    (meta["name"], meta["namespace"], meta["generation"]) = (json!(name), json!("shop"), json!(1));
    // Now and then it is another object of the same name.
    meta["uid"] = json!(format!("{kind}-{name}-{}", random.u8(..4) / 3));
    (source, object)
}

/// A monitor with no grace that has just listed `objects`.
fn listed_afresh(objects: &[(SourceId, Value)]) -> Bench {
    let linter = crate::Linter::default().with_grace(Duration::ZERO);
    let mut bench = Bench { monitor: Monitor::new(Arc::new(linter)), now: START.parse().unwrap() };
    for (group, kind) in LINKED_KINDS {
        let extent = Extent { group: group.to_owned(), kind: kind.to_owned(), namespace: None, is_whole: true };
        let source = bench.monitor.add_source(extent, kind == "Pod");
        bench.list(source, objects);
    }
    bench
}

#[test]
fn links_to_objects_that_come_go_or_change_give_what_a_fresh_list_does() {
    let open = |bench: &mut Bench| {
        bench.wait(1);
        let findings = bench.monitor.reportable().flat_map(|open| &open.findings);
        BTreeSet::from_iter(findings.map(|finding| (finding.rule, finding.object.to_string(), finding.message.clone())))
    };
    let mut rules = BTreeSet::new();
    for seed in 0..10 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut cluster: Vec<(SourceId, Value)> = Vec::new();
        let mut watching = listed_afresh(&[]);
        for step in 0..60 {
            let (source, new) = linked_object(random);
            let is_deletion = random.u8(..5) == 0;
            let namesake = cluster
                .iter()
                .position(|(of, old)| *of == source && old["metadata"]["name"] == new["metadata"]["name"]);
            if let Some((_, old)) = namesake.map(|position| cluster.remove(position))
                && (is_deletion || old["metadata"]["uid"] != new["metadata"]["uid"])
            {
                watching
                    .monitor
                    .observe(source, Observation::new(object(&old), EventKind::Deleted, Some(watching.now)));
            }
            if !is_deletion {
                watching.change(source, &new);
                cluster.push((source, new));
            }
            let expected = open(&mut listed_afresh(&cluster));
            assert_eq!(open(&mut watching), expected, "seed {seed}, step {step}");
            rules.extend(expected.into_iter().map(|(rule, ..)| rule));
        }
    }
    for rule in [
        "ready-over-unready-linked-object",
        "resolved-reference-absent",
        "count-disagrees-with-selected",
        "endpoints-disagree-with-pods",
    ] {
        assert!(rules.contains(rule), "nothing sets off {rule}");
    }
}
