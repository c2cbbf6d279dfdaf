//! The row that `kubectl get pods` prints, quirks included. Follows `printPod` in
//! pkg/printers/internalversion/printers.go.

use std::collections::HashSet;

use serde::Serialize;

use crate::model::container::{ContainerStatus, Exit};
use crate::model::object::{Object, View};
use crate::model::pod::{INITIALIZED, Pod, READY, SCHEDULED};
use crate::model::version::KubeVersion;

/// From here on, a finished pod that is being deleted keeps its label.
const KEEPS_FINAL_LABEL: KubeVersion = KubeVersion::v1(31);
/// From here on, a failed app outranks one that completed.
const PREFERS_FAILURE: KubeVersion = KubeVersion::v1(35);

/// The columns that `kubectl get pods` prints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shown {
    /// READY, such as `1/2`.
    pub ready: String,
    /// STATUS, such as `Init:Error`.
    pub status: String,
    /// RESTARTS, without the age that kubectl appends.
    pub restarts: i64,
}

/// The row that an API server of `version` prints for a pod; `None` for any other kind.
///
/// The server renders the row, so kubectl's own version does not matter.
pub fn shown(object: &Object, version: KubeVersion) -> Option<Shown> {
    Pod::of(object).map(|pod| row(pod, version))
}

pub(crate) fn row(pod: &Pod, version: KubeVersion) -> Shown {
    let sidecars: HashSet<_> =
        pod.spec.init_containers.iter().filter(|it| it.is_sidecar()).map(|it| it.name.as_str()).collect();
    let inits = read_inits(pod, &sidecars);
    let reads_apps = inits.label.is_none() || pod.conditions.is_true(INITIALIZED);
    let mut status = inits.label.unwrap_or_else(|| pod_label(pod));
    let (mut ready, mut restarts) = (inits.ready_sidecars, inits.restarts);
    if reads_apps {
        let apps = &pod.status.container_statuses;
        let serving =
            apps.iter().filter(|it| app_label(it).is_none() && it.ready && it.state.running.is_some()).count();
        ready += serving;
        restarts = inits.sidecar_restarts + apps.iter().map(|it| i64::from(it.restart_count)).sum::<i64>();
        status = apps.iter().find_map(app_label).unwrap_or(status);
        if status == "Completed" {
            status = instead_of_completed(pod, serving > 0, version).unwrap_or(status);
        }
    }
    if pod.is_deleting() && pod.status.reason == "NodeLost" {
        status = "Unknown".to_owned();
    } else if pod.is_deleting() && (version < KEEPS_FINAL_LABEL || !pod.phase().is_terminal()) {
        status = "Terminating".to_owned();
    }
    Shown { ready: format!("{ready}/{}", pod.required().count()), status, restarts }
}

fn pod_label(pod: &Pod) -> String {
    let gated = pod.conditions.iter().any(|it| it.name == SCHEDULED && it.reason == "SchedulingGated");
    match pod.status.reason.as_str() {
        _ if gated => "SchedulingGated",
        "" => pod.phase().as_str(),
        reason => reason,
    }
    .to_owned()
}

/// What the printer gathers from the init containers, up to the first that is not through.
#[derive(Default)]
struct Inits {
    label: Option<String>,
    ready_sidecars: usize,
    restarts: i64,
    sidecar_restarts: i64,
}

fn read_inits(pod: &Pod, sidecars: &HashSet<&str>) -> Inits {
    let mut inits = Inits::default();
    for (index, status) in pod.status.init_container_statuses.iter().enumerate() {
        let is_sidecar = sidecars.contains(status.name.as_str());
        inits.restarts += i64::from(status.restart_count);
        if is_sidecar {
            inits.sidecar_restarts += i64::from(status.restart_count);
        }
        let exit = status.state.terminated.as_deref();
        if exit.is_some_and(|exit| exit.exit_code == 0) {
            continue;
        }
        if is_sidecar && status.started == Some(true) {
            inits.ready_sidecars += usize::from(status.ready);
            continue;
        }
        let waiting = || waiting_reason(status).filter(|reason| *reason != "PodInitializing").map(str::to_owned);
        let progress = || format!("{index}/{}", pod.spec.init_containers.len());
        inits.label = Some(format!("Init:{}", exit.map(exit_label).or_else(waiting).unwrap_or_else(progress)));
        break;
    }
    inits
}

fn instead_of_completed(pod: &Pod, one_serves: bool, version: KubeVersion) -> Option<String> {
    if one_serves && pod.conditions.iter().any(|it| it.name == READY && it.is_true()) {
        return Some("Running".to_owned());
    }
    let exits = pod.status.container_statuses.iter().filter(|it| waiting_reason(it).is_none());
    let failure = exits.filter_map(|it| it.state.terminated.as_deref()).find(|exit| exit.exit_code != 0);
    failure.filter(|_| version >= PREFERS_FAILURE).map(exit_label).or_else(|| one_serves.then(|| "NotReady".to_owned()))
}

fn app_label(status: &ContainerStatus) -> Option<String> {
    waiting_reason(status).map(str::to_owned).or_else(|| status.state.terminated.as_deref().map(exit_label))
}

fn waiting_reason(status: &ContainerStatus) -> Option<&str> {
    status.state.waiting.as_ref().map(|waiting| waiting.reason.as_str()).filter(|reason| !reason.is_empty())
}

fn exit_label(exit: &Exit) -> String {
    match exit {
        Exit { reason, .. } if !reason.is_empty() => reason.clone(),
        Exit { signal: 0, exit_code, .. } => format!("ExitCode:{exit_code}"),
        Exit { signal, .. } => format!("Signal:{signal}"),
    }
}
