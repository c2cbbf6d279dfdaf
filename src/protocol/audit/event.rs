//! Reads one audit event, and decides what it shows of a stored object.

use borsh::{BorshDeserialize, BorshSerialize};
use compact_str::CompactString;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::deletion::{self, DeleteOptions, Removal};
use super::stored;
use crate::model::object::{Body, Object};
use crate::model::scalar::Present;
use crate::model::time::Time;
use crate::model::{Draft, TypeMeta, null_as_default, views};
use crate::protocol::admission::user::User;
use crate::text::diff::hash;
use crate::text::json::{self, FieldError};

/// Why an event was not judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(crate) enum Skip {
    /// A read, or a stage before the response.
    NotAWrite,
    /// Stock controllers attempt invalid statuses, so refused requests must not count.
    Refused,
    DryRun,
    /// A status write that the policy logs without its result.
    Level,
    /// A write whose result the API server dropped for its size.
    Truncated,
    /// Another kind, or an edit by the control plane.
    NothingToJudge,
    Duplicate,
    /// It came after a later write to the object had been judged, which covered what remained of this one.
    Late,
}

impl Skip {
    pub const LEVEL_ADVICE: &str = "audit status writes at level RequestResponse, as deploy/audit/policy.yaml does";

    pub fn as_str(self) -> &'static str {
        match self {
            Self::NotAWrite => "not_a_write",
            Self::Refused => "refused",
            Self::DryRun => "dry_run",
            Self::Level => "level",
            Self::Truncated => "truncated",
            Self::NothingToJudge => "nothing_to_judge",
            Self::Duplicate => "duplicate",
            Self::Late => "late",
        }
    }
}

/// `O` is what the stored object is read as.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "O: Default + Deserialize<'de>, 'de: 'a")]
struct Wire<'a, O> {
    #[serde(rename = "auditID")]
    audit_id: Option<String>,
    stage: Option<CompactString>,
    verb: Option<CompactString>,
    #[serde(rename = "requestURI")]
    request_uri: Option<String>,
    user: Option<User>,
    impersonated_user: Option<User>,
    #[serde(deserialize_with = "null_as_default")]
    object_ref: ObjectRef,
    response_status: Option<ResponseStatus>,
    stage_timestamp: Option<String>,
    annotations: Option<Annotations>,
    /// Read only for a deletion, whose options it holds.
    request_object: Option<&'a RawValue>,
    response_object: Option<O>,
}

views! {
    struct ObjectRef {
        api_group: CompactString,
        resource: CompactString,
        namespace: CompactString,
        name: CompactString,
        subresource: CompactString,
    }

    struct ResponseStatus {
        code: u16,
    }

    struct Annotations {
        #[serde(rename = "audit.k8s.io/truncated")]
        truncated: Option<Present>,
    }
}

impl ObjectRef {
    /// A hash that stands for the resource.
    pub(super) fn resource_key(&self) -> u64 {
        hash((&self.api_group, &self.resource))
    }

    /// A hash that stands for the object of this resource and namespace that is called `name`.
    pub(super) fn key_of(&self, name: &str) -> u64 {
        // The API server gives a namespace as its own namespace.
        let namespace = if self.resource == "namespaces" { "" } else { &self.namespace };
        hash((&self.api_group, &self.resource, namespace, name))
    }
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Event {
    pub time: Option<Time>,
    /// What was stored, or why nothing was.
    pub(super) write: Result<Box<Write>, Skip>,
}

#[derive(Clone, Copy, PartialEq, BorshSerialize, BorshDeserialize)]
pub(super) enum Action {
    Create,
    Edit,
    WriteStatus,
    Evict,
    Delete,
    DeleteCollection,
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(super) struct Write {
    pub target: ObjectRef,
    /// Stands for the object's name. Events without a result have nothing else to go by.
    pub key: u64,
    pub audit_id: Option<u64>,
    /// Orders a write before the no-ops that return the same revision.
    #[borsh(serialize_with = "stored::write_time", deserialize_with = "stored::read_time")]
    pub finished: Option<jiff::Timestamp>,
    pub action: Action,
    pub user: User,
    /// The object as stored, or why the event does not show it.
    #[borsh(serialize_with = "stored::write_result", deserialize_with = "stored::read_result")]
    pub result: Result<Object, Skip>,
    /// For the deletion of a collection, what was in it, if the event tells.
    pub removals: Option<Vec<Removal>>,
    /// The resource version of the result.
    pub revision: Option<u64>,
    /// About what it takes in memory.
    pub bytes: usize,
}

impl Event {
    /// When the write was finished. `None` for an event that stored nothing or has no time, whose place is of no account.
    pub fn written_at(&self) -> Option<jiff::Timestamp> {
        self.write.as_ref().ok()?.finished
    }

    pub fn read(text: &str) -> Result<Self, FieldError> {
        let error = match json::decode::<Wire<'_, Draft<'_>>>(text) {
            Ok(wire) => {
                let finished = wire.finished()?;
                let write = match wire.action() {
                    Ok(action) => Ok(Box::new(wire.write(action, finished, text)?)),
                    Err(skip) => Err(skip),
                };
                return Ok(Self { time: finished.map(Time::from), write });
            }
            Err(error) => error,
        };
        // The response to anything but a write need not be an object that can be read.
        let wire: Wire<'_, IgnoredAny> = json::decode(text)?;
        let time = wire.finished()?.map(Time::from);
        match wire.action() {
            Ok(_) => Err(error),
            Err(skip) => Ok(Self { time, write: Err(skip) }),
        }
    }
}

impl<O> Wire<'_, O> {
    fn finished(&self) -> Result<Option<jiff::Timestamp>, FieldError> {
        let time = self.stage_timestamp.as_deref().map(str::parse).transpose();
        time.map_err(|_| FieldError::new("stageTimestamp", Time::MALFORMED))
    }

    fn query(&self) -> &str {
        self.request_uri.as_deref().and_then(|uri| uri.split_once('?')).map_or("", |(_, query)| query)
    }

    fn action(&self) -> Result<Action, Skip> {
        let verb = self.verb.as_deref().unwrap_or_default();
        let is_write = ["create", "update", "patch", "delete", "deletecollection"].contains(&verb);
        if !is_write || self.stage.as_deref() != Some("ResponseComplete") {
            return Err(Skip::NotAWrite);
        }
        if self.response_status.as_ref().is_none_or(|status| !(200..300).contains(&status.code)) {
            return Err(Skip::Refused);
        }
        let is_deletion = verb.starts_with("delete") || self.object_ref.subresource == "eviction";
        if DeleteOptions::of(self.query(), self.request_object.filter(|_| is_deletion)).is_dry_run() {
            return Err(Skip::DryRun);
        }
        match (verb, self.object_ref.subresource.as_str()) {
            (_, "status") => Ok(Action::WriteStatus),
            (_, "eviction") => Ok(Action::Evict),
            ("create", "") => Ok(Action::Create),
            ("delete", _) => Ok(Action::Delete),
            ("deletecollection", _) => Ok(Action::DeleteCollection),
            (_, "" | "resize" | "ephemeralcontainers" | "approval") => Ok(Action::Edit),
            // Binding and scaling leave the status to a write of its own.
            _ => Err(Skip::NothingToJudge),
        }
    }
}

impl Wire<'_, Draft<'_>> {
    fn write(self, action: Action, finished: Option<jiff::Timestamp>, text: &str) -> Result<Write, FieldError> {
        let removals = match action {
            Action::DeleteCollection => deletion::removals(text, &DeleteOptions::of(self.query(), self.request_object)),
            _ => None,
        };
        let is_truncated = self.annotations.is_some_and(|it| it.truncated.is_some());
        let object = self.response_object.map(|draft| draft.finish(&TypeMeta::default())).transpose();
        let result = match object.map_err(|error| error.under("responseObject"))? {
            _ if action == Action::DeleteCollection => Err(Skip::NothingToJudge),
            Some(object)
                if object.known_kind().is_some()
                    || object.is_node()
                    || matches!(object.body(), Body::Definition(_)) =>
            {
                Ok(object)
            }
            None if is_truncated => Err(Skip::Truncated),
            None if action == Action::WriteStatus => Err(Skip::Level),
            _ => Err(Skip::NothingToJudge),
        };
        let target = self.object_ref;
        // A request that generates a name has none in its reference.
        let name = result.as_ref().map_or(target.name.as_str(), Object::name);
        // These requests hold the object once more.
        let is_doubled = matches!(self.verb.as_deref(), Some("create" | "update"));
        let body_bytes = if is_doubled { text.len() / 2 } else { text.len() };
        Ok(Write {
            key: target.key_of(name),
            audit_id: self.audit_id.filter(|id| !id.is_empty()).map(|id| hash((id, &self.stage_timestamp))),
            finished,
            bytes: size_of::<Write>()
                + match &result {
                    Ok(object) if matches!(object.body(), Body::Custom(_)) => body_bytes * 2,
                    Ok(_) => body_bytes / 3,
                    Err(_) => removals.as_ref().map_or(0, |removals| size_of_val(&removals[..])),
                },
            revision: result.as_ref().ok().and_then(|object| object.header().revision()),
            user: self.impersonated_user.or(self.user).unwrap_or_default(),
            target,
            action,
            result,
            removals,
        })
    }
}
