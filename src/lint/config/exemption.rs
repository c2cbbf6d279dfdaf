//! Exemptions: which findings to drop.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::profile::Profile;
use super::values::{Date, Pattern, RuleId};
use crate::lint::rule::Rule;
use crate::model::object::{Object, View};
use crate::model::pod::Pod;
use crate::model::time::Time;
use crate::snapshot::Labels;
use crate::text::display::clipped;

const REASON_BYTES: usize = 1024;

/// Whether an exemption's keys match a finding.
pub(crate) enum Coverage {
    Covered,
    NotCovered,
    /// It hangs on the labels of a namespace that is not in sight.
    NamespaceUnknown,
}

/// Drops the findings that match every key given. Within a list, any entry may match.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(extend("minProperties" = 1)))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Exemption {
    /// The rules to silence. Without this and `profile`, all of them.
    #[serde(default, deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<RuleId>"))]
    rules: Option<Vec<RuleId>>,
    /// Also silences the rules that a known simulator or provider breaks by design.
    #[serde(default, deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(with = "Profile"))]
    profile: Option<Profile>,
    /// The object's namespace.
    #[serde(default, deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<Pattern>"))]
    namespaces: Option<Vec<Pattern>>,
    /// Labels that the object's namespace must all carry.
    #[serde(default)]
    namespace_labels: BTreeMap<String, Pattern>,
    /// The object's name.
    #[serde(default, deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<Pattern>"))]
    names: Option<Vec<Pattern>>,
    /// The object's kind, as `Kind` or `Kind.group`.
    #[serde(default, deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<Pattern>"))]
    kinds: Option<Vec<Pattern>>,
    /// Labels that the object must all carry.
    #[serde(default)]
    labels: BTreeMap<String, Pattern>,
    /// The user who writes the status or, for a stored object, the field manager of its status.
    #[serde(default, deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<Pattern>"))]
    writers: Option<Vec<Pattern>>,
    /// The node of a pod.
    #[serde(default, deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<Pattern>"))]
    nodes: Option<Vec<Pattern>>,
    /// Why these findings are accepted. It is shown beside them, and when the exemption has expired.
    reason: Option<String>,
    /// The last day on which it holds.
    #[serde(default, deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(with = "Date"))]
    expires: Option<Date>,
}

/// A key whose entries are all commented out is `null`. Reading that as absent would widen the exemption.
fn not_blank<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    let value = Option::deserialize(deserializer)?;
    value.map(Some).ok_or_else(|| D::Error::custom("is blank; give it a value, or remove it to match everything"))
}

impl Exemption {
    /// Why it cannot be what was meant, if so.
    pub fn validate(&self) -> Result<(), &'static str> {
        if self.is_empty() {
            Err("an empty exemption would silence everything")
        } else if self.kinds.iter().flatten().any(Pattern::starts_in_lower_case) {
            Err("write kinds as in a manifest: `Pod`, not `pod` or `pods`")
        } else {
            Ok(())
        }
    }

    fn is_empty(&self) -> bool {
        let lists = [&self.namespaces, &self.names, &self.kinds, &self.writers, &self.nodes];
        let has_labels = !self.labels.is_empty() || self.reads_namespace_labels();
        lists.iter().all(|list| list.is_none()) && !has_labels && self.covers_every_rule()
    }

    fn covers_every_rule(&self) -> bool {
        self.rules.is_none() && self.profile.is_none()
    }

    pub fn reason(&self) -> Option<String> {
        self.reason.as_ref().map(|reason| clipped(reason.trim(), REASON_BYTES))
    }

    /// Its last day, if that is over. Where nothing tells the time, it holds.
    pub fn expired_at(&self, now: Option<Time>) -> Option<&Date> {
        let now = now?;
        self.expires.as_ref().filter(|date| date.is_over_at(now))
    }

    pub fn reads_namespace_labels(&self) -> bool {
        !self.namespace_labels.is_empty()
    }

    pub fn selects_namespace(&self, labels: &Labels) -> bool {
        has_all(labels, &self.namespace_labels)
    }

    /// `labels_of` looks up a namespace, and is called only if all else matches.
    pub fn coverage(
        &self,
        rule: &Rule,
        object: &Object,
        writer: Option<&str>,
        labels_of: impl FnOnce(&str) -> Option<Arc<Labels>>,
    ) -> Coverage {
        if !self.names_rule(rule) || !self.selects_object(object) || !admits(&self.writers, writer) {
            return Coverage::NotCovered;
        }
        if !self.reads_namespace_labels() {
            return Coverage::Covered;
        }
        let Some(namespace) = object.namespace() else { return Coverage::NotCovered };
        match labels_of(namespace) {
            Some(labels) if self.selects_namespace(&labels) => Coverage::Covered,
            Some(_) => Coverage::NotCovered,
            None => Coverage::NamespaceUnknown,
        }
    }

    fn names_rule(&self, rule: &Rule) -> bool {
        self.covers_every_rule()
            || self.rules.iter().flatten().any(|id| id.0 == rule.id)
            || self.profile.is_some_and(|profile| profile.silences(rule))
    }

    fn selects_object(&self, object: &Object) -> bool {
        let header = object.header();
        admits(&self.namespaces, object.namespace())
            && admits(&self.names, Some(object.name()))
            && (admits(&self.kinds, Some(&header.kind))
                || admits(&self.kinds, Some(&format!("{}.{}", header.kind, header.group()))))
            && admits(&self.nodes, Pod::of(object).map(|pod| pod.spec.node_name.as_str()))
            && has_all(&header.meta.labels, &self.labels)
    }
}

/// An empty list matches nothing, so that emptying one never widens the exemption.
fn admits(patterns: &Option<Vec<Pattern>>, text: Option<&str>) -> bool {
    match (patterns, text) {
        (None, _) => true,
        (Some(patterns), Some(text)) => patterns.iter().any(|pattern| pattern.matches(text)),
        (Some(_), None) => false,
    }
}

fn has_all(labels: &Labels, wanted: &BTreeMap<String, Pattern>) -> bool {
    wanted.iter().all(|(key, pattern)| labels.get(key.as_str()).is_some_and(|value| pattern.matches(value)))
}
