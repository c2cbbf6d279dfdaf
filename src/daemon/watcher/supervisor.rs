//! Runs an informer for every selected kind, as far as descriptors and the memory budget allow.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::{Resource as Limit, getrlimit};
use tokio::task::JoinSet;

use super::health::Health;
use super::informer::Informer;
use super::kind::{KindState, Role, Target, WatchedKind};
use super::selection;
use super::state::Watcher;
use crate::lint::linter::Linter;
use crate::monitor::SyncState;

const PERIOD: Duration = Duration::from_millis(500);
const MAX_WATCHES: u64 = 512;

struct Supervisor {
    watcher: Rc<Watcher>,
    /// By the resource's name.
    kinds: BTreeMap<String, WatchedKind>,
    /// The selected kinds for which no connection is left.
    left_out: Vec<String>,
    informers: JoinSet<()>,
    /// The one in force at the last reconciliation.
    linter: Arc<Linter>,
}

/// Returns only if an informer has panicked.
pub(super) async fn run(watcher: Rc<Watcher>) {
    let mut supervisor = Supervisor {
        watcher: watcher.clone(),
        kinds: BTreeMap::new(),
        left_out: Vec::new(),
        informers: JoinSet::new(),
        linter: watcher.linter.load_full(),
    };
    let mut health = Health::default();
    let mut ticks = tokio::time::interval(PERIOD);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            _ = ticks.tick() => {
                supervisor.reconcile();
                supervisor.enforce_budget();
                health.report(&watcher, &supervisor.kinds, &supervisor.left_out);
            }
            () = watcher.has_grown.notified() => supervisor.enforce_budget(),
            Some(Err(ended)) = supervisor.informers.join_next() => {
                if ended.is_panic() {
                    return;
                }
            }
        }
    }
}

/// Each watch is a connection, and most descriptors are for reviews.
fn most_watches() -> u64 {
    getrlimit(Limit::Nofile).current.map_or(MAX_WATCHES, |descriptors| MAX_WATCHES.min(descriptors / 4))
}

impl Supervisor {
    fn reconcile(&mut self) {
        let have_mappings_changed = self.take_linter();
        let mut unselected = std::mem::take(&mut self.kinds);
        let mut free_watches = most_watches();
        self.left_out.clear();
        for target in selection::targets(&self.watcher) {
            let name = target.resource.to_string();
            let needs_watch = unselected.get(&name).is_none_or(|kind| kind.state.borrow().is_active());
            if needs_watch && free_watches == 0 && target.role > Role::Crds {
                self.left_out.push(name);
                continue;
            }
            free_watches = free_watches.saturating_sub(needs_watch.into());
            let kind = match unselected.remove(&name) {
                Some(kind) => self.update(kind, target, have_mappings_changed),
                None => self.start(target),
            };
            self.kinds.insert(name, kind);
        }
        for (name, mut kind) in unselected {
            self.stop(&mut kind);
            tracing::info!(resource = name, "no longer watching this kind");
        }
        self.watcher.refused_kinds.set(self.kinds.values().filter(|kind| kind.state.borrow().is_refused()).count());
    }

    /// Hands a reloaded config to the monitor, and tells whether its mappings differ.
    fn take_linter(&mut self) -> bool {
        let previous = std::mem::replace(&mut self.linter, self.watcher.linter.load_full());
        self.watcher.monitor.borrow_mut().set_linter(self.linter.clone());
        !Arc::ptr_eq(&previous, &self.linter) && !previous.config.same_mappings(&self.linter.config)
    }

    fn start(&mut self, target: Target) -> WatchedKind {
        let source = self.watcher.source_of(&target.resource, target.role == Role::Core);
        self.watcher.set_sync_state(source, SyncState::Syncing);
        let mut kind = WatchedKind::new(target, source);
        self.start_informer(&mut kind);
        kind
    }

    fn update(&mut self, mut kind: WatchedKind, target: Target, have_mappings_changed: bool) -> WatchedKind {
        if kind.target.resource != target.resource {
            self.stop(&mut kind);
            return self.start(target);
        }
        // What is kept of an object depends on its kind's CRD and mapping.
        let is_remapped = have_mappings_changed && target.role != Role::Core && target.role != Role::Crds;
        let is_redefined = is_remapped || kind.target.crd_generation != target.crd_generation;
        kind.target = target;
        match kind.state() {
            KindState::Dropped { until } if until <= Instant::now() => self.start_informer(&mut kind),
            state if state.is_active() && is_redefined => self.relist(&mut kind),
            _ => {}
        }
        kind
    }

    fn relist(&mut self, kind: &mut WatchedKind) {
        kind.stop_informer();
        self.watcher.set_sync_state(kind.source, SyncState::Syncing);
        self.start_informer(kind);
    }

    fn start_informer(&mut self, kind: &mut WatchedKind) {
        kind.state.replace(KindState::Starting);
        let (watcher, target, state) = (self.watcher.clone(), kind.target.clone(), kind.state.clone());
        kind.informer =
            Some(self.informers.spawn_local(Informer { watcher, source: kind.source, target, state }.run()));
    }

    fn stop(&self, kind: &mut WatchedKind) {
        kind.stop_informer();
        self.watcher.forget(kind.source);
    }

    fn enforce_budget(&mut self) {
        while let Some((name, bytes)) = self.kind_to_drop() {
            let Some(kind) = self.kinds.get_mut(&name) else { return };
            kind.stop_informer();
            self.watcher.forget(kind.source);
            kind.state.replace(KindState::Dropped { until: Instant::now() + kind.readmission.fail(None) });
            tracing::warn!(
                resource = name,
                bytes,
                budget = self.watcher.settings.budget,
                "over the memory budget, so this kind is dropped and not judged; raise --watch-budget and the memory limit"
            );
        }
    }

    /// The largest custom kind, else the largest other. A core kind goes only if dropping all the rest would not do.
    fn kind_to_drop(&self) -> Option<(String, usize)> {
        let (monitor, budget) = (self.watcher.monitor.borrow(), self.watcher.settings.budget);
        let size = |kind: &WatchedKind| monitor.stored_bytes(kind.source);
        if self.kinds.values().map(size).sum::<usize>() <= budget {
            return None;
        }
        let is_core = |kind: &WatchedKind| kind.target.role <= Role::Crds;
        let is_core_too_large = self.kinds.values().filter(|kind| is_core(kind)).map(size).sum::<usize>() > budget;
        let can_go = |kind: &WatchedKind| {
            // Without the CRDs, every custom kind would go too.
            kind.target.role != Role::Crds && kind.informer.is_some() && size(kind) > 0
        };
        let rank =
            |kind: &WatchedKind| (is_core(kind) == is_core_too_large, kind.target.resource.is_custom(), size(kind));
        let (name, kind) = self.kinds.iter().filter(|(_, kind)| can_go(kind)).max_by_key(|(_, kind)| rank(kind))?;
        Some((name.clone(), size(kind)))
    }
}
