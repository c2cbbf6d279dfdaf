//! A digest of one object's recent status writes. It keeps no versions, and its size is fixed.

use std::time::Duration;

use serde_json::Value;

use crate::model::condition::split_path;
use crate::model::object::{Body, Object};
use crate::model::time::Time;
use crate::text::diff::{self, ChangeKind, FieldChange};
use crate::text::display::clipped;
use crate::text::secrets::is_secret;

/// Writes further apart than this are no pattern.
const MEMORY: Duration = Duration::from_secs(10 * 60);
/// A run that has been silent for this long, and for several of its own intervals, is over.
const MIN_SILENCE: Duration = Duration::from_secs(60);
/// controller-runtime looks at every object again after ten hours, give or take one.
const SLOWEST_RESYNC: Duration = Duration::from_secs(12 * 60 * 60);
const MAX_FIELDS: usize = 6;
const MAX_CONDITIONS: usize = 32;
const MAX_WRITERS: usize = 4;
const MAX_COUNTED_PODS: usize = 16;
const TEXT_BYTES: usize = 160;
/// These follow a change of something else, so they say nothing by themselves.
const COMMENTS: [&str; 3] = [".message", ".reason", ".observedGeneration"];

/// Writes that follow each other in one pattern.
#[derive(Clone)]
pub(crate) struct Run {
    pub writes: u32,
    pub first: Time,
    pub last: Time,
    /// Who made the last write, and the one before.
    pub writers: [Option<String>; 2],
    /// How many of the latest writes were each by another writer than the one before.
    pub turns: u32,
}

impl Run {
    fn new(writer: Option<&str>, time: Time) -> Self {
        Self { writes: 1, first: time, last: time, writers: [writer.map(|it| clipped(it, TEXT_BYTES)), None], turns: 0 }
    }

    fn extend(&mut self, writer: Option<&str>, time: Time) {
        self.writers = [writer.map(|it| clipped(it, TEXT_BYTES)), self.writers[0].take()];
        let is_turn = matches!(&self.writers, [Some(this), Some(other)] if this != other);
        self.turns = if is_turn { self.turns.saturating_add(1) } else { 0 };
        (self.writes, self.last) = (self.writes.saturating_add(1), time);
    }

    pub fn duration(&self) -> Duration {
        self.last.since(self.first)
    }

    /// The mean time between its writes.
    pub fn interval(&self) -> Duration {
        self.duration() / self.writes.saturating_sub(1).max(1)
    }

    /// When it is over, unless it goes on.
    pub fn end(&self) -> Time {
        let silence = if self.writes > 1 { (self.interval() * 4).clamp(MIN_SILENCE, MEMORY) } else { MEMORY };
        self.last.plus(silence)
    }
}

/// Consecutive writes that changed only timestamps or order.
#[derive(Clone)]
pub(crate) struct IdleWrites {
    pub run: Run,
    /// The most telling field of the last one, and how it changed.
    pub path: String,
    pub kind: ChangeKind,
}

/// A field that keeps returning to values that it has just had.
#[derive(Clone)]
pub(crate) struct Oscillation {
    pub run: Run,
    pub path: String,
    /// The present value, and the one before.
    pub values: [String; 2],
    /// Whether those must not be shown.
    pub is_secret: bool,
    /// For a condition, its reasons with those.
    pub reasons: [String; 2],
    /// Of the present value and the two before, so that a cycle of three is found too.
    hashes: [u64; 3],
    /// Whether it has only ever gone between two values.
    pub is_toggle: bool,
}

/// The writes that have moved a condition's transition time since its status last changed.
#[derive(Clone)]
pub(crate) struct Restamps {
    pub run: Run,
    pub condition: String,
    /// How many of them left its reason and message alone too. Some libraries count a change of those as a transition.
    pub groundless: u32,
}

impl Restamps {
    fn end(&self) -> Time {
        self.run.last.plus(if self.run.writes > 1 { (self.run.interval() * 4).max(MEMORY) } else { SLOWEST_RESYNC })
    }
}

#[derive(Clone, Default)]
pub(crate) struct History {
    pub restamps: Vec<Restamps>,
    pub idle: Option<IdleWrites>,
    pub oscillations: Vec<Oscillation>,
    /// Hashes of the names of the users who have written this status.
    writers: Vec<u64>,
    /// Of a Job, the pods that it has most recently moved into its counters.
    counted_pods: Vec<u64>,
    /// Of a Job, a pod that it has listed for counting a second time.
    pub recounted_pod: Option<String>,
    last_write: Option<Time>,
}

/// Whether a status write changed more than timestamps and order.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Idle,
    Real,
}

impl History {
    /// Takes in a write that changed the status from that of `old` to that of `new`.
    pub fn record(&mut self, old: &Object, new: &Object, writer: Option<&str>, time: Time) -> Effect {
        self.expire(time);
        self.last_write = Some(time);
        self.note_counted_pods(old, new);
        let previous_writer = old.header().observed.writer.as_deref();
        let is_custom = matches!(new.body(), Body::Custom(_));
        if is_custom {
            previous_writer.into_iter().for_each(|previous| self.note_writer(previous));
            self.note_restamp(old, new, writer, time);
        }
        // The counters and containers of built-in kinds follow the world, so only a second writer makes them suspect.
        let is_second_writer = writer.zip(previous_writer).is_some_and(|(this, other)| this != other);
        if !is_custom && !is_second_writer && !old.has_same_own_status(new) {
            self.idle = None;
            return Effect::Real;
        }
        let (before, after) = (old.status_json(), new.status_json());
        let changes = diff::changes("status", &before, &after);
        if changes.iter().all(|change| change.kind != ChangeKind::Value) {
            self.record_idle(&changes, writer, time);
            return Effect::Idle;
        }
        self.idle = None;
        let is_telling = |change: &&FieldChange<'_>| {
            change.kind == ChangeKind::Value && !COMMENTS.iter().any(|ending| change.path.ends_with(ending))
        };
        for change in changes.iter().filter(is_telling) {
            self.record_value(change, [reason(new, change), reason(old, change)], writer, time);
        }
        Effect::Real
    }

    /// A new spec is a fair reason for any field to change back.
    #[cfg(feature = "cli")]
    pub fn note_edit(&mut self) {
        self.oscillations.clear();
    }

    fn record_idle(&mut self, changes: &[FieldChange<'_>], writer: Option<&str>, time: Time) {
        let rank = |change: &&FieldChange<'_>| {
            (change.kind != ChangeKind::Order, !change.path.ends_with("lastTransitionTime"))
        };
        let Some(change) = changes.iter().min_by_key(rank) else { return };
        let (path, kind) = (clipped(&change.path, TEXT_BYTES), change.kind);
        match &mut self.idle {
            Some(idle) if idle.kind == kind => {
                idle.run.extend(writer, time);
                idle.path = path;
            }
            other => *other = Some(IdleWrites { run: Run::new(writer, time), path, kind }),
        }
    }

    fn record_value(&mut self, change: &FieldChange<'_>, reasons: [String; 2], writer: Option<&str>, time: Time) {
        let (from, to) = (diff::meaning(change.from), diff::meaning(change.to));
        let (path, values) = (clipped(&change.path, TEXT_BYTES), [diff::shown(change.to), diff::shown(change.from)]);
        let is_secret = is_secret(&change.path, change.to) || is_secret(&change.path, change.from);
        let known = self.oscillations.iter().position(|it| it.path == path);
        if let Some(known) = known.map(|index| &mut self.oscillations[index]).filter(|it| it.hashes.contains(&to)) {
            known.is_toggle &= known.hashes[1] == to;
            known.hashes = [to, from, known.hashes[1]];
            (known.values, known.is_secret, known.reasons) = (values, is_secret, reasons);
            known.run.extend(writer, time);
            return;
        }
        let oldest = known.map_or(from, |index| self.oscillations.remove(index).hashes[1]);
        // When the list is full, a field that changed only once, in an earlier write, gives way to this one.
        if self.oscillations.len() >= MAX_FIELDS {
            let Some(index) = self.oscillations.iter().position(|it| it.run.writes == 1 && it.run.last < time) else {
                return;
            };
            self.oscillations.remove(index);
        }
        let run = Run::new(writer, time);
        let hashes = [to, from, oldest];
        self.oscillations.push(Oscillation { run, path, values, is_secret, reasons, hashes, is_toggle: true });
    }

    fn note_restamp(&mut self, old: &Object, new: &Object, writer: Option<&str>, time: Time) {
        let versions = |name: &str| old.header().conditions.get(name).zip(new.header().conditions.get(name));
        self.restamps.retain(|known| versions(&known.condition).is_some_and(|(was, is)| was.status == is.status));
        let conditions = new.header().conditions.iter().take(MAX_CONDITIONS);
        for (was, is) in conditions.filter_map(|condition| versions(&condition.name)) {
            let has_moved = was.last_transition_time.is_some() && was.last_transition_time < is.last_transition_time;
            if !has_moved || was.status != is.status {
                continue;
            }
            let groundless = u32::from(was.reason == is.reason && was.message == is.message);
            match self.restamps.iter_mut().find(|known| known.condition == is.name) {
                Some(known) => {
                    known.run.extend(writer, time);
                    known.groundless = known.groundless.saturating_add(groundless);
                }
                None => self.restamps.push(Restamps {
                    run: Run::new(writer, time),
                    condition: is.name.to_string(),
                    groundless,
                }),
            }
        }
        self.restamps.retain(|known| known.condition.len() <= TEXT_BYTES);
        self.restamps.truncate(MAX_FIELDS);
    }

    fn note_writer(&mut self, writer: &str) {
        let key = diff::hash(writer);
        if !self.writers.contains(&key) && self.writers.len() < MAX_WRITERS {
            self.writers.push(key);
        }
    }

    /// Whether `writer` has written the status before; `None` if no earlier writer is known.
    pub fn has_written(&self, writer: &str) -> Option<bool> {
        (!self.writers.is_empty()).then(|| self.writers.contains(&diff::hash(writer)))
    }

    fn note_counted_pods(&mut self, old: &Object, new: &Object) {
        let (Body::Job(old), Body::Job(new)) = (old.body(), new.body()) else { return };
        let (before, after) = (&old.status.uncounted_terminated_pods, &new.status.uncounted_terminated_pods);
        let listed: std::collections::HashSet<_> = after.succeeded.iter().chain(&after.failed).collect();
        if let Some(uid) = listed.iter().find(|uid| self.counted_pods.contains(&diff::hash(uid))) {
            self.recounted_pod = Some(clipped(uid, TEXT_BYTES));
        }
        if new.status.succeeded > old.status.succeeded || new.status.failed > old.status.failed {
            let counted = before.succeeded.iter().chain(&before.failed).filter(|uid| !listed.contains(uid));
            self.counted_pods.extend(counted.map(diff::hash));
            self.counted_pods.drain(..self.counted_pods.len().saturating_sub(MAX_COUNTED_PODS));
            self.counted_pods.shrink_to(MAX_COUNTED_PODS);
        }
    }

    /// Drops what is over by `now`.
    pub fn expire(&mut self, now: Time) {
        if self.last_write.is_some_and(|last| last.plus(MEMORY) <= now) {
            *self = Self { restamps: std::mem::take(&mut self.restamps), ..Self::default() };
        }
        self.restamps.retain(|restamps| restamps.end() > now);
        self.idle.take_if(|idle| idle.run.end() <= now);
        self.oscillations.retain(|it| it.run.end() > now);
    }

    /// When something in it will next be over; `None` if it holds nothing.
    #[cfg(feature = "cli")]
    pub fn next_expiry(&self) -> Option<Time> {
        let runs = self.idle.iter().map(|idle| &idle.run).chain(self.oscillations.iter().map(|it| &it.run));
        let holds_more = !self.writers.is_empty() || !self.counted_pods.is_empty();
        let forgetting = if holds_more { self.last_write.map(|last| last.plus(MEMORY)) } else { None };
        runs.map(Run::end).chain(forgetting).chain(self.restamps.iter().map(Restamps::end)).min()
    }
}

/// The reason of the condition whose status changed.
fn reason(object: &Object, change: &FieldChange<'_>) -> String {
    let condition = split_path(&change.path).and_then(|(name, _)| object.header().conditions.get(name));
    condition.map(|condition| diff::shown(&Value::from(condition.reason.as_str()))).unwrap_or_default()
}
