//! Which kinds are watched, how far each can be trusted, and which objects came from each.

use std::time::Duration;

use foldhash::HashMap;

use super::observation::SourceId;
use crate::model::time::Time;
use crate::snapshot::Id;

/// After an outage, the controllers are as far behind as we were. They get half as long as it lasted, up to this.
const LONGEST_CATCH_UP: Duration = Duration::from_secs(10);

/// How well the objects of one kind are known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SyncState {
    /// Not listed yet, or cut off.
    Syncing,
    Synced,
    /// Forbidden, or not served by this cluster.
    Unavailable,
}

pub(super) struct Source {
    pub kind: String,
    /// Whether nothing may be judged without it.
    pub is_essential: bool,
    pub state: SyncState,
    /// When it was cut off, while it is.
    pub interrupted: Option<Time>,
    pub bytes: usize,
    listing: u32,
}

#[derive(Clone, Copy)]
struct Membership {
    source: u32,
    /// The last listing that it was known to be in.
    listing: u32,
}

#[derive(Default)]
pub(super) struct Sources {
    pub all: Vec<Source>,
    /// Since when the watches have seemed alive and not been.
    pub frozen: Option<Time>,
    /// Until when nothing is judged, so that what was missed can arrive first.
    pub catching_up_until: Option<Time>,
    /// How many essential kinds are neither known nor known to be out of reach.
    syncing: usize,
    members: HashMap<Id, Membership>,
}

impl Sources {
    pub fn add(&mut self, kind: &str, is_essential: bool) -> SourceId {
        let (kind, state) = (kind.to_owned(), SyncState::Syncing);
        self.all.push(Source { kind, is_essential, state, interrupted: None, bytes: 0, listing: 0 });
        self.syncing += usize::from(is_essential);
        self.all.len() - 1
    }

    pub fn set_state(&mut self, id: SourceId, state: SyncState, now: Option<Time>) {
        let source = &mut self.all[id];
        let was = std::mem::replace(&mut source.state, state);
        let interrupted = source.interrupted.take();
        if was == SyncState::Synced && state == SyncState::Syncing {
            source.interrupted = now;
        }
        if source.is_essential {
            self.syncing =
                self.syncing + usize::from(state == SyncState::Syncing) - usize::from(was == SyncState::Syncing);
            if let Some((since, now)) = interrupted.zip(now) {
                self.catch_up(since, now);
            }
        }
    }

    pub fn catch_up(&mut self, gap_began: Time, now: Time) {
        let until = now.plus((now.since(gap_began) / 2).min(LONGEST_CATCH_UP));
        self.catching_up_until = self.catching_up_until.max(Some(until));
    }

    pub fn is_catching_up(&self, now: Time) -> bool {
        self.catching_up_until.is_some_and(|until| now < until)
    }

    pub fn is_synced(&self) -> bool {
        self.frozen.is_none() && !self.all.is_empty() && self.syncing == 0
    }

    /// Whether objects of `source` may be judged and reported on.
    pub fn is_trusted(&self, source: SourceId) -> bool {
        self.all[source].state == SyncState::Synced && self.is_synced()
    }

    pub fn begin_listing(&mut self, source: SourceId) {
        self.all[source].listing += 1;
    }

    /// The objects of `source` that have not been seen since its listing began.
    pub fn unlisted(&self, source: SourceId) -> Vec<Id> {
        if self.all[source].bytes == 0 {
            return Vec::new();
        }
        let is_gone = |it: &Membership| it.source as usize == source && it.listing != self.all[source].listing;
        self.members.iter().filter(|(_, membership)| is_gone(membership)).map(|(id, _)| *id).collect()
    }

    pub fn enrol(&mut self, id: Id, source: SourceId) {
        self.members.insert(id, Membership { source: source as u32, listing: self.all[source].listing });
    }

    pub fn remove(&mut self, id: Id) {
        self.members.remove(&id);
    }

    pub fn source_of(&self, id: Id) -> Option<SourceId> {
        self.members.get(&id).map(|membership| membership.source as usize)
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = Id> {
        self.members.keys().copied()
    }
}
