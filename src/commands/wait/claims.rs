//! Tells a volume claim that is stuck from one that only waits for its first pod.

use std::collections::{HashMap, HashSet};

use crate::cluster::resource::Resource;
use crate::model::custom::Custom;
use crate::model::object::{Object, View};
use crate::model::{TypeMeta, views};
use crate::snapshot::{Id, Snapshot};

views! {
    struct PodVolumes {
        spec: PodSpec,
    }

    struct PodSpec {
        volumes: Vec<Volume>,
    }

    struct Volume {
        persistent_volume_claim: Option<ClaimSource>,
    }

    struct ClaimSource {
        claim_name: String,
    }

    struct StorageClass {
        volume_binding_mode: String,
    }
}

pub(super) fn storage_classes() -> Resource {
    let type_meta = TypeMeta::new("storage.k8s.io", "v1", "StorageClass");
    Resource { type_meta, plural: "storageclasses".to_owned(), is_namespaced: false }
}

/// The storage class of a claim that is Pending.
pub(super) fn awaited_class(object: &Object) -> Option<&str> {
    let claim = Custom::of(object)?;
    if claim.kind != "PersistentVolumeClaim" || claim.status["phase"] != "Pending" || claim.is_deleting() {
        return None;
    }
    claim.spec["storageClassName"].as_str().filter(|class| !class.is_empty())
}

/// What the model does not keep of pods and storage classes.
#[derive(Default)]
pub(super) struct Claims {
    /// The pods that name each claim, by its namespace and name.
    users: HashMap<(String, String), HashSet<Id>>,
    /// The classes that bind a claim only once a pod uses it.
    late_classes: HashSet<String>,
}

impl Claims {
    pub fn observe(&mut self, object: &Object, text: &str) {
        match object.kind() {
            "Pod" if text.contains("persistentVolumeClaim") => {
                let pod: PodVolumes = serde_json::from_str(text).unwrap_or_default();
                for source in pod.spec.volumes.into_iter().filter_map(|volume| volume.persistent_volume_claim) {
                    let claim = (object.header().meta.namespace.to_string(), source.claim_name);
                    self.users.entry(claim).or_default().insert(Id::of(object.header()));
                }
            }
            "StorageClass" => {
                let class: StorageClass = serde_json::from_str(text).unwrap_or_default();
                if class.volume_binding_mode == "WaitForFirstConsumer" {
                    self.late_classes.insert(object.name().to_owned());
                } else {
                    self.late_classes.remove(object.name());
                }
            }
            _ => {}
        }
    }

    /// Whether it is a claim that will stay Pending because no pod needs it yet.
    pub fn is_unneeded(&self, object: &Object, snapshot: &Snapshot) -> bool {
        let binds_late = awaited_class(object).is_some_and(|class| self.late_classes.contains(class));
        let meta = &object.header().meta;
        let mut users = self.users.get(&(meta.namespace.to_string(), meta.name.to_string())).into_iter().flatten();
        let is_ephemeral = meta.owner_references.iter().any(|owner| owner.kind == "Pod");
        binds_late && !is_ephemeral && users.all(|pod| !snapshot.contains(*pod))
    }
}
