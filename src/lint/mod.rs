//! Findings, the rules, the config, and the linter that applies them. These modules import one way, in the order
//! that tests/suite/layout.rs holds.

pub(crate) mod config;
pub(crate) mod finding;
#[cfg(feature = "cli")]
pub(crate) mod fragment;
mod hit;
pub(crate) mod linter;
#[cfg(feature = "cli")]
pub(crate) mod render;
pub(crate) mod rule;
pub(crate) mod rules;
#[cfg(feature = "cli")]
pub(crate) mod summary;
