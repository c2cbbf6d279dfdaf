//! Problems by their root cause, so that a lost node is told once.

use std::collections::HashMap;

use super::candidate::culprit;
use super::{Problem, Problems};
use crate::derive::reason::Reason;
use crate::derive::tree::assessment::Cause;
use crate::model::kind::GroupKind;
use crate::snapshot::Id;

/// One root cause, with the problems that follow from it.
pub(crate) struct RootCause<'a> {
    pub root: Root<'a>,
    pub affected: Vec<&'a Problem>,
}

pub(crate) enum Root<'a> {
    /// The object at fault, or the workload that it belongs to.
    Problem(&'a Problem),
    /// A node that is not among the objects itself.
    Node(&'a Cause),
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Object(Id),
    /// What the API server answers to every workload that a webhook or a quota refuses. A name in it means another
    /// object in each namespace.
    Refusal {
        answer: String,
        namespace: Option<String>,
    },
}

impl Problems {
    /// In the order of the worst problem of each.
    pub fn root_causes(&self) -> Vec<RootCause<'_>> {
        let mut groups: Vec<Vec<&Problem>> = Vec::new();
        let mut positions = HashMap::new();
        for problem in &self.items {
            let position = *positions.entry(key(problem)).or_insert(groups.len());
            match groups.get_mut(position) {
                Some(group) => group.push(problem),
                None => groups.push(vec![problem]),
            }
        }
        groups.into_iter().map(root_cause).collect()
    }
}

fn key(problem: &Problem) -> Key {
    let cause = problem.item.assessment.as_cause();
    if !problem.also_unwell.is_empty() {
        // It has other causes too, which must stay in view.
        Key::Object(problem.item.id())
    } else if cause.reason == Reason::CreateRefused {
        let is_of_cluster = cause.message.contains(" webhook \"");
        Key::Refusal { namespace: cause.object.namespace.filter(|_| !is_of_cluster), answer: cause.message }
    } else {
        Key::Object(culprit(&problem.item))
    }
}

fn root_cause(mut affected: Vec<&Problem>) -> RootCause<'_> {
    let node = affected[0].item.assessment.cause.as_ref().filter(|cause| cause.object.group_kind() == GroupKind::NODE);
    let at_fault = affected.iter().position(|problem| problem.item.assessment.cause.is_none());
    let root = match (at_fault, node) {
        (Some(position), _) => Root::Problem(affected.remove(position)),
        (None, Some(node)) if affected.len() > 1 => Root::Node(node),
        (None, _) => {
            let workload =
                affected.iter().position(|problem| problem.item.assessment.object.group_kind().is_workload());
            Root::Problem(affected.remove(workload.unwrap_or(0)))
        }
    };
    RootCause { root, affected }
}
