//! A status against the spec and the clock.

use std::time::Duration;

use super::fields::{self, should_say};
use crate::derive::custom::echo;
use crate::derive::custom::parsed::PAUSE_FIELDS;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::custom::statement::{Role, Statement};
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, USUAL_GRACE};
use crate::lint::rules::claims;
use crate::mapping::Scope;
use crate::mapping::conventions::{asks_for_pause, names_a_pause};
use crate::model::kind::Kind;
use crate::model::state::State;

pub(crate) static PAUSE_MISMATCH: Rule = rule! {
    id: "pause-disagrees-with-spec",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // Resuming may start many pods before it is reported.
    grace: Some(Duration::from_secs(2 * 60)),
    explained_by: &[&claims::UNSUPPORTED, &claims::EXPECTATION_UNMET],
    check: Check::State(|cx| cx.read(pause_mismatch)),
    means: "The status has long said paused or suspended although nothing asks for that, or the reverse.",
    matters: "People wait for an object that will not move, or take one for idle that is at work.",
    causes: "A controller that clears the condition only for an explicit false, or that skips its status write \
             while paused.",
    action: "Set the condition from the spec on every reconcile, and treat an absent field as false.",
    silent: "A status that gives a reason of its own for the pause; an object that an owner may have paused; a \
             spec with no field for a pause, unless a mapping has `pausedOnRequest`; a kind that keeps no such \
             condition.",
    upstream: "syncJob in pkg/controller/job/job_controller.go sets Suspended from spec.suspend, and operators \
               follow it.",
    links: &[k8s!("pkg/controller/job/job_controller.go")],
};

fn pause_mismatch(parsed: &ParsedStatus<'_>, cx: &Context<'_>) -> Option<Hit> {
    if parsed.outcome().is_some() {
        return None;
    }
    let hit = match parsed.pause_request() {
        Some(request) => request_denied(parsed, &request),
        None => unrequested(parsed),
    }?;
    let edit = parsed.custom.last_edit();
    let since = if parsed.custom.is_unedited() {
        edit.max(cx.object.status_changed())
    } else {
        edit.and(edit.max(cx.object.status_changed()))
    };
    Some(hit.since_known(since))
}

fn request_denied(parsed: &ParsedStatus<'_>, request: &str) -> Option<Hit> {
    let conditions = || parsed.custom.conditions.iter().filter(|condition| names_a_pause(&condition.name));
    if !request.starts_with("spec.")
        || parsed.statements.iter().any(|it| it.state == State::Suspended)
        || conditions().any(|it| it.is_true())
    {
        return None;
    }
    let denial = conditions().find(|condition| condition.is_false())?;
    Some(Hit::condition(denial, "True", request).resting_on([denial.path("status")]))
}

fn unrequested(parsed: &ParsedStatus<'_>) -> Option<Hit> {
    let (custom, spec) = (parsed.custom, &parsed.custom.spec);
    let says_paused = |it: &&Statement| {
        it.state == State::Suspended && [&it.name, &it.value, &it.reason].iter().any(|text| names_a_pause(text))
    };
    let statement = parsed.statements.iter().find(says_paused)?;
    // A pause may also come from a step of the spec, from an owner, or from a command that the status records.
    let has_other_cause =
        asks_for_pause(&spec.to_value()) || asks_for_pause(&custom.status) || !custom.meta.owner_references.is_empty();
    let explicit = PAUSE_FIELDS.iter().find(|key| spec[key] == false);
    let on_request = parsed.schema.mapping.and_then(|mapping| mapping.paused_on_request.as_ref());
    let needs_request = on_request.is_some_and(|test| test.holds(Scope::of(custom, None)) == Some(true));
    let why = match explicit {
        _ if has_other_cause && !needs_request => return None,
        Some(key) => format!("spec.{key} is false"),
        None if needs_request => "neither the spec nor an annotation asks for a pause".to_owned(),
        // A pause may also come by a label, a value or a subresource.
        None => return None,
    };
    let clause = if names_a_pause(&statement.name) || !statement.is_condition {
        statement.clause()
    } else {
        format!("{} ({})", statement.clause(), statement.reason)
    };
    Some(
        Hit::new(&statement.path, &statement.value, "not paused", format!("{clause} but should say not paused: {why}"))
            .resting_on([&statement.path]),
    )
}

pub(crate) static READY_PAST_EXPIRY: Rule = rule! {
    id: "ready-past-expiry",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    grace: USUAL_GRACE,
    explained_by: &[&claims::UNSUPPORTED, &claims::EXPECTATION_UNMET],
    check: Check::Status(|cx| cx.read(ready_past_expiry)),
    means: "The status says ready, although its own notAfter or expiry time has passed.",
    matters: "Alerts and dashboards show a certificate, token or lease as good while its users are refused.",
    causes: "A controller that looks at the object only when it changes, and sets no timer for the expiry.",
    action: "Requeue the object for its expiry, and compute Ready from the clock.",
    silent: "A paused object; an object without such a time, or that says it is not ready.",
    upstream: "The readiness policies of cert-manager/cert-manager, \
               internal/controller/certificates/policies/checks.go, count an expired certificate as not ready.",
    links: &[
        "https://github.com/cert-manager/cert-manager/blob/v1.18.0/internal/controller/certificates/policies/checks.go",
    ],
};

fn ready_past_expiry(parsed: &ParsedStatus<'_>, cx: &Context<'_>) -> Option<Hit> {
    let (key, expiry) = parsed.expiry()?;
    if cx.now? <= expiry || parsed.is_suspended() {
        return None;
    }
    let claim = parsed.ready_claims().find(|claim| claim.state == State::Ready)?;
    Some(
        should_say(claim, State::NotReady, format_args!("{key} was {expiry}"))
            .since(Some(expiry))
            .resting_on([format!("status.{key}")]),
    )
}

pub(crate) static OLDER_THAN_SPEC: Rule = rule! {
    id: "status-older-than-spec",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // A controller that has failed backs off, and may look again only at its interval.
    grace: Some(Duration::from_secs(10 * 60)),
    explained_by: &[&claims::UNSUPPORTED, &claims::EXPECTATION_UNMET, &fields::DISAGREE],
    check: Check::State(|cx| cx.read(older_than_spec)),
    means: "A status without an observed generation has not been written since the spec was edited, and shows it: it \
            repeats the old version or image, or keeps an error beside a phase that is well.",
    matters: "The edit looks applied when it is not, or a mended fault still looks broken.",
    causes: "A controller that missed the edit, or that writes the status only on some paths.",
    action: "Write the status, with observedGeneration, at the end of every reconcile.",
    silent: "A status that names a generation; an object without field managers, whose writes have no times; an error \
             with nothing against it, which the edit may not have mended; a paused object.",
    upstream: "checkGeneration in kubernetes-sigs/cli-utils, pkg/kstatus/status/generic.go, takes a status without a \
               generation for current.",
    links: &["https://github.com/kubernetes-sigs/cli-utils/blob/v0.37.2/pkg/kstatus/status/generic.go"],
};

fn older_than_spec(parsed: &ParsedStatus<'_>, _: &Context<'_>) -> Option<Hit> {
    if !parsed.predates_edit() || parsed.is_suspended() || parsed.runs_to_completion {
        return None;
    }
    let statement = parsed.deciding()?;
    let hit = if statement.state == State::Ready {
        let echo = echo::outdated(parsed)?;
        let why = format_args!("that is spec.{}, and the status has not been written since the edit", echo.field);
        Hit::field(echo.key, echo.reported, echo.wanted, why)
    } else {
        let is_well = |word: &&Statement| word.state == State::Ready && !word.is_condition;
        let word = parsed.with_role(Role::Word).find(is_well).filter(|_| statement.state == State::NotReady)?;
        should_say(statement, "what holds now", format_args!("it is older than the last edit, and {}", word.clause()))
    };
    Some(hit.since_known(parsed.custom.last_edit()))
}
