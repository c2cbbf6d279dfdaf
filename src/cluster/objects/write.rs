//! The few things that are written: Events, a Lease, reports, and one annotation.

use std::marker::PhantomData;

use kube::api::{DeleteParams, GetParams, ObjectMeta, Patch, PatchParams, PostParams, Preconditions};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::pager::Pager;
use super::request::send;
use super::{FIELD_MANAGER, Scope};
use crate::cluster::resource::Resource;
use crate::cluster::{Client, Failure};
use crate::lint::finding::Subject;
use crate::model::selector::Selector;

/// The objects of one type in one namespace. Like kube's `Api`, with errors that keep Retry-After.
pub(crate) struct Collection<'a, K> {
    client: &'a Client,
    requests: kube::core::Request,
    object_type: PhantomData<K>,
}

impl<'a, K: kube::Resource<DynamicType = ()> + Serialize + DeserializeOwned> Collection<'a, K> {
    pub fn new(client: &'a Client, namespace: &str) -> Self {
        Self { client, requests: kube::core::Request::new(K::url_path(&(), Some(namespace))), object_type: PhantomData }
    }

    pub async fn get(&self, name: &str) -> Result<K, Failure> {
        send(self.client, self.requests.get(name, &GetParams::default())?).await
    }

    pub async fn create(&self, object: &K) -> Result<K, Failure> {
        send(self.client, self.requests.create(&PostParams::default(), encode(object)?)?).await
    }

    /// The object's resource version makes this a compare-and-swap.
    pub async fn replace(&self, name: &str, object: &K) -> Result<K, Failure> {
        send(self.client, self.requests.replace(name, &PostParams::default(), encode(object)?)?).await
    }

    pub async fn merge(&self, name: &str, patch: Value) -> Result<K, Failure> {
        send(self.client, self.requests.patch(name, &PatchParams::default(), &Patch::Merge(patch))?).await
    }
}

/// The same for a kind that kube has no type for. A write returns the metadata of what was stored.
pub(crate) struct DynamicCollection<'a> {
    pub client: &'a Client,
    pub resource: &'a Resource,
    pub namespace: Option<&'a str>,
}

#[derive(Deserialize)]
struct Written {
    metadata: ObjectMeta,
}

impl DynamicCollection<'_> {
    /// Hands `each` the objects that have these labels and the form of a `K`.
    pub async fn list<K: DeserializeOwned>(&self, labels: &Selector, mut each: impl FnMut(K)) -> Result<(), Failure> {
        let scope = Scope { namespace: self.namespace, labels: Some(labels), ..Scope::default() };
        let mut pager = Pager::new();
        while pager.version.is_none() {
            let page = pager.next_page(self.client, self.resource, scope).await?;
            page.iter().filter_map(|item| serde_json::from_str(item.get()).ok()).for_each(&mut each);
        }
        Ok(())
    }

    pub async fn create(&self, object: &impl Serialize) -> Result<ObjectMeta, Failure> {
        let params = PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PostParams::default() };
        let request = self.resource.request(self.namespace).create(&params, encode(object)?)?;
        Ok(send::<Written>(self.client, request).await?.metadata)
    }

    /// A resource version in the patch makes this a compare-and-swap.
    pub async fn merge(&self, stored: &ObjectMeta, patch: &impl Serialize) -> Result<ObjectMeta, Failure> {
        let params = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
        let name = stored.name.as_deref().unwrap_or_default();
        let request = self.resource.request(self.namespace).patch(name, &params, &Patch::Merge(patch))?;
        Ok(send::<Written>(self.client, request).await?.metadata)
    }

    /// Deletes that version of the object and no other. One that has gone already is no error.
    pub async fn delete(&self, stored: &ObjectMeta) -> Result<(), Failure> {
        let preconditions =
            Preconditions { uid: stored.uid.clone(), resource_version: stored.resource_version.clone() };
        let params = DeleteParams::default().preconditions(preconditions);
        let name = stored.name.as_deref().unwrap_or_default();
        match send::<IgnoredAny>(self.client, self.resource.request(self.namespace).delete(name, &params)?).await {
            Err(error) if !error.is(Failure::NOT_FOUND) => Err(error),
            _ => Ok(()),
        }
    }
}

fn encode(object: &impl Serialize) -> Result<Vec<u8>, Failure> {
    Ok(serde_json::to_vec(object).map_err(kube::Error::SerdeError)?)
}

/// Sets or removes one annotation. The uid keeps it off a new object of the same name.
pub(crate) async fn annotate(
    client: &Client,
    resource: &Resource,
    object: &Subject,
    (key, value): (&str, Option<&str>),
) -> Result<(), Failure> {
    let patch = Patch::Merge(json!({"metadata": {"uid": object.uid, "annotations": {key: value}}}));
    let params = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
    let request = resource.request(object.namespace.as_deref()).patch(&object.name, &params, &patch)?;
    send::<IgnoredAny>(client, request).await.map(drop)
}
