//! What saved files say of their cluster's Kubernetes version.

use std::path::Path;

use serde_json::Value;

use super::records::Record;
use crate::model::object::Object;
use crate::model::version::{KubeVersion, VersionError};
use crate::text::{json, yaml};

/// The files in which dumps state the API server's version, and where in each: a support bundle's, and Rancher's.
const STATEMENTS: [(&str, &str); 2] =
    [("cluster_version.json", "/info/gitVersion"), ("metadata.yaml", "/kubernetesversion")];

/// A version that the input gives. They are ordered so that the greatest is the one to go by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evidence {
    /// A node's. No kubelet may be newer than the API server, so the newest comes closest.
    Kubelet(KubeVersion),
    ApiServer(KubeVersion),
}

impl Evidence {
    /// What an object shows. `record` is the one that it was read from.
    pub fn of(object: &Object, record: &Record<'_>) -> Option<Self> {
        let version_at = |path: &str| {
            let value = json::find(record.json, &path.parse().ok()?)?;
            parse(serde_json::from_str(value).ok()?)
        };
        if object.is_node() {
            version_at("status.nodeInfo.kubeletVersion").map(Self::Kubelet)
        } else if object.kind() == "ClusterOperator" && object.name() == "kube-apiserver" {
            version_at("status.versions[name=kube-apiserver].version").map(Self::ApiServer)
        } else {
            None
        }
    }

    pub fn version(self) -> KubeVersion {
        match self {
            Self::Kubelet(version) | Self::ApiServer(version) => version,
        }
    }
}

/// The version that a dump's file of this name and text states, if it is such a file.
pub(super) fn stated_in(file: &Path, text: &str) -> Option<KubeVersion> {
    let (_, pointer) = STATEMENTS.iter().find(|(name, _)| file.ends_with(name))?;
    let document = yaml::documents(text).into_iter().next()?.ok()?;
    let statement: Value = serde_json::from_str(&document.json).ok()?;
    parse(statement.pointer(pointer)?.as_str()?)
}

/// As for a live cluster, a release that is too old is taken for the oldest that is known.
fn parse(text: &str) -> Option<KubeVersion> {
    match text.parse() {
        Ok(version) => Some(version),
        Err(VersionError::TooOld) => Some(KubeVersion::OLDEST),
        Err(VersionError::Malformed) => None,
    }
}
