//! From JSON to the model. The spec and status stay raw until the kind is known.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::condition::Conditions;
use super::custom::{self, Custom};
use super::header::{Header, Meta};
use super::kind::Kind;
use super::object::{Body, Resource};
use super::pod::Pod;
use crate::syntax::json::{self, FieldError};

views! {
    struct TypeMeta {
        api_version: String,
        kind: String,
    }

    struct SharedStatus {
        conditions: Conditions,
        observed_generation: Option<i64>,
    }
}

impl TypeMeta {
    pub fn new(group: &str, version: &str, kind: &str) -> Self {
        let api_version = if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") };
        Self { api_version, kind: kind.to_owned() }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parts<'a> {
    api_version: Option<String>,
    kind: Option<String>,
    metadata: Option<Meta>,
    #[serde(borrow)]
    spec: Option<&'a RawValue>,
    #[serde(borrow)]
    status: Option<&'a RawValue>,
}

pub(super) fn body(text: &str, implied: &TypeMeta) -> Result<Body, FieldError> {
    let Parts { api_version, kind, metadata, spec, status } = json::decode(text)?;
    let required = |key: &str, own: Option<String>, implied: &str| {
        let value = own.filter(|own| !own.is_empty()).unwrap_or_else(|| implied.to_owned());
        if value.is_empty() { Err(FieldError::new(key, "missing; every Kubernetes object has one")) } else { Ok(value) }
    };
    let mut header = Header {
        kind: required("kind", kind, &implied.kind)?,
        api_version: required("apiVersion", api_version, &implied.api_version)?,
        meta: metadata.unwrap_or_default(),
        conditions: Conditions::default(),
        observed_generation: None,
        has_status: status.is_some(),
    };
    Ok(match Kind::of(header.group(), &header.kind) {
        Some(Kind::Pod) => Body::Pod(Pod::linked(typed(header, spec, status)?)),
        Some(Kind::Deployment) => Body::Deployment(typed(header, spec, status)?),
        Some(Kind::ReplicaSet | Kind::ReplicationController) => Body::ReplicaSet(typed(header, spec, status)?),
        Some(Kind::StatefulSet) => Body::StatefulSet(typed(header, spec, status)?),
        Some(Kind::DaemonSet) => Body::DaemonSet(typed(header, spec, status)?),
        Some(Kind::Job) => Body::Job(typed(header, spec, status)?),
        Some(Kind::CronJob) => Body::CronJob(typed(header, spec, status)?),
        Some(Kind::LeaderWorkerSet) => Body::LeaderWorkerSet(typed(header, spec, status)?),
        Some(Kind::Custom) => Body::Custom(Custom::new(header, part("spec", spec)?, part("status", status)?)),
        None => {
            // A Node's conditions still help to date a dump.
            header.conditions = custom::conditions(&part::<Value>("status", status)?);
            Body::Other(header)
        }
    })
}

fn typed<Spec: DeserializeOwned + Default, Status: DeserializeOwned + Default>(
    header: Header,
    spec: Option<&RawValue>,
    status: Option<&RawValue>,
) -> Result<Resource<Spec, Status>, FieldError> {
    let SharedStatus { conditions, observed_generation } = part("status", status)?;
    Ok(Resource {
        header: Header { conditions, observed_generation, ..header },
        spec: part("spec", spec)?,
        status: part("status", status)?,
    })
}

fn part<T: DeserializeOwned + Default>(key: &str, raw: Option<&RawValue>) -> Result<T, FieldError> {
    raw.map_or_else(|| Ok(T::default()), |raw| json::decode(raw.get()).map_err(|error| error.under(key)))
}
