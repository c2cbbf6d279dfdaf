//! The flags that `serve` and `watch` share.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use super::options::{ClusterArgs, Judging};
use crate::cluster;
use crate::daemon::process::Daemon;
use crate::daemon::telemetry::logs;
use crate::lint::config::Config;
use crate::lint::finding::Audience;

#[derive(clap::Args)]
#[group(id = "daemon")]
pub(super) struct Args {
    /// Where to serve /healthz, /readyz and /metrics over plain HTTP
    #[arg(long, value_name = "ADDR", default_value = "0.0.0.0:8080", value_parser = parse_address)]
    pub metrics_listen: SocketAddr,
    /// How to write logs to stderr
    #[arg(long, value_name = "FORMAT", default_value = "json")]
    log_format: logs::Format,
    /// error, warn, info (findings) or debug (every review, and pending findings)
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: tracing::Level,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[command(flatten)]
    pub judging: Judging,
}

/// `HOST:PORT`, or `:PORT` for every interface, as Go programs take it.
pub(super) fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let full = if text.starts_with(':') { format!("0.0.0.0{text}") } else { text.to_owned() };
    full.to_socket_addrs().ok().and_then(|mut all| all.next()).ok_or("not an address like 127.0.0.1:8443 or :8443")
}

impl Args {
    /// With `access`, the Kubernetes version follows that of the cluster, unless one is given.
    pub fn start(
        &self,
        config: Config,
        config_path: Option<PathBuf>,
        audience: Audience,
        access: Option<&cluster::Config>,
    ) -> anyhow::Result<Daemon> {
        let linter = self.judging.linter(config).with_audience(audience);
        let daemon = Daemon::start(self.log_format, self.log_level, linter, config_path)?;
        if let Some(access) = access.filter(|_| self.judging.kube_version.is_none()) {
            daemon.follow_version(access);
        }
        Ok(daemon)
    }
}
