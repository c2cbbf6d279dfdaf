//! What a status means. Pure functions from an object to a value; they know no rules.

pub(crate) mod counters;
pub(crate) mod custom;
pub(crate) mod deployment;
#[cfg(feature = "cli")]
pub(crate) mod events;
pub(crate) mod freshness;
pub(crate) mod indexes;
pub(crate) mod job;
pub(crate) mod pod;
pub(crate) mod reason;
pub(crate) mod recount;
pub(crate) mod replicas;
mod schedule;
pub(crate) mod stateful_set;
pub(crate) mod tree;
#[cfg(feature = "cli")]
pub(crate) mod wait;

use serde::Serialize;

use self::custom::parsed::ParsedStatus;
use self::job::JobCounts;
use self::pod::containers::ContainerView;
use self::reason::Reason;
use self::replicas::Replicas;
use crate::mapping::{KindSchema, Mappings};
use crate::model::condition::Condition;
use crate::model::object::{Body, Object};
use crate::model::state::State;
use crate::text::display::counted;
use crate::text::secrets::redacted;

/// What is true of an object, whatever kubectl shows for it.
///
/// `status` and `message` can hold text from the object: escape them for where you print them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Derived {
    /// The verdict for programs.
    pub state: State,
    /// The one word that people ought to be shown, such as `Running` or `InitContainerFailed`.
    pub status: String,
    #[serde(skip)]
    pub(crate) reason: Reason,
    /// A sentence on why.
    pub message: String,
    /// Whether `message` already counts the pods that are still terminating.
    #[serde(skip)]
    pub(crate) mentions_terminating_pods: bool,
    /// For a pod, every declared container in the order of the spec, init containers first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub containers: Vec<ContainerView>,
    /// For a kind that keeps replicas running, its counters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<Replicas>,
    /// For a Job, its counters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<JobCounts>,
}

impl Derived {
    pub(crate) fn new(state: State, status: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            state,
            status: status.into(),
            message: redacted(&message.into()).into_owned(),
            reason: Reason::Other,
            mentions_terminating_pods: false,
            containers: Vec::new(),
            replicas: None,
            job: None,
        }
    }

    pub(crate) fn because(self, reason: Reason) -> Self {
        Self { reason, ..self }
    }

    /// A verdict in the words of the condition that it rests on.
    fn quoting(state: State, condition: &Condition) -> Self {
        let Condition { name, status, reason, message, .. } = condition;
        let word = if reason.is_empty() { state.to_string() } else { reason.to_string() };
        let detail = if message.is_empty() { String::new() } else { format!(": {message}") };
        Self::new(state, word, format!("{name} is {status}{detail}"))
    }

    fn terminating() -> Self {
        Self::new(State::Terminating, "Terminating", "it is being deleted")
    }

    fn unobserved() -> Self {
        Self::new(State::Progressing, "Unobserved", "its controller has not yet reported on the latest spec")
            .because(Reason::Unobserved)
    }

    pub(crate) fn exists() -> Self {
        Self::new(State::Ready, "Exists", "it exists, and has nothing to check")
    }

    fn no_status() -> Self {
        Self::new(State::Unknown, "NoStatus", "it has no status").because(Reason::NoStatus)
    }
}

/// Derives the state of an object of any kind from its own status. [`Linter::assess`](crate::Linter::assess) takes in
/// its dependents too.
///
/// Custom resources are read with the shipped mappings; [`Linter::derive`](crate::Linter::derive) adds your own.
pub fn derive(object: &Object) -> Derived {
    own(object, KindSchema { mapping: Mappings::default().find(object), definition: None })
}

/// The state that an object's own status claims.
pub(crate) fn own(object: &Object, schema: KindSchema<'_>) -> Derived {
    match object.body() {
        _ if object.is_unknown() => Derived::new(State::Unknown, "Unknown", "its present status could not be read"),
        Body::Custom(custom) => custom::derive(&ParsedStatus::of(custom, schema)),
        Body::Endpoints(endpoints) => {
            let ready = endpoints.entries.iter().filter(|entry| entry.is_ready).count();
            Derived::new(
                State::Ready,
                "Exists",
                format!("{ready} of {} ready", counted(endpoints.entries.len(), "endpoint")),
            )
        }
        _ if !object.header().has_status => Derived::no_status(),
        Body::Pod(pod) => pod::derive(pod),
        Body::Deployment(deployment) => deployment::derive(deployment),
        Body::ReplicaSet(set) => replicas::replica_set(set),
        Body::StatefulSet(set) => stateful_set::derive(set),
        Body::DaemonSet(set) => replicas::daemon_set(set),
        Body::Job(job) => job::derive(job),
        Body::CronJob(cron) => job::cron_job(cron),
        Body::LeaderWorkerSet(set) => replicas::leader_worker_set(set),
        Body::Definition(_) | Body::Other(_) => custom::of_conditions(object.header())
            .unwrap_or_else(|| Derived::new(State::Unknown, "Unknown", "nothing in its status names a state")),
    }
}
