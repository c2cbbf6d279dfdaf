//! A LeaderWorkerSet's Available condition and counters.

use crate::derive::counters::Counter;
use crate::derive::freshness::Freshness;
use crate::derive::replicas::leader_worker_tally;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, USUAL_GRACE};
use crate::lint::rules::conditions::EXCLUSIVE;
use crate::lint::rules::counters::{NEGATIVE, exceeds};
use crate::model::condition::Truth;
use crate::model::kind::Kind;
use crate::model::leader_worker_set::LeaderWorkerSet;

pub(crate) static AVAILABLE_MISMATCH: Rule = rule! {
    id: "lws-available-mismatch",
    class: Class::Contradiction,
    kinds: &[Kind::LeaderWorkerSet],
    grace: USUAL_GRACE,
    explained_by: &[&NEGATIVE, &EXCLUSIVE],
    check: Check::State(|cx| cx.judge(available_mismatch)),
    means: "Available is True with groups that are not ready, or False with all of them updated and ready.",
    matters: "Whatever waits on the condition sends traffic to a broken group, or waits for ever.",
    causes: "A writer that sets the condition and the counters separately.",
    action: "Make it True exactly when every wanted group is updated and ready.",
    silent: "A status that may describe an older spec. The grace period applies only to False, since surge groups \
             count as ready too.",
    upstream: "updateConditions in kubernetes-sigs/lws, pkg/controllers/leaderworkerset_controller.go.",
    links: &["https://github.com/kubernetes-sigs/lws/blob/v0.9.0/pkg/controllers/leaderworkerset_controller.go"],
};

fn available_mismatch(set: &LeaderWorkerSet, cx: &Context<'_>) -> Option<Hit> {
    let current = set.observed_generation.is_some().then(|| Freshness::of(set).is_current());
    if !cx.status_describes_spec(current) {
        return None;
    }
    let condition = set.conditions.get("Available")?;
    let tally = leader_worker_tally(set);
    let all_done = tally.is_rolled_out() && tally.is_fully_available() && tally.updated == tally.desired;
    let derived = match condition.status {
        Truth::True if !tally.is_fully_available() => Truth::False,
        Truth::False if all_done => Truth::True,
        _ => return None,
    };
    let why = format_args!("{} of {} groups are ready", tally.ready, tally.desired);
    Some(Hit::condition(condition, derived, why).without_grace_if(condition.is_true()))
}

pub(crate) static COUNTER_ORDER: Rule = rule! {
    id: "lws-counter-order",
    class: Class::Contradiction,
    kinds: &[Kind::LeaderWorkerSet],
    grace: USUAL_GRACE,
    explained_by: &[&NEGATIVE],
    check: Check::Status(|cx| cx.judge(counter_order)),
    means: "More groups are ready or updated than exist.",
    matters: "Autoscalers and rollout checks overrate the capacity.",
    causes: "A controller that has stalled, or leader pods that outlived their StatefulSet.",
    action: "Check the controller, and look for leader pods without an owner.",
    silent: "A short disagreement: replicas comes from the leader StatefulSet's status, the others from the pods.",
    upstream: "updateStatus in kubernetes-sigs/lws, pkg/controllers/leaderworkerset_controller.go.",
    links: &["https://github.com/kubernetes-sigs/lws/blob/v0.9.0/pkg/controllers/leaderworkerset_controller.go"],
};

fn counter_order(set: &LeaderWorkerSet, _: &Context<'_>) -> Vec<Hit> {
    let all = Counter { name: "replicas", value: set.status.replicas };
    let parts = [("readyReplicas", set.status.ready_replicas), ("updatedReplicas", set.status.updated_replicas)];
    parts.into_iter().filter_map(|(name, value)| exceeds(Counter { name, value }, all)).collect()
}
