//! Failed pods and Jobs that are kept only for the record, since a later one has taken over.

use std::collections::{HashMap, HashSet};

use super::candidate::Candidate;
use crate::derive::tree::assessment::{Assessment, DependentRole};
use crate::model::kind::Kind;
use crate::model::pod::Pod;
use crate::model::state::State;
use crate::model::time::Time;
use crate::monitor::listing::Item;
use crate::snapshot::Id;
use crate::text::diff::hash;

/// The endings of the labels that differ between the runs or revisions of one thing.
const CHANGING_LABELS: [&str; 4] = ["job-name", "controller-uid", "-hash", "template-generation"];

/// What the pods that do one piece of work have in common, where no owner ties them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Series(u64);

impl Series {
    /// `None` for a pod with nothing but its name to tell what it does.
    pub fn of(pod: &Pod) -> Option<Self> {
        let is_lasting = |key: &str| !CHANGING_LABELS.iter().any(|ending| key.ends_with(ending));
        let labels = pod.meta.labels.iter().filter(|(key, _)| is_lasting(key));
        let labels = Vec::from_iter(labels.map(|(key, value)| (key.as_str(), &**value)));
        let name_stem = match labels[..] {
            [] if pod.meta.generate_name.is_empty() => return None,
            [] => pod.meta.generate_name.replace(|c: char| c.is_ascii_digit(), ""),
            _ => String::new(),
        };
        let owner_kind = pod.meta.owner_references.first().map(|owner| &owner.kind);
        let containers = Vec::from_iter(pod.spec.containers.iter().map(|container| &container.name));
        // A pod that is named after its node does its work for that node.
        let node = Some(&pod.spec.node_name).filter(|node| pod.meta.name.contains(node.as_str()));
        Some(Self(hash((&pod.meta.namespace, labels, name_stem, owner_kind, containers, node))))
    }
}

/// What tells whether another pod has taken over from one that failed.
pub(super) struct FailedPod {
    series: Series,
    is_replica: bool,
    created: Option<Time>,
    ended: Option<Time>,
}

impl FailedPod {
    pub fn of(item: &Item) -> Option<Self> {
        let Assessment { facts, since, .. } = &item.assessment;
        let series = series(item).filter(|_| item.assessment.state() == State::Failed)?;
        let is_replica = facts.role == DependentRole::LongRunningPod;
        Some(Self { series, is_replica, created: facts.created, ended: *since })
    }
}

#[derive(Default)]
pub(super) struct History {
    /// The newest Job that has ended of each first owner, with its time of creation and its name.
    last_runs: HashMap<Id, (Option<Time>, String)>,
    /// When the newest pod of each series was created.
    newest_pods: HashMap<Series, Option<Time>>,
    /// The series that have a pod which has not ended.
    live_series: HashSet<Series>,
}

impl History {
    pub fn note(&mut self, item: &Item) {
        let assessment = &item.assessment;
        if let Some(owner) = item.owners().first().filter(|_| assessment.object.is(Kind::Job) && assessment.has_ended())
        {
            let last = self.last_runs.entry(*owner).or_default();
            *last = (assessment.facts.created, assessment.object.name.clone()).max(std::mem::take(last));
        }
        let Some(series) = series(item) else { return };
        let newest = self.newest_pods.entry(series).or_default();
        *newest = assessment.facts.created.max(*newest);
        if !assessment.has_ended() {
            self.live_series.insert(series);
        }
    }

    pub fn is_last_run(&self, candidate: &Candidate) -> bool {
        let last = candidate.owners.first().and_then(|owner| self.last_runs.get(owner));
        candidate.is_job && last.is_some_and(|(_, name)| *name == candidate.rank.name)
    }

    /// Whether another has taken up its work: it is a replica that has a live sibling, or it ran once and was followed by
    /// one that began after its end.
    pub fn is_superseded(&self, pod: &FailedPod) -> bool {
        if pod.is_replica {
            return self.live_series.contains(&pod.series);
        }
        let newest = self.newest_pods.get(&pod.series).copied().flatten();
        newest > pod.created && newest >= pod.ended
    }
}

fn series(item: &Item) -> Option<Series> {
    item.basis.as_ref()?.series
}
