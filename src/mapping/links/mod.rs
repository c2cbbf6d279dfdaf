//! The links from an object to those that it is judged by: of its kind, of its mapping, and else guessed.
//!
//! They are read from the object whenever they are needed, and pruning keeps the fields that they are read from.

mod guess;
mod path;
mod read;
mod row;

use foldhash::HashSet;

pub(crate) use self::read::points_to;
pub(crate) use self::row::{LinkRow, Promise};
use super::KindSchema;
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::{Link, Relation, Selection, Target};
use crate::model::object::{Body, Object};
use crate::model::state::State;

/// What a link is known from.
#[derive(Clone, Copy)]
pub(crate) enum Basis<'a> {
    /// What Kubernetes, or the kind's CRD, says that the field means.
    Api,
    Mapping(&'a LinkRow),
    /// The shape of a field. Such a link may explain a state, and never overrules one.
    Guess,
}

/// A link, with what it is known from.
#[derive(Clone, derive_more::Deref)]
pub(crate) struct KnownLink<'a> {
    #[deref]
    pub link: Link<'a>,
    pub basis: Basis<'a>,
}

impl<'a> KnownLink<'a> {
    pub fn row(&self) -> Option<&'a LinkRow> {
        if let Basis::Mapping(row) = self.basis { Some(row) } else { None }
    }

    pub fn is_guess(&self) -> bool {
        matches!(self.basis, Basis::Guess)
    }

    pub fn promise(&self) -> Promise {
        self.row().map_or(Promise::Nothing, |row| row.promises)
    }

    /// Whether its targets are what the object runs, and so count as its dependents do. A release lists whatever it
    /// was given to apply, and its status counts none of that.
    pub fn is_like_ownership(&self) -> bool {
        let runs_them =
            |row: &LinkRow| row.promises == Promise::Ready && row.reference.is_none() && row.inventory.is_none();
        self.relation == Relation::Manages && self.row().is_none_or(runs_them)
    }

    /// Whether the state of a source that claims `state` rests on it. A need matters only to one in trouble.
    pub fn bears_on(&self, state: State) -> bool {
        self.relation != Relation::Needs || state.is_trouble()
    }

    /// Whether a rule may look along it, though no state does.
    #[cfg(feature = "cli")]
    pub fn bears_on_findings(&self) -> bool {
        self.row().is_some_and(|row| row.promises != Promise::Nothing || row.back_reference.is_some())
    }
}

/// The links of `object`, other than those to its owners and its node. Of two to one object, the first counts.
pub(crate) fn of<'a>(object: &'a Object, schema: KindSchema<'a>) -> Vec<KnownLink<'a>> {
    let built_in = |link| KnownLink { link, basis: Basis::Api };
    let downward = object.links().into_iter().filter(|link| Relation::DOWNWARD.contains(&link.relation));
    let mut links = Vec::from_iter(downward.map(built_in));
    match object.body() {
        Body::Endpoints(endpoints) => {
            let service = endpoints.service().map(|service| Link::named(Relation::Needs, service, "metadata"));
            let pods = endpoints.entries.iter().filter_map(|entry| endpoints.pod(entry));
            let pods = pods.map(|pod| Link::named(Relation::Needs, pod, endpoints.list_path()));
            links.extend(service.into_iter().chain(pods).map(built_in));
        }
        Body::Custom(custom) => {
            let rows = schema.mapping.map_or(&[][..], |mapping| &mapping.links);
            for row in rows {
                links.extend(
                    read::links(row, custom).into_iter().map(|link| KnownLink { link, basis: Basis::Mapping(row) }),
                );
            }
            if custom.group_kind() == GroupKind::SERVICE {
                links.extend(Vec::from_iter(links.iter().filter_map(to_templates).map(built_in)));
            } else if rows.is_empty() {
                links.extend(guess::by_scale(custom, schema).map(built_in));
                links.extend(guess::by_shape(custom).into_iter().map(|link| KnownLink { link, basis: Basis::Guess }));
            }
        }
        _ => {}
    }
    let mut seen = HashSet::default();
    links.retain(|link| link.reference().is_none_or(|target| target.kind.is_kept() && seen.insert(target)));
    links
}

/// For a link to pods, one to the workloads that would make such pods.
fn to_templates<'a>(link: &KnownLink<'a>) -> Option<Link<'a>> {
    let Target::Selected(pods) = &link.target else { return None };
    let templates = Selection { kind: GroupKind::POD_TEMPLATE, ..pods.clone() };
    (pods.kind == Kind::Pod.group_kind()).then_some(Link { target: Target::Selected(templates), ..link.link })
}
