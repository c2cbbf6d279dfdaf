//! What only Events know: a failed mount, a refused create, a probe's output. They expire and are throttled, so they
//! explain a state and never decide one.

use std::pin::pin;
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::core::v1::Event;
use kube::Api;
use kube::api::{ListParams, WatchParams};

use super::objects::FIELD_MANAGER;
use super::{Client, Failure, timely};
use crate::derive::reason::Reason;
use crate::derive::tree::assessment::Cause;
use crate::model::kind::{GroupKind, Kind};
use crate::model::subject::Subject;
use crate::text::display::clipped;

const MESSAGE_BYTES: usize = 300;
/// A probe that fails every second must not cost a list each time.
const PAUSE: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// What an object's status leaves open, and which reasons of Events answer it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum EventTopic {
    Setup,
    Autoscaling,
    Probe,
    Pull,
    Creation,
    Provisioning,
    /// Any warning will do.
    Other,
}

impl EventTopic {
    /// What to ask about an object that is not well. `None` if its status tells all.
    pub fn about(cause: &Cause) -> Option<Self> {
        let kind = cause.object.group_kind();
        match Kind::of(kind.group, kind.kind) {
            Some(Kind::Pod) => match cause.reason {
                Reason::Starting => Some(Self::Setup),
                Reason::Unschedulable => Some(Self::Autoscaling),
                Reason::Unready | Reason::Restarting | Reason::CrashLoop => Some(Self::Probe),
                Reason::UnexplainedPullBackOff => Some(Self::Pull),
                _ => None,
            },
            Some(Kind::Deployment | Kind::ReplicaSet) => None,
            Some(Kind::Job | Kind::StatefulSet | Kind::DaemonSet) => Some(Self::Creation),
            _ if kind == GroupKind::NODE => None,
            _ if kind == GroupKind::CLAIM => Some(Self::Provisioning),
            _ => Some(Self::Other),
        }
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
            Self::Pull => return reason(event) == "Failed" && message(event).starts_with("Failed to pull image"),
            Self::Other => {
                let is_ours = event.reporting_component.as_deref() == Some(FIELD_MANAGER);
                return event.type_.as_deref() == Some("Warning") && !is_ours;
            }
        };
        reasons.contains(&reason(event))
    }

    /// Whether the Event shows that earlier answers are over.
    fn is_closed_by(self, event: &Event) -> bool {
        match self {
            Self::Setup => ["Pulling", "Pulled", "Created", "Started"].contains(&reason(event)),
            Self::Creation => reason(event) == "SuccessfulCreate",
            _ => false,
        }
    }

    /// `FailedMount: ...`, from the newest Event that answers.
    fn answer(self, events: &[Event]) -> Option<String> {
        let newest = events.iter().filter(|event| self.is_answered_by(event)).max_by_key(|event| last_seen(event))?;
        if events.iter().any(|event| self.is_closed_by(event) && last_seen(event) > last_seen(newest)) {
            return None;
        }
        let line = message(newest).split_whitespace().collect::<Vec<_>>().join(" ");
        Some(clipped(&format!("{}: {}", reason(newest), line.trim_end_matches(':')), MESSAGE_BYTES))
    }
}

fn reason(event: &Event) -> &str {
    event.reason.as_deref().unwrap_or_default()
}

fn message(event: &Event) -> &str {
    event.message.as_deref().unwrap_or_default()
}

/// In seconds. The two Event APIs keep it in different fields.
fn last_seen(event: &Event) -> Option<i64> {
    let in_series = event.series.as_ref().and_then(|series| series.last_observed_time.as_ref());
    let precise = in_series.or(event.event_time.as_ref()).map(|time| time.0.as_second());
    precise.max(event.last_timestamp.as_ref().map(|time| time.0.as_second()))
}

/// A question about one object. Its Events are found by uid, since a name is reused.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct EventQuery {
    namespace: String,
    uid: String,
    topic: EventTopic,
}

impl EventQuery {
    pub fn new(object: &Subject, topic: EventTopic) -> Option<Self> {
        let uid = object.mirror_uid.clone().or(object.uid.clone())?;
        Some(Self { namespace: object.namespace.clone()?, uid, topic })
    }

    /// Asks once.
    pub async fn ask(&self, client: &Client) -> Result<Option<String>, Failure> {
        Ok(self.list(client).await?.0)
    }

    /// Tells `on_answer` the answer now and after each change. Returns only when the API server refuses.
    pub async fn follow(&self, client: &Client, mut on_answer: impl FnMut(Option<String>)) -> Failure {
        loop {
            let changed = match self.list(client).await {
                Ok((answer, version)) => {
                    on_answer(answer);
                    self.await_change(client, &version).await
                }
                Err(failure) => Err(failure),
            };
            match changed {
                Ok(()) => tokio::time::sleep(PAUSE).await,
                Err(failure) if failure.is_refusal() && !failure.is(Failure::GONE) => return failure,
                Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILURE).await,
            }
        }
    }

    /// The answer, and the version to watch from.
    async fn list(&self, client: &Client) -> Result<(Option<String>, String), Failure> {
        let events = timely(self.api(client).list(&ListParams::default().fields(&self.selector()))).await?;
        Ok((self.topic.answer(&events.items), events.metadata.resource_version.unwrap_or_default()))
    }

    async fn await_change(&self, client: &Client, version: &str) -> Result<(), Failure> {
        let params = WatchParams::default().fields(&self.selector()).disable_bookmarks();
        let api = self.api(client);
        pin!(timely(api.watch(&params, version)).await?).next().await;
        Ok(())
    }

    fn api(&self, client: &Client) -> Api<Event> {
        Api::namespaced(client.clone(), &self.namespace)
    }

    fn selector(&self) -> String {
        format!("involvedObject.uid={}", self.uid)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(second: u8, reason: &str, message: &str) -> Event {
        let time = format!("2025-06-10T12:00:{second:02}Z");
        let event = serde_json::json!({
            "metadata": {}, "involvedObject": {}, "reason": reason, "message": message, "lastTimestamp": time,
        });
        serde_json::from_value(event).unwrap()
    }

    #[test]
    fn the_newest_answer_counts_until_it_is_over() {
        let mut events = vec![event(2, "FailedMount", "no\nsecret"), event(1, "FailedMount", "no configmap")];
        assert_eq!(EventTopic::Setup.answer(&events).as_deref(), Some("FailedMount: no secret"));
        assert_eq!(EventTopic::Probe.answer(&events), None);
        events.push(event(3, "Pulling", ""));
        assert_eq!(EventTopic::Setup.answer(&events), None);
    }

    #[test]
    fn a_pull_is_explained_by_the_registry_and_not_by_the_back_off() {
        let events = [event(1, "Failed", "Failed to pull image: not found"), event(2, "Failed", "Error: back-off")];
        assert_eq!(EventTopic::Pull.answer(&events).as_deref(), Some("Failed: Failed to pull image: not found"));
    }
}
