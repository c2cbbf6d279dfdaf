//! Rules that compare an object with others. They run only where those are known: on Lists, in scans, and watching.

pub(crate) mod counts;
mod custom_counts;
pub(crate) mod jobs;
mod members;
pub(crate) mod nodes;
mod outcomes;
mod progress;
pub(super) mod readiness;
mod versions;

use crate::lint::rule::Rule;

pub(super) static RULES: &[&Rule] = &[
    &counts::OVERSTATED,
    &counts::UNDERSTATED,
    &counts::GROUPS_OVERSTATED,
    &counts::GROUPS_UNDERSTATED,
    &jobs::ACTIVE_JOB_GONE,
    &jobs::SUCCESS_UNRECORDED,
    &nodes::READY_STUCK_FALSE,
    &nodes::READY_ON_LOST_NODE,
    &readiness::READY_OVER_UNREADY,
    &readiness::UNREADY_OVER_READY,
    &readiness::SUSPENDED_OVER_RUNNING,
    &custom_counts::UNSUPPORTED,
    &outcomes::RUNNING_OVER_ENDED,
    &outcomes::SUCCEEDED_OVER_UNSUCCESSFUL,
    &outcomes::FAILED_OVER_SUCCESSFUL,
    &members::DISAGREES_WITH_POD,
    &versions::NOT_RUNNING,
    &progress::STUCK,
    &progress::NEVER_WRITTEN,
];
