//! Evidence of readiness that is too weak to pass at once.

use std::collections::HashSet;
use std::time::Duration;

use super::Evaluator;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::freshness::Freshness;
use crate::derive::tree::assessment::{Assessment, DependentRole};
use crate::mapping::vocabulary::Meaning;
use crate::model::custom::Custom;
use crate::model::kind::{Kind, is_kubernetes_group};
use crate::model::object::{Body, Object};
use crate::model::pod::Pod;
use crate::model::state::State;
use crate::model::time::Time;
use crate::snapshot::Id;
use crate::text::diff::hash;

/// Something that must have stood for a while before its target passes.
pub(crate) struct Doubt {
    /// It stays the same for as long as the evidence stands, and changes with a restart or an edit.
    pub key: u64,
    /// How long it has stood by the objects' timestamps.
    pub age: Duration,
    /// A clause on why it is weak.
    pub why: String,
}

impl Evaluator<'_> {
    /// The weak evidence at and under `assessment`, whatever its state.
    pub(super) fn doubts(&self, assessment: &Assessment) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        for (below, object) in self.evidence(assessment) {
            match object.body() {
                Body::Pod(pod) if !pod.is_deleting() => doubts.extend(self.unprobed_containers(&object, pod)),
                Body::Custom(custom) if !is_kubernetes_group(custom.group()) => {
                    doubts.extend(self.weak_status(below, &object, custom));
                }
                _ => {}
            }
        }
        doubts
    }

    /// The doubt that `--stable-for` casts on everything. Each pod under it must have stayed, and no container restarted.
    pub(super) fn doubt_all(&self, assessment: &Assessment) -> Doubt {
        let restarts =
            |pod: &Assessment| Vec::from_iter(pod.derived.containers.iter().map(|container| container.restarts));
        let is_present = |below: &&Assessment| below.object.is(Kind::Pod) && below.state() != State::Terminating;
        let pods = in_service(assessment).into_iter().filter(is_present);
        let pods = Vec::from_iter(pods.map(|pod| (Id::of_subject(&pod.object), restarts(pod))));
        let key = hash((Id::of_subject(&assessment.object), pods));
        Doubt { key, age: Duration::ZERO, why: "--stable-for is given".to_owned() }
    }

    /// Everything that the readiness of `assessment` rests on, with its object.
    pub(super) fn evidence<'a>(&self, assessment: &'a Assessment) -> impl Iterator<Item = (&'a Assessment, Object)> {
        in_service(assessment)
            .into_iter()
            .filter_map(|below| Some((below, self.snapshot.get(Id::of_subject(&below.object))?)))
    }

    /// A container that nothing probes is ready from its first instant.
    fn unprobed_containers(&self, object: &Object, pod: &Pod) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        for container in pod.required().filter(|container| container.is_running()) {
            if container.spec.readiness_probe.is_some() || container.spec.startup_probe.is_some() {
                continue;
            }
            let Some(started) = container.started_at() else { continue };
            doubts.push(Doubt {
                key: hash((Id::of(pod), &container.spec.name, started)),
                age: self.now.since(object.by_server_clock(started)),
                why: format!("{container} of pod {} has just started, and has no readiness probe", pod.meta.name),
            });
        }
        doubts
    }

    fn weak_status(&self, assessment: &Assessment, object: &Object, custom: &Custom) -> Option<Doubt> {
        let parsed = ParsedStatus::of(custom, self.snapshot.schema(object, &self.linter.config.mappings));
        if !matches!(assessment.claimed, State::Ready | State::Succeeded) || parsed.only_has_to_exist() {
            return None;
        }
        let name = format!("{} {}", custom.kind, custom.meta.name);
        let doubt = |since: Option<Time>, why: String| Doubt {
            key: hash((Id::of(custom), custom.meta.generation, &why)),
            age: since.map(|since| self.now.since(since)).unwrap_or_default(),
            why,
        };
        // Both times are whole seconds, so equal ones leave the order open.
        let follows_edit =
            custom.status_written().zip(custom.last_edit()).is_some_and(|(written, edited)| written > edited);
        let is_edited = custom.meta.generation.is_some_and(|generation| generation > 1);
        if parsed.freshness == Freshness::Unstated && is_edited && !follows_edit {
            return Some(doubt(custom.last_edit(), format!("the status of {name} may be from before its last edit")));
        }
        let word = parsed.deciding().filter(|_| parsed.decision.is_none())?;
        let runs_something = assessment.dependents.iter().any(|dependent| dependent.facts.role != DependentRole::None);
        let is_weak = matches!(word.meaning, Meaning::Established | Meaning::Running) && !runs_something;
        let since = word.since.or(custom.status_written()).max(custom.last_edit()).max(custom.meta.creation_timestamp);
        is_weak.then(|| doubt(since, format!("{name} says only that {}, and runs nothing yet", word.clause())))
    }
}

/// An object and all that it rests on, less the pods of Jobs, which come and go.
fn in_service(assessment: &Assessment) -> Vec<&Assessment> {
    let mut all = assessment.all_linked();
    let jobs = all.iter().filter(|below| below.object.is(Kind::Job));
    let passing = HashSet::<Id>::from_iter(jobs.flat_map(|job| &job.dependents).map(|pod| Id::of_subject(&pod.object)));
    all.retain(|below| !passing.contains(&Id::of_subject(&below.object)));
    all
}
