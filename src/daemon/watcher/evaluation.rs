//! Once a second: judges what has changed or come due, logs the changes, and publishes the open findings.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use super::observer::{Round, Visibility};
use super::open_findings::OpenFindings;
use super::state::{LeftOut, Watcher};
use super::state_metrics::MAX_SERIES;
use super::{events, metrics};
use crate::cluster::Failure;
use crate::cluster::cache::{Informer, Role, Status};
use crate::daemon::telemetry::logs::log_finding;
use crate::daemon::telemetry::metrics::{FindingLabels, count_rule_panic};
use crate::lint::finding::Finding;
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
    let (mut open, mut counted) = (HashMap::new(), HashSet::new());
    let mut mappings_reviewed = Instant::now();
    loop {
        let linter = watcher.linter.load_full();
        let due = watcher.cache.monitor.borrow_mut().due(watcher.now());
        for (number, visit) in (1..).zip(due) {
            watcher.cache.monitor.borrow_mut().revisit(visit, watcher.now());
            if number % BATCH == 0 {
                tokio::task::yield_now().await;
            }
        }
        publish(&watcher, &linter, &mut open);
        let changes = watcher.cache.monitor.borrow_mut().take_changes();
        tell_observer(&watcher, &changes);
        for change in changes {
            record(&watcher, &linter, change, &mut counted);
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
    for doubt in watcher.cache.monitor.borrow_mut().mapping_usage.take_warnings(enough) {
        tracing::warn!(doubt, "a mapping may be misspelt");
    }
}

/// `counted` holds the series of the counter of confirmed findings.
fn record(watcher: &Watcher, linter: &Linter, change: Change, counted: &mut HashSet<FindingLabels>) {
    if let Change::Confirmed(finding) | Change::Step(finding) = &change {
        let labels = labels(watcher, linter, finding, |labels| counted.contains(labels) || counted.len() < MAX_SERIES);
        watcher.metrics.confirmed.get_or_create(&labels).inc();
        counted.insert(labels);
    }
    match change {
        Change::Pending(finding) => log_finding!(DEBUG, &finding, "finding pending"),
        Change::Withdrawn(_) | Change::Traced(_) => {}
        Change::Confirmed(finding) => {
            log_finding!(INFO, &finding, "finding confirmed");
            events::queue_open(watcher, &finding);
        }
        Change::Resolved(finding) => log_finding!(INFO, &finding, "finding resolved"),
        Change::Step(finding) => {
            log_finding!(INFO, &finding, "finding in a transition");
            events::queue_transition(watcher, &finding);
        }
        Change::RulePanicked(rule) => count_rule_panic(&watcher.metrics.rule_panics, rule),
    }
}

/// With `--state-metrics` they name the namespace, as long as that series `has_room`.
fn labels(
    watcher: &Watcher,
    linter: &Linter,
    finding: &Finding,
    has_room: impl Fn(&FindingLabels) -> bool,
) -> FindingLabels {
    let mut labels = FindingLabels::of(finding, linter);
    if watcher.settings.state_metrics {
        labels.namespace = Some(finding.object.namespace.clone().unwrap_or_default());
        if !has_room(&labels) {
            labels.namespace = Some(String::new());
        }
    }
    labels
}

/// `open` keeps the series that there have been, so that one falls to zero and does not vanish. That of a namespace does
/// vanish, since namespaces come and go.
fn publish(watcher: &Watcher, linter: &Linter, open: &mut HashMap<FindingLabels, usize>) {
    let monitor = watcher.cache.monitor.borrow();
    watcher.published.store(Arc::new(OpenFindings::of(&monitor)));
    open.values_mut().for_each(|count| *count = 0);
    for finding in monitor.reportable().flat_map(|open| &open.findings) {
        let labels = labels(watcher, linter, finding, |labels| open.contains_key(labels) || open.len() < MAX_SERIES);
        *open.entry(labels).or_default() += 1;
    }
    let gauges = &watcher.metrics;
    for (labels, _) in open.extract_if(|labels, count| *count == 0 && labels.namespace.is_some()) {
        gauges.open.remove(&labels);
    }
    for (labels, count) in open {
        metrics::set(&gauges.open.get_or_create(labels), *count);
    }
    metrics::set(&gauges.pending, monitor.pending());
    metrics::set(&gauges.objects, monitor.objects());
    metrics::set(&gauges.stored_bytes, monitor.total_bytes());
    gauges.leader.set((watcher.settings.writes() && watcher.may_write()).into());
}

fn tell_observer(watcher: &Watcher, changes: &[Change]) {
    let Some(observer) = &watcher.settings.observer else { return };
    let informers = watcher.cache.informers();
    let mut kinds =
        Vec::from_iter(informers.iter().map(|informer| (informer.want.clone(), visibility(watcher, informer))));
    drop(informers);
    kinds.extend(watcher.left_out.borrow().iter().map(|(want, why)| {
        let cause = match why {
            LeftOut::NoConnection => "there are too many kinds to watch them all",
            LeftOut::OverBudget => "its objects do not fit into --watch-budget",
        };
        (want.clone(), Visibility::LeftOut(cause))
    }));
    // The supervisor may not have planned the kinds that have just been discovered.
    let is_discovering = watcher.cache.crds.borrow().are_awaited()
        || watcher.discovered.borrow().is_none()
        || super::selection::plan(watcher).len() > kinds.len();
    let mut observer = observer.lock().unwrap_or_else(PoisonError::into_inner);
    observer.end_round(&Round {
        now: watcher.now(),
        monitor: &watcher.cache.monitor.borrow(),
        changes,
        kinds,
        is_discovering,
    });
    if observer.take_relist_request() {
        watcher.cache.relist(|informer| informer.want.role != Role::Crds && observer.needs(informer.resource()));
    }
}

fn visibility(watcher: &Watcher, informer: &Informer) -> Visibility {
    let gap = informer.last_gap.take();
    match &informer.status {
        Status::Stopped | Status::Listing => Visibility::Awaited,
        Status::Synced if watcher.is_frozen.get() => {
            Visibility::CutOff("the API server cannot read its storage".to_owned())
        }
        // A gap between two rounds may have cost writes too.
        Status::Synced => gap.map_or(Visibility::Watched, |failure| Visibility::CutOff(failure.to_string())),
        // Its CRD has been deleted, or has only just been created.
        Status::Interrupted { failure, .. } if failure.is(Failure::NOT_FOUND) => Visibility::Awaited,
        Status::Interrupted { failure, .. } => Visibility::CutOff(failure.to_string()),
        Status::Denied(failure) if failure.is(Failure::FORBIDDEN) => Visibility::Forbidden,
        Status::Denied(_) => Visibility::NotServed,
    }
}
