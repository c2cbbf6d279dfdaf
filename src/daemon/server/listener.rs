//! Accepts connections, with a bound on their number.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderValue, header};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use prometheus_client::metrics::counter::Counter;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{self, AbortHandle, JoinSet};

use super::Stage;
use super::deadline::Deadline;
use crate::daemon::telemetry::logs::Throttle;
use crate::daemon::tls::Acceptor;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
/// For the head of a request, and for each read of its body.
const BUFFER_BYTES: usize = 32 << 10;
/// Accepting fails when descriptors run out, and would fail again at once.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(10);

pub(super) struct Listener {
    pub socket: TcpListener,
    pub max_connections: usize,
    pub evictions: Counter,
    pub site: Arc<Site>,
}

/// What every connection of a listener shares.
pub(super) struct Site {
    pub tls: Option<Acceptor>,
    pub router: Router,
    pub stage: watch::Receiver<Stage>,
}

struct Tenant {
    task: AbortHandle,
    number: u64,
    /// The listener's count of requests when it last made one.
    last_request: Arc<AtomicU64>,
}

impl Site {
    async fn stopping(&self) {
        // An error means that the sender is gone, which is a stop too.
        let _ = self.stage.clone().wait_for(|stage| *stage == Stage::Stopping).await;
    }
}

impl Listener {
    /// Returns once the server is stopping and every connection has closed.
    pub async fn serve(self) {
        static FAILURES: Throttle = Throttle::new(Duration::from_secs(10));
        let (mut tasks, mut tenants) = (JoinSet::new(), HashMap::new());
        let requests = Arc::new(AtomicU64::new(1));
        for number in 0.. {
            let accepted = tokio::select! {
                biased;
                () = self.site.stopping() => break,
                Some(ended) = tasks.join_next_with_id() => {
                    tenants.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
                    continue;
                }
                // An evicted connection keeps its descriptor until its task has ended.
                accepted = self.socket.accept(), if tasks.len() <= self.max_connections => accepted,
            };
            if accepted.is_err() || tenants.len() >= self.max_connections {
                self.evict(&mut tenants);
            }
            match accepted {
                Ok((stream, _)) => {
                    let last_request = Arc::new(AtomicU64::new(0));
                    let (last, requests) = (last_request.clone(), requests.clone());
                    let on_request = move || last.store(requests.fetch_add(1, Relaxed), Relaxed);
                    let task = tasks.spawn(connect(stream, self.site.clone(), on_request));
                    tenants.insert(task.id(), Tenant { task, number, last_request });
                }
                Err(error) => {
                    if FAILURES.allows() {
                        tracing::warn!(%error, "cannot accept a connection");
                    }
                    tokio::time::sleep(ACCEPT_BACKOFF).await;
                }
            }
        }
        drop(self.socket);
        while tasks.join_next().await.is_some() {}
    }

    /// Closes the connection that has been of least use, so that idle and stalled ones cannot lock the API server out.
    /// The youngest half are spared: they have had no time to make a request.
    fn evict(&self, tenants: &mut HashMap<task::Id, Tenant>) {
        let mut all: Vec<_> =
            tenants.iter().map(|(id, tenant)| (tenant.number, tenant.last_request.load(Relaxed), *id)).collect();
        all.sort_unstable_by_key(|(number, ..)| *number);
        let idlest = all[..all.len() / 2].iter().min_by_key(|(_, last_request, _)| *last_request);
        if let Some(tenant) = idlest.and_then(|(.., id)| tenants.remove(id)) {
            tenant.task.abort();
            self.evictions.inc();
        }
    }
}

async fn connect(stream: TcpStream, site: Arc<Site>, on_request: impl Fn()) {
    static FAILURES: Throttle = Throttle::new(Duration::from_secs(10));
    // Nagle's algorithm would hold small responses back. Without the option we are slower, not wrong.
    let _ = stream.set_nodelay(true);
    let Some(tls) = &site.tls else { return converse(stream, &site, on_request).await };
    match tokio::time::timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await {
        Ok(Ok(stream)) => converse(stream, &site, on_request).await,
        // A wrong caBundle shows nowhere else on our side. A bare TCP probe just hangs up.
        Ok(Err(error)) if error.kind() == std::io::ErrorKind::InvalidData && FAILURES.allows() => {
            tracing::warn!(%error, "TLS handshake failed; check the caBundle and the certificates' names");
        }
        Ok(Err(_)) | Err(_) => {}
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, site: &Arc<Site>, on_request: impl Fn()) {
    let router = TowerToHyperService::new(site.router.clone());
    let is_in_route = Arc::new(AtomicBool::new(false));
    let stream = Deadline::new(stream, is_in_route.clone());
    let service = service_fn(move |request| {
        on_request();
        let (response, site, is_in_route) = (router.call(request), site.clone(), is_in_route.clone());
        async move {
            is_in_route.store(true, Relaxed);
            let mut response = response.await;
            is_in_route.store(false, Relaxed);
            if *site.stage.borrow() != Stage::Serving
                && let Ok(response) = &mut response
            {
                response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
            }
            response
        }
    });
    let mut http = http1::Builder::new();
    http.header_read_timeout(None).max_buf_size(BUFFER_BYTES);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
    let ended = tokio::select! {
        biased;
        ended = connection.as_mut() => ended,
        () = site.stopping() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ended {
        tracing::debug!(%error, "connection ended");
    }
}
