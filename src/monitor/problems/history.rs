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

pub(super) struct History {
    /// The newest Job that has ended, of each owner.
    last_runs: HashSet<Id>,
    /// When the newest pod of each series was created.
    newest_pods: HashMap<Series, Time>,
    /// The series that have a pod which has not ended.
    live_series: HashSet<Series>,
}

impl History {
    pub fn of(items: &HashMap<Id, Item>) -> Self {
        let has_run = |item: &&Item| item.assessment.object.is(Kind::Job) && item.assessment.has_ended();
        let mut runs = Vec::from_iter(items.values().filter(has_run));
        runs.sort_by_key(|&run| (run.assessment.facts.created, &run.assessment.object.name));
        let by_owner: HashMap<_, _> = runs.iter().map(|run| (run.owners(), run.id())).collect();
        let mut history = Self {
            last_runs: by_owner.into_values().collect(),
            newest_pods: HashMap::new(),
            live_series: HashSet::new(),
        };
        for item in items.values() {
            let Some(series) = series(item) else { continue };
            if let Some(created) = item.assessment.facts.created {
                let newest = history.newest_pods.entry(series).or_insert(created);
                *newest = created.max(*newest);
            }
            if !item.assessment.has_ended() {
                history.live_series.insert(series);
            }
        }
        history
    }

    pub fn is_last_run(&self, job: &Item) -> bool {
        self.last_runs.contains(&job.id())
    }

    /// Whether it is a failed pod whose work another has taken up: a replica that has a live sibling, or a pod that runs
    /// once and was followed by one that began after its end.
    pub fn is_superseded(&self, pod: &Item) -> bool {
        let assessment = &pod.assessment;
        let Some(series) = series(pod).filter(|_| assessment.state() == State::Failed) else { return false };
        if assessment.facts.role == DependentRole::LongRunningPod {
            return self.live_series.contains(&series);
        }
        let newest = self.newest_pods.get(&series).copied();
        newest > assessment.facts.created && newest >= assessment.since
    }
}

fn series(item: &Item) -> Option<Series> {
    item.basis.as_ref()?.series
}
