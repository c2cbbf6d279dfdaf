//! How problems are told: by root cause, within the width, and as they change.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::faults::{event, node, object};
use super::{names, problems, widget};
use crate::harness::{BINARY, NOON, Scratch, pipe};
use crate::support::api_server::ApiServer;
use crate::wait::objects::{job, ready_pod, under, waiting_pod, workload};

#[test]
fn a_lost_node_is_one_entry_and_json_keeps_its_items() {
    let objects = [node("Unknown"), ready_pod("a"), ready_pod("b")];
    assert_eq!(names(&problems(&objects, "json")), ["n1", "a", "b"]);
    assert_eq!(
        problems(&objects, "text").stdout,
        "Node n1: NotReady for 2m\n  Ready is Unknown\n  Affects 2: Pod default/a, Pod default/b\n\n\
         3 problems with 1 cause among 3 objects.\n"
    );
}

#[test]
fn one_refusal_is_one_entry_whichever_controller_reports_it() {
    let mut set = workload("StatefulSet", "db", 1, 0);
    set["status"]["replicas"] = json!(0);
    let answer = "failed calling webhook \"policy\": no endpoints";
    let objects = [
        event(&set, "FailedCreate", &format!("create Pod db-0 in StatefulSet db failed error: {answer}")),
        event(&job("migrate", None), "FailedCreate", &format!("Error creating: {answer}")),
        set,
        job("migrate", None),
    ];
    let text = problems(&objects, "text").stdout;
    assert!(text.matches(answer).count() == 1 && text.contains("Affects 1: Job default/migrate"), "{text}");
}

#[test]
fn every_unwell_object_under_one_owner_is_named() {
    for is_owner_ready in [true, false] {
        let mut owner = widget("platform", is_owner_ready);
        owner["metadata"]["uid"] = json!("platform");
        let parts = ["a", "b", "c", "d", "e"].map(|name| under(&owner, widget(&format!("part-{name}"), false)));
        let objects = [&[owner][..], &parts].concat();
        let result = problems(&objects, "json");
        assert_eq!(names(&result), ["platform"]);
        assert_eq!(result.json()["items"][0]["alsoUnwell"].as_array().unwrap().len(), 4);
        let text = problems(&objects, "text").stdout;
        assert!(
            parts.iter().all(|part| text.matches(part["metadata"]["name"].as_str().unwrap()).count() >= 1),
            "{text}"
        );
    }
}

#[test]
fn text_fits_the_width_and_keeps_the_cause() {
    let mut pod = waiting_pod("p", "CreateContainerConfigError");
    pod["status"]["containerStatuses"][0]["state"]["waiting"]["message"] =
        json!(format!("{}the end", "many words ".repeat(12)));
    let scratch = Scratch::new();
    let file = scratch.file("pod.json", pod.to_string());
    for width in [80, 120] {
        let output =
            Command::new(BINARY).args(["get", "--problems", "-f", &file]).env("COLUMNS", width.to_string()).output();
        let text = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(text.lines().all(|line| line.len() <= width) && text.contains("the end"), "{text}");
    }
}

#[test]
fn a_mappings_test_is_told_as_a_sentence_with_values() {
    let counts = json!({"observedGeneration": 1, "desiredHealthy": 2, "expectedPods": 1});
    let text = problems(&[object("policy/v1", "PodDisruptionBudget", "queue", json!({}), counts)], "text").stdout;
    assert!(text.contains("currentHealthy is 0, less than 2 (desiredHealthy), and expectedPods is 1"), "{text}");
}

#[test]
fn exit_code_tells_whether_there_is_a_problem() {
    let code = |is_ready: bool, flags: &[&str]| {
        pipe(&[&["get", "--problems", "-f", "-", "--now", NOON], flags].concat(), widget("a", is_ready).to_string())
            .code
    };
    assert_eq!([code(false, &[]), code(false, &["--exit-code"]), code(true, &["--exit-code"])], [0, 1, 0]);
}

#[test]
fn watch_tells_what_comes_and_goes_until_nobody_reads() {
    let api = ApiServer::start();
    api.apply(&ready_pod("p"));
    let mut command = Command::new(BINARY);
    command.args(["get", "--problems", "--watch", "--kubeconfig", &api.kubeconfig()]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    let broken: Value = waiting_pod("p", "ErrImagePull");
    for (said, next) in [("Nothing is unwell", &broken), ("p: NotReady (ErrImagePull)", &ready_pod("p"))] {
        assert!(lines.any(|line| line.contains(said)), "{said}");
        api.apply(next);
    }
    assert!(lines.any(|line| line == "Pod default/p: no longer listed"));
    drop(lines);
    api.apply(&broken);
    assert!(child.wait().unwrap().success());
}
