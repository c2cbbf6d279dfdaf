//! Deployments, ReplicaSets, StatefulSets and DaemonSets.

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Deserialize;
use serde_json::Value;

use super::object::Resource;
use super::template::PodTemplate;

pub(crate) type Deployment = Resource<DeploymentSpec, DeploymentStatus>;
pub(crate) type ReplicaSet = Resource<ReplicaSetSpec, ReplicaSetStatus>;
pub(crate) type StatefulSet = Resource<StatefulSetSpec, StatefulSetStatus>;
pub(crate) type DaemonSet = Resource<DaemonSetSpec, DaemonSetStatus>;

/// `spec.replicas`, which defaults to 1.
#[derive(Clone, Copy, PartialEq, Deserialize, serde::Serialize, BorshSerialize, BorshDeserialize)]
pub(crate) struct Desired(pub i32);

impl Default for Desired {
    fn default() -> Self {
        Self(1)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, serde::Serialize, BorshSerialize, BorshDeserialize)]
pub(crate) enum StrategyType {
    #[default]
    RollingUpdate,
    OnDelete,
    #[serde(other)]
    Other,
}

/// `maxSurge` or `maxUnavailable`.
#[derive(Clone, Copy, PartialEq, Deserialize, serde::Serialize, BorshSerialize, BorshDeserialize)]
#[serde(try_from = "Value")]
pub(crate) enum Budget {
    Pods(i32),
    Percent(i32),
}

impl Default for Budget {
    fn default() -> Self {
        Self::Percent(25)
    }
}

impl TryFrom<Value> for Budget {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let pods = value.as_i64().and_then(|pods| pods.try_into().ok()).map(Self::Pods);
        let percent = || value.as_str()?.strip_suffix('%')?.parse().ok().map(Self::Percent);
        pods.or_else(percent).ok_or("expected a whole number or a percentage")
    }
}

views! {
    struct Strategy {
        #[serde(rename = "type")]
        name: StrategyType,
        rolling_update: RollingUpdate,
    }

    struct RollingUpdate {
        max_surge: Budget,
        max_unavailable: Budget,
        partition: i32,
    }

    struct DeploymentSpec {
        replicas: Desired,
        min_ready_seconds: i32,
        paused: bool,
        progress_deadline_seconds: Option<i32>,
        strategy: Strategy,
        #[serde(skip_serializing)]
        template: PodTemplate,
    }

    struct DeploymentStatus {
        replicas: i32,
        updated_replicas: i32,
        ready_replicas: i32,
        available_replicas: i32,
        unavailable_replicas: i32,
        terminating_replicas: i32,
        collision_count: Option<i32>,
    }

    struct ReplicaSetSpec {
        replicas: Desired,
        min_ready_seconds: i32,
        #[serde(skip_serializing)]
        template: PodTemplate,
    }

    struct ReplicaSetStatus {
        replicas: i32,
        fully_labeled_replicas: i32,
        ready_replicas: i32,
        available_replicas: i32,
        terminating_replicas: i32,
    }

    struct StatefulSetSpec {
        replicas: Desired,
        min_ready_seconds: i32,
        pod_management_policy: String,
        update_strategy: Strategy,
        #[serde(skip_serializing)]
        template: PodTemplate,
    }

    struct StatefulSetStatus {
        replicas: i32,
        ready_replicas: i32,
        /// Written even when zero, by every release that has it.
        available_replicas: Option<i32>,
        current_replicas: i32,
        updated_replicas: i32,
        current_revision: String,
        update_revision: String,
        collision_count: Option<i32>,
    }

    struct DaemonSetSpec {
        min_ready_seconds: i32,
        update_strategy: Strategy,
        #[serde(skip_serializing)]
        template: PodTemplate,
    }

    struct DaemonSetStatus {
        desired_number_scheduled: i32,
        current_number_scheduled: i32,
        updated_number_scheduled: i32,
        number_ready: i32,
        number_available: i32,
        number_unavailable: i32,
        number_misscheduled: i32,
        collision_count: Option<i32>,
    }
}
