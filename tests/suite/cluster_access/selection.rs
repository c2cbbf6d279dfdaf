//! What `scan` and `get` fetch from a cluster, and that they never pass what they did not see.

use serde_json::{Value, json};

use crate::harness::{Output, run};
use crate::support::api_server::{ApiServer, Fault, crd};

fn run_on(api: &ApiServer, words: &str) -> Output {
    let kubeconfig = api.kubeconfig();
    run(&words.split(' ').chain(["--kubeconfig", &kubeconfig]).collect::<Vec<_>>())
}

#[track_caller]
fn expect(api: &ApiServer, words: &str, code: i32, said: &str) {
    let output = run_on(api, words);
    let text = output.stdout + &output.stderr;
    assert!(output.code == code && text.contains(said), "{words} gave {}: {text}", output.code);
}

fn listed(api: &ApiServer, words: &str) -> Vec<String> {
    let listing = run_on(api, &format!("get {words} -o json")).json();
    listing["items"].as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap().to_owned()).collect()
}

/// The pods with a finding, in the order of the report.
fn flagged_pods(api: &ApiServer, words: &str) -> Vec<String> {
    let results = run_on(api, &format!("scan {words} -o json")).json();
    let objects = results["findings"].as_array().unwrap().iter().map(|finding| &finding["object"]);
    let pods = objects.filter(|object| object["kind"] == "Pod");
    let mut names: Vec<_> = pods.map(|pod| pod["name"].as_str().unwrap().to_owned()).collect();
    names.dedup();
    names
}

/// How many objects a scan took in, whether or not they had something to judge.
fn scanned(api: &ApiServer, words: &str) -> u64 {
    let summary = &run_on(api, &format!("scan {words} -o json")).json()["summary"];
    summary["checked"].as_u64().unwrap() + summary["skipped"].as_u64().unwrap()
}

fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "labels": {"name": name}}, "status": {}})
}

fn custom(kind: &str, name: &str) -> Value {
    object("example.com/v1", kind, name)
}

/// It has succeeded, with its container still running.
fn faulty_pod(name: &str) -> Value {
    let mut pod = object("v1", "Pod", name);
    pod["spec"] = json!({"containers": [{"name": "app"}]});
    pod["status"] = json!({"phase": "Succeeded", "containerStatuses": [{"name": "app", "state": {"running": {}}}]});
    pod
}

fn under(owner: &Value, mut dependent: Value) -> Value {
    let meta = &owner["metadata"];
    dependent["metadata"]["ownerReferences"] = json!([{
        "apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": meta["name"], "uid": meta["uid"],
        "controller": true,
    }]);
    dependent
}

fn crd_without_subresource(kind: &str, properties: Value) -> Value {
    let mut definition = crd("example.com", kind);
    let version = &mut definition["spec"]["versions"][0];
    version["subresources"] = json!({});
    version["schema"]["openAPIV3Schema"]["properties"] = properties;
    definition
}

#[test]
fn a_mistyped_namespace_is_an_error_and_an_empty_one_is_not() {
    let api = ApiServer::start();
    api.add_namespace("empty");
    api.apply(&object("v1", "Service", "kubernetes"));
    for command in ["scan", "scan pods", "scan pod/web", "scan -l a=b", "get", "get pods"] {
        expect(&api, &format!("{command} -n emtpy"), 2, r#"namespace "emtpy" does not exist"#);
    }
    expect(&api, "scan -n empty", 0, "no workloads found in namespace empty");
    expect(&api, "scan", 0, "no workloads found in namespace default");
    expect(&api, "get pods -n empty", 0, "no objects found in namespace empty");

    api.inject(Fault::status(403).on("get", "namespaces").times(2));
    expect(&api, "scan -n emtpy", 2, r#"found nothing, and cannot tell whether namespace "emtpy" exists"#);
    expect(&api, "scan -n emtpy --allow unseen", 0, "so it may be that it does not exist");
    api.inject(Fault::status(500).on("get", "namespaces"));
    expect(&api, "scan -n emtpy", 2, r#"cannot tell whether namespace "emtpy" exists"#);
}

#[test]
fn a_selector_that_matches_nothing_fails_a_scan() {
    let api = ApiServer::start();
    api.apply(&faulty_pod("web"));
    expect(&api, "scan -l name=web", 1, "Pod default/web");
    expect(&api, "scan -l name=wbe", 2, r#"the selector "name=wbe" matches nothing in namespace default"#);
    expect(&api, "scan pods -A -l name=wbe", 2, "matches nothing in any namespace");
    expect(&api, "get pods -l name=wbe", 0, "no objects found");
}

#[test]
fn failed_discovery_is_an_error_and_the_rest_is_still_judged() {
    for is_legacy in [false, true] {
        let api = ApiServer::start();
        if is_legacy {
            api.use_legacy_discovery();
        }
        api.apply(&crd("example.com", "Widget"));
        api.apply(&faulty_pod("web"));
        api.inject(Fault::status(503).on("discover", "example.com"));
        for words in ["scan", "get", "get widgets"] {
            expect(&api, words, 2, "cannot discover example.com");
        }
        expect(&api, "scan pod/web", 1, "Pod default/web");
        expect(&api, "get pods", 0, "web");
        assert_eq!(flagged_pods(&api, "-A"), ["web"]);

        api.inject(Fault::status(403).on("discover", "*"));
        expect(&api, "scan", 2, "cannot discover");
        assert_eq!(flagged_pods(&api, "pods"), ["web"]);
    }
}

#[test]
fn a_dead_group_without_anything_to_judge_is_a_note() {
    let api = ApiServer::start();
    api.apply(&faulty_pod("web"));
    api.inject(Fault::status(503).on("discover", "policy"));
    expect(&api, "scan", 1, "note: cannot read policy");
    assert_eq!(run_on(&api, "scan -o json").json()["summary"]["unread"][0]["resource"], "policy");
}

#[test]
fn a_verdict_that_rests_on_what_is_forbidden_is_an_error_unless_that_is_allowed() {
    let api = ApiServer::start();
    api.apply(&crd("example.com", "Widget"));
    let mut widget = custom("Widget", "w");
    widget["status"] = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    api.apply(&widget);
    api.inject(Fault::status(403).on("list", "deployments"));
    for command in ["scan widget/w", "get widget/w --problems"] {
        expect(&api, command, 2, "forbidden to list deployments.apps in namespace default; the verdict rests on them");
        expect(&api, &format!("{command} --allow unseen"), 0, "checks that need them were skipped");
    }
    assert_eq!(run_on(&api, "get widget/w -o json").json()["unread"][0]["resource"], "deployments.apps");
    let junit = run_on(&api, "scan widget/w --allow unseen -o junit").stdout;
    assert!(junit.contains("deployments.apps") && junit.contains("<skipped"), "{junit}");
}

#[test]
fn a_scan_takes_in_dependents_of_any_kind_and_get_does_not() {
    let api = ApiServer::start();
    api.apply(&crd("example.com", "Widget"));
    api.apply(&crd("example.com", "Gadget"));
    api.apply(&crd_without_subresource("Link", json!({"spec": {"type": "object"}})));
    for name in ["a", "b", "c"] {
        let widget = api.apply(&custom("Widget", name));
        let gadget = api.apply(&under(&widget, custom("Gadget", &format!("{name}-gadget"))));
        let link = api.apply(&under(&gadget, custom("Link", &format!("{name}-link"))));
        api.apply(&under(&link, faulty_pod(&format!("{name}-pod"))));
    }
    api.apply(&faulty_pod("stray"));

    assert_eq!(flagged_pods(&api, "widget/b"), ["b-pod"]);
    assert_eq!(flagged_pods(&api, "widget c a"), ["c-pod", "a-pod"]);
    assert_eq!(flagged_pods(&api, "-l name=c"), ["c-pod"]);
    assert_eq!(flagged_pods(&api, "gadgets"), ["a-pod", "b-pod", "c-pod"]);
    assert_eq!(scanned(&api, "widget/a pod/a-pod"), 4);
    assert_eq!(listed(&api, "widgets"), ["a", "b", "c"]);
    expect(&api, "get widget/a", 0, "Pod a-pod");
}

#[test]
fn the_dependents_of_an_object_of_the_whole_cluster_are_in_any_namespace() {
    let api = ApiServer::start();
    let mut definition = crd("example.com", "Fleet");
    definition["spec"]["scope"] = json!("Cluster");
    api.apply(&definition);
    let mut pod = under(&api.apply(&custom("Fleet", "all")), faulty_pod("far"));
    pod["metadata"]["namespace"] = json!("elsewhere");
    api.apply(&pod);
    assert_eq!(flagged_pods(&api, "fleet/all"), ["far"]);
    assert_eq!(scanned(&api, "-n default"), 0);
}

#[test]
fn a_scan_takes_every_kind_with_a_status_and_never_a_secret() {
    let api = ApiServer::start();
    api.apply(&crd("example.com", "Widget"));
    api.apply(&crd_without_subresource("Bare", json!({"status": {"type": "object"}})));
    api.apply(&crd_without_subresource("Setting", json!({"spec": {"type": "object"}})));
    let secret = api.apply(&object("v1", "Secret", "key"));
    for stored in [
        under(&secret, custom("Widget", "widget")),
        custom("Bare", "bare"),
        custom("Setting", "setting"),
        object("autoscaling/v2", "HorizontalPodAutoscaler", "scaler"),
        object("policy/v1", "PodDisruptionBudget", "budget"),
        object("v1", "PersistentVolumeClaim", "claim"),
        object("v1", "ConfigMap", "map"),
        faulty_pod("pod"),
    ] {
        api.apply(&stored);
    }
    assert_eq!(scanned(&api, "-n default"), 6);
    for unread in ["settings", "configmaps"] {
        assert!(api.requests("*", unread).is_empty(), "{unread}");
    }
    assert_eq!(api.requests("list", "pods").len(), 1);
    assert_eq!(listed(&api, "all"), ["pod", "bare", "widget"]);
    assert_eq!(listed(&api, "pvc,all"), ["claim", "pod", "bare", "widget"]);
    expect(&api, "scan secrets", 2, "never reads Secrets");
    run_on(&api, "scan -A");
    assert!(api.requests("*", "secrets").is_empty());

    api.inject(Fault::status(403).on("list", "customresourcedefinitions"));
    assert_eq!(listed(&api, "all"), ["pod", "bare", "setting", "widget"]);
}

#[test]
fn a_note_for_each_place_names_the_kinds_that_may_not_be_read() {
    let api = ApiServer::start();
    api.apply(&crd("example.com", "Widget"));
    api.apply(&faulty_pod("web"));
    for resource in ["widgets", "nodes", "persistentvolumeclaims", "customresourcedefinitions"] {
        api.inject(Fault::status(403).on("list", resource));
    }
    let output = run_on(&api, "scan");
    let notes = [
        "customresourcedefinitions.apiextensions.k8s.io, nodes in the whole cluster",
        "persistentvolumeclaims, widgets.example.com in namespace default",
    ];
    let notes = notes.map(|kinds| format!("note: forbidden to list {kinds}; checks that need them were skipped\n"));
    assert_eq!(output.stderr, notes.concat());
    assert_eq!(output.code, 1);
    expect(&api, "scan widgets", 2, "cannot list widgets.example.com");

    api.clear_faults();
    api.inject(Fault::status(400).on("list", "widgets"));
    expect(&api, "scan", 2, "cannot list widgets.example.com");
    expect(&api, "scan pod/web", 1, "Pod default/web");
    api.clear_faults();
    api.inject(Fault::status(403).on("list", "pods"));
    expect(&api, "scan", 2, "cannot list pods");
}

#[test]
fn a_type_is_written_as_for_kubectl() {
    let api = ApiServer::start();
    let mut definition = crd("example.com", "Service");
    definition["spec"]["names"]["shortNames"] = json!(["xsvc"]);
    api.apply(&definition);
    api.apply(&custom("Service", "custom"));
    api.apply(&object("v1", "Service", "core"));
    api.apply(&object("autoscaling/v2", "HorizontalPodAutoscaler", "scaler"));
    api.apply(&object("v1", "ConfigMap", "map"));
    for (words, name) in [
        ("services service Service svc services.v1.", "core"),
        ("xsvc service.example.com Service.v1.example.com", "custom"),
        ("hpa hpa.autoscaling horizontalpodautoscalers.v2.autoscaling", "scaler"),
        ("cm", "map"),
    ] {
        for word in words.split(' ') {
            assert_eq!(listed(&api, word), [name], "{word}");
        }
    }
    expect(&api, "get bananas", 2, r#"the cluster has no type "bananas""#);
}

#[test]
fn owners_are_listed_before_their_pods_and_a_slow_kind_changes_no_order() {
    let api = ApiServer::start();
    let names: Vec<_> = (10..50).map(|number| format!("k{number}")).collect();
    for name in &names {
        api.apply(&crd("example.com", &name.to_uppercase()));
        api.apply(&custom(&name.to_uppercase(), name));
    }
    api.inject(Fault::status(429).retry_after(1).on("list", "k10s").times(1));
    api.inject(Fault::status(429).retry_after(1).on("list", "replicasets").times(1));
    assert_eq!(listed(&api, "all"), names);

    let asked: Vec<_> = api.requests("list", "*").into_iter().map(|request| request.resource).collect();
    let last = |resource: &str| asked.iter().rposition(|asked| asked == resource).unwrap();
    assert!(last("replicasets") < last("pods"), "{asked:?}");
    assert!(last("k11s") < last("k10s"), "one kind held up the next: {asked:?}");
}
