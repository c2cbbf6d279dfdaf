//! What can be asked of the cache.

use crate::cluster::objects::Scope;
use crate::cluster::resource::Resource;
use crate::model::header::Header;
use crate::model::selector::Selector;

/// Which objects to list and watch.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Query {
    pub resource: Resource,
    /// `None` for every namespace, and for a kind that has none.
    pub namespace: Option<String>,
    pub filter: Filter,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Filter {
    All,
    Name(String),
    Labels(Selector),
}

impl Query {
    pub fn new(resource: Resource, namespace: Option<&str>, filter: Filter) -> Self {
        let namespace = namespace.filter(|_| resource.is_namespaced).map(str::to_owned);
        Self { resource, namespace, filter }
    }

    pub fn all(resource: Resource, namespace: Option<&str>) -> Self {
        Self::new(resource, namespace, Filter::All)
    }

    pub fn name(&self) -> Option<&str> {
        if let Filter::Name(name) = &self.filter { Some(name) } else { None }
    }

    pub fn matches(&self, header: &Header) -> bool {
        let passes_filter = match &self.filter {
            Filter::All => true,
            Filter::Name(name) => header.meta.name == name,
            Filter::Labels(selector) => selector.matches(header),
        };
        let is_in_namespace = self.namespace.as_ref().is_none_or(|namespace| header.meta.namespace == namespace);
        header.group_kind() == self.resource.group_kind() && is_in_namespace && passes_filter
    }

    /// The queries that bring everything that this one does, the widest first and itself last.
    pub(super) fn supersets(&self) -> [Self; 3] {
        let resource = || self.resource.clone();
        [Self::all(resource(), None), Self::all(resource(), self.namespace.as_deref()), self.clone()]
    }

    pub(super) fn scope(&self) -> Scope<'_> {
        let everything = Scope { namespace: self.namespace.as_deref(), ..Scope::default() };
        match &self.filter {
            Filter::All => everything,
            Filter::Name(name) => Scope { name: Some(name), ..everything },
            Filter::Labels(selector) => Scope { labels: Some(selector), ..everything },
        }
    }
}

/// Why something is loaded, the weightiest reason first. That is also the order in which it gets a connection.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    /// It was asked for.
    Root,
    /// Verdicts rest on it. The monitor judges nothing while a built-in kind in this role is out of sync.
    Evidence,
    /// The CRDs, which say which other kinds are worth loading.
    Crds,
    /// It is known to matter, but a verdict stands without it.
    Context,
    /// It is loaded only because it has a status, and so might matter.
    Survey,
}

/// How the objects of a query are kept current.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Delivery {
    Once,
    Watch,
    /// Listed again every few seconds, since no connection is left for a watch.
    Poll,
}

/// One entry of a plan.
#[derive(Clone, PartialEq)]
pub(crate) struct Want {
    pub query: Query,
    pub role: Role,
    pub delivery: Delivery,
}

impl Want {
    pub fn watched(query: Query, role: Role) -> Self {
        Self { query, role, delivery: Delivery::Watch }
    }
}
