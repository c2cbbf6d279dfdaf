//! What a CustomResourceDefinition tells that discovery does not: the storage version, and whether there is a status.

use crate::cluster::resource::Resource;
use crate::model::scalar::Present;
use crate::model::{TypeMeta, views};

/// A custom kind that is being served.
#[derive(Clone, PartialEq)]
pub(crate) struct CustomKind {
    /// In the storage version if that is served, since reading it needs no conversion webhook.
    pub resource: Resource,
    pub served_versions: Vec<String>,
    /// Its singular and its short names.
    pub aliases: Vec<String>,
    pub has_status: bool,
}

views! {
    struct Definition {
        metadata: Metadata,
        spec: Spec,
        status: Status,
    }

    struct Metadata {
        name: String,
    }

    struct Spec {
        group: String,
        scope: String,
        names: Names,
        versions: Vec<Version>,
    }

    struct Names {
        kind: String,
        plural: String,
        singular: String,
        short_names: Vec<String>,
    }

    struct Version {
        name: String,
        served: bool,
        storage: bool,
        subresources: StatusKey,
        schema: Validation,
    }

    struct Validation {
        #[serde(rename = "openAPIV3Schema")]
        root: Schema,
    }

    struct Schema {
        properties: StatusKey,
        #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
        keeps_unknown_fields: bool,
    }

    struct StatusKey {
        status: Option<Present>,
    }

    struct Status {
        conditions: Vec<Condition>,
    }

    struct Condition {
        #[serde(rename = "type")]
        name: String,
        status: String,
    }
}

/// Returns the definition's name, and its kind if that is being served.
pub(crate) fn read(text: &str) -> (String, Option<CustomKind>) {
    let definition: Definition = serde_json::from_str(text).unwrap_or_default();
    (definition.metadata.name.clone(), served_kind(definition))
}

fn served_kind(Definition { spec, status, .. }: Definition) -> Option<CustomKind> {
    if !status.conditions.iter().any(|condition| condition.name == "Established" && condition.status == "True") {
        return None;
    }
    let served = || spec.versions.iter().filter(|version| version.served);
    let version = served().min_by_key(|version| !version.storage)?;
    let schema = &version.schema.root;
    let declares_status = version.subresources.status.is_some() || schema.properties.status.is_some();
    Some(CustomKind {
        resource: Resource {
            type_meta: TypeMeta::new(&spec.group, &version.name, &spec.names.kind),
            plural: spec.names.plural,
            is_namespaced: spec.scope == "Namespaced",
        },
        served_versions: served().map(|version| version.name.clone()).collect(),
        aliases: spec.names.short_names.into_iter().chain([spec.names.singular]).collect(),
        has_status: declares_status || schema.keeps_unknown_fields,
    })
}
