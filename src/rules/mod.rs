//! The catalogue. A new rule is a static in the file of its subject, a line here, and a file in tests/fixtures/rules.

mod claims;
mod conditions;
mod contracts;
mod counters;
mod cron_job;
mod deployment;
mod generation;
mod job;
mod leader_worker_set;
pub(crate) mod pod;
mod related;
mod stateful_set;

use crate::rule::Rule;
use crate::syntax::text::nearest;

static CATALOGUE: &[&Rule] = &[
    &pod::phase::INVALID,
    &pod::phase::TERMINAL_WITH_RUNNING,
    &pod::phase::SUCCEEDED_WITH_UNSUCCESSFUL,
    &pod::phase::FAILED_WITHOUT_FAILURE,
    &pod::phase::RUNNING_WITH_UNSTARTED,
    &pod::phase::PENDING_BUT_STARTED,
    &pod::phase::FINISHED_BUT_NOT_TERMINAL,
    &pod::readiness::TERMINAL_BUT_READY,
    &pod::readiness::READY_WITH_UNREADY_CONTAINER,
    &pod::readiness::UNREADY_WITH_READY_CONTAINERS,
    &pod::readiness::READY_WITHOUT_CONTAINERS_READY,
    &pod::readiness::READY_WITH_CLOSED_GATE,
    &pod::readiness::READY_WITHOUT_IP,
    &pod::startup::PROGRESS_WITHOUT_NODE,
    &pod::startup::UNSCHEDULED_BUT_STARTED,
    &pod::startup::RAN_BEFORE_INIT,
    &pod::startup::INITIALIZED_MISMATCH,
    &pod::records::MULTIPLE_STATES,
    &pod::records::UNDECLARED_OR_DUPLICATE,
    &pod::records::READY_BUT_NOT_RUNNING,
    &pod::records::TIMES_IMPOSSIBLE,
    &pod::fields::STALE_REASON,
    &pod::fields::CONDITION_STALE_REASON,
    &pod::fields::IP_MISMATCH,
    &pod::history::LEFT_TERMINAL_PHASE,
    &pod::history::REVIVED,
    &pod::history::EXIT_CODE_REWRITTEN,
    &pod::history::RESTART_COUNT_DECREASED,
    &pod::history::STATUS_VANISHED,
    &pod::history::START_TIME_CHANGED,
    &pod::history::QOS_CLASS_CHANGED,
    &pod::display::SHOWN_COMPLETED,
    &pod::display::COMPLETED_BLOCKS_READINESS,
    &pod::display::FAILED_BUT_SHOWN_INITIALIZING,
    &pod::display::SHOWN_READY,
    &pod::display::SHOWN_INITIALIZING,
    &pod::outcome::SUCCEEDED_BUT_WAS_KILLED,
    &pod::outcome::SUCCEEDED_WITH_FAILURE_REASON,
    &deployment::AVAILABLE_MISMATCH,
    &deployment::REASON_MISMATCH,
    &deployment::COMPLETE_PREMATURE,
    &deployment::PAUSE_MISMATCH,
    &deployment::AVAILABLE_WITH_NO_PODS,
    &deployment::DEADLINE_STALE,
    &stateful_set::CREATED_NOT_READY,
    &stateful_set::REVISION_MISSING,
    &stateful_set::REVISION_COUNTS,
    &stateful_set::PROMOTION_MISSED,
    &stateful_set::PROMOTION_PREMATURE,
    &job::verdict::SUCCESS_UNEARNED,
    &job::verdict::FAILURE_REASON_UNSUPPORTED,
    &job::verdict::SUSPENDED_WITHOUT_REQUEST,
    &job::lifecycle::FINISHED_WITH_LIVE_PODS,
    &job::lifecycle::TIMES_INVALID,
    &job::lifecycle::CHANGED_AFTER_FINISH,
    &job::counts::READY_EXCEEDS_ACTIVE,
    &job::counts::COUNTER_DECREASED,
    &job::counts::INDEXES_INVALID,
    &job::counts::INDEX_COUNT_MISMATCH,
    &cron_job::ACTIVE_DUPLICATE,
    &cron_job::CONCURRENCY_EXCEEDED,
    &cron_job::TIME_REGRESSED,
    &leader_worker_set::AVAILABLE_MISMATCH,
    &leader_worker_set::COUNTER_ORDER,
    &counters::NEGATIVE,
    &counters::ORDER,
    &counters::AVAILABLE_DIFFERS_FROM_READY,
    &counters::DAEMON_SET_UNAVAILABLE_SUM,
    &counters::COLLISION_COUNT_DECREASED,
    &conditions::DUPLICATE_TYPE,
    &conditions::STATUS_INVALID,
    &conditions::EXCLUSIVE,
    &conditions::TERMINAL_REVERTED,
    &conditions::READY_WHILE_STALLED,
    &generation::AHEAD,
    &generation::REGRESSED,
    &generation::CONDITION_STALE,
    &claims::UNSUPPORTED,
    &related::counts::OVERSTATED,
    &related::counts::UNDERSTATED,
    &related::counts::GROUPS_OVERSTATED,
    &related::counts::GROUPS_UNDERSTATED,
    &related::jobs::ACTIVE_JOB_GONE,
    &related::jobs::SUCCESS_UNRECORDED,
    &related::nodes::READY_STUCK_FALSE,
    &related::nodes::READY_ON_LOST_NODE,
    &related::custom::READY_OVER_UNREADY,
];

/// Every rule, grouped by subject.
pub fn rules() -> &'static [&'static Rule] {
    CATALOGUE
}

/// The rule with this id, or an error that names the nearest.
pub(crate) fn find(id: &str) -> Result<&'static Rule, String> {
    CATALOGUE.iter().copied().find(|rule| rule.id == id).ok_or_else(|| {
        let closest = nearest(id, CATALOGUE.iter().map(|rule| rule.id)).unwrap_or_default();
        format!("unknown rule `{id}`; the nearest is `{closest}`")
    })
}
