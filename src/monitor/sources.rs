//! Which kinds are watched, how far each can be trusted, and which objects came from each.

use std::collections::BTreeMap;
use std::time::Duration;

use super::observation::SourceId;
use crate::model::time::Time;
use crate::snapshot::Id;

/// After an outage, the controllers are as far behind as we were. They get half as long as it lasted, up to this.
const MAX_CATCH_UP: Duration = Duration::from_secs(10);

/// How well the objects of one kind are known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SyncState {
    /// Not listed yet, or cut off.
    Syncing,
    Synced,
    /// Forbidden, or not served by this cluster.
    Unavailable,
}

/// Which objects a source brings. That of a recording is the default, since it may bring any.
#[derive(Default)]
pub(crate) struct Extent {
    pub group: String,
    pub kind: String,
    /// `None` for every namespace.
    pub namespace: Option<String>,
    /// Whether it brings all that there are, so that the absence of one is evidence.
    pub is_whole: bool,
}

pub(super) struct Source {
    pub extent: Extent,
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
    members: BTreeMap<Id, Membership>,
}

impl Sources {
    pub fn add(&mut self, extent: Extent, is_essential: bool) -> SourceId {
        let state = SyncState::Syncing;
        self.all.push(Source { extent, is_essential, state, interrupted: None, bytes: 0, listing: 0 });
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
        let until = now.plus((now.since(gap_began) / 2).min(MAX_CATCH_UP));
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
        let is_gone = |id: &Id| self.members[id].listing != self.all[source].listing;
        self.members_of(source).filter(is_gone).collect()
    }

    pub fn members_of(&self, source: SourceId) -> impl Iterator<Item = Id> {
        // Most of a cluster's kinds have no objects, and must not each cost a pass over all.
        let members = (self.all[source].bytes > 0).then_some(&self.members).into_iter().flatten();
        members.filter(move |(_, membership)| membership.source as usize == source).map(|(id, _)| *id)
    }

    /// `bytes` is what the version at hand takes, which moves with an object that another source brought before.
    pub fn enrol(&mut self, id: Id, source: SourceId, bytes: usize) {
        let membership = Membership { source: source as u32, listing: self.all[source].listing };
        if let Some(before) = self.members.insert(id, membership) {
            self.all[before.source as usize].bytes -= bytes;
            self.all[source].bytes += bytes;
        }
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
