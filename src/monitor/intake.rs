//! The one way in: keeps the version, notes it in the history, and judges the step to it.

use std::sync::Arc;

use super::annotation;
use super::observation::{Change, EventKind, Observation, SourceId};
use super::queue::AgeSource;
use super::state::Monitor;
use crate::lint::linter::{Input, Write};
use crate::mapping::{Mappings, Usage, pruning};
use crate::model::header::Certainty;
use crate::model::kind::Kind;
use crate::model::link::Relation;
use crate::model::object::{Body, Object};
use crate::model::pod::READY;
use crate::model::time::Time;
use crate::snapshot::history::Effect;
use crate::snapshot::{Id, Namespaces};

/// Cuts a custom resource down to what is read.
pub(crate) fn prune(object: &mut Object, mappings: &Mappings) {
    let mapping = mappings.find(object);
    if let Body::Custom(custom) = object.body_mut() {
        pruning::prune(custom, mapping);
    }
}

impl Monitor {
    /// Returns whether the status differs from that of the version before.
    pub fn observe(&mut self, source: SourceId, observation: Observation) -> bool {
        let Observation { mut object, event_kind, user, time } = observation;
        let id = Id::of(object.header());
        let is_in_gap =
            self.sources.all[source].interrupted.is_some() || time.is_some_and(|now| self.sources.is_catching_up(now));
        let continuity = if is_in_gap { AgeSource::AfterGap } else { AgeSource::Watched };
        if event_kind == EventKind::Deleted {
            self.forget(id, continuity);
            return false;
        }
        prune(&mut object, &self.linter.config.mappings);
        let old = self.snapshot.get(id);
        self.sources.enrol(id, source, self.snapshot.size(id).unwrap_or(0));
        if event_kind == EventKind::Listed && old.as_ref().is_some_and(|old| is_same_version(old, &object)) {
            return false;
        }
        let previous = old.as_ref().filter(|old| !old.is_unknown() && !object.is_unknown());
        let has_changed = previous.is_some_and(|old| !old.has_same_status(&object));
        self.note_write(id, previous, &mut object, event_kind, user, time);
        self.keep(source, id, &object, old.as_ref());

        let is_first_sight = previous.is_none() && event_kind != EventKind::Changed;
        let age_source = if is_first_sight && !is_in_gap { AgeSource::FirstSight } else { continuity };
        self.touch_relatives(id, &object, old.as_ref(), age_source);
        let is_write = match event_kind {
            EventKind::Created | EventKind::StatusWritten => previous.is_none() || has_changed,
            // A kind without a status subresource can be created with a status.
            EventKind::Changed => has_changed || (old.is_none() && object.known_kind() == Some(Kind::Custom)),
            EventKind::Listed | EventKind::Deleted => false,
        };
        if is_write && let Some(now) = time {
            self.judge_step(source, previous, &object, age_source, now);
        }
        has_changed
    }

    /// Carries over what is known of the status, or notes who changed it and when.
    fn note_write(
        &mut self,
        id: Id,
        old: Option<&Object>,
        object: &mut Object,
        event_kind: EventKind,
        user: Option<String>,
        time: Option<Time>,
    ) {
        let Some(old) = old else {
            // Without the version before it, another writer may have left what the status holds.
            let is_own_work = matches!(event_kind, EventKind::Created | EventKind::StatusWritten)
                && !object.header().has_several_status_managers();
            let manager =
                if user.is_none() { object.header().last_status_manager(None).map(str::to_owned) } else { None };
            object.header_mut().observed.writer = if is_own_work { user } else { manager };
            return;
        };
        self.discount_generation(id, old, object);
        if has_new_spec(old, object)
            && let Some(history) = self.histories.get_mut(&id)
        {
            history.note_edit();
        }
        let (mut writer, mut changed) = (old.header().observed.writer.clone(), old.header().observed.status_changed);
        if !old.has_same_status(object) {
            writer = user.or_else(|| object.header().last_status_manager(Some(old.header())).map(str::to_owned));
            let effect = match time.filter(|_| event_kind != EventKind::Listed && object.known_kind().is_some()) {
                Some(time) => self.record(id, old, object, writer.as_deref(), time),
                None => Effect::Real,
            };
            if effect == Effect::Real {
                changed = time.or(changed);
            }
        }
        let observed = &mut object.header_mut().observed;
        (observed.writer, observed.status_changed) = (writer, changed);
    }

    fn record(&mut self, id: Id, old: &Object, new: &Object, writer: Option<&str>, time: Time) -> Effect {
        let mut history = self.histories.remove(&id).unwrap_or_default();
        let effect = history.record(old, new, writer, time);
        if history.next_expiry().is_some() {
            self.histories.insert(id, history);
        }
        effect
    }

    fn discount_generation(&mut self, id: Id, old: &Object, new: &mut Object) {
        let true_generation = self.generations.remove(&id).unwrap_or(old.header().meta.generation);
        let kept = old.header().meta.generation;
        if new.header().meta.generation != kept && annotation::only_raised_generation(old, true_generation, new) {
            self.generations.insert(id, std::mem::replace(&mut new.header_mut().meta.generation, kept));
        }
    }

    pub(super) fn keep(&mut self, source: SourceId, id: Id, object: &Object, old: Option<&Object>) {
        self.sources.all[source].bytes -= self.snapshot.size(id).unwrap_or(0);
        let ran_no_pods = self.snapshot.runs_no_pods();
        self.snapshot.replace(id, object, old);
        self.snapshot.note_links(id, object, &self.linter.config.mappings);
        if ran_no_pods && !self.snapshot.runs_no_pods() {
            self.touch_all();
        }
        self.sources.all[source].bytes += self.snapshot.size(id).unwrap_or(0);
    }

    fn touch_relatives(&mut self, id: Id, object: &Object, old: Option<&Object>, age_source: AgeSource) {
        for version in old.into_iter().chain([object]) {
            self.touch(self.snapshot.concerned_by(version), age_source);
        }
        self.touch([id], age_source);
        // Pods depend on their node's readiness, and a dependent's annotation on its owner's.
        let signal =
            |it: &Object| (it.is_node().then(|| it.header().conditions.status(READY)), annotation::of(it).is_some());
        if old.map_or(object.is_node(), |old| signal(old) != signal(object)) {
            self.touch(Vec::from_iter(self.snapshot.source_ids(id, Relation::BUILT_IN)), age_source);
        }
        if self.changes_what_is_ignored(object, old) {
            self.touch(Vec::from_iter(self.snapshot.descendants(&[id], Relation::PARENTS)), AgeSource::Watched);
        }
        if let Body::Definition(definition) = object.body() {
            // Its scale subresource may link the objects of its kind to their pods.
            self.note_links_again(self.snapshot.ids_of(definition.spec.group_kind()));
        }
        if Namespaces::is_one(object) {
            self.touch_residents(object, old);
        }
    }

    /// Whether the object's dependents may now come under other ignore annotations than before.
    fn changes_what_is_ignored(&self, object: &Object, old: Option<&Object>) -> bool {
        let Some(old) = old else { return self.snapshot.has_ignore_annotations() };
        let (before, after) = (&old.header().meta, &object.header().meta);
        before.annotations.ignore != after.annotations.ignore
            || (self.snapshot.has_ignore_annotations() && before.owner_references != after.owner_references)
    }

    /// Judges again what a namespace's labels may have brought under an exemption, or out of one.
    fn touch_residents(&mut self, namespace: &Object, old: Option<&Object>) {
        let config = &self.linter.config;
        if !config.reads_namespace_labels() {
            return;
        }
        let before = old.map(|old| config.exemptions_selecting(&old.header().meta.labels)).unwrap_or_default();
        let after = config.exemptions_selecting(&namespace.header().meta.labels);
        let affected: Vec<Id> = if before.is_subset(&after) {
            let open = self.reportable.iter();
            open.filter(|(_, open)| open.object().and_then(|it| it.namespace.as_deref()) == Some(namespace.name()))
                .map(|(id, _)| *id)
                .collect()
        } else {
            // Nothing is kept of a silenced finding, and no index tells what is in a namespace.
            self.sources.ids().collect()
        };
        self.touch(affected, AgeSource::Watched);
    }

    /// The next version may come before the next round, and hide this one.
    fn judge_step(
        &mut self,
        source: SourceId,
        old: Option<&Object>,
        object: &Object,
        age_source: AgeSource,
        now: Time,
    ) {
        let (id, writer) = (Id::of(object.header()), object.header().observed.writer.as_deref());
        let input = Input::written(object, Write { old, at: Some(now) }, writer, Some(now)).among(&self.snapshot);
        let report = self.linter.judge(Input { history: self.histories.get(&id), ..input });
        self.changes.extend(report.failed_rules.into_iter().map(Change::RulePanicked));
        self.changes.extend(report.traces.into_iter().map(Box::new).map(Change::Traced));
        self.mapping_usage.add(Usage::of(object, &self.linter.config.mappings));
        let mut introduced = report.findings;
        if introduced.is_empty() {
            return;
        }
        if self.sources.is_trusted(source) {
            self.judge(source, object, age_source, &introduced, now);
            let open = self.lifecycles.get(&id).map_or(&[][..], |lifecycle| &lifecycle.open);
            introduced.retain(|step| open.iter().all(|it| it.rule != step.rule));
        }
        self.changes.extend(introduced.into_iter().map(Arc::new).map(Change::Step));
    }

    /// The source has shown that the object may have changed, and not to what.
    pub(super) fn doubt(&mut self, source: SourceId, id: Id, certainty: Certainty) {
        let Some(old) = self.snapshot.get(id).filter(|old| !old.is_unknown()) else { return };
        let mut object = if certainty == Certainty::Unknown { old.as_unknown() } else { old.clone() };
        object.header_mut().observed.certainty = certainty;
        self.keep(source, id, &object, Some(&old));
        self.touch_relatives(id, &object, Some(&old), AgeSource::Watched);
    }
}

/// A custom resource is listed again when its mapping has changed, and may then keep other fields.
fn is_same_version(old: &Object, new: &Object) -> bool {
    let has_same_fields = match (old.body(), new.body()) {
        (Body::Custom(old), Body::Custom(new)) => old.spec == new.spec && old.status == new.status,
        _ => true,
    };
    old.header().revision().is_some() && old.header().revision() == new.header().revision() && has_same_fields
}

/// Without a status subresource, every write raises the generation.
fn has_new_spec(old: &Object, new: &Object) -> bool {
    match (old.body(), new.body()) {
        (Body::Custom(old), Body::Custom(new)) => {
            old.spec != new.spec || old.meta.annotations.pause != new.meta.annotations.pause
        }
        _ => old.header().meta.generation != new.header().meta.generation,
    }
}
