//! The version that a status claims, against the images and revisions that its pods run.

use std::time::Duration;

use super::readiness::{READY_OVER_UNREADY, settled_since};
use crate::derive::custom::echo::{self, has_same_form};
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::reason::Reason;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Hit, Rule, Tree};
use crate::lint::rules::claims;
use crate::lint::rules::custom::fields::should_say;
use crate::lint::rules::custom::spec;
use crate::model::container::image_tag;
use crate::model::kind::Kind;
use crate::model::object::View;
use crate::model::pod::Pod;
use crate::model::state::State;
use crate::snapshot::Id;

pub(crate) static NOT_RUNNING: Rule = rule! {
    id: "claimed-version-not-running",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // Some operators record the new version first, and replace the pods in a later pass.
    grace: Some(Duration::from_secs(10 * 60)),
    explained_by: &[&claims::UNSUPPORTED, &claims::EXPECTATION_UNMET, &READY_OVER_UNREADY, &spec::OLDER_THAN_SPEC],
    check: Check::Tree(|tree| tree.read(|parsed, tree| not_running(parsed, tree).or_else(|| not_rolled_out(parsed, tree)))),
    means: "After an edit, a status names a version or image that none of its pods runs, or says ready while the rollout \
            has failed and only the old pods serve.",
    matters: "An upgrade, or a fix for a vulnerability, is taken for done.",
    causes: "An operator that copies the version from the spec, or looks at a workload before it has begun to roll.",
    action: "Record the version once the pods of the new revision are ready.",
    silent: "A spec that was never edited; tags of another form than the version, or images pinned by digest; any pod \
             that runs the version; a status that says that it is still at work.",
    upstream: "completeRollingUpdate in pkg/controller/statefulset/stateful_set_utils.go moves currentRevision only \
               once every pod is updated and ready.",
    links: &[k8s!("pkg/controller/statefulset/stateful_set_utils.go")],
};

fn not_running(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let is_done = parsed.deciding().is_some_and(|it| matches!(it.state, State::Ready | State::Succeeded));
    if !is_done || !parsed.is_in_force() || parsed.custom.is_unedited() || tree.dependents.has_unknown() {
        return None;
    }
    let echo = echo::all(parsed).find(|it| ["version", "image"].contains(&it.field))?;
    let tag_of = |text| Some(if echo.field == "image" { image_tag(text)? } else { text }.trim_start_matches('v'));
    let (claimed, wanted) = (tag_of(echo.reported)?, tag_of(echo.wanted)?);

    let below = tree.assessment().all();
    let live_pods = below.iter().filter(|it| it.object.is(Kind::Pod) && !it.has_ended());
    let pods = Vec::from_iter(live_pods.filter_map(|pod| tree.dependents.snapshot.get(Id::of_subject(&pod.object))));
    let containers = pods.iter().filter_map(Pod::of).flat_map(|pod| &pod.spec.containers);
    let tags = Vec::from_iter(containers.map(|container| container.tag.trim_start_matches('v')));
    // An image without a tag could be of any version.
    if tags.iter().any(|tag| tag.is_empty() || tag.contains(claimed)) {
        return None;
    }
    // The spec is the second sign that the field is about these images: it agrees with the status, or with the pods.
    let is_comparable = |tag: &str| has_same_form(tag, claimed) && tag.contains('.');
    let running = tags.iter().find(|tag| is_comparable(tag) && (wanted == claimed || wanted == **tag))?;
    let hit =
        Hit::field(echo.key, echo.reported, running, "its pods run an image with that tag, and none runs this one");
    Some(hit.since_both(settled_since(tree.assessed_dependents()).max(parsed.custom.last_edit()), tree.cx.object))
}

fn not_rolled_out(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    // Available holds for as long as the old pods serve.
    let claim = parsed.ready_claims().find(|claim| claim.is_healthy() && claim.name != "Available")?;
    let follows_edit = claim.since.zip(parsed.custom.last_edit()).is_some_and(|(since, edit)| since >= edit);
    let speaks_of_edit = !parsed.custom.is_unedited() && (parsed.freshness.is_current() || follows_edit);
    let admits_trouble = parsed.statements.iter().any(|statement| !statement.meaning.is_good());
    if !speaks_of_edit || admits_trouble || !parsed.is_in_force() || !parsed.needs_dependents() {
        return None;
    }
    let below = tree.assessment().all();
    let stalled = below
        .into_iter()
        .find(|it| it.object.is(Kind::Deployment) && it.derived.reason == Reason::ProgressDeadlineExceeded)?;
    let why = format_args!("the rollout of {} has failed", stalled.mention());
    let hit = should_say(claim, State::NotReady, why).since_known(stalled.since.max(claim.since));
    Some(hit.resting_on([&claim.path]).caused_by(stalled.cause.clone()))
}
