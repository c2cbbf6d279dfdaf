//! Reads just enough of a document to tell what it is.

use std::fmt;

use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::exports;
use crate::lint::fragment;
use crate::model::TypeMeta;
use crate::model::scalar::Text;
use crate::text::json;
use crate::text::path::FieldPath;

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub own: TypeMeta,
    /// Only an admission request has an object for a `kind`.
    pub is_request: bool,
    pub has_request: bool,
    pub has_audit_id: bool,
    metadata: Option<&'a str>,
    pub items: Option<&'a str>,
    /// The log entries of a cloud's export.
    pub entries: Option<&'a str>,
    /// With `event_type`, an event of `kubectl get --watch --output-watch-events`.
    pub object: Option<&'a str>,
    pub event_type: String,
    pub status: Option<&'a str>,
    pub has_status_keys: bool,
}

impl<'a> Outline<'a> {
    pub fn of(json: &'a str) -> Self {
        let mut outline = Self::default();
        // An error is how the visitor stops early.
        let _ = serde_json::Deserializer::from_str(json).deserialize_map(&mut outline);
        outline
    }

    pub fn is_audit_event(&self) -> bool {
        match self.own.kind.as_str() {
            "" => self.has_audit_id,
            kind => kind == "Event" && self.own.api_version.starts_with("audit.k8s.io/"),
        }
    }

    /// Whether its metadata holds a name, as that of a saved object does and that of a log entry does not.
    pub fn has_name(&self) -> bool {
        self.metadata.is_some_and(|metadata| json::find(metadata, &FieldPath::key("name")).is_some())
    }

    /// Whether the keys that follow can change nothing.
    fn is_settled(&self) -> bool {
        self.is_request || (self.own.is_whole() && (self.items.is_some() || !self.own.kind.ends_with("List")))
    }
}

impl<'de> Visitor<'de> for &mut Outline<'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(Text(key)) = map.next_key()? {
            let value = map.next_value::<&RawValue>()?.get();
            let text = || serde_json::from_str(value).unwrap_or_default();
            match &*key {
                // Go writes an empty list as null.
                "items" if value == "null" => self.items = Some("[]"),
                _ if value == "null" => {}
                "apiVersion" => self.own.api_version = text(),
                "kind" => (self.own.kind, self.is_request) = (text(), value.starts_with('{')),
                "request" => self.has_request = true,
                "auditID" => self.has_audit_id = true,
                "metadata" => self.metadata = Some(value),
                "items" => self.items = Some(value),
                "object" => self.object = Some(value),
                "type" => self.event_type = text(),
                "status" => self.status = Some(value),
                other if exports::LIST_KEYS.contains(&other) && value.starts_with('[') => self.entries = Some(value),
                other => self.has_status_keys |= fragment::is_status_key(other),
            }
            if self.is_settled() {
                return Err(A::Error::custom(""));
            }
        }
        Ok(())
    }
}
