//! The way back along the links that objects are judged by: who asks for an object, present or not.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::id::Id;
use super::labels::{Label, LabelSet};
use crate::model::kind::GroupKind;
use crate::model::link::{Reference, Selection, Target};
use crate::model::object::Object;

/// How far the askers of a label are counted to find the least asked label of a selector.
const MAX_COUNT: usize = 32;

/// A hash of something that a link asks for, and that an object answers to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Address(u64);

impl Address {
    /// A quick hash will do, since a collision only has an object judged once more.
    fn new(parts: impl Hash) -> Self {
        Self(FixedState::default().hash_one(parts))
    }

    fn of_name(Reference { kind, namespace, name, .. }: Reference<'_>) -> Self {
        Self::new((kind, namespace, name))
    }

    fn of_label(kind: GroupKind<'_>, namespace: Option<&str>, label: Option<Label<'_>>) -> Self {
        Self::new((kind, namespace, label))
    }

    /// No object answers to this one. It stands for whether the kind is fully listed.
    fn of_coverage(kind: GroupKind<'_>) -> Self {
        Self::new(kind)
    }
}

#[derive(Default)]
pub(super) struct Askers {
    by_address: BTreeSet<(Address, Id)>,
    addresses: HashMap<Id, Box<[Address]>>,
}

impl Askers {
    /// Replaces what `asker` asks for.
    pub fn set<'a>(&mut self, asker: Id, targets: impl IntoIterator<Item = &'a Target<'a>>) {
        for address in self.addresses.remove(&asker).unwrap_or_default() {
            self.by_address.remove(&(address, asker));
        }
        let mut addresses = BTreeSet::new();
        for target in targets {
            match target {
                Target::Named(named) => {
                    addresses.extend([Address::of_name(*named), Address::of_coverage(named.kind)]);
                    // A link does not tell whether the kind that it names has namespaces. That of a workload has.
                    if !named.kind.is_workload() {
                        addresses.insert(Address::of_name(named.in_cluster_scope()));
                    }
                }
                Target::Selected(selection) => {
                    addresses.extend([self.least_asked(selection), Address::of_coverage(selection.kind)]);
                }
                Target::Elsewhere => {}
            }
        }
        if !addresses.is_empty() {
            self.by_address.extend(addresses.iter().map(|address| (*address, asker)));
            self.addresses.insert(asker, addresses.into_iter().collect());
        }
    }

    /// Whatever a selector selects bears each of its labels, so one will do. With the least asked one, a pod's change
    /// concerns few Services, however many share a label.
    fn least_asked(&self, Selection { kind, namespace, selector }: &Selection<'_>) -> Address {
        let addresses = selector.equalities().map(|label| Address::of_label(*kind, *namespace, Some(label)));
        let least_asked = addresses.min_by_key(|address| self.at(*address).take(MAX_COUNT).count());
        least_asked.unwrap_or(Address::of_label(*kind, *namespace, None))
    }

    fn at(&self, address: Address) -> impl Iterator<Item = Id> + use<'_> {
        self.by_address.range((address, Id::FIRST)..).take_while(move |(at, _)| *at == address).map(|(_, id)| *id)
    }

    /// Every object that links to `object`, and some whose selectors only share a label with it.
    pub fn of(&self, object: &Object) -> Vec<Id> {
        if self.addresses.is_empty() {
            return Vec::new();
        }
        let mut askers = Vec::from_iter(self.at(Address::of_name(object.header().reference())));
        for set in LabelSet::all_of(object) {
            for namespace in [Some(set.namespace), None] {
                askers.extend(set.terms().flat_map(|label| self.at(Address::of_label(set.kind, namespace, label))));
            }
        }
        askers
    }

    pub fn of_kind(&self, kind: GroupKind<'_>) -> Vec<Id> {
        self.at(Address::of_coverage(kind)).collect()
    }

    pub fn contains(&self, id: Id) -> bool {
        self.addresses.contains_key(&id)
    }
}
