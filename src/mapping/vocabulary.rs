//! What the words of phases, condition types and reasons usually mean. No API promises any of this, so whatever rests
//! on it is at most misleading.

use crate::model::state::State;

/// Anything longer is a sentence, in which a word may be about something else.
const MAX_WORDS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Meaning {
    /// It does its work, and says so in as many words.
    Healthy,
    /// A step has been taken, which need not mean that it works: `Created`, `Deployed`, `Active`.
    Established,
    /// In service or, for what runs to completion, under way.
    Running,
    Succeeded,
    Failed,
    /// Not well, but it may heal.
    Unwell,
    /// It waits for something else.
    Waiting,
    Starting,
    /// Any other work in progress.
    Changing,
    /// Its controller leaves it as it is.
    Paused,
    /// What it runs has been taken down on purpose.
    Stopped,
}

const FAILED: &[&str] = &[
    "failed",
    "failure",
    "fail",
    "aborted",
    "cancelled",
    "canceled",
    "timeout",
    "timedout",
    "rejected",
    "denied",
    "killed",
    "fatal",
    "stalled",
    "exceeded",
];
const UNWELL: &[&str] = &[
    "error",
    "errors",
    "errored",
    "err",
    "degraded",
    "unhealthy",
    "unavailable",
    "unready",
    "notready",
    "unreachable",
    "unschedulable",
    "unstable",
    "unsuccessful",
    "unsupported",
    "unable",
    "invalid",
    "offline",
    "down",
    "red",
    "yellow",
    "lost",
    "broken",
    "faulted",
    "failing",
    "crash",
    "crashed",
    "backoff",
    "missing",
    "expired",
    "conflict",
    "conflicted",
    "disconnected",
    "critical",
    "warning",
    "warn",
    "cannot",
    "misconfigured",
    "partially",
    "orphan",
    "orphaned",
];
const PAUSED: &[&str] = &["paused", "pause", "disabled", "unmanaged"];
const STOPPED: &[&str] = &["suspended", "stopped", "hibernated", "hibernation", "hibernating", "halted", "asleep"];
const WAITING: &[&str] = &["pending", "waiting", "wait", "awaiting", "queued", "new", "submitted", "blocked", "gated"];
const STARTING: &[&str] = &[
    "creating",
    "provisioning",
    "initializing",
    "initialising",
    "initialization",
    "init",
    "starting",
    "deploying",
    "installing",
    "bootstrapping",
    "scaling",
    "setting",
    "launching",
    "scheduling",
];
const CHANGING: &[&str] = &["progress", "inprogress", "started", "ongoing", "retry"];
const SUCCEEDED: &[&str] = &["succeeded", "completed", "complete", "finished", "done", "success", "successful"];
const HEALTHY: &[&str] =
    &["ready", "healthy", "available", "online", "ok", "green", "serving", "up", "operational", "compliant"];
const ESTABLISHED: &[&str] = &[
    "active",
    "bound",
    "established",
    "deployed",
    "provisioned",
    "installed",
    "synced",
    "synchronized",
    "reconciled",
    "programmed",
    "accepted",
    "admitted",
    "applied",
    "created",
    "valid",
    "stable",
    "normal",
    "connected",
    "attached",
    "resolved",
    "issued",
    "configured",
    "enabled",
    "exists",
];
/// Words in `-ing` that name no passing activity.
const LASTING: &[&str] = &[
    "running",
    "serving",
    "working",
    "replicating",
    "streaming",
    "listening",
    "accepting",
    "passing",
    "archiving",
    "monitoring",
    "logging",
    "binding",
    "routing",
    "networking",
    "string",
    "missing",
    "failing",
    "warning",
];
/// What operators call the things that they run.
const WORKLOADS: &[&str] = &[
    "pod",
    "pods",
    "replica",
    "replicas",
    "replicaset",
    "deployment",
    "deployments",
    "statefulset",
    "statefulsets",
    "daemonset",
    "stateful",
    "daemon",
    "workload",
    "workloads",
    "instance",
    "instances",
    "member",
    "members",
];
/// The last word of the names of kinds that run once.
const ONE_OFF_KINDS: &[&str] = &[
    "job",
    "run",
    "workflow",
    "backup",
    "restore",
    "task",
    "migration",
    "trial",
    "experiment",
    "build",
    "request",
    "order",
    "challenge",
    "snapshot",
    "operation",
    "test",
    "execution",
];

/// The words of `CamelCase`, `kebab-case` or a phrase, in lower case.
pub(crate) fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut characters = text.chars().peekable();
    let mut follows_lower_case = false;
    while let Some(character) = characters.next() {
        // In `HTTPRoute`, the second word starts at the last capital.
        let leads_lower_case = characters.peek().is_some_and(|next| next.is_lowercase());
        let starts_word = character.is_uppercase() && (follows_lower_case || leads_lower_case);
        if (starts_word || !character.is_alphanumeric()) && !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        if character.is_alphanumeric() {
            word.push(character.to_ascii_lowercase());
        }
        follows_lower_case = character.is_lowercase();
    }
    words.extend((!word.is_empty()).then_some(word));
    words
}

fn has_any(words: &[String], list: &[&str]) -> bool {
    words.iter().any(|word| list.contains(&word.as_str()))
}

/// The meaning of the type of a True condition. Its last word says what is so, and those before it of what:
/// `FailureDomainsReady` is good news, and `UnsupportedOverridesUpgradeable` is none.
pub(crate) fn meaning_of_type(condition_type: &str) -> Option<Meaning> {
    let words = words(condition_type.rsplit('/').next()?);
    let (last, subject) = words.split_last()?;
    if subject.is_empty() || has_any(subject, &["not", "no", "non", "never", "to", "partially"]) {
        return meaning(condition_type);
    }
    match meaning(last) {
        Some(of_last @ Meaning::Healthy) if last != "up" => Some(of_last),
        None if last.ends_with("able") => None,
        _ => meaning(condition_type),
    }
}

/// The meaning of a phase, a state or a reason.
pub(crate) fn meaning(text: &str) -> Option<Meaning> {
    // The prefix of `example.com/Ready` says whose it is.
    let words = words(text.rsplit('/').next()?);
    if words.len() > MAX_WORDS {
        return None;
    }
    let plain = plain_meaning(&words);
    if !has_any(&words, &["not", "no", "non", "never"]) {
        return plain.or_else(|| has_any(&words, &["out"]).then_some(Meaning::Unwell));
    }
    match plain {
        Some(Meaning::Healthy | Meaning::Established | Meaning::Running | Meaning::Succeeded) => Some(Meaning::Unwell),
        Some(Meaning::Changing) if has_any(&words, &["started"]) => Some(Meaning::Waiting),
        None if has_any(&words, &["found"]) => Some(Meaning::Unwell),
        _ => None,
    }
}

fn plain_meaning(words: &[String]) -> Option<Meaning> {
    let is_activity = |word: &String| word.len() > 5 && word.ends_with("ing") && !LASTING.contains(&word.as_str());
    let is_scaled_down = has_any(words, &["scaling", "scale", "scaled", "shutting"]);
    Some(match words {
        _ if has_any(words, FAILED) => Meaning::Failed,
        _ if has_any(words, UNWELL) && !is_scaled_down => Meaning::Unwell,
        _ if has_any(words, PAUSED) => Meaning::Paused,
        _ if has_any(words, STOPPED) => Meaning::Stopped,
        _ if has_any(words, WAITING) && (words.len() == 1 || words[0] != "new") => Meaning::Waiting,
        // `ProvisioningSucceeded` is over.
        [.., last] if SUCCEEDED.contains(&last.as_str()) => Meaning::Succeeded,
        [_, .., last] if last != "up" && (HEALTHY.contains(&last.as_str())) => Meaning::Healthy,
        [_, .., last] if ESTABLISHED.contains(&last.as_str()) => Meaning::Established,
        _ if has_any(words, STARTING) => Meaning::Starting,
        _ if has_any(words, CHANGING) || words.iter().any(is_activity) => Meaning::Changing,
        _ if has_any(words, SUCCEEDED) => Meaning::Succeeded,
        _ if has_any(words, &["running"]) => Meaning::Running,
        _ if has_any(words, HEALTHY) => Meaning::Healthy,
        _ if has_any(words, ESTABLISHED) => Meaning::Established,
        _ => return None,
    })
}

impl Meaning {
    pub fn state(self, runs_to_completion: bool) -> State {
        match self {
            Self::Running | Self::Established if runs_to_completion => State::Progressing,
            Self::Healthy | Self::Established | Self::Running => State::Ready,
            Self::Succeeded => State::Succeeded,
            Self::Failed => State::Failed,
            Self::Unwell => State::NotReady,
            Self::Waiting | Self::Starting | Self::Changing => State::Progressing,
            Self::Paused | Self::Stopped => State::Suspended,
        }
    }

    pub fn is_progress(self) -> bool {
        matches!(self, Self::Waiting | Self::Starting | Self::Changing)
    }

    pub fn is_bad(self) -> bool {
        matches!(self, Self::Failed | Self::Unwell)
    }

    pub fn is_good(self) -> bool {
        matches!(self, Self::Healthy | Self::Established | Self::Running | Self::Succeeded)
    }
}

/// Whether a condition's type names a rollout of the whole, as `ControlPlaneUpdating` does.
pub(crate) fn names_rollout(condition_type: &str) -> bool {
    ["Updating", "Upgrading", "RollingOut", "Restarting"].iter().any(|ending| condition_type.ends_with(ending))
}

/// Whether a kind is named like something that runs once, such as a `Backup` or a `PipelineRun`.
pub(crate) fn names_one_off(kind: &str) -> bool {
    let words = words(kind);
    let is_recurring = has_any(&words, &["cron", "scheduled", "schedule", "scaled", "recurring"]);
    // A session is whatever it is a session of.
    let noun = words.iter().rev().find(|word| *word != "session");
    !is_recurring && noun.is_some_and(|noun| ONE_OFF_KINDS.contains(&noun.as_str()))
}

/// Whether a condition's type says that everything the object runs is up, as `AllReplicasReady` does.
pub(crate) fn vouches_for_workloads(condition_type: &str) -> bool {
    let words = words(condition_type);
    let is_expected = |word: &String| {
        WORKLOADS.contains(&word.as_str())
            || ["all", "are", "set", "ready", "available", "healthy"].contains(&word.as_str())
    };
    has_any(&words, WORKLOADS) && has_any(&words, HEALTHY) && words.iter().all(is_expected)
}

/// Whether a text speaks of pods, or of what holds them.
pub(crate) fn names_workloads(text: &str) -> bool {
    has_any(&words(text), WORKLOADS)
}

/// Whether a reason or message lays the blame on what the object runs, or on nothing in particular. One that names
/// something else, such as a bad configuration, can be true however well the pods are.
pub(crate) fn blames_workloads(text: &str, kind: &str) -> bool {
    const VAGUE: &[&str] = &[
        "not",
        "is",
        "are",
        "yet",
        "for",
        "to",
        "be",
        "the",
        "in",
        "progress",
        "progressing",
        "ready",
        "unready",
        "available",
        "unavailable",
        "healthy",
        "unhealthy",
        "degraded",
        "cluster",
        "minimum",
        "reconciling",
        "up",
        "some",
        "all",
        "resources",
        "created",
    ];
    const OTHER_CAUSES: &[&str] = &["invalid", "forbidden", "denied", "update", "create", "patch", "apply", "delete"];
    let (words, own_name) = (words(text), words(kind));
    let is_vague = |word: &String| [VAGUE, WAITING, STARTING].iter().any(|list| list.contains(&word.as_str()));
    let names_workloads = has_any(&words, WORKLOADS) || has_any(&words, &["deadline"]);
    (names_workloads && !has_any(&words, OTHER_CAUSES))
        || words.iter().all(|word| is_vague(word) || own_name.contains(word))
}

#[cfg(test)]
mod tests {
    use super::Meaning::*;
    use super::*;

    #[test]
    fn reads_words_in_any_spelling_and_minds_negation() {
        for (text, expected) in [
            ("ready", Some(Healthy)),
            ("HEALTH_OK", Some(Healthy)),
            ("Cluster in healthy state", Some(Healthy)),
            ("NotReady", Some(Unwell)),
            ("NoWarnings", None),
            ("NotStarted", Some(Waiting)),
            ("ScalingDown", Some(Starting)),
            ("ScalingUp", Some(Starting)),
            ("Upgrading", Some(Changing)),
            ("InProgress", Some(Changing)),
            ("ProvisioningSucceeded", Some(Succeeded)),
            ("ProvisioningFailed", Some(Failed)),
            ("NewReplicaSetAvailable", Some(Healthy)),
            ("example.com/hibernation", Some(Stopped)),
            ("RUNNING", Some(Running)),
            ("Banana", None),
        ] {
            assert_eq!(meaning(text), expected, "{text}");
        }
    }

    #[test]
    fn the_last_word_of_a_condition_type_sets_its_polarity() {
        for (text, expected) in [
            ("FailureDomainsReady", Some(Healthy)),
            ("UnsupportedOverridesUpgradeable", None),
            ("ReadyCheckFailed", Some(Failed)),
            ("NodesNotReady", Some(Unwell)),
            ("InvalidSpec", Some(Unwell)),
            ("BackendUnreachable", Some(Unwell)),
        ] {
            assert_eq!(meaning_of_type(text), expected, "{text}");
        }
    }
}
