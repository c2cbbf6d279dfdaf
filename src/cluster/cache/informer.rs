//! Feeds the monitor with the objects of one query, and tells it how far they can be trusted.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::task::AbortHandle;
use tokio::time::sleep;

use super::{Crds, Delivery, Mode, Query, Role, Store, Want};
use crate::cluster::Failure;
use crate::cluster::objects::backoff::jittered;
use crate::cluster::objects::list_watch::{Event, ListWatch};
use crate::cluster::objects::request::THROTTLE_TIMEOUT;
use crate::cluster::objects::{self, Unreadable};
use crate::cluster::resource::{Resource, ResourceName};
use crate::monitor::{EventKind, SourceId, SyncState};

/// The answer to a watch of a kind that can only be listed.
const METHOD_NOT_ALLOWED: u16 = 405;
/// An API server that has just started refuses requests until it has loaded RBAC and the custom kinds.
const DENIAL_TIMEOUT: Duration = Duration::from_secs(10);
const DENIED_PAUSE: Duration = Duration::from_secs(15);
/// The pause grows with the number of denied queries, so that all together ask no more often than this.
const DENIED_SPACING: Duration = Duration::from_secs(2);
const POLL_PERIOD: Duration = Duration::from_secs(3);
/// A failure has lasted after this many attempts, or after this long if few fitted into that.
pub(crate) const LASTING_FAILURES: usize = 3;
const LASTING: Duration = Duration::from_secs(10);
const MAX_UNREADABLE: usize = 1000;

#[derive(Clone)]
pub(crate) enum Status {
    /// It is not in the plan.
    Stopped,
    Listing,
    Synced,
    /// It keeps trying.
    Interrupted {
        since: Instant,
        failure: Failure,
        failures: usize,
    },
    /// Its kind is forbidden or not served. It tries again seldom.
    Denied(Failure),
}

/// One query, and how loading it is going.
pub(crate) struct Informer {
    pub source: SourceId,
    pub want: Want,
    pub status: Status,
    /// What is wrong with the objects that could not be read.
    pub unreadable: BTreeSet<String>,
    /// The latest interruption, for whoever must not miss a short one.
    pub last_gap: Cell<Option<Failure>>,
    has_synced: bool,
    was_denied: bool,
    task: Option<AbortHandle>,
}

impl Informer {
    pub(super) fn new(source: SourceId, want: Want) -> Self {
        let (unreadable, last_gap) = Default::default();
        Self {
            source,
            want,
            status: Status::Stopped,
            unreadable,
            last_gap,
            has_synced: false,
            was_denied: false,
            task: None,
        }
    }

    pub(super) fn start(&mut self, task: AbortHandle) {
        self.stop();
        self.status = Status::Listing;
        self.task = Some(task);
    }

    pub(super) fn stop(&mut self) {
        self.status = Status::Stopped;
        if let Some(task) = self.task.take() {
            task.abort();
        }
    }

    pub fn resource(&self) -> &Resource {
        &self.want.query.resource
    }

    pub(super) fn is_running(&self) -> bool {
        !matches!(self.status, Status::Stopped)
    }

    /// Whether it is synced, or ought to be soon.
    pub fn is_active(&self) -> bool {
        self.is_pending() || matches!(self.status, Status::Synced)
    }

    /// Whether its last attempt was denied, even if it has been stopped since.
    pub fn is_denied(&self) -> bool {
        self.was_denied
    }

    pub fn is_pending(&self) -> bool {
        matches!(self.status, Status::Listing | Status::Interrupted { .. })
    }

    pub fn has_kept_failing(&self) -> bool {
        matches!(self.status, Status::Interrupted { since, failures, .. } if failures >= LASTING_FAILURES || since.elapsed() > LASTING)
    }

    /// The failure that keeps it from being synced, if that is more than a hiccup.
    pub fn lasting_failure(&self) -> Option<&Failure> {
        match &self.status {
            Status::Denied(failure) => Some(failure),
            Status::Interrupted { failure, .. } if is_denial(failure) => None,
            Status::Interrupted { since, failure, .. } => {
                let is_lasting = if failure.is(Failure::TOO_MANY_REQUESTS) {
                    // Waiting is of no use if the next attempt would come too late.
                    since.elapsed() + failure.retry_after.unwrap_or_default() > THROTTLE_TIMEOUT
                } else {
                    self.has_kept_failing() || failure.is_timeout() || self.is_rejected()
                };
                is_lasting.then_some(failure)
            }
            Status::Stopped | Status::Listing | Status::Synced => None,
        }
    }

    /// Whether asking again is of no use: the kind is out of reach, or the request or its credentials are bad.
    pub fn is_rejected(&self) -> bool {
        match &self.status {
            Status::Denied(_) => true,
            Status::Interrupted { failure, .. } => {
                !self.has_synced && failure.is_refusal() && !failure.is(Failure::GONE) && !is_denial(failure)
            }
            Status::Stopped | Status::Listing | Status::Synced => false,
        }
    }
}

/// Whether the kind is out of reach, as opposed to the API server.
pub(crate) fn is_denial(failure: &Failure) -> bool {
    [Failure::FORBIDDEN, Failure::NOT_FOUND, METHOD_NOT_ALLOWED].into_iter().any(|code| failure.is(code))
}

fn is_all_crds(want: &Want) -> bool {
    want.query == Query::all(Resource::crds(), None)
}

/// The task of one informer.
pub(super) async fn run(store: Rc<Store>, source: SourceId) {
    let want = store.informer(source).want.clone();
    loop {
        let outcome = store.list_and_watch(source, &want).await;
        if let Err(denial) = &outcome {
            store.forget(source);
            if is_all_crds(&want) {
                store.crds.replace(Crds::refused());
            }
            store.set_status(source, Status::Denied(denial.clone()));
        }
        match (want.delivery, outcome) {
            (Delivery::Once, _) => return,
            (_, Ok(())) => sleep(jittered(POLL_PERIOD)).await,
            (_, Err(_)) => {
                // In two parts, since the other queries may not have been denied yet.
                sleep(jittered(DENIED_PAUSE)).await;
                let denied = store.informers().iter().filter(|other| !other.is_active()).count();
                let spacing = DENIED_SPACING * denied.try_into().unwrap_or(u32::MAX);
                sleep(jittered(spacing.saturating_sub(DENIED_PAUSE))).await;
            }
        }
    }
}

impl Store {
    /// Returns once the query has been listed, unless it is to be watched too, or once it is denied for good.
    async fn list_and_watch(&self, source: SourceId, want: &Want) -> Result<(), Failure> {
        let resource = &want.query.resource;
        let mut events = ListWatch::new(&self.client, resource, want.query.scope());
        if resource.is_custom() && want.role >= Role::Context {
            events.relax_while_empty();
        }
        if self.mode == Mode::Command || (want.role != Role::Evidence && want.role != Role::Crds) {
            events.take_turns(&self.turns);
        }
        let is_all_crds = is_all_crds(want);
        let mut is_watching = false;
        let mut denied_since = None;
        loop {
            let event = events.next().await;
            if is_all_crds {
                self.crds.borrow_mut().apply(&event);
            }
            match event {
                Event::ListStarted => self.monitor.borrow_mut().begin_listing(source),
                Event::Listed(json) => self.observe(source, json.get(), EventKind::Listed),
                Event::Changed(json) => self.observe(source, json.get(), EventKind::Changed),
                Event::Deleted(json) => self.observe(source, json.get(), EventKind::Deleted),
                Event::ListFinished => {
                    self.monitor.borrow_mut().end_listing(source, |object| self.listener.note_vanished(object));
                    if self.mode == Mode::Command {
                        self.set_status(source, Status::Synced);
                    }
                    if want.delivery != Delivery::Watch {
                        return Ok(());
                    }
                }
                Event::Synced => {
                    is_watching = true;
                    denied_since = None;
                    self.set_status(source, Status::Synced);
                }
                Event::Interrupted { failure, failures } => {
                    denied_since = is_denial(&failure).then(|| denied_since.unwrap_or_else(Instant::now));
                    // Not every API server has heard of a new CRD at once.
                    let is_new_kind = failure.is(Failure::NOT_FOUND) && resource.is_custom();
                    let may_pass = is_watching || (is_new_kind && want.delivery == Delivery::Watch);
                    if denied_since.is_some_and(|since| !may_pass || since.elapsed() > DENIAL_TIMEOUT) {
                        return Err(failure);
                    }
                    let since = match self.informer(source).status {
                        Status::Interrupted { since, .. } => since,
                        _ => Instant::now(),
                    };
                    self.set_status(source, Status::Interrupted { since, failure, failures });
                }
            }
        }
    }

    fn set_status(&self, source: SourceId, status: Status) {
        let before = std::mem::replace(&mut self.informers.borrow_mut()[source].status, status.clone());
        self.informers.borrow_mut()[source].was_denied = matches!(status, Status::Denied(_));
        match status {
            Status::Synced => {
                self.informers.borrow_mut()[source].has_synced = true;
                self.set_sync_state(source, SyncState::Synced);
            }
            Status::Interrupted { failure, .. } if self.monitor.borrow().sync_state(source) == SyncState::Synced => {
                self.informer(source).last_gap.set(Some(failure));
                self.set_sync_state(source, SyncState::Syncing);
            }
            _ => {}
        }
        self.listener.note_status(&self.informer(source), &before);
        self.changed.notify_one();
    }

    /// An object that cannot be read is unknown, not absent, so a stand-in takes its place.
    fn observe(&self, source: SourceId, json: &str, event_kind: EventKind) {
        let decoded = objects::decode(json, self.informer(source).resource());
        let object = match decoded {
            Ok(object) => object,
            Err(Unreadable { message, stand_in }) => {
                self.listener.note_unreadable(&message);
                let unreadable = &mut self.informers.borrow_mut()[source].unreadable;
                if self.mode == Mode::Command && unreadable.len() < MAX_UNREADABLE {
                    unreadable.insert(message);
                }
                let Some(stand_in) = stand_in else { return };
                *stand_in
            }
        };
        let informer = self.informer(source);
        let is_evidence =
            informer.resource().is_workload() || (informer.want.role == Role::Evidence && !object.is_node());
        if is_evidence || self.mode == Mode::Command {
            for kind in ResourceName::owners(object.header()) {
                *self.owner_kinds.borrow_mut().get_or_insert_mut(kind, || false) |= is_evidence;
            }
        }
        self.listener.observe(&mut self.monitor.borrow_mut(), source, object, event_kind);
        self.changed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn throttled(retry_after: Option<Duration>) -> Informer {
        let mut failure = Failure::new(Some(Failure::TOO_MANY_REQUESTS), "busy");
        failure.retry_after = retry_after;
        let mut informer = Informer::new(0, Want::watched(Query::all(Resource::crds(), None), Role::Root));
        informer.status = Status::Interrupted { since: Instant::now(), failure, failures: 1 };
        informer
    }

    #[test]
    fn a_new_throttle_is_lasting_only_if_it_asks_for_more_than_the_timeout() {
        assert!(throttled(None).lasting_failure().is_none());
        assert!(throttled(Some(Duration::from_secs(1))).lasting_failure().is_none());
        assert!(throttled(Some(2 * THROTTLE_TIMEOUT)).lasting_failure().is_some());
    }
}
