//! The cluster's Kubernetes version.

use std::sync::mpsc;
use std::time::Duration;

use super::{CONNECT_TIMEOUT, Client, Config, Failure, in_background, within};
use crate::telemetry::logs::Complaint;
use crate::version::{KubeVersion, VersionError};

const FIRST_ANSWER: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_secs(30);
/// A control plane can be upgraded under a running webhook.
const REFRESH: Duration = Duration::from_secs(10 * 60);

pub(crate) async fn ask(client: &Client) -> Result<KubeVersion, Failure> {
    match within(CONNECT_TIMEOUT, client.apiserver_version()).await?.git_version.parse() {
        Ok(version) => Ok(version),
        Err(VersionError::TooOld) => Ok(KubeVersion::OLDEST),
        Err(VersionError::Malformed) => Ok(KubeVersion::NEWEST),
    }
}

/// Reports the version whenever it changes, and waits briefly for the first answer.
pub(crate) fn follow(config: &Config, on_version: impl Fn(KubeVersion) + Send + 'static) {
    let (attempted, first_attempt) = mpsc::sync_channel(1);
    in_background(config, async move |client| {
        let (mut known, mut complaint) = (None, Complaint::default());
        loop {
            let answer = ask(&client).await;
            match &answer {
                Ok(version) if known.replace(*version) != Some(*version) => {
                    tracing::info!(%version, "using the cluster's Kubernetes version");
                    on_version(*version);
                }
                Err(error) if complaint.is_news(error) => {
                    tracing::warn!(%error, "cannot ask the cluster's version; set --kube-version to do without it");
                }
                _ => {}
            }
            let _ = attempted.try_send(());
            tokio::time::sleep(if answer.is_ok() { REFRESH } else { RETRY }).await;
        }
    });
    let _ = first_attempt.recv_timeout(FIRST_ANSWER);
}
