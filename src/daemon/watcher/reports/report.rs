//! The OpenReports format: one Report or ClusterReport for each object that has open findings.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use serde::{Deserialize, Serialize};

use crate::cluster::resource::Resource;
use crate::lint::finding::{Class, Finding, Subject};
use crate::model::TypeMeta;
use crate::model::selector::Selector;
use crate::model::time::Time;
use crate::text::diff::hash;
use crate::text::display::clipped;

pub(in crate::daemon::watcher) const GROUP: &str = "openreports.io";
const SOURCE: &str = "statuslint";
const MANAGED_BY_LABEL: &str = "app.kubernetes.io/managed-by";
const INSTALLATION_LABEL: &str = "statuslint/installation";
const FORMAT_LABEL: &str = "statuslint/format";
const FORMAT: &str = "1";
/// Without this property, Policy Reporter takes a result whose message has changed for a new one, and alerts again.
const RESULT_ID: &str = "resultID";

const MAX_RESULTS: usize = 20;
const MAX_MESSAGE_BYTES: usize = 1024;
const MAX_PROPERTY_BYTES: usize = 256;

/// Report, or else ClusterReport.
pub(super) fn resource(is_namespaced: bool) -> Resource {
    let (kind, plural) = if is_namespaced { ("Report", "reports") } else { ("ClusterReport", "clusterreports") };
    Resource { type_meta: TypeMeta::new(GROUP, "v1alpha1", kind), plural: plural.to_owned(), is_namespaced }
}

/// Tells the reports of these replicas from those of another statuslint in the same cluster.
pub(super) struct Installation(String);

impl Installation {
    /// Either is empty if there is none.
    pub fn new(lease: &str, watched_namespace: &str) -> Self {
        Self(checksum(&format!("{lease} {watched_namespace}")))
    }

    pub fn selector(&self) -> Selector {
        let labels = [(MANAGED_BY_LABEL, SOURCE), (INSTALLATION_LABEL, &self.0)];
        Selector::of_labels(labels.map(|(key, value)| (key.to_owned(), value.to_owned())))
    }

    fn report_name(&self, uid: &str) -> String {
        format!("{SOURCE}-{}-{uid}", self.0)
    }

    /// A copy of one of our reports has its labels too, but another name or namespace.
    pub fn has_written(&self, report: &Report) -> bool {
        report.source == SOURCE
            && report.metadata.name == Some(self.report_name(&report.scope.uid))
            && report.metadata.namespace == report.scope.namespace
    }
}

/// The same in every build, unlike [`hash`].
fn checksum(text: &str) -> String {
    let mut crc = flate2::Crc::new();
    crc.update(text.as_bytes());
    format!("{:08x}", crc.sum())
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Report {
    api_version: String,
    kind: String,
    pub metadata: ObjectMeta,
    source: String,
    pub scope: Scope,
    summary: Summary,
    pub results: Vec<ReportResult>,
}

/// The object that a report is about.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Scope {
    pub api_version: String,
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub name: String,
    pub uid: String,
}

#[derive(Default, Hash, Serialize, Deserialize)]
#[serde(default)]
struct Summary {
    pass: usize,
    fail: usize,
    warn: usize,
    error: usize,
    skip: usize,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ReportResult {
    #[serde(flatten)]
    verdict: Verdict,
    pub timestamp: Timestamp,
}

/// All of a result that follows from its finding.
#[derive(Default, Hash, Serialize, Deserialize)]
#[serde(default)]
struct Verdict {
    source: String,
    policy: String,
    category: String,
    result: String,
    severity: String,
    scored: bool,
    message: String,
    properties: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Timestamp {
    seconds: i64,
    nanos: i32,
}

impl Report {
    /// Contradictions come first among `findings`. The summary also counts those for which there is no room.
    pub fn new(installation: &Installation, object: &Subject, findings: &[&Finding], now: Time) -> Self {
        let Subject { api_version, kind, namespace, name, uid, .. } = object.clone();
        let scope = Scope { api_version, kind, namespace, name, uid: uid.unwrap_or_default() };
        let fail = findings.iter().filter(|finding| finding.class == Class::Contradiction).count();
        let type_meta = resource(scope.namespace.is_some()).type_meta;
        let result = |finding: &&Finding| ReportResult { verdict: Verdict::of(finding), timestamp: now.into() };
        Self {
            api_version: type_meta.api_version,
            kind: type_meta.kind,
            metadata: metadata(installation, &scope),
            source: SOURCE.to_owned(),
            scope,
            summary: Summary { fail, warn: findings.len() - fail, ..Summary::default() },
            results: findings.iter().take(MAX_RESULTS).map(result).collect(),
        }
    }

    /// A hash of its content, without the timestamps.
    pub fn digest(&self) -> u64 {
        hash((&self.scope, &self.summary, Vec::from_iter(self.results.iter().map(|result| &result.verdict))))
    }
}

fn metadata(installation: &Installation, scope: &Scope) -> ObjectMeta {
    let labels = [(MANAGED_BY_LABEL, SOURCE), (INSTALLATION_LABEL, &installation.0), (FORMAT_LABEL, FORMAT)];
    // So that it goes with its object even after statuslint has gone. It does not hold up the object's deletion.
    let Scope { api_version, kind, name, uid, .. } = scope.clone();
    let owner = OwnerReference { api_version, kind, name, uid, ..OwnerReference::default() };
    ObjectMeta {
        name: Some(installation.report_name(&scope.uid)),
        namespace: scope.namespace.clone(),
        labels: Some(labels.map(|(key, value)| (key.to_owned(), value.to_owned())).into()),
        owner_references: Some(vec![owner]),
        ..ObjectMeta::default()
    }
}

impl ReportResult {
    pub fn id(&self) -> &str {
        self.verdict.properties.get(RESULT_ID).map_or("", String::as_str)
    }
}

/// The same for as long as the finding lasts, and for no other finding in the cluster.
pub(super) fn result_id(finding: &Finding) -> String {
    let (rule, field) = finding.identity();
    format!("{}-{}", finding.object.uid.as_deref().unwrap_or_default(), checksum(&format!("{rule} {field}")))
}

impl Verdict {
    fn of(finding: &Finding) -> Self {
        let (result, severity, category) = match finding.class {
            Class::Contradiction => ("fail", "medium", "Status contradiction"),
            Class::Misleading => ("warn", "low", "Misleading status"),
        };
        let mut properties = BTreeMap::from([(RESULT_ID.to_owned(), result_id(finding))]);
        let fields = [("path", &finding.path), ("reported", &finding.reported), ("derived", &finding.derived)];
        for (key, value) in fields.into_iter().chain(finding.writer.iter().map(|writer| ("writer", writer))) {
            properties.insert(key.to_owned(), clipped(value, MAX_PROPERTY_BYTES));
        }
        Self {
            source: SOURCE.to_owned(),
            policy: finding.rule.to_owned(),
            category: category.to_owned(),
            result: result.to_owned(),
            severity: severity.to_owned(),
            scored: finding.class == Class::Contradiction,
            message: clipped(&finding.message, MAX_MESSAGE_BYTES),
            properties,
        }
    }
}

impl From<Time> for Timestamp {
    fn from(time: Time) -> Self {
        let elapsed = SystemTime::from(time).duration_since(UNIX_EPOCH).unwrap_or_default();
        Self { seconds: elapsed.as_secs().try_into().unwrap_or(i64::MAX), nanos: 0 }
    }
}
