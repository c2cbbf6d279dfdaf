//! One look at a cluster, for `get` and `scan`.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use crate::cluster::cache::{Filter, Loader, Purpose};
use crate::cluster::events::{self, Heard};
use crate::cluster::selection::Request;
use crate::cluster::{self, Failure, namespace};
use crate::derive::tree::Assessor;
use crate::files::InputError;
use crate::lint::linter::Linter;
use crate::lint::summary::Extent;
use crate::mapping::Usage;
use crate::model::link::Relation;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::model::version::KubeVersion;
use crate::monitor::gaps::{Gaps, Unread};
use crate::monitor::listing::Item;
use crate::output::terminal::{self, Progress};
use crate::snapshot::{Id, Snapshot};

/// What is to be done with the objects.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// To show them, and no more.
    List,
    /// To show one with everything under it, and their findings.
    Tree,
    /// To say whether they and everything under them are sound. Whatever would let a fault pass unseen is an error.
    Verdict { allows_unseen: bool },
}

/// What a cluster held.
pub(crate) struct Survey {
    pub linter: Arc<Linter>,
    pub snapshot: Snapshot,
    pub request: Request,
    /// Kind by kind in a fixed order, and within a kind in the API server's.
    pub chosen: Vec<Id>,
    pub errors: Vec<InputError>,
    pub unread: Vec<Unread>,
}

/// The objects that a loaded cache holds for a request, and what it lacks.
pub(super) struct Choice {
    pub chosen: Vec<Id>,
    pub gaps: Gaps,
}

impl Choice {
    pub async fn of(loader: &Loader, goal: Goal) -> anyhow::Result<(Self, Option<Object>)> {
        loader.request.targets.iter().try_for_each(|target| loader.resolve(target).map(drop))?;
        let mut gaps = loader.gaps();
        gaps.weigh_unseen(goal != Goal::Verdict { allows_unseen: false });
        let (mut chosen, has_workloads) = choose(loader, goal, &mut gaps);
        let namespace = check_namespace(loader, goal, chosen.is_empty(), &mut gaps).await;
        if matches!(goal, Goal::Verdict { .. }) {
            let monitor = loader.cache.monitor.borrow();
            chosen.extend(Vec::from_iter(monitor.snapshot().descendants(&chosen, Relation::TREE)));
            explain_emptiness(&loader.request, chosen.is_empty(), has_workloads, &mut gaps);
        }
        Ok((Self { chosen, gaps }, namespace))
    }

    pub fn errors(&self) -> Vec<InputError> {
        self.gaps.errors.iter().chain(&self.gaps.unreadable).map(|message| InputError::at(None, message)).collect()
    }
}

impl Survey {
    /// Notes go to stderr.
    pub fn take(
        access: &cluster::Config,
        request: Request,
        goal: Goal,
        linter: impl FnOnce(KubeVersion) -> Linter,
    ) -> anyhow::Result<Self> {
        cluster::block_on(async {
            let purpose = if goal == Goal::List { Purpose::Show } else { Purpose::Judge };
            let mut loader = Loader::connect(access, request, purpose, linter, Rc::new(())).await?;
            let progress = Progress::new();
            loader.settle(|count| progress.show(count)).await;
            drop(progress);

            let (choice, namespace) = Choice::of(&loader, goal).await?;
            let Loader { cache, linter, request, .. } = loader;
            let mut snapshot = cache.monitor.take().into_snapshot();
            namespace.iter().for_each(|namespace| snapshot.insert(namespace));
            choice.gaps.notes.iter().for_each(terminal::note);
            Ok(Self {
                linter,
                snapshot,
                request,
                errors: choice.errors(),
                chosen: choice.chosen,
                unread: choice.gaps.unread,
            })
        })
    }

    /// Where every object has been looked for.
    pub fn extent(&self) -> Extent<'_> {
        match (&self.request.every_kind, &self.request.namespace) {
            (Some(Filter::All), Some(namespace)) => Extent::Namespace(namespace),
            (Some(Filter::All), None) => Extent::Cluster,
            _ => Extent::Selection,
        }
    }

    /// The chosen objects with their states, and with what Events add to those. Notes go to stderr.
    pub fn items(&self, access: &cluster::Config, goal: Goal, now: Time) -> anyhow::Result<Vec<Item>> {
        let (mut items, warnings) = assess(&self.linter, &self.snapshot, &self.chosen, goal, now);
        warnings.iter().for_each(terminal::note);
        let questions = events::in_order(items.iter().flat_map(Item::questions));
        if !questions.is_empty() {
            let heard =
                cluster::block_on(async { anyhow::Ok(Heard::ask(&cluster::connect(access)?, &questions).await) })?;
            heard.notes().iter().for_each(terminal::note);
            heard.explain(&mut items);
        }
        Ok(items)
    }
}

/// The `chosen` objects with their states, and warnings of mappings that fit none of them.
pub(super) fn assess(
    linter: &Linter,
    snapshot: &Snapshot,
    chosen: &[Id],
    goal: Goal,
    now: Time,
) -> (Vec<Item>, Vec<String>) {
    let mut usage = Usage::default();
    let mut assessor = Assessor::new(linter.assess_context(snapshot, Some(now)));
    let mut items = Vec::new();
    for object in chosen.iter().filter_map(|id| snapshot.get(*id)) {
        usage.add(Usage::of(&object, &linter.config.mappings));
        let item = match goal {
            Goal::Tree => Item::tree(&object, snapshot, linter, now),
            Goal::List | Goal::Verdict { .. } => Item::in_batch(&object, &mut assessor, linter),
        };
        if item.has_state || !matches!(goal, Goal::Verdict { .. }) {
            items.push(item);
        }
    }
    (items, usage.take_warnings(1))
}

/// The objects that were asked for, and whether one of them is a workload, a custom resource or of a type that was named.
fn choose(loader: &Loader, goal: Goal, gaps: &mut Gaps) -> (Vec<Id>, bool) {
    let (mut chosen, mut seen, mut has_workloads) = (Vec::new(), HashSet::new(), false);
    for root in loader.roots() {
        let resource = &root.query.resource;
        // As `kubectl get all` does, `get` leaves out the likes of Namespaces and FlowSchemas until they are named.
        let is_of_interest = !root.is_implied || resource.is_custom();
        if !is_of_interest && goal == Goal::List {
            continue;
        }
        let ids = loader.ids(&root.query);
        if let Filter::Name(name) = &root.query.filter
            && ids.is_empty()
            && loader.is_listed(&root.query)
        {
            let place = if resource.is_namespaced { loader.request.place() } else { "the cluster".to_owned() };
            gaps.errors.push(format!("{resource} {name:?} not found in {place}"));
        }
        has_workloads |= is_of_interest && !ids.is_empty();
        chosen.extend(ids.into_iter().filter(|id| seen.insert(*id)));
    }
    (chosen, has_workloads)
}

/// Fetches the command's namespace where it matters: exemptions may go by its labels, and a list in one that does not
/// exist succeeds.
async fn check_namespace(loader: &Loader, goal: Goal, is_empty: bool, gaps: &mut Gaps) -> Option<Object> {
    let is_namespaced = loader.roots().iter().all(|root| root.query.namespace.is_some());
    let name = loader.request.namespace.as_ref().filter(|_| is_namespaced)?;
    let needs_labels = goal != Goal::List && loader.linter.config.reads_namespace_labels();
    if !is_empty && !needs_labels {
        return None;
    }
    let failure = match namespace::get(loader.client(), name).await {
        Ok(namespace) => return Some(namespace),
        Err(failure) => failure,
    };
    if !is_empty {
        terminal::warn(format_args!(
            "cannot get namespace {name}, so no exemption by namespaceLabels applies: {failure}"
        ));
    } else if failure.is(Failure::NOT_FOUND) {
        gaps.errors.insert(0, format!("namespace {name:?} does not exist"));
    } else if failure.is(Failure::FORBIDDEN) && goal != (Goal::Verdict { allows_unseen: false }) {
        gaps.notes.push(format!("forbidden to get namespace {name:?}, so it may be that it does not exist"));
    } else {
        gaps.errors.push(format!("found nothing, and cannot tell whether namespace {name:?} exists: {failure}"));
    }
    None
}

/// A list by a mistyped label succeeds too.
fn explain_emptiness(request: &Request, is_empty: bool, has_workloads: bool, gaps: &mut Gaps) {
    if has_workloads || !gaps.errors.is_empty() {
        return;
    }
    match request.selector() {
        Some(selector) if is_empty => {
            gaps.errors.push(format!("the selector {:?} matches nothing in {}", selector.to_string(), request.place()));
        }
        _ => gaps.notes.push(format!("no workloads found in {}", request.place())),
    }
}
