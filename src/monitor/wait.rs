//! Where each awaited object stands.

use std::time::Duration;

use serde::Serialize;

use super::listing::Item;
use crate::derive::Derived;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::freshness::Freshness;
use crate::derive::pod::since::crash_looping_since;
use crate::derive::reason::Reason;
use crate::derive::tree::assessment::Assessment;
use crate::derive::wait::{Decision, Policy, StatusExpectation, WaitFacts, decide};
use crate::lint::linter::Linter;
use crate::model::TypeMeta;
use crate::model::custom::Custom;
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::Relation;
use crate::model::object::{Body, Object, View};
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::snapshot::{Id, Snapshot};
use crate::text::display::counted;

/// Built-in kinds that say nothing only until their controller has written.
const ALWAYS_REPORTING: [&str; 4] = ["CustomResourceDefinition", "APIService", "Node", "Namespace"];

/// One awaited object, and what its state means for the wait.
#[derive(Serialize)]
pub(crate) struct TargetStatus {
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
    /// Whether it went unseen before its end, so that nobody can tell whether it failed.
    #[serde(skip)]
    pub is_lost: bool,
}

impl TargetStatus {
    /// The sentence on why, with the cause and the remarks.
    pub fn why(&self) -> String {
        let mut parts = vec![self.item.why()];
        parts.extend(self.remarks.iter().cloned());
        parts.join("; ")
    }

    /// The status of a target that does not exist.
    pub fn missing(type_meta: TypeMeta, namespace: Option<String>, name: &str, message: &str) -> Self {
        let TypeMeta { api_version, kind } = type_meta;
        let object = Subject { api_version, kind, namespace, name: name.to_owned(), uid: None, mirror_uid: None };
        let assessment = Assessment::bare(object, Derived::new(State::Unknown, "NotFound", message));
        let (findings, dependents) = Default::default();
        let item = Item { assessment, shown: None, basis: None, has_state: false, findings, dependents };
        Self { item, remarks: Vec::new(), decision: Decision::Wait, grace: None, is_lost: false }
    }
}

/// What awaited objects are evaluated by.
pub(crate) struct Evaluator<'a> {
    pub snapshot: &'a Snapshot,
    pub linter: &'a Linter,
    pub policy: Policy,
    pub now: Time,
}

impl Evaluator<'_> {
    /// `is_custom` is whether its kind is no part of Kubernetes, and `has_status_subresource` what discovery says of it.
    pub fn evaluate(&self, object: &Object, is_custom: bool, has_status_subresource: bool) -> TargetStatus {
        let assessment = self.linter.assess_among(object, self.snapshot, Some(self.now));
        let crashing_pod = self.pod_between_crashes(&assessment);
        let facts = WaitFacts {
            expectation: self.expectation(object, is_custom, has_status_subresource),
            is_deleting: object.header().is_deleting(),
            is_unneeded_claim: self.is_unneeded_claim(object),
            is_between_crashes: crashing_pod.is_some(),
            terminating_pods: terminating_pods(&assessment),
        };
        let decision = decide(&assessment, facts, self.policy);
        let mut remarks = remarks_on(&assessment, facts, decision);
        remarks.extend(crashing_pod.map(|pod| format!("Pod {pod} kept crashing, and has not yet run for long")));
        remarks.extend(self.remark_on_generation(object, &assessment, is_custom));
        let mut item = Item::of(object, assessment, self.linter);
        if decision == Decision::Pass
            && item.assessment.state() == State::Unknown
            && facts.expectation == StatusExpectation::None
        {
            item.assessment.derived = Derived { state: State::Unknown, ..Derived::exists() };
        }
        TargetStatus { item, remarks, decision, grace: None, is_lost: false }
    }

    fn expectation(&self, object: &Object, is_custom: bool, has_status_subresource: bool) -> StatusExpectation {
        let is_workload = object.header().group_kind().is_workload();
        if is_workload || object.is_unknown() {
            return StatusExpectation::Required;
        }
        if !is_custom {
            return if ALWAYS_REPORTING.contains(&object.kind()) {
                StatusExpectation::Required
            } else {
                StatusExpectation::None
            };
        }
        let is_declared = self.snapshot.definition(object.header()).is_some_and(|version| version.declares_status());
        if is_declared || has_status_subresource || object.header().has_status {
            StatusExpectation::Possible
        } else {
            StatusExpectation::None
        }
    }

    /// Whether it is a claim that will stay Pending, since its class binds it once a pod uses it and none does.
    fn is_unneeded_claim(&self, object: &Object) -> bool {
        let Some(claim) = Custom::of(object).filter(|claim| claim.group_kind() == GroupKind::CLAIM) else {
            return false;
        };
        let binds_late = |class: Object| {
            Custom::of(&class).is_some_and(|class| class.spec["volumeBindingMode"] == "WaitForFirstConsumer")
        };
        let is_ephemeral = claim.meta.owner_references.iter().any(|owner| owner.group_kind() == Kind::Pod.group_kind());
        claim.status["phase"] == "Pending"
            && !claim.is_deleting()
            && !is_ephemeral
            && self.snapshot.targets(object, &[Relation::Needs]).any(binds_late)
            && self.snapshot.coverage.covers(Kind::Pod.group_kind(), object.namespace())
            && self.snapshot.sources(claim, &[Relation::Needs]).is_empty()
    }

    /// Without a readiness probe, a pod in a crash loop is ready for a moment at every restart.
    fn pod_between_crashes(&self, assessment: &Assessment) -> Option<String> {
        if assessment.state() != State::Ready {
            return None;
        }
        let is_ready_pod = |below: &&Assessment| below.object.is(Kind::Pod) && below.state() == State::Ready;
        for ready in assessment.all_linked().into_iter().filter(is_ready_pod) {
            let Some(pod) = self.snapshot.get(Id::of_subject(&ready.object)) else { continue };
            if crash_looping_since(&pod, Some(self.now)).is_some() {
                return Some(ready.object.name.clone());
            }
        }
        None
    }

    fn remark_on_generation(&self, object: &Object, assessment: &Assessment, is_custom: bool) -> Option<String> {
        let header = object.header();
        let freshness = match object.body() {
            Body::Custom(custom) if is_custom => {
                ParsedStatus::of(custom, self.snapshot.schema(object, &self.linter.config.mappings)).freshness
            }
            Body::LeaderWorkerSet(_) if header.observed_generation.is_none() => Freshness::Unstated,
            _ if assessment.derived.replicas.is_some() => Freshness::of(header),
            _ => return None,
        };
        let claims_success = matches!(assessment.claimed, State::Ready | State::Succeeded);
        match freshness {
            Freshness::Behind { observed, generation } if assessment.derived.reason != Reason::GenerationBehind => {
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
    below.filter(|pod| pod.object.is(Kind::Pod) && pod.state() == State::Terminating).count()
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
    if facts.terminating_pods > 0 && !assessment.derived.mentions_terminating_pods {
        remarks.push(format!("{} still terminating", counted(facts.terminating_pods, "pod")));
    }
    remarks
}
