//! Outputs that fail or are cut short. No result is lost, and none turns into a pass.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::fixtures::{base, edited};
use crate::harness::{BINARY, Scratch, run, status_write};
use crate::support::api_server::ApiServer;

fn pod(name: &str, phase: &str) -> Value {
    edited(
        base("ready-pod"),
        [("metadata", json!({"name": name, "namespace": "shop"})), ("status.phase", json!(phase))],
    )
}

fn lines(values: impl IntoIterator<Item = Value>) -> String {
    Vec::from_iter(values.into_iter().map(|value| value.to_string())).join("\n")
}

#[test]
fn the_exit_code_tells_of_the_whole_input_though_nobody_reads_the_output() {
    let scratch = Scratch::new();
    let write = |phase| status_write("kubelet", &pod("web", "Running"), &pod("web", phase));
    for (last, code) in [("Resting", 1), ("Running", 0)] {
        let file = scratch.file("reviews", lines(std::iter::repeat_n("Unknown", 300).chain([last]).map(write)));
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = Command::new(BINARY).args(["replay", &file]).stdout(writer).status().unwrap();
        assert_eq!(status.code(), Some(code));
    }
}

#[test]
fn a_baseline_that_cannot_be_written_stays_whole_even_behind_a_link() {
    let scratch = Scratch::new();
    let pods = scratch.file("pods", lines((0..100).map(|index| pod(&format!("web-{index}"), "Resting"))));
    let (file, link) = (scratch.file("baseline", "as it was"), scratch.path("link"));
    std::os::unix::fs::symlink(&file, &link).unwrap();

    let on_full_disk = r#"trap "" XFSZ; ulimit -f 1; exec "$@""#;
    let mut command = Command::new("sh");
    command.args(["-c", on_full_disk, "-", BINARY, "replay", &pods, "--write-baseline", &link]);
    assert_eq!(command.stdout(Stdio::null()).output().unwrap().status.code(), Some(2));
    assert_eq!(std::fs::read_to_string(file).unwrap(), "as it was");
}

#[test]
fn a_baseline_is_read_back_whatever_its_size_and_names() {
    let scratch = Scratch::new();
    let odd = ["\u{7f}", "\u{85}", "\u{2028}", "\u{feff}", "\u{ffff}", "a: b #c", "\"\\", "😀"].map(str::to_owned);
    let long = (0..500).map(|index| format!("{index}-{}", "x".repeat(10_000)));
    let pods = scratch.file("pods", lines(odd.into_iter().chain(long).map(|name| pod(&name, "Resting"))));
    let baseline = scratch.path("baseline");
    assert_eq!(run(&["replay", &pods, "--write-baseline", &baseline]).code, 0);
    assert!(std::fs::metadata(&baseline).unwrap().len() > 4 << 20);
    let output = run(&["replay", &pods, "--baseline", &baseline]);
    assert_eq!(output.code, 0, "{}", output.stderr);
}

#[test]
fn a_report_that_cannot_be_written_costs_no_other() {
    let (api, scratch) = (ApiServer::start(), Scratch::new());
    let reports = ["--report", "/dev/full", "--report", &scratch.path("report.json")];
    let output = run(&[&["watch", "--kubeconfig", &api.kubeconfig()], &reports[..], &["--", "true"]].concat());
    assert!(output.code == 2 && output.stderr.contains("cannot write the report /dev/full"), "{}", output.stderr);
    assert!(output.stdout.contains("0 contradictions"), "{}", output.stdout);
    assert!(std::fs::read_to_string(scratch.path("report.json")).unwrap().contains("findings"));
}
