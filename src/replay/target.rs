//! The object that was asked for, and how to find it with no cluster to say what its type means.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use anyhow::{anyhow, bail};

use crate::model::header::group_of;
use crate::model::kind::NAMED;
use crate::model::subject::Subject;
use crate::monitor::timeline::{Timeline, Timelines};
use crate::text::display::nearest;

const MAX_SUGGESTIONS: usize = 5;
/// Of the built-in kinds that have a status but no rules of their own.
const SHORT_NAMES: [(&str, &str); 8] = [
    ("hpa", "HorizontalPodAutoscaler"),
    ("ing", "Ingress"),
    ("ns", "Namespace"),
    ("pdb", "PodDisruptionBudget"),
    ("pv", "PersistentVolume"),
    ("pvc", "PersistentVolumeClaim"),
    ("quota", "ResourceQuota"),
    ("svc", "Service"),
];

/// `TYPE/NAME`, as on the command line.
#[derive(Clone)]
pub(crate) struct Target {
    /// The type as it was written.
    pub word: String,
    pub name: String,
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/') {
            Some((word, name)) if !word.is_empty() && !name.is_empty() && !name.contains('/') => {
                Ok(Self { word: word.to_lowercase(), name: name.to_owned() })
            }
            _ => Err("write the object as TYPE/NAME, such as deploy/web, and its namespace with -n"),
        }
    }
}

impl Target {
    pub fn matches(&self, namespace: Option<&str>, object: &Subject) -> bool {
        let is_in_namespace =
            namespace.is_none() || object.namespace.is_none() || object.namespace.as_deref() == namespace;
        object.name == self.name && is_in_namespace && self.is_type_of(object)
    }

    fn is_type_of(&self, object: &Subject) -> bool {
        let group = group_of(&object.api_version);
        if let Some(named) = NAMED.iter().find(|named| named.answers_to(&self.word)) {
            return (named.kind.name(), named.group) == (&object.kind, group);
        }
        let (word, qualifier) = self.word.split_once('.').unwrap_or((&self.word, group));
        let version = object.api_version.rsplit('/').next().unwrap_or_default();
        let is_group = qualifier == group || qualifier == format!("{version}.{group}");
        is_group && (SHORT_NAMES.contains(&(word, &object.kind)) || is_kind_or_plural(word, &object.kind))
    }

    pub fn find(&self, namespace: Option<&str>, timelines: &Timelines) -> anyhow::Result<Timeline> {
        // Objects that have borne one name in turn share a timeline.
        let mut found = BTreeMap::new();
        for (id, object) in timelines.objects().filter(|(_, object)| self.matches(namespace, object)) {
            found.entry(as_arguments(object)).or_insert(id);
        }
        if found.len() > 1 {
            bail!("{}/{} could be any of these: {}", self.word, self.name, listed(found.into_keys()));
        }
        let timeline = found.into_values().find_map(|id| timelines.of(id));
        timeline.ok_or_else(|| self.not_found(namespace, timelines))
    }

    fn not_found(&self, namespace: Option<&str>, timelines: &Timelines) -> anyhow::Error {
        let objects: Vec<&Subject> = timelines.objects().map(|(_, object)| object).collect();
        let of_type = objects.iter().filter(|object| self.is_type_of(object));
        let names: BTreeSet<&str> = of_type.map(|object| object.name.as_str()).collect();
        let nearest_name = nearest(&self.name, names);
        let is_near = |object: &&&Subject| {
            object.name == self.name || (Some(object.name.as_str()) == nearest_name && self.is_type_of(object))
        };
        let near: BTreeSet<String> = objects.iter().filter(is_near).map(|object| as_arguments(object)).collect();
        let kinds: BTreeSet<&str> = objects.iter().map(|object| object.kind.as_str()).collect();
        let hint = if !near.is_empty() {
            format!("the nearest: {}", listed(near.into_iter()))
        } else if !kinds.is_empty() {
            format!("it holds these kinds: {}", Vec::from_iter(kinds).join(", "))
        } else {
            "it shows no object that can have a status; an audit log must be at level RequestResponse".to_owned()
        };
        let place = namespace.map(|name| format!(" in namespace {name}")).unwrap_or_default();
        anyhow!("the input has no {}/{}{place}; {hint}", self.word, self.name)
    }
}

/// A plural is declared by its CRD, which is not at hand, so this goes by English.
fn is_kind_or_plural(word: &str, kind: &str) -> bool {
    let kind = kind.to_lowercase();
    matches!(word.strip_prefix(&kind), Some("" | "s" | "es"))
        || kind.strip_suffix('y').is_some_and(|stem| word.strip_prefix(stem) == Some("ies"))
}

/// `deployment.apps/web -n shop`.
fn as_arguments(object: &Subject) -> String {
    let group = group_of(&object.api_version);
    let dot = if group.is_empty() { "" } else { "." };
    let namespace = object.namespace.as_ref().map(|name| format!(" -n {name}")).unwrap_or_default();
    format!("{}{dot}{group}/{}{namespace}", object.kind.to_lowercase(), object.name)
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(MAX_SUGGESTIONS);
    let shown = Vec::from_iter(items.take(MAX_SUGGESTIONS)).join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}
