//! Has the cache load every selected kind, as far as descriptors and the memory budget allow.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::health::Health;
use super::selection;
use super::state::{LeftOut, Watcher};
use crate::cluster::cache::{Informer, Role, Want, max_watches};
use crate::cluster::objects::backoff::Backoff;
use crate::lint::linter::Linter;

const PERIOD: Duration = Duration::from_millis(500);
/// The backoff before a kind that was dropped gets another chance, since it may have shrunk.
const FIRST_READMISSION: Duration = Duration::from_secs(10 * 60);
const MAX_READMISSION: Duration = Duration::from_secs(2 * 60 * 60);

struct Supervisor {
    watcher: Rc<Watcher>,
    /// The kinds that have been dropped for the budget's sake, by name, each with when it may come back.
    dropped: BTreeMap<String, (Instant, Backoff)>,
    /// The linter that was in force at the last reconciliation.
    linter: Arc<Linter>,
}

pub(super) async fn run(watcher: Rc<Watcher>) {
    let mut supervisor =
        Supervisor { watcher: watcher.clone(), dropped: BTreeMap::new(), linter: watcher.linter.load_full() };
    let mut health = Health::default();
    let mut ticks = tokio::time::interval(PERIOD);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            _ = ticks.tick() => {
                supervisor.reconcile();
                supervisor.enforce_budget();
                health.report(&watcher);
            }
            () = watcher.cache.changed.notified() => supervisor.enforce_budget(),
        }
    }
}

impl Supervisor {
    fn reconcile(&mut self) {
        let cache = &self.watcher.cache;
        let previous = std::mem::replace(&mut self.linter, self.watcher.linter.load_full());
        cache.monitor.borrow_mut().set_linter(self.linter.clone());
        // What is kept of a custom resource depends on its mapping.
        if !Arc::ptr_eq(&previous, &self.linter) && !previous.config.same_mappings(&self.linter.config) {
            cache.relist(|informer| !is_core(informer.want.role));
        }

        let mut free_watches = max_watches();
        let (mut plan, mut left_out) = (Vec::new(), Vec::new());
        for want in selection::plan(&self.watcher) {
            let needs_watch = cache.source(&want.query).is_none_or(|source| !cache.informer(source).is_denied());
            if self.is_dropped(&want) {
                left_out.push((want, LeftOut::OverBudget));
            } else if needs_watch && free_watches == 0 && !is_core(want.role) {
                left_out.push((want, LeftOut::NoConnection));
            } else {
                free_watches = free_watches.saturating_sub(needs_watch.into());
                plan.push(want);
            }
        }
        for informer in cache.informers() {
            let is_planned = |want: &Want| want.query.resource.group_kind() == informer.resource().group_kind();
            if !plan.iter().any(is_planned) && !self.is_dropped(&informer.want) {
                tracing::info!(resource = %informer.resource(), "no longer watching this kind");
            }
        }
        cache.load(&plan);
        self.watcher.left_out.replace(left_out);
    }

    fn is_dropped(&self, want: &Want) -> bool {
        self.dropped.get(&want.query.resource.to_string()).is_some_and(|(until, _)| Instant::now() < *until)
    }

    fn enforce_budget(&mut self) {
        while let Some((name, bytes)) = self.kind_to_drop() {
            tracing::warn!(
                resource = name,
                bytes,
                budget = self.watcher.settings.budget,
                "over the memory budget, so this kind is dropped and not judged; raise --watch-budget and the memory limit"
            );
            let first = || (Instant::now(), Backoff::new(FIRST_READMISSION, MAX_READMISSION));
            let (until, backoff) = self.dropped.entry(name).or_insert_with(first);
            *until = Instant::now() + backoff.fail(None);
            self.reconcile();
        }
    }

    /// The largest custom kind, else the largest other. A core kind goes only if dropping all the rest would not do.
    fn kind_to_drop(&self) -> Option<(String, usize)> {
        let monitor = self.watcher.cache.monitor.borrow();
        let budget = self.watcher.settings.budget;
        if monitor.total_bytes() <= budget {
            return None;
        }
        let informers = self.watcher.cache.informers();
        let size = |informer: &Informer| monitor.stored_bytes(informer.source);
        let core = informers.iter().filter(|informer| is_core(informer.want.role));
        let is_core_too_large = core.map(|informer| size(informer)).sum::<usize>() > budget;
        // Without the CRDs, every custom kind would go too.
        let candidates = informers.iter().filter(|informer| informer.want.role != Role::Crds && size(informer) > 0);
        let largest = candidates.max_by_key(|informer| {
            (is_core(informer.want.role) == is_core_too_large, informer.resource().is_custom(), size(informer))
        })?;
        Some((largest.resource().to_string(), size(largest)))
    }
}

/// Whether it is the role of the pods, the built-in workloads, the nodes or the CRDs.
fn is_core(role: Role) -> bool {
    matches!(role, Role::Evidence | Role::Crds)
}
