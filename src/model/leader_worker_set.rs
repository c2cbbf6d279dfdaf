//! A LeaderWorkerSet. Its counters count groups of pods.

use super::apps::Desired;
use super::object::Resource;

pub(crate) type LeaderWorkerSet = Resource<LeaderWorkerSetSpec, LeaderWorkerSetStatus>;

views! {
    struct LeaderWorkerSetSpec {
        replicas: Desired,
        rollout_strategy: RolloutStrategy,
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
