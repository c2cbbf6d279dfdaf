//! Looks up the wanted kinds that no known CRD defines: all of them, if the watcher may not read CRDs.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::selection;
use super::state::Watcher;
use crate::cluster::Failure;
use crate::cluster::cache::LASTING_FAILURES;
use crate::cluster::discovery::Catalog;
use crate::cluster::objects::backoff::Backoff;
use crate::cluster::resource::{Resource, ResourceName};

const PERIOD: Duration = Duration::from_secs(10);
/// While CRDs are watched, only aggregated APIs come and go unseen.
const PERIOD_BESIDE_CRDS: Duration = Duration::from_secs(60);
/// However often what is wanted changes.
const MIN_PERIOD: Duration = Duration::from_secs(2);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(30);

pub(super) async fn run(watcher: Rc<Watcher>) {
    // Only a CRD tells the storage version.
    while watcher.cache.crds.borrow().are_awaited() {
        sleep(Duration::from_millis(100)).await;
    }
    let mut backoff = Backoff::new(FIRST_PAUSE, MAX_PAUSE);
    let mut reported_missing = BTreeSet::new();
    loop {
        let wanted = not_defined_by_crds(&watcher);
        match refresh(&watcher, &wanted).await {
            Ok(()) => {
                backoff.reset();
                watcher.metrics.discovery_outage.end();
                report_missing(&watcher, &wanted, &mut reported_missing);
                wait_until_due(&watcher, &wanted).await;
            }
            Err(error) => {
                let pause = backoff.fail(error.retry_after);
                // A throttle has been waited out for minutes already.
                let is_lasting = backoff.failures() >= LASTING_FAILURES || error.is_throttle();
                if is_lasting && watcher.metrics.discovery_outage.begin() {
                    tracing::warn!(%error, "cannot discover which kinds are served, so some may go unwatched");
                }
                sleep(pause).await;
            }
        }
    }
}

fn not_defined_by_crds(watcher: &Watcher) -> BTreeSet<ResourceName> {
    let mut wanted = selection::wanted(watcher);
    for kind in watcher.cache.crds.borrow().kinds() {
        wanted.retain(|name| !name.is(&kind.resource, &kind.aliases));
    }
    wanted
}

async fn refresh(watcher: &Watcher, wanted: &BTreeSet<ResourceName>) -> Result<(), Failure> {
    let is_relevant = |group: &str| wanted.iter().any(|name| name.may_be_in(group));
    let outcome =
        if wanted.is_empty() { Ok(Catalog::default()) } else { Catalog::read(&watcher.client, is_relevant).await };
    let mut discovered = watcher.discovered.borrow_mut();
    let known = discovered.get_or_insert_default();
    let catalog = outcome?;
    let found: BTreeMap<_, _> =
        wanted.iter().filter_map(|name| Some((name.clone(), catalog.find(name)?.clone()))).collect();
    // A group that is down matters only if it might hold a kind that was not found.
    let mut failed_groups = catalog.failed_groups;
    failed_groups.retain(|group, _| wanted.iter().any(|name| name.may_be_in(group) && !found.contains_key(name)));
    // What was in a group that cannot be read now is taken to be there still.
    known.retain(|name, resource| wanted.contains(name) && failed_groups.contains_key(resource.group()));
    known.extend(found);
    keep_served_owner_kinds(watcher, known);
    match failed_groups.pop_first() {
        Some((group, failure)) => Err(Failure::new(failure.code, &format!("API group {group}: {failure}"))),
        None => Ok(()),
    }
}

fn keep_served_owner_kinds(watcher: &Watcher, served: &BTreeMap<ResourceName, Resource>) {
    let mut owner_kinds = watcher.cache.owner_kinds.borrow_mut();
    for name in served.keys() {
        owner_kinds.promote(name);
    }
}

fn report_missing(watcher: &Watcher, wanted: &BTreeSet<ResourceName>, reported: &mut BTreeSet<ResourceName>) {
    let discovered = watcher.discovered.borrow();
    for name in &watcher.settings.resources {
        let is_found = !wanted.contains(name) || discovered.as_ref().is_some_and(|found| found.contains_key(name));
        if !is_found && reported.insert(name.clone()) {
            tracing::info!(resource = %name, "the cluster does not serve this kind; it will be watched once it does");
        }
    }
}

async fn wait_until_due(watcher: &Watcher, wanted: &BTreeSet<ResourceName>) {
    let started = Instant::now();
    loop {
        sleep(MIN_PERIOD).await;
        let period = if watcher.cache.crds.borrow().are_known() { PERIOD_BESIDE_CRDS } else { PERIOD };
        if started.elapsed() >= period || not_defined_by_crds(watcher) != *wanted {
            return;
        }
    }
}
