//! Which paths of the user's mappings have matched an object so far. One that never does is most likely misspelt.

use std::collections::{BTreeMap, BTreeSet};

use super::{MappedPath, Mappings};
use crate::model::custom::Custom;
use crate::model::object::{Object, View};

/// By `Kind.group`. Whoever goes through the objects keeps one.
#[derive(Default)]
pub(crate) struct Usage(BTreeMap<String, KindUsage>);

struct KindUsage {
    objects: usize,
    unmatched: Vec<MappedPath>,
}

impl Usage {
    /// The usage by one object.
    pub fn of(object: &Object, mappings: &Mappings) -> Self {
        let mut usage = Self::default();
        if let Some(custom) = Custom::of(object).filter(|custom| custom.has_status)
            && let Some(mapping) = mappings.own.iter().find(|mapping| mapping.fits(custom))
        {
            let paths = mapping.paths().into_iter().map(|(_, path)| path);
            let unmatched = paths.filter(|path| custom.get(path).is_none()).cloned().collect();
            usage.0.insert(format!("{}.{}", custom.kind, custom.group()), KindUsage { objects: 1, unmatched });
        }
        usage
    }

    pub fn add(&mut self, other: Self) {
        for (kind, added) in other.0 {
            if let Some(known) = self.0.get_mut(&kind) {
                known.objects += added.objects;
                known.unmatched.retain(|path| added.unmatched.contains(path));
            } else {
                self.0.insert(kind, added);
            }
        }
    }

    /// A warning for each kind with at least `min_objects` and with paths that never matched. Each is given once.
    pub fn take_warnings(&mut self, min_objects: usize) -> Vec<String> {
        let mut warnings = Vec::new();
        for (kind, usage) in &mut self.0 {
            if usage.objects >= min_objects && !usage.unmatched.is_empty() {
                let paths: BTreeSet<_> = usage.unmatched.drain(..).map(|path| path.to_string()).collect();
                let paths = Vec::from_iter(paths).join(", ");
                warnings.push(format!(
                    "the mapping for {kind} names {paths}, which no object of that kind has had; check the spelling"
                ));
            }
        }
        warnings
    }
}
