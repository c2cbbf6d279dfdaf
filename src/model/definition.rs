//! What a CustomResourceDefinition declares: how its kind is named and served, and what its status holds.

use std::collections::BTreeMap;

use super::kind::GroupKind;
use super::object::Resource;
use super::scalar::Present;

pub(crate) type Definition = Resource<DefinitionSpec, DefinitionStatus>;

views! {
    struct DefinitionSpec {
        group: String,
        scope: String,
        names: Names,
        versions: Vec<DefinedVersion>,
    }

    struct DefinitionStatus {
        stored_versions: Vec<String>,
    }

    struct Names {
        kind: String,
        plural: String,
        singular: String,
        short_names: Vec<String>,
    }

    struct DefinedVersion {
        name: String,
        served: bool,
        storage: bool,
        subresources: Subresources,
        additional_printer_columns: Vec<PrinterColumn>,
        schema: Validation,
    }

    struct Subresources {
        status: Option<Present>,
        scale: Option<Scale>,
    }

    struct Scale {
        spec_replicas_path: String,
        status_replicas_path: String,
        label_selector_path: String,
    }

    struct PrinterColumn {
        name: String,
        json_path: String,
    }

    struct Validation {
        #[serde(rename = "openAPIV3Schema")]
        root: RootSchema,
    }

    struct RootSchema {
        properties: RootProperties,
        #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
        keeps_unknown_fields: bool,
    }

    struct RootProperties {
        status: Option<StatusSchema>,
    }

    struct StatusSchema {
        properties: BTreeMap<String, FieldSchema>,
        additional_properties: Option<Present>,
        #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
        keeps_unknown_fields: bool,
    }

    struct FieldSchema {
        #[serde(rename = "x-kubernetes-list-map-keys")]
        list_keys: Vec<String>,
    }
}

impl DefinitionSpec {
    pub fn group_kind(&self) -> GroupKind<'_> {
        GroupKind { group: &self.group, kind: &self.names.kind }
    }
}

impl DefinedVersion {
    pub fn has_status_subresource(&self) -> bool {
        self.subresources.status.is_some()
    }

    #[cfg(feature = "cli")]
    pub fn declares_status(&self) -> bool {
        self.has_status_subresource() || self.schema.root.properties.status.is_some()
    }

    /// Whether the API server would drop whatever a controller wrote into the status.
    pub fn rules_out_status(&self) -> bool {
        match &self.schema.root.properties.status {
            Some(status) => {
                status.properties.is_empty() && status.additional_properties.is_none() && !status.keeps_unknown_fields
            }
            None => !self.has_status_subresource() && !self.schema.root.keeps_unknown_fields,
        }
    }

    /// The schema of a field directly under `status`.
    pub fn status_field(&self, key: &str) -> Option<&FieldSchema> {
        self.schema.root.properties.status.as_ref()?.properties.get(key)
    }
}
