//! What a custom resource says of its progress, against what it owns and how long it has said so.

use std::time::Duration;

use super::readiness::{UNREADY_OVER_READY, settled_since};
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::custom::statement::{Role, Statement};
use crate::derive::tree::assessment::{Assessment, DependentRole};
use crate::derive::tree::custom::has_lost_its_workloads;
use crate::derive::tree::replica_groups;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Hit, Rule, Tree};
use crate::lint::rules::custom::fields::{self, should_say};
use crate::lint::rules::custom::parts;
use crate::lint::rules::{claims, links};
use crate::mapping::vocabulary::Meaning;
use crate::model::kind::Kind;
use crate::model::state::State;
use crate::snapshot::Lead;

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
        part.fields["type"] == "Suspend" && part.statement.as_ref().is_some_and(|it| it.state == State::Progressing)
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
    let dependents = &tree.assessment().dependents;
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

const LONG_OPERATION: Duration = Duration::from_secs(2 * 60 * 60);

pub(crate) static STUCK: Rule = rule! {
    id: "stuck-in-progress",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // Cloud resources can take a quarter of an hour to create.
    grace: Some(Duration::from_secs(20 * 60)),
    explained_by: &[
        &claims::UNSUPPORTED,
        &claims::EXPECTATION_UNMET,
        &NEVER_WRITTEN,
        &RUNNING_OVER_ENDED,
        &UNREADY_OVER_READY,
        &links::BLAMES_WELL_OBJECT,
        &fields::DISAGREE,
        &parts::SUMMARY_DISAGREES,
    ],
    check: Check::Tree(|tree| tree.read(stuck)),
    means: "A status has said for far too long that something is being created, changed or reconciled, and \
            nothing under it explains that.",
    matters: "Whoever waits for it waits for ever, and nobody is told of a failure.",
    causes: "A controller that was interrupted and does not resume, or that returns on an error without reporting \
             it.",
    action: "Give every operation a deadline, and report its failure in the status.",
    silent: "A job that is running; waiting that names what it waits for; a dependent that is unwell or at work; \
             a paused object, or one that is behind its spec. Upgrades and moves of data get two hours.",
    upstream: "The Deployment controller gives a rollout progressDeadlineSeconds, in \
               pkg/controller/deployment/progress.go.",
    links: &[k8s!("pkg/controller/deployment/progress.go")],
};

fn stuck(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let statement = parsed
        .deciding()
        .filter(|it| it.state == State::Progressing && !matches!(it.role, Role::Aspect | Role::Detail))?;
    let is_overdue = match statement.meaning {
        Meaning::Starting => true,
        Meaning::Changing => !parsed.runs_to_completion,
        // What waits, and says what for, may rightly wait for long.
        Meaning::Waiting => {
            statement.message.is_empty()
                && [statement.reason.as_str(), &statement.value].contains(&"Pending")
                && !parsed.runs_to_completion
        }
        _ => false,
    };
    let is_explained = |it: &Assessment| it.facts.role != DependentRole::None && !it.is_well() && !it.has_ended();
    // Built-in kinds such as a claim wait for their first user, and their controllers say so in Events.
    let is_built_in = !parsed.custom.group().contains('.');
    if !is_overdue || is_built_in || parsed.is_suspended() {
        return None;
    }
    let assessment = tree.assessment();
    let is_absent = |lead: &Lead<'_>| lead.reference().is_some() && lead.targets().are_absent();
    if assessment.dependents.iter().chain(&assessment.related).any(is_explained)
        || tree.dependents.leads().iter().any(is_absent)
    {
        return None;
    }
    let since = tree.cx.object.status_changed().max(parsed.custom.last_edit());
    let word = if statement.reason.is_empty() { String::new() } else { format!(" ({})", statement.reason) };
    let message = format!(
        "{}{word} but should be an outcome by now: finish the operation, or report why it cannot",
        statement.clause()
    );
    let hit = Hit::new(&statement.path, &statement.value, "an outcome", message).since_known(since);
    Some(Hit {
        grace: (statement.meaning == Meaning::Changing && is_long_operation(statement)).then_some(LONG_OPERATION),
        ..hit
    })
}

/// Moving data or replacing nodes, unlike a reconcile, can go on with nothing to report.
fn is_long_operation(statement: &Statement) -> bool {
    const STEMS: [&str; 8] = ["upgrad", "updat", "migrat", "rebalanc", "restor", "resiz", "sync", "backing"];
    let said = [&statement.name, &statement.value, &statement.reason].map(|text| text.to_lowercase());
    said.iter().any(|text| STEMS.iter().any(|stem| text.contains(stem)))
}

pub(crate) static NEVER_WRITTEN: Rule = rule! {
    id: "status-never-written",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // Some operators report only after their first full pass.
    grace: Some(Duration::from_secs(5 * 60)),
    check: Check::Tree(|tree| tree.read(never_written)),
    means: "An object has no status, or only the defaults, long after its controller has acted on it.",
    matters: "Nothing can tell whether it works: kstatus takes it for ready, and `kubectl wait` runs out.",
    causes: "A controller that fails, or returns, before its status write; one that lacks the right to write the \
             status.",
    action: "Write the status on every path out of a reconcile, and look in the log for a refused write.",
    silent: "An object that owns no workload, unless a mapping says that a status is owed; a kind whose CRD \
             declares none; a paused object.",
    upstream: "kstatus in kubernetes-sigs/cli-utils, which Helm and Flux wait with, reads only the object itself, \
               and so believes it.",
    links: &["https://github.com/kubernetes-sigs/cli-utils/blob/v0.37.2/pkg/kstatus/status/generic.go"],
};

fn never_written(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let (custom, schema) = (parsed.custom, parsed.schema);
    let has_no_status = schema.definition.is_some_and(|definition| !definition.declares_status());
    if !parsed.is_unreported() || has_no_status || parsed.pause_request().is_some() {
        return None;
    }
    let (why, since) = if schema.mapping.is_some_and(|mapping| mapping.unreported.is_some()) {
        // A manifest has no creation time, and is owed nothing yet.
        ("a controller should have taken it up by now".to_owned(), custom.meta.creation_timestamp?)
    } else {
        let is_at_work = |it: &&Assessment| it.facts.wanted > 0 || it.object.is(Kind::Job);
        let workload = tree.assessment().dependents.iter().find(is_at_work)?;
        // Zeros are the truth about a workload that has no pod ready.
        if parsed.decision.is_some()
            || (custom.status.as_object().is_some_and(|it| !it.is_empty()) && !workload.is_well())
        {
            return None;
        }
        (format!("its controller has made {}", workload.mention()), workload.facts.created?)
    };
    let reported = if custom.has_status { "blank" } else { "absent" };
    Some(Hit::should_be("status", "status", reported, "written", why).since(Some(since)))
}
