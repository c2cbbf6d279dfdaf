//! The webhook server.

mod body;
mod listener;
pub(crate) mod logs;
mod metrics;
mod routes;
mod webhook;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

pub(crate) use self::webhook::Webhook;

/// How long requests under way may take once the listeners have closed.
const FINISH_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Settings {
    pub listen: SocketAddr,
    pub metrics_listen: SocketAddr,
    pub tls: rustls::ServerConfig,
    pub shutdown_delay: Duration,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Serving,
    /// Not ready, but still answering: the API server keeps using connections to a terminating pod.
    Draining,
    Stopping,
}

/// Serves until SIGTERM or SIGINT.
pub(crate) async fn run(webhook: Arc<Webhook>, settings: Settings) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let bind = async |flag: &str, address| {
        TcpListener::bind(address).await.with_context(|| format!("cannot listen on {flag} {address}"))
    };
    let reviews = bind("--listen", settings.listen).await?;
    let probes = bind("--metrics-listen", settings.metrics_listen).await?;
    tracing::info!(webhook = %reviews.local_addr()?, metrics = %probes.local_addr()?, version = env!("CARGO_PKG_VERSION"), "listening");

    let (stage, watcher) = watch::channel(Stage::Serving);
    let tls = Some(Arc::new(settings.tls).into());
    let reviews =
        tokio::spawn(listener::serve(reviews, tls, routes::reviews(webhook.clone(), watcher.clone()), watcher.clone()));
    let probes = tokio::spawn(listener::serve(probes, None, routes::probes(webhook, watcher.clone()), watcher));

    let delay = tokio::select! {
        _ = terminate.recv() => settings.shutdown_delay,
        _ = interrupt.recv() => Duration::ZERO,
    };
    stage.send_replace(Stage::Draining);
    tracing::info!(delay_seconds = delay.as_secs(), "draining");
    tokio::select! {
        () = tokio::time::sleep(delay) => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    stage.send_replace(Stage::Stopping);
    if tokio::time::timeout(FINISH_TIMEOUT, async { tokio::join!(reviews, probes) }).await.is_err() {
        tracing::warn!("stopping with connections still open");
    }
    Ok(())
}
