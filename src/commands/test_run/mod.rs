//! `statuslint watch` beside a test suite: it writes nothing to the cluster, ends with the tests, and gives a verdict.

mod coverage;
mod ending;
mod journal;
mod report;
mod scope;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};

use self::ending::Signals;
use self::journal::Journal;
use self::report::{ReportFile, Verdict};
use self::scope::Scope;
use super::daemon::Daemon;
use crate::cluster;
use crate::daemon::server::Stage;
use crate::daemon::watcher;
use crate::output::report::FailOn;
use crate::output::terminal::{self, Exit};

/// The id of the flags of which any one makes a test run.
pub(super) const GROUP: &str = "test_run";

const LONGEST_START: Duration = Duration::from_secs(60);
const LONGEST_CATCH_UP: Duration = Duration::from_secs(8);
const POLL_PERIOD: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
#[command(next_help_heading = "Test run (any of these: write nothing to the cluster, and end with a report)")]
#[group(id = GROUP, conflicts_with_all = ["events", "annotate", "open_reports", "lease", "no_lease", "metrics_listen", "now"])]
pub(super) struct Args {
    /// Also write the report to this file: JSON for *.json, JUnit for *.xml, else text; can be repeated
    #[arg(long = "report", value_name = "FILE")]
    reports: Vec<PathBuf>,
    /// The mildest class of confirmed finding that gives exit code 1 [default: contradiction]
    #[arg(long, value_name = "CLASS")]
    fail_on: Option<FailOn>,
    /// Report only on kinds of this API group, and fail unless one of its statuses is written; can be repeated
    #[arg(long = "group", value_name = "API_GROUP")]
    groups: Vec<String>,
    /// The cluster runs no controllers and no kubelet, as under envtest: believe the statuses of built-in kinds
    #[arg(long)]
    no_controllers: bool,
    /// Create this file once every kind is watched, for tests that wait for it
    #[arg(long, value_name = "FILE")]
    ready_file: Option<PathBuf>,
    /// The tests, started once every kind is watched. Without them, the run ends at SIGTERM or SIGINT
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// `daemon` is used for its logs and its config. Nothing listens, since the operator may want the same port.
pub(super) fn run(
    args: &Args,
    mut daemon: Daemon,
    mut settings: watcher::Settings,
    access: &cluster::Config,
) -> anyhow::Result<Exit> {
    // Better now than after an hour of tests. It also leaves no earlier run's report behind.
    let files = args.reports.iter().map(|path| ReportFile::create(path)).collect::<anyhow::Result<Vec<_>>>()?;
    let scope = Scope { groups: args.groups.clone(), lacks_controllers: args.no_controllers };
    let journal = Arc::new(Mutex::new(Journal::new(scope)));
    settings.events.clear();
    settings.lease = None;
    settings.lacks_controllers = args.no_controllers;
    settings.observer = Some(journal.clone());
    let stop = daemon.reaching(Stage::Stopping);
    watcher::start(access, settings, daemon.linter.clone(), &mut daemon.registry, stop);

    let errors = cluster::runtime().block_on(attend(args, &journal, access));
    let verdict = Verdict::new(lock(&journal).close(errors), args.fail_on.unwrap_or(FailOn::Contradiction));
    // One output that fails must not cost the others.
    let mut outputs: Vec<_> = files.into_iter().map(|file| file.write(&verdict)).collect();
    outputs.push(verdict.print());
    let mut exit = verdict.exit();
    for error in outputs.into_iter().filter_map(Result::err) {
        terminal::complain(format_args!("{error:#}"));
        exit = Exit::Trouble;
    }
    Ok(exit)
}

fn lock(journal: &Mutex<Journal>) -> MutexGuard<'_, Journal> {
    journal.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sees the run through from start to end, and returns what went wrong with it.
async fn attend(args: &Args, journal: &Mutex<Journal>, access: &cluster::Config) -> Vec<anyhow::Error> {
    let mut signals = match begin(args, journal).await {
        Ok(signals) => signals,
        Err(error) => return vec![error],
    };
    let tests = ending::wait(&args.command, &mut signals).await;
    let catching_up = catch_up(journal, access).await;
    if let Some(path) = &args.ready_file {
        // The tests may have removed their folder already.
        let _ = std::fs::remove_file(path);
    }
    [tests, catching_up].into_iter().filter_map(Result::err).collect()
}

async fn begin(args: &Args, journal: &Mutex<Journal>) -> anyhow::Result<Signals> {
    let mut signals = Signals::catch()?;
    tokio::select! {
        () = poll(LONGEST_START, || lock(journal).is_settled()) => {}
        _ = signals.next() => bail!("stopped before every kind was watched"),
    }
    if !lock(journal).begin() {
        bail!("the run has not begun, since it could not have been judged");
    }
    if let Some(path) = &args.ready_file {
        std::fs::write(path, "").with_context(|| format!("cannot create {}", path.display()))?;
    }
    terminal::note("watching; the test run has begun");
    Ok(signals)
}

/// The last writes of the tests are still on their way, and have to be judged too.
async fn catch_up(journal: &Mutex<Journal>, access: &cluster::Config) -> anyhow::Result<()> {
    lock(journal).expect_more();
    poll(LONGEST_CATCH_UP, || lock(journal).has_caught_up()).await;
    // A watch that the network has cut looks like a quiet one.
    let reach = async { cluster::version::ask(&cluster::connect(access)?).await };
    if let Err(failure) = reach.await {
        bail!("the API server went before the run ended, so its last writes may be unseen: {failure}");
    }
    Ok(())
}

async fn poll(patience: Duration, is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + patience;
    while !is_done() && Instant::now() < deadline {
        tokio::time::sleep(POLL_PERIOD).await;
    }
}
