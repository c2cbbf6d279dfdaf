//! What a snapshot holds in full. Only there is the absence of an object evidence.

use foldhash::HashSet;

use super::id::Id;
use crate::model::kind::GroupKind;
use crate::text::diff::hash;

#[derive(Clone, Default)]
pub(crate) struct Coverage {
    /// Hashes of a kind and a namespace, or of a kind and `None` for every namespace.
    listed: HashSet<u64>,
    /// Whether the user has said that nothing is missing.
    pub is_total: bool,
    /// The owners of which no dependent is missing, whatever its kind.
    owners: HashSet<Id>,
}

impl Coverage {
    /// Whether every object of `kind` in `namespace` is at hand. `None` asks for the whole cluster.
    pub fn covers(&self, kind: GroupKind<'_>, namespace: Option<&str>) -> bool {
        self.is_total || [None, namespace].iter().any(|scope| self.listed.contains(&hash((kind, scope))))
    }

    pub fn covers_dependents(&self, owner: Id) -> bool {
        self.owners.contains(&owner)
    }

    /// Returns whether that is a change.
    #[cfg(feature = "cli")]
    pub fn set(&mut self, kind: GroupKind<'_>, namespace: Option<&str>, is_covered: bool) -> bool {
        let scope = hash((kind, namespace));
        if is_covered { self.listed.insert(scope) } else { self.listed.remove(&scope) }
    }

    #[cfg(feature = "cli")]
    pub fn set_dependents(&mut self, owner: Id, is_covered: bool) {
        if is_covered {
            self.owners.insert(owner);
        } else {
            self.owners.remove(&owner);
        }
    }
}
