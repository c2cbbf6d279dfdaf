//! A Job's counting of its pods, over time.

use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule};
use crate::model::kind::Kind;
use crate::snapshot::history::History;

pub(crate) static POD_COUNTED_TWICE: Rule = rule! {
    id: "job-pod-counted-twice",
    class: Class::Contradiction,
    kinds: &[Kind::Job],
    check: Check::History(counted_twice),
    means: "A Job lists a pod for counting that it has already counted.",
    matters: "One success or failure counts as two, so the Job completes early or reaches its back-off limit too \
              soon.",
    causes: "A controller that reads the pod from a stale cache, in which its finalizer has not been removed yet.",
    action: "Remember which finalizers have been removed, as the stock controller does since 1.23.",
    silent: "A pod that stays listed over several writes; one counted long before, or among very many.",
    upstream: "trackJobStatusAndRemoveFinalizers in pkg/controller/job/job_controller.go moves each pod into a \
               counter once.",
    links: &[k8s!("pkg/controller/job/job_controller.go")],
};

fn counted_twice(history: &History, _: &Context<'_>) -> Option<Hit> {
    let uid = history.recounted_pod.as_ref()?;
    let subject = format!("the pod with uid {uid}");
    let why = "it is in uncountedTerminatedPods again";
    Some(Hit::should_be(subject, "status.uncountedTerminatedPods", "counted twice", "counted once", why))
}
