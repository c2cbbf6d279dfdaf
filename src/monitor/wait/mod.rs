//! Where each awaited object stands.

mod doubts;

use std::collections::HashMap;
use std::time::Duration;

use serde::Serialize;

pub(crate) use self::doubts::Doubt;
use super::listing::Item;
use crate::derive::Derived;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::events::{Answer, Question};
use crate::derive::freshness::Freshness;
use crate::derive::pod::since::crash_looping_since;
use crate::derive::reason::Reason;
use crate::derive::tree::assessment::Assessment;
use crate::derive::wait::{Decision, Policy, StatusExpectation, WaitFacts, decide};
use crate::lint::linter::Linter;
use crate::model::TypeMeta;
use crate::model::condition::Condition;
use crate::model::container::{Container, Role};
use crate::model::kind::{GroupKind, Kind};
use crate::model::object::{Body, Object, View};
use crate::model::pod::Pod;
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
    #[serde(skip)]
    pub doubts: Vec<Doubt>,
    /// What Events could tell of it, and what they have told.
    #[serde(skip)]
    pub question: Option<Question>,
    #[serde(skip)]
    pub answer: Option<Answer>,
    /// The container whose crash holds it up.
    #[serde(rename = "log", skip_serializing_if = "lacks_lines")]
    pub crashed: Option<Crashed>,
}

/// A container that has exited with an error.
#[derive(Serialize)]
pub(crate) struct Crashed {
    #[serde(skip)]
    pub namespace: String,
    pub pod: String,
    pub container: String,
    /// Whether the run that crashed is no longer its present one.
    #[serde(skip)]
    pub is_previous: bool,
    /// The end of its log, once that has been fetched.
    pub lines: Vec<String>,
}

fn lacks_lines(crashed: &Option<Crashed>) -> bool {
    crashed.as_ref().is_none_or(|crashed| crashed.lines.is_empty())
}

/// An object that the user has left out of a wait.
#[derive(Clone, PartialEq, Serialize)]
pub(crate) struct Skipped {
    #[serde(flatten)]
    pub object: Subject,
    pub by: SkippedBy,
}

#[derive(Clone, Copy, PartialEq, Serialize, derive_more::Display)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SkippedBy {
    #[display("--skip")]
    Flag,
    #[display("the annotation statuslint/skip-wait")]
    Annotation,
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
        Self::without_object(
            Subject::named(type_meta, namespace, name),
            Derived::new(State::Unknown, "NotFound", message),
            Decision::Wait,
        )
    }

    /// The status of a target that is no object in the cache.
    pub fn without_object(subject: Subject, derived: Derived, decision: Decision) -> Self {
        let (findings, dependents) = Default::default();
        let assessment = Assessment::bare(subject, derived);
        Self::of(Item { assessment, shown: None, basis: None, has_state: false, findings, dependents }, decision)
    }

    fn of(item: Item, decision: Decision) -> Self {
        Self {
            item,
            decision,
            remarks: Vec::new(),
            grace: None,
            is_lost: false,
            doubts: Vec::new(),
            question: None,
            answer: None,
            crashed: None,
        }
    }
}

/// What awaited objects are evaluated by.
pub(crate) struct Evaluator<'a> {
    pub snapshot: &'a Snapshot,
    pub linter: &'a Linter,
    pub policy: Policy,
    /// What Events have told so far.
    pub answers: &'a HashMap<Question, Answer>,
    pub now: Time,
}

impl Evaluator<'_> {
    /// `is_custom` is whether its kind is no part of Kubernetes, and `has_status_subresource` what discovery says of it.
    pub fn evaluate(&self, object: &Object, is_custom: bool, has_status_subresource: bool) -> TargetStatus {
        let mut assessment = self.linter.assess_among(object, self.snapshot, Some(self.now));
        let crashing_pod = self.pod_between_crashes(&assessment);
        let facts = WaitFacts {
            expectation: self.expectation(object, is_custom, has_status_subresource),
            is_deleting: object.header().is_deleting(),
            is_unneeded_claim: assessment.derived.reason == Reason::AwaitsConsumer
                && self.snapshot.coverage.covers(Kind::Pod.group_kind(), object.namespace()),
            awaits_first_metrics: awaits_first_metrics(object, &assessment),
            is_between_crashes: crashing_pod.is_some(),
            terminating_pods: terminating_pods(&assessment),
        };
        let question = Question::about(&assessment);
        let answer = question.as_ref().and_then(|question| self.answers.get(question)).cloned();
        if let Some(answer) = &answer {
            answer.apply(&mut assessment);
        }
        let decision = decide(&assessment, facts, self.policy);
        let mut remarks = remarks_on(&assessment, facts, decision);
        remarks.extend(crashing_pod.map(|pod| format!("Pod {pod} kept crashing, and has not yet run for long")));
        remarks.extend(self.remark_on_generation(object, &assessment, is_custom));
        remarks.extend(advice_to_skip(object, &assessment).filter(|_| decision != Decision::Pass).map(str::to_owned));
        let doubts = match decision {
            _ if !self.policy.doubts_everything => self.doubts(&assessment),
            Decision::Pass => vec![self.doubt_all(&assessment)],
            _ => Vec::new(),
        };
        let crashed = self.crashed_container(&assessment).filter(|_| decision != Decision::Pass);
        let mut item = Item::of(object, assessment, self.linter);
        if decision == Decision::Pass
            && item.assessment.state() == State::Unknown
            && facts.expectation == StatusExpectation::None
        {
            item.assessment.derived = Derived { state: State::Unknown, ..Derived::exists() };
        }
        TargetStatus { remarks, doubts, question, answer, crashed, ..TargetStatus::of(item, decision) }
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

    /// Without a readiness probe, a pod in a crash loop is ready for a moment at every restart.
    fn pod_between_crashes(&self, assessment: &Assessment) -> Option<String> {
        if assessment.state() != State::Ready {
            return None;
        }
        let mut ready = self.evidence(assessment).filter(|(below, _)| below.state() == State::Ready);
        ready.find(|(_, pod)| crash_looping_since(pod, Some(self.now)).is_some()).map(|(_, pod)| pod.name().to_owned())
    }

    /// The container of the cause that last exited with an error, or was stopped by a probe.
    fn crashed_container(&self, assessment: &Assessment) -> Option<Crashed> {
        let object = self.snapshot.get(Id::of_subject(&assessment.as_cause().object))?;
        let pod = Pod::of(&object)?;
        let crashed_at = |container: Container<'_>| {
            let status = container.status?;
            let exit = container.terminated().or(status.last_state.terminated.as_deref())?;
            let has_crashed = exit.exit_code != 0 || (status.restart_count > 0 && container.is_required());
            (has_crashed && !exit.is_made_up()).then_some(exit.finished_at)
        };
        // A sidecar is stopped when its pod ends, with whatever exit code.
        let suspects = pod.containers().filter(|container| container.role != Role::Ephemeral);
        let suspects = suspects.filter(|container| container.role != Role::Sidecar || pod.phase().is_live());
        let (container, _) = suspects
            .filter_map(|container| Some((container, crashed_at(container)?)))
            .max_by_key(|(container, at)| (!container.is_ready(), *at))?;
        Some(Crashed {
            namespace: pod.meta.namespace.to_string(),
            pod: pod.meta.name.to_string(),
            container: container.spec.name.to_string(),
            is_previous: container.terminated().is_none(),
            lines: Vec::new(),
        })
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

fn awaits_first_metrics(object: &Object, assessment: &Assessment) -> bool {
    let header = object.header();
    let is_measuring = assessment.claimed == State::Progressing && header.conditions.is_true("AbleToScale");
    header.group_kind() == GroupKind::AUTOSCALER && is_measuring
}

/// What to say of an object that waits for a part which not every cluster has.
fn advice_to_skip(object: &Object, assessment: &Assessment) -> Option<&'static str> {
    let header = object.header();
    let lacks_metrics_api = |condition: &Condition| condition.message.contains("could not find the requested resource");
    match header.group_kind() {
        GroupKind::INGRESS if assessment.claimed == State::Progressing => {
            Some("if the cluster has no ingress controller that publishes one, leave it out with --skip ingress")
        }
        GroupKind::SERVICE if assessment.claimed == State::Progressing => {
            Some("if the cluster provides no load balancers, leave it out with --skip service/NAME")
        }
        GroupKind::AUTOSCALER if header.conditions.if_false("ScalingActive").is_some_and(lacks_metrics_api) => {
            Some("the cluster has no metrics API for it; install one, or leave it out with --skip hpa")
        }
        _ => None,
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
    if decision == Decision::Pass && (facts.awaits_first_metrics || assessment.state() == State::NotReady) {
        remarks.push("that does not hold up a release".to_owned());
    }
    if facts.terminating_pods > 0 && !assessment.derived.mentions_terminating_pods {
        remarks.push(format!("{} still terminating", counted(facts.terminating_pods, "pod")));
    }
    remarks
}
