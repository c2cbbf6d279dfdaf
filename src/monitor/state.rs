//! What the monitor remembers, and how far it can trust that.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::lifecycle::Lifecycle;
use super::observation::{Change, ObjectFindings, SourceId};
use super::queue::{AgeSource, Queue};
use super::sources::{Extent, Source, Sources, SyncState};
use crate::derive::tree::assessment::Assessment;
use crate::lint::linter::Linter;
use crate::mapping::Usage;
use crate::model::kind::GroupKind;
use crate::model::link::Relation;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::snapshot::history::History;
use crate::snapshot::{Id, Snapshot};

#[derive(Default)]
pub(crate) struct Monitor {
    pub(super) linter: Arc<Linter>,
    pub(super) snapshot: Snapshot,
    pub(super) sources: Sources,
    pub(super) queue: Queue,
    /// Only for objects that have been written lately.
    pub(super) histories: HashMap<Id, History>,
    /// Only for objects with findings, confirmed or not.
    pub(super) lifecycles: HashMap<Id, Lifecycle>,
    pub(super) reportable: HashMap<Id, Arc<ObjectFindings>>,
    /// The true generation of Deployments that are kept with an earlier one.
    pub(super) generations: HashMap<Id, Option<i64>>,
    /// Until when each very large owner is left alone.
    pub(super) pauses: HashMap<Id, Time>,
    /// In a recording, until when each object that has just come into sight waits for its relatives.
    pub(super) settling: HashMap<Id, Time>,
    pub(super) last_round: Option<Time>,
    pub(super) changes: Vec<Change>,
    /// Which paths of the present mappings have matched the objects that were judged.
    pub mapping_usage: Usage,
    /// Whether to work out what the findings annotation of each object should hold.
    pub annotates: bool,
}

impl Monitor {
    pub fn new(linter: Arc<Linter>) -> Self {
        Self { linter, ..Self::default() }
    }

    /// Nothing is judged while an essential kind is out of sync.
    pub fn add_source(&mut self, extent: Extent, is_essential: bool) -> SourceId {
        self.sources.add(extent, is_essential)
    }

    pub fn set_linter(&mut self, linter: Arc<Linter>) {
        if !Arc::ptr_eq(&self.linter, &linter) {
            let has_same_mappings = self.linter.config.same_mappings(&linter.config);
            self.linter = linter;
            if !has_same_mappings {
                self.mapping_usage = Usage::default();
                self.note_links_again(self.sources.ids().collect());
            }
            self.touch_all();
        }
    }

    /// For objects whose kind is now read in another way.
    pub(super) fn note_links_again(&mut self, ids: Vec<Id>) {
        for id in &ids {
            if let Some(object) = self.snapshot.get(*id) {
                self.snapshot.note_links(*id, &object, &self.linter.config.mappings);
            }
        }
        self.touch(ids, AgeSource::Watched);
    }

    pub fn set_sync_state(&mut self, source: SourceId, state: SyncState, now: Time) {
        if self.sources.all[source].state == state {
            return;
        }
        self.sources.set_state(source, state, Some(now));
        let Source { extent: Extent { group, kind, namespace, is_whole }, is_essential, .. } =
            &self.sources.all[source];
        // While an essential kind is cut off nothing is judged, and afterwards all is as it was.
        if *is_whole && !(*is_essential && state == SyncState::Syncing) {
            let is_synced = state == SyncState::Synced;
            let kind = GroupKind { group, kind };
            match self.snapshot.coverage.set(kind, namespace.as_deref(), is_synced) {
                true if *is_essential => self.touch_all(),
                true => self.touch(self.snapshot.linking_to(kind), AgeSource::FirstSight),
                false => {}
            }
        }
    }

    pub fn sync_state(&self, source: SourceId) -> SyncState {
        self.sources.all[source].state
    }

    /// Frozen is an API server that serves watches from a cache that no longer changes.
    pub fn set_frozen(&mut self, is_frozen: bool, now: Time) {
        if is_frozen {
            self.sources.frozen.get_or_insert(now);
        } else if self.sources.frozen.take().is_some() {
            self.lifecycles.values_mut().for_each(|lifecycle| lifecycle.restart_clocks(now));
        }
    }

    pub fn is_synced(&self) -> bool {
        self.sources.is_synced()
    }

    pub fn begin_listing(&mut self, source: SourceId) {
        self.sources.begin_listing(source);
    }

    /// Forgets what the listing did not hold, and hands the last version of each to `on_gone`.
    pub fn end_listing(&mut self, source: SourceId, on_gone: impl FnMut(Object)) {
        self.sources
            .unlisted(source)
            .into_iter()
            .filter_map(|id| self.forget(id, AgeSource::AfterGap))
            .for_each(on_gone);
    }

    /// The objects that `source` has brought, in no order.
    pub fn members(&self, source: SourceId) -> impl Iterator<Item = Id> {
        self.sources.members_of(source)
    }

    pub fn into_snapshot(self) -> Snapshot {
        self.snapshot
    }

    /// Asks for another look at each of `ids` that is kept.
    pub(super) fn touch(&mut self, ids: impl IntoIterator<Item = Id>, age_source: AgeSource) {
        for id in ids {
            if self.sources.source_of(id).is_some() {
                self.queue.push(id, age_source);
            }
        }
    }

    pub(super) fn touch_all(&mut self) {
        self.touch(Vec::from_iter(self.sources.ids()), AgeSource::Watched);
    }

    pub(super) fn forget(&mut self, id: Id, age_source: AgeSource) -> Option<Object> {
        let size = self.snapshot.size(id)?;
        let sources = Vec::from_iter(self.snapshot.source_ids(id, Relation::BUILT_IN));
        let object = self.snapshot.remove(id)?;
        if let Some(source) = self.sources.source_of(id) {
            self.sources.all[source].bytes -= size;
        }
        self.sources.remove(id);
        self.queue.remove(id);
        self.histories.remove(&id);
        self.generations.remove(&id);
        self.pauses.remove(&id);
        self.settling.remove(&id);
        self.reportable.remove(&id);
        self.changes.extend(self.lifecycles.remove(&id).into_iter().flat_map(|it| it.open).map(Change::Resolved));
        self.touch(self.snapshot.concerned_by(&object).into_iter().chain(sources), age_source);
        Some(object)
    }

    pub fn take_changes(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.changes)
    }

    /// Everything that may be reported now.
    pub fn reportable(&self) -> impl Iterator<Item = &Arc<ObjectFindings>> {
        self.reportable.values().filter(|open| self.sources.is_trusted(open.source))
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn assess(&self, object: &Object, now: Option<Time>) -> Assessment {
        self.linter.assess_among(object, &self.snapshot, now)
    }

    /// Every object that is kept, in no order.
    pub fn ids(&self) -> Vec<Id> {
        self.sources.ids().collect()
    }

    /// Whether the object's kind is being watched, or was until `patience` ago.
    pub fn is_in_sight(&self, id: Id, now: Time, patience: Duration) -> bool {
        let Some(source) = self.sources.source_of(id).map(|source| &self.sources.all[source]) else { return false };
        source.state == SyncState::Synced || source.interrupted.is_some_and(|since| now.since(since) < patience)
    }

    pub fn has_open_findings(&self, id: Id) -> bool {
        self.reportable.get(&id).is_some_and(|open| !open.findings.is_empty())
    }

    pub fn pending(&self) -> usize {
        self.lifecycles.values().map(|lifecycle| lifecycle.pending_rules().len()).sum()
    }

    /// How much memory the objects of `source` take.
    pub fn stored_bytes(&self, source: SourceId) -> usize {
        self.sources.all[source].bytes
    }

    pub fn total_bytes(&self) -> usize {
        self.sources.all.iter().map(|source| source.bytes).sum()
    }

    pub fn objects(&self) -> usize {
        self.sources.ids().len()
    }
}
