//! `wait --helm`, with a script in place of helm. The end-to-end tests use the real one.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use super::objects::{job, ready_pod};
use super::running::Running;
use super::{cluster, rollout};
use crate::harness::{BINARY, Scratch};
use crate::support::api_server::ApiServer;

const MANIFEST: &str = "---\nkind: Secret\napiVersion: v1\nmetadata: {name: key}\n\
    ---\nkind: Deployment\napiVersion: apps/v1\nmetadata:\n  name: web\n  labels: {a: b}\n  labels: {a: c}\n";

struct Helm(Scratch);

impl Helm {
    fn new() -> Self {
        let scratch = Scratch::new();
        let script = format!(
            "#!/bin/sh\necho \"$@\" > {}\nexec /bin/cat {}\n",
            scratch.path("arguments"),
            scratch.path("release")
        );
        std::fs::set_permissions(scratch.file("helm", script), PermissionsExt::from_mode(0o755)).unwrap();
        Self(scratch)
    }

    fn says(&self, status: &str, hooks: &[Value]) {
        let release = json!({
            "namespace": "default", "revision": 2, "status": status, "description": "Done", "manifest": MANIFEST, "hooks": hooks,
        });
        std::fs::rename(self.0.file("next", release.to_string()), self.0.path("release")).unwrap();
    }

    fn wait(&self, api: &ApiServer, flags: &str) -> Running {
        let mut command = Command::new(BINARY);
        command.env("PATH", self.0.path(""));
        Running::start_with(command, &api.kubeconfig(), format!("--helm shop {flags}").trim_end())
    }
}

fn hook(name: &str, event: &str, phase: &str) -> Value {
    json!({"phase": phase, "events": [event], "manifest": job(name, None).to_string()})
}

#[test]
fn a_release_is_followed_from_its_hooks_to_its_objects() {
    let (helm, api) = (Helm::new(), cluster(&[job("migrate", None)]));
    helm.says("pending-upgrade", &[hook("migrate", "pre-upgrade", "Running")]);
    let mut waiting = helm.wait(&api, "--token hunter2");
    waiting.hears("Job default/migrate: Progressing");
    api.delete(&job("migrate", None));
    helm.says("deployed", &[hook("migrate", "pre-upgrade", "Succeeded"), hook("smoke", "test", "Failed")]);
    waiting.hears("Deployment default/web: NotFound");
    rollout(ready_pod("p"), 1).iter().for_each(|object| drop(api.apply(object)));
    waiting.ends(0, "revision 2: Done; 1 hook succeeded");

    let arguments = std::fs::read_to_string(helm.0.path("arguments")).unwrap();
    assert!(arguments.contains(&api.kubeconfig()) && !arguments.contains("hunter2"), "{arguments}");
    assert!(api.requests("*", "secrets").is_empty());
}

#[test]
fn a_failed_hook_fails_a_release_whose_objects_are_ready() {
    let (helm, api) = (Helm::new(), cluster(&rollout(ready_pod("p"), 1)));
    helm.says("failed", &[hook("migrate", "post-upgrade", "Failed")]);
    helm.wait(&api, "").ends(1, "Release default/shop: Failed (HookFailed)");
    api.apply(&job("migrate", Some("Failed")));
    helm.wait(&api, "").ends(1, "Job default/migrate: Failed");
}

#[test]
fn what_helm_cannot_tell_is_an_error() {
    let (helm, api) = (Helm::new(), cluster(&[]));
    assert!(helm.wait(&api, "").ends(2, "").contains("helm cannot read release \"shop\""));
    helm.0.file("release", "password: hunter2");
    let log = helm.wait(&api, "").ends(2, "");
    assert!(log.contains("cannot understand") && !log.contains("hunter2"), "{log}");
    std::fs::remove_file(helm.0.path("helm")).unwrap();
    assert!(helm.wait(&api, "").ends(2, "").contains("cannot run helm"));
}
