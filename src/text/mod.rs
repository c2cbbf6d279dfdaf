//! Text formats that know nothing of Kubernetes: field paths, JSON, YAML, durations and safe display.

#[cfg(feature = "cli")]
pub(crate) mod bulk;
pub(crate) mod diff;
pub(crate) mod display;
pub(crate) mod duration;
pub(crate) mod json;
pub(crate) mod path;
pub(crate) mod secrets;
pub(crate) mod yaml;
