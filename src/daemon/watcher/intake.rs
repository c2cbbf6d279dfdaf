//! What the watcher does with each thing that the cache brings.

use std::sync::{Arc, PoisonError};
use std::time::Duration;

use super::metrics::Metrics;
use super::open_findings::OpenFindings;
use super::state::Settings;
use crate::cluster::cache::{Informer, Listener, Role, Status};
use crate::daemon::shared::Shared;
use crate::daemon::telemetry::logs::Throttle;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::monitor::{EventKind, Monitor, Observation, SourceId};
use crate::snapshot::Namespaces;

pub(super) struct Intake {
    pub settings: Settings,
    pub metrics: Metrics,
    pub published: Shared<OpenFindings>,
}

impl Listener for Intake {
    fn now(&self) -> Time {
        self.settings.now()
    }

    fn observe(&self, monitor: &mut Monitor, source: SourceId, object: Object, event_kind: EventKind) {
        let is_namespace_change = event_kind == EventKind::Changed && Namespaces::is_one(&object);
        let observation = Observation::new(object, event_kind, Some(self.now()));
        match &self.settings.observer {
            Some(observer) => {
                observer.lock().unwrap_or_else(PoisonError::into_inner).observe(monitor, source, observation)
            }
            None => drop(monitor.observe(source, observation)),
        }
        // Pods are written in a new namespace at once, so the webhook cannot wait a round for its labels.
        if is_namespace_change {
            self.published.store(Arc::new(OpenFindings::of(monitor)));
        }
    }

    fn note_unreadable(&self, error: &str) {
        static UNREADABLE: Throttle = Throttle::new(Duration::from_secs(60));
        self.metrics.unreadable.inc();
        if UNREADABLE.allows() {
            tracing::warn!(error, "cannot read an object, so neither it nor its owner's count of it is judged");
        }
    }

    /// A short interruption is logged only for the kinds without which nothing is judged.
    fn note_status(&self, informer: &Informer, before: &Status) {
        let (resource, is_evidence) = (informer.resource(), informer.want.role == Role::Evidence);
        match (before, &informer.status) {
            (Status::Interrupted { .. }, Status::Synced) if !is_evidence => {}
            (_, Status::Synced) => tracing::info!(%resource, "watching"),
            (Status::Synced, Status::Interrupted { failure, .. }) if is_evidence => {
                tracing::info!(%resource, error = %failure, "cut off; reconnecting");
            }
            _ => {}
        }
    }
}
