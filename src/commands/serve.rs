//! `statuslint serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use super::daemon::{self, parse_address};
use super::serving_certificate::Certificates;
use super::watch::Watching;
use crate::daemon::server::{AuditBackend, Calls, Settings, Webhook};
use crate::lint::config::Config;
use crate::lint::finding::Audience;
use crate::model::version::KubeVersion;
use crate::output::terminal::Exit;
use crate::text::duration;

#[derive(clap::Args)]
#[command(mut_group("Watching", |group| group.requires("watch")))]
pub(super) struct Args {
    /// Where to serve POST /validate and POST /audit over TLS
    #[arg(long, value_name = "ADDR", default_value = "0.0.0.0:8443", value_parser = parse_address)]
    listen: SocketAddr,
    /// Do not serve POST /audit
    #[arg(long)]
    no_audit: bool,
    /// Run the watcher too, and warn those who edit an object of its open findings
    #[arg(long)]
    watch: bool,
    /// How long to go on answering after SIGTERM, while no longer ready
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = duration::parse)]
    shutdown_delay: Duration,
    #[command(flatten)]
    daemon: daemon::Args,
    #[command(flatten)]
    certificates: Certificates,
    #[command(flatten)]
    watching: Watching,
}

pub(super) fn run(args: Args, config: Config, config_path: Option<PathBuf>) -> anyhow::Result<Exit> {
    let needs_cluster = args.watch || args.certificates.needs_cluster() || args.daemon.cluster.is_given();
    let access = match args.daemon.cluster.configure() {
        Err(error) if needs_cluster => return Err(error),
        access => access.ok(),
    };
    let mut daemon = args.daemon.start(config, config_path, Audience::Cluster, access.as_ref())?;
    let tls = args.certificates.start(&mut daemon, access.as_ref())?;
    if access.is_none() && args.daemon.judging.kube_version.is_none() {
        tracing::info!(version = %KubeVersion::NEWEST, "no cluster is configured; assuming the newest Kubernetes version");
    }
    let findings = match &access {
        Some(access) if args.watch => Some(args.watching.start(&mut daemon, &args.daemon, access)),
        _ => None,
    };

    let now = args.daemon.judging.frozen_time();
    let calls = Calls {
        listen: args.listen,
        tls: tls.clone(),
        webhook: Webhook::new(daemon.linter.clone(), now, findings.clone(), &mut daemon.registry),
        audit: (!args.no_audit).then(|| AuditBackend::new(daemon.linter.clone(), now, findings, &mut daemon.registry)),
    };
    daemon.run(Settings {
        calls: Some(calls),
        metrics_listen: args.daemon.metrics_listen,
        // The watcher restarts by itself, whereas a restart of the process would leave reviews unanswered.
        is_alive: Box::new(|| Ok(())),
        // The watcher has no say: reviews are answered without it.
        is_ready: Box::new(move || if tls.is_ready() { Ok(()) } else { Err("there is no certificate yet") }),
        shutdown_delay: args.shutdown_delay,
    })?;
    Ok(Exit::Clean)
}
