//! A review read for the versions of the object that it shows, and not to be answered.

use serde_json::value::RawValue;

use super::envelope::{self, Form, Operation, Request};
use crate::model::object::Object;
use crate::monitor::EventKind;
use crate::text::json::FieldError;

/// A request as a webhook sees it, which the API server may yet have refused.
pub(crate) struct Attempt<'a> {
    request: Request<&'a RawValue>,
    form: Form,
}

/// One version of an object, and how it came about.
pub(crate) struct Version {
    pub object: Object,
    pub event_kind: EventKind,
    pub user: Option<String>,
}

impl<'a> Attempt<'a> {
    /// `None` for a review that holds only a response, as in a webhook's log of both directions.
    pub fn read(json: &'a str, form: Form) -> Result<Option<Self>, FieldError> {
        match envelope::read(json, form) {
            Ok((_, request)) => Ok(Some(Self { request, form })),
            Err(_) if form == Form::Whole && envelope::lacks_request(json) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The object as requested or, for a delete, as it was stored.
    pub fn newest_object(&self) -> Result<Option<Object>, FieldError> {
        match self.decode("object", self.request.object)? {
            Some(object) => Ok(Some(object)),
            None => self.decode("oldObject", self.request.old_object),
        }
    }

    /// What a watch would have shown if the request succeeded, oldest first.
    pub fn versions(&self) -> Result<Vec<Version>, FieldError> {
        let old = self.decode("oldObject", self.request.old_object)?;
        let new = self.decode("object", self.request.object)?;
        if self.request.dry_run == Some(true) {
            return Ok(Vec::new());
        }
        let user = self.request.user_info.name().map(str::to_owned);
        let mut versions = Vec::new();
        if let Some(object) = old {
            if new.is_none() && is_last_delete(&object) {
                return Ok(vec![Version { object, event_kind: EventKind::Deleted, user }]);
            }
            // What was stored shows the writes that no webhook heard of, and undoes those that were refused.
            versions.push(Version { object, event_kind: EventKind::Listed, user: None });
        }
        if let Some(object) = new {
            let event_kind = match (self.request.operation, self.request.sub_resource.as_str()) {
                (Operation::Create, _) => EventKind::Created,
                (_, "status") => EventKind::StatusWritten,
                _ => EventKind::Changed,
            };
            versions.push(Version { object, event_kind, user });
        }
        Ok(versions)
    }

    fn decode(&self, key: &str, json: Option<&RawValue>) -> Result<Option<Object>, FieldError> {
        let object = json.map(|json| Object::decode(json.get(), &self.request.kind.type_meta()));
        object.transpose().map_err(|error| self.form.place(error.under(key)))
    }
}

/// Whether a delete removes the object. A pod lingers after its first one, until its kubelet deletes it again.
fn is_last_delete(object: &Object) -> bool {
    let header = object.header();
    header.meta.finalizers.is_empty() && (object.kind() != "Pod" || header.is_deleting())
}
