//! The comparisons that a mapping declares.

use std::time::Duration;

use crate::derive::custom::conflicts;
use crate::derive::custom::parsed::ParsedStatus;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Reports, Rule, USUAL_GRACE};
use crate::mapping::{Claim, Comparison, Scope};
use crate::model::kind::Kind;

/// A comparison that reads the spec has no verdict until the status describes that spec.
fn may_read_spec(parsed: &ParsedStatus<'_>, cx: &Context<'_>) -> bool {
    cx.status_describes_spec(parsed.freshness.stated())
}

pub(super) fn broken_inequalities(parsed: &ParsedStatus<'_>, cx: &Context<'_>) -> Vec<Hit> {
    let scope = Scope::of(parsed.custom, cx.now);
    let is_fair = |it: &&Comparison| may_read_spec(parsed, cx) || it.paths().iter().all(|path| !path.is_in_spec());
    let declared = cx.mapping.iter().flat_map(|mapping| &mapping.inequalities).filter(is_fair);
    let hit = |it: &Comparison| {
        Hit::new(&*it.left, it.left.text(scope), it.expectation(scope), it.complaint(scope))
            .resting_on(it.paths().into_iter().map(|path| &**path))
    };
    declared.filter(|it| parsed.custom.has_status && it.holds(scope) == Some(false)).map(hit).collect()
}

fn broken(claims: &[Claim], parsed: &ParsedStatus<'_>, cx: &Context<'_>) -> Vec<Hit> {
    let scope = Scope::of(parsed.custom, cx.now);
    let hit = |(claim, test): (&Claim, &crate::mapping::Predicate)| {
        let subject = claim.when.subject(scope);
        let is_structure = subject.read(scope).is_some_and(|value| value.is_object() || value.is_array());
        let reported = if is_structure { "set".to_owned() } else { subject.text(scope) };
        let derived = match reported.as_str() {
            _ if is_structure => "absent".to_owned(),
            "absent" => "set".to_owned(),
            "True" | "true" => "False".to_owned(),
            "False" | "false" => "True".to_owned(),
            word => format!("not {word}"),
        };
        let (name, facts) = (subject.name(), test.counterexample(scope));
        let message = if derived.starts_with("not ") {
            format!("{name} is {reported}, which it should not be while {facts}")
        } else {
            format!("{name} is {reported} but should be {derived}: {facts}")
        };
        Hit::new(&**subject, reported, derived, message).resting_on(test.paths().into_iter().map(|path| &**path))
    };
    conflicts::broken(claims, scope, may_read_spec(parsed, cx))
        .into_iter()
        .map(|(claim, test)| Hit { grace: claim.grace.map(|period| period.0), ..hit((claim, test)) })
        .collect()
}

pub(crate) static UNSUPPORTED: Rule = rule! {
    id: "claim-unsupported",
    class: Class::Contradiction,
    kinds: &[Kind::Custom],
    reports: Reports::EachField,
    explained_by: &[&super::counters::NEGATIVE, &super::counters::ORDER, &super::conditions::TERMINAL_REVERTED],
    check: Check::Status(|cx| cx.read(|parsed, cx| broken(cx.mapping.map_or(&[], |it| &it.claims), parsed, cx))),
    means: "A phase or condition says something that other fields rule out, such as Ready beside a failed dependent.",
    matters: "GitOps tools and people read the summary field and never the details.",
    causes: "A controller that sets the summary on one code path and the details on another.",
    action: "Compute the summary from the other fields as the last step before writing.",
    silent: "Kinds without `claims` in a mapping; comparisons with a spec that the status has not observed.",
    upstream: "Each shipped mapping names its source, such as CalculateRolloutPhase in argoproj/argo-rollouts.",
    links: &["https://github.com/argoproj/argo-rollouts/blob/v1.8.0/utils/rollout/rolloututil.go"],
};

pub(crate) static EXPECTATION_UNMET: Rule = rule! {
    id: "expectation-unmet",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    grace: USUAL_GRACE,
    reports: Reports::EachField,
    explained_by: &[&super::counters::NEGATIVE, &super::counters::ORDER, &UNSUPPORTED],
    check: Check::Status(|cx| cx.read(expectation_unmet)),
    means: "A phase or condition has outlasted what a mapping says that it goes with.",
    matters: "People and tools act on the summary field, which is no longer true.",
    causes: "A controller that sets a field when something happens, and has no path that takes it back.",
    action: "Compute the field afresh on every reconcile.",
    silent: "Kinds without `expectations` in a mapping; a paused object; the moments before the next reconcile.",
    upstream: "Each shipped mapping names its source, such as calculateStatus in ray-project/kuberay.",
    links: &[
        "https://github.com/ray-project/kuberay/blob/v1.4.0/ray-operator/controllers/ray/raycluster_controller.go",
    ],
};

fn expectation_unmet(parsed: &ParsedStatus<'_>, cx: &Context<'_>) -> Vec<Hit> {
    match cx.mapping {
        Some(mapping) if parsed.pause_request().is_none() => broken(&mapping.expectations, parsed, cx),
        _ => Vec::new(),
    }
}

pub(crate) static ACTIVE_WHILE_DELETING: Rule = rule! {
    id: "active-while-deleting",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    grace: Some(Duration::from_secs(5 * 60)),
    check: Check::Deleting(|cx| cx.read(active_while_deleting)),
    means: "An object has long been being deleted, and its status still says what its controller takes back at that.",
    matters: "People and other controllers go on sending work to something that takes none.",
    causes: "A controller that returns early on a deletion timestamp, before it updates the status.",
    action: "See which finalizer holds the object. In the controller, write the status on the path for deletion too.",
    silent: "Kinds without `whileDeleting` in a mapping: most controllers leave the status alone once deletion starts.",
    upstream: "ClusterQueueReadiness in kubernetes-sigs/kueue gives Active=False with the reason Terminating.",
    links: &["https://github.com/kubernetes-sigs/kueue/blob/v0.12.0/pkg/cache/clusterqueue.go"],
};

fn active_while_deleting(parsed: &ParsedStatus<'_>, cx: &Context<'_>) -> Option<Hit> {
    let deleted = parsed.custom.meta.deletion_timestamp?;
    let scope = Scope::of(parsed.custom, cx.now);
    let test = cx.mapping?.while_deleting.iter().find(|test| test.holds(scope) == Some(false))?;
    let subject = test.subject(scope);
    let reported = subject.text(scope);
    let message = format!("{} is {reported}, which it should not be while the object is being deleted", subject.name());
    Some(Hit::new(&**subject, &reported, format!("not {reported}"), message).since(Some(deleted)))
}
