//! The kinds that have no spec, and keep what is read of them at the top of the object.

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::model::custom_spec::Spec;
use crate::model::endpoints::Endpoint;
use crate::model::kind::is_kubernetes_group;
use crate::model::object::Body;
use crate::text::json::{self, FieldError};

/// kubectl prints these keys before or after the kind, so they are decoded once the whole object has been read.
pub(super) const KEYS: [&str; 4] = ["endpoints", "subsets", "volumeBindingMode", "webhooks"];

/// Reads the field `key` into `body`. A mapping finds it under `spec`.
pub(super) fn fill(body: &mut Body, key: &str, raw: &RawValue) -> Result<(), FieldError> {
    match (body, key) {
        (Body::Endpoints(slice), "endpoints") => slice.entries = Endpoint::of_slice(list(key, raw)?),
        (Body::Endpoints(endpoints), "subsets") => endpoints.entries = Endpoint::of_subsets(list(key, raw)?),
        (Body::Custom(custom), _) if custom.has_spec || !is_kubernetes_group(custom.group()) => {}
        (Body::Custom(class), "volumeBindingMode") => class.spec = Spec::from(&json!({key: raw})),
        (Body::Custom(configuration), "webhooks") => {
            let service = |webhook: &Value| json!({"clientConfig": {"service": webhook["clientConfig"]["service"]}});
            configuration.spec = Spec::from(&json!({key: Value::from_iter(list(key, raw)?.iter().map(service))}));
        }
        _ => {}
    }
    Ok(())
}

fn list<Entry: DeserializeOwned>(key: &str, raw: &RawValue) -> Result<Vec<Entry>, FieldError> {
    json::decode::<Option<_>>(raw.get()).map(Option::unwrap_or_default).map_err(|error| error.under(key))
}
