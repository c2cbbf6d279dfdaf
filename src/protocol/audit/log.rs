//! Tells a recording what each write did to its object. Events name objects, so this knows which one bears each name.

use std::collections::HashMap;
use std::time::Duration;

use lru::LruCache;

use super::deletion::Removal;
use super::event::{Action, ObjectRef, Skip, Write};
use super::reorder::Released;
use crate::lint::config::Config;
use crate::model::header::Certainty;
use crate::model::link::Relation;
use crate::model::object::{Body, Object};
use crate::model::time::Time;
use crate::monitor::{EventKind, Recording};
use crate::snapshot::Id;
use crate::text::diff::hash;

const MAX_NAMES: usize = 500_000;
const MAX_DELETED_NAMES: usize = 20_000;
/// The API server gives up on a write after this long, so one that ends later than that after a delete came after it.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
struct NameEntry {
    id: Id,
    revision: Option<u64>,
    namespace: u64,
    resource: u64,
}

/// What became of one event.
pub(crate) struct Applied {
    /// The object of which it showed a version.
    pub object: Option<Id>,
    /// Why it does not count as judged.
    pub skip: Option<Skip>,
    /// For a status write without its result, the resource that it was made to.
    pub unseen_resource: Option<String>,
}

pub(crate) struct AuditLog {
    names: LruCache<u64, NameEntry>,
    /// So that a write which is logged after the delete does not bring the object back.
    deleted: LruCache<u64, (Id, Option<Time>)>,
    /// The names that have been in each namespace, for the deletion of that, whose sweep is rarely logged.
    namespaces: HashMap<u64, Vec<u64>>,
    /// Whether every write is known to be logged.
    is_complete: bool,
}

impl Default for AuditLog {
    fn default() -> Self {
        Self::new(false)
    }
}

impl AuditLog {
    pub fn new(is_complete: bool) -> Self {
        Self { names: LruCache::unbounded(), deleted: LruCache::unbounded(), namespaces: HashMap::new(), is_complete }
    }

    /// The caller has advanced the recording to the event's time.
    pub fn apply<Tag>(&mut self, event: Released<Tag>, recording: &mut Recording, config: &Config) -> (Tag, Applied) {
        let Write { target, key, action, user, result, removals, revision, .. } = *event.write;
        if target.resource == "namespaces" && action == Action::Delete {
            self.sweep(hash(&target.name), recording);
        }
        if action == Action::DeleteCollection {
            self.delete_collection(&target, removals, user.name(), recording);
        }
        let mut applied = Applied { object: None, skip: None, unseen_resource: None };
        let mut object = match result {
            Ok(object) => object,
            Err(skip) => {
                self.apply_unseen(key, action, user.name(), recording);
                let unseen_resource = (skip == Skip::Level).then(|| target.resource.into());
                return (event.tag, Applied { skip: Some(skip), unseen_resource, ..applied });
            }
        };
        let id = Id::of(object.header());
        let entry = self.names.get(&key).copied();
        let is_replaced = revision.is_some() && entry.is_some_and(|entry| revision < entry.revision);
        if is_replaced || (action != Action::Create && self.has_just_deleted(key, id, event.time)) {
            return (event.tag, Applied { skip: Some(Skip::Late), ..applied });
        }
        let is_same_revision = revision.is_some() && entry.is_some_and(|entry| revision == entry.revision);
        if action == Action::Delete && is_same_revision && is_newly_deleting(&object, recording) {
            // Storing that would have raised the revision. Cloud exports leave out the options that ask for a dry run.
            return (event.tag, Applied { skip: Some(Skip::DryRun), ..applied });
        }
        if let Some(predecessor) = entry.filter(|entry| entry.id != id) {
            recording.delete(predecessor.id, None);
        }
        self.remember(
            key,
            NameEntry {
                id,
                revision: revision.max(entry.and_then(|it| it.revision)),
                namespace: hash(&target.namespace),
                resource: target.resource_key(),
            },
        );
        if action == Action::Delete && is_garbage_collector(user.name()) {
            doubt_owners(&object, recording);
        }

        let has_status = object.header().has_status && object.known_kind().is_some();
        let is_gone = is_gone(&object, action);
        if is_doubtful(&object, action, self.is_complete) {
            object.header_mut().observed.certainty = Certainty::Doubtful;
        }
        let event_kind = match action {
            Action::Create => EventKind::Created,
            Action::WriteStatus => EventKind::StatusWritten,
            Action::Edit | Action::Evict | Action::Delete | Action::DeleteCollection => EventKind::Changed,
        };
        let has_changed = recording.observe(object, event_kind, user.name().map(str::to_owned));
        if is_gone {
            self.delete(key, user.name(), recording);
        }
        let is_judged =
            has_status && (event_kind != EventKind::Changed || has_changed || !user.is_control_plane(config));
        (applied.object, applied.skip) = (Some(id), (!is_judged).then_some(Skip::NothingToJudge));
        (event.tag, applied)
    }

    /// Whether a write at `time` may have come before the object's deletion. A later one shows that to have been a dry
    /// run, or held up by a finalizer.
    fn has_just_deleted(&self, key: u64, id: Id, time: Option<Time>) -> bool {
        let Some((deleted, deleted_at)) = self.deleted.peek(&key) else { return false };
        *deleted == id
            && time.zip(*deleted_at).is_none_or(|(time, deleted_at)| time.since(deleted_at) <= REQUEST_TIMEOUT)
    }

    fn delete_collection(
        &mut self,
        target: &ObjectRef,
        removals: Option<Vec<Removal>>,
        user: Option<&str>,
        recording: &mut Recording,
    ) {
        let Some(removals) = removals else {
            let names = self.namespaces.get(&hash(&target.namespace)).into_iter().flatten();
            let names = names.filter_map(|key| self.names.peek(key));
            for entry in names.filter(|entry| entry.resource == target.resource_key()) {
                recording.doubt(entry.id, Certainty::Unknown);
            }
            return;
        };
        for Removal { name, uid, is_gone } in removals {
            let key = target.key_of(&name);
            let Some(id) = self.names.peek(&key).map(|entry| entry.id) else { continue };
            let known = recording.monitor().snapshot().get(id);
            // Its successor may have been created while the request went on.
            if known.is_some_and(|object| object.header().meta.uid != uid) {
                continue;
            }
            if is_gone {
                self.delete(key, user, recording);
            } else {
                recording.doubt(id, Certainty::Unknown);
            }
        }
    }

    fn apply_unseen(&mut self, key: u64, action: Action, user: Option<&str>, recording: &mut Recording) {
        let Some(id) = self.names.peek(&key).map(|entry| entry.id) else { return };
        let object = recording.monitor().snapshot().get(id);
        match action {
            // An eviction leaves the status as it is, but may remove the pod with no further event.
            Action::Evict => recording.doubt(id, Certainty::Doubtful),
            // A pod lingers after its delete, and its owner may go on counting it.
            Action::Delete if object.as_ref().is_some_and(|it| it.kind() != "Pod") => {
                if is_garbage_collector(user)
                    && let Some(object) = &object
                {
                    doubt_owners(object, recording);
                }
                self.delete(key, user, recording);
            }
            // What follows could not be told from what this write did.
            _ => recording.doubt(id, Certainty::Unknown),
        }
    }

    fn remember(&mut self, key: u64, entry: NameEntry) {
        if self.names.put(key, entry).is_none() {
            let names = self.namespaces.entry(entry.namespace).or_default();
            if names.len() == names.capacity() {
                names.retain(|name| self.names.contains(name) && *name != key);
                names.reserve(names.len());
            }
            names.push(key);
        }
        if self.names.len() > MAX_NAMES {
            self.names.pop_lru();
        }
    }

    fn delete(&mut self, key: u64, user: Option<&str>, recording: &mut Recording) {
        let Some(entry) = self.names.pop(&key) else { return };
        recording.delete(entry.id, user);
        self.deleted.put(key, (entry.id, recording.clock()));
        if self.deleted.len() > MAX_DELETED_NAMES {
            self.deleted.pop_lru();
        }
    }

    fn sweep(&mut self, namespace: u64, recording: &mut Recording) {
        for key in self.namespaces.remove(&namespace).into_iter().flatten() {
            if let Some(entry) = self.names.pop(&key) {
                recording.delete(entry.id, None);
            }
        }
    }

    /// After events have been lost, no object need be as it was last seen.
    pub fn doubt_all(&mut self, recording: &mut Recording) {
        for (_, entry) in &self.names {
            recording.doubt(entry.id, Certainty::Unknown);
        }
    }
}

/// Whether `object` is being deleted, and the version that the recording holds is not.
fn is_newly_deleting(object: &Object, recording: &Recording) -> bool {
    let known = recording.monitor().snapshot().get(Id::of(object.header()));
    object.header().is_deleting() && known.is_some_and(|known| !known.header().is_deleting())
}

fn is_garbage_collector(user: Option<&str>) -> bool {
    user.is_some_and(|name| name.ends_with(":generic-garbage-collector"))
}

/// The garbage collector deletes only what has lost its owners, whose own deletion may not have been logged.
fn doubt_owners(object: &Object, recording: &mut Recording) {
    for owner in recording.monitor().snapshot().target_ids(object, Relation::OWNERS) {
        recording.doubt(owner, Certainty::Unknown);
    }
}

/// Whether the API server removed the object with this write.
fn is_gone(object: &Object, action: Action) -> bool {
    let meta = &object.header().meta;
    match meta.deletion_timestamp {
        Some(_) => {
            meta.finalizers.is_empty()
                && meta.deletion_grace_period_seconds.is_none_or(|seconds| seconds == 0)
                && action != Action::WriteStatus
        }
        None => action == Action::Delete,
    }
}

/// A policy may log creates and no status writes, or the reverse and no deletes.
fn is_doubtful(object: &Object, action: Action, is_log_complete: bool) -> bool {
    let header = object.header();
    let is_unreported =
        header.conditions.0.is_empty() && header.observed_generation.is_none() && object.status_changed().is_none();
    match object.body() {
        Body::Pod(pod) if pod.is_deleting() => pod.phase().is_terminal(),
        Body::Custom(_) | Body::Definition(_) | Body::Other(_) => false,
        _ => is_unreported && action != Action::WriteStatus && !is_log_complete,
    }
}
