//! `statuslint watch`, and the watcher's options for `serve`.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::ArgPredicate;

use super::{daemon, test_run};
use crate::cluster::{self, resource::ResourceName};
use crate::daemon::process::Daemon;
use crate::daemon::server::{self, Stage};
use crate::daemon::shared::Shared;
use crate::daemon::watcher::{self, LeaseName, OpenFindings};
use crate::lint::config::Config;
use crate::lint::finding::{Audience, Class};
use crate::output::terminal::Exit;

#[derive(clap::Args)]
// The report of a test run says what the log would.
#[command(mut_arg("log_level", |arg| arg.default_value_if(test_run::GROUP, ArgPredicate::IsPresent, "warn")))]
#[command(mut_arg("log_format", |arg| arg.default_value_if(test_run::GROUP, ArgPredicate::IsPresent, "text")))]
pub(super) struct Args {
    #[command(flatten)]
    daemon: daemon::Args,
    #[command(flatten)]
    watching: Watching,
    #[command(flatten)]
    test_run: Option<test_run::Args>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum EventClass {
    Contradiction,
    Misleading,
    None,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Watching")]
pub(super) struct Watching {
    /// The classes of findings that get an Event
    #[arg(long, value_name = "CLASSES", value_delimiter = ',', default_value = "contradiction,misleading")]
    events: Vec<EventClass>,
    /// Keep each object's open findings in its annotation statuslint/findings
    #[arg(long)]
    annotate: bool,
    /// Keep each object's open findings in a Report or ClusterReport of openreports.io
    #[arg(long)]
    open_reports: bool,
    /// Give metrics a namespace label, and a series for each problem of `get --problems`
    #[arg(long)]
    state_metrics: bool,
    /// A further kind to watch, such as services or widgets.example.com
    #[arg(long = "resource", value_name = "PLURAL.GROUP")]
    resources: Vec<ResourceName>,
    /// How much memory the stored objects may take; past it, the largest custom kind is dropped
    #[arg(long, value_name = "SIZE", default_value = "256Mi", value_parser = parse_size)]
    watch_budget: usize,
    /// Watch only this namespace [default: all]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// The Lease whose holder writes Events, annotations and reports [default namespace: the pod's or the context's]
    #[arg(long, value_name = "[NAMESPACE/]NAME", default_value = "statuslint")]
    lease: String,
    /// Write without a Lease, as the only replica
    #[arg(long, conflicts_with = "lease")]
    no_lease: bool,
}

/// A whole number of bytes, with a suffix as in a container's limits.
fn parse_size(text: &str) -> Result<usize, &'static str> {
    const EXPECTED: &str = "not a size like 256Mi or 2Gi";
    let (digits, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match suffix {
        "" => 1,
        "k" => 1_000,
        "M" => 1_000_000,
        "G" => 1_000_000_000,
        "Ki" => 1 << 10,
        "Mi" => 1 << 20,
        "Gi" => 1 << 30,
        _ => return Err(EXPECTED),
    };
    let count: NonZero<usize> = digits.parse().map_err(|_| EXPECTED)?;
    count.get().checked_mul(unit).ok_or(EXPECTED)
}

/// Splits `[NAMESPACE/]NAME`.
pub(super) fn namespaced(text: &str, access: &cluster::Config) -> (String, String) {
    let (namespace, name) = text.split_once('/').unwrap_or((&access.default_namespace, text));
    (namespace.to_owned(), name.to_owned())
}

impl Watching {
    fn settings(&self, args: &daemon::Args, access: &cluster::Config) -> watcher::Settings {
        let classes = [(EventClass::Contradiction, Class::Contradiction), (EventClass::Misleading, Class::Misleading)];
        let (namespace, name) = namespaced(&self.lease, access);
        watcher::Settings {
            namespace: self.namespace.clone(),
            resources: self.resources.clone(),
            events: classes
                .into_iter()
                .filter(|(flag, _)| self.events.contains(flag))
                .map(|(_, class)| class)
                .collect(),
            annotate: self.annotate,
            open_reports: self.open_reports,
            state_metrics: self.state_metrics,
            budget: self.watch_budget,
            lease: (!self.no_lease).then_some(LeaseName { namespace, name }),
            now: args.judging.frozen_time(),
            first_groups: Vec::new(),
            lacks_controllers: false,
            observer: None,
        }
    }

    pub fn start(&self, daemon: &mut Daemon, args: &daemon::Args, access: &cluster::Config) -> Shared<OpenFindings> {
        let settings = self.settings(args, access);
        // Edits are warned of open findings for as long as they come.
        let stop = daemon.reaching(Stage::Stopping);
        let (findings, thread) = watcher::start(access, settings, daemon.linter.clone(), &mut daemon.registry, stop);
        daemon.helpers.push(thread);
        findings
    }
}

pub(super) fn run(args: &Args, config: Config, config_path: Option<PathBuf>) -> anyhow::Result<Exit> {
    let access = args.daemon.cluster.configure()?;
    cluster::block_on(cluster::reach(&access))?;

    let audience = if args.test_run.is_some() { Audience::User } else { Audience::Cluster };
    let mut daemon = args.daemon.start(config, config_path, audience, Some(&access))?;
    if let Some(test_run) = &args.test_run {
        return test_run::run(test_run, daemon, args.watching.settings(&args.daemon, &access), &access);
    }
    let findings = args.watching.start(&mut daemon, &args.daemon, &access);
    daemon.run(server::Settings {
        calls: None,
        metrics_listen: args.daemon.metrics_listen,
        is_alive: Box::new(|| Ok(())),
        is_ready: Box::new(move || if findings.load().is_synced { Ok(()) } else { Err("the watcher is not synced") }),
        shutdown_delay: Duration::ZERO,
    })?;
    Ok(Exit::Clean)
}
