//! The states that objects of every kind are reduced to.

use serde::{Deserialize, Serialize};

/// What is true of an object, for programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, derive_more::Display)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum State {
    /// It does its work: a pod receives Service traffic, a workload is rolled out and available.
    Ready,
    /// It should be ready and is not.
    NotReady,
    /// It is starting, rolling out or working towards completion.
    Progressing,
    /// It is paused, suspended or gated on purpose.
    Suspended,
    /// It finished well.
    Succeeded,
    /// It finished badly, or its controller gave up.
    Failed,
    /// It is being deleted.
    Terminating,
    /// Its status does not say, or cannot be believed.
    Unknown,
}

impl State {
    /// Higher for a state that is to be told of first. It is zero for one that is well, suspended or going.
    pub(crate) fn severity(self) -> u8 {
        match self {
            Self::Failed => 4,
            Self::NotReady => 3,
            Self::Unknown => 2,
            Self::Progressing => 1,
            _ => 0,
        }
    }

    /// Whether it is on its way or has gone wrong, so that there may be something to blame.
    pub(crate) fn is_trouble(self) -> bool {
        matches!(self, Self::Progressing | Self::NotReady | Self::Failed)
    }
}
