//! What Rust programs call: objects in, findings or assessed trees out.

use std::collections::HashSet;
use std::time::SystemTime;

use super::finding::Report;
use super::linter::{Case, Linter, Write};
use crate::derive::tree::assessment::Assessment;
use crate::derive::{self, Derived};
use crate::mapping::Contract;
use crate::model::link::Relation;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::snapshot::history::History;
use crate::snapshot::{Id, Snapshot};

fn snapshot_of(objects: &[Object]) -> Snapshot {
    let mut snapshot = Snapshot::default();
    objects.iter().for_each(|object| snapshot.insert(object));
    snapshot
}

impl Report {
    fn merge(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.unconfirmed.extend(other.unconfirmed);
        self.failed_rules.extend(other.failed_rules);
    }
}

impl Linter {
    /// [`derive`](crate::derive), with the mappings of the config.
    pub fn derive(&self, object: &Object) -> Derived {
        derive::own(object, Contract { mapping: self.config.mappings.find(object), definition: None })
    }

    /// Assesses objects as of `now`, each with everything under it. The result holds one tree for each object that is
    /// not under another, in input order. An object that is not among them is never taken to be missing from the cluster.
    pub fn assess(&self, objects: &[Object], now: SystemTime) -> Vec<Assessment> {
        let snapshot = snapshot_of(objects);
        let has_owner = |object: &Object| snapshot.targets(object, Relation::PARENTS).next().is_some();
        let mut numbered: Vec<_> = objects.iter().enumerate().collect();
        // Those with an owner come last, and only if no tree has taken them in, as in a circle of owners.
        numbered.sort_by_key(|(_, object)| has_owner(object));
        let (mut trees, mut covered) = (Vec::new(), HashSet::new());
        for (index, object) in numbered {
            if !covered.contains(&Id::of(object.header())) {
                let tree = self.assess_among(object, &snapshot, Some(now.into()));
                covered.extend(tree.all().into_iter().map(|it| Id::of_subject(&it.object)));
                trees.push((index, tree));
            }
        }
        trees.sort_by_key(|(index, _)| *index);
        trees.into_iter().map(|(_, tree)| tree).collect()
    }

    /// Judges a stored object as of `now`.
    pub fn check(&self, object: &Object, now: SystemTime) -> Report {
        self.judge(Case::stored(object, Some(now.into())))
    }

    /// Judges the status write that turns `old` into `new` at `now`, and reports only what it introduces.
    pub fn check_write(&self, old: &Object, new: &Object, now: SystemTime) -> Report {
        let now = Some(now.into());
        self.judge(Case::written(new, Write { old: Some(old), at: now }, None, now))
    }

    /// Judges the versions that one object went through, each with its writer and time, oldest first. It reports what
    /// holds of the last one, patterns such as a hot loop included.
    pub fn check_writes<'a>(&self, versions: impl IntoIterator<Item = (&'a Object, &'a str, SystemTime)>) -> Report {
        let (mut history, mut last) = (History::default(), None::<(Object, Time)>);
        for (object, writer, time) in versions {
            let mut object = object.clone();
            object.header_mut().observed.writer = Some(writer.to_owned());
            if let Some((old, _)) = last.as_ref().filter(|(old, _)| !old.has_same_status(&object)) {
                history.record(old, &object, Some(writer), time.into());
            }
            last = Some((object, time.into()));
        }
        let Some((object, now)) = last else { return Report::default() };
        let writer = object.header().observed.writer.as_deref();
        self.judge(Case { writer, history: Some(&history), ..Case::stored(&object, Some(now)) })
    }

    /// Judges stored objects as of `now`, each against the others too: owners against what they own, and pods against
    /// their nodes. An object that is not among them is never taken to be missing from the cluster.
    pub fn check_all(&self, objects: &[Object], now: SystemTime) -> Report {
        let (snapshot, mut all) = (snapshot_of(objects), Report::default());
        for object in objects {
            all.merge(self.judge(Case::stored(object, Some(now.into())).among(&snapshot)));
        }
        all.findings.sort_by_key(|finding| finding.class);
        all
    }
}
