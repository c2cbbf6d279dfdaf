//! From JSON to the model, in one pass when the kind is known before the spec and status, as it is from a server.

mod status;
mod top_level;

use std::fmt;
use std::sync::Arc;

use compact_str::CompactString;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use self::status::SplitStatus;
use super::apps::{DaemonSet, Deployment, ReplicaSet, StatefulSet};
use super::batch::{CronJob, Job};
use super::custom::{self, Custom, time_of};
use super::custom_spec;
use super::definition::Definition;
use super::endpoints::Endpoints;
use super::header::{Header, Meta, group_of};
use super::kind::Kind;
use super::leader_worker_set::LeaderWorkerSet;
use super::object::{Body, Object, Resource};
use super::pod::Pod;
use super::scalar::Text;
use super::time::Time;
use crate::text::json::{self, FieldError};

views! {
    #[derive(Eq, Hash)]
    struct TypeMeta {
        api_version: String,
        kind: String,
    }
}

/// A Node's list of images is long, and is not read.
#[derive(Default, serde::Deserialize)]
struct OtherStatus {
    conditions: Value,
}

/// Of a Lease or a Node.
#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OtherSpec {
    renew_time: Option<Time>,
    unschedulable: bool,
}

/// Each further owner would have the object's whole tree assessed once more. Real objects have one or two.
const MAX_OWNERS: usize = 8;

impl TypeMeta {
    #[cfg(feature = "cli")]
    pub fn new(group: &str, version: &str, kind: &str) -> Self {
        let api_version = if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") };
        Self { api_version, kind: kind.to_owned() }
    }

    /// The type of the items of a list of this type. The API server leaves it out of the items of a PodList.
    #[cfg(feature = "cli")]
    pub fn of_items(&self) -> Self {
        match self.kind.strip_suffix("List") {
            Some("") | None => Self::default(),
            Some(kind) => Self { api_version: self.api_version.clone(), kind: kind.to_owned() },
        }
    }

    pub fn is_whole(&self) -> bool {
        !self.api_version.is_empty() && !self.kind.is_empty()
    }
}

#[derive(Clone, Copy)]
enum Part {
    Spec,
    Status,
}

/// An object as far as it could be read without knowing what encloses it.
#[derive(Default)]
pub(crate) struct Draft<'a> {
    own: TypeMeta,
    /// Boxed, since a draft is moved through every layer of the deserializer.
    meta: Option<Box<Meta>>,
    has_spec: bool,
    has_status: bool,
    /// Of an Event.
    last_seen: Option<Time>,
    /// Of an Event.
    reporting_node: CompactString,
    /// The fields of kinds that have no spec.
    top_level: Vec<(&'static str, &'a RawValue)>,
    body: Option<Arc<Body>>,
    /// Parts that came before the kind.
    raw: Vec<(Part, &'a RawValue)>,
}

impl Draft<'_> {
    /// `implied` is the type that an enclosing list or review gives to an object that does not name its own.
    pub fn finish(self, implied: &TypeMeta) -> Result<Object, FieldError> {
        let required = |key: &str, own: String, implied: &str| match (own.is_empty(), implied.is_empty()) {
            (true, true) => Err(FieldError::new(key, "missing; every Kubernetes object has one")),
            (true, false) => Ok(implied.to_owned()),
            (false, _) => Ok(own),
        };
        let kind = required("kind", self.own.kind, &implied.kind)?;
        let api_version = required("apiVersion", self.own.api_version, &implied.api_version)?;
        let blank = Body::blank(&api_version, &kind);
        if self.body.as_deref().is_some_and(|body| std::mem::discriminant(body) != std::mem::discriminant(&blank)) {
            return Err(FieldError::new("kind", "differs from that of its list, or is given twice"));
        }
        let mut object = Object::new(self.body.unwrap_or_else(|| Arc::new(blank)));
        let body = object.body_mut();
        for (part, raw) in self.raw {
            let key = if matches!(part, Part::Spec) { "spec" } else { "status" };
            json::decode_seeded(raw.get(), Fill { body, part }).map_err(|error| error.under(key))?;
        }
        let header = body.header_mut();
        (header.api_version, header.kind) = (api_version.into(), kind.into());
        (header.has_spec, header.has_status) = (self.has_spec, self.has_status);
        header.meta = self.meta.map_or_else(Meta::default, |meta| *meta);
        if header.kind == "Event" {
            header.observed.heartbeat = self.last_seen;
            header.observed.reporting_node = self.reporting_node;
        }
        if header.meta.owner_references.len() > MAX_OWNERS {
            header.meta.owner_references.sort_by_key(|owner| !owner.controller);
            header.meta.owner_references.truncate(MAX_OWNERS);
        }
        for (key, raw) in self.top_level {
            top_level::fill(body, key, raw)?;
        }
        if let Body::Pod(pod) = body {
            pod.link();
            pod.keep_claims();
        }
        Ok(object)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Draft<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Implied(&TypeMeta::default()).deserialize(deserializer)
    }
}

/// Reads an object that is taken to be of this type unless it has named its own.
#[derive(Clone, Copy)]
pub(crate) struct Implied<'t>(pub &'t TypeMeta);

impl<'de> DeserializeSeed<'de> for Implied<'_> {
    type Value = Draft<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Draft<'de>, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Implied<'_> {
    type Value = Draft<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Draft<'de>, A::Error> {
        let mut draft = Draft::default();
        while let Some(Text(key)) = map.next_key()? {
            match &*key {
                "apiVersion" => draft.own.api_version = map.next_value::<Option<_>>()?.unwrap_or_default(),
                "kind" => draft.own.kind = map.next_value::<Option<_>>()?.unwrap_or_default(),
                "metadata" => draft.meta = map.next_value()?,
                "spec" => draft.has_spec = self.read_part(&mut draft, Part::Spec, &mut map)?,
                "status" => draft.has_status = self.read_part(&mut draft, Part::Status, &mut map)?,
                "lastTimestamp" | "eventTime" => draft.last_seen = draft.last_seen.max(time_of(&map.next_value()?)),
                "source" | "deprecatedSource" => {
                    draft.reporting_node = map.next_value::<Value>()?["host"].as_str().unwrap_or_default().into();
                }
                "series" => {
                    draft.last_seen = draft.last_seen.max(time_of(&map.next_value::<Value>()?["lastObservedTime"]))
                }
                other => match top_level::KEYS.into_iter().find(|key| *key == other) {
                    Some(key) => draft.top_level.push((key, map.next_value()?)),
                    None => drop(map.next_value::<IgnoredAny>()?),
                },
            }
        }
        Ok(draft)
    }
}

impl Implied<'_> {
    /// False if the part is `null`.
    fn read_part<'de, A: MapAccess<'de>>(
        self,
        draft: &mut Draft<'de>,
        part: Part,
        map: &mut A,
    ) -> Result<bool, A::Error> {
        let known = if draft.own.kind.is_empty() { self.0 } else { &draft.own };
        if known.is_whole() {
            let body = draft.body.get_or_insert_with(|| Arc::new(Body::blank(&known.api_version, &known.kind)));
            return map.next_value_seed(Fill { body: Arc::make_mut(body), part });
        }
        let raw: Option<&RawValue> = map.next_value()?;
        draft.raw.extend(raw.map(|raw| (part, raw)));
        Ok(raw.is_some())
    }
}

impl Body {
    fn blank(api_version: &str, kind: &str) -> Self {
        match Kind::of(group_of(api_version), kind) {
            Some(Kind::Pod) => Self::Pod(Pod::default()),
            Some(Kind::Deployment) => Self::Deployment(Deployment::default()),
            Some(Kind::ReplicaSet | Kind::ReplicationController) => Self::ReplicaSet(ReplicaSet::default()),
            Some(Kind::StatefulSet) => Self::StatefulSet(StatefulSet::default()),
            Some(Kind::DaemonSet) => Self::DaemonSet(DaemonSet::default()),
            Some(Kind::Job) => Self::Job(Job::default()),
            Some(Kind::CronJob) => Self::CronJob(CronJob::default()),
            Some(Kind::LeaderWorkerSet) => Self::LeaderWorkerSet(LeaderWorkerSet::default()),
            Some(Kind::EndpointSlice | Kind::Endpoints) => Self::Endpoints(Endpoints::default()),
            Some(Kind::Custom) => Self::Custom(Custom::default()),
            None if (api_version, kind) == ("apiextensions.k8s.io/v1", "CustomResourceDefinition") => {
                Self::Definition(Definition::default())
            }
            None => Self::Other(Header::default()),
        }
    }
}

/// Reads one part into a body, and tells whether it was anything but `null`.
struct Fill<'b> {
    body: &'b mut Body,
    part: Part,
}

impl<'de> DeserializeSeed<'de> for Fill<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for Fill<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_none<E: de::Error>(self) -> Result<bool, E> {
        Ok(false)
    }

    fn visit_some<D: Deserializer<'de>>(self, json: D) -> Result<bool, D::Error> {
        match (self.body, self.part) {
            (Body::Pod(it), part) => fill(it, part, json)?,
            (Body::Deployment(it), part) => fill(it, part, json)?,
            (Body::ReplicaSet(it), part) => fill(it, part, json)?,
            (Body::StatefulSet(it), part) => fill(it, part, json)?,
            (Body::DaemonSet(it), part) => fill(it, part, json)?,
            (Body::Job(it), part) => fill(it, part, json)?,
            (Body::CronJob(it), part) => fill(it, part, json)?,
            (Body::LeaderWorkerSet(it), part) => fill(it, part, json)?,
            (Body::Definition(it), part) => fill(it, part, json)?,
            (Body::Endpoints(_), _) => drop(IgnoredAny::deserialize(json)?),
            (Body::Custom(it), Part::Spec) => it.spec = custom_spec::Spec::deserialize(json)?,
            (Body::Custom(it), Part::Status) => it.set_status(Value::deserialize(json)?),
            (Body::Other(header), Part::Spec) => {
                let spec: OtherSpec = serde_json::from_str(<&RawValue>::deserialize(json)?.get()).unwrap_or_default();
                header.observed.heartbeat = spec.renew_time;
                header.observed.is_cordoned = spec.unschedulable;
            }
            (Body::Other(header), Part::Status) => {
                // The status of a `Status` reply is a word.
                let status: OtherStatus =
                    serde_json::from_str(<&RawValue>::deserialize(json)?.get()).unwrap_or_default();
                header.conditions = custom::conditions(&status.conditions);
                let entries = status.conditions.as_array().into_iter().flatten();
                header.observed.heartbeat = entries.filter_map(|entry| time_of(&entry["lastHeartbeatTime"])).max();
            }
        }
        Ok(true)
    }
}

fn fill<'de, Spec: Deserialize<'de>, Status: Deserialize<'de>, D: Deserializer<'de>>(
    resource: &mut Resource<Spec, Status>,
    part: Part,
    json: D,
) -> Result<(), D::Error> {
    match part {
        Part::Spec => resource.spec = Spec::deserialize(json)?,
        Part::Status => resource.status = json.deserialize_map(SplitStatus::new(&mut resource.header))?,
    }
    Ok(())
}
