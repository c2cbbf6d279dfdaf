//! Claims and load balancers that wait for a provider. Their statuses say neither why nor since when.

use super::assessment::Assessment;
use crate::derive::Derived;
use crate::derive::reason::Reason;
use crate::model::condition::Condition;
use crate::model::custom::Custom;
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::Relation;
use crate::model::object::{Object, View};
use crate::model::state::State;
use crate::model::time::Time;
use crate::snapshot::Snapshot;

pub(super) fn weigh(assessment: &mut Assessment, object: &Object, snapshot: &Snapshot) {
    let Some(custom) = Custom::of(object).filter(|_| assessment.state() == State::Progressing) else { return };
    match custom.group_kind() {
        GroupKind::CLAIM if custom.status["phase"] == "Pending" => pending_claim(assessment, object, custom, snapshot),
        GroupKind::SERVICE => pending_load_balancer(assessment, custom),
        _ => {}
    }
}

fn pending_claim(assessment: &mut Assessment, object: &Object, claim: &Custom, snapshot: &Snapshot) {
    assessment.derived.message = match claim.spec["storageClassName"].as_str() {
        Some("") | None => "it waits for a volume".to_owned(),
        Some(class) => format!("it waits for a volume of class {class}"),
    };
    assessment.since = claim.meta.creation_timestamp;
    let binds_late = |class: Object| {
        Custom::of(&class).is_some_and(|class| class.spec["volumeBindingMode"] == "WaitForFirstConsumer")
    };
    if !snapshot.targets(object, &[Relation::Needs]).any(binds_late) {
        return;
    }
    let users = snapshot.sources(claim, &[Relation::Needs]);
    let is_ephemeral = claim.meta.owner_references.iter().any(|owner| owner.group_kind() == Kind::Pod.group_kind());
    if users.is_empty() && !is_ephemeral {
        assessment.derived.reason = Reason::AwaitsConsumer;
    }
    let first_use = users.iter().filter_map(|pod| pod.header().meta.creation_timestamp).min();
    assessment.since = assessment.since.max(first_use);
}

/// Some providers say in a condition why there is no address.
fn pending_load_balancer(assessment: &mut Assessment, service: &Custom) {
    assessment.since = service.last_edit().or(service.meta.creation_timestamp);
    let is_refusal = |condition: &&Condition| {
        if condition.name.ends_with("Error") { condition.is_true() } else { condition.is_false() }
    };
    if let Some(refusal) = service.conditions.iter().find(is_refusal) {
        let quoted = Derived::quoting(State::NotReady, refusal);
        assessment.derived =
            Derived { message: format!("{}: {}", assessment.derived.message, quoted.message), ..quoted };
        assessment.since = refusal.last_transition_time.filter(Time::is_real).or(assessment.since);
    }
}
