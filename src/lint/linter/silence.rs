//! Whether an exemption or an ignore annotation silences a rule on an object.

use super::{Input, Linter, MESSAGE_BYTES};
use crate::lint::config::{Coverage, is_ignored};
use crate::lint::finding::{Silencer, SilencerKind, Subject};
use crate::lint::rule::Rule;
use crate::model::link::Relation;
use crate::model::object::Object;
use crate::snapshot::Snapshot;
use crate::text::display::clipped;

/// Whether the findings of one rule on one object are reported.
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
    pub(super) fn ruling(&self, rule: &Rule, input: Input<'_>) -> Ruling {
        let object = input.object;
        let namespace_labels = |name: &str| match input.snapshot {
            Some(snapshot) => snapshot.namespace_labels(name),
            None => input.namespaces?.labels(name),
        };
        let mut remark = None;
        let mut may_deny = true;
        for (index, exemption) in self.config.exemptions.iter().enumerate() {
            let coverage = exemption.coverage(rule, object, input.writer, namespace_labels);
            match (coverage, exemption.expired_at(input.now)) {
                (Coverage::Covered, None) => {
                    let name = format!("exemptions[{index}]");
                    let reason = exemption.reason();
                    return Ruling::Silenced(Silencer { kind: SilencerKind::Exemption, name, reason });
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
        match annotated(rule, object, input.snapshot) {
            Some(holder) => {
                let reason = holder.header().meta.annotations.ignore_reason.as_deref();
                let reason = reason.map(|text| clipped(text, MESSAGE_BYTES));
                let name = Subject::of(&holder).to_string();
                Ruling::Silenced(Silencer { kind: SilencerKind::Annotation, name, reason })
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
