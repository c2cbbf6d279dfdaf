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
    let claims = Vec::from_iter(parsed.ready_claims().chain(sum_of_aspects(parsed)));
    let first_claim = *claims.first()?;
    if has_lost_its_workloads(parsed, tree.dependents) && first_claim.state == State::Ready {
        return Some(
            should_say(first_claim, State::NotReady, "it has no pods")
                .since_known(None)
                .resting_on([&first_claim.path]),
        );
    }
    let assessment = tree.assessment();
    let groups = replica_groups::of(parsed, &assessment.dependents);
    let mut broken = claims.iter().flat_map(|&claim| groups.iter().map(move |group| (claim, group)));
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

/// A status with no word for the whole says that it works if all its conditions do. The last to say so stands for them.
fn sum_of_aspects<'a>(parsed: &'a ParsedStatus<'_>) -> Option<&'a Statement> {
    let is_good_aspect = |statement: &Statement| statement.role == Role::Aspect && statement.meaning.is_good();
    let has_denial =
        parsed.custom.conditions.iter().any(|condition| !condition.is_true() && condition.name.ends_with("Ready"));
    if has_denial || parsed.runs_to_completion || !parsed.statements.iter().all(is_good_aspect) {
        return None;
    }
    parsed.statements.iter().filter(|it| it.is_healthy() && it.name.ends_with("Ready")).max_by_key(|it| it.since)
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
    let denies_readiness = parsed.with_role(Role::Summary).any(|summary| summary.state != State::Ready);
    let has_quorum = group.ready * 2 > group.wanted;
    let admits_shortage = parsed.counts.serving().is_some_and(|serving| serving.value == group.ready)
        && parsed.with_role(Role::Aspect).any(|aspect| aspect.meaning.is_bad());
    match claim.role {
        Role::Aspect => group.ready == 0 || vocabulary::vouches_for_workloads(&claim.name),
        // A phase such as Running is a stage of its life, and the Ready condition tells the truth.
        _ if denies_readiness && !claim.is_healthy() => false,
        _ if has_quorum && admits_shortage => false,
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
    check: Check::Tree(|tree| tree.read(|parsed, tree| unready_over_ready(parsed, tree).or_else(|| denies_ready_pods(parsed, tree)))),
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
    let dependents = tree.assessed_dependents();
    let blames_dependents = |it: &Statement| blames_workloads(it, parsed) || blames_resource(it, dependents);
    if !parsed.statements.iter().filter(is_about_whole).all(blames_dependents) || tree.dependents.has_unknown() {
        return None;
    }
    let groups = replica_groups::of(parsed, dependents);
    // A Service without its address, or a claim without its volume, is a fair thing to wait for.
    let is_settled = |it: &Assessment| match it.facts.role {
        DependentRole::None => !it.state().is_trouble(),
        _ => matches!(it.state(), State::Ready | State::Succeeded),
    };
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
    // A condition has a time of its own, which other writes to the status do not make younger.
    let settled = settled_since(dependents);
    let hit = should_say(statement, derived, why);
    Some(match statement.since.filter(|_| parsed.custom.is_unedited()) {
        Some(since) => hit.since_known(settled.map(|settled| settled.max(since))),
        None => hit.since_both(settled, tree.cx.object),
    })
}

/// A condition such as PodsReady is about the pods alone, whatever else is wrong.
fn denies_ready_pods(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    // An application may ask more of a member or an instance than that its pod is ready.
    let is_about_pods = |name: &str| {
        vocabulary::vouches_for_workloads(name) && !["Member", "Instance", "Replica"].iter().any(|it| name.contains(it))
    };
    let is_denial = |it: &&Statement| it.value == "False" && is_about_pods(&it.name) && parsed.may_rest_on(it);
    let denial = parsed.with_role(Role::Aspect).find(is_denial)?;
    let is_about_more =
        !vocabulary::blames_workloads(&format!("{} {}", denial.reason, denial.message), &parsed.custom.kind);
    if is_about_more || !parsed.is_in_force() || !parsed.needs_dependents() || tree.dependents.has_unknown() {
        return None;
    }
    let dependents = tree.assessed_dependents();
    let ready: i64 = dependents.iter().map(|it| it.facts.ready).sum();
    // Only the count that it wants shows that none is missing.
    let is_whole = parsed.counts.wanted().is_some_and(|wanted| wanted.value == ready && ready > 0);
    if !is_whole || !dependents.iter().all(|it| it.is_well() || it.facts.role == DependentRole::None) {
        return None;
    }
    let hit = Hit::should_be(&denial.name, &denial.path, "False", "True", "everything that it runs is ready");
    Some(hit.since_both(settled_since(dependents), tree.cx.object))
}

/// Whether its reason is that a custom resource under it is missing or unready, as in `RevisionMissing`.
fn blames_resource(statement: &Statement, dependents: &[Assessment]) -> bool {
    let mut resources =
        dependents.iter().flat_map(Assessment::all).filter(|it| it.facts.role == DependentRole::CustomResource);
    resources.any(|resource| {
        let rest = statement.reason.strip_prefix(&resource.object.kind);
        rest.is_some_and(|rest| ["Missing", "NotReady", "NotAvailable", "Unavailable", "Pending"].contains(&rest))
    })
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
            // A health is the application's own word, and a mapping knows of more to a failure than pods.
            let is_bare_failure =
                statement.meaning.is_bad() && !statement.name.starts_with("health") && parsed.decision.is_none();
            let names_pods = vocabulary::names_workloads(&statement.message);
            is_vague(&statement.message)
                && (is_vague(&statement.value) || is_bare_failure || names_pods || statement.is_condition)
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
    let own_work = tree.assessed_dependents().iter().filter(is_own_work).flat_map(Assessment::all);
    let running: Vec<_> = own_work.filter(|it| it.object.is(Kind::Pod) && it.state() == State::Ready).collect();
    let why = format!("pod {} is running and ready", running.first()?.object.name);
    let since = running.iter().filter_map(|pod| pod.since).min();
    Some(should_say(statement, "Running", why).since_both(since, tree.cx.object))
}
