//! Who hears what, and in what form.

use serde_json::{Value, json};

use crate::fixtures::{base, edited};
use crate::harness::{answer, pipe, review, run, status_write, warned};
use crate::support::{FOUNDING_CASES, case_path};

pub const RULE: &str = "pod-terminal-with-running-container";

pub fn faulty_pod() -> Value {
    edited(base("ready-pod"), [("status.phase", json!("Succeeded"))])
}

pub fn faulty_write(user: &str) -> Value {
    status_write(user, &base("ready-pod"), &faulty_pod())
}

fn silence() -> Value {
    json!({"uid": "review-1", "allowed": true})
}

fn annotated(response: &Value) -> Value {
    serde_json::from_str(response["auditAnnotations"]["findings"].as_str().unwrap()).unwrap()
}

#[test]
fn each_founding_case_gives_one_warning_that_names_rule_and_object() {
    for (name, rule) in FOUNDING_CASES {
        let response =
            run(&["replay", &case_path(&format!("{name}.review")), "-o", "review"]).json()["response"].take();
        assert_eq!((warned(&response), &response["allowed"]), (vec![rule], &json!(true)));
        assert!(response["warnings"][0].as_str().unwrap().contains(&format!("default/{name}: ")));
        assert_eq!(annotated(&response)[0]["rule"], rule);
    }
}

#[test]
fn a_status_write_hears_only_what_it_introduces() {
    let response = answer("", &faulty_write("operator"));
    assert_eq!((warned(&response), &annotated(&response)[0]["writer"]), (vec![RULE], &json!("operator")));

    let second_fault = edited(faulty_pod(), [("status.observedGeneration", json!(9))]);
    assert_eq!(
        warned(&answer("", &status_write("other", &faulty_pod(), &second_fault))),
        ["observed-generation-ahead"]
    );
}

#[test]
fn fixing_half_of_a_fault_is_not_blamed_for_the_other_half() {
    let old = edited(base("ready-pod"), [("status.containerStatuses[0].ready", json!(false))]);
    let new = edited(old.clone(), [("status.conditions[type=Ready].status", json!("False"))]);
    assert_eq!(answer("", &status_write("system:serviceaccount:kube-system:node-controller", &old, &new)), silence());
}

#[test]
fn a_person_hears_of_the_stored_object_and_is_not_named_as_its_writer() {
    let stored =
        edited(faulty_pod(), [("metadata.managedFields", json!([{"manager": "my-kubelet", "subresource": "status"}]))]);
    for (operation, new) in [("UPDATE", stored.clone()), ("DELETE", Value::Null)] {
        let response = answer("", &review(operation, "", "system:admin", &stored, &new));
        assert_eq!((warned(&response), &annotated(&response)[0]["writer"]), (vec![RULE], &json!("my-kubelet")));
    }
}

#[test]
fn an_edit_is_not_judged_by_its_new_spec() {
    let scaled = edited(base("deployment"), [("spec.replicas", json!(40))]);
    assert_eq!(answer("", &review("UPDATE", "", "alice", &base("deployment"), &scaled)), silence());
}

#[test]
fn edits_by_nodes_and_the_control_plane_are_not_judged() {
    for user in ["system:node:n1", "system:kube-controller-manager", "system:serviceaccount:kube-system:job-controller"]
    {
        assert_eq!(answer("", &review("DELETE", "", user, &faulty_pod(), &Value::Null)), silence(), "{user}");
    }
}

#[test]
fn a_write_cannot_backdate_the_state_that_it_introduces() {
    let written = json!([{"manager": "kubelet", "subresource": "status", "time": "2025-06-10T11:59:59Z"}]);
    let new = edited(base("half-done-pod"), [("metadata.managedFields", written)]);
    let old = edited(new.clone(), [("status.containerStatuses[0].state", json!({"running": {}}))]);
    assert_eq!(answer("", &status_write("system:node:n1", &old, &new)), silence());
    assert_eq!(
        warned(&answer("", &review("UPDATE", "", "alice", &new, &new))),
        ["pod-completed-container-blocks-readiness"]
    );
}

#[test]
fn a_custom_kind_can_carry_its_status_in_the_main_write() {
    let broken = edited(base("widget"), [("status.observedGeneration", json!(7))]);
    let operator = "system:serviceaccount:kube-system:widget-operator";
    for (operation, old) in [("CREATE", Value::Null), ("UPDATE", base("widget"))] {
        let response = answer("", &review(operation, "", operator, &old, &broken));
        assert_eq!(warned(&response), ["observed-generation-ahead"], "{operation}");
    }
    assert_eq!(answer("", &review("UPDATE", "", operator, &broken, &base("widget"))), silence());
}

#[test]
fn warnings_and_annotations_stay_inside_the_limits_whatever_the_object_holds() {
    let hostile = |number| json!({"name": format!("{number}\n\u{1b}[2J\u{85}\u{202e}{}", "é".repeat(5000))});
    let new = edited(
        base("crashing-pod"),
        [
            ("metadata.name", json!("n".repeat(253))),
            ("status.ephemeralContainerStatuses", (0..300).map(hostile).collect()),
        ],
    );
    let response = answer("", &status_write("operator", &base("crashing-pod"), &new));

    let warnings: Vec<_> = response["warnings"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
    assert_eq!(warnings.len(), 6);
    assert!(warnings[0].contains("reports on 0\\n\\u{1b}[2J"), "{}", warnings[0]);
    assert!(warnings[5].starts_with("statuslint: and 15 more"));
    assert!(warnings.iter().all(|it| it.len() <= 256 && !it.contains(char::is_control) && !it.contains('\u{202e}')));

    let annotations = &response["auditAnnotations"];
    assert!(annotations["findings"].as_str().unwrap().len() <= 4096);
    let omitted: usize = annotations["omitted"].as_str().unwrap().parse().unwrap();
    assert_eq!(annotated(&response).as_array().unwrap().len() + omitted, 20);
}

#[test]
fn an_older_review_version_is_answered_in_kind() {
    let old_style = edited(faulty_write("operator"), [("apiVersion", json!("admission.k8s.io/v1beta1"))]);
    assert_eq!(
        pipe(&["replay", "-", "-o", "review"], old_style.to_string()).json()["apiVersion"],
        "admission.k8s.io/v1beta1"
    );
}
