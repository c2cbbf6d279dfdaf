//! What the links of a command's objects make worth loading, as far as those objects have been seen.

use std::collections::{BTreeMap, HashSet};

use super::plan::{Planner, Purpose};
use super::{Filter, Query, Role, Want};
use crate::cluster::resource::{Resource, ResourceName};
use crate::derive;
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::{Relation, Selection, Target};
use crate::model::object::{Body, Object};
use crate::model::pod::Phase;
use crate::model::selector::Selector;
use crate::model::state::State;
use crate::snapshot::{Dependents, Id, Lead, Snapshot, walk};

/// The kinds that links have led to. It only grows, so that a wait does not drop and list a kind at every change.
#[derive(Default)]
pub(super) struct LinkedKinds {
    /// Each with its weightiest role.
    asked_for: BTreeMap<Ask, Role>,
    /// The kinds and namespaces of objects that were found, and whose relatives are needed in turn.
    found: BTreeMap<Ask, Role>,
}

/// Objects of a kind that may not have been discovered yet.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Ask {
    group: String,
    kind: String,
    namespace: Option<String>,
    /// For a search in every namespace.
    selector: Option<Selector>,
    /// Whether it is wanted only if its kind has a status, as what a release applies is.
    needs_status: bool,
}

impl Ask {
    fn new(GroupKind { group, kind }: GroupKind<'_>, namespace: Option<&str>) -> Self {
        let namespace = namespace.filter(|name| !name.is_empty()).map(str::to_owned);
        Self { group: group.to_owned(), kind: kind.to_owned(), namespace, selector: None, needs_status: false }
    }

    fn group_kind(&self) -> GroupKind<'_> {
        GroupKind { group: &self.group, kind: &self.kind }
    }

    /// An object can name anything, and the namespace becomes a part of a URL's path.
    fn is_valid(&self) -> bool {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
        self.namespace.as_ref().is_none_or(|name| name.chars().all(is_in_name))
    }
}

impl LinkedKinds {
    /// Goes from `roots` along ownership and links, and notes where each link leads. All links of `tree_top` are shown.
    pub fn follow(&mut self, roots: Vec<Id>, tree_top: Option<Id>, snapshot: &Snapshot, planner: &Planner<'_>) {
        let below = |id: Id| {
            let mut below = Vec::from_iter(snapshot.source_ids(id, Relation::PARENTS));
            if let Some(object) = snapshot.get(id) {
                below.extend(self.follow_links(&object, Some(id) == tree_top, snapshot, planner));
            }
            below
        };
        walk(roots, below).for_each(drop);
    }

    fn follow_links(&mut self, object: &Object, is_shown: bool, snapshot: &Snapshot, planner: &Planner<'_>) -> Vec<Id> {
        let dependents = Dependents::new(snapshot, &planner.config.mappings, object);
        if dependents.leads().is_empty() {
            return Vec::new();
        }
        let claimed = match object.body() {
            // A pod that has started waits for nothing that it links to.
            Body::Pod(pod) if *pod.phase() != Phase::Pending => State::Ready,
            _ => derive::own(object, dependents.schema).state,
        };
        let is_endpoints = matches!(object.body(), Body::Endpoints(_));
        let is_judged =
            |lead: &Lead<'_>| planner.purpose == Purpose::Judge && (lead.bears_on_findings() || is_endpoints);
        let mut found = Vec::new();
        let mut has_pods = false;
        for lead in dependents.leads().iter().filter(|lead| is_shown || lead.bears_on(claimed) || is_judged(lead)) {
            if lead.leads_to_templates() && has_pods {
                continue;
            }
            let role = role_of(lead, object);
            self.ask(lead, object, role);
            for target in &lead.targets().found {
                has_pods |= matches!(target.body(), Body::Pod(pod) if pod.phase().is_live() && !pod.is_deleting());
                note(&mut self.found, Ask::new(target.header().group_kind(), target.namespace()), role);
                found.push(Id::of(target.header()));
            }
        }
        found
    }

    fn ask(&mut self, lead: &Lead<'_>, source: &Object, role: Role) {
        match &lead.target {
            Target::Named(target) => {
                let needs_status = lead.relation == Relation::Manages;
                note(&mut self.asked_for, Ask { needs_status, ..Ask::new(target.kind, Some(target.namespace)) }, role);
            }
            Target::Selected(selection) if lead.leads_to_templates() => {
                for kind in Kind::WITH_TEMPLATE {
                    note(&mut self.asked_for, Ask::new(kind.group_kind(), selection.namespace), role);
                }
            }
            Target::Selected(Selection { kind, namespace: None, selector }) if source.namespace().is_some() => {
                // Many users may read their own namespace only, which is where such objects usually are.
                note(&mut self.asked_for, Ask::new(*kind, source.namespace()), role);
                let selector = Some(selector.clone());
                note(&mut self.asked_for, Ask { selector, ..Ask::new(*kind, None) }, Role::Context);
            }
            Target::Selected(selection) => {
                note(&mut self.asked_for, Ask::new(selection.kind, selection.namespace), role)
            }
            Target::Elsewhere => {}
        }
    }

    /// The kinds that only discovery can tell of.
    pub fn custom_kinds(&self) -> HashSet<GroupKind<'_>> {
        self.asked_for.keys().map(Ask::group_kind).filter(|kind| Resource::built_in(*kind).is_none()).collect()
    }

    /// Whether a verdict rests on a kind of this API group.
    pub fn rests_on(&self, group: &str) -> bool {
        self.asked_for.iter().any(|(ask, role)| ask.group == group && *role == Role::Evidence)
    }

    pub fn wants(&self, planner: &Planner<'_>) -> Vec<Want> {
        let resource = |ask: &Ask| {
            let served = || planner.catalog?.find(&ResourceName::new(&ask.kind, &ask.group)).cloned();
            Resource::built_in(ask.group_kind()).or_else(served)
        };
        let mut wants = Vec::new();
        for (ask, role) in &self.asked_for {
            let Some(resource) = resource(ask) else { continue };
            let may_have_status = planner.may_have_status(&resource);
            if resource.is_custom() {
                wants.push(Want::watched(Query::all(Resource::crds(), None), Role::Crds));
            }
            if may_have_status || !ask.needs_status {
                let filter = ask.selector.clone().map_or(Filter::All, Filter::Labels);
                wants.push(Want::watched(Query::new(resource, ask.namespace.as_deref(), filter), *role));
            }
        }
        let mut leads: BTreeMap<(Option<&str>, Role), Vec<Resource>> = BTreeMap::new();
        for (ask, role) in &self.found {
            let namespace = ask.namespace.as_deref();
            if let Some(resource) = resource(ask).filter(|it| planner.needs_relatives_when_linked(it, namespace)) {
                leads.entry((namespace, *role)).or_default().push(resource);
            }
        }
        for ((namespace, role), resources) in leads {
            let relatives = planner.relatives(&resources, namespace);
            wants.extend(relatives.into_iter().map(|want| Want { role: want.role.max(role), ..want }));
        }
        wants
    }
}

fn note(asks: &mut BTreeMap<Ask, Role>, ask: Ask, role: Role) {
    if ask.is_valid() {
        let known = asks.entry(ask).or_insert(role);
        *known = role.min(*known);
    }
}

/// Whether the verdict on `source` rests on the link, or is only explained by it.
fn role_of(lead: &Lead<'_>, source: &Object) -> Role {
    let is_binding = match (lead.relation, &lead.target) {
        (Relation::Selects, Target::Selected(selection)) => {
            source.header().group_kind() == GroupKind::SERVICE && selection.kind != Kind::EndpointSlice.group_kind()
        }
        (Relation::Requires, Target::Named(target)) => target.kind != GroupKind::NODE,
        (relation, _) => matches!(relation, Relation::Manages | Relation::Requires),
    };
    if is_binding { Role::Evidence } else { Role::Context }
}
