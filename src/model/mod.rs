//! What an object says. Only fields that a rule or derivation reads are declared; enums are open, since the API
//! server accepts almost any text.

/// Declares views of API types: camelCase keys, unknown fields ignored, and `null` read as absent.
macro_rules! views {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Default, PartialEq, serde::Deserialize, serde::Serialize, borsh::BorshSerialize, borsh::BorshDeserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(crate) struct $name {$(
            $(#[$attribute])*
            #[serde(deserialize_with = "crate::model::null_as_default")]
            pub $field: $type,
        )*}
    )*};
}
#[cfg(feature = "cli")]
pub(crate) use views;

mod annotations;
pub(crate) mod apps;
pub(crate) mod batch;
pub(crate) mod clock;
pub(crate) mod condition;
pub(crate) mod container;
pub(crate) mod custom;
pub(crate) mod custom_spec;
mod decode;
pub(crate) mod definition;
pub(crate) mod endpoints;
#[cfg(feature = "cli")]
pub(crate) mod event;
pub(crate) mod header;
pub(crate) mod kind;
pub(crate) mod leader_worker_set;
pub(crate) mod link;
pub(crate) mod object;
pub(crate) mod packed;
pub(crate) mod pod;
pub(crate) mod scalar;
pub(crate) mod selector;
pub(crate) mod state;
pub(crate) mod subject;
mod template;
pub(crate) mod time;
pub(crate) mod version;

#[cfg(feature = "cli")]
pub(crate) use decode::Draft;
pub(crate) use decode::{Implied, TypeMeta};

pub(crate) fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: serde::Deserialize<'de> + Default,
{
    <Option<T> as serde::Deserialize>::deserialize(deserializer).map(Option::unwrap_or_default)
}
