//! `statuslint wait`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use super::selection::Selection;
use crate::cluster;
use crate::cluster::helm::Helm;
use crate::cluster::selection::Target;
use crate::derive::wait::Policy;
use crate::lint::config::Config;
use crate::live::wait::{self, Settings, Source};
use crate::output::terminal::Exit;
use crate::output::wait::Format;
use crate::text::duration;

/// How long weak evidence must stand, unless `--stable-for` says otherwise.
const WEAK_EVIDENCE_PERIOD: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 ready or done, 1 failed, 2 bad usage, an unreachable cluster or missing rights, 3 timed out."
)]
#[command(group = clap::ArgGroup::new("objects").args(["words", "paths", "selector", "helm"]).required(true).multiple(true))]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The objects that these manifests name: files, folders, or `-` for stdin
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    #[arg(conflicts_with_all = ["words", "selector", "all_namespaces"])]
    paths: Vec<PathBuf>,
    /// A Helm release with its hooks, read through the helm program
    #[arg(long, value_name = "RELEASE", conflicts_with_all = ["words", "paths", "selector", "all_namespaces"])]
    helm: Option<String>,
    /// Leave these objects out, such as `ingress` or `job/backup`; the result names them
    #[arg(long, value_name = "TYPE[/NAME]", value_delimiter = ',', value_parser = Target::parse_skip)]
    skip: Vec<Target>,
    /// How long to wait for all objects together; 0 checks once
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration::parse)]
    timeout: Duration,
    /// How long a fault that may heal, such as a crash loop or a missing image, must be seen to last
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration::parse)]
    grace: Duration,
    /// How long everything must stay ready, with no restart [default: 15s, and only where the evidence is weak, as for a
    /// new container without a readiness probe]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    stable_for: Option<Duration>,
    /// Fail before the timeout only on what is final
    #[arg(long, conflicts_with = "grace")]
    no_fail_early: bool,
    /// Let these objects pass, with a remark
    #[arg(long, value_name = "WHICH", value_delimiter = ',', ignore_case = true)]
    allow: Vec<Allowed>,
    /// Also wait until old pods have finished terminating
    #[arg(long)]
    wait_for_terminating: bool,
    /// Show the last log lines of a crashed container, except in JUnit [default: only as text on a terminal]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    logs: Option<bool>,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Allowed {
    /// Paused or suspended on purpose
    Suspended,
    /// A custom resource whose status is missing or names no state
    Unknown,
    /// Objects whose dependents cannot be read, which are then taken at their own word
    Unseen,
}

pub(super) fn run(args: &Args, config: Config) -> anyhow::Result<Exit> {
    anyhow::ensure!(args.selection.selector.as_deref() != Some(""), "the selector is empty");
    let access = args.selection.cluster.configure()?;
    let selection = &args.selection;
    let namespace = selection.namespace(&access);
    let source = match &args.helm {
        Some(release) => Source::Release(Box::new(Helm::new(
            release,
            selection.namespace.as_deref(),
            &selection.cluster.overrides(),
        ))),
        None if args.paths.is_empty() => Source::Words(selection.request(namespace)?),
        None => Source::Manifests { paths: args.paths.clone(), namespace: namespace.to_owned() },
    };
    // A CI log has other readers than whoever may read the pod's.
    let is_for_one_reader =
        args.output == Format::Text && io::stdout().is_terminal() && std::env::var_os("CI").is_none();
    let settings = Settings {
        timeout: args.timeout,
        grace: (!args.no_fail_early).then_some(args.grace),
        stable_for: args.stable_for.unwrap_or(WEAK_EVIDENCE_PERIOD),
        shows_logs: args.output != Format::Junit && args.logs.unwrap_or(is_for_one_reader),
        policy: Policy {
            doubts_everything: args.stable_for.is_some(),
            allows_suspended: args.allow.contains(&Allowed::Suspended),
            allows_unknown: args.allow.contains(&Allowed::Unknown),
            waits_for_terminating: args.wait_for_terminating,
        },
        allows_unseen: args.allow.contains(&Allowed::Unseen),
    };
    let report = cluster::block_on(wait::run(&access, source, args.skip.clone(), config, settings))?;
    report.print(args.output)?;
    Ok(report.exit())
}
