//! Derives what the status of a Kubernetes workload means, and finds statuses that contradict themselves or mislead.
//!
//! The library does no I/O and reads no clock. Depend on it with `default-features = false` to leave out the server
//! and the command line.
//!
//! ```
//! use std::time::SystemTime;
//! use statuslint::{Class, KubeVersion, Linter, Object, State};
//!
//! // A k8s-openapi `Pod` works the same way: `Object::from_resource(&pod)`.
//! let pod = Object::from_resource(&serde_json::json!({
//!     "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "build"},
//!     "spec": {"restartPolicy": "Never", "initContainers": [{"name": "clone"}], "containers": [{"name": "test"}]},
//!     "status": {
//!         "phase": "Failed",
//!         "initContainerStatuses": [{"name": "clone", "state": {"terminated": {"exitCode": 1, "reason": "Error"}}}],
//!         "containerStatuses": [{"name": "test", "state": {"waiting": {"reason": "PodInitializing"}}}],
//!     },
//! }))?;
//!
//! // What kubectl prints, and what is true.
//! assert_eq!(statuslint::shown(&pod, KubeVersion::NEWEST).unwrap().status, "Init:Error");
//! let derived = statuslint::derive(&pod);
//! assert_eq!((derived.state, derived.status.as_str()), (State::Failed, "InitContainerFailed"));
//! assert_eq!(derived.message, "init container clone exited 1");
//!
//! let report = Linter::default().check(&pod, SystemTime::now());
//! assert_eq!(report.findings[0].rule, "pod-failed-but-shown-initializing");
//! assert_eq!(report.findings[0].class, Class::Misleading);
//! # Ok::<(), statuslint::DecodeError>(())
//! ```

// A folder imports only from those before it; tests/suite/layout.rs holds the order.

// The core: no I/O, async or clock.
mod derive;
mod lint;
mod mapping;
mod model;
mod snapshot;
mod text;

// What Rust programs call.
mod api;

// Pure too, but only the edges call these.
#[cfg(feature = "cli")]
mod monitor;
#[cfg(feature = "cli")]
mod protocol;

// The edges.
#[cfg(feature = "cli")]
mod cluster;
#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "cli")]
mod daemon;
#[cfg(feature = "cli")]
mod files;
#[cfg(feature = "cli")]
mod live;
#[cfg(feature = "cli")]
mod output;
#[cfg(feature = "cli")]
mod replay;

pub use crate::api::Snapshot;
/// The entry point of the `statuslint` binary. Not part of the library's API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use crate::commands::run as run_cli;
pub use crate::derive::job::JobCounts;
pub use crate::derive::pod::containers::{ContainerState, ContainerView};
pub use crate::derive::pod::shown::{Shown, shown};
pub use crate::derive::replicas::Replicas;
pub use crate::derive::tree::assessment::{Assessment, Assessments, Cause, Via};
pub use crate::derive::{Derived, derive};
pub use crate::lint::config::{Config, ConfigError};
pub use crate::lint::finding::{Class, Finding, Grace, Report, Subject};
pub use crate::lint::linter::Linter;
pub use crate::lint::rule::{Explanation, Rule};
pub use crate::lint::rules::rules;
pub use crate::model::container::Role;
pub use crate::model::link::Relation;
pub use crate::model::object::{DecodeError, Object};
pub use crate::model::state::State;
pub use crate::model::version::{KubeVersion, VersionError};

/// Compiles the example in the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryManual;
