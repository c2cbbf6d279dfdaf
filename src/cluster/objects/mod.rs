//! Lists, watches and writes objects. They are decoded one by one, so only a page of whole ones is ever held.

pub(crate) mod backoff;
mod connection;
pub(crate) mod list_watch;
mod pager;
pub(crate) mod request;
pub(crate) mod write;

use self::pager::Pager;
use super::resource::Resource;
use super::{Client, Failure};
use crate::model::object::Object;
use crate::model::selector::Selector;
use crate::model::views;
use crate::text::display::clipped;

pub(crate) const FIELD_MANAGER: &str = "statuslint";

/// Which objects of a kind.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scope<'a> {
    pub namespace: Option<&'a str>,
    pub labels: Option<&'a Selector>,
    pub name: Option<&'a str>,
}

impl Scope<'_> {
    fn field_selector(&self) -> Option<String> {
        self.name.map(|name| format!("metadata.name={name}"))
    }
}

pub(crate) type Decoded = Result<Object, Unreadable>;

/// An object that could not be decoded. It is unknown, not absent.
pub(crate) struct Unreadable {
    /// Which one it is, and what is wrong with it.
    pub message: String,
    /// Takes its place among its relatives, unless not even its name can be read.
    pub stand_in: Option<Box<Object>>,
}

views! {
    struct Envelope {
        metadata: Metadata,
    }

    /// Of an object or a list.
    struct Metadata {
        name: String,
        namespace: String,
        resource_version: String,
        #[serde(rename = "continue")]
        next_page: String,
    }
}

fn metadata(text: &str) -> Metadata {
    serde_json::from_str::<Envelope>(text).unwrap_or_default().metadata
}

pub(crate) fn decode(text: &str, resource: &Resource) -> Decoded {
    Object::decode(text, &resource.type_meta).map_err(|error| {
        let Metadata { namespace, name, .. } = metadata(text);
        let message = clipped(&format!("{} {namespace}/{name}: {error}", resource.type_meta.kind), 512);
        Unreadable { message, stand_in: Object::unreadable(text, &resource.type_meta).map(Box::new) }
    })
}

/// Asks once for the first page, to learn only whether that works.
pub(crate) async fn probe(client: &Client, resource: &Resource, scope: Scope<'_>) -> Result<(), Failure> {
    Pager::new().next_page(client, resource, scope).await.map(drop)
}
