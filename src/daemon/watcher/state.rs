//! What the watcher's tasks share.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Instant, SystemTime};

use super::events::queue::Queue;
use super::intake::Intake;
use super::metrics::Metrics;
use super::observer::SharedObserver;
use super::open_findings::OpenFindings;
use crate::cluster::Client;
use crate::cluster::cache::{Cache, Mode, Status, Want};
use crate::cluster::resource::{Resource, ResourceName};
use crate::daemon::shared::Shared;
use crate::lint::finding::Class;
use crate::lint::linter::Linter;
use crate::model::kind::GroupKind;
use crate::model::time::Time;
use crate::monitor::Monitor;

#[derive(Clone)]
pub(crate) struct Settings {
    pub namespace: Option<String>,
    /// Beside those that are watched unasked.
    pub resources: Vec<ResourceName>,
    /// The API groups whose kinds come before all others.
    pub first_groups: Vec<String>,
    /// The classes that get Events.
    pub events: Vec<Class>,
    pub annotate: bool,
    pub open_reports: bool,
    /// Whether metrics name namespaces and problems.
    pub state_metrics: bool,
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
    pub(super) fn now(&self) -> Time {
        self.now.unwrap_or_else(|| SystemTime::now().into())
    }

    pub(super) fn writes(&self) -> bool {
        self.annotate || self.open_reports || !self.events.is_empty()
    }
}

/// Why a selected kind is not watched.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LeftOut {
    NoConnection,
    OverBudget,
}

pub(super) struct Watcher {
    pub client: Client,
    pub settings: Settings,
    pub linter: Shared<Linter>,
    pub published: Shared<OpenFindings>,
    pub metrics: Metrics,
    /// Tells this process from other replicas.
    pub identity: String,

    pub cache: Cache,
    pub left_out: RefCell<Vec<(Want, LeftOut)>>,
    /// The wanted kinds that no known CRD defines. `None` until discovery has been tried.
    pub discovered: RefCell<Option<BTreeMap<ResourceName, Resource>>>,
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
        let mode = if settings.lacks_controllers { Mode::DaemonWithoutControllers } else { Mode::Daemon };
        let intake =
            Rc::new(Intake { settings: settings.clone(), metrics: metrics.clone(), published: published.clone() });
        let mut monitor = Monitor::new(linter.load_full());
        monitor.annotates = settings.annotate;
        Self {
            cache: Cache::new(client.clone(), monitor, mode, intake),
            left_out: RefCell::default(),
            discovered: RefCell::default(),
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
        self.settings.now()
    }

    pub fn may_write(&self) -> bool {
        self.settings.lease.is_none() || self.leads_until.get().is_some_and(|until| Instant::now() < until)
    }

    /// Whether what is kept of this kind is the present.
    pub fn is_synced(&self, kind: GroupKind<'_>) -> bool {
        let informers = self.cache.informers();
        informers
            .iter()
            .any(|informer| informer.resource().group_kind() == kind && matches!(informer.status, Status::Synced))
    }
}
