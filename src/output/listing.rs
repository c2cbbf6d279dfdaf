//! Assessed objects, as `get` shows them.

use serde::Serialize;

use crate::derive::custom::basis;
use crate::derive::custom::reading::Reading;
use crate::derive::pod::shown::{Shown, shown};
use crate::derive::tree::assessment::Assessment;
use crate::files::InputError;
use crate::lint::finding::Finding;
use crate::lint::linter::Linter;
use crate::model::custom::Custom;
use crate::model::link::Relation;
use crate::model::object::{Body, Object, View};
use crate::model::state::State;
use crate::model::time::Time;
use crate::snapshot::{Id, Snapshot};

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
    /// These two only in a tree.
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
    pub reading: Option<String>,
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
        assessment.dependents = Vec::new();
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
        let contract = linter.scene(snapshot, now).contract(object);
        let basis = Basis {
            reading: Custom::of(object).map(|custom| basis(&Reading::of(custom, contract))),
            owners: snapshot.targets(object, Relation::PARENTS).map(|owner| Id::of(owner.header())).collect(),
            deletion: object.header().meta.deletion_timestamp,
            now,
        };
        Self { basis: Some(basis), ..Self::of(object, linter.assess_among(object, snapshot, now), linter) }
    }

    pub fn id(&self) -> Id {
        Id::of_subject(&self.assessment.object)
    }

    pub fn owners(&self) -> &[Id] {
        self.basis.as_ref().map_or(&[], |basis| &basis.owners)
    }

    /// The line of a mapping, or the convention, that decided what a custom resource claims.
    pub fn decided_by(&self) -> Option<&str> {
        self.basis.as_ref()?.reading.as_deref()
    }

    /// The sentence on why, with the cause.
    pub fn why(&self) -> String {
        let Assessment { derived, cause, dependents_out_of_sight, .. } = &self.assessment;
        match cause {
            Some(cause) if cause.object.kind != "Node" || self.shown.is_none() => {
                format!("{}; {}", derived.message, cause.sentence())
            }
            _ if *dependents_out_of_sight => {
                format!("{} (by its own word: its dependents are not all in sight)", derived.message)
            }
            _ => derived.message.clone(),
        }
    }
}

#[derive(Default, Serialize)]
pub(crate) struct Listing {
    pub items: Vec<Item>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<InputError>,
}
