//! Observations in; findings opened, confirmed and resolved out. One monitor holds the snapshot, each object's history
//! and the grace clocks, whether it is fed by a watch, by audit events or from files.

pub(crate) mod annotation;
pub(crate) mod gaps;
mod intake;
mod lifecycle;
pub(crate) mod listing;
mod observation;
pub(crate) mod problems;
mod queue;
mod recording;
pub(crate) mod repeats;
mod rounds;
mod sources;
mod state;
pub(crate) mod tested_kinds;
pub(crate) mod timeline;
pub(crate) mod wait;

pub(crate) use self::intake::prune;
pub(crate) use self::observation::{Change, DueEdit, EventKind, FindingKey, ObjectFindings, Observation, SourceId};
pub(crate) use self::recording::Recording;
pub(crate) use self::sources::{Extent, SyncState};
pub(crate) use self::state::Monitor;

#[cfg(test)]
mod tests;
