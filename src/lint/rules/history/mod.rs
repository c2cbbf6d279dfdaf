//! Rules over a series of writes. They run where versions follow each other: in the watcher, the audit backend and
//! recordings.

mod job;
mod loops;

use crate::lint::rule::Rule;

pub(super) static RULES: &[&Rule] = &[
    &loops::WRITERS_FIGHT,
    &loops::HOT_LOOP,
    &loops::TRANSITION_TIME_MOVES,
    &loops::FLAPPING,
    &job::POD_COUNTED_TWICE,
];
