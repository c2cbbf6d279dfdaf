//! Says, in the log and the gauges, which kinds cannot be seen. One cause gets one line, however many kinds it strikes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::metrics;
use super::state::{LeftOut, Watcher};
use crate::cluster::Failure;
use crate::cluster::cache::{Informer, Role, Status, is_denial};

/// A kind that fails again within this long has not recovered.
const RECOVERY: Duration = Duration::from_secs(30);
/// How long the list of forbidden kinds waits for those that have not been tried yet.
const MAX_START: Duration = Duration::from_secs(30);
/// The label of the kinds that are watched only for having a status. There can be hundreds.
const OTHER_KINDS: &str = "other";

/// The informers, by the name of their resource.
type Kinds<'a> = BTreeMap<String, &'a Informer>;

#[derive(Default)]
pub(super) struct Health {
    /// With when each was last seen failing.
    reported_failing: BTreeMap<String, Instant>,
    reported_forbidden: BTreeSet<String>,
    has_reported_left_out: bool,
    starting_since: Option<Instant>,
    synced_labels: BTreeSet<String>,
}

impl Health {
    pub fn report(&mut self, watcher: &Watcher) {
        let informers = watcher.cache.informers();
        let kinds = &informers.iter().map(|informer| (informer.resource().to_string(), &**informer)).collect();
        let left_out = watcher.left_out.borrow();
        self.warn_of_failures(kinds);
        if self.have_all_been_tried(watcher, kinds) {
            self.warn_of_forbidden(kinds);
            let without_connection = left_out.iter().filter(|(_, why)| *why == LeftOut::NoConnection);
            self.warn_of_left_out(&Vec::from_iter(without_connection.map(|(want, _)| want.query.resource.to_string())));
        }
        self.set_synced_gauges(watcher, kinds);

        let count =
            |is_counted: fn(&Informer) -> bool| informers.iter().filter(|informer| is_counted(informer)).count();
        let gauges = &watcher.metrics;
        gauges.set_kinds("watched", count(Informer::is_active));
        gauges.set_kinds("forbidden", count(is_forbidden));
        gauges.set_kinds("dropped", left_out.len());
        if count(is_lasting_failure) > 0 || watcher.is_frozen.get() {
            gauges.list_outage.begin();
        } else {
            gauges.list_outage.end();
        }
    }

    fn warn_of_failures(&mut self, kinds: &Kinds<'_>) {
        let mut by_cause: BTreeMap<String, Vec<&String>> = BTreeMap::new();
        for (name, kind) in kinds {
            let Some(failure) = failure_of(kind).map(Failure::to_string) else { continue };
            if let Some(last_seen) = self.reported_failing.get_mut(name) {
                *last_seen = Instant::now();
            }
            by_cause.entry(failure).or_default().push(name);
        }
        self.reported_failing.retain(|_, last_seen| last_seen.elapsed() < RECOVERY);
        for (error, names) in by_cause {
            let is_reported = names.iter().any(|name| self.reported_failing.contains_key(*name));
            if !is_reported {
                if !names.iter().any(|name| is_lasting_failure(kinds[*name])) {
                    continue;
                }
                tracing::warn!(
                    resources = join(&names),
                    error,
                    "cut off; reporting nothing that depends on these kinds"
                );
            }
            self.reported_failing.extend(names.into_iter().map(|name| (name.clone(), Instant::now())));
        }
    }

    fn have_all_been_tried(&mut self, watcher: &Watcher, kinds: &Kinds<'_>) -> bool {
        let is_starting = kinds.values().any(|kind| matches!(kind.status, Status::Listing));
        if is_starting || watcher.discovered.borrow().is_none() {
            return self.starting_since.get_or_insert_with(Instant::now).elapsed() > MAX_START;
        }
        self.starting_since = None;
        true
    }

    fn warn_of_forbidden(&mut self, kinds: &Kinds<'_>) {
        let is_still_unseen = |kind: &&Informer| !matches!(kind.status, Status::Synced);
        self.reported_forbidden.retain(|name| kinds.get(name).is_some_and(is_still_unseen));
        let forbidden = || kinds.iter().filter(|(_, kind)| is_forbidden(kind));
        let new: Vec<_> =
            forbidden().map(|(name, _)| name).filter(|name| !self.reported_forbidden.contains(*name)).collect();
        if new.is_empty() {
            return;
        }
        // `--set` replaces the list, so it names the kinds that were reported before as well.
        let custom: Vec<_> =
            forbidden().filter(|(_, kind)| kind.resource().is_custom()).map(|(name, _)| name).collect();
        let values = format!("--set 'watcher.readResources={{{}}}'", join(&custom));
        tracing::warn!(
            resources = join(&new),
            chart_values = (!custom.is_empty()).then_some(values),
            hint = (!custom.is_empty()).then_some("--set replaces the list, so add the kinds that it holds already"),
            "forbidden to watch these kinds, so they are not judged; grant list and watch on them"
        );
        self.reported_forbidden.extend(new.into_iter().cloned());
    }

    fn warn_of_left_out(&mut self, left_out: &[String]) {
        if !left_out.is_empty() && !self.has_reported_left_out {
            tracing::warn!(
                resources = join(left_out),
                "too many kinds, so these are not judged; name those that matter most with --resource"
            );
        }
        self.has_reported_left_out = !left_out.is_empty();
    }

    /// A kind that is left out on purpose has no series, since that is no outage to alert on.
    fn set_synced_gauges(&mut self, watcher: &Watcher, kinds: &Kinds<'_>) {
        let mut values = BTreeMap::new();
        for (name, kind) in kinds.iter().filter(|(_, kind)| kind.is_active()) {
            let label = if kind.want.role == Role::Survey { OTHER_KINDS } else { name };
            *values.entry(label.to_owned()).or_insert(true) &= matches!(kind.status, Status::Synced);
        }
        for label in self.synced_labels.iter().filter(|label| !values.contains_key(*label)) {
            watcher.metrics.synced.remove(&[("resource", label.clone())]);
        }
        for (label, is_synced) in &values {
            metrics::set(&watcher.metrics.synced.get_or_create(&[("resource", label.clone())]), (*is_synced).into());
        }
        self.synced_labels = values.into_keys().collect();
    }
}

/// The failure of an informer that is cut off. A denial is none: it passes, or the kind soon counts as forbidden or not
/// served.
fn failure_of(informer: &Informer) -> Option<&Failure> {
    match &informer.status {
        Status::Interrupted { failure, .. } if !is_denial(failure) => Some(failure),
        _ => None,
    }
}

fn is_lasting_failure(informer: &Informer) -> bool {
    failure_of(informer).is_some() && informer.has_kept_failing()
}

fn is_forbidden(informer: &Informer) -> bool {
    matches!(&informer.status, Status::Denied(failure) if failure.is(Failure::FORBIDDEN))
}

fn join(names: impl IntoIterator<Item = impl ToString>) -> String {
    names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(",")
}
