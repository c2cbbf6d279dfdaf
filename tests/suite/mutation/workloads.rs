//! Faults in the status of each controller's kind.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Plant, Write, only_if, status_of};

/// Raises the counter `part` above `whole`.
fn overshoot(write: &mut Write, part: &str, whole: &str, rng: &mut Rng) -> Option<String> {
    write.set(&format!("status.{part}"), write.count(&format!("status.{whole}")) + rng.i64(1..4))
}

fn undercount(write: &mut Write, available: &str) -> Option<String> {
    let count = write.count(available);
    only_if(write.is_current() && write.count("spec.minReadySeconds") == 0 && count > 0)?;
    write.set(available, count - 1)
}

fn flip(write: &mut Write, condition: &str) -> Option<String> {
    let path = status_of(condition);
    let flipped = match write.get(&path).as_str()? {
        "True" => "False",
        _ => "True",
    };
    write.set(&path, flipped)
}

fn is_undecided(write: &Write) -> bool {
    !["Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"].iter().any(|condition| write.holds(condition))
}

pub(super) const REPLICAS: &[(&str, Plant)] = &[
    ("more ready than exist", |write, rng| overshoot(write, "readyReplicas", "replicas", rng)),
    ("more available than ready", |write, rng| overshoot(write, "availableReplicas", "readyReplicas", rng)),
    ("a negative count", |write, rng| {
        write.set(rng.choice(["status.replicas", "status.readyReplicas", "status.availableReplicas"])?, -1)
    }),
    ("observed generation going back", |write, _| {
        let was = write.was("status.observedGeneration").as_i64().filter(|was| *was > 1)?;
        write.set("status.observedGeneration", was - 1)
    }),
];

pub(super) const DEPLOYMENT: &[(&str, Plant)] = &[
    ("more updated than exist", |write, rng| overshoot(write, "updatedReplicas", "replicas", rng)),
    ("Available flipped", |write, _| flip(write, "Available")),
    ("Progressing flipped", |write, _| flip(write, "Progressing")),
    ("finished too early", |write, _| {
        let reason = "status.conditions[type=Progressing].reason";
        only_if(
            write.is_current() && write.get(reason) == "ReplicaSetUpdated" && write.was(reason) == "ReplicaSetUpdated",
        )?;
        only_if(write.count("status.availableReplicas") < write.count("spec.replicas"))?;
        write.set(reason, "NewReplicaSetAvailable")
    }),
];

pub(super) const REPLICA_SET: &[(&str, Plant)] = &[
    ("more labelled than exist", |write, rng| overshoot(write, "fullyLabeledReplicas", "replicas", rng)),
    ("ready pods not counted as available", |write, _| undercount(write, "status.availableReplicas")),
];

pub(super) const STATEFUL_SET: &[(&str, Plant)] = &[
    ("more updated than exist", |write, rng| overshoot(write, "updatedReplicas", "replicas", rng)),
    ("ready pods not counted as available", |write, _| undercount(write, "status.availableReplicas")),
    ("a revision dropped", |write, rng| {
        write.set(rng.choice(["status.currentRevision", "status.updateRevision"])?, Value::Null)
    }),
    ("pods counted under both revisions", |write, _| {
        only_if(
            write.get("status.currentRevision") != write.get("status.updateRevision")
                && write.count("status.updatedReplicas") > 0,
        )?;
        write.set("status.currentReplicas", write.count("status.replicas"))
    }),
    ("promoted too early", |write, _| {
        let update = write.get("status.updateRevision").clone();
        only_if(write.was("status.currentRevision").is_string() && *write.was("status.currentRevision") != update)?;
        only_if(write.count("status.updatedReplicas") < write.count("status.replicas"))?;
        write.set("status.currentRevision", update)
    }),
    ("never promoted", |write, _| {
        let was = write.was("status.currentRevision").clone();
        only_if(write.is_current() && was.is_string() && was != *write.get("status.currentRevision"))?;
        write.set("status.currentRevision", was)
    }),
];

pub(super) const DAEMON_SET: &[(&str, Plant)] = &[
    ("more scheduled than desired", |write, rng| {
        overshoot(write, "currentNumberScheduled", "desiredNumberScheduled", rng)
    }),
    ("more ready than scheduled", |write, rng| overshoot(write, "numberReady", "currentNumberScheduled", rng)),
    ("more available than ready", |write, rng| overshoot(write, "numberAvailable", "numberReady", rng)),
    ("more updated than scheduled", |write, rng| {
        overshoot(write, "updatedNumberScheduled", "currentNumberScheduled", rng)
    }),
    ("a wrong unavailable count", |write, rng| overshoot(write, "numberUnavailable", "numberUnavailable", rng)),
    ("ready pods not counted as available", |write, _| undercount(write, "status.numberAvailable")),
    ("a negative count", |write, _| write.set("status.numberMisscheduled", -1)),
];

pub(super) const JOB: &[(&str, Plant)] = &[
    ("more ready than active", |write, rng| overshoot(write, "ready", "active", rng)),
    ("a negative count", |write, rng| write.set(rng.choice(["status.active", "status.terminating"])?, -1)),
    ("active after the end", |write, _| {
        only_if(write.holds("Complete") || write.holds("Failed"))?;
        write.set("status.active", 1)
    }),
    ("Complete too early", |write, _| {
        only_if(is_undecided(write) && write.get("spec.successPolicy").is_null())?;
        only_if(write.count("status.succeeded") < write.count("spec.completions"))?;
        write.set(&status_of("Complete"), "True")
    }),
    ("Failed as well as Complete", |write, _| {
        only_if(write.holds("Complete"))?;
        let now = write.get("status.conditions[type=Complete].lastTransitionTime").clone();
        write.set("status.conditions[type=Failed]", json!({"status": "True", "lastTransitionTime": now}));
        Some(status_of("Failed"))
    }),
    ("a verdict withdrawn", |write, _| {
        only_if(write.was(&status_of("SuccessCriteriaMet")) == "True")?;
        flip(write, "SuccessCriteriaMet")
    }),
    ("a failure forgotten", |write, _| {
        let was = write.was("status.failed").as_i64()?;
        write.set("status.failed", was - 1)
    }),
    ("a completion time on an unfinished Job", |write, _| {
        only_if(!write.holds("Complete"))?;
        write.set("status.completionTime", "2030-01-01T00:00:00Z")
    }),
    ("successes beyond the completed indexes", |write, rng| {
        only_if(write.get("spec.completionMode") == "Indexed")?;
        overshoot(write, "succeeded", "succeeded", rng)
    }),
    ("indexes out of order", |write, _| {
        only_if(write.get("spec.completionMode") == "Indexed")?;
        write.set("status.completedIndexes", "1,0")
    }),
    ("Suspended without a request", |write, _| {
        only_if(write.get("spec.suspend") == false && write.was(&status_of("Suspended")) != "True")?;
        write.set(&status_of("Suspended"), "True")
    }),
];

pub(super) const CRON_JOB: &[(&str, Plant)] = &[
    ("a Job listed twice", |write, _| {
        let active = write.get("status.active").as_array()?;
        let (entry, copy) = (format!("status.active[{}]", active.len()), active.first()?.clone());
        write.set(&entry, copy)
    }),
    ("overlap under Forbid", |write, _| {
        only_if(write.was("status.active").is_null() && write.get("status.active").is_array())?;
        write.old["spec"]["concurrencyPolicy"] = json!("Forbid");
        write.set("spec.concurrencyPolicy", "Forbid");
        write.set("status.active[1]", json!({"name": "other", "uid": "other"}));
        Some("status.active".to_owned())
    }),
    ("a time going back", |write, rng| {
        let path = rng.choice(["status.lastScheduleTime", "status.lastSuccessfulTime"])?;
        only_if(write.was(path).is_string())?;
        write.set(path, rng.choice([json!("2020-01-01T00:00:00Z"), Value::Null])?)
    }),
];

pub(super) const LEADER_WORKER_SET: &[(&str, Plant)] = &[
    ("Available with unready groups", |write, _| {
        only_if(!write.holds("Available"))?;
        flip(write, "Progressing");
        flip(write, "Available")
    }),
    ("Available while Progressing", |write, _| {
        only_if(write.holds("Progressing"))?;
        flip(write, "Available")
    }),
    ("a negative count", |write, _| write.set("status.readyReplicas", -1)),
];
