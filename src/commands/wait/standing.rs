//! Where each awaited object stands.

use std::collections::HashSet;
use std::time::Duration;

use serde::Serialize;

use super::lookout::{Lookout, Watched};
use super::targets::Target;
use crate::derive::Derived;
use crate::derive::custom::reading::Reading;
use crate::derive::freshness::Freshness;
use crate::derive::pod::since::crash_looping_since;
use crate::derive::tree::assessment::{Assessment, Duty};
use crate::derive::wait::{Decision, Policy, StatusExpectation, WaitFacts, decide};
use crate::lint::linter::Linter;
use crate::model::TypeMeta;
use crate::model::kind::Kind;
use crate::model::link::Relation;
use crate::model::object::{Body, Object};
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::output::listing::Item;
use crate::snapshot::{Id, Snapshot};
use crate::text::display::counted;

/// Built-in kinds that say nothing only until their controller has written.
const ALWAYS_REPORTING: [&str; 4] = ["CustomResourceDefinition", "APIService", "Node", "Namespace"];

#[derive(Serialize)]
pub(super) struct Standing {
    #[serde(flatten)]
    pub item: Item,
    /// What the reader should know beside the state, above all what could not be checked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    #[serde(skip)]
    pub decision: Decision,
    /// How long its fault may last, while that is being timed.
    #[serde(skip)]
    pub grace: Option<Duration>,
}

impl Standing {
    /// The sentence on why, with the cause and the remarks.
    pub fn why(&self) -> String {
        let mut parts = vec![self.item.why()];
        parts.extend(self.remarks.iter().cloned());
        parts.join("; ")
    }

    fn missing(type_meta: &TypeMeta, namespace: Option<&str>, name: &str, message: &str) -> Self {
        let TypeMeta { api_version, kind } = type_meta.clone();
        let (namespace, name) = (namespace.map(str::to_owned), name.to_owned());
        let object = Subject { api_version, kind, namespace, name, uid: None, mirror_uid: None };
        let assessment = Assessment::bare(object, Derived::new(State::Unknown, "NotFound", message));
        let (findings, dependents) = Default::default();
        let item = Item { assessment, shown: None, basis: None, has_state: false, findings, dependents };
        Self { item, remarks: Vec::new(), decision: Decision::Wait, grace: None }
    }
}

/// One look at all targets.
pub(super) struct Look<'a> {
    pub lookout: &'a Lookout,
    pub linter: &'a Linter,
    pub policy: Policy,
    pub now: Time,
}

impl Look<'_> {
    pub fn standings(&self) -> Vec<Standing> {
        let (mut standings, mut sets) = (Vec::new(), Vec::new());
        for (target, watched) in &self.lookout.targets {
            match (watched, &target.name) {
                (None, _) => standings.push(without_type(target)),
                (Some(watched), Some(name)) => standings.push(self.of_name(target, watched, name)),
                (Some(watched), None) => sets.push((target, watched)),
            }
        }
        let members = self.of_sets(&sets);
        if members.is_empty() {
            standings.extend(without_members(&sets));
        }
        standings.extend(members);
        standings
    }

    fn snapshot(&self) -> &Snapshot {
        &self.lookout.mirror.snapshot
    }

    fn of_name(&self, target: &Target, watched: &Watched, name: &str) -> Standing {
        let departed = self.lookout.mirror.feed(watched.feed).departed(name);
        if let Some(outcome) = departed.and_then(|last| self.outcome_of(last, watched)) {
            return outcome;
        }
        if let Some(object) = self.lookout.objects(target, watched).first() {
            return self.of_object(object, watched);
        }
        let namespace = if watched.resource.is_namespaced { target.namespace.as_deref() } else { None };
        let message = if departed.is_some() { "it was deleted" } else { "it does not exist" };
        Standing::missing(&watched.resource.type_meta, namespace, name, message)
    }

    /// What is on its way out is no member, and what another member controls is judged as a part of that.
    fn of_sets(&self, sets: &[(&Target, &Watched)]) -> Vec<Standing> {
        let mut members = Vec::new();
        for (target, watched) in sets {
            members.extend(self.lookout.objects(target, watched).into_iter().map(|object| (object, *watched)));
        }
        let mut ids: HashSet<Id> = members.iter().map(|(object, _)| Id::of(object.header())).collect();
        let departed = |watched: &Watched| self.lookout.mirror.feed(watched.feed).all_departed();
        ids.extend(sets.iter().flat_map(|(_, watched)| departed(watched)).map(|last| Id::of(last.header())));

        let mut standings = Vec::new();
        for (object, watched) in &members {
            if !object.header().is_deleting() && !self.is_under(object, &ids) {
                standings.push(self.of_object(object, watched));
            }
        }
        for (_, watched) in sets {
            let on_their_own = departed(watched).filter(|last| !self.is_under(last, &ids));
            standings.extend(on_their_own.filter_map(|last| self.outcome_of(last, watched)));
        }
        // An evicted pod of a workload stays for the record, and has been replaced.
        standings.retain(|standing| {
            let assessment = &standing.item.assessment;
            !(assessment.facts.duty == Duty::Server && assessment.has_ended())
        });
        standings
    }

    /// Whether one of `ids` controls it, itself or through one object between them.
    fn is_under(&self, object: &Object, ids: &HashSet<Id>) -> bool {
        let controllers =
            std::iter::once(object.clone()).chain(self.snapshot().ancestors(object, Relation::CONTROLLER));
        controllers
            .flat_map(|below| self.snapshot().target_ids(&below, Relation::CONTROLLER))
            .any(|id| ids.contains(&id))
    }

    /// An end that was seen stands, though the object is removed, as a Job is after its time to live.
    fn outcome_of(&self, last_version: &Object, watched: &Watched) -> Option<Standing> {
        let mut standing = self.of_object(last_version, watched);
        let facts = &standing.item.assessment.facts;
        if !facts.is_final || facts.duty == Duty::Server {
            return None;
        }
        standing.remarks.push("it has since been deleted".to_owned());
        Some(standing)
    }

    fn of_object(&self, object: &Object, watched: &Watched) -> Standing {
        let assessment = self.linter.assess_among(object, self.snapshot(), Some(self.now));
        let crashing_pod = self.pod_between_crashes(&assessment);
        let facts = WaitFacts {
            expectation: self.expectation(object, watched),
            is_deleting: object.header().is_deleting(),
            is_unneeded_claim: self.lookout.sees_pods() && self.lookout.claims.is_unneeded(object, self.snapshot()),
            is_between_crashes: crashing_pod.is_some(),
            terminating_pods: terminating_pods(&assessment),
        };
        let decision = decide(&assessment, facts, self.policy);
        let mut remarks = remarks_on(&assessment, facts, decision);
        remarks.extend(crashing_pod.map(|pod| format!("Pod {pod} kept crashing, and has not yet run for long")));
        remarks.extend(self.remark_on_generation(object, &assessment, watched));
        if watched.resource.is_custom() && !watched.resource.is_namespaced && assessment.state() == State::Ready {
            remarks.push("it has no namespace, so what it runs was not looked for".to_owned());
        }
        let mut item = Item::of(object, assessment, self.linter);
        if decision == Decision::Pass
            && item.assessment.state() == State::Unknown
            && facts.expectation == StatusExpectation::None
        {
            let derived = &mut item.assessment.derived;
            (derived.status, derived.message) = ("Exists".to_owned(), "it exists, and has nothing to check".to_owned());
        }
        Standing { item, remarks, decision, grace: None }
    }

    fn expectation(&self, object: &Object, watched: &Watched) -> StatusExpectation {
        let is_workload = !matches!(object.known_kind(), None | Some(Kind::Custom));
        if is_workload || object.is_unknown() {
            return StatusExpectation::Required;
        }
        if !watched.resource.is_custom() {
            return if ALWAYS_REPORTING.contains(&object.kind()) {
                StatusExpectation::Required
            } else {
                StatusExpectation::None
            };
        }
        let is_declared = self.snapshot().definition(object.header()).is_some_and(|version| version.declares_status());
        if is_declared || watched.has_status_subresource || object.header().has_status {
            StatusExpectation::Possible
        } else {
            StatusExpectation::None
        }
    }

    /// Without a readiness probe, a pod in a crash loop is ready for a moment at every restart.
    fn pod_between_crashes(&self, assessment: &Assessment) -> Option<String> {
        if assessment.state() != State::Ready {
            return None;
        }
        let is_ready_pod = |below: &&Assessment| below.object.kind == "Pod" && below.state() == State::Ready;
        for ready in assessment.all().into_iter().filter(is_ready_pod) {
            let Some(pod) = self.snapshot().get(Id::of_subject(&ready.object)) else { continue };
            if crash_looping_since(&pod, Some(self.now)).is_some() {
                return Some(ready.object.name.clone());
            }
        }
        None
    }

    fn remark_on_generation(&self, object: &Object, assessment: &Assessment, watched: &Watched) -> Option<String> {
        let header = object.header();
        let freshness = match object.body() {
            Body::Custom(custom) if watched.resource.is_custom() => {
                Reading::of(custom, self.linter.scene(self.snapshot(), None).contract(object)).freshness
            }
            Body::LeaderWorkerSet(_) if header.observed_generation.is_none() => Freshness::Unstated,
            _ if assessment.derived.replicas.is_some() => Freshness::of(header),
            _ => return None,
        };
        let claims_success = matches!(assessment.claimed, State::Ready | State::Succeeded);
        match freshness {
            Freshness::Behind { observed, generation } if !assessment.derived.message.contains("generation") => {
                Some(format!("its status is of generation {observed}, and its spec is at {generation}"))
            }
            Freshness::Unstated if claims_success && !header.is_unedited() => {
                Some("its status names no generation, so it may describe an earlier spec".to_owned())
            }
            Freshness::Ahead => Some("its status names a generation that does not exist yet".to_owned()),
            _ => None,
        }
    }
}

fn terminating_pods(assessment: &Assessment) -> usize {
    let below = assessment.dependents.iter().flat_map(Assessment::all);
    below.filter(|pod| pod.object.kind == "Pod" && pod.state() == State::Terminating).count()
}

fn remarks_on(assessment: &Assessment, facts: WaitFacts, decision: Decision) -> Vec<String> {
    let mut remarks = Vec::new();
    let flag = match assessment.state() {
        State::Suspended => Some("--allow suspended"),
        State::Unknown if facts.expectation == StatusExpectation::Possible => Some("--allow unknown"),
        _ => None,
    };
    match flag {
        Some(flag) if decision == Decision::Pass => remarks.push(format!("it passes only by {flag}")),
        Some(flag) => remarks.push(format!("{flag} would let it pass")),
        None => {}
    }
    if facts.is_deleting && assessment.state() != State::Terminating {
        remarks.push("it is being deleted".to_owned());
    }
    if facts.is_unneeded_claim {
        remarks.push("it will be bound when a pod uses it, and none does yet".to_owned());
    }
    if facts.terminating_pods > 0 && !assessment.derived.message.contains("terminating") {
        remarks.push(format!("{} still terminating", counted(facts.terminating_pods, "pod")));
    }
    remarks
}

fn without_type(target: &Target) -> Standing {
    let type_meta = TypeMeta { api_version: String::new(), kind: target.word.trim_end_matches('.').to_owned() };
    let message = "the cluster has no such type; see `kubectl api-resources`";
    Standing::missing(&type_meta, target.namespace.as_deref(), target.name.as_deref().unwrap_or("*"), message)
}

/// No match is not ready: the objects may be about to be created, or the selector mistyped.
fn without_members(sets: &[(&Target, &Watched)]) -> Option<Standing> {
    let (target, watched) = sets.first()?;
    let type_meta = match sets {
        [_] => watched.resource.type_meta.clone(),
        _ => TypeMeta { api_version: "v1".to_owned(), kind: "List".to_owned() },
    };
    let message = match &target.labels {
        Some(selector) => format!("nothing matches the selector {selector}"),
        None => "there are none".to_owned(),
    };
    Some(Standing::missing(&type_meta, target.namespace.as_deref(), "*", &message))
}
