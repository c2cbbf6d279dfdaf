//! The true state and status of a pod. Where several containers could be named, the choice never depends on order.

use super::cause::{blocked, ended, failure_word, obstacle, reason_for, restarting};
use super::conditions::{all_containers_ready, closed_gate, unready_container};
use super::exits::exits_without_run;
use super::phase::{admitted, against_success, failed_init};
use super::restart::{final_exit, is_restarting_all, restarts_after};
use super::shapes::{held_phase, is_outdated_mirror};
use super::since::looping_exit;
use crate::derive::Derived;
use crate::derive::reason::Reason;
use crate::model::container::{Container, Exit, Role};
use crate::model::pod::{CONTAINERS_READY, DISRUPTION_TARGET, Phase, Pod, READY, SANDBOX_READY, SCHEDULED};
use crate::model::state::State;

pub(crate) fn verdict(pod: &Pod) -> Derived {
    match pod.phase() {
        Phase::Succeeded => succeeded(pod),
        Phase::Failed => failed(pod),
        _ if pod.status.reason == "NodeLost" => Derived::new(State::Unknown, "NodeLost", "its node stopped reporting"),
        _ if pod.is_deleting() => Derived::terminating(),
        Phase::Pending | Phase::Running => live(pod),
        other => Derived::new(State::Unknown, "Unknown", format!("its phase is {other}")),
    }
}

fn first_by_name<'a>(containers: impl Iterator<Item = Container<'a>>) -> Option<Container<'a>> {
    containers.min_by_key(|container| &container.spec.name)
}

/// The app that failed first.
fn failed_app(pod: &Pod) -> Option<(Container<'_>, &Exit)> {
    let failures = pod.apps().filter_map(|app| Some((app, app.exit().filter(|exit| exit.exit_code != 0)?)));
    failures.min_by_key(|(app, exit)| (exit.is_made_up(), exit.finished_at, &app.spec.name))
}

fn apps_that_never_ran(pod: &Pod) -> impl Iterator<Item = Container<'_>> {
    exits_without_run(pod).into_iter().map(|(container, ..)| container).filter(|container| container.role == Role::App)
}

fn succeeded(pod: &Pod) -> Derived {
    let doubt = if let Some(app) = first_by_name(pod.apps().filter(Container::is_running)) {
        format!("{app} is running")
    } else if let Some((_, why)) = against_success(pod) {
        why
    } else if let Some(app) = first_by_name(apps_that_never_ran(pod)) {
        format!("{app} never ran")
    } else {
        return Derived::new(State::Succeeded, "Completed", "it ran to completion");
    };
    Derived::new(State::Unknown, "Inconsistent", format!("its phase is Succeeded, but {doubt}"))
}

fn failed(pod: &Pod) -> Derived {
    let status = &pod.status;
    let (word, message) = if !status.reason.is_empty() {
        let message = if status.message.is_empty() { "the status gives no detail" } else { status.message.trim_end() };
        (status.reason.as_str(), message.to_owned())
    } else if let Some((init, exit)) = failed_init(pod).filter(|(_, exit)| !exit.is_made_up()) {
        ("InitContainerFailed", format!("{init} {}", ended(pod, exit)))
    } else if let Some(disruption) = pod.conditions.if_true(DISRUPTION_TARGET).filter(|it| !it.reason.is_empty()) {
        let detail = if disruption.message.is_empty() { String::new() } else { format!(": {}", disruption.message) };
        (disruption.reason.as_str(), format!("it was stopped from outside{detail}"))
    } else if let Some((app, exit)) = failed_app(pod) {
        (failure_word(exit), format!("{app} {}", ended(pod, exit)))
    } else {
        ("Failed", "it was stopped from outside, and the status does not say why".to_owned())
    };
    Derived::new(State::Failed, word, message)
}

fn live(pod: &Pod) -> Derived {
    finished(pod)
        .or_else(|| unscheduled(pod))
        .or_else(|| obstructed(pod))
        .or_else(|| crashing(pod))
        .or_else(|| starting(pod))
        .unwrap_or_else(|| started(pod))
}

/// The outcome is settled, and the phase is yet to follow.
fn finished(pod: &Pod) -> Option<Derived> {
    let phase = match held_phase(pod) {
        Some(held) => held,
        None if is_restarting_all(pod) => return None,
        None => admitted(pod)?.likely,
    };
    match phase {
        Phase::Succeeded if !pod.required().any(|it| it.is_running()) && against_success(pod).is_none() => {
            Some(succeeded(pod))
        }
        Phase::Failed if pod.apps().any(|app| app.is_running()) => Some(Derived::new(
            State::NotReady,
            "Stopping",
            "it is bound to fail, but its containers have not stopped yet",
        )),
        Phase::Failed => Some(failed(pod)),
        _ => None,
    }
}

fn unscheduled(pod: &Pod) -> Option<Derived> {
    if !pod.spec.node_name.is_empty() || !pod.status.container_statuses.is_empty() || *pod.phase() != Phase::Pending {
        return None;
    }
    if let Some(gate) = pod.spec.scheduling_gates.first() {
        return Some(Derived::new(
            State::Suspended,
            "SchedulingGated",
            format!("scheduling gate {} holds it", gate.name),
        ));
    }
    // The reason SchedulingGated outlives the gates until a scheduler writes.
    let refusal = pod.conditions.if_false(SCHEDULED);
    let Some(refusal) = refusal.filter(|refusal| !matches!(refusal.reason.as_str(), "" | "SchedulingGated")) else {
        return Some(Derived::new(State::Progressing, "Pending", "it is waiting for a node").because(Reason::Starting));
    };
    let derived = if refusal.message.is_empty() {
        Derived::quoting(State::NotReady, refusal)
    } else {
        // What follows tells only why freeing claims or evicting other pods would not help either.
        let (reason, _) = refusal.message.split_once(" preemption: ").unwrap_or((&refusal.message, ""));
        let reason = reason.trim_end_matches(" no new claims to deallocate,");
        Derived::new(State::NotReady, refusal.reason.as_str(), format!("it cannot be scheduled: {reason}"))
    };
    Some(derived.because(if refusal.reason == "Unschedulable" { Reason::Unschedulable } else { Reason::Other }))
}

fn obstructed(pod: &Pod) -> Option<Derived> {
    let waiting = pod.containers().filter(|it| it.role != Role::Ephemeral).filter_map(|it| Some((it, it.waiting()?)));
    let stuck = waiting.filter(|(_, waiting)| obstacle(waiting).is_some());
    let (container, waiting) = stuck.min_by_key(|(it, _)| (it.role == Role::App, &it.spec.name))?;
    let message = format!("{container} {}", blocked(pod, container, waiting));
    Some(Derived::new(State::NotReady, &waiting.reason, message).because(reason_for(waiting)))
}

/// The moments of a crash loop in which no container says CrashLoopBackOff, and an init container's first failures.
fn crashing(pod: &Pod) -> Option<Derived> {
    if is_restarting_all(pod) {
        return None;
    }
    let retrying = |message| Some(Derived::new(State::NotReady, "Restarting", message).because(Reason::Restarting));
    let between_runs = pod.containers().filter(|it| it.terminated().is_some());
    let looping = between_runs.filter_map(|it| Some((it, looping_exit(pod, it)?)));
    if let Some((container, exit)) = looping.min_by_key(|(it, _)| (it.role == Role::App, &it.spec.name)) {
        let message = format!("{container} {}", restarting(pod, exit));
        return Some(Derived::new(State::NotReady, "CrashLoopBackOff", message).because(Reason::CrashLoop));
    }
    let init = pending_init(pod)?;
    if let Some(exit) = init.terminated().filter(|exit| !exit.is_made_up() && restarts_after(pod, init, exit)) {
        return retrying(format!("{init} {}", restarting(pod, exit)));
    }
    // Without a clock this attempt may as well be the one that works, so it is not called a back-off.
    let exit = looping_exit(pod, init)?;
    retrying(format!("{init} keeps failing and is being tried again; it last {}", ended(pod, exit)))
}

/// Init containers run in the order of the spec, so the first that is not through is the one to name.
fn pending_init(pod: &Pod) -> Option<Container<'_>> {
    if pod.apps().any(|app| app.is_running()) {
        return None;
    }
    pod.containers().find(|it| match it.role {
        Role::Init => !it.has_succeeded() && !it.is_unknown(),
        Role::Sidecar => *pod.phase() == Phase::Pending && it.status.is_some_and(|status| status.started != Some(true)),
        _ => false,
    })
}

fn starting(pod: &Pod) -> Option<Derived> {
    let progressing = |status: &str, message: String| {
        Some(Derived::new(State::Progressing, status, message).because(Reason::Starting))
    };
    if is_restarting_all(pod) {
        let message = "all of its containers are being restarted";
        return Some(Derived::new(State::Progressing, "Restarting", message).because(Reason::Restarting));
    }
    let is_unreported = pod.status.container_statuses.is_empty() && pod.status.init_container_statuses.is_empty();
    if is_unreported && *pod.phase() == Phase::Pending {
        return progressing("Pending", "its node has not reported on it yet".to_owned());
    }
    let lacks_sandbox = pod.conditions.if_false(SANDBOX_READY).is_some() && !pod.containers().any(|it| it.is_running());
    let detail = if lacks_sandbox { ": the pod's volumes or network are not set up" } else { "" };
    if let Some(init) = pending_init(pod) {
        return progressing("Initializing", format!("it is waiting for {init}{detail}"));
    }
    let fresh = first_by_name(pod.apps().filter(Container::is_fresh))?;
    progressing("ContainerCreating", format!("{fresh} has not started yet{detail}"))
}

fn started(pod: &Pod) -> Derived {
    let Some(why) = why_unready(pod) else {
        return Derived::new(State::Ready, "Running", "it is running and ready");
    };
    let is_between_runs = is_idle(pod) && pod.required().any(|container| container.exit().is_some());
    let (status, reason) = if is_between_runs {
        ("Restarting", Reason::Restarting)
    } else if pod.apps().any(|app| final_exit(pod, app).is_some()) {
        ("Running", Reason::NeverReadyAgain)
    } else {
        ("Running", Reason::Unready)
    };
    let traffic = if pod.conditions.is_true(READY) { "yet Ready is True" } else { "it receives no Service traffic" };
    Derived::new(State::NotReady, status, format!("{why}; {traffic}")).because(reason)
}

fn is_idle(pod: &Pod) -> bool {
    !pod.status.container_statuses.is_empty() && !pod.required().any(|it| it.is_running()) && !is_outdated_mirror(pod)
}

fn why_unready(pod: &Pod) -> Option<String> {
    let finished = pod.apps().filter_map(|app| Some((app, final_exit(pod, app)?)));
    if let Some((app, exit)) = finished.min_by_key(|(app, _)| &app.spec.name) {
        let end = if exit.exit_code == 0 { "is Completed".to_owned() } else { format!("{},", ended(pod, exit)) };
        return Some(format!("{app} {end} and is not restarted, so the pod will never be ready again"));
    }
    let down = pod.required().filter_map(|it| Some((it, it.exit()?)));
    if let Some((container, exit)) = down.min_by_key(|(it, _)| &it.spec.name) {
        return Some(format!("{container} {}", restarting(pod, exit)));
    }
    let wrongly_flagged = pod.required().filter(|it| it.is_ready() && !it.is_serving());
    if let Some(container) = unready_container(pod).or_else(|| first_by_name(wrongly_flagged)) {
        return Some(format!("{container} {}", unreadiness(container)));
    }
    if let Some(gate) = closed_gate(pod) {
        return Some(match pod.conditions.get(gate) {
            None => format!("nothing has set its readiness gate {gate}"),
            Some(condition) if condition.reason.is_empty() => format!("readiness gate {gate} is {}", condition.status),
            Some(condition) => format!("readiness gate {gate} is {} ({})", condition.status, condition.reason),
        });
    }
    if is_idle(pod) {
        return Some("no container is running".to_owned());
    }
    if !pod.conditions.is_true(READY) {
        return Some(format!(
            "its Ready condition is {}, though no container is unready",
            pod.conditions.status(READY)
        ));
    }
    // Ready containers outweigh a condition that was left False, and nothing else does.
    let denial = pod.conditions.get(CONTAINERS_READY).filter(|condition| !condition.is_true())?;
    let is_outweighed = denial.is_false() && all_containers_ready(pod);
    (!is_outweighed).then(|| format!("ContainersReady is {}", denial.status))
}

fn unreadiness(container: Container<'_>) -> &'static str {
    if container.is_unknown() {
        "has no state"
    } else if container.is_starting() && container.spec.startup_probe.is_some() {
        "is not ready: it has not passed its startup probe"
    } else if container.is_starting() {
        "is not ready: it has not started"
    } else if container.spec.readiness_probe.is_some() {
        "is not ready: it does not pass its readiness probe"
    } else {
        "is not ready"
    }
}
