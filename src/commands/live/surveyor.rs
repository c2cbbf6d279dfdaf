//! Decides what to list, and what each thing that went wrong means for the command.

use std::collections::{BTreeSet, HashSet};

use super::choice::{Choice, Choices};
use super::kinds::{self, is_workload};
use super::lister::{Fetched, Listing};
use super::survey::{Purpose, Survey};
use crate::cluster::objects::Scope;
use crate::cluster::resource::{Resource, ResourceName};
use crate::cluster::{Client, Failure, namespace};
use crate::files::InputError;
use crate::lint::config::Config;
use crate::model::version::KubeVersion;
use crate::output::terminal;
use crate::snapshot::Id;

/// Why a kind is listed.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    /// It was asked for, by its name or as a workload.
    Chosen,
    /// It is chosen only because it is there, so being refused it is no error.
    Extra,
    Relative,
}

pub(super) struct Surveyor<'a> {
    client: Client,
    config: &'a Config,
    scope: Scope<'a>,
    purpose: Purpose,
    /// Where the dependents of the chosen objects can be.
    relatives: Scope<'a>,
    fetched: Fetched,
    /// The kinds that have been asked for with all the relatives in them.
    exhausted: HashSet<String>,
    chosen: Vec<Id>,
    /// Whether one of the chosen is a workload, a custom resource or of a type that was named.
    has_workloads: bool,
    forbidden: BTreeSet<String>,
    errors: Vec<String>,
    notes: Vec<String>,
}

impl<'a> Surveyor<'a> {
    pub fn new(client: Client, config: &'a Config, scope: Scope<'a>, purpose: Purpose) -> Self {
        Self {
            client,
            config,
            scope,
            purpose,
            relatives: Scope { labels: None, ..scope },
            fetched: Fetched { mappings: config.mappings.clone(), ..Fetched::default() },
            exhausted: HashSet::new(),
            chosen: Vec::new(),
            has_workloads: false,
            forbidden: BTreeSet::new(),
            errors: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub async fn survey(mut self, choices: &Choices<'a>, version: KubeVersion) -> anyhow::Result<Survey> {
        self.list_typed(&choices.typed).await?;
        let wants_relatives = self.purpose != Purpose::Show { with_relatives: false };
        if choices.is_everything || (wants_relatives && !self.chosen.is_empty()) {
            let (served, failures) = kinds::discover(&self.client).await;
            if choices.is_everything {
                self.list_every_kind(&served, self.scope, Need::Extra).await;
            }
            if wants_relatives && !self.chosen.is_empty() {
                self.list_every_kind(&served, self.relatives, Need::Relative).await;
            }
            for failure in failures {
                self.miss(if choices.is_everything { Need::Extra } else { Need::Relative }, failure);
            }
        }
        if !self.has_workloads {
            self.explain_emptiness().await;
        }
        Ok(self.finish(version))
    }

    async fn list_typed(&mut self, choices: &[Choice<'a>]) -> anyhow::Result<()> {
        let mut lists = Vec::new();
        for choice in choices {
            let resource = kinds::resolve(&self.client, choice.word).await?;
            if !resource.is_namespaced {
                self.relatives.namespace = None;
            }
            lists.push((resource, Scope { name: choice.name, ..self.scope }));
        }
        for listing in self.fetched.list_all(&self.client, lists).await {
            self.has_workloads |= !listing.ids.is_empty();
            if let Some(name) = listing.scope.name
                && listing.ids.is_empty()
                && listing.is_whole()
            {
                let place = if listing.resource.is_namespaced { self.place() } else { "the cluster".to_owned() };
                self.errors.push(format!("{} {name:?} not found in {place}", listing.resource));
            }
            self.chosen.extend(&listing.ids);
            self.record(listing, Need::Chosen);
        }
        Ok(())
    }

    async fn list_every_kind(&mut self, served: &[Resource], scope: Scope<'a>, need: Need) {
        let mut asked = self.exhausted.clone();
        let mut listings = Vec::new();
        if asked.insert(Resource::crds().to_string()) {
            listings.push(self.fetched.list_crds(&self.client).await);
        }

        // Pods are never older than the status of their built-in owners.
        let (mut rest, owners): (Vec<_>, Vec<_>) = Resource::workloads().partition(|kind| kind.plural == "pods");
        listings.extend(self.list_new(owners, scope, &mut asked).await);
        rest.push(Resource::nodes());

        // Each round can turn up owners of kinds that were passed over.
        loop {
            let candidates = served.iter().filter(|kind| is_within(kind, scope) && self.is_worth_listing(kind));
            rest.extend(candidates.cloned());
            let round = self.list_new(std::mem::take(&mut rest), scope, &mut asked).await;
            if round.is_empty() {
                break;
            }
            listings.extend(round);
        }

        // Which round brought a kind must not show in the output.
        listings.sort_by_cached_key(|listing| {
            let rank = Resource::workloads().position(|workload| workload == listing.resource);
            (rank.unwrap_or(usize::MAX), listing.resource.to_string())
        });
        for listing in listings {
            let is_in_scope = listing.scope.labels == scope.labels && is_within(&listing.resource, scope);
            if need == Need::Relative || !is_in_scope {
                self.record(listing, Need::Relative);
            } else {
                self.choose_from(listing);
            }
        }
    }

    /// A kind without a status, such as a scanner's many reports, matters only if it has a mapping or is a link between
    /// an owner and its dependents.
    fn is_worth_listing(&self, resource: &Resource) -> bool {
        !self.fetched.without_status.contains(&resource.to_string())
            || self.fetched.owners.iter().any(|owner| owner.is(resource, &[]))
            || ResourceName::known(self.config).any(|mapped| mapped.is(resource, &[]))
    }

    async fn list_new(
        &mut self,
        resources: Vec<Resource>,
        scope: Scope<'a>,
        asked: &mut HashSet<String>,
    ) -> Vec<Listing<'a>> {
        let new = resources.into_iter().filter(|resource| asked.insert(resource.to_string()));
        let lists = new.map(|resource| (resource, scope)).collect();
        self.fetched.list_all(&self.client, lists).await
    }

    /// As `kubectl get all` does, `get` leaves out the likes of Namespaces and FlowSchemas until they are named.
    fn choose_from(&mut self, listing: Listing<'a>) {
        let resource = &listing.resource;
        let is_workload_or_custom = is_workload(resource) || resource.is_custom();
        if !is_workload_or_custom && self.purpose != Purpose::Judge {
            return self.record(listing, Need::Relative);
        }
        self.has_workloads |= is_workload_or_custom && !listing.ids.is_empty();
        self.chosen.extend(&listing.ids);
        let need = if is_workload(resource) { Need::Chosen } else { Need::Extra };
        self.record(listing, need);
    }

    fn record(&mut self, listing: Listing<'a>, need: Need) {
        let (resource, scope) = (&listing.resource, listing.scope);
        let is_unfiltered = scope.labels.is_none() && scope.name.is_none();
        if is_unfiltered && (!resource.is_namespaced || scope.namespace == self.relatives.namespace) {
            self.exhausted.insert(resource.to_string());
            if resource.is_built_in() {
                self.fetched.snapshot.coverage.set(
                    crate::model::kind::GroupKind { group: resource.group(), kind: &resource.type_meta.kind },
                    None,
                    listing.is_whole(),
                );
            }
        }
        for error in listing.unreadable {
            self.miss(need, error);
        }
        let Some(failure) = listing.failure else { return };
        let is_optional = need != Need::Chosen;
        if is_optional && failure.is(Failure::FORBIDDEN) {
            // Few may read CRDs, and little rests on them.
            if *resource != Resource::crds() {
                self.forbidden.insert(resource.to_string());
            }
            return;
        }
        // When a CRD has just been deleted, its objects went with it.
        let is_withdrawn = failure.is(Failure::NOT_FOUND) && !resource.is_built_in();
        if !(is_optional && is_withdrawn) {
            self.miss(need, format!("cannot list {resource}: {failure}"));
        }
    }

    /// Something could not be read. That fails `get` only if it was to be shown.
    fn miss(&mut self, need: Need, message: String) {
        if need == Need::Relative && self.purpose != Purpose::Judge {
            self.notes.push(message);
        } else {
            self.errors.push(message);
        }
    }

    /// A list in a namespace that does not exist succeeds, and so does one by a mistyped label.
    async fn explain_emptiness(&mut self) {
        if self.chosen.is_empty()
            && let Some(name) = self.relatives.namespace
        {
            match namespace::exists(&self.client, name).await {
                Ok(true) => {}
                Ok(false) => return self.errors.insert(0, format!("namespace {name:?} does not exist")),
                Err(failure) if failure.is(Failure::FORBIDDEN) => {
                    self.notes
                        .push(format!("forbidden to get namespace {name:?}, so it may be that it does not exist"));
                }
                Err(failure) => self.errors.push(format!("cannot tell whether namespace {name:?} exists: {failure}")),
            }
        }
        if self.purpose != Purpose::Judge || !self.errors.is_empty() {
            return;
        }
        match self.scope.labels {
            Some(selector) if self.chosen.is_empty() => {
                self.errors.push(format!("the selector {selector:?} matches nothing in {}", self.place()));
            }
            _ => self.notes.push(format!("no workloads found in {}", self.place())),
        }
    }

    fn place(&self) -> String {
        self.scope.namespace.map_or("any namespace".to_owned(), |name| format!("namespace {name}"))
    }

    fn finish(mut self, version: KubeVersion) -> Survey {
        if !self.forbidden.is_empty() {
            let kinds = Vec::from_iter(self.forbidden.iter().map(String::as_str)).join(", ");
            self.notes.push(format!("forbidden to list {kinds}, so checks that need them were skipped"));
        }
        // A kind that was listed with a filter and again without has said some things twice.
        keep_first(&mut self.chosen);
        keep_first(&mut self.errors);
        keep_first(&mut self.notes);
        self.notes.iter().filter(|note| !self.errors.contains(note)).for_each(terminal::note);
        let errors = self.errors.iter().map(|message| InputError::at(None, message)).collect();
        Survey { place: self.place(), snapshot: self.fetched.snapshot, chosen: self.chosen, errors, version }
    }
}

/// An object of the whole cluster cannot be judged by one namespace.
fn is_within(resource: &Resource, scope: Scope<'_>) -> bool {
    resource.is_namespaced || scope.namespace.is_none()
}

pub(super) fn keep_first<T: Clone + Eq + std::hash::Hash>(items: &mut Vec<T>) {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
}
