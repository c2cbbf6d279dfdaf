//! The one way from a cluster to the monitor: an informer for each query of a plan.
//!
//! The watcher writes its own plan, since it starts from every kind. The commands have a [`Loader`] work theirs out.

mod crds;
mod informer;
mod linked;
mod loader;
mod plan;
mod query;

use std::cell::{Ref, RefCell};
use std::num::NonZero;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use lru::LruCache;
use rustix::process::{Resource as Limit, getrlimit};
use tokio::sync::Notify;
use tokio::task::JoinSet;

pub(crate) use self::crds::Crds;
pub(crate) use self::informer::{Informer, LASTING_FAILURES, Status, is_denial};
pub(crate) use self::loader::{Loader, Root};
pub(crate) use self::plan::Purpose;
pub(crate) use self::query::{Delivery, Filter, Query, Role, Want};
use super::Client;
use super::objects::list_watch::Turns;
use super::resource::ResourceName;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::monitor::{EventKind, Extent, Monitor, Observation, SourceId, SyncState};

const MAX_WATCHES: u64 = 512;
/// Anyone who can create a pod can name an owner's kind. Those that are not served make room for new ones.
const MAX_OWNER_KINDS: NonZero<usize> = NonZero::new(1024).expect("not zero");

/// How many watches may be open. Each is a connection, and most descriptors are for other work.
pub(crate) fn max_watches() -> usize {
    let allowed = getrlimit(Limit::Nofile).current.map_or(MAX_WATCHES, |descriptors| MAX_WATCHES.min(descriptors / 4));
    allowed.try_into().unwrap_or(usize::MAX)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// Somebody is waiting: lists are made at full speed, and count as soon as they end.
    Command,
    /// Lists are paced, and count only once the watch that follows has caught up.
    Daemon,
    /// As `Daemon`, in a cluster where nothing makes pods or ReplicaSets, so that their absence is no evidence.
    DaemonWithoutControllers,
}

/// Hears of everything that the informers bring. It must not call back into the cache.
pub(crate) trait Listener {
    fn now(&self) -> Time {
        SystemTime::now().into()
    }

    /// Passes the object on to the monitor.
    fn observe(&self, monitor: &mut Monitor, source: SourceId, object: Object, event_kind: EventKind) {
        monitor.observe(source, Observation::new(object, event_kind, None));
    }

    /// An object is missing from a list, so it went while nobody was watching.
    fn note_vanished(&self, _last_version: Object) {}

    fn note_unreadable(&self, _message: &str) {}

    /// The informer's status has just replaced `before`.
    fn note_status(&self, _informer: &Informer, _before: &Status) {}
}

/// For a command that only reads the snapshot.
impl Listener for () {}

/// What the informers share.
pub(crate) struct Store {
    pub client: Client,
    pub monitor: RefCell<Monitor>,
    pub crds: RefCell<Crds>,
    /// The custom kinds that are seen to own something, each with whether that is evidence, as a workload is.
    pub owner_kinds: RefCell<LruCache<ResourceName, bool>>,
    /// Tells of every event and every change of status.
    pub changed: Notify,
    /// By the monitor's source ids.
    informers: RefCell<Vec<Informer>>,
    mode: Mode,
    listener: Rc<dyn Listener>,
    turns: Turns,
}

/// Dropping it stops its informers. It must be used in a `LocalSet`.
#[derive(derive_more::Deref)]
pub(crate) struct Cache {
    #[deref(forward)]
    store: Rc<Store>,
    sources: RefCell<HashMap<Query, SourceId>>,
    tasks: RefCell<JoinSet<()>>,
}

impl Cache {
    pub fn new(client: Client, monitor: Monitor, mode: Mode, listener: Rc<dyn Listener>) -> Self {
        // Each list takes a connection, and a seat in the API server's queue.
        let turns = match mode {
            Mode::Command => Turns::new(16, Duration::ZERO),
            Mode::Daemon | Mode::DaemonWithoutControllers => Turns::new(4, Duration::from_millis(100)),
        };
        let store = Store {
            client,
            monitor: RefCell::new(monitor),
            crds: RefCell::default(),
            owner_kinds: RefCell::new(LruCache::new(MAX_OWNER_KINDS)),
            changed: Notify::new(),
            informers: RefCell::default(),
            mode,
            listener,
            turns,
        };
        Self { store: Rc::new(store), sources: RefCell::default(), tasks: RefCell::default() }
    }

    /// Runs an informer for each of `plan`, in that order, and for nothing else. Panics if an informer has.
    pub fn load(&self, plan: &[Want]) {
        while let Some(ended) = self.tasks.borrow_mut().try_join_next() {
            if let Err(Ok(panic)) = ended.map_err(|error| error.try_into_panic()) {
                std::panic::resume_unwind(panic);
            }
        }
        let mut is_planned = Vec::new();
        for want in plan {
            let source = self.source_of(want);
            is_planned.resize(is_planned.len().max(source + 1), false);
            is_planned[source] = true;
            let before = std::mem::replace(&mut self.informers.borrow_mut()[source].want, want.clone());
            if before.delivery != want.delivery || !self.informers.borrow()[source].is_running() {
                self.start(source);
            }
        }
        let count = self.informers.borrow().len();
        for source in (0..count).filter(|source| is_planned.get(*source) != Some(&true)) {
            self.stop(source);
        }
    }

    /// Lists again what `is_chosen` picks. What is kept of it stays in use meanwhile.
    pub fn relist(&self, is_chosen: impl Fn(&Informer) -> bool) {
        let chosen = self.informers().into_iter().filter(|informer| informer.is_active() && is_chosen(informer));
        for source in Vec::from_iter(chosen.map(|informer| informer.source)) {
            self.start(source);
        }
    }

    /// The source of `query`, if it has ever been planned.
    pub fn source(&self, query: &Query) -> Option<SourceId> {
        self.sources.borrow().get(query).copied()
    }

    fn source_of(&self, want: &Want) -> SourceId {
        let Query { resource, namespace, filter } = &want.query;
        *self.sources.borrow_mut().entry(want.query.clone()).or_insert_with(|| {
            let is_never_made = self.mode == Mode::DaemonWithoutControllers && resource.is_made_by_controllers();
            let extent = Extent {
                group: resource.group().to_owned(),
                kind: resource.type_meta.kind.clone(),
                namespace: namespace.clone(),
                is_whole: *filter == Filter::All && !is_never_made,
            };
            let is_essential = want.role <= Role::Evidence && resource.is_built_in() && !is_never_made;
            let source = self.monitor.borrow_mut().add_source(extent, is_essential);
            self.informers.borrow_mut().push(Informer::new(source, want.clone()));
            source
        })
    }

    fn start(&self, source: SourceId) {
        if !self.informers.borrow()[source].is_running() {
            self.set_sync_state(source, SyncState::Syncing);
        }
        let task = self.tasks.borrow_mut().spawn_local(informer::run(self.store.clone(), source));
        self.informers.borrow_mut()[source].start(task);
    }

    /// The objects of a stopped informer stay until one that takes its place, such as a wider one, has listed them.
    fn stop(&self, source: SourceId) {
        self.informers.borrow_mut()[source].stop();
        if self.monitor.borrow().stored_bytes(source) > 0 {
            let informers = self.informers.borrow();
            let kind = informers[source].resource().group_kind();
            let is_successor = |other: &Informer| other.resource().group_kind() == kind && other.is_pending();
            if informers.iter().any(is_successor) {
                return;
            }
        }
        self.forget(source);
    }
}

impl Store {
    /// The informers of the present plan.
    pub fn informers(&self) -> Vec<Ref<'_, Informer>> {
        let count = self.informers.borrow().len();
        (0..count).map(|source| self.informer(source)).filter(|informer| informer.is_running()).collect()
    }

    pub fn informer(&self, source: SourceId) -> Ref<'_, Informer> {
        Ref::map(self.informers.borrow(), |informers| &informers[source])
    }

    fn set_sync_state(&self, source: SourceId, state: SyncState) {
        self.monitor.borrow_mut().set_sync_state(source, state, self.listener.now());
    }

    /// Frees the objects of a source, which are unknown from now on, not missing.
    fn forget(&self, source: SourceId) {
        self.set_sync_state(source, SyncState::Unavailable);
        let mut monitor = self.monitor.borrow_mut();
        monitor.begin_listing(source);
        monitor.end_listing(source, |object| self.listener.note_vanished(object));
    }
}
