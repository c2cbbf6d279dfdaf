//! What the watcher knows, as of its last evaluation.

use std::collections::HashMap;
use std::sync::Arc;

use crate::lint::finding::Finding;
use crate::monitor::{Monitor, ObjectFindings};
use crate::protocol::admission::WatcherView;
use crate::snapshot::Namespaces;
use crate::text::diff::hash;

#[derive(Default)]
pub(crate) struct OpenFindings {
    /// By a hash of the uid. The order is another each time, so that no object is always the last to get its write.
    objects: HashMap<u64, Arc<ObjectFindings>>,
    namespaces: Namespaces,
    pub is_synced: bool,
}

impl OpenFindings {
    pub(super) fn of(monitor: &Monitor) -> Self {
        let objects = monitor.reportable().filter_map(|open| Some((hash(open.uid()?), open.clone()))).collect();
        Self { objects, namespaces: monitor.snapshot().namespaces.clone(), is_synced: monitor.is_synced() }
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = &ObjectFindings> {
        self.objects.values().map(Arc::as_ref)
    }
}

impl WatcherView for OpenFindings {
    fn findings(&self, uid: &str) -> Vec<Finding> {
        let Some(open) = self.objects.get(&hash(uid)).filter(|open| open.uid() == Some(uid)) else { return Vec::new() };
        open.findings.iter().map(|finding| Finding::clone(finding)).collect()
    }

    fn namespaces(&self) -> &Namespaces {
        &self.namespaces
    }
}
