//! Finds out which kinds a cluster serves.

pub(crate) mod crd;
mod documents;

use std::collections::{BTreeMap, BTreeSet};

use self::documents::Served;
use super::objects::request::RequestError;
use super::resource::{Resource, ResourceName};
use super::{Client, Failure};

/// What discovery found, and where it could not look.
#[derive(Default)]
pub(crate) struct Discovered<T> {
    pub found: T,
    /// By the group's name. One aggregated API that is down must not hide the others.
    pub failed_groups: BTreeMap<String, Failure>,
}

/// Every kind that can be listed and watched and has a status, in the version that the server prefers.
///
/// Discovery shows only a status subresource, which a custom kind need not have, so all custom kinds count.
pub(crate) async fn with_status(client: &Client) -> Result<Discovered<Vec<Resource>>, RequestError> {
    let Discovered { found, failed_groups } = listable(client, |_| true).await?;
    let has_status = |kind: &Served| kind.has_status_subresource || kind.resource.is_custom();
    let kinds = found.into_iter().filter(|kind| kind.allows("watch") && has_status(kind));
    Ok(Discovered { found: kinds.map(|kind| kind.resource).collect(), failed_groups })
}

/// Those of `wanted` that can be listed, each in the version that the server prefers.
///
/// A group counts as failed only if it might hold one of `wanted` that was not found.
pub(crate) async fn resolve(
    client: &Client,
    wanted: &BTreeSet<ResourceName>,
) -> Result<Discovered<BTreeMap<ResourceName, Resource>>, RequestError> {
    if wanted.is_empty() {
        return Ok(Discovered::default());
    }
    let is_relevant = |group: &str| wanted.iter().any(|name| name.may_be_in(group));
    let Discovered { found: served, mut failed_groups } = listable(client, is_relevant).await?;
    let (mut found, mut missing) = (BTreeMap::new(), Vec::new());
    for name in wanted {
        if let Some(kind) = served.iter().find(|kind| name.is(&kind.resource, &kind.aliases)) {
            found.insert(name.clone(), kind.resource.clone());
        } else {
            missing.push(name);
        }
    }
    failed_groups.retain(|group, _| missing.iter().any(|name| name.may_be_in(group)));
    Ok(Discovered { found, failed_groups })
}

/// Each kind once. Secrets are left out here, so that no flag or mapping can have them read.
async fn listable(
    client: &Client,
    is_relevant: impl Fn(&str) -> bool,
) -> Result<Discovered<Vec<Served>>, RequestError> {
    let (mut found, mut failed_groups, mut seen) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    for version in documents::read(client, is_relevant).await? {
        match version.kinds {
            Ok(kinds) => found.extend(kinds),
            Err(failure) => drop(failed_groups.insert(version.group, failure)),
        }
    }
    found.retain(|kind: &Served| {
        let name = kind.resource.to_string();
        kind.allows("list") && name != "secrets" && seen.insert(name)
    });
    Ok(Discovered { found, failed_groups })
}

impl Served {
    fn allows(&self, verb: &str) -> bool {
        self.verbs.iter().any(|allowed| allowed == verb)
    }
}
