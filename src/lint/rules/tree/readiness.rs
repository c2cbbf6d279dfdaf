//! What a custom resource says of its readiness, against what it owns.

use std::time::Duration;

use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::custom::statement::{Role, Statement};
use crate::derive::tree::assessment::Cause;
use crate::derive::tree::assessment::{Assessment, DependentRole};
use crate::derive::tree::custom::has_lost_its_workloads;
use crate::derive::tree::custom::shortage;
use crate::derive::tree::replica_groups;
use crate::derive::tree::replica_groups::ReplicaGroup;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Hit, Rule, Tree};
use crate::lint::rules::custom::fields::{self, should_say};
use crate::lint::rules::custom::parts;
use crate::lint::rules::{claims, conditions, links};
use crate::mapping::vocabulary::{self, Meaning};
use crate::model::kind::Kind;
use crate::model::state::State;
use crate::model::time::Time;

/// For pods that are stuck, or that had been up: neither is a slow start.
pub(crate) const PLAIN_OUTAGE: Duration = Duration::from_secs(2 * 60);

/// Since when everything under `dependents` has been as it is.
pub(crate) fn settled_since<'a>(dependents: impl IntoIterator<Item = &'a Assessment>) -> Option<Time> {
    dependents.into_iter().flat_map(Assessment::all).filter_map(|it| it.since).max()
}

pub(crate) static READY_OVER_UNREADY: Rule = rule! {
    id: "ready-over-unready-dependents",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // Operators often say Ready once they have created everything, and what they run may start slowly.
    grace: Some(Duration::from_secs(5 * 60)),
    explained_by: &[
        &claims::UNSUPPORTED,
        &claims::EXPECTATION_UNMET,
        &fields::DISAGREE,
        &parts::SUMMARY_DISAGREES,
        &conditions::READY_WHILE_STALLED,
    ],
    check: Check::Tree(|tree| tree.read(ready_over_unready)),
    means: "A custom resource says that it is ready while what it runs has long been down, short of pods, or \
            gone.",
    matters: "GitOps tools and `kubectl wait` report success for a service that is down.",
    causes: "An operator that sets Ready once, or means only that it has reconciled, or does not watch what it \
             owns.",
    action: "Look at the workload. In the operator, derive Ready from the available replicas of what it owns.",
    silent: "Up to a quarter of the pods unready, or any beside Available; a workload scaled to zero; a canary or \
             surge pod; Jobs; a paused object, or one that is behind its spec; `dependents: ignored` in a \
             mapping. Pods that are stuck, or had been up, get two minutes of grace.",
    upstream: "kstatus in kubernetes-sigs/cli-utils, which Helm and Flux wait with, reads only the object itself, \
               and so believes it.",
    links: &["https://github.com/kubernetes-sigs/cli-utils/blob/v0.37.2/pkg/kstatus/status/generic.go"],
};

fn ready_over_unready(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    if !parsed.is_in_force() || !parsed.needs_dependents() {
        return None;
    }
    let first_claim = parsed.ready_claims().next()?;
    if has_lost_its_workloads(parsed, tree.dependents) && first_claim.state == State::Ready {
        return Some(
            should_say(first_claim, State::NotReady, "it has no pods")
                .since_known(None)
                .resting_on([&first_claim.path]),
        );
    }
    let assessment = tree.assessment();
    let groups = replica_groups::of(parsed, &assessment.dependents);
    let mut broken = parsed.ready_claims().flat_map(|claim| groups.iter().map(move |group| (claim, group)));
    let (claim, group) = broken.find(|(claim, group)| belies(group, claim, parsed))?;
    if tree.is_excused_by_owner() && assessment.facts.ready > 0 {
        return None;
    }
    let since = group.short_since().map(|since| claim.since.map_or(since, |claimed| since.max(claimed)));
    let cause = Cause::among(group.unwell());
    let has_been_up = |it: &Assessment| {
        it.facts.short_since.zip(it.facts.created).is_some_and(|(short, created)| short.since(created) > PLAIN_OUTAGE)
    };
    let is_plain = cause.as_ref().is_some_and(Cause::is_obstacle) || group.unwell().any(has_been_up);
    let hit = should_say(claim, State::NotReady, shortage(group)).since_known(since).resting_on([&claim.path]);
    let deeper = cause.filter(|cause| cause.object.is(Kind::Pod) || group.role == DependentRole::CustomResource);
    Some(Hit { grace: is_plain.then_some(PLAIN_OUTAGE), ..hit }.caused_by(deeper))
}

fn belies(group: &ReplicaGroup<'_>, claim: &Statement, parsed: &ParsedStatus<'_>) -> bool {
    if !group.is_short() {
        return false;
    }
    if group.role == DependentRole::CustomResource {
        // An owner can read what its dependent says and runs, and knows nothing of that one's links.
        let is_down = |it: &Assessment| {
            matches!(it.state(), State::NotReady | State::Failed) && it.facts.ready == 0 && it.facts.unwell_by.is_none()
        };
        return group.unwell().any(is_down) && (claim.name != "Available" || group.ready == 0);
    }
    let admits_trouble = parsed.with_role(Role::Override).any(|statement| statement.meaning.is_bad());
    match claim.role {
        Role::Aspect => true,
        // One part of many may be down while the whole says, rightly, that it is available and degraded.
        _ if claim.name == "Available" && admits_trouble => false,
        _ if claim.name == "Available" || !claim.is_healthy() => group.ready == 0,
        // A Deployment's default allowance during a rollout is a quarter.
        _ => group.ready * 4 < group.wanted * 3,
    }
}

pub(crate) static UNREADY_OVER_READY: Rule = rule! {
    id: "unready-over-ready-dependents",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // Many operators set a service up after its pods are ready.
    grace: Some(Duration::from_secs(5 * 60)),
    explained_by: &[&claims::UNSUPPORTED, &claims::EXPECTATION_UNMET, &fields::DISAGREE, &links::BLAMES_WELL_OBJECT],
    check: Check::Tree(|tree| tree.read(unready_over_ready)),
    means: "A custom resource says that it is unready, starting or failed for want of pods, long after all that \
            it runs is ready.",
    matters: "Pipelines wait and alerts fire for a service that works, and people learn to ignore the status.",
    causes: "An operator that does not watch what it owns, or has no path that clears a failure.",
    action: "Watch the owned workloads, and compute the status afresh on every reconcile.",
    silent: "A reason or message that names something else, such as a bad configuration; any dependent that is \
             not well; fewer pods than the spec wants; a paused object, or one that is behind its spec.",
    upstream: "kstatus in kubernetes-sigs/cli-utils, which Helm and Flux wait with, reads only the object itself, \
               and so believes it.",
    links: &["https://github.com/kubernetes-sigs/cli-utils/blob/v0.37.2/pkg/kstatus/status/generic.go"],
};

fn unready_over_ready(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let statement = parsed
        .deciding()
        .filter(|it| it.meaning.is_bad() || matches!(it.meaning, Meaning::Waiting | Meaning::Starting))?;
    if !parsed.is_in_force()
        || !parsed.needs_dependents()
        || parsed.outcome().is_some()
        || statement.path.starts_with("spec.")
    {
        return None;
    }
    let is_about_whole = |it: &&Statement| it.role != Role::Detail && !it.meaning.is_good();
    if !parsed.statements.iter().filter(is_about_whole).all(|it| blames_workloads(it, parsed))
        || tree.dependents.has_unknown()
    {
        return None;
    }
    let dependents = &tree.assessment().dependents;
    let groups = replica_groups::of(parsed, dependents);
    let is_settled =
        |it: &Assessment| matches!(it.state(), State::Ready | State::Succeeded) || it.facts.role == DependentRole::None;
    if groups.is_empty() || !dependents.iter().all(is_settled) || tree.assessment().cause.is_some() {
        return None;
    }
    // It may be waiting for one that it has not managed to create.
    let ready: i64 = groups.iter().map(|group| group.ready).sum();
    let has_only_resources = groups.iter().all(|group| group.role == DependentRole::CustomResource);
    match parsed.counts.wanted() {
        Some(wanted) if ready < wanted.value => return None,
        None if has_only_resources => return None,
        _ => {}
    }
    let why = match &groups[..] {
        [only] if only.role == DependentRole::Workload => shortage(only),
        [only] if only.role == DependentRole::CustomResource => {
            format!("all {ready} of kind {} that it owns are ready", only.members[0].object.kind)
        }
        _ => "everything that it runs is ready".to_owned(),
    };
    let derived = if parsed.runs_to_completion { "Running" } else { "Ready" };
    Some(should_say(statement, derived, why).since_both(settled_since(dependents), tree.cx.object))
}

fn blames_workloads(statement: &Statement, parsed: &ParsedStatus<'_>) -> bool {
    let kind = &parsed.custom.kind;
    let is_vague = |text: &str| vocabulary::blames_workloads(text, kind);
    match (statement.is_condition, statement.role) {
        // The type of a condition on one aspect says what it is about.
        (true, Role::Aspect) => {
            is_vague(&statement.name)
                || vocabulary::meaning(&statement.reason) == Some(Meaning::Starting)
                || statement.name == "Healthy"
        }
        (true, _) if !statement.reason.is_empty() => is_vague(&statement.reason),
        _ => {
            is_vague(&statement.message)
                && (is_vague(&statement.value) || statement.meaning.is_bad() || statement.is_condition)
        }
    }
}

pub(crate) static SUSPENDED_OVER_RUNNING: Rule = rule! {
    id: "suspended-over-running-dependents",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // Pods may be drained or checkpointed first.
    grace: Some(Duration::from_secs(5 * 60)),
    check: Check::Tree(|tree| tree.read(suspended_over_running)),
    means: "A custom resource says that it is suspended or stopped, while its own pods or Jobs have long kept \
            running.",
    matters: "Queues and people take its resources for free, and its work for halted.",
    causes: "An operator that returns early once its status says suspended, and so never removes pods made since.",
    action: "Keep removing pods for as long as the object is suspended, and report it only once none is left.",
    silent: "Paused, which stops only the controller; Deployments and other workloads under a suspended object; \
             pods that are going; kinds that make Jobs on a schedule.",
    upstream: "syncJob in pkg/controller/job/job_controller.go deletes the pods of a suspended Job, and operators \
               follow it.",
    links: &[k8s!("pkg/controller/job/job_controller.go")],
};

fn suspended_over_running(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let statement = parsed
        .deciding()
        .filter(|statement| statement.meaning == Meaning::Stopped && !statement.path.starts_with("spec."))?;
    if !parsed.needs_dependents() {
        return None;
    }
    let is_own_work = |it: &&Assessment| {
        let role = it.facts.role;
        it.via.is_none()
            && (role == DependentRole::LongRunningPod || (role == DependentRole::RunOnce && parsed.runs_to_completion))
    };
    let own_work = tree.assessment().dependents.iter().filter(is_own_work).flat_map(Assessment::all);
    let running: Vec<_> = own_work.filter(|it| it.object.is(Kind::Pod) && it.state() == State::Ready).collect();
    let why = format!("pod {} is running and ready", running.first()?.object.name);
    let since = running.iter().filter_map(|pod| pod.since).min();
    Some(should_say(statement, "Running", why).since_both(since, tree.cx.object))
}
