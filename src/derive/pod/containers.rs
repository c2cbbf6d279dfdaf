//! What is true of each container.

use serde::Serialize;

use super::cause::{blocked, ended, failure_word, obstacle, restarting};
use super::phase::failed_init;
use super::restart::restarts_after;
use crate::model::container::{Container, Role};
use crate::model::pod::Pod;
use crate::model::state::State;

/// Where a container stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum ContainerState {
    /// It has not started yet.
    Waiting,
    /// It is running, ready or not.
    Running,
    /// It has exited and will be started again.
    Restarting,
    /// It exited 0 and stays so.
    Succeeded,
    /// It exited with another code and stays so.
    Failed,
    /// A sidecar that was stopped because its pod finished. Its exit code does not matter.
    Stopped,
    /// It never started, and its pod has finished.
    WillNeverRun,
    /// The status does not say.
    Unknown,
}

/// What is true of one container.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ContainerView {
    /// Its name in the spec.
    pub name: String,
    /// What it is for.
    pub role: Role,
    /// The verdict for programs.
    pub state: ContainerState,
    /// The one word that people ought to be shown, such as `OOMKilled` or `WillNeverRun`.
    pub status: String,
    /// A sentence on why.
    pub message: String,
    /// Whether it is running and passes its readiness checks.
    pub ready: bool,
    /// How often it has been restarted.
    pub restarts: i32,
    /// How it last ended, unless it is running again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// Whether it waits for something other than an ordinary step on the way to running.
    #[serde(skip)]
    pub(crate) is_obstructed: bool,
}

pub(super) fn views(pod: &Pod, pod_state: State) -> Vec<ContainerView> {
    let ending = ending(pod, pod_state);
    let view = |container: Container<'_>| {
        let (state, status, message) = describe(pod, container, ending.as_deref());
        ContainerView {
            name: container.spec.name.to_string(),
            role: container.role,
            state,
            status: status.to_owned(),
            message,
            ready: state == ContainerState::Running && container.is_serving(),
            restarts: container.status.map_or(0, |status| status.restart_count),
            exit_code: container.exit().map(|exit| exit.exit_code),
            is_obstructed: state == ContainerState::Waiting && container.waiting().and_then(obstacle).is_some(),
        }
    };
    pod.containers().map(view).collect()
}

/// Why nothing more will run, if that is so.
fn ending(pod: &Pod, pod_state: State) -> Option<String> {
    if !matches!(pod_state, State::Succeeded | State::Failed) {
        return None;
    }
    Some(failed_init(pod).map_or("the pod has finished".to_owned(), |(init, _)| format!("{init} failed")))
}

fn describe<'a>(pod: &Pod, container: Container<'a>, ending: Option<&str>) -> (ContainerState, &'a str, String) {
    if container.is_running() {
        if ending.is_some() && pod.phase().is_terminal() {
            let message = "last reported running, in a pod that has finished";
            return (ContainerState::Unknown, "Unknown", message.to_owned());
        }
        let message = match container.role {
            Role::App | Role::Sidecar if container.is_serving() => "running and ready",
            Role::App | Role::Sidecar => "running, not ready",
            _ => "running",
        };
        return (ContainerState::Running, "Running", message.to_owned());
    }
    let obstruction =
        container.waiting().and_then(|waiting| Some((obstacle(waiting)?, blocked(pod, container, waiting))));
    match (container.exit(), ending) {
        (Some(exit), None) if !pod.is_deleting() && restarts_after(pod, container, exit) => {
            let (status, message) = obstruction.unwrap_or_else(|| ("Restarting", restarting(pod, exit)));
            (ContainerState::Restarting, status, message)
        }
        (Some(exit), _) if container.role == Role::Sidecar => {
            (ContainerState::Stopped, "Stopped", format!("{exit}, which does not affect the pod's outcome"))
        }
        (Some(exit), _) if exit.exit_code == 0 => (ContainerState::Succeeded, "Completed", exit.to_string()),
        (Some(exit), _) => (ContainerState::Failed, failure_word(exit), ended(pod, exit)),
        (None, Some(ending)) => (ContainerState::WillNeverRun, "WillNeverRun", format!("will never run: {ending}")),
        (None, None) if container.is_unknown() && !pod.status.container_statuses.is_empty() => {
            (ContainerState::Unknown, "Unknown", "has no status".to_owned())
        }
        (None, None) => {
            let (status, message) = obstruction.unwrap_or_else(|| ("Waiting", "has not started yet".to_owned()));
            (ContainerState::Waiting, status, message)
        }
    }
}
