//! Rules for any kind with a status, judged alone. They rest on what names usually mean, so they are misleading at most.

pub(super) mod fields;
mod finish;
pub(super) mod parts;
pub(super) mod spec;
mod wipe;

use crate::lint::rule::Rule;

pub(super) static RULES: &[&Rule] = &[
    &fields::DISAGREE,
    &parts::SUMMARY_DISAGREES,
    &parts::NOT_IN_SPEC,
    &spec::PAUSE_MISMATCH,
    &spec::READY_PAST_EXPIRY,
    &spec::OLDER_THAN_SPEC,
    &wipe::WIPED,
    &finish::WENT_BACK,
    &finish::RESULTS_LOST,
];
