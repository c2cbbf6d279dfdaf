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
    /// Its status repeats a value of an earlier spec.
    EchoBehind,
    /// It is not ready, and nothing is known to stand in its way. It may only be starting.
    Unready,
    /// A workload that wants no replicas.
    ScaledToZero,
    /// A Deployment whose rollout has passed its deadline.
    ProgressDeadlineExceeded,
    /// Its controller may have pods or a Job still to create.
    AwaitsCreation,
    /// The API server refuses the pods or Jobs that its controller tries to create.
    CreateRefused,
    /// A claim that is bound once a pod uses it, and none does.
    AwaitsConsumer,
    /// A pod whose claim does not exist, or a claim whose class does not.
    StorageMissing,
    /// A node that has stopped reporting.
    NodeLost,

    /// A pod that no node has room for.
    Unschedulable,
    /// A pod that waits for a node, its sandbox, its volumes or its init containers.
    Starting,
    /// A pod with a container that is between two runs.
    Restarting,
    /// A pod with a container that keeps crashing.
    CrashLoop,
    /// As `CrashLoop`, while the container is up.
    BetweenCrashes,
    /// A pod with a container that has ended for good, beside one that still runs.
    NeverReadyAgain,
    /// A pod with a volume whose Secret or ConfigMap does not exist.
    #[cfg(feature = "cli")]
    MountSourceMissing,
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
