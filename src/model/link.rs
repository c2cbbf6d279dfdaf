//! Links between objects, and those that every object or a built-in kind declares. Mappings add others.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::header::OwnerReference;
use super::kind::{GroupKind, Kind};
use super::leader_worker_set::{NAME_LABEL, WORKER_INDEX_LABEL};
use super::object::{Body, Object};
use super::pod::Phase;
use super::selector::Selector;

/// What the source of a link is to its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, derive_more::Display)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Relation {
    /// An owner reference with `controller` set. A controller counts these dependents.
    #[serde(skip_deserializing)]
    #[display("is controlled by")]
    ControlledBy,
    /// Any other owner reference.
    #[serde(skip_deserializing)]
    #[display("is owned by")]
    OwnedBy,
    /// A label that makes it a part of the target, as of a LeaderWorkerSet's group.
    #[serde(skip_deserializing)]
    #[display("is a part of")]
    PartOf,
    /// A pod to its node.
    #[serde(skip_deserializing)]
    #[display("runs on")]
    RunsOn,
    /// A volume to the claim that it is kept for.
    #[serde(skip_deserializing)]
    #[display("is bound to")]
    BoundTo,
    /// It makes or applies the target, which counts for its state.
    #[display("manages")]
    Manages,
    /// It is not ready unless the target exists and is well.
    #[display("requires")]
    Requires,
    /// The target may explain why it is not well.
    #[display("needs")]
    Needs,
    /// It counts or serves the targets, and needs no single one.
    #[display("selects")]
    Selects,
}

impl Relation {
    pub(crate) const CONTROLLER: &[Self] = &[Self::ControlledBy];
    /// Owner references, which the garbage collector follows.
    pub(crate) const OWNERS: &[Self] = &[Self::ControlledBy, Self::OwnedBy];
    /// The links to the objects whose status sums up the source's.
    pub(crate) const PARENTS: &[Self] = &[Self::ControlledBy, Self::OwnedBy, Self::PartOf];
    /// The links to the objects under which a tree shows the source.
    #[cfg(feature = "cli")]
    pub(crate) const TREE: &[Self] = &[Self::ControlledBy, Self::OwnedBy, Self::PartOf, Self::RunsOn];
    /// The links to the objects that are judged by the source.
    #[cfg(feature = "cli")]
    pub(crate) const UPWARD: &[Self] = &[Self::ControlledBy, Self::OwnedBy, Self::PartOf, Self::BoundTo];
    /// The links to the objects that the source is judged by.
    pub(crate) const DOWNWARD: &[Self] = &[Self::Manages, Self::Requires, Self::Needs, Self::Selects];
    /// Those that [`Object::links`] gives.
    #[cfg(feature = "cli")]
    pub(crate) const BUILT_IN: &[Self] =
        &[Self::ControlledBy, Self::OwnedBy, Self::PartOf, Self::RunsOn, Self::BoundTo, Self::Needs];
}

/// Names an object. With a uid it means that very object, and without one whichever bears the name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Reference<'a> {
    pub kind: GroupKind<'a>,
    /// Empty for a cluster-scoped object. A reference that cannot tell has the namespace of its source.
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

    /// The same reference, should its kind be cluster-scoped.
    pub fn in_cluster_scope(self) -> Self {
        Self { namespace: "", ..self }
    }
}

/// `Service web`.
impl fmt::Display for Reference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.kind, self.name)
    }
}

/// The objects of one kind that bear some labels.
#[derive(Clone, PartialEq)]
pub(crate) struct Selection<'a> {
    /// [`GroupKind::POD_TEMPLATE`] stands for the workloads whose pods would bear them.
    pub kind: GroupKind<'a>,
    /// `None` for every namespace.
    pub namespace: Option<&'a str>,
    pub selector: Selector,
}

/// What a link leads to.
#[derive(Clone, PartialEq)]
pub(crate) enum Target<'a> {
    Named(Reference<'a>),
    Selected(Selection<'a>),
    /// Objects in another cluster.
    Elsewhere,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Link<'a> {
    pub relation: Relation,
    pub target: Target<'a>,
    /// The field that declares it.
    pub field: &'a str,
}

impl<'a> Link<'a> {
    pub fn named(relation: Relation, target: Reference<'a>, field: &'a str) -> Self {
        Self { relation, target: Target::Named(target), field }
    }

    pub fn leads_to_templates(&self) -> bool {
        matches!(&self.target, Target::Selected(selection) if selection.kind == GroupKind::POD_TEMPLATE)
    }

    pub fn reference(&self) -> Option<Reference<'a>> {
        if let Target::Named(reference) = self.target { Some(reference) } else { None }
    }
}

impl Object {
    /// The links that need no mapping, its owner references first. Each names one object.
    pub(crate) fn links(&self) -> Vec<Link<'_>> {
        let meta = &self.header().meta;
        let mut links = Vec::new();
        for owner in &meta.owner_references {
            let relation = if owner.controller { Relation::ControlledBy } else { Relation::OwnedBy };
            links.push(Link::named(relation, Reference::to_owner(owner, &meta.namespace), "metadata.ownerReferences"));
        }
        let mut add = |relation, kind, namespace, name: Option<_>, field| {
            let name = name.filter(|name: &&str| !name.is_empty());
            links.extend(name.map(|name| Link::named(relation, Reference::by_name(kind, namespace, name), field)));
        };
        let set = self.leader_worker_set();
        add(Relation::PartOf, Kind::LeaderWorkerSet.group_kind(), &meta.namespace, set, "metadata.labels");
        match self.body() {
            Body::Pod(pod) => {
                add(Relation::RunsOn, GroupKind::NODE, "", Some(&pod.spec.node_name), "spec.nodeName");
                for source in pod.spec.volumes.iter().filter_map(|volume| volume.persistent_volume_claim.as_ref()) {
                    add(Relation::Needs, GroupKind::CLAIM, &meta.namespace, Some(&source.claim_name), "spec.volumes");
                }
                // Once its token is mounted, a pod runs without its account.
                let account = (*pod.phase() == Phase::Pending).then_some(pod.spec.service_account_name.as_str());
                add(Relation::Needs, GroupKind::SERVICE_ACCOUNT, &meta.namespace, account, "spec.serviceAccountName");
            }
            Body::Custom(claim) if claim.group_kind() == GroupKind::CLAIM => {
                let class = claim.spec["storageClassName"].as_str();
                add(Relation::Needs, GroupKind::STORAGE_CLASS, "", class, "spec.storageClassName");
            }
            Body::Custom(volume) if volume.group_kind() == GroupKind::VOLUME => {
                let claim = &volume.spec["claimRef"];
                let namespace = claim["namespace"].as_str().unwrap_or_default();
                add(Relation::BoundTo, GroupKind::CLAIM, namespace, claim["name"].as_str(), "spec.claimRef");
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
