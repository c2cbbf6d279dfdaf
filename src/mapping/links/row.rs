//! One entry of a mapping's `links`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::path::ListPath;
use crate::mapping::{MappedPath, Predicate};
use crate::model::kind::GroupKind;
use crate::model::link::Relation;

/// How objects of a kind are tied to others. It has one of `name`, `reference`, `inventory`, `selector` and `labels`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(rename = "Link"))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct LinkRow {
    /// What the object is to the linked ones.
    pub relation: Relation,
    /// The linked kinds, each as `Kind.group`. The first is that of a reference which states none.
    #[serde(default)]
    pub kinds: Vec<KindName>,
    /// A field that holds a name, or `NAMESPACE/NAME`.
    pub name: Option<ListPath>,
    /// A field that holds an object with `name`, and maybe `kind`, `namespace` and a group.
    pub reference: Option<ListPath>,
    /// A field that holds `NAMESPACE_NAME_GROUP_KIND`.
    pub inventory: Option<ListPath>,
    /// A field that holds a label selector, a map of labels, or a selector as text.
    pub selector: Option<ListPath>,
    /// The labels that the linked objects bear. `$name`, `$namespace` and `$uid` stand for the object's own.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// Where the linked objects are, unless a reference says: a path, or `any`. Defaults to the object's own namespace.
    pub namespace: Option<LinkedNamespace>,
    /// The link exists only while this holds.
    pub when: Option<Predicate>,
    /// A test of `item`, the entry of the last `[]` in the path. Entries for which it does not hold are passed over.
    #[serde(rename = "where")]
    pub filter: Option<Predicate>,
    /// Holds when the linked objects live in another cluster.
    pub elsewhere: Option<Predicate>,
    /// True if the absence of a linked object is no evidence.
    #[serde(default)]
    pub optional: bool,
    /// What a status that says ready promises of the linked objects.
    #[serde(default)]
    pub promises: Promise,
    /// Holds when the status blames the linked objects.
    pub blamed_by: Option<Predicate>,
    /// The field of the linked object that must point back, once the status says ready.
    pub back_reference: Option<MappedPath>,
    /// Where the status repeats each reference that it has dealt with.
    pub answered_in: Option<ListPath>,
    /// The counters of the selected pods.
    pub counts: Option<SelectedCounts>,
}

/// What a status that says ready promises of linked objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) enum Promise {
    /// They can change its state, and never make a finding.
    #[default]
    Nothing,
    /// That they exist.
    Exist,
    /// That they were ready when it turned ready.
    WereReady,
    /// That they exist and are ready.
    Ready,
}

/// Paths to the counters of selected pods.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct SelectedCounts {
    /// How many it counts at all. It may leave some out.
    pub all: Option<MappedPath>,
    /// How many of those are ready.
    pub ready: Option<MappedPath>,
}

/// `Kind.group`, or `Kind` in the core group.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub(crate) struct KindName(String);

impl KindName {
    pub fn group_kind(&self) -> GroupKind<'_> {
        let (kind, group) = self.0.split_once('.').unwrap_or((&self.0, ""));
        GroupKind { group, kind }
    }
}

/// `any`, or the path of a field that holds a namespace.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(try_from = "String")]
pub(crate) enum LinkedNamespace {
    Any,
    At(MappedPath),
}

impl TryFrom<String> for LinkedNamespace {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text == "any" { Ok(Self::Any) } else { text.try_into().map(Self::At) }
    }
}

impl LinkRow {
    /// The path that leads to the linked objects, unless they are found by `labels`.
    pub fn path(&self) -> Option<&ListPath> {
        [&self.name, &self.reference, &self.inventory, &self.selector].into_iter().flatten().next()
    }

    /// Why it could never apply.
    pub fn fault(&self) -> Option<&'static str> {
        let ways = [&self.name, &self.reference, &self.inventory, &self.selector].into_iter().flatten().count()
            + usize::from(!self.labels.is_empty());
        let is_by_label = self.selector.is_some() || !self.labels.is_empty();
        let is_kind = |name: &KindName| name.0.starts_with(char::is_uppercase) && !name.0.contains('/');
        if ways != 1 {
            Some("give exactly one of `name`, `reference`, `inventory`, `selector` and `labels`")
        } else if !self.kinds.iter().all(is_kind) {
            Some("write each of `kinds` as `Kind.group`, like `Deployment.apps`")
        } else if !self.kinds.iter().all(|name| name.group_kind().is_kept()) {
            Some("one of `kinds` is never read, as Secrets and ConfigMaps are not, or lacks its group")
        } else if (is_by_label && self.kinds.is_empty()) || (self.name.is_some() && self.kinds.len() != 1) {
            Some("`name` needs one kind in `kinds`, and `selector` and `labels` at least one")
        } else if self.namespace == Some(LinkedNamespace::Any) && !is_by_label {
            Some("`namespace: any` is for `selector` and `labels`")
        } else if self.filter.is_some() && !self.path().is_some_and(ListPath::goes_through_list) {
            Some("`where` needs a path with `[]`")
        } else if self.counts.is_some() && self.relation != Relation::Selects {
            Some("`counts` is for the relation `selects`")
        } else if self.answered_in.is_some() && self.reference.is_none() {
            Some("`answeredIn` is for `reference`")
        } else {
            None
        }
    }

    /// The tests of the object itself, each with its key.
    pub fn tests(&self) -> impl Iterator<Item = (&'static str, &Predicate)> {
        let tests = [("when", &self.when), ("elsewhere", &self.elsewhere), ("blamedBy", &self.blamed_by)];
        tests.into_iter().filter_map(|(key, test)| Some((key, test.as_ref()?)))
    }

    /// The paths into the object itself, outside its tests.
    pub fn plain_paths(&self) -> Vec<&MappedPath> {
        let mut paths = Vec::from_iter(self.path().into_iter().chain(&self.answered_in).map(|path| &path.start));
        paths.extend(self.counts.iter().flat_map(|counts| counts.all.iter().chain(&counts.ready)));
        paths.extend(self.filter.iter().flat_map(Predicate::paths).filter(|path| !path.is_in_item()));
        if let Some(LinkedNamespace::At(path)) = &self.namespace {
            paths.push(path);
        }
        paths
    }
}
