//! The flags that make `statuslint watch` a test run.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::cluster;
use crate::daemon::process::Daemon;
use crate::daemon::test_run::{self, Scope, Settings};
use crate::daemon::watcher;
use crate::output::report::FailOn;
use crate::output::terminal::Exit;
use crate::output::test_run::{ReportFile, RunResult};

/// The id of the flags of which any one makes a test run.
pub(super) const GROUP: &str = "test_run";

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

pub(super) fn run(
    args: &Args,
    daemon: Daemon,
    watching: watcher::Settings,
    access: &cluster::Config,
) -> anyhow::Result<Exit> {
    // Better now than after an hour of tests. It also leaves no earlier run's report behind.
    let files = args.reports.iter().map(|path| ReportFile::create(path)).collect::<anyhow::Result<_>>()?;
    let settings = Settings {
        scope: Scope { groups: args.groups.clone(), lacks_controllers: args.no_controllers },
        ready_file: args.ready_file.as_deref(),
        command: &args.command,
    };
    let outcome = test_run::run(&settings, daemon, watching, access);
    Ok(RunResult { outcome, fail_on: args.fail_on.unwrap_or(FailOn::Contradiction) }.publish(files))
}
