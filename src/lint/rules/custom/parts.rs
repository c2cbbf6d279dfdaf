//! A status against the parts that it lists: shards, tasks, listeners, members.

use std::time::Duration;

use super::fields::{self, conflict_hit, should_say};
use crate::derive::custom::conflicts;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::custom::parts::Part;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule};
use crate::lint::rules::claims;
use crate::mapping::conventions::MAX_PARTS;
use crate::mapping::vocabulary::Meaning;
use crate::model::kind::Kind;
use crate::model::state::State;

pub(crate) static SUMMARY_DISAGREES: Rule = rule! {
    id: "summary-disagrees-with-parts",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // A controller reports on its parts first, and acts on that in a later pass.
    grace: Some(Duration::from_secs(2 * 60)),
    explained_by: &[&claims::UNSUPPORTED, &claims::EXPECTATION_UNMET, &fields::DISAGREE],
    check: Check::Status(|cx| cx.read(summary_disagrees)),
    means: "The summary of a status has long said something that its own shards, tasks, listeners or members do \
            not bear out.",
    matters: "Readers see only the summary, and miss the part that is down, or wait for work that is over.",
    causes: "A summary taken from the first or last part alone, or one that is set once and never again.",
    action: "Derive the summary from all parts on every reconcile.",
    silent: "A few unwell parts among many; some beside Available or Programmed; a failed step beside one that \
             succeeded; lists of past events.",
    upstream: "Condition in kubernetes/apimachinery, pkg/apis/meta/v1/types.go: a condition describes the current \
               state of its object. Which field is meant is a guess from names.",
    links: &["https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/apis/meta/v1/types.go"],
};

fn summary_disagrees(parsed: &ParsedStatus<'_>, _: &Context<'_>) -> Vec<Hit> {
    if !parsed.is_in_force() {
        return Vec::new();
    }
    let mut hits = Vec::from_iter(conflicts::by_part(parsed).map(conflict_hit));
    for siblings in parsed.parts.chunk_by(|a, b| a.list == b.list) {
        hits.extend(running_over(parsed, siblings));
        hits.extend(succeeded_over(parsed, siblings));
        hits.extend(wrong_sum(parsed, siblings));
    }
    hits
}

fn state_of(part: &Part<'_>) -> Option<State> {
    part.statement.as_ref().map(|statement| statement.state)
}

fn running_over(parsed: &ParsedStatus<'_>, parts: &[Part<'_>]) -> Option<Hit> {
    let running = parsed.live_claim().filter(|claim| claim.meaning == Meaning::Running)?;
    let list = format!("status.{}", parts[0].list);
    let has_ended = |part: &Part<'_>| match state_of(part) {
        Some(state) => matches!(state, State::Succeeded | State::Failed),
        None => part.fields["error"].as_str().is_some_and(|error| !error.is_empty()),
    };
    if parts.iter().all(has_ended) {
        return Some(
            should_say(running, "that it has ended", format_args!("everything in {} has", parts[0].list))
                .resting_on([list]),
        );
    }
    let is_dead = |part: &&Part<'_>| {
        part.count("failed") > 0 && ["active", "ready", "succeeded"].iter().all(|key| part.count(key) == 0)
    };
    let dead = parts.iter().find(is_dead)?;
    let why = format_args!("{} counts {} failed and none active", dead.name(), dead.count("failed"));
    Some(should_say(running, State::NotReady, why).resting_on([list]))
}

/// A step may be allowed to fail, so one failure beside a success proves nothing.
fn succeeded_over(parsed: &ParsedStatus<'_>, parts: &[Part<'_>]) -> Option<Hit> {
    let success = parsed.outcome().filter(|outcome| outcome.state == State::Succeeded)?;
    if parts.iter().any(|part| state_of(part) == Some(State::Succeeded)) {
        return None;
    }
    let failed = parts.iter().find(|part| state_of(part) == Some(State::Failed))?;
    let why = format_args!("{} has failed, and nothing beside it has succeeded", failed.name());
    Some(should_say(success, State::Failed, why).resting_on([&failed.path]))
}

/// Where the parts' totals add up to that of the whole, so must their other counters.
fn wrong_sum(parsed: &ParsedStatus<'_>, parts: &[Part<'_>]) -> Option<Hit> {
    let sum = |key: &str| parts.iter().map(|part| part.count(key)).fold(0, i64::saturating_add);
    let counts = &parsed.counts;
    counts.total.as_ref().filter(|total| total.value > 0 && total.value == sum(total.name()))?;
    let mut counters = [&counts.ready, &counts.available, &counts.updated].into_iter().flatten();
    let wrong = counters
        .find(|it| parts.iter().any(|part| part.fields.get(it.name()).is_some()) && it.value != sum(it.name()))?;
    let why = format_args!("that is the sum over {}", parts[0].list);
    Some(
        Hit::should_be(wrong.name(), &wrong.path, wrong.value, sum(wrong.name()), why)
            .resting_on([format!("status.{}", parts[0].list)]),
    )
}

pub(crate) static NOT_IN_SPEC: Rule = rule! {
    id: "status-part-not-in-spec",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // What was removed may be drained first.
    grace: Some(Duration::from_secs(5 * 60)),
    check: Check::State(|cx| cx.read(not_in_spec)),
    means: "The status still reports a listener, group or other named part as working, long after the spec has \
            dropped it.",
    matters: "People and tools take the part for being in service.",
    causes: "A controller that updates the entries of a list one by one, and never removes any.",
    action: "Build the list afresh from the spec on every reconcile.",
    silent: "A list whose names have nothing in common with those of the spec; a part that says it is going; a \
             status that is behind its spec.",
    upstream: "ListenerStatus in kubernetes-sigs/gateway-api, apis/v1/gateway_types.go, has one entry for each \
               listener of the spec; other kinds are taken to do likewise.",
    links: &["https://github.com/kubernetes-sigs/gateway-api/blob/v1.3.0/apis/v1/gateway_types.go"],
};

fn not_in_spec(parsed: &ParsedStatus<'_>, cx: &Context<'_>) -> Option<Hit> {
    if parsed.is_suspended() || parsed.custom.is_unedited() || !cx.status_describes_spec(parsed.freshness.stated()) {
        return None;
    }
    // `None` if the spec has no such list, or its entries have no such key.
    let is_declared = |part: &Part<'_>| {
        let (key, name) = part.key?;
        let declared = parsed.custom.spec[part.list].as_array().filter(|entries| entries.len() <= MAX_PARTS)?;
        let names: Option<Vec<_>> = declared.iter().map(|entry| entry[key].as_str()).collect();
        Some(names?.contains(&name))
    };
    let has_declared_sibling =
        |part: &Part<'_>| parsed.parts.iter().any(|it| it.list == part.list && is_declared(it) == Some(true));
    let is_stray =
        |part: &&Part<'_>| is_declared(part) == Some(false) && state_of(part).is_none_or(|state| state == State::Ready);
    let stray = parsed.parts.iter().filter(is_stray).find(|part| has_declared_sibling(part))?;
    let why = format_args!("spec.{} has no such entry", stray.list);
    Some(
        Hit::should_be(stray.name(), &stray.path, "present", "absent", why)
            .since_known(parsed.custom.last_edit().max(cx.object.status_changed())),
    )
}
