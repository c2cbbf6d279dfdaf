//! Containers that keep dying, whether or not they are up just now.

use std::time::Duration;

use super::since::{FIRST_PAUSE, HEALTHY_RUN, longest_next_run, run_length, run_start};
use crate::model::container::{Container, Exit};
use crate::model::object::{Object, View};
use crate::model::pod::Pod;
use crate::model::time::Time;
use crate::text::duration;

/// A program that waits for its database often crashes twice.
pub(crate) const SEVERAL_RESTARTS: i32 = 3;
/// The kubelet's longest back-off.
const LONGEST_PAUSE: Duration = Duration::from_secs(5 * 60);
/// A container that lasts longer than this between two crashes does its work.
const LONGEST_RUN: Duration = Duration::from_secs(60 * 60);

pub(crate) struct Crashes {
    /// A time by which they had begun.
    pub since: Time,
    /// The sentence on them, if the container is up.
    pub while_up: Option<String>,
}

/// The oldest crashes among the containers of a pod.
pub(crate) fn of(object: &Object, now: Time) -> Option<Crashes> {
    let pod = Pod::of(object).filter(|pod| pod.phase().is_live() && !pod.is_deleting())?;
    pod.required().filter_map(|container| of_container(object, pod, container, now)).min_by_key(|crashes| crashes.since)
}

fn of_container(object: &Object, pod: &Pod, container: Container<'_>, now: Time) -> Option<Crashes> {
    let status = container.status.filter(|status| status.restart_count >= SEVERAL_RESTARTS)?;
    let exit = container.terminated().or(status.last_state.terminated.as_deref())?;
    let run = run_length(exit)?;
    // A reboot of the node ends every container for an unknown reason.
    if exit.is_made_up() || exit.reason == "Unknown" || run > LONGEST_RUN {
        return None;
    }
    let lifelong_since = pod.status.start_time.filter(|start| fill_life(exit, status.restart_count, *start));
    // The restarts before one long run may be weeks old.
    let since = lifelong_since.or(run_start(exit).filter(|_| run < HEALTHY_RUN))?;
    let mut crashes = Crashes { since: object.by_server_clock(since), while_up: None };
    if container.is_running() {
        let running_for = now.since(object.by_server_clock(container.started_at()?));
        if running_for > longest_next_run(exit)? {
            return None;
        }
        let (restarts, run) = (status.restart_count, duration::display(run));
        crashes.while_up =
            Some(format!("{container} is up, but has restarted {restarts} times; it last {exit} after {run}"));
    }
    Some(crashes)
}

/// Whether `restarts` runs like the one that ended in `exit`, with the kubelet's pauses, take up most of the time since
/// `start`. The container has then been crashing all along.
fn fill_life(exit: &Exit, restarts: i32, start: Time) -> bool {
    let (Some(run), Some(end)) = (run_length(exit), exit.finished_at) else { return false };
    let restarts = restarts.unsigned_abs();
    let pauses = if run < HEALTHY_RUN { back_off_before(restarts) } else { Duration::ZERO };
    run.saturating_mul(restarts).saturating_add(pauses) >= end.since(start) * 2 / 3
}

/// All pauses before this many restarts. The first comes at once, and the pauses then double up to the longest.
fn back_off_before(restarts: u32) -> Duration {
    const DOUBLINGS: u32 = 5;
    let pauses = restarts.saturating_sub(1);
    let growing: Duration = (0..pauses.min(DOUBLINGS)).map(|index| FIRST_PAUSE * 2_u32.pow(index)).sum();
    growing + LONGEST_PAUSE * pauses.saturating_sub(DOUBLINGS)
}
