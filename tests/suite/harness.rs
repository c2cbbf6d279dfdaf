//! Runs the binary, reads recordings, and builds reviews.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use statuslint::Object;

use crate::support::project;

pub const BINARY: &str = env!("CARGO_BIN_EXE_statuslint");
/// An hour after everything in the fixtures.
pub const NOON: &str = "2025-06-10T12:00:00Z";

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.stderr))
    }

    /// The rule ids in one list of `replay -o json`.
    pub fn rules(&self, list: &str) -> Vec<String> {
        self.json()[list].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap().to_owned()).collect()
    }
}

pub fn run(args: &[&str]) -> Output {
    pipe(args, "")
}

pub fn pipe(args: &[&str], stdin: impl AsRef<[u8]>) -> Output {
    let mut command = Command::new(BINARY);
    command
        .args(args)
        .env_remove("CLICOLOR_FORCE")
        .env("KUBECONFIG", "/nonexistent")
        .env_remove("KUBERNETES_SERVICE_HOST");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, bytes) = (child.stdin.take().unwrap(), stdin.as_ref());
    let output = std::thread::scope(|scope| {
        // A command that fails on its arguments reads nothing.
        scope.spawn(move || drop(input.write_all(bytes)));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        std::fs::create_dir_all(self.0.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }
}

pub fn trace(name: &str) -> String {
    unpacked(&format!("{name}.jsonl"))
}

pub fn unpacked(name: &str) -> String {
    let packed = std::fs::read(project("tests/data/traces").join(format!("{name}.xz"))).unwrap();
    String::from_utf8(liblzma::decode_all(packed.as_slice()).unwrap()).unwrap()
}

pub static CHURN: LazyLock<String> = LazyLock::new(|| trace("churn-1.34.reviews"));
pub static CONTROLLERS: LazyLock<String> = LazyLock::new(|| trace("controllers-1.34.reviews"));
pub static RANDOM: LazyLock<String> = LazyLock::new(|| trace("random-1.34.reviews"));

pub fn time(text: &str) -> SystemTime {
    let seconds = text.parse::<jiff::Timestamp>().unwrap().as_second();
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.try_into().unwrap())
}

pub fn object(value: &Value) -> Object {
    Object::from_resource(value).unwrap()
}

pub fn review(operation: &str, subresource: &str, user: &str, old: &Value, new: &Value) -> Value {
    let typed = if new.is_null() { old } else { new };
    let api_version = typed["apiVersion"].as_str().unwrap();
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "review-1", "kind": {"group": group, "version": version, "kind": typed["kind"]},
        "operation": operation, "subResource": subresource, "userInfo": {"username": user},
        "object": new, "oldObject": old,
    }})
}

pub fn status_write(user: &str, old: &Value, new: &Value) -> Value {
    review("UPDATE", "status", user, old, new)
}

/// A status patch whose result is `pod` at `revision`.
pub fn audit_event(user: &str, revision: u32, mut pod: Value) -> Value {
    pod["metadata"]["resourceVersion"] = json!(revision.to_string());
    json!({
        "apiVersion": "audit.k8s.io/v1", "kind": "Event", "auditID": format!("{user}-{revision}"),
        "stage": "ResponseComplete", "stageTimestamp": NOON, "verb": "patch", "user": {"username": user},
        "objectRef": {"resource": "pods", "namespace": "shop", "name": "web", "subresource": "status"},
        "responseStatus": {"code": 200}, "responseObject": pod,
    })
}

/// The `response` that the webhook gives at [`NOON`] under `config`, which leaves out the version line.
pub fn answer(config: &str, review: &Value) -> Value {
    let scratch = Scratch::new();
    let config = scratch.file("config.yaml", format!("version: 1\n{config}"));
    pipe(&["replay", "-", "-o", "review", "--now", NOON, "--config", &config], review.to_string()).json()["response"]
        .take()
}

/// The rule ids in a response's warnings.
pub fn warned(response: &Value) -> Vec<&str> {
    let warnings = response["warnings"].as_array().into_iter().flatten();
    warnings.filter_map(|it| it.as_str()?.split(['[', ']']).nth(1)).collect()
}
