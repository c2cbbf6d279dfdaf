//! What a custom resource says of its readiness, against what it manages, requires or blames.

use std::time::Duration;

use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::custom::statement::Statement;
use crate::derive::tree::assessment::{Assessment, DependentRole, Suspicion};
use crate::derive::tree::linked::{is_blamed, is_down, is_essential};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Hit, Rule, Tree};
use crate::lint::rules::claims;
use crate::lint::rules::custom::fields::{self, should_say};
use crate::lint::rules::tree::readiness::{PLAIN_OUTAGE, READY_OVER_UNREADY};
use crate::mapping::links::Promise;
use crate::model::kind::Kind;
use crate::model::state::State;
use crate::model::time::Time;
use crate::snapshot::Lead;

/// Trouble that shows this soon after a status turned ready was there from the start.
const START_UP: Duration = Duration::from_secs(2 * 60);

/// The statement by which the status says, of the present spec, that the object is ready.
pub(super) fn ready_claim<'a>(parsed: &'a ParsedStatus<'_>) -> Option<&'a Statement> {
    let deciding = parsed.deciding().filter(|it| it.state == State::Ready && !it.path.starts_with("spec."))?;
    parsed.is_in_force().then(|| parsed.ready_claims().next().unwrap_or(deciding))
}

pub(crate) static READY_OVER_UNREADY_LINKED: Rule = rule! {
    id: "ready-over-unready-linked-object",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // What was applied may start slowly, and controllers look at linked objects less often than at their own.
    grace: Some(Duration::from_secs(5 * 60)),
    explained_by: &[&claims::UNSUPPORTED, &claims::EXPECTATION_UNMET, &fields::DISAGREE, &READY_OVER_UNREADY],
    check: Check::Tree(|tree| tree.read(ready_over_unready)),
    means: "A custom resource says that it is ready, which vouches for an object that it manages or requires, and \
            that object has long been down or unfinished.",
    matters: "A pipeline takes the release for done, and what depends on it goes ahead.",
    causes: "A health check that passed before the workload had been tried, or that reads too little of its status.",
    action: "Look at the cause. In the controller, check the linked object at its present generation, and watch it.",
    silent: "Links whose mapping has no `promises`; trouble that began after a check that is made only once; up to a \
             quarter of the pods unready; objects in another cluster; a paused object, or one that is behind its spec.",
    upstream: "Each shipped mapping names its source, such as the health assessment in fluxcd/kustomize-controller.",
    links: &["https://github.com/fluxcd/kustomize-controller/blob/v1.6.0/internal/controller/kustomization_controller.go"],
};

fn ready_over_unready(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let claim = ready_claim(parsed)?;
    if tree.dependents.leads().iter().all(|lead| lead.promise() < Promise::WereReady) {
        return None;
    }
    let is_promised = |linked: &&Assessment| match linked.via.as_ref().map(|via| via.promise) {
        Some(Promise::Ready) => true,
        Some(Promise::WereReady) => {
            down_since(linked).zip(claim.since).is_some_and(|(down, ready)| down <= ready.plus(START_UP))
        }
        _ => false,
    };
    let belying = tree.assessment().related.iter().filter(|it| is_essential(it) && belies(it)).filter(is_promised);
    let linked = belying.min_by_key(|it| (down_since(it).is_none(), down_since(it)))?;
    let (mention, relation) = (linked.mention(), linked.relation()?);
    let why = match (linked.facts.role, linked.state()) {
        (DependentRole::RunOnce, State::Progressing) => format!("{mention}, which it {relation}, has not finished"),
        (_, state) => format!("{mention}, which it {relation}, is {state}"),
    };
    let since = down_since(linked).map(|since| claim.since.map_or(since, |claimed| since.max(claimed)));
    let cause = linked.as_cause();
    let hit = should_say(claim, State::NotReady, why).since_known(since).resting_on([&claim.path]);
    Some(Hit { grace: cause.is_obstacle().then_some(PLAIN_OUTAGE), ..hit }.caused_by(Some(cause)))
}

fn down_since(linked: &Assessment) -> Option<Time> {
    if linked.facts.role == DependentRole::RunOnce {
        return linked.facts.created;
    }
    [linked.facts.short_since, linked.as_cause().since].into_iter().flatten().min()
}

/// Whether it is down by what it says or runs. Its own links are nothing that another controller could know of.
fn belies(linked: &Assessment) -> bool {
    let facts = &linked.facts;
    match linked.state() {
        _ if !is_down(linked) || facts.unwell_by.is_some() => false,
        State::Terminating => false,
        _ if facts.role == DependentRole::RunOnce => true,
        // A Deployment's default allowance during a rollout is a quarter.
        _ if linked.derived.replicas.is_some() => facts.ready * 4 < facts.wanted * 3,
        state => matches!(state, State::NotReady | State::Failed),
    }
}

pub(crate) static RESOLVED_BUT_ABSENT: Rule = rule! {
    id: "resolved-reference-absent",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // The objects of one release are applied one by one, and some controllers only poll.
    grace: Some(Duration::from_secs(5 * 60)),
    explained_by: &[&claims::UNSUPPORTED, &claims::EXPECTATION_UNMET],
    check: Check::Tree(|tree| tree.read(resolved_but_absent)),
    means: "A custom resource says that it is ready or that its references are resolved, and an object or a \
            Service's port that it names does not exist.",
    matters: "A misspelt or deleted backend goes unnoticed until requests fail.",
    causes: "A controller that sets the condition without looking the object up, or does not watch for its deletion.",
    action: "Correct the name, or create the object. In the controller, resolve each reference on every reconcile.",
    silent: "Links whose mapping does not promise that; kinds that are not fully listed, as in a file without \
             `--complete`; objects that may be in another cluster.",
    upstream: "RouteConditionResolvedRefs in kubernetes-sigs/gateway-api must be False with the reason BackendNotFound.",
    links: &["https://github.com/kubernetes-sigs/gateway-api/blob/v1.3.0/apis/v1/shared_types.go"],
};

fn resolved_but_absent(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let claim = ready_claim(parsed)?;
    let mut promised =
        tree.dependents.leads().iter().filter(|it| matches!(it.promise(), Promise::Exist | Promise::Ready));
    let (absent, field) = promised.find_map(|lead| {
        let target = lead.reference()?;
        match lead.missing_port(parsed.custom) {
            Some(port) => Some((format!("port {port} of {target}"), lead.field)),
            None => lead.targets().are_absent().then(|| (target.to_string(), lead.field)),
        }
    })?;
    let hit = should_say(claim, State::NotReady, format_args!("{absent} of {field} does not exist"));
    Some(hit.since_known(last_status_change(parsed, tree)).resting_on([&claim.path]))
}

/// A route keeps its conditions, and so its times, in the entries for its parents.
fn last_status_change(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Time> {
    let of_parts = parsed.parts.iter().flat_map(|part| part.conditions.iter());
    of_parts.filter_map(|condition| condition.last_transition_time).max().max(tree.cx.object.status_changed())
}

pub(crate) static BLAMES_WELL_OBJECT: Rule = rule! {
    id: "blames-well-object",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // A controller that has failed backs off, and may look again only at its interval.
    grace: Some(Duration::from_secs(10 * 60)),
    explained_by: &[&claims::UNSUPPORTED, &claims::EXPECTATION_UNMET, &fields::DISAGREE],
    check: Check::Tree(|tree| tree.read(blames_well_object)),
    means: "A custom resource says that it waits for another object, or has failed by it, long after that one is ready.",
    matters: "People look for a fault where there is none, and the object stays stuck until someone touches it.",
    causes: "A controller that does not watch what it waits for, or missed the event that it was waiting for.",
    action: "Touch the object to have it reconciled. In the controller, watch the linked kind, or requeue while waiting.",
    silent: "Links whose mapping has no `blamedBy`; any blamed object that is not ready, is scaled to zero or is out \
             of sight; a paused object, or one that is behind its spec.",
    upstream: "Each shipped mapping names its source, such as the issuer's check in cert-manager/cert-manager.",
    links: &["https://github.com/cert-manager/cert-manager/blob/v1.18.0/pkg/controller/certificaterequests/sync.go"],
};

fn blames_well_object(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let statement =
        parsed.deciding().filter(|it| it.state.is_trouble() && parsed.is_in_force() && parsed.outcome().is_none())?;
    let leads = Vec::from_iter(tree.dependents.leads().iter().filter(|lead| is_blamed(lead, tree.cx.object)));
    let is_at_hand = |lead: &&Lead<'_>| {
        let is_found = lead.reference().is_none() || !lead.targets().found.is_empty();
        is_found && !lead.targets().has_unknown && lead.missing_port(parsed.custom).is_none()
    };
    if leads.is_empty() || !leads.iter().all(is_at_hand) {
        return None;
    }
    let assessment = tree.assessment();
    let linked = assessment.related.iter().chain(&assessment.dependents);
    let blamed =
        Vec::from_iter(linked.filter(|it| it.via.as_ref().is_some_and(|via| via.suspicion == Suspicion::Blamed)));
    let is_ready = |it: &&Assessment| {
        matches!(it.state(), State::Ready | State::Succeeded)
            && it.derived.replicas.as_ref().is_none_or(|it| it.desired > 0)
    };
    if !blamed.iter().all(is_ready) {
        return None;
    }
    let why = match &blamed[..] {
        [] => return None,
        [only] => format!("it blames {}, which is {}", only.mention(), only.state()),
        all => format!("all {} objects that it blames are ready", all.len()),
    };
    let hit = should_say(statement, "what holds now", why).resting_on([&statement.path]);
    // A Service has no times of its own, and has served since its pods have.
    let settled = blamed.iter().flat_map(|it| it.all_linked()).filter_map(|it| it.since).max();
    Some(hit.since_known(settled.and(settled.max(last_status_change(parsed, tree)))))
}
