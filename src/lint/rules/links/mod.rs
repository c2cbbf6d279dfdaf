//! Rules that compare an object with those that it is linked to. Each rests on a promise, and never on a guessed link.

mod bindings;
mod counts;
mod endpoints;
mod readiness;

pub(super) use self::readiness::BLAMES_WELL_OBJECT;
use crate::lint::rule::Rule;

pub(super) static RULES: &[&Rule] = &[
    &readiness::READY_OVER_UNREADY_LINKED,
    &readiness::RESOLVED_BUT_ABSENT,
    &BLAMES_WELL_OBJECT,
    &counts::DISAGREES_WITH_SELECTED,
    &bindings::ENDS_DISAGREE,
    &endpoints::DISAGREE_WITH_PODS,
];
