//! Leader election on a Lease. Only this machine's monotonic clock is trusted, as in client-go.

use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;
use std::time::{Duration, Instant};

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::ObjectMeta;

use super::state::{Settings, Watcher};
use crate::cluster::cache::LASTING_FAILURES;
use crate::cluster::objects::backoff::Backoff;
use crate::cluster::objects::write::Collection;
use crate::cluster::{Client, Failure, within};
use crate::text::display::clipped;

const DURATION: Duration = Duration::from_secs(15);
/// How long after a renewal its holder goes on writing. The rest of the duration covers a request under way.
const TRUST: Duration = Duration::from_secs(10);
const PERIOD: Duration = Duration::from_secs(2);
const TIMEOUT: Duration = Duration::from_secs(4);
/// Short enough for a few attempts while a renewal is still trusted.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(8);

pub(super) fn identity() -> String {
    let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_else(|_| "statuslint".to_owned());
    format!("{}_{:08x}", clipped(host.trim(), 100), RandomState::new().hash_one(0) as u32)
}

/// Unless there is no Lease, or nothing to write.
fn locate<'a>(client: &'a Client, settings: &'a Settings) -> Option<(Collection<'a, Lease>, &'a str)> {
    if !settings.writes() {
        return None;
    }
    let lease = settings.lease.as_ref()?;
    Some((Collection::new(client, &lease.namespace), &lease.name))
}

pub(super) async fn run(watcher: Rc<Watcher>) {
    let Some((leases, name)) = locate(&watcher.client, &watcher.settings) else { return std::future::pending().await };
    let mut candidate = Candidate { leases, name, identity: &watcher.identity, seen: None };
    let (mut backoff, mut was_leading) = (Backoff::new(FIRST_PAUSE, MAX_PAUSE), false);
    loop {
        let started = Instant::now();
        let pause = match within(TIMEOUT, candidate.try_to_hold()).await {
            Ok(holds) => {
                watcher.leads_until.set(holds.then_some(started + TRUST));
                watcher.metrics.lease_outage.end();
                backoff.reset();
                PERIOD
            }
            // Another replica was quicker.
            Err(error) if error.is(Failure::CONFLICT) => PERIOD,
            Err(error) => {
                let pause = backoff.fail(error.retry_after);
                if backoff.failures() >= LASTING_FAILURES && watcher.metrics.lease_outage.begin() {
                    tracing::warn!(%error, "cannot take the Lease, so no Events or annotations are written; see --lease");
                }
                pause
            }
        };
        let is_leading = watcher.may_write();
        if is_leading != was_leading {
            let change = if is_leading { "holding the Lease" } else { "lost the Lease" };
            tracing::info!(identity = watcher.identity, "{change}");
        }
        was_leading = is_leading;
        tokio::time::sleep(pause).await;
    }
}

struct Candidate<'a> {
    leases: Collection<'a, Lease>,
    name: &'a str,
    identity: &'a str,
    /// What the Lease said last, and since when.
    seen: Option<(LeaseSpec, Instant)>,
}

impl Candidate<'_> {
    async fn try_to_hold(&mut self) -> Result<bool, Failure> {
        let stored = match self.leases.get(self.name).await {
            Err(error) if error.is(Failure::NOT_FOUND) => None,
            stored => Some(stored?),
        };
        let spec = stored.as_ref().and_then(|lease| lease.spec.clone()).unwrap_or_default();
        if self.is_held_by_another(&spec) {
            return Ok(false);
        }
        let spec = Some(self.renewed(spec));
        match stored {
            Some(lease) => self.leases.replace(self.name, &Lease { spec, ..lease }).await?,
            None => {
                let metadata = ObjectMeta { name: Some(self.name.to_owned()), ..ObjectMeta::default() };
                self.leases.create(&Lease { metadata, spec }).await?
            }
        };
        Ok(true)
    }

    fn is_held_by_another(&mut self, spec: &LeaseSpec) -> bool {
        let unchanged_since = match &self.seen {
            Some((seen, since)) if seen == spec => *since,
            _ => Instant::now(),
        };
        self.seen = Some((spec.clone(), unchanged_since));
        let holder = spec.holder_identity.as_deref().unwrap_or_default();
        let seconds = spec.lease_duration_seconds.and_then(|seconds| seconds.try_into().ok());
        let has_run_out = unchanged_since.elapsed() >= seconds.map_or(DURATION, Duration::from_secs);
        holder != self.identity && !holder.is_empty() && !has_run_out
    }

    fn renewed(&self, spec: LeaseSpec) -> LeaseSpec {
        let is_ours = spec.holder_identity.as_deref() == Some(self.identity);
        let now = Some(MicroTime(k8s_openapi::jiff::Timestamp::now()));
        LeaseSpec {
            holder_identity: Some(self.identity.to_owned()),
            lease_duration_seconds: DURATION.as_secs().try_into().ok(),
            acquire_time: if is_ours { spec.acquire_time } else { now.clone() },
            lease_transitions: Some(spec.lease_transitions.map_or(0, |count| count.saturating_add((!is_ours).into()))),
            renew_time: now,
            ..spec
        }
    }
}

/// Spares the next holder the wait. If it fails, the Lease runs out by itself.
pub(super) async fn release(client: &Client, settings: &Settings, identity: &str) {
    let Some((leases, name)) = locate(client, settings) else { return };
    let release = async {
        let mut lease = leases.get(name).await?;
        let holder = lease.spec.as_mut().and_then(|spec| spec.holder_identity.take());
        if holder.as_deref() == Some(identity) {
            leases.replace(name, &lease).await?;
        }
        Ok::<_, Failure>(())
    };
    let _ = within(PERIOD, release).await;
}
