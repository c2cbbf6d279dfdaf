//! The HTTP servers: one for the API server's calls, and one for probes and metrics.

mod audit;
mod body;
mod deadline;
mod descriptors;
mod listener;
mod pool;
mod routes;
mod webhook;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

pub(crate) use self::audit::AuditBackend;
use self::descriptors::ConnectionLimits;
use self::listener::{Listener, Site};
pub(crate) use self::webhook::Webhook;
use crate::daemon::signals::{Signal, Signals};
use crate::daemon::telemetry::metrics::Registry;
use crate::daemon::tls::Acceptor;

/// How long requests under way may take once the listeners have closed.
const FINISH_TIMEOUT: Duration = Duration::from_secs(5);

/// `Err` says what is wrong.
pub(crate) type Check = Box<dyn Fn() -> Result<(), &'static str> + Send + Sync>;

pub(crate) struct Settings {
    /// Without it, only probes and metrics are served.
    pub calls: Option<Calls>,
    pub metrics_listen: SocketAddr,
    pub is_alive: Check,
    pub is_ready: Check,
    pub shutdown_delay: Duration,
}

pub(crate) struct Calls {
    pub listen: SocketAddr,
    pub tls: Acceptor,
    pub webhook: Webhook,
    /// Without it, `/audit` is not served.
    pub audit: Option<AuditBackend>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Stage {
    Serving,
    /// Not ready, but still answering: the API server keeps using connections to a terminating pod.
    Draining,
    Stopping,
}

/// Serves until SIGTERM or SIGINT, and tells `stage` how far it has come.
pub(crate) async fn run(
    settings: Settings,
    mut registry: Registry,
    stage: &watch::Sender<Stage>,
) -> anyhow::Result<()> {
    let mut signals = Signals::catch()?;
    let evictions: prometheus_client::metrics::counter::Counter =
        registry.add("connections_evicted", "Connections closed to make room for new ones");
    let limits = ConnectionLimits::claim();
    let mut listeners = JoinSet::new();
    let mut listen = async |(flag, address): (&str, SocketAddr), max_connections, tls, router| {
        let socket = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {flag} {address}"))?;
        let (address, site) = (socket.local_addr()?, Arc::new(Site { tls, router, stage: stage.subscribe() }));
        listeners.spawn(Listener { socket, max_connections, evictions: evictions.clone(), site }.serve());
        anyhow::Ok(address.to_string())
    };
    let (mut webhook, mut audit) = (None, None);
    if let Some(calls) = settings.calls {
        let mut router = routes::reviews(calls.webhook);
        audit = calls.audit.map(Arc::new);
        if let Some(backend) = &audit {
            tokio::spawn(backend.clone().judge_held_events());
            router = router.merge(routes::audit_batches(backend.clone()));
        }
        webhook = Some(listen(("--listen", calls.listen), limits.calls, Some(calls.tls), router).await?);
    }
    let probes = routes::probes(registry, settings.is_alive, settings.is_ready, stage.subscribe());
    let metrics = listen(("--metrics-listen", settings.metrics_listen), limits.probes, None, probes).await?;
    tracing::info!(webhook, metrics, version = env!("CARGO_PKG_VERSION"), "listening");

    let delay = tokio::select! {
        signal = signals.next() => if signal == Signal::TERM { settings.shutdown_delay } else { Duration::ZERO },
    };
    stage.send_replace(Stage::Draining);
    tracing::info!(delay_seconds = delay.as_secs(), "draining");
    tokio::select! {
        () = tokio::time::sleep(delay) => {}
        _ = signals.next() => {}
    }
    stage.send_replace(Stage::Stopping);
    if tokio::time::timeout(FINISH_TIMEOUT, listeners.join_all()).await.is_err() {
        tracing::warn!("stopping with connections still open");
    }
    if let Some(backend) = audit {
        backend.release(Duration::ZERO);
    }
    Ok(())
}
