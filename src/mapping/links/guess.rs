//! The links of a custom resource whose mapping has none.

use serde_json::Value;

use super::read;
use crate::mapping::KindSchema;
use crate::mapping::conventions::{SELECTOR_FIELDS, references_in};
use crate::model::custom::Custom;
use crate::model::kind::{GroupKind, Kind, is_kubernetes_group};
use crate::model::link::{Link, Reference, Relation, Selection, Target};
use crate::model::selector::Selector;

/// The label that charts put on what they make, by Helm's own advice.
const RELEASE_LABEL: &str = "app.kubernetes.io/instance";
/// A reference in a field with one of these in its name leads up or back, and not to something that is needed.
const BACKWARD_WORDS: [&str; 6] = ["owner", "parent", "claim", "consumer", "last", "prev"];

/// The pods that the CRD's scale subresource says are its replicas.
pub(super) fn by_scale<'a>(custom: &'a Custom, schema: KindSchema<'a>) -> Option<Link<'a>> {
    let path = schema.definition?.subresources.scale.as_ref()?.label_selector_path.strip_prefix('.')?;
    pods(Relation::Manages, custom.get(&path.parse().ok()?)?, path, custom)
}

pub(super) fn by_shape(custom: &Custom) -> Vec<Link<'_>> {
    if is_kubernetes_group(custom.group()) && !custom.has_status {
        return Vec::new();
    }
    let status = custom.status.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value));
    let mut links = Vec::new();
    for (key, value) in custom.spec.small_fields().chain(status.clone()) {
        links.extend(references(key, value, custom).map(|target| Link::named(Relation::Needs, target, key)));
    }
    for (key, value) in status {
        if SELECTOR_FIELDS.contains(&key) {
            links.extend(pods(Relation::Needs, value, key, custom));
        }
        links.extend(named_pod(key, value, custom));
        links.extend(release(key, value, custom));
    }
    links
}

fn references<'a>(key: &str, value: &'a Value, custom: &'a Custom) -> impl Iterator<Item = Reference<'a>> {
    let group = |kind: &str| {
        let built_in = Kind::ALL.iter().map(|kind| kind.group_kind()).chain([GroupKind::SERVICE, GroupKind::CLAIM]);
        let mut built_in = built_in.filter(|known| known.kind == kind).map(|known| known.group);
        built_in.next().or((!["Secret", "ConfigMap"].contains(&kind)).then(|| custom.group()))
    };
    let entries = references_in(value);
    let is_backward = !entries.is_empty() && BACKWARD_WORDS.iter().any(|word| key.to_lowercase().contains(word));
    let entries = entries.iter().filter(move |_| !is_backward);
    entries.filter_map(move |entry| read::reference(entry, None, group, &custom.meta.namespace))
}

fn pods<'a>(relation: Relation, value: &Value, field: &'a str, custom: &'a Custom) -> Option<Link<'a>> {
    let selector = Selector::from_value(value).filter(|selector| !selector.selects_everything())?;
    Some(Link { relation, target: selected(Kind::Pod, selector, custom)?, field })
}

fn selected(kind: Kind, selector: Selector, custom: &Custom) -> Option<Target<'_>> {
    let namespace = Some(custom.meta.namespace.as_str()).filter(|namespace| !namespace.is_empty());
    namespace.map(|_| Target::Selected(Selection { kind: kind.group_kind(), namespace, selector }))
}

/// `podName`, `pod`, `driverPodName` or `masterPod`.
fn named_pod<'a>(key: &'a str, value: &'a Value, custom: &'a Custom) -> Option<Link<'a>> {
    let stem = key.strip_suffix("Name").unwrap_or(key);
    let name = value.as_str().filter(|name| !name.is_empty() && (stem == "pod" || stem.ends_with("Pod")))?;
    Some(Link::named(Relation::Needs, Reference::by_name(Kind::Pod.group_kind(), &custom.meta.namespace, name), key))
}

/// The workloads of the Helm release in `releaseName`, `helmRelease` or `deployedRelease.name`.
fn release<'a>(key: &'a str, value: &'a Value, custom: &'a Custom) -> Vec<Link<'a>> {
    let stem = key.strip_suffix("Name").unwrap_or(key);
    let is_release = key == "releaseName" || ["helmRelease", "deployedRelease"].contains(&stem);
    let Some(name) = value.as_str().or(value["name"].as_str()).filter(|_| is_release) else { return Vec::new() };
    let selector = Selector::of_labels([(RELEASE_LABEL.to_owned(), name.to_owned())]);
    let targets =
        [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet].map(|kind| selected(kind, selector.clone(), custom));
    targets.into_iter().flatten().map(|target| Link { relation: Relation::Needs, target, field: key }).collect()
}
