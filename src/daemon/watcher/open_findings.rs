//! What the watcher knows, as of its last evaluation.

use std::collections::HashMap;
use std::sync::Arc;

use crate::lint::finding::Finding;
use crate::monitor::{Monitor, ObjectFindings};
use crate::protocol::admission::WatcherView;
use crate::snapshot::Namespaces;

#[derive(Default)]
pub(crate) struct OpenFindings {
    by_uid: HashMap<String, Arc<ObjectFindings>>,
    namespaces: Namespaces,
    pub is_synced: bool,
}

impl OpenFindings {
    pub(super) fn of(monitor: &Monitor) -> Self {
        let by_uid = monitor.reportable().filter_map(|open| Some((open.object.uid.clone()?, open.clone()))).collect();
        Self { by_uid, namespaces: monitor.snapshot().namespaces.clone(), is_synced: monitor.is_synced() }
    }

    pub(super) fn by_uid(&self) -> impl Iterator<Item = (&String, &Arc<ObjectFindings>)> {
        self.by_uid.iter()
    }
}

impl WatcherView for OpenFindings {
    fn findings(&self, uid: &str) -> Vec<Finding> {
        self.by_uid.get(uid).map(|open| open.findings.clone()).unwrap_or_default()
    }

    fn namespaces(&self) -> &Namespaces {
        &self.namespaces
    }
}
