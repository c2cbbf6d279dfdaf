//! How long a pod has been as it is.

use std::time::Duration;

use super::restart::restarts_after;
use crate::model::container::{Container, Exit, Role};
use crate::model::object::{Object, View};
use crate::model::pod::{Pod, READY};
use crate::model::time::Time;

/// The first pause of a back-off. Each one after is twice as long: `doBackOff` in pkg/kubelet/kuberuntime.
pub(super) const FIRST_PAUSE: Duration = Duration::from_secs(10);
/// After a run this long the kubelet forgets the back-off.
pub(super) const HEALTHY_RUN: Duration = Duration::from_secs(10 * 60);
/// By how much one run of a loop may outlast twice the run before.
const RUN_SLACK: Duration = Duration::from_secs(30);
/// The first restart comes at once, so one alone shows no loop.
const LOOP_RESTARTS: i32 = 2;

/// Since when the pod has been as ready or unready as it is. One that no node has reported on never was ready.
pub(crate) fn readiness_since(pod: &Object) -> Option<Time> {
    let header = pod.header();
    let flipped = header.conditions.get(READY).and_then(|ready| ready.last_transition_time).filter(Time::is_real);
    flipped.or_else(|| pod.status_changed()).map(|time| pod.by_server_clock(time)).or(header.meta.creation_timestamp)
}

/// A time by which the pod's present crash loop had begun. It holds through the seconds in which the container runs
/// and may be ready, until that run has clearly outlasted the one before.
///
/// The restart count never dates a loop, since those restarts may be weeks old.
pub(crate) fn crash_looping_since(object: &Object, now: Option<Time>) -> Option<Time> {
    let pod = Pod::of(object).filter(|pod| pod.phase().is_live() && !pod.is_deleting())?;
    let start = pod.containers().filter_map(|container| loop_start(object, pod, container, now)).min()?;
    Some(object.by_server_clock(start))
}

fn loop_start(object: &Object, pod: &Pod, container: Container<'_>, now: Option<Time>) -> Option<Time> {
    let exit = looping_exit(pod, container)?;
    let started = run_start(exit)?;
    if container.is_running() {
        let running_for = now?.since(object.by_server_clock(container.started_at()?));
        return (running_for <= longest_next_run(exit)?.min(HEALTHY_RUN)).then_some(started);
    }
    if let Some(pause) = announced_pause(container) {
        // The pauses before this one add up to at least as much, less the first.
        return Some(started.minus(pause.saturating_sub(FIRST_PAUSE)));
    }
    Some(short_last_run(container).and_then(run_start).unwrap_or(started))
}

/// How long the run after `exit` may last, and still be one more of the same loop.
pub(super) fn longest_next_run(exit: &Exit) -> Option<Duration> {
    Some(run_length(exit)? * 2 + RUN_SLACK)
}

/// The latest exit of a container that keeps exiting and being restarted. If it is running, that may be over.
pub(super) fn looping_exit<'a>(pod: &Pod, container: Container<'a>) -> Option<&'a Exit> {
    if container.status?.restart_count < LOOP_RESTARTS || container.role == Role::Ephemeral {
        return None;
    }
    let previous = short_last_run(container)?;
    let latest = container.terminated().unwrap_or(previous);
    (is_short(latest) && restarts_after(pod, container, latest)).then_some(latest)
}

fn short_last_run(container: Container<'_>) -> Option<&Exit> {
    container.status?.last_state.terminated.as_deref().filter(|exit| is_short(exit))
}

fn is_short(exit: &Exit) -> bool {
    run_length(exit).is_some_and(|length| length < HEALTHY_RUN)
}

/// A container that failed to start has only an end.
pub(super) fn run_start(exit: &Exit) -> Option<Time> {
    exit.started_at.filter(Time::is_real).or(exit.finished_at).filter(Time::is_real)
}

pub(super) fn run_length(exit: &Exit) -> Option<Duration> {
    Some(exit.finished_at?.since(run_start(exit)?))
}

/// The pause in `back-off 2m40s restarting failed container=...`.
fn announced_pause(container: Container<'_>) -> Option<Duration> {
    let message = container.waiting()?.message.as_deref()?;
    let (pause, _) = message.strip_prefix("back-off ")?.split_once(" restarting failed container")?;
    pause.parse::<jiff::SignedDuration>().ok()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn at(clock: &str) -> String {
        format!("2025-06-10T{clock}Z")
    }

    fn run(from: &str, to: &str) -> Value {
        json!({"terminated": {"exitCode": 1, "startedAt": at(from), "finishedAt": at(to)}})
    }

    fn looping_since(state: &Value, last_state: &Value, restarts: i32, now: &str) -> Option<String> {
        let status = json!({"name": "db", "state": state, "lastState": last_state, "restartCount": restarts});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "db"}]},
            "status": {"phase": "Running", "containerStatuses": [status]}});
        let pod = Object::from_resource(&pod).unwrap();
        crash_looping_since(&pod, at(now).parse().ok()).map(|time| time.to_string())
    }

    #[test]
    fn a_loop_is_dated_in_each_of_its_moments() {
        let last = run("11:50:00", "11:50:05");
        let waiting = json!({"waiting": {"message": "back-off 2m40s restarting failed container=db pod=db-0"}});
        let running = json!({"running": {"startedAt": at("11:55:05")}});
        assert_eq!(looping_since(&waiting, &last, 5, "11:51:00"), Some(at("11:47:30")));
        assert_eq!(looping_since(&running, &last, 6, "11:55:08"), Some(at("11:50:00")));
        assert_eq!(looping_since(&run("11:55:05", "11:55:10"), &last, 6, "11:55:11"), Some(at("11:50:00")));
    }

    #[test]
    fn a_recovery_a_first_restart_and_a_rare_crash_are_no_loop() {
        let running = json!({"running": {"startedAt": at("11:55:05")}});
        assert_eq!(looping_since(&running, &run("11:50:00", "11:50:05"), 16, "11:56:00"), None);
        assert_eq!(looping_since(&running, &run("11:55:00", "11:55:04"), 1, "11:55:08"), None);
        assert_eq!(looping_since(&running, &run("09:00:00", "11:55:04"), 16, "11:55:08"), None);
        assert_eq!(looping_since(&run("09:01:00", "11:55:00"), &run("09:00:00", "09:00:05"), 16, "11:55:08"), None);
    }
}
