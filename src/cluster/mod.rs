//! Talking to an API server.

pub(crate) mod cache;
mod client;
mod credentials;
pub(crate) mod discovery;
pub(crate) mod events;
mod failure;
pub(crate) mod helm;
pub(crate) mod installed_config;
pub(crate) mod kubeconfig;
pub(crate) mod logs;
pub(crate) mod namespace;
pub(crate) mod objects;
mod proxy;
pub(crate) mod resource;
pub(crate) mod selection;
pub(crate) mod version;

use std::time::Duration;

use anyhow::anyhow;
pub(crate) use kube::Client;

pub(crate) use self::client::{Config, connect};
pub(crate) use self::failure::Failure;
use crate::model::version::KubeVersion;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// For one request other than a watch. The API server gives up at the same time.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

/// Connects and asks for the version, which shows that the API server can be reached.
pub(crate) async fn reach(config: &Config) -> anyhow::Result<(Client, KubeVersion)> {
    let client = connect(config)?;
    let version = version::ask(&client).await.map_err(|error| anyhow!("{}: {error}", config.cluster_url))?;
    Ok((client, version))
}

/// Runs a command's work, which may spawn local tasks, to its end.
pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::task::LocalSet::new().block_on(&runtime(), work)
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().expect("the system refused a runtime")
}

/// Runs `work` on a thread of its own: a kubeconfig's credential plugin can block, and reviews must never wait on that.
pub(crate) fn in_background(
    config: &Config,
    work: impl AsyncFnOnce(Client) + Send + 'static,
) -> std::thread::JoinHandle<()> {
    let config = config.clone();
    std::thread::spawn(move || {
        block_on(async {
            loop {
                match connect(&config) {
                    Ok(client) => return work(client).await,
                    Err(error) => tracing::error!(%error, "cannot set up a client for the cluster"),
                }
                tokio::time::sleep(REQUEST_TIMEOUT).await;
            }
        });
    })
}

/// Awaits a request, for no longer than an API server takes.
pub(crate) async fn timely<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
    within(REQUEST_TIMEOUT, request).await
}

pub(crate) async fn within<T, Error: Into<Failure>>(
    timeout: Duration,
    request: impl Future<Output = Result<T, Error>>,
) -> Result<T, Failure> {
    tokio::time::timeout(timeout, request).await.map_err(|_| Failure::timeout())?.map_err(Into::into)
}
