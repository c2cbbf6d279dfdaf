//! The history of objects and their dependents: when, who wrote, which fields changed, and what that meant.
//!
//! [`Timelines`] stands beside any [`Monitor`], and only reads from it:
//!
//! 1. Call [`Timelines::observe`] in place of [`Monitor::observe`].
//! 2. After each round, pass what [`Monitor::take_changes`] returned to [`Timelines::note_changes`].
//! 3. After [`Monitor::end_listing`], call [`Timelines::note_missing`].
//! 4. At any time, ask [`Timelines::of`] for the [`Timeline`] of an [`Id`], such as `Id::of_subject(&finding.object)`.
//!    Deleted objects are remembered. `output::timeline` prints a timeline, and it serializes as its JSON form.
//!
//! A [`Recording`](super::Recording) does the first three by itself, once told to keep timelines.

mod entry;
mod fields;
mod log;
mod news;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use lru::LruCache;

pub(crate) use self::entry::{Entry, Event, StateSummary, Timeline};
pub(crate) use self::fields::FieldChange;
use self::log::Log;
pub(crate) use self::news::News;
use super::observation::{Change, EventKind, Observation, SourceId};
use super::state::Monitor;
use crate::lint::finding::Finding;
use crate::model::link::Relation;
use crate::model::object::Object;
use crate::model::packed::Packed;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::snapshot::{Id, walk};

/// Past this, the objects that have been quiet the longest are forgotten.
const MAX_BYTES: usize = 128 << 20;
/// A tree of more objects is not assessed after each write in it, but after a pause.
const LARGE_TREE: usize = 100;
/// The pause is a second for each so many objects, so that a write costs the same in a tree of any size.
const OBJECTS_PER_SECOND: usize = 250;
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// Owner references can be made to go on for ever.
const MAX_ANCESTORS: usize = 16;
/// A watch does not say that an object is new. One that is no older than this when it is first seen was just created.
const NEW_FOR: Duration = Duration::from_secs(2);

/// Picks the objects whose timelines will be asked for.
type Focus = Box<dyn Fn(&Subject) -> bool + Send>;

pub(crate) struct Timelines {
    focus: Focus,
    logs: LruCache<Id, Log>,
    /// Each owner, seen or not, with each dependent that it has ever had.
    dependents: HashMap<Id, BTreeSet<Id>>,
    /// Owners of large trees that are yet to be assessed, each with the time of the last write under it.
    deferred: BTreeMap<Id, Option<Time>>,
    entries: u64,
    bytes: usize,
    has_forgotten: bool,
}

impl Default for Timelines {
    /// Ready to give the timeline of any object.
    fn default() -> Self {
        Self::focused_on(|_| true)
    }
}

impl Timelines {
    /// Other objects are noted too, since they may turn out to be dependents, but cost less and are forgotten first.
    pub fn focused_on(focus: impl Fn(&Subject) -> bool + Send + 'static) -> Self {
        Self {
            focus: Box::new(focus),
            logs: LruCache::unbounded(),
            dependents: HashMap::new(),
            deferred: BTreeMap::new(),
            entries: 0,
            bytes: 0,
            has_forgotten: false,
        }
    }

    /// Notes the observation and passes it on. Returns what [`Monitor::observe`] does.
    pub fn observe(&mut self, monitor: &mut Monitor, source: SourceId, observation: Observation) -> bool {
        // The monitor keeps less of a custom resource than a reader needs.
        let object = observation.object.clone();
        let (user, event_kind, time) = (observation.user.clone(), observation.event_kind, observation.time);
        let has_changed = monitor.observe(source, observation);
        if event_kind == EventKind::Deleted {
            self.note_deletion(monitor, Id::of(object.header()), user, time);
        } else if object.known_kind().is_some() && !object.is_unknown() {
            self.note_version(monitor, &object, event_kind, user, time);
        }
        has_changed
    }

    fn note_version(
        &mut self,
        monitor: &Monitor,
        object: &Object,
        event_kind: EventKind,
        user: Option<String>,
        time: Option<Time>,
    ) {
        let (id, subject) = (Id::of(object.header()), Subject::of(object));
        let is_in_focus = (self.focus)(&subject);
        let log = self.logs.get_or_insert_mut(id, || Log::new(subject.clone(), is_in_focus));
        log.subject = subject;
        let old = log.version.replace(Packed::of(object)).map(|old| old.unpack());
        for owner in monitor.snapshot().target_ids(object, Relation::PARENTS) {
            self.note_link(owner, id);
        }

        let mut changes = old.as_ref().map(|old| fields::changes(old, object)).unwrap_or_default();
        // A write of the status changes nothing else, so the rest was done by one that was not shown, such as a scale.
        let mut unseen = Vec::new();
        if event_kind == EventKind::StatusWritten {
            (changes, unseen) = changes.into_iter().partition(|change| change.path.starts_with("status"));
        }
        if !unseen.is_empty() {
            let verdict = if changes.is_empty() { self.assess(monitor, id, time) } else { self.last_verdict(id) };
            self.push(id, |entry| Entry { changes: unseen, verdict, ..entry }, Event::FoundChanged, time);
        }
        let event = match &old {
            None if is_new(object, event_kind, time) => Event::Created,
            None => Event::FirstSeen,
            Some(_) if changes.is_empty() => {
                if event_kind != EventKind::Listed
                    && let Some(log) = self.logs.peek_mut(&id)
                {
                    log.unchanged_writes += 1;
                }
                return self.account_for(id);
            }
            Some(_) if event_kind == EventKind::Listed => Event::FoundChanged,
            Some(_) => Event::Written,
        };
        let writer = user.or_else(|| fields::manager(old.as_ref(), object));
        let verdict = self.assess(monitor, id, time);
        self.push(id, |entry| Entry { writer, changes, verdict, ..entry }, event, time);
        self.reassess_ancestors(monitor, id, time);
        // An object that links to this one may not have led to it before.
        for concerned in monitor.snapshot().concerned_by(object) {
            if !self.dependents.get(&concerned).is_some_and(|known| known.contains(&id))
                && self.is_under_focus(concerned)
            {
                self.reassess(monitor, concerned, time);
                self.reassess_ancestors(monitor, concerned, time);
            }
        }
    }

    /// Notes that `below` is, or has been, under `above`.
    fn note_link(&mut self, above: Id, below: Id) {
        if let Some(log) = self.logs.peek_mut(&below)
            && self.dependents.entry(above).or_default().insert(below)
        {
            log.owners.push(above);
        }
    }

    fn is_under_focus(&self, id: Id) -> bool {
        self.line_of(id).iter().any(|id| self.logs.peek(id).is_some_and(|log| log.is_in_focus))
    }

    /// The monitor has been told already.
    pub(super) fn note_deletion(&mut self, monitor: &Monitor, id: Id, writer: Option<String>, time: Option<Time>) {
        if self.logs.get_mut(&id).and_then(|log| log.version.take()).is_some() {
            self.push(id, |entry| Entry { writer, ..entry }, Event::Deleted, time);
            self.reassess_ancestors(monitor, id, time);
        }
    }

    /// Takes the objects that the monitor has dropped for deleted.
    pub fn note_missing(&mut self, monitor: &Monitor, now: Time) {
        let is_missing = |id: &Id| !monitor.snapshot().contains(*id);
        let missing: Vec<Id> = self.logs.iter().map(|(id, _)| *id).filter(is_missing).collect();
        for id in missing {
            self.note_deletion(monitor, id, None, Some(now));
        }
    }

    /// Notes findings as they open and close. Those that pass within their grace are left out.
    pub fn note_changes(&mut self, monitor: &Monitor, changes: &[Change], now: Option<Time>) {
        for (id, last_write) in std::mem::take(&mut self.deferred) {
            if self.is_paused(id, now) {
                self.deferred.insert(id, last_write);
            } else {
                self.note_state(monitor, id, last_write);
            }
        }
        for change in changes {
            let (event, finding) = match change {
                Change::Confirmed(finding) => (Event::FindingOpened, finding),
                Change::Resolved(finding) => (Event::FindingClosed, finding),
                Change::Step(finding) => (Event::FaultyWrite, finding),
                _ => continue,
            };
            let id = Id::of_subject(&finding.object);
            self.push(id, |entry| Entry { finding: Some(Box::new(Finding::clone(finding))), ..entry }, event, now);
        }
    }

    fn reassess_ancestors(&mut self, monitor: &Monitor, id: Id, now: Option<Time>) {
        if self.is_under_focus(id) {
            for ancestor in &self.line_of(id)[1..] {
                self.reassess(monitor, *ancestor, now);
            }
        }
    }

    /// The object and its ancestors, nearest first.
    fn line_of(&self, id: Id) -> Vec<Id> {
        let owners = |id: Id| self.logs.peek(&id).into_iter().flat_map(|log| log.owners.iter().copied());
        std::iter::once(id).chain(walk([id], owners).take(MAX_ANCESTORS)).collect()
    }

    fn reassess(&mut self, monitor: &Monitor, id: Id, now: Option<Time>) {
        if self.is_paused(id, now) {
            self.deferred.insert(id, now);
        } else {
            self.note_state(monitor, id, now);
        }
    }

    /// Whether the object has a large tree, and was assessed too recently for that to be done again.
    fn is_paused(&self, id: Id, now: Option<Time>) -> bool {
        let Some(log) = self.logs.peek(&id).filter(|log| log.tree_size > LARGE_TREE) else { return false };
        let pause = Duration::from_secs(log.tree_size.div_ceil(OBJECTS_PER_SECOND) as u64).min(MAX_PAUSE);
        now <= log.assessed_at || now.zip(log.assessed_at).is_some_and(|(now, last)| now.since(last) < pause)
    }

    /// Assesses the owners of large trees without waiting for their pauses, as at the end of a recording.
    pub(super) fn catch_up(&mut self, monitor: &Monitor) {
        for (id, last_write) in std::mem::take(&mut self.deferred) {
            self.note_state(monitor, id, last_write);
        }
    }

    /// Adds an entry if what is true of the object has changed.
    fn note_state(&mut self, monitor: &Monitor, id: Id, now: Option<Time>) {
        let Some(log) = self.logs.get(&id) else { return };
        let before = log.verdict.clone();
        let Some(verdict) = self.assess(monitor, id, now) else { return };
        if before.is_none_or(|before| !before.says_the_same_as(&verdict)) {
            self.push(id, |entry| Entry { verdict: Some(verdict), ..entry }, Event::StateChanged, now);
        }
    }

    fn last_verdict(&self, id: Id) -> Option<StateSummary> {
        self.logs.peek(&id)?.verdict.clone()
    }

    fn assess(&mut self, monitor: &Monitor, id: Id, now: Option<Time>) -> Option<StateSummary> {
        self.deferred.remove(&id);
        let object = monitor.snapshot().get(id)?;
        let assessment = monitor.assess(&object, now);
        let tree = assessment.all_linked();
        for above in &tree {
            for linked in above.dependents.iter().chain(&above.related).filter(|it| it.via.is_some()) {
                self.note_link(Id::of_subject(&above.object), Id::of_subject(&linked.object));
            }
        }
        let log = self.logs.peek_mut(&id)?;
        log.tree_size = tree.len();
        log.assessed_at = now;
        log.verdict = Some(StateSummary::of(&object, &assessment));
        log.verdict.clone()
    }

    /// `fill` adds the particulars of the event to a bare entry.
    fn push(&mut self, id: Id, fill: impl FnOnce(Entry) -> Entry, event: Event, time: Option<Time>) {
        let Some(log) = self.logs.get_mut(&id) else { return };
        self.entries += 1;
        log.push(fill(Entry::new(self.entries, time, log.subject.clone(), event)));
        self.account_for(id);
    }

    fn account_for(&mut self, id: Id) {
        let Some(log) = self.logs.peek_mut(&id) else { return };
        let bytes = log.size();
        self.bytes = self.bytes + bytes - std::mem::replace(&mut log.counted_bytes, bytes);
        if self.bytes > MAX_BYTES {
            self.make_room();
        }
    }

    /// Frees a quarter of the room, so that this is seldom needed.
    fn make_room(&mut self) {
        let mut quietest_first: Vec<Id> = self.logs.iter().rev().map(|(id, _)| *id).collect();
        quietest_first.sort_by_cached_key(|id| {
            let in_focus = |id: &Id| self.logs.peek(id).is_some_and(|log| log.is_in_focus);
            (self.is_under_focus(*id), in_focus(id))
        });
        for id in quietest_first {
            if self.bytes <= MAX_BYTES / 4 * 3 {
                break;
            }
            let Some(log) = self.logs.pop(&id) else { continue };
            self.bytes -= log.counted_bytes;
            for owner in log.owners {
                self.dependents.entry(owner).or_default().remove(&id);
            }
        }
        self.dependents.retain(|_, dependents| !dependents.is_empty());
        self.has_forgotten = true;
    }

    /// One of the objects that the focus has picked.
    pub fn in_focus(&self) -> Option<Id> {
        self.logs.iter().find(|(_, log)| log.is_in_focus).map(|(id, _)| *id)
    }

    /// Every object that is remembered, in no particular order.
    pub fn objects(&self) -> impl Iterator<Item = (Id, &Subject)> {
        self.logs.iter().map(|(id, log)| (*id, &log.subject))
    }

    /// The history of an object and of everything that has been under it, and of others that have borne its name.
    pub fn of(&self, id: Id) -> Option<Timeline> {
        let object = self.logs.peek(&id)?.subject.clone();
        let mut timeline =
            Timeline { object, entries: Vec::new(), unchanged_writes: 0, omitted: 0, is_partial: self.has_forgotten };
        let namesakes: Vec<Id> =
            self.objects().filter(|(_, subject)| timeline.is_about(subject)).map(|(id, _)| id).collect();
        let dependents = walk(namesakes.clone(), |id| self.dependents.get(&id).into_iter().flatten().copied());
        for member in namesakes.into_iter().chain(dependents) {
            if let Some(log) = self.logs.peek(&member) {
                timeline.entries.extend(log.entries().cloned());
                timeline.unchanged_writes += log.unchanged_writes;
                timeline.omitted += log.omitted;
            }
        }
        timeline.entries.sort_by_key(|entry| entry.sequence);
        Some(timeline)
    }
}

fn is_new(object: &Object, event_kind: EventKind, time: Option<Time>) -> bool {
    match (event_kind, time, object.header().meta.creation_timestamp) {
        (EventKind::Created, ..) => true,
        (EventKind::Changed, Some(now), Some(created)) => now.since(created) <= NEW_FOR,
        _ => false,
    }
}
