//! Assessed objects, as `get` shows them.

use std::collections::HashSet;
use std::time::Duration;

use serde::Serialize;

use super::problems::Series;
use crate::derive::custom::basis;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::events::{Answer, Question};
use crate::derive::pod::shown::{Shown, shown};
use crate::derive::tree::assessment::{Assessment, Via};
use crate::derive::tree::{AssessContext, Assessor};
use crate::lint::finding::Finding;
use crate::lint::linter::Linter;
use crate::model::custom::Custom;
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::Relation;
use crate::model::object::{Body, Object, View};
use crate::model::pod::Pod;
use crate::model::state::State;
use crate::model::time::Time;
use crate::snapshot::{Dependents, Id, Snapshot};

/// A LeaderWorkerSet's workers are four levels down. Owner references can be made to go on for ever.
const MAX_TREE_DEPTH: usize = 12;

/// One object's assessment, with what a table or a tree shows beside it.
#[derive(Clone, Serialize)]
pub(crate) struct Item {
    #[serde(flatten)]
    pub assessment: Assessment,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown: Option<Shown>,
    /// `None` for a fragment, or for an object that does not exist.
    #[serde(flatten)]
    pub basis: Option<Basis>,
    /// Whether it has a status, or a state all the same.
    #[serde(skip)]
    pub has_state: bool,
    /// Its findings and dependents are filled in only by [`Item::tree`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dependents: Vec<Item>,
}

/// What an assessment rests on.
#[derive(Clone, Serialize)]
pub(crate) struct Basis {
    /// For a custom resource, the line of a mapping, or the convention, that decided what it claims.
    #[serde(rename = "basis", skip_serializing_if = "Option::is_none")]
    pub decided_by: Option<String>,
    #[serde(skip)]
    pub owners: Vec<Id>,
    /// When the object should have been gone.
    #[serde(skip)]
    pub deletion: Option<Time>,
    /// Whether finalizers of its own hold up its deletion.
    #[serde(skip)]
    pub has_finalizers: bool,
    /// For a pod, which others do the same work.
    #[serde(skip)]
    pub series: Option<Series>,
    #[serde(skip)]
    pub now: Option<Time>,
}

impl Item {
    pub fn of(object: &Object, mut assessment: Assessment, linter: &Linter) -> Self {
        // Each has an item of its own.
        (assessment.dependents, assessment.related) = Default::default();
        let has_status = object.header().has_status && !matches!(object.body(), Body::Definition(_));
        let is_judged = object.known_kind().is_some() && !matches!(object.body(), Body::Endpoints(_));
        let has_state = has_status || (is_judged && assessment.state() != State::Unknown);
        Self {
            assessment,
            shown: shown(object, linter.version),
            basis: None,
            has_state,
            findings: Vec::new(),
            dependents: Vec::new(),
        }
    }

    pub fn among(object: &Object, snapshot: &Snapshot, linter: &Linter, now: Option<Time>) -> Self {
        Self::in_batch(object, &mut Assessor::new(linter.assess_context(snapshot, now)), linter)
    }

    /// As [`Item::among`], for one of many objects of one snapshot.
    pub fn in_batch(object: &Object, assessor: &mut Assessor<'_>, linter: &Linter) -> Self {
        let (assessment, basis) = assess(object, assessor);
        Self { basis: Some(basis), ..Self::of(object, assessment, linter) }
    }

    /// The item of `object`, with its findings and the items of everything below it.
    pub fn tree(object: &Object, snapshot: &Snapshot, linter: &Linter, now: Time) -> Self {
        let assessor = Assessor::new(linter.assess_context(snapshot, Some(now)));
        TreeBuilder { snapshot, linter, assessor, seen: HashSet::from([Id::of(object.header())]) }.item(object, None, 0)
    }

    pub fn id(&self) -> Id {
        Id::of_subject(&self.assessment.object)
    }

    pub fn owners(&self) -> &[Id] {
        self.basis.as_ref().map_or(&[], |basis| &basis.owners)
    }

    /// The line of a mapping, or the convention, that decided what a custom resource claims.
    pub fn decided_by(&self) -> Option<&str> {
        self.basis.as_ref()?.decided_by.as_deref()
    }

    /// For how long it has been in its state.
    pub fn age(&self) -> Option<Duration> {
        Some(self.basis.as_ref()?.now?.since(self.assessment.since?))
    }

    /// What Events could tell of it and of the items below it.
    pub fn questions(&self) -> Vec<Question> {
        Question::about(&self.assessment).into_iter().chain(self.dependents.iter().flat_map(Self::questions)).collect()
    }

    /// Takes in what Events tell of it and of the items below it.
    pub fn explain(&mut self, answer_to: &impl Fn(&Question) -> Option<Answer>) {
        if let Some(answer) = Question::about(&self.assessment).as_ref().and_then(answer_to) {
            answer.apply(&mut self.assessment);
        }
        self.dependents.iter_mut().for_each(|dependent| dependent.explain(answer_to));
    }

    /// The sentences on why: its own, and that of its cause. What both say is said once.
    pub fn reasons(&self) -> Vec<String> {
        let Assessment { derived, cause, dependents_out_of_sight, .. } = &self.assessment;
        match cause {
            Some(cause) if cause.message == derived.message => vec![cause.sentence()],
            Some(cause) if derived.message.contains(&cause.message) => {
                vec![format!("{} ({} {})", derived.message, cause.object.kind, cause.object.name)]
            }
            Some(cause) if cause.object.group_kind() != GroupKind::NODE || self.shown.is_none() => {
                vec![derived.message.clone(), cause.sentence()]
            }
            Some(cause) if derived.state == State::Terminating => vec![derived.message.clone(), cause.sentence()],
            _ if *dependents_out_of_sight => {
                vec![format!("{} (by its own word: its dependents are not all in sight)", derived.message)]
            }
            _ => vec![derived.message.clone()],
        }
    }

    /// Its [`Item::reasons`] on one line.
    pub fn why(&self) -> String {
        self.reasons().join("; ")
    }

    /// The one word that tells most: that of what stands in its way, or else its own.
    pub fn word(&self) -> &str {
        let own = &self.assessment.derived.status;
        match &self.assessment.cause {
            Some(cause) if cause.state == State::Failed && self.assessment.object.is(Kind::CronJob) => own,
            Some(cause) if cause.is_obstacle() && self.assessment.state() != State::Failed => &cause.status,
            _ => own,
        }
    }
}

fn assess(object: &Object, assessor: &mut Assessor<'_>) -> (Assessment, Basis) {
    let AssessContext { snapshot, mappings, now } = assessor.context;
    let dependents = Dependents::new(snapshot, mappings, object);
    let basis = Basis {
        decided_by: Custom::of(object).map(|custom| basis(&ParsedStatus::of(custom, dependents.schema))),
        owners: snapshot.ids_of_targets_at_hand(object, Relation::PARENTS),
        deletion: object.header().meta.deletion_timestamp,
        has_finalizers: !object.header().meta.finalizers.is_empty(),
        series: Pod::of(object).and_then(Series::of),
        now,
    };
    (assessor.diagnose(object, &dependents), basis)
}

/// Builds the item of one object with everything below it, in which each object comes once.
struct TreeBuilder<'a> {
    snapshot: &'a Snapshot,
    linter: &'a Linter,
    assessor: Assessor<'a>,
    seen: HashSet<Id>,
}

impl TreeBuilder<'_> {
    fn item(&mut self, object: &Object, via: Option<Via>, depth: usize) -> Item {
        let (assessment, basis) = assess(object, &mut self.assessor);
        let mut dependents = Vec::new();
        if depth < MAX_TREE_DEPTH {
            for (below, via) in
                self.owned(object).into_iter().map(|owned| (owned, None)).chain(self.linked(object, &assessment, depth))
            {
                if self.seen.insert(Id::of(below.header())) {
                    dependents.push(self.item(&below, via, depth + 1));
                }
            }
        }
        let now = self.assessor.context.now;
        let findings = self.linter.judge_stored(object, self.snapshot, now).unwrap_or_default().findings;
        Item {
            basis: Some(basis),
            dependents,
            findings,
            ..Item::of(object, Assessment { via, ..assessment }, self.linter)
        }
    }

    fn owned(&self, object: &Object) -> Vec<Object> {
        let id = Id::of(object.header());
        let mut below = self.snapshot.sources(object.header(), Relation::TREE);
        // What is tied to it only by a label comes last, and only if it has not turned up under its owner by then.
        below.sort_by_key(|dependent| !self.snapshot.target_ids(dependent, Relation::OWNERS).contains(&id));
        below
    }

    /// What its state rests on, and at the top all that it links to. Workloads come first, so that a pod stands under its
    /// owner and not under its Service.
    fn linked(&self, object: &Object, assessment: &Assessment, depth: usize) -> Vec<(Object, Option<Via>)> {
        let weighed = assessment.dependents.iter().chain(&assessment.related).filter(|it| it.via.is_some());
        // That a pod's ServiceAccount exists is not worth a row under each pod.
        let weighed = weighed.filter(|it| it.state() != State::Unknown || it.relation() != Some(Relation::Needs));
        let with_via = |it: &Assessment| Some((self.snapshot.get(Id::of_subject(&it.object))?, it.via.clone()));
        let mut linked = Vec::from_iter(weighed.filter_map(with_via));
        if depth == 0 {
            let dependents = Dependents::new(self.snapshot, &self.linter.config.mappings, object);
            for lead in dependents.leads().iter().filter(|lead| lead.relation == Relation::Needs) {
                linked.extend(lead.targets().found.iter().map(|it| (it.clone(), Some(Via::of(lead, object, it)))));
            }
        }
        linked.sort_by_cached_key(|(it, _)| {
            (!it.header().group_kind().is_workload(), it.kind().to_owned(), it.name().to_owned())
        });
        linked
    }
}
