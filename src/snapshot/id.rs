//! The key under which an object is kept.

use crate::model::header::Header;
use crate::model::link::Reference;
use crate::model::subject::Subject;
use crate::text::diff::hash;

/// A hash that stands for an object. It can be worked out from the object, and from a reference that has its uid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(u64);

impl Id {
    pub(super) const FIRST: Self = Self(0);

    /// A uid settles the group and the namespace too. They are left out then, since an owner reference does not tell
    /// whether its owner has a namespace, and may name a group that the kind has since left.
    pub fn of_reference(reference: Reference<'_>) -> Self {
        let Reference { kind, namespace, name, uid } = reference;
        Self(if uid.is_empty() { hash((kind, namespace, name)) } else { hash((kind.kind, name, uid)) })
    }

    pub fn of(header: &Header) -> Self {
        Self::of_reference(header.reference())
    }

    pub fn of_subject(subject: &Subject) -> Self {
        Self::of_reference(Reference {
            kind: subject.group_kind(),
            namespace: subject.namespace.as_deref().unwrap_or_default(),
            name: &subject.name,
            uid: subject.uid.as_deref().unwrap_or_default(),
        })
    }

    /// What references by name alone to this object come to.
    pub(super) fn of_name(header: &Header) -> Self {
        Self::of_reference(Reference { uid: "", ..header.reference() })
    }
}
