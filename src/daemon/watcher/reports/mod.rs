//! Keeps open findings in OpenReports resources, for Policy Reporter and its like.
//!
//! A `writer` lists the reports that are `stored`, and `plan` compares them with the `report` that each object should have.

mod plan;
mod report;
mod stored;
mod writer;

use std::rc::Rc;
use std::time::Duration;

pub(super) use self::report::GROUP;
use self::report::Installation;
use self::writer::Writer;
use super::metrics::{self, Metrics};
use super::state::{Settings, Watcher};
use crate::cluster::Failure;
use crate::daemon::telemetry::logs::Throttle;

const PERIOD: Duration = Duration::from_millis(500);

pub(super) async fn run(watcher: Rc<Watcher>) {
    if !watcher.settings.open_reports {
        return std::future::pending().await;
    }
    let installation = installation(&watcher.settings);
    // A standby has none, since what it knew of the reports is out of date once another has led.
    let mut writers = Vec::new();
    loop {
        if !watcher.may_write() {
            writers.clear();
        } else if writers.is_empty() {
            writers.push(Writer::new(&watcher, &installation, true));
            if watcher.settings.namespace.is_none() {
                writers.push(Writer::new(&watcher, &installation, false));
            }
        }
        for writer in &mut writers {
            writer.work().await;
        }
        tell_state(&watcher.metrics, &writers);
        tokio::time::sleep(PERIOD).await;
    }
}

fn installation(settings: &Settings) -> Installation {
    let lease = settings.lease.as_ref().map(|lease| format!("{}/{}", lease.namespace, lease.name));
    Installation::new(&lease.unwrap_or_default(), settings.namespace.as_deref().unwrap_or_default())
}

fn tell_state(gauges: &Metrics, writers: &[Writer<'_>]) {
    static OMISSIONS: Throttle = Throttle::new(Duration::from_secs(60 * 60));
    let omitted = writers.iter().map(|writer| writer.omitted).sum();
    if omitted > 0 && gauges.reports_omitted.get() == 0 && OMISSIONS.allows() {
        tracing::warn!(
            limit = plan::MAX_REPORTS,
            namespace_limit = plan::MAX_IN_NAMESPACE,
            "too many objects have findings, so some get no report"
        );
    }
    metrics::set(&gauges.reports_omitted, omitted);
    metrics::set(&gauges.reports, writers.iter().map(Writer::reports).sum());

    let Some((resource, error)) = writers.iter().find_map(Writer::lasting_failure) else {
        return gauges.reports_outage.end();
    };
    if gauges.reports_outage.begin() {
        let hint = match error.code {
            Some(Failure::NOT_FOUND) => Some("install the OpenReports CRDs"),
            Some(Failure::FORBIDDEN) => Some("check quotas, and the rights to list, create, patch and delete them"),
            _ => None,
        };
        tracing::warn!(%resource, %error, hint, "cannot write reports; findings still appear everywhere else");
    }
}
