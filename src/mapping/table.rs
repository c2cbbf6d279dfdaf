//! A mapping, as the config file and the shipped files write it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::CONFIG_FILE;
use super::comparison::{Comparison, MappedPath};
use super::links::LinkRow;
use super::predicate::Predicate;
use crate::model::condition::split_path;
use crate::model::header::Header;
use crate::model::kind::Kind;
use crate::model::state::State;
use crate::text::duration::Period;
use crate::text::path::FieldPath;

/// What the status of some kinds promises.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Mapping {
    /// The API group, such as `example.com` or `policy`, or a pattern such as `*.example.com`.
    pub group: String,
    /// The kinds of that group that the mapping covers. `*` is every kind.
    pub kinds: Vec<String>,
    /// The plural resource name of each of `kinds`, in the same order. The chart lets the watcher read these.
    #[serde(default)]
    pub resources: Vec<String>,
    /// The versions that it fits, such as `v1`. Defaults to all.
    #[serde(default)]
    pub versions: Vec<String>,
    /// Where the observed generation stands, if not as a number at `status.observedGeneration`. May hold a string.
    pub observed_generation: Option<MappedPath>,
    /// True if the controller leaves its observed generation behind after some edits, so that the state ignores it.
    #[serde(default)]
    pub generation_lags: bool,
    /// True if the observed generations in the status are another object's, so that none is compared with its own.
    #[serde(default)]
    pub foreign_generations: bool,
    /// False when the kind has no status subresource, so that each status write raises its generation.
    #[serde(default = "yes")]
    pub status_subresource: bool,
    /// Whether being ready speaks for what the object owns.
    #[serde(default)]
    pub dependents: DependentsPolicy,
    /// True if an object only has to exist, so that it is Ready unless an entry of `states` applies.
    #[serde(default)]
    pub ready_if_exists: bool,
    /// Holds while the controller has not yet written the status that it owes.
    pub unreported: Option<Predicate>,
    /// The counters that `get` shows. Those in the status must not be negative.
    pub counters: Option<CounterPaths>,
    /// Comparisons that always hold, such as `status.readyReplicas <= status.replicas`.
    #[serde(default)]
    pub inequalities: Vec<Comparison>,
    /// Sets of condition types of which one at most may be True.
    #[serde(default)]
    pub exclusive_conditions: Vec<Vec<String>>,
    /// Condition types that stay True once they are.
    #[serde(default)]
    pub terminal_conditions: Vec<String>,
    /// What a phase or condition implies about other fields, in every write.
    #[serde(default)]
    pub claims: Vec<Claim>,
    /// As `claims`, for what may take some seconds to follow.
    #[serde(default)]
    pub expectations: Vec<Claim>,
    /// How the state is derived; the first entry that applies wins.
    #[serde(default)]
    pub states: Vec<StateCase>,
    /// True when the conditions are a log, in which a type may repeat.
    #[serde(default)]
    pub condition_history: bool,
    /// Values of a condition's status that the kind uses beside True, False and Unknown.
    #[serde(default)]
    pub condition_statuses: Vec<String>,
    /// How it is tied to objects that it does not own.
    #[serde(default)]
    pub links: Vec<LinkRow>,
    /// What the status must come to say once the object is being deleted.
    #[serde(default)]
    pub while_deleting: Vec<Predicate>,
    /// Holds when the status says that it is paused, and only a field of the spec or an annotation can have asked for that.
    pub paused_on_request: Option<Predicate>,
    /// For a kind that hands objects of any kind on to other clusters, how to tell those objects.
    pub propagates: Option<Propagation>,
    /// True if its status is a credential, so that the watcher reads the kind only when it is named.
    #[serde(default)]
    pub secret_status: bool,
    /// For a kind that makes ReplicaSets, the label that holds the last part of their names. Shipped mappings only.
    pub template_hash_label: Option<String>,
    /// The file that it was read from: `the config`, or a shipped one.
    #[serde(skip)]
    pub file: &'static str,
    /// The line there of each entry of `states`.
    #[serde(skip)]
    pub state_lines: Vec<usize>,
}

fn yes() -> bool {
    true
}

/// Whether `group` is the one that `pattern` names, or lies under a pattern such as `*.example.com`.
pub(super) fn is_in_group(pattern: &str, group: &str) -> bool {
    pattern.strip_prefix('*').map_or(pattern == group, |suffix| group.ends_with(suffix))
}

fn is_plural_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

/// Whether an object's readiness rests on what it owns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum DependentsPolicy {
    /// It is not ready while the workloads that it owns are not.
    #[default]
    Needed,
    /// It is ready whatever becomes of them.
    Ignored,
}

/// The labels of an object whose pods run in other clusters.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Propagation {
    /// The keys of which it bears one.
    pub labels: Vec<String>,
    /// The keys that only its copies in those clusters bear.
    #[serde(default)]
    pub unless: Vec<String>,
}

/// Paths to the counters of a kind that runs replicas.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct CounterPaths {
    /// How many are wanted. An absent field of the spec counts as 1.
    pub desired: MappedPath,
    /// How many exist.
    pub created: MappedPath,
    /// How many are ready.
    pub ready: MappedPath,
    /// How many have been ready for long enough. Defaults to `ready`.
    pub available: Option<MappedPath>,
    /// How many run the newest template. Defaults to `created`.
    pub updated: Option<MappedPath>,
    /// How many are meant to run the newest template. Defaults to `desired`.
    pub update_target: Option<MappedPath>,
}

/// A statement of the status, and what must hold for it to be true.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Claim {
    /// The statement, such as `status.phase == Healthy`. A finding points at its left side.
    pub when: Predicate,
    /// What it implies.
    pub require: Vec<Predicate>,
    /// For an expectation, how long that may take to follow. Defaults to a minute.
    pub grace: Option<Period>,
}

/// How the status shows a state: `when` with `state`, or `field` with `words`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct StateCase {
    /// What the status says in that state.
    pub when: Option<Predicate>,
    /// The state to derive.
    pub state: Option<State>,
    /// A field that holds a word, such as `status.phase`.
    pub field: Option<MappedPath>,
    /// The words of that field, by the state that they stand for.
    #[serde(default)]
    pub words: BTreeMap<State, Vec<String>>,
    /// Whether no correct controller leaves the state by itself: `true`, or the words for which that is so.
    #[serde(rename = "final")]
    pub finality: Option<Finality>,
    /// The sentence for people, such as `it has no address yet`. Defaults to the values that `when` tests.
    pub says: Option<String>,
    /// The field in which the controller explains itself.
    pub message: Option<MappedPath>,
}

/// `true`, or a list of words.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "true, or a list of words")]
pub(crate) enum Finality {
    Always(bool),
    Words(Vec<String>),
}

impl StateCase {
    pub fn is_final(&self, word: &str) -> bool {
        match &self.finality {
            Some(Finality::Always(is_final)) => *is_final,
            Some(Finality::Words(words)) => words.iter().any(|it| it == word),
            None => false,
        }
    }

    fn is_whole(&self) -> bool {
        let given = (self.when.is_some(), self.state.is_some(), self.field.is_some(), !self.words.is_empty());
        matches!(given, (true, true, false, false) | (false, false, true, true))
    }
}

impl Mapping {
    pub fn fits(&self, header: &Header) -> bool {
        self.covers(header.group(), &header.kind)
            && (self.versions.is_empty() || self.versions.iter().any(|version| version == header.version()))
    }

    pub fn covers(&self, group: &str, kind: &str) -> bool {
        is_in_group(&self.group, group) && self.kinds.iter().any(|it| it == kind || it == "*")
    }

    /// Whether its kinds are worth asking a cluster for. A shipped mapping says so by naming their resources.
    #[cfg(feature = "cli")]
    pub fn is_worth_watching(&self) -> bool {
        !self.is_pattern() && (self.file == CONFIG_FILE || !self.resources.is_empty())
    }

    /// Whether it covers kinds that it does not name.
    pub fn is_pattern(&self) -> bool {
        self.group.starts_with('*') || self.kinds.iter().any(|kind| kind == "*")
    }

    /// A kind that both map in some version.
    pub fn overlap(&self, other: &Self) -> Option<&str> {
        let shares_a_version = self.versions.is_empty()
            || other.versions.is_empty()
            || self.versions.iter().any(|version| other.versions.contains(version));
        let is_shared = |kind: &&String| shares_a_version && other.group == self.group && other.kinds.contains(kind);
        self.kinds.iter().find(is_shared).map(String::as_str)
    }

    /// The key at fault and why, for a mapping that could never apply.
    pub fn validate(&self) -> Result<(), (String, &'static str)> {
        let fault = |key: &str, cause| Err((key.to_owned(), cause));
        let is_kind = |it: &String| {
            // A few kinds are in lower case, but a lower-case plural is a resource name.
            let is_resource = it.starts_with(char::is_lowercase) && it.ends_with('s');
            !is_resource && it.starts_with(char::is_alphabetic) && it.chars().all(char::is_alphanumeric)
        };
        if self.group.contains('/') {
            return fault("group", "write the group without a version");
        }
        if self.group.strip_prefix("*.").unwrap_or(&self.group).contains('*') {
            return fault("group", "a pattern has one `*`, at its start, like `*.example.com`");
        }
        if self.kinds.is_empty() {
            return fault("kinds", "name at least one kind");
        }
        if !self.kinds.iter().all(|kind| is_kind(kind) || kind == "*") {
            return fault("kinds", "write each kind in full, as in a manifest: `Database`, not `databases` or `Data*`");
        }
        if self.kinds.iter().any(|kind| Kind::of(&self.group, kind) != Some(Kind::Custom)) {
            return fault("group", "mappings are for custom kinds, and built-in ones without rules of their own");
        }
        if !self.resources.is_empty() && self.resources.len() != self.kinds.len() {
            return fault("resources", "name one resource for each of the kinds");
        }
        if !self.resources.iter().all(|resource| is_plural_name(resource)) {
            return fault("resources", "write each as its CRD's `spec.names.plural`, like `databases`");
        }
        if !self.versions.iter().all(|version| version.starts_with('v') && !version.contains('/')) {
            return fault("versions", "write each version without its group, like `v1`");
        }
        if let Some(index) = self.states.iter().position(|case| !case.is_whole()) {
            return fault(&format!("states[{index}]"), "give `when` with `state`, or `field` with `words`");
        }
        if let Some(index) = self.claims.iter().position(|claim| claim.grace.is_some()) {
            return fault(
                &format!("claims[{index}].grace"),
                "a claim holds in every write; make it one of `expectations`",
            );
        }
        if let Some((index, cause)) = self.links.iter().enumerate().find_map(|(index, row)| Some((index, row.fault()?)))
        {
            return fault(&format!("links[{index}]"), cause);
        }
        if let Some((key, _)) = self.plain_paths().into_iter().find(|(_, path)| path.is_in_item()) {
            return fault(&key, "`item` has a meaning only inside `every`");
        }
        for (key, test) in self.tests() {
            for (inner, depth) in test.nested() {
                if depth == 0 && inner.own_paths().iter().any(|path| path.is_in_item()) {
                    return fault(&key, "`item` has a meaning only inside `every`");
                }
                // Anything else would cost the product of two lists.
                if depth > 0 && matches!(inner, Predicate::Every { list, .. } if !list.is_in_item()) {
                    return fault(&key, "an `every` inside another must go through a list of the `item`");
                }
            }
        }
        Ok(())
    }

    /// Every test, with its key.
    pub fn tests(&self) -> Vec<(String, &Predicate)> {
        let mut all = Vec::from_iter(self.unreported.iter().map(|test| ("unreported".to_owned(), test)));
        for (index, case) in self.states.iter().enumerate() {
            all.extend(case.when.iter().map(|test| (format!("states[{index}].when"), test)));
        }
        all.extend(self.paused_on_request.iter().map(|test| ("pausedOnRequest".to_owned(), test)));
        for (index, row) in self.links.iter().enumerate() {
            all.extend(row.tests().map(|(key, test)| (format!("links[{index}].{key}"), test)));
        }
        all.extend(
            self.while_deleting.iter().enumerate().map(|(index, test)| (format!("whileDeleting[{index}]"), test)),
        );
        for (key, claims) in [("claims", &self.claims), ("expectations", &self.expectations)] {
            for (index, claim) in claims.iter().enumerate() {
                all.push((format!("{key}[{index}].when"), &claim.when));
                let required = claim.require.iter().enumerate();
                all.extend(required.map(|(inner, test)| (format!("{key}[{index}].require[{inner}]"), test)));
            }
        }
        all
    }

    /// The paths outside tests, each with its key.
    fn plain_paths(&self) -> Vec<(String, &MappedPath)> {
        let mut all = Vec::from_iter(self.observed_generation.iter().map(|it| ("observedGeneration".to_owned(), it)));
        if let Some(CounterPaths { desired, created, ready, available, updated, update_target }) = &self.counters {
            let paths = [desired, created, ready].into_iter().chain(available).chain(updated).chain(update_target);
            all.extend(paths.map(|path| ("counters".to_owned(), path)));
        }
        for (index, row) in self.links.iter().enumerate() {
            all.extend(row.plain_paths().into_iter().map(|path| (format!("links[{index}]"), path)));
        }
        for (index, comparison) in self.inequalities.iter().enumerate() {
            all.extend(comparison.paths().into_iter().map(|path| (format!("inequalities[{index}]"), path)));
        }
        for (index, case) in self.states.iter().enumerate() {
            all.extend(case.field.iter().chain(&case.message).map(|path| (format!("states[{index}]"), path)));
        }
        all
    }

    /// Every path into the spec or status that it reads, with its key.
    pub fn paths(&self) -> Vec<(String, &MappedPath)> {
        let mut all = self.plain_paths();
        for (key, test) in self.tests() {
            all.extend(test.paths().into_iter().filter(|path| !path.is_in_item()).map(|path| (key.clone(), path)));
        }
        all
    }

    /// Whether it holds the condition of this type to the API conventions. A shipped mapping vouches only for the
    /// conditions that it reads: a project may bend the rules for any other, in any release.
    pub fn vouches_for(&self, condition_type: &str) -> bool {
        let is_read = |path: &MappedPath| split_path(&path.to_string()).is_some_and(|(name, _)| name == condition_type);
        self.file == CONFIG_FILE
            || self.paths().into_iter().any(|(_, path)| is_read(path))
            || self
                .terminal_conditions
                .iter()
                .chain(self.exclusive_conditions.iter().flatten())
                .any(|name| name == condition_type)
    }

    pub fn status_counters(&self) -> impl Iterator<Item = &FieldPath> {
        let declared = self
            .counters
            .iter()
            .flat_map(|it| [Some(&it.created), Some(&it.ready), it.available.as_ref(), it.updated.as_ref()]);
        declared.flatten().filter(|path| !path.is_in_spec()).map(|path| &**path)
    }
}
