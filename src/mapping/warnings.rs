//! Lines of a mapping that load, but most likely never match.

use std::collections::BTreeMap;
#[cfg(feature = "cli")]
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use super::comparison::MappedPath;
use super::predicate::Predicate;
use super::table::Mapping;
use crate::model::custom::Custom;
use crate::text::path::Step;

const CONDITION_FIELDS: [&str; 10] = [
    "type",
    "status",
    "reason",
    "message",
    "severity",
    "observedGeneration",
    "lastTransitionTime",
    "lastUpdateTime",
    "lastProbeTime",
    "lastHeartbeatTime",
];
const COMMON_FIELDS: [&str; 8] = [
    "conditions",
    "phase",
    "replicas",
    "readyReplicas",
    "availableReplicas",
    "updatedReplicas",
    "unavailableReplicas",
    "observedGeneration",
];

/// What is doubtful before any object has been seen, each with its key in the mapping.
pub(crate) fn at_load(mapping: &Mapping) -> Vec<(String, String)> {
    let mut doubts = Vec::new();
    for (key, path) in mapping.paths() {
        doubts.extend(misspelling(path).map(|doubt| (key, doubt)));
    }
    for (key, test) in mapping.tests() {
        doubts
            .extend(test.nested().into_iter().filter_map(|(test, _)| Some((key.clone(), wrong_truth(test, mapping)?))));
    }
    doubts
}

fn misspelling(path: &MappedPath) -> Option<String> {
    let is_near =
        |key: &str, common: &str| key.eq_ignore_ascii_case(common) || strsim::damerau_levenshtein(key, common) == 1;
    match &path.0[1..] {
        [Step::Key(list), Step::Entry { .. }, Step::Key(field)] if list == "conditions" => {
            let is_known = CONDITION_FIELDS.contains(&field.as_str());
            (!is_known).then(|| format!("`{}` matches nothing unless this kind's conditions have a `{field}`", **path))
        }
        [Step::Key(list), Step::Key(name), ..] if list == "conditions" => {
            Some(format!("`{}` matches nothing in a list; write `conditions[type={name}]`", **path))
        }
        [Step::Key(key), ..] if !COMMON_FIELDS.contains(&key.as_str()) => {
            let common = COMMON_FIELDS.into_iter().find(|common| is_near(key, common))?;
            Some(format!("`{}` looks misspelt; the usual field is `{common}`", **path))
        }
        _ => None,
    }
}

fn wrong_truth(test: &Predicate, mapping: &Mapping) -> Option<String> {
    let Predicate::Comparison(comparison) = test else { return None };
    let word = comparison.word()?;
    let is_condition_status = match &comparison.left.0[..] {
        [.., Step::Key(list), Step::Entry { .. }, Step::Key(field)] => list == "conditions" && field == "status",
        _ => false,
    };
    if !is_condition_status || mapping.condition_statuses.iter().any(|it| it == word) {
        return None;
    }
    let meant = ["True", "False", "Unknown"].into_iter().find(|it| it.eq_ignore_ascii_case(word) && *it != word)?;
    Some(format!("a condition's status is `{meant}`, never `{word}`, so `{comparison}` says the same of every object"))
}

/// Which paths of the user's mappings have matched an object so far.
#[derive(Debug, Default)]
pub(super) struct Usage(Mutex<BTreeMap<String, KindUsage>>);

#[derive(Debug)]
struct KindUsage {
    objects: usize,
    unmatched: Vec<MappedPath>,
}

impl Usage {
    pub fn note(&self, mapping: &Mapping, custom: &Custom) {
        let mut kinds = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let usage = kinds.entry(format!("{}.{}", custom.kind, custom.group())).or_insert_with(|| KindUsage {
            objects: 0,
            unmatched: mapping.paths().into_iter().map(|(_, path)| path.clone()).collect(),
        });
        usage.objects += 1;
        usage.unmatched.retain(|path| custom.get(path).is_none());
    }

    /// A sentence for each kind that has been seen `often` enough, and has paths that never matched. Each is said once.
    #[cfg(feature = "cli")]
    pub fn take_unmatched(&self, often: usize) -> Vec<String> {
        let mut kinds = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut sentences = Vec::new();
        for (kind, usage) in kinds.iter_mut().filter(|(_, usage)| usage.objects >= often && !usage.unmatched.is_empty())
        {
            let paths: BTreeSet<_> = usage.unmatched.drain(..).map(|path| path.to_string()).collect();
            let paths = Vec::from_iter(paths).join(", ");
            sentences.push(format!(
                "the mapping for {kind} names {paths}, which no object of that kind has had; check the spelling"
            ));
        }
        sentences
    }
}
