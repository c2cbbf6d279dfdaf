//! A snapshot that watches keep current. More can be added while it runs.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::bail;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::cluster::objects::list_watch::{Event, ListWatch};
use crate::cluster::objects::{self, Scope};
use crate::cluster::resource::{Resource, ResourceName};
use crate::cluster::{Client, Failure};
use crate::mapping::Mappings;
use crate::model::object::Object;
use crate::monitor;
use crate::snapshot::{Id, Snapshot};

const QUEUE_LENGTH: usize = 1024;
/// An optional kind that the API server has failed to list this often, as for a dead conversion webhook, is given up.
const MAX_FAILURES: usize = 3;

/// Which objects to list and watch.
#[derive(Clone, PartialEq)]
pub(in crate::commands) struct Query {
    pub resource: Resource,
    pub namespace: Option<String>,
    pub labels: Option<String>,
    pub name: Option<String>,
}

impl Query {
    pub fn all(resource: Resource, namespace: Option<&str>) -> Self {
        let namespace = if resource.is_namespaced { namespace.map(str::to_owned) } else { None };
        Self { resource, namespace, labels: None, name: None }
    }

    pub fn named(resource: Resource, namespace: Option<&str>, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..Self::all(resource, namespace) }
    }

    fn scope(&self) -> Scope<'_> {
        Scope { namespace: self.namespace.as_deref(), labels: self.labels.as_deref(), name: self.name.as_deref() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::commands) enum Need {
    /// Being refused it is an error.
    Required,
    Optional,
}

enum Health {
    Listing,
    Current,
    Interrupted(Failure),
    GivenUp(Failure),
}

#[derive(Clone, Copy)]
pub(in crate::commands) struct FeedId(usize);

/// News from one watch, for [`Mirror::apply`].
pub(in crate::commands) struct Update(FeedId, Event);

/// A namespace, which may be empty, and a name.
type Key = (String, String);

fn key_of(object: &Object) -> Key {
    (object.header().meta.namespace.to_string(), object.name().to_owned())
}

/// One watch, and what it has brought.
pub(in crate::commands) struct Feed {
    query: Query,
    need: Need,
    health: Health,
    has_watched: bool,
    members: BTreeMap<Key, Id>,
    /// The members that the list under way has not confirmed yet.
    unconfirmed: BTreeSet<Key>,
    /// Of each required object that is gone or going, the last version from before that.
    departed: BTreeMap<Key, Object>,
    task: JoinHandle<()>,
}

impl Feed {
    pub fn is_current(&self) -> bool {
        matches!(self.health, Health::Current)
    }

    pub fn members(&self) -> impl Iterator<Item = Id> {
        self.members.values().copied()
    }

    pub fn member(&self, name: &str) -> Option<Id> {
        self.members.get(&self.key(name)).copied()
    }

    pub fn all_departed(&self) -> impl Iterator<Item = &Object> {
        self.departed.values()
    }

    pub fn departed(&self, name: &str) -> Option<&Object> {
        self.departed.get(&self.key(name))
    }

    fn key(&self, name: &str) -> Key {
        (self.query.namespace.clone().unwrap_or_default(), name.to_owned())
    }
}

pub(in crate::commands) struct Mirror {
    pub snapshot: Snapshot,
    /// The custom kinds that own something in it.
    pub owners: BTreeSet<ResourceName>,
    /// What is wrong with the objects that could not be read.
    pub unreadable: BTreeSet<String>,
    client: Client,
    mappings: Mappings,
    feeds: Vec<Feed>,
    sender: mpsc::Sender<Update>,
    pub updates: mpsc::Receiver<Update>,
}

impl Mirror {
    pub fn new(client: Client, mappings: Mappings) -> Self {
        let (sender, updates) = mpsc::channel(QUEUE_LENGTH);
        let (snapshot, owners, unreadable) = Default::default();
        Self { snapshot, owners, unreadable, client, mappings, feeds: Vec::new(), sender, updates }
    }

    /// Starts a watch, unless there is one for the same query. Must be called in a `LocalSet`.
    pub fn watch(&mut self, query: Query, need: Need) -> FeedId {
        let serves = |feed: &Feed| feed.query == query && (feed.need == need || feed.need == Need::Required);
        if let Some(index) = self.feeds.iter().position(serves) {
            return FeedId(index);
        }
        let id = FeedId(self.feeds.len());
        let task = tokio::task::spawn_local(forward(self.client.clone(), query.clone(), id, self.sender.clone()));
        let (members, unconfirmed, departed) = Default::default();
        let health = Health::Listing;
        self.feeds.push(Feed { query, need, health, has_watched: false, members, unconfirmed, departed, task });
        id
    }

    pub fn feed(&self, id: FeedId) -> &Feed {
        &self.feeds[id.0]
    }

    /// Whether the snapshot shows the present, as far as it ever will.
    pub fn is_current(&self) -> bool {
        self.feeds.iter().all(|feed| matches!(feed.health, Health::Current | Health::GivenUp(_)))
    }

    pub fn interruption(&self) -> Option<&Failure> {
        self.feeds
            .iter()
            .find_map(|feed| if let Health::Interrupted(failure) = &feed.health { Some(failure) } else { None })
    }

    pub fn given_up(&self) -> impl Iterator<Item = (&Resource, &Failure)> {
        self.feeds.iter().filter_map(|feed| match &feed.health {
            Health::GivenUp(failure) => Some((&feed.query.resource, failure)),
            _ => None,
        })
    }

    /// `on_object` sees each new version with its JSON. Fails if a required query is refused.
    pub fn apply(&mut self, Update(id, event): Update, on_object: impl FnOnce(&Object, &str)) -> anyhow::Result<()> {
        let feed = &mut self.feeds[id.0];
        match event {
            _ if matches!(feed.health, Health::GivenUp(_)) => {}
            Event::ListStarted => feed.unconfirmed = feed.members.keys().cloned().collect(),
            Event::Listed(json) | Event::Changed(json) => {
                if let Some(object) = self.decode(id, json.get()) {
                    on_object(&object, json.get());
                    self.insert(id, object);
                }
            }
            Event::Deleted(json) => {
                if let Some(object) = self.decode(id, json.get()) {
                    self.remove(id, &key_of(&object));
                }
            }
            Event::ListFinished => {
                feed.health = Health::Current;
                for key in std::mem::take(&mut feed.unconfirmed) {
                    self.remove(id, &key);
                }
            }
            Event::Synced => (feed.health, feed.has_watched) = (Health::Current, true),
            Event::Interrupted { failure, failures } => self.interrupt(id, failure, failures)?,
        }
        Ok(())
    }

    fn interrupt(&mut self, id: FeedId, failure: Failure, failures: usize) -> anyhow::Result<()> {
        let feed = &mut self.feeds[id.0];
        // When a CRD is deleted, its objects go with it. It may come back.
        if failure.is(Failure::NOT_FOUND) && feed.query.resource.is_custom() {
            feed.health = Health::Current;
            for key in Vec::from_iter(feed.members.keys().cloned()) {
                self.remove(id, &key);
            }
            return Ok(());
        }
        // An API server that is starting refuses everyone until it has read its roles.
        let is_refused = !feed.has_watched && failure.is_refusal() && !failure.is(Failure::GONE);
        let is_broken = !feed.has_watched && failure.code.is_some() && failures >= MAX_FAILURES;
        if feed.need == Need::Required && is_refused {
            bail!("cannot list and watch {}: {failure}", feed.query.resource);
        }
        if feed.need == Need::Optional && (is_refused || is_broken) {
            feed.task.abort();
            feed.health = Health::GivenUp(failure);
            // What was listed would only grow stale.
            for key in Vec::from_iter(feed.members.keys().cloned()) {
                self.remove(id, &key);
            }
        } else {
            feed.health = Health::Interrupted(failure);
        }
        Ok(())
    }

    fn decode(&mut self, id: FeedId, json: &str) -> Option<Object> {
        match objects::decode(json, &self.feeds[id.0].query.resource) {
            Ok(object) => Some(object),
            Err(unreadable) => {
                self.unreadable.insert(unreadable.message);
                unreadable.stand_in.map(|stand_in| *stand_in)
            }
        }
    }

    fn insert(&mut self, id: FeedId, mut object: Object) {
        let (key, object_id) = (key_of(&object), Id::of(object.header()));
        if self.feeds[id.0].members.get(&key).is_some_and(|namesake| *namesake != object_id) {
            self.remove(id, &key);
        }
        if object.header().is_deleting() {
            self.keep_last_version(id, &key);
        } else {
            self.feeds[id.0].departed.remove(&key);
        }
        let feed = &mut self.feeds[id.0];
        feed.unconfirmed.remove(&key);
        feed.members.insert(key.clone(), object_id);

        // Of two watches that bring the same object, either may be behind.
        let is_shared = self.holders(&key, object_id) > 1;
        let is_newer = |kept: Object| kept.header().revision() > object.header().revision();
        if is_shared && self.snapshot.get(object_id).is_some_and(is_newer) {
            return;
        }
        monitor::prune(&mut object, &self.mappings);
        self.owners.extend(ResourceName::owners(object.header()));
        self.snapshot.insert(&object);
    }

    fn remove(&mut self, id: FeedId, key: &Key) {
        self.keep_last_version(id, key);
        if let Some(object_id) = self.feeds[id.0].members.remove(key)
            && self.holders(key, object_id) == 0
        {
            self.snapshot.remove(object_id);
        }
    }

    fn holders(&self, key: &Key, object_id: Id) -> usize {
        self.feeds.iter().filter(|feed| feed.members.get(key) == Some(&object_id)).count()
    }

    /// For every required feed that holds the object, since the first to hear of a deletion changes it for all.
    fn keep_last_version(&mut self, id: FeedId, key: &Key) {
        let Some(&object_id) = self.feeds[id.0].members.get(key) else { return };
        let Some(last) = self.snapshot.get(object_id).filter(|last| !last.header().is_deleting()) else { return };
        for feed in &mut self.feeds {
            if feed.need == Need::Required && feed.members.get(key) == Some(&object_id) {
                feed.departed.insert(key.clone(), last.clone());
            }
        }
    }
}

async fn forward(client: Client, query: Query, id: FeedId, sender: mpsc::Sender<Update>) {
    let mut watch = ListWatch::new(&client, &query.resource, query.scope());
    while sender.send(Update(id, watch.next().await)).await.is_ok() {}
}
