//! What lies directly under one object.

use std::cell::OnceCell;

use super::id::Id;
use super::objects::Snapshot;
use crate::model::header::{Certainty, Header};
use crate::model::kind::Kind;
use crate::model::link::Relation;
use crate::model::object::Object;

/// The objects directly under one owner. They are unpacked once, however many rules ask.
pub(crate) struct Dependents<'a> {
    pub snapshot: &'a Snapshot,
    owner: &'a Header,
    /// Those that are known, and whether there are others.
    unpacked: OnceCell<(Vec<Object>, bool)>,
    controlled: OnceCell<Vec<Object>>,
}

impl<'a> Dependents<'a> {
    pub fn new(snapshot: &'a Snapshot, owner: &'a Header) -> Self {
        Self { snapshot, owner, unpacked: OnceCell::new(), controlled: OnceCell::new() }
    }

    fn unpacked(&self) -> &(Vec<Object>, bool) {
        self.unpacked.get_or_init(|| {
            let mut all = self.snapshot.sources(self.owner, Relation::PARENTS);
            let count = all.len();
            all.retain(|object| object.header().observed.certainty == Certainty::Known);
            let has_unknown = all.len() < count;
            (all, has_unknown)
        })
    }

    pub fn all(&self) -> &[Object] {
        &self.unpacked().0
    }

    /// Whether there is one that could not be read or followed. It is unknown, not absent.
    pub fn has_unknown(&self) -> bool {
        self.unpacked().1
    }

    /// Whether no dependent of this kind is missing from [`Dependents::all`].
    pub fn is_complete(&self, kind: Kind) -> bool {
        let coverage = &self.snapshot.coverage;
        let namespace = Some(self.owner.meta.namespace.as_str()).filter(|namespace| !namespace.is_empty());
        let is_covered =
            coverage.covers(kind.group_kind(), namespace) || coverage.covers_dependents(Id::of(self.owner));
        is_covered && !self.has_unknown()
    }

    /// The dependents that name the object as their controller, which are those that it counts.
    pub fn controlled(&self) -> impl Iterator<Item = &Object> {
        self.controlled.get_or_init(|| self.find_controlled()).iter()
    }

    fn find_controlled(&self) -> Vec<Object> {
        let owner = Id::of(self.owner);
        let is_controlled =
            |dependent: &&Object| self.snapshot.target_ids(dependent, Relation::CONTROLLER).contains(&owner);
        self.all().iter().filter(is_controlled).cloned().collect()
    }
}
