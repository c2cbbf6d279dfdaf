//! Tokens, client certificates and credential plugins are chosen, renewed and kept secret as by kubectl.

use serde_json::{Value, json};

use super::{Cluster, assert_connects, assert_refuses, kubeconfig_for, run_with};
use crate::support::api_server::{ApiServer, Fault};
use crate::support::{project, until};

/// Notes each run in `runs`. Its nth run prints the file `answer-n`, or the last such file that there is.
const PLUGIN: &str = r#"cd "$FOLDER"; echo "$KUBERNETES_EXEC_INFO" >>runs
n=$(($(wc -l <runs))); while [ ! -e answer-$n ]; do n=$((n - 1)); done; cat answer-$n"#;

impl Cluster {
    /// A user whose plugin gives these statuses in turn.
    fn plugin(&self, statuses: &[Value]) -> Value {
        const VERSION: &str = "client.authentication.k8s.io/v1";
        for (index, status) in statuses.iter().enumerate() {
            let answer = json!({"apiVersion": VERSION, "kind": "ExecCredential", "status": status});
            self.scratch.file(&format!("answer-{}", index + 1), answer.to_string());
        }
        json!({"exec": {
            "apiVersion": VERSION, "command": "/bin/sh", "args": ["-c", PLUGIN], "interactiveMode": "IfAvailable",
            "env": [{"name": "FOLDER", "value": self.scratch.path("")}],
        }})
    }

    /// What the plugin was told at each run.
    fn plugin_runs(&self) -> Vec<Value> {
        let runs = std::fs::read_to_string(self.scratch.path("runs")).unwrap_or_default();
        runs.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn certificate_status(&self, name: &str) -> Value {
        let pair = self.api.authority().client_certificate(name);
        json!({"clientCertificateData": pair.certificate, "clientKeyData": pair.key})
    }

    fn certificate_files(&self, name: &str) -> Value {
        let pair = self.api.authority().client_certificate(name);
        json!({
            "client-certificate": self.scratch.file("client.crt", pair.certificate),
            "client-key": self.scratch.file("client.key", pair.key),
        })
    }

    /// Starts a watcher as `user`, who must be `one`. After `rotate`, only `two` is admitted, and must come to watch.
    fn assert_watcher_survives(&self, user: &Value, rotate: impl FnOnce()) {
        self.api.admit_only(&["one"]);
        let _watcher = self.watcher(&self.sign_in(user));
        self.await_watch_by("one");
        rotate();
        self.api.admit_only(&["two"]);
        self.api.cut_watches("*");
        self.await_watch_by("two");
    }
}

#[test]
fn a_token_is_trimmed_and_its_file_outranks_it() {
    let cluster = Cluster::start();
    let scratch = &cluster.scratch;
    for user in [
        json!({"tokenFile": scratch.file("exact", "hunter2")}),
        json!({"token": "stale", "tokenFile": scratch.file("echoed", "hunter2\n")}),
        json!({"token": "", "tokenFile": scratch.file("windows", "hunter2\r\n")}),
        json!({"token": "hunter2\n", "tokenFile": "", "client-certificate": "", "client-key": ""}),
        json!({"token": "hunter2", "tokenFile": scratch.path("absent")}),
    ] {
        assert_connects(&cluster.get_as(&user));
        assert_eq!(cluster.users(), ["hunter2"], "{user}");
    }
}

#[test]
fn a_name_and_password_are_sent_as_basic_authentication() {
    let cluster = Cluster::start();
    assert_connects(&cluster.get_as(&json!({"username": "jo", "password": "pw"})));
    assert_eq!(cluster.api.requests("list", "pods")[0].header("authorization"), "Basic am86cHc=");
}

#[test]
fn nothing_but_impersonation_goes_to_an_http_server() {
    let (cluster, plain) = (Cluster::start(), ApiServer::start());
    let token_file = cluster.scratch.file("token", "hunter2");
    for mut user in [
        json!({"token": "hunter2"}),
        json!({"tokenFile": token_file}),
        json!({"username": "jo", "password": "hunter2"}),
        cluster.plugin(&[json!({"token": "hunter2"})]),
    ] {
        user["as"] = json!("al");
        let path = cluster.scratch.file("plain", kubeconfig_for(&json!({"server": plain.url()}), &user));
        assert_connects(&run_with(&[], &["get", "pods", "--kubeconfig", &path]));
    }
    plain.admit_only(&["hunter2"]);
    let by_flag = run_with(&[], &["get", "pods", "--server", &plain.url(), "--token", "hunter2", "--as", "al"]);
    assert_refuses(&by_flag, "sent only to an https:// server");
    for request in plain.requests("*", "*") {
        assert_eq!([request.header("authorization"), request.header("impersonate-user")], ["", "al"]);
    }
    assert!(cluster.plugin_runs().is_empty());
}

#[test]
fn a_command_runs_the_plugin_once_and_tells_it_the_truth() {
    // With a namespace, a scan connects more than once.
    for command in [&["get", "pods"][..], &["scan", "-n", "default"]] {
        let cluster = Cluster::start();
        let mut user = cluster.plugin(&[json!({"token": "one"})]);
        user["exec"]["provideClusterInfo"] = json!(true);
        assert_connects(&run_with(&[("KUBECONFIG", &cluster.sign_in(&user))], command));
        assert_eq!(cluster.users(), ["one"]);
        let [run] = &cluster.plugin_runs()[..] else { panic!("{command:?}: {:?}", cluster.plugin_runs()) };
        assert_eq!(run["spec"]["interactive"], false);
        assert_eq!(run["spec"]["cluster"]["server"], cluster.api.url());
    }
}

#[test]
fn any_other_credential_keeps_the_plugin_from_running() {
    let cluster = Cluster::start();
    let plugin = cluster.plugin(&[json!({"token": "plugin"})]);
    for mut user in [json!({"token": "jo"}), cluster.certificate_files("jo")] {
        user["exec"] = plugin["exec"].clone();
        assert_connects(&cluster.get_as(&user));
    }
    assert_connects(&run_with(&[("KUBECONFIG", &cluster.sign_in(&plugin))], &["get", "pods", "--token", "jo"]));
    assert_eq!(cluster.users(), ["jo"]);
    assert!(cluster.plugin_runs().is_empty());
}

#[test]
fn a_rejected_request_is_sent_again_with_a_new_credential() {
    let cluster = Cluster::start();
    cluster.api.inject(Fault::status(401).on("list", "pods").times(1));
    assert_connects(&cluster.get_as(&cluster.plugin(&[json!({"token": "one"}), json!({"token": "two"})])));
    let lists = cluster.api.requests("list", "pods");
    assert_eq!(Vec::from_iter(lists.iter().map(|list| list.user())), ["one", "two"]);
    assert_eq!(cluster.plugin_runs().len(), 2);
}

#[test]
fn a_second_rejection_is_final() {
    let cluster = Cluster::start();
    cluster.api.admit_only(&["three"]);
    let user = cluster.plugin(&["one", "two", "three"].map(|token| json!({"token": token})));
    assert_refuses(&cluster.get_as(&user), "Unauthorized");
    assert_eq!(cluster.users(), ["one", "two"]);
}

#[test]
fn all_of_a_watchers_requests_share_one_renewal_of_a_plugins_token() {
    let cluster = Cluster::start();
    cluster.assert_watcher_survives(&cluster.plugin(&[json!({"token": "one"}), json!({"token": "two"})]), || {});
    assert_eq!(cluster.plugin_runs().len(), 2);
}

#[test]
fn a_plugins_rejected_certificate_is_renewed() {
    let cluster = Cluster::start();
    let user = cluster.plugin(&["one", "two"].map(|name| cluster.certificate_status(name)));
    cluster.assert_watcher_survives(&user, || {});
    assert_eq!(cluster.plugin_runs().len(), 2);
}

#[test]
fn a_plugins_expired_certificate_is_renewed_without_a_rejection() {
    let cluster = Cluster::start();
    let mut expired = cluster.certificate_status("one");
    expired["expirationTimestamp"] = json!("2025-06-10T12:00:00Z");
    let _watcher = cluster.watcher(&cluster.sign_in(&cluster.plugin(&[expired, cluster.certificate_status("two")])));
    until("the second certificate is used", || {
        cluster.api.cut_watches("pods");
        cluster.users() == ["one", "two"]
    });
}

#[test]
fn a_rotated_token_file_is_read_again() {
    let cluster = Cluster::start();
    let user = json!({"tokenFile": cluster.scratch.file("token", "one\n")});
    cluster.assert_watcher_survives(&user, || drop(cluster.scratch.file("token", "two\n")));
}

#[test]
fn rotated_certificate_files_are_read_again() {
    let cluster = Cluster::start();
    cluster.assert_watcher_survives(&cluster.certificate_files("one"), || drop(cluster.certificate_files("two")));
}

#[test]
fn unusable_credentials_are_explained_and_not_quoted() {
    let cluster = Cluster::start();
    let scratch = &cluster.scratch;
    let pair = cluster.api.authority().client_certificate("jo");
    let certificate = scratch.file("good.crt", &pair.certificate);
    let other_key = scratch.file("other.key", rcgen::KeyPair::generate().unwrap().serialize_pem());
    let one_line_key = scratch.file("line.key", "-----BEGIN PRIVATE KEY----- hunter2\n");
    let version_1 = project("tests/suite/cluster_access/version-1.crt");
    for (user, said) in [
        (json!({"token": "hunter2\nmore"}), "not a token on one line"),
        (json!({"tokenFile": scratch.path("absent")}), "cannot read the token file"),
        (json!({"client-certificate": certificate}), "without its key"),
        (json!({"client-certificate": certificate, "client-key": other_key}), "cannot be used with its key"),
        (json!({"client-certificate": certificate, "client-key": one_line_key}), "not in PEM"),
        (json!({"client-certificate": certificate, "client-key-data": "hunter2!"}), "not in base64"),
        (json!({"client-certificate": version_1, "client-key": other_key}), "version 3 is supported; have it signed"),
        (json!({"auth-provider": {"name": "gcp", "config": {"access-token": "hunter2"}}}), "use its credential plugin"),
        (json!({"exec": {"command": scratch.path("absent"), "installHint": "Ask\nJo."}}), "not installed: Ask Jo."),
        (json!({"exec": {"command": "/bin/sh", "interactiveMode": "Always"}}), "not a terminal"),
    ] {
        assert_refuses(&cluster.get_as(&user), said);
    }
    for (status, said) in [
        (json!("hunter2"), "not an ExecCredential"),
        (json!({"token": "hunter2", "expirationTimestamp": "hunter2"}), "not an ExecCredential"),
        (json!({"token": "hunter2\nmore"}), "not a token on one line"),
        (json!({}), "neither a token nor a client certificate"),
        (json!({"clientKeyData": "hunter2"}), "only one of"),
    ] {
        assert_refuses(&cluster.get_as(&cluster.plugin(&[status])), said);
    }
    assert!(cluster.api.requests("*", "*").is_empty());

    let with_password = format!("https://jo:hunter2@{}", cluster.api.address);
    assert_refuses(&run_with(&[], &["get", "pods", "--server", &with_password]), &cluster.api.url());
}
