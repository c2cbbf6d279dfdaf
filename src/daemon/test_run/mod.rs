//! `statuslint watch` beside a test suite: it writes nothing to the cluster, ends with the tests, and gives a verdict.

mod collector;
mod command;
mod coverage;
mod scope;

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};

use self::collector::Collector;
pub(crate) use self::scope::Scope;
use super::process::Daemon;
use super::server::Stage;
use super::signals::Signals;
use super::watcher;
use crate::cluster;
use crate::lint::linter::Linter;
use crate::output::terminal;
use crate::output::test_run::Outcome;

/// How long an operator under test has to react. Test objects seldom live as long as the rules' own periods.
const OPERATOR_GRACE: Duration = Duration::from_secs(10);

const START_TIMEOUT: Duration = Duration::from_secs(60);
/// For each of the two steps of catching up.
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(15);
const POLL_PERIOD: Duration = Duration::from_millis(50);

pub(crate) struct Settings<'a> {
    pub scope: Scope,
    /// A file that exists for as long as every kind is watched.
    pub ready_file: Option<&'a Path>,
    /// The tests. Without them, the run ends at a signal.
    pub command: &'a [OsString],
}

/// `daemon` is used for its logs and its config. Nothing listens, since the operator may want the same port.
pub(crate) fn run(
    settings: &Settings<'_>,
    mut daemon: Daemon,
    mut watching: watcher::Settings,
    access: &cluster::Config,
) -> Outcome {
    // That of a run which was killed would start the tests too soon.
    remove_ready_file(settings);
    let collector = Arc::new(Mutex::new(Collector::new(settings.scope.clone())));
    watching.events.clear();
    watching.lease = None;
    watching.first_groups.clone_from(&settings.scope.groups);
    watching.lacks_controllers = settings.scope.lacks_controllers;
    watching.observer = Some(collector.clone());
    let stop = daemon.reaching(Stage::Stopping);
    daemon.linter.rcu(|linter| Linter::clone(linter).with_operator_grace_limit(OPERATOR_GRACE));
    watcher::start(access, watching, daemon.linter.clone(), &mut daemon.registry, stop);

    let errors = cluster::block_on(attend(settings, &collector, access));
    lock(&collector).close(errors)
}

fn remove_ready_file(settings: &Settings<'_>) {
    if let Some(path) = settings.ready_file {
        // It may not exist, and the tests may have removed their folder already.
        let _ = std::fs::remove_file(path);
    }
}

fn lock(collector: &Mutex<Collector>) -> MutexGuard<'_, Collector> {
    collector.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sees the run through from start to end, and returns what went wrong with it.
async fn attend(settings: &Settings<'_>, collector: &Mutex<Collector>, access: &cluster::Config) -> Vec<anyhow::Error> {
    let mut signals = match begin(settings, collector).await {
        Ok(signals) => signals,
        Err(error) => return vec![error],
    };
    let tests = command::wait(settings.command, &mut signals).await;
    let catching_up = catch_up(collector, access).await;
    remove_ready_file(settings);
    [tests, catching_up].into_iter().filter_map(Result::err).collect()
}

async fn begin(settings: &Settings<'_>, collector: &Mutex<Collector>) -> anyhow::Result<Signals> {
    let mut signals = Signals::catch()?;
    tokio::select! {
        () = poll(START_TIMEOUT, || lock(collector).is_settled()) => {}
        _ = signals.next() => bail!("stopped before every kind was watched"),
    }
    if !lock(collector).begin() {
        bail!("the run has not begun, since it could not have been judged");
    }
    if let Some(path) = settings.ready_file {
        std::fs::write(path, "").with_context(|| format!("cannot create {}", path.display()))?;
    }
    terminal::note("watching; the test run has begun");
    Ok(signals)
}

/// The last writes of the tests are still on their way, and have to be judged too.
async fn catch_up(collector: &Mutex<Collector>, access: &cluster::Config) -> anyhow::Result<()> {
    // A watch that lags or has been cut looks like a quiet one, so what it brings is then checked against a list.
    for relists in [false, true] {
        lock(collector).expect_more(relists);
        poll(CATCH_UP_TIMEOUT, || lock(collector).has_caught_up()).await;
    }
    if let Err(failure) = cluster::reach(access).await {
        bail!("the API server went before the run ended, so its last writes may be unseen: {failure}");
    }
    Ok(())
}

async fn poll(timeout: Duration, is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + timeout;
    while !is_done() && Instant::now() < deadline {
        tokio::time::sleep(POLL_PERIOD).await;
    }
}
