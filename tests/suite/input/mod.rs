//! Input as people bring it: its forms, their mistakes, and the limits.

pub mod archives;
mod compression;
mod dumps;
pub mod exports;
mod kindless;
mod layouts;
mod merging;
mod yaml;

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::admission::{RULE, faulty_pod, faulty_write};
use crate::fixtures::{base, edited};
use crate::harness::{BINARY, NOON, Output, Scratch, audit_event, pipe, run};

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn xz(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    liblzma::encode_all(bytes.as_ref(), 0).unwrap()
}

fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 1).unwrap()
}

/// These files as a folder, and as archives that hold them in the order given and in the opposite one.
fn as_folder_and_archives(scratch: &Scratch, files: &[(&str, String)]) -> [String; 3] {
    let mut members = Vec::new();
    for (name, content) in files {
        scratch.file(&format!("unpacked/{name}"), content);
        members.push(archives::member(name, content));
    }
    let forwards = scratch.file("forwards.tar", archives::archive(&members));
    members.reverse();
    [scratch.path("unpacked"), forwards, scratch.file("backwards.tar", archives::archive(&members))]
}

/// An object as a Go client saves it.
fn without_type(object: Value) -> Value {
    edited(object, [("kind", Value::Null), ("apiVersion", Value::Null)])
}

/// The items of `get -f PATH`, which must read it all.
#[track_caller]
fn listed(path: &str) -> Vec<Value> {
    let output = run(&["get", "-f", path, "-o", "json"]);
    assert_eq!(output.code, 0, "{path}: {}", output.stderr);
    output.json()["items"].as_array().unwrap().clone()
}

/// The kinds of those items, sorted.
#[track_caller]
fn listed_kinds(path: &str) -> Vec<String> {
    let mut kinds = Vec::from_iter(listed(path).iter().map(|item| item["kind"].as_str().unwrap().to_owned()));
    kinds.sort();
    kinds
}

fn replay(input: impl AsRef<[u8]>) -> Output {
    pipe(&["replay", "-", "-o", "json"], input)
}

/// The faults in tests/data/dumps.
const POD_RULE: &str = "pod-terminal-but-ready";
const OWNER_RULE: &str = "owner-count-overstated";

/// The path of a file or folder in tests/data/dumps.
pub fn sample(name: &str) -> String {
    crate::support::project("tests/data/dumps").join(name).display().to_string()
}

fn sample_text(name: &str) -> String {
    std::fs::read_to_string(sample(name)).unwrap()
}

/// Exit code 1, no errors, and this one finding.
#[track_caller]
fn assert_finds(output: &Output, rule: &str) {
    assert_eq!((output.code, output.rules("findings")), (1, vec![rule.to_owned()]), "{}", output.stderr);
}

fn named(pod: Value, name: &str) -> Value {
    edited(pod, ["metadata.name", "metadata.uid"].map(|path| (path, json!(name))))
}

const YAML_POD: &str = "\
apiVersion: v1
kind: Pod
metadata:
  name: NAME
spec: {nodeName: n1, containers: [{name: app}]}
status:
  conditions:
  - {type: PodScheduled, status: True, lastTransitionTime: 2025-06-10T11:00:00Z} # unquoted
  containerStatuses:
  - name: app
    state: {running: {}}
  phase: PHASE
";

fn yaml_pod(name: &str, phase: &str) -> String {
    YAML_POD.replace("NAME", name).replace("PHASE", phase)
}

#[test]
fn every_form_gives_the_same_finding_in_every_encoding() {
    let (review, pod, event) = (faulty_write("operator"), faulty_pod(), audit_event("operator", 1, faulty_pod()));
    let untyped = |value: &Value| edited(value.clone(), [("kind", Value::Null), ("apiVersion", Value::Null)]);
    for text in [
        edited(review.clone(), [("apiVersion", json!("admission.k8s.io/v1beta1"))]).to_string(),
        untyped(&review).to_string(),
        review["request"].to_string(),
        event.to_string(),
        json!({"apiVersion": "audit.k8s.io/v1", "kind": "EventList", "items": [untyped(&event)]}).to_string(),
        json!({"apiVersion": "v1", "kind": "PodList", "items": [untyped(&pod)]}).to_string(),
        json!({"items": [[pod]]}).to_string(),
        format!("{}{pod}", named(base("ready-pod"), "other")),
        format!("# saved on Monday\n{pod:#}\n"),
        format!("# one\n{}\n# two\n{pod}\n", named(base("ready-pod"), "other")),
        format!("---\n# nothing\n---\n{}...\n---\n", yaml_pod("web", "Succeeded")),
        format!("{}{}", yaml_pod("other", "Running"), yaml_pod("web", "Succeeded")),
        format!("{}...\n\u{feff}{}", yaml_pod("other", "Running"), yaml_pod("web", "Succeeded")),
        format!("$ kubectl get pod web -o yaml\n{}", yaml_pod("web", "Succeeded").replace("  ", "\u{a0}\u{a0}")),
        yaml_pod("web", "Succeeded").replace("apiVersion: v1\n", "").replace("  phase", "  ...\n  phase"),
        yaml_pod("web\n  labels: {commit: 12345e678, hash: 0xfedcba9876543210fedcba98}", "Succeeded"),
        yaml_pod(&format!("&name web\n  finalizers: [{}]", "*name, ".repeat(500)), "Succeeded"),
        format!("{pod:#}\n==== START logs for web ====\nlistening\n==== END logs for web ====\n"),
        format!("\"status\": {:#},\n}}", pod["status"]),
        untyped(&event).to_string(),
        format!("```yaml\n{}```\n", yaml_pod("web", "Succeeded")),
    ] {
        let windows = text.replace('\n', "\r\n");
        let utf16 =
            |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{windows}").encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        let (head, tail) = text.split_at(text.len() / 2);
        for bytes in [
            text.clone().into_bytes(),
            format!("\u{feff}{windows}").into_bytes(),
            utf16(u16::to_be_bytes),
            gzip(utf16(u16::to_le_bytes)),
            [gzip(head), gzip(tail)].concat(),
        ] {
            let output = replay(&bytes);
            assert_eq!((output.code, output.rules("findings")), (1, vec![RULE.to_owned()]), "{}{text}", output.stderr);
            assert_eq!(pipe(&["get", "-f", "-"], &bytes).code, 0, "{text}");
        }
    }
}

#[test]
fn lines_that_only_start_like_audit_events_are_not_taken_for_whole_ones() {
    let log = sample_text("audit-plain.jsonl");
    assert_finds(&replay(log.replace('\n', "") + "\n"), POD_RULE);
    let output = replay(log.replacen("}\n", "\n", 1));
    assert_eq!((output.code, output.rules("findings")), (2, vec![POD_RULE.to_owned()]));
    assert!(output.stderr.contains("<stdin>:1: invalid JSON"), "{}", output.stderr);
}

#[test]
fn lines_that_only_start_like_reviews_are_not_taken_for_whole_ones() {
    let review = faulty_write("operator").to_string();
    for (text, found, errors) in
        [(format!("{review}{review}\n"), 2, 0), (format!("{}\n{review}\n", &review[..review.len() - 1]), 1, 1)]
    {
        let output = replay(&text);
        assert_eq!((output.rules("findings").len(), output.stderr.matches("cut short").count()), (found, errors));
        assert_eq!(pipe(&["get", "-f", "-", "-o", "json"], &text).json()["items"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_folder_is_read_by_content_and_its_logs_are_left_alone() {
    let scratch = Scratch::new();
    let list = |kind: &str, item: Value| format!("{:#}", json!({"apiVersion": "v1", "kind": kind, "items": [item]}));
    scratch.file("dump/nodes.json", list("NodeList", base("node")));
    scratch.file("dump/shop/pods.json", list("PodList", faulty_pod()));
    scratch.file("dump/shop/events.json", list("EventList", json!({"metadata": {"name": "e"}, "type": "Normal"})));
    scratch.file("dump/shop/web/logs.txt", format!("{}\nlistening\n", base("widget")));
    scratch.file("dump/README", "# Notes\nIt began with\nkind: Pod\n");
    scratch.file("dump/pasted.txt", yaml_pod("pasted", "Succeeded"));
    scratch.file("dump/audit.log.1.gz", gzip(faulty_write("operator").to_string()));
    scratch.file("dump/watch", format!("type: ADDED\nobject: {}", faulty_pod()));
    let output = run(&["replay", &scratch.path("dump"), "-o", "json"]);
    assert_eq!((output.code, output.rules("findings").len()), (1, 4));
    assert!(
        output.stderr.starts_with("note: left out 1 file") && output.stderr.ends_with("README\n"),
        "{}",
        output.stderr
    );
}

#[test]
fn watch_events_are_judged_as_they_arrive_and_against_the_version_before() {
    let mut command = Command::new(BINARY);
    let mut child = command.args(["replay", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let restarted = edited(base("ready-pod"), [("status.containerStatuses[0].restartCount", json!(2))]);
    for (event, object) in [("ADDED", restarted), ("BOOKMARK", json!({})), ("MODIFIED", base("ready-pod"))] {
        writeln!(input, "{:#}", json!({"type": event, "object": object})).unwrap();
    }
    let (sender, lines) = std::sync::mpsc::channel();
    std::thread::spawn(move || BufReader::new(output).lines().for_each(|line| drop(sender.send(line.unwrap()))));
    // The pipe is still open.
    let first = lines.recv_timeout(std::time::Duration::from_secs(60));
    drop(input);
    assert_eq!(first.unwrap(), "contradiction[container-restart-count-decreased]: Pod shop/web");
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn what_is_not_input_says_what_to_run_instead_and_is_never_clean() {
    let manifest = edited(base("deployment"), [("status", Value::Null)]).to_string();
    for (input, said) in [
        (&b""[..], "is empty; if it came from kubectl"),
        (b"# only this\n---\n", "is empty"),
        (
            b"NAME   READY   STATUS    RESTARTS   AGE\nweb    1/1     Running   0          5m\n",
            "is a table from `kubectl get`",
        ),
        (
            b"$ kubectl describe pod web\nName:         web\nNamespace:    shop\nStatus:       Running\n",
            "output of `kubectl describe`",
        ),
        (b"No resources found in shop namespace.\n", "a complaint from kubectl"),
        (b"2025-06-10T11:00:00Z AUDIT: id=\"1\" stage=\"ResponseComplete\"\n", "--audit-log-format=json"),
        (b"BZh61AY&SY", "pipe `bzip2 -dc`"),
        (b"PK\x03\x04\x14\0", "unpack it and give the folder"),
        (b"\x7fELF\x02\x01\x01\0\0", "is binary"),
        (br#"{"apiVersion": "v1", "kind": "List", "items": []}"#, "try `kubectl get pods"),
    ] {
        for command in [&["replay", "-"][..], &["get", "-f", "-"]] {
            let output = pipe(command, input);
            assert!(output.code == 2 && output.stderr.contains(said), "{said}: {}", output.stderr);
        }
    }
    assert!(replay(&manifest).code == 2 && replay(&manifest).stderr.contains("nothing to judge"));
    assert_eq!(pipe(&["get", "-f", "-"], &manifest).code, 2);
}

#[test]
fn a_closed_pipe_ends_quietly_even_if_the_input_never_would() {
    let mut command = Command::new(BINARY);
    command.args(["replay", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let (mut input, line) = (child.stdin.take().unwrap(), format!("{}\n", faulty_write("operator")));
    assert!((0..100_000).any(|_| input.write_all(line.as_bytes()).is_err()));
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), vec![]));
}

/// Each is too large to be read whole, and has a fault in its first and its last pod.
#[test]
fn large_lists_are_read_item_by_item_with_true_lines() {
    const PODS: usize = 300;
    let is_faulty = |index| index == 0 || index == PODS - 1;
    let padding = "x".repeat(10_000);
    let pod = |index| {
        let pod = named(if is_faulty(index) { faulty_pod() } else { base("ready-pod") }, &format!("p{index}"));
        edited(pod, [("metadata.annotations", json!({"padding": padding}))])
    };
    let pods: Vec<_> = (0..PODS).map(pod).collect();
    let untyped: Vec<_> =
        pods.iter().map(|it| edited(it.clone(), [("kind", Value::Null), ("apiVersion", Value::Null)])).collect();
    let items = |indent: &str| {
        let item = |index| {
            yaml_pod(&format!("p{index}"), if is_faulty(index) { "Succeeded" } else { "Running" })
                + &format!("padding: |\n  - {padding}\n\n")
        };
        let indented = |text: String| format!("{indent}- {}", text.trim_end().replace('\n', &format!("\n{indent}  ")));
        (0..PODS).map(|index| indented(item(index)) + "\n\n# next\n").collect::<String>()
    };
    for text in [
        format!("{:#}", json!({"apiVersion": "v1", "items": pods, "kind": "List"})),
        format!(r#"{{"kind":"PodList","apiVersion":"v1","metadata":{{}},"items":{}}}"#, json!(untyped)),
        json!(pods).to_string(),
        pods.iter().map(Value::to_string).collect(),
        format!("apiVersion: v1\nitems:\n{}kind: List\nmetadata:\n  resourceVersion: \"\"\n", items("")),
        format!("---\nkind: List\nitems: # all\n{}---\n", items("  ")).replace('\n', "\r\n"),
        format!("apiVersion: v1\nitems:\n{}kind: PodList\n", items("").replace("apiVersion: v1\n  kind: Pod\n  ", "")),
        items(""),
    ] {
        let output = replay(&text);
        let results = output.json();
        let lines: Vec<_> = results["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["source"]["line"].as_u64().unwrap() as usize)
            .collect();
        let expected: Vec<_> =
            text.match_indices("Succeeded").map(|(at, _)| text[..at].matches('\n').count() + 1).collect();
        assert_eq!(
            (output.stderr.as_str(), &results["summary"]["checked"], lines),
            ("", &json!(PODS), expected),
            "{}",
            &text[..60]
        );

        let cut = replay(&text[..text.len() - 15_000]);
        assert!(cut.json()["summary"]["checked"].as_u64().unwrap() >= PODS as u64 - 2, "{}", &text[..60]);
    }
}

#[test]
fn a_broken_item_of_a_list_of_any_size_costs_only_itself() {
    for count in [4, 4000] {
        let pods: Vec<_> = (0..count).map(|index| named(base("ready-pod"), &format!("p{index}"))).collect();
        let json = format!("{:#}", json!({"apiVersion": "v1", "items": pods, "kind": "List"}));
        let item = |index| {
            format!("- {}# {}\n", yaml_pod(&format!("p{index}"), "Running").replace('\n', "\n  "), "x".repeat(400))
        };
        let yaml = format!("apiVersion: v1\nitems:\n{}kind: List\n", (0..count).map(item).collect::<String>());
        for text in [json.replacen("\"p1\",", "\"p1,", 1), yaml.replacen("name: p1\n", "name: p1\noops\n", 1)] {
            let results = replay(&text).json();
            let line = text[..text.find("p1").unwrap()].lines().count() as u64;
            assert_eq!(
                (&results["summary"]["checked"], results["errors"].as_array().unwrap().len()),
                (&json!(count - 1), 1),
                "{}",
                results["errors"]
            );
            assert!(
                (line..line + 3).contains(&results["errors"][0]["source"]["line"].as_u64().unwrap()),
                "{}",
                results["errors"]
            );
        }
    }
    let compact = json!([base("ready-pod"), "?", base("ready-pod")]).to_string().replace("\"?\"", "?!{");
    assert!(replay(compact).stderr.contains("the rest of this list was not read"));
}

#[test]
fn a_record_past_a_limit_is_refused_and_the_next_is_still_judged() {
    let laughs: String = (1..12)
        .map(|level| format!("l{level}: &l{level} [{}]\n", vec![format!("*l{}", level - 1); 9].join(",")))
        .collect();
    let deep = format!(
        r#"{{"apiVersion":"example.com/v1","kind":"Widget","status":{}1{}}}"#,
        "[".repeat(5000),
        "]".repeat(5000)
    );
    let next_json = format!("\n{}\n", faulty_pod());
    let next_yaml = format!("\n---\n{}", yaml_pod("web", "Succeeded"));
    let huge =
        [gzip(r#"{"padding":""#), gzip("x".repeat(1 << 20)).repeat(70), gzip(format!("\"}}{next_json}"))].concat();
    for (input, said) in [
        (huge, "<stdin>:1: the record that starts here is larger than 64 MiB"),
        (format!("l0: &l0 lol\n{laughs}{next_yaml}").into_bytes(), "aliases"),
        (format!("a: {}{next_yaml}", "[".repeat(5000)).into_bytes(), "nested more than 64 levels"),
        (format!("{deep}{next_json}").into_bytes(), "nested more than 128 levels"),
        (format!("{}{}{next_json}", "[".repeat(50), "]".repeat(50)).into_bytes(), "lists are nested too deeply"),
    ] {
        let output = replay(input);
        assert!(output.code == 2 && output.stderr.contains(said), "{said}: {}", output.stderr);
        assert_eq!(output.rules("findings"), [RULE], "{said}");
    }
}

#[test]
fn two_moments_of_one_cluster_are_not_compared_with_each_other() {
    let scratch = Scratch::new();
    let owner = json!([{"kind": "ReplicaSet", "name": "web", "uid": "u1", "controller": true}]);
    let pod = |name| edited(base(name), [("metadata.ownerReferences", owner.clone())]);
    let set = |ready| {
        edited(
            base("replicaset"),
            ["status.readyReplicas", "status.availableReplicas"].map(|path| (path, json!(ready))),
        )
    };
    let file = |name, objects: &[Value]| scratch.file(name, json!(objects).to_string());
    let rules = |files: &[String]| {
        let paths = files.iter().map(String::as_str);
        run(&["replay", "-o", "json", "--now", NOON].into_iter().chain(paths).collect::<Vec<_>>()).rules("findings")
    };
    let (before, after) = ([set(3), pod("ready-pod")], [set(2), pod("crashing-pod")]);
    assert_eq!(rules(&[file("before", &before), file("after", &after)]), [""; 0]);
    assert_eq!(rules(&[file("both", &[before.clone(), after.clone()].concat())]), [""; 0]);
    assert_eq!(rules(&[file("set", &before[..1]), file("pod", &after[1..])]), ["owner-count-overstated"]);
}
