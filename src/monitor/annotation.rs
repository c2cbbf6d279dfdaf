//! The `statuslint/findings` annotation: what it should hold, and when to leave it alone.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::lifecycle::Lifecycle;
pub(crate) use super::observation::Edit;
use crate::derive::freshness::Freshness;
use crate::lint::finding::Finding;
use crate::lint::render;
use crate::model::link::Reference;
use crate::model::object::{Body, Object};
use crate::snapshot::Snapshot;

pub(crate) const KEY: &str = "statuslint/findings";

#[derive(Serialize)]
struct Value<'a> {
    /// Tells the original from the copies that controllers make on what they own.
    uid: &'a str,
    findings: Vec<render::Entry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted: Option<usize>,
}

#[derive(Default, Deserialize)]
struct Stored {
    uid: String,
    findings: Vec<StoredFinding>,
}

#[derive(Deserialize)]
struct StoredFinding {
    rule: String,
}

pub(super) fn of(object: &Object) -> Option<&str> {
    object.header().meta.annotations.findings.as_deref()
}

/// What would make the annotation true, if it is not.
pub(super) fn edit(object: &Object, lifecycle: &Lifecycle, snapshot: &Snapshot) -> Option<Edit> {
    let (header, present) = (object.header(), of(object));
    let open: Vec<&Finding> =
        lifecycle.open.iter().map(Deref::deref).filter(|finding| finding.is_for_people()).collect();
    if open.is_empty() && present.is_none() {
        return None;
    }
    let stored: Stored = present.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    let is_copy = present.is_some() && stored.uid != header.meta.uid;

    // An owner that copies its annotations down would undo each of our writes.
    let is_kept_by_owner = header.meta.owner_references.iter().any(|reference| {
        // Asked first, since unpacking a large owner for each of its pods would cost their square.
        let may_copy = is_copy || reference.kind == "Deployment";
        may_copy
            && snapshot
                .find(Reference::to_owner(reference, &header.meta.namespace))
                .is_some_and(|owner| of(&owner).is_some())
    });
    // After a restart, what had been confirmed by watching is pending again.
    let may_return = !is_copy && stored.findings.iter().any(|it| lifecycle.pending_rules().any(|rule| rule == it.rule));
    if is_kept_by_owner || may_return {
        return None;
    }
    if open.is_empty() {
        return Some(Edit::Remove);
    }
    let (findings, omitted) = render::entries(open);
    let value = Value { uid: &header.meta.uid, findings, omitted: (omitted > 0).then_some(omitted) };
    let text = serde_json::to_string(&value).expect("strings always serialize");
    (present != Some(&text)).then_some(Edit::Set(text))
}

/// Whether the step from `old` to `new` raised the generation only because the annotation changed, as it does on a
/// Deployment. Its status would then look out of date, resolve the finding, and so remove the annotation again.
pub(super) fn only_raised_generation(old: &Object, old_generation: Option<i64>, new: &Object) -> bool {
    let (Body::Deployment(was), Body::Deployment(is)) = (old.body(), new.body()) else { return false };
    let step = i64::from(of(old) != of(new));
    Freshness::of(was).is_current()
        && was.spec == is.spec
        && was.observed_generation == is.observed_generation
        && is.meta.generation == old_generation.map(|generation| generation.saturating_add(step))
}
