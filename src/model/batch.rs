//! Jobs and CronJobs.

use super::container::RestartPolicy;
use super::object::Resource;
use super::scalar::Present;
use super::template::{PodTemplate, TemplateMeta};
use super::time::Time;

pub(crate) type Job = Resource<JobSpec, JobStatus>;
pub(crate) type CronJob = Resource<CronJobSpec, CronJobStatus>;

pub(crate) const COMPLETE: &str = "Complete";
pub(crate) const FAILED: &str = "Failed";
pub(crate) const SUCCESS_CRITERIA_MET: &str = "SuccessCriteriaMet";
pub(crate) const FAILURE_TARGET: &str = "FailureTarget";
pub(crate) const SUSPENDED: &str = "Suspended";

views! {
    struct JobSpec {
        completions: Option<i32>,
        completion_mode: String,
        backoff_limit: Option<i32>,
        backoff_limit_per_index: Option<i32>,
        max_failed_indexes: Option<i32>,
        active_deadline_seconds: Option<i64>,
        pod_failure_policy: Option<Present>,
        success_policy: Option<Present>,
        suspend: bool,
        managed_by: Option<String>,
        template: Template,
    }

    struct Template {
        #[serde(skip_serializing)]
        metadata: TemplateMeta,
        spec: TemplateSpec,
    }

    struct TemplateSpec {
        restart_policy: RestartPolicy,
    }

    struct JobStatus {
        active: i32,
        /// Absent means unknown.
        ready: Option<i32>,
        terminating: i32,
        succeeded: i32,
        failed: i32,
        completed_indexes: String,
        failed_indexes: String,
        start_time: Option<Time>,
        completion_time: Option<Time>,
        uncounted_terminated_pods: Uncounted,
    }

    struct Uncounted {
        succeeded: Vec<String>,
        failed: Vec<String>,
    }

    struct CronJobSpec {
        schedule: String,
        time_zone: String,
        concurrency_policy: String,
        suspend: bool,
        #[serde(skip_serializing)]
        job_template: JobTemplate,
    }

    struct JobTemplate {
        spec: JobTemplateSpec,
    }

    struct JobTemplateSpec {
        ttl_seconds_after_finished: Option<i64>,
        template: PodTemplate,
    }

    struct CronJobStatus {
        active: Vec<JobReference>,
        last_schedule_time: Option<Time>,
        last_successful_time: Option<Time>,
    }

    struct JobReference {
        name: String,
        uid: String,
    }
}

impl Job {
    pub fn is_indexed(&self) -> bool {
        self.spec.completion_mode == "Indexed"
    }

    /// Run by another controller, whose status may mirror a Job in another cluster.
    pub fn is_delegated(&self) -> bool {
        self.spec.managed_by.as_ref().is_some_and(|name| name != "kubernetes.io/job-controller")
    }
}

impl CronJob {
    /// Whether its controller is known to keep `lastSuccessfulTime`. The field came with `batch/v1`, in 1.21.
    pub fn records_success(&self) -> bool {
        self.status.last_successful_time.is_some() || !matches!(&*self.api_version, "batch/v1beta1" | "batch/v2alpha1")
    }
}

impl Uncounted {
    pub fn total(&self) -> usize {
        self.succeeded.len() + self.failed.len()
    }
}
