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
/// What a kubelet sends in place of the log of a container that the runtime has removed.
const LOG_IS_GONE: &str = "unable to retrieve container logs for ";

/// The lines are safe to print.
pub(crate) async fn tail(client: &Client, crashed: &Crashed) -> Result<Vec<String>, Failure> {
    let mut log = read(client, crashed, crashed.is_previous).await?;
    // The container has crashed once more since its status was written.
    if log.starts_with(LOG_IS_GONE) && crashed.is_previous {
        log = read(client, crashed, false).await?;
    }
    if log.starts_with(LOG_IS_GONE) {
        return Err(Failure::new(None, "its node has removed it"));
    }
    let lines = redacted_log(&log);
    let last = &lines[lines.len().saturating_sub(LINES)..];
    Ok(last.iter().map(|line| clipped(&line.replace('\t', "    "), LINE_BYTES)).collect())
}

async fn read(client: &Client, crashed: &Crashed, is_previous: bool) -> Result<String, Failure> {
    let params = LogParams {
        container: Some(crashed.container.clone()),
        previous: is_previous,
        tail_lines: Some(LINES_READ),
        limit_bytes: Some(BYTES_READ),
        ..LogParams::default()
    };
    let pods = Api::<Pod>::namespaced(client.clone(), &crashed.namespace);
    let mut bytes = Vec::new();
    let reading = async {
        let log = std::pin::pin!(pods.log_stream(&crashed.pod, &params).await?);
        log.take(BYTES_READ.unsigned_abs()).read_to_end(&mut bytes).await.map_err(kube::Error::ReadEvents)
    };
    within(TIMEOUT, reading).await?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
