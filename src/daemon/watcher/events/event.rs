//! One finding's Event. Its name follows from the finding and, for a pod, from its workload. So no replica, restart or
//! further pod can write a second one.

use std::time::Duration;

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::{Event, EventSeries};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::ObjectMeta;
use serde_json::json;

use crate::cluster::objects::write::Collection;
use crate::cluster::{Client, Failure};
use crate::lint::finding::{Class, Finding};
use crate::lint::render;

/// Events expire after an hour. Together with `FRESH` this stays below that.
pub(super) const REFRESH: Duration = Duration::from_secs(45 * 60);
/// An Event this young is left as it is.
const FRESH: Duration = Duration::from_secs(10 * 60);
const NAME_PREFIX_BYTES: usize = 200;

/// FNV-1a, because it must be the same in every release.
pub(super) fn fingerprint(finding: &Finding) -> u64 {
    let (rule, field) = finding.identity();
    let parts = [finding.bearer().uid.as_deref().unwrap_or_default(), rule, field];
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// Events about objects of the whole cluster are kept in `default`.
pub(super) fn namespace(finding: &Finding) -> &str {
    finding.object.namespace.as_deref().unwrap_or("default")
}

fn name(finding: &Finding) -> String {
    let name = &finding.bearer().name;
    let prefix = name[..name.floor_char_boundary(NAME_PREFIX_BYTES)].trim_end_matches(['.', '-']);
    format!("{prefix}.{:016x}", fingerprint(finding))
}

/// Returns what became of it, as a metric label.
pub(super) async fn write(client: &Client, identity: &str, finding: &Finding) -> Result<&'static str, Failure> {
    let (object, name, now) = (finding.object.clone(), name(finding), Timestamp::now());
    let events = Collection::<Event>::new(client, namespace(finding));
    let reason = if finding.class == Class::Contradiction { "StatusContradiction" } else { "StatusMisleading" };
    let event = Event {
        metadata: ObjectMeta { name: Some(name.clone()), ..ObjectMeta::default() },
        event_time: Some(MicroTime(now)),
        type_: Some("Warning".to_owned()),
        reason: Some(reason.to_owned()),
        action: Some("JudgeStatus".to_owned()),
        note: Some(render::note(finding)),
        reporting_controller: Some("statuslint".to_owned()),
        reporting_instance: Some(identity.to_owned()),
        regarding: Some(ObjectReference {
            api_version: Some(object.api_version),
            kind: Some(object.kind),
            namespace: object.namespace,
            name: Some(object.name),
            // `kubectl describe` looks up a mirror pod's Events by the uid of its static pod.
            uid: object.mirror_uid.or(object.uid),
            ..ObjectReference::default()
        }),
        ..Event::default()
    };
    match events.create(&event).await {
        Err(error) if error.is(Failure::CONFLICT) => {}
        created => return created.map(|_| "created"),
    }
    let stored = events.get(&name).await?;
    let last = stored.series.as_ref().map(|series| &series.last_observed_time).or(stored.event_time.as_ref());
    // One about an earlier pod is left to expire, so that the next is about an object that exists.
    let regarded = stored.regarding.as_ref().and_then(|regarding| regarding.name.as_ref());
    let is_current = [&finding.object, finding.bearer()].iter().any(|object| regarded == Some(&object.name));
    if !is_current || last.is_some_and(|last| now.duration_since(last.0).unsigned_abs() < FRESH) {
        return Ok("existed");
    }
    let count = stored.series.map_or(1, |series| series.count).saturating_add(1);
    let patch = json!({"series": EventSeries { count, last_observed_time: MicroTime(now) }});
    events.merge(&name, patch).await.map(|_| "refreshed")
}
