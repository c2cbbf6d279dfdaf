//! A custom resource, given what is under it.

use super::assessment::{Assessment, Cause, Duty};
use super::pools::{self, Pool};
use super::{Scene, overrule, overrule_state};
use crate::derive::custom::conflicts;
use crate::derive::custom::reading::Reading;
use crate::derive::custom::signal::Role;
use crate::derive::reason::Reason;
use crate::model::kind::Kind;
use crate::model::state::State;
use crate::snapshot::{Dependents, Id};

/// The kinds that could hold an operator's pods.
const WORKLOAD_KINDS: [Kind; 6] =
    [Kind::Pod, Kind::Deployment, Kind::ReplicaSet, Kind::StatefulSet, Kind::DaemonSet, Kind::Job];

pub(super) fn assess(
    assessment: &mut Assessment,
    reading: &Reading<'_>,
    dependents: &Dependents<'_>,
    scene: Scene<'_>,
) {
    assessment.since = reading.deciding().and_then(|signal| signal.since).or(assessment.since);
    let children = std::mem::take(&mut assessment.dependents);
    let pools = if reading.needs_dependents() { pools::of(reading, &children) } else { Vec::new() };
    weigh(assessment, reading, &pools, &children);
    if assessment.state() == State::Ready && has_lost_its_workloads(reading, dependents) {
        overrule(assessment, State::NotReady, "its status says that it is ready, but it has no pods".to_owned(), None);
    }
    if assessment.state() == State::Ready {
        check_clock(assessment, reading, scene);
    }
    let runs_pods = reading.has_pod_template() || reading.counts.serving().is_some_and(|count| count.value > 0);
    let is_unseen = runs_pods && children.is_empty() && !dependents.is_complete(Kind::Pod) && !assessment.has_ended();
    assessment.dependents_out_of_sight =
        is_unseen || dependents.has_unknown() || children.iter().any(|it| it.dependents_out_of_sight);

    let with_pods = || pools.iter().flat_map(|pool| &pool.members);
    let facts = &mut assessment.facts;
    (facts.ready, facts.wanted) =
        (with_pods().map(|it| it.facts.ready).sum(), with_pods().map(|it| it.facts.wanted).sum());
    facts.short_since = assessment.since;
    facts.is_final = reading.outcome().is_some();
    facts.is_degraded = reading.with_role(Role::Aspect).any(|signal| !signal.meaning.is_good());
    facts.duty = match assessment.derived.state {
        State::Unknown => Duty::None,
        _ if reading.runs_to_completion => Duty::Task,
        // A claim, a Service or an autoscaler can rightly wait for ever.
        _ if !reading.custom.group().contains('.') => Duty::None,
        _ => Duty::Resource,
    };
    assessment.dependents = children;
}

fn weigh(assessment: &mut Assessment, reading: &Reading<'_>, pools: &[Pool<'_>], children: &[Assessment]) {
    let short = || pools.iter().filter(|pool| pool.is_short());
    let shortfall = Cause::among(short().flat_map(Pool::unwell));
    let workloads = pools.iter().filter(|pool| pool.duty == Duty::Workload).flat_map(Pool::unwell);
    let unsettled = Cause::among(workloads);
    let is_done_with_setup = assessment.claimed == State::Succeeded && !reading.runs_to_completion;
    match assessment.claimed {
        State::Suspended | State::Terminating => {}
        State::Succeeded if !is_done_with_setup => {
            let jobs = if reading.needs_dependents() { pools::unsuccessful_jobs(children) } else { Vec::new() };
            if !jobs.is_empty() {
                let state = if jobs.iter().all(|job| job.has_ended()) { State::Failed } else { State::Progressing };
                overrule(
                    assessment,
                    state,
                    "its status says that it succeeded, but no Job of it has".to_owned(),
                    Cause::among(jobs),
                );
            }
        }
        State::Ready | State::Succeeded | State::Unknown => {
            let claim = if assessment.claimed == State::Unknown {
                "its status does not say, and"
            } else {
                "its status says that it is ready, but"
            };
            if let Some(pool) = short().next() {
                overrule(assessment, State::NotReady, format!("{claim} {}", shortage(pool)), shortfall);
            } else if let Some(cause) = unsettled {
                let state = if cause.is_obstacle() { State::NotReady } else { State::Progressing };
                overrule(assessment, state, format!("{claim} a workload of it is not rolled out"), Some(cause));
            } else if assessment.claimed == State::Unknown && !pools.is_empty() {
                overrule(assessment, State::Ready, format!("{claim} everything that it runs is ready"), None);
            }
        }
        _ => {
            let is_to_blame = |task: &&Assessment| !task.is_well() && task.as_cause().is_obstacle();
            let cause = shortfall
                .or(unsettled)
                .or_else(|| Cause::among(pools::tasks(children).into_iter().filter(is_to_blame)));
            let is_obstructed = !reading.runs_to_completion
                && short().next().is_some()
                && cause.as_ref().is_some_and(Cause::is_obstacle);
            if assessment.claimed == State::Progressing && is_obstructed && !reading.is_behind() {
                overrule_state(assessment, State::NotReady, cause);
            } else {
                assessment.cause = cause;
            }
        }
    }
}

/// `StatefulSet db has 0 of 2 pods ready`.
pub(crate) fn shortage(pool: &Pool<'_>) -> String {
    let Pool { ready, wanted, .. } = pool;
    let unwell = pool.unwell().next().unwrap_or(pool.members[0]);
    let (kind, name) = (&unwell.object.kind, &unwell.object.name);
    match pool.duty {
        Duty::Workload if unwell.object.is(Kind::LeaderWorkerSet) => {
            format!("{kind} {name} has {ready} of {wanted} groups ready")
        }
        Duty::Workload => format!("{kind} {name} has {ready} of {wanted} pods ready"),
        Duty::Resource => format!("{kind} {name} is {}", unwell.state()),
        _ => format!("{ready} of its {wanted} pods are ready"),
    }
}

/// Whether it should run pods in this cluster, and is known to have none. Many kinds run theirs elsewhere.
pub(crate) fn has_lost_its_workloads(reading: &Reading<'_>, dependents: &Dependents<'_>) -> bool {
    let (snapshot, counts) = (dependents.snapshot, &reading.counts);
    let is_bare = dependents.all().iter().all(|it| {
        it.known_kind().is_none_or(|kind| !it.header().group().contains('.') && !WORKLOAD_KINDS.contains(&kind))
    });
    let has_had_dependents = snapshot.has_lost_workload(Id::of(reading.custom));
    let wants_some = match counts.serving().or(counts.wanted()) {
        Some(count) => count.value > 0,
        None => reading.runs_to_completion || has_had_dependents,
    };
    is_bare
        && wants_some
        && reading.needs_dependents()
        && (reading.has_pod_template() || snapshot.is_owning_kind(reading.custom))
        && WORKLOAD_KINDS.iter().all(|kind| dependents.is_complete(*kind))
}

/// What only the present time can hold against a claim to be ready.
fn check_clock(assessment: &mut Assessment, reading: &Reading<'_>, scene: Scene<'_>) {
    if let Some((key, expiry)) = reading.expiry().filter(|(_, expiry)| scene.now.is_some_and(|now| *expiry < now)) {
        overrule(
            assessment,
            State::NotReady,
            format!("its status says that it is ready, but {key} was {expiry}"),
            None,
        );
        assessment.derived.status = "Expired".to_owned();
        assessment.derived.reason = Reason::Other;
        assessment.since = Some(expiry);
    } else if let Some(complaint) = conflicts::by_mapping(reading, scene.now) {
        overrule(assessment, State::NotReady, format!("its status says that it is ready, but {complaint}"), None);
    }
}
