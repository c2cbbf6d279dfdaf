//! Many objects, packed, with the links between them.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

#[cfg(feature = "cli")]
use super::askers::Askers;
use super::census::Census;
use super::coverage::Coverage;
use super::graph::{Graph, walk};
use super::id::Id;
use super::labels::LabelIndex;
use super::namespaces::{Labels, Namespaces};
#[cfg(feature = "cli")]
use super::recent::Recent;
#[cfg(feature = "cli")]
use crate::mapping::links;
use crate::mapping::{KindSchema, Mappings};
use crate::model::definition::{DefinedVersion, Definition};
use crate::model::header::Header;
use crate::model::kind::GroupKind;
use crate::model::link::{Reference, Relation};
use crate::model::object::{Body, Object};
use crate::model::packed::Packed;
#[cfg(feature = "cli")]
use crate::model::{link::Selection, selector::Selector};
use crate::text::diff::hash;

/// Anyone who can create a pod can make up a kind for its owner.
const MAX_OWNING_KINDS: usize = 10_000;
/// Anyone who can create objects can make a chain of owners as long as they like, and each of them would walk it.
const MAX_ANCESTORS: usize = 64;
/// From this size on, an object's metadata is kept apart as well.
const LARGE_BYTES: usize = 4096;

fn is_workload(object: &Object) -> bool {
    object.header().group_kind().is_workload() && !object.is_unknown()
}

/// Keeps the objects of one kind together, even beside a kind of the same name in another group.
pub(super) fn sort_key(object: &Object) -> impl Ord {
    (object.kind(), object.header().group(), object.name(), object.namespace())
}

#[derive(Default)]
pub(crate) struct Snapshot {
    /// The maps with an entry for every object are trees. A hash table of that size is up to half empty, and is there
    /// twice while it grows.
    objects: BTreeMap<Id, Packed>,
    /// The large objects, cut down to their metadata. An owner that lists its dependents grows with their number, so
    /// unpacking it for each would cost their square.
    outlines: HashMap<Id, Packed>,
    #[cfg(feature = "cli")]
    recent: Recent,
    graph: Graph,
    pub(super) labels: LabelIndex,
    #[cfg(feature = "cli")]
    askers: Askers,
    pub coverage: Coverage,
    pub census: Census,
    /// The custom resources of which a workload has been seen to go.
    lost_workloads: HashSet<Id>,
    has_nodes: bool,
    /// Whether a pod or a ReplicaSet has been seen, so that there are controllers which make them.
    has_had_pods: bool,
    /// The CRDs, by a hash of the kind that each defines.
    definitions: HashMap<u64, Definition>,
    /// Hashes of the kinds of which some object has been seen to run a workload in this cluster.
    owning_kinds: HashSet<u64>,
    pub namespaces: Namespaces,
    /// The namespaces as a watcher beside it knows them. They go before its own, which a recording shows only in part.
    pub watched_namespaces: Namespaces,
    /// The objects with an ignore annotation.
    ignoring: HashSet<Id>,
}

/// Keeping objects.
impl Snapshot {
    /// From now on, spends some megabytes on having the objects that were last written at hand.
    #[cfg(feature = "cli")]
    pub fn keep_recent_unpacked(&mut self) {
        self.recent = Recent::enabled();
    }

    pub fn insert(&mut self, object: &Object) {
        let id = Id::of(object.header());
        self.replace(id, object, self.get(id).as_ref());
    }

    /// `old` is the version that is kept now.
    pub fn replace(&mut self, id: Id, object: &Object, old: Option<&Object>) {
        let packed = match self.sibling_pod(id, object) {
            Some(sibling) => Packed::beside(object, sibling),
            None => Packed::of(object),
        };
        self.objects.insert(id, packed);
        self.index(id, object, old);
    }

    /// For a pod, another dependent of its controller.
    fn sibling_pod(&self, id: Id, object: &Object) -> Option<&Packed> {
        let header = object.header();
        let owner = header.controller().filter(|_| matches!(object.body(), Body::Pod(_)))?;
        let owner = self.graph.resolve(Reference::to_owner(owner, &header.meta.namespace));
        self.objects.get(&self.source_ids(owner, Relation::CONTROLLER).find(|other| *other != id)?)
    }

    #[cfg(feature = "cli")]
    pub fn insert_packed(&mut self, packed: &Packed) {
        let object = packed.unpack();
        let id = Id::of(object.header());
        let old = self.get(id);
        self.objects.insert(id, packed.clone());
        self.index(id, &object, old.as_ref());
    }

    fn index(&mut self, id: Id, object: &Object, old: Option<&Object>) {
        let meta = &object.header().meta;
        let size = self.objects[&id].size();
        if size >= LARGE_BYTES {
            self.outlines.insert(id, Packed::of(&object.as_unknown()));
        } else {
            self.outlines.remove(&id);
        }
        #[cfg(feature = "cli")]
        self.recent.insert(id, object, size);
        self.graph.insert(id, object, old);
        self.labels.update(id, old, Some(object));
        self.census.update(id, old, Some(object));
        self.has_nodes |= object.is_node();
        self.has_had_pods |= matches!(object.body(), Body::Pod(_) | Body::ReplicaSet(_));
        if Namespaces::is_one(object) {
            self.namespaces.insert(object);
        }
        if meta.annotations.ignore.is_empty() {
            self.ignoring.remove(&id);
        } else {
            self.ignoring.insert(id);
        }
        if let Body::Definition(definition) = object.body() {
            self.definitions.insert(hash(definition.spec.group_kind()), definition.clone());
        }
        let has_new_owners = old.is_none_or(|old| old.header().meta.owner_references != meta.owner_references);
        if has_new_owners && is_workload(object) && self.owning_kinds.len() < MAX_OWNING_KINDS {
            self.owning_kinds.extend(meta.owner_references.iter().map(|owner| hash(owner.group_kind())));
        }
    }

    #[cfg(feature = "cli")]
    pub fn remove(&mut self, id: Id) -> Option<Object> {
        let old = self.get(id)?;
        self.objects.remove(&id);
        self.outlines.remove(&id);
        self.recent.remove(id);
        self.graph.remove(id, &old);
        self.labels.update(id, Some(&old), None);
        self.census.update(id, Some(&old), None);
        self.askers.set(id, []);
        self.coverage.set_dependents(id, false);
        self.lost_workloads.remove(&id);
        self.ignoring.remove(&id);
        if Namespaces::is_one(&old) {
            self.namespaces.remove(&old);
        }
        if let Body::Definition(definition) = old.body() {
            self.definitions.remove(&hash(definition.spec.group_kind()));
        }
        let is_of_custom_kind = |target: &Reference<'_>| is_workload(&old) && target.kind.group.contains('.');
        let owners = old.links().into_iter().filter(|link| Relation::OWNERS.contains(&link.relation));
        let owners =
            owners.filter_map(|link| link.reference()).filter(is_of_custom_kind).map(|owner| self.graph.resolve(owner));
        self.lost_workloads.extend(owners.filter(|owner| self.objects.contains_key(owner)));
        Some(old)
    }
}

/// Finding objects.
impl Snapshot {
    pub fn get(&self, id: Id) -> Option<Object> {
        #[cfg(feature = "cli")]
        if let Some(object) = self.recent.get(id) {
            return Some(object.clone());
        }
        self.objects.get(&id).map(Packed::unpack)
    }

    /// The object, for a caller that reads only its type and metadata. A large one comes without the rest.
    fn outline(&self, id: Id) -> Option<Object> {
        self.outlines.get(&id).map(Packed::unpack).or_else(|| self.get(id))
    }

    pub fn find(&self, reference: Reference<'_>) -> Option<Object> {
        self.get(self.graph.resolve(reference))
    }

    pub fn contains(&self, id: Id) -> bool {
        self.objects.contains_key(&id)
    }

    /// Whether `reference` names an object that is known not to exist. Otherwise it is found, or unknown.
    pub fn is_absent(&self, reference: Reference<'_>) -> bool {
        let namespace = Some(reference.namespace).filter(|namespace| !namespace.is_empty());
        // A file that holds any node is taken to hold them all.
        let is_covered =
            self.coverage.covers(reference.kind, namespace) || (self.has_nodes && reference.kind == GroupKind::NODE);
        is_covered && !self.contains(self.graph.resolve(reference))
    }

    pub fn node(&self, name: &str) -> Option<Object> {
        if self.has_nodes { self.find(Reference::by_name(GroupKind::NODE, "", name)) } else { None }
    }

    /// Every object, in no order.
    #[cfg(feature = "cli")]
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.objects.values().map(Packed::unpack)
    }

    #[cfg(feature = "cli")]
    pub fn size(&self, id: Id) -> Option<usize> {
        self.objects.get(&id).map(Packed::size)
    }

    #[cfg(feature = "cli")]
    pub fn packed(&self, id: Id) -> Option<Packed> {
        self.objects.get(&id).cloned()
    }

    pub fn has_ignore_annotations(&self) -> bool {
        !self.ignoring.is_empty()
    }

    pub fn namespace_labels(&self, name: &str) -> Option<Arc<Labels>> {
        self.watched_namespaces.labels(name).or_else(|| self.namespaces.labels(name))
    }

    /// What the CRD of an object declares for its version.
    pub fn definition(&self, header: &Header) -> Option<&DefinedVersion> {
        if self.definitions.is_empty() {
            return None;
        }
        let definition = self.definitions.get(&hash(header.group_kind()))?;
        definition.spec.versions.iter().find(|version| version.name == header.version())
    }

    pub fn schema<'a>(&'a self, object: &Object, mappings: &'a Mappings) -> KindSchema<'a> {
        KindSchema { mapping: mappings.find(object), definition: self.definition(object.header()) }
    }

    /// Whether it is of a control plane that has no nodes and makes no pods, as one for several clusters is.
    pub fn runs_no_pods(&self) -> bool {
        !self.has_nodes && !self.has_had_pods && !self.coverage.is_total && self.coverage.covers(GroupKind::NODE, None)
    }

    pub fn is_owning_kind(&self, header: &Header) -> bool {
        self.owning_kinds.contains(&hash(header.group_kind()))
    }

    /// Whether a workload of this custom resource has been seen to go.
    pub fn has_lost_workload(&self, owner: Id) -> bool {
        self.lost_workloads.contains(&owner)
    }
}

/// Following links. A link into another namespace is void, and is left out. Only `target_ids` and `source_ids` cannot
/// tell, since they unpack nothing: they are for deciding what to look at again.
impl Snapshot {
    /// The ids of what `object` links to, at hand or not.
    pub fn target_ids(&self, object: &Object, relations: &[Relation]) -> Vec<Id> {
        let links = object.links().into_iter().filter(|link| relations.contains(&link.relation));
        links.filter_map(|link| Some(self.graph.resolve(link.reference()?))).collect()
    }

    /// The objects at hand that `object` links to.
    pub fn targets(&self, object: &Object, relations: &[Relation]) -> impl Iterator<Item = Object> {
        let at_hand = self.target_ids(object, relations).into_iter().filter_map(|id| self.get(id));
        at_hand.filter(|target| target.header().is_in_reach_of(object.header()))
    }

    /// The ids of the [`Snapshot::targets`].
    pub fn ids_of_targets_at_hand(&self, object: &Object, relations: &[Relation]) -> Vec<Id> {
        let is_in_reach = |target: Object| target.header().is_in_reach_of(object.header());
        let mut ids = self.target_ids(object, relations);
        ids.retain(|id| self.outline(*id).is_some_and(is_in_reach));
        ids
    }

    /// The ids of the objects that link to `target`. One that does so twice comes twice.
    pub fn source_ids(&self, target: Id, relations: &[Relation]) -> impl Iterator<Item = Id> {
        self.graph.sources(target, relations)
    }

    /// The objects that link to `target`, by kind and name.
    pub fn sources(&self, target: &Header, relations: &[Relation]) -> Vec<Object> {
        let mut ids = Vec::from_iter(self.source_ids(Id::of(target), relations));
        ids.sort_unstable();
        ids.dedup();
        let mut sources: Vec<_> = ids.into_iter().filter_map(|id| self.get(id)).collect();
        sources.retain(|source| target.is_in_reach_of(source.header()));
        sources.sort_by(|a, b| sort_key(a).cmp(&sort_key(b)));
        sources
    }

    /// The [outlines](Snapshot::outline) of the owners of `object`, and of theirs in turn, nearest first. It need not be
    /// in the snapshot itself.
    pub fn ancestors(&self, object: &Object, relations: &[Relation]) -> impl Iterator<Item = Object> {
        let start = Id::of(object.header());
        let owners = move |id: Id| {
            let dependent = if id == start { Some(object.clone()) } else { self.outline(id) };
            dependent.map(|dependent| self.ids_of_targets_at_hand(&dependent, relations)).unwrap_or_default()
        };
        walk([start], owners).take(MAX_ANCESTORS).filter_map(|id| self.outline(id))
    }

    /// The ids of what links to one of `tops`, and to those in turn, nearest first.
    #[cfg(feature = "cli")]
    pub fn descendants(&self, tops: &[Id], relations: &[Relation]) -> impl Iterator<Item = Id> {
        let sources = |id: Id| {
            let has_sources = self.source_ids(id, relations).next().is_some();
            let target = if has_sources { self.get(id) } else { None };
            let sources = target.into_iter().flat_map(|target| self.sources(target.header(), relations));
            Vec::from_iter(sources.map(|source| Id::of(source.header())))
        };
        walk(tops.to_vec(), sources)
    }
}

/// Following links backwards from what an object is judged by, to tell what a change concerns.
#[cfg(feature = "cli")]
impl Snapshot {
    /// Notes what the object asks for. A pod's own links are in the graph already.
    pub fn note_links(&mut self, id: Id, object: &Object, mappings: &Mappings) {
        let has_own_links = matches!(object.body(), Body::Custom(_) | Body::Endpoints(_));
        if has_own_links || self.askers.contains(id) {
            let mut askers = std::mem::take(&mut self.askers);
            askers.set(id, links::of(object, self.schema(object, mappings)).iter().map(|link| &link.target));
            self.askers = askers;
        }
    }

    /// The ids of the objects that are judged by `object`: its owners, and at least those that link to it.
    pub fn concerned_by(&self, object: &Object) -> Vec<Id> {
        let mut ids = self.target_ids(object, Relation::UPWARD);
        ids.extend(self.askers.of(object));
        ids.extend(self.source_ids(Id::of(object.header()), &[Relation::Needs]));
        ids
    }

    pub fn ids_of(&self, kind: GroupKind<'_>) -> Vec<Id> {
        self.labels.candidates(&Selection { kind, namespace: None, selector: Selector::default() })
    }

    /// The ids of the objects that link to one of `kind`.
    pub fn linking_to(&self, kind: GroupKind<'_>) -> Vec<Id> {
        self.askers.of_kind(kind)
    }
}

#[cfg(test)]
#[cfg(feature = "cli")]
mod tests {
    use serde_json::json;

    use super::*;

    fn object(kind: &str, owner: &str, message: &str) -> Object {
        let owner =
            json!({"apiVersion": "example.com/v1", "kind": owner, "name": "a", "uid": owner, "controller": true});
        let metadata = json!({"name": "a", "namespace": "shop", "uid": kind, "ownerReferences": [owner]});
        let status = json!({"message": message});
        Object::from_resource(
            &json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": metadata, "status": status}),
        )
        .unwrap()
    }

    #[test]
    fn ancestors_follow_an_owner_as_it_grows_large_shrinks_and_goes() {
        let (mut snapshot, large) = (Snapshot::default(), "x".repeat(LARGE_BYTES));
        ["Left", "Right"].into_iter().for_each(|top| snapshot.insert(&object(top, "Absent", "")));
        let kinds_above = |snapshot: &Snapshot| {
            let dependent = object("Part", "Middle", "");
            Vec::from_iter(snapshot.ancestors(&dependent, Relation::PARENTS).map(|it| it.kind().to_owned()))
        };
        for (top, message) in [("Left", &*large), ("Right", ""), ("Left", &*large)] {
            snapshot.insert(&object("Middle", top, message));
            assert_eq!(kinds_above(&snapshot), ["Middle", top]);
        }
        snapshot.remove(Id::of(object("Middle", "Left", "").header()));
        assert!(kinds_above(&snapshot).is_empty());
    }
}
