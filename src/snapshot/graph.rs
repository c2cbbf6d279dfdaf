//! The links between objects, indexed by their targets, and the one walk along them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use foldhash::{HashMap, HashSet};

use super::id::Id;
use crate::model::kind::Kind;
use crate::model::link::{Link, Reference, Relation};
use crate::model::object::Object;

/// One link. Its target need not be present. A pod has three or so, and padding would make each two fifths larger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(Rust, packed)]
struct Edge {
    target: Id,
    source: Id,
    relation: Relation,
}

/// Links are kept as they are declared and resolved when they are read, so the order in which objects come is of no
/// account.
#[derive(Default)]
pub(super) struct Graph {
    links: BTreeSet<Edge>,
    /// The object that bears each [name](Id::of_name).
    bearers: BTreeMap<Id, Id>,
    /// The reverse of `bearers`. Pods are left out, since they are many and no link in `links` names one.
    names: HashMap<Id, Id>,
}

impl Graph {
    /// `old` is the version of the object that was inserted before.
    pub fn insert(&mut self, id: Id, object: &Object, old: Option<&Object>) {
        let name = Id::of_name(object.header());
        if old.is_none() && name != id {
            self.bearers.insert(name, id);
            if object.known_kind() != Some(Kind::Pod) {
                self.names.insert(id, name);
            }
        }
        let links = object.links();
        if old.is_none_or(|old| old.links() != links) {
            old.into_iter().for_each(|old| self.unlink(id, old));
            self.links.extend(links.iter().filter_map(|link| edge(id, link)));
        }
    }

    #[cfg(feature = "cli")]
    pub fn remove(&mut self, id: Id, object: &Object) {
        self.unlink(id, object);
        self.names.remove(&id);
        // A successor may have taken the name already.
        let name = Id::of_name(object.header());
        if self.bearers.get(&name) == Some(&id) {
            self.bearers.remove(&name);
        }
    }

    fn unlink(&mut self, id: Id, object: &Object) {
        for edge in object.links().iter().filter_map(|link| edge(id, link)) {
            self.links.remove(&edge);
        }
    }

    /// The id under which the target of `reference` is kept, if it is.
    pub fn resolve(&self, reference: Reference<'_>) -> Id {
        let id = Id::of_reference(reference);
        if reference.uid.is_empty() { self.bearers.get(&id).copied().unwrap_or(id) } else { id }
    }

    /// The objects that link to `target` by one of `relations`. One that does so twice comes twice.
    pub fn sources(&self, target: Id, relations: &[Relation]) -> impl Iterator<Item = Id> {
        let links_to = |target: Id| {
            let first = Edge { target, source: Id::FIRST, relation: Relation::ControlledBy };
            self.links.range(first..).take_while(move |&&Edge { target: linked, .. }| linked == target)
        };
        let name = self.names.get(&target).filter(|name| self.bearers.get(name) == Some(&target));
        let links = links_to(target).chain(name.copied().into_iter().flat_map(links_to));
        links.filter(|edge| relations.contains(&edge.relation)).map(|edge| edge.source)
    }
}

fn edge(source: Id, link: &Link<'_>) -> Option<Edge> {
    Some(Edge { target: Id::of_reference(link.reference()?), source, relation: link.relation })
}

/// Everything that `neighbours` leads to from `starts`, nearest first. Each object comes once and none of `starts` does,
/// so a circle costs its size.
pub(crate) fn walk<Neighbours: IntoIterator<Item = Id>>(
    starts: impl IntoIterator<Item = Id>,
    mut neighbours: impl FnMut(Id) -> Neighbours,
) -> impl Iterator<Item = Id> {
    let mut unvisited = VecDeque::from_iter(starts);
    let mut seen: HashSet<Id> = unvisited.iter().copied().collect();
    let mut found = VecDeque::new();
    std::iter::from_fn(move || {
        while found.is_empty() {
            found.extend(neighbours(unvisited.pop_front()?).into_iter().filter(|id| seen.insert(*id)));
        }
        unvisited.extend(found.front().copied());
        found.pop_front()
    })
}
