//! Notices an API server that has lost its etcd. Its watches go on from a cache that no longer changes.

use std::rc::Rc;
use std::time::Duration;

use super::state::Watcher;
use crate::cluster::objects::backoff::Backoff;
use crate::cluster::objects::{self, Scope};
use crate::cluster::resource::Resource;
use crate::cluster::{Failure, within};

/// Two failures in a row take less than the usual grace period.
const PERIOD: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(5);

pub(super) async fn run(watcher: Rc<Watcher>) {
    let Some(resource) = Resource::workloads().next() else { return };
    // Listing one name is a consistent read of one key, and needs no further right.
    let namespace = watcher.settings.namespace.as_deref().or(Some("default"));
    let scope = Scope { namespace, name: Some("statuslint-heartbeat"), labels: None };
    let mut backoff = Backoff::new(FIRST_PAUSE, MAX_PAUSE);
    loop {
        let pause = match within(PERIOD, objects::probe(&watcher.client, &resource, scope)).await {
            Err(error) if !error.is_refusal() => {
                let pause = backoff.fail(error.retry_after);
                // A server that is only busy keeps its watches up to date.
                if backoff.failures() >= 2 && !error.is(Failure::TOO_MANY_REQUESTS) {
                    set_frozen(&watcher, true);
                }
                pause
            }
            _ => {
                backoff.reset();
                set_frozen(&watcher, false);
                PERIOD
            }
        };
        tokio::time::sleep(pause).await;
    }
}

fn set_frozen(watcher: &Watcher, is_frozen: bool) {
    let mut monitor = watcher.cache.monitor.borrow_mut();
    // If the watches have failed too, that has been said.
    if is_frozen && monitor.is_synced() {
        tracing::warn!("cut off; the API server cannot read its storage");
    }
    watcher.is_frozen.set(is_frozen);
    monitor.set_frozen(is_frozen, watcher.now());
}
