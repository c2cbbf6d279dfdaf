//! The phases that a pod's containers admit. Follows `getPhase` in pkg/kubelet/kubelet_pods.go.
//!
//! The kubelet also knows whether the pod is being torn down and which sandbox a container ran in. The object does
//! not record either, so the answer is a set.

use super::restart::{final_exit, restarts_after};
use super::shapes::is_outdated_mirror;
use crate::model::container::{Container, Exit, Role};
use crate::model::pod::{Phase, Pod};

pub(crate) struct Admitted<'a> {
    /// The phase on an undisturbed node.
    pub likely: Phase,
    /// Others that a correct kubelet can arrive at.
    also: Vec<Phase>,
    pub evidence: Evidence<'a>,
}

/// Why a phase is the likely one. Every write needs it, and only a finding puts it into words.
#[derive(derive_more::Display)]
pub(crate) enum Evidence<'a> {
    #[display("{_0} {_1} and is not retried")]
    InitFailed(Container<'a>, &'a Exit),
    #[display("{_0} has never started")]
    NeverStarted(Container<'a>),
    #[display("every container has started, and {_0} is running")]
    Running(Container<'a>),
    #[display("{_0} {_1} and restarts")]
    Restarting(Container<'a>, &'a Exit),
    #[display("{_0} {_1} and nothing runs or restarts")]
    Failed(Container<'a>, &'a Exit),
    #[display("every container exited 0 and none restarts")]
    AllSucceeded,
}

impl Admitted<'_> {
    pub fn contains(&self, phase: &Phase) -> bool {
        self.likely == *phase || self.also.contains(phase)
    }
}

/// `None` when the containers do not say: an app has no state, or the spec is not the one that they ran under.
pub(crate) fn admitted(pod: &Pod) -> Option<Admitted<'_>> {
    if is_outdated_mirror(pod) {
        return None;
    }
    let only = |likely, evidence| Some(Admitted { likely, also: Vec::new(), evidence });
    if let Some((init, exit)) = failed_init(pod) {
        return only(Phase::Failed, Evidence::InitFailed(init, exit));
    }
    if pod.spec.containers.is_empty() || pod.apps().any(|app| app.is_unknown()) {
        return None;
    }
    if let Some(fresh) = pod.apps().find(Container::is_fresh) {
        return only(Phase::Pending, Evidence::NeverStarted(fresh));
    }
    let mut admitted = once_started(pod);
    if may_be_initializing_again(pod) {
        admitted.also.push(Phase::Pending);
    }
    Some(admitted)
}

/// The init container whose failure ends the pod.
pub(crate) fn failed_init(pod: &Pod) -> Option<(Container<'_>, &Exit)> {
    // An exit that the kubelet made up for a lost record says nothing once the apps are known to have run.
    let apps_ran = pod.apps().any(|app| app.started_at().is_some());
    let mut exits = pod.with_role(Role::Init).filter_map(|init| Some((init, final_exit(pod, init)?)));
    exits.find(|(_, exit)| exit.exit_code != 0 && !(apps_ran && exit.is_made_up()))
}

/// What rules out Succeeded, other than a running container, with the phase that it implies instead.
pub(crate) fn against_success(pod: &Pod) -> Option<(Phase, String)> {
    let exits = pod.apps().filter(|app| !app.has_succeeded()).filter_map(|app| Some((app, app.exit()?)));
    let real = failed_init(pod).into_iter().chain(exits).filter(|(_, exit)| !exit.is_made_up());
    Some(match real.min_by_key(|(it, _)| (it.role == Role::App, &it.spec.name)) {
        Some((container, exit)) if container.terminated().is_some() => (Phase::Failed, format!("{container} {exit}")),
        Some((container, _)) => (Phase::Running, format!("{container} is waiting to run again")),
        None => {
            let fresh = pod.apps().filter(Container::is_fresh).min_by_key(|app| &app.spec.name)?;
            (Phase::Pending, format!("{fresh} has never started"))
        }
    })
}

/// The phase when every app is running or has run.
fn once_started(pod: &Pod) -> Admitted<'_> {
    if let Some(live) = pod.apps().chain(pod.with_role(Role::Sidecar)).find(Container::is_running) {
        return Admitted { likely: Phase::Running, also: Vec::new(), evidence: Evidence::Running(live) };
    }
    let exits = || pod.apps().filter_map(|app| Some((app, app.exit()?)));
    let failure = exits().find(|(app, _)| !app.has_succeeded());
    let outcome = if failure.is_some() { Phase::Failed } else { Phase::Succeeded };
    if let Some((app, exit)) = exits().find(|(app, exit)| restarts_after(pod, *app, exit)) {
        // Once the pod is torn down nothing restarts, whatever the policy.
        return Admitted { likely: Phase::Running, also: vec![outcome], evidence: Evidence::Restarting(app, exit) };
    }
    let evidence = match failure {
        Some((app, exit)) => Evidence::Failed(app, exit),
        None => Evidence::AllSucceeded,
    };
    Admitted { likely: outcome, also: Vec::new(), evidence }
}

/// After a reboot or a lost sandbox the init containers run again, while the apps still show their old exits.
fn may_be_initializing_again(pod: &Pod) -> bool {
    let app_runs = pod.apps().any(|app| app.is_running());
    let statuses = pod.apps().filter_map(|app| app.status);
    let last_app_start = statuses.flat_map(|it| [it.state.started_at(), it.last_state.started_at()]).max().flatten();
    // A running sidecar is in the present sandbox, so an app that started after it is too.
    let sidecar_starts = || pod.with_role(Role::Sidecar).filter(Container::is_running).map(|it| it.started_at());
    let app_followed_sidecar = sidecar_starts().any(|start| start.is_some() && start <= last_app_start);

    pod.with_role(Role::Init).any(|init| !init.has_succeeded())
        || pod.with_role(Role::Sidecar).any(|sidecar| sidecar.is_fresh() || sidecar.is_unknown())
        || (sidecar_starts().next().is_some() && !app_runs && !app_followed_sidecar)
}
