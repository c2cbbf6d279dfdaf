//! An EndpointSlice or an Endpoints object, reduced to the pods that it lists.

use borsh::{BorshDeserialize, BorshSerialize};
use compact_str::CompactString;
use serde::Serialize;

use super::header::Header;
use super::kind::{GroupKind, Kind};
use super::link::Reference;

const SERVICE_LABEL: &str = "kubernetes.io/service-name";
const MANAGER_LABEL: &str = "endpointslice.kubernetes.io/managed-by";
const SLICE_CONTROLLER: &str = "endpointslice-controller.k8s.io";

#[derive(Clone, Default, BorshSerialize, BorshDeserialize, derive_more::Deref)]
pub(crate) struct Endpoints {
    #[deref]
    pub header: Header,
    pub entries: Vec<Endpoint>,
}

/// One address.
#[derive(Clone, PartialEq, Serialize, BorshSerialize, BorshDeserialize)]
pub(crate) struct Endpoint {
    /// The name of the pod behind it, or nothing if there is none.
    #[serde(rename = "name")]
    pub pod: CompactString,
    #[serde(skip)]
    pub pod_uid: String,
    #[serde(rename = "ready")]
    pub is_ready: bool,
    /// The index of its subset, in an Endpoints object.
    #[serde(skip)]
    subset: u16,
    /// Its index in its list.
    #[serde(skip)]
    index: u16,
}

views! {
    /// An entry of a slice's `endpoints`, or of a subset's two lists.
    struct Address {
        conditions: AddressConditions,
        target_ref: TargetRef,
    }

    struct AddressConditions {
        /// Absent means ready.
        ready: Option<bool>,
    }

    struct TargetRef {
        kind: CompactString,
        name: CompactString,
        uid: String,
    }

    struct Subset {
        addresses: Vec<Address>,
        not_ready_addresses: Vec<Address>,
    }
}

impl Endpoint {
    pub(super) fn of_slice(addresses: Vec<Address>) -> Vec<Self> {
        Self::of_list(addresses, 0, None).collect()
    }

    pub(super) fn of_subsets(subsets: Vec<Subset>) -> Vec<Self> {
        let mut entries = Vec::new();
        for (index, subset) in (0..=u16::MAX).zip(subsets) {
            entries.extend(Self::of_list(subset.addresses, index, Some(true)));
            entries.extend(Self::of_list(subset.not_ready_addresses, index, Some(false)));
        }
        entries
    }

    fn of_list(addresses: Vec<Address>, subset: u16, is_ready: Option<bool>) -> impl Iterator<Item = Self> {
        (0..=u16::MAX).zip(addresses).map(move |(index, Address { conditions, target_ref })| {
            let pod = if target_ref.kind == "Pod" { target_ref } else { TargetRef::default() };
            let is_ready = is_ready.or(conditions.ready).unwrap_or(true);
            Self { pod: pod.name, pod_uid: pod.uid, is_ready, subset, index }
        })
    }
}

impl Endpoints {
    pub fn is_slice(&self) -> bool {
        self.group_kind() == Kind::EndpointSlice.group_kind()
    }

    /// Whether Kubernetes fills it from the selector of its Service, provided that there is one.
    pub fn is_kept_by_kubernetes(&self) -> bool {
        !self.is_slice() || self.label(MANAGER_LABEL) == Some(SLICE_CONTROLLER)
    }

    pub fn service(&self) -> Option<Reference<'_>> {
        let name = if self.is_slice() { self.label(SERVICE_LABEL)? } else { &self.meta.name };
        Some(Reference::by_name(GroupKind::SERVICE, &self.meta.namespace, name))
    }

    pub fn pod<'a>(&'a self, entry: &'a Endpoint) -> Option<Reference<'a>> {
        let by_name = Reference::by_name(Kind::Pod.group_kind(), &self.meta.namespace, &entry.pod);
        (!entry.pod.is_empty()).then_some(Reference { uid: &entry.pod_uid, ..by_name })
    }

    /// The field that holds all entries.
    pub fn list_path(&self) -> &'static str {
        if self.is_slice() { "endpoints" } else { "subsets" }
    }

    /// The field that says whether `entry` is ready.
    pub fn path(&self, entry: &Endpoint) -> String {
        let Endpoint { subset, index, .. } = entry;
        match (self.is_slice(), entry.is_ready) {
            (true, _) => format!("endpoints[{index}].conditions.ready"),
            (false, true) => format!("subsets[{subset}].addresses[{index}]"),
            (false, false) => format!("subsets[{subset}].notReadyAddresses[{index}]"),
        }
    }
}
