//! What only Events know: a failed mount, a refused create, a probe's output.
//!
//! They expire and are throttled, so they are asked only about an object whose status shows that it is held up. They
//! then tell why, and whether that is an obstacle or an ordinary delay.

use super::reason::Reason;
use super::replicas::server_answer;
use super::tree::assessment::{Assessment, Cause};
use crate::model::event::Event;
use crate::model::kind::{GroupKind, Kind};
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::text::display::clipped;

const MESSAGE_BYTES: usize = 400;
/// The component under whose name findings become Events. Those explain nothing.
const OUR_NAME: &str = env!("CARGO_PKG_NAME");

/// What an object's status leaves open, and which reasons of Events answer it. Those that can end a wait come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Topic {
    Creation,
    Setup,
    Provisioning,
    Autoscaling,
    Probe,
    Pull,
    /// Any warning will do.
    Other,
}

/// A question about one object.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Question {
    /// For a mirror pod it has the uid of the static pod, as its Events do.
    pub object: Subject,
    pub topic: Topic,
}

/// What the newest Event that answers a question says.
#[derive(Clone)]
pub(crate) struct Answer {
    event_reason: String,
    message: String,
    /// What it shows the object's state to come down to, if it shows more than words.
    reason: Option<Reason>,
    first_seen: Option<Time>,
    pub last_seen: Option<Time>,
}

impl Question {
    /// What to ask about the object that keeps this one from being well. `None` if statuses tell all.
    pub fn about(assessment: &Assessment) -> Option<Self> {
        if assessment.is_well() && assessment.derived.reason != Reason::AwaitsCreation {
            return None;
        }
        let cause = assessment.as_cause();
        let topic = Topic::of(&cause)?;
        let uid = cause.object.mirror_uid.clone().or(cause.object.uid.clone());
        Some(Self { object: Subject { uid, ..cause.object }, topic })
    }

    /// `events` are those of its object.
    pub fn answer(&self, events: &[Event]) -> Option<Answer> {
        let closed = events.iter().filter(|event| self.topic.is_closed_by(event)).map(|event| event.last_seen).max();
        let open = || {
            events
                .iter()
                .filter(|event| self.topic.is_answered_by(event) && closed.is_none_or(|at| event.last_seen >= at))
        };
        let newest = open().max_by_key(|event| event.last_seen)?;
        let line = newest.message.split_whitespace().collect::<Vec<_>>().join(" ");
        let line = if self.topic == Topic::Creation { server_answer(&line) } else { line.trim_end_matches(':') };
        Some(Answer {
            event_reason: clipped(&newest.reason, MESSAGE_BYTES),
            message: clipped(line, MESSAGE_BYTES),
            reason: self.topic.reason_shown_by(newest),
            first_seen: open().filter_map(|event| event.first_seen).min().max(closed.flatten()),
            last_seen: newest.last_seen,
        })
    }
}

impl Topic {
    fn of(cause: &Cause) -> Option<Self> {
        let kind = cause.object.group_kind();
        match (Kind::of(kind.group, kind.kind), cause.reason) {
            (Some(Kind::Pod), Reason::Starting) => Some(Self::Setup),
            (Some(Kind::Pod), Reason::Unschedulable) => Some(Self::Autoscaling),
            (Some(Kind::Pod), Reason::Unready | Reason::Restarting | Reason::CrashLoop | Reason::BetweenCrashes) => {
                Some(Self::Probe)
            }
            (Some(Kind::Pod), Reason::UnexplainedPullBackOff) => Some(Self::Pull),
            (Some(Kind::Job | Kind::CronJob | Kind::StatefulSet | Kind::DaemonSet), Reason::AwaitsCreation) => {
                Some(Self::Creation)
            }
            (Some(known), _) if known.is_workload() && known != Kind::LeaderWorkerSet => None,
            (_, Reason::AwaitsConsumer | Reason::StorageMissing) => None,
            _ if kind == GroupKind::NODE => None,
            _ if kind == GroupKind::CLAIM && cause.state != State::Terminating => Some(Self::Provisioning),
            _ => Some(Self::Other),
        }
    }

    /// Whether its answer can show an obstacle, and so change a state.
    pub fn can_decide(self) -> bool {
        self <= Self::Provisioning
    }

    /// Whether an Event can bear on any question, and so is worth keeping.
    pub fn is_of_use(event: &Event) -> bool {
        let topics =
            [Self::Creation, Self::Setup, Self::Provisioning, Self::Autoscaling, Self::Probe, Self::Pull, Self::Other];
        topics.iter().any(|topic| topic.is_answered_by(event) || topic.is_closed_by(event))
    }

    fn is_answered_by(self, event: &Event) -> bool {
        let reasons: &[&str] = match self {
            Self::Setup => {
                &["FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedCreatePodSandBox", "NetworkNotReady"]
            }
            Self::Autoscaling => &["TriggeredScaleUp", "NotTriggerScaleUp"],
            Self::Probe => &["Unhealthy"],
            Self::Creation => &["FailedCreate"],
            Self::Provisioning => {
                &["ProvisioningFailed", "FailedBinding", "ExternalProvisioning", "WaitForFirstConsumer"]
            }
            Self::Pull => return event.reason == "Failed" && event.message.starts_with("Failed to pull image"),
            Self::Other => return event.is_warning && event.reporter != OUR_NAME,
        };
        // Older kubelets add every two minutes that they have timed out, and leave out why.
        reasons.contains(&event.reason.as_str())
            && !event.message.starts_with("Unable to attach or mount volumes: unmounted")
    }

    /// Whether the Event shows that earlier answers are over.
    fn is_closed_by(self, event: &Event) -> bool {
        match self {
            Self::Setup => ["Pulling", "Pulled", "Created", "Started"].contains(&event.reason.as_str()),
            Self::Creation => event.reason == "SuccessfulCreate",
            _ => false,
        }
    }

    fn reason_shown_by(self, event: &Event) -> Option<Reason> {
        let says = |words: &str| event.message.contains(words);
        let lacks_source = (says("secret \"") || says("configmap \"")) && says("\" not found");
        match (self, event.reason.as_str()) {
            (Self::Creation, _) => Some(Reason::CreateRefused),
            (Self::Setup, "FailedMount") if lacks_source || says("references non-existent") => {
                Some(Reason::MountSourceMissing)
            }
            (Self::Provisioning, "WaitForFirstConsumer") => Some(Reason::AwaitsConsumer),
            (Self::Provisioning, "ProvisioningFailed") if says("storageclass.storage.k8s.io") && says("not found") => {
                Some(Reason::StorageMissing)
            }
            (Self::Provisioning, "FailedBinding") if says("no storage class is set") => Some(Reason::StorageMissing),
            _ => None,
        }
    }
}

impl Answer {
    /// Takes it into the assessment that the question was about.
    pub fn apply(&self, assessment: &mut Assessment) {
        let mut culprit = assessment.as_cause();
        if self.reason == Some(Reason::CreateRefused) {
            let created = if culprit.object.is(Kind::CronJob) { "Jobs" } else { "pods" };
            culprit.message = format!("{created} cannot be created: {}", self.message);
        } else if !repeats(&culprit.message, &self.message) {
            culprit.message += &format!("; Event {}: {}", self.event_reason, self.message);
        }
        culprit.reason = self.reason.unwrap_or(culprit.reason);
        let is_obstacle = self.reason.is_some_and(|reason| reason != Reason::AwaitsConsumer);
        if is_obstacle {
            (culprit.state, culprit.status) = (State::NotReady, self.event_reason.clone());
            culprit.since = culprit.since.or(self.first_seen);
            assessment.since = assessment.since.or(self.first_seen);
        }
        let derived = &mut assessment.derived;
        if assessment.cause.is_none() {
            (derived.state, derived.status) = (culprit.state, culprit.status);
            (derived.reason, derived.message) = (culprit.reason, culprit.message);
            return;
        }
        let is_rollout =
            derived.state == State::Progressing && derived.replicas.is_some() && !derived.reason.is_unobserved();
        if is_obstacle && is_rollout && !culprit.is_outdated {
            (derived.state, derived.status, derived.reason) = (State::NotReady, culprit.status.clone(), culprit.reason);
        }
        assessment.cause = Some(culprit);
    }
}

/// Whether a status says already what an Event does. Controllers write one error to both, and either may be cut short.
fn repeats(of_status: &str, of_event: &str) -> bool {
    const TELLING_BYTES: usize = 100;
    of_status.contains(&of_event[..of_event.floor_char_boundary(TELLING_BYTES)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(second: u8, reason: &str, message: &str) -> Event {
        let time = format!("2025-06-10T12:00:{second:02}Z");
        serde_json::from_value(serde_json::json!({"reason": reason, "message": message, "lastTimestamp": time}))
            .unwrap()
    }

    fn answer(topic: Topic, events: &[Event]) -> Option<(String, Option<Reason>)> {
        let question = Question { object: events[0].regarding.clone(), topic };
        question.answer(events).map(|answer| (answer.message, answer.reason))
    }

    #[test]
    fn the_newest_answer_counts_until_it_is_over() {
        let mut events = vec![event(2, "FailedMount", "no\nvolume"), event(1, "FailedMount", "no disk")];
        assert_eq!(answer(Topic::Setup, &events), Some(("no volume".to_owned(), None)));
        assert_eq!(answer(Topic::Probe, &events), None);
        events.push(event(3, "Pulling", ""));
        assert_eq!(answer(Topic::Setup, &events), None);
    }

    #[test]
    fn only_a_source_that_is_missing_is_an_obstacle_to_a_mount() {
        for (message, is_obstacle) in [
            (r#"MountVolume.SetUp failed for volume "tls" : secret "tls" not found"#, true),
            (r#"MountVolume.SetUp failed for volume "a" : configmap references non-existent config key: b"#, true),
            (r#"MountVolume.SetUp failed for volume "a" : failed to sync secret cache: timed out"#, false),
            (r#"MountVolume.MountDevice failed for volume "a" : driver name "disk" not found"#, false),
        ] {
            let (_, reason) = answer(Topic::Setup, &[event(1, "FailedMount", message)]).unwrap();
            assert_eq!(reason.is_some(), is_obstacle, "{message}");
        }
    }

    #[test]
    fn a_pull_is_explained_by_the_registry_and_not_by_the_back_off() {
        let events = [event(1, "Failed", "Failed to pull image: not found"), event(2, "Failed", "Error: back-off")];
        assert_eq!(answer(Topic::Pull, &events).unwrap().0, "Failed to pull image: not found");
    }
}
