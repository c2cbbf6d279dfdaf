//! An object, given what it is linked to beside its dependents. What it manages or requires can take its readiness
//! away. What it needs or selects only explains trouble that it admits.

use super::assessment::{Assessment, Cause, DependentRole, Suspicion, Via};
use super::{overrule, overrule_state};
use crate::derive::reason::Reason;
use crate::mapping::Scope;
use crate::model::custom::Custom;
use crate::model::kind::{GroupKind, Kind, is_kubernetes_group};
use crate::model::link::{Reference, Relation, Target};
use crate::model::object::{Object, View};
use crate::model::pod::{Pod, SCHEDULED};
use crate::model::state::State;
use crate::snapshot::Lead;

/// `assessment.related` holds what those of `all_leads` have led to that bear on its state.
pub(super) fn weigh(assessment: &mut Assessment, object: &Object, all_leads: &[Lead<'_>]) {
    let leads = &Vec::from_iter(all_leads.iter().filter(|lead| lead.bears_on(assessment.claimed)));
    let related = assessment.related.clone();
    assessment.dependents_out_of_sight |=
        is_out_of_sight(leads) || related.iter().any(|it| is_essential(it) && it.dependents_out_of_sight);
    if assessment.facts.is_final || matches!(assessment.state(), State::Suspended | State::Terminating) {
        return;
    }
    let unwell = Vec::from_iter(related.iter().filter(|it| is_essential(it) && is_down(it)));
    if assessment.state().is_trouble() {
        explain(assessment, leads, &unwell, &related);
    } else if let Some((lead, target)) = absent(leads).find(|(lead, _)| is_binding(lead.relation)) {
        let message = format!("{} {target}, which it {}, does not exist", claim(assessment), lead.relation);
        overrule(assessment, State::NotReady, message, None);
        name_absence(assessment, target);
        assessment.facts.unwell_by = Some(lead.relation);
    } else if let Some(cause) = Cause::among(unwell.iter().copied()) {
        let worst = unwell.iter().find(|it| it.as_cause().object == cause.object).unwrap_or(&unwell[0]);
        let is_broken = cause.is_obstacle() || matches!(worst.state(), State::NotReady | State::Failed);
        let relation = worst.relation().unwrap_or(Relation::Requires);
        let Assessment { object, derived, .. } = worst;
        let why = format!("{} {}, which it {relation}, is {}", object.kind, object.name, derived.state);
        let state = if is_broken { State::NotReady } else { State::Progressing };
        overrule(assessment, state, format!("{} {why}", claim(assessment)), Some(cause));
        assessment.facts.unwell_by = Some(relation);
    } else if let Some(target) = unanswered(object, all_leads) {
        overrule(assessment, State::Progressing, format!("its status says nothing yet of {target}"), None);
        assessment.facts.unwell_by = Some(Relation::Requires);
    }
}

fn claim(assessment: &Assessment) -> &'static str {
    if assessment.claimed == State::Unknown {
        "its status does not say, and"
    } else {
        "its status says that it is ready, but"
    }
}

fn is_binding(relation: Relation) -> bool {
    matches!(relation, Relation::Manages | Relation::Requires)
}

/// Whether its state counts for that of the object which links to it.
pub(crate) fn is_essential(linked: &Assessment) -> bool {
    match linked.relation() {
        // As under an owner, a claim or a Service can rightly wait for ever. So can an Ingress for its address.
        Some(Relation::Manages) => {
            let is_built_in_resource = linked.facts.role == DependentRole::CustomResource
                && is_kubernetes_group(linked.object.group_kind().group);
            linked.facts.role != DependentRole::None && !(is_built_in_resource && linked.state() == State::Progressing)
        }
        Some(Relation::Requires) => linked.state() != State::Unknown,
        _ => false,
    }
}

pub(crate) fn is_down(linked: &Assessment) -> bool {
    // A Service is reached through its endpoints, whether or not its load balancer is there yet.
    let serves = linked.object.group_kind() == GroupKind::SERVICE && linked.facts.ready > 0;
    !linked.is_well() && linked.state() != State::Unknown && !serves
}

/// The objects that are named and known not to exist.
fn absent<'l, 'a>(leads: &[&'l Lead<'a>]) -> impl Iterator<Item = (&'l Lead<'a>, Reference<'a>)> {
    leads.iter().filter_map(|lead| Some((*lead, lead.reference().filter(|_| lead.targets().are_absent())?)))
}

/// Whether its own word had to be taken for something that its state rests on.
fn is_out_of_sight(leads: &[&Lead<'_>]) -> bool {
    let binding = || leads.iter().filter(|lead| is_binding(lead.relation));
    let finds_nothing = binding().all(|lead| lead.targets().found.is_empty());
    binding().any(|lead| match &lead.target {
        _ if lead.targets().is_complete => false,
        Target::Named(target) => target.kind.is_workload() || lead.relation == Relation::Requires,
        Target::Selected(_) => finds_nothing,
        Target::Elsewhere => true,
    })
}

fn unanswered<'a>(object: &Object, leads: &[Lead<'a>]) -> Option<Reference<'a>> {
    let custom = Custom::of(object)?;
    leads.iter().find_map(|lead| {
        lead.reference().filter(|target| lead.row().is_some_and(|row| row.is_unanswered(*target, custom)))
    })
}

/// Gives a cause to an object that is not well, unless its dependents have.
fn explain(assessment: &mut Assessment, leads: &[&Lead<'_>], unwell: &[&Assessment], related: &[Assessment]) {
    let is_pod = assessment.object.is(Kind::Pod);
    let waits_for_others = matches!(assessment.derived.reason, Reason::Unschedulable | Reason::Starting);
    if assessment.cause.is_some() || (is_pod && !waits_for_others) {
        return;
    }
    // A spec that its controller has not seen yet may be the very fix.
    let may_be_obstructed = assessment.state() == State::Progressing && !assessment.derived.reason.is_unobserved();
    if let Some((lead, target)) = absent(leads).min_by_key(|(lead, _)| lead.is_guess()) {
        assessment.derived.message += &format!("; {target} does not exist");
        if (may_be_obstructed || is_pod) && !lead.is_guess() {
            assessment.derived.state = State::NotReady;
            name_absence(assessment, target);
        }
        return;
    }
    let is_guess = |it: &&Assessment| it.via.as_ref().is_some_and(|via| via.is_guess);
    let known =
        unwell.iter().copied().chain(related.iter().filter(|it| !is_guess(it) && !is_essential(it) && explains(it)));
    match Cause::among(known) {
        Some(cause) if may_be_obstructed && cause.is_obstacle() => {
            overrule_state(assessment, State::NotReady, Some(cause))
        }
        // A pod that cannot be scheduled is stuck, however patiently its claim waits.
        Some(cause) if is_pod && assessment.state() == State::NotReady => {
            assessment.cause = Some(Cause { state: State::NotReady, ..cause });
        }
        Some(cause) => assessment.cause = Some(cause),
        None => {
            assessment.cause = Cause::among(
                related.iter().filter(is_guess).filter(|it| it.state().is_trouble() && it.as_cause().is_obstacle()),
            )
        }
    }
}

/// Whether a needed object is in a state that would hold another up. One that is only on its way does so if the other's
/// status points at it.
fn explains(needed: &Assessment) -> bool {
    let suspicion = needed.via.as_ref().map(|via| via.suspicion);
    match needed.state() {
        State::NotReady | State::Failed => suspicion >= Some(Suspicion::Possible),
        State::Progressing | State::Terminating => suspicion >= Some(Suspicion::Likely),
        _ => false,
    }
}

fn name_absence(assessment: &mut Assessment, target: Reference<'_>) {
    assessment.derived.status = format!("{}NotFound", target.kind.kind);
    let is_storage = [GroupKind::CLAIM, GroupKind::STORAGE_CLASS].contains(&target.kind);
    assessment.derived.reason = if is_storage { Reason::StorageMissing } else { Reason::Other };
}

impl Via {
    pub(crate) fn of(lead: &Lead<'_>, source: &Object, target: &Object) -> Self {
        Self {
            relation: lead.relation,
            field: lead.field.to_owned(),
            promise: lead.promise(),
            is_guess: lead.is_guess(),
            suspicion: suspicion(lead, source),
            is_foreign: target.namespace() != source.namespace(),
        }
    }
}

fn suspicion(lead: &Lead<'_>, source: &Object) -> Suspicion {
    match lead.row() {
        _ if is_blamed(lead, source) => Suspicion::Blamed,
        _ if lead.relation == Relation::Selects => Suspicion::Likely,
        Some(row) if row.when.is_some() => Suspicion::Likely,
        Some(row) if row.blamed_by.is_some() => Suspicion::Cleared,
        _ => Suspicion::Possible,
    }
}

/// Whether the status of `source` puts its trouble down to the targets of `lead`.
pub(crate) fn is_blamed(lead: &Lead<'_>, source: &Object) -> bool {
    if let Some(pod) = Pod::of(source) {
        // The scheduler's VolumeBinding plugin says so in words only.
        let refusal = pod.conditions.get(SCHEDULED).filter(|condition| condition.is_false());
        return refusal.is_some_and(|refusal| refusal.message.to_lowercase().contains("persistentvolumeclaim"));
    }
    let test = lead.row().and_then(|row| row.blamed_by.as_ref());
    test.zip(Custom::of(source)).is_some_and(|(test, custom)| test.holds(Scope::of(custom, None)) == Some(true))
}
