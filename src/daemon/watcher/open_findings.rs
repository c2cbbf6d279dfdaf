//! What the watcher knows, as of its last evaluation.

use std::sync::Arc;

use crate::lint::finding::Finding;
use crate::monitor::{Monitor, ObjectFindings};
use crate::protocol::admission::WatcherView;
use crate::snapshot::Namespaces;

#[derive(Default)]
pub(crate) struct OpenFindings {
    /// Sorted by uid.
    objects: Vec<Arc<ObjectFindings>>,
    namespaces: Namespaces,
    pub is_synced: bool,
}

impl OpenFindings {
    pub(super) fn of(monitor: &Monitor) -> Self {
        let mut objects = Vec::from_iter(monitor.reportable().filter(|open| open.uid().is_some()).cloned());
        objects.sort_unstable_by(|a, b| a.uid().cmp(&b.uid()));
        Self { objects, namespaces: monitor.snapshot().namespaces.clone(), is_synced: monitor.is_synced() }
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = &ObjectFindings> {
        self.objects.iter().map(Arc::as_ref)
    }
}

impl WatcherView for OpenFindings {
    fn findings(&self, uid: &str) -> Vec<Finding> {
        let Ok(position) = self.objects.binary_search_by_key(&Some(uid), |open| open.uid()) else { return Vec::new() };
        self.objects[position].findings.iter().map(|finding| Finding::clone(finding)).collect()
    }

    fn namespaces(&self) -> &Namespaces {
        &self.namespaces
    }
}
