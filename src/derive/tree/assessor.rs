//! Goes down from an object and assesses from the bottom up, with a memo, so that any shape costs its size.

use foldhash::{HashMap, HashSet};

use super::assessment::{Assessment, Via};
use super::{AssessContext, ailments, service};
use crate::model::kind::Kind;
use crate::model::link::Relation;
use crate::model::object::{Body, Object};
use crate::snapshot::{Dependents, Id, Lead};

/// From a release of releases, through an operator, a claim's class is nine levels down. Links can be made to go on for
/// ever.
const MAX_DEPTH: usize = 12;

/// Assesses a batch of objects of one snapshot. A dependent is assessed once, however many objects are above it, and no
/// result depends on what was assessed before.
pub(crate) struct Assessor<'a> {
    pub context: AssessContext<'a>,
    /// Dependents with everything below them, which hold for the whole batch.
    whole: HashMap<Id, Subtree>,
    /// Dependents that were cut short by the depth limit or by a circle, by their depth. They hold for one top only.
    cut_short: HashMap<(Id, usize), Subtree>,
    /// The objects that are being assessed, from the top down.
    path: Vec<Id>,
}

#[derive(Clone)]
struct Subtree {
    assessment: Assessment,
    /// How many levels it takes, its own included. `None` if it was cut short.
    height: Option<usize>,
}

impl<'a> Assessor<'a> {
    pub fn new(context: AssessContext<'a>) -> Self {
        Self { context, whole: HashMap::default(), cut_short: HashMap::default(), path: Vec::new() }
    }

    /// `object` itself is not memoised, since it need not be the version that the snapshot holds.
    pub fn assess(&mut self, object: &Object, dependents: &Dependents<'_>) -> Assessment {
        self.cut_short = HashMap::default();
        if !self.whole.is_empty() && self.is_in_circle(object, dependents) {
            // What was memoised may have this very object below it.
            self.whole = HashMap::default();
        }
        self.descend(object, dependents).assessment
    }

    /// As [`Assessor::assess`], with the [`ailments`] of `object`. This is the state that people are told.
    pub fn diagnose(&mut self, object: &Object, dependents: &Dependents<'_>) -> Assessment {
        let mut assessment = self.assess(object, dependents);
        ailments::weigh(&mut assessment, object, dependents, self.context);
        assessment
    }

    fn is_in_circle(&self, object: &Object, dependents: &Dependents<'_>) -> bool {
        let id = Id::of(object.header());
        let snapshot = self.context.snapshot;
        let is_dependent = |ancestor: Object| snapshot.target_ids(&ancestor, Relation::PARENTS).contains(&id);
        !dependents.all().is_empty() && snapshot.ancestors(object, Relation::PARENTS).any(is_dependent)
    }

    fn descend(&mut self, object: &Object, dependents: &Dependents<'_>) -> Subtree {
        let depth = self.path.len();
        let is_binding = |lead: &Lead<'_>| lead.relation != Relation::Needs;
        if depth >= MAX_DEPTH && (!dependents.all().is_empty() || dependents.leads().iter().any(is_binding)) {
            return Subtree { assessment: self.context.weigh(object, dependents, None), height: None };
        }
        let mut height = Some(1);
        self.path.push(Id::of(object.header()));
        let vias = links_like_ownership(object, dependents);
        let mut assessments = Vec::new();
        for child in children(object, dependents, depth == 0, &vias) {
            let via = vias.get(&Id::of(child.header())).cloned();
            assessments.extend(self.below(child, via, &mut height));
        }
        let mut assessment = self.context.weigh(object, dependents, Some(assessments));

        let mut leads = Vec::from_iter(dependents.leads().iter().filter(|lead| lead.bears_on(assessment.claimed)));
        if depth >= MAX_DEPTH && !leads.is_empty() {
            (leads, height) = (Vec::new(), None);
        }
        let related = self.follow(object, &leads, &mut height);
        self.path.pop();
        super::weigh_links(&mut assessment, object, dependents, related);
        super::date(&mut assessment, object.header());
        Subtree { assessment, height }
    }

    /// Assesses what `leads` lead to, each object once.
    fn follow(&mut self, object: &Object, leads: &[&Lead<'_>], height: &mut Option<usize>) -> Vec<Assessment> {
        let mut related: Vec<Assessment> = Vec::new();
        let mut seen = HashSet::default();
        for lead in leads.iter().filter(|lead| !lead.is_like_ownership()) {
            // The workloads that would make a Service's pods matter only while there are none.
            if lead.leads_to_templates() && related.iter().any(|it| it.object.is(Kind::Pod) && service::is_live(it)) {
                continue;
            }
            for target in lead.targets().found.iter().filter(|target| seen.insert(Id::of(target.header()))) {
                related.extend(self.below(target, Some(Via::of(lead, object, target)), height));
            }
        }
        related
    }

    /// Assesses an object one level down, and takes its height into `height`.
    fn below(&mut self, object: &Object, via: Option<Via>, height: &mut Option<usize>) -> Option<Assessment> {
        let id = Id::of(object.header());
        // A link back to an object on the path closes a circle, and adds nothing.
        if self.path.contains(&id) {
            *height = None;
            return None;
        }
        let below = self.memoised(id, object);
        *height = height.zip(below.height).map(|(height, below)| usize::max(height, below + 1));
        Some(Assessment { via, ..below.assessment })
    }

    fn memoised(&mut self, id: Id, dependent: &Object) -> Subtree {
        let depth = self.path.len();
        let fits = |subtree: &&Subtree| subtree.height.is_some_and(|height| depth + height <= MAX_DEPTH);
        if let Some(known) = self.whole.get(&id).filter(fits).or_else(|| self.cut_short.get(&(id, depth))) {
            return known.clone();
        }
        let subtree =
            self.descend(dependent, &Dependents::new(self.context.snapshot, self.context.mappings, dependent));
        if fits(&&subtree) {
            self.whole.insert(id, subtree.clone());
        } else {
            self.cut_short.insert((id, depth), subtree.clone());
        }
        subtree
    }
}

/// The links to those dependents that it does not own.
fn links_like_ownership(object: &Object, dependents: &Dependents<'_>) -> HashMap<Id, Via> {
    let mut vias = HashMap::default();
    for lead in dependents.leads().iter().filter(|lead| lead.is_like_ownership()).rev() {
        vias.extend(lead.targets().found.iter().map(|target| (Id::of(target.header()), Via::of(lead, object, target))));
    }
    vias
}

/// The dependents that count towards an object's state. Below the top, one that several custom resources own counts
/// for the first of them only, so that its pods are not counted twice.
fn children<'a>(
    object: &Object,
    dependents: &'a Dependents<'_>,
    is_top: bool,
    linked: &HashMap<Id, Via>,
) -> Vec<&'a Object> {
    match object.body() {
        Body::Pod(_) | Body::Endpoints(_) | Body::Other(_) | Body::Definition(_) => Vec::new(),
        Body::LeaderWorkerSet(set) => {
            let holds_leaders =
                |child: &Object| child.known_kind() == Some(Kind::StatefulSet) && child.name() == set.meta.name;
            let has_leaders = dependents.all().iter().any(holds_leaders);
            dependents.all().iter().filter(|child| child.known_kind() != Some(Kind::Pod) || !has_leaders).collect()
        }
        Body::Custom(custom) => {
            let is_child = |child: &&Object| {
                let relations = if child.header().has_controller() { Relation::CONTROLLER } else { Relation::OWNERS };
                let is_first_owner = dependents.snapshot.target_ids(child, relations).first() == Some(&Id::of(custom));
                is_first_owner
                    || linked.contains_key(&Id::of(child.header()))
                    || (is_top && !child.header().has_controller())
            };
            dependents.all().iter().filter(|child| child.known_kind().is_some()).filter(is_child).collect()
        }
        _ => dependents.controlled().collect(),
    }
}
