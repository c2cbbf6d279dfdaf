//! Finds objects by their labels. The pods of one workload bear the same labels, so each set of them is indexed once.

use std::collections::BTreeSet;

use super::id::Id;
use crate::model::kind::GroupKind;
use crate::model::link::Selection;
use crate::model::object::Object;
use crate::text::diff::hash;

/// How far the sets with a label are counted to find the rarest label of a selector.
const MAX_COUNT: usize = 32;

/// A key and a value.
pub(super) type Label<'a> = (&'a str, &'a str);

/// The labels under which an object is found as one of some kind.
#[derive(PartialEq)]
pub(super) struct LabelSet<'a> {
    pub kind: GroupKind<'a>,
    pub namespace: &'a str,
    pub labels: Vec<Label<'a>>,
}

impl<'a> LabelSet<'a> {
    /// The object's own labels, and for a workload those of the pods that it makes.
    pub fn all_of(object: &'a Object) -> Vec<Self> {
        let header = object.header();
        let namespace = &header.meta.namespace;
        let own = header.meta.labels.iter().map(|(key, value)| (key.as_str(), &**value)).collect();
        let mut sets = vec![Self { kind: header.group_kind(), namespace, labels: own }];
        let labels = object.template_labels();
        if !labels.is_empty() {
            sets.push(Self { kind: GroupKind::POD_TEMPLATE, namespace, labels });
        }
        sets
    }

    /// Each of its labels, and `None`, which every object of its kind bears.
    pub fn terms(&self) -> impl Iterator<Item = Option<Label<'a>>> {
        self.labels.iter().copied().map(Some).chain([None])
    }

    fn key(&self) -> u64 {
        hash((self.kind, self.namespace, &self.labels))
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        let (namespace, set) = (hash(self.namespace), self.key());
        self.terms().map(move |label| Entry { term: hash((self.kind, label)), namespace, set })
    }
}

/// Says that a set of labels has one label. Each field is a hash.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// A kind and a label.
    term: u64,
    namespace: u64,
    set: u64,
}

#[derive(Default)]
pub(super) struct LabelIndex {
    entries: BTreeSet<Entry>,
    /// Each set, with each object that bears it.
    members: BTreeSet<(u64, Id)>,
}

impl LabelIndex {
    /// Moves an object from the labels of one version to those of another.
    pub fn update(&mut self, id: Id, old: Option<&Object>, new: Option<&Object>) {
        let [old, new] = [old, new].map(|version| version.map(LabelSet::all_of).unwrap_or_default());
        if old == new {
            return;
        }
        for set in &old {
            self.members.remove(&(set.key(), id));
            if self.members_of(set.key()).next().is_none() {
                for entry in set.entries() {
                    self.entries.remove(&entry);
                }
            }
        }
        for set in &new {
            if self.members_of(set.key()).next().is_none() {
                self.entries.extend(set.entries());
            }
            self.members.insert((set.key(), id));
        }
    }

    fn members_of(&self, set: u64) -> impl Iterator<Item = Id> {
        self.members.range((set, Id::FIRST)..).take_while(move |(of, _)| *of == set).map(|(_, id)| *id)
    }

    fn entries_of(&self, term: u64, namespace: Option<&str>) -> impl Iterator<Item = &Entry> + use<'_> {
        let (first, last) = namespace.map_or((u64::MIN, u64::MAX), |name| (hash(name), hash(name)));
        self.entries
            .range(Entry { term, namespace: first, set: u64::MIN }..=Entry { term, namespace: last, set: u64::MAX })
    }

    /// The objects that bear every label which the selector asks for. Its other terms are left to the caller.
    pub fn candidates(&self, selection: &Selection<'_>) -> Vec<Id> {
        let labels = selection.selector.equalities().map(Some).chain([None]);
        let terms = Vec::from_iter(labels.map(|label| hash((selection.kind, label))));
        let entries_of = |term: &u64| self.entries_of(*term, selection.namespace);
        let rarest = terms.iter().min_by_key(|term| entries_of(term).take(MAX_COUNT).count());
        let has_all =
            |entry: &&Entry| terms.iter().all(|term| self.entries.contains(&Entry { term: *term, ..**entry }));
        rarest.into_iter().flat_map(entries_of).filter(has_all).flat_map(|entry| self.members_of(entry.set)).collect()
    }

    /// One object of `kind` for each set of labels that there is.
    pub fn samples(&self, kind: GroupKind<'_>, namespace: Option<&str>) -> impl Iterator<Item = Id> + use<'_> {
        let entries = self.entries_of(hash((kind, None::<Label<'_>>)), namespace);
        entries.filter_map(|entry| self.members_of(entry.set).next())
    }
}
