//! The state of an object given everything under it, with its cause and age. States have no grace: a pod that is
//! unready now makes its owner not ready now.

pub(crate) mod assessment;
mod built_in;
pub(crate) mod custom;
pub(crate) mod pools;

use self::assessment::{Assessment, Cause, Facts};
use super::custom::reading::Reading;
use crate::mapping::{Contract, Mappings};
use crate::model::link::Relation;
use crate::model::object::{Body, Object};
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::snapshot::{Dependents, Id, Snapshot};

/// A training job's pods are five levels down. Owner references can be made to go on for ever.
const DEEPEST: usize = 8;

/// What an object is assessed among.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub snapshot: &'a Snapshot,
    pub mappings: &'a Mappings,
    pub now: Option<Time>,
}

impl<'a> Scene<'a> {
    pub fn contract(&self, object: &Object) -> Contract<'a> {
        Contract { mapping: self.mappings.find(object), definition: self.snapshot.definition(object.header()) }
    }

    pub fn assess(self, object: &Object, dependents: &Dependents<'_>) -> Assessment {
        self.assess_at(object, dependents, 0)
    }

    fn assess_at(self, object: &Object, dependents: &Dependents<'_>, depth: usize) -> Assessment {
        let reading = match object.body() {
            Body::Custom(custom) => Some(Reading::among(custom, self.contract(object), dependents)),
            _ => None,
        };
        let derived = reading.as_ref().map_or_else(|| super::own(object, Contract::default()), super::custom::derive);
        let children = if depth < DEEPEST { children(object, dependents, depth == 0) } else { Vec::new() };
        let assess_child =
            |child: &Object| self.assess_at(child, &Dependents::new(self.snapshot, child.header()), depth + 1);
        let mut assessment = Assessment {
            since: object.status_changed(),
            dependents: children.into_iter().map(assess_child).collect(),
            facts: Facts { created: object.header().meta.creation_timestamp, ..Facts::default() },
            ..Assessment::bare(Subject::of(object), derived)
        };
        match (object.body(), &reading) {
            // Past the last level nothing is at hand, which must not read as nothing being there.
            _ if depth == DEEPEST && !dependents.all().is_empty() => assessment.dependents_out_of_sight = true,
            (_, Some(reading)) => custom::assess(&mut assessment, reading, dependents, self),
            (Body::Pod(pod), _) => built_in::pod(&mut assessment, object, pod, self),
            (Body::Job(_), _) => built_in::job(&mut assessment),
            _ => built_in::workload(&mut assessment, object, dependents, self),
        }
        if let Some(cause) = assessment.cause.as_ref().filter(|_| !assessment.has_ended()) {
            assessment.since = cause.since.or(assessment.since);
        }
        assessment
    }
}

/// Below the top each object has one parent, so that a tree costs no more than the objects in it.
fn children<'a>(object: &Object, dependents: &'a Dependents<'_>, is_top: bool) -> Vec<&'a Object> {
    match object.body() {
        Body::Pod(_) | Body::Other(_) | Body::Definition(_) => Vec::new(),
        Body::LeaderWorkerSet(set) => {
            let has_leaders =
                dependents.all().iter().any(|it| it.kind() == "StatefulSet" && it.name() == set.meta.name);
            dependents.all().iter().filter(|it| it.kind() != "Pod" || !has_leaders).collect()
        }
        Body::Custom(custom) => {
            let is_child = |child: &&Object| {
                let relations = if child.header().has_controller() { Relation::CONTROLLER } else { Relation::OWNERS };
                let is_first_owner = dependents.snapshot.target_ids(child, relations).first() == Some(&Id::of(custom));
                is_first_owner || (is_top && !child.header().has_controller())
            };
            dependents.all().iter().filter(|child| child.known_kind().is_some()).filter(is_child).collect()
        }
        _ => dependents.controlled().filter(|child| Id::of(child.header()) != Id::of(object.header())).collect(),
    }
}

/// Replaces the object's own verdict with what its dependents bear out.
fn overrule(assessment: &mut Assessment, state: State, message: String, cause: Option<Cause>) {
    let derived = &mut assessment.derived;
    derived.status = match &cause {
        Some(cause) if cause.is_obstacle() => cause.status.clone(),
        _ => state.to_string(),
    };
    (derived.state, derived.message, assessment.cause) = (state, message, cause);
}
