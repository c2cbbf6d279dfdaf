//! Many objects, packed, and which of them depend on which.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::id::{Id, NODE, has_same_owners, owners};
use super::namespaces::{Labels, Namespaces};
use super::shelf::Shelf;
use crate::model::definition::{DefinedVersion, Definition};
use crate::model::header::{Header, group_of};
use crate::model::object::{Body, Object, View};
#[cfg(feature = "cli")]
use crate::model::packed::Packed;
use crate::model::pod::Pod;
use crate::text::diff::hash;

/// Anyone who can create a pod can make up a kind for its owner.
const MOST_OWNING_KINDS: usize = 10_000;

fn parents(object: &Object) -> impl Iterator<Item = Id> {
    owners(object).chain(node_name(object).map(Id::of_node))
}

fn node_name(object: &Object) -> Option<&str> {
    Pod::of(object).map(|pod| pod.spec.node_name.as_str()).filter(|name| !name.is_empty())
}

fn has_same_parents(old: &Object, new: &Object) -> bool {
    has_same_owners(old, new) && node_name(old) == node_name(new)
}

fn is_workload(object: &Object) -> bool {
    !matches!(object.body(), Body::Custom(_) | Body::Definition(_) | Body::Other(_))
}

#[cfg(feature = "cli")]
fn custom_owners(object: &Object) -> impl Iterator<Item = Id> {
    let header = object.header();
    let references = header.meta.owner_references.iter().filter(|owner| group_of(&owner.api_version).contains('.'));
    references.map(|owner| Id::of_owner(owner, header))
}

fn kind_key(group: &str, kind: &str) -> u64 {
    hash((group, kind))
}

#[derive(Default)]
pub(crate) struct Snapshot {
    objects: Shelf,
    /// Each parent, present or not, with each of its children.
    links: BTreeSet<(Id, Id)>,
    /// The kinds of which no object is missing. In a file, any may be.
    complete: BTreeSet<String>,
    is_all_complete: bool,
    /// Owners of which no dependent is missing, whatever its kind.
    complete_owners: HashSet<Id>,
    /// Owners of which a workload has gone.
    bereft_owners: HashSet<Id>,
    has_nodes: bool,
    definitions: HashMap<u64, Definition>,
    /// Kinds of which some object has been seen to run a workload in this cluster.
    owning_kinds: HashSet<u64>,
    namespaces: Namespaces,
    /// The objects with an ignore annotation.
    ignoring: HashSet<Id>,
}

impl Snapshot {
    pub fn insert(&mut self, object: &Object) {
        let id = Id::of(object.header());
        self.replace(id, object, self.get(id).as_ref());
    }

    /// `old` is the version that is kept now.
    pub fn replace(&mut self, id: Id, object: &Object, old: Option<&Object>) {
        self.objects.put(id, object);
        self.index(id, object, old);
    }

    #[cfg(feature = "cli")]
    pub fn insert_packed(&mut self, packed: &Packed) {
        let object = packed.unpack();
        let id = Id::of(object.header());
        let old = self.get(id);
        self.objects.put_packed(id, packed.clone());
        self.index(id, &object, old.as_ref());
    }

    /// Trades memory for time: objects are packed only once those that are not have reached this [size](Packed::size).
    #[cfg(feature = "cli")]
    pub fn keep_whole(&mut self, bytes: usize) {
        self.objects.room_for_whole = bytes;
    }

    fn index(&mut self, id: Id, object: &Object, old: Option<&Object>) {
        self.has_nodes |= object.is_node();
        if Namespaces::is_one(object) {
            self.namespaces.insert(object);
        }
        if object.header().meta.annotations.ignore.is_empty() {
            self.ignoring.remove(&id);
        } else {
            self.ignoring.insert(id);
        }
        if let Body::Definition(definition) = object.body() {
            self.definitions.insert(kind_key(&definition.spec.group, &definition.spec.names.kind), definition.clone());
        }
        if old.is_none_or(|old| !has_same_parents(old, object)) {
            self.unlink(id, old);
            self.links.extend(parents(object).map(|parent| (parent, id)));
            self.note_owning_kinds(object);
        }
    }

    fn note_owning_kinds(&mut self, object: &Object) {
        if is_workload(object) && self.owning_kinds.len() < MOST_OWNING_KINDS {
            let references = object.header().meta.owner_references.iter();
            self.owning_kinds.extend(references.map(|owner| kind_key(group_of(&owner.api_version), &owner.kind)));
        }
    }

    #[cfg(feature = "cli")]
    pub fn remove(&mut self, id: Id) -> Option<Object> {
        let old = self.objects.get(id);
        self.objects.remove(id);
        self.unlink(id, old.as_ref());
        self.complete_owners.remove(&id);
        self.bereft_owners.remove(&id);
        self.ignoring.remove(&id);
        if let Some(namespace) = old.as_ref().filter(|old| Namespaces::is_one(old)) {
            self.namespaces.remove(namespace);
        }
        let of_workload = old.iter().filter(|old| is_workload(old)).flat_map(custom_owners);
        self.bereft_owners.extend(of_workload.filter(|owner| self.objects.contains(*owner)));
        if let Some(Body::Definition(definition)) = old.as_ref().map(|old| old.body()) {
            self.definitions.remove(&kind_key(&definition.spec.group, &definition.spec.names.kind));
        }
        old
    }

    fn unlink(&mut self, id: Id, object: Option<&Object>) {
        for parent in object.into_iter().flat_map(parents) {
            self.links.remove(&(parent, id));
        }
    }

    pub fn get(&self, id: Id) -> Option<Object> {
        self.objects.get(id)
    }

    /// In no order.
    #[cfg(feature = "cli")]
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.objects.objects()
    }

    pub fn has_ignore_annotations(&self) -> bool {
        !self.ignoring.is_empty()
    }

    pub fn namespace_labels(&self, name: &str) -> Option<Arc<Labels>> {
        self.namespaces.labels(name)
    }

    /// From now on, keeps `shared` up to date with its namespaces.
    #[cfg(feature = "cli")]
    pub fn share_namespaces(&mut self, shared: &Namespaces) {
        self.namespaces.move_to(shared);
    }

    /// Everything under `id`, at any depth.
    #[cfg(feature = "cli")]
    pub fn descendants(&self, id: Id) -> HashSet<Id> {
        let (mut found, mut unvisited) = (HashSet::default(), vec![id]);
        while let Some(owner) = unvisited.pop() {
            unvisited.extend(self.children(owner).filter(|child| found.insert(*child)));
        }
        found
    }

    pub fn contains(&self, id: Id) -> bool {
        self.objects.contains(id)
    }

    #[cfg(feature = "cli")]
    pub fn size(&self, id: Id) -> Option<usize> {
        self.objects.size(id)
    }

    #[cfg(feature = "cli")]
    pub fn packed(&self, id: Id) -> Option<Packed> {
        self.objects.packed(id)
    }

    pub fn holds(&self, kind: &str, name: &str, uid: &str) -> bool {
        self.objects.contains(Id::new("", kind, "", name, uid))
    }

    /// What an owner owns, or the pods of a node.
    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        self.links.range((id, Id::FIRST)..=(id, Id::LAST)).map(|(_, child)| *child)
    }

    /// The children of `object`, by kind and name.
    pub fn dependents(&self, object: &Header) -> Vec<Object> {
        let mut all: Vec<_> = self.children(Id::of(object)).filter_map(|child| self.get(child)).collect();
        all.retain(|child| object.may_own(child.header()));
        all.sort_unstable_by(|a, b| (a.kind(), a.name()).cmp(&(b.kind(), b.name())));
        all
    }

    /// The owners of `object` that are at hand.
    pub fn owners(&self, object: &Object) -> impl Iterator<Item = Object> {
        owners(object).filter_map(|id| self.get(id)).filter(|owner| owner.header().may_own(object.header()))
    }

    pub fn node(&self, name: &str) -> Option<Object> {
        if self.has_nodes { self.get(Id::of_node(name)) } else { None }
    }

    /// Whether nodes are known, and this is not among them.
    pub fn lacks_node(&self, name: &str) -> bool {
        (self.has_nodes || self.complete.contains(NODE)) && !self.objects.contains(Id::of_node(name))
    }

    /// What the CRD of an object declares for its version.
    pub fn definition(&self, header: &Header) -> Option<&DefinedVersion> {
        if self.definitions.is_empty() {
            return None;
        }
        let definition = self.definitions.get(&kind_key(header.group(), &header.kind))?;
        definition.spec.versions.iter().find(|version| version.name == header.version())
    }

    pub fn is_owning_kind(&self, header: &Header) -> bool {
        self.owning_kinds.contains(&kind_key(header.group(), &header.kind))
    }

    /// Returns whether that is news.
    #[cfg(feature = "cli")]
    pub fn set_complete(&mut self, kind: &str, is_complete: bool) -> bool {
        if is_complete { self.complete.insert(kind.to_owned()) } else { self.complete.remove(kind) }
    }

    #[cfg(feature = "cli")]
    pub fn set_all_complete(&mut self) {
        self.is_all_complete = true;
    }

    pub fn is_complete(&self, kind: &str) -> bool {
        self.is_all_complete || self.complete.contains(kind)
    }

    #[cfg(feature = "cli")]
    pub fn set_owner_complete(&mut self, owner: Id, is_complete: bool) {
        if is_complete {
            self.complete_owners.insert(owner)
        } else {
            self.complete_owners.remove(&owner)
        };
    }

    /// Whether a workload of this custom resource has been seen to go.
    pub fn has_lost_workload(&self, owner: Id) -> bool {
        self.bereft_owners.contains(&owner)
    }

    pub fn is_owner_complete(&self, owner: Id) -> bool {
        self.complete_owners.contains(&owner)
    }
}
