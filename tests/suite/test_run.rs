//! Watching an operator's test run, against a scripted API server.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{BINARY, Output, Scratch, run};
use crate::support::api_server::{ApiServer, Fault, crd};
use crate::support::until;

const GROUP: &str = "example.com";

/// `statuslint watch` without a command, once it has said that it is ready.
struct TestRun {
    process: Child,
    folder: Scratch,
}

struct Ended {
    code: i32,
    json: Value,
    text: String,
    junit: String,
}

impl TestRun {
    fn begin(api: &ApiServer, args: &[&str]) -> Self {
        let folder = Scratch::new();
        let mut command = Command::new(BINARY);
        command.args(["watch", "--kubeconfig", &api.kubeconfig(), "--ready-file", &folder.path("ready")]);
        for name in ["report.json", "report.txt", "report.xml"] {
            command.args(["--report", &folder.path(name)]);
        }
        let run = Self { process: command.args(args).stdout(Stdio::null()).spawn().unwrap(), folder };
        until("the ready file", || Path::new(&run.folder.path("ready")).exists());
        run
    }

    fn end(mut self) -> Ended {
        assert!(Command::new("kill").arg(self.process.id().to_string()).status().unwrap().success());
        let code = self.process.wait().unwrap().code().unwrap();
        let read = |name| std::fs::read_to_string(self.folder.path(name)).unwrap();
        let json = serde_json::from_str(&read("report.json")).unwrap();
        Ended { code, json, text: read("report.txt"), junit: read("report.xml") }
    }
}

impl Drop for TestRun {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Ended {
    /// `rule name` for each entry of a list.
    fn listed(&self, list: &str) -> Vec<String> {
        let line = |entry: &Value| format!("{} {}", entry["rule"], entry["object"]["name"]).replace('"', "");
        self.json[list].as_array().unwrap().iter().map(line).collect()
    }
}

fn api_with_widgets() -> ApiServer {
    let api = ApiServer::start();
    api.apply(&crd(GROUP, "Widget"));
    api
}

fn widget(name: &str, status: Value) -> Value {
    let metadata = json!({"namespace": "default", "name": name, "uid": name});
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "spec": {}, "status": status})
}

fn ready(status: &str) -> Value {
    json!({"conditions": [{"type": "Ready", "status": status}]})
}

/// Creates a Widget, and then writes each status.
fn live(api: &ApiServer, name: &str, statuses: &[Value]) -> Value {
    let created = api.apply(&widget(name, json!({})));
    statuses.iter().fold(created, |_, status| api.apply(&widget(name, status.clone())))
}

/// A Widget that says that it is ready, over a StatefulSet without pods that counts so many ready.
fn ready_over_stub(api: &ApiServer, name: &str, count: u32) {
    let owner =
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "name": name, "uid": name, "controller": true});
    api.apply(&json!({
        "apiVersion": "apps/v1", "kind": "StatefulSet", "spec": {"replicas": 1},
        "metadata": {"namespace": "default", "name": name, "generation": 1, "ownerReferences": [owner]},
        "status": {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": count, "availableReplicas": count},
    }));
    live(api, name, &[ready("True")]);
}

fn with_command(api: &ApiServer, args: &[&str]) -> Output {
    run(&[&["watch", "--kubeconfig", &api.kubeconfig()], args].concat())
}

#[test]
fn a_fault_that_was_mended_and_deleted_at_once_still_fails_the_run() {
    let api = api_with_widgets();
    let run = TestRun::begin(&api, &["--fail-on", "misleading"]);
    api.delete(&live(&api, "brief", &[ready("Yes"), ready("True")]));
    let ended = run.end();

    assert_eq!((ended.code, ended.listed("findings")), (1, vec!["condition-status-invalid brief".to_owned()]));
    let finding = &ended.json["findings"][0];
    assert!(finding["resolved"].is_string());
    assert!(finding["timeline"]["entries"].as_array().unwrap().iter().any(|entry| entry["event"] == "deleted"));
    for report in [&ended.text, &ended.junit] {
        assert!(report.contains("misleading[condition-status-invalid]") && report.contains("WHO AND WHAT"), "{report}");
        assert!(!report.contains('\u{1b}') && !report.contains("u{1b}"), "{report}");
    }
    assert!(ended.junit.contains(r#"failures="1" errors="0""#), "{}", ended.junit);
    assert!(api.objects("events").is_empty() && api.objects("leases").is_empty());
}

#[test]
fn a_kind_that_is_defined_during_the_run_is_judged() {
    let api = ApiServer::start();
    let run = TestRun::begin(&api, &["--group", GROUP, "--fail-on", "never"]);
    api.apply(&crd(GROUP, "Widget"));
    until("a watch of the kind", || !api.requests("watch", "widgets").is_empty());
    live(&api, "late", &[ready("Yes")]);
    let ended = run.end();
    assert_eq!((ended.code, ended.listed("findings")), (0, vec!["condition-status-invalid late".to_owned()]));
    assert!(ended.junit.contains(r#"failures="0" errors="0""#), "{}", ended.junit);
}

#[test]
fn without_controllers_the_statuses_of_workloads_are_believed() {
    let api = api_with_widgets();
    // Without a node, the pods would be taken to run in another cluster.
    api.apply(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node", "uid": "node"}}));
    let args = ["--grace", "0s", "--fail-on", "misleading"];
    let (stubbed, real) =
        (TestRun::begin(&api, &[&args[..], &["--no-controllers"]].concat()), TestRun::begin(&api, &args));
    ready_over_stub(&api, "honest", 1);
    ready_over_stub(&api, "hasty", 0);
    let (stubbed, real) = (stubbed.end(), real.end());
    assert!(stubbed.listed("findings").contains(&"ready-over-unready-dependents hasty".to_owned()), "{}", stubbed.text);
    assert!(stubbed.listed("findings").iter().all(|line| !line.starts_with("owner-count")), "{}", stubbed.text);
    assert!(!stubbed.listed("findings").contains(&"ready-over-unready-dependents honest".to_owned()));
    assert!(real.listed("findings").contains(&"owner-count-overstated honest".to_owned()), "{}", real.text);
}

#[test]
fn an_operator_has_ten_seconds_to_react_and_a_kind_without_dependents_is_named() {
    let api = api_with_widgets();
    api.apply(&crd(GROUP, "Gadget"));
    let run = TestRun::begin(&api, &["--no-controllers"]);
    ready_over_stub(&api, "hasty", 0);
    let mut gadget = widget("alone", ready("True"));
    gadget["kind"] = json!("Gadget");
    api.apply(&gadget);
    let ended = run.end();
    // On a slow machine the run may outlast the period.
    let period = &ended.json["unconfirmed"][0]["grace"]["periodSeconds"];
    assert!(*period == 10 || !ended.listed("findings").is_empty(), "{}", ended.text);
    assert!(ended.text.contains("no dependents of Gadget were in sight"), "{}", ended.text);
}

#[test]
fn a_cluster_without_nodes_is_told_of_the_flag() {
    let api = api_with_widgets();
    let run = TestRun::begin(&api, &["--grace", "0s"]);
    ready_over_stub(&api, "hasty", 0);
    let ended = run.end();
    assert!(ended.text.contains("pass --no-controllers"), "{}", ended.text);
}

#[test]
fn a_state_within_its_grace_at_the_end_is_listed_and_passes() {
    let api = api_with_widgets();
    let run = TestRun::begin(&api, &["--no-controllers", "--grace", "5m", "--fail-on", "misleading"]);
    ready_over_stub(&api, "hasty", 0);
    ready_over_stub(&api, "mended", 0);
    ready_over_stub(&api, "mended", 1);
    let ended = run.end();
    assert_eq!((ended.code, ended.listed("unconfirmed")), (0, vec!["ready-over-unready-dependents hasty".to_owned()]));
    assert!(ended.text.contains("--grace"), "{}", ended.text);
}

#[test]
fn a_run_that_saw_nothing_of_a_group_is_an_error() {
    let api = api_with_widgets();
    let run = TestRun::begin(&api, &["--group", GROUP, "--group", "exmaple.org"]);
    live(&api, "fine", &[ready("True")]);
    let ended = run.end();
    assert_eq!((ended.code, ended.json["errors"].as_array().unwrap().len()), (2, 1));
    assert!(ended.text.contains("exmaple.org") && ended.junit.contains(r#"errors="1""#), "{}", ended.text);
}

#[test]
fn a_run_that_ends_cut_off_is_an_error() {
    let api = api_with_widgets();
    let run = TestRun::begin(&api, &[]);
    live(&api, "fine", &[ready("True")]);
    api.inject(Fault::status(500).on("watch", "widgets"));
    api.cut_watches("widgets");
    let ended = run.end();
    assert!(ended.code == 2 && ended.text.contains("could not watch widgets.example.com"), "{}", ended.text);
}

#[test]
fn the_command_does_not_run_if_a_kind_under_test_is_forbidden() {
    let api = api_with_widgets();
    api.inject(Fault::status(403).on("list", "widgets"));
    let output = with_command(&api, &["--", "echo", "testing"]);
    assert!(output.code == 2 && output.stdout.contains("widgets.example.com: list and watch are forbidden"));
    assert!(!output.stdout.contains("testing"), "{}", output.stdout);
}

#[test]
fn a_command_that_fails_or_does_nothing_is_an_error() {
    let api = api_with_widgets();
    let output = with_command(&api, &["--", "sh", "-c", "echo testing; exit 7"]);
    assert!(output.code == 2 && output.stdout.starts_with("testing\n"), "{}", output.stdout);
    assert!(output.stdout.contains("sh failed (exit status: 7)") && output.stdout.contains("no status was written"));
}

#[test]
fn sigterm_reaches_the_command() {
    let (api, folder) = (api_with_widgets(), Scratch::new());
    let started = folder.path("started");
    let run = TestRun::begin(&api, &["--", "sh", "-c", r#"touch "$0"; exec sleep 60"#, &started]);
    until("the command", || Path::new(&started).exists());
    assert!(run.end().text.contains("SIGTERM"));
}

#[test]
fn mistakes_are_refused_before_the_tests_run() {
    let (api, folder) = (api_with_widgets(), Scratch::new());
    let nowhere = folder.path("absent/report.xml");
    for (args, cause) in [(["--report", &nowhere], "absent/report.xml"), (["--events", "misleading"], "--events")] {
        let output = with_command(&api, &[&args[..], &["--", "echo", "testing"]].concat());
        assert!(output.code == 2 && output.stdout.is_empty() && output.stderr.contains(cause), "{}", output.stderr);
    }
}

#[test]
fn a_last_write_that_the_watch_never_brings_is_still_judged() {
    let api = api_with_widgets();
    let run = TestRun::begin(&api, &["--fail-on", "misleading"]);
    live(&api, "late", &[ready("True")]);
    api.stall_watches();
    api.apply(&widget("late", ready("Yes")));
    assert_eq!(run.end().listed("findings"), ["condition-status-invalid late"]);
}

#[test]
fn the_kinds_under_test_get_their_watches_first() {
    let api = api_with_widgets();
    for number in 0..40 {
        api.apply(&crd("a.example.org", &format!("K{number}")));
    }
    let folder = Scratch::new();
    let script =
        r#"ulimit -n 80 && exec "$0" watch --kubeconfig "$1" --group example.com --ready-file "$2" --report "$3""#;
    let words = [BINARY, &api.kubeconfig(), &folder.path("ready"), &folder.path("report.json")];
    let mut process = Command::new("sh").args(["-c", script]).args(words).stdout(Stdio::null()).spawn().unwrap();
    until("the ready file", || Path::new(&folder.path("ready")).exists());
    live(&api, "fine", &[ready("False"), ready("True")]);
    assert!(Command::new("kill").arg(process.id().to_string()).status().unwrap().success());
    assert_eq!(process.wait().unwrap().code(), Some(0));
    let report = std::fs::read_to_string(folder.path("report.json")).unwrap();
    assert!(report.contains("too many kinds to watch them all"), "{report}");
}

#[test]
fn the_ready_file_of_an_earlier_run_is_removed_at_once() {
    let (api, scratch) = (api_with_widgets(), Scratch::new());
    let stale = scratch.file("ready", "");
    api.inject(Fault::status(403).on("list", "widgets"));
    assert_eq!(with_command(&api, &["--ready-file", &stale]).code, 2);
    assert!(!Path::new(&stale).exists());
}
