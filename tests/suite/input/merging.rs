//! One audit log for each API server, merged by time.

use serde_json::{Value, json};

use super::archives::{archive, member};
use super::{gzip, replay, xz, zstd};
use crate::admission::faulty_pod;
use crate::fixtures::{base, edited};
use crate::harness::{BINARY, Output, Scratch, audit_event, run};

/// The pod's restart count after each write. It falls once, and only the order of all the writes shows where.
const RESTARTS: [u32; 12] = [0, 1, 2, 3, 4, 5, 6, 2, 3, 4, 5, 6];
/// The buffer that lets late events catch up holds 12 MiB, against which a custom resource counts twice.
const OVERFLOW_BYTES: usize = 7 << 20;

/// Writes to one pod, an hour apart.
fn writes() -> Vec<String> {
    let mut lines = Vec::new();
    for (hour, restarts) in (0..).zip(RESTARTS) {
        let pod = edited(base("ready-pod"), [("status.containerStatuses[0].restartCount", json!(restarts))]);
        let time = json!(format!("2025-06-10T{:02}:00:00Z", 12 + hour));
        let event = edited(audit_event(&format!("writer-{hour}"), hour + 1, pod), [("stageTimestamp", time)]);
        lines.push(format!("{event}\n"));
    }
    lines
}

/// A last write with nothing to judge, which overflows that buffer as a long log does.
fn overflow(server: usize) -> String {
    let name = format!("bulk-{server}");
    let bulk = json!({"apiVersion": "example.com/v1", "kind": "Bulk", "metadata": {"name": name}, "data": "PADDING"});
    let changes = [("stageTimestamp", json!("2025-06-10T23:30:00Z")), ("objectRef", json!({"resource": "bulks"}))];
    format!("{}\n", edited(audit_event(&name, 100, bulk), changes)).replace("PADDING", &"x".repeat(OVERFLOW_BYTES))
}

/// The logs of three servers that took turns.
fn per_server(writes: &[String]) -> [String; 3] {
    [0, 1, 2].map(|server| writes.iter().skip(server).step_by(3).cloned().chain([overflow(server)]).collect())
}

#[track_caller]
fn assert_judged_in_order(output: &Output) {
    assert_eq!(output.rules("findings"), ["container-restart-count-decreased"], "{}", output.stderr);
    let results = output.json();
    assert_eq!(results["findings"][0]["writer"], "writer-7");
    assert_eq!(results["summary"]["checked"], RESTARTS.len());
    assert_eq!(output.code, 1);
}

#[test]
fn logs_are_merged_however_they_are_named_rotated_and_compressed() {
    let [first, second, third] = per_server(&writes());
    let (rotated, current) = third.split_at(third.find('\n').unwrap() + 1);
    let scratch = Scratch::new();
    let files = [
        scratch.file("logs/n3/audit.log", current),
        scratch.file("logs/n2/audit.log.zst", zstd(second)),
        scratch.file("logs/n3/audit.log.1.xz", xz(rotated)),
        scratch.file("logs/n1/audit.log", first),
    ];
    let by_name = run(&["replay", "-o", "json", &files[0], &files[1], &files[2], &files[3]]);
    assert_judged_in_order(&by_name);
    assert_eq!(by_name.json()["findings"][0]["source"], json!({"file": files[1], "line": 3}));
    assert_judged_in_order(&run(&["replay", "-o", "json", &scratch.path("logs")]));
}

#[test]
fn logs_are_merged_within_an_archive_and_within_a_must_gather_of_logs_alone() {
    let logs = per_server(&writes()).map(gzip);
    let tar = |name: fn(usize) -> String| archive(&[2, 0, 1].map(|server| member(&name(server), &logs[server])));
    assert_judged_in_order(&replay(tar(|server| format!("master-{server}.log.gz"))));

    let name = |server| format!("gather/image/audit_logs/kube-apiserver/n{server}-audit.log.gz");
    let scratch = Scratch::new();
    scratch.file("gather/timestamp", "2025-06-11");
    scratch.file("gather/must-gather.logs", "done");
    for (server, log) in logs.iter().enumerate() {
        scratch.file(&name(server), log);
    }
    for path in [scratch.path("gather"), scratch.file("gather.tar", tar(name))] {
        let output = run(&["replay", "-o", "json", &path]);
        assert_judged_in_order(&output);
        assert!(!output.stderr.contains("separately"), "{}", output.stderr);
    }
    let piped = replay(tar(name));
    assert!(piped.code == 2 && piped.stderr.contains("name its file"), "{}", piped.stderr);
}

#[test]
fn get_and_timeline_show_of_several_logs_what_they_show_of_one() {
    let writes = writes();
    let scratch = Scratch::new();
    let whole = scratch.file("whole.log", writes.concat() + &overflow(0) + &overflow(1) + &overflow(2));
    for (server, log) in per_server(&writes).iter().enumerate() {
        scratch.file(&format!("logs/n{server}-audit.log"), log);
    }
    for command in [&["get", "-o", "json", "-f"][..], &["timeline", "pod/web", "-f"]] {
        let of_one = run(&[command, &[&whole]].concat());
        let of_several = run(&[command, &[&scratch.path("logs")]].concat());
        assert_eq!((of_several.code, of_several.stdout), (0, of_one.stdout));
    }
}

#[test]
fn a_timeline_ends_with_the_dump_that_was_named_after_the_log() {
    let scratch = Scratch::new();
    let event = audit_event("kubelet", 1, base("ready-pod"));
    let saved = edited(faulty_pod(), [("metadata.resourceVersion", json!("2"))]);
    let in_one_file = run(&["timeline", "pod/web", "-f", &scratch.file("both", format!("{event}\n{saved}\n"))]);
    let log = scratch.file("audit.log", event.to_string());
    let in_two = run(&["timeline", "pod/web", "-f", &log, "-f", &scratch.file("pod.json", saved.to_string())]);
    assert!(in_one_file.stdout.contains("Succeeded"), "{}", in_one_file.stdout);
    assert_eq!(in_two.stdout, in_one_file.stdout);
}

#[test]
fn logs_that_were_joined_end_to_end_are_pointed_out() {
    let output = replay(per_server(&writes()).concat());
    assert!(output.stderr.contains("give each as a file of its own"), "{}", output.stderr);
}

#[test]
fn events_that_outgrow_memory_wait_on_disk_or_are_not_judged_at_all() {
    const WRITES: u32 = 40;
    let mut rng = fastrand::Rng::with_seed(1);
    let incompressible: String = std::iter::repeat_with(|| rng.alphanumeric()).take(1 << 20).collect();
    let mut logs = [String::new(), String::new()];
    for revision in 0..WRITES {
        let time = json!(format!("2025-06-10T12:{revision:02}:00Z"));
        let changes = [("stageTimestamp", time), ("user.groups", json!(["PADDING"]))];
        let line = edited(audit_event("kubelet", revision + 1, base("ready-pod")), changes).to_string() + "\n";
        logs[revision as usize % 2] += &line.replace("PADDING", &incompressible);
    }
    let scratch = Scratch::new();
    let files = [scratch.file("n1.log", &logs[0]), scratch.file("n2.log", &logs[1])];
    let replay_with = |temporary: &str| {
        let mut command = std::process::Command::new(BINARY);
        let output = command.args(["replay", "-o", "json"]).args(&files).env("TMPDIR", temporary).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    assert_eq!(replay_with(&scratch.path(""))["summary"]["checked"], WRITES);
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), files.len());

    let results = replay_with(&scratch.path("absent"));
    assert_eq!(results["summary"]["checked"], 0);
    assert!(results["errors"][0]["message"].as_str().unwrap().contains("set TMPDIR"), "{results}");
}
