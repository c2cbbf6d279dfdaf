//! An owner's counters, counted again from its dependents. What cannot be known widens a range and never narrows it.

pub(crate) mod groups;
pub(crate) mod miscounts;
pub(crate) mod pods;
mod replica_sets;

use std::cmp::Reverse;

use super::counters::Counter;
pub(crate) use super::pod::since::readiness_since;
use crate::model::link::Relation;
use crate::model::object::{Object, View};
use crate::model::pod::Pod;
use crate::model::time::Time;
use crate::snapshot::Snapshot;

/// Whether one dependent belongs in a count.
#[derive(Clone, Copy)]
pub(crate) struct Vote {
    /// `None` when a correct controller could count it either way.
    pub counts: Option<bool>,
    /// Since when that has been so.
    pub since: Option<Time>,
}

impl Vote {
    pub const ABSTAIN: Self = Self { counts: None, since: None };

    pub fn new(counts: bool, since: Option<Time>) -> Self {
        Self { counts: Some(counts), since }
    }
}

/// What speaks for a vote.
#[derive(derive_more::Display)]
pub(crate) enum Evidence<'a> {
    /// `pod web-1 is not ready`. There is one for each pod and counter, so it is put into words only when quoted.
    #[display("pod {name} {state}")]
    Pod {
        name: &'a str,
        state: &'static str,
    },
    Other(String),
}

/// One counter against its dependents.
pub(crate) struct Recount<'a> {
    pub counter: Counter,
    /// Each with the evidence to quote should it go against the counter.
    pub votes: Vec<(Vote, Evidence<'a>)>,
    /// How many more dependents the owner says that it has than are at hand.
    pub unseen: i64,
    /// Whether those are known not to exist.
    pub is_complete: bool,
    /// How many of the dependents the owner says that it leaves out on purpose.
    pub left_out: i64,
    /// What became of a dependent that is at hand but no longer counts, such as `pod web-1 has finished`.
    pub departure: Option<String>,
}

/// How a counter differs from its recount.
pub(crate) struct Discrepancy {
    pub counter: Counter,
    pub derived: String,
    pub evidence: String,
    /// Since when the dependents have contradicted the counter, if they tell.
    pub since: Option<Time>,
}

impl<'a> Recount<'a> {
    fn with(&self, counts: Option<bool>) -> impl Iterator<Item = &(Vote, Evidence<'a>)> {
        self.votes.iter().filter(move |(vote, _)| vote.counts == counts)
    }

    fn tally(&self, counts: Option<bool>) -> i64 {
        self.with(counts).count().try_into().unwrap_or(i64::MAX)
    }

    fn least(&self) -> i64 {
        (self.tally(Some(true)) - self.left_out).max(0)
    }

    fn most_at_hand(&self) -> i64 {
        self.tally(Some(true)) + self.tally(None)
    }

    pub fn most(&self) -> i64 {
        self.most_at_hand() + if self.is_complete { 0 } else { self.unseen }
    }

    /// A counter that is off by `gap` has been wrong ever since the last of that many witnesses changed sides.
    fn discrepancy(&self, side: bool, gap: i64, bound: (&str, i64)) -> Discrepancy {
        let mut witnesses: Vec<_> = self.with(Some(side)).collect();
        witnesses.sort_by_key(|(vote, _)| (vote.since.is_some(), Reverse(vote.since)));
        let witness = usize::try_from(gap - 1).ok().and_then(|index| witnesses.get(index));
        Discrepancy {
            counter: self.counter,
            derived: if self.least() == self.most() { bound.1.to_string() } else { format!("{} {}", bound.0, bound.1) },
            evidence: witness
                .map(|(_, evidence)| evidence.to_string())
                .or_else(|| self.departure.clone())
                .unwrap_or_else(|| self.absence()),
            since: witness.and_then(|(vote, _)| vote.since),
        }
    }

    fn absence(&self) -> String {
        match (self.with(Some(false)).next(), self.votes.len()) {
            (Some((_, evidence)), _) => evidence.to_string(),
            (None, 0) => "none exists".to_owned(),
            (None, 1) => "only 1 exists".to_owned(),
            (None, count) => format!("only {count} exist"),
        }
    }

    pub fn overstated(&self) -> Option<Discrepancy> {
        let reported = i64::from(self.counter.value);
        // A dependent that is gone leaves no timestamp, so only the part of the gap that others explain has a date.
        let dated_gap = reported - self.most_at_hand() - self.unseen;
        (reported > self.most()).then(|| self.discrepancy(false, dated_gap, ("at most", self.most())))
    }

    pub fn understated(&self) -> Option<Discrepancy> {
        let gap = self.least() - i64::from(self.counter.value);
        (gap > 0).then(|| self.discrepancy(true, gap, ("at least", self.least())))
    }
}

/// How many of `claimed` dependents are not among the `seen` ones.
fn unseen(claimed: i64, seen: usize) -> i64 {
    claimed.saturating_sub(seen.try_into().unwrap_or(i64::MAX)).max(0)
}

/// Since when the counters of a workload that owns pods have stood: by its own timestamps, or else by those of its pods.
pub(crate) fn counters_since(workload: &Object, snapshot: &Snapshot) -> Option<Time> {
    let newest_pod = || {
        let own_pods =
            snapshot.sources(workload.header(), Relation::PARENTS).into_iter().filter(|pod| Pod::of(pod).is_some());
        own_pods.filter_map(|pod| readiness_since(&pod)).max()
    };
    workload.status_changed().or_else(newest_pod)
}
