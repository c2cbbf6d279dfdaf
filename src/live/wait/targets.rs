//! Which objects the targets of a wait stand for just now.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};

use super::Settings;
use crate::cluster::cache::{Filter, Listener, Loader, Query, Root};
use crate::cluster::events::Heard;
use crate::cluster::selection::Target;
use crate::derive::tree::assessment::DependentRole;
use crate::derive::wait::Decision;
use crate::model::TypeMeta;
use crate::model::link::Relation;
use crate::model::object::Object;
use crate::model::subject::Subject;
use crate::monitor::wait::{Evaluator, Skipped, SkippedBy, TargetStatus};
use crate::monitor::{EventKind, Monitor, Observation, SourceId};
use crate::snapshot::Id;

/// The last version of an object from before it was deleted.
#[derive(Clone)]
struct Departure {
    object: Object,
    /// False if it went while its watch was cut, and so may have changed first.
    was_seen: bool,
}

/// Remembers the targets that are gone or going, since an end that was seen stands.
#[derive(Default)]
pub(super) struct Departures {
    targets: RefCell<Vec<Query>>,
    /// By kind, namespace and name.
    gone: RefCell<BTreeMap<String, Departure>>,
}

impl Departures {
    pub fn keep_those_of(&self, roots: &[Root]) {
        self.targets.replace(roots.iter().map(|root| root.query.clone()).collect());
    }

    fn note(&self, object: Object, was_seen: bool) {
        let is_target = self.targets.borrow().iter().any(|query| query.matches(object.header()));
        if is_target && !object.header().is_deleting() {
            self.gone.borrow_mut().insert(key(&object), Departure { object, was_seen });
        }
    }

    fn of(&self, query: &Query) -> Vec<Departure> {
        self.gone.borrow().values().filter(|departure| query.matches(departure.object.header())).cloned().collect()
    }
}

fn key(object: &Object) -> String {
    let header = object.header();
    format!("{}/{}/{}/{}", header.group(), header.kind, header.meta.namespace, object.name())
}

impl Listener for Departures {
    fn observe(&self, monitor: &mut Monitor, source: SourceId, object: Object, event_kind: EventKind) {
        if event_kind != EventKind::Deleted && !object.header().is_deleting() {
            self.gone.borrow_mut().remove(&key(&object));
        } else if let Some(last_version) = monitor.snapshot().get(Id::of(object.header())) {
            self.note(last_version, event_kind != EventKind::Listed);
        }
        monitor.observe(source, Observation::new(object, event_kind, None));
    }

    fn note_vanished(&self, last_version: Object) {
        self.note(last_version, false);
    }
}

/// Where the objects of a request stand.
#[derive(Default)]
pub(super) struct Standing {
    pub statuses: Vec<TargetStatus>,
    pub skipped: Vec<Skipped>,
}

pub(super) fn evaluate(loader: &Loader, departures: &Departures, heard: &Heard, settings: Settings) -> Standing {
    let monitor = loader.cache.monitor.borrow();
    let evaluator = Evaluator {
        snapshot: monitor.snapshot(),
        linter: &loader.linter,
        policy: settings.policy,
        answers: &heard.answers,
        now: departures.now(),
    };
    let targets = Targets { loader, departures, evaluator, allows_unseen: settings.allows_unseen };
    let (mut statuses, mut sets, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    for target in &loader.request.targets {
        let query = loader.query_of(target);
        let type_meta = query.as_ref().map_or_else(|| unserved_type(target), |query| query.resource.type_meta.clone());
        let namespace = query.as_ref().map_or(&target.namespace, |query| &query.namespace).clone();
        let name = target.name().unwrap_or("*");
        if let Some(by) = targets.skip_of_target(target) {
            skipped.push(Skipped { object: Subject::named(type_meta, namespace, name), by });
            continue;
        }
        match (query, target.name()) {
            (Some(query), Some(name)) => statuses.push(targets.of_name(&query, name)),
            (Some(query), None) => sets.push(query),
            (None, _) => {
                let message = "the cluster has no such type; see `kubectl api-resources`";
                statuses.push(TargetStatus::missing(type_meta, namespace, name, message));
            }
        }
    }
    let mut is_awaited = |status: &TargetStatus| {
        let object = &status.item.assessment.object;
        let Some(by) = targets.skip_of_object(object) else { return true };
        skipped.push(Skipped { object: object.clone(), by });
        false
    };
    statuses.retain(&mut is_awaited);
    let mut members = targets.of_sets(&sets);
    members.retain(is_awaited);
    if members.is_empty() {
        statuses.extend(without_members(&sets));
    }
    statuses.extend(members);
    Standing { statuses, skipped }
}

fn unserved_type(target: &Target) -> TypeMeta {
    TypeMeta { api_version: String::new(), kind: target.word.trim_end_matches('.').to_owned() }
}

struct Targets<'a> {
    loader: &'a Loader,
    departures: &'a Departures,
    evaluator: Evaluator<'a>,
    allows_unseen: bool,
}

impl Targets<'_> {
    fn skip_of_target(&self, target: &Target) -> Option<SkippedBy> {
        if self.loader.skip_of(target, target.name()).is_some() {
            return Some(SkippedBy::Flag);
        }
        self.loader.request.annotated.contains(target).then_some(SkippedBy::Annotation)
    }

    /// For a member of a set, or an object that has the annotation only in the cluster.
    fn skip_of_object(&self, subject: &Subject) -> Option<SkippedBy> {
        let object = self.evaluator.snapshot.get(Id::of_subject(subject))?;
        let word = format!("{}.{}", object.kind(), object.header().group());
        let target = Target { word, namespace: None, filter: Filter::All };
        if self.loader.skip_of(&target, Some(object.name())).is_some() {
            return Some(SkippedBy::Flag);
        }
        object.header().meta.annotations.skips_wait.then_some(SkippedBy::Annotation)
    }

    fn objects(&self, query: &Query) -> Vec<Object> {
        self.loader.ids(query).into_iter().filter_map(|id| self.evaluator.snapshot.get(id)).collect()
    }

    fn of_object(&self, object: &Object, query: &Query) -> TargetStatus {
        let is_custom = query.resource.is_custom();
        self.evaluator.evaluate(object, is_custom, is_custom && self.loader.has_status_subresource(&query.resource))
    }

    fn of_name(&self, query: &Query, name: &str) -> TargetStatus {
        let present = self.objects(query).pop();
        // A successor of the same name is what counts, even one that is listed before its predecessor is missed.
        let departure = self
            .departures
            .of(query)
            .pop()
            .filter(|_| present.as_ref().is_none_or(|object| object.header().is_deleting()));
        if let Some(ended) = departure.as_ref().and_then(|departure| self.ended(departure, query)) {
            return ended;
        }
        if let Some(object) = present {
            return self.of_object(&object, query);
        }
        let message = if departure.is_some() { "it was deleted" } else { "it does not exist" };
        TargetStatus::missing(query.resource.type_meta.clone(), query.namespace.clone(), name, message)
    }

    /// What is on its way out is no member, and what another member controls is judged as a part of that.
    fn of_sets(&self, sets: &[Query]) -> Vec<TargetStatus> {
        let members = Vec::from_iter(sets.iter().map(|query| (query, self.objects(query), self.departures.of(query))));
        let mut ids = HashSet::new();
        for (_, present, departed) in &members {
            let all = present.iter().chain(departed.iter().map(|departure| &departure.object));
            ids.extend(all.map(|object| Id::of(object.header())));
        }
        let snapshot = self.evaluator.snapshot;
        let is_on_its_own = |object: &Object| {
            let lineage = std::iter::once(object.clone()).chain(snapshot.ancestors(object, Relation::CONTROLLER));
            !lineage.flat_map(|below| snapshot.target_ids(&below, Relation::CONTROLLER)).any(|id| ids.contains(&id))
        };
        let mut statuses = Vec::new();
        for (query, present, departed) in &members {
            let staying = Vec::from_iter(present.iter().filter(|object| !object.header().is_deleting()));
            let names = HashSet::<String>::from_iter(staying.iter().map(|object| key(object)));
            statuses.extend(
                staying.into_iter().filter(|object| is_on_its_own(object)).map(|object| self.of_object(object, query)),
            );
            let gone =
                departed.iter().filter(|gone| !names.contains(&key(&gone.object)) && is_on_its_own(&gone.object));
            statuses.extend(
                gone.filter_map(|departure| self.ended(departure, query).or_else(|| self.lost(departure, query))),
            );
        }
        // An evicted pod of a workload stays for the record, and has been replaced.
        statuses.retain(|status| {
            !(status.item.assessment.facts.role == DependentRole::LongRunningPod && status.item.assessment.has_ended())
        });
        statuses
    }

    /// An end that was seen stands, though the object is removed, as a Job is after its time to live.
    fn ended(&self, departure: &Departure, query: &Query) -> Option<TargetStatus> {
        let mut status = self.of_object(&departure.object, query);
        status.remarks.push("it has since been deleted".to_owned());
        let facts = &status.item.assessment.facts;
        (facts.is_final && facts.role != DependentRole::LongRunningPod).then_some(status)
    }

    /// Something that runs once, and went unseen before its end. It may have failed.
    fn lost(&self, departure: &Departure, query: &Query) -> Option<TargetStatus> {
        let status = self.of_object(&departure.object, query);
        let is_lost =
            !departure.was_seen && !self.allows_unseen && status.item.assessment.facts.role == DependentRole::RunOnce;
        is_lost.then_some(TargetStatus { is_lost, decision: Decision::Wait, ..status })
    }
}

/// No match is not ready: the objects may be about to be created, or the selector mistyped.
fn without_members(sets: &[Query]) -> Option<TargetStatus> {
    let first = sets.first()?;
    let type_meta = if sets.len() == 1 { first.resource.type_meta.clone() } else { TypeMeta::new("", "v1", "List") };
    let message = match &first.filter {
        Filter::Labels(selector) => format!("nothing matches the selector {selector}"),
        _ => "there are none".to_owned(),
    };
    Some(TargetStatus::missing(type_meta, first.namespace.clone(), "*", &message))
}
