//! The audit webhook backend.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use axum::http::StatusCode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::body::Cut;
use crate::daemon::shared::Shared;
use crate::daemon::telemetry::logs::{Throttle, log_finding};
use crate::daemon::telemetry::metrics::{Counters, FindingLabels, Registry, count_outcome, count_rule_panic};
use crate::daemon::watcher::OpenFindings;
use crate::lint::linter::Linter;
use crate::model::time::Time;
use crate::monitor::{Change, Recording};
use crate::protocol::admission::WatcherView;
use crate::protocol::audit::{AuditLog, Event, ReorderBuffer, Skip};
use crate::text::bulk;
use crate::text::display::clipped;
use crate::text::json::{self, FieldError};

/// A default batch of 400 pod events takes about 5 MiB.
pub(super) const MAX_BYTES: usize = 32 << 20;
const MAX_EVENTS: usize = 50_000;
/// How long an event waits for earlier ones. The API server sends its batches side by side.
const HOLD: Duration = Duration::from_secs(2);
/// The last versions of about 40,000 pods.
const REMEMBERED_BYTES: usize = 48 << 20;
const TICK: Duration = Duration::from_millis(250);

pub(crate) struct AuditBackend {
    linter: Shared<Linter>,
    now: Option<Time>,
    watcher: Option<Shared<OpenFindings>>,
    stream: Mutex<Stream>,
    batches: Counters,
    events: Counters,
    findings: Family<FindingLabels, Counter>,
    rule_panics: Counters,
}

struct Stream {
    buffer: ReorderBuffer<Instant>,
    log: AuditLog,
    recording: Recording,
}

#[derive(Deserialize)]
struct EventList<'a> {
    #[serde(borrow, deserialize_with = "at_most")]
    items: Vec<&'a RawValue>,
}

fn at_most<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<&'de RawValue>, D::Error> {
    use serde::de::{Error, IgnoredAny};
    let Some(list) = Option::<&RawValue>::deserialize(deserializer)? else { return Ok(Vec::new()) };
    // A list of units takes no memory, however long it is.
    match json::decode::<Vec<IgnoredAny>>(list.get()).map_err(D::Error::custom)?.len() {
        0..=MAX_EVENTS => json::decode(list.get()).map_err(D::Error::custom),
        _ => Err(D::Error::custom(format_args!("more than {MAX_EVENTS} events"))),
    }
}

impl AuditBackend {
    pub fn new(
        linter: Shared<Linter>,
        now: Option<Time>,
        watcher: Option<Shared<OpenFindings>>,
        registry: &mut Registry,
    ) -> Self {
        Self {
            stream: Mutex::new(Stream {
                buffer: ReorderBuffer::default(),
                log: AuditLog::default(),
                recording: Recording::new(linter.load_full(), REMEMBERED_BYTES),
            }),
            linter,
            now,
            watcher,
            batches: registry.add("audit_batches", "Batches of audit events received"),
            events: registry.add("audit_events", "Audit events, judged or by the cause for which they were skipped"),
            findings: registry.add("audit_findings", "Confirmed findings in audit events"),
            rule_panics: registry.rule_panics.clone(),
        }
    }

    fn stream(&self) -> MutexGuard<'_, Stream> {
        self.stream.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The API server retries every error, and in blocking mode holds its requests meanwhile. So overload and single
    /// unreadable events are accepted, and only counted.
    pub(super) fn take(&self, body: &[u8], cut: Option<Cut>) -> Result<(), (StatusCode, String)> {
        static COMPLAINTS: Throttle = Throttle::new(Duration::from_secs(10));
        let complain = |why: &str| {
            if COMPLAINTS.allows() {
                tracing::warn!(error = clipped(why, 256), "could not read audit events");
            }
        };
        let refuse = |outcome, code, why: String| {
            count_outcome(&self.batches, outcome);
            complain(&why);
            if code == StatusCode::OK { Ok(()) } else { Err((code, clipped(&why, 256))) }
        };
        if matches!(cut, Some(Cut::TooLarge | Cut::Overloaded)) {
            self.release(Duration::ZERO);
            let Stream { log, recording, .. } = &mut *self.stream();
            log.doubt_all(recording);
        }
        let text = json::lossy(body);
        let list: EventList<'_> = match cut.map_or_else(|| Ok(json::decode(&text)), Err) {
            Ok(Ok(list)) => list,
            Ok(Err(error)) => {
                return refuse("unreadable", StatusCode::BAD_REQUEST, format!("not an audit EventList: {error}"));
            }
            Err(Cut::TooLarge) => {
                let why =
                    format!("the batch is larger than {} MiB; lower --audit-webhook-batch-max-size", MAX_BYTES >> 20);
                return refuse("too_large", StatusCode::PAYLOAD_TOO_LARGE, why);
            }
            Err(Cut::Unfinished) => {
                return refuse("unreadable", StatusCode::BAD_REQUEST, "the batch did not arrive whole".to_owned());
            }
            Err(Cut::Overloaded) => return refuse("shed", StatusCode::OK, "too many bytes are in flight".to_owned()),
        };
        count_outcome(&self.batches, "accepted");
        for item in list.items {
            let read = |()| Event::read(item.get());
            match bulk::check(item.get()).map_err(|why| FieldError::new("items", why)).and_then(read) {
                Ok(event) => {
                    self.stream().buffer.push(event, Instant::now()).err().into_iter().for_each(|skip| self.skip(skip))
                }
                Err(error) => {
                    count_outcome(&self.events, "unreadable");
                    complain(&error.to_string());
                }
            }
            // Only those that there is no room for: the rest of the batch may hold earlier events.
            self.release(Duration::MAX);
        }
        Ok(())
    }

    pub(super) async fn judge_held_events(self: Arc<Self>) {
        loop {
            tokio::time::sleep(TICK).await;
            if self.stream.try_lock().is_ok_and(|stream| stream.buffer.is_holding()) {
                tokio::task::block_in_place(|| self.release(HOLD));
            }
        }
    }

    /// Judges the events that have been held for this long.
    pub(super) fn release(&self, held_for: Duration) {
        let (linter, latest) = (self.linter.load_full(), Time::from(SystemTime::now()));
        let Stream { buffer, log, recording } = &mut *self.stream();
        recording.set_linter(linter.clone());
        if let Some(watcher) = &self.watcher {
            recording.set_watched_namespaces(watcher.load().namespaces().clone());
        }
        let mut has_released = false;
        while let Some(event) = buffer.release(|arrived| arrived.elapsed() >= held_for) {
            // One event from the far future must not confirm everything that is pending.
            recording.advance(Some(event.time.map_or(latest, |time| time.min(latest))));
            match log.apply(event, recording, &linter.config).1.skip {
                Some(skip) => self.skip(skip),
                None => count_outcome(&self.events, "judged"),
            }
            has_released = true;
        }
        if has_released && !buffer.is_holding() {
            recording.settle();
            if self.now.is_some() {
                recording.finish(self.now);
            }
        }
        for change in recording.take_changes() {
            match change {
                Change::Confirmed(finding) | Change::Step(finding) => {
                    self.findings.get_or_create(&FindingLabels::of(&finding, &linter)).inc();
                    log_finding!(INFO, &finding, "finding in an audit event");
                }
                Change::RulePanicked(rule) => count_rule_panic(&self.rule_panics, rule),
                Change::Pending(_) | Change::Withdrawn(_) | Change::Resolved(_) | Change::Traced(_) => {}
            }
        }
    }

    fn skip(&self, skip: Skip) {
        static ADVICE: Throttle = Throttle::new(Duration::from_secs(60 * 60));
        count_outcome(&self.events, skip.as_str());
        if skip == Skip::Level && ADVICE.allows() {
            tracing::warn!(
                advice = Skip::LEVEL_ADVICE,
                "status writes are audited without their result, so they cannot be judged"
            );
        }
    }
}
