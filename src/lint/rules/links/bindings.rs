//! The two ends of a binding, such as a claim and its volume, against each other.

use std::time::Duration;

use super::readiness::ready_claim;
use crate::derive::custom::parsed::ParsedStatus;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Hit, Rule, Tree};
use crate::lint::rules::custom::fields::should_say;
use crate::mapping::links::points_to;
use crate::model::custom::{Custom, time_of};
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::Relation;
use crate::model::object::{Object, View};
use crate::model::state::State;
use crate::model::time::Time;

pub(crate) static ENDS_DISAGREE: Rule = rule! {
    id: "binding-ends-disagree",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // The two ends are written one after the other, and the volume controller resyncs every 15 seconds.
    grace: Some(Duration::from_secs(2 * 60)),
    check: Check::Tree(|tree| tree.read(|parsed, tree| bound_to_another(parsed, tree).or_else(|| unbound_claim(parsed, tree)))),
    means: "An object says that it is bound while the other end is bound to something else, or a claim stays Pending \
            although its volume is bound to it.",
    matters: "Pods wait for a volume that is there, or two users take the same data for their own.",
    causes: "A binding that was rewritten by hand, by a restore or by a populator, or a controller that missed it.",
    action: "Compare the two references, uids included, and correct the one that is wrong.",
    silent: "An end that names nothing; a volume that is only reserved for a claim's name; kinds whose mapping has no \
             `backReference`.",
    upstream: "bind in pkg/controller/volume/persistentvolume/pv_controller.go writes the volume, and then the claim.",
    links: &[k8s!("pkg/controller/volume/persistentvolume/pv_controller.go")],
};

fn bound_to_another(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let claim = ready_claim(parsed)?;
    tree.dependents.leads().iter().find_map(|lead| {
        let path = lead.row()?.back_reference.as_ref()?;
        let other_end = lead.targets().found.first()?;
        if points_to(Custom::of(other_end)?.get(path)?, parsed.custom)? {
            return None;
        }
        let why = format!("{path} of {} names another object", lead.reference()?);
        let hit = should_say(claim, State::NotReady, why).resting_on([&claim.path]);
        Some(hit.since_both(last_write(other_end), tree.cx.object))
    })
}

fn unbound_claim(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let claim = parsed.custom;
    if claim.group_kind() != GroupKind::CLAIM || claim.status["phase"] != "Pending" {
        return None;
    }
    let is_bound_to_it = |volume: &Object| {
        Custom::of(volume)
            .is_some_and(|it| it.status["phase"] == "Bound" && it.spec["claimRef"]["uid"] == claim.meta.uid)
    };
    let volume = tree.dependents.snapshot.sources(claim, &[Relation::BoundTo]).into_iter().find(is_bound_to_it)?;
    let hit = Hit::field("phase", "Pending", "Bound", "a PersistentVolume is Bound, and names this claim by its uid");
    Some(hit.since_both(last_write(&volume), tree.cx.object))
}

fn last_write(object: &Object) -> Option<Time> {
    let phase_changed = Custom::of(object).and_then(|custom| time_of(&custom.status["lastPhaseTransitionTime"]));
    phase_changed.max(object.status_changed()).max(object.header().last_edit())
}
