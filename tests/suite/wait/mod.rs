//! `wait` against the scripted API server.

mod gate;
pub mod objects;
mod release;
pub mod running;
mod unseen;

use serde_json::{Value, json};

use self::objects::{deployment, job, labelled, ready_pod, replica_set, under, waiting_pod, warning, widget, workload};
use self::running::Running;
use crate::harness::{pipe, run};
use crate::support::api_server::{ApiServer, Fault, crd};

fn cluster(objects: &[Value]) -> ApiServer {
    let api = ApiServer::start();
    // This is how the scripted server comes to serve the core group's Events.
    api.apply(&crd("", "Event"));
    for object in objects {
        api.apply(object);
    }
    api
}

fn wait(api: &ApiServer, words: &str) -> Running {
    Running::start(&api.kubeconfig(), words)
}

fn rollout(pod: Value, ready: u32) -> [Value; 3] {
    [deployment(1, ready), replica_set(1, ready), under(&replica_set(1, ready), pod)]
}

#[test]
fn a_job_ends_the_wait_either_way() {
    for (end, code, said) in [("Complete", 0, "ready after"), ("Failed", 1, "Job default/a: Failed for ")] {
        let api = cluster(&[]);
        let mut waiting = wait(&api, "job/a");
        waiting.hears("it does not exist");
        api.apply(&job("a", None));
        waiting.hears("Progressing");
        api.apply(&job("a", Some(end)));
        waiting.ends(code, said);
    }
}

#[test]
fn an_outcome_outlives_its_job() {
    let api = cluster(&[job("a", None), job("b", None)]);
    let mut waiting = wait(&api, "job a b");
    waiting.hears("Job default/b");
    api.apply(&job("a", Some("Complete")));
    api.delete(&job("a", None));
    waiting.hears("it has since been deleted");
    api.apply(&job("b", Some("Complete")));
    waiting.ends(0, "2 objects");
}

#[test]
fn all_must_be_ready_together() {
    let api = cluster(&[ready_pod("a"), waiting_pod("b", "ContainerCreating")]);
    let mut waiting = wait(&api, "pod/a pod/b");
    waiting.hears("Pod default/b");
    api.delete(&ready_pod("a"));
    waiting.hears("it was deleted");
    api.apply(&ready_pod("b"));
    waiting.hears("Pod default/b: Ready");
    waiting.interrupt();
    waiting.ends(130, "Pod default/a: NotFound");
}

#[test]
fn a_selector_follows_its_set_and_an_empty_one_is_not_ready() {
    let api = cluster(&[waiting_pod("other", "InvalidImageName")]);
    let mut waiting = wait(&api, "pods -l app=web");
    waiting.hears("nothing matches the selector app=web");
    api.apply(&labelled(waiting_pod("a", "ContainerCreating")));
    waiting.hears("Pod default/a");
    api.apply(&labelled(ready_pod("b")));
    api.delete(&ready_pod("a"));
    waiting.ends(0, "Pod default/b: Ready");

    let api = cluster(&rollout(ready_pod("p"), 1).map(labelled));
    wait(&api, "-l app=web").ends(0, "1 object\n");
}

#[test]
fn what_may_heal_is_told_at_once_and_fails_after_grace() {
    let api = cluster(&rollout(waiting_pod("p", "ErrImagePull"), 0));
    wait(&api, "deploy/web --grace 1s").ends(1, "cannot pull image shop:2");
    wait(&api, "deploy/web --timeout 0").ends(3, "(ErrImagePull) for ");
    wait(&api, "deploy/web --timeout 2s --no-fail-early").ends(3, "timed out");
    let mut waiting = wait(&api, "deploy/web --grace 5m");
    waiting.hears("this fails if it lasts 5m");
    for object in rollout(ready_pod("p"), 1) {
        api.apply(&object);
    }
    waiting.ends(0, "Ready");
}

#[test]
fn only_the_present_revision_can_fail() {
    let timed_out = |revision: u32| {
        let mut deployment = deployment(revision, 0);
        deployment["status"]["conditions"] = json!([{
            "type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded",
            "message": "ReplicaSet \"web-1\" has timed out progressing.",
        }]);
        deployment
    };
    let api = cluster(&rollout(waiting_pod("p", "InvalidImageName"), 0));
    wait(&api, "deploy/web --no-fail-early").ends(1, "cannot use image");
    api.apply(&timed_out(1));
    wait(&api, "deploy/web").ends(1, "ProgressDeadlineExceeded");
    api.apply(&timed_out(2));
    wait(&api, "deploy/web --timeout 0").ends(3, "timed out after");
    api.apply(&replica_set(2, 0));
    wait(&api, "deploy/web --timeout 0").ends(3, "timed out after");
}

#[test]
fn a_pod_between_two_crashes_does_not_pass() {
    let now = jiff::Timestamp::now().to_string();
    let mut pod = ready_pod("p");
    let container = &mut pod["status"]["containerStatuses"][0];
    container["restartCount"] = json!(4);
    container["state"]["running"]["startedAt"] = json!(now);
    container["lastState"]["terminated"] =
        json!({"exitCode": 1, "startedAt": "2025-06-10T11:00:00Z", "finishedAt": "2025-06-10T11:04:00Z"});
    wait(&cluster(&rollout(pod, 1)), "deploy/web --timeout 0").ends(3, "is up, but has restarted 4 times");
}

#[test]
fn a_custom_resource_is_awaited_from_its_crd_to_its_pods() {
    let ready =
        |observed: u32| json!({"conditions": [{"type": "Ready", "status": "True", "observedGeneration": observed}]});
    let api = cluster(&[]);
    let mut waiting = wait(&api, "widget/w");
    waiting.hears("no such type");
    api.apply(&crd("example.com", "Widget"));
    api.apply(&widget(1, &Value::Null));
    waiting.hears("it has no status");
    api.apply(&widget(2, &ready(1)));
    waiting.hears("generation 1, and the spec is at 2");
    let set = |ready: u32| under(&widget(2, &Value::Null), workload("StatefulSet", "db", 1, ready));
    api.apply(&set(0));
    api.apply(&under(&set(0), waiting_pod("db-0", "ContainerCreating")));
    waiting.hears("Pod db-0");
    api.apply(&widget(2, &ready(2)));
    waiting.hears("its status says that it is ready, but");
    api.apply(&under(&set(1), ready_pod("db-0")));
    api.apply(&set(1));
    waiting.ends(0, "Widget default/w: Ready");
}

#[test]
fn nothing_unchecked_passes_in_silence() {
    let mut bare = crd("example.com", "Widget");
    bare["spec"]["versions"] = json!([{"name": "v1", "served": true, "storage": true}]);
    wait(&cluster(&[bare, widget(1, &Value::Null)]), "widget/w").ends(0, "it exists, and has nothing to check");

    let api = cluster(&[crd("example.com", "Widget"), widget(1, &Value::Null)]);
    api.inject(Fault::status(403).on("*", "customresourcedefinitions"));
    wait(&api, "widget/w --timeout 0").ends(3, "--allow unknown would let it pass");
    wait(&api, "widget/w --allow unknown").ends(0, "it passes only by --allow unknown");
    api.apply(&widget(2, &json!({"conditions": [{"type": "Ready", "status": "True"}]})));
    wait(&api, "widget/w --stable-for 0").ends(0, "its status names no generation");

    let mut paused = deployment(1, 0);
    paused["spec"]["paused"] = json!(true);
    api.apply(&paused);
    wait(&api, "deploy/web --timeout 0").ends(3, "Suspended (Paused)");
    paused["metadata"]["generation"] = json!(2);
    api.apply(&paused);
    wait(&api, "deploy/web --timeout 0").ends(3, "of generation 1, and its spec is at 2");
}

#[test]
fn kinds_that_only_have_to_exist_pass_by_their_mapping_or_their_siblings() {
    let without_status = |api_version: &str, kind: &str, name: &str| {
        let metadata = json!({"namespace": "default", "name": name, "creationTimestamp": "2025-01-01T00:00:00Z"});
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": {}})
    };
    let api = cluster(&[crd("monitoring.coreos.com", "ServiceMonitor"), crd("example.com", "Widget")]);
    api.apply(&without_status("monitoring.coreos.com/v1", "ServiceMonitor", "web"));
    wait(&api, "servicemonitor/web").ends(0, "it exists");

    api.apply(&without_status("example.com/v1", "Widget", "first"));
    wait(&api, "widget/first --timeout 0").ends(3, "--allow unknown would let it pass");
    api.apply(&without_status("example.com/v1", "Widget", "second"));
    wait(&api, "widget/second --timeout 30s").ends(0, "it exists");
}

#[test]
fn manifests_name_the_objects_and_only_their_namespace_is_read() {
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}});
    let api = cluster(&rollout(ready_pod("p"), 1));
    api.apply(&settings);
    let manifests = "---\n# Source: shop/templates/empty.yaml\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: key}\n\
        ---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n\
        ---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n";
    let output = pipe(&["wait", "-f", "-", "-o", "json", "--kubeconfig", &api.kubeconfig()], manifests);
    let result = output.json();
    assert_eq!((output.code, &result["outcome"]), (0, &json!("ready")));
    assert_eq!((&result["items"][0]["status"], &result["items"][1]["state"]), (&json!("Exists"), &json!("Ready")));
    assert!(output.stderr.contains("left out 1 Secret"), "{}", output.stderr);
    let lists = api.requests("list", "*");
    assert!(lists.iter().all(|request| request.namespace.as_deref() == Some("default") || request.resource == "nodes"));
    let mut kinds: Vec<_> = lists.iter().map(|request| request.resource.as_str()).collect();
    kinds.sort_unstable();
    kinds.dedup();
    assert_eq!(kinds, ["configmaps", "deployments", "nodes", "pods", "replicasets"]);
}

#[test]
fn events_explain_and_are_optional() {
    let pod = waiting_pod("p", "ContainerCreating");
    let api = cluster(&rollout(pod.clone(), 0));
    api.apply(&warning(&ready_pod("stranger"), "FailedMount", "not ours"));
    let mut waiting = wait(&api, "deploy/web");
    waiting.hears("has not started yet");
    api.apply(&warning(&pod, "FailedMount", "secret \"tls\" not found\u{1b}[2J"));
    waiting.hears("Event FailedMount: secret \"tls\" not found\\u{1b}");
    wait(&api, "deploy/web --timeout 0").ends(3, "Event FailedMount: secret");
    let requests = api.requests("*", "events");
    assert!(requests.iter().all(|request| request.parameter("fieldSelector") == "involvedObject.uid=Pod-p"));

    api.inject(Fault::status(403).on("*", "events"));
    let log = wait(&api, "deploy/web --timeout 2s").ends(3, "has not started yet");
    assert_eq!(log.matches("forbidden to read Events").count(), 1, "{log}");
}

#[test]
fn a_lost_watch_is_taken_up_again_and_never_passes_for_a_timeout() {
    let api = cluster(&[job("a", None)]);
    let mut waiting = wait(&api, "job/a");
    waiting.hears("Progressing");
    api.inject(Fault::status(503));
    api.cut_watches("*");
    waiting.hears("trying again");
    api.apply(&job("a", Some("Complete")));
    api.compact();
    api.clear_faults();
    waiting.ends(0, "Succeeded");

    let mut waiting = wait(&api, "job/b --timeout 10s");
    waiting.hears("it does not exist");
    api.inject(Fault::status(503));
    api.cut_watches("*");
    assert!(waiting.ends(2, "gave up").contains("lost the watch"));
}

#[test]
fn junit_has_a_case_for_each_object() {
    let api = cluster(&[job("a", Some("Complete")), job("b", Some("Failed")), job("c", None)]);
    wait(&api, "jobs -o junit").ends(1, r#"tests="3" failures="1" errors="0""#);
    wait(&api, "job/c -o junit --timeout 0").ends(3, r#"<failure type="timeout" message="Progressing"#);
}

#[test]
fn bad_usage_is_refused() {
    let api = cluster(&[]);
    for (words, said) in [
        ("-n shop", "required arguments"),
        ("secret/key", "never reads Secrets"),
        ("pod/a -l app=web", "names or a selector"),
        ("pod/a -n a/b", "not a valid name"),
        ("p_d/a", "not the name of a type"),
        ("-f /nonexistent", "/nonexistent"),
    ] {
        let log = wait(&api, words).ends(2, "");
        assert!(log.contains(said), "{words}: {log}");
    }
    let empty = run(&["wait", "-f", "-", "--kubeconfig", &api.kubeconfig()]);
    assert_eq!(empty.code, 2, "{}", empty.stderr);
}
