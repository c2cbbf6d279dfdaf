//! `wait` on a real API server with real controllers. The tests play the kubelet.

#[path = "../suite/wait/running.rs"]
mod running;

use serde_json::{Value, json};

use self::running::Running;
use crate::cluster::Cluster;
use crate::objects::{define_kind, set_readiness, template, workload};
use crate::support::{eventually, until};

fn wait(cluster: &Cluster, words: &str) -> Running {
    Running::start(&cluster.path("kubeconfig").display().to_string(), words)
}

fn create_job(cluster: &Cluster, name: &str) {
    let mut template = template(&json!({"app": name}));
    template["spec"]["restartPolicy"] = json!("Never");
    let spec = json!({"template": template, "backoffLimit": 0, "ttlSecondsAfterFinished": 0});
    cluster.create(&json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}));
}

fn pod_of(cluster: &Cluster, selector: &str) -> String {
    eventually("a pod", || {
        cluster.get(&format!("pods -l {selector}"))["items"][0]["metadata"]["name"].as_str().map(str::to_owned)
    })
}

fn end_pod(cluster: &Cluster, app: &str, code: i32) {
    let container = json!({"name": "app", "state": {"terminated": {"exitCode": code}}});
    let status = json!({"phase": if code == 0 { "Succeeded" } else { "Failed" }, "containerStatuses": [container]});
    cluster.set_pod_status(&pod_of(cluster, &format!("app={app}")), &status);
}

#[test]
fn jobs_end_either_way_though_they_are_removed_and_the_api_server_restarts() {
    let mut cluster = Cluster::start();
    cluster.start_controllers("job,ttl-after-finished");
    for name in ["first", "second", "bad"] {
        create_job(&cluster, name);
    }
    let (mut good, mut bad) = (wait(&cluster, "job first second --timeout 4m"), wait(&cluster, "job/bad"));
    good.hears("Progressing");
    bad.hears("Progressing");
    end_pod(&cluster, "bad", 7);
    bad.ends(1, "exited 7");
    end_pod(&cluster, "first", 0);
    good.hears("it has since been deleted");

    let api_server = cluster.stop("kube-apiserver");
    good.hears("trying again");
    cluster.resume(&api_server);
    cluster.kubectl(r#"patch job second --type=merge -p {"spec":{"ttlSecondsAfterFinished":null}}"#);
    end_pod(&cluster, "second", 0);
    good.ends(0, "2 objects");
}

#[test]
fn a_rollout_is_followed_with_read_access_to_one_namespace_and_none_to_events() {
    let mut cluster = Cluster::start();
    cluster.start_controllers("deployment,replicaset");
    cluster.kubectl("create serviceaccount ci");
    cluster.kubectl("create role ci --verb=list,watch --resource=deployments,replicasets,pods");
    cluster.kubectl("create rolebinding ci --role=ci --serviceaccount=default:ci");
    until("the role", || {
        cluster.try_kubectl("auth can-i watch pods --as system:serviceaccount:default:ci", "").succeeded
    });
    let kubeconfig = cluster.kubeconfig_of("default", "ci");

    let mut waiting = Running::start(&kubeconfig, "deploy/web");
    waiting.hears("it does not exist");
    cluster.create(&workload("Deployment", &json!({"name": "web"}), 1, &json!({"app": "web"})));
    waiting.hears("forbidden to read Events");
    set_readiness(&cluster, &pod_of(&cluster, "app=web"), true);
    let log = waiting.ends(0, "Deployment default/web: Ready");
    // Any request outside the namespace but that for nodes would have been refused too, and told of.
    assert!(log.matches("note:").count() == 2 && log.contains("forbidden to list and watch nodes in"), "{log}");

    // Available stays True while the new pod is not ready.
    let change = r#"{"spec":{"progressDeadlineSeconds":2,"template":{"metadata":{"labels":{"version":"2"}}}}}"#;
    cluster.kubectl(&format!("patch deploy web -p {change}"));
    Running::start(&kubeconfig, "deploy/web").ends(1, "ProgressDeadlineExceeded");
    cluster.kubectl("rollout undo deploy/web");
    Running::start(&kubeconfig, "deploy/web").ends(0, "still terminating");
    let mut draining = Running::start(&kubeconfig, "deploy/web --wait-for-terminating");
    draining.hears("still terminating");
    cluster.kubectl("delete pods -l version=2 --force");
    draining.ends(0, "Ready");
}

#[test]
fn a_refused_create_is_known_from_events() {
    let mut cluster = Cluster::start();
    cluster.start_controllers("job");
    cluster.kubectl("label namespace default pod-security.kubernetes.io/enforce=restricted");
    create_job(&cluster, "migrate");
    let mut waiting = wait(&cluster, "job/migrate");
    waiting.hears("NotReady (FailedCreate): pods cannot be created");
    waiting.interrupt();
    waiting.ends(130, "violates PodSecurity");
}

#[test]
fn manifests_of_any_kind_are_awaited() {
    let cluster = Cluster::start();
    let object = |api_version: &str, kind: &str, name: &str, mut rest: Value| {
        (rest["apiVersion"], rest["kind"], rest["metadata"]) = (json!(api_version), json!(kind), json!({"name": name}));
        rest
    };
    let class = json!({"provisioner": "example.com", "volumeBindingMode": "WaitForFirstConsumer"});
    let claim = json!({"storageClassName": "late", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}});
    let built_in = [
        object("v1", "Namespace", "shop", json!({})),
        object("v1", "ConfigMap", "settings", json!({})),
        object("v1", "ServiceAccount", "app", json!({})),
        object("v1", "Service", "web", json!({"spec": {"ports": [{"port": 80}]}})),
        object("rbac.authorization.k8s.io/v1", "ClusterRole", "shop:reader", json!({})),
        object("networking.k8s.io/v1", "NetworkPolicy", "none", json!({"spec": {"podSelector": {}}})),
        object("storage.k8s.io/v1", "StorageClass", "late", class),
        object("v1", "PersistentVolumeClaim", "data", json!({"spec": claim})),
    ];
    let widget = object("example.com/v1", "Widget", "w", json!({}));
    let definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", json!({}));
    let lines: Vec<_> = built_in.iter().chain([&widget, &definition]).map(Value::to_string).collect();
    let mut waiting = wait(&cluster, &format!("-f {}", cluster.write("release.json", &lines.join("\n"))));
    waiting.hears("no such type");

    for object in &built_in {
        cluster.create(object);
    }
    define_kind(&cluster, "example.com", "Widget", json!({"status": {}}));
    cluster.create(&widget);
    waiting.hears("it has no status");
    let ready = json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    cluster.kubectl(&format!("patch widget w --subresource=status --type=merge -p {ready}"));
    waiting.ends(0, "10 objects");

    let mut pod = object("v1", "Pod", "user", json!({"spec": template(&json!({}))["spec"]}));
    pod["spec"]["volumes"] = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    cluster.create(&pod);
    wait(&cluster, "pvc/data --timeout 0").ends(3, "Pending");
}

#[test]
fn a_helm_release_passes_or_fails_by_its_hooks() {
    let mut cluster = Cluster::start();
    cluster.start_controllers("job");
    std::fs::create_dir_all(cluster.path("chart/templates")).unwrap();
    cluster.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 0.1.0}");
    let settings =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"a": "\"é\u{7}"}});
    cluster.write("chart/templates/settings.yaml", &settings.to_string());
    let mut pod = template(&json!({"app": "migrate"}));
    pod["spec"]["restartPolicy"] = json!("Never");
    let metadata = json!({"name": "migrate", "annotations": {"helm.sh/hook": "post-upgrade"}});
    let hook = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": pod}});
    cluster.write("chart/templates/hook.yaml", &hook.to_string());

    let chart = cluster.path("chart").display().to_string();
    for helm in ["helm", "helm3"] {
        cluster.succeeds(&format!("{helm} install {helm} {chart} -n {helm} --create-namespace"));
        wait(&cluster, &format!("--helm {helm} -n {helm}")).ends(0, "ConfigMap");
        // No kubelet runs the hook.
        cluster.command(&format!("{helm} upgrade {helm} {chart} -n {helm} --timeout 1s"));
        wait(&cluster, &format!("--helm {helm} -n {helm}")).ends(1, "Failed (HookFailed)");
    }
    assert!(wait(&cluster, "--helm absent").ends(2, "").contains("not found"));
}
