//! Feeds a monitor and its timelines from watches on one object and on what may be under it.

use std::sync::Arc;

use anyhow::bail;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::kinds::Kinds;
use crate::cluster::objects::list_watch::{Event, ListWatch};
use crate::cluster::objects::{self, Scope};
use crate::cluster::resource::{Resource, ResourceName};
use crate::cluster::{Client, Failure};
use crate::commands::options::clock;
use crate::lint::linter::Linter;
use crate::monitor::timeline::Timelines;
use crate::monitor::{EventKind, Monitor, Observation, SourceId, SyncState};
use crate::output::terminal;

const QUEUE_LENGTH: usize = 1024;
/// A kind that the API server has failed to list this often, as for a dead conversion webhook, is given up.
const MAX_FAILURES: usize = 3;

struct Watch {
    resource: Resource,
    state: SyncState,
    has_synced: bool,
    task: JoinHandle<()>,
}

pub(super) struct Watches {
    client: Client,
    namespace: String,
    name: String,
    kinds: Kinds,
    /// By the monitor's source ids.
    watches: Vec<Watch>,
    /// Watched last, so that its first state already rests on its dependents.
    target: Option<SourceId>,
    is_cut_off: bool,
    monitor: Monitor,
    pub timelines: Timelines,
    sender: mpsc::Sender<(SourceId, Event)>,
    pub events: mpsc::Receiver<(SourceId, Event)>,
}

impl Watches {
    /// Must be called in a `LocalSet`.
    pub fn start(
        client: Client,
        mut kinds: Kinds,
        namespace: &str,
        name: &str,
        linter: Linter,
        timelines: Timelines,
    ) -> Self {
        let (sender, events) = mpsc::channel(QUEUE_LENGTH);
        let relatives = std::mem::take(&mut kinds.relatives);
        let mut watches = Self {
            client,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            kinds,
            watches: Vec::new(),
            target: None,
            is_cut_off: false,
            monitor: Monitor::new(Arc::new(linter)),
            timelines,
            sender,
            events,
        };
        for resource in relatives {
            watches.watch(resource, None);
        }
        watches.watch_target_when_ready();
        watches
    }

    fn watch(&mut self, resource: Resource, name: Option<String>) -> SourceId {
        let source = self.monitor.add_source(&resource.type_meta.kind, resource.is_built_in());
        let (client, sender) = (self.client.clone(), self.sender.clone());
        let (watched, namespace) = (resource.clone(), self.namespace.clone());
        let task = tokio::task::spawn_local(async move {
            let scope = Scope { namespace: Some(&namespace), name: name.as_deref(), ..Scope::default() };
            let mut list_watch = ListWatch::new(&client, &watched, scope);
            while sender.send((source, list_watch.next().await)).await.is_ok() {}
        });
        self.watches.push(Watch { resource, state: SyncState::Syncing, has_synced: false, task });
        source
    }

    fn watch_target_when_ready(&mut self) {
        if self.target.is_none() && self.are_current() {
            self.target = Some(self.watch(self.kinds.target.clone(), Some(self.name.clone())));
        }
    }

    fn are_current(&self) -> bool {
        self.watches.iter().all(|watch| watch.state != SyncState::Syncing)
    }

    /// Whether the object has been looked for.
    pub fn has_begun(&self) -> bool {
        self.target.is_some_and(|source| self.watches[source].has_synced)
    }

    /// Fails if the object's own kind cannot be watched.
    pub fn apply(&mut self, source: SourceId, event: Event) -> anyhow::Result<()> {
        match event {
            _ if self.watches[source].state == SyncState::Unavailable => {}
            Event::ListStarted => self.monitor.begin_listing(source),
            Event::Listed(json) => self.observe(source, json.get(), EventKind::Listed),
            Event::Changed(json) => self.observe(source, json.get(), EventKind::Changed),
            Event::Deleted(json) => self.observe(source, json.get(), EventKind::Deleted),
            Event::ListFinished => {
                self.monitor.end_listing(source);
                self.timelines.note_missing(&self.monitor, clock());
            }
            Event::Synced => {
                self.watches[source].has_synced = true;
                self.set_state(source, SyncState::Synced);
            }
            Event::Interrupted { failure, failures } => self.interrupt(source, &failure, failures)?,
        }
        Ok(())
    }

    fn observe(&mut self, source: SourceId, json: &str, event_kind: EventKind) {
        let object = match objects::decode(json, &self.watches[source].resource) {
            Ok(object) => object,
            Err(unreadable) => {
                terminal::warn(format_args!("cannot read {}", unreadable.message));
                let Some(stand_in) = unreadable.stand_in else { return };
                *stand_in
            }
        };
        for owner in ResourceName::owners(object.header()) {
            if let Some(index) = self.kinds.spare.iter().position(|kind| owner.is(kind, &[])) {
                let resource = self.kinds.spare.swap_remove(index);
                self.watch(resource, None);
            }
        }
        self.timelines.observe(&mut self.monitor, source, Observation::new(object, event_kind, Some(clock())));
    }

    fn interrupt(&mut self, source: SourceId, failure: &Failure, failures: usize) -> anyhow::Result<()> {
        let Watch { resource, has_synced, task, .. } = &self.watches[source];
        // An API server that is starting again refuses everyone until it has read its roles.
        let is_hopeless = !has_synced && failure.code.is_some() && (failure.is_refusal() || failures >= MAX_FAILURES);
        if !is_hopeless {
            if !std::mem::replace(&mut self.is_cut_off, true) {
                terminal::note(format_args!("lost the watch of {resource}: {failure}; trying again"));
            }
            self.set_state(source, SyncState::Syncing);
            return Ok(());
        }
        if self.target == Some(source) {
            bail!("cannot list and watch {resource}: {failure}");
        }
        terminal::note(format_args!("{resource} are left out: {failure}"));
        task.abort();
        self.set_state(source, SyncState::Unavailable);
        Ok(())
    }

    fn set_state(&mut self, source: SourceId, state: SyncState) {
        self.watches[source].state = state;
        self.monitor.set_sync_state(source, state, clock());
        if self.are_current() && std::mem::take(&mut self.is_cut_off) {
            terminal::note("watching again");
        }
        self.watch_target_when_ready();
    }

    /// Judges what has changed or come due. To be called every second.
    pub fn judge(&mut self) {
        let now = clock();
        for visit in self.monitor.due(now) {
            self.monitor.revisit(visit, now);
        }
        let changes = self.monitor.take_changes();
        self.timelines.note_changes(&self.monitor, &changes, Some(now));
    }
}
