//! The pods that a workload would make, as far as a selector can tell them apart.

use super::header::Labels;
use super::kind::Kind;
use super::object::{Body, Object};

views! {
    struct PodTemplate {
        metadata: TemplateMeta,
    }

    struct TemplateMeta {
        labels: Labels,
    }
}

impl Object {
    /// The labels of the pods that it makes now. A Deployment speaks for its ReplicaSets, whose templates may be old.
    /// Of a custom resource, only the labels of its selector are known.
    pub(crate) fn template_labels(&self) -> Vec<(&str, &str)> {
        let template = match self.body() {
            Body::Deployment(deployment) => &deployment.spec.template.metadata,
            Body::ReplicaSet(set) if set.controller().is_some_and(|it| it.kind == Kind::Deployment.name()) => {
                return Vec::new();
            }
            Body::ReplicaSet(set) => &set.spec.template.metadata,
            Body::StatefulSet(set) => &set.spec.template.metadata,
            Body::DaemonSet(set) => &set.spec.template.metadata,
            Body::Job(job) => &job.spec.template.metadata,
            Body::CronJob(cron_job) => &cron_job.spec.job_template.spec.template.metadata,
            Body::Custom(custom) if custom.spec["replicas"].is_number() => {
                let labels = custom.spec["selector"]["matchLabels"].as_object().into_iter().flatten();
                return labels.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?))).collect();
            }
            _ => return Vec::new(),
        };
        template.labels.iter().map(|(key, value)| (key.as_str(), &**value)).collect()
    }
}
