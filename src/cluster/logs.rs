//! The last lines that a crashed container wrote.

use std::time::Duration;

use futures_util::AsyncReadExt;
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::api::LogParams;

use super::{Client, Failure, within};
use crate::monitor::wait::Crashed;
use crate::text::display::clipped;
use crate::text::secrets::redacted_log;

const LINES: usize = 10;
const LINE_BYTES: usize = 300;
/// More is read than is shown, since only the first line of a key tells that it is one.
const LINES_READ: i64 = 100;
const BYTES_READ: i64 = 1 << 20;
/// Logs are an extra, and must not hold up the result.
const TIMEOUT: Duration = Duration::from_secs(5);

/// The lines are safe to print.
pub(crate) async fn tail(client: &Client, crashed: &Crashed) -> Result<Vec<String>, Failure> {
    let params = LogParams {
        container: Some(crashed.container.clone()),
        previous: crashed.is_previous,
        tail_lines: Some(LINES_READ),
        limit_bytes: Some(BYTES_READ),
        ..LogParams::default()
    };
    let pods = Api::<Pod>::namespaced(client.clone(), &crashed.namespace);
    let mut bytes = Vec::new();
    let read = async {
        let log = std::pin::pin!(pods.log_stream(&crashed.pod, &params).await?);
        log.take(BYTES_READ.unsigned_abs()).read_to_end(&mut bytes).await.map_err(kube::Error::ReadEvents)
    };
    within(TIMEOUT, read).await?;
    let lines = redacted_log(&String::from_utf8_lossy(&bytes));
    Ok(lines[lines.len().saturating_sub(LINES)..]
        .iter()
        .map(|line| clipped(&line.replace('\t', "    "), LINE_BYTES))
        .collect())
}
