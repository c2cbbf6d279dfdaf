//! What the watcher's tasks share.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::rc::Weak;
use std::time::{Instant, SystemTime};

use lru::LruCache;
use tokio::sync::{Notify, Semaphore};

use super::crds::Crds;
use super::events::queue::Queue;
use super::kind::KindState;
use super::metrics::Metrics;
use super::observer::SharedObserver;
use super::open_findings::OpenFindings;
use crate::cluster::Client;
use crate::cluster::resource::{Resource, ResourceName};
use crate::daemon::shared::Shared;
use crate::lint::finding::Class;
use crate::lint::linter::Linter;
use crate::model::time::Time;
use crate::monitor::{Monitor, SourceId, SyncState};

/// Anyone who can create a pod can name an owner's kind. Those that are not served make room for new ones.
const MAX_OWNER_KINDS: NonZero<usize> = NonZero::new(1024).expect("not zero");
const CONCURRENT_LISTS: usize = 4;
const MADE_BY_CONTROLLERS: [&str; 2] = ["Pod", "ReplicaSet"];

#[derive(Clone)]
pub(crate) struct Settings {
    pub namespace: Option<String>,
    /// Beside those that are watched unasked.
    pub resources: Vec<ResourceName>,
    /// The classes that get Events.
    pub events: Vec<Class>,
    pub annotate: bool,
    pub open_reports: bool,
    /// How many bytes the stored objects may take.
    pub budget: usize,
    /// Without one, this is taken to be the only replica.
    pub lease: Option<LeaseName>,
    /// Stands in for the clock.
    pub now: Option<Time>,
    /// Whether nothing in the cluster makes the dependents of built-in workloads.
    pub lacks_controllers: bool,
    pub observer: Option<SharedObserver>,
}

#[derive(Clone)]
pub(crate) struct LeaseName {
    pub namespace: String,
    pub name: String,
}

impl Settings {
    pub(super) fn writes(&self) -> bool {
        self.annotate || self.open_reports || !self.events.is_empty()
    }
}

pub(super) struct Watcher {
    pub client: Client,
    pub settings: Settings,
    pub linter: Shared<Linter>,
    pub published: Shared<OpenFindings>,
    pub metrics: Metrics,
    /// Tells this process from other replicas.
    pub identity: String,

    pub monitor: RefCell<Monitor>,
    /// By the monitor's source ids.
    pub resources: RefCell<Vec<Resource>>,
    synced_sources: RefCell<BTreeSet<SourceId>>,
    /// By the resource's name, for as long as the supervisor keeps the kind.
    pub kind_states: RefCell<BTreeMap<String, Weak<RefCell<KindState>>>>,
    pub crds: RefCell<Crds>,
    /// Custom kinds seen to own a workload.
    pub owner_kinds: RefCell<LruCache<ResourceName, ()>>,
    /// The wanted kinds that no known CRD defines. `None` until discovery has been tried.
    pub discovered: RefCell<Option<BTreeMap<ResourceName, Resource>>>,
    /// For lists of kinds other than the core ones.
    pub list_permits: Semaphore,
    /// How many kinds are forbidden or not served.
    pub refused_kinds: Cell<usize>,
    /// Asks the supervisor to check the budget now.
    pub has_grown: Notify,
    /// Whether the API server has lost its storage.
    pub is_frozen: Cell<bool>,
    pub event_queue: RefCell<Queue>,
    pub leads_until: Cell<Option<Instant>>,
}

impl Watcher {
    pub fn new(
        client: Client,
        settings: Settings,
        linter: Shared<Linter>,
        published: Shared<OpenFindings>,
        metrics: Metrics,
        identity: String,
    ) -> Self {
        Self {
            monitor: RefCell::new(Monitor::new(linter.load_full())),
            resources: RefCell::default(),
            synced_sources: RefCell::default(),
            kind_states: RefCell::default(),
            crds: RefCell::default(),
            owner_kinds: RefCell::new(LruCache::new(MAX_OWNER_KINDS)),
            discovered: RefCell::default(),
            list_permits: Semaphore::new(CONCURRENT_LISTS),
            refused_kinds: Cell::default(),
            has_grown: Notify::new(),
            is_frozen: Cell::default(),
            event_queue: RefCell::default(),
            leads_until: Cell::default(),
            client,
            settings,
            linter,
            published,
            metrics,
            identity,
        }
    }

    pub fn now(&self) -> Time {
        self.settings.now.unwrap_or_else(|| SystemTime::now().into())
    }

    pub fn may_write(&self) -> bool {
        self.settings.lease.is_none() || self.leads_until.get().is_some_and(|until| Instant::now() < until)
    }

    /// A kind that comes back, even in another version, gets the source that it had.
    pub fn source_of(&self, resource: &Resource, holds_up_sync: bool) -> SourceId {
        let kind = &resource.type_meta.kind;
        let is_same = |known: &Resource| known.type_meta.kind == *kind && known.group() == resource.group();
        let mut resources = self.resources.borrow_mut();
        if let Some(source) = resources.iter().position(is_same) {
            resources[source] = resource.clone();
            return source;
        }
        resources.push(resource.clone());
        // The monitor takes the absence of an object for evidence only if its kind holds up the sync.
        let is_never_made = self.settings.lacks_controllers && MADE_BY_CONTROLLERS.contains(&kind.as_str());
        self.monitor.borrow_mut().add_source(kind, holds_up_sync && !is_never_made)
    }

    pub fn set_sync_state(&self, source: SourceId, state: SyncState) {
        self.monitor.borrow_mut().set_sync_state(source, state, self.now());
        if state == SyncState::Synced {
            self.synced_sources.borrow_mut().insert(source);
        } else {
            self.synced_sources.borrow_mut().remove(&source);
        }
    }

    /// Whether what is kept of this kind is the present.
    pub fn is_synced(&self, group: &str, kind: &str) -> bool {
        let is_it = |known: &Resource| known.type_meta.kind == kind && known.group() == group;
        let source = self.resources.borrow().iter().position(is_it);
        source.is_some_and(|source| self.synced_sources.borrow().contains(&source))
    }

    /// Frees the objects of a kind, which are unknown from now on, not missing.
    pub fn forget(&self, source: SourceId) {
        self.set_sync_state(source, SyncState::Unavailable);
        // A list that was under way may have stored some although the kind was unavailable already.
        let mut monitor = self.monitor.borrow_mut();
        monitor.begin_listing(source);
        monitor.end_listing(source);
    }
}
