//! Keeps the reports of one kind, Report or ClusterReport: lists ours, and carries out the plan a few steps at a time.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::plan::{self, Action, Planner, Step};
use super::report::{self, Installation, Report};
use super::stored::Stored;
use crate::cluster::Failure;
use crate::cluster::cache::LASTING_FAILURES;
use crate::cluster::objects::backoff::Backoff;
use crate::cluster::objects::write::DynamicCollection;
use crate::cluster::resource::Resource;
use crate::daemon::telemetry::metrics::count_outcome;
use crate::daemon::watcher::state::Watcher;

/// Five a second.
const PACE: Duration = Duration::from_millis(200);
/// Small, so that a step is taken before it is out of date.
const BATCH: usize = 5;
/// They are listed and not watched, so that a fight with whoever deletes or changes them stays slow.
const LIST_PERIOD: Duration = Duration::from_secs(5 * 60);
/// After a write that has left in doubt what is stored.
const MIN_LIST_PERIOD: Duration = Duration::from_secs(10);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const MAX_LIST_RETRY: Duration = Duration::from_secs(30);
const MAX_WRITE_RETRY: Duration = Duration::from_secs(2 * 60);

/// A request that has failed, and when to try it again.
struct Retry {
    backoff: Backoff,
    at: Instant,
    failure: Failure,
}

impl Retry {
    fn after(error: &Failure, earlier: Option<Self>, longest: Duration) -> Self {
        let mut backoff = earlier.map_or_else(|| Backoff::new(FIRST_RETRY, longest), |retry| retry.backoff);
        Self { at: Instant::now() + backoff.fail(error.retry_after), backoff, failure: error.clone() }
    }

    fn is_due(&self) -> bool {
        self.at <= Instant::now()
    }
}

pub(super) struct Writer<'a> {
    watcher: &'a Watcher,
    installation: &'a Installation,
    resource: Resource,
    /// By the uid of the object that each is about.
    stored: HashMap<String, Stored>,
    listed: Option<Instant>,
    list_period: Duration,
    list_retry: Option<Retry>,
    /// By the same uids.
    write_retries: HashMap<String, Retry>,
    /// Objects with findings for whose reports there is no room.
    pub omitted: usize,
}

impl<'a> Writer<'a> {
    pub fn new(watcher: &'a Watcher, installation: &'a Installation, is_namespaced: bool) -> Self {
        Self {
            watcher,
            installation,
            resource: report::resource(is_namespaced),
            stored: HashMap::new(),
            listed: None,
            list_period: LIST_PERIOD,
            list_retry: None,
            write_retries: HashMap::new(),
            omitted: 0,
        }
    }

    pub fn reports(&self) -> usize {
        self.stored.len()
    }

    /// One of the causes, if requests keep failing.
    pub fn lasting_failure(&self) -> Option<(&Resource, &Failure)> {
        let retries = self.list_retry.iter().chain(self.write_retries.values());
        let mut causes = retries.filter(|retry| !is_namespace_terminating(&retry.failure)).peekable();
        let cause = &causes.peek().copied()?.failure;
        let failures: usize = causes.map(|retry| retry.backoff.failures()).sum();
        (failures >= LASTING_FAILURES).then_some((&self.resource, cause))
    }

    pub async fn work(&mut self) {
        if self.listed.is_none_or(|listed| listed.elapsed() >= self.list_period) {
            self.list_when_due().await;
        }
        if self.list_retry.is_some() {
            return;
        }
        for (step, report) in self.next_steps() {
            if !self.may_act() {
                return;
            }
            let outcome = self.write(&step, report).await;
            let earlier = self.write_retries.remove(&step.uid);
            count_outcome(&self.watcher.metrics.report_writes, outcome.as_ref().unwrap_or(&"failed"));
            if let Err(error) = outcome {
                if !error.is(Failure::FORBIDDEN) && !error.is_throttle() {
                    self.list_period = MIN_LIST_PERIOD;
                }
                self.write_retries.insert(step.uid, Retry::after(&error, earlier, MAX_WRITE_RETRY));
                return tokio::time::sleep(FIRST_RETRY + error.retry_after.unwrap_or_default()).await;
            }
            tokio::time::sleep(PACE).await;
        }
    }

    fn may_act(&self) -> bool {
        self.watcher.may_write() && self.watcher.cache.monitor.borrow().is_synced()
    }

    fn collection<'b>(&'b self, namespace: Option<&'b str>) -> DynamicCollection<'b> {
        DynamicCollection { client: &self.watcher.client, resource: &self.resource, namespace }
    }

    async fn list_when_due(&mut self) {
        if !self.list_retry.as_ref().is_none_or(Retry::is_due) {
            return;
        }
        let earlier = self.list_retry.take();
        match self.list().await {
            Ok(stored) => (self.stored, self.listed, self.list_period) = (stored, Some(Instant::now()), LIST_PERIOD),
            Err(error) => self.list_retry = Some(Retry::after(&error, earlier, MAX_LIST_RETRY)),
        }
    }

    async fn list(&self) -> Result<HashMap<String, Stored>, Failure> {
        let mut listed = HashMap::new();
        let keep = |report: Report| {
            if self.installation.has_written(&report) {
                let mut stored = Stored::of(report);
                if let Some(known) = self.stored.get(&stored.scope.uid) {
                    (stored.written, stored.doubted) = (known.written, known.doubted);
                }
                listed.insert(stored.scope.uid.clone(), stored);
            }
        };
        let namespace = self.watcher.settings.namespace.as_deref();
        self.collection(namespace).list(&self.installation.selector(), keep).await?;
        Ok(listed)
    }

    /// With the report to write, unless it is to be deleted.
    fn next_steps(&mut self) -> Vec<(Step, Option<Report>)> {
        if !self.may_act() {
            // Nothing can be confirmed meanwhile.
            self.stored.values_mut().for_each(|stored| stored.doubted = None);
            return Vec::new();
        }
        let monitor = self.watcher.cache.monitor.borrow();
        let open = plan::open_findings(&monitor);
        let planner = Planner { watcher: self.watcher, installation: self.installation, open: &open };
        let plan::Plan { mut steps, omitted } = planner.plan(&mut self.stored, self.resource.is_namespaced);
        self.omitted = omitted;

        let planned: HashSet<_> = steps.iter().map(|step| &step.uid).collect();
        self.write_retries.retain(|uid, _| planned.contains(uid));
        // A namespace in which writes fail, as under a quota, waits behind the others.
        let failing = steps.iter().filter(|step| self.write_retries.contains_key(&step.uid));
        let failing_namespaces: HashSet<_> = failing.map(|step| step.namespace.clone()).collect();
        steps.retain(|step| self.write_retries.get(&step.uid).is_none_or(Retry::is_due));
        steps.sort_by_key(|step| {
            (failing_namespaces.contains(&step.namespace), self.write_retries.contains_key(&step.uid), step.action)
        });
        steps.truncate(BATCH);
        let reports: Vec<_> = steps.iter().map(|step| planner.report(&step.uid)).collect();
        steps.into_iter().zip(reports).collect()
    }

    /// Returns what was done, as a metric label.
    async fn write(&mut self, step: &Step, report: Option<Report>) -> Result<&'static str, Failure> {
        let (collection, stored) = (self.collection(step.namespace.as_deref()), self.stored.get(&step.uid));
        let Some(mut report) = report else {
            if let Some(stored) = stored {
                collection.delete(&stored.metadata).await?;
            }
            self.stored.remove(&step.uid);
            return Ok("deleted");
        };
        // What was sent is remembered, since a mutating webhook may make every answer differ from it.
        report.metadata = match stored {
            Some(stored) => {
                stored.hand_on_to(&mut report);
                collection.merge(&stored.metadata, &report).await?
            }
            None => collection.create(&report).await?,
        };
        self.stored.insert(step.uid.clone(), Stored { written: Some(Instant::now()), ..Stored::of(report) });
        Ok(if step.action == Action::Update { "updated" } else { "created" })
    }
}

/// Nothing can be created there, and nobody need be told.
fn is_namespace_terminating(failure: &Failure) -> bool {
    failure.is(Failure::FORBIDDEN) && failure.to_string().contains("because it is being terminated")
}
