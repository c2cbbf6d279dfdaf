//! Pods.

mod cause;
pub(crate) mod conditions;
pub(crate) mod containers;
pub(crate) mod crashes;
pub(crate) mod exits;
pub(crate) mod phase;
pub(crate) mod restart;
pub(crate) mod shapes;
pub(crate) mod shown;
pub(crate) mod since;
mod verdict;

use super::Derived;
use crate::model::pod::Pod;

pub(crate) use verdict::verdict;

pub(super) fn derive(pod: &Pod) -> Derived {
    let verdict = verdict(pod);
    Derived { containers: containers::views(pod, verdict.state), ..verdict }
}
