//! Reads a list in pages of about the same number of bytes, however large its objects are.

use kube::api::ListParams;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::request;
use super::{Metadata, Scope};
use crate::cluster::resource::Resource;
use crate::cluster::{Client, Failure};

const MAX_OBJECTS: usize = 500;
const TARGET_BYTES: usize = 2 << 20;
/// A page that grows past this is abandoned, and asked for again with fewer objects.
const MAX_BYTES: usize = 8 << 20;

#[derive(Deserialize)]
struct Page {
    metadata: Metadata,
    items: Option<Vec<Box<RawValue>>>,
}

pub(super) struct Pager {
    limit: usize,
    continue_token: Option<String>,
    /// The version to watch from, once the last page has been read.
    pub version: Option<String>,
}

impl Pager {
    pub fn new() -> Self {
        Self { limit: MAX_OBJECTS, continue_token: None, version: None }
    }

    /// After an error, the next call asks for the same page.
    pub async fn next_page(
        &mut self,
        client: &Client,
        resource: &Resource,
        scope: Scope<'_>,
    ) -> Result<Vec<Box<RawValue>>, Failure> {
        let bytes = self.read(client, resource, scope).await?;
        let Page { metadata, items } = request::parse(&bytes)?;
        let items = items.unwrap_or_default();
        if !items.is_empty() {
            self.limit = (TARGET_BYTES / bytes.len().div_ceil(items.len())).clamp(1, MAX_OBJECTS);
        }
        if metadata.next_page.is_empty() {
            self.version = Some(metadata.resource_version);
        } else {
            self.continue_token = Some(metadata.next_page);
        }
        Ok(items)
    }

    async fn read(&mut self, client: &Client, resource: &Resource, scope: Scope<'_>) -> Result<Vec<u8>, Failure> {
        loop {
            let params = ListParams {
                limit: self.limit.try_into().ok(),
                continue_token: self.continue_token.clone(),
                label_selector: scope.labels.map(ToString::to_string),
                field_selector: scope.field_selector(),
                ..ListParams::default()
            };
            // Some aggregated API servers ignore the limit.
            let max_bytes = if self.limit == 1 { request::MAX_BYTES } else { MAX_BYTES };
            match request::read(client, resource.request(scope.namespace).list(&params)?, max_bytes).await? {
                Some(bytes) => return Ok(bytes),
                None if self.limit == 1 => return Err(request::too_large()),
                None => self.limit = self.limit.div_ceil(8),
            }
        }
    }
}
