//! Fetches one namespace.

use k8s_openapi::api::core::v1::Namespace;
use kube::Api;

use super::{Client, Failure, timely};
use crate::model::object::Object;

/// By a get rather than a list, which a Role in that namespace can allow.
pub(crate) async fn get(client: &Client, name: &str) -> Result<Object, Failure> {
    let namespace = timely(Api::<Namespace>::all(client.clone()).get(name)).await?;
    Object::from_resource(&namespace).map_err(|_| Failure::unreadable())
}
