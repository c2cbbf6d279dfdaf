//! Judges the events of an audit log. An event holds no old object, so the last version of each one is remembered.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::admission::changes_custom_status;
use crate::admission::user::User;
use crate::engine::{Case, Linter, Occasion};
use crate::finding::Report;
use crate::model::header::scalar_text;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::model::{TypeMeta, views};
use crate::syntax::json::{self, FieldError};

views! {
    struct Event {
        stage: String,
        verb: String,
        #[serde(rename = "requestURI")]
        request_uri: String,
        user: User,
        impersonated_user: Option<User>,
        object_ref: ObjectRef,
        response_status: ResponseStatus,
        stage_timestamp: Option<Time>,
    }

    #[derive(PartialEq, Eq, Hash)]
    struct ObjectRef {
        api_group: String,
        resource: String,
        namespace: String,
        name: String,
        subresource: String,
    }

    struct ResponseStatus {
        code: u16,
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Bodies<'a> {
    #[serde(borrow)]
    response_object: Option<&'a RawValue>,
}

pub(crate) enum EventOutcome {
    Judged {
        report: Report,
        is_write: bool,
    },
    Skipped,
    /// A status write that the audit policy logged without its result.
    Bodiless,
}

#[derive(Default)]
pub(crate) struct AuditTrail {
    latest: HashMap<ObjectRef, Object>,
    pub newest: Option<Time>,
}

impl AuditTrail {
    /// Judges an event as of `now`, or else of its own timestamp.
    pub fn judge(&mut self, linter: &Linter, text: &str, now: Option<Time>) -> Result<EventOutcome, FieldError> {
        let event: Event = json::decode(text)?;
        self.newest = self.newest.max(event.stage_timestamp);
        if !event.is_stored_write() {
            return Ok(EventOutcome::Skipped);
        }
        let is_status_request = event.object_ref.subresource == "status";
        let mut key = ObjectRef { subresource: String::new(), ..event.object_ref.clone() };
        let Some(body) = json::decode::<Bodies<'_>>(text)?.response_object else {
            // What follows could not be told from what this write did.
            self.latest.remove(&key);
            return Ok(if is_status_request { EventOutcome::Bodiless } else { EventOutcome::Skipped });
        };
        let object = Object::decode(body.get(), &TypeMeta::default()).map_err(|error| error.under("responseObject"))?;
        if object.known_kind().is_none() || !object.header().has_status {
            if event.verb == "delete" {
                self.latest.remove(&key);
            }
            return Ok(EventOutcome::Skipped);
        }
        // A request that generates a name has none in its reference.
        object.name().clone_into(&mut key.name);
        let old = self.latest.get(&key);
        if old.is_some_and(|old| revision(&object).is_some_and(|revision_now| Some(revision_now) < revision(old))) {
            // Logged after a later write, whose judgement has covered what remains of this one.
            return Ok(EventOutcome::Skipped);
        }

        let user = event.impersonated_user.as_ref().unwrap_or(&event.user);
        let is_write =
            is_status_request || event.verb == "create" || old.is_some_and(|old| changes_custom_status(old, &object));
        let now = now.or(event.stage_timestamp);
        let case = if is_write {
            // Without the version before it, nothing shows that this user introduced what the status holds.
            let user = user.name().filter(|_| old.is_some() || event.verb == "create");
            Some(Case { object: &object, occasion: Occasion::Write { old, user, at: event.stage_timestamp }, now })
        } else {
            // As in admission, an edit is judged by what was stored before it, where that is known.
            (!user.is_control_plane(&linter.config)).then_some(Case {
                object: old.unwrap_or(&object),
                occasion: Occasion::Stored,
                now,
            })
        };
        let outcome =
            case.map_or(EventOutcome::Skipped, |case| EventOutcome::Judged { report: linter.judge(case), is_write });
        self.latest.insert(key, object);
        Ok(outcome)
    }
}

impl Event {
    /// Stock controllers attempt invalid statuses, so refused requests must not count.
    fn is_stored_write(&self) -> bool {
        let query = self.request_uri.split_once('?').map_or("", |(_, query)| query);
        self.stage == "ResponseComplete"
            && matches!(self.verb.as_str(), "create" | "update" | "patch" | "delete")
            && (200..300).contains(&self.response_status.code)
            && !query.split('&').any(|parameter| parameter.starts_with("dryRun="))
    }
}

fn revision(object: &Object) -> Option<u64> {
    scalar_text(&object.header().meta.resource_version).parse().ok()
}
