//! Lines of a mapping that load, but most likely never match.

use super::comparison::MappedPath;
use super::predicate::Predicate;
use super::table::Mapping;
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

/// The warnings that can be given before any object has been seen, each with its key in the mapping.
pub(crate) fn at_load(mapping: &Mapping) -> Vec<(String, String)> {
    let mut warnings = Vec::new();
    for (key, path) in mapping.paths() {
        warnings.extend(misspelling(path).map(|warning| (key, warning)));
    }
    for (key, test) in mapping.tests() {
        warnings
            .extend(test.nested().into_iter().filter_map(|(test, _)| Some((key.clone(), wrong_truth(test, mapping)?))));
    }
    warnings
}

fn misspelling(path: &MappedPath) -> Option<String> {
    let is_near =
        |key: &str, common: &str| key.eq_ignore_ascii_case(common) || strsim::damerau_levenshtein(key, common) == 1;
    match &path.0[1..] {
        [Step::Key(list), Step::Entry { .. }, Step::Key(field)] if list == "conditions" => {
            let is_known = CONDITION_FIELDS.contains(&field.as_str());
            (!is_known).then(|| format!("`{path}` matches nothing unless this kind's conditions have a `{field}`"))
        }
        [Step::Key(list), Step::Key(name), ..] if list == "conditions" => {
            Some(format!("`{path}` matches nothing in a list; write `conditions[type={name}]`"))
        }
        [Step::Key(key), ..] if !COMMON_FIELDS.contains(&key.as_str()) => {
            let common = COMMON_FIELDS.into_iter().find(|common| is_near(key, common))?;
            Some(format!("`{path}` looks misspelt; the usual field is `{common}`"))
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
