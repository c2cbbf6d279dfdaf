//! What holds up the deletion of an object.

use super::assessment::{Assessment, Cause};
use crate::model::kind::GroupKind;
use crate::model::link::Relation;
use crate::model::object::{Object, View};
use crate::model::pod::Pod;
use crate::model::state::State;
use crate::snapshot::Snapshot;
use crate::text::display::clipped;

const DETAIL_BYTES: usize = 600;

/// Adds to the message of an object that is being deleted.
pub(super) fn explain(assessment: &mut Assessment, object: &Object, snapshot: &Snapshot) {
    let header = object.header();
    assessment.facts.kept_by = snapshot.target_ids(object, &[Relation::BoundTo]).first().copied();
    let finalizers = Vec::from_iter(header.meta.finalizers.iter().map(|name| &**name));
    if finalizers.contains(&"foregroundDeletion") && assessment.cause.is_none() {
        let going = assessment.dependents.iter().filter(|dependent| dependent.state() == State::Terminating);
        assessment.cause = Cause::among(going);
    }
    let mut details = Vec::new();
    match finalizers[..] {
        [] => {}
        [only] => details.push(format!("finalizer {only} holds it")),
        _ => details.push(format!("finalizers {} hold it", finalizers.join(", "))),
    }
    if header.group_kind() == GroupKind::CLAIM {
        details.extend(user_of_claim(object, snapshot).map(|pod| format!("pod {pod} still uses it")));
    }
    if header.group_kind() == GroupKind::NAMESPACE {
        // Each condition of a namespace is True only while it stands in the way.
        let obstacles = header.conditions.iter().filter(|condition| condition.is_true());
        details.extend(obstacles.map(|condition| condition.message.to_string()));
    }
    if details.is_empty() {
        return;
    }
    if assessment.state() != State::Terminating {
        assessment.derived.message += ", and is being deleted";
    }
    assessment.derived.message += &format!(": {}", clipped(&details.join("; "), DETAIL_BYTES));
}

fn user_of_claim(claim: &Object, snapshot: &Snapshot) -> Option<String> {
    let users = snapshot.sources(claim.header(), &[Relation::Needs]);
    let scheduled = users.iter().find(|user| Pod::of(user).is_some_and(|pod| !pod.spec.node_name.is_empty()));
    scheduled.map(|pod| pod.name().to_owned())
}
