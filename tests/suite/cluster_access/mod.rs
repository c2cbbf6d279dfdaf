//! Commands that need a cluster: how they reach it, what they fetch, and what they say when they cannot.

mod connection;
mod credentials;
mod issuer;
mod oidc;
mod selection;

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{BINARY, Output, Scratch, run};
use crate::support::api_server::ApiServer;
use crate::support::server::{Launch, Server};
use crate::support::until;

/// Runs in an environment that holds nothing else, with an empty home unless it names one.
fn run_with(environment: &[(&str, &str)], args: &[&str]) -> Output {
    let home = Scratch::new();
    let mut command = Command::new(BINARY);
    command.env_clear().env("HOME", home.path("")).envs(environment.iter().copied()).args(args);
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn kubeconfig_for(cluster: &Value, user: &Value) -> String {
    let config = json!({
        "current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": cluster}], "users": [{"name": "u", "user": user}],
    });
    config.to_string()
}

#[track_caller]
fn assert_connects(output: &Output) {
    assert_eq!(output.code, 0, "{}", output.stderr);
}

#[track_caller]
fn assert_refuses(output: &Output, said: &str) {
    assert!(output.code == 2 && output.stderr.contains(said), "{}", output.stderr);
    assert!(!output.stderr.contains("hunter2"), "{}", output.stderr);
}

/// An API server with TLS, and a folder for a user's files.
struct Cluster {
    api: ApiServer,
    scratch: Scratch,
}

impl Cluster {
    fn start() -> Self {
        Self { api: ApiServer::start_tls(), scratch: Scratch::new() }
    }

    /// Writes the kubeconfig, and returns its path.
    fn sign_in(&self, user: &Value) -> String {
        self.scratch.file("kubeconfig", kubeconfig_for(&self.api.cluster(), user))
    }

    fn get_as(&self, user: &Value) -> Output {
        run_with(&[], &["get", "pods", "--kubeconfig", &self.sign_in(user)])
    }

    fn watcher(&self, kubeconfig: &str) -> Server {
        Launch::of(BINARY, "watch").args(&["--kubeconfig", kubeconfig]).start()
    }

    fn await_watch_by(&self, user: &str) {
        until("pods are watched", || self.api.requests("watch", "pods").iter().any(|watch| watch.user() == user));
    }

    /// Everyone who has made a request, in alphabetical order.
    fn users(&self) -> Vec<String> {
        let users: BTreeSet<_> = self.api.requests("*", "*").iter().map(|request| request.user().to_owned()).collect();
        users.into_iter().collect()
    }
}

/// For a port of loopback on which nothing listens.
fn kubeconfig(user: &Value) -> String {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    kubeconfig_for(&json!({"server": format!("https://127.0.0.1:{port}"), "insecure-skip-tls-verify": true}), user)
}

#[test]
fn every_way_to_miss_a_cluster_is_explained_without_quoting_credentials() {
    let scratch = Scratch::new();
    let plugin = json!({"exec": {
        "apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", "echo hunter2; exit 1"],
        "env": [{"name": "SECRET", "value": "hunter2"}],
    }});
    for (text, said) in [
        (kubeconfig(&json!({"token": "hunter2"})), "cannot reach the API server"),
        (kubeconfig(&plugin), "cannot get credentials"),
        ("users: [{token: hunter2\n".to_owned(), "the kubeconfig is not valid"),
    ] {
        let path = scratch.file("kubeconfig", text);
        for command in [&["scan"][..], &["get", "pods"], &["watch", "--metrics-listen", "127.0.0.1:0"]] {
            let output = run(&[command, &["--kubeconfig", &path]].concat());
            assert!(
                output.code == 2 && output.stderr.contains(said) && !output.stderr.contains("hunter2"),
                "{}",
                output.stderr
            );
        }
    }
    let unconfigured = run(&["serve", "--watch", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"]);
    assert!(
        unconfigured.code == 2 && unconfigured.stderr.contains("no cluster is configured"),
        "{}",
        unconfigured.stderr
    );
}

#[test]
fn options_that_would_do_nothing_are_refused() {
    for (args, said) in [
        (&["serve", "--annotate"][..], "--watch"),
        (&["get", "pods", "-f", "x"], "cannot be used with"),
        (&["get", "-f", "x", "--as", "jo"], "cannot be used with"),
        (&["get", "pod/web", "-A"], "use -n in place of -A"),
        (&["scan", "pod/web", "-l", "a=b"], "names or a selector"),
    ] {
        let output = run(args);
        assert!(output.code == 2 && output.stderr.contains(said), "{}", output.stderr);
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(run(&["completions", shell]).stdout.contains("all-namespaces"), "{shell}");
    }
}
