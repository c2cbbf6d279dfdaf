//! A Pod.

use borsh::{BorshDeserialize, BorshSerialize};
use compact_str::CompactString;
use foldhash::HashMap;
use serde::Deserialize;

use super::container::{Container, ContainerSpec, ContainerStatus, RestartPolicy, Role, image_tag};
use super::object::Resource;
use super::scalar::Present;
use super::time::Time;

pub(crate) type Pod = Resource<PodSpec, PodStatus>;

pub(crate) const READY: &str = "Ready";
pub(crate) const CONTAINERS_READY: &str = "ContainersReady";
pub(crate) const INITIALIZED: &str = "Initialized";
pub(crate) const SCHEDULED: &str = "PodScheduled";
pub(crate) const SANDBOX_READY: &str = "PodReadyToStartContainers";
pub(crate) const DISRUPTION_TARGET: &str = "DisruptionTarget";

#[derive(
    Clone,
    Debug,
    Default,
    PartialEq,
    Deserialize,
    BorshSerialize,
    BorshDeserialize,
    serde::Serialize,
    derive_more::Display,
)]
#[serde(from = "CompactString")]
pub(crate) enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
    Unknown,
    #[default]
    #[display("absent")]
    Absent,
    Other(String),
}

impl Phase {
    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed)
    }

    pub fn is_live(&self) -> bool {
        matches!(self, Self::Pending | Self::Running)
    }

    /// The text as stored.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Pending => "Pending",
            Self::Running => "Running",
            Self::Succeeded => "Succeeded",
            Self::Failed => "Failed",
            Self::Unknown => "Unknown",
            Self::Absent => "",
            Self::Other(text) => text,
        }
    }
}

impl From<CompactString> for Phase {
    fn from(text: CompactString) -> Self {
        [Self::Pending, Self::Running, Self::Succeeded, Self::Failed, Self::Unknown, Self::Absent]
            .into_iter()
            .find(|phase| phase.as_str() == text)
            .unwrap_or_else(|| Self::Other(text.into()))
    }
}

views! {
    struct PodSpec {
        node_name: CompactString,
        service_account_name: CompactString,
        host_network: bool,
        restart_policy: RestartPolicy,
        init_containers: Vec<ContainerSpec>,
        containers: Vec<ContainerSpec>,
        ephemeral_containers: Vec<ContainerSpec>,
        readiness_gates: Vec<ReadinessGate>,
        scheduling_gates: Vec<SchedulingGate>,
        volumes: Vec<Volume>,
    }

    struct Volume {
        /// Read only to name the claim of an ephemeral volume.
        #[borsh(skip)]
        name: CompactString,
        #[borsh(skip)]
        ephemeral: Option<Present>,
        persistent_volume_claim: Option<ClaimSource>,
    }

    struct ClaimSource {
        claim_name: CompactString,
    }

    struct ReadinessGate {
        condition_type: String,
    }

    struct SchedulingGate {
        name: String,
    }

    struct PodStatus {
        phase: Phase,
        reason: String,
        message: String,
        qos_class: CompactString,
        /// Replaced by two conditions in 1.33.
        resize: Option<String>,
        start_time: Option<Time>,
        #[serde(rename = "podIP")]
        pod_ip: CompactString,
        #[serde(rename = "podIPs")]
        pod_ips: Vec<Address>,
        #[serde(rename = "hostIP")]
        host_ip: CompactString,
        #[serde(rename = "hostIPs")]
        host_ips: Vec<Address>,
        init_container_statuses: Vec<ContainerStatus>,
        container_statuses: Vec<ContainerStatus>,
        ephemeral_container_statuses: Vec<ContainerStatus>,
    }

    struct Address {
        ip: CompactString,
    }
}

/// One of a pod's three lists of statuses, with the spec list that it must follow.
pub(crate) struct StatusList<'a> {
    pub path: &'static str,
    pub declared: &'a [ContainerSpec],
    pub statuses: &'a [ContainerStatus],
}

impl Pod {
    /// Keeps only the volumes that have a claim. That of an ephemeral one is named after the pod and the volume.
    pub(super) fn keep_claims(&mut self) {
        for volume in self.spec.volumes.iter_mut().filter(|volume| volume.ephemeral.is_some()) {
            let claim_name = format!("{}-{}", self.header.meta.name, volume.name).into();
            volume.persistent_volume_claim = Some(ClaimSource { claim_name });
        }
        self.spec.volumes.retain(|volume| volume.persistent_volume_claim.is_some());
    }

    /// Whether a Service can reach it by this `targetPort`.
    pub fn has_port(&self, name: &str) -> bool {
        let containers = self.spec.containers.iter().chain(&self.spec.init_containers);
        containers.flat_map(|container| &container.ports).any(|port| port.name == name)
    }

    /// Matches statuses to the spec by name, once, so that no rule searches a list per container. It also drops the
    /// images and messages that explain nothing, since a watcher holds every pod of a cluster.
    pub fn link(&mut self) {
        for (declared, statuses) in [
            (&mut self.spec.init_containers, &mut self.status.init_container_statuses),
            (&mut self.spec.containers, &mut self.status.container_statuses),
            (&mut self.spec.ephemeral_containers, &mut self.status.ephemeral_container_statuses),
        ] {
            index_statuses(declared, statuses);
            statuses.iter_mut().for_each(ContainerStatus::trim_messages);
            for spec in declared {
                if let Some(tag) = spec.image.as_deref().and_then(image_tag) {
                    spec.tag = tag.into();
                }
                let waiting = spec.status_index.and_then(|index| statuses[index].state.waiting.as_mut());
                if let (Some(image), Some(waiting)) = (spec.image.take(), waiting) {
                    waiting.image = Some(image);
                }
            }
        }
    }

    pub fn phase(&self) -> &Phase {
        &self.status.phase
    }

    /// The API server's copy of a static pod.
    pub fn is_mirror(&self) -> bool {
        self.meta.annotations.mirror.is_some()
    }

    pub fn status_lists(&self) -> [StatusList<'_>; 3] {
        let Self { spec, status, .. } = self;
        let list = |path, declared, statuses| StatusList { path, declared, statuses };
        [
            list("status.initContainerStatuses", &spec.init_containers, &status.init_container_statuses),
            list("status.containerStatuses", &spec.containers, &status.container_statuses),
            list("status.ephemeralContainerStatuses", &spec.ephemeral_containers, &status.ephemeral_container_statuses),
        ]
    }

    /// Every declared container, in the order of the spec: init containers, apps, ephemeral ones.
    pub fn containers(&self) -> impl Iterator<Item = Container<'_>> {
        self.listed_with(Role::Init).chain(self.listed_with(Role::App)).chain(self.listed_with(Role::Ephemeral))
    }

    /// The list of the spec that holds the containers of `role`.
    fn listed_with(&self, role: Role) -> impl Iterator<Item = Container<'_>> {
        let Self { spec, status, .. } = self;
        let (declared, statuses) = match role {
            Role::Init | Role::Sidecar => (&spec.init_containers, &status.init_container_statuses),
            Role::App => (&spec.containers, &status.container_statuses),
            Role::Ephemeral => (&spec.ephemeral_containers, &status.ephemeral_container_statuses),
        };
        declared.iter().map(move |spec| Container {
            role: match role {
                Role::Init | Role::Sidecar if spec.is_sidecar() => Role::Sidecar,
                Role::Init | Role::Sidecar => Role::Init,
                other => other,
            },
            spec,
            status: spec.status_index.and_then(|index| statuses.get(index)),
        })
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = Container<'_>> {
        self.listed_with(role).filter(move |container| container.role == role)
    }

    pub fn apps(&self) -> impl Iterator<Item = Container<'_>> {
        self.with_role(Role::App)
    }

    /// Apps and sidecars.
    pub fn required(&self) -> impl Iterator<Item = Container<'_>> {
        self.containers().filter(Container::is_required)
    }

    pub(super) fn last_container_event(&self) -> Option<Time> {
        let statuses = self.status_lists().into_iter().flat_map(|list| list.statuses);
        let states = statuses.flat_map(|status| [&status.state, &status.last_state]);
        states.flat_map(|state| [state.started_at(), state.finished_at()]).max()?
    }
}

fn index_statuses(declared: &mut [ContainerSpec], statuses: &[ContainerStatus]) {
    let first: HashMap<_, _> = statuses.iter().enumerate().rev().map(|(index, status)| (&status.name, index)).collect();
    for spec in declared {
        spec.status_index = first.get(&spec.name).copied();
    }
}
