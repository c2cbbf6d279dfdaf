//! One object's entries, with repeats folded and a limit on their number.

use super::entry::{Entry, Event, StateSummary};
use super::fields::FieldChange;
use crate::model::packed::Packed;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::snapshot::Id;
use crate::text::diff::ChangeKind;

/// Of a longer history, the beginning and the end are kept.
const MAX_ENTRIES: usize = 500;
const FIRST_ENTRIES: usize = 100;
const MAX_CYCLE_LENGTH: usize = 4;
/// A counter that keeps going one way is spelled out this many times before the rest is folded.
const STEPS_OF_A_TREND: usize = 3;
/// About what an entry's subject and sentences take, and what a field's path and values do.
const ENTRY_BYTES: usize = 700;
const CHANGE_BYTES: usize = 200;

pub(super) struct Log {
    pub subject: Subject,
    pub is_in_focus: bool,
    pub owners: Vec<Id>,
    /// `None` once it is deleted.
    pub version: Option<Packed>,
    pub verdict: Option<StateSummary>,
    pub tree_size: usize,
    pub assessed_at: Option<Time>,
    pub unchanged_writes: usize,
    pub omitted: usize,
    /// Its size when it was last added to the total.
    pub counted_bytes: usize,
    /// The entries other than findings. The two are kept apart, so that a finding does not break up a run of writes.
    steps: Series,
    findings: Series,
}

impl Log {
    pub fn new(subject: Subject, is_in_focus: bool) -> Self {
        Self {
            subject,
            is_in_focus,
            owners: Vec::new(),
            version: None,
            verdict: None,
            tree_size: 0,
            assessed_at: None,
            unchanged_writes: 0,
            omitted: 0,
            counted_bytes: 0,
            steps: Series::default(),
            findings: Series::default(),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.steps.entries.iter().chain(&self.findings.entries)
    }

    pub fn size(&self) -> usize {
        let entries: usize = self.entries().map(|entry| ENTRY_BYTES + entry.changes.len() * CHANGE_BYTES).sum();
        ENTRY_BYTES + entries + self.version.as_ref().map_or(0, Packed::size)
    }

    pub fn push(&mut self, entry: Entry) {
        let series = if entry.finding.is_some() { &mut self.findings } else { &mut self.steps };
        series.push(entry);
        if series.entries.len() > MAX_ENTRIES {
            self.omitted += series.entries.remove(FIRST_ENTRIES).count;
        }
    }
}

#[derive(Default)]
struct Series {
    entries: Vec<Entry>,
    /// Set while the last entries keep coming round.
    cycle: Option<Cycle>,
}

struct Cycle {
    length: usize,
    /// Which of its entries is due.
    next: usize,
}

impl Series {
    fn push(&mut self, entry: Entry) {
        if let Some(cycle) = &mut self.cycle {
            let due = self.entries.len() - cycle.length + cycle.next;
            if is_repeat(&self.entries[due], &entry) {
                cycle.next = (cycle.next + 1) % cycle.length;
                return count_again(&mut self.entries[due], &entry);
            }
        }
        self.cycle = None;
        let is_trend = self.entries.last_chunk::<STEPS_OF_A_TREND>().is_some_and(|last| {
            last.iter().all(|earlier| !earlier.is_alternating && is_alike(earlier, &entry, goes_the_same_way))
        });
        if is_trend && let Some(last) = self.entries.last_mut() {
            count_again(last, &entry);
            for (total, step) in last.changes.iter_mut().zip(entry.changes) {
                total.to = step.to;
            }
            last.verdict = entry.verdict;
            return;
        }
        self.entries.push(entry);
        if let Some(length) = (1..=MAX_CYCLE_LENGTH).find(|length| self.has_come_round(*length)) {
            self.fold(length);
        }
    }

    /// Whether the last `length` entries repeat those before them.
    fn has_come_round(&self, length: usize) -> bool {
        let Some(start) = self.entries.len().checked_sub(2 * length) else { return false };
        let (first, second) = self.entries[start..].split_at(length);
        first.iter().zip(second).all(|(first, second)| !first.is_alternating && is_repeat(first, second))
    }

    fn fold(&mut self, length: usize) {
        let repeats = self.entries.split_off(self.entries.len() - length);
        let start = self.entries.len() - length;
        for (entry, repeat) in self.entries[start..].iter_mut().zip(&repeats) {
            count_again(entry, repeat);
            entry.is_alternating = length > 1;
            entry.absorbed = Some(repeat.sequence);
        }
        self.cycle = Some(Cycle { length, next: 0 });
    }
}

fn count_again(entry: &mut Entry, repeat: &Entry) {
    entry.count += repeat.count;
    entry.until = repeat.until.or(repeat.time);
}

fn is_repeat(first: &Entry, second: &Entry) -> bool {
    let is_one_of_a_kind = matches!(first.event, Event::Created | Event::FirstSeen | Event::Deleted);
    !is_one_of_a_kind && is_alike(first, second, |a, b| (&a.from, &a.to) == (&b.from, &b.to))
}

fn goes_the_same_way(first: &FieldChange, second: &FieldChange) -> bool {
    first.trend.is_some() && first.trend == second.trend
}

/// Whether one writer did the same to the same fields, to the same effect. Timestamps and order do not count.
fn is_alike(first: &Entry, second: &Entry, are_values_alike: fn(&FieldChange, &FieldChange) -> bool) -> bool {
    let has_same_verdict = match (&first.verdict, &second.verdict) {
        (Some(first), Some(second)) => first.says_the_same_as(second),
        (first, second) => first.is_none() && second.is_none(),
    };
    let is_same_change = |(a, b): (&FieldChange, &FieldChange)| {
        (&a.path, a.kind) == (&b.path, b.kind) && (a.kind != ChangeKind::Value || are_values_alike(a, b))
    };
    (first.event, &first.writer, first.changes.len()) == (second.event, &second.writer, second.changes.len())
        && first.finding.as_ref().map(|it| it.identity()) == second.finding.as_ref().map(|it| it.identity())
        && has_same_verdict
        && first.changes.iter().zip(&second.changes).all(is_same_change)
}
