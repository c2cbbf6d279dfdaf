//! Lists many kinds at once into one snapshot.

use std::cell::RefCell;
use std::collections::BTreeSet;

use futures_util::{StreamExt, stream};

use crate::cluster::discovery::crd;
use crate::cluster::objects::list_watch::{Event, ListWatch};
use crate::cluster::objects::{self, Decoded, Scope, Unreadable};
use crate::cluster::resource::{Resource, ResourceName};
use crate::cluster::{Client, Failure};
use crate::mapping::Mappings;
use crate::model::object::Object;
use crate::monitor;
use crate::output::terminal::Progress;
use crate::snapshot::{Id, Snapshot};

/// Each list takes a connection of its own, and a seat in the API server's queue.
const MAX_AT_ONCE: usize = 16;
const MAX_THROTTLES: usize = 5;

/// Everything that the lists have brought so far.
#[derive(Default)]
pub(super) struct Fetched {
    pub snapshot: Snapshot,
    /// What these read of a custom resource is kept.
    pub mappings: Mappings,
    /// The custom kinds that own something.
    pub owners: BTreeSet<ResourceName>,
    /// The custom kinds, as `plural.group`, whose CRD rules out a status.
    pub without_status: BTreeSet<String>,
}

/// How one list went.
pub(super) struct Listing<'a> {
    pub resource: Resource,
    pub scope: Scope<'a>,
    pub ids: Vec<Id>,
    /// What is wrong with each object that could not be read.
    pub unreadable: Vec<String>,
    pub failure: Option<Failure>,
}

impl<'a> Listing<'a> {
    fn new(resource: Resource, scope: Scope<'a>) -> Self {
        Self { resource, scope, ids: Vec::new(), unreadable: Vec::new(), failure: None }
    }

    fn add(&mut self, decoded: Decoded, keep: impl FnOnce(Object)) {
        match decoded {
            Ok(object) => {
                self.ids.push(Id::of(object.header()));
                keep(object);
            }
            Err(Unreadable { message, stand_in }) => {
                self.unreadable.push(message);
                if let Some(stand_in) = stand_in {
                    keep(*stand_in);
                }
            }
        }
    }

    pub fn is_whole(&self) -> bool {
        self.failure.is_none() && self.unreadable.is_empty()
    }
}

impl Fetched {
    /// Starts the lists in the order given, and returns them in that order however they end.
    pub async fn list_all<'a>(&mut self, client: &Client, lists: Vec<(Resource, Scope<'a>)>) -> Vec<Listing<'a>> {
        let shared = RefCell::new((self, Progress::new("objects")));
        let keep = |object: Object| {
            let (fetched, progress) = &mut *shared.borrow_mut();
            fetched.keep(object);
            progress.advance();
        };
        let numbered = stream::iter(lists).enumerate();
        let running =
            numbered.map(async |(index, (resource, scope))| (index, list(client, resource, scope, keep).await));
        let mut listings: Vec<_> = running.buffer_unordered(MAX_AT_ONCE).collect().await;
        let (_, progress) = shared.into_inner();
        progress.finish();
        listings.sort_by_key(|(index, _)| *index);
        listings.into_iter().map(|(_, listing)| listing).collect()
    }

    /// These are read as text too, for what they say of their kinds. The watch that would follow is never begun.
    pub async fn list_crds(&mut self, client: &Client) -> Listing<'static> {
        let (resource, scope) = (Resource::crds(), Scope::default());
        let mut listing = Listing::new(resource.clone(), scope);
        let mut events = ListWatch::new(client, &resource, scope);
        loop {
            match events.next().await {
                Event::Listed(json) => {
                    if let (name, Some(kind)) = crd::read(json.get())
                        && !kind.has_status
                    {
                        self.without_status.insert(name);
                    }
                    listing.add(objects::decode(json.get(), &resource), |object| self.keep(object));
                }
                Event::ListStarted => {}
                Event::Interrupted { failure, failures } => {
                    if !failure.is(Failure::TOO_MANY_REQUESTS) || failures > MAX_THROTTLES {
                        return Listing { failure: Some(failure), ..listing };
                    }
                }
                _ => return listing,
            }
        }
    }

    fn keep(&mut self, mut object: Object) {
        monitor::prune(&mut object, &self.mappings);
        self.snapshot.insert(&object);
        self.owners.extend(ResourceName::owners(object.header()));
    }
}

async fn list<'a>(client: &Client, resource: Resource, scope: Scope<'a>, keep: impl Fn(Object)) -> Listing<'a> {
    let mut listing = Listing::new(resource.clone(), scope);
    let listed = objects::list(client, &resource, scope, |decoded| listing.add(decoded, &keep)).await;
    Listing { failure: listed.err(), ..listing }
}
