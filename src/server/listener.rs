//! Accepts connections, with a bound on their number and on how long each may stall.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio_rustls::TlsAcceptor;

use super::Stage;

const MOST_CONNECTIONS: u32 = 4096;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
/// Longer than the API server's 90 s: it does not retry a POST that meets a connection we have just closed.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// Accepting fails when descriptors run out, and would fail again at once.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(100);

async fn stopping(stage: &mut watch::Receiver<Stage>) {
    // An error means that the sender is gone, which is a stop too.
    let _ = stage.wait_for(|stage| *stage == Stage::Stopping).await;
}

/// Returns once the server is stopping and every connection has closed.
pub(super) async fn serve(
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    router: Router,
    mut stage: watch::Receiver<Stage>,
) {
    let slots = Arc::new(Semaphore::new(MOST_CONNECTIONS as usize));
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = stopping(&mut stage) => break,
        };
        match accepted {
            // Beyond the bound a connection is closed at once, so that the API server fails open without waiting.
            Ok((stream, _)) => {
                let Ok(slot) = slots.clone().try_acquire_owned() else { continue };
                let connection = connect(stream, tls.clone(), router.clone(), stage.clone());
                tokio::spawn(async move {
                    connection.await;
                    drop(slot);
                });
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(ACCEPT_BACKOFF).await;
            }
        }
    }
    drop(listener);
    let _ = slots.acquire_many(MOST_CONNECTIONS).await;
}

async fn connect(stream: TcpStream, tls: Option<TlsAcceptor>, router: Router, stage: watch::Receiver<Stage>) {
    // Nagle's algorithm would hold small responses back. Without the option we are slower, not wrong.
    let _ = stream.set_nodelay(true);
    let Some(tls) = tls else { return converse(stream, router, stage).await };
    match tokio::time::timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await {
        Ok(Ok(stream)) => converse(stream, router, stage).await,
        // A wrong caBundle shows nowhere else on our side. A bare TCP probe just hangs up.
        Ok(Err(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
            tracing::warn!(%error, "TLS handshake failed; check the caBundle and the certificate's names");
        }
        Ok(Err(_)) | Err(_) => {}
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, router: Router, mut stage: watch::Receiver<Stage>) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    let ended = tokio::select! {
        ended = connection.as_mut() => ended,
        () = stopping(&mut stage) => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ended {
        tracing::debug!(%error, "connection ended");
    }
}
