//! A LeaderWorkerSet. Its counters count groups of pods.

use super::apps::Desired;
use super::object::Resource;

pub(crate) type LeaderWorkerSet = Resource<LeaderWorkerSetSpec, LeaderWorkerSetStatus>;

/// The label that the leader pods and the StatefulSets of a set carry, with its name.
pub(crate) const NAME_LABEL: &str = "leaderworkerset.sigs.k8s.io/name";
/// `0` on a leader pod.
pub(crate) const WORKER_INDEX_LABEL: &str = "leaderworkerset.sigs.k8s.io/worker-index";

views! {
    struct LeaderWorkerSetSpec {
        replicas: Desired,
        rollout_strategy: RolloutStrategy,
        leader_worker_template: GroupTemplate,
    }

    struct GroupTemplate {
        /// Pods in a group, the leader included.
        size: Desired,
    }

    struct RolloutStrategy {
        rolling_update_configuration: RollingUpdateConfiguration,
    }

    struct RollingUpdateConfiguration {
        partition: i32,
    }

    struct LeaderWorkerSetStatus {
        replicas: i32,
        ready_replicas: i32,
        updated_replicas: i32,
    }
}
