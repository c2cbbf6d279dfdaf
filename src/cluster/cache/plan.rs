//! What else a command's objects make worth loading. It is a pure function of what has been seen so far.
//!
//! Only a dependent knows its owner, so what lies under an object is found by listing every kind that it may own.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Crds, Delivery, Filter, Query, Role, Want};
use crate::cluster::discovery::Catalog;
use crate::cluster::resource::{Resource, ResourceName};
use crate::lint::config::Config;
use crate::mapping::DependentsPolicy;
use crate::model::kind::{GroupKind, Kind};

/// Each query takes a connection. For more names of one kind in one namespace, the whole kind is loaded.
const MAX_NAMES: usize = 8;
/// An operator's kinds share a group, and so may well own each other. A larger group is a cloud provider's catalogue.
const MAX_RELATED_KINDS: usize = 50;

/// What a command does with its objects.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Shows their states once.
    Show,
    /// Looks for findings once. That takes their owners too, whose annotations can silence one.
    Judge,
    Wait,
    /// Records every write from the first, so their relatives are watched before they exist.
    Follow,
}

impl Purpose {
    pub(super) fn goes_on(self) -> bool {
        matches!(self, Self::Wait | Self::Follow)
    }
}

/// What is known of the cluster so far.
pub(super) struct Planner<'a> {
    pub purpose: Purpose,
    pub config: &'a Config,
    /// `None` until discovery has been read.
    pub catalog: Option<&'a Catalog>,
    pub crds: &'a Crds,
    /// As in [`Store::owner_kinds`](super::Store).
    pub owner_kinds: Vec<(ResourceName, bool)>,
}

impl Planner<'_> {
    /// The kinds that may have a status, and can lie in `namespace`. There are none until the CRDs have been tried,
    /// since those tell which kinds have no status, such as a scanner's many reports.
    pub fn kinds_with_status(&self, namespace: Option<&str>) -> Vec<Resource> {
        let Some(catalog) = self.catalog.filter(|_| !self.crds.are_awaited()) else { return Vec::new() };
        let mapped = Vec::from_iter(ResourceName::known(self.config));
        let is_named = |resource: &Resource| {
            mapped.iter().chain(self.owner_kinds.iter().map(|(kind, _)| kind)).any(|name| name.is(resource, &[]))
        };
        let is_worth_loading = |resource: &&Resource| {
            let is_within = resource.is_namespaced || namespace.is_none();
            is_within && !resource.is_workload() && (!self.crds.rules_out_status(resource) || is_named(resource))
        };
        // A webhook's configuration has no status, and is as well as its Service.
        let has_links = |resource: &&Resource| {
            let GroupKind { group, kind } = resource.group_kind();
            !resource.is_custom() && self.config.mappings.of_kind(group, kind).any(|it| !it.links.is_empty())
        };
        // A slice has no state, and can have findings.
        let has_rules =
            |resource: &&Resource| self.purpose == Purpose::Judge && resource.known_kind() == Some(Kind::EndpointSlice);
        let with_state =
            catalog.with_status().chain(catalog.without_status().filter(|it| has_links(it) || has_rules(it)));
        with_state.filter(is_worth_loading).cloned().collect()
    }

    /// False until that can be told.
    pub fn may_have_status(&self, resource: &Resource) -> bool {
        if resource.is_custom() {
            return !self.crds.are_awaited() && !self.crds.rules_out_status(resource);
        }
        let is_mapped = self.config.mappings.covers(resource.group(), &resource.type_meta.kind);
        resource.is_workload() || is_mapped
    }

    /// Whether an object that a link has led to needs its [`Planner::relatives`] too. A claim or a node matters by its own
    /// state then, and not by the pods that use it.
    pub fn needs_relatives_when_linked(&self, resource: &Resource, namespace: Option<&str>) -> bool {
        let has_dependents =
            resource.group_kind().is_workload() || (may_own_anything(resource) && self.may_have_status(resource));
        // What a cluster-scoped object owns may be anywhere, which is too much to load for a link.
        has_dependents && namespace.is_some()
    }

    /// What the states of objects of `resources` in `namespace` rest on, or are explained by. They are taken together,
    /// since each of a thousand custom kinds may own any other.
    pub fn relatives(&self, resources: &[Resource], namespace: Option<&str>) -> Vec<Want> {
        let mut kinds = Vec::from_iter(resources.iter().flat_map(|resource| self.built_in_relatives(resource)));
        let mut seen = HashSet::default();
        kinds.retain(|kind| seen.insert(kind.clone()));
        kinds.extend(self.possible_dependents(resources, namespace));
        if self.purpose == Purpose::Judge {
            let owners = self.owner_kinds.iter().filter_map(|(kind, _)| self.catalog?.find(kind));
            kinds.extend(Resource::workloads().chain(owners.cloned()).map(|owner| (owner, Role::Context)));
        }
        kinds.into_iter().map(|(resource, role)| Want::watched(Query::all(resource, namespace), role)).collect()
    }

    fn built_in_relatives(&self, resource: &Resource) -> Vec<(Resource, Role)> {
        let (owned, role) = self.owned_workloads(resource);
        let is_owned = |workload: &Resource| workload.known_kind().is_some_and(|kind| owned.contains(&kind));
        let mut kinds = Vec::from_iter(Resource::workloads().filter(is_owned).map(|workload| (workload, role)));
        if owned.contains(&Kind::Pod) || resource.known_kind() == Some(Kind::Pod) {
            kinds.push((Resource::nodes(), Role::Context));
        }
        if resource.group_kind() == GroupKind::CLAIM {
            kinds.push((Resource::storage_classes(), Role::Context));
        }
        kinds
    }

    /// Every kind that has a status, if one of `resources` may own anything.
    fn possible_dependents(&self, resources: &[Resource], namespace: Option<&str>) -> Vec<(Resource, Role)> {
        let owners = Vec::from_iter(resources.iter().filter(|resource| may_own_anything(resource)));
        let Some(role_of_evidence) = owners.iter().map(|owner| self.owned_workloads(owner).1).min() else {
            return Vec::new();
        };
        let with_status = self.kinds_with_status(namespace);
        let mut groups: HashSet<&str> = owners.iter().map(|owner| owner.group()).collect();
        if self.purpose == Purpose::Wait {
            groups
                .retain(|group| with_status.iter().filter(|kind| kind.group() == *group).count() <= MAX_RELATED_KINDS);
        }
        let mut kinds = vec![(Resource::crds(), Role::Crds)];
        kinds.extend(Resource::workloads().map(|workload| (workload, Role::Context)));
        for kind in with_status {
            let owns_evidence =
                self.owner_kinds.iter().any(|(owner, is_evidence)| *is_evidence && owner.is(&kind, &[]));
            let role = match kind.group() {
                _ if owns_evidence => role_of_evidence,
                group if groups.contains(group) => Role::Context,
                _ => Role::Survey,
            };
            kinds.push((kind, role));
        }
        kinds
    }

    /// The built-in workloads that can lie under an object of `resource`, and whether its verdict rests on them.
    fn owned_workloads(&self, resource: &Resource) -> (&'static [Kind], Role) {
        const ANY: &[Kind] =
            &[Kind::Deployment, Kind::ReplicaSet, Kind::StatefulSet, Kind::DaemonSet, Kind::Job, Kind::Pod];
        match resource.known_kind() {
            Some(Kind::Deployment) => (&[Kind::ReplicaSet, Kind::Pod], Role::Evidence),
            Some(Kind::LeaderWorkerSet) => (&[Kind::StatefulSet, Kind::Pod], Role::Evidence),
            Some(Kind::ReplicaSet | Kind::ReplicationController | Kind::StatefulSet | Kind::DaemonSet) => {
                (&[Kind::Pod], Role::Evidence)
            }
            Some(Kind::Job) => (&[Kind::Pod], self.role_for_findings()),
            Some(Kind::CronJob) => (&[Kind::Job, Kind::Pod], self.role_for_findings()),
            _ if may_own_anything(resource) && self.is_judged_by_dependents(resource) => (ANY, Role::Evidence),
            _ if may_own_anything(resource) => (ANY, Role::Context),
            // The pods that use it, or run on it.
            _ if [GroupKind::CLAIM, GroupKind::NODE].contains(&resource.group_kind()) => (&[Kind::Pod], Role::Context),
            _ => (&[], Role::Context),
        }
    }

    /// The role of dependents that findings rest on, and a state does not.
    fn role_for_findings(&self) -> Role {
        if self.purpose == Purpose::Judge { Role::Evidence } else { Role::Context }
    }

    fn is_judged_by_dependents(&self, resource: &Resource) -> bool {
        let GroupKind { group, kind } = resource.group_kind();
        let mut mappings = self.config.mappings.all().filter(|mapping| mapping.covers(group, kind));
        let is_ignored = mappings.next().is_some_and(|mapping| mapping.dependents == DependentsPolicy::Ignored);
        !is_ignored && !self.crds.rules_out_status(resource)
    }
}

/// Whether it is a custom kind of which we do not know what it makes.
pub(super) fn may_own_anything(resource: &Resource) -> bool {
    resource.is_custom() && resource.known_kind() == Some(Kind::Custom)
}

/// `wants` without overlaps, the weightiest first: a query gives way to a wider one, unless that `is_denied`. Those that
/// are to be watched are polled once `max_watches` is used up.
pub(super) fn merge(mut wants: Vec<Want>, is_denied: impl Fn(&Query) -> bool, max_watches: usize) -> Vec<Want> {
    let mut filters: HashMap<Query, (usize, bool)> = HashMap::new();
    for Want { query, .. } in &wants {
        let (count, has_labels) =
            filters.entry(Query::all(query.resource.clone(), query.namespace.as_deref())).or_default();
        *count = if query.filter == Filter::All { usize::MAX } else { count.saturating_add(1) };
        *has_labels |= matches!(query.filter, Filter::Labels(_));
    }
    let is_loaded_whole = |query: &Query| {
        filters.get(query).is_some_and(|&(count, has_labels)| count > MAX_NAMES || (has_labels && count > 1))
    };
    wants.sort_by_key(|want| want.role);
    let mut plan: Vec<Want> = Vec::new();
    let mut positions = HashMap::new();
    for want in wants {
        let wider = want.query.supersets().into_iter().find(|wider| is_loaded_whole(wider) && !is_denied(wider));
        let query = wider.unwrap_or_else(|| want.query.clone());
        let position = *positions.entry(query.clone()).or_insert(plan.len());
        match plan.get_mut(position) {
            Some(planned) if want.delivery == Delivery::Watch => planned.delivery = Delivery::Watch,
            Some(_) => {}
            None => plan.push(Want { query, ..want }),
        }
    }
    let watched = plan.iter_mut().filter(|want| want.delivery == Delivery::Watch && !is_denied(&want.query));
    for want in watched.skip(max_watches) {
        want.delivery = if want.role <= Role::Evidence { Delivery::Poll } else { Delivery::Once };
    }
    plan
}
