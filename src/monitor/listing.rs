//! Assessed objects, as `get` shows them.

use std::collections::HashSet;

use serde::Serialize;

use crate::derive::custom::basis;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::pod::shown::{Shown, shown};
use crate::derive::tree::assessment::{Assessment, Assessments};
use crate::derive::tree::{AssessContext, Assessor};
use crate::lint::finding::Finding;
use crate::lint::linter::Linter;
use crate::model::custom::Custom;
use crate::model::kind::GroupKind;
use crate::model::link::Relation;
use crate::model::object::{Body, Object, View};
use crate::model::state::State;
use crate::model::time::Time;
use crate::snapshot::{Dependents, Id, Snapshot};

/// A LeaderWorkerSet's workers are four levels down. Owner references can be made to go on for ever.
const MAX_TREE_DEPTH: usize = 12;

/// One object's assessment, with what a table or a tree shows beside it.
#[derive(Serialize)]
pub(crate) struct Item {
    #[serde(flatten)]
    pub assessment: Assessment,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown: Option<Shown>,
    /// `None` for a fragment, or for an object that does not exist.
    #[serde(flatten)]
    pub basis: Option<Basis>,
    /// Whether it has a status, or a state all the same.
    #[serde(skip)]
    pub has_state: bool,
    /// Its findings and dependents are filled in only by [`Item::tree`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dependents: Vec<Item>,
}

/// What an assessment rests on.
#[derive(Serialize)]
pub(crate) struct Basis {
    /// For a custom resource, the line of a mapping, or the convention, that decided what it claims.
    #[serde(rename = "basis", skip_serializing_if = "Option::is_none")]
    pub decided_by: Option<String>,
    #[serde(skip)]
    pub owners: Vec<Id>,
    /// When the object should have been gone.
    #[serde(skip)]
    pub deletion: Option<Time>,
    #[serde(skip)]
    pub now: Option<Time>,
}

impl Item {
    pub fn of(object: &Object, mut assessment: Assessment, linter: &Linter) -> Self {
        // Each has an item of its own.
        assessment.dependents = Assessments::default();
        let has_status = object.header().has_status && !matches!(object.body(), Body::Definition(_));
        let has_state = has_status || (object.known_kind().is_some() && assessment.state() != State::Unknown);
        Self {
            assessment,
            shown: shown(object, linter.version),
            basis: None,
            has_state,
            findings: Vec::new(),
            dependents: Vec::new(),
        }
    }

    pub fn among(object: &Object, snapshot: &Snapshot, linter: &Linter, now: Option<Time>) -> Self {
        Self::in_batch(object, &mut Assessor::new(linter.assess_context(snapshot, now)), linter)
    }

    /// As [`Item::among`], for one of many objects of one snapshot.
    pub fn in_batch(object: &Object, assessor: &mut Assessor<'_>, linter: &Linter) -> Self {
        let AssessContext { snapshot, now, .. } = assessor.context;
        let schema = assessor.context.schema(object);
        let basis = Basis {
            decided_by: Custom::of(object).map(|custom| basis(&ParsedStatus::of(custom, schema))),
            owners: snapshot.targets(object, Relation::PARENTS).map(|owner| Id::of(owner.header())).collect(),
            deletion: object.header().meta.deletion_timestamp,
            now,
        };
        let assessment = assessor.assess(object, &Dependents::new(snapshot, object.header()));
        Self { basis: Some(basis), ..Self::of(object, assessment, linter) }
    }

    /// The item of `object`, with its findings and the items of everything below it.
    pub fn tree(object: &Object, snapshot: &Snapshot, linter: &Linter, now: Time) -> Self {
        let assessor = Assessor::new(linter.assess_context(snapshot, Some(now)));
        TreeBuilder { snapshot, linter, assessor, seen: HashSet::from([Id::of(object.header())]) }.item(object, 0)
    }

    pub fn id(&self) -> Id {
        Id::of_subject(&self.assessment.object)
    }

    pub fn owners(&self) -> &[Id] {
        self.basis.as_ref().map_or(&[], |basis| &basis.owners)
    }

    /// The line of a mapping, or the convention, that decided what a custom resource claims.
    pub fn decided_by(&self) -> Option<&str> {
        self.basis.as_ref()?.decided_by.as_deref()
    }

    /// The sentence on why, with the cause.
    pub fn why(&self) -> String {
        let Assessment { derived, cause, dependents_out_of_sight, .. } = &self.assessment;
        match cause {
            Some(cause) if cause.object.group_kind() != GroupKind::NODE || self.shown.is_none() => {
                format!("{}; {}", derived.message, cause.sentence())
            }
            _ if *dependents_out_of_sight => {
                format!("{} (by its own word: its dependents are not all in sight)", derived.message)
            }
            _ => derived.message.clone(),
        }
    }
}

/// Builds the item of one object with everything below it, in which each object comes once.
struct TreeBuilder<'a> {
    snapshot: &'a Snapshot,
    linter: &'a Linter,
    assessor: Assessor<'a>,
    seen: HashSet<Id>,
}

impl TreeBuilder<'_> {
    fn item(&mut self, object: &Object, depth: usize) -> Item {
        let id = Id::of(object.header());
        let snapshot = self.snapshot;
        let mut below =
            if depth < MAX_TREE_DEPTH { snapshot.sources(object.header(), Relation::TREE) } else { Vec::new() };
        // What is tied to it only by a label comes last, and only if it has not turned up under its owner by then.
        below.sort_by_key(|dependent| !snapshot.target_ids(dependent, Relation::OWNERS).contains(&id));
        let mut dependents = Vec::new();
        for dependent in &below {
            if self.seen.insert(Id::of(dependent.header())) {
                dependents.push(self.item(dependent, depth + 1));
            }
        }
        let findings =
            self.linter.judge_stored(object, snapshot, self.assessor.context.now).unwrap_or_default().findings;
        Item { dependents, findings, ..Item::in_batch(object, &mut self.assessor, self.linter) }
    }
}
