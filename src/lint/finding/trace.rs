//! What a judgement saw beside its findings, for the summary of a run.

use serde::Serialize;

use super::{Finding, Workload};

/// The part of a report that only `scan` and `replay` ask for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Trace {
    /// The confirmed findings that an exemption or an annotation silenced.
    pub silenced: Vec<Silenced>,
    /// A warning for each exemption that had expired.
    pub expired: Vec<String>,
    /// Only where a baseline is read or written.
    pub checks: Option<Checks>,
}

/// The rules that ran on one object and what they hit, which tells a baseline what has gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Checks {
    pub workload: Workload,
    /// The rules that had what they need, so that their silence means something.
    pub rules: Vec<&'static str>,
    /// Each rule and field that was hit, be it unconfirmed, silenced or explained by another rule.
    pub hits: Vec<(&'static str, String)>,
}

/// A finding that is not reported, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Silenced {
    #[serde(flatten)]
    pub finding: Finding,
    pub silenced_by: Silencer,
}

/// What silenced a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Silencer {
    #[serde(rename = "type")]
    pub kind: SilencerKind,
    /// `exemptions[2]`, the annotated object, or the baseline file.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SilencerKind {
    Exemption,
    Annotation,
    #[cfg(feature = "cli")]
    Baseline,
}
