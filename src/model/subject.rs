//! The name of an object, as results carry it.

use std::fmt;

use serde::Serialize;

#[cfg(feature = "cli")]
use super::TypeMeta;
use super::header::group_of;
use super::kind::{GroupKind, Kind};
use super::object::Object;
use crate::text::display::clipped;

/// Names an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Subject {
    /// Its `apiVersion`.
    pub api_version: String,
    /// Its `kind`.
    pub kind: String,
    /// Its namespace, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// Its name.
    pub name: String,
    /// Its uid, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// For a mirror pod, the uid of its static pod, under which `kubectl describe` looks for Events.
    #[serde(skip)]
    pub(crate) mirror_uid: Option<String>,
}

impl Subject {
    pub(crate) fn of(object: &Object) -> Self {
        let header = object.header();
        Self {
            api_version: header.api_version.to_string(),
            kind: header.kind.to_string(),
            namespace: object.namespace().map(str::to_owned),
            name: object.name().to_owned(),
            uid: Some(header.meta.uid.clone()).filter(|uid| !uid.is_empty()),
            mirror_uid: header.meta.annotations.mirror.as_deref().map(str::to_owned),
        }
    }

    /// Names an object that may not exist.
    #[cfg(feature = "cli")]
    pub(crate) fn named(type_meta: TypeMeta, namespace: Option<String>, name: &str) -> Self {
        let TypeMeta { api_version, kind } = type_meta;
        Self { api_version, kind, namespace, name: name.to_owned(), uid: None, mirror_uid: None }
    }

    pub(crate) fn group_kind(&self) -> GroupKind<'_> {
        GroupKind { group: group_of(&self.api_version), kind: &self.kind }
    }

    /// Whether it is of this built-in kind, and not of a custom one with the same name.
    pub(crate) fn is(&self, kind: Kind) -> bool {
        self.group_kind() == kind.group_kind()
    }
}

/// `Pod shop/cart-0`, safe to print. Parts longer than the API allows are cut.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", clipped(&self.kind, 63))?;
        if let Some(namespace) = &self.namespace {
            write!(f, "{}/", clipped(namespace, 63))?;
        }
        f.write_str(&clipped(if self.name.is_empty() { "(unnamed)" } else { &self.name }, 253))
    }
}
