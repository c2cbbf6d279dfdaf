//! What a link leads to: objects that are found, absent or unknown.

use super::objects::{Snapshot, sort_key};
use crate::mapping::links::KnownLink;
use crate::model::header::Certainty;
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::{Reference, Relation, Selection, Target};
use crate::model::object::Object;

/// The targets of one link.
#[derive(Default)]
pub(crate) struct Targets {
    /// By kind and name.
    pub found: Vec<Object>,
    /// Whether there is known to be no other.
    pub is_complete: bool,
    /// Whether there is one that could not be read or followed.
    pub has_unknown: bool,
    /// Whether it is no evidence that there is none.
    is_optional: bool,
}

impl Targets {
    pub fn are_absent(&self) -> bool {
        self.is_complete && self.found.is_empty() && !self.is_optional
    }
}

impl Snapshot {
    pub fn resolve(&self, link: &KnownLink<'_>) -> Targets {
        let mut targets = match &link.target {
            Target::Named(reference) => self.resolve_name(*reference, link.row().is_some()),
            Target::Selected(selection) => self.select(selection),
            Target::Elsewhere => Targets::default(),
        };
        let count = targets.found.len();
        targets.found.retain(|object| object.header().observed.certainty == Certainty::Known);
        targets.is_optional = link.row().is_some_and(|row| row.optional);
        targets.has_unknown = targets.found.len() < count;
        targets.is_complete &= !targets.has_unknown;
        if link.relation == Relation::Manages && link.reference().is_none() {
            // Labels are handed down through templates. An operator's own pods are found by their owner reference.
            targets.found.retain(|object| !object.header().has_controller());
        }
        targets
    }

    fn resolve_name(&self, reference: Reference<'_>, is_mapped: bool) -> Targets {
        let by_name = Reference { uid: "", ..reference };
        let is_meant = |object: &Object| reference.uid.is_empty() || object.header().meta.uid.is_empty();
        let bearer = || self.find(by_name).or_else(|| self.find(by_name.in_cluster_scope())).filter(is_meant);
        let found = self.find(reference).or_else(bearer);
        // A file that is said to hold every dependent often lacks whole kinds of Kubernetes, such as accounts.
        let is_left_out = self.coverage.is_total && !is_mapped && !self.has_any(reference.kind);
        let is_complete = found.is_some() || (!is_left_out && self.covers(reference.kind, reference.namespace));
        Targets { found: Vec::from_iter(found), is_complete, ..Targets::default() }
    }

    pub fn select(&self, selection: &Selection<'_>) -> Targets {
        let Selection { kind, namespace, selector } = selection;
        let is_by_template = *kind == GroupKind::POD_TEMPLATE;
        let mut found = Vec::from_iter(self.labels.candidates(selection).into_iter().filter_map(|id| self.get(id)));
        found.retain(|object| is_by_template || selector.matches(object.header()));
        found.sort_by(|a, b| sort_key(a).cmp(&sort_key(b)));
        let covers = |kind: GroupKind<'_>| self.coverage.covers(kind, *namespace);
        let is_complete = if is_by_template {
            Kind::WITH_TEMPLATE.iter().all(|kind| covers(kind.group_kind()))
        } else {
            covers(*kind)
        };
        Targets { found, is_complete, ..Targets::default() }
    }

    pub fn covers(&self, kind: GroupKind<'_>, namespace: &str) -> bool {
        self.coverage.covers(kind, Some(namespace).filter(|namespace| !namespace.is_empty()))
    }

    fn has_any(&self, kind: GroupKind<'_>) -> bool {
        self.labels.samples(kind, None).next().is_some()
    }

    /// One object of `kind` for each set of labels in `namespace`.
    pub fn label_samples(
        &self,
        kind: GroupKind<'_>,
        namespace: Option<&str>,
    ) -> impl Iterator<Item = Object> + use<'_> {
        self.labels.samples(kind, namespace).filter_map(|id| self.get(id))
    }
}
