//! What lies directly under one object, and what else it is linked to.

use std::cell::OnceCell;

use super::id::Id;
use super::objects::{Snapshot, sort_key};
use super::resolve::Targets;
use crate::mapping::links::{self, KnownLink};
use crate::mapping::{KindSchema, Mappings};
use crate::model::custom::Custom;
use crate::model::header::Certainty;
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::Relation;
use crate::model::object::{Object, View};

/// A link, whose targets are looked up when they are first asked for.
#[derive(derive_more::Deref)]
pub(crate) struct Lead<'a> {
    #[deref]
    link: KnownLink<'a>,
    snapshot: &'a Snapshot,
    targets: OnceCell<Targets>,
}

impl Lead<'_> {
    pub fn targets(&self) -> &Targets {
        self.targets.get_or_init(|| self.snapshot.resolve(&self.link))
    }

    /// A port of the linked Service that `source` refers to, and that does not exist.
    pub fn missing_port(&self, source: &Custom) -> Option<u64> {
        self.row()?.missing_port(Custom::of(self.targets().found.first()?)?, source)
    }
}

/// They are unpacked once, however many rules ask.
pub(crate) struct Dependents<'a> {
    pub snapshot: &'a Snapshot,
    pub schema: KindSchema<'a>,
    mappings: &'a Mappings,
    owner: &'a Object,
    leads: Vec<Lead<'a>>,
    /// Those that are known, and whether there are others.
    unpacked: OnceCell<(Vec<Object>, bool)>,
    controlled: OnceCell<Vec<Object>>,
}

impl<'a> Dependents<'a> {
    pub fn new(snapshot: &'a Snapshot, mappings: &'a Mappings, owner: &'a Object) -> Self {
        let schema = snapshot.schema(owner, mappings);
        let lead = |link| Lead { link, snapshot, targets: OnceCell::new() };
        let leads = links::of(owner, schema).into_iter().map(lead).collect();
        Self { snapshot, schema, mappings, owner, leads, unpacked: OnceCell::new(), controlled: OnceCell::new() }
    }

    /// The links to what the object is judged by, beside its dependents.
    pub fn leads(&self) -> &[Lead<'a>] {
        &self.leads
    }

    fn unpacked(&self) -> &(Vec<Object>, bool) {
        self.unpacked.get_or_init(|| {
            let mut all = self.snapshot.sources(self.owner.header(), Relation::PARENTS);
            let count = all.len();
            all.retain(|object| object.header().observed.certainty == Certainty::Known);
            let mut has_unknown = all.len() < count;
            let owns_workloads = all.iter().any(|object| object.header().group_kind().is_workload());
            // The selector of a scale subresource leads to the pods of what is owned, where anything is.
            for lead in
                self.leads().iter().filter(|it| it.is_like_ownership() && (it.row().is_some() || !owns_workloads))
            {
                all.extend(lead.targets().found.iter().cloned());
                has_unknown |= lead.targets().has_unknown;
            }
            if all.len() > count {
                all.sort_by(|a, b| sort_key(a).cmp(&sort_key(b)));
                all.dedup_by_key(|object| Id::of(object.header()));
            }
            (all, has_unknown)
        })
    }

    /// What it owns, and what it manages as if it did.
    pub fn all(&self) -> &[Object] {
        &self.unpacked().0
    }

    /// Whether there is one that could not be read or followed. It is unknown, not absent.
    pub fn has_unknown(&self) -> bool {
        self.unpacked().1
    }

    /// Whether no dependent of this kind is missing from [`Dependents::all`].
    pub fn is_complete(&self, kind: Kind) -> bool {
        let header = self.owner.header();
        let is_covered = self.snapshot.covers(kind.group_kind(), &header.meta.namespace)
            || self.snapshot.coverage.covers_dependents(Id::of(header));
        is_covered && !self.has_unknown() && !self.may_run_elsewhere()
    }

    /// Whether it has no pods here because they run in other clusters, for which this one is the control plane.
    pub fn may_run_elsewhere(&self) -> bool {
        let header = self.owner.header();
        let is_built_in = header.group_kind().is_workload() || header.group_kind() == GroupKind::SERVICE;
        (is_built_in && self.snapshot.runs_no_pods()) || self.mappings.is_propagated(header)
    }

    /// The dependents that name the object as their controller, which are those that it counts.
    pub fn controlled(&self) -> impl Iterator<Item = &Object> {
        self.controlled.get_or_init(|| self.find_controlled()).iter()
    }

    fn find_controlled(&self) -> Vec<Object> {
        let owner = Id::of(self.owner.header());
        let is_controlled =
            |dependent: &&Object| self.snapshot.target_ids(dependent, Relation::CONTROLLER).contains(&owner);
        self.all().iter().filter(is_controlled).cloned().collect()
    }
}
