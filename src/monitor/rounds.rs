//! Judges what has changed or come due. However often a workload's pods change, it is counted once a round.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::annotation;
use super::lifecycle::Trigger;
use super::observation::{DueEdit, ObjectFindings, SourceId};
use super::queue::{AgeSource, Visit};
use super::state::Monitor;
use crate::derive::custom::parsed;
use crate::lint::finding::{Finding, Subject};
use crate::lint::linter::Input;
use crate::mapping::Usage;
use crate::model::link::Relation;
use crate::model::object::{Body, Object};
use crate::model::time::Time;
use crate::snapshot::{Id, walk};

/// Pods turn available with no event, so an owner that waits for that is judged again this often.
const MATURING_CHECK: Duration = Duration::from_secs(30);
/// Rounds come every second. After a longer silence the process was paused, and its watches have a backlog.
const MAX_GAP_BETWEEN_ROUNDS: Duration = Duration::from_secs(5);
/// An owner is left alone for a second for each so many dependents, so that one pod's write costs the same under any.
const DEPENDENTS_PER_SECOND: usize = 250;
const MAX_PAUSE: Duration = Duration::from_secs(20);

pub(super) struct Judged {
    pub unconfirmed: Vec<Finding>,
    /// How many objects had to be assessed along its links.
    linked_objects: usize,
}

impl Monitor {
    /// Starts a round of a live watch: what is to be passed to [`Monitor::revisit`].
    pub fn due(&mut self, now: Time) -> impl Iterator<Item = Visit> + use<> {
        let expired = |at| self.linter.config.expired_exemptions(at).len();
        if self.last_round.is_some() && expired(self.last_round) != expired(Some(now)) {
            self.touch(Vec::from_iter(self.sources.ids()), AgeSource::Watched);
        }
        if let Some(last) = self.last_round.replace(now).filter(|last| now.since(*last) > MAX_GAP_BETWEEN_ROUNDS) {
            self.sources.catch_up(last, now);
        }
        let is_current = self.sources.is_synced() && !self.sources.is_catching_up(now);
        is_current.then(|| self.take_visits(now)).into_iter().flatten()
    }

    pub fn revisit(&mut self, visit: Visit, now: Time) {
        let was_stopped = self.last_round.is_some_and(|last| now.since(last) > MAX_GAP_BETWEEN_ROUNDS);
        if was_stopped {
            self.queue.push(visit.id, visit.age_source);
        } else {
            // A long round is no pause.
            self.last_round = self.last_round.map(|_| now);
            self.visit(visit, now);
        }
    }

    pub(super) fn visit(&mut self, Visit { id, age_source }: Visit, now: Time) {
        let Some(source) = self.sources.source_of(id) else { return };
        if !self.sources.is_trusted(source) || self.is_paused(id, now) {
            return self.queue.push(id, age_source);
        }
        let Some(object) = self.snapshot.get(id) else { return };
        let Judged { linked_objects, .. } = self.judge(source, &object, age_source, &[], now);
        if matches!(object.body(), Body::Pod(_)) {
            return;
        }
        let size = self.snapshot.source_ids(id, Relation::PARENTS).count().max(linked_objects);
        let seconds = size / DEPENDENTS_PER_SECOND;
        if seconds > 0 {
            self.pauses.insert(id, now.plus(Duration::from_secs(seconds as u64).min(MAX_PAUSE)));
        }
    }

    /// What has changed or come due, and the custom resources above that, whose state rests on all that they lead to.
    pub(super) fn take_visits(&mut self, now: Time) -> impl Iterator<Item = Visit> + use<> {
        self.queue.fire_timers(now);
        let mut changed: BTreeMap<AgeSource, Vec<Id>> = BTreeMap::new();
        for Visit { id, age_source } in self.queue.waiting() {
            if !matches!(age_source, AgeSource::Timer(_)) && !self.is_paused(id, now) {
                changed.entry(age_source).or_default().push(id);
            }
        }
        for (age_source, ids) in changed {
            for above in self.custom_resources_above(&ids) {
                self.queue.push(above, age_source);
            }
        }
        self.queue.take()
    }

    /// With the LeaderWorkerSets and endpoints, which are judged by more than one level too. `changed` is sorted. At the
    /// start it holds the whole cluster, so the walk begins one step above it.
    fn custom_resources_above(&self, changed: &[Id]) -> Vec<Id> {
        let unchanged_above = |object: &Object| {
            self.snapshot.concerned_by(object).into_iter().filter(|id| changed.binary_search(id).is_err())
        };
        let objects = changed.iter().filter_map(|id| self.snapshot.get(*id));
        let first_step: BTreeSet<Id> = objects.flat_map(|object| unchanged_above(&object)).collect();
        let mut found = Vec::new();
        let above = |id: Id| {
            let Some(object) = self.snapshot.get(id) else { return Vec::new() };
            if matches!(object.body(), Body::Custom(_) | Body::LeaderWorkerSet(_) | Body::Endpoints(_)) {
                found.push(id);
            }
            unchanged_above(&object).collect()
        };
        walk(first_step, above).for_each(drop);
        found
    }

    pub(super) fn is_paused(&self, id: Id, now: Time) -> bool {
        self.pauses.get(&id).is_some_and(|until| now < *until)
    }

    pub(super) fn judge(
        &mut self,
        source: SourceId,
        object: &Object,
        age_source: AgeSource,
        proven: &[Finding],
        now: Time,
    ) -> Judged {
        let (id, header) = (Id::of(object.header()), object.header());
        if let Some(history) = self.histories.get_mut(&id) {
            history.expire(now);
        }
        let history_due = self.histories.get(&id).and_then(|history| history.next_expiry());
        if history_due.is_none() {
            self.histories.remove(&id);
        }
        let settled_at = self.settling.get(&id).copied();
        if settled_at.is_some_and(|at| at <= now) {
            self.settling.remove(&id);
        }

        self.mapping_usage.add(Usage::of(object, &self.linter.config.mappings));
        let mut lifecycle = self.lifecycles.remove(&id).unwrap_or_default();
        let assessment = OnceCell::new();
        let stored = Input::stored(object, Some(now)).among(&self.snapshot);
        let input = Input {
            writer: header.observed.writer.as_deref().or(stored.writer),
            history: self.histories.get(&id),
            assessment: Some(&assessment),
            ..stored
        };
        let trigger = Trigger { now, age_source, proven, settled_at };
        let unconfirmed = lifecycle.update(&self.linter, input, &self.snapshot, trigger, &mut self.changes);
        let timers = [lifecycle.next_confirmation(now), history_due, next_change_by_time(object, now)];
        self.queue.set_timer(id, timers.into_iter().flatten().min());

        let is_annotated = self.annotates && object.known_kind().is_some() && !object.is_unknown();
        let edit = if is_annotated { annotation::edit(object, &lifecycle, &self.snapshot) } else { None };
        if lifecycle.open.is_empty() && edit.is_none() {
            self.reportable.remove(&id);
        } else {
            let annotation = edit.map(|edit| Box::new(DueEdit { object: Subject::of(object), edit }));
            self.reportable
                .insert(id, Arc::new(ObjectFindings { source, findings: lifecycle.open.clone(), annotation }));
        }
        if !lifecycle.is_empty() {
            self.lifecycles.insert(id, lifecycle);
        }
        let linked = assessment.get().filter(|it| !it.related.is_empty());
        Judged { unconfirmed, linked_objects: linked.map_or(0, |assessment| assessment.all_linked().len()) }
    }
}

/// When the verdict on an object may change although nothing is written.
fn next_change_by_time(object: &Object, now: Time) -> Option<Time> {
    let (seconds, ready, available) = match object.body() {
        Body::Custom(custom) => {
            return parsed::expiry(custom)
                .map(|(_, time)| time.plus(Duration::from_secs(1)))
                .filter(|time| *time > now);
        }
        Body::ReplicaSet(it) => (it.spec.min_ready_seconds, it.status.ready_replicas, it.status.available_replicas),
        Body::DaemonSet(it) => (it.spec.min_ready_seconds, it.status.number_ready, it.status.number_available),
        Body::StatefulSet(it) => {
            (it.spec.min_ready_seconds, it.status.ready_replicas, it.status.available_replicas.unwrap_or(0))
        }
        _ => return None,
    };
    (seconds > 0 && available < ready).then(|| now.plus(MATURING_CHECK))
}
