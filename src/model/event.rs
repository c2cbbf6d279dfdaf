//! An Event, in either of its two APIs.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::custom::time_of;
use super::subject::Subject;
use super::time::Time;

pub(crate) struct Event {
    /// The object that it is about.
    pub regarding: Subject,
    pub reason: String,
    pub message: String,
    pub is_warning: bool,
    /// The component that wrote it.
    pub reporter: String,
    pub first_seen: Option<Time>,
    pub last_seen: Option<Time>,
}

/// Any component may write an Event, so a field of the wrong type counts as absent.
impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let event = Value::deserialize(deserializer)?;
        let either = |core_key: &str, newer_key: &str| event.get(core_key).unwrap_or(&event[newer_key]);
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let object = either("involvedObject", "regarding");
        let first_seen = time_of(either("firstTimestamp", "deprecatedFirstTimestamp")).or(time_of(&event["eventTime"]));
        let repeated = time_of(&event["series"]["lastObservedTime"]);
        Ok(Self {
            regarding: Subject {
                api_version: text(&object["apiVersion"]).unwrap_or_default(),
                kind: text(&object["kind"]).unwrap_or_default(),
                namespace: text(&object["namespace"]),
                name: text(&object["name"]).unwrap_or_default(),
                uid: text(&object["uid"]),
                mirror_uid: None,
            },
            reason: text(&event["reason"]).unwrap_or_default(),
            message: text(either("message", "note")).unwrap_or_default(),
            is_warning: event["type"] == "Warning",
            reporter: text(either("reportingComponent", "reportingController")).unwrap_or_default(),
            first_seen,
            last_seen: time_of(either("lastTimestamp", "deprecatedLastTimestamp")).max(repeated).max(first_seen),
        })
    }
}
