//! The kinds that have a shipped mapping.

use std::path::Path;

use serde::Deserialize;

use super::project;

const FOLDER: &str = "src/mapping/shipped";
const BUILT_IN_FILE: &str = "kubernetes.yaml";

pub struct MappedKind {
    pub group: String,
    pub kind: String,
    pub resource: String,
    /// A version that the mapping fits.
    pub version: String,
}

#[derive(Deserialize)]
struct Mapping {
    group: String,
    kinds: Vec<String>,
    #[serde(default)]
    resources: Vec<String>,
    #[serde(default)]
    versions: Vec<String>,
}

pub fn built_in() -> Vec<MappedKind> {
    read(&project(FOLDER).join(BUILT_IN_FILE))
}

pub fn custom() -> Vec<MappedKind> {
    let paths = std::fs::read_dir(project(FOLDER)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| !path.ends_with(BUILT_IN_FILE)).flat_map(|path| read(&path)).collect()
}

/// Each kind once, however many mappings it has.
fn read(path: &Path) -> Vec<MappedKind> {
    let mappings: Vec<Mapping> = serde_saphyr::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let mut kinds: Vec<MappedKind> = Vec::new();
    // The watcher has no use for the kinds of a mapping that names no resources.
    for mapping in mappings.into_iter().filter(|mapping| !mapping.resources.is_empty()) {
        let is_complete = mapping.resources.len() == mapping.kinds.len();
        assert!(is_complete, "{}: give `resources`, the plural names of {:?}", path.display(), mapping.kinds);
        let version = mapping.versions.first().map_or("v1", String::as_str);
        for (kind, resource) in mapping.kinds.into_iter().zip(mapping.resources) {
            if !kinds.iter().any(|known| known.group == mapping.group && known.resource == resource) {
                kinds.push(MappedKind { group: mapping.group.clone(), kind, resource, version: version.to_owned() });
            }
        }
    }
    kinds
}
