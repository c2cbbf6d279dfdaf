//! The watcher's metrics.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;

use super::state_metrics::{StateCollector, States};
use crate::daemon::shared::{Shared, shared};
use crate::daemon::telemetry::metrics::{Counters, FindingLabels, Registry};

type Gauges = Family<[(&'static str, &'static str); 1], Gauge>;

#[derive(Clone)]
pub(super) struct Metrics {
    pub open: Family<FindingLabels, Gauge>,
    pub confirmed: Family<FindingLabels, Counter>,
    pub states: Shared<States>,
    pub pending: Gauge,
    pub objects: Gauge,
    pub stored_bytes: Gauge,
    pub synced: Family<[(&'static str, String); 1], Gauge>,
    pub unreadable: Counter,
    pub leader: Gauge,
    pub events: Counters,
    pub annotations: Counters,
    pub reports: Gauge,
    pub reports_omitted: Gauge,
    pub report_writes: Counters,
    pub rule_panics: Counters,
    pub list_outage: Outage,
    pub lease_outage: Outage,
    pub discovery_outage: Outage,
    pub events_outage: Outage,
    pub reports_outage: Outage,
    kinds: Gauges,
    restarts: Counter,
}

impl Metrics {
    pub fn new(registry: &mut Registry) -> Self {
        let failing: Gauges = registry.add("watch_failing", "Whether an operation of the watcher keeps failing");
        let outage = |operation| Outage(failing.get_or_create(&[("operation", operation)]).clone());
        let states = shared(States::default());
        registry.add_collector(StateCollector(states.clone()));
        Self {
            states,
            open: registry.add("open_findings", "Confirmed findings that the watcher holds open"),
            confirmed: registry.add("watch_findings", "Findings that the watcher has confirmed"),
            pending: registry.add("pending_findings", "States that are within their grace period"),
            objects: registry.add("watch_objects", "Objects that the watcher keeps"),
            stored_bytes: registry.add("watch_stored_bytes", "What those objects take of the watcher's budget"),
            synced: registry.add("watch_synced", "Whether a kind that the cluster serves is being watched"),
            unreadable: registry.add("watch_unreadable_objects", "Objects that could not be decoded"),
            leader: registry.add("leader", "Whether this replica writes Events, annotations and reports"),
            events: registry.add("events", "Attempts to write an Event"),
            annotations: registry.add("annotations", "Attempts to write an annotation"),
            reports: registry.add("reports", "OpenReports resources that this replica keeps"),
            reports_omitted: registry.add("reports_omitted", "Objects with findings that get no report, at a limit"),
            report_writes: registry.add("report_writes", "Attempts to write an OpenReports resource"),
            rule_panics: registry.rule_panics.clone(),
            list_outage: outage("list"),
            lease_outage: outage("lease"),
            discovery_outage: outage("discovery"),
            events_outage: outage("events"),
            reports_outage: outage("reports"),
            kinds: registry.add("watch_kinds", "Kinds that are watched, forbidden, or dropped for lack of room"),
            restarts: registry.add("watch_restarts", "Panics in the watcher, each one a bug"),
        }
    }

    pub fn set_kinds(&self, state: &'static str, count: usize) {
        set(&self.kinds.get_or_create(&[("state", state)]), count);
    }

    /// Until it has started again, the watcher sees nothing.
    pub fn count_restart(&self) {
        self.restarts.inc();
        self.list_outage.begin();
        self.open.clear();
        self.states.store(Default::default());
        self.synced.clear();
        self.kinds.clear();
        for gauge in [&self.pending, &self.objects, &self.stored_bytes, &self.leader] {
            gauge.set(0);
        }
    }
}

/// Whether one operation keeps failing.
#[derive(Clone)]
pub(super) struct Outage(Gauge);

impl Outage {
    /// True unless it had begun before, so that it is warned of once.
    pub fn begin(&self) -> bool {
        self.0.set(1) == 0
    }

    pub fn end(&self) {
        self.0.set(0);
    }
}

pub(super) fn set(gauge: &Gauge, value: usize) {
    gauge.set(value.try_into().unwrap_or(i64::MAX));
}
