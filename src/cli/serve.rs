//! `statuslint serve`.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Exit;
use super::options::{Judging, Now};
use crate::config::Config;
use crate::server::{self, Settings, Webhook, logs};
use crate::syntax::duration;
use crate::{cluster, tls};

const DEVELOPMENT_DAYS: u16 = 30;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Where to serve POST /validate over TLS
    #[arg(long, value_name = "ADDR", default_value = "0.0.0.0:8443", value_parser = parse_address)]
    listen: SocketAddr,
    /// Where to serve /healthz, /readyz and /metrics over plain HTTP
    #[arg(long, value_name = "ADDR", default_value = "0.0.0.0:8080", value_parser = parse_address)]
    metrics_listen: SocketAddr,
    /// The PEM certificate chain [default: a development certificate, made at start]
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// How long to go on answering after SIGTERM, while no longer ready
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = duration::parse)]
    shutdown_delay: Duration,
    /// How to write logs to stderr
    #[arg(long, value_name = "FORMAT", default_value = "json")]
    log_format: logs::Format,
    /// error, warn, info (findings) or debug (every review)
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: tracing::Level,
    #[command(flatten)]
    judging: Judging,
}

/// `HOST:PORT`, or `:PORT` for every interface, as Go programs take it.
fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let full = if text.starts_with(':') { format!("0.0.0.0{text}") } else { text.to_owned() };
    full.to_socket_addrs().ok().and_then(|mut all| all.next()).ok_or("not an address like 127.0.0.1:8443 or :8443")
}

pub(super) fn run(args: Args, config: Config) -> anyhow::Result<Exit> {
    let (_flush_logs, dropped_logs) = logs::start(args.log_format, args.log_level);
    let tls = match args.tls_cert.zip(args.tls_key) {
        Some((chain, key)) => tls::from_files(&chain, &key)?,
        None => development_certificate()?,
    };
    let now = if let Some(Now::At(time)) = args.judging.now { Some(time) } else { None };
    let webhook = Arc::new(Webhook::new(args.judging.linter(config), now, Some(dropped_logs)));
    if args.judging.kube_version.is_none() {
        let webhook = webhook.clone();
        cluster::follow_version(move |version| webhook.set_kube_version(version));
    }
    let settings =
        Settings { listen: args.listen, metrics_listen: args.metrics_listen, tls, shutdown_delay: args.shutdown_delay };
    tokio::runtime::Runtime::new()?.block_on(server::run(webhook, settings))?;
    Ok(Exit::Clean)
}

fn development_certificate() -> anyhow::Result<rustls::ServerConfig> {
    let bundle = tls::Bundle::generate(&tls::LOCAL_HOSTS.map(str::to_owned), DEVELOPMENT_DAYS)?;
    tracing::warn!(
        ca_bundle = BASE64_STANDARD.encode(&bundle.ca),
        "no --tls-cert given: using a development certificate for localhost that changes at every start"
    );
    tls::from_pem(bundle.certificate.as_bytes(), bundle.key.as_bytes())
}
