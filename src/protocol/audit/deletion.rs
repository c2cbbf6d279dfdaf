//! What an audit event says of a deletion: its options, and the objects of a deleted collection.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::model::header::Meta;
use crate::model::pod::Phase;
use crate::model::views;

views! {
    /// The body of a delete request. An Eviction holds one under `deleteOptions`.
    struct DeleteOptions {
        dry_run: Vec<String>,
        grace_period_seconds: Option<i64>,
        propagation_policy: String,
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Eviction {
    delete_options: DeleteOptions,
}

impl DeleteOptions {
    /// The options of a request, which may stand in its body or in its query.
    pub(super) fn of(query: &str, body: Option<&RawValue>) -> Self {
        let mut options = body.map_or_else(Self::default, |body| match serde_json::from_str::<Eviction>(body.get()) {
            Ok(eviction) => eviction.delete_options,
            Err(_) => serde_json::from_str(body.get()).unwrap_or_default(),
        });
        for (name, value) in query.split('&').filter_map(|parameter| parameter.split_once('=')) {
            match name {
                "dryRun" => options.dry_run.push(value.to_owned()),
                "gracePeriodSeconds" => options.grace_period_seconds = value.parse().ok(),
                "propagationPolicy" => value.clone_into(&mut options.propagation_policy),
                _ => {}
            }
        }
        options
    }

    pub(super) fn is_dry_run(&self) -> bool {
        !self.dry_run.is_empty()
    }
}

/// One object of a deleted collection.
#[derive(Clone, borsh::BorshSerialize, borsh::BorshDeserialize)]
pub(super) struct Removal {
    pub name: String,
    pub uid: String,
    /// False if it stays for a while, because of a finalizer or a pod's grace period.
    pub is_gone: bool,
}

/// The response to a `deletecollection`, which lists the objects as they were before.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CollectionEvent {
    response_object: Collection,
}

#[derive(Deserialize)]
struct Collection {
    #[serde(default)]
    kind: String,
    items: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    metadata: Meta,
    #[serde(default)]
    spec: serde_json::Value,
    #[serde(default)]
    status: serde_json::Value,
}

/// The objects that a `deletecollection` event names. `None` if it was logged without its response.
pub(super) fn removals(event: &str, options: &DeleteOptions) -> Option<Vec<Removal>> {
    let Collection { kind, items } = serde_json::from_str::<CollectionEvent>(event).ok()?.response_object;
    let adds_finalizer = ["Foreground", "Orphan"].contains(&options.propagation_policy.as_str());
    let removal = |item: Item| {
        let is_graceful = kind == "PodList" && has_grace_period(&item, options);
        let is_gone = item.metadata.finalizers.is_empty() && !adds_finalizer && !is_graceful;
        Removal { name: item.metadata.name.into(), uid: item.metadata.uid, is_gone }
    };
    Some(items.into_iter().map(removal).collect())
}

/// Follows `CheckGracefulDelete` in pkg/registry/core/pod/strategy.go.
fn has_grace_period(pod: &Item, options: &DeleteOptions) -> bool {
    let seconds = options.grace_period_seconds.or(pod.spec["terminationGracePeriodSeconds"].as_i64());
    let has_ended = Phase::deserialize(&pod.status["phase"]).is_ok_and(|phase| phase.is_terminal());
    seconds != Some(0) && pod.spec["nodeName"].is_string() && !has_ended
}
