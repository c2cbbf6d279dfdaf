//! Whether one object is unwell enough to tell of, and how it ranks.

use std::cmp::Reverse;
use std::time::Duration;

use compact_str::CompactString;

use crate::derive::reason::Reason;
use crate::derive::tree::PROGRESS_DEADLINE;
use crate::derive::tree::assessment::{Assessment, Cause, DependentRole};
use crate::model::kind::{GroupKind, Kind};
use crate::model::state::State;
use crate::monitor::listing::Item;

/// How long a new object may be not ready, and a workload may take to replace a pod, while nothing stands in the way.
const SETTLING: Duration = Duration::from_secs(60);
/// In place of [`PROGRESS_DEADLINE`], for [`QUICK_KINDS`].
const QUICK_TIMEOUT: Duration = Duration::from_secs(5 * 60);
/// The kinds that get what they wait for within a minute or two: a volume, an address, metrics, or their removal.
const QUICK_KINDS: [GroupKind<'_>; 4] =
    [GroupKind::CLAIM, GroupKind::SERVICE, GroupKind::AUTOSCALER, GroupKind::NAMESPACE];

pub(super) fn is_unwell(item: &Item) -> bool {
    let assessment = &item.assessment;
    let has_obstacle = assessment.cause.as_ref().is_some_and(Cause::is_obstacle);
    match assessment.state() {
        _ if is_stuck_in_deletion(item) => true,
        State::Ready | State::Succeeded => false,
        // A pod that is deleted ends as it may.
        State::Failed => item.basis.as_ref().is_none_or(|basis| basis.deletion.is_none()),
        State::NotReady => !is_starting(item),
        State::Suspended | State::Terminating => has_obstacle,
        State::Unknown => {
            has_obstacle || (is_pod(item) && assessment.derived.reason != Reason::NoStatus) || is_node(item)
        }
        State::Progressing => has_obstacle || (should_settle(item) && is_slow(item)),
    }
}

/// Whether it is not ready only as everything is at first.
fn is_starting(item: &Item) -> bool {
    let Assessment { derived, facts, .. } = &item.assessment;
    let cause = item.assessment.as_cause();
    if derived.reason != Reason::Unready || cause.is_obstacle() {
        return false;
    }
    let until = if cause.object.is(Kind::Pod) && cause.state != State::Terminating {
        cause.starting_until
    } else if derived.replicas.is_some() || item.assessment.cause.is_some() {
        let min_ready = derived.replicas.as_ref().map_or(0, |replicas| replicas.min_ready_seconds.unsigned_abs());
        cause.since.map(|since| since.plus(Duration::from_secs(min_ready.into()) + SETTLING))
    } else {
        facts.created.map(|created| created.plus(SETTLING))
    };
    let now = item.basis.as_ref().and_then(|basis| basis.now);
    now.zip(until).is_some_and(|(now, until)| now < until)
}

fn timeout(item: &Item) -> Duration {
    if QUICK_KINDS.contains(&item.assessment.object.group_kind()) { QUICK_TIMEOUT } else { PROGRESS_DEADLINE }
}

pub(super) fn is_stuck_in_deletion(item: &Item) -> bool {
    let Some(basis) = &item.basis else { return false };
    basis.now.zip(basis.deletion).is_some_and(|(now, deadline)| now.since(deadline) > timeout(item))
}

/// Where the time of an edit is not recorded, a controller that has not answered it is dated by its last word.
fn is_slow(item: &Item) -> bool {
    let since = item.assessment.since.or(item.assessment.facts.short_since);
    let now = item.basis.as_ref().and_then(|basis| basis.now);
    now.zip(since).is_some_and(|(now, since)| now.since(since) > timeout(item))
}

/// A Job may run for days, and a claim may wait for its first pod for ever.
fn should_settle(item: &Item) -> bool {
    let Assessment { object, derived, facts, .. } = &item.assessment;
    let kind = object.group_kind();
    match derived.reason {
        Reason::AwaitsConsumer => false,
        Reason::AwaitsCreation => true,
        _ if is_pod(item) || derived.replicas.is_some() || QUICK_KINDS.contains(&kind) => true,
        _ => kind.group.contains('.') && facts.role != DependentRole::RunOnce,
    }
}

pub(super) fn is_pod(item: &Item) -> bool {
    item.assessment.object.is(Kind::Pod)
}

pub(super) fn is_node(item: &Item) -> bool {
    item.assessment.object.group_kind() == GroupKind::NODE
}

/// The order of problems, field by field. Nodes come first, since they explain the rest. Within a state, owners come
/// before lone pods, what is wholly down before what is partly up, and what hides its trouble before what admits it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    is_node: Reverse<bool>,
    severity: Reverse<u8>,
    is_pod: bool,
    is_partly_up: bool,
    admits_trouble: bool,
    age: Reverse<Option<Duration>>,
    pub namespace: CompactString,
    pub name: CompactString,
    kind: CompactString,
}

impl Rank {
    pub fn of(item: &Item) -> Self {
        let Assessment { object, claimed, facts, .. } = &item.assessment;
        Self {
            is_node: Reverse(is_node(item)),
            severity: Reverse(item.assessment.state().severity()),
            is_pod: is_pod(item),
            is_partly_up: facts.ready > 0,
            admits_trouble: *claimed != State::Ready,
            age: Reverse(item.age()),
            namespace: object.namespace.as_deref().unwrap_or_default().into(),
            name: object.name.as_str().into(),
            kind: object.kind.as_str().into(),
        }
    }
}
