//! Watches the targets, and no more beside them than their states rest on.

use std::collections::{BTreeMap, HashSet};

use super::claims::{self, Claims};
use super::targets::Target;
use crate::cluster::resource::Resource;
use crate::cluster::{Client, Failure};
use crate::commands::live::kinds;
use crate::commands::live::mirror::{FeedId, Mirror, Need, Query, Update};
use crate::mapping::Mappings;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::snapshot::Id;

/// Each watch takes a connection. For more names of one kind in one namespace, the whole kind is watched.
const MAX_WATCHES_BY_NAME: usize = 8;
const POD_OWNERS_AND_PODS: &[&str] = &["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "Pod"];

/// A target whose type the cluster serves.
pub(super) struct Watched {
    pub resource: Resource,
    pub feed: FeedId,
    /// Known for custom kinds only.
    pub has_status_subresource: bool,
}

pub(super) struct Lookout {
    client: Client,
    pub mirror: Mirror,
    pub claims: Claims,
    pub targets: Vec<(Target, Option<Watched>)>,
    /// The kinds that could stand between a custom resource and its pods, once one has turned up.
    custom_kinds: Option<Vec<Resource>>,
    /// The parts of the API that discovery could not tell of.
    pub undiscovered: Vec<String>,
}

impl Lookout {
    pub fn new(client: Client, mappings: Mappings, targets: Vec<Target>) -> Self {
        Self {
            mirror: Mirror::new(client.clone(), mappings),
            client,
            claims: Claims::default(),
            targets: targets.into_iter().map(|target| (target, None)).collect(),
            custom_kinds: None,
            undiscovered: Vec::new(),
        }
    }

    pub fn lacks_types(&self) -> bool {
        self.targets.iter().any(|(_, watched)| watched.is_none())
    }

    pub fn sees_pods(&self) -> bool {
        self.mirror.given_up().all(|(resource, _)| resource.plural != "pods")
    }

    /// Begins to watch each target whose type the cluster serves by now.
    pub async fn watch_targets(&mut self) -> Result<(), Failure> {
        let open: Vec<_> = self.targets.iter().filter(|(_, watched)| watched.is_none()).map(|(open, _)| open).collect();
        let found = kinds::resolve_all(&self.client, open.iter().map(|target| target.word.as_str())).await?.found;
        let mut with_status = HashSet::new();
        for (word, resource) in &found {
            if resource.is_custom() && kinds::has_status_subresource(&self.client, resource).await? {
                with_status.insert(word);
            }
        }
        let mut names = BTreeMap::new();
        for target in open {
            *names.entry((target.word.clone(), target.namespace.clone())).or_insert(0) += 1;
        }
        for (target, watched) in self.targets.iter_mut().filter(|(_, watched)| watched.is_none()) {
            let Some(resource) = found.get(&target.word) else { continue };
            let mut query = Query::all(resource.clone(), target.namespace.as_deref());
            query.labels = target.labels.clone();
            // The whole of a cluster-scoped kind is more than any namespace needs.
            if names[&(target.word.clone(), target.namespace.clone())] <= MAX_WATCHES_BY_NAME || !resource.is_namespaced
            {
                query.name = target.name.clone();
            }
            let feed = self.mirror.watch(query, Need::Required);
            let has_status_subresource = with_status.contains(&target.word);
            *watched = Some(Watched { resource: resource.clone(), feed, has_status_subresource });
        }
        Ok(())
    }

    /// Takes in this update and those that are queued behind it.
    pub fn take_in(&mut self, first: Update) -> anyhow::Result<()> {
        let mut next = Some(first);
        while let Some(update) = next {
            self.mirror.apply(update, |object, text| self.claims.observe(object, text))?;
            next = self.mirror.updates.try_recv().ok();
        }
        Ok(())
    }

    /// The objects that exist of one target.
    pub fn objects(&self, target: &Target, watched: &Watched) -> Vec<Object> {
        let feed = self.mirror.feed(watched.feed);
        let ids: Vec<Id> = match &target.name {
            Some(name) => feed.member(name).into_iter().collect(),
            None => feed.members().collect(),
        };
        ids.into_iter().filter_map(|id| self.mirror.snapshot.get(id)).collect()
    }

    /// Begins to watch what the states of the objects at hand rest on, and tells the snapshot which kinds are whole.
    pub async fn watch_relatives(&mut self) {
        let is_custom = |(target, watched): &(Target, Option<Watched>)| {
            watched
                .as_ref()
                .is_some_and(|watched| may_own(&watched.resource) && !self.objects(target, watched).is_empty())
        };
        if self.custom_kinds.is_none() && self.targets.iter().any(is_custom) {
            let (served, failures) = kinds::discover(&self.client).await;
            self.custom_kinds = Some(served.into_iter().filter(may_own).collect());
            self.undiscovered = failures;
        }
        let (mut queries, mut has_unplaced_owner) = (Vec::new(), false);
        for (target, watched) in &self.targets {
            let Some(watched) = watched else { continue };
            has_unplaced_owner |= watched.resource.is_custom() && !watched.resource.is_namespaced;
            for object in self.objects(target, watched) {
                for query in self.relatives(&object, &watched.resource, target.namespace.as_deref()) {
                    if !queries.contains(&query) {
                        queries.push(query);
                    }
                }
            }
        }
        let mut is_whole = BTreeMap::new();
        for query in queries {
            let kind = query
                .resource
                .is_built_in()
                .then(|| (query.resource.group().to_owned(), query.resource.type_meta.kind.clone()));
            let feed = self.mirror.watch(query, Need::Optional);
            if let Some(kind) = kind {
                *is_whole.entry(kind).or_insert(true) &= self.mirror.feed(feed).is_current();
            }
        }
        for (kind, is_whole) in is_whole {
            // What a cluster-scoped object runs may be in a namespace that is not watched.
            self.mirror.snapshot.coverage.set(
                crate::model::kind::GroupKind { group: &kind.0, kind: &kind.1 },
                None,
                is_whole && !has_unplaced_owner,
            );
        }
    }

    fn relatives(&self, object: &Object, resource: &Resource, namespace: Option<&str>) -> Vec<Query> {
        let mut queries = Vec::new();
        let mut workloads: &[&str] = match object.known_kind() {
            Some(Kind::Deployment) => &["ReplicaSet", "Pod"],
            Some(Kind::LeaderWorkerSet) => &["StatefulSet", "Pod"],
            Some(Kind::ReplicaSet | Kind::ReplicationController | Kind::StatefulSet | Kind::DaemonSet | Kind::Job) => {
                &["Pod"]
            }
            Some(Kind::Custom) if may_own(resource) => POD_OWNERS_AND_PODS,
            _ => &[],
        };
        if let Some(class) = claims::awaited_class(object) {
            workloads = &["Pod"];
            queries.push(Query::named(claims::storage_classes(), None, class));
        }
        if resource.is_custom() && object.known_kind() == Some(Kind::Custom) {
            queries.push(Query::named(Resource::crds(), None, &resource.to_string()));
            if may_own(resource) {
                queries.extend(self.links(resource).map(|link| Query::all(link.clone(), namespace)));
            }
        }
        let owned = Resource::workloads().filter(|workload| workloads.contains(&workload.type_meta.kind.as_str()));
        queries.extend(owned.map(|workload| Query::all(workload, namespace)));
        queries
    }

    /// The custom kinds that an object of `owner` may own: those of its group, and those that own something.
    fn links(&self, owner: &Resource) -> impl Iterator<Item = &Resource> {
        self.custom_kinds.iter().flatten().filter(move |kind| {
            let owns_something = self.mirror.owners.iter().any(|wanted| wanted.is(kind, &[]));
            owns_something || (kind.group() == owner.group() && *kind != owner)
        })
    }
}

/// Whether it is a custom kind, whose dependents would be in its own namespace.
fn may_own(resource: &Resource) -> bool {
    resource.is_custom() && resource.is_namespaced
}
