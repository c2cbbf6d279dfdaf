//! Which kinds to watch.

use std::collections::{BTreeMap, BTreeSet};

use super::reports;
use super::state::Watcher;
use crate::cluster::cache::{Query, Role, Want};
use crate::cluster::discovery::crd::CustomKind;
use crate::cluster::resource::{Resource, ResourceName};
use crate::lint::config::Config;
use crate::mapping::Mappings;
use crate::model::TypeMeta;
use crate::model::kind::GroupKind;

/// The kinds that a flag, a mapping or an owner reference names, served or not.
pub(super) fn wanted(watcher: &Watcher) -> BTreeSet<ResourceName> {
    let mut wanted: BTreeSet<_> = ResourceName::known(&watcher.linter.load().config).collect();
    wanted.extend(watcher.settings.resources.iter().cloned());
    wanted.extend(watcher.cache.owner_kinds.borrow().iter().map(|(kind, _)| kind.clone()));
    wanted
}

/// Every kind to watch now, in the order of their roles.
pub(super) fn plan(watcher: &Watcher) -> Vec<Want> {
    let mut plan = BTreeMap::new();
    // The first mention of a kind settles its version, and the weightiest its role.
    let mut add = |resource: Resource, role: Role| {
        let comes_first =
            resource.is_custom() && watcher.settings.first_groups.iter().any(|group| group == resource.group());
        let query = Query::all(resource, watcher.settings.namespace.as_deref());
        let want = plan.entry(query.resource.to_string()).or_insert(Want::watched(query, role));
        want.role = if comes_first { Role::Root } else { want.role.min(role) };
    };
    for resource in Resource::workloads().chain([Resource::nodes()]) {
        add(resource, Role::Evidence);
    }
    if watcher.linter.load().config.reads_namespace_labels() {
        // As evidence, so that nothing exempt is reported before the labels have come.
        add(Resource::namespaces(), Role::Evidence);
    }
    if watcher.settings.state_metrics && watcher.settings.namespace.is_none() {
        // One that is stuck in its deletion is a problem.
        add(Resource::namespaces(), Role::Context);
    }
    add(Resource::crds(), Role::Crds);
    for resource in
        Resource::workload_companions().into_iter().chain([Resource::endpoint_slices(), Resource::storage_classes()])
    {
        add(resource, Role::Context);
    }
    let wanted = wanted(watcher);
    for kind in watcher.cache.crds.borrow().kinds() {
        // An object of the whole cluster cannot be judged by one namespace.
        let is_in_scope = kind.resource.is_namespaced || watcher.settings.namespace.is_none();
        // Whatever the config, the log must never advise granting a kind whose status is a credential.
        let GroupKind { group, kind: name } = kind.resource.group_kind();
        let is_credential = [&Mappings::default(), &watcher.linter.load().config.mappings]
            .into_iter()
            .any(|mappings| mappings.of_kind(group, name).any(|mapping| mapping.secret_status));
        if wanted.iter().any(|name| name.is(&kind.resource, &kind.aliases)) {
            add(in_mapped_version(kind, &watcher.linter.load().config), Role::Context);
        } else if kind.has_status && is_in_scope && !is_credential {
            add(kind.resource.clone(), Role::Survey);
        }
    }
    for resource in watcher.discovered.borrow().iter().flat_map(BTreeMap::values) {
        add(resource.clone(), Role::Context);
    }
    let mut plan: Vec<_> = plan.into_values().collect();
    // Reports are what the watcher writes, not what it judges.
    plan.retain(|want| want.query.resource.group() != reports::GROUP);
    plan.sort_by_key(|want| (want.role, want.query.resource.is_custom()));
    plan
}

/// The storage version, unless the kind's mappings fit only another that is served.
fn in_mapped_version(kind: &CustomKind, config: &Config) -> Resource {
    let (group, name) = (kind.resource.group(), &kind.resource.type_meta.kind);
    let mut fitting = Vec::new();
    for mapping in config.mappings.all().filter(|mapping| mapping.covers(group, name)) {
        let fits = |version: &&String| mapping.versions.is_empty() || mapping.versions.contains(version);
        fitting.extend(kind.served_versions.iter().filter(fits).map(|version| TypeMeta::new(group, version, name)));
    }
    if fitting.is_empty() || fitting.contains(&kind.resource.type_meta) {
        return kind.resource.clone();
    }
    Resource { type_meta: fitting.swap_remove(0), ..kind.resource.clone() }
}
