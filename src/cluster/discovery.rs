//! Finds out which custom kinds a cluster serves.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;

use super::resource::{Resource, Wanted};
use super::{Client, Failure, timely};
use crate::model::TypeMeta;

/// Those of `wanted` that are served, each in the version that the server prefers.
pub(crate) async fn resolve(client: &Client, wanted: &BTreeSet<Wanted>) -> Result<BTreeMap<Wanted, Resource>, Failure> {
    let mut found = BTreeMap::new();
    if wanted.is_empty() {
        return Ok(found);
    }
    let groups = timely(client.list_api_groups()).await?.groups;
    let relevant =
        groups.iter().filter(|it| it.name.contains('.') && wanted.iter().any(|wanted| wanted.may_be_in(&it.name)));
    // A group lists its versions with the preferred one first.
    let versions: Vec<_> = relevant.flat_map(|group| group.versions.iter().map(move |it| (&group.name, it))).collect();
    let lists =
        join_all(versions.iter().map(|(_, it)| timely(client.list_api_group_resources(&it.group_version)))).await;
    // An aggregated API that is down must not hide the others.
    for ((group, version), list) in versions.iter().zip(lists).filter_map(|(version, list)| Some((version, list.ok()?)))
    {
        for wanted in wanted.iter().filter(|wanted| wanted.may_be_in(group)) {
            if let Some(served) = list.resources.iter().find(|served| wanted.is(served)) {
                found.entry(wanted.clone()).or_insert_with(|| Resource {
                    type_meta: TypeMeta::new(group, &version.version, &served.kind),
                    plural: served.name.clone(),
                    is_namespaced: served.namespaced,
                });
            }
        }
    }
    Ok(found)
}
