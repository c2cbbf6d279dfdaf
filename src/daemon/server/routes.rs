//! The HTTP routes.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use tokio::sync::{Mutex, Semaphore, watch};
use tokio::task::{block_in_place, spawn_blocking};

use super::body::{Budget, Cut, Limits};
use super::{AuditBackend, Check, Stage, Webhook, audit, webhook};
use crate::daemon::telemetry::metrics::Registry;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// How long a large review may wait for its turn. Beyond that the API server would give up on it anyway.
const TURN_TIMEOUT: Duration = Duration::from_millis(500);
const REVIEW_LIMITS: Limits = Limits {
    max_bytes: webhook::MAX_BYTES,
    pool_bytes: 16 << 20,
    max_wait: TURN_TIMEOUT,
    stall: Duration::from_millis(200),
};
/// A batch that is shed is lost, and the API server waits 30 s for one. It sends one again that was cut as stalled.
const AUDIT_LIMITS: Limits = Limits {
    max_bytes: audit::MAX_BYTES,
    pool_bytes: 16 << 20,
    max_wait: Duration::from_secs(25),
    stall: Duration::from_secs(1),
};

/// The state of `/validate`.
struct Reviews {
    webhook: Webhook,
    budget: Budget,
    /// The turn of a large review. Judging one at a time bounds both their memory and their CPU.
    large_turn: Semaphore,
}

/// The state of `/audit`.
struct AuditBatches {
    backend: Arc<AuditBackend>,
    budget: Budget,
    /// The turn of a batch. Like large reviews, they are judged one at a time.
    turn: Semaphore,
}

pub(super) fn reviews(webhook: Webhook) -> Router {
    let reviews = Reviews { webhook, budget: Budget::new(REVIEW_LIMITS), large_turn: Semaphore::new(1) };
    Router::new().route("/validate", post(validate)).with_state(Arc::new(reviews))
}

pub(super) fn audit_batches(backend: Arc<AuditBackend>) -> Router {
    let batches = AuditBatches { backend, budget: Budget::new(AUDIT_LIMITS), turn: Semaphore::new(1) };
    Router::new().route("/audit", post(take_events)).with_state(Arc::new(batches))
}

async fn validate(State(reviews): State<Arc<Reviews>>, body: Body) -> Response {
    let mut received = reviews.budget.receive(body).await;
    let answer = if !received.is_large() {
        reviews.webhook.answer(received.bytes(), received.cut)
    } else if let Ok(_turn) = tokio::time::timeout(TURN_TIMEOUT, reviews.large_turn.acquire()).await {
        // It takes long enough to hold up the small ones on its thread.
        block_in_place(|| reviews.webhook.answer(received.bytes(), received.cut))
    } else {
        received.cut_short(Cut::Overloaded);
        reviews.webhook.answer(received.bytes(), received.cut)
    };
    match answer {
        Ok(review) => ([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], review).into_response(),
        Err(complaint) if received.cut == Some(Cut::TooLarge) => {
            (StatusCode::PAYLOAD_TOO_LARGE, complaint + "\n").into_response()
        }
        Err(complaint) => (StatusCode::BAD_REQUEST, complaint + "\n").into_response(),
    }
}

async fn take_events(State(batches): State<Arc<AuditBatches>>, body: Body) -> Response {
    let received = batches.budget.receive(body).await;
    let _turn = batches.turn.acquire().await;
    match block_in_place(|| batches.backend.take(received.bytes(), received.cut)) {
        Ok(()) => StatusCode::OK.into_response(),
        Err((code, complaint)) => (code, complaint + "\n").into_response(),
    }
}

pub(super) fn probes(registry: Registry, is_alive: Check, is_ready: Check, stage: watch::Receiver<Stage>) -> Router {
    let answer = |checked: Result<(), &str>| match checked {
        Ok(()) => (StatusCode::OK, "ok\n".to_owned()),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n")),
    };
    let (registry, is_alive, is_ready) = (Arc::new(Mutex::new(registry)), Arc::new(is_alive), Arc::new(is_ready));
    let alive = async move || answer(is_alive());
    let ready = async move || answer(if *stage.borrow() == Stage::Serving { is_ready() } else { Err("shutting down") });
    let metrics = async move || scrape(registry).await;
    Router::new().route("/healthz", get(alive)).route("/readyz", get(ready)).route("/metrics", get(metrics))
}

/// A page with thousands of series takes milliseconds and megabytes, so pages are made one at a time, and not on a thread
/// that answers reviews.
async fn scrape(registry: Arc<Mutex<Registry>>) -> Response {
    let registry = registry.lock_owned().await;
    match spawn_blocking(move || registry.encode()).await {
        Ok(page) => ([(header::CONTENT_TYPE, OPEN_METRICS)], page).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
