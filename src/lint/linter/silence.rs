//! Whether an exemption or an ignore annotation silences a rule on an object.

use serde::Serialize;

use super::{Case, Linter, MESSAGE_BYTES};
use crate::lint::config::{Coverage, is_ignored};
use crate::lint::finding::Subject;
use crate::lint::rule::Rule;
use crate::model::link::Relation;
use crate::model::object::Object;
use crate::snapshot::Snapshot;
use crate::text::display::clipped;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Means {
    Exemption,
    Annotation,
    #[cfg(feature = "cli")]
    Baseline,
}

/// What silenced a finding.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Silencer {
    #[serde(rename = "type")]
    pub means: Means,
    /// `exemptions[2]`, the annotated object, or the baseline file.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

pub(super) enum Ruling {
    Silenced(Silencer),
    Reported {
        /// Why an exemption that was meant for it does not hold.
        remark: Option<String>,
        /// False if it may be exempt after all.
        may_deny: bool,
    },
}

impl Linter {
    pub(super) fn ruling(&self, rule: &Rule, case: Case<'_>) -> Ruling {
        let object = case.object;
        let namespace_labels =
            |name: &str| self.namespaces.labels(name).or_else(|| case.snapshot?.namespace_labels(name));
        let (mut remark, mut may_deny) = (None, true);
        for (index, exemption) in self.config.exemptions.iter().enumerate() {
            let coverage = exemption.coverage(rule, object, case.writer, namespace_labels);
            match (coverage, exemption.expired_at(case.now)) {
                (Coverage::Covered, None) => {
                    let (name, reason) = (format!("exemptions[{index}]"), exemption.reason());
                    return Ruling::Silenced(Silencer { means: Means::Exemption, name, reason });
                }
                (Coverage::Covered, Some(expiry)) => {
                    remark.get_or_insert_with(|| format!("exemptions[{index}] expired: it held until {expiry}"));
                }
                (Coverage::NamespaceUnknown, None) => {
                    remark = Some(format!("exemptions[{index}] may apply, but the namespace's labels are not known"));
                    may_deny = false;
                }
                (Coverage::NamespaceUnknown, Some(_)) | (Coverage::NotCovered, _) => {}
            }
        }
        match annotated(rule, object, case.snapshot) {
            Some(holder) => {
                let reason = holder.header().meta.annotations.ignore_reason.as_deref();
                let (name, reason) =
                    (Subject::of(&holder).to_string(), reason.map(|text| clipped(text, MESSAGE_BYTES)));
                Ruling::Silenced(Silencer { means: Means::Annotation, name, reason })
            }
            None => Ruling::Reported { remark, may_deny },
        }
    }
}

/// The object, or the nearest of its owners at hand, whose ignore annotation names the rule.
fn annotated(rule: &Rule, object: &Object, snapshot: Option<&Snapshot>) -> Option<Object> {
    if is_ignored(rule, object) {
        return Some(object.clone());
    }
    let snapshot = snapshot.filter(|snapshot| snapshot.has_ignore_annotations())?;
    snapshot.ancestors(object, Relation::PARENTS).find(|ancestor| is_ignored(rule, ancestor))
}
