//! What an entry of `links` comes to for one object.

use serde_json::Value;

use super::path::Found;
use super::row::{KindName, LinkRow, LinkedNamespace};
use crate::mapping::{Predicate, Scope};
use crate::model::custom::Custom;
use crate::model::header::{Header, group_of};
use crate::model::kind::GroupKind;
use crate::model::link::{Link, Reference, Relation, Selection, Target};
use crate::model::selector::Selector;

/// The field of a link that goes by the labels of its targets.
const LABELS_FIELD: &str = "labels";

pub(super) fn links<'a>(row: &'a LinkRow, custom: &'a Custom) -> Vec<Link<'a>> {
    let scope = Scope::of(custom, None);
    let holds = |test: &Predicate| test.holds(scope) == Some(true);
    let field = row.path().map_or(LABELS_FIELD, |path| path.as_str());
    let targets = if !row.when.as_ref().is_none_or(holds) {
        Vec::new()
    } else if row.elsewhere.as_ref().is_some_and(holds) {
        vec![Target::Elsewhere]
    } else if row.selector.is_some() || !row.labels.is_empty() {
        selections(row, custom)
    } else {
        entries(row, custom).filter_map(|value| target(row, value, custom)).map(Target::Named).collect()
    };
    targets.into_iter().map(|target| Link { relation: row.relation, target, field }).collect()
}

/// The values at the row's path that its filter lets through.
fn entries<'a>(row: &LinkRow, custom: &'a Custom) -> impl Iterator<Item = &'a Value> {
    let is_wanted = move |found: &Found<'_>| {
        let scope = Scope { item: found.item, ..Scope::of(custom, None) };
        row.filter.as_ref().is_none_or(|filter| filter.holds(scope) == Some(true))
    };
    row.path().into_iter().flat_map(|path| path.read(custom)).filter(is_wanted).map(|found| found.value)
}

fn target<'a>(row: &'a LinkRow, value: &'a Value, custom: &'a Custom) -> Option<Reference<'a>> {
    let namespace = namespace(row, custom).unwrap_or_default();
    if row.reference.is_some() {
        let first = row.kinds.first().map(KindName::group_kind);
        let of_name = |name| row.kinds.iter().map(KindName::group_kind).find(|listed| listed.kind == name);
        let group = |name| of_name(name).or(first).map(|kind| kind.group);
        return reference(value, first.map(|kind| kind.kind), group, namespace);
    }
    let text = value.as_str().filter(|text| !text.is_empty())?;
    if row.inventory.is_some() {
        return inventory_entry(text);
    }
    let (namespace, name) = text.split_once('/').unwrap_or((namespace, text));
    Some(Reference::by_name(row.kinds.first()?.group_kind(), namespace, name))
}

/// Reads `{name, kind, namespace}` with a group in any of the usual keys. `group` gives that of a kind without one.
pub(super) fn reference<'a>(
    value: &'a Value,
    default_kind: Option<&'a str>,
    group: impl FnOnce(&'a str) -> Option<&'a str>,
    default_namespace: &'a str,
) -> Option<Reference<'a>> {
    let text = |key: &str| value[key].as_str().filter(|text| !text.is_empty());
    let kind = text("kind").or(default_kind)?;
    let stated_group = text("group").or(text("apiGroup")).or(text("apiVersion").map(group_of));
    let group = stated_group.or_else(|| group(kind)).unwrap_or_default();
    let kind = GroupKind { group: if group == "core" { "" } else { group }, kind };
    let namespace = text("namespace").unwrap_or(default_namespace);
    Some(Reference { kind, namespace, name: text("name")?, uid: text("uid").unwrap_or_default() })
}

/// Follows `ParseObjMetadata` in kubernetes-sigs/cli-utils. Only the name can hold an underscore.
fn inventory_entry(id: &str) -> Option<Reference<'_>> {
    let (namespace, rest) = id.split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    Some(Reference::by_name(GroupKind { group, kind }, namespace, name))
}

fn selections<'a>(row: &'a LinkRow, custom: &'a Custom) -> Vec<Target<'a>> {
    let meta = &custom.meta;
    let filled = |(key, value): (&String, &String)| {
        let value = value.replace("$namespace", &meta.namespace).replace("$name", &meta.name);
        (key.clone(), value.replace("$uid", &meta.uid))
    };
    let mut selectors = Vec::from_iter(entries(row, custom).filter_map(Selector::from_value));
    selectors.retain(|selector| !selector.selects_everything() || row.relation == Relation::Selects);
    if !row.labels.is_empty() {
        selectors.push(Selector::of_labels(row.labels.iter().map(filled)));
    }
    let namespace = namespace(row, custom);
    let mut targets = Vec::new();
    for selector in selectors {
        let selection = |kind| Target::Selected(Selection { kind, namespace, selector: selector.clone() });
        targets.extend(row.kinds.iter().map(KindName::group_kind).map(selection));
    }
    targets
}

/// `None` for any.
fn namespace<'a>(row: &LinkRow, custom: &'a Custom) -> Option<&'a str> {
    let stated = match &row.namespace {
        Some(LinkedNamespace::Any) => return None,
        Some(LinkedNamespace::At(path)) => custom.get(path).and_then(Value::as_str),
        None => None,
    };
    stated.into_iter().chain([custom.meta.namespace.as_str()]).find(|namespace| !namespace.is_empty())
}

impl LinkRow {
    /// Whether the status has yet to deal with `target`.
    pub fn is_unanswered(&self, target: Reference<'_>, custom: &Custom) -> bool {
        let Some(path) = &self.answered_in else { return false };
        !path.read(custom).into_iter().any(|answer| self::target(self, answer.value, custom) == Some(target))
    }

    /// A port that a reference to `service` gives by number, and that the Service does not have.
    pub fn missing_port(&self, service: &Custom, custom: &Custom) -> Option<u64> {
        // A Service of the type ExternalName need not list any.
        let ports = service.spec["ports"].as_array().filter(|_| service.group_kind() == GroupKind::SERVICE)?;
        let means_service = |value: &&Value| {
            let name = (service.meta.namespace.as_str(), service.meta.name.as_str());
            target(self, value, custom).is_some_and(|it| (it.namespace, it.name) == name)
        };
        let mut wanted = entries(self, custom).filter(means_service).filter_map(|value| value["port"].as_u64());
        wanted.find(|wanted| ports.iter().all(|port| port["port"] != *wanted))
    }
}

/// Whether a name or a reference means `object`. `None` if `value` is neither.
pub(crate) fn points_to(value: &Value, object: &Header) -> Option<bool> {
    let meta = &object.meta;
    let name = value.as_str().or(value["name"].as_str()).filter(|name| !name.is_empty())?;
    let agrees =
        |key: &str, own: &str| value[key].as_str().is_none_or(|it| it.is_empty() || own.is_empty() || it == own);
    Some(name == meta.name && agrees("namespace", &meta.namespace) && agrees("uid", &meta.uid))
}
