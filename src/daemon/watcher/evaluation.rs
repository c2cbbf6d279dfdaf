//! Once a second: judges what has changed or come due, logs the changes, and publishes the open findings.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use super::kind::KindState;
use super::observer::{Round, Visibility};
use super::open_findings::OpenFindings;
use super::state::Watcher;
use super::{events, metrics, selection};
use crate::cluster::Failure;
use crate::cluster::resource::Resource;
use crate::daemon::telemetry::logs::log_finding;
use crate::daemon::telemetry::metrics::{FindingLabels, count_rule_panic};
use crate::lint::linter::Linter;
use crate::monitor::Change;

const PERIOD: Duration = Duration::from_secs(1);
/// The first evaluation judges the whole cluster, and the informers and the Lease share its thread.
const BATCH: usize = 500;
/// A mapping's path is in doubt once this many objects have lacked it. One that has just been created lacks most.
const ENOUGH_OBJECTS: usize = 20;
/// For kinds that have fewer.
const MAPPING_REVIEW_PERIOD: Duration = Duration::from_secs(10 * 60);

pub(super) async fn run(watcher: Rc<Watcher>) {
    let (mut open, mut mappings_reviewed) = (HashMap::new(), Instant::now());
    loop {
        let linter = watcher.linter.load_full();
        let due = watcher.monitor.borrow_mut().due(watcher.now());
        for batch in due.chunks(BATCH) {
            for visit in batch {
                watcher.monitor.borrow_mut().revisit(*visit, watcher.now());
            }
            tokio::task::yield_now().await;
        }
        drop(due);
        publish(&watcher, &linter, &mut open);
        let changes = watcher.monitor.borrow_mut().take_changes();
        tell_observer(&watcher, &changes);
        for change in changes {
            record(&watcher, &linter, change);
        }
        warn_of_unmatched_paths(&watcher, &mut mappings_reviewed);
        tokio::time::sleep(PERIOD).await;
    }
}

fn warn_of_unmatched_paths(watcher: &Watcher, reviewed: &mut Instant) {
    let mut enough = ENOUGH_OBJECTS;
    if reviewed.elapsed() > MAPPING_REVIEW_PERIOD {
        (enough, *reviewed) = (1, Instant::now());
    }
    for doubt in watcher.monitor.borrow_mut().mapping_usage.take_warnings(enough) {
        tracing::warn!(doubt, "a mapping may be misspelt");
    }
}

fn record(watcher: &Watcher, linter: &Linter, change: Change) {
    if let Change::Confirmed(finding) | Change::Step(finding) = &change {
        watcher.metrics.confirmed.get_or_create(&FindingLabels::of(finding, linter)).inc();
    }
    match change {
        Change::Pending(finding) => log_finding!(DEBUG, &finding, "finding pending"),
        Change::Withdrawn(_) | Change::Traced(_) => {}
        Change::Confirmed(finding) => {
            log_finding!(INFO, &finding, "finding confirmed");
            events::queue_open(watcher, finding);
        }
        Change::Resolved(finding) => log_finding!(INFO, &finding, "finding resolved"),
        Change::Step(finding) => {
            log_finding!(INFO, &finding, "finding in a transition");
            events::queue_transition(watcher, finding);
        }
        Change::RulePanicked(rule) => count_rule_panic(&watcher.metrics.rule_panics, rule),
    }
}

/// `open` keeps every series that there has been, so that one falls to zero and does not vanish.
fn publish(watcher: &Watcher, linter: &Linter, open: &mut HashMap<FindingLabels, usize>) {
    let monitor = watcher.monitor.borrow();
    watcher.published.store(Arc::new(OpenFindings::of(&monitor)));
    open.values_mut().for_each(|count| *count = 0);
    for finding in monitor.reportable().flat_map(|open| &open.findings) {
        *open.entry(FindingLabels::of(finding, linter)).or_default() += 1;
    }
    let gauges = &watcher.metrics;
    for (labels, count) in open {
        metrics::set(&gauges.open.get_or_create(labels), *count);
    }
    metrics::set(&gauges.pending, monitor.pending());
    metrics::set(&gauges.objects, monitor.objects());
    let sources = 0..watcher.resources.borrow().len();
    metrics::set(&gauges.stored_bytes, sources.map(|source| monitor.stored_bytes(source)).sum());
    gauges.leader.set((watcher.settings.writes() && watcher.may_write()).into());
}

fn tell_observer(watcher: &Watcher, changes: &[Change]) {
    let Some(observer) = &watcher.settings.observer else { return };
    let mut kinds = Vec::new();
    for target in selection::targets(watcher) {
        let visibility = visibility(watcher, &target.resource);
        kinds.push((target.resource, visibility));
    }
    let is_discovering = watcher.crds.borrow().are_awaited() || watcher.discovered.borrow().is_none();
    let round = Round { now: watcher.now(), monitor: &watcher.monitor.borrow(), changes, kinds, is_discovering };
    observer.lock().unwrap_or_else(PoisonError::into_inner).end_round(&round);
}

fn visibility(watcher: &Watcher, resource: &Resource) -> Visibility {
    let state = watcher.kind_states.borrow().get(&resource.to_string()).and_then(|state| state.upgrade());
    match state.map_or(KindState::Starting, |state| state.borrow().clone()) {
        KindState::Starting => Visibility::Awaited,
        KindState::Synced if watcher.is_frozen.get() => {
            Visibility::CutOff("the API server cannot read its storage".to_owned())
        }
        KindState::Synced => Visibility::Watched,
        // Its CRD has been deleted, or has only just been created.
        KindState::Interrupted { failure, .. } if failure.is(Failure::NOT_FOUND) => Visibility::Awaited,
        KindState::Interrupted { failure, .. } => Visibility::CutOff(failure.to_string()),
        KindState::Forbidden => Visibility::Forbidden,
        KindState::NotServed => Visibility::NotServed,
        KindState::Dropped { .. } => Visibility::CutOff("its objects do not fit into --watch-budget".to_owned()),
    }
}
