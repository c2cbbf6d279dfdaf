//! A container's spec and status.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};
use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::scalar::Present;
use super::time::Time;

/// What a container is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Role {
    /// An init container that must succeed before the next one starts.
    Init,
    /// An init container with `restartPolicy: Always`, which runs beside the apps.
    Sidecar,
    /// An entry of `spec.containers`.
    App,
    /// A debugging container, which never affects the pod's phase or readiness.
    Ephemeral,
}

impl Role {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Init => "init container",
            Self::Sidecar => "sidecar",
            Self::App => "container",
            Self::Ephemeral => "ephemeral container",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, BorshSerialize, BorshDeserialize)]
pub(crate) enum RestartPolicy {
    #[default]
    Always,
    OnFailure,
    Never,
    #[serde(other)]
    Other,
}

/// `1.2` of `registry.example:5000/app:1.2@sha256:...`.
pub(crate) fn image_tag(image: &str) -> Option<&str> {
    let name = image.split('@').next()?.rsplit('/').next()?;
    name.split_once(':').map(|(_, tag)| tag)
}

views! {
    struct ContainerSpec {
        name: CompactString,
        /// Read only to be moved into the state of a waiting container.
        #[borsh(skip)]
        image: Option<String>,
        /// The tag of the image, if it has one.
        #[serde(skip)]
        tag: CompactString,
        restart_policy: Option<RestartPolicy>,
        restart_policy_rules: Vec<RestartRule>,
        ports: Vec<Port>,
        readiness_probe: Option<Present>,
        startup_probe: Option<Present>,
        /// Where the first status of this name stands in its list.
        #[serde(skip)]
        status_index: Option<usize>,
    }

    struct Port {
        name: CompactString,
    }

    struct RestartRule {
        action: String,
        exit_codes: ExitCodes,
    }

    struct ExitCodes {
        operator: String,
        values: Vec<i32>,
    }

    struct ContainerStatus {
        name: CompactString,
        state: ContainerState,
        last_state: ContainerState,
        ready: bool,
        started: Option<bool>,
        restart_count: i32,
        #[serde(rename = "containerID")]
        container_id: String,
    }

    /// Most containers run, so the two large states are boxed.
    struct ContainerState {
        waiting: Option<Box<Waiting>>,
        running: Option<Running>,
        terminated: Option<Box<Exit>>,
    }

    struct Waiting {
        reason: String,
        message: Option<String>,
        /// From the spec: the status names the image of the last instance.
        #[serde(skip)]
        image: Option<String>,
    }

    struct Running {
        started_at: Option<Time>,
    }

    struct Exit {
        exit_code: i32,
        signal: i32,
        reason: String,
        message: Option<String>,
        started_at: Option<Time>,
        finished_at: Option<Time>,
    }
}

impl ContainerSpec {
    /// Meaningful for an entry of `spec.initContainers`.
    pub fn is_sidecar(&self) -> bool {
        self.restart_policy == Some(RestartPolicy::Always)
    }
}

impl ContainerStatus {
    /// Keeps only the messages that explain a present fault, and only their ends: a program may write 4 KiB.
    pub(super) fn trim_messages(&mut self) {
        let is_well = self.ready;
        for state in [&mut self.state, &mut self.last_state] {
            if let Some(waiting) = &mut state.waiting {
                waiting.message = waiting.message.as_deref().map(end_of);
            }
            if let Some(exit) = &mut state.terminated {
                let explains_fault = exit.exit_code != 0 && !is_well;
                exit.message = if explains_fault { exit.message.as_deref().map(end_of) } else { None };
            }
        }
    }
}

fn end_of(message: &str) -> String {
    const MESSAGE_BYTES: usize = 1024;
    message[message.ceil_char_boundary(message.len().saturating_sub(MESSAGE_BYTES))..].to_owned()
}

impl ContainerState {
    /// The states that are set. A valid record has one at most.
    pub fn names(&self) -> Vec<&'static str> {
        [
            (self.waiting.is_some(), "waiting"),
            (self.running.is_some(), "running"),
            (self.terminated.is_some(), "terminated"),
        ]
        .into_iter()
        .filter_map(|(is_set, name)| is_set.then_some(name))
        .collect()
    }

    /// The state that the kubelet would read; none at all means waiting.
    pub fn name(&self) -> &'static str {
        match self {
            Self { running: Some(_), .. } => "running",
            Self { terminated: Some(_), .. } => "terminated",
            _ => "waiting",
        }
    }

    pub fn started_at(&self) -> Option<Time> {
        let running = self.running.as_ref().and_then(|it| it.started_at);
        running.or(self.terminated.as_ref().and_then(|it| it.started_at)).filter(Time::is_real)
    }

    pub fn finished_at(&self) -> Option<Time> {
        self.terminated.as_ref()?.finished_at.filter(Time::is_real)
    }
}

impl Exit {
    /// The reason that a kubelet gives to every container that a restart-all removes.
    pub const RESTARTING_ALL: &str = "RestartingAllContainers";

    /// A kubelet invents an exit code of 137 for a container that the runtime no longer knows.
    pub fn is_made_up(&self) -> bool {
        self.reason == "ContainerStatusUnknown" || self.reason == Self::RESTARTING_ALL
    }
}

/// `exited 1`, or `exited 137 (OOMKilled)` when the reason says more than the code.
impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exited {}", self.exit_code)?;
        match self.reason.as_str() {
            "" | "Error" | "Completed" => Ok(()),
            reason => write!(f, " ({reason})"),
        }
    }
}

/// A declared container together with its status. It prints as `init container setup`.
#[derive(Clone, Copy, derive_more::Display)]
#[display("{} {}", role.noun(), spec.name)]
pub(crate) struct Container<'a> {
    pub role: Role,
    pub spec: &'a ContainerSpec,
    pub status: Option<&'a ContainerStatus>,
}

impl<'a> Container<'a> {
    /// Whether the pod's readiness depends on it.
    pub fn is_required(&self) -> bool {
        matches!(self.role, Role::App | Role::Sidecar)
    }

    pub fn is_ready(&self) -> bool {
        self.status.is_some_and(|status| status.ready)
    }

    /// Running, and past its startup and readiness probes: more than the `ready` flag alone can vouch for.
    pub fn is_serving(&self) -> bool {
        self.is_running() && self.is_ready() && !self.is_starting()
    }

    /// Whether the status says outright that it has not started.
    pub fn is_starting(&self) -> bool {
        self.status.is_some_and(|status| status.started == Some(false))
    }

    pub fn is_running(&self) -> bool {
        self.status.is_some_and(|status| status.state.running.is_some())
    }

    /// When the present instance started.
    pub fn started_at(&self) -> Option<Time> {
        self.status?.state.started_at()
    }

    pub fn terminated(&self) -> Option<&'a Exit> {
        if self.is_running() { None } else { self.status?.state.terminated.as_deref() }
    }

    pub fn waiting(&self) -> Option<&'a Waiting> {
        if self.is_running() || self.terminated().is_some() { None } else { self.status?.state.waiting.as_deref() }
    }

    /// How it last ended, unless it is running again.
    pub fn exit(&self) -> Option<&'a Exit> {
        self.terminated().or_else(|| self.waiting().and(self.status?.last_state.terminated.as_deref()))
    }

    pub fn has_succeeded(&self) -> bool {
        self.terminated().is_some_and(|exit| exit.exit_code == 0)
    }

    /// Waiting, with no earlier run on record.
    pub fn is_fresh(&self) -> bool {
        self.waiting().is_some() && self.exit().is_none()
    }

    /// Without a status, or with one that holds no state.
    pub fn is_unknown(&self) -> bool {
        !self.is_running() && self.terminated().is_none() && self.waiting().is_none()
    }

    pub fn list_path(&self) -> &'static str {
        match self.role {
            Role::Init | Role::Sidecar => "status.initContainerStatuses",
            Role::App => "status.containerStatuses",
            Role::Ephemeral => "status.ephemeralContainerStatuses",
        }
    }

    /// The path to a field of its status.
    pub fn path(&self, field: &str) -> String {
        match self.spec.status_index {
            Some(index) => format!("{}[{index}].{field}", self.list_path()),
            None => self.list_path().to_owned(),
        }
    }
}
