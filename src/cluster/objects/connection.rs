//! One watch request, read event by event.

use std::pin::Pin;
use std::time::Duration;

use futures_util::{AsyncBufRead, AsyncBufReadExt, TryStreamExt};
use http_body_util::BodyExt;
use kube::api::WatchParams;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::Instant;

use super::request;
use super::{Scope, metadata};
use crate::cluster::resource::Resource;
use crate::cluster::{Client, Failure, within};

/// How late the API server may be in accepting a watch, or in ending it.
const OVERTIME: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum EventType {
    Added,
    Modified,
    Deleted,
    Bookmark,
    Error,
}

#[derive(Deserialize)]
pub(super) struct WatchEvent {
    #[serde(rename = "type")]
    pub event_type: EventType,
    pub object: Box<RawValue>,
}

pub(super) struct Connection {
    body: Pin<Box<dyn AsyncBufRead + Send>>,
    line: Vec<u8>,
    /// The resource version of the last event, from which the next watch goes on.
    pub version: String,
    pub opened: Instant,
    /// If it has not ended by then, the network has cut it in silence.
    pub deadline: Instant,
}

impl Connection {
    pub async fn open(
        client: &Client,
        resource: &Resource,
        scope: Scope<'_>,
        version: &str,
        lifetime: Duration,
    ) -> Result<Self, Failure> {
        let params = WatchParams {
            timeout: lifetime.as_secs().try_into().ok(),
            label_selector: scope.labels.map(ToString::to_string),
            field_selector: scope.field_selector(),
            ..WatchParams::default()
        };
        let request = resource.request(scope.namespace).watch(&params, version)?;
        let deadline = Instant::now() + lifetime + OVERTIME;
        let body = within(OVERTIME, request::open(client, request)).await?;
        let body = Box::pin(body.into_data_stream().map_err(std::io::Error::other).into_async_read());
        Ok(Self { body, line: Vec::new(), version: version.to_owned(), opened: Instant::now(), deadline })
    }

    /// `None` once the connection has closed, in good order or not. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<Option<WatchEvent>, Failure> {
        if self.body.read_until(b'\n', &mut self.line).await.is_err() || self.line.is_empty() {
            return Ok(None);
        }
        let event: WatchEvent = request::parse(&std::mem::take(&mut self.line))?;
        if let EventType::Error = event.event_type {
            return Err(Failure::of_status(request::parse(event.object.get().as_bytes())?, None));
        }
        let version = metadata(event.object.get()).resource_version;
        if version.is_empty() {
            return Err(Failure::unreadable());
        }
        self.version = version;
        Ok(Some(event))
    }
}
