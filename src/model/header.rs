//! What objects of every kind share: identity, metadata, conditions and the observed generation.

use std::collections::BTreeMap;
use std::time::Duration;

use borsh::{BorshDeserialize, BorshSerialize};
use compact_str::CompactString;

use super::annotations::Annotations;
use super::condition::Conditions;
use super::kind::GroupKind;
use super::link::Reference;
use super::scalar::Scalar;
use super::time::Time;

#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Header {
    pub api_version: CompactString,
    pub kind: CompactString,
    pub meta: Meta,
    pub conditions: Conditions,
    pub observed_generation: Option<i64>,
    pub has_spec: bool,
    /// False for a manifest, which has no `status` key.
    pub has_status: bool,
    pub observed: Observed,
}

pub(crate) type Labels = BTreeMap<CompactString, Scalar>;

/// What is known of an object from having watched it, beside what it says.
#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Observed {
    pub certainty: Certainty,
    /// Who last wrote the status.
    pub writer: Option<String>,
    /// When the status last changed in more than timestamps and order.
    pub status_changed: Option<Time>,
    /// When a node, a Lease or an Event last showed that the cluster was alive.
    pub heartbeat: Option<Time>,
    /// Of an Event, the node that it is from, if any.
    pub reporting_node: CompactString,
    /// Of a node, whether it takes no new pods, as while it is drained.
    pub is_cordoned: bool,
}

/// How far the version at hand can be taken for the object as it is.
#[derive(Clone, Copy, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub(crate) enum Certainty {
    #[default]
    Known,
    /// It was so, but the source may not tell what became of it, so no owner is judged by it.
    Doubtful,
    /// It exists, but could not be read, or has changed in a way that the source did not tell.
    Unknown,
}

views! {
    struct Meta {
        name: CompactString,
        generate_name: CompactString,
        namespace: CompactString,
        uid: String,
        resource_version: Scalar,
        generation: Option<i64>,
        creation_timestamp: Option<Time>,
        deletion_timestamp: Option<Time>,
        deletion_grace_period_seconds: Option<i64>,
        finalizers: Vec<Scalar>,
        labels: Labels,
        annotations: Annotations,
        owner_references: Vec<OwnerReference>,
        managed_fields: Vec<ManagedFields>,
    }

    struct OwnerReference {
        api_version: CompactString,
        kind: CompactString,
        name: CompactString,
        uid: String,
        controller: bool,
    }

    struct ManagedFields {
        manager: CompactString,
        subresource: CompactString,
        time: Option<Time>,
    }
}

/// `apps` for `apps/v1`, and nothing for `v1`.
pub(crate) fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl OwnerReference {
    pub fn group_kind(&self) -> GroupKind<'_> {
        GroupKind { group: group_of(&self.api_version), kind: &self.kind }
    }
}

impl Header {
    pub fn group_kind(&self) -> GroupKind<'_> {
        GroupKind { group: self.group(), kind: &self.kind }
    }

    pub fn reference(&self) -> Reference<'_> {
        Reference {
            kind: self.group_kind(),
            namespace: &self.meta.namespace,
            name: &self.meta.name,
            uid: &self.meta.uid,
        }
    }

    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    pub fn version(&self) -> &str {
        self.api_version.rsplit('/').next().unwrap_or_default()
    }

    /// When anything but the status was last written, which is no earlier than the last edit of the spec.
    pub fn last_edit(&self) -> Option<Time> {
        self.meta
            .managed_fields
            .iter()
            .filter(|entry| entry.subresource != "status")
            .filter_map(|entry| entry.time)
            .max()
    }

    /// Whether field managers are recorded, and none of them has written through the status subresource.
    pub fn lacks_status_manager(&self) -> bool {
        !self.meta.managed_fields.is_empty() && self.status_managers().next().is_none()
    }

    pub fn is_deleting(&self) -> bool {
        self.meta.deletion_timestamp.is_some()
    }

    /// When its deletion was asked for. The `deletionTimestamp` is the end of the grace period.
    pub fn deletion_requested(&self) -> Option<Time> {
        let grace = self.meta.deletion_grace_period_seconds.and_then(|seconds| seconds.try_into().ok());
        Some(self.meta.deletion_timestamp?.minus(Duration::from_secs(grace.unwrap_or(0))))
    }

    /// Whether the spec is still the one that the object was created with.
    pub fn is_unedited(&self) -> bool {
        self.meta.generation == Some(1)
    }

    pub fn controller(&self) -> Option<&OwnerReference> {
        self.meta.owner_references.iter().find(|owner| owner.controller)
    }

    pub fn has_controller(&self) -> bool {
        self.controller().is_some()
    }

    /// Whether a link from `source` can reach this object. None reaches into another namespace.
    pub fn is_in_reach_of(&self, source: &Self) -> bool {
        let (own, theirs) = (&self.meta.namespace, &source.meta.namespace);
        own.is_empty() || theirs.is_empty() || own == theirs
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.meta.labels.get(key).map(|value| &**value)
    }

    /// The API server's resource versions rise with every write to one kind.
    pub fn revision(&self) -> Option<u64> {
        self.meta.resource_version.parse().ok()
    }

    fn status_managers(&self) -> impl Iterator<Item = &ManagedFields> {
        self.meta.managed_fields.iter().filter(|entry| entry.subresource == "status")
    }

    /// When the API server last stored a change to the status.
    pub fn status_written(&self) -> Option<Time> {
        self.status_managers().filter_map(|entry| entry.time).max()
    }

    /// The field manager that last changed the status. `old`, the version before, settles a tie within one second.
    #[cfg(feature = "cli")]
    pub fn last_status_manager(&self, old: Option<&Self>) -> Option<&str> {
        let written = self.status_written();
        let latest = || self.status_managers().filter(move |entry| entry.time == written);
        let is_new = |entry: &&ManagedFields| old.is_some_and(|old| !old.meta.managed_fields.contains(entry));
        sole_manager(latest()).or_else(|| sole_manager(latest().filter(is_new)))
    }

    #[cfg(feature = "cli")]
    pub fn has_several_status_managers(&self) -> bool {
        self.status_managers().next().is_some() && self.sole_status_manager().is_none()
    }

    /// The field manager of the status, if it has only one: with several, the last need not be the one at fault.
    pub fn sole_status_manager(&self) -> Option<&str> {
        sole_manager(self.status_managers())
    }
}

fn sole_manager<'a>(entries: impl Iterator<Item = &'a ManagedFields>) -> Option<&'a str> {
    let mut managers = entries.map(|entry| entry.manager.as_str());
    managers.next().filter(|first| !first.is_empty() && managers.all(|other| other == *first))
}
