//! The catalogue. A new rule is a static in the file of its subject, a line in its folder's list, and a file in tests/fixtures/rules.

/// Declares a [`Rule`], with the fields of its explanation last. Unless it says otherwise, it has no grace period,
/// reports once for an object, and is explained by no other rule.
macro_rules! rule {
    (
        id: $id:literal,
        class: $class:expr,
        kinds: $kinds:expr,
        $(grace: $grace:expr,)?
        $(allows: $allows:expr,)?
        $(reports: $reports:expr,)?
        $(explained_by: $explained_by:expr,)?
        check: $check:expr,
        means: $($explanation:tt)*
    ) => {
        Rule {
            id: $id,
            class: $class,
            kinds: $kinds,
            grace: rule!(@given $($grace)?, else None),
            allows: rule!(@given $($allows)?, else crate::lint::rule::Allowance::TimeToReact),
            reports: rule!(@given $($reports)?, else crate::lint::rule::Reports::Once),
            explained_by: rule!(@given $($explained_by)?, else &[]),
            check: $check,
            doc: crate::lint::rule::Explanation { means: $($explanation)* },
        }
    };
    (@given , else $default:expr) => { $default };
    (@given $value:expr, else $default:expr) => { $value };
}

/// A link to a file of Kubernetes, at the release that the rules were written against.
macro_rules! k8s {
    ($path:literal) => {
        concat!("https://github.com/kubernetes/kubernetes/blob/v1.34.0/", $path)
    };
}

mod claims;
mod conditions;
mod contracts;
mod counters;
mod custom;
mod generation;
mod history;
mod job;
mod links;
pub(crate) mod pod;
mod tree;
mod workload;

use std::sync::LazyLock;

use crate::lint::rule::Rule;
use crate::text::display::nearest;

static ANY_KIND: &[&Rule] = &[
    &counters::NEGATIVE,
    &counters::ORDER,
    &counters::AVAILABLE_DIFFERS_FROM_READY,
    &counters::DAEMON_SET_UNAVAILABLE_SUM,
    &counters::COLLISION_COUNT_DECREASED,
    &conditions::DUPLICATE_TYPE,
    &conditions::STATUS_INVALID,
    &conditions::EXCLUSIVE,
    &conditions::TERMINAL_REVERTED,
    &conditions::READY_WHILE_STALLED,
    &generation::AHEAD,
    &generation::REGRESSED,
    &generation::CONDITION_STALE,
    &generation::LEFT_BEHIND,
    &claims::UNSUPPORTED,
    &claims::EXPECTATION_UNMET,
    &claims::ACTIVE_WHILE_DELETING,
];

static CATALOGUE: LazyLock<Vec<&Rule>> = LazyLock::new(|| {
    [pod::RULES, workload::RULES, job::RULES, ANY_KIND, custom::RULES, tree::RULES, links::RULES, history::RULES]
        .concat()
});

/// Every rule, grouped by subject.
pub fn rules() -> &'static [&'static Rule] {
    &CATALOGUE
}

/// The rule with this id, or an error that names the nearest.
pub(crate) fn find(id: &str) -> Result<&'static Rule, String> {
    CATALOGUE.iter().copied().find(|rule| rule.id == id).ok_or_else(|| {
        let closest = nearest(id, CATALOGUE.iter().map(|rule| rule.id)).unwrap_or_default();
        format!("unknown rule `{id}`; the nearest is `{closest}`")
    })
}
