//! Decides which Event to write next. A namespace in which they fail backs off alone, and waits behind the others.

mod event;
pub(super) mod queue;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::sleep;

use self::event::{REFRESH, fingerprint};
use super::state::Watcher;
use crate::cluster::cache::LASTING_FAILURES;
use crate::cluster::objects::backoff::{Backoff, jittered};
use crate::cluster::{Failure, within};
use crate::daemon::telemetry::logs::Throttle;
use crate::daemon::telemetry::metrics::count_outcome;
use crate::lint::finding::Finding;
use crate::monitor::repeats::{self, Fault, with_maker};

/// Five a second.
const PACE: Duration = Duration::from_millis(200);
const IDLE: Duration = Duration::from_millis(500);
/// A write that hangs holds up all others.
const TIMEOUT: Duration = Duration::from_secs(15);
/// How many findings are taken at a time. An open finding that does not fit stays open, and is not lost.
const BATCH: usize = 25;
/// How long a replica that does not write keeps its queue, in case the one that does has died.
const STANDBY_MEMORY: Duration = Duration::from_secs(60);
const FIRST_NAMESPACE_PAUSE: Duration = Duration::from_secs(1);
const MAX_NAMESPACE_PAUSE: Duration = Duration::from_secs(30);
/// Between failures in any namespaces. Short, since the next may well work.
const MAX_PAUSE: Duration = Duration::from_secs(2);
/// Before an Event that was refused for its own sake is offered again.
const REFUSED_PAUSE: Duration = Duration::from_secs(5 * 60);

fn is_wanted(watcher: &Watcher, finding: &Finding) -> bool {
    finding.is_for_people() && watcher.settings.events.contains(&finding.class)
}

/// For a finding that is never open.
pub(super) fn queue_transition(watcher: &Watcher, finding: &Finding) {
    let finding = with_maker(finding.clone(), watcher.cache.monitor.borrow().snapshot());
    if is_wanted(watcher, &finding) && !watcher.event_queue.borrow_mut().push(finding) {
        count_outcome(&watcher.metrics.events, "dropped");
    }
}

/// For an open finding, which may be resolved before its turn comes. In a flood, those that last are enough.
pub(super) fn queue_open(watcher: &Watcher, finding: &Finding) {
    let mut queue = watcher.event_queue.borrow_mut();
    if is_wanted(watcher, finding) && queue.has_room_to_spare(finding, BATCH) {
        queue.push(finding.clone());
    }
}

pub(super) async fn run(watcher: Rc<Watcher>) {
    let backoff = Backoff::new(PACE, MAX_PAUSE);
    let mut writer = Writer { watcher: &watcher, settled_until: HashMap::new(), failing: HashMap::new(), backoff };
    loop {
        sleep(IDLE).await;
        if watcher.may_write() {
            writer.write_batch().await;
        } else {
            watcher.event_queue.borrow_mut().retain(STANDBY_MEMORY, |_| true);
            watcher.metrics.events_outage.end();
        }
    }
}

struct Writer<'a> {
    watcher: &'a Watcher,
    /// By fingerprint, for findings that need no write for now.
    settled_until: HashMap<u64, Instant>,
    /// By namespace.
    failing: HashMap<String, FailingNamespace>,
    backoff: Backoff,
}

struct FailingNamespace {
    backoff: Backoff,
    retry_at: Instant,
}

impl Writer<'_> {
    async fn write_batch(&mut self) {
        let mut failed_namespaces = HashSet::new();
        for finding in self.next_batch() {
            let namespace = event::namespace(&finding);
            let is_settled = self.settled_until.contains_key(&fingerprint(&finding));
            if is_settled || failed_namespaces.contains(namespace) || !self.watcher.may_write() {
                continue;
            }
            match self.write(&finding).await {
                Ok(()) => {
                    self.failing.remove(namespace);
                    self.backoff.reset();
                    sleep(PACE).await;
                }
                Err(error) => {
                    failed_namespaces.insert(namespace.to_owned());
                    sleep(self.back_off(namespace, &error)).await;
                }
            }
        }
        let is_lasting = |namespace: &FailingNamespace| namespace.backoff.failures() >= LASTING_FAILURES;
        if self.failing.is_empty() {
            self.backoff.reset();
        }
        if self.backoff.failures() < LASTING_FAILURES && !self.failing.values().any(is_lasting) {
            self.watcher.metrics.events_outage.end();
        }
    }

    /// Queued findings and then open ones, contradictions first; last, one for a namespace that has been failing.
    fn next_batch(&mut self) -> Vec<Finding> {
        let now = Instant::now();
        self.settled_until.retain(|_, until| *until > now);
        let is_due = |fingerprint| !self.settled_until.contains_key(&fingerprint);
        let mut queue = self.watcher.event_queue.borrow_mut();
        queue.retain(REFRESH, is_due);

        let published = self.watcher.published.load_full();
        let mut open: Vec<_> = published.objects().flat_map(|open| &open.findings).map(Arc::as_ref).collect();
        open.retain(|finding| is_wanted(self.watcher, finding) && is_due(fingerprint(finding)));
        open.sort_by_key(|finding| finding.class);

        let (mut batch, mut waiting) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for fault in repeats::merged(queue.findings().into_iter().chain(open)) {
            let namespace = event::namespace(fault.first);
            if self.failing.contains_key(namespace) {
                waiting.entry(namespace).or_default().push(fault);
            } else if batch.len() < BATCH {
                batch.push(fault.told().into_owned());
            }
        }
        if published.is_synced {
            self.failing.retain(|namespace, _| waiting.contains_key(namespace.as_str()));
        }
        batch.extend(self.next_retry(&waiting, now));
        batch
    }

    /// Each retry in a namespace is with another finding, in case the fault lies with one.
    fn next_retry(&self, waiting: &HashMap<&str, Vec<Fault<'_>>>, now: Instant) -> Option<Finding> {
        let due = self
            .failing
            .iter()
            .filter(|(name, namespace)| namespace.retry_at <= now && waiting.contains_key(name.as_str()));
        let (name, namespace) = due.min_by_key(|(_, namespace)| namespace.retry_at)?;
        let faults = &waiting[name.as_str()];
        Some(faults[namespace.backoff.failures() % faults.len()].told().into_owned())
    }

    /// An error is one that the namespace's other Events would meet too.
    async fn write(&mut self, finding: &Finding) -> Result<(), Failure> {
        static REFUSALS: Throttle = Throttle::new(REFUSED_PAUSE);
        let Watcher { client, identity, metrics, .. } = self.watcher;
        let written = within(TIMEOUT, event::write(client, identity, finding)).await;
        count_outcome(&metrics.events, written.as_ref().map_or("failed", |outcome| outcome));
        let pause = match written {
            Ok(_) => REFRESH,
            Err(error) if is_namespace_leaving(&error) => jittered(REFUSED_PAUSE),
            Err(error) if is_invalid(&error) => {
                if REFUSALS.allows() {
                    tracing::warn!(%error, object = %finding.object, "cannot write an Event");
                }
                jittered(REFUSED_PAUSE)
            }
            Err(error) => return Err(error),
        };
        self.settled_until.insert(fingerprint(finding), Instant::now() + pause);
        Ok(())
    }

    /// Returns how long to write nothing at all. Retry-After is meant for the client, whatever the namespace.
    fn back_off(&mut self, name: &str, error: &Failure) -> Duration {
        let namespace = self.failing.entry(name.to_owned()).or_insert_with(|| FailingNamespace {
            backoff: Backoff::new(FIRST_NAMESPACE_PAUSE, MAX_NAMESPACE_PAUSE),
            retry_at: Instant::now(),
        });
        namespace.retry_at = Instant::now() + namespace.backoff.fail(error.retry_after);
        let pause = self.backoff.fail(error.retry_after);
        let failures = namespace.backoff.failures().max(self.backoff.failures());
        if failures >= LASTING_FAILURES && self.watcher.metrics.events_outage.begin() {
            tracing::warn!(%error, namespace = name, "cannot write Events; their findings are still logged");
        }
        pause
    }
}

fn is_namespace_leaving(failure: &Failure) -> bool {
    failure.is(Failure::NOT_FOUND)
        || (failure.is(Failure::FORBIDDEN) && failure.to_string().contains("being terminated"))
}

fn is_invalid(failure: &Failure) -> bool {
    matches!(failure.code, Some(400 | 413 | 422))
}
