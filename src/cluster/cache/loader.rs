//! Loads what a command asked for, and then what the plan adds to that, until nothing more is wanted.

use std::cell::Ref;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::anyhow;

use super::linked::LinkedKinds;
use super::plan::{self, Planner, Purpose, may_own_anything};
use super::{Cache, Delivery, Informer, Listener, Mode, Query, Role, Status, Want, max_watches};
use crate::cluster::discovery::Catalog;
use crate::cluster::resource::Resource;
use crate::cluster::selection::{Request, Target};
use crate::cluster::{self, Client, Failure};
use crate::lint::linter::Linter;
use crate::model::link::Reference;
use crate::model::object::Object;
use crate::model::version::KubeVersion;
use crate::monitor::gaps::{Gaps, Unread};
use crate::monitor::{Monitor, SourceId};
use crate::snapshot::Id;

/// Discovery cannot be watched, so it is read again this often while a type is missing.
const DISCOVERY_PERIOD: Duration = Duration::from_secs(2);
/// A failure turns into a lasting one with no event.
const TICK: Duration = Duration::from_millis(500);

/// A target whose type the cluster serves.
#[derive(Clone)]
pub(crate) struct Root {
    pub query: Query,
    /// Whether it is chosen only because everything is, so that being denied it is no error.
    pub is_implied: bool,
}

pub(crate) struct Loader {
    pub cache: Cache,
    /// For the cluster's version, unless the user named another.
    pub linter: Arc<Linter>,
    pub request: Request,
    purpose: Purpose,
    catalog: Option<Catalog>,
    /// When discovery was last read, and how many CRDs and owner kinds were known then.
    discovered: Option<(Instant, usize)>,
    /// Why discovery could not be read last time.
    discovery_failure: Option<Failure>,
    /// What the present plan starts from, and what it held before overlaps were merged.
    roots: Vec<Root>,
    wants: Vec<Want>,
    linked: LinkedKinds,
}

impl Loader {
    pub async fn connect(
        access: &cluster::Config,
        request: Request,
        purpose: Purpose,
        linter: impl FnOnce(KubeVersion) -> Linter,
        listener: Rc<dyn Listener>,
    ) -> anyhow::Result<Self> {
        let (client, version) = cluster::reach(access).await?;
        let linter = Arc::new(linter(version));
        Ok(Self {
            cache: Cache::new(client, Monitor::new(linter.clone()), Mode::Command, listener),
            linter,
            request,
            purpose,
            catalog: None,
            discovered: None,
            discovery_failure: None,
            roots: Vec::new(),
            wants: Vec::new(),
            linked: LinkedKinds::default(),
        })
    }

    pub fn client(&self) -> &Client {
        &self.cache.client
    }

    pub fn roots(&self) -> &[Root] {
        &self.roots
    }

    /// The query for `target`, once the cluster serves its type.
    pub fn query_of(&self, target: &Target) -> Option<Query> {
        let resource = Resource::workload_named(&target.word)
            .or_else(|| Some(self.catalog.as_ref()?.resolve(&target.word)?.clone()))?;
        Some(Query::new(resource, target.namespace.as_deref(), target.filter.clone()))
    }

    /// Whether `skip` is about the type of `target`, which the cluster need not serve.
    pub fn is_same_type(&self, skip: &Target, target: &Target) -> bool {
        let resource = |target: &Target| self.query_of(target).map(|query| query.resource);
        match (resource(skip), resource(target)) {
            (Some(skipped), Some(awaited)) if skipped == awaited => true,
            _ => target.is_spelt(&skip.word),
        }
    }

    /// The entry of `--skip` that leaves out the objects of `target`, or the one of them called `name`.
    pub fn skip_of(&self, target: &Target, name: Option<&str>) -> Option<&Target> {
        let mut skips = self.request.skips.iter();
        skips.find(|skip| (skip.name().is_none() || skip.name() == name) && self.is_same_type(skip, target))
    }

    /// The targets that are not skipped. The others are not even loaded, since they may be forbidden.
    fn targets(&self) -> impl Iterator<Item = &Target> {
        let is_skipped =
            |target: &Target| self.request.annotated.contains(target) || self.skip_of(target, target.name()).is_some();
        self.request.targets.iter().filter(move |target| !is_skipped(target))
    }

    /// As [`Loader::query_of`], for a command that does not wait for a type.
    pub fn resolve(&self, target: &Target) -> anyhow::Result<Query> {
        let word = &target.word;
        self.query_of(target).ok_or_else(|| match self.discovery_failures().into_iter().next() {
            Some((part, failure)) => anyhow!("found no type {word:?}, and cannot discover {part}: {failure}"),
            None => anyhow!("the cluster has no type {word:?} that can be listed; see `kubectl api-resources`"),
        })
    }

    /// Whether discovery shows a status subresource, which it does even to those who may not read the kind's CRD.
    pub fn has_status_subresource(&self, resource: &Resource) -> bool {
        self.catalog.as_ref().is_some_and(|catalog| catalog.has_status_subresource(resource))
    }

    /// Loads until everything is either current or known to be out of reach.
    pub async fn settle(&mut self, mut on_progress: impl FnMut(usize)) {
        while !self.advance().await {
            while !self.is_settled() {
                self.changed().await;
                on_progress(self.cache.monitor.borrow().objects());
            }
        }
    }

    /// Completes at the next change, or after a moment.
    pub async fn changed(&self) {
        let _ = tokio::time::timeout(TICK, self.cache.changed.notified()).await;
    }

    /// Brings the plan up to date with what has been seen. Returns whether all of it is loaded.
    pub async fn advance(&mut self) -> bool {
        self.plan();
        if self.is_discovery_due() {
            self.discover().await;
            self.plan();
        }
        let is_retried = |failure: &Failure| self.purpose == Purpose::Wait && !failure.is_refusal();
        self.is_settled() && !self.discovery_failure.as_ref().is_some_and(is_retried)
    }

    /// Asks the server for everything afresh, since a watch that lags or is cut in silence looks like a quiet one.
    pub fn catch_up(&mut self) {
        self.discovered = None;
        self.cache.relist(|_| true);
    }

    /// A command that goes on keeps trying for what its verdict rests on, for as long as that may help.
    fn is_settled(&self) -> bool {
        self.cache.informers().iter().all(|informer| {
            let is_retried = self.purpose == Purpose::Wait && informer.want.role <= Role::Evidence;
            !informer.is_pending() || informer.is_rejected() || (informer.lasting_failure().is_some() && !is_retried)
        })
    }

    fn lacks_type(&self) -> bool {
        self.targets().any(|target| self.query_of(target).is_none())
    }

    fn known_kinds(&self) -> usize {
        self.cache.crds.borrow().kinds().count()
            + self.cache.owner_kinds.borrow().len()
            + self.linked.custom_kinds().len()
    }

    fn is_discovery_due(&self) -> bool {
        let lacks_type = self.lacks_type();
        let needs_owners = self.purpose == Purpose::Judge && !self.cache.owner_kinds.borrow().is_empty();
        let needs_all = self.wants.iter().any(|want| want.role == Role::Crds) || !self.linked.custom_kinds().is_empty();
        match self.discovered {
            _ if !(lacks_type || needs_owners || needs_all) => false,
            None => true,
            Some(_) if !self.purpose.goes_on() => false,
            Some((time, known_kinds)) => {
                let is_wanting = lacks_type || self.discovery_failure.is_some() || known_kinds != self.known_kinds();
                is_wanting && time.elapsed() >= DISCOVERY_PERIOD
            }
        }
    }

    async fn discover(&mut self) {
        let known_kinds = self.known_kinds();
        match Catalog::read(&self.cache.client, |_| true).await {
            Ok(catalog) => (self.catalog, self.discovery_failure) = (Some(catalog), None),
            Err(error) => self.discovery_failure = Some(error),
        }
        self.discovered = Some((Instant::now(), known_kinds));
    }

    fn plan(&mut self) {
        let crds = self.cache.crds.borrow();
        let owner_kinds = self.cache.owner_kinds.borrow().iter().map(|(kind, owns)| (kind.clone(), *owns)).collect();
        let (purpose, config) = (self.purpose, &self.linter.config);
        let planner = Planner { purpose, config, catalog: self.catalog.as_ref(), crds: &crds, owner_kinds };

        let asked_for = self.targets().filter_map(|target| self.query_of(target));
        let mut roots = Vec::from_iter(asked_for.map(|query| Root { query, is_implied: false }));
        let mut wants = Vec::new();
        if let Some(filter) = &self.request.every_kind {
            let namespace = &self.request.namespace;
            wants.push(Want::watched(Query::all(Resource::crds(), None), Role::Crds));
            let mut kinds = planner.kinds_with_status(namespace.as_deref());
            kinds.sort_by_cached_key(Resource::to_string);
            let queries = kinds.into_iter().map(|kind| Query::new(kind, namespace.as_deref(), filter.clone()));
            roots.extend(queries.map(|query| Root { query, is_implied: true }));
        }
        let mut leads: BTreeMap<Option<&str>, Vec<Resource>> = BTreeMap::new();
        for Root { query, is_implied } in &roots {
            wants.push(Want::watched(query.clone(), if *is_implied { Role::Survey } else { Role::Root }));
            // With every kind chosen, the built-in ones without rules, such as nodes, are no reason to load more.
            let is_lead = !is_implied || query.resource.is_custom();
            let is_present = || purpose == Purpose::Follow || self.has_objects(query);
            if is_lead && is_present() {
                leads.entry(query.namespace.as_deref()).or_default().push(query.resource.clone());
            }
        }
        wants.extend(leads.iter().flat_map(|(namespace, resources)| planner.relatives(resources, *namespace)));
        let mut linked = std::mem::take(&mut self.linked);
        let root_ids = Vec::from_iter(roots.iter().flat_map(|root| self.ids(&root.query)));
        let tree_top = root_ids.first().copied().filter(|_| purpose == Purpose::Judge && self.request.is_single());
        linked.follow(root_ids, tree_top, self.cache.monitor.borrow().snapshot(), &planner);
        wants.extend(linked.wants(&planner));
        if purpose == Purpose::Judge && config.reads_namespace_labels() && self.request.namespace.is_none() {
            wants.push(Want::watched(Query::all(Resource::namespaces(), None), Role::Context));
        }
        for want in &mut wants {
            // Most of a cluster's kinds have no objects, and are not worth a connection.
            if !purpose.goes_on() || (want.role == Role::Survey && !self.has_objects(&want.query)) {
                want.delivery = Delivery::Once;
            }
        }
        drop(crds);

        let mut plan = plan::merge(wants.clone(), |query| self.is_denied(query), max_watches());
        if !purpose.goes_on() {
            self.hold_back_pods(&mut plan);
        }
        self.cache.load(&plan);
        (self.roots, self.wants, self.linked) = (roots, wants, linked);
    }

    /// Pods are listed after their built-in owners, so that they are never older than the status that counts them.
    fn hold_back_pods(&self, plan: &mut Vec<Want>) {
        let is_new = |want: &Want| self.cache.source(&want.query).is_none();
        let is_pods = |want: &Want| want.query.resource.plural == "pods";
        let is_awaited = |want: &Want| {
            let informer = self.cache.source(&want.query).map(|source| self.cache.informer(source));
            informer.is_none_or(|informer| informer.is_pending() && informer.lasting_failure().is_none())
        };
        if plan.iter().any(|want| want.query.resource.is_workload() && !is_pods(want) && is_awaited(want)) {
            plan.retain(|want| !(is_new(want) && is_pods(want)));
        }
    }

    fn is_denied(&self, query: &Query) -> bool {
        self.cache.source(query).is_some_and(|source| self.cache.informer(source).is_denied())
    }

    /// The sources that hold objects of `query`. While a wider informer takes over, there are two.
    fn sources_of(&self, query: &Query) -> BTreeSet<SourceId> {
        query.supersets().iter().filter_map(|wider| self.cache.source(wider)).collect()
    }

    /// Whether there may be objects that match. A wider informer's objects count too, to spare looking at each.
    fn has_objects(&self, query: &Query) -> bool {
        self.sources_of(query).into_iter().any(|source| self.cache.monitor.borrow().stored_bytes(source) > 0)
    }

    /// The ids of the objects that match `query`, in the API server's order.
    pub fn ids(&self, query: &Query) -> Vec<Id> {
        let monitor = self.cache.monitor.borrow();
        let namespace = query.namespace.as_deref().unwrap_or_default();
        let named = query.name().map(|name| Reference::by_name(query.resource.group_kind(), namespace, name));
        if let Some(object) = named.and_then(|reference| monitor.snapshot().find(reference)) {
            return vec![Id::of(object.header())];
        }
        let members = self.sources_of(query).into_iter().flat_map(|source| monitor.members(source));
        let matching =
            members.filter_map(|id| monitor.snapshot().get(id)).filter(|object| query.matches(object.header()));
        let key = |object: &Object| format!("{}/{}", object.header().meta.namespace, object.name());
        BTreeSet::from_iter(matching.map(|object| (key(&object), Id::of(object.header()))))
            .into_iter()
            .map(|(_, id)| id)
            .collect()
    }

    /// The informer that is to bring the objects of `query`.
    fn informer_of(&self, query: &Query) -> Option<Ref<'_, Informer>> {
        let informers = self.sources_of(query).into_iter().map(|source| self.cache.informer(source));
        informers.filter(|informer| informer.is_running()).min_by_key(|informer| !informer.is_active())
    }

    pub fn is_listed(&self, query: &Query) -> bool {
        self.informer_of(query).is_some_and(|informer| matches!(informer.status, Status::Synced))
    }

    pub fn is_rejected(&self, query: &Query) -> bool {
        self.informer_of(query).is_some_and(|informer| informer.is_rejected())
    }

    /// Why something that is needed, and is being tried again, has failed so far.
    pub fn interruption(&self) -> Option<Failure> {
        let of_informer = self.cache.informers().iter().find_map(|informer| match &informer.status {
            Status::Interrupted { failure, .. } if informer.want.role <= Role::Evidence => Some(failure.clone()),
            _ => None,
        });
        of_informer.or_else(|| self.discovery_failure.clone())
    }

    /// Each part of the API that discovery could not tell of.
    fn discovery_failures(&self) -> Vec<(&str, &Failure)> {
        let groups = self.catalog.iter().flat_map(|catalog| &catalog.failed_groups);
        let groups = groups.map(|(group, failure)| (if group.is_empty() { "the core group" } else { group }, failure));
        self.discovery_failure.iter().map(|failure| ("the cluster's kinds", failure)).chain(groups).collect()
    }

    /// What could not be loaded, by what rests on it.
    pub fn gaps(&self) -> Gaps {
        let mut gaps = Gaps::default();
        let verbs = if self.purpose.goes_on() { "list and watch" } else { "list" };
        let mut weightiest: BTreeMap<SourceId, Role> = BTreeMap::new();
        for want in &self.wants {
            if let Some(informer) = self.informer_of(&want.query) {
                let role = weightiest.entry(informer.source).or_insert(want.role);
                *role = want.role.min(*role);
            }
        }
        for (source, role) in weightiest {
            let informer = self.cache.informer(source);
            let Query { resource, namespace, .. } = &informer.want.query;
            let is_chosen = self.roots.iter().any(|root| root.query.resource == *resource);
            let unreadable = if is_chosen || role == Role::Evidence { &mut gaps.unreadable } else { &mut gaps.notes };
            unreadable.extend(informer.unreadable.iter().cloned());
            let Some(failure) = informer.lasting_failure() else { continue };
            let is_forbidden = failure.is(Failure::FORBIDDEN);
            let unread = Unread {
                resource: resource.to_string(),
                namespace: namespace.clone(),
                reason: failure.to_string(),
                is_forbidden,
            };
            match role {
                // When a CRD has just been deleted, its objects went with it. A link may lead to a kind that is not served.
                _ if failure.is(Failure::NOT_FOUND) && (resource.is_custom() || role > Role::Evidence) => {}
                _ if role == Role::Root || (is_chosen && !is_forbidden) => {
                    gaps.errors.push(format!("cannot {verbs} {resource}: {failure}"));
                }
                Role::Evidence => gaps.unseen.push(unread),
                _ => gaps.unread.push(unread),
            }
        }
        self.add_undiscovered(&mut gaps);
        gaps.verbs = verbs;
        gaps
    }

    /// A group that does not answer is a note, unless there is a sign that it has something to judge.
    fn add_undiscovered(&self, gaps: &mut Gaps) {
        let has_open_root =
            self.roots.iter().any(|root| may_own_anything(&root.query.resource) && self.has_objects(&root.query));
        let lacks_type = self.lacks_type();
        let has_every_kind = self.request.every_kind.is_some();
        for (part, failure) in self.discovery_failures() {
            let is_whole_api = part.contains(' ');
            let is_owner = self.cache.owner_kinds.borrow().iter().any(|(kind, _)| kind.may_be_in(part));
            let is_defined = self.cache.crds.borrow().kinds().any(|kind| kind.resource.group() == part);
            let unread =
                Unread { resource: part.to_owned(), namespace: None, reason: failure.to_string(), is_forbidden: false };
            if (lacks_type && is_whole_api) || (has_every_kind && (is_whole_api || is_owner || is_defined)) {
                gaps.errors.push(format!("cannot discover {part}: {failure}"));
            } else if (has_open_root && (is_whole_api || is_owner)) || self.linked.rests_on(part) {
                gaps.unseen.push(unread);
            } else {
                gaps.unread.push(unread);
            }
        }
    }
}
