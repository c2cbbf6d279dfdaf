//! Plants one fault at a time in recorded honest writes, and demands one confirmed finding on the right field.

mod pods;
mod workloads;

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Value, json};
use statuslint::Linter;

use crate::fixtures::{base, edited};
use crate::harness::{CHURN, CONTROLLERS, RANDOM, object, time};
use crate::support::edit;

const SEED: u64 = 62588;
const SAMPLES: usize = 25;

#[derive(Clone)]
struct Write {
    old: Value,
    new: Value,
}

/// Edits the write and returns the field that must be blamed, or `None` if the write does not lend itself to the fault.
type Plant = fn(&mut Write, &mut Rng) -> Option<String>;

impl Write {
    fn get(&self, path: &str) -> &Value {
        edit::get(&self.new, path)
    }

    fn was(&self, path: &str) -> &Value {
        edit::get(&self.old, path)
    }

    fn count(&self, path: &str) -> i64 {
        self.get(path).as_i64().unwrap_or(0)
    }

    fn holds(&self, condition: &str) -> bool {
        self.get(&status_of(condition)) == "True"
    }

    fn is_current(&self) -> bool {
        self.get("status.observedGeneration") == self.get("metadata.generation")
    }

    /// Returns `path`, which is most often the one to blame.
    fn set(&mut self, path: &str, value: impl Into<Value>) -> Option<String> {
        edit::set(&mut self.new, path, value.into());
        Some(path.to_owned())
    }

    fn any_index(&self, list: &str, rng: &mut Rng) -> Option<usize> {
        rng.choice(0..self.get(list).as_array()?.len())
    }

    /// The moment of the write, so that no grace period has had time to pass.
    fn moment(&self) -> std::time::SystemTime {
        let times = self.get("metadata.managedFields").as_array().unwrap().iter().filter_map(|it| it["time"].as_str());
        time(times.max().unwrap())
    }
}

fn status_of(condition: &str) -> String {
    format!("status.conditions[type={condition}].status")
}

fn only_if(condition: bool) -> Option<()> {
    condition.then_some(())
}

static HONEST: LazyLock<Vec<Write>> = LazyLock::new(|| {
    let requests = [&*CHURN, &*CONTROLLERS, &*RANDOM].into_iter().flat_map(|text| text.lines());
    let requests = requests.map(|line| serde_json::from_str::<Value>(line).unwrap()["request"].take());
    let writes =
        requests.filter(|it| it["subResource"] == "status" && it["object"]["metadata"]["deletionTimestamp"].is_null());
    let slim = |mut object: Value| {
        // It is half of each object, and nothing reads it.
        object["metadata"]["managedFields"]
            .as_array_mut()
            .into_iter()
            .flatten()
            .for_each(|it| it["fieldsV1"] = Value::Null);
        object
    };
    writes
        .map(|mut it| Write { old: slim(it["oldObject"].take()), new: slim(it["object"].take()) })
        .chain(leader_worker_sets())
        .collect()
});

/// No recording holds a LeaderWorkerSet, so its writes are built: groups turning ready one by one.
fn leader_worker_sets() -> impl Iterator<Item = Write> {
    let with = |wanted: i32, ready: i32| {
        let truth = |value: bool| json!(if value { "True" } else { "False" });
        let counters = ["spec.replicas", "status.replicas", "status.updatedReplicas"].map(|path| (path, json!(wanted)));
        let progress = [
            ("status.readyReplicas", json!(ready)),
            ("status.conditions[type=Available].status", truth(ready == wanted)),
            ("status.conditions[type=Progressing].status", truth(ready < wanted)),
        ];
        edited(base("leaderworkerset"), counters.into_iter().chain(progress))
    };
    (1..=6).flat_map(move |wanted| {
        (1..=wanted).map(move |ready| Write { old: with(wanted, ready - 1), new: with(wanted, ready) })
    })
}

const GENERATION: &[(&str, Plant)] = &[("observed generation from the future", |write, rng| {
    only_if(write.get("status.observedGeneration").is_number())?;
    write.set("status.observedGeneration", write.count("metadata.generation") + rng.i64(1..9))
})];

const CONDITIONS: &[(&str, Plant)] = &[
    ("condition repeated", |write, rng| {
        let copy = write.get("status.conditions")[write.any_index("status.conditions", rng)?].clone();
        write.set(&format!("status.conditions[{}]", write.get("status.conditions").as_array()?.len()), copy)
    }),
    ("condition with a status of its own", |write, rng| {
        write.set(&status_of("example.com/checked"), rng.choice(["true", "yes", "OK"])?)
    }),
];

#[allow(clippy::print_stdout, reason = "the count is a figure in the docs")]
fn assert_reported(kind: &str, faults: &[&[(&str, Plant)]]) {
    let linter = Linter::default().with_kube_version("1.34".parse().unwrap());
    let (mut complaints, mut total) = (Vec::new(), 0);
    for (name, plant) in faults.concat() {
        let mut rng = Rng::with_seed(SEED);
        let mut writes: Vec<_> = HONEST.iter().filter(|write| write.new["kind"] == kind).collect();
        rng.shuffle(&mut writes);
        let planted = writes.into_iter().filter_map(|honest| {
            let mut write = honest.clone();
            plant(&mut write, &mut rng).map(|path| (honest, write, path))
        });
        let planted: Vec<_> = planted.take(SAMPLES).collect();
        assert!(!planted.is_empty(), "no {kind} write lends itself to: {name}");
        total += planted.len();
        for (honest, write, path) in planted {
            let judge = |it: &Write| linter.check_write(&object(&it.old), &object(&it.new), honest.moment()).findings;
            let before = judge(honest);
            let added: Vec<_> =
                judge(&write).into_iter().filter(|it| before.iter().all(|old| old.rule != it.rule)).collect();
            if !matches!(&added[..], [only] if only.path == path) {
                let got: Vec<_> = added.iter().map(|it| (it.rule, &it.path)).collect();
                complaints.push(format!("{name} in {}: wanted {path}, got {got:?}", write.new["metadata"]["name"]));
            }
        }
    }
    println!("{kind}: {total} faults of {} sorts", faults.concat().len());
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn pods() {
    assert_reported("Pod", &[GENERATION, CONDITIONS, pods::FAULTS]);
}

#[test]
fn deployments() {
    assert_reported("Deployment", &[GENERATION, CONDITIONS, workloads::REPLICAS, workloads::DEPLOYMENT]);
}

#[test]
fn replica_sets_and_replication_controllers() {
    for kind in ["ReplicaSet", "ReplicationController"] {
        assert_reported(kind, &[GENERATION, workloads::REPLICAS, workloads::REPLICA_SET]);
    }
}

#[test]
fn stateful_sets() {
    assert_reported("StatefulSet", &[GENERATION, workloads::REPLICAS, workloads::STATEFUL_SET]);
}

#[test]
fn daemon_sets() {
    assert_reported("DaemonSet", &[GENERATION, workloads::DAEMON_SET]);
}

#[test]
fn jobs() {
    assert_reported("Job", &[CONDITIONS, workloads::JOB]);
}

#[test]
fn cron_jobs() {
    assert_reported("CronJob", &[workloads::CRON_JOB]);
}

#[test]
fn leader_worker_sets_as_built() {
    assert_reported("LeaderWorkerSet", &[GENERATION, CONDITIONS, workloads::LEADER_WORKER_SET]);
}
