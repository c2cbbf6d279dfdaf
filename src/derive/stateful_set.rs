//! StatefulSets. Follows `computeReplicaStatus` and `completeRollingUpdate` in pkg/controller/statefulset.

use super::Derived;
use super::replicas::{Tally, is_observed};
use crate::model::apps::{StatefulSet, StrategyType};

pub(crate) fn tally(set: &StatefulSet) -> Tally {
    let desired = set.spec.replicas.0;
    let strategy = &set.spec.update_strategy;
    Tally {
        noun: "pods",
        observed: is_observed(set),
        desired,
        created: set.status.replicas,
        ready: set.status.ready_replicas,
        available: set.status.available_replicas.unwrap_or(0),
        updated: set.status.updated_replicas,
        update_target: match strategy.name {
            StrategyType::OnDelete => 0,
            _ => desired.saturating_sub(strategy.rolling_update.partition),
        },
        min_ready_seconds: set.spec.min_ready_seconds,
    }
}

/// Whether every pod that exists is updated and ready, which no release promotes a revision without.
pub(crate) fn may_promote(set: &StatefulSet) -> bool {
    set.status.updated_replicas >= set.status.replicas && set.status.ready_replicas >= set.status.replicas
}

/// Whether every release would make `updateRevision` the current one in the write that holds these counters.
pub(crate) fn must_promote(set: &StatefulSet) -> bool {
    let rolling = set.spec.update_strategy.name == StrategyType::RollingUpdate;
    rolling && may_promote(set) && set.status.replicas == set.spec.replicas.0
}

pub(super) fn derive(set: &StatefulSet) -> Derived {
    tally(set).verdict(set, None)
}
