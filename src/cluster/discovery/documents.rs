//! Reads the discovery documents: two if the server aggregates them, else one more for each version of each group.

use futures_util::{StreamExt, stream};
use hyper::header::ACCEPT;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroup, APIResourceList};
use kube::core::discovery::v2::{ACCEPT_AGGREGATED_DISCOVERY_V2, APIGroupDiscovery, APIResourceDiscovery};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::cluster::objects::request;
use crate::cluster::resource::Resource;
use crate::cluster::{Client, Failure};
use crate::model::TypeMeta;

const CONCURRENT_REQUESTS: usize = 8;

/// A kind in one version.
pub(super) struct Served {
    pub resource: Resource,
    /// Its singular and its short names.
    pub aliases: Vec<String>,
    pub verbs: Vec<String>,
    pub has_status_subresource: bool,
}

/// One version of a group. A group's preferred version comes before its others.
pub(super) struct GroupVersion {
    pub group: String,
    pub kinds: Result<Vec<Served>, Failure>,
}

/// `/api` or `/apis`, in either form.
#[derive(Deserialize)]
struct Root {
    items: Option<Vec<APIGroupDiscovery>>,
    groups: Option<Vec<APIGroup>>,
}

/// Reads the groups that `is_relevant` accepts, in the server's order of priority. The core group is `""`.
pub(super) async fn read(client: &Client, is_relevant: impl Fn(&str) -> bool) -> Result<Vec<GroupVersion>, Failure> {
    let root: Root = get(client, "/apis", ACCEPT_AGGREGATED_DISCOVERY_V2).await?;
    let Some(mut groups) = root.items else {
        return Ok(read_legacy(client, root.groups.unwrap_or_default(), is_relevant).await);
    };
    if is_relevant("") {
        let core: Root = get(client, "/api", ACCEPT_AGGREGATED_DISCOVERY_V2).await?;
        groups.splice(..0, core.items.ok_or_else(Failure::unreadable)?);
    }
    Ok(groups.into_iter().flat_map(aggregated_versions).filter(|version| is_relevant(&version.group)).collect())
}

async fn get<T: DeserializeOwned>(client: &Client, path: &str, accept: &str) -> Result<T, Failure> {
    let request = hyper::Request::get(path).header(ACCEPT, accept).body(Vec::new()).map_err(kube::Error::HttpError)?;
    request::outwait_throttle(async || request::send(client, request.clone()).await).await
}

fn aggregated_versions(described: APIGroupDiscovery) -> Vec<GroupVersion> {
    let group = described.metadata.and_then(|metadata| metadata.name).unwrap_or_default();
    let mut versions = Vec::new();
    for version in described.versions {
        let name = version.version.unwrap_or_default();
        let kinds = if version.freshness.as_deref() == Some("Stale") {
            Err(Failure::new(None, "the server behind it does not answer; see `kubectl get apiservices`"))
        } else {
            Ok(version.resources.into_iter().filter_map(|kind| aggregated_kind(&group, &name, kind)).collect())
        };
        versions.push(GroupVersion { group: group.clone(), kinds });
    }
    versions
}

fn aggregated_kind(group: &str, version: &str, kind: APIResourceDiscovery) -> Option<Served> {
    Some(Served {
        resource: Resource {
            type_meta: TypeMeta::new(group, version, &kind.response_kind?.kind?),
            plural: kind.resource?,
            is_namespaced: kind.scope.as_deref() == Some("Namespaced"),
        },
        aliases: kind.singular_resource.into_iter().chain(kind.short_names).collect(),
        verbs: kind.verbs,
        has_status_subresource: kind.subresources.iter().any(|part| part.subresource.as_deref() == Some("status")),
    })
}

async fn read_legacy(client: &Client, groups: Vec<APIGroup>, is_relevant: impl Fn(&str) -> bool) -> Vec<GroupVersion> {
    let mut versions = vec![(String::new(), "v1".to_owned())];
    for group in groups {
        versions.extend(group.versions.into_iter().map(|version| (group.name.clone(), version.version)));
    }
    versions.retain(|(group, _)| is_relevant(group));
    let reads = stream::iter(versions).map(|(group, version)| read_legacy_version(client, group, version));
    reads.buffered(CONCURRENT_REQUESTS).collect().await
}

async fn read_legacy_version(client: &Client, group: String, version: String) -> GroupVersion {
    let path = if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") };
    let kinds = match get(client, &path, "application/json").await {
        Ok(list) => Ok(legacy_kinds(&group, &version, &list)),
        // Its last CRD has just been deleted.
        Err(error) if error.is(Failure::NOT_FOUND) => Ok(Vec::new()),
        Err(error) => Err(error),
    };
    GroupVersion { group, kinds }
}

fn legacy_kinds(group: &str, version: &str, list: &APIResourceList) -> Vec<Served> {
    let with_status: Vec<_> = list.resources.iter().filter_map(|entry| entry.name.strip_suffix("/status")).collect();
    let kinds = list.resources.iter().filter(|entry| !entry.name.contains('/')).map(|entry| Served {
        resource: Resource {
            type_meta: TypeMeta::new(group, version, &entry.kind),
            plural: entry.name.clone(),
            is_namespaced: entry.namespaced,
        },
        aliases: entry.short_names.iter().flatten().chain([&entry.singular_name]).cloned().collect(),
        verbs: entry.verbs.clone(),
        has_status_subresource: with_status.contains(&entry.name.as_str()),
    });
    kinds.collect()
}
