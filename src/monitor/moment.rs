//! A monitor that sees one moment: a scan, or saved objects. Nothing was watched, so timestamps alone tell ages.

use std::sync::Arc;

use super::intake::prune;
use super::state::Monitor;
use crate::derive::tree::assessment::Assessment;
use crate::lint::finding::Report;
use crate::lint::linter::{Case, Linter};
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::packed::Packed;
use crate::model::time::Time;
use crate::snapshot::{Id, Snapshot};

pub(crate) struct Moment(Monitor);

impl Moment {
    pub fn new(linter: Arc<Linter>, snapshot: Snapshot) -> Self {
        let mut monitor = Monitor::new(linter);
        monitor.snapshot = snapshot;
        Self(monitor)
    }

    /// An object as a moment keeps it. It needs no other object, and so can be made on any core.
    pub fn pack(mut object: Object, linter: &Linter) -> Packed {
        prune(&mut object, &linter.config.mappings);
        Packed::of(&object)
    }

    pub fn set_linter(&mut self, linter: Arc<Linter>) {
        self.0.linter = linter;
    }

    pub fn observe(&mut self, packed: &Packed) {
        self.0.snapshot.insert_packed(packed);
    }

    pub fn forget(&mut self, id: Id) {
        self.0.snapshot.remove(id);
    }

    pub fn snapshot(&self) -> &Snapshot {
        self.0.snapshot()
    }

    pub fn assess(&self, object: &Object, now: Option<Time>) -> Assessment {
        self.0.assess(object, now)
    }

    /// `None` for an object with nothing to judge: it has no status, and is owed none.
    pub fn judge(&self, object: &Object, now: Option<Time>) -> Option<Report> {
        let kind = object.known_kind().filter(|_| !object.is_unknown())?;
        if !object.header().has_status && kind != Kind::Custom {
            return None;
        }
        let report = self.0.linter.judge(Case::stored(object, now).among(self.snapshot()));
        (object.header().has_status || report != Report::default()).then_some(report)
    }
}
