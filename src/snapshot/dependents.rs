//! What lies directly under one object.

use std::cell::OnceCell;

use super::id::{Id, Key};
use super::store::Snapshot;
use crate::model::header::{Certainty, Header};
use crate::model::object::Object;

/// They are unpacked once, however many rules ask.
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
            let mut all = self.snapshot.dependents(self.owner);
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
    pub fn is_complete(&self, kind: &str) -> bool {
        (self.snapshot.is_complete(kind) || self.snapshot.is_owner_complete(Id::of(self.owner))) && !self.has_unknown()
    }

    /// The dependents that name the object as their controller, which are those that it counts.
    pub fn controlled(&self) -> impl Iterator<Item = &Object> {
        self.controlled.get_or_init(|| self.find_controlled()).iter()
    }

    fn find_controlled(&self) -> Vec<Object> {
        let key = Key::of(self.owner);
        let is_controlled = |dependent: &&Object| {
            let header = dependent.header();
            header.meta.owner_references.iter().any(|owner| owner.controller && Key::of_owner(owner, header) == key)
        };
        self.all().iter().filter(is_controlled).cloned().collect()
    }
}
