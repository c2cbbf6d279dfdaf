//! Where the spec of a draft stands in its text, so that another version which repeats it need not be read whole.

use std::sync::Arc;

use super::Draft;
use crate::model::object::Body;
use crate::text::json;

impl<'a> Draft<'a> {
    pub fn first_key(&self) -> Option<&'a str> {
        self.keys.first().copied()
    }

    /// The spec within `json`, from which this was read, if that is compact and another key follows the only spec.
    pub fn spec_text(&self, json: &'a str) -> Option<&'a str> {
        let index = self.keys.iter().position(|key| *key == "spec")?;
        let later_keys = &self.keys[index + 1..];
        let (start, end) = (json::offset_of(self.keys[index], json), json::offset_of(later_keys.first()?, json));
        let spec = json.get(start..end)?.strip_prefix("spec\":")?.strip_suffix(",\"")?;
        let is_only_spec = later_keys.iter().all(|key| !["spec", ""].contains(key));
        (spec.starts_with('{') && is_only_spec).then_some(spec)
    }

    /// Takes over the spec of another version. `None` unless both were read as the same kind of workload.
    pub fn copy_spec(&mut self, other: &Self) -> Option<()> {
        if !self.raw.is_empty() || !other.raw.is_empty() {
            return None;
        }
        match (Arc::make_mut(self.body.as_mut()?), other.body.as_deref()?) {
            (Body::Pod(own), Body::Pod(other)) => own.spec = other.spec.clone(),
            (Body::Deployment(own), Body::Deployment(other)) => own.spec = other.spec.clone(),
            (Body::ReplicaSet(own), Body::ReplicaSet(other)) => own.spec = other.spec.clone(),
            (Body::StatefulSet(own), Body::StatefulSet(other)) => own.spec = other.spec.clone(),
            (Body::DaemonSet(own), Body::DaemonSet(other)) => own.spec = other.spec.clone(),
            (Body::Job(own), Body::Job(other)) => own.spec = other.spec.clone(),
            (Body::CronJob(own), Body::CronJob(other)) => own.spec = other.spec.clone(),
            (Body::LeaderWorkerSet(own), Body::LeaderWorkerSet(other)) => own.spec = other.spec.clone(),
            (Body::Custom(own), Body::Custom(other)) => own.spec = other.spec.clone(),
            _ => return None,
        }
        Some(())
    }
}
