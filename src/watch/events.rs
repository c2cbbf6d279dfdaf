//! Writes Events. An Event's name follows from its finding, so no replica or restart can write a second one.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::{Event, EventSeries};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::{Api, ObjectMeta, Patch, PatchParams, PostParams};
use serde_json::json;

use super::{Watcher, metrics};
use crate::cluster::{Failure, timely};
use crate::finding::{Class, Finding};
use crate::render;
use crate::telemetry::logs::Throttle;

/// Five a second.
const PACE: Duration = Duration::from_millis(200);
const IDLE: Duration = Duration::from_millis(500);
/// Taken from the board at a time. What does not fit stays there, and is not lost.
const BATCH: usize = 25;
const MOST_QUEUED_STEPS: usize = 1000;
/// How long a replica that does not write keeps a step, in case the one that does has died.
const STANDBY_MEMORY: Duration = Duration::from_secs(60);
/// Events expire after an hour. Together with `FRESH` this stays below that.
const REFRESH: Duration = Duration::from_secs(45 * 60);
/// An Event this young is left as it is.
const FRESH: Duration = Duration::from_secs(10 * 60);
const RETRY: Duration = Duration::from_secs(5);
/// As in a namespace that is being deleted.
const REFUSED_RETRY: Duration = Duration::from_secs(5 * 60);
const NAME_PREFIX_BYTES: usize = 200;

fn is_wanted(watcher: &Watcher, finding: &Finding) -> bool {
    finding.is_for_people() && watcher.settings.events.contains(&finding.class)
}

/// For a finding that is never open, and so is not on the board.
pub(super) fn enqueue(watcher: &Watcher, seen: Instant, finding: Finding) {
    let mut steps = watcher.steps.borrow_mut();
    match is_wanted(watcher, &finding) {
        true if steps.len() < MOST_QUEUED_STEPS => steps.push_back((seen, finding)),
        true => metrics::count(&watcher.metrics.events, "dropped"),
        false => {}
    }
}

pub(super) async fn run(watcher: Rc<Watcher>) {
    static FAILURES: Throttle = Throttle::new(Duration::from_secs(60));
    let mut next_attempt: HashMap<u64, Instant> = HashMap::new();
    loop {
        tokio::time::sleep(IDLE).await;
        if !watcher.may_write() {
            watcher.steps.borrow_mut().retain(|(seen, _)| seen.elapsed() < STANDBY_MEMORY);
            continue;
        }
        let now = Instant::now();
        next_attempt.retain(|_, at| *at > now);
        for (seen, finding) in batch(&watcher, &next_attempt) {
            if next_attempt.get(&fingerprint(&finding)).is_some_and(|at| *at > Instant::now() + RETRY) {
                continue;
            }
            let written = if watcher.may_write() { Some(write(&watcher, &finding).await) } else { None };
            let wait = match &written {
                Some(Ok(_)) => REFRESH,
                Some(Err(error)) if error.is_refusal() => REFUSED_RETRY,
                _ => RETRY,
            };
            match written {
                Some(Ok(outcome)) => metrics::count(&watcher.metrics.events, outcome),
                Some(Err(error)) => {
                    metrics::count(&watcher.metrics.events, "failed");
                    if FAILURES.allows() {
                        tracing::warn!(%error, object = %finding.object, "cannot write an Event");
                    }
                }
                None => {}
            }
            next_attempt.insert(fingerprint(&finding), Instant::now() + wait);
            seen.filter(|_| wait == RETRY).into_iter().for_each(|seen| enqueue(&watcher, seen, finding.clone()));
            tokio::time::sleep(PACE).await;
        }
    }
}

/// Steps, each with the time it was seen, and then open findings, contradictions first.
fn batch(watcher: &Watcher, next_attempt: &HashMap<u64, Instant>) -> Vec<(Option<Instant>, Finding)> {
    let mut steps = watcher.steps.borrow_mut();
    let count = steps.len().min(BATCH);
    let board = watcher.board.get();
    let open = board.standings().flat_map(|(_, standing)| &standing.findings);
    let mut due: Vec<_> =
        open.filter(|it| is_wanted(watcher, it) && !next_attempt.contains_key(&fingerprint(it))).collect();
    due.sort_by_key(|finding| finding.class);
    let steps = steps.drain(..count).map(|(seen, finding)| (Some(seen), finding));
    steps.chain(due.into_iter().take(BATCH).map(|finding| (None, finding.clone()))).collect()
}

/// FNV-1a, because it must be the same in every release.
fn fingerprint(finding: &Finding) -> u64 {
    let parts = [finding.object.uid.as_deref().unwrap_or_default(), finding.rule, &finding.path, &finding.reported];
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

fn name(finding: &Finding) -> String {
    let name = &finding.object.name;
    let prefix = name[..name.floor_char_boundary(NAME_PREFIX_BYTES)].trim_end_matches(['.', '-']);
    format!("{prefix}.{:016x}", fingerprint(finding))
}

/// Returns what became of it, as a metric label.
async fn write(watcher: &Watcher, finding: &Finding) -> Result<&'static str, Failure> {
    let (object, name, now) = (finding.object.clone(), name(finding), Timestamp::now());
    let api: Api<Event> = Api::namespaced(watcher.client.clone(), object.namespace.as_deref().unwrap_or("default"));
    let reason = if finding.class == Class::Contradiction { "StatusContradiction" } else { "StatusMisleading" };
    let event = Event {
        metadata: ObjectMeta { name: Some(name.clone()), ..ObjectMeta::default() },
        event_time: Some(MicroTime(now)),
        type_: Some("Warning".to_owned()),
        reason: Some(reason.to_owned()),
        action: Some("JudgeStatus".to_owned()),
        note: Some(render::note(finding)),
        reporting_controller: Some("statuslint".to_owned()),
        reporting_instance: Some(watcher.identity.clone()),
        regarding: Some(ObjectReference {
            api_version: Some(object.api_version),
            kind: Some(object.kind),
            namespace: object.namespace,
            name: Some(object.name),
            uid: object.uid,
            ..ObjectReference::default()
        }),
        ..Event::default()
    };
    match timely(api.create(&PostParams::default(), &event)).await {
        Err(error) if error.is(Failure::CONFLICT) => {}
        created => return created.map(|_| "created"),
    }
    let stored = timely(api.get(&name)).await?;
    let last = stored.series.as_ref().map(|series| &series.last_observed_time).or(stored.event_time.as_ref());
    if last.is_some_and(|last| now.duration_since(last.0).unsigned_abs() < FRESH) {
        return Ok("existed");
    }
    let count = stored.series.map_or(1, |series| series.count).saturating_add(1);
    let patch = Patch::Merge(json!({"series": EventSeries { count, last_observed_time: MicroTime(now) }}));
    timely(api.patch(&name, &PatchParams::default(), &patch)).await.map(|_| "refreshed")
}
