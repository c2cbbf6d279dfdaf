//! One object's findings over time: pending, confirmed, resolved.

use std::sync::Arc;

use super::observation::{Change, FindingKey};
use super::queue::AgeSource;
use super::repeats::with_maker;
use crate::lint::finding::{Class, Finding, Report};
use crate::lint::linter::{Age, Input, Linter, Timing};
use crate::lint::rule::{Hit, Onset, Rule};
use crate::model::object::Object;
use crate::model::time::Time;
use crate::snapshot::Snapshot;
use crate::text::diff::hash;

/// A state with a grace period, and since when it has lasted.
#[derive(Clone, Copy)]
struct Clock {
    rule: &'static str,
    /// Hash of the path.
    field: u64,
    /// Hash of the fields that must not change during the grace period.
    values: u64,
    since: Time,
    confirmed_at: Time,
    is_confirmed: bool,
}

/// How one judgement comes about.
#[derive(Clone, Copy)]
pub(super) struct Trigger<'a> {
    pub now: Time,
    pub age_source: AgeSource,
    /// Findings that a write has just confirmed, although the state alone would have to last first.
    pub proven: &'a [Finding],
    /// Until when a comparison with other objects must wait, since those may be yet to come.
    pub settled_at: Option<Time>,
}

#[derive(Default)]
pub(super) struct Lifecycle {
    clocks: Box<[Clock]>,
    /// The unconfirmed findings.
    pending: Box<[FindingKey]>,
    pub open: Box<[Arc<Finding>]>,
}

impl Lifecycle {
    pub fn is_empty(&self) -> bool {
        self.clocks.is_empty() && self.open.is_empty()
    }

    pub fn pending_rules(&self) -> impl ExactSizeIterator<Item = &'static str> {
        self.pending.iter().map(|key| key.rule)
    }

    /// When time alone will confirm something.
    pub fn next_confirmation(&self, now: Time) -> Option<Time> {
        self.clocks.iter().map(|clock| clock.confirmed_at).filter(|at| *at > now).min()
    }

    /// Judges the object, and records what has changed since last time. Returns the unconfirmed findings.
    pub fn update(
        &mut self,
        linter: &Linter,
        input: Input<'_>,
        snapshot: &Snapshot,
        trigger: Trigger<'_>,
        changes: &mut Vec<Change>,
    ) -> Vec<Finding> {
        let mut clocks = Vec::new();
        let mut keep_time = |rule: &'static Rule, hit: &Hit, timing| {
            let clock = Clock::of(rule, hit, timing, input.object, &self.clocks, trigger);
            clocks.push(clock);
            Age { since: Some(clock.since), is_past_grace: clock.is_confirmed }
        };
        let Report { findings, unconfirmed, failed_rules, traces } = linter.judge_with(input, &mut keep_time);
        self.clocks = clocks.as_slice().into();

        let open: Box<[_]> =
            findings.into_iter().map(|it| Arc::new(self.with_writer(with_maker(it, snapshot)))).collect();
        let lacks =
            |list: &[Arc<Finding>], finding: &Finding| list.iter().all(|it| it.identity() != finding.identity());
        changes.extend(self.open.iter().filter(|it| lacks(&open, it)).cloned().map(Change::Resolved));
        changes.extend(open.iter().filter(|it| lacks(&self.open, it)).cloned().map(Change::Confirmed));
        self.open = open;
        self.update_pending(&unconfirmed, changes);
        changes.extend(failed_rules.into_iter().map(Change::RulePanicked));
        changes.extend(traces.into_iter().map(Box::new).map(Change::Traced));
        unconfirmed
    }

    /// Names the writer who brought it about. Whoever has written since only carried it forward.
    fn with_writer(&self, mut finding: Finding) -> Finding {
        let known = self.open.iter().find(|it| it.identity() == finding.identity());
        if let Some(writer) = known.and_then(|known| known.writer.clone()) {
            finding.writer = Some(writer);
        }
        finding
    }

    fn update_pending(&mut self, unconfirmed: &[Finding], changes: &mut Vec<Change>) {
        let before = std::mem::replace(&mut self.pending, unconfirmed.iter().map(FindingKey::of).collect());
        for (finding, key) in unconfirmed.iter().zip(&self.pending) {
            if !before.contains(key) {
                changes.push(Change::Pending(Arc::new(finding.clone())));
            }
        }
        for key in before {
            if !self.pending.contains(&key) && self.open.iter().all(|finding| FindingKey::of(finding) != key) {
                changes.push(Change::Withdrawn(key));
            }
        }
    }

    /// While storage is down no controller can mend anything, so what was pending starts its grace again.
    pub fn restart_clocks(&mut self, now: Time) {
        for clock in self.clocks.iter_mut().filter(|clock| !clock.is_confirmed) {
            (clock.confirmed_at, clock.since) = (now.plus(clock.confirmed_at.since(clock.since)), now);
        }
    }
}

impl Clock {
    fn of(rule: &Rule, hit: &Hit, timing: Timing, object: &Object, before: &[Self], trigger: Trigger<'_>) -> Self {
        let (field, values, now) = (hash(&hit.path), must_stand_still(rule, hit, object), trigger.now);
        let earlier = before.iter().find(|clock| clock.rule == rule.id && clock.field == field);
        let by_timestamps = timing.since.map(|since| since.min(now));
        let watched = match (earlier, trigger.age_source) {
            (Some(earlier), _) if earlier.is_confirmed => earlier.since,
            (_, AgeSource::FirstSight) => by_timestamps.or(earlier.map(|it| it.since)).unwrap_or(now),
            (_, AgeSource::AfterGap) => now,
            (Some(earlier), _) if earlier.values == values => earlier.since,
            (None, AgeSource::Timer(due)) => by_timestamps.map_or(now, |since| since.max(due)),
            _ => now,
        };
        let since = match hit.onset {
            Onset::Proven(since) => watched.min(since),
            _ => watched,
        };
        let is_proven = trigger.proven.iter().any(|it| it.rule == rule.id && it.path == hit.path);
        let is_certain = is_proven || earlier.is_some_and(|earlier| earlier.is_confirmed);
        let settled_at = if rule.is_relational() { trigger.settled_at } else { None };
        let confirmed_at = if is_certain { now } else { since.plus(timing.period).max(settled_at.unwrap_or(since)) };
        Self { rule: rule.id, field, values, since, confirmed_at, is_confirmed: confirmed_at <= now }
    }
}

/// Dependents may change as they like. But a built-in owner that keeps writing is at work, and only ever a step behind:
/// a busy Job always says that as many pods are active as it has just made sure of.
fn must_stand_still(rule: &Rule, hit: &Hit, object: &Object) -> u64 {
    match (rule.is_relational(), rule.class) {
        (false, _) => hash((&hit.reported, &hit.derived)),
        (true, Class::Contradiction) => hash((&hit.reported, object.header().observed.status_changed)),
        (true, _) => {
            hash((&hit.reported, object.header().meta.generation.filter(|_| !object.header().lacks_status_manager())))
        }
    }
}
