//! A status without its spec, as people paste it from a bug report.

use std::str::FromStr;

use serde_json::Value;

use crate::lint::finding::{Class, Finding, Report};
use crate::lint::linter::{Input, Linter};
use crate::lint::rule::Check;
use crate::model::TypeMeta;
use crate::model::apps::Desired;
use crate::model::container::{ContainerSpec, ContainerStatus, RestartPolicy};
use crate::model::header::group_of;
use crate::model::kind::{Kind, NAMED};
use crate::model::object::{Body, Object, View};
use crate::model::pod::Pod;
use crate::model::time::Time;

/// With more init containers than this, not every choice of sidecars among them is tried.
const MAX_COMBINED: usize = 4;

/// Keys of a status, and types or reasons of its conditions, that only one kind has.
const SIGNS: [(Kind, &[&str]); 8] = [
    (
        Kind::Pod,
        &[
            "containerStatuses",
            "initContainerStatuses",
            "podIP",
            "hostIP",
            "qosClass",
            "PodScheduled",
            "ContainersReady",
        ],
    ),
    (Kind::DaemonSet, &["desiredNumberScheduled", "currentNumberScheduled", "numberReady"]),
    (Kind::StatefulSet, &["currentRevision", "updateRevision", "currentReplicas"]),
    (Kind::ReplicaSet, &["fullyLabeledReplicas"]),
    (
        Kind::Deployment,
        &["unavailableReplicas", "MinimumReplicasAvailable", "MinimumReplicasUnavailable", "NewReplicaSetAvailable"],
    ),
    (Kind::CronJob, &["lastScheduleTime", "lastSuccessfulTime"]),
    (
        Kind::Job,
        &[
            "succeeded",
            "failed",
            "uncountedTerminatedPods",
            "completedIndexes",
            "completionTime",
            "SuccessCriteriaMet",
            "FailureTarget",
        ],
    ),
    (Kind::LeaderWorkerSet, &["hpaPodSelector", "AllGroupsReady", "GroupsProgressing"]),
];

/// Whether a document with this key at its top is the inside of a status.
pub(crate) fn is_status_key(key: &str) -> bool {
    ["phase", "conditions", "replicas", "readyReplicas", "active"].contains(&key)
        || SIGNS.iter().any(|(_, signs)| signs.contains(&key))
}

/// The kind that a status belongs to, or why that cannot be told.
pub(crate) fn guess_kind(status: &Value) -> Result<TypeMeta, String> {
    let conditions = status["conditions"].as_array().into_iter().flatten();
    let words: Vec<_> = conditions.flat_map(|it| [&it["type"], &it["reason"]]).filter_map(Value::as_str).collect();
    let shows = |sign: &&str| status.get(sign).is_some() || words.contains(sign);
    let fits = |kind: Kind| SIGNS.iter().any(|(it, signs)| *it == kind && signs.iter().any(shows));
    match NAMED.iter().filter(|named| fits(named.kind)).collect::<Vec<_>>()[..] {
        [only] => Ok(only.type_meta()),
        [] => {
            Err("has no kind, and its status does not tell which; name it with --kind, such as Pod, Deployment or Job"
                .to_owned())
        }
        ref several => {
            let names: Vec<_> = several.iter().map(|named| named.kind.name()).collect();
            Err(format!("has no kind, and its status fits {}; name it with --kind", names.join(" and ")))
        }
    }
}

/// Whether a status that has the signs of `evident` cannot be of the kind that the user gave.
pub(crate) fn contradicts(given: &TypeMeta, evident: &TypeMeta) -> bool {
    // A custom kind may borrow any field.
    let is_built_in = !group_of(&given.api_version).contains('.');
    is_built_in
        && given != evident
        && (given.kind.as_str(), evident.kind.as_str()) != ("ReplicationController", "ReplicaSet")
}

/// Reads `--kind`: a built-in kind by any name that kubectl takes, or `Kind.group`.
impl FromStr for TypeMeta {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (NAMED.iter().find(|named| named.answers_to(text)), text.split_once('.')) {
            (Some(named), _) => Ok(named.type_meta()),
            (None, Some((kind, group))) if Kind::of(group, kind).is_some() => Ok(Self::new(group, "v1", kind)),
            _ => Err("not a workload kind like Pod or sts, nor a custom kind like Widget.example.com"),
        }
    }
}

/// What to tell the user of an object whose kind was guessed.
pub(crate) fn assumption(object: &Object) -> String {
    format!("has no kind; assumed {} from its status (--kind sets another)", object.kind())
}

pub(crate) fn lacks_spec(object: &Object) -> bool {
    let header = object.header();
    let has_spec = Pod::of(object).map_or(header.has_spec, |pod| !pod.spec.containers.is_empty());
    header.has_status && !has_spec && header.group_kind().is_workload()
}

/// What could be made of a status alone.
pub(crate) struct Guess {
    /// The object with the likeliest spec.
    pub object: Object,
    pub report: Report,
    /// The rules whose verdict depends on the spec.
    pub skipped: Vec<&'static str>,
}

/// Tries the specs that the status could belong to, keeps those that make the most sense of it, and reports what holds
/// under all of these.
pub(crate) fn read(linter: &Linter, object: &Object, now: Option<Time>) -> Guess {
    let judge = |object: Object| (linter.judge(Input::stored(&object, now)), object);
    let faults = |report: &Report| all(report).filter(|it| it.class == Class::Contradiction).count();
    let mut guesses: Vec<_> = with_specs(object).map(judge).collect();
    let traces = guesses.iter_mut().flat_map(|(report, _)| std::mem::take(&mut report.traces)).collect();
    let fewest = guesses.iter().map(|(report, _)| faults(report)).min();
    guesses.retain(|(report, _)| Some(faults(report)) == fewest);

    let is_agreed = |finding: &Finding| {
        guesses.iter().all(|(report, _)| all(report).any(|it| it.rule == finding.rule && it.path == finding.path))
    };
    let disputed = guesses.iter().flat_map(|(report, _)| all(report)).filter(|it| !is_agreed(it));
    let of_kind = object.known_kind().into_iter().flat_map(|kind| linter.rules_of(kind));
    let mut skipped: Vec<_> =
        of_kind.filter(|rule| matches!(rule.check, Check::State(_))).map(|rule| rule.id).collect();
    skipped.extend(disputed.map(|finding| finding.rule));
    skipped.sort_unstable();
    skipped.dedup();

    let (mut report, object) = guesses.swap_remove(0);
    report.findings.retain(|finding| !skipped.contains(&finding.rule));
    report.unconfirmed.retain(|finding| !skipped.contains(&finding.rule));
    report.traces = traces;
    Guess { object, report, skipped }
}

fn all(report: &Report) -> impl Iterator<Item = &Finding> {
    report.findings.iter().chain(&report.unconfirmed)
}

/// At least one, the likeliest first.
fn with_specs(object: &Object) -> Box<dyn Iterator<Item = Object> + '_> {
    let mut object = object.clone();
    match object.body_mut() {
        Body::Pod(pod) => return Box::new(pods(pod.clone()).map(|pod| Object::new(Body::Pod(pod)))),
        Body::Deployment(it) => it.spec.replicas = Desired(it.status.replicas),
        Body::ReplicaSet(it) => it.spec.replicas = Desired(it.status.replicas),
        Body::StatefulSet(it) => it.spec.replicas = Desired(it.status.replicas),
        Body::LeaderWorkerSet(it) => it.spec.replicas = Desired(it.status.replicas),
        _ => {}
    }
    Box::new(std::iter::once(object))
}

fn pods(pod: Pod) -> impl Iterator<Item = Pod> {
    let inits = &pod.status.init_container_statuses;
    let sidecars: Vec<Vec<bool>> = if inits.len() <= MAX_COMBINED {
        (0..1 << inits.len()).map(|bits| (0..inits.len()).map(|index| bits >> index & 1 == 1).collect()).collect()
    } else {
        let unfinished = |it: &ContainerStatus| it.state.terminated.as_ref().is_none_or(|exit| exit.exit_code != 0);
        vec![vec![false; inits.len()], inits.iter().map(unfinished).collect(), vec![true; inits.len()]]
    };
    let policies = [RestartPolicy::Never, RestartPolicy::OnFailure, RestartPolicy::Always];
    let choices = sidecars.into_iter().flat_map(move |it| policies.map(|policy| (it.clone(), policy)));
    choices.map(move |(sidecars, policy)| {
        let declare = |statuses: &[ContainerStatus], sidecars: &[bool]| {
            let spec = |(index, status): (usize, &ContainerStatus)| ContainerSpec {
                name: status.name.clone(),
                restart_policy: (sidecars.get(index) == Some(&true)).then_some(RestartPolicy::Always),
                ..ContainerSpec::default()
            };
            statuses.iter().enumerate().map(spec).collect()
        };
        let mut pod = pod.clone();
        let is_placed = !pod.status.container_statuses.is_empty() || pod.status.start_time.is_some();
        pod.spec.node_name = if is_placed { "unknown" } else { "" }.into();
        pod.spec.restart_policy = policy;
        pod.spec.init_containers = declare(&pod.status.init_container_statuses, &sidecars);
        pod.spec.containers = declare(&pod.status.container_statuses, &[]);
        pod.spec.ephemeral_containers = declare(&pod.status.ephemeral_container_statuses, &[]);
        pod.link();
        pod
    })
}
