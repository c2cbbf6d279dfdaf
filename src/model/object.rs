//! An object of any kind.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use serde_json::Value;

use super::apps::{DaemonSet, Deployment, ReplicaSet, StatefulSet};
use super::batch::{CronJob, Job};
use super::custom::Custom;
use super::definition::Definition;
use super::endpoints::Endpoints;
#[cfg(feature = "cli")]
use super::header::Meta;
use super::header::{Certainty, Header};
use super::kind::Kind;
use super::leader_worker_set::LeaderWorkerSet;
use super::pod::Pod;
use super::time::Time;
use super::{Implied, TypeMeta};
use crate::text::json::{self, FieldError};

/// A Kubernetes object, reduced to what its status is judged by.
#[derive(Clone)]
pub struct Object {
    /// Shared, so that an object costs little to move or to hand out.
    body: Arc<Body>,
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
#[expect(clippy::large_enum_variant, reason = "it is always behind an `Arc`")]
pub(crate) enum Body {
    Pod(Pod),
    Deployment(Deployment),
    /// Also a ReplicationController, which the same controller runs.
    ReplicaSet(ReplicaSet),
    StatefulSet(StatefulSet),
    DaemonSet(DaemonSet),
    Job(Job),
    CronJob(CronJob),
    LeaderWorkerSet(LeaderWorkerSet),
    Endpoints(Endpoints),
    Custom(Custom),
    Definition(Definition),
    /// A built-in kind that is not judged, or an object that could not be read.
    Other(Header),
}

#[derive(Clone, Default, BorshSerialize, BorshDeserialize, derive_more::Deref)]
pub(crate) struct Resource<Spec, Status> {
    #[deref]
    pub header: Header,
    pub spec: Spec,
    pub status: Status,
}

/// Why an [`Object`] could not be read. The text names the field, and never quotes a string from it.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct DecodeError(FieldError);

impl Object {
    pub(crate) fn new(body: impl Into<Arc<Body>>) -> Self {
        Self { body: body.into() }
    }

    /// Reads anything that serializes as a Kubernetes object: a k8s-openapi type of any release, kube's
    /// `DynamicObject`, a derived custom resource or a `serde_json::Value`.
    ///
    /// # Errors
    /// When `apiVersion` or `kind` is missing, or a field that is judged has the wrong type.
    pub fn from_resource(resource: &impl Serialize) -> Result<Self, DecodeError> {
        let json = serde_json::to_string(resource)
            .map_err(|error| DecodeError(FieldError { path: Default::default(), cause: error.to_string() }))?;
        Self::from_json(&json)
    }

    /// Reads one object as the API server or `kubectl get -o json` prints it.
    ///
    /// # Errors
    /// As [`Object::from_resource`], and when the text is not JSON.
    pub fn from_json(json: &str) -> Result<Self, DecodeError> {
        Self::decode(json, &TypeMeta::default()).map_err(DecodeError)
    }

    /// `implied` is the type that an enclosing list or review gives to an object that does not name its own.
    pub(crate) fn decode(json: &str, implied: &TypeMeta) -> Result<Self, FieldError> {
        json::decode_seeded(json, Implied(implied))?.finish(implied)
    }

    /// Stands in for an object that exists but cannot be decoded, if it at least says which one it is.
    #[cfg(feature = "cli")]
    pub(crate) fn unreadable(json: &str, implied: &TypeMeta) -> Option<Self> {
        let whole: Value = serde_json::from_str(json).ok()?;
        let identity = ["name", "namespace", "uid", "resourceVersion", "ownerReferences", "labels"];
        let readable = identity.into_iter().map(|key| serde_json::json!({key: whole["metadata"][key]}));
        let mut meta = serde_json::Map::new();
        for field in readable.filter(|field| serde_json::from_str::<Meta>(&field.to_string()).is_ok()) {
            meta.extend(field.as_object()?.clone());
        }
        let bare = serde_json::json!({"apiVersion": whole["apiVersion"], "kind": whole["kind"], "metadata": meta});
        let object = Self::decode(&bare.to_string(), implied).ok()?;
        (!object.name().is_empty()).then(|| object.as_unknown())
    }

    /// The same object, of which nothing is known any more but its name and owners.
    pub(crate) fn as_unknown(&self) -> Self {
        let Header { api_version, kind, meta, .. } = self.header().clone();
        let mut header = Header { api_version, kind, meta, ..Header::default() };
        header.observed.certainty = Certainty::Unknown;
        Self::new(Body::Other(header))
    }

    pub(crate) fn is_unknown(&self) -> bool {
        self.header().observed.certainty == Certainty::Unknown
    }

    /// The kind, such as `Pod`.
    pub fn kind(&self) -> &str {
        &self.header().kind
    }

    /// The namespace, unless the object is cluster-scoped or does not name one.
    pub fn namespace(&self) -> Option<&str> {
        Some(self.header().meta.namespace.as_str()).filter(|namespace| !namespace.is_empty())
    }

    /// The name, or the `generateName` prefix of an object that has none yet.
    pub fn name(&self) -> &str {
        let meta = &self.header().meta;
        if meta.name.is_empty() { &meta.generate_name } else { &meta.name }
    }

    pub(crate) fn body(&self) -> &Body {
        &self.body
    }

    pub(crate) fn body_mut(&mut self) -> &mut Body {
        Arc::make_mut(&mut self.body)
    }

    pub(crate) fn header_mut(&mut self) -> &mut Header {
        self.body_mut().header_mut()
    }

    pub(crate) fn header(&self) -> &Header {
        match self.body() {
            Body::Pod(it) => it,
            Body::Deployment(it) => it,
            Body::ReplicaSet(it) => it,
            Body::StatefulSet(it) => it,
            Body::DaemonSet(it) => it,
            Body::Job(it) => it,
            Body::CronJob(it) => it,
            Body::LeaderWorkerSet(it) => it,
            Body::Endpoints(it) => it,
            Body::Custom(it) => it,
            Body::Definition(it) => it,
            Body::Other(header) => header,
        }
    }

    pub(crate) fn known_kind(&self) -> Option<Kind> {
        Kind::of(self.header().group(), self.kind())
    }

    /// Whether it is worth keeping: it is judged, or others are judged by it.
    #[cfg(feature = "cli")]
    pub(crate) fn is_kept(&self) -> bool {
        self.header().group_kind().is_kept() || matches!(self.body(), Body::Definition(_))
    }

    pub(crate) fn is_node(&self) -> bool {
        matches!(self.body(), Body::Other(header) if header.kind == "Node")
    }

    /// Whether the two statuses agree in every field that is read.
    pub(crate) fn has_same_status(&self, other: &Self) -> bool {
        let (a, b) = (self.header(), other.header());
        self.has_same_own_status(other)
            && a.conditions == b.conditions
            && a.observed_generation == b.observed_generation
    }

    /// The status as far as it is read.
    pub(crate) fn status_json(&self) -> Cow<'_, Value> {
        let own = match self.body() {
            Body::Custom(it) => return Cow::Borrowed(&it.status),
            Body::Endpoints(it) => return Cow::Owned(serde_json::json!({"endpoints": it.entries})),
            Body::Pod(it) => serde_json::to_value(&it.status),
            Body::Deployment(it) => serde_json::to_value(&it.status),
            Body::ReplicaSet(it) => serde_json::to_value(&it.status),
            Body::StatefulSet(it) => serde_json::to_value(&it.status),
            Body::DaemonSet(it) => serde_json::to_value(&it.status),
            Body::Job(it) => serde_json::to_value(&it.status),
            Body::CronJob(it) => serde_json::to_value(&it.status),
            Body::LeaderWorkerSet(it) => serde_json::to_value(&it.status),
            Body::Definition(_) | Body::Other(_) => Ok(Value::Null),
        };
        let mut status = own.unwrap_or_default();
        status["conditions"] = serde_json::to_value(&self.header().conditions).unwrap_or_default();
        status["observedGeneration"] = self.header().observed_generation.into();
        Cow::Owned(status)
    }

    /// As [`Object::has_same_status`], leaving out a built-in kind's conditions and observed generation.
    pub(crate) fn has_same_own_status(&self, other: &Self) -> bool {
        match (self.body(), other.body()) {
            (Body::Pod(a), Body::Pod(b)) => a.status == b.status,
            (Body::Deployment(a), Body::Deployment(b)) => a.status == b.status,
            (Body::ReplicaSet(a), Body::ReplicaSet(b)) => a.status == b.status,
            (Body::StatefulSet(a), Body::StatefulSet(b)) => a.status == b.status,
            (Body::DaemonSet(a), Body::DaemonSet(b)) => a.status == b.status,
            (Body::Job(a), Body::Job(b)) => a.status == b.status,
            (Body::CronJob(a), Body::CronJob(b)) => a.status == b.status,
            (Body::LeaderWorkerSet(a), Body::LeaderWorkerSet(b)) => a.status == b.status,
            (Body::Endpoints(a), Body::Endpoints(b)) => a.entries == b.entries,
            (Body::Custom(a), Body::Custom(b)) => a.status == b.status,
            (Body::Definition(_), Body::Definition(_)) | (Body::Other(_), Body::Other(_)) => true,
            _ => false,
        }
    }

    /// The last moment at which the status is known to have changed.
    pub(crate) fn status_changed(&self) -> Option<Time> {
        let by_others = [self.header().status_written(), self.header().observed.status_changed];
        by_others.into_iter().flatten().filter(Time::is_real).max().max(self.last_status_event())
    }

    /// The newest event that the status itself dates, by the clock of its writer.
    pub(super) fn last_status_event(&self) -> Option<Time> {
        let header = self.header();
        let conditions = header.conditions.iter().flat_map(|it| [it.last_transition_time, it.last_update_time]);
        let own = match self.body() {
            Body::Pod(pod) => [pod.last_container_event(), pod.status.start_time],
            Body::Job(job) => [job.status.start_time, job.status.completion_time],
            Body::CronJob(cron) => [cron.status.last_schedule_time, cron.status.last_successful_time],
            _ => [None, None],
        };
        conditions.chain(own).flatten().filter(Time::is_real).max()
    }

    /// The newest past event that the object records.
    #[cfg(feature = "cli")]
    pub(crate) fn newest_timestamp(&self) -> Option<Time> {
        super::clock::Newest::of(self).time()
    }
}

impl Body {
    pub fn header_mut(&mut self) -> &mut Header {
        match self {
            Self::Pod(it) => &mut it.header,
            Self::Deployment(it) => &mut it.header,
            Self::ReplicaSet(it) => &mut it.header,
            Self::StatefulSet(it) => &mut it.header,
            Self::DaemonSet(it) => &mut it.header,
            Self::Job(it) => &mut it.header,
            Self::CronJob(it) => &mut it.header,
            Self::LeaderWorkerSet(it) => &mut it.header,
            Self::Endpoints(it) => &mut it.header,
            Self::Custom(it) => &mut it.header,
            Self::Definition(it) => &mut it.header,
            Self::Other(header) => header,
        }
    }
}

/// Shows the identity only: the spec of a custom resource may hold secrets.
impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Object");
        fields.field("kind", &self.kind()).field("namespace", &self.namespace()).field("name", &self.name());
        fields.finish_non_exhaustive()
    }
}

/// A type that an [`Object`] may turn out to be.
pub(crate) trait View {
    fn of(object: &Object) -> Option<&Self>;
}

impl View for Object {
    fn of(object: &Object) -> Option<&Self> {
        Some(object)
    }
}

impl View for Header {
    fn of(object: &Object) -> Option<&Self> {
        Some(object.header())
    }
}

macro_rules! view_of_body {
    ($($kind:ident),*) => {$(
        impl View for $kind {
            fn of(object: &Object) -> Option<&Self> {
                if let Body::$kind(it) = object.body() { Some(it) } else { None }
            }
        }
    )*};
}
view_of_body!(Pod, Deployment, ReplicaSet, StatefulSet, DaemonSet, Job, CronJob, LeaderWorkerSet);
view_of_body!(Endpoints, Custom, Definition);
