//! The input of one judgement.

use std::cell::OnceCell;

use crate::derive::tree::assessment::Assessment;
use crate::lint::rule::{Check, Rule};
use crate::model::kind::Kind;
use crate::model::link::Relation;
use crate::model::object::{Object, View};
use crate::model::pod::Pod;
use crate::model::time::Time;
use crate::snapshot::history::History;
use crate::snapshot::{Id, Namespaces, Snapshot};

/// What is to be judged, and what else is known of it.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub object: &'a Object,
    pub now: Option<Time>,
    /// Who is known to have written the status.
    pub writer: Option<&'a str>,
    /// For a write of the status, of which only what it introduces is reported.
    pub write: Option<Write<'a>>,
    pub snapshot: Option<&'a Snapshot>,
    pub history: Option<&'a History>,
    /// The labels of namespaces, for an object that is judged without a snapshot.
    pub namespaces: Option<&'a Namespaces>,
    /// Where to leave the object's assessment, should a rule need it.
    pub assessment: Option<&'a OnceCell<Assessment>>,
}

/// A write of the status: the version that it replaces, and its time.
#[derive(Clone, Copy)]
pub(crate) struct Write<'a> {
    pub old: Option<&'a Object>,
    /// Its time, where that is known apart from the object's `managedFields`.
    pub at: Option<Time>,
}

impl<'a> Input<'a> {
    /// An object as it is stored, alone.
    pub fn stored(object: &'a Object, now: Option<Time>) -> Self {
        let writer = object.header().sole_status_manager();
        Self { object, now, writer, write: None, snapshot: None, history: None, namespaces: None, assessment: None }
    }

    pub fn written(object: &'a Object, write: Write<'a>, writer: Option<&'a str>, now: Option<Time>) -> Self {
        Self {
            object,
            now,
            writer,
            write: Some(write),
            snapshot: None,
            history: None,
            namespaces: None,
            assessment: None,
        }
    }

    pub fn among(self, snapshot: &'a Snapshot) -> Self {
        Self { snapshot: Some(snapshot), ..self }
    }

    /// Whether it holds what `rule` goes by, so that the rule's silence means something.
    pub(super) fn feeds(&self, rule: &Rule) -> bool {
        match rule.check {
            Check::Status(_) | Check::State(_) | Check::Deleting(_) => true,
            Check::Step(_) => self.write.is_some_and(|write| write.old.is_some()),
            Check::Tree(_) => self.write.is_none() && self.has_relatives(),
            Check::History(_) => self.write.is_none() && self.history.is_some(),
        }
    }

    fn has_relatives(&self) -> bool {
        let Some(snapshot) = self.snapshot else { return false };
        match Pod::of(self.object) {
            Some(pod) => snapshot.node(&pod.spec.node_name).is_some(),
            None => {
                snapshot.coverage.covers(Kind::Pod.group_kind(), self.object.namespace())
                    || snapshot.source_ids(Id::of(self.object.header()), Relation::PARENTS).next().is_some()
            }
        }
    }
}
