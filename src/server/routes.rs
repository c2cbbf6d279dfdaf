//! The HTTP routes.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use tokio::sync::watch;

use super::body::Budget;
use super::{Stage, Webhook};

/// A larger review takes long enough to hold up the small ones on its thread.
const INLINE_BYTES: usize = 256 << 10;
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) fn reviews(webhook: Arc<Webhook>, stage: watch::Receiver<Stage>) -> Router {
    let budget = Arc::new(Budget::new());
    let close_when_draining = move |mut response: Response| {
        if *stage.borrow() != Stage::Serving {
            response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        std::future::ready(response)
    };
    Router::new()
        .route("/validate", post(move |body| validate(webhook, budget, body)))
        .layer(map_response(close_when_draining))
}

async fn validate(webhook: Arc<Webhook>, budget: Arc<Budget>, body: Body) -> Response {
    let received = budget.receive(body).await;
    let answer = || webhook.answer(&received.bytes, received.cut);
    match if received.bytes.len() > INLINE_BYTES { tokio::task::block_in_place(answer) } else { answer() } {
        Ok(review) => ([(header::CONTENT_TYPE, "application/json")], review).into_response(),
        Err(complaint) => (StatusCode::BAD_REQUEST, complaint + "\n").into_response(),
    }
}

pub(super) fn probes(webhook: Arc<Webhook>, stage: watch::Receiver<Stage>) -> Router {
    let ready = async move || match *stage.borrow() {
        Stage::Serving => (StatusCode::OK, "ok\n"),
        Stage::Draining | Stage::Stopping => (StatusCode::SERVICE_UNAVAILABLE, "shutting down\n"),
    };
    let metrics = async move || ([(header::CONTENT_TYPE, OPEN_METRICS)], webhook.metrics.encode());
    Router::new().route("/healthz", get("ok\n")).route("/readyz", get(ready)).route("/metrics", get(metrics))
}
