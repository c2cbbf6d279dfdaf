//! What a custom resource says of the end of its work, against the Jobs and pods that do it.

use std::time::Duration;

use super::readiness::settled_since;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::custom::statement::Role;
use crate::derive::tree::assessment::DependentRole;
use crate::derive::tree::custom::has_lost_its_workloads;
use crate::derive::tree::replica_groups;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Hit, Rule, Tree};
use crate::lint::rules::claims;
use crate::lint::rules::custom::fields::{self, should_say};
use crate::lint::rules::custom::parts;
use crate::mapping::vocabulary::{self, Meaning};
use crate::model::kind::Kind;
use crate::model::link::Reference;
use crate::model::state::State;

pub(crate) static RUNNING_OVER_ENDED: Rule = rule! {
    id: "running-over-ended-dependents",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // There may be a back-off, or a gap between two steps.
    grace: Some(Duration::from_secs(5 * 60)),
    explained_by: &[&claims::UNSUPPORTED, &claims::EXPECTATION_UNMET, &fields::DISAGREE, &parts::SUMMARY_DISAGREES],
    check: Check::Tree(|tree| tree.read(running_over_ended)),
    means: "A custom resource says that it is running or setting up, long after all its Jobs and pods have ended \
            or gone.",
    matters: "Whoever waits for it waits for ever, and it keeps its place in every queue and quota.",
    causes: "An operator that missed the last event, or that has no case for a Job that fails.",
    action: "Derive the outcome from the Jobs and pods on every reconcile, and report a failure as one.",
    silent: "Any dependent that still runs; a step that waits on purpose; a service whose setup Jobs succeeded; a \
             paused object, or one that is behind its spec.",
    upstream: "kstatus in kubernetes-sigs/cli-utils, which Helm and Flux wait with, reads only the object itself, \
               and so believes it.",
    links: &["https://github.com/kubernetes-sigs/cli-utils/blob/v0.37.2/pkg/kstatus/status/generic.go"],
};

fn running_over_ended(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let claim = parsed.live_claim().filter(|claim| claim.role != Role::Detail || parsed.runs_to_completion)?;
    let waits_on_purpose = parsed.parts.iter().any(|part| {
        part.statement.as_ref().is_some_and(|step| {
            let says_what_for = step.meaning == Meaning::Waiting && !step.message.is_empty();
            says_what_for || (step.state == State::Progressing && part.fields["type"] == "Suspend")
        })
    });
    if !parsed.is_in_force()
        || !parsed.needs_dependents()
        || waits_on_purpose
        || tree.dependents.has_unknown()
        || tree.assessment().claimed != State::Progressing
    {
        return None;
    }
    if claim.meaning == Meaning::Running && has_lost_its_workloads(parsed, tree.dependents) {
        return Some(
            should_say(claim, "that it has ended", "it has no pods or Jobs")
                .since_known(None)
                .resting_on([&claim.path]),
        );
    }
    if let Some(key) = field_of_lost_pod(parsed, tree).filter(|_| claim.meaning == Meaning::Running) {
        let hit = should_say(claim, "that it has ended", format_args!("the pod in {key} is gone"));
        return Some(hit.since_known(None).resting_on([&claim.path]));
    }
    let dependents = tree.assessed_dependents();
    let working: Vec<_> = dependents
        .iter()
        .filter(|it| matches!(it.facts.role, DependentRole::RunOnce | DependentRole::LongRunningPod))
        .collect();
    let runs_workloads =
        replica_groups::of(parsed, dependents).iter().any(|group| group.role != DependentRole::LongRunningPod);
    if working.is_empty() || runs_workloads || !working.iter().all(|it| it.has_ended()) {
        return None;
    }
    let last = working.iter().max_by_key(|it| it.since)?;
    let subject = last.mention();
    let hit = match last.state() {
        State::Failed => should_say(claim, State::Failed, format_args!("{subject} has failed, and nothing else runs"))
            .caused_by(last.cause.clone()),
        // A service goes on from a setup Job, and something that is queued again has yet to start.
        _ if !parsed.runs_to_completion || claim.meaning == Meaning::Waiting => return None,
        _ => should_say(claim, "that it has ended", format_args!("{subject} has succeeded, and nothing else runs")),
    };
    Some(
        hit.since_known(last.since.map(|ended| claim.since.map_or(ended, |claimed| ended.max(claimed))))
            .resting_on([&claim.path]),
    )
}

/// The field, such as `runnerPodName`, that names a pod of its own which no longer exists.
fn field_of_lost_pod<'a>(parsed: &ParsedStatus<'a>, tree: &Tree<'_>) -> Option<&'a str> {
    let meta = &parsed.custom.meta;
    let is_lost = |name: &str| {
        let pod = Reference::by_name(Kind::Pod.group_kind(), &meta.namespace, name);
        let is_gone = tree.dependents.is_complete(Kind::Pod) && tree.dependents.snapshot.find(pod).is_none();
        name.starts_with(meta.name.as_str()) && !meta.namespace.is_empty() && is_gone
    };
    let mut fields =
        parsed.custom.status.as_object()?.iter().filter(|(key, _)| key.to_lowercase().ends_with("podname"));
    fields.find(|(_, name)| name.as_str().is_some_and(is_lost)).map(|(key, _)| key.as_str())
}

pub(crate) static SUCCEEDED_OVER_UNSUCCESSFUL: Rule = rule! {
    id: "succeeded-over-unsuccessful-dependents",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // Jobs that are no longer needed may take a while to be removed.
    grace: Some(Duration::from_secs(5 * 60)),
    explained_by: &[&claims::UNSUPPORTED, &claims::EXPECTATION_UNMET, &fields::DISAGREE, &parts::SUMMARY_DISAGREES],
    check: Check::Tree(|tree| tree.read(succeeded_over_unsuccessful)),
    means: "A custom resource says that it succeeded, while every Job that it made has failed or is still \
            running.",
    matters: "Pipelines go on, and backups are trusted, although the work was not done.",
    causes: "An operator that takes a Job that exists, or one that has ended, for one that succeeded.",
    action: "Report success only once the Job has the condition Complete.",
    silent: "Any Job or pod that succeeded; bare pods, of which successful ones are often removed; Jobs that are \
             being deleted.",
    upstream: "kstatus in kubernetes-sigs/cli-utils, which Helm and Flux wait with, reads only the object itself, \
               and so believes it.",
    links: &["https://github.com/kubernetes-sigs/cli-utils/blob/v0.37.2/pkg/kstatus/status/generic.go"],
};

fn succeeded_over_unsuccessful(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let claim = parsed.outcome().filter(|outcome| outcome.state == State::Succeeded)?;
    let assessment = tree.assessment();
    if assessment.claimed != State::Succeeded || assessment.state() == State::Succeeded {
        return None;
    }
    let jobs = replica_groups::unsuccessful_jobs(&assessment.dependents);
    let job = jobs.first()?;
    let why = format_args!("{} {}", job.mention(), if job.has_ended() { "has failed" } else { "has not finished" });
    let hit =
        should_say(claim, assessment.state(), why).since_both(settled_since(jobs.iter().copied()), tree.cx.object);
    Some(hit.resting_on([&claim.path]).caused_by(job.cause.clone()))
}

pub(crate) static FAILED_OVER_SUCCESSFUL: Rule = rule! {
    id: "failed-over-successful-dependents",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // A retry may be about to take the failure back.
    grace: Some(Duration::from_secs(5 * 60)),
    explained_by: &[&claims::UNSUPPORTED, &claims::EXPECTATION_UNMET, &fields::DISAGREE, &parts::SUMMARY_DISAGREES],
    check: Check::Tree(|tree| tree.read(failed_over_successful)),
    means: "A custom resource says that it failed by its pods or Jobs, while every Job that it made has succeeded.",
    matters: "Work that was done is done again, and a good backup is thrown away.",
    causes: "An operator that takes a pod that failed once, or one that has gone, for the failure of the Job.",
    action: "Take the outcome from the Job's conditions, and look at those first.",
    silent: "A failure that names something else, or nothing: a Job may only submit the work, or run a test that fails.",
    upstream: "syncJob in pkg/controller/job/job_controller.go sets Complete only once enough pods have succeeded.",
    links: &[k8s!("pkg/controller/job/job_controller.go")],
};

fn failed_over_successful(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let claim = parsed.deciding().filter(|it| it.state == State::Failed && parsed.runs_to_completion)?;
    let said = format!("{} {}", claim.reason, claim.message);
    let blames_job =
        vocabulary::words(&said).iter().any(|word| ["pod", "pods", "job", "jobs"].contains(&word.as_str()));
    if !blames_job || parsed.decision.is_some() || tree.dependents.has_unknown() {
        return None;
    }
    let dependents = tree.assessed_dependents();
    let work = Vec::from_iter(dependents.iter().filter(|it| it.facts.role != DependentRole::None));
    let job =
        work.first().filter(|_| work.iter().all(|it| it.object.is(Kind::Job) && it.state() == State::Succeeded))?;
    let hit = should_say(claim, State::Succeeded, format_args!("{} has succeeded, and none has failed", job.mention()));
    Some(hit.since_both(settled_since(work.iter().copied()), tree.cx.object).resting_on([&claim.path]))
}
