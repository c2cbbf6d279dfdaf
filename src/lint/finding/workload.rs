//! What an object is an instance of, which stays the same when the object is replaced.

use crate::mapping::Mappings;
use crate::model::header::{Header, OwnerReference, group_of};
use crate::model::kind::Kind;
use crate::model::link::Relation;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::snapshot::Snapshot;

/// The label that holds the last part of the name of a Deployment's ReplicaSet.
const TEMPLATE_HASH: &str = "pod-template-hash";
/// How long after its scheduled time a CronJob's Job is taken to make pods. A date such as 20250610, read as minutes
/// since 1970, is much further back.
const MAX_JOB_SECONDS: u64 = 366 * 24 * 60 * 60;

/// The objects of one kind that stand in for each other, such as the pods of a Deployment.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Workload {
    /// Empty for an object of the whole cluster.
    pub namespace: String,
    /// The nearest of the object and its owners whose name lasts, such as `Deployment/web`.
    pub name: String,
    /// The kind of the object itself.
    pub kind: String,
}

impl Workload {
    /// Where an owner is not in `snapshot`, its own owner is told from its name, so a review and a scan agree.
    pub fn of(object: &Object, snapshot: Option<&Snapshot>) -> Self {
        let header = object.header();
        Self {
            namespace: header.meta.namespace.to_string(),
            name: lasting_name(object, snapshot),
            kind: qualified(&header.api_version, &header.kind),
        }
    }
}

/// The nearest of the object and its controllers that lasts, or else the highest at hand. Only its type and
/// metadata are to be read.
pub(crate) fn lasting_object(object: &Object, snapshot: Option<&Snapshot>) -> Object {
    let mut lasting = object.clone();
    for controller in snapshot.into_iter().flat_map(|snapshot| snapshot.ancestors(object, Relation::CONTROLLER)) {
        if replacer(&lasting).is_none() {
            break;
        }
        lasting = controller;
    }
    lasting
}

/// Its controller, if that makes its like again under another name.
fn replacer(object: &Object) -> Option<&OwnerReference> {
    object.header().controller().filter(|controller| is_replaceable(object, controller))
}

fn lasting_name(object: &Object, snapshot: Option<&Snapshot>) -> String {
    let lasting = lasting_object(object, snapshot);
    if let Some(reference) = replacer(&lasting) {
        return name_from_reference(reference, lasting.header());
    }
    let Header { api_version, kind, meta, .. } = lasting.header();
    if meta.generate_name.is_empty() {
        named(api_version, kind, &meta.name)
    } else {
        named(api_version, kind, &format!("{}*", meta.generate_name))
    }
}

fn is_replaceable(object: &Object, controller: &OwnerReference) -> bool {
    match object.known_kind() {
        // A node owns all its static pods, however little they have in common.
        Some(Kind::Pod) => controller.kind != "Node",
        Some(Kind::ReplicaSet | Kind::ReplicationController) => true,
        _ => controller.kind.starts_with("Cron") || !object.header().meta.generate_name.is_empty(),
    }
}

fn name_from_reference(controller: &OwnerReference, dependent: &Header) -> String {
    let maker = controller.name.rsplit_once('-').and_then(|(stem, suffix)| {
        let kind = match Kind::of(group_of(&controller.api_version), &controller.kind)? {
            Kind::ReplicaSet if dependent.label(TEMPLATE_HASH) == Some(suffix) => "Deployment".to_owned(),
            // By the shipped mappings alone, so that no config changes the keys of a baseline.
            Kind::ReplicaSet => Mappings::default().maker_of_hash(dependent, suffix)?,
            Kind::Job if is_scheduled_time(suffix, dependent.meta.creation_timestamp) => "CronJob".to_owned(),
            _ => return None,
        };
        Some(format!("{kind}/{stem}"))
    });
    maker.unwrap_or_else(|| named(&controller.api_version, &controller.kind, &controller.name))
}

/// A CronJob ends the name of a Job with its scheduled time, in minutes since 1970.
fn is_scheduled_time(suffix: &str, created: Option<Time>) -> bool {
    let (Ok(minutes), Some(created)) = (suffix.parse::<u32>(), created) else { return false };
    let created = created.since(std::time::UNIX_EPOCH.into()).as_secs();
    created.abs_diff(u64::from(minutes) * 60) <= MAX_JOB_SECONDS
}

fn named(api_version: &str, kind: &str, name: &str) -> String {
    format!("{}/{name}", qualified(api_version, kind))
}

/// `Deployment`, or `Widget.example.com`.
fn qualified(api_version: &str, kind: &str) -> String {
    let group = group_of(api_version);
    if group.contains('.') { format!("{kind}.{group}") } else { kind.to_owned() }
}
