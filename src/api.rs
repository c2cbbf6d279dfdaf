//! What Rust programs call: objects in, findings or assessed trees out.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::fmt;
use std::time::SystemTime;

use crate::derive::tree::Assessor;
use crate::derive::tree::assessment::Assessment;
use crate::derive::{self, Derived};
use crate::lint::finding::Report;
use crate::lint::linter::{Input, Linter, Write};
use crate::mapping::KindSchema;
use crate::model::link::Relation;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::snapshot::history::History;
use crate::snapshot::{self, Id};

/// The objects of one moment, within which [`Linter::assess_in`] and [`Linter::check_in`] look at one. Collect it from
/// objects, or from references to them. An object that is not in it is not taken to be missing from the cluster.
#[derive(Default)]
pub struct Snapshot(snapshot::Snapshot);

impl Snapshot {
    /// Declares that it holds every dependent of its objects and all that they link to, so that one which is absent does not exist.
    #[must_use]
    pub fn complete(mut self) -> Self {
        self.0.coverage.is_total = true;
        self
    }
}

impl<Item: Borrow<Object>> FromIterator<Item> for Snapshot {
    fn from_iter<Objects: IntoIterator<Item = Item>>(objects: Objects) -> Self {
        let mut snapshot = Self::default();
        for object in objects {
            snapshot.0.insert(object.borrow());
        }
        snapshot
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}

/// A line for each confirmed finding, and for each rule that panicked.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for finding in &self.findings {
            writeln!(f, "{finding}")?;
        }
        for rule in &self.failed_rules {
            writeln!(f, "the rule {rule} panicked, which is a bug in statuslint")?;
        }
        Ok(())
    }
}

impl Report {
    /// An assertion for tests. Unconfirmed findings pass, unless [`Linter::with_grace`] confirms them.
    ///
    /// # Panics
    /// When there is a confirmed finding, or a rule has panicked and so checked nothing.
    #[track_caller]
    pub fn assert_clean(&self) {
        assert!(self.findings.is_empty() && self.failed_rules.is_empty(), "the report is not clean:\n{self}");
    }

    fn merge(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.unconfirmed.extend(other.unconfirmed);
        self.failed_rules.extend(other.failed_rules);
    }
}

impl Linter {
    /// [`derive`](crate::derive), with the mappings of the config.
    pub fn derive(&self, object: &Object) -> Derived {
        derive::own(object, KindSchema { mapping: self.config.mappings.find(object), definition: None })
    }

    /// Assesses objects as of `now`, each with everything under it. The result holds one tree for each object that is
    /// not under another, in input order. An object that is not among them is never taken to be missing from the cluster.
    pub fn assess(&self, objects: &[Object], now: SystemTime) -> Vec<Assessment> {
        let Snapshot(snapshot) = objects.iter().collect();
        let has_owner = |object: &Object| !snapshot.ids_of_targets_at_hand(object, Relation::PARENTS).is_empty();
        let mut numbered: Vec<_> = objects.iter().enumerate().collect();
        // Those with an owner come last, and only if no tree has taken them in, as in a circle of owners.
        numbered.sort_by_key(|(_, object)| has_owner(object));
        let mut trees = Vec::new();
        let mut covered = HashSet::new();
        let context = self.assess_context(&snapshot, Some(now.into()));
        let mut assessor = Assessor::new(context);
        for (index, object) in numbered {
            if !covered.contains(&Id::of(object.header())) {
                let tree = assessor.diagnose(object, &context.dependents(object));
                covered.extend(tree.all().into_iter().map(|below| Id::of_subject(&below.object)));
                trees.push((index, tree));
            }
        }
        trees.sort_by_key(|(index, _)| *index);
        trees.into_iter().map(|(_, tree)| tree).collect()
    }

    /// Assesses `object` as of `now`, with everything under it in `snapshot`. It need not be in there itself.
    pub fn assess_in(&self, snapshot: &Snapshot, object: &Object, now: SystemTime) -> Assessment {
        self.assess_among(object, &snapshot.0, Some(now.into()))
    }

    /// Judges a stored object as of `now`, against its dependents or its node in `snapshot` too.
    pub fn check_in(&self, snapshot: &Snapshot, object: &Object, now: SystemTime) -> Report {
        self.judge(Input::stored(object, Some(now.into())).among(&snapshot.0))
    }

    /// Judges a stored object as of `now`.
    pub fn check(&self, object: &Object, now: SystemTime) -> Report {
        self.judge(Input::stored(object, Some(now.into())))
    }

    /// Judges the status write that turns `old` into `new` at `now`, and reports only what it introduces.
    pub fn check_write(&self, old: &Object, new: &Object, now: SystemTime) -> Report {
        let now = Some(now.into());
        self.judge(Input::written(new, Write { old: Some(old), at: now }, None, now))
    }

    /// Judges the versions that one object went through, each with its writer and time, oldest first. It reports what
    /// holds of the last one, patterns such as a hot loop included.
    pub fn check_writes<'a>(&self, versions: impl IntoIterator<Item = (&'a Object, &'a str, SystemTime)>) -> Report {
        let mut history = History::default();
        let mut last: Option<(Object, Time)> = None;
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
        self.judge(Input { writer, history: Some(&history), ..Input::stored(&object, Some(now)) })
    }

    /// Judges stored objects as of `now`, each against the others too: owners against what they own, and pods against
    /// their nodes. An object that is not among them is never taken to be missing from the cluster.
    pub fn check_all(&self, objects: &[Object], now: SystemTime) -> Report {
        let snapshot = Snapshot::from_iter(objects);
        let mut all = Report::default();
        for object in objects {
            all.merge(self.check_in(&snapshot, object, now));
        }
        all.findings.sort_by_key(|finding| finding.class);
        all
    }
}
