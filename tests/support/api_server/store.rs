//! The kinds that are served, their objects, and the history that watches read.

use std::collections::BTreeMap;

use serde_json::{Value, json};

const CRDS: &str = "customresourcedefinitions";

/// Group, version, kind, short name, whether it is namespaced, and whether it has a status subresource.
const BUILT_IN: [(&str, &str, &str, &str, bool, bool); 26] = [
    ("", "v1", "Pod", "po", true, true),
    ("", "v1", "Node", "no", false, true),
    ("", "v1", "Namespace", "ns", false, true),
    ("", "v1", "ReplicationController", "rc", true, true),
    ("", "v1", "PersistentVolumeClaim", "pvc", true, true),
    ("", "v1", "Service", "svc", true, true),
    ("", "v1", "PersistentVolume", "pv", false, true),
    ("", "v1", "ServiceAccount", "sa", true, false),
    ("", "v1", "Endpoints", "ep", true, false),
    ("discovery.k8s.io", "v1", "EndpointSlice", "", true, false),
    ("networking.k8s.io", "v1", "Ingress", "ing", true, true),
    ("storage.k8s.io", "v1", "StorageClass", "sc", false, false),
    ("", "v1", "ConfigMap", "cm", true, false),
    ("", "v1", "Secret", "", true, false),
    ("apps", "v1", "Deployment", "deploy", true, true),
    ("apps", "v1", "ReplicaSet", "rs", true, true),
    ("apps", "v1", "StatefulSet", "sts", true, true),
    ("apps", "v1", "DaemonSet", "ds", true, true),
    ("batch", "v1", "Job", "", true, true),
    ("batch", "v1", "CronJob", "cj", true, true),
    ("autoscaling", "v2", "HorizontalPodAutoscaler", "hpa", true, true),
    ("policy", "v1", "PodDisruptionBudget", "pdb", true, true),
    ("events.k8s.io", "v1", "Event", "ev", true, false),
    ("coordination.k8s.io", "v1", "Lease", "", true, false),
    ("admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration", "", false, false),
    ("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "crd", false, true),
];

#[derive(Clone)]
pub(super) struct Kind {
    pub group: String,
    /// The preferred one first.
    pub versions: Vec<String>,
    pub name: String,
    pub plural: String,
    pub short_names: Vec<String>,
    pub is_namespaced: bool,
    pub has_status: bool,
}

impl Kind {
    fn of_crd(crd: &Value) -> Self {
        let (spec, names) = (&crd["spec"], &crd["spec"]["names"]);
        let served: Vec<_> = spec["versions"].as_array().unwrap().iter().filter(|it| it["served"] == true).collect();
        Self {
            group: text(&spec["group"]),
            versions: served.iter().map(|version| text(&version["name"])).collect(),
            name: text(&names["kind"]),
            plural: text(&names["plural"]),
            short_names: names["shortNames"].as_array().into_iter().flatten().map(text).collect(),
            is_namespaced: spec["scope"] == "Namespaced",
            has_status: served.iter().any(|version| version["subresources"]["status"].is_object()),
        }
    }

    pub fn id(&self) -> String {
        format!("{}.{}", self.plural, self.group)
    }
}

pub(super) fn api_version(group: &str, version: &str) -> String {
    if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Namespace and name.
pub(super) type Key = (String, String);

pub(super) fn key_of(object: &Value) -> Key {
    (text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]))
}

pub(super) struct Write {
    pub revision: usize,
    pub kind_id: String,
    pub old: Option<Value>,
    pub new: Option<Value>,
}

#[derive(Default)]
pub(super) struct Store {
    objects: BTreeMap<String, BTreeMap<Key, Value>>,
    custom_kinds: BTreeMap<String, Kind>,
    history: Vec<Write>,
    pub revision: usize,
    /// A watch cannot start before this revision.
    pub compacted: usize,
}

impl Store {
    pub fn kinds(&self) -> Vec<Kind> {
        let built_in = BUILT_IN.iter().map(|&(group, version, name, short, is_namespaced, has_status)| Kind {
            group: group.to_owned(),
            versions: vec![version.to_owned()],
            name: name.to_owned(),
            plural: match name.to_lowercase() {
                plural if plural == "endpoints" => plural,
                singular if singular.ends_with('s') => singular + "es",
                singular => singular + "s",
            },
            short_names: short.split_terminator(',').map(str::to_owned).collect(),
            is_namespaced,
            has_status,
        });
        built_in.chain(self.custom_kinds.values().cloned()).collect()
    }

    pub fn kind_of(&self, object: &Value) -> Kind {
        let api_version = text(&object["apiVersion"]);
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        let kind = self.kinds().into_iter().find(|kind| kind.group == group && object["kind"] == kind.name);
        kind.unwrap_or_else(|| panic!("{api_version} {} is not served; apply its CRD first", object["kind"]))
    }

    pub fn objects(&self, kind: &Kind) -> impl Iterator<Item = &Value> + use<'_> {
        self.objects.get(&kind.id()).into_iter().flat_map(BTreeMap::values)
    }

    pub fn get(&self, kind: &Kind, key: &Key) -> Option<&Value> {
        self.objects.get(&kind.id())?.get(key)
    }

    pub fn put(&mut self, kind: &Kind, mut object: Value) -> Value {
        self.revision += 1;
        if kind.is_namespaced && object["metadata"]["namespace"].is_null() {
            object["metadata"]["namespace"] = json!("default");
        }
        let old = self.get(kind, &key_of(&object)).cloned();
        let metadata = &mut object["metadata"];
        metadata["resourceVersion"] = json!(self.revision.to_string());
        if metadata["uid"].is_null() {
            let fresh = json!(format!("uid-{}", self.revision));
            metadata["uid"] = old.as_ref().map_or(fresh, |old| old["metadata"]["uid"].clone());
        }
        if kind.plural == CRDS {
            let defined = Kind::of_crd(&object);
            self.custom_kinds.insert(defined.id(), defined);
        }
        self.objects.entry(kind.id()).or_default().insert(key_of(&object), object.clone());
        self.history.push(Write { revision: self.revision, kind_id: kind.id(), old, new: Some(object.clone()) });
        object
    }

    pub fn remove(&mut self, kind: &Kind, object: &Value) {
        let (mut namespace, name) = key_of(object);
        if kind.is_namespaced && namespace.is_empty() {
            namespace = "default".to_owned();
        }
        let mut old = self.objects.entry(kind.id()).or_default().remove(&(namespace, name)).expect("no such object");
        if kind.plural == CRDS {
            let defined = Kind::of_crd(&old);
            for object in self.objects(&defined).cloned().collect::<Vec<_>>() {
                self.remove(&defined, &object);
            }
            self.custom_kinds.remove(&defined.id());
        }
        self.revision += 1;
        old["metadata"]["resourceVersion"] = json!(self.revision.to_string());
        self.history.push(Write { revision: self.revision, kind_id: kind.id(), old: Some(old), new: None });
    }

    pub fn writes_after(&self, revision: usize) -> &[Write] {
        &self.history[self.history.partition_point(|write| write.revision <= revision)..]
    }

    pub fn compact(&mut self) {
        self.revision += 1;
        self.compacted = self.revision;
    }
}
