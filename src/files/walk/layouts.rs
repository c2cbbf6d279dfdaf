//! The folders that `oc adm must-gather`, `kubectl support-bundle` and `kubectl cluster-info dump` write, and those
//! of OpenShift's Insights archives and Rancher's support bundles.

use std::path::Path;

use wildmatch::WildMatch;

use crate::files::kindless::{self, BUNDLE_OBJECTS};
use crate::files::rancher;
use crate::model::TypeMeta;

const MUST_GATHER_OBJECTS: [&str; 2] = ["namespaces", "cluster-scoped-resources"];
const MUST_GATHER_AUDIT_LOGS: &str = "audit_logs";

/// A folder that holds all the paths of one row is a dump.
const SIGNS: [&[&str]; 16] = [
    &["cluster-resources", "version.yaml"],
    &["cluster-resources", "cluster-info"],
    &["cluster-resources/pods"],
    &["cluster-resources/nodes.json"],
    &["cluster-scoped-resources"],
    &["namespaces", "timestamp"],
    &["namespaces", "version"],
    // The folder above those of must-gather's images.
    &["timestamp", "event-filter.html"],
    &["timestamp", "must-gather.logs"],
    &["metadata.yaml", "yamls"],
    &["insights-operator/gathers.json"],
    &["config/clusteroperator"],
    &["config/id", "config/version.json"],
    &["config/node", "config/version.json"],
    &["config/pod", "config/version.json"],
    &["config/node", "config/pod"],
];

/// The folders in which a dump keeps its objects, other than must-gather's.
const OTHER_OBJECTS: [&str; 3] = [BUNDLE_OBJECTS, "yamls", "config"];

/// The files of an Insights archive whose objects may name no type: the path, the apiVersion and the kind.
const INSIGHTS_FILES: [(&str, &str, &str); 11] = [
    ("config/node/*.json", "v1", "Node"),
    ("config/pod/*/*.json", "v1", "Pod"),
    ("conditional/namespaces/*/pods/*/*.json", "v1", "Pod"),
    ("config/persistentvolumes/*.json", "v1", "PersistentVolume"),
    ("config/pdbs/*.json", "policy/v1", "PodDisruptionBudget"),
    ("config/pdbs/*/*.json", "policy/v1", "PodDisruptionBudget"),
    ("config/crd/*.json", "apiextensions.k8s.io/v1", "CustomResourceDefinition"),
    ("config/version.json", "config.openshift.io/v1", "ClusterVersion"),
    ("config/clusteroperator/*.json", "config.openshift.io/v1", "ClusterOperator"),
    ("config/machineconfigpools/*.json", "machineconfiguration.openshift.io/v1", "MachineConfigPool"),
    ("config/machines/*/*.json", "machine.openshift.io/v1beta1", "Machine"),
];

pub(super) fn is_dump(folder: &Path) -> bool {
    let holds_all = |paths: &&[&str]| paths.iter().all(|path| folder.join(path).exists());
    SIGNS.iter().any(holds_all) || is_cluster_info(folder, "json") || is_cluster_info(folder, "yaml")
}

fn is_cluster_info(folder: &Path, extension: &str) -> bool {
    if !folder.join(format!("nodes.{extension}")).exists() {
        return false;
    }
    let mut namespaces = folder.read_dir().into_iter().flatten().flatten();
    namespaces.any(|namespace| namespace.path().join(format!("replication-controllers.{extension}")).exists())
}

/// Whether `folder` is among a dump's objects, as one namespace of a must-gather is.
pub(super) fn is_part_of_dump(folder: &Path) -> bool {
    let Ok(folder) = folder.canonicalize() else { return false };
    let holds_objects =
        |path: &&Path| MUST_GATHER_OBJECTS.iter().chain(&OTHER_OBJECTS).any(|name| path.ends_with(name));
    folder.ancestors().filter(holds_objects).filter_map(Path::parent).any(is_dump)
}

/// The dump that an archive's member belongs to, as far as its own path tells.
pub(super) fn dump_of(member: &Path) -> Option<&Path> {
    if let Some((archive, _)) = in_insights_archive(member) {
        return Some(archive);
    }
    let folders: Vec<_> = member.ancestors().skip(1).collect();
    for folder in folders.into_iter().rev() {
        if folder.ends_with(BUNDLE_OBJECTS) {
            return folder.parent();
        }
        if rancher::OBJECT_FOLDERS.iter().any(|objects| folder.ends_with(objects)) {
            return folder.parent()?.parent();
        }
        if MUST_GATHER_OBJECTS.iter().chain([&MUST_GATHER_AUDIT_LOGS]).any(|name| folder.ends_with(name)) {
            // One must-gather has a folder for each image that it ran.
            let image = folder.parent()?;
            return if image.components().count() > 1 { image.parent() } else { Some(image) };
        }
    }
    None
}

/// The dump whose version this member states.
pub(super) fn dump_of_statement(member: &Path) -> Option<&Path> {
    let folder = member.parent()?;
    if folder.ends_with("cluster-info") { folder.parent() } else { Some(folder) }
}

/// The type of the objects in a dump's file that starts with `head`, where its path tells.
pub(super) fn implied_type(file: &Path, head: &str) -> Option<TypeMeta> {
    if let Some((_, kind)) = in_insights_archive(file) {
        // Other programs have a folder called `config` too.
        return head.contains("\"metadata\"").then_some(kind);
    }
    in_support_bundle(file).filter(|_| head.trim() != "null")
}

/// The type of the objects in a support bundle's file. Older bundles name it nowhere but in the path.
fn in_support_bundle(file: &Path) -> Option<TypeMeta> {
    let holds_objects = file.ends_with("cluster-resources/nodes.json") || kindless::is_named_after_namespace(file);
    if holds_objects && file.extension()? == "json" { kindless::kind_of_file(file) } else { None }
}

/// The top of the Insights archive that a file belongs to by its path, and the type of the file's object.
fn in_insights_archive(file: &Path) -> Option<(&Path, TypeMeta)> {
    INSIGHTS_FILES.iter().find_map(|(pattern, api_version, kind)| {
        let top = strip_pattern(file, pattern)?;
        Some((top, TypeMeta { api_version: (*api_version).to_owned(), kind: (*kind).to_owned() }))
    })
}

/// What is left of `path` before the names that `pattern` matches, if it ends in such.
fn strip_pattern<'a>(mut path: &'a Path, pattern: &str) -> Option<&'a Path> {
    for name in pattern.rsplit('/') {
        if !WildMatch::new(name).matches(path.file_name()?.to_str()?) {
            return None;
        }
        path = path.parent()?;
    }
    Some(path)
}
