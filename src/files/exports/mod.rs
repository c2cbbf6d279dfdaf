//! Turns the log entries that clouds export back into the audit events that they stand for.

mod aks;
mod event;
mod gke;

use jiff::Timestamp;
use jiff::civil::DateTime;
use serde::Deserialize;
use serde_json::value::RawValue;

pub(super) use self::event::Entry;
use super::order::Order;
use crate::model::scalar::Present;
use crate::text::json::{self, FieldError};

/// Where exports keep their entries: Cloud Logging's API, Event Hubs, and CloudWatch's API, subscriptions and queries.
pub(super) const LIST_KEYS: [&str; 5] = ["entries", "records", "events", "logEvents", "results"];

/// The keys that tell the forms apart.
#[derive(Deserialize)]
struct Keys<'a> {
    #[serde(rename = "logName")]
    log_name: Option<Present>,
    #[serde(rename = "protoPayload")]
    proto_payload: Option<Present>,
    #[serde(rename = "AuditId")]
    audit_id: Option<Present>,
    category: Option<Present>,
    #[serde(borrow)]
    properties: Option<&'a RawValue>,
    #[serde(borrow)]
    log_s: Option<&'a RawValue>,
    timestamp: Option<Present>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    #[serde(borrow, rename = "@message")]
    query_message: Option<&'a RawValue>,
    #[serde(borrow)]
    field: Option<&'a RawValue>,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
}

/// `None` if `text`, an object without a kind, is no entry of an export.
pub(super) fn read(text: &str) -> Option<Result<Entry, FieldError>> {
    Some(match serde_json::from_str(text).ok()? {
        Keys { log_name: Some(_), .. } | Keys { proto_payload: Some(_), .. } => gke::read(text),
        Keys { audit_id: Some(_), .. } => aks::read_row(text),
        Keys { category: Some(_), properties: Some(properties), .. } => match aks::log_of(properties) {
            Some(log) => from_message(&log, Order::AsLogged),
            None => Ok(Entry::Other),
        },
        Keys { timestamp: Some(_), message: Some(message), .. } => {
            from_message(&event::unquote(message), Order::AsLogged)
        }
        Keys { log_s: Some(message), .. } | Keys { query_message: Some(message), .. } => {
            from_message(&event::unquote(message), Order::Any)
        }
        Keys { field: Some(field), value: Some(message), .. } if field.get() == "\"@message\"" => {
            from_message(&event::unquote(message), Order::Any)
        }
        Keys { field: Some(_), value: Some(_), .. } => Ok(Entry::Cell),
        _ => return None,
    })
}

/// Whether a text starts as CloudWatch's export to S3 and `aws logs tail` do, with a time before each message.
pub(super) fn starts_with_time(head: &[u8]) -> bool {
    let word = head.split(|byte| *byte == b' ').next().unwrap_or_default();
    // `--format short` gives no offset.
    let is_time = |word: &str| word.parse::<Timestamp>().is_ok() || word.parse::<DateTime>().is_ok();
    word.contains(&b'T') && str::from_utf8(word).is_ok_and(is_time)
}

/// A line of such a text.
pub(super) fn read_line(line: &str) -> Result<Entry, FieldError> {
    if line.trim_end() == "{" {
        let cause = "`aws logs tail --format json` is not read; leave out `--format`".to_owned();
        return Err(FieldError { path: Default::default(), cause });
    }
    let Some(start) = line.find('{') else { return Ok(Entry::Other) };
    // An export to S3 is in no promised order. `tail` writes its times otherwise, and may never end.
    let order = if line[..start].ends_with("Z ") { Order::Any } else { Order::AsLogged };
    from_message(&line[start..], order)
}

/// A line that a control-plane component logged.
fn from_message(message: &str, order: Order) -> Result<Entry, FieldError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Fields<'a> {
        #[serde(rename = "auditID")]
        audit_id: Option<Present>,
        stage: Option<Present>,
        #[serde(borrow)]
        response_object: Option<&'a RawValue>,
    }

    let message = message.trim();
    if !message.starts_with('{') || !message.contains("\"auditID\"") {
        return Ok(Entry::Other);
    }
    let fields: Fields<'_> = json::decode(message).map_err(|error| FieldError {
        path: Default::default(),
        cause: format!("the audit event in this entry is broken or cut short: {error}"),
    })?;
    // The API server's own JSON log mentions audit IDs too.
    if fields.audit_id.is_none() || fields.stage.is_none() {
        return Ok(Entry::Other);
    }
    let json = match fields.response_object {
        Some(response) if aks::is_dropped(response.get()) => aks::mark_truncated(message)?,
        _ => message.to_owned(),
    };
    Ok(Entry::Event { json, order })
}
