//! A custom resource, given what is under it.

use super::assessment::{Assessment, Cause, DependentRole};
use super::replica_groups::{self, ReplicaGroup};
use super::{AssessContext, overrule, overrule_state};
use crate::derive::Derived;
use crate::derive::custom::conflicts;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::custom::statement::Role;
use crate::derive::reason::Reason;
use crate::model::kind::Kind;
use crate::model::link::Relation;
use crate::model::state::State;
use crate::snapshot::{Dependents, Id};

/// The kinds that could hold an operator's pods.
const WORKLOAD_KINDS: [Kind; 6] =
    [Kind::Pod, Kind::Deployment, Kind::ReplicaSet, Kind::StatefulSet, Kind::DaemonSet, Kind::Job];

pub(super) fn assess(
    assessment: &mut Assessment,
    parsed: &ParsedStatus<'_>,
    dependents: &Dependents<'_>,
    context: AssessContext<'_>,
) {
    assessment.since = parsed.deciding().and_then(|statement| statement.since).or(assessment.since);
    let children = std::mem::take(&mut assessment.dependents);
    let groups = if parsed.needs_dependents() { replica_groups::of(parsed, &children) } else { Vec::new() };
    weigh(assessment, parsed, &groups, &children);
    if assessment.state() == State::Ready && has_lost_its_workloads(parsed, dependents) {
        overrule(assessment, State::NotReady, "its status says that it is ready, but it has no pods".to_owned(), None);
    }
    if assessment.state() == State::Ready {
        check_clock(assessment, parsed, context);
    }
    let owes_no_status = assessment.state() == State::Unknown && owes_no_status(parsed, context);
    if owes_no_status {
        assessment.derived = Derived::exists();
    }
    let runs_pods = parsed.has_pod_template() || parsed.counts.serving().is_some_and(|count| count.value > 0);
    let is_unseen = runs_pods && children.is_empty() && !dependents.is_complete(Kind::Pod) && !assessment.has_ended();
    assessment.dependents_out_of_sight =
        is_unseen || dependents.has_unknown() || children.iter().any(|it| it.dependents_out_of_sight);

    let with_pods = || groups.iter().flat_map(|group| &group.members);
    let facts = &mut assessment.facts;
    (facts.ready, facts.wanted) =
        (with_pods().map(|it| it.facts.ready).sum(), with_pods().map(|it| it.facts.wanted).sum());
    facts.short_since = assessment.since;
    facts.ignores_dependents = !parsed.needs_dependents();
    facts.is_final = parsed.outcome().is_some();
    facts.is_degraded = parsed.with_role(Role::Aspect).any(|statement| !statement.meaning.is_good());
    facts.role = match assessment.derived.state {
        State::Unknown => DependentRole::None,
        _ if owes_no_status || parsed.only_has_to_exist() => DependentRole::None,
        _ if (parsed.is_emptied() || parsed.is_inactive()) && facts.wanted == 0 => DependentRole::None,
        _ if parsed.runs_to_completion => DependentRole::RunOnce,
        // A claim, a Service or an autoscaler can rightly wait for ever.
        _ if !parsed.custom.group().contains('.') => DependentRole::None,
        _ => DependentRole::CustomResource,
    };
    assessment.dependents = children;
}

/// Whether it has no status, and its CRD or the others of its kind show that it never will.
fn owes_no_status(parsed: &ParsedStatus<'_>, context: AssessContext<'_>) -> bool {
    let by_crd = parsed.schema.definition.is_some_and(|definition| definition.rules_out_status());
    let by_siblings = |now| context.snapshot.census.shows_no_status_is_owed(parsed.custom, now);
    parsed.is_unreported() && (by_crd || (parsed.schema.mapping.is_none() && context.now.is_some_and(by_siblings)))
}

fn weigh(assessment: &mut Assessment, parsed: &ParsedStatus<'_>, groups: &[ReplicaGroup<'_>], children: &[Assessment]) {
    let short = || groups.iter().filter(|group| group.is_short());
    let shortfall = Cause::among(short().flat_map(ReplicaGroup::unwell));
    let workloads = groups.iter().filter(|group| group.role == DependentRole::Workload).flat_map(ReplicaGroup::unwell);
    let unsettled = Cause::among(workloads);
    let is_done_with_setup = assessment.claimed == State::Succeeded && !parsed.runs_to_completion;
    match assessment.claimed {
        State::Suspended | State::Terminating => {}
        State::Succeeded if !is_done_with_setup => {
            let jobs = if parsed.needs_dependents() { replica_groups::unsuccessful_jobs(children) } else { Vec::new() };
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
            if let Some(group) = short().next() {
                overrule(assessment, State::NotReady, format!("{claim} {}", shortage(group)), shortfall);
            } else if let Some(cause) = unsettled {
                let state = if cause.is_obstacle() { State::NotReady } else { State::Progressing };
                overrule(assessment, state, format!("{claim} a workload of it is not rolled out"), Some(cause));
            } else if assessment.claimed == State::Unknown && !groups.is_empty() {
                overrule(assessment, State::Ready, format!("{claim} everything that it runs is ready"), None);
            }
        }
        _ => {
            let is_to_blame = |task: &&Assessment| !task.is_well() && task.as_cause().is_obstacle();
            let cause = shortfall
                .or(unsettled)
                .or_else(|| Cause::among(replica_groups::tasks(children).into_iter().filter(is_to_blame)));
            let is_obstructed = !parsed.runs_to_completion
                && short().next().is_some()
                && cause.as_ref().is_some_and(Cause::is_obstacle);
            if assessment.claimed == State::Progressing && is_obstructed && !parsed.is_behind() {
                overrule_state(assessment, State::NotReady, cause);
            } else {
                assessment.cause = cause;
            }
        }
    }
}

/// `StatefulSet db has 0 of 2 pods ready`.
pub(crate) fn shortage(group: &ReplicaGroup<'_>) -> String {
    let ReplicaGroup { ready, wanted, .. } = group;
    let unwell = group.unwell().next().unwrap_or(group.members[0]);
    let member = unwell.mention();
    match group.role {
        DependentRole::Workload if unwell.object.is(Kind::LeaderWorkerSet) => {
            format!("{member} has {ready} of {wanted} groups ready")
        }
        DependentRole::Workload if unwell.derived.replicas.as_ref().is_some_and(|it| it.min_ready_seconds > 0) => {
            format!("{member} has {ready} of {wanted} pods available")
        }
        DependentRole::Workload => format!("{member} has {ready} of {wanted} pods ready"),
        DependentRole::CustomResource => format!("{member} is {}", unwell.state()),
        _ => format!("{ready} of its {wanted} pods are ready"),
    }
}

/// Whether it should run pods in this cluster, and is known to have none. Many kinds run theirs elsewhere.
pub(crate) fn has_lost_its_workloads(parsed: &ParsedStatus<'_>, dependents: &Dependents<'_>) -> bool {
    let (snapshot, counts) = (dependents.snapshot, &parsed.counts);
    let is_bare = dependents.all().iter().all(|it| {
        it.known_kind().is_none_or(|kind| !it.header().group().contains('.') && !WORKLOAD_KINDS.contains(&kind))
    });
    let has_had_dependents = snapshot.has_lost_workload(Id::of(parsed.custom));
    let wants_some = match counts.serving().or(counts.wanted()) {
        Some(count) => count.value > 0,
        None => parsed.runs_to_completion || has_had_dependents,
    };
    let manages_others = dependents
        .leads()
        .iter()
        .any(|lead| lead.relation == Relation::Manages && !(lead.is_like_ownership() && lead.targets().are_absent()));
    is_bare
        && !manages_others
        && wants_some
        && parsed.needs_dependents()
        && (parsed.has_pod_template() || snapshot.is_owning_kind(parsed.custom))
        && WORKLOAD_KINDS.iter().all(|kind| dependents.is_complete(*kind))
}

/// What only the present time can hold against a claim to be ready.
fn check_clock(assessment: &mut Assessment, parsed: &ParsedStatus<'_>, context: AssessContext<'_>) {
    if let Some((key, expiry)) = parsed.expiry().filter(|(_, expiry)| context.now.is_some_and(|now| *expiry < now)) {
        overrule(
            assessment,
            State::NotReady,
            format!("its status says that it is ready, but {key} was {expiry}"),
            None,
        );
        assessment.derived.status = "Expired".to_owned();
        assessment.derived.reason = Reason::Other;
        assessment.since = Some(expiry);
    } else if let Some(complaint) = conflicts::by_mapping(parsed, context.now) {
        overrule(assessment, State::NotReady, format!("its status says that it is ready, but {complaint}"), None);
    }
}
