//! Feeds the monitor with one kind, and tells it how far that can be trusted.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use serde_json::value::RawValue;
use tokio::time::sleep;

use super::crds::Crds;
use super::kind::{KindState, Role, Target};
use super::open_findings::OpenFindings;
use super::state::Watcher;
use crate::cluster::Failure;
use crate::cluster::objects::backoff::jittered;
use crate::cluster::objects::list_watch::{Event, ListWatch};
use crate::cluster::objects::{self, Scope, Unreadable};
use crate::cluster::resource::ResourceName;
use crate::daemon::telemetry::logs::Throttle;
use crate::model::object::Object;
use crate::monitor::{EventKind, Monitor, Observation, SourceId, SyncState};

/// The answer to a watch of a kind that can only be listed.
const METHOD_NOT_ALLOWED: u16 = 405;
/// An API server that has just started refuses requests until it has loaded RBAC and the custom kinds.
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(10);
const REFUSED_PAUSE: Duration = Duration::from_secs(15);
/// The pause grows with the number of refused kinds, so that all together ask no more often than this.
const REFUSED_SPACING: Duration = Duration::from_secs(2);
/// The budget is checked after this much JSON of one kind, and twice a second anyway.
const BUDGET_CHECK_BYTES: usize = 1 << 20;

pub(super) struct Informer {
    pub watcher: Rc<Watcher>,
    pub source: SourceId,
    pub target: Target,
    pub state: Rc<RefCell<KindState>>,
}

impl Informer {
    pub async fn run(self) {
        self.watcher.kind_states.borrow_mut().insert(self.target.resource.to_string(), Rc::downgrade(&self.state));
        loop {
            let refusal = self.follow_until_refused().await;
            self.watcher.forget(self.source);
            if self.target.role == Role::Crds {
                self.watcher.crds.replace(Crds::refused());
            }
            self.state.replace(if refusal.is(Failure::FORBIDDEN) {
                KindState::Forbidden
            } else {
                KindState::NotServed
            });
            // In two parts, since the other kinds may not have been refused yet.
            sleep(jittered(REFUSED_PAUSE)).await;
            let others = self.watcher.refused_kinds.get().try_into().unwrap_or(u32::MAX);
            sleep(jittered((REFUSED_SPACING * others).saturating_sub(REFUSED_PAUSE))).await;
        }
    }

    async fn follow_until_refused(&self) -> Failure {
        let Self { watcher, target, .. } = self;
        let scope = Scope { namespace: watcher.settings.namespace.as_deref(), ..Scope::default() };
        let mut events = ListWatch::new(&watcher.client, &target.resource, scope);
        if target.resource.is_custom() {
            events.relax_while_empty();
        }
        if target.role > Role::Crds {
            events.share_list_permits(&watcher.list_permits);
        }
        let (mut has_synced, mut refused_since, mut unchecked_bytes) = (false, None, 0);
        loop {
            let event = events.next().await;
            if target.role == Role::Crds {
                watcher.crds.borrow_mut().apply(&event);
            }
            self.store(&event);
            match event {
                Event::ListStarted | Event::ListFinished => {}
                Event::Listed(json) | Event::Changed(json) | Event::Deleted(json) => {
                    unchecked_bytes += json.get().len()
                }
                Event::Synced => {
                    (has_synced, refused_since) = (true, None);
                    self.set_synced();
                }
                Event::Interrupted { failure, failures } => {
                    if !is_refusal(&failure) {
                        refused_since = None;
                    } else if self.is_final(&failure, has_synced, *refused_since.get_or_insert_with(Instant::now)) {
                        return failure;
                    }
                    if has_synced {
                        watcher.set_sync_state(self.source, SyncState::Syncing);
                    }
                    self.set_interrupted(failure, failures);
                }
            }
            if unchecked_bytes > BUDGET_CHECK_BYTES {
                unchecked_bytes = 0;
                watcher.has_grown.notify_one();
                tokio::task::yield_now().await;
            }
        }
    }

    /// Not every API server has heard of a new CRD at once.
    fn is_final(&self, refusal: &Failure, has_synced: bool, refused_since: Instant) -> bool {
        let may_pass = has_synced || (refusal.is(Failure::NOT_FOUND) && self.target.resource.is_custom());
        !may_pass || refused_since.elapsed() > REFUSAL_TIMEOUT
    }

    fn set_synced(&self) {
        self.watcher.set_sync_state(self.source, SyncState::Synced);
        let was = self.state.replace(KindState::Synced);
        if self.target.role == Role::Core || !matches!(was, KindState::Interrupted { .. }) {
            tracing::info!(resource = %self.target.resource, "watching");
        }
    }

    fn set_interrupted(&self, failure: Failure, failures: usize) {
        let mut state = self.state.borrow_mut();
        if self.target.role == Role::Core && matches!(*state, KindState::Synced) {
            tracing::info!(resource = %self.target.resource, error = %failure, "cut off; reconnecting");
        }
        let since = if let KindState::Interrupted { since, .. } = *state { since } else { Instant::now() };
        *state = KindState::Interrupted { since, failure, failures };
    }

    fn store(&self, event: &Event) {
        let mut monitor = self.watcher.monitor.borrow_mut();
        match event {
            Event::ListStarted => monitor.begin_listing(self.source),
            Event::ListFinished => monitor.end_listing(self.source),
            Event::Listed(json) => self.observe(&mut monitor, json, EventKind::Listed),
            Event::Changed(json) => self.observe(&mut monitor, json, EventKind::Changed),
            Event::Deleted(json) => self.observe(&mut monitor, json, EventKind::Deleted),
            Event::Synced | Event::Interrupted { .. } => {}
        }
        // Pods are written in a new namespace at once, so the webhook cannot wait a round for its labels.
        if self.target.resource.type_meta.kind == "Namespace" && matches!(event, Event::Changed(_)) {
            self.watcher.published.store(Arc::new(OpenFindings::of(&monitor)));
        }
    }

    fn observe(&self, monitor: &mut Monitor, json: &RawValue, event_kind: EventKind) {
        if let Some(object) = self.decode(json) {
            let observation = Observation::new(object, event_kind, Some(self.watcher.now()));
            match &self.watcher.settings.observer {
                Some(observer) => {
                    observer.lock().unwrap_or_else(PoisonError::into_inner).observe(monitor, self.source, observation)
                }
                None => drop(monitor.observe(self.source, observation)),
            }
        }
    }

    /// An object that cannot be read is unknown, not absent.
    fn decode(&self, json: &RawValue) -> Option<Object> {
        static UNREADABLE: Throttle = Throttle::new(Duration::from_secs(60));
        match objects::decode(json.get(), &self.target.resource) {
            Ok(object) => {
                self.note_owner_kinds(&object);
                Some(object)
            }
            Err(Unreadable { message, stand_in }) => {
                self.watcher.metrics.unreadable.inc();
                if UNREADABLE.allows() {
                    tracing::warn!(
                        error = message,
                        "cannot read an object, so neither it nor its owner's count of it is judged"
                    );
                }
                stand_in.map(|object| *object)
            }
        }
    }

    fn note_owner_kinds(&self, object: &Object) {
        if self.target.role == Role::Core && !object.is_node() {
            for kind in ResourceName::owners(object.header()) {
                self.watcher.owner_kinds.borrow_mut().put(kind, ());
            }
        }
    }
}

/// Whether the kind is out of reach, as opposed to the API server.
pub(super) fn is_refusal(failure: &Failure) -> bool {
    [Failure::FORBIDDEN, Failure::NOT_FOUND, METHOD_NOT_ALLOWED].into_iter().any(|code| failure.is(code))
}
