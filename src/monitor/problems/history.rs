//! Failed pods and Jobs that are kept only for the record, since a later one has taken over.

use std::collections::{HashMap, HashSet};

use crate::derive::tree::assessment::DependentRole;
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

    pub fn is_last_run(&self, item: &Item) -> bool {
        let object = &item.assessment.object;
        let last = item.owners().first().and_then(|owner| self.last_runs.get(owner));
        object.is(Kind::Job) && last.is_some_and(|(_, name)| *name == object.name)
    }

    /// Whether it is a failed pod whose work another has taken up: a replica that has a live sibling, or a pod that runs
    /// once and was followed by one that began after its end.
    pub fn is_superseded(&self, pod: &Item) -> bool {
        let assessment = &pod.assessment;
        let Some(series) = series(pod).filter(|_| assessment.state() == State::Failed) else { return false };
        if assessment.facts.role == DependentRole::LongRunningPod {
            return self.live_series.contains(&series);
        }
        let newest = self.newest_pods.get(&series).copied().flatten();
        newest > assessment.facts.created && newest >= assessment.since
    }
}

fn series(item: &Item) -> Option<Series> {
    item.basis.as_ref()?.series
}
