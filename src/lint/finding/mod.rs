//! Findings: plain data that every output is rendered from.

mod audience;
mod trace;
mod workload;

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

pub(crate) use self::audience::{Audience, without_quotes};
pub(crate) use self::trace::{Checks, Silenced, Silencer, SilencerKind, Trace};
pub(crate) use self::workload::Workload;
#[cfg(feature = "cli")]
pub(crate) use self::workload::lasting_object;
pub use crate::model::subject::Subject;
use crate::model::time::Time;

/// How wrong a status is. Contradictions sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, derive_more::Display)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[display("{}", self.as_str())]
pub enum Class {
    /// No correct writer produces or leaves this.
    Contradiction,
    /// Legal, but people and tools read it wrongly.
    Misleading,
}

impl Class {
    /// `contradiction` or `misleading`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Contradiction => "contradiction",
            Self::Misleading => "misleading",
        }
    }
}

/// What the webhook does with a finding. Milder modes sort first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    /// An audit annotation, a log line and a metric, but no warning.
    Audit,
    /// A warning as well.
    #[default]
    Warn,
    /// As `warn`, and a status write that introduces a contradiction is refused, unless a node or the control plane
    /// makes it. For test clusters.
    Deny,
}

/// One rule's verdict on one object. Control characters in its own text fields are escaped.
/// It prints as `misleading[RULE] Widget shop/db: MESSAGE`, on one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, derive_more::Display)]
#[non_exhaustive]
#[display("{class}[{rule}] {object}: {message}")]
pub struct Finding {
    /// The id of the rule.
    pub rule: &'static str,
    /// How wrong the status is.
    pub class: Class,
    /// What was judged.
    pub object: Subject,
    /// The field at fault, such as `status.conditions[type=Ready].status`.
    pub path: String,
    /// What the field says.
    pub reported: String,
    /// What it should say, or what is true.
    pub derived: String,
    /// One sentence with both values and the evidence.
    pub message: String,
    /// Who wrote the status, when known: the user of a write, or the sole field manager of a stored status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writer: Option<String>,
    /// For an unconfirmed finding, how its age stands against the grace period.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grace: Option<Grace>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) since: Option<Time>,
    #[serde(skip)]
    pub(crate) mode: Mode,
    #[serde(skip)]
    pub(crate) is_per_field: bool,
    /// Only where a baseline is read or written.
    #[serde(skip)]
    pub(crate) workload: Option<Box<Workload>>,
    /// For a pod that is watched over time: the workload that makes its like again.
    #[serde(skip)]
    pub(crate) maker: Option<Box<Subject>>,
}

impl Finding {
    /// Since when the status has been so, for a fault that lasts and whose age is known.
    pub fn since(&self) -> Option<SystemTime> {
        self.since.map(SystemTime::from)
    }

    /// What stays the same while it lasts on its object: the rule, and the field where that reports each by itself.
    #[cfg(feature = "cli")]
    pub(crate) fn identity(&self) -> (&'static str, &str) {
        (self.rule, if self.is_per_field { &self.path } else { "" })
    }

    /// The object to which it is put down: a pod's workload, or else its own.
    #[cfg(feature = "cli")]
    pub(crate) fn bearer(&self) -> &Subject {
        self.maker.as_deref().unwrap_or(&self.object)
    }

    /// False in audit mode, where only logs and metrics hear of it.
    #[cfg(feature = "cli")]
    pub(crate) fn is_for_people(&self) -> bool {
        self.mode > Mode::Audit
    }
}

/// Why a finding is not confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Grace {
    /// How long the state is normal for.
    pub period_seconds: u64,
    /// How long it is known to have lasted; `None` when the object has no timestamp to tell by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age_seconds: Option<u64>,
}

/// What the rules made of one object or write.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Confirmed findings, contradictions first.
    pub findings: Vec<Finding>,
    /// States that are normal for a while, and are not known to have lasted longer.
    pub unconfirmed: Vec<Finding>,
    /// Rules that panicked, which is a bug in statuslint. The others still ran.
    pub failed_rules: Vec<&'static str>,
    /// One for each judgement that it rests on, if the linter was asked to trace and had something to tell.
    pub(crate) traces: Vec<Trace>,
}
