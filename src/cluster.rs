//! The one thing asked of a cluster: its version.

use std::sync::mpsc;
use std::time::Duration;

use anyhow::Context;

use crate::version::{KubeVersion, VersionError};

const PATIENCE: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_secs(30);
/// A control plane can be upgraded under a running webhook.
const REFRESH: Duration = Duration::from_secs(10 * 60);

/// Reports the cluster's version now and then, and waits briefly for the first answer.
///
/// It has a thread of its own because a kubeconfig's credential plugin can block, and reviews must never wait on that.
pub(crate) fn follow_version(on_version: impl Fn(KubeVersion) + Send + 'static) {
    let (attempted, first_attempt) = mpsc::sync_channel(1);
    std::thread::spawn(move || {
        let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else { return };
        runtime.block_on(async {
            let Ok(config) = kube::Config::infer().await else {
                tracing::info!(version = %KubeVersion::NEWEST, "no cluster is configured; assuming the newest Kubernetes version");
                return;
            };
            let mut last = None;
            loop {
                let answer = ask(config.clone()).await;
                let version = answer.as_ref().ok().copied();
                match answer {
                    _ if last == Some(version) => {}
                    Ok(version) => {
                        tracing::info!(%version, "using the cluster's Kubernetes version");
                        on_version(version);
                    }
                    Err(error) => tracing::warn!(%error, "set --kube-version to do without it"),
                }
                last = Some(version);
                let _ = attempted.try_send(());
                tokio::time::sleep(if version.is_some() { REFRESH } else { RETRY }).await;
            }
        });
    });
    let _ = first_attempt.recv_timeout(PATIENCE);
}

/// Only the outermost context is ever logged: the causes can quote a credential plugin's command and environment.
async fn ask(config: kube::Config) -> anyhow::Result<KubeVersion> {
    let client = kube::Client::try_from(config).context("cannot set up a client to ask the cluster's version")?;
    let answer = tokio::time::timeout(PATIENCE, client.apiserver_version()).await;
    let info =
        answer.context("the cluster did not tell its version in time")?.context("cannot ask the cluster's version")?;
    match info.git_version.parse() {
        Err(VersionError::TooOld) => Ok(KubeVersion::OLDEST),
        parsed => parsed.context("the cluster's version is unreadable"),
    }
}
