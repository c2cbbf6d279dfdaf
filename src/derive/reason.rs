//! Why an object is in its state, for code to decide by. Status words and sentences are for people only.

/// Only the reasons that some decision rests on are told apart. Those of pods are never given to a custom resource,
/// whatever words its status uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// It has no status, or a blank one.
    NoStatus,
    /// Its controller has yet to report on the present spec.
    Unobserved,
    /// As `Unobserved`, where the message names the observed and the present generation.
    GenerationBehind,
    /// It is not ready, and nothing is known to stand in its way. It may only be starting.
    Unready,
    /// A workload that wants no replicas.
    ScaledToZero,
    /// A Deployment whose rollout has passed its deadline.
    ProgressDeadlineExceeded,

    /// A pod that no node has room for.
    Unschedulable,
    /// A pod that waits for a node, its sandbox, its volumes or its init containers.
    Starting,
    /// A pod with a container that is between two runs.
    Restarting,
    /// A pod with a container that keeps crashing.
    CrashLoop,
    /// A pod whose image name cannot be parsed.
    InvalidImageName,
    /// A pod whose image cannot be pulled or used.
    ImageUnavailable,
    /// As `ImageUnavailable`, where the kubelet has dropped the registry's answer, as older ones do during back-off.
    UnexplainedPullBackOff,
    /// A pod whose registry or kubelet is only busy. Its image, ConfigMap or Secret may well exist.
    Throttled,
    /// A pod with a container that cannot be created, as for want of a Secret.
    CannotCreateContainer,
    /// A pod with a container whose command or postStart hook fails.
    CannotRunContainer,

    Other,
}

impl Reason {
    /// Whether the status describes an earlier spec, or none.
    pub fn is_unobserved(self) -> bool {
        matches!(self, Self::Unobserved | Self::GenerationBehind)
    }
}
