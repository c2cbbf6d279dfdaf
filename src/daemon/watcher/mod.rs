//! The watcher. All of it runs on one thread; other threads see only the [`OpenFindings`].
//!
//! `selection` says which kinds to watch, from the CRDs and `discovery`. The `supervisor` has the cache load those, which
//! feeds the monitor by way of `intake`. `evaluation` publishes what it finds, for `events` and the `annotator` to write.
//! `reports` keeps it in OpenReports resources. `sweep` works out the `state_metrics`.

mod annotator;
mod discovery;
mod evaluation;
mod events;
mod health;
mod heartbeat;
mod intake;
mod lease;
mod metrics;
pub(crate) mod observer;
mod open_findings;
mod reports;
mod selection;
mod state;
mod state_metrics;
mod supervisor;
mod sweep;

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::task::JoinSet;

use self::metrics::Metrics;
pub(crate) use self::open_findings::OpenFindings;
use self::state::Watcher;
pub(crate) use self::state::{LeaseName, Settings};
use crate::cluster;
use crate::cluster::objects::backoff::Backoff;
use crate::daemon::shared::{Shared, shared};
use crate::daemon::telemetry::metrics::Registry;
use crate::lint::linter::Linter;

/// Each restart lists the whole cluster.
const FIRST_RESTART: Duration = Duration::from_secs(5);
const MAX_RESTART: Duration = Duration::from_secs(5 * 60);

/// Watches until `stop` completes.
pub(crate) fn start(
    config: &cluster::Config,
    settings: Settings,
    linter: Shared<Linter>,
    registry: &mut Registry,
    stop: impl Future<Output = ()> + Send + 'static,
) -> (Shared<OpenFindings>, std::thread::JoinHandle<()>) {
    let findings = shared(OpenFindings::default());
    let (metrics, published) = (Metrics::new(registry), findings.clone());
    let thread = cluster::in_background(config, async move |client| {
        let identity = lease::identity();
        let spawn = || {
            let (client, settings, linter) = (client.clone(), settings.clone(), linter.clone());
            spawn_tasks(Watcher::new(client, settings, linter, published.clone(), metrics.clone(), identity.clone()))
        };
        let on_panic = || {
            tracing::error!("the watcher has stopped, which is a bug in statuslint; it will start again");
            published.store(Arc::default());
            metrics.count_restart();
        };
        keep_running(spawn, on_panic, stop).await;
        lease::release(&client, &settings, &identity).await;
    });
    (findings, thread)
}

/// None of them ends but by a panic.
fn spawn_tasks(watcher: Watcher) -> JoinSet<()> {
    let (watcher, mut tasks) = (Rc::new(watcher), JoinSet::new());
    tasks.spawn_local(supervisor::run(watcher.clone()));
    tasks.spawn_local(discovery::run(watcher.clone()));
    tasks.spawn_local(heartbeat::run(watcher.clone()));
    tasks.spawn_local(evaluation::run(watcher.clone()));
    tasks.spawn_local(sweep::run(watcher.clone()));
    tasks.spawn_local(events::run(watcher.clone()));
    tasks.spawn_local(annotator::run(watcher.clone()));
    tasks.spawn_local(reports::run(watcher.clone()));
    tasks.spawn_local(lease::run(watcher));
    tasks
}

/// When one task ends, starts all of them afresh: a panic may have left what they share half changed.
async fn keep_running(spawn: impl Fn() -> JoinSet<()>, on_panic: impl Fn(), stop: impl Future<Output = ()>) {
    let stop = stop.shared();
    let mut backoff = Backoff::new(FIRST_RESTART, MAX_RESTART);
    loop {
        let (started, mut tasks) = (Instant::now(), spawn());
        tokio::select! {
            () = stop.clone() => return tasks.shutdown().await,
            _ = tasks.join_next() => tasks.shutdown().await,
        }
        on_panic();
        if started.elapsed() > MAX_RESTART {
            backoff.reset();
        }
        if tokio::time::timeout(backoff.fail(None), stop.clone()).await.is_ok() {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_panic_ends_the_other_tasks_and_starts_all_afresh() {
        let (starts, panics, held_by_tasks) = (Cell::new(0), Cell::new(0), Arc::new(()));
        let spawn = || {
            assert_eq!(Arc::strong_count(&held_by_tasks), 1);
            starts.set(starts.get() + 1);
            let (mut tasks, held) = (JoinSet::new(), held_by_tasks.clone());
            tasks.spawn(std::future::pending().map(|()| drop(held)));
            if starts.get() < 3 {
                tasks.spawn(async { panic!("a bug") });
            }
            tasks
        };
        keep_running(spawn, || panics.set(panics.get() + 1), tokio::time::sleep(Duration::from_secs(3600))).await;
        assert_eq!((starts.get(), panics.get()), (3, 2));
    }
}
