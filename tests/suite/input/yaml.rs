//! KYAML, and YAML in which redaction has made keys alike.

use serde_json::json;

use super::{as_folder_and_archives, assert_finds, replay, yaml_pod};
use crate::admission::RULE;
use crate::harness::{Scratch, run};

/// The fields of a pod, as `kubectl get -o kyaml` prints them.
const KYAML_POD: &str = r#"  apiVersion: "v1",
  kind: "Pod",
  metadata: {
    annotations: {
      note: "\
         }, {\n\
         PADDING\n\
        ",
    },
    name: "NAME",
  },
  spec: {
    containers: [{
      name: "app",
    }],
    nodeName: "n1",
  },
  status: {
    conditions: [{
      lastTransitionTime: "2025-06-10T11:00:00Z",
      status: "True",
      type: "PodScheduled",
    }],
    containerStatuses: [{
      name: "app",
      state: {
        running: {},
      },
    }],
    phase: "PHASE",
  },
"#;

fn kyaml_pod(name: &str, phase: &str) -> String {
    KYAML_POD.replace("NAME", name).replace("PHASE", phase).replace("PADDING", &"x".repeat(10_000))
}

/// A List of which the last pod has a fault.
fn kyaml_list(pods: usize) -> String {
    let item = |index| {
        let pod = kyaml_pod(&format!("p{index}"), if index == pods { "Succeeded" } else { "Running" });
        pod.lines().map(|line| format!("  {line}\n")).collect::<String>()
    };
    let items = Vec::from_iter((1..=pods).map(item)).join("  }, {\n");
    format!("---\n{{\n  apiVersion: \"v1\",\n  items: [{{\n{items}  }}],\n  kind: \"List\",\n}}\n")
}

#[test]
fn kyaml_is_read_in_an_archive_and_a_dump_as_it_is_outside() {
    let pod = format!("{{\n{}}}\n", kyaml_pod("web", "Succeeded"));
    for (name, text) in [
        ("pod.yaml", format!("---\n{pod}")),
        ("pod.kyaml", format!("# saved on Monday\n{pod}")),
        ("cluster-scoped-resources/pods.yaml", kyaml_list(10)),
    ] {
        let scratch = Scratch::new();
        for path in as_folder_and_archives(&scratch, &[(name, text)]) {
            assert_finds(&run(&["replay", &path, "-o", "json"]), RULE);
        }
    }
}

#[test]
fn a_kyaml_list_of_any_size_is_read_item_by_item_with_true_lines() {
    for pods in [4, 300] {
        let list = kyaml_list(pods);
        let line_of = |word: &str| list[..list.find(word).unwrap()].lines().count();
        for text in [list.clone(), list.replace('\n', "\r\n")] {
            let output = replay(text + "---\n" + &yaml_pod("after", "Running"));
            assert_finds(&output, RULE);
            assert_eq!(output.json()["findings"][0]["source"]["line"], line_of("Succeeded"));
            assert_eq!(output.json()["summary"]["checked"], pods + 1);
        }

        let broken = replay(list.replace("\"p2\",", "\"p2\"],")).json();
        assert_eq!(broken["summary"]["checked"], pods - 1, "{}", broken["errors"]);
        assert_eq!(broken["errors"].as_array().unwrap().len(), 1, "{}", broken["errors"]);
        let line = broken["errors"][0]["source"]["line"].as_u64().unwrap() as usize;
        assert!((line_of("\"p2\"") - 8..=line_of("\"p2\"")).contains(&line), "{}", broken["errors"]);

        let cut = replay(&list[..list.len() - 5000]);
        assert_eq!((cut.code, &cut.json()["summary"]["checked"]), (2, &json!(pods - 1)), "{}", cut.stderr);
        assert!(cut.stderr.contains("cut short"), "{}", cut.stderr);
    }
}

#[test]
fn of_keys_that_redaction_made_alike_the_last_counts() {
    for key in ["***HIDDEN***", "tcp://***HIDDEN***:9000", "xxx.xxx.xxx.xxx", "REDACTED"] {
        let labels = format!("web\n  labels:\n    {key}: a\n    {key}: b");
        assert_finds(&replay(yaml_pod(&labels, "Succeeded")), RULE);
    }
    let widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nstatus:\n  peers:\n    \
                  ***HIDDEN***: {state: error}\n    ***HIDDEN***: {state: running}\n";
    let scratch = Scratch::new();
    let get = |text: &str| run(&["get", "-o", "json", "-f", &scratch.file("widget.yaml", text)]).json();
    let first_alone = get(&widget.replace("    ***HIDDEN***: {state: running}\n", ""));
    let last_alone = get(&widget.replace("    ***HIDDEN***: {state: error}\n", ""));
    assert_ne!(first_alone, last_alone);
    assert_eq!(get(widget), last_alone);
}

#[test]
fn a_field_that_comes_twice_is_still_an_error() {
    let output = replay(yaml_pod("***HIDDEN***", "Succeeded") + "  phase: Running\n");
    assert!(output.code == 2 && output.stderr.contains(":13: duplicate mapping key: phase"), "{}", output.stderr);
}
