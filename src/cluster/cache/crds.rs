//! The custom kinds that the cluster's CRDs define.

use std::collections::BTreeMap;

use crate::cluster::discovery::crd::{self, CustomKind};
use crate::cluster::objects::list_watch::Event;
use crate::cluster::resource::Resource;

#[derive(Default)]
pub(crate) struct Crds {
    /// By the CRD's name.
    kinds: BTreeMap<String, CustomKind>,
    /// What the list under way has held so far.
    listed: BTreeMap<String, CustomKind>,
    has_listed: bool,
    has_failed: bool,
}

impl Crds {
    pub fn refused() -> Self {
        Self { has_failed: true, ..Self::default() }
    }

    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::ListStarted => self.listed.clear(),
            Event::Listed(json) => store(&mut self.listed, json.get()),
            Event::ListFinished => {
                self.kinds = std::mem::take(&mut self.listed);
                self.has_listed = true;
            }
            Event::Synced => {}
            Event::Changed(json) => store(&mut self.kinds, json.get()),
            Event::Deleted(json) => drop(self.kinds.remove(&crd::read(json.get()).0)),
            Event::Interrupted { .. } => self.has_failed = true,
        }
    }

    /// Whether the first attempt to read them is still under way.
    pub fn are_awaited(&self) -> bool {
        !self.has_listed && !self.has_failed
    }

    pub fn are_known(&self) -> bool {
        self.has_listed
    }

    /// Whether the CRD of `resource` is known, and leaves no room for a status.
    pub fn rules_out_status(&self, resource: &Resource) -> bool {
        self.kinds.get(&resource.to_string()).is_some_and(|kind| !kind.has_status)
    }

    /// None unless they are known.
    pub fn kinds(&self) -> impl Iterator<Item = &CustomKind> {
        self.has_listed.then_some(&self.kinds).into_iter().flat_map(BTreeMap::values)
    }
}

fn store(kinds: &mut BTreeMap<String, CustomKind>, json: &str) {
    match crd::read(json) {
        (name, Some(kind)) => kinds.insert(name, kind),
        (name, None) => kinds.remove(&name),
    };
}
