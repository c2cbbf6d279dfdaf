//! The links that an object declares to others: its owners, its node, and what it needs.

use super::header::OwnerReference;
use super::kind::{GroupKind, Kind};
use super::leader_worker_set::{NAME_LABEL, WORKER_INDEX_LABEL};
use super::object::{Body, Object};

/// What the source of a link is to its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Relation {
    /// An owner reference with `controller` set. A controller counts these dependents.
    ControlledBy,
    /// Any other owner reference.
    OwnedBy,
    /// A label that makes it a part of the target, as of a LeaderWorkerSet's group.
    PartOf,
    /// A pod to its node.
    RunsOn,
    /// A pod to its volume claims, and a claim to its storage class.
    Needs,
}

impl Relation {
    pub const CONTROLLER: &[Self] = &[Self::ControlledBy];
    /// Owner references, which the garbage collector follows.
    pub const OWNERS: &[Self] = &[Self::ControlledBy, Self::OwnedBy];
    /// The links to the objects whose status sums up the source's.
    pub const PARENTS: &[Self] = &[Self::ControlledBy, Self::OwnedBy, Self::PartOf];
    /// The links to the objects under which a tree shows the source.
    #[cfg(feature = "cli")]
    pub const TREE: &[Self] = &[Self::ControlledBy, Self::OwnedBy, Self::PartOf, Self::RunsOn];
    #[cfg(feature = "cli")]
    pub const ALL: &[Self] = &[Self::ControlledBy, Self::OwnedBy, Self::PartOf, Self::RunsOn, Self::Needs];
}

/// Names an object. With a uid it means that very object, and without one whichever bears the name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Reference<'a> {
    pub kind: GroupKind<'a>,
    /// Empty for a cluster-scoped object.
    pub namespace: &'a str,
    pub name: &'a str,
    pub uid: &'a str,
}

impl<'a> Reference<'a> {
    pub fn by_name(kind: GroupKind<'a>, namespace: &'a str, name: &'a str) -> Self {
        Self { kind, namespace, name, uid: "" }
    }

    /// An owner lies in its dependent's `namespace`, or in none.
    pub fn to_owner(owner: &'a OwnerReference, namespace: &'a str) -> Self {
        let kind = owner.group_kind();
        Self {
            kind,
            namespace: if kind == GroupKind::NODE { "" } else { namespace },
            name: &owner.name,
            uid: &owner.uid,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Link<'a> {
    pub relation: Relation,
    pub target: Reference<'a>,
}

impl Object {
    /// Every link that the object declares, its owner references first.
    pub(crate) fn links(&self) -> Vec<Link<'_>> {
        let meta = &self.header().meta;
        let mut links = Vec::new();
        for owner in &meta.owner_references {
            let relation = if owner.controller { Relation::ControlledBy } else { Relation::OwnedBy };
            links.push(Link { relation, target: Reference::to_owner(owner, &meta.namespace) });
        }
        let mut add = |relation, kind, namespace, name: Option<_>| {
            let name = name.filter(|name: &&str| !name.is_empty());
            links.extend(name.map(|name| Link { relation, target: Reference::by_name(kind, namespace, name) }));
        };
        add(Relation::PartOf, Kind::LeaderWorkerSet.group_kind(), &meta.namespace, self.leader_worker_set());
        match self.body() {
            Body::Pod(pod) => {
                add(Relation::RunsOn, GroupKind::NODE, "", Some(&pod.spec.node_name));
                for source in pod.spec.volumes.iter().filter_map(|volume| volume.persistent_volume_claim.as_ref()) {
                    add(Relation::Needs, GroupKind::CLAIM, &meta.namespace, Some(&source.claim_name));
                }
            }
            Body::Custom(claim) if claim.group_kind() == GroupKind::CLAIM => {
                add(Relation::Needs, GroupKind::STORAGE_CLASS, "", claim.spec["storageClassName"].as_str());
            }
            _ => {}
        }
        links
    }

    /// The name of the LeaderWorkerSet of which this is a leader pod or a StatefulSet.
    fn leader_worker_set(&self) -> Option<&str> {
        let header = self.header();
        let is_part = match self.known_kind()? {
            Kind::Pod => header.label(WORKER_INDEX_LABEL) == Some("0"),
            kind => kind == Kind::StatefulSet,
        };
        if is_part { header.label(NAME_LABEL) } else { None }
    }
}
