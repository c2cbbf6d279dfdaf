//! `statuslint wait`.
//!
//! `targets` reads what was asked for, `lookout` watches it, `standing` assesses it, `decision` says what that means,
//! and `session` repeats those until there is an outcome.

mod claims;
mod explainer;
mod grace;
mod lookout;
mod progress;
mod report;
mod session;
mod standing;
mod targets;

use std::path::PathBuf;
use std::time::Duration;

use self::grace::Clocks;
use self::report::Outcome;
use self::session::Session;
use super::options::ClusterArgs;
use crate::cluster;
use crate::derive::wait::Policy;
use crate::lint::config::Config;
use crate::output::terminal::Exit;
use crate::text::duration;

#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 ready or done, 1 failed, 2 bad usage or an unreachable cluster, 3 timed out.")]
#[command(group = clap::ArgGroup::new("objects").args(["words", "paths", "selector"]).required(true).multiple(true))]
pub(super) struct Args {
    /// Which objects, as for kubectl get: `deploy/web job/migrate`, `pod web-0 web-1`, `deploy,sts`
    #[arg(value_name = "TYPE[/NAME]")]
    words: Vec<String>,
    /// The objects that these manifests name: files, folders, or `-` for stdin
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    #[arg(conflicts_with_all = ["words", "selector", "all_namespaces"])]
    paths: Vec<PathBuf>,
    /// A label selector, such as app=web. Without a type, it chooses among the built-in workloads
    #[arg(short = 'l', long, value_name = "SELECTOR")]
    selector: Option<String>,
    /// The namespace [default: that of the context]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// Every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// How long to wait for all objects together; 0 checks once
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration::parse)]
    timeout: Duration,
    /// How long a fault that may heal, such as a crash loop or a missing image, must be seen to last
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration::parse)]
    grace: Duration,
    /// Fail before the timeout only on what is final
    #[arg(long, conflicts_with = "grace")]
    no_fail_early: bool,
    /// Let objects in these states pass, with a remark
    #[arg(long, value_name = "STATE", value_delimiter = ',', ignore_case = true)]
    allow: Vec<Allowed>,
    /// Also wait until old pods have finished terminating
    #[arg(long)]
    wait_for_terminating: bool,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Allowed {
    /// Paused or suspended on purpose
    Suspended,
    /// A custom resource whose status is missing or names no state
    Unknown,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

pub(super) fn run(args: &Args, config: Config) -> anyhow::Result<Exit> {
    let access = args.cluster.configure()?;
    let targets = targets::read(args, &access.default_namespace)?;
    let policy = Policy {
        allows_suspended: args.allow.contains(&Allowed::Suspended),
        allows_unknown: args.allow.contains(&Allowed::Unknown),
        waits_for_terminating: args.wait_for_terminating,
    };
    let clocks = Clocks::new(if args.no_fail_early { None } else { Some(args.grace) });
    let report = tokio::task::LocalSet::new().block_on(&cluster::runtime(), async {
        Session::connect(&access, config, targets, policy, clocks).await?.run(args.timeout).await
    })?;
    report.print(args.output)?;
    match report.outcome {
        _ if !report.errors.is_empty() => Ok(Exit::Trouble),
        Outcome::Ready => Ok(Exit::Clean),
        Outcome::Failed => Ok(Exit::Findings),
        Outcome::Timeout => Ok(Exit::Timeout),
        Outcome::Interrupted { signal } => Ok(Exit::Signal(signal)),
    }
}
