//! Comparisons combined: all of, any of, exists, and every item. Each costs time linear in the object.

use std::fmt;

use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::Value;

use super::comparison::{Comparison, MappedPath, Scope};
use crate::text::diff::is_elided;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Predicate {
    Comparison(Comparison),
    AllOf(Vec<Predicate>),
    AnyOf(Vec<Predicate>),
    Exists(MappedPath),
    Every { list: MappedPath, holds: Box<Predicate> },
}

/// One of `allOf`, `anyOf`, `exists`, or `every` with `holds`.
#[derive(Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Combination {
    /// Tests that must all hold.
    all_of: Option<Vec<Predicate>>,
    /// Tests of which one must hold.
    any_of: Option<Vec<Predicate>>,
    /// A field that must be set and not empty.
    exists: Option<MappedPath>,
    /// A list or map, for each item of which `holds` must hold.
    every: Option<MappedPath>,
    /// A test in which `item` stands for the item.
    holds: Option<Box<Predicate>>,
}

impl<'de> Deserialize<'de> for Predicate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PredicateVisitor)
    }
}

struct PredicateVisitor;

impl<'de> Visitor<'de> for PredicateVisitor {
    type Value = Predicate;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a comparison, or one of allOf, anyOf, exists and every")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Predicate, E> {
        Comparison::try_from(text.to_owned()).map(Predicate::Comparison).map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Predicate, A::Error> {
        let Combination { all_of, any_of, exists, every, holds } =
            Combination::deserialize(MapAccessDeserializer::new(map))?;
        match (all_of, any_of, exists, every, holds) {
            (Some(tests), None, None, None, None) if !tests.is_empty() => Ok(Predicate::AllOf(tests)),
            (None, Some(tests), None, None, None) if !tests.is_empty() => Ok(Predicate::AnyOf(tests)),
            (None, None, Some(path), None, None) => Ok(Predicate::Exists(path)),
            (None, None, None, Some(list), Some(holds)) => Ok(Predicate::Every { list, holds }),
            _ => Err(A::Error::custom(
                "give exactly one of `allOf`, `anyOf`, `exists`, or `every` with `holds`, and no empty list",
            )),
        }
    }
}

#[cfg(feature = "cli")]
impl schemars::JsonSchema for Predicate {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Test".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"anyOf": [generator.subschema_for::<Comparison>(), generator.subschema_for::<Combination>()]})
    }
}

/// `decisive` settles the verdict as soon as it comes up. Short of that, one that says nothing leaves it open.
fn combine(verdicts: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let mut combined = Some(!decisive);
    for verdict in verdicts {
        match verdict {
            Some(value) if value == decisive => return verdict,
            Some(_) => {}
            None => combined = None,
        }
    }
    combined
}

/// `None` if it is no collection.
fn items<'a>(list: &MappedPath, scope: Scope<'a>) -> Option<Vec<&'a Value>> {
    match list.read(scope) {
        None => Some(Vec::new()),
        Some(Value::Array(entries)) => Some(entries.iter().collect()),
        Some(Value::Object(entries)) => Some(entries.values().collect()),
        Some(_) => None,
    }
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Array(entries) => !entries.is_empty(),
        Value::Object(entries) => !entries.is_empty(),
        scalar => scalar != "" || is_elided(scalar),
    }
}

impl Predicate {
    /// `None` when the object does not say.
    pub fn holds(&self, scope: Scope<'_>) -> Option<bool> {
        match self {
            Self::Comparison(comparison) => comparison.holds(scope),
            Self::AllOf(tests) => combine(tests.iter().map(|test| test.holds(scope)), false),
            Self::AnyOf(tests) => combine(tests.iter().map(|test| test.holds(scope)), true),
            Self::Exists(path) => Some(path.read(scope).is_some_and(is_set)),
            Self::Every { list, holds } => {
                let scopes = items(list, scope)?.into_iter().map(|item| Scope { item: Some(item), ..scope });
                combine(scopes.map(|scope| holds.holds(scope)), false)
            }
        }
    }

    /// The facts that make it hold, a clause for each field.
    pub fn account(&self, scope: Scope<'_>) -> Vec<String> {
        match self {
            Self::Comparison(comparison) => vec![comparison.account(scope)],
            Self::AllOf(tests) => {
                let mut facts = Vec::new();
                for fact in tests.iter().flat_map(|test| test.account(scope)) {
                    if !facts.contains(&fact) {
                        facts.push(fact);
                    }
                }
                facts
            }
            Self::AnyOf(tests) => {
                let holding = tests.iter().find(|test| test.holds(scope) == Some(true));
                holding.map(|test| test.account(scope)).unwrap_or_default()
            }
            Self::Exists(path) => vec![format!("{} is set", path.name())],
            Self::Every { list, holds } => {
                let Some(first) = items(list, scope).into_iter().flatten().next() else {
                    return vec![format!("{} is empty", list.name())];
                };
                let facts = holds.account(Scope { item: Some(first), ..scope }).join(" and ").replace("item.", "");
                vec![format!("each of {} is like the first, in which {facts}", list.name())]
            }
        }
    }

    /// Why it does not hold.
    pub fn counterexample(&self, scope: Scope<'_>) -> String {
        match self {
            Self::Comparison(comparison) => comparison.counterexample(scope),
            Self::AllOf(tests) => {
                let broken = tests.iter().find(|test| test.holds(scope) == Some(false));
                broken.map(|test| test.counterexample(scope)).unwrap_or_default()
            }
            Self::AnyOf(tests) => Vec::from_iter(tests.iter().map(|test| test.counterexample(scope))).join(" and "),
            Self::Exists(path) => format!("{} is absent", path.name()),
            Self::Every { list, holds } => {
                let scopes = items(list, scope).into_iter().flatten().map(|item| Scope { item: Some(item), ..scope });
                let broken = scopes.enumerate().find(|(_, scope)| holds.holds(*scope) == Some(false));
                let Some((index, scope)) = broken else { return String::new() };
                holds.counterexample(scope).replace("item.", &format!("{}[{index}].", list.name()))
            }
        }
    }

    /// The field that stands for a test which holds: the first that helps to make it so, one of the status if possible.
    pub fn subject(&self, scope: Scope<'_>) -> &MappedPath {
        match self {
            Self::Comparison(Comparison { left: path, .. }) | Self::Exists(path) | Self::Every { list: path, .. } => {
                path
            }
            Self::AllOf(tests) | Self::AnyOf(tests) => {
                let holding = tests.iter().filter(|test| test.holds(scope) == Some(true));
                let subject = holding.map(|test| test.subject(scope)).min_by_key(|path| path.is_in_spec());
                subject.unwrap_or_else(|| tests[0].subject(scope))
            }
        }
    }

    /// This test and all those inside it, each with the number of `every` around it.
    pub fn nested(&self) -> Vec<(&Self, usize)> {
        let mut all = vec![(self, 0)];
        match self {
            Self::AllOf(tests) | Self::AnyOf(tests) => all.extend(tests.iter().flat_map(Self::nested)),
            Self::Every { holds, .. } => all.extend(holds.nested().into_iter().map(|(test, depth)| (test, depth + 1))),
            Self::Comparison(_) | Self::Exists(_) => {}
        }
        all
    }

    /// The paths that it reads itself, not through a test inside it.
    pub fn own_paths(&self) -> Vec<&MappedPath> {
        match self {
            Self::Comparison(comparison) => comparison.paths(),
            Self::Exists(path) | Self::Every { list: path, .. } => vec![path],
            Self::AllOf(_) | Self::AnyOf(_) => Vec::new(),
        }
    }

    pub fn paths(&self) -> Vec<&MappedPath> {
        self.nested().into_iter().flat_map(|(test, _)| test.own_paths()).collect()
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |tests: &[Self], word| Vec::from_iter(tests.iter().map(Self::to_string)).join(word);
        match self {
            Self::Comparison(comparison) => comparison.fmt(f),
            Self::AllOf(tests) => f.write_str(&joined(tests, " and ")),
            Self::AnyOf(tests) => write!(f, "({})", joined(tests, " or ")),
            Self::Exists(path) => write!(f, "{path} is set"),
            Self::Every { list, holds } => write!(f, "for every item of {list}, {holds}"),
        }
    }
}
