//! The key under which an object is kept, and the keys of those that it depends on.

use crate::model::header::{Header, OwnerReference};
use crate::model::leader_worker_set::{NAME_LABEL, WORKER_INDEX_LABEL};
use crate::model::object::Object;
use crate::model::subject::Subject;
use crate::text::diff::hash;

pub(super) const NODE: &str = "Node";
const LEADER_WORKER_SET: &str = "LeaderWorkerSet";

/// What an [`Id`] is the hash of. Comparing two costs less than hashing one.
#[derive(PartialEq, Hash)]
pub(super) struct Key<'a> {
    kind: &'a str,
    name: &'a str,
    scope: &'a str,
}

impl<'a> Key<'a> {
    fn new(api_version: &str, kind: &'a str, namespace: &'a str, name: &'a str, uid: &'a str) -> Self {
        let scope = match kind {
            // Pods refer to these two by name alone. Longhorn has a custom kind called Node, too.
            NODE if api_version == "v1" => "",
            LEADER_WORKER_SET => namespace,
            _ if uid.is_empty() => namespace,
            _ => uid,
        };
        Self { kind, name, scope }
    }

    pub fn of(header: &'a Header) -> Self {
        Self::new(&header.api_version, &header.kind, &header.meta.namespace, &header.meta.name, &header.meta.uid)
    }

    pub fn of_owner(owner: &'a OwnerReference, dependent: &'a Header) -> Self {
        Self::new(&owner.api_version, &owner.kind, &dependent.meta.namespace, &owner.name, &owner.uid)
    }
}

/// Stands for an object. It can be worked out from the object and from any reference to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(u64);

impl Id {
    pub(super) const FIRST: Self = Self(0);
    pub(super) const LAST: Self = Self(u64::MAX);

    pub(super) fn new(api_version: &str, kind: &str, namespace: &str, name: &str, uid: &str) -> Self {
        Self(hash(Key::new(api_version, kind, namespace, name, uid)))
    }

    pub fn of(header: &Header) -> Self {
        Self(hash(Key::of(header)))
    }

    pub fn of_subject(subject: &Subject) -> Self {
        let (namespace, uid) = (subject.namespace.as_deref(), subject.uid.as_deref());
        Self::new(
            &subject.api_version,
            &subject.kind,
            namespace.unwrap_or_default(),
            &subject.name,
            uid.unwrap_or_default(),
        )
    }

    pub fn of_owner(owner: &OwnerReference, dependent: &Header) -> Self {
        Self(hash(Key::of_owner(owner, dependent)))
    }

    pub(super) fn of_node(name: &str) -> Self {
        Self::new("v1", NODE, "", name, "")
    }
}

/// The objects whose status sums this one up: its owners, and the LeaderWorkerSet of whose groups it is a part.
pub(crate) fn owners(object: &Object) -> impl Iterator<Item = Id> {
    let header = object.header();
    let declared = header.meta.owner_references.iter().map(|owner| Id::of_owner(owner, header));
    let set = leader_worker_set(header).map(|name| Id::new("", LEADER_WORKER_SET, &header.meta.namespace, name, ""));
    declared.chain(set)
}

/// Whether two versions of an object have the same [`owners`], at less cost than working those out.
pub(crate) fn has_same_owners(old: &Object, new: &Object) -> bool {
    let (old, new) = (old.header(), new.header());
    old.meta.owner_references == new.meta.owner_references
        && old.meta.namespace == new.meta.namespace
        && leader_worker_set(old) == leader_worker_set(new)
}

fn leader_worker_set(header: &Header) -> Option<&str> {
    let is_group_part = match header.kind.as_str() {
        "Pod" => header.label(WORKER_INDEX_LABEL) == Some("0"),
        kind => kind == "StatefulSet",
    };
    if is_group_part { header.label(NAME_LABEL) } else { None }
}
