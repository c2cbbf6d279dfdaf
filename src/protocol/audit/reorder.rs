//! Audit events come twice and out of order, so each is held for a while to let earlier ones catch up.

use std::collections::{BTreeMap, BTreeSet};

use lru::LruCache;

use super::event::{Event, Skip, Write};
use crate::model::time::Time;

const HELD_BYTES: usize = 12 << 20;
const REMEMBERED_IDS: usize = 100_000;

/// When an event was finished, and then when it arrived.
type Position = (Option<jiff::Timestamp>, u64);

/// An event whose turn has come.
pub(crate) struct Released<Tag> {
    pub time: Option<Time>,
    pub tag: Tag,
    pub(super) write: Box<Write>,
}

/// `Tag` is whatever the caller needs back with an event.
pub(crate) struct ReorderBuffer<Tag> {
    held: BTreeMap<Position, Released<Tag>>,
    /// Two writes to one object can finish in the opposite order of their revisions.
    by_revision: BTreeSet<(u64, u64, Position)>,
    seen: LruCache<u64, ()>,
    bytes: usize,
    arrivals: u64,
}

impl<Tag> Default for ReorderBuffer<Tag> {
    fn default() -> Self {
        Self { held: BTreeMap::new(), by_revision: BTreeSet::new(), seen: LruCache::unbounded(), bytes: 0, arrivals: 0 }
    }
}

impl<Tag> ReorderBuffer<Tag> {
    /// Holds the event, unless it is plain at once that it changed nothing.
    pub fn push(&mut self, event: Event, tag: Tag) -> Result<(), Skip> {
        let write = event.write?;
        if write.audit_id.is_some_and(|id| self.seen.put(id, ()).is_some()) {
            return Err(Skip::Duplicate);
        }
        if self.seen.len() > REMEMBERED_IDS {
            self.seen.pop_lru();
        }
        self.arrivals += 1;
        let position = (write.finished, self.arrivals);
        self.by_revision.extend(write.revision.map(|revision| (write.key, revision, position)));
        self.bytes += write.bytes;
        self.held.insert(position, Released { time: event.time, tag, write });
        Ok(())
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// The earliest event, if it `is_due` or there is no room for it. Earlier versions of its object come first.
    pub fn release(&mut self, is_due: impl Fn(&Tag) -> bool) -> Option<Released<Tag>> {
        let (&earliest, event) = self.held.first_key_value()?;
        if self.bytes <= HELD_BYTES && !is_due(&event.tag) {
            return None;
        }
        let mut next = earliest;
        if event.write.revision.is_some() {
            let first_version = *self.by_revision.range((event.write.key, 0, (None, 0))..).next()?;
            self.by_revision.remove(&first_version);
            next = first_version.2;
        }
        let event = self.held.remove(&next)?;
        self.bytes -= event.write.bytes;
        Some(event)
    }
}
