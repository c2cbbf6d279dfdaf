//! The dependents that a custom resource needs in order to be ready, grouped by which can stand in for which.

use super::assessment::{Assessment, DependentRole};
use crate::derive::custom::parsed::ParsedStatus;
use crate::model::kind::Kind;
use crate::model::state::State;
use crate::model::time::Time;

/// Dependents that are counted together: one workload, all ReplicaSets, all bare pods, or
/// the custom resources of one kind.
pub(crate) struct ReplicaGroup<'a> {
    pub role: DependentRole,
    pub members: Vec<&'a Assessment>,
    pub ready: i64,
    pub wanted: i64,
}

impl<'a> ReplicaGroup<'a> {
    pub fn is_short(&self) -> bool {
        self.ready < self.wanted
    }

    pub fn unwell(&self) -> impl Iterator<Item = &'a Assessment> {
        self.members.iter().copied().filter(|member| !member.is_well() || member.facts.ready < member.facts.wanted)
    }

    /// Since when it has been as short as it is. Unknown if any member's share is.
    pub fn short_since(&self) -> Option<Time> {
        let times: Option<Vec<_>> = self.unwell().map(|member| member.facts.short_since).collect();
        times?.into_iter().max()
    }
}

pub(crate) fn of<'a>(parsed: &ParsedStatus<'_>, dependents: &'a [Assessment]) -> Vec<ReplicaGroup<'a>> {
    let staying = || dependents.iter().filter(|it| it.state() != State::Terminating);
    let with_role = |role: DependentRole| Vec::from_iter(staying().filter(|it| it.facts.role == role));
    let desired =
        parsed.counts.desired.as_ref().filter(|count| count.path.starts_with("spec.")).map(|count| count.value);
    let mut groups = Vec::new();
    for workload in with_role(DependentRole::Workload) {
        groups.push(group(DependentRole::Workload, vec![workload], None));
    }

    // A canary or a surge pod comes on top of what is wanted.
    let revisions = with_role(DependentRole::Revision);
    let largest = revisions.iter().map(|revision| revision.facts.wanted).max();
    groups.push(group(DependentRole::Revision, revisions, desired.or(largest)));
    let mut pods = with_role(DependentRole::LongRunningPod);
    if pods.is_empty() && groups.iter().all(|group| group.wanted == 0) && !parsed.runs_to_completion {
        // Some operators replace pods themselves, and so have them never restart.
        pods.extend(
            with_role(DependentRole::RunOnce).into_iter().filter(|it| it.object.is(Kind::Pod) && !it.has_ended()),
        );
    }
    groups.push(group(DependentRole::LongRunningPod, pods, desired.filter(|desired| *desired > 0)));

    // What came after the claim was not needed for it, as a request to renew a certificate that is still valid.
    let claimed = parsed.ready_claims().next().and_then(|claim| claim.since);
    let came_later = |it: &Assessment| {
        it.facts.wanted == 0 && claimed.zip(it.facts.created).is_some_and(|(claimed, created)| created > claimed)
    };
    let mut resources = with_role(DependentRole::CustomResource);
    resources.retain(|resource| !came_later(resource));
    for same_kind in resources.chunk_by(|a, b| a.object.group_kind() == b.object.group_kind()) {
        let are_alternatives = same_kind[0].object.kind.ends_with("Revision");
        let ready = same_kind.iter().filter(|it| it.is_well()).count().try_into().unwrap_or(i64::MAX);
        let wanted = if are_alternatives { 1 } else { same_kind.len().try_into().unwrap_or(i64::MAX) };
        groups.push(ReplicaGroup { role: DependentRole::CustomResource, members: same_kind.to_vec(), ready, wanted });
    }
    groups.retain(|group| group.wanted > 0);
    groups
}

fn group(role: DependentRole, members: Vec<&Assessment>, most_wanted: Option<i64>) -> ReplicaGroup<'_> {
    let ready = members.iter().map(|member| member.facts.ready).sum();
    let wanted: i64 = members.iter().map(|member| member.facts.wanted).sum();
    ReplicaGroup { role, members, ready, wanted: wanted.min(most_wanted.unwrap_or(i64::MAX)) }
}

/// Its Jobs, and whatever else it runs once.
pub(crate) fn tasks(dependents: &[Assessment]) -> Vec<&Assessment> {
    dependents.iter().filter(|it| it.facts.role == DependentRole::RunOnce && it.state() != State::Terminating).collect()
}

/// The Jobs that belie a claim to have succeeded: there are some, and none of them has.
pub(crate) fn unsuccessful_jobs(dependents: &[Assessment]) -> Vec<&Assessment> {
    let mut tasks = tasks(dependents);
    if tasks.iter().any(|task| task.state() == State::Succeeded) {
        return Vec::new();
    }
    // Pods that succeeded are often removed, and helpers such as parameter servers left running.
    tasks.retain(|task| task.object.is(Kind::Job));
    tasks
}
