//! The kinds that a test is about, and whether anything under them was in sight.

use std::collections::BTreeSet;

use crate::model::header::Header;
use crate::model::kind::{GroupKind, is_kubernetes_group};

#[derive(Default)]
pub(crate) struct TestedKinds {
    /// Those of which an object had a status, each by its group and name.
    reporting: BTreeSet<(String, String)>,
    /// Those that some object names as its owner.
    owning: BTreeSet<(String, String)>,
}

fn key(GroupKind { group, kind }: GroupKind<'_>) -> (String, String) {
    (group.to_owned(), kind.to_owned())
}

impl TestedKinds {
    /// Takes in one object of any kind.
    pub fn note(&mut self, object: &Header) {
        if object.has_status {
            self.reporting.insert(key(object.group_kind()));
        }
        let owners = object.meta.owner_references.iter().filter(|owner| !is_kubernetes_group(owner.group_kind().group));
        self.owning.extend(owners.map(|owner| key(owner.group_kind())));
    }

    pub fn has_status_in(&self, group: &str) -> bool {
        self.reporting.iter().any(|(own, _)| own == group)
    }

    /// A sentence on the kinds of the wanted groups that had no dependents.
    pub fn remark(&self, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
        let alone = self
            .reporting
            .difference(&self.owning)
            .filter(|(group, _)| !is_kubernetes_group(group) && is_wanted(group));
        let kinds = Vec::from_iter(alone.map(|(_, kind)| kind.as_str())).join(", ");
        (!kinds.is_empty()).then(|| {
            format!("no dependents of {kinds} were in sight, so no status of theirs was compared with what it owns")
        })
    }
}
