//! The kinds that are told apart.

#[cfg(feature = "cli")]
use super::TypeMeta;

/// A kind with its API group. The name alone is not enough: many projects have a `Cluster`, a `Job` or a `Node`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GroupKind<'a> {
    pub group: &'a str,
    pub kind: &'a str,
}

impl GroupKind<'static> {
    pub const NODE: Self = Self { group: "", kind: "Node" };
    pub const CLAIM: Self = Self { group: "", kind: "PersistentVolumeClaim" };
    pub const VOLUME: Self = Self { group: "", kind: "PersistentVolume" };
    pub const SERVICE: Self = Self { group: "", kind: "Service" };
    pub const NAMESPACE: Self = Self { group: "", kind: "Namespace" };
    pub const BUDGET: Self = Self { group: "policy", kind: "PodDisruptionBudget" };
    #[cfg(feature = "cli")]
    pub const AUTOSCALER: Self = Self { group: "autoscaling", kind: "HorizontalPodAutoscaler" };
    #[cfg(feature = "cli")]
    pub const INGRESS: Self = Self { group: "networking.k8s.io", kind: "Ingress" };
    pub const SERVICE_ACCOUNT: Self = Self { group: "", kind: "ServiceAccount" };
    /// No kind of object. Under it, each workload is found by the labels of the pods that it makes.
    pub const POD_TEMPLATE: Self = Self { group: "", kind: "pod template" };
    pub const STORAGE_CLASS: Self = Self { group: "storage.k8s.io", kind: "StorageClass" };
}

impl GroupKind<'_> {
    /// Whether objects of it are kept, to be judged or because others are judged by them. Secrets and ConfigMaps are not.
    pub fn is_kept(self) -> bool {
        Kind::of(self.group, self.kind).is_some() || [GroupKind::NODE, GroupKind::SERVICE_ACCOUNT].contains(&self)
    }

    pub fn is_workload(self) -> bool {
        Kind::of(self.group, self.kind).is_some_and(Kind::is_workload)
    }
}

/// The kinds that have rules of their own, and one that stands for all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Pod,
    Deployment,
    ReplicaSet,
    ReplicationController,
    StatefulSet,
    DaemonSet,
    Job,
    CronJob,
    LeaderWorkerSet,
    EndpointSlice,
    Endpoints,
    /// Any other kind that can have a status, built in or not.
    Custom,
}

impl Kind {
    /// The kinds with a status: pods first, then everything that a controller reports on.
    pub const ALL: &[Self] = &[
        Self::Pod,
        Self::Deployment,
        Self::ReplicaSet,
        Self::ReplicationController,
        Self::StatefulSet,
        Self::DaemonSet,
        Self::Job,
        Self::CronJob,
        Self::LeaderWorkerSet,
        Self::Custom,
    ];

    /// The kinds that people make pods with, and the ReplicaSets of other controllers.
    pub const WITH_TEMPLATE: &[Self] =
        &[Self::Deployment, Self::ReplicaSet, Self::StatefulSet, Self::DaemonSet, Self::Job, Self::CronJob];

    /// `None` for built-in kinds that are not judged, such as Node or ConfigMap.
    pub fn of(group: &str, kind: &str) -> Option<Self> {
        Some(match (group, kind) {
            ("", "Pod") => Self::Pod,
            ("", "ReplicationController") => Self::ReplicationController,
            ("apps", "Deployment") => Self::Deployment,
            ("apps", "ReplicaSet") => Self::ReplicaSet,
            ("apps", "StatefulSet") => Self::StatefulSet,
            ("apps", "DaemonSet") => Self::DaemonSet,
            ("batch", "Job") => Self::Job,
            ("batch", "CronJob") => Self::CronJob,
            ("leaderworkerset.x-k8s.io", "LeaderWorkerSet") => Self::LeaderWorkerSet,
            ("discovery.k8s.io", "EndpointSlice") => Self::EndpointSlice,
            ("", "Endpoints") => Self::Endpoints,
            ("", "PersistentVolumeClaim" | "PersistentVolume" | "Service" | "Namespace" | "ResourceQuota") => {
                Self::Custom
            }
            ("autoscaling", "HorizontalPodAutoscaler") | ("policy", "PodDisruptionBudget") => Self::Custom,
            // The status of a review or a token request is an answer to its sender, and may hold a credential.
            ("authentication.k8s.io" | "authorization.k8s.io", _)
            | ("apiextensions.k8s.io", "CustomResourceDefinition")
            | ("coordination.k8s.io", "Lease")
            | ("events.k8s.io", "Event") => return None,
            // The API server refuses a custom resource whose group has no dot.
            _ if group.contains('.') => Self::Custom,
            _ => return None,
        })
    }

    /// Whether it is a pod, or makes pods.
    pub fn is_workload(self) -> bool {
        !matches!(self, Self::EndpointSlice | Self::Endpoints | Self::Custom)
    }

    pub fn group_kind(self) -> GroupKind<'static> {
        let group = match self {
            Self::Pod | Self::ReplicationController | Self::Endpoints | Self::Custom => "",
            Self::EndpointSlice => "discovery.k8s.io",
            Self::Deployment | Self::ReplicaSet | Self::StatefulSet | Self::DaemonSet => "apps",
            Self::Job | Self::CronJob => "batch",
            Self::LeaderWorkerSet => "leaderworkerset.x-k8s.io",
        };
        GroupKind { group, kind: self.name() }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pod => "Pod",
            Self::Deployment => "Deployment",
            Self::ReplicaSet => "ReplicaSet",
            Self::ReplicationController => "ReplicationController",
            Self::StatefulSet => "StatefulSet",
            Self::DaemonSet => "DaemonSet",
            Self::Job => "Job",
            Self::CronJob => "CronJob",
            Self::LeaderWorkerSet => "LeaderWorkerSet",
            Self::EndpointSlice => "EndpointSlice",
            Self::Endpoints => "Endpoints",
            Self::Custom => "custom",
        }
    }
}

/// Whether the Kubernetes project defines the kinds of this API group.
pub(crate) fn is_kubernetes_group(group: &str) -> bool {
    !group.contains('.') || group.ends_with(".k8s.io")
}

/// A kind with rules of its own, under the names that the API and kubectl know it by. All are served as `v1`.
#[cfg(feature = "cli")]
pub(crate) struct Named {
    pub kind: Kind,
    pub group: &'static str,
    pub plural: &'static str,
    short: &'static str,
}

/// Owners come before what they own.
#[cfg(feature = "cli")]
pub(crate) static NAMED: [Named; 9] = [
    Named { kind: Kind::LeaderWorkerSet, group: "leaderworkerset.x-k8s.io", plural: "leaderworkersets", short: "lws" },
    Named { kind: Kind::Deployment, group: "apps", plural: "deployments", short: "deploy" },
    Named { kind: Kind::ReplicaSet, group: "apps", plural: "replicasets", short: "rs" },
    Named { kind: Kind::ReplicationController, group: "", plural: "replicationcontrollers", short: "rc" },
    Named { kind: Kind::StatefulSet, group: "apps", plural: "statefulsets", short: "sts" },
    Named { kind: Kind::DaemonSet, group: "apps", plural: "daemonsets", short: "ds" },
    Named { kind: Kind::CronJob, group: "batch", plural: "cronjobs", short: "cj" },
    Named { kind: Kind::Job, group: "batch", plural: "jobs", short: "job" },
    Named { kind: Kind::Pod, group: "", plural: "pods", short: "po" },
];

#[cfg(feature = "cli")]
impl Named {
    pub fn type_meta(&self) -> TypeMeta {
        TypeMeta::new(self.group, "v1", self.kind.name())
    }

    /// Whether `text` is its kind, plural or short name, with or without its group.
    pub fn answers_to(&self, text: &str) -> bool {
        let (name, group) = text.split_once('.').unwrap_or((text, self.group));
        let is_name = [self.kind.name(), self.plural, self.short].iter().any(|it| it.eq_ignore_ascii_case(name));
        is_name && group.strip_prefix("v1.").unwrap_or(group) == self.group
    }
}
