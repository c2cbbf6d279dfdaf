//! Conditions of any kind, against each other.

use foldhash::{HashMap, HashMapExt};

use super::contracts;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Reports, Rule};
use crate::model::condition::{self, Condition, Truth};
use crate::model::header::Header;
use crate::model::kind::Kind;
use crate::model::object::Object;

pub(crate) static DUPLICATE_TYPE: Rule = rule! {
    id: "condition-duplicate-type",
    class: Class::Contradiction,
    kinds: Kind::ALL,
    check: Check::Status(|cx| cx.judge(duplicate_type)),
    means: "Two conditions have the same type.",
    matters: "`kubectl wait` and most libraries read the first and others the last, so the object has two answers.",
    causes: "A controller that appends a condition where it should replace it.",
    action: "Update conditions by type, and mark the list `x-kubernetes-list-type: map` in the CRD.",
    silent: "On a custom kind: entries without a status; entries that agree in status and differ in text, which is \
             how some kinds list warnings; a kind mapped with `conditionHistory`. It is only misleading \
             where no mapping holds the kind to the convention.",
    upstream: "ValidateConditions in staging/src/k8s.io/apimachinery/pkg/apis/meta/v1/validation/validation.go.",
    links: &[k8s!("staging/src/k8s.io/apimachinery/pkg/apis/meta/v1/validation/validation.go")],
};

fn duplicate_type(object: &Object, cx: &Context<'_>) -> Vec<Hit> {
    // A CRD may key its conditions by more than their type.
    let field = cx.parsed.and_then(|parsed| parsed.schema.definition?.status_field("conditions"));
    if cx.mapping.is_some_and(|mapping| mapping.condition_history) || field.is_some_and(|it| it.list_keys.len() > 1) {
        return Vec::new();
    }
    let is_custom = object.known_kind() == Some(Kind::Custom);
    let mut first_of_type: HashMap<&str, (usize, &Condition)> =
        HashMap::with_capacity(object.header().conditions.0.len());
    let mut hits = Vec::new();
    for (index, it) in object.header().conditions.iter().enumerate() {
        if it.name.is_empty() || (is_custom && it.status == Truth::Absent) {
            continue;
        }
        let (first_index, first) = *first_of_type.entry(&it.name).or_insert((index, it));
        let is_list_of_notes =
            is_custom && first.status == it.status && (&first.reason, &first.message) != (&it.reason, &it.message);
        if first_index != index && !is_list_of_notes {
            let reported = format!("{}={}", it.name, it.status);
            let why = format_args!("conditions[{first_index}] already says {}={}", first.name, first.status);
            let hit = Hit::field(&format!("conditions[{index}]"), reported, "absent", why);
            hits.push(hit.promised_if(cx.keeps_conventions(|mapping| mapping.vouches_for(&it.name))));
        }
    }
    hits
}

pub(crate) static STATUS_INVALID: Rule = rule! {
    id: "condition-status-invalid",
    class: Class::Contradiction,
    kinds: Kind::ALL,
    reports: Reports::EachField,
    check: Check::Status(|cx| cx.judge(status_invalid)),
    means: "A condition's status is not True, False or Unknown.",
    matters: "Readers compare with those exact words, so the condition is neither true nor false to them.",
    causes: "A boolean formatted in lower case, or a phase name used as a status.",
    action: "Write one of the three words, and put the detail in the reason.",
    silent: "Unquoted booleans in YAML files. On a custom kind: an entry without a status; `Degraded`, which the \
             Prometheus operator defines; the values of a mapping's `conditionStatuses`. It is only misleading \
             where no mapping holds the kind to the convention.",
    upstream: "ValidateCondition in staging/src/k8s.io/apimachinery/pkg/apis/meta/v1/validation/validation.go.",
    links: &[k8s!("staging/src/k8s.io/apimachinery/pkg/apis/meta/v1/validation/validation.go")],
};

fn status_invalid(object: &Object, cx: &Context<'_>) -> Vec<Hit> {
    let is_custom = object.known_kind() == Some(Kind::Custom);
    let is_declared =
        |text: &String| text == "Degraded" || cx.mapping.is_some_and(|it| it.condition_statuses.contains(text));
    let is_invalid = |condition: &&Condition| match &condition.status {
        Truth::Other(text) => !(is_custom && is_declared(text)),
        Truth::Absent => !is_custom,
        _ => false,
    };
    let typed = object.header().conditions.iter().filter(|condition| !condition.name.is_empty());
    let hit = |condition: &Condition| {
        let is_promised = cx.keeps_conventions(|mapping| mapping.vouches_for(&condition.name));
        Hit::condition(condition, "True, False or Unknown", "readers know no other value").promised_if(is_promised)
    };
    typed.filter(is_invalid).map(hit).collect()
}

pub(crate) static EXCLUSIVE: Rule = rule! {
    id: "conditions-conflict",
    class: Class::Contradiction,
    kinds: &[Kind::Job, Kind::LeaderWorkerSet, Kind::Custom],
    check: Check::Status(|cx| cx.judge(exclusive)),
    means: "Two conditions that exclude each other are both True, such as Complete and Failed.",
    matters: "The outcome depends on which condition a reader looks for first.",
    causes: "A controller that sets one condition and does not clear the other, or two controllers.",
    action: "Clear the opposite condition in the same write, and stop reconciling once the object has finished.",
    silent: "Custom kinds without `exclusiveConditions` in a mapping; a LeaderWorkerSet that is both Progressing \
             and UpdateInProgress.",
    upstream: "validateJobStatus in pkg/apis/batch/validation/validation.go; exclusiveConditionTypes in \
               kubernetes-sigs/lws, pkg/controllers/leaderworkerset_controller.go.",
    links: &[
        k8s!("pkg/apis/batch/validation/validation.go"),
        "https://github.com/kubernetes-sigs/lws/blob/v0.8.0/pkg/controllers/leaderworkerset_controller.go",
    ],
};

fn exclusive(header: &Header, cx: &Context<'_>) -> Vec<Hit> {
    let was_true =
        |condition: &&Condition| cx.old::<Header>().is_some_and(|old| old.conditions.is_true(&condition.name));
    let mut hits = Vec::new();
    for set in contracts::exclusive_conditions(cx) {
        let mut held: Vec<_> = set.iter().filter_map(|name| header.conditions.if_true(name)).collect();
        // The newcomer is the one at fault.
        held.sort_by_key(|it| (!was_true(it), it.last_transition_time));
        if let [first, .., last] = held[..] {
            let hit =
                Hit::condition(last, Truth::False, format_args!("{} is True, and they exclude each other", first.name));
            let is_inherited = was_true(&first) && was_true(&last);
            hits.extend((!is_inherited).then_some(hit));
        }
    }
    hits
}

pub(crate) static TERMINAL_REVERTED: Rule = rule! {
    id: "terminal-condition-reverted",
    class: Class::Contradiction,
    kinds: &[Kind::Job, Kind::Custom],
    check: Check::Step(|step| step.judge(terminal_reverted)),
    means: "A write withdraws a condition that declares the outcome, such as Complete or Failed.",
    matters: "Whoever waited on the object has already acted, and clean-up timers have started.",
    causes: "A controller that works from a stale copy, or retries in place.",
    action: "Keep the outcome; create a new object to try again.",
    silent: "Custom kinds without `terminalConditions` in a mapping.",
    upstream: "getStatusValidationOptions in pkg/registry/batch/job/strategy.go.",
    links: &[k8s!("pkg/registry/batch/job/strategy.go")],
};

fn terminal_reverted(old: &Header, new: &Header, cx: &Context<'_>) -> Vec<Hit> {
    let withdrawn = contracts::terminal_conditions(cx)
        .into_iter()
        .filter(|name| old.conditions.is_true(name) && !new.conditions.is_true(name));
    let hit = |name| {
        Hit::should_be(
            name,
            condition::path(name, "status"),
            new.conditions.status(name),
            Truth::True,
            "once set, it is final",
        )
    };
    withdrawn.map(hit).collect()
}

pub(crate) static READY_WHILE_STALLED: Rule = rule! {
    id: "ready-while-stalled",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    explained_by: &[&EXCLUSIVE, &DUPLICATE_TYPE, &super::claims::UNSUPPORTED],
    check: Check::Status(|cx| cx.judge(ready_while_stalled)),
    means: "Ready is True, and so is Stalled, Failed or Degraded.",
    matters: "`kubectl wait` reports success, while tools that look for trouble first report failure.",
    causes: "A controller that sets the bad condition and leaves Ready, or the reverse after recovery.",
    action: "Compute both conditions in one place.",
    silent: "Conditions that describe different generations; Reconciling and Progressing, which may go with Ready; \
             Degraded where the phase says so too.",
    upstream: "checkGenericProperties in kubernetes-sigs/cli-utils, pkg/kstatus/status/generic.go, reads Stalled \
               before Ready.",
    links: &["https://github.com/kubernetes-sigs/cli-utils/blob/v0.37.2/pkg/kstatus/status/generic.go"],
};

fn ready_while_stalled(header: &Header, cx: &Context<'_>) -> Option<Hit> {
    let ready = header.conditions.if_true("Ready")?;
    let may_be_degraded = cx.parsed.is_some_and(|parsed| parsed.is_degraded_by_design());
    let troubles = ["Stalled", "Failed"].into_iter().chain((!may_be_degraded).then_some("Degraded"));
    let mut troubles = troubles.filter_map(|name| header.conditions.if_true(name));
    let trouble =
        troubles.find(|it| it.observed_generation.zip(ready.observed_generation).is_none_or(|(a, b)| a == b))?;
    Some(
        Hit::condition(ready, Truth::False, format_args!("{} is True", trouble.name))
            .resting_on([trouble.path("status"), "status.conditions".to_owned()]),
    )
}
