//! The request half of an AdmissionReview. A bad object in it never costs the uid.

use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::user::User;
use crate::model::{TypeMeta, null_as_default, views};
use crate::text::json::{self, FieldError};

const V1: &str = "admission.k8s.io/v1";
/// A real one has 36 bytes. It is echoed, so it must not make the response large.
const MAX_UID_BYTES: usize = 1024;
const V1BETA1: &str = "admission.k8s.io/v1beta1";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Whole,
    /// Only what a review holds under `request`, as webhooks log it.
    BareRequest,
}

impl Form {
    /// An error within the request, as seen from the top of the text.
    pub(super) fn place(self, error: FieldError) -> FieldError {
        if self == Self::Whole { error.under("request") } else { error }
    }
}

/// What a response must echo.
#[derive(Clone)]
pub(crate) struct Identity {
    pub api_version: &'static str,
    pub uid: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review<O> {
    api_version: Option<String>,
    request: Request<O>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request<O> {
    uid: String,
    pub kind: GroupVersionKind,
    pub operation: Operation,
    #[serde(default, deserialize_with = "null_as_default")]
    pub sub_resource: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub user_info: User,
    pub dry_run: Option<bool>,
    pub object: Option<O>,
    pub old_object: Option<O>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Operation {
    Create,
    Update,
    Delete,
    Connect,
}

views! {
    struct GroupVersionKind {
        group: String,
        version: String,
        kind: String,
    }
}

impl GroupVersionKind {
    pub fn type_meta(&self) -> TypeMeta {
        TypeMeta::new(&self.group, &self.version, &self.kind)
    }
}

/// `O` is what its objects are read as.
pub(super) fn read<'a, O: Deserialize<'a>>(text: &'a str, form: Form) -> Result<(Identity, Request<O>), FieldError> {
    let Review { api_version, mut request } = match form {
        Form::Whole => json::decode(text)?,
        Form::BareRequest => Review { api_version: None, request: json::decode(text)? },
    };
    let identity = Identity::new(api_version, std::mem::take(&mut request.uid));
    Ok((identity.ok_or_else(|| form.place(FieldError::new("uid", "empty, or far too long")))?, request))
}

/// Whether `text` is valid JSON without a request.
pub(super) fn lacks_request(text: &str) -> bool {
    #[derive(Deserialize)]
    struct Outline {
        request: Option<IgnoredAny>,
    }
    json::decode::<Outline>(text).is_ok_and(|review| review.request.is_none())
}

impl Identity {
    fn new(api_version: Option<String>, uid: String) -> Option<Self> {
        let api_version = if api_version.as_deref() == Some(V1BETA1) { V1BETA1 } else { V1 };
        (!uid.is_empty() && uid.len() <= MAX_UID_BYTES).then_some(Self { api_version, uid })
    }

    /// Reads as far as `body` is valid, which is enough for one that is cut short or otherwise broken after its uid.
    pub fn salvage(body: &[u8]) -> Option<Self> {
        let mut found = Found::default();
        // The error is expected; what was found before it stays.
        let _ = Search { found: &mut found, in_request: false }
            .deserialize(&mut serde_json::Deserializer::from_slice(body));
        Self::new(found.api_version, found.uid?)
    }
}

#[derive(Default)]
struct Found {
    api_version: Option<String>,
    uid: Option<String>,
}

struct Search<'a> {
    found: &'a mut Found,
    in_request: bool,
}

impl<'de> DeserializeSeed<'de> for Search<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Search<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match (self.in_request, key.as_str()) {
                (false, "apiVersion") => {
                    self.found.api_version = serde_json::from_str(map.next_value::<&RawValue>()?.get()).ok()
                }
                (false, "request") => map.next_value_seed(Search { found: self.found, in_request: true })?,
                (true, "uid") => self.found.uid = map.next_value()?,
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}
