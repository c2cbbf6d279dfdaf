//! What the watcher knows, as of its last round.

use std::collections::HashMap;
use std::sync::Arc;

use crate::finding::Finding;
use crate::tracker::{Standing, Tracker};

#[derive(Default)]
pub(crate) struct Board {
    by_uid: HashMap<String, Arc<Standing>>,
    pub is_synced: bool,
    pub is_dead: bool,
}

impl Board {
    pub(super) fn of(tracker: &Tracker) -> Self {
        let by_uid = tracker.standings().filter_map(|it| Some((it.object.uid.clone()?, it.clone()))).collect();
        Self { by_uid, is_synced: tracker.is_synced(), is_dead: false }
    }

    pub(super) fn of_dead_watcher() -> Self {
        Self { is_dead: true, ..Self::default() }
    }

    pub fn findings(&self, uid: &str) -> Vec<Finding> {
        self.by_uid.get(uid).map(|standing| standing.findings.clone()).unwrap_or_default()
    }

    pub(super) fn standings(&self) -> impl Iterator<Item = (&String, &Arc<Standing>)> {
        self.by_uid.iter()
    }
}
