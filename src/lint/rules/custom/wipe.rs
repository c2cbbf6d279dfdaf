//! A status that loses all that it said in one write.

use super::finish;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule};
use crate::lint::rules::conditions;
use crate::mapping::conventions::is_blank;
use crate::model::custom::Custom;
use crate::model::kind::{Kind, is_kubernetes_group};

pub(crate) static WIPED: Rule = rule! {
    id: "status-wiped",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    explained_by: &[&finish::WENT_BACK, &finish::RESULTS_LOST, &conditions::TERMINAL_REVERTED],
    check: Check::Step(|step| step.judge(wiped)),
    means: "A write erases every field of a status but its observed generation, though the spec has not changed.",
    matters: "Ids and results that were kept only there are lost, and an object that worked looks new.",
    causes: "A reconcile that builds the status from nothing and returns early, or a patch that replaces it whole.",
    action: "Start from the stored status, and change only the fields that the pass has computed.",
    silent: "A status of a single field; a write that changes the spec too; a write by a person.",
    upstream: "calculateStatus in pkg/controller/deployment/sync.go carries the stored conditions over on every pass.",
    links: &[k8s!("pkg/controller/deployment/sync.go")],
};

/// The keys of the fields that say something.
fn filled_keys(custom: &Custom) -> Vec<&str> {
    let fields = custom.status.as_object().into_iter().flatten();
    fields.filter(|(key, value)| *key != "observedGeneration" && !is_blank(value)).map(|(key, _)| &**key).collect()
}

fn wiped(old: &Custom, new: &Custom, cx: &Context<'_>) -> Option<Hit> {
    // Counters that fall to zero are left out, and that is no loss.
    let was_described = old.status.as_object()?.values().any(|value| !value.is_number() && !is_blank(value));
    let is_by_person = cx.writer.is_some_and(|writer| writer.starts_with("kubectl") || writer.contains('@'));
    if !was_described || is_by_person || is_kubernetes_group(new.group()) || !filled_keys(new).is_empty() {
        return None;
    }
    let lost = filled_keys(old);
    if lost.len() < 2 || old.spec != new.spec || new.observed_generation > old.observed_generation {
        return None;
    }
    Some(Hit::should_be("status", "status", "blank", "kept", format_args!("it had {}", lost.join(", "))))
}
