//! Which objects a command is about, chosen as with `kubectl get`.

use anyhow::{anyhow, bail, ensure};

use super::cache::Filter;
use super::resource::{Resource, ResourceName};
use crate::model::selector::Selector;

/// One object by its name, or a set of objects of one type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    /// The type, as kubectl takes it.
    pub word: String,
    /// `None` is every namespace.
    pub namespace: Option<String>,
    pub filter: Filter,
}

impl Target {
    pub fn new(word: &str, namespace: Option<&str>, filter: Filter) -> anyhow::Result<Self> {
        // It becomes a part of a URL's path.
        let is_label = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        ensure!(namespace.is_none_or(is_label), "the namespace is not a valid name");
        ensure!(!["secret", "secrets"].contains(&word.to_lowercase().as_str()), "statuslint never reads Secrets");
        word.parse::<ResourceName>().map_err(|_| anyhow!("{word:?} is not the name of a type"))?;
        Ok(Self { word: word.to_owned(), namespace: namespace.map(str::to_owned), filter })
    }

    /// `TYPE` or `TYPE/NAME`, in any namespace.
    pub fn parse_skip(text: &str) -> anyhow::Result<Self> {
        let (word, filter) = match text.split_once('/') {
            Some((_, "")) => bail!("the name is missing after the slash"),
            Some((word, name)) => (word, Filter::Name(name.to_owned())),
            None => (text, Filter::All),
        };
        Self::new(word, None, filter)
    }

    /// Whether `word` names its type, as far as that can be told without asking the cluster.
    pub fn is_spelt(&self, word: &str) -> bool {
        let (own, other) = (self.word.to_lowercase(), word.to_lowercase());
        let (kind, group) = own.split_once('.').unwrap_or((&own, ""));
        let (name, other_group) = other.split_once('.').unwrap_or((&other, group));
        let plurals = [format!("{kind}s"), format!("{kind}es"), format!("{}ies", kind.trim_end_matches('y'))];
        group == other_group && (name == kind || plurals.iter().any(|plural| plural == name))
    }

    pub fn name(&self) -> Option<&str> {
        if let Filter::Name(name) = &self.filter { Some(name) } else { None }
    }
}

#[derive(Default)]
pub(crate) struct Request {
    /// With `all` or no type, these include the built-in workloads.
    pub targets: Vec<Target>,
    /// With `all` or no type, how to choose among every other kind that has a status.
    pub every_kind: Option<Filter>,
    /// The namespace of the command, or `None` for all.
    pub namespace: Option<String>,
    /// What `--skip` leaves out, in any namespace.
    pub skips: Vec<Target>,
    /// Those of `targets` that the annotation in their manifests leaves out.
    pub annotated: Vec<Target>,
}

impl Request {
    /// `words` are `pods`, `deploy,sts`, `pod web-0 web-1` or `deploy/web job/migrate`.
    pub fn parse(words: &[String], namespace: Option<&str>, selector: Option<&str>) -> anyhow::Result<Self> {
        let set = match selector {
            Some(text) => Filter::Labels(text.parse().map_err(|cause| anyhow!("the selector is not valid: {cause}"))?),
            None => Filter::All,
        };
        let mut request = Self { namespace: namespace.map(str::to_owned), ..Self::default() };
        for (word, name) in types_and_names(words)? {
            if let Some(name) = name {
                ensure!(selector.is_none(), "give names or a selector, not both");
                ensure!(namespace.is_some(), "a name needs its namespace; use -n in place of -A");
                request.add(Target::new(word, namespace, Filter::Name(name.to_owned()))?);
            } else if word == "all" {
                for workload in Resource::workloads() {
                    request.add(Target::new(&workload.to_string(), namespace, set.clone())?);
                }
                request.every_kind = Some(set.clone());
            } else {
                request.add(Target::new(word, namespace, set.clone())?);
            }
        }
        Ok(request)
    }

    pub fn add(&mut self, target: Target) {
        if !self.targets.contains(&target) {
            self.targets.push(target);
        }
    }

    pub fn selector(&self) -> Option<&Selector> {
        self.targets
            .iter()
            .find_map(|target| if let Filter::Labels(selector) = &target.filter { Some(selector) } else { None })
    }

    /// Whether it is for one object, by its name.
    pub fn is_single(&self) -> bool {
        matches!(&self.targets[..], [only] if only.name().is_some())
    }

    /// `namespace shop`, or `any namespace`.
    pub fn place(&self) -> String {
        self.namespace.as_ref().map_or("any namespace".to_owned(), |name| format!("namespace {name}"))
    }
}

fn types_and_names(words: &[String]) -> anyhow::Result<Vec<(&str, Option<&str>)>> {
    let Some((types, names)) = words.split_first() else { return Ok(vec![("all", None)]) };
    let mut pairs = Vec::new();
    if words.iter().any(|word| word.contains('/')) {
        for pair in words {
            match pair.split_once('/') {
                Some((word, name)) if !name.is_empty() => pairs.push((word, Some(name))),
                _ => bail!("write every object as TYPE/NAME, or give one TYPE and then names"),
            }
        }
    } else {
        for word in types.split(',') {
            pairs.extend(names.iter().map(|name| (word, Some(name.as_str()))));
            pairs.extend(names.is_empty().then_some((word, None)));
        }
    }
    Ok(pairs)
}
