//! Kinds without rules of their own: by their mapping, else by what their CRD declares and by the conventions.

pub(crate) mod conflicts;
pub(crate) mod counts;
mod degraded;
pub(crate) mod echo;
mod mapped;
pub(crate) mod parsed;
pub(crate) mod parts;
pub(crate) mod statement;
mod verdict;

#[cfg(feature = "cli")]
pub(crate) use self::verdict::basis;
pub(crate) use self::verdict::{derive, of_conditions};
