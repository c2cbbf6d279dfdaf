//! What a cluster held.

use crate::files::InputError;
use crate::model::link::Relation;
use crate::model::version::KubeVersion;
use crate::snapshot::{Id, Snapshot};

pub(in crate::commands) struct Survey {
    pub snapshot: Snapshot,
    /// Kind by kind in a fixed order, and within a kind in the API server's.
    pub chosen: Vec<Id>,
    pub errors: Vec<InputError>,
    pub version: KubeVersion,
    /// `namespace shop`, or `any namespace`.
    pub place: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Show { with_relatives: bool },
    Judge,
}

impl Survey {
    /// Adds everything under the chosen objects, a level at a time.
    pub(super) fn choose_dependents(&mut self) {
        let dependents = Vec::from_iter(self.snapshot.descendants(&self.chosen, Relation::TREE));
        self.chosen.extend(dependents);
    }
}
