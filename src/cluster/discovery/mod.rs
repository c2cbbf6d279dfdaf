//! Finds out which kinds a cluster serves.

pub(crate) mod crd;
mod documents;

use std::collections::{BTreeMap, BTreeSet};

use self::documents::Served;
use super::resource::{Resource, ResourceName};
use super::{Client, Failure};
use crate::model::kind::NAMED;

/// The kinds that can be listed, each once, in the version that the server prefers.
#[derive(Default)]
pub(crate) struct Catalog {
    kinds: Vec<Served>,
    /// The groups that did not answer, by name. One aggregated API that is down must not hide the others.
    pub failed_groups: BTreeMap<String, Failure>,
}

impl Catalog {
    /// Reads the groups that `is_relevant` accepts. Secrets are left out here, so that no flag or mapping can have them
    /// read.
    pub async fn read(client: &Client, is_relevant: impl Fn(&str) -> bool) -> Result<Self, Failure> {
        let mut catalog = Self::default();
        for version in documents::read(client, is_relevant).await? {
            match version.kinds {
                Ok(kinds) => catalog.kinds.extend(kinds),
                Err(failure) => drop(catalog.failed_groups.insert(version.group, failure)),
            }
        }
        let mut seen = BTreeSet::new();
        catalog.kinds.retain(|kind| {
            let name = kind.resource.to_string();
            kind.allows("list") && name != "secrets" && seen.insert(name)
        });
        Ok(catalog)
    }

    pub fn find(&self, name: &ResourceName) -> Option<&Resource> {
        self.kinds.iter().find(|kind| name.is(&kind.resource, &kind.aliases)).map(|kind| &kind.resource)
    }

    /// The kind that kubectl would take `word` for. `a.v1.b` is `a` of the group `v1.b`, or else of the group `b`.
    pub fn resolve(&self, word: &str) -> Option<&Resource> {
        let is_version = |text: &str| text.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
        let named = NAMED.iter().find(|named| named.answers_to(word));
        let readings = match (named, &word.splitn(3, '.').collect::<Vec<_>>()[..]) {
            (Some(named), _) => vec![format!("{}.{}", named.plural, named.group)],
            (None, [name, version, group]) if is_version(version) => vec![word.to_owned(), format!("{name}.{group}")],
            (None, _) => vec![word.to_owned()],
        };
        readings.iter().find_map(|reading| self.find(&reading.parse().ok()?))
    }

    /// Every kind that can be watched and may have a status. Discovery shows only a status subresource, which a custom
    /// kind need not have, so all custom kinds count.
    pub fn with_status(&self) -> impl Iterator<Item = &Resource> {
        self.watchable().filter(|kind| kind.may_have_status()).map(|kind| &kind.resource)
    }

    pub fn without_status(&self) -> impl Iterator<Item = &Resource> {
        self.watchable().filter(|kind| !kind.may_have_status()).map(|kind| &kind.resource)
    }

    fn watchable(&self) -> impl Iterator<Item = &Served> {
        self.kinds.iter().filter(|kind| kind.allows("watch"))
    }

    pub fn has_status_subresource(&self, resource: &Resource) -> bool {
        self.kinds.iter().any(|kind| kind.resource == *resource && kind.has_status_subresource)
    }
}

impl Served {
    fn may_have_status(&self) -> bool {
        self.has_status_subresource || self.resource.is_custom()
    }

    fn allows(&self, verb: &str) -> bool {
        self.verbs.iter().any(|allowed| allowed == verb)
    }
}
