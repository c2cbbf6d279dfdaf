//! Fetches the config of the statuslint that is installed in a cluster, from its ConfigMap.

use std::str::FromStr;

use anyhow::{anyhow, bail};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ListParams;
use kube::{Api, ResourceExt};

use crate::cluster::{self, Client, Failure, timely};

/// The chart and the kustomize base both give their ConfigMap this label and this key.
const LABEL: &str = "app.kubernetes.io/name=statuslint";
pub(crate) const KEY: &str = "config.yaml";

/// Where to look for the ConfigMap.
#[derive(Clone)]
pub(crate) enum Location {
    Anywhere,
    Namespace(String),
    Exact { namespace: String, name: String },
}

impl FromStr for Location {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_name = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
        };
        match text.split_once('/') {
            None if text == "*" => Ok(Self::Anywhere),
            None if is_name(text) => Ok(Self::Namespace(text.to_owned())),
            Some((namespace, name)) if is_name(namespace) && is_name(name) => {
                Ok(Self::Exact { namespace: namespace.to_owned(), name: name.to_owned() })
            }
            _ => Err("not a NAMESPACE or a NAMESPACE/CONFIGMAP"),
        }
    }
}

/// The text of the config, after the name of its ConfigMap.
pub(crate) fn fetch(access: &cluster::Config, location: &Location) -> anyhow::Result<(String, String)> {
    let map = cluster::block_on(async { find(cluster::connect(access)?, location).await })?;
    let name = format!("ConfigMap {}", full_name(&map));
    let text = config_in(&map).ok_or_else(|| anyhow!("{name} has no key {KEY}"))?;
    Ok((name, text.clone()))
}

async fn find(client: Client, location: &Location) -> anyhow::Result<ConfigMap> {
    match location {
        Location::Anywhere => search(Api::all(client), "any namespace").await,
        Location::Namespace(name) => search(Api::namespaced(client, name), &format!("namespace {name}")).await,
        Location::Exact { namespace, name } => timely(Api::namespaced(client, namespace).get(name))
            .await
            .map_err(|failure| anyhow!("cannot get ConfigMap {namespace}/{name}: {failure}")),
    }
}

async fn search(maps: Api<ConfigMap>, place: &str) -> anyhow::Result<ConfigMap> {
    let mut found = match timely(maps.list(&ListParams::default().labels(LABEL))).await {
        Ok(list) => list.items,
        Err(failure) if failure.is(Failure::FORBIDDEN) => bail!(
            "forbidden to list ConfigMaps in {place}; --installed-config=NAMESPACE/CONFIGMAP needs only to get that one"
        ),
        Err(failure) => bail!("cannot look for the installed config: {failure}"),
    };
    found.retain(|map| config_in(map).is_some());
    if found.len() > 1 {
        let names = Vec::from_iter(found.iter().map(full_name)).join(", ");
        bail!("statuslint is installed more than once ({names}); choose with --installed-config=NAMESPACE/CONFIGMAP");
    }
    found.pop().ok_or_else(|| {
        anyhow!("found no installed statuslint: no ConfigMap in {place} has the label {LABEL} and the key {KEY}")
    })
}

fn config_in(map: &ConfigMap) -> Option<&String> {
    map.data.as_ref()?.get(KEY)
}

fn full_name(map: &ConfigMap) -> String {
    format!("{}/{}", map.namespace().unwrap_or_default(), map.name_any())
}
