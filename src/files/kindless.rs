//! Tells the kind of a list's items where nothing names it. Go's typed clients drop it from the list and its items
//! alike, so that is how many collectors save them.

use std::path::Path;

use serde_json::Value;

use crate::lint::fragment;
use crate::model::TypeMeta;
use crate::model::kind::NAMED;

/// The folder of a support bundle's objects.
pub(super) const BUNDLE_OBJECTS: &str = "cluster-resources";

/// The built-in kinds that dumps hold beside workloads: the group, the kind, and the names of their files.
const OTHER_KINDS: [(&str, &str, &[&str]); 9] = [
    ("", "Node", &["nodes"]),
    ("", "Event", &["events"]),
    ("", "Namespace", &["namespaces"]),
    ("", "Service", &["services", "svc"]),
    ("", "PersistentVolume", &["persistentvolumes", "pvs", "pv"]),
    ("", "PersistentVolumeClaim", &["persistentvolumeclaims", "pvcs", "pvc"]),
    ("policy", "PodDisruptionBudget", &["poddisruptionbudgets", "pdbs", "pdb"]),
    ("autoscaling", "HorizontalPodAutoscaler", &["horizontalpodautoscalers", "hpas", "hpa"]),
    ("apiextensions.k8s.io", "CustomResourceDefinition", &["customresourcedefinitions", "crds"]),
];

pub(super) enum Identity {
    /// The file's name tells the kind, or the status does beyond doubt.
    Named(TypeMeta),
    /// The status looks like that of this kind.
    Guessed(TypeMeta),
    /// Whatever its kind, it has no status that claims anything.
    NothingToJudge,
    /// It has a status that may matter. The text says why its kind cannot be told.
    Unclear(String),
}

/// `status` is null for an item that has none.
pub(super) fn identify(file: &Path, status: &Value) -> Identity {
    if status.get("nodeInfo").is_some() {
        return Identity::Named(TypeMeta::new("", "v1", "Node"));
    }
    match (kind_of_file(file), fragment::guess_kind(status)) {
        // The signs tell workloads apart, and other kinds borrow them: an autoscaler has a StatefulSet's.
        (Some(named), Ok(evident)) if is_workload(&named) && fragment::contradicts(&named, &evident) => {
            Identity::Guessed(evident)
        }
        (Some(named), _) => Identity::Named(named),
        (None, Ok(evident)) => Identity::Guessed(evident),
        (None, Err(_)) if is_hollow(status) || is_of_load_balancer(status) => Identity::NothingToJudge,
        (None, Err(cause)) => Identity::Unclear(cause),
    }
}

fn is_workload(kind: &TypeMeta) -> bool {
    NAMED.iter().any(|named| named.kind.name() == kind.kind)
}

fn is_hollow(status: &Value) -> bool {
    status.as_object().is_none_or(serde_json::Map::is_empty)
}

/// Whether it is the status of a Service or an Ingress, and holds nothing but addresses.
fn is_of_load_balancer(status: &Value) -> bool {
    status.as_object().is_some_and(|fields| fields.keys().all(|key| key == "loadBalancer"))
}

/// The kind that a file is named after, as in `pods.json`, `replication-controllers.yaml` or `core_v1_pods.json.gz`.
pub(super) fn kind_of_file(file: &Path) -> Option<TypeMeta> {
    let name = if is_named_after_namespace(file) { file.parent()?.file_name()? } else { file.file_prefix()? };
    kind_of_resource(name.to_str()?.rsplit('_').next()?)
}

/// Whether it is a support bundle's file for one namespace, whose folder is named after the kind.
pub(super) fn is_named_after_namespace(file: &Path) -> bool {
    file.ancestors().nth(2).is_some_and(|folder| folder.ends_with(BUNDLE_OBJECTS))
}

/// The kind that a file or folder of this name holds.
fn kind_of_resource(name: &str) -> Option<TypeMeta> {
    let name = name.replace('-', "").to_lowercase();
    if let Some(workload) = NAMED.iter().find(|named| named.answers_to(&name)) {
        return Some(workload.type_meta());
    }
    let (group, kind, _) = OTHER_KINDS.iter().find(|(_, _, names)| names.contains(&name.as_str()))?;
    Some(TypeMeta::new(group, "v1", kind))
}
