//! The objects of one moment, who owns whom, which kinds are complete, and a digest of each object's recent writes.

mod dependents;
pub(crate) mod history;
mod id;
mod namespaces;
mod shelf;
mod store;

pub(crate) use self::dependents::Dependents;
#[cfg(feature = "cli")]
pub(crate) use self::id::has_same_owners;
pub(crate) use self::id::{Id, owners};
pub(crate) use self::namespaces::{Labels, Namespaces};
pub(crate) use self::store::Snapshot;
