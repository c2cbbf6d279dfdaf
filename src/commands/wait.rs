//! `statuslint wait`.

use std::path::PathBuf;
use std::time::Duration;

use super::selection::Selection;
use crate::cluster;
use crate::derive::wait::Policy;
use crate::lint::config::Config;
use crate::live::wait::{self, Settings, manifests};
use crate::output::terminal::Exit;
use crate::output::wait::Format;
use crate::text::duration;

#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 ready or done, 1 failed, 2 bad usage, an unreachable cluster or missing rights, 3 timed out."
)]
#[command(group = clap::ArgGroup::new("objects").args(["words", "paths", "selector"]).required(true).multiple(true))]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The objects that these manifests name: files, folders, or `-` for stdin
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    #[arg(conflicts_with_all = ["words", "selector", "all_namespaces"])]
    paths: Vec<PathBuf>,
    /// How long to wait for all objects together; 0 checks once
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration::parse)]
    timeout: Duration,
    /// How long a fault that may heal, such as a crash loop or a missing image, must be seen to last
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration::parse)]
    grace: Duration,
    /// Fail before the timeout only on what is final
    #[arg(long, conflicts_with = "grace")]
    no_fail_early: bool,
    /// Let these objects pass, with a remark
    #[arg(long, value_name = "WHICH", value_delimiter = ',', ignore_case = true)]
    allow: Vec<Allowed>,
    /// Also wait until old pods have finished terminating
    #[arg(long)]
    wait_for_terminating: bool,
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
    let mut request = if args.paths.is_empty() {
        args.selection.request(args.selection.namespace(&access))?
    } else {
        manifests::read(&args.paths, args.selection.namespace(&access))?
    };
    // Without a type, it chooses among the built-in workloads.
    request.every_kind = None;
    let settings = Settings {
        timeout: args.timeout,
        grace: (!args.no_fail_early).then_some(args.grace),
        policy: Policy {
            allows_suspended: args.allow.contains(&Allowed::Suspended),
            allows_unknown: args.allow.contains(&Allowed::Unknown),
            waits_for_terminating: args.wait_for_terminating,
        },
        allows_unseen: args.allow.contains(&Allowed::Unseen),
    };
    let report = cluster::block_on(wait::run(&access, request, config, settings))?;
    report.print(args.output)?;
    Ok(report.exit())
}
