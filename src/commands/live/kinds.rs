//! Which kinds of a cluster are meant by a word, and which are worth listing.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{anyhow, bail, ensure};

use crate::cluster::discovery::{self, Discovered};
use crate::cluster::resource::{Resource, ResourceName};
use crate::cluster::{Client, Failure, timely};
use crate::model::kind::NAMED;

/// The kind that kubectl would take `word` for.
pub(in crate::commands) async fn resolve(client: &Client, word: &str) -> anyhow::Result<Resource> {
    let mut discovered = resolve_all(client, [word]).await.map_err(|failure| anyhow!(undiscovered(None, &failure)))?;
    if let Some(resource) = discovered.found.remove(word) {
        return Ok(resource);
    }
    refuse_secrets(word)?;
    if let Some((group, failure)) = discovered.failed_groups.first_key_value() {
        bail!("found no type {word:?}, and {}", undiscovered(Some(group), failure));
    }
    bail!("the cluster has no type {word:?} that can be listed; see `kubectl api-resources`")
}

pub(in crate::commands) fn refuse_secrets(word: &str) -> anyhow::Result<()> {
    ensure!(!["secret", "secrets"].contains(&word.to_lowercase().as_str()), "statuslint never reads Secrets");
    Ok(())
}

/// The kind for each of the words that has one. Discovery is read once at most.
pub(in crate::commands) async fn resolve_all<'a>(
    client: &Client,
    words: impl IntoIterator<Item = &'a str>,
) -> Result<Discovered<BTreeMap<String, Resource>>, Failure> {
    let (mut found, mut open) = (BTreeMap::new(), Vec::new());
    for word in words {
        let named = NAMED.iter().find(|named| named.answers_to(word));
        if let Some(named) = named
            && let Some(workload) = Resource::workloads().find(|workload| workload.plural == named.plural)
        {
            found.insert(word.to_owned(), workload);
            continue;
        }
        let full = named.map_or(word.to_owned(), |named| format!("{}.{}", named.plural, named.group));
        let readings: Vec<ResourceName> = readings(&full).iter().filter_map(|reading| reading.parse().ok()).collect();
        open.push((word, readings));
    }
    let wanted: BTreeSet<ResourceName> = open.iter().flat_map(|(_, readings)| readings).cloned().collect();
    let discovered = discovery::resolve(client, &wanted).await?;
    for (word, readings) in open {
        if let Some(resource) = readings.iter().find_map(|reading| discovered.found.get(reading)) {
            found.insert(word.to_owned(), resource.clone());
        }
    }
    Ok(Discovered { found, failed_groups: discovered.failed_groups })
}

/// Discovery tells this to everyone, also to those who may not read the kind's CRD.
pub(in crate::commands) async fn has_status_subresource(client: &Client, resource: &Resource) -> Result<bool, Failure> {
    let served = timely(client.list_api_group_resources(&resource.type_meta.api_version)).await?;
    Ok(served.resources.iter().any(|entry| entry.name == format!("{}/status", resource.plural)))
}

/// `a.v1.b` is `a` of the group `v1.b`, or else of the group `b`.
fn readings(word: &str) -> Vec<String> {
    match word.splitn(3, '.').collect::<Vec<_>>()[..] {
        [name, version, group] if is_version(version) => vec![word.to_owned(), format!("{name}.{group}")],
        _ => vec![word.to_owned()],
    }
}

fn is_version(text: &str) -> bool {
    text.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Every kind that may have a status, and a message for each part of the API that did not tell.
pub(in crate::commands) async fn discover(client: &Client) -> (Vec<Resource>, Vec<String>) {
    match discovery::with_status(client).await {
        Ok(discovered) => {
            let failures = discovered.failed_groups.iter().map(|(group, failure)| undiscovered(Some(group), failure));
            (discovered.found, failures.collect())
        }
        Err(error) => (Vec::new(), vec![undiscovered(None, &error.failure)]),
    }
}

fn undiscovered(group: Option<&str>, failure: &Failure) -> String {
    let part = match group {
        None => "the cluster's kinds",
        Some("") => "the core group",
        Some(group) => group,
    };
    format!("cannot discover {part}: {failure}")
}

pub(super) fn is_workload(resource: &Resource) -> bool {
    Resource::workloads().any(|workload| workload == *resource)
}
