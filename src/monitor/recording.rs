//! A monitor whose clock is that of the traffic it is fed: audit events, or saved watch events.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::observation::{Change, EventKind, Observation, SourceId};
use super::queue::AgeSource;
use super::sources::{Extent, SyncState};
use super::state::Monitor;
use super::timeline::Timelines;
use crate::derive::recount::pods::has_all_at_hand;
use crate::lint::finding::Finding;
use crate::lint::linter::Linter;
use crate::mapping::Usage;
use crate::model::header::Certainty;
use crate::model::link::Relation;
use crate::model::object::{Body, Object};
use crate::model::time::Time;
use crate::snapshot::{Dependents, Id, Namespaces};

/// A recording shows objects one by one, so an owner's dependents may follow it by a little.
const SETTLING: Duration = Duration::from_secs(60);
const SOURCE: SourceId = 0;

pub(crate) struct Recording {
    monitor: Monitor,
    clock: Option<Time>,
    /// Owners whose whole life is in the recording, and none of whose dependents has been yet.
    created: HashSet<Id>,
    max_bytes: usize,
    /// Whether the objects that are there have been marked, to be dropped if room runs out before they come up again.
    is_marked: bool,
    timelines: Option<Timelines>,
    /// How many of the monitor's changes the timelines have heard of.
    noted_changes: usize,
}

impl Recording {
    /// Past `max_bytes` of objects, it forgets those that have been quiet the longest.
    pub fn new(linter: Arc<Linter>, max_bytes: usize) -> Self {
        let mut monitor = Monitor::new(linter);
        monitor.add_source(Extent::default(), true);
        monitor.sources.set_state(SOURCE, SyncState::Synced, None);
        Self {
            monitor,
            clock: None,
            created: HashSet::new(),
            max_bytes,
            is_marked: false,
            timelines: None,
            noted_changes: 0,
        }
    }

    /// Makes it faster, in a process that can spare some megabytes.
    pub fn with_recent_unpacked(mut self) -> Self {
        self.monitor.snapshot.keep_recent_unpacked();
        self
    }

    /// From now on, tells `timelines` of everything that happens.
    pub fn keep_timelines(&mut self, timelines: Timelines) {
        self.timelines = Some(timelines);
    }

    pub fn take_timelines(&mut self) -> Option<Timelines> {
        let mut timelines = self.timelines.take()?;
        timelines.catch_up(&self.monitor);
        Some(timelines)
    }

    fn note_changes(&mut self) {
        if let Some(timelines) = &mut self.timelines {
            timelines.note_changes(&self.monitor, &self.monitor.changes[self.noted_changes..], self.clock);
            self.noted_changes = self.monitor.changes.len();
        }
    }

    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    pub fn set_linter(&mut self, linter: Arc<Linter>) {
        self.monitor.set_linter(linter);
    }

    /// As [`Snapshot::watched_namespaces`](crate::snapshot::Snapshot::watched_namespaces).
    pub fn set_watched_namespaces(&mut self, namespaces: Namespaces) {
        self.monitor.snapshot.watched_namespaces = namespaces;
    }

    pub fn take_mapping_usage(&mut self) -> Usage {
        std::mem::take(&mut self.monitor.mapping_usage)
    }

    pub fn clock(&self) -> Option<Time> {
        self.clock
    }

    pub fn take_changes(&mut self) -> Vec<Change> {
        self.note_changes();
        self.noted_changes = 0;
        self.monitor.take_changes()
    }

    /// Everything has stayed as it is until `time`. The clock never goes back.
    pub fn advance(&mut self, time: Option<Time>) {
        if time > self.clock {
            self.settle();
            // A timeline tells when a grace ran out, not when the next event came.
            while self.timelines.is_some()
                && let Some(due) = self.next_confirmation().filter(|due| Some(*due) < time)
            {
                self.clock = Some(due);
                self.settle();
            }
            self.clock = time;
            self.settle();
        }
    }

    fn next_confirmation(&self) -> Option<Time> {
        let now = self.clock?;
        self.monitor.lifecycles.values().filter_map(|lifecycle| lifecycle.next_confirmation(now)).min()
    }

    /// Moves the clock without judging, as while the first list of a watch is still coming in.
    pub fn skip_to(&mut self, time: Option<Time>) {
        self.clock = self.clock.max(time);
    }

    /// Judges what has changed or come due.
    pub fn settle(&mut self) {
        let Some(now) = self.clock else { return };
        for visit in self.monitor.take_visits(now) {
            self.note_if_whole(visit.id, now);
            self.monitor.visit(visit, now);
        }
        self.note_changes();
    }

    /// The owner predates the recording, but by now all its pods have turned up.
    fn note_if_whole(&mut self, id: Id, now: Time) {
        let snapshot = &self.monitor.snapshot;
        if snapshot.coverage.covers_dependents(id)
            || self.monitor.is_paused(id, now)
            || snapshot.source_ids(id, Relation::PARENTS).next().is_none()
        {
            return;
        }
        if snapshot.get(id).is_some_and(|owner| {
            has_all_at_hand(&owner, &Dependents::new(snapshot, &self.monitor.linter.config.mappings, &owner))
        }) {
            self.monitor.snapshot.coverage.set_dependents(id, true);
        }
    }

    /// Takes in what happened at the present time. Returns whether the status changed.
    pub fn observe(&mut self, object: Object, event_kind: EventKind, user: Option<String>) -> bool {
        let id = Id::of(object.header());
        let is_new = !self.monitor.snapshot.contains(id);
        if is_new {
            self.introduce(&object, event_kind);
        }
        // A watch has seen everything begin. A recording can come upon an old object at any time.
        let event_kind = if is_new && event_kind == EventKind::Changed { EventKind::Listed } else { event_kind };
        let observation = Observation { object, event_kind, user, time: self.clock };
        let has_changed = match &mut self.timelines {
            Some(timelines) => timelines.observe(&mut self.monitor, SOURCE, observation),
            None => self.monitor.observe(SOURCE, observation),
        };
        self.note_changes();
        self.make_room();
        has_changed
    }

    fn introduce(&mut self, object: &Object, event_kind: EventKind) {
        let id = Id::of(object.header());
        if !matches!(object.body(), Body::Pod(_)) {
            // Where its life is on record from the start, a shorter grace period says how long they may take.
            let grace = self.monitor.linter.grace.filter(|grace| event_kind == EventKind::Created && !grace.is_zero());
            let period = grace.map_or(SETTLING, |grace| grace.min(SETTLING));
            self.monitor.settling.extend(self.clock.map(|now| (id, now.plus(period))));
            self.created.extend((event_kind == EventKind::Created).then_some(id));
        }
        // One dependent shows that the recording takes in what this owner makes.
        for owner in self.monitor.snapshot.target_ids(object, Relation::PARENTS) {
            if self.created.remove(&owner) {
                self.monitor.snapshot.coverage.set_dependents(owner, true);
            }
        }
    }

    pub fn doubt(&mut self, id: Id, certainty: Certainty) {
        self.monitor.doubt(SOURCE, id, certainty);
    }

    /// The object is gone, by the request of `user` if that is known.
    pub fn delete(&mut self, id: Id, user: Option<&str>) {
        self.forget(id);
        if let Some(timelines) = &mut self.timelines {
            timelines.note_deletion(&self.monitor, id, user.map(str::to_owned), self.clock);
        }
        self.note_changes();
    }

    /// Returns the object, if it was known.
    fn forget(&mut self, id: Id) -> Option<Object> {
        self.created.remove(&id);
        self.monitor.forget(id, AgeSource::Watched)
    }

    /// What is forgotten is out of sight, not gone.
    fn make_room(&mut self) {
        let bytes = self.monitor.stored_bytes(SOURCE);
        if bytes > self.max_bytes / 2 && !self.is_marked {
            self.monitor.begin_listing(SOURCE);
            self.is_marked = true;
        }
        if bytes > self.max_bytes {
            self.settle();
            for id in self.monitor.sources.unlisted(SOURCE) {
                let Some(object) = self.forget(id) else { continue };
                for owner in self.monitor.snapshot.target_ids(&object, Relation::PARENTS) {
                    self.monitor.snapshot.coverage.set_dependents(owner, false);
                }
            }
            self.is_marked = false;
        }
    }

    /// Judges everything as it was left, having lasted `until` then.
    pub fn finish(&mut self, until: Option<Time>) {
        self.settle();
        self.monitor.pauses.clear();
        let unsettled = Vec::from_iter(std::mem::take(&mut self.monitor.settling).into_keys());
        self.monitor.touch(unsettled, AgeSource::Watched);
        self.settle();
        self.monitor.pauses.clear();
        self.advance(until);
    }

    /// What is within its grace at the present time.
    pub fn unconfirmed(&mut self, id: Id) -> Vec<Finding> {
        let is_pending = self.monitor.lifecycles.get(&id).is_some_and(|it| it.pending_rules().len() > 0);
        match (self.clock, is_pending.then(|| self.monitor.snapshot.get(id)).flatten()) {
            (Some(now), Some(object)) => self.monitor.judge(SOURCE, &object, AgeSource::Watched, &[], now).unconfirmed,
            _ => Vec::new(),
        }
    }
}
