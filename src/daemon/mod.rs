//! What runs for long: the server, its certificates, the watcher, and their logs and metrics.

pub(crate) mod kube_version;
pub(crate) mod process;
mod reload;
pub(crate) mod server;
pub(crate) mod shared;
pub(crate) mod signals;
pub(crate) mod telemetry;
pub(crate) mod test_run;
pub(crate) mod tls;
pub(crate) mod watcher;
