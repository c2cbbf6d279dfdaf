//! A Deployment's counters are sums over the statuses of its ReplicaSets: `calculateStatus` in pkg/controller/deployment.

use std::cmp::Ordering;

use super::{Discrepancy, counters_since};
use crate::derive::counters::Counter;
use crate::model::apps::{Deployment, ReplicaSet, ReplicaSetStatus};
use crate::model::kind::Kind;
use crate::model::object::View;
use crate::snapshot::Dependents;

/// The counters that lie on `side` of their sums.
pub(crate) fn discrepancies(deployment: &Deployment, dependents: &Dependents<'_>, side: Ordering) -> Vec<Discrepancy> {
    if deployment.observed_generation.is_none() && deployment.status.replicas == 0 {
        return Vec::new();
    }
    let sets: Vec<_> = dependents.controlled().filter_map(|object| Some((object, ReplicaSet::of(object)?))).collect();
    let sum =
        |read: fn(&ReplicaSetStatus) -> i32| sets.iter().map(|(_, set)| i64::from(read(&set.status))).sum::<i64>();
    let unseen = (i64::from(deployment.status.replicas) - sum(|it| it.replicas)).max(0);
    let slack = if dependents.is_complete(Kind::ReplicaSet) { 0 } else { unseen };
    let status = &deployment.status;
    [
        ("replicas", status.replicas, sum(|it| it.replicas)),
        ("readyReplicas", status.ready_replicas, sum(|it| it.ready_replicas)),
        ("availableReplicas", status.available_replicas, sum(|it| it.available_replicas)),
    ]
    .into_iter()
    .filter_map(|(name, value, sum)| {
        let (word, bound) = if side == Ordering::Greater { ("at most", sum + slack) } else { ("at least", sum) };
        (i64::from(value).cmp(&bound) == side).then(|| {
            // A ReplicaSet that has just been deleted would explain it, and leaves no timestamp.
            let may_be_gone = side == Ordering::Greater && i64::from(value) <= sum + unseen;
            let times = sets.iter().filter_map(|(object, _)| counters_since(object, dependents.snapshot));
            Discrepancy {
                counter: Counter { name, value },
                derived: if slack == 0 { bound.to_string() } else { format!("{word} {bound}") },
                evidence: format!("its ReplicaSets report {sum}"),
                since: times.max().filter(|_| !may_be_gone),
            }
        })
    })
    .collect()
}
