//! The labels of the namespaces in sight.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};

use compact_str::CompactString;

use super::id::Id;
use crate::model::object::Object;
use crate::model::scalar::Scalar;

pub(crate) type Labels = BTreeMap<CompactString, Scalar>;
type Table = HashMap<String, (Id, Arc<Labels>)>;

/// Clones share one table, which is how the webhook learns what the watcher has seen.
#[derive(Clone, Default)]
pub(crate) struct Namespaces(Arc<RwLock<Table>>);

impl Namespaces {
    pub fn is_one(object: &Object) -> bool {
        object.kind() == "Namespace" && object.header().group().is_empty()
    }

    /// `None` if the namespace is not in sight.
    pub fn labels(&self, name: &str) -> Option<Arc<Labels>> {
        let table = self.0.read().unwrap_or_else(PoisonError::into_inner);
        table.get(name).map(|(_, labels)| labels.clone())
    }

    pub(super) fn insert(&self, namespace: &Object) {
        let header = namespace.header();
        if namespace.is_unknown() {
            self.table().remove(namespace.name());
        } else {
            self.table().insert(namespace.name().to_owned(), (Id::of(header), Arc::new(header.meta.labels.clone())));
        }
    }

    #[cfg(feature = "cli")]
    pub(super) fn remove(&self, namespace: &Object) {
        let mut table = self.table();
        // After a gap, its successor of the same name comes into sight first.
        if table.get(namespace.name()).is_some_and(|(id, _)| *id == Id::of(namespace.header())) {
            table.remove(namespace.name());
        }
    }

    /// Replaces the content of `shared`, and from now on writes there.
    #[cfg(feature = "cli")]
    pub(super) fn move_to(&mut self, shared: &Self) {
        if !Arc::ptr_eq(&self.0, &shared.0) {
            let own = std::mem::take(&mut *self.table());
            *shared.table() = own;
            *self = shared.clone();
        }
    }

    fn table(&self) -> RwLockWriteGuard<'_, Table> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Namespaces {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Namespaces").finish_non_exhaustive()
    }
}
