//! What of a growing timeline has not been printed yet.

use std::collections::HashMap;
use std::time::Duration;

use super::{Entry, Timeline};
use crate::model::time::Time;

/// While nothing else happens, repeats are counted up for this long.
const REPEATS_PERIOD: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct News {
    /// How many occurrences of each entry have been told, by its sequence number.
    told: HashMap<u64, usize>,
    last_told: Option<Time>,
}

impl News {
    /// An entry that has come round again is returned with the number and the last time of its repeats.
    pub fn take(&mut self, timeline: &Timeline, now: Time, is_last: bool) -> Vec<Entry> {
        let told = |entry: &Entry| -> usize {
            [Some(entry.sequence), entry.absorbed].iter().flatten().filter_map(|number| self.told.get(number)).sum()
        };
        let (mut repeats, mut fresh) = (Vec::new(), Vec::new());
        for entry in &timeline.entries {
            match told(entry) {
                0 => fresh.push(entry.clone()),
                count if count < entry.count => {
                    repeats.push(Entry { count: entry.count - count, time: entry.until, until: None, ..entry.clone() });
                }
                _ => {}
            }
        }
        let are_repeats_due = is_last || self.last_told.is_none_or(|last| now.since(last) >= REPEATS_PERIOD);
        if fresh.is_empty() && (repeats.is_empty() || !are_repeats_due) {
            return Vec::new();
        }
        self.told = timeline.entries.iter().map(|entry| (entry.sequence, entry.count)).collect();
        self.last_told = Some(now);
        repeats.extend(fresh);
        repeats.sort_by_key(|entry| entry.time);
        repeats
    }
}
