//! What `serve` and `watch` share: logs, metrics, a config that reloads, and an orderly end.

use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZero;
use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tracing_appender::non_blocking::WorkerGuard;

use super::options::{ClusterArgs, Judging};
use super::parse_config;
use super::reload::Reloader;
use crate::cluster;
use crate::daemon::server::{self, Stage};
use crate::daemon::shared::{Shared, shared};
use crate::daemon::telemetry::logs;
use crate::daemon::telemetry::metrics::Registry;
use crate::lint::config::Config;
use crate::lint::finding::Audience;
use crate::lint::linter::Linter;
use crate::output::terminal::Exit;

/// One answers over 10,000 reviews a second. A thread for each core of a large node would only hold memory.
const MAX_WORKERS: usize = 4;
const LEASE_RELEASE_TIMEOUT: Duration = Duration::from_secs(3);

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

pub(super) struct Daemon {
    pub linter: Shared<Linter>,
    pub registry: Registry,
    pub reloader: Reloader,
    /// Threads that have something to do once the shutdown has begun.
    pub helpers: Vec<JoinHandle<()>>,
    stage: watch::Sender<Stage>,
    _flush_logs: WorkerGuard,
}

impl Daemon {
    pub fn start(
        args: &Args,
        config: Config,
        config_path: Option<PathBuf>,
        audience: Audience,
    ) -> anyhow::Result<Self> {
        let mut registry = Registry::default();
        let _flush_logs = logs::start(args.log_format, args.log_level, &mut registry);
        let linter = shared(args.judging.linter(config).with_audience(audience));
        let reloader = Reloader::new(&mut registry);
        // A pipe can be read only once.
        if let Some(path) = config_path.filter(|path| path.is_file()) {
            let linter = linter.clone();
            reloader.follow("config", [path.clone()], move |[text]| {
                let config = parse_config(&path, text)?;
                // Those of the first config have been printed.
                if !linter.load().config.same_mappings(&config) {
                    for doubt in config.warnings() {
                        tracing::warn!(line = doubt.line, doubt = doubt.message, "the config may be mistaken");
                    }
                }
                linter.rcu(|old| Linter::clone(old).with_config(config.clone()));
                Ok(())
            })?;
        }
        Ok(Self {
            linter,
            registry,
            reloader,
            helpers: Vec::new(),
            stage: watch::Sender::new(Stage::Serving),
            _flush_logs,
        })
    }

    pub fn follow_version(&self, args: &Args, access: &cluster::Config) {
        if args.judging.kube_version.is_none() {
            let linter = self.linter.clone();
            crate::daemon::kube_version::follow(access, move |version| {
                linter.rcu(|old| Linter::clone(old).with_kube_version(version));
            });
        }
    }

    /// Completes once the shutdown has reached `stage`.
    pub fn reaching(&self, stage: Stage) -> impl Future<Output = ()> + use<> {
        let mut current = self.stage.subscribe();
        async move { drop(current.wait_for(|reached| *reached >= stage).await) }
    }

    pub fn run(self, settings: server::Settings) -> anyhow::Result<Exit> {
        // Two workers that share a core with their callers each take a tenth longer over a review.
        let workers = (std::thread::available_parallelism().map_or(1, NonZero::get) / 2).clamp(1, MAX_WORKERS);
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build()?;
        runtime.block_on(server::run(settings, self.registry, &self.stage))?;
        let deadline = Instant::now() + LEASE_RELEASE_TIMEOUT;
        while Instant::now() < deadline && !self.helpers.iter().all(JoinHandle::is_finished) {
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(Exit::Clean)
    }
}
