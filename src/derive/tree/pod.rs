//! A pod, given its node and the time. It has no dependents.

use std::time::Duration;

use super::assessment::{Assessment, Cause, DependentRole};
use super::{AssessContext, PROGRESS_DEADLINE};
use crate::derive::Derived;
use crate::derive::pod::crashes;
use crate::derive::pod::since::{crash_looping_since, readiness_since};
use crate::derive::reason::Reason;
use crate::model::condition::Truth;
use crate::model::container::RestartPolicy;
use crate::model::object::Object;
use crate::model::pod::{Pod, READY};
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::snapshot::Snapshot;

/// A pod that had been unready for this long when its node went down was not merely starting.
const LONG_START: Duration = Duration::from_secs(5 * 60);
/// How long a container may run before it first passes its readiness probe.
const WARM_UP: Duration = Duration::from_secs(60);
/// The kubelet may first say that a pod is not ready this long after it has started its containers.
const REPORTING_LAG: Duration = Duration::from_secs(2);

pub(super) fn weigh(assessment: &mut Assessment, object: &Object, pod: &Pod, context: AssessContext<'_>) {
    assessment.since = if assessment.has_ended() { object.status_changed() } else { readiness_since(object) };
    if !assessment.is_well() {
        assessment.since = crash_looping_since(object, context.now).or(assessment.since);
    }
    let node = node_as_cause(pod, context.snapshot);
    let is_node_up = node.is_none();
    if let Some(node) = node {
        blame_node(assessment, pod, node);
    }
    let is_ready = assessment.state() == State::Ready;
    assessment.facts.starting_until = starting_until(assessment, object, pod);
    let facts = &mut assessment.facts;
    facts.role = if pod.spec.restart_policy == RestartPolicy::Always {
        DependentRole::LongRunningPod
    } else {
        DependentRole::RunOnce
    };
    (facts.ready, facts.wanted, facts.short_since) = (is_ready.into(), 1, assessment.since);
    facts.is_final = matches!(assessment.derived.state, State::Succeeded | State::Failed);
    if assessment.cause.is_none() {
        note_crashes(assessment, object, is_node_up, context.now);
    }
}

/// A pod that was ready once, or has restarted, is not starting. A startup probe says that the start takes long.
fn starting_until(assessment: &Assessment, object: &Object, pod: &Pod) -> Option<Time> {
    let unready_since = assessment.since?;
    if assessment.state() == State::Progressing {
        return Some(unready_since.plus(PROGRESS_DEADLINE));
    }
    let last_start = object.by_server_clock(pod.required().filter_map(|container| container.started_at()).max()?);
    let has_restarted = assessment.derived.containers.iter().any(|container| container.restarts > 0);
    if assessment.derived.reason != Reason::Unready || has_restarted || unready_since > last_start.plus(REPORTING_LAG) {
        return None;
    }
    let awaits_startup_probe =
        pod.required().any(|container| container.is_starting() && container.spec.startup_probe.is_some());
    Some(last_start.plus(if awaits_startup_probe { PROGRESS_DEADLINE } else { WARM_UP }))
}

/// Its node, if that is down.
fn node_as_cause(pod: &Pod, snapshot: &Snapshot) -> Option<Cause> {
    let node = snapshot.node(&pod.spec.node_name).filter(|_| pod.phase().is_live())?;
    let ready = node.header().conditions.get(READY)?;
    let derived = match ready.status {
        Truth::Unknown => {
            Derived::new(State::NotReady, "NodeLost", "it has stopped reporting").because(Reason::NodeLost)
        }
        // Its kubelet still reports, so a pod that it calls ready is.
        Truth::False if !pod.conditions.is_true(READY) => {
            Derived { status: "NodeNotReady".to_owned(), ..Derived::quoting(State::NotReady, ready) }
        }
        _ => return None,
    };
    let since = ready.last_transition_time.filter(Time::is_real);
    Some(Assessment { since, ..Assessment::bare(Subject::of(&node), derived) }.as_cause())
}

/// Trouble that the pod had before its node went down stays its cause, since it outlasts the node's return.
fn blame_node(assessment: &mut Assessment, pod: &Pod, node: Cause) {
    let trouble = if node.reason == Reason::NodeLost { "has stopped reporting" } else { "is not ready" };
    let remark = format!("node {} {trouble}", node.object.name);
    let is_long_unready = !assessment.is_well()
        && assessment.since.zip(node.since).is_some_and(|(own, down)| down.since(own) > LONG_START);
    let has_older_obstacle = assessment.as_cause().is_obstacle() && assessment.since < node.since;
    if !pod.is_deleting() && assessment.state() != State::Unknown && (is_long_unready || has_older_obstacle) {
        assessment.derived.message += &format!("; {remark} too");
        return;
    }
    if !pod.is_deleting() {
        let containers = std::mem::take(&mut assessment.derived.containers);
        assessment.derived = Derived { containers, ..Derived::new(State::NotReady, &node.status, remark) };
        assessment.since = node.since;
    }
    assessment.cause = Some(node);
}

fn note_crashes(assessment: &mut Assessment, object: &Object, is_node_up: bool, now: Option<Time>) {
    let Some(crashes) = now.and_then(|now| crashes::of(object, now)) else { return };
    if assessment.derived.reason == Reason::CrashLoop {
        assessment.since = assessment.since.min(Some(crashes.since));
    } else if let Some(message) = crashes.while_up.filter(|_| is_node_up) {
        let derived = Derived::new(State::NotReady, "CrashLoopBackOff", message).because(Reason::BetweenCrashes);
        let pod = Assessment { since: Some(crashes.since), ..Assessment::bare(assessment.object.clone(), derived) };
        assessment.facts.crashing_pod = Some(Box::new(pod.as_cause()));
    }
}
