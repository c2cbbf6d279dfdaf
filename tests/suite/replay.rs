//! `replay` and `get -f`: what they read, when they judge it, and what they print.

use std::process::Command;

use serde_json::{Value, json};

use crate::admission::{RULE, faulty_pod, faulty_write};
use crate::fixtures::{base, edited};
use crate::harness::{BINARY, NOON, Scratch, pipe, run, status_write};
use crate::support::{case, case_path};

const YAML: &str = "\
# saved by hand
apiVersion: v1
kind: ConfigMap
---
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {version: 2}}
spec:
  nodeName: n1
  containers: [{name: app, env: [{name: PASSWORD, value: hunter2}]}]
status:
  containerStatuses:
  - name: app
    state: {running: {startedAt: 2025-06-10T11:00:00Z}}
  phase: Succeeded
";

fn lines_of(results: &Value, list: &str) -> Vec<u64> {
    results[list].as_array().unwrap().iter().map(|it| it["source"]["line"].as_u64().unwrap()).collect()
}

#[test]
fn every_form_of_the_same_object_gives_the_same_finding_on_its_own_line() {
    let (pod, ready) = (faulty_pod(), base("ready-pod"));
    let pretty = |value: Value| format!("{value:#}");
    let untyped = edited(pod.clone(), [("kind", Value::Null), ("apiVersion", Value::Null)]);
    let utf16 = |text: String| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for text in [
        pretty(pod.clone()),
        pretty(json!([ready, pod])),
        pretty(json!({"apiVersion": "v1", "kind": "List", "items": [ready, pod]})),
        pretty(json!({"apiVersion": "v1", "kind": "PodList", "items": [untyped]})),
        pretty(json!({"type": "MODIFIED", "object": pod})),
        pretty(faulty_write("operator")),
        pretty(ready.clone()) + &pretty(pod.clone()),
        format!("{ready}\n\n{pod}\n"),
        YAML.to_owned(),
    ] {
        let line = text.lines().position(|line| line.contains("Succeeded")).unwrap() as u64 + 1;
        let windows = text.replace('\n', "\r\n");
        for bytes in [text.clone().into_bytes(), format!("\u{feff}{windows}").into_bytes(), utf16(windows)] {
            let output = pipe(&["replay", "-", "-o", "json"], bytes);
            assert_eq!(
                (output.code, output.rules("findings"), lines_of(&output.json(), "findings")),
                (1, vec![RULE.to_owned()], vec![line]),
                "{text}"
            );
        }
    }
}

#[test]
fn json_holds_the_documented_fields() {
    let scratch = Scratch::new();
    let file = scratch.file("reviews.jsonl", format!("\n{}\n", faulty_write("system:node:n1")));
    let finding = json!({
        "rule": RULE, "class": "contradiction",
        "object": {"apiVersion": "v1", "kind": "Pod", "namespace": "shop", "name": "web", "uid": "u1"},
        "path": "status.phase", "reported": "Succeeded", "derived": "Running",
        "message": "phase is Succeeded but should be Running: container app is still running",
        "writer": "system:node:n1", "source": {"file": file, "line": 2},
    });
    let expected = json!({"findings": [finding], "unconfirmed": [], "summary": {"checked": 1, "skipped": 0}});
    assert_eq!(run(&["replay", &file, "-o", "json"]).json(), expected);
}

#[test]
fn text_reads_like_a_diagnostic() {
    let expected = "\
contradiction[pod-terminal-with-running-container]: Pod web
  --> <stdin>:15
  field     status.phase
  reported  Succeeded
  derived   Running
  why       phase is Succeeded but should be Running: container app is still running
  impact    The scheduler and quota give the pod's resources away, and its controller starts a
            replacement beside it.

1 contradiction, 0 misleading (1 record checked, 1 skipped)
For causes and what to do: statuslint explain pod-terminal-with-running-container
";
    assert_eq!(pipe(&["replay", "-"], YAML).stdout, expected);
}

#[test]
fn colour_can_be_forced_and_no_color_outranks_that() {
    let has_colour = |no_color: &str| {
        let mut command = Command::new(BINARY);
        command.args(["replay", &case_path("init-failed")]).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        command.output().unwrap().stdout.contains(&0x1b)
    };
    assert_eq!((has_colour(""), has_colour("1")), (true, false));
}

#[test]
fn the_exit_code_follows_fail_on() {
    let (contradiction, misleading) = (faulty_pod().to_string(), case("init-failed").to_string());
    for (fail_on, codes) in [("contradiction", [1, 0]), ("misleading", [1, 1]), ("never", [0, 0])] {
        assert_eq!(
            [&contradiction, &misleading].map(|input| pipe(&["replay", "-", "--fail-on", fail_on], input).code),
            codes
        );
    }
}

#[test]
fn bad_input_is_named_and_the_rest_is_still_judged() {
    let scratch = Scratch::new();
    let mistyped = edited(faulty_pod(), [("status.containerStatuses[0].ready", json!("hunter2"))]);
    scratch.file("in/a.jsonl", format!("{{\"kind\":\n{mistyped}\n{{\"a\": 1}}\n{}\n", faulty_pod()));
    scratch.file("in/deep/b.yaml", format!("secret: hunter2\n  oops: 1\n---\n{YAML}"));
    scratch.file("in/empty.json", "");
    scratch.file("in/notes.txt", "not input");
    scratch.file("in/.hidden/c.json", "not input");
    let packed = scratch.file("log.gz", b"\x1f\x8b\x08");

    let output = run(&["replay", &scratch.path("in"), &scratch.path("absent.json"), &packed, "-o", "json"]);

    assert_eq!((output.code, output.rules("findings").len()), (2, 2));
    let expected = [
        "a.jsonl:1: invalid JSON",
        "a.jsonl:2: status.containerStatuses[0].ready: invalid type: a string, expected a boolean",
        "a.jsonl:3: kind: missing",
        "b.yaml:2: ",
        "empty.json: is empty",
        "absent.json: cannot read",
        "log.gz: cannot read",
        "left out 1 file",
    ];
    assert_eq!(output.stderr.lines().count(), expected.len(), "{}", output.stderr);
    assert!(output.stderr.lines().zip(expected).all(|(line, part)| line.contains(part)), "{}", output.stderr);
    assert!(!(output.stdout + &output.stderr).contains("hunter2"));
}

#[test]
fn files_are_judged_at_their_newest_timestamp_and_stdin_by_the_clock() {
    let scratch = Scratch::new();
    let counts = |output: crate::harness::Output| (output.rules("findings").len(), output.rules("unconfirmed").len());
    let replay = |more: &[&str]| counts(run(&[&["replay", "-o", "json"], more].concat()));
    let other = |name, key| scratch.file(name, edited(base("widget"), [(key, json!(NOON))]).to_string());
    let pod = scratch.file("pod.json", base("half-done-pod").to_string());

    assert_eq!(replay(&[&pod]), (0, 1));
    assert_eq!(replay(&[&pod, &other("deleting.json", "metadata.deletionTimestamp")]), (0, 1));
    assert_eq!(replay(&[&pod, &other("later.json", "metadata.creationTimestamp")]), (1, 0));
    assert_eq!(replay(&[&pod, "--now", "2025-06-10T11:01:03Z"]), (0, 1));
    assert_eq!(replay(&[&pod, "--now", "2025-06-10T13:01:04+02:00"]), (1, 0));
    assert_eq!(replay(&[&pod, "--now", "now"]), (1, 0));
    assert_eq!(counts(pipe(&["replay", "-", "-o", "json"], base("half-done-pod").to_string())), (1, 0));
}

#[test]
fn an_unknown_age_is_unconfirmed_and_says_what_would_settle_it() {
    let saved = case_path("statefulset-created-not-ready");
    let output = run(&["replay", &saved, "--now", "2099-01-01T00:00:00Z", "--fail-on", "misleading"]);
    assert_eq!(output.code, 0);
    assert!(
        output.stdout.contains("--show-managed-fields") && output.stdout.contains("no findings, 1 unconfirmed"),
        "{}",
        output.stdout
    );
    assert_eq!(run(&["replay", &saved, "--grace", "0s", "--fail-on", "misleading"]).code, 1);
}

#[test]
fn get_lists_items_in_input_order_with_shown_for_pods() {
    let list = json!({"kind": "List", "items": [case("statefulset-created-not-ready"), case("init-failed.review")]});
    let items = pipe(&["get", "-f", "-", "-o", "json"], list.to_string()).json()["items"].take();
    assert_eq!(
        [&items[0]["kind"], &items[0]["state"], &items[1]["name"], &items[1]["status"]],
        ["StatefulSet", "NotReady", "init-failed", "InitContainerFailed"]
    );
    assert_eq!(
        [&items[0]["shown"], &items[1]["shown"]],
        [&Value::Null, &json!({"ready": "0/2", "status": "Init:Error", "restarts": 0})]
    );
}

#[test]
fn text_from_objects_cannot_drive_the_terminal() {
    let hostile = json!("x\u{1b}]0;owned\u{7}\r\nforged");
    let pod = edited(faulty_pod(), ["metadata.name", "status.phase"].map(|path| (path, hostile.clone())));
    for command in [&["replay", "-"][..], &["get", "-f", "-"]] {
        let printed = pipe(command, pod.to_string()).stdout;
        assert!(printed.contains(r"x\u{1b}]0;owned\u{7}\r\nforged") && !printed.contains("\nforged"), "{printed}");
    }
}

#[test]
fn a_misspelt_kind_does_not_pass_in_silence() {
    let output = pipe(&["replay", "-"], edited(faulty_pod(), [("kind", json!("pod"))]).to_string());
    assert!(output.code == 2 && output.stderr.starts_with("note: skipped kinds that have no rules: pod (v1)\n"));
}

#[test]
fn a_mapped_path_that_no_object_has_is_named_whatever_form_the_input_has() {
    let scratch = Scratch::new();
    let mapping = "{group: example.com, kinds: [Widget], inequalities: [status.usde <= status.size]}";
    let config = scratch.file("config.yaml", format!("version: 1\nmappings: [{mapping}]"));
    let widget = |name: &str, status: Value| json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name}, "status": status});
    let widgets = [widget("a", json!({"used": 1})), widget("b", json!({"size": 1}))];
    let forms: [fn(&Value) -> Value; 3] = [
        Value::clone,
        |widget| json!({"type": "ADDED", "object": widget}),
        |widget| status_write("operator", widget, widget),
    ];
    for form in forms {
        let input = format!("{}\n{}\n", form(&widgets[0]), form(&widgets[1]));
        for command in [["replay", "--config", &config, "-"].as_slice(), &["get", "--config", &config, "-f", "-"]] {
            let stderr = pipe(command, &input).stderr;
            assert_eq!(stderr.matches("names status.usde, which no object").count(), 1, "{input}{stderr}");
        }
    }
}

#[test]
fn a_saved_api_error_is_not_a_clean_result() {
    let refusal =
        json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 403, "message": "forbidden"});
    let output = pipe(&["replay", "-"], refusal.to_string());
    assert!(output.code == 2 && output.stderr.contains("code 403, message \"forbidden\""), "{}", output.stderr);
    assert!(output.stdout.starts_with("nothing was judged"), "{}", output.stdout);
}

#[test]
fn json_escapes_what_a_terminal_would_act_on_and_loses_nothing() {
    let name = "x\u{9b}31m\u{7f}\u{202e}";
    let pod = edited(faulty_pod(), [("metadata.name", json!(name))]).to_string();
    for (command, pointer) in
        [(&["replay", "-"][..], "/findings/0/object/name"), (&["get", "-f", "-"], "/items/0/name")]
    {
        let output = pipe(&[command, &["-o", "json"]].concat(), &pod);
        assert!(output.stdout.is_ascii());
        assert_eq!(output.json().pointer(pointer).unwrap(), name);
    }
}

#[test]
fn a_later_now_is_suggested_for_saved_objects_only() {
    let young = ["--now", "2026-12-25T09:41:10Z"];
    let suggests = |name| run(&[&["replay", &case_path(name)], &young[..]].concat()).stdout.contains("--now");
    assert_eq!([suggests("completed-beside-running"), suggests("completed-beside-running.review")], [true, false]);
}
