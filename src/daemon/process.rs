//! The life of a long-running process: its logs, its config as that changes, and its shutdown.

use std::num::NonZero;
use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tracing_appender::non_blocking::WorkerGuard;

use super::reload::Reloader;
use super::server::{self, Stage};
use super::shared::{Shared, shared};
use super::telemetry::logs;
use super::telemetry::metrics::Registry;
use crate::cluster;
use crate::files;
use crate::lint::linter::Linter;

/// One answers over 10,000 reviews a second. A thread for each core of a large node would only hold memory.
const MAX_WORKERS: usize = 4;
const LEASE_RELEASE_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) struct Daemon {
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
        format: logs::Format,
        level: tracing::Level,
        linter: Linter,
        config_path: Option<PathBuf>,
    ) -> anyhow::Result<Self> {
        let mut registry = Registry::default();
        let _flush_logs = logs::start(format, level, &mut registry);
        let linter = shared(linter);
        let reloader = Reloader::new(&mut registry);
        // A pipe can be read only once.
        if let Some(path) = config_path.filter(|path| path.is_file()) {
            let linter = linter.clone();
            reloader.follow("config", [path.clone()], move |[text]| {
                let config = files::config::parse(path.display(), text)?;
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

    pub fn follow_version(&self, access: &cluster::Config) {
        let linter = self.linter.clone();
        super::kube_version::follow(access, move |version| {
            linter.rcu(|old| Linter::clone(old).with_kube_version(version));
        });
    }

    /// Completes once the shutdown has reached `stage`.
    pub fn reaching(&self, stage: Stage) -> impl Future<Output = ()> + use<> {
        let mut current = self.stage.subscribe();
        async move { drop(current.wait_for(|reached| *reached >= stage).await) }
    }

    pub fn run(self, settings: server::Settings) -> anyhow::Result<()> {
        // Two workers that share a core with their callers each take a tenth longer over a review.
        let workers = (std::thread::available_parallelism().map_or(1, NonZero::get) / 2).clamp(1, MAX_WORKERS);
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build()?;
        runtime.block_on(server::run(settings, self.registry, &self.stage))?;
        let deadline = Instant::now() + LEASE_RELEASE_TIMEOUT;
        while Instant::now() < deadline && !self.helpers.iter().all(JoinHandle::is_finished) {
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }
}
