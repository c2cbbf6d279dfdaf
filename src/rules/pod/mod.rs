//! Rules for pods, by the part of the status that they read.

pub(crate) mod display;
pub(crate) mod fields;
pub(crate) mod history;
pub(crate) mod outcome;
pub(crate) mod phase;
pub(crate) mod readiness;
pub(crate) mod records;
pub(crate) mod startup;

use crate::model::kind::Kind;
use crate::model::pod::Pod;
use crate::rule::{Context, Rule};

const POD_RULE: Rule = Rule { kinds: &[Kind::Pod], ..Rule::BASE };

/// Whether this write sets the phase. A kubelet that holds a phase back repeats the old one, so then it does not.
fn writes_phase(pod: &Pod, cx: &Context<'_>) -> bool {
    cx.old::<Pod>().is_some_and(|old| old.phase() != pod.phase())
}

/// Whether this write repeats the stored phase. A kubelet must repeat a terminal one, whatever it has learnt since.
fn repeats_phase(pod: &Pod, cx: &Context<'_>) -> bool {
    cx.old.is_some() && !writes_phase(pod, cx)
}
