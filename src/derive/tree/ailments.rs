//! Trouble that readiness does not show: a container that is up between crashes, a node under pressure, a CronJob whose
//! runs fail.
//!
//! It counts for the object that is asked about, and not for the rules, since a controller that calls such an object
//! ready says nothing untrue.

use super::assessment::{Assessment, Cause};
use super::{AssessContext, cron_job, overrule};
use crate::derive::Derived;
use crate::model::custom::Custom;
use crate::model::kind::{GroupKind, Kind};
use crate::model::object::{Body, Object, View};
use crate::model::pod::{Pod, READY};
use crate::model::state::State;
use crate::model::time::Time;
use crate::snapshot::{Dependents, Id, Snapshot};
use crate::text::display::counted;

/// The conditions under which a node evicts pods or cannot connect them.
const NODE_TROUBLES: [&str; 4] = ["MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"];

pub(super) fn weigh(
    assessment: &mut Assessment,
    object: &Object,
    dependents: &Dependents<'_>,
    context: AssessContext<'_>,
) {
    match (object.body(), context.now) {
        _ if object.is_node() => node(assessment, object),
        (Body::CronJob(cron_job), Some(now)) if assessment.state() == State::Ready => {
            cron_job::weigh(assessment, cron_job, dependents, now);
        }
        (Body::CronJob(_), _) => {}
        (Body::Custom(budget), _) if budget.group_kind() == GroupKind::BUDGET => {
            disruption_budget(assessment, budget, context.snapshot);
        }
        (Body::DaemonSet(_), _) => {
            crashes(assessment);
            daemon_set(assessment);
        }
        _ => crashes(assessment),
    }
}

fn crashes(assessment: &mut Assessment) {
    let Some(pod) = assessment.facts.crashing_pod.as_deref().cloned() else { return };
    let has_other_obstacle = assessment.as_cause().is_obstacle();
    if has_other_obstacle || !matches!(assessment.state(), State::Ready | State::Progressing | State::NotReady) {
        return;
    }
    assessment.since = pod.since;
    if pod.object == assessment.object {
        overrule(assessment, State::NotReady, pod.message.clone(), Some(pod));
        assessment.cause = None;
    } else if assessment.state() == State::Ready {
        overrule(assessment, State::NotReady, "it is ready only between the crashes of a pod".to_owned(), Some(pod));
    } else {
        assessment.cause = Some(pod);
    }
}

fn node(assessment: &mut Assessment, node: &Object) {
    let conditions = &node.header().conditions;
    let deciding = match assessment.state() {
        State::Ready => NODE_TROUBLES.iter().find_map(|name| conditions.if_true(name)),
        State::NotReady => conditions.get(READY),
        _ => None,
    };
    let Some(condition) = deciding else { return };
    if assessment.state() == State::Ready {
        assessment.derived =
            Derived { status: condition.name.to_string(), ..Derived::quoting(State::NotReady, condition) };
    }
    assessment.since = condition.last_transition_time.filter(Time::is_real).or(assessment.since);
}

/// The controller stops counting a node once it is tainted as lost, so the counters agree with each other again.
fn daemon_set(assessment: &mut Assessment) {
    let is_on_lost_node =
        |pod: &&Assessment| pod.cause.as_ref().is_some_and(|cause| cause.object.group_kind() == GroupKind::NODE);
    let lost = Vec::from_iter(assessment.dependents.iter().filter(is_on_lost_node));
    let Some(cause) = Cause::among(lost.iter().copied()).filter(|_| assessment.state() == State::Ready) else { return };
    let message = format!("its counters leave out {} whose node is down", counted(lost.len(), "pod"));
    assessment.since = cause.since;
    overrule(assessment, State::NotReady, message, Some(cause));
    assessment.facts.is_rolled_out_regardless = assessment.facts.ready > 0;
}

/// A budget that allows no disruption although all of its pods are healthy will never allow one.
fn disruption_budget(assessment: &mut Assessment, budget: &Custom, snapshot: &Snapshot) {
    let count = |key: &str| budget.status[key].as_i64().unwrap_or(0);
    let never_allows = count("disruptionsAllowed") == 0 && count("currentHealthy") >= count("expectedPods").max(1);
    if assessment.state() != State::Ready || !never_allows {
        return;
    }
    let on_cordoned_node = |pod: &Assessment| {
        let object = snapshot.get(Id::of_subject(&pod.object))?;
        let node = snapshot.node(&Pod::of(&object)?.spec.node_name)?;
        node.header()
            .observed
            .is_cordoned
            .then(|| format!("pod {} from cordoned node {}", pod.object.name, node.name()))
    };
    let mut pods = assessment.related.iter().filter(|pod| pod.object.is(Kind::Pod) && pod.state() == State::Ready);
    let Some(held_pod) = pods.find_map(on_cordoned_node) else { return };
    let message = format!("it allows no disruption even with every pod healthy, so a drain cannot evict {held_pod}");
    assessment.derived = Derived::new(State::NotReady, "BlocksDrain", message);
    // No field says when a node was cordoned.
    assessment.since = None;
    assessment.facts.is_rolled_out_regardless = true;
}
