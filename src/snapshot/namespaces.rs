//! The labels of the namespaces in sight.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use compact_str::CompactString;

use super::id::Id;
use crate::model::object::Object;
use crate::model::scalar::Scalar;

pub(crate) type Labels = BTreeMap<CompactString, Scalar>;

/// The id and labels of each namespace, by name. It is copied on write, so a clone is cheap and never changes.
#[derive(Clone, Default)]
pub(crate) struct Namespaces(Arc<HashMap<String, (Id, Arc<Labels>)>>);

impl Namespaces {
    pub fn is_one(object: &Object) -> bool {
        object.kind() == "Namespace" && object.header().group().is_empty()
    }

    /// `None` if the namespace is not in sight.
    pub fn labels(&self, name: &str) -> Option<Arc<Labels>> {
        self.0.get(name).map(|(_, labels)| labels.clone())
    }

    pub(super) fn insert(&mut self, namespace: &Object) {
        let header = namespace.header();
        let table = Arc::make_mut(&mut self.0);
        if namespace.is_unknown() {
            table.remove(namespace.name());
        } else {
            table.insert(namespace.name().to_owned(), (Id::of(header), Arc::new(header.meta.labels.clone())));
        }
    }

    #[cfg(feature = "cli")]
    pub(super) fn remove(&mut self, namespace: &Object) {
        let table = Arc::make_mut(&mut self.0);
        // After a gap, its successor of the same name comes into sight first.
        if table.get(namespace.name()).is_some_and(|(id, _)| *id == Id::of(namespace.header())) {
            table.remove(namespace.name());
        }
    }
}
