//! Writes an audit event from the fields that a cloud kept of it.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::files::order::Order;

pub(super) const TRUNCATED: &str = "audit.k8s.io/truncated";

/// What an entry of an export turns out to be.
pub(crate) enum Entry {
    Event {
        json: String,
        order: Order,
    },
    /// A line of some other log.
    Other,
    /// A cell beside the message, in a row of CloudWatch Logs Insights.
    Cell,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Event {
    #[serde(rename = "auditID")]
    pub audit_id: String,
    pub stage: String,
    pub stage_timestamp: Timestamp,
    pub verb: String,
    #[serde(rename = "requestURI")]
    pub request_uri: String,
    pub user_agent: String,
    pub user: User,
    pub object_ref: ObjectRef,
    pub response_status: ResponseStatus,
    #[serde(skip)]
    pub is_truncated: bool,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct User {
    pub username: String,
    pub groups: Vec<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ObjectRef {
    pub api_group: String,
    pub api_version: String,
    pub resource: String,
    pub namespace: String,
    pub name: String,
    pub subresource: String,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct ResponseStatus {
    pub code: u16,
}

/// The object that a request returned.
pub(super) struct Response<'a> {
    pub json: Cow<'a, str>,
    /// Of its entry. It keeps its lines in the event, so that a finding names the field's.
    pub lines_before: usize,
}

impl Event {
    pub fn into_entry(self, response: Option<Response<'_>>) -> Entry {
        let fields = serde_json::to_string(&self).expect("strings and numbers");
        let mut json = format!(r#"{{"kind":"Event","apiVersion":"audit.k8s.io/v1",{}"#, &fields[1..fields.len() - 1]);
        if self.is_truncated {
            json += &format!(r#","annotations":{{"{TRUNCATED}":"true"}}"#);
        }
        if let Some(response) = response {
            json += &format!(r#",{}"responseObject":{}"#, "\n".repeat(response.lines_before), response.json);
        }
        Entry::Event { json: json + "}", order: Order::Any }
    }
}

/// The content of a string, or any other value as it stands. Exports hold JSON in both ways.
pub(super) fn unquote(value: &RawValue) -> Cow<'_, str> {
    serde_json::from_str(value.get()).map_or(Cow::Borrowed(value.get()), Cow::Owned)
}
