//! `-o markdown`.

use serde_json::json;

use crate::harness::{NOON, pipe};
use crate::support::api_server::ApiServer;
use crate::support::case;
use crate::support::edit::set;

#[test]
fn every_command_prints_a_table_in_which_text_stays_text() {
    let markup = "a | b\n<img src=x> [c](https://example.com) @team `d`";
    let mut pod = case("init-failed");
    set(&mut pod, "status.reason", json!("Evicted"));
    set(&mut pod, "status.message", json!(markup));
    set(&mut pod, "status.qosClass", json!(markup));
    set(&mut pod, "metadata.name", json!("<img>|"));
    let api = ApiServer::start();
    api.apply(&pod);
    let kubeconfig = api.kubeconfig();
    for (words, code) in [
        (vec!["get", "-f", "-"], 0),
        (vec!["get", "--problems", "--exit-code", "-f", "-"], 1),
        (vec!["replay", "-", "--now", NOON, "--grace", "0s", "--fail-on", "misleading"], 1),
        (vec!["scan", "-A", "--grace", "0s", "--fail-on", "misleading", "--kubeconfig", &kubeconfig], 1),
        (vec!["wait", "pods", "-A", "--kubeconfig", &kubeconfig], 1),
    ] {
        let output = pipe(&[&words[..], &["-o", "markdown"]].concat(), pod.to_string());
        assert_eq!(output.code, code, "{words:?}: {}", output.stderr);
        let bare = output.stdout.replace("\\\\", "").replace("\\|", "").replace("\\<", "").replace("\\[", "");
        let bare = bare.replace("\\@", "").replace("\\`", "").replace("\\:", "");
        assert!(["<", "[", "@", "`", "://"].iter().all(|markup| !bare.contains(markup)), "{bare}");
        let columns =
            Vec::from_iter(bare.lines().filter(|line| line.starts_with('|')).map(|line| line.matches('|').count()));
        assert!(columns.len() >= 3 && columns.iter().all(|count| *count == columns[0]), "{bare}");
    }
}

#[test]
fn input_that_cannot_be_judged_does_not_read_as_a_clean_run() {
    let output = pipe(&["replay", "-", "-o", "markdown"], "{\"kind\": ");
    assert!(output.code == 2 && output.stdout.contains("**Error:**"), "{}", output.stdout);
}
