//! Single requests. Unlike kube's, their errors keep the Retry-After header.

use std::time::Duration;

use http_body_util::BodyExt;
use hyper::header::RETRY_AFTER;
use kube::client::Body;
use kube::core::Status;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep};

use super::backoff::Backoff;
use crate::cluster::{Client, Failure, REQUEST_TIMEOUT, within};
use crate::text::json;

/// How long a command that runs once waits for a busy API server to take one request.
pub(in crate::cluster) const THROTTLE_TIMEOUT: Duration = Duration::from_secs(2 * 60);
const MAX_ERROR_BYTES: usize = 64 << 10;
/// For an answer that cannot be asked for in smaller parts.
pub(super) const MAX_BYTES: usize = 128 << 20;

pub(in crate::cluster) type Request = hyper::Request<Vec<u8>>;

/// Returns the body of a successful response, unread.
pub(super) async fn open(client: &Client, request: Request) -> Result<Body, Failure> {
    let (head, body) = client.send(request.map(Body::from)).await?.into_parts();
    if head.status.is_success() {
        return Ok(body);
    }
    let bytes = collect(body, MAX_ERROR_BYTES).await?.unwrap_or_default();
    let text = json::lossy(&bytes);
    // Proxies, and the API server's own flow control, answer in plain text.
    let mut status = serde_json::from_str(&text).unwrap_or_else(|_| Status::failure(text.trim(), ""));
    status.code = head.status.as_u16();
    if status.message.is_empty() {
        status.message = head.status.to_string();
    }
    let retry_after = head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    Err(Failure::of_status(status, retry_after))
}

async fn collect(mut body: Body, max_bytes: usize) -> Result<Option<Vec<u8>>, Failure> {
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        bytes.extend_from_slice(&frame?.into_data().unwrap_or_default());
        if bytes.len() > max_bytes {
            return Ok(None);
        }
    }
    Ok(Some(bytes))
}

/// Returns the body of a successful response, or `None` as soon as it proves longer than `max_bytes`.
pub(super) async fn read(client: &Client, request: Request, max_bytes: usize) -> Result<Option<Vec<u8>>, Failure> {
    within(REQUEST_TIMEOUT, async { collect(open(client, request).await?, max_bytes).await }).await
}

pub(super) fn too_large() -> Failure {
    Failure::new(None, &format!("the API server's answer is larger than {} MiB", MAX_BYTES >> 20))
}

pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Failure> {
    serde_json::from_str(&json::lossy(bytes)).map_err(|_| Failure::unreadable())
}

pub(in crate::cluster) async fn send<T: DeserializeOwned>(client: &Client, request: Request) -> Result<T, Failure> {
    parse(&read(client, request, MAX_BYTES).await?.ok_or_else(too_large)?)
}

/// Tries again while the API server says that it is busy, when it says to.
pub(in crate::cluster) async fn outwait_throttle<T>(
    mut attempt: impl AsyncFnMut() -> Result<T, Failure>,
) -> Result<T, Failure> {
    let deadline = Instant::now() + THROTTLE_TIMEOUT;
    let mut backoff = Backoff::new(Duration::from_millis(250), Duration::from_secs(4));
    loop {
        let error = match attempt().await {
            Err(error) if error.is_throttle() => error,
            outcome => return outcome,
        };
        let pause = backoff.fail(error.retry_after);
        if Instant::now() + pause > deadline {
            return Err(error);
        }
        sleep(pause).await;
    }
}
