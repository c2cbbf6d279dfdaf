//! What an assessment means for someone who waits. No clock and no I/O.

use crate::derive::pod::crashes::SEVERAL_RESTARTS;
use crate::derive::reason::Reason;
use crate::derive::tree::assessment::{Assessment, Cause, DependentRole};
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::Relation;
use crate::model::state::State;
use crate::snapshot::Id;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Decision {
    Pass,
    Wait,
    /// It fails once this object has had this fault for long enough.
    FailAfterGrace(Fault, Id),
    Fail,
}

/// What may heal, but seldom does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fault {
    Image,
    Start,
    CrashLoop,
    /// The rollout's own deadline has passed.
    Deadline,
    /// A status says that it has failed, and nothing says that this is final.
    Stalled,
    /// Pods cannot be created beyond this many. A rollout that a quota only slows down keeps changing the number.
    Refused {
        created: i32,
    },
    /// A volume's Secret or ConfigMap is missing.
    Mount,
    /// A claim, or its class, is missing.
    Storage,
    /// A container has ended for good while others run. The pod may yet succeed.
    NeverReady,
}

/// What the user chose.
#[derive(Clone, Copy, Default)]
pub(crate) struct Policy {
    pub allows_suspended: bool,
    pub allows_unknown: bool,
    pub waits_for_terminating: bool,
    /// Whether strong evidence must stand for a while too.
    pub doubts_everything: bool,
}

/// Whether an object's status is expected to name a state, which decides what `Unknown` means.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum StatusExpectation {
    /// Its controller always reports one, and has yet to.
    #[default]
    Required,
    /// A custom resource that has a status or should have one, which may never name a state.
    Possible,
    /// Its kind has no state.
    None,
}

/// What counts beside the assessment.
#[derive(Clone, Copy, Default)]
pub(crate) struct WaitFacts {
    pub expectation: StatusExpectation,
    pub is_deleting: bool,
    /// A volume claim that binds once a pod uses it, and none does.
    pub is_unneeded_claim: bool,
    /// An autoscaler that works, and has no metrics of the new pods yet.
    pub awaits_first_metrics: bool,
    /// A container of it runs just now, in what has been a crash loop.
    pub is_between_crashes: bool,
    pub terminating_pods: usize,
}

pub(crate) fn decide(assessment: &Assessment, facts: WaitFacts, policy: Policy) -> Decision {
    // A pod that is deleted ends as Succeeded or Failed, by no merit of its own.
    if facts.is_deleting {
        return Decision::Wait;
    }
    let is_draining = policy.waits_for_terminating && facts.terminating_pods > 0;
    match assessment.state() {
        State::Ready | State::Succeeded if is_draining => Decision::Wait,
        State::Ready if facts.is_between_crashes => Decision::Wait,
        State::Ready | State::Succeeded => Decision::Pass,
        State::Suspended if policy.allows_suspended => Decision::Pass,
        State::Unknown if facts.expectation == StatusExpectation::None => Decision::Pass,
        State::Unknown if facts.expectation == StatusExpectation::Possible && policy.allows_unknown => Decision::Pass,
        State::Suspended | State::Unknown | State::Terminating => Decision::Wait,
        State::Failed if assessment.facts.is_final => Decision::Fail,
        State::Failed => {
            let is_deadline = assessment.derived.reason == Reason::ProgressDeadlineExceeded;
            let fault = if is_deadline { Fault::Deadline } else { Fault::Stalled };
            Decision::FailAfterGrace(fault, Id::of_subject(&assessment.object))
        }
        State::Progressing if facts.is_unneeded_claim || facts.awaits_first_metrics => Decision::Pass,
        State::NotReady if assessment.facts.is_rolled_out_regardless => Decision::Pass,
        State::Progressing | State::NotReady => by_cause(assessment, &assessment.as_cause(), facts),
    }
}

/// Only a live object of the present revision is held against its owners.
fn by_cause(assessment: &Assessment, cause: &Cause, facts: WaitFacts) -> Decision {
    let culprit = Id::of_subject(&cause.object);
    if cause.state != State::NotReady || cause.is_outdated {
        return Decision::Wait;
    }
    let lineage = lineage(assessment, cause);
    // A pod that is only selected or needed may be of a revision that is being replaced.
    let Some((deepest, owners)) = lineage.split_first().filter(|(deepest, _)| deepest.object == cause.object) else {
        return Decision::Wait;
    };
    // A spec that its controller has not seen yet may be the very fix.
    if owners.iter().any(|owner| owner.derived.reason.is_unobserved() || owner.state() == State::Suspended) {
        return Decision::Wait;
    }
    match cause.reason {
        // Pods that are going still count against a quota.
        Reason::CreateRefused if facts.terminating_pods == 0 => {
            let created = deepest.derived.replicas.as_ref().map_or(0, |replicas| replicas.created);
            Decision::FailAfterGrace(Fault::Refused { created }, culprit)
        }
        Reason::StorageMissing => Decision::FailAfterGrace(Fault::Storage, culprit),
        _ if !cause.object.is(Kind::Pod) => Decision::Wait,
        Reason::MountSourceMissing => Decision::FailAfterGrace(Fault::Mount, culprit),
        // Under a Job or a workflow, containers are meant to end one after another.
        Reason::NeverReadyAgain if owners.iter().all(|owner| keeps_pods_running(owner)) => {
            Decision::FailAfterGrace(Fault::NeverReady, culprit)
        }
        Reason::InvalidImageName if owners.iter().all(|owner| is_built_in(owner)) => Decision::Fail,
        // An operator may yet pass a corrected name on to its workload.
        Reason::InvalidImageName | Reason::ImageUnavailable | Reason::UnexplainedPullBackOff => {
            Decision::FailAfterGrace(Fault::Image, culprit)
        }
        Reason::CannotCreateContainer => Decision::FailAfterGrace(Fault::Start, culprit),
        Reason::CrashLoop | Reason::CannotRunContainer if is_hopeless_loop(deepest, owners) => {
            Decision::FailAfterGrace(Fault::CrashLoop, culprit)
        }
        _ => Decision::Wait,
    }
}

fn is_built_in(assessment: &Assessment) -> bool {
    ["v1", "apps/v1", "batch/v1"].contains(&assessment.object.api_version.as_str())
}

fn keeps_pods_running(owner: &Assessment) -> bool {
    matches!(owner.facts.role, DependentRole::Workload | DependentRole::Revision)
}

fn is_hopeless_loop(pod: &Assessment, owners: &[&Assessment]) -> bool {
    let has_restarted_often =
        pod.derived.containers.iter().any(|container| !container.ready && container.restarts >= SEVERAL_RESTARTS);
    let Some(owner) = owners.first() else { return has_restarted_often };
    let has_ready_sibling = owner.dependents.iter().any(|pod| pod.state() == State::Ready && !pod.facts.is_outdated);
    // A Job has a limit of its own for retries.
    has_restarted_often && !has_ready_sibling && !owner.object.is(Kind::Job)
}

/// The cause of `top`, and then each of its owners up to `top`. Each has its cause from one of its dependents.
fn lineage<'a>(top: &'a Assessment, cause: &Cause) -> Vec<&'a Assessment> {
    let leads_to_cause = |dependent: &&Assessment| {
        dependent.cause.as_ref().map_or(&dependent.object, |deeper| &deeper.object) == &cause.object
    };
    let next = |owner: &&'a Assessment| {
        let is_own = |linked: &&Assessment| {
            linked.relation() == Some(Relation::Manages) || linked.object.group_kind() == GroupKind::CLAIM
        };
        owner.dependents.iter().chain(owner.related.iter().filter(is_own)).find(leads_to_cause)
    };
    let mut lineage = Vec::from_iter(std::iter::successors(Some(top), next));
    lineage.reverse();
    lineage
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::derive::Derived;
    use crate::derive::pod::containers::{ContainerState, ContainerView};
    use crate::derive::tree::assessment::{Assessments, Facts};
    use crate::model::container::Role;
    use crate::model::subject::Subject;

    fn assessed(kind: &str, state: State, reason: Reason) -> Assessment {
        let api_version = match kind {
            "Widget" => "example.com/v1",
            "Pod" => "v1",
            "Job" => "batch/v1",
            _ => "apps/v1",
        }
        .to_owned();
        let (kind, name) = (kind.to_owned(), format!("{reason:?}"));
        let facts = Facts { is_final: ["Pod", "Job"].contains(&kind.as_str()), ..Facts::default() };
        let object = Subject { api_version, kind, namespace: None, name, uid: None, mirror_uid: None };
        Assessment { facts, ..Assessment::bare(object, Derived::new(state, "", "").because(reason)) }
    }

    fn stuck(reason: Reason) -> Assessment {
        assessed("Pod", State::NotReady, reason)
    }

    fn crashing(restarts: i32) -> Assessment {
        let mut pod = stuck(Reason::CrashLoop);
        let (name, status, message) = Default::default();
        let (role, state) = (Role::App, ContainerState::Restarting);
        let container = ContainerView {
            name,
            role,
            state,
            status,
            message,
            ready: false,
            restarts,
            exit_code: None,
            is_obstructed: false,
        };
        pod.derived.containers.push(container);
        pod
    }

    fn over(kind: &str, reason: Reason, dependents: Vec<Assessment>) -> Assessment {
        Assessment {
            cause: Some(dependents[0].as_cause()),
            dependents: Assessments::new(dependents),
            ..assessed(kind, State::NotReady, reason)
        }
    }

    fn word(assessment: &Assessment, facts: WaitFacts, policy: Policy) -> String {
        match decide(assessment, facts, policy) {
            Decision::FailAfterGrace(fault, _) => format!("{fault:?}"),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn only_what_is_final_fails_at_once() {
        let mut outdated = stuck(Reason::InvalidImageName);
        outdated.facts.is_outdated = true;
        let ready = || assessed("Pod", State::Ready, Reason::Other);
        let evicted = || assessed("Pod", State::Failed, Reason::Other);
        for (case, assessment, expected) in [
            ("a ready pod", ready(), "Pass"),
            ("a finished pod", assessed("Pod", State::Succeeded, Reason::Other), "Pass"),
            ("a failed pod", evicted(), "Fail"),
            ("a failed Job", assessed("Job", State::Failed, Reason::Other), "Fail"),
            ("a running Job", assessed("Job", State::Progressing, Reason::Other), "Wait"),
            ("a missed deadline", assessed("Deployment", State::Failed, Reason::ProgressDeadlineExceeded), "Deadline"),
            ("a stalled resource", assessed("Widget", State::Failed, Reason::Other), "Stalled"),
            ("a pause", assessed("Deployment", State::Suspended, Reason::Other), "Wait"),
            ("no room", stuck(Reason::Unschedulable), "Wait"),
            ("a missing image", stuck(Reason::ImageUnavailable), "Image"),
            ("a busy registry", stuck(Reason::Throttled), "Wait"),
            ("a missing ConfigMap", stuck(Reason::CannotCreateContainer), "Start"),
            ("a bad name", over("StatefulSet", Reason::Other, vec![stuck(Reason::InvalidImageName)]), "Fail"),
            ("under an operator", over("Widget", Reason::Other, vec![stuck(Reason::InvalidImageName)]), "Image"),
            (
                "under a new spec",
                over("StatefulSet", Reason::Unobserved, vec![stuck(Reason::InvalidImageName)]),
                "Wait",
            ),
            ("of an old revision", over("StatefulSet", Reason::Other, vec![outdated]), "Wait"),
            ("an evicted pod", over("StatefulSet", Reason::Other, vec![evicted()]), "Wait"),
            ("a resource in a pod's words", assessed("Widget", State::NotReady, Reason::InvalidImageName), "Wait"),
            ("a refusal", assessed("Job", State::NotReady, Reason::CreateRefused), "Refused { created: 0 }"),
            ("a missing Secret", over("Job", Reason::Other, vec![stuck(Reason::MountSourceMissing)]), "Mount"),
            ("a missing claim", stuck(Reason::StorageMissing), "Storage"),
            ("a pod that is half done", stuck(Reason::NeverReadyAgain), "NeverReady"),
            ("a Job's pod that is", over("Job", Reason::Other, vec![stuck(Reason::NeverReadyAgain)]), "Wait"),
            ("two crashes", crashing(2), "Wait"),
            ("three crashes", over("StatefulSet", Reason::Other, vec![crashing(3)]), "CrashLoop"),
            ("beside a ready pod", over("StatefulSet", Reason::Other, vec![crashing(9), ready()]), "Wait"),
            ("a Job that retries", over("Job", Reason::Other, vec![crashing(9)]), "Wait"),
        ] {
            assert_eq!(word(&assessment, WaitFacts::default(), Policy::default()), expected, "{case}");
        }
    }

    #[test]
    fn circumstances_and_flags_settle_the_rest() {
        let plain = WaitFacts::default();
        let all_flags =
            Policy { allows_suspended: true, allows_unknown: true, waits_for_terminating: true, ..Policy::default() };
        for (state, facts, without_flags, with_flags) in [
            (State::Suspended, plain, "Wait", "Pass"),
            (State::Unknown, plain, "Wait", "Wait"),
            (State::Unknown, WaitFacts { expectation: StatusExpectation::Possible, ..plain }, "Wait", "Pass"),
            (State::Unknown, WaitFacts { expectation: StatusExpectation::None, ..plain }, "Pass", "Pass"),
            (State::Ready, WaitFacts { terminating_pods: 1, ..plain }, "Pass", "Wait"),
            (State::Ready, WaitFacts { is_between_crashes: true, ..plain }, "Wait", "Wait"),
            (State::Failed, WaitFacts { is_deleting: true, ..plain }, "Wait", "Wait"),
            (State::Progressing, WaitFacts { is_unneeded_claim: true, ..plain }, "Pass", "Pass"),
        ] {
            let assessment = assessed("Pod", state, Reason::Other);
            assert_eq!(word(&assessment, facts, Policy::default()), without_flags, "{state}");
            assert_eq!(word(&assessment, facts, all_flags), with_flags, "{state}");
        }
    }
}
