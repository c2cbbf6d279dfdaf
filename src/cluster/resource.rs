//! The kinds that a cluster serves, and how people name them.

use std::fmt;
use std::str::FromStr;

use crate::lint::config::Config;
use crate::model::TypeMeta;
use crate::model::header::{Header, group_of};
use crate::model::kind::{GroupKind, Kind, NAMED};

/// The groups of Kubernetes itself that end in `.k8s.io`. Others that do, such as the Gateway API's, come from CRDs.
const KUBERNETES_GROUPS: [&str; 17] = [
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "authentication",
    "authorization",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "internal.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
];

/// A group and a kind together. The API server does not check those of an owner reference.
const MAX_NAME_LENGTH: usize = 253 + 63;

/// A kind in one version, as a cluster serves it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Resource {
    pub type_meta: TypeMeta,
    pub plural: String,
    pub is_namespaced: bool,
}

impl Resource {
    /// The workloads of every cluster, owners first.
    pub fn workloads() -> impl Iterator<Item = Self> {
        let built_in = NAMED.iter().filter(|named| named.kind != Kind::LeaderWorkerSet);
        built_in.map(|it| Self { type_meta: it.type_meta(), plural: it.plural.to_owned(), is_namespaced: true })
    }

    /// The built-in workload that kubectl would take `word` for, which needs no discovery.
    pub fn workload_named(word: &str) -> Option<Self> {
        let named = NAMED.iter().find(|named| named.answers_to(word))?;
        Self::workloads().find(|workload| workload.plural == named.plural)
    }

    fn cluster_scoped(group: &str, kind: &str, plural: &str) -> Self {
        Self { type_meta: TypeMeta::new(group, "v1", kind), plural: plural.to_owned(), is_namespaced: false }
    }

    pub fn nodes() -> Self {
        Self::cluster_scoped("", "Node", "nodes")
    }

    pub fn namespaces() -> Self {
        Self::cluster_scoped("", "Namespace", "namespaces")
    }

    pub fn storage_classes() -> Self {
        Self::cluster_scoped("storage.k8s.io", "StorageClass", "storageclasses")
    }

    pub fn endpoint_slices() -> Self {
        Self { is_namespaced: true, ..Self::cluster_scoped("discovery.k8s.io", "EndpointSlice", "endpointslices") }
    }

    /// A kind of every cluster that links lead to, which needs no discovery.
    pub fn built_in(kind: GroupKind<'_>) -> Option<Self> {
        let core = |GroupKind { kind, .. }, is_namespaced| Self {
            is_namespaced,
            ..Self::cluster_scoped("", kind, &format!("{}s", kind.to_lowercase()))
        };
        let namespaced =
            [GroupKind::SERVICE, GroupKind::SERVICE_ACCOUNT, GroupKind::CLAIM].map(|kind| core(kind, true));
        let others = [core(GroupKind::VOLUME, false), Self::nodes(), Self::storage_classes(), Self::endpoint_slices()];
        Self::workloads().chain(namespaced).chain(others).find(|resource| resource.group_kind() == kind)
    }

    pub fn crds() -> Self {
        Self::cluster_scoped("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions")
    }

    /// The built-in kinds that scale workloads, guard them and hold their data.
    pub fn workload_companions() -> [Self; 3] {
        let kinds = [
            TypeMeta::new("autoscaling", "v2", "HorizontalPodAutoscaler"),
            TypeMeta::new("policy", "v1", "PodDisruptionBudget"),
            TypeMeta::new("", "v1", "PersistentVolumeClaim"),
        ];
        kinds.map(|type_meta| Self {
            plural: format!("{}s", type_meta.kind.to_lowercase()),
            type_meta,
            is_namespaced: true,
        })
    }

    pub fn group(&self) -> &str {
        group_of(&self.type_meta.api_version)
    }

    pub fn group_kind(&self) -> GroupKind<'_> {
        GroupKind { group: self.group(), kind: &self.type_meta.kind }
    }

    pub fn known_kind(&self) -> Option<Kind> {
        Kind::of(self.group(), &self.type_meta.kind)
    }

    /// Whether it is one of [`Resource::workloads`].
    pub fn is_workload(&self) -> bool {
        self.is_built_in() && self.group_kind().is_workload()
    }

    pub fn is_made_by_controllers(&self) -> bool {
        matches!(self.known_kind(), Some(Kind::Pod | Kind::ReplicaSet))
    }

    /// Whether its group has no domain name, as those of the workloads have none.
    pub fn is_built_in(&self) -> bool {
        !self.group().contains('.')
    }

    /// Whether it comes from a CRD or an aggregated API server, and not from Kubernetes itself.
    pub fn is_custom(&self) -> bool {
        let prefix = self.group().strip_suffix(".k8s.io");
        !self.is_built_in() && !prefix.is_some_and(|prefix| KUBERNETES_GROUPS.contains(&prefix))
    }

    pub(super) fn request(&self, namespace: Option<&str>) -> kube::core::Request {
        let root = if self.group().is_empty() { "api" } else { "apis" };
        let scope = namespace.filter(|_| self.is_namespaced).map(|it| format!("namespaces/{it}/")).unwrap_or_default();
        kube::core::Request::new(format!("/{root}/{}/{scope}{}", self.type_meta.api_version, self.plural))
    }
}

/// `deployments.apps`, as RBAC and kubectl name it.
impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.plural, if self.group().is_empty() { "" } else { "." }, self.group())
    }
}

/// A kind by its name, plural or short name, and by its group unless any will do.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ResourceName {
    name: String,
    group: Option<String>,
}

impl ResourceName {
    pub fn new(name: &str, group: &str) -> Self {
        Self { name: name.to_lowercase(), group: Some(group.to_owned()) }
    }

    /// The custom kinds that have rules or a mapping.
    pub fn known(config: &Config) -> impl Iterator<Item = Self> {
        let named =
            NAMED.iter().filter(|it| it.kind == Kind::LeaderWorkerSet).map(|it| Self::new(it.kind.name(), it.group));
        let mappings = config.mappings.all().filter(|mapping| mapping.is_worth_watching());
        named.chain(mappings.flat_map(|it| it.kinds.iter().map(|kind| Self::new(kind, &it.group))))
    }

    /// The custom kinds that own an object.
    pub fn owners(header: &Header) -> impl Iterator<Item = Self> {
        let references = header.meta.owner_references.iter().map(|it| (group_of(&it.api_version), &it.kind));
        references
            .filter(|(group, kind)| group.contains('.') && group.len() + kind.len() <= MAX_NAME_LENGTH)
            .map(|(group, kind)| Self::new(kind, group))
    }

    pub fn may_be_in(&self, group: &str) -> bool {
        self.group.as_ref().is_none_or(|wanted| wanted == group)
    }

    pub fn is(&self, resource: &Resource, aliases: &[String]) -> bool {
        let mut names = [&resource.plural, &resource.type_meta.kind].into_iter().chain(aliases);
        self.may_be_in(resource.group()) && names.any(|name| name.eq_ignore_ascii_case(&self.name))
    }
}

impl FromStr for ResourceName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.is_empty() || !text.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c)) {
            return Err("not a resource like widgets.example.com");
        }
        Ok(match text.split_once('.') {
            Some((name, group)) => Self::new(name, group),
            None => Self { name: text.to_lowercase(), group: None },
        })
    }
}

impl fmt::Display for ResourceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.group.iter().try_for_each(|group| write!(f, ".{group}"))
    }
}
