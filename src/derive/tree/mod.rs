//! The state of an object given everything under it and what it is linked to, with its cause and age. States have no grace: a pod that is
//! unready now makes its owner not ready now.

mod ailments;
pub(crate) mod assessment;
mod assessor;
mod built_in;
mod cron_job;
pub(crate) mod custom;
mod deletion;
pub(crate) mod linked;
mod pod;
mod provisioning;
pub(crate) mod replica_groups;
mod service;

use std::time::Duration;

use self::assessment::{Assessment, Assessments, Cause, DependentRole, Facts};
pub(crate) use self::assessor::Assessor;
use super::custom::parsed::ParsedStatus;
use crate::derive::reason::Reason;
use crate::mapping::{KindSchema, Mappings};
use crate::model::custom::Custom;
use crate::model::header::Header;
use crate::model::kind::GroupKind;
use crate::model::object::{Body, Object, View};
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::snapshot::{Dependents, Snapshot};

/// Starting or stopping for longer than this is a problem, though nothing says why. It is a Deployment's default.
pub(crate) const PROGRESS_DEADLINE: Duration = Duration::from_secs(10 * 60);

/// What an assessment goes by beside the object: the other objects, the mappings and the time.
#[derive(Clone, Copy)]
pub(crate) struct AssessContext<'a> {
    pub snapshot: &'a Snapshot,
    pub mappings: &'a Mappings,
    pub now: Option<Time>,
}

impl<'a> AssessContext<'a> {
    pub fn dependents(&self, object: &'a Object) -> Dependents<'a> {
        Dependents::new(self.snapshot, self.mappings, object)
    }

    /// Assesses one object for the rules. An [`Assessor`] shares the work among many.
    pub fn assess(self, object: &Object, dependents: &Dependents<'_>) -> Assessment {
        Assessor::new(self).assess(object, dependents)
    }

    /// Weighs an object's own status against `children`, the assessments of what is under it. `None` stands for
    /// dependents that were not looked at, which must not read as there being none.
    fn weigh(self, object: &Object, dependents: &Dependents<'_>, children: Option<Vec<Assessment>>) -> Assessment {
        let parsed = Custom::of(object).map(|custom| ParsedStatus::among(custom, dependents.schema, dependents));
        let derived = parsed.as_ref().map_or_else(|| super::own(object, KindSchema::default()), super::custom::derive);
        let mut assessment = Assessment {
            since: object.status_changed(),
            facts: Facts { created: object.header().meta.creation_timestamp, ..Facts::default() },
            ..Assessment::bare(Subject::of(object), derived)
        };
        let Some(children) = children else {
            assessment.dependents_out_of_sight = true;
            return assessment;
        };
        assessment.dependents = Assessments::new(children);
        match (object.body(), &parsed) {
            (_, Some(parsed)) => custom::assess(&mut assessment, parsed, dependents, self),
            (Body::Pod(pod), _) => pod::weigh(&mut assessment, object, pod, self),
            (Body::Endpoints(_), _) => {}
            (Body::Job(_), _) => built_in::job(&mut assessment),
            _ => built_in::workload(&mut assessment, object, dependents, self),
        }
        provisioning::weigh(&mut assessment, object, self.snapshot);
        if object.header().is_deleting() {
            deletion::explain(&mut assessment, object, self.snapshot);
        }
        if !assessment.dependents.is_empty() && !assessment.facts.ignores_dependents {
            let is_needed =
                |dependent: &&Assessment| !dependent.facts.is_outdated && dependent.facts.role != DependentRole::None;
            let mut needed = assessment.dependents.iter().filter(is_needed);
            assessment.facts.crashing_pod = needed.find_map(|dependent| dependent.facts.crashing_pod.clone());
        }
        assessment
    }
}

/// Weighs an assessment against `related`, which its links have led to.
fn weigh_links(assessment: &mut Assessment, object: &Object, dependents: &Dependents<'_>, related: Vec<Assessment>) {
    if !dependents.leads().is_empty() {
        assessment.related = Assessments::new(related);
        match Custom::of(object).filter(|custom| custom.group_kind() == GroupKind::SERVICE) {
            Some(service) => service::weigh(assessment, service, dependents),
            None => linked::weigh(assessment, object, dependents.leads()),
        }
        // A name or a label that leads nowhere has no timestamp but that of the edit which wrote it.
        if assessment.state() != assessment.claimed {
            assessment.since = assessment.since.or(object.header().last_edit());
        }
    }
}

/// Dates an assessment by the trouble itself: by its cause, or by the edit or deletion that is being carried out.
fn date(assessment: &mut Assessment, header: &Header) {
    // Nothing has held an object up for longer than it exists.
    if let Some(cause) = assessment.cause.as_mut().filter(|cause| cause.since.is_some()) {
        cause.since = cause.since.max(header.meta.creation_timestamp);
    }
    let of_cause = assessment.cause.as_ref().and_then(|cause| cause.since);
    let has_obstacle = assessment.cause.as_ref().is_some_and(Cause::is_obstacle);
    let awaits_controller =
        assessment.derived.reason.is_unobserved() || assessment.derived.reason == Reason::EchoBehind;
    assessment.since = match assessment.state() {
        State::Terminating => header.deletion_requested(),
        State::Succeeded | State::Failed if assessment.facts.is_final || of_cause.is_none() => assessment.since,
        State::Progressing if awaits_controller && !has_obstacle => {
            header.last_edit().or(header.meta.creation_timestamp.filter(|_| header.is_unedited()))
        }
        _ => of_cause.or(assessment.since),
    };
}

/// Replaces the object's own verdict and message with what its dependents bear out.
fn overrule(assessment: &mut Assessment, state: State, message: String, cause: Option<Cause>) {
    assessment.derived.message = message;
    assessment.derived.mentions_terminating_pods = false;
    overrule_state(assessment, state, cause);
}

/// As [`overrule`], where the object's own message is still true.
fn overrule_state(assessment: &mut Assessment, state: State, cause: Option<Cause>) {
    let derived = &mut assessment.derived;
    derived.state = state;
    (derived.status, derived.reason) = match &cause {
        Some(cause) if cause.is_obstacle() => (cause.status.clone(), cause.reason),
        _ if state == State::NotReady => (state.to_string(), Reason::Unready),
        _ => (state.to_string(), Reason::Other),
    };
    assessment.cause = cause;
}
