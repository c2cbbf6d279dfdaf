//! The objects of one moment, the links between them, what is known in full, and a digest of each object's writes.

#[cfg(feature = "cli")]
mod askers;
mod census;
mod coverage;
mod dependents;
mod graph;
pub(crate) mod history;
mod id;
mod labels;
mod namespaces;
mod objects;
#[cfg(feature = "cli")]
mod recent;
mod resolve;

pub(crate) use self::dependents::{Dependents, Lead};
#[cfg(feature = "cli")]
pub(crate) use self::graph::walk;
pub(crate) use self::id::Id;
pub(crate) use self::namespaces::{Labels, Namespaces};
pub(crate) use self::objects::Snapshot;
pub(crate) use self::resolve::Targets;
