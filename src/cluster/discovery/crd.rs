//! What a CustomResourceDefinition tells that discovery does not: the storage version, and whether there is a status.

use crate::cluster::resource::Resource;
use crate::model::TypeMeta;
use crate::model::definition::Definition;
use crate::model::object::{Object, View};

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

/// Returns the definition's name, and its kind if that is being served.
pub(crate) fn read(text: &str) -> (String, Option<CustomKind>) {
    let Ok(object) = Object::decode(text, &Resource::crds().type_meta) else { return (String::new(), None) };
    (object.name().to_owned(), Definition::of(&object).and_then(served_kind))
}

fn served_kind(definition: &Definition) -> Option<CustomKind> {
    if !definition.conditions.is_true("Established") {
        return None;
    }
    let spec = &definition.spec;
    let served = || spec.versions.iter().filter(|version| version.served);
    let version = served().min_by_key(|version| !version.storage)?;
    Some(CustomKind {
        resource: Resource {
            type_meta: TypeMeta::new(&spec.group, &version.name, &spec.names.kind),
            plural: spec.names.plural.clone(),
            is_namespaced: spec.scope == "Namespaced",
        },
        served_versions: served().map(|version| version.name.clone()).collect(),
        aliases: spec.names.short_names.iter().chain([&spec.names.singular]).cloned().collect(),
        has_status: version.declares_status() || version.schema.root.keeps_unknown_fields,
    })
}
