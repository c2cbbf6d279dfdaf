//! A large custom resource is pruned when it is read from a file, and not in the library or in a review. All agree.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Map, Value, json};
use statuslint::{Finding, Linter};

use crate::harness::{NOON, object, pipe, review, time};

const EARLIER: &str = "2025-06-10T11:00:00Z";
const WORDS: [&str; 8] = ["Ready", "Ready", "Running", "Failed", "Degraded", "Paused", "Succeeded", "Pending"];

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn text(random: &mut Rng) -> String {
    "the disk is füll ".repeat(pick(random, &[0, 1, 40, 200]))
}

fn conditions(random: &mut Rng) -> Value {
    let status = pick(random, &["True", "True", "False"]);
    json!([{"type": "Ready", "status": status, "message": text(random), "lastTransitionTime": EARLIER}])
}

/// Something that is not read, unless it asks for a pause.
fn ballast(random: &mut Rng) -> Value {
    let length = pick(random, &[1, 30, 100]);
    match random.u8(..5) {
        0 => text(random).into(),
        1 => (0..length).map(|index| format!("an entry of an inventory, {index}")).collect(),
        2 => {
            (0..length).map(|index| (format!("key{index}"), "a value that is longer than a word ".repeat(2))).collect()
        }
        3 => json!({"a": {"b": {"c": {"steps": [{"pause": random.u8(..4) == 0, "log": text(random)}]}}}}),
        _ => (0..length).map(|index| (format!("aCounterThatIsStillZero{index}"), 0)).collect(),
    }
}

fn parts(random: &mut Rng) -> Value {
    let style = random.u8(..4);
    let usual = pick(random, &WORDS);
    let count = pick(random, &[1, 5, 20, 64, 65]);
    let mut parts = Map::new();
    for index in 0..count {
        let word = if random.u8(..8) == 0 { pick(random, &WORDS) } else { usual };
        let mut part = match style {
            0 => json!({"phase": word, "message": text(random)}),
            1 => json!({"conditions": conditions(random)}),
            2 => json!({"replicas": 2, "readyReplicas": pick(random, &[0, 2, 2, 2, 2])}),
            _ => json!({"state": {"phase": word, "reason": text(random), "notes": [text(random)]}}),
        };
        part["name"] = json!(format!("shard-{index}"));
        part["endpoints"] = json!([text(random)]);
        parts.insert(format!("shard-{index}"), part);
    }
    if random.bool() { parts.into() } else { parts.into_values().collect() }
}

pub fn large_object(seed: u64) -> Value {
    let random = &mut Rng::with_seed(seed);
    let mut status = json!({"observedGeneration": 2, "details": ballast(random)});
    let mut spec = json!({"replicas": 2, "values": ballast(random), "paused": false});
    for _ in 0..random.u8(1..6) {
        match random.u8(..9) {
            0 | 1 => status["conditions"] = conditions(random),
            2 | 3 => status["shards"] = parts(random),
            4 => status["phase"] = json!(pick(random, &WORDS)),
            5 => {
                status["health"] =
                    json!({"status": pick(random, &WORDS), "message": text(random), "log": ballast(random)})
            }
            6 => status[pick(random, &["message", "error"])] = ballast(random),
            7 => status["readyReplicas"] = json!(random.u8(..3)),
            _ => (0..300).for_each(|index| status[format!("field{index}")] = json!("one of very many small fields")),
        }
    }
    let declared = |index| json!({"name": format!("shard-{index}"), "template": {"script": "echo; ".repeat(50)}});
    spec["shards"] = (0..pick(random, &[4, 19, 64, 70])).map(declared).collect();
    let kind = pick(random, &["Widget", "Backup"]);
    let metadata =
        json!({"name": format!("o{seed}"), "namespace": "shop", "generation": 2, "creationTimestamp": EARLIER});
    json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": metadata, "spec": spec, "status": status})
}

/// The name, rule and message of each finding in the output of `replay`.
fn findings_in(output: &Value) -> BTreeSet<[String; 3]> {
    let summary = |finding: &Value| {
        [&finding["object"]["name"], &finding["rule"], &finding["message"]]
            .map(|text| text.as_str().unwrap().to_owned())
    };
    output["findings"].as_array().unwrap().iter().map(summary).collect()
}

#[test]
fn pruning_changes_neither_state_nor_findings() {
    let objects: Vec<Value> = (0..300).map(large_object).collect();
    let file: String = objects.iter().map(|object| format!("{object}\n")).collect();
    let linter = Linter::default().with_grace(std::time::Duration::ZERO);

    let listing = pipe(&["get", "-f", "-", "-o", "json", "--now", NOON], &file).json();
    let mut in_library = BTreeSet::new();
    let mut in_snapshot = BTreeSet::new();
    for (index, whole) in objects.iter().map(object).enumerate() {
        let derived = json!(linter.derive(&whole));
        for field in ["state", "status", "message"] {
            assert_eq!(listing["items"][index][field], derived[field], "seed {index}");
        }
        let summary = |finding: Finding| [finding.object.name, finding.rule.to_owned(), finding.message];
        in_snapshot
            .extend(linter.check_all(std::slice::from_ref(&whole), time(NOON)).findings.into_iter().map(summary));
        in_library.extend(linter.check(&whole, time(NOON)).findings.into_iter().map(summary));
    }

    let replay =
        |input: &str| findings_in(&pipe(&["replay", "-", "-o", "json", "--now", NOON, "--grace", "0s"], input).json());
    let first_write = |new| format!("{}\n", review("CREATE", "", "operator", &Value::Null, new));
    let in_reviews = replay(&objects.iter().map(first_write).collect::<String>());
    assert_eq!(Vec::from_iter(replay(&file).symmetric_difference(&in_snapshot)), Vec::<&[String; 3]>::new());
    assert_eq!(Vec::from_iter(in_reviews.symmetric_difference(&in_library)), Vec::<&[String; 3]>::new());
    for rule in ["summary-disagrees-with-parts", "status-part-not-in-spec", "pause-disagrees-with-spec"] {
        assert!(in_library.iter().any(|[_, found, _]| found == rule), "no object sets off {rule}");
    }
}
