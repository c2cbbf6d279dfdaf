//! Which objects are to be judged again, and when.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::model::time::Time;
use crate::snapshot::Id;

/// How to date a state that turns up. Where several apply, the later one here holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AgeSource {
    /// Nothing has changed since this time, at which the object came due.
    Timer(Time),
    /// It began while we watched, whatever its timestamps say.
    Watched,
    /// We have only just seen the object, or one under it, so its timestamps are all that there is.
    FirstSight,
    /// Something changed while we were not looking, so what was pending starts again.
    AfterGap,
}

/// An object to judge again.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    pub(super) id: Id,
    pub(super) age_source: AgeSource,
}

#[derive(Default)]
pub(super) struct Queue {
    /// In the order of the ids, so that a replay always tells the same story.
    waiting: BTreeMap<Id, AgeSource>,
    timers: BTreeSet<(Time, Id)>,
    timer_of: HashMap<Id, Time>,
}

impl Queue {
    pub fn push(&mut self, id: Id, age_source: AgeSource) {
        let known = self.waiting.entry(id).or_insert(age_source);
        *known = age_source.max(*known);
    }

    pub fn set_timer(&mut self, id: Id, time: Option<Time>) {
        let old = match time {
            Some(time) => self.timer_of.insert(id, time),
            None => self.timer_of.remove(&id),
        };
        if let Some(old) = old {
            self.timers.remove(&(old, id));
        }
        self.timers.extend(time.map(|time| (time, id)));
    }

    pub fn remove(&mut self, id: Id) {
        self.waiting.remove(&id);
        self.set_timer(id, None);
    }

    /// Queues what has come due by `now`.
    pub fn fire_timers(&mut self, now: Time) {
        while let Some(&(time, id)) = self.timers.first().filter(|(time, _)| *time <= now) {
            self.set_timer(id, None);
            self.push(id, AgeSource::Timer(time));
        }
    }

    pub fn waiting(&self) -> impl Iterator<Item = Visit> {
        self.waiting.iter().map(|(&id, &age_source)| Visit { id, age_source })
    }

    pub fn take(&mut self) -> impl Iterator<Item = Visit> + use<> {
        std::mem::take(&mut self.waiting).into_iter().map(|(id, age_source)| Visit { id, age_source })
    }
}
