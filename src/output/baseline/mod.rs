//! Findings that a team has accepted for now, so that a run fails only on new ones.

mod file;

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::path::Path;

use self::file::Accepted;
pub(crate) use self::file::Entry;
use crate::lint::finding::{Finding, Silencer, SilencerKind, Workload};
use crate::lint::rules;
use crate::lint::summary::RunSummary;
use crate::text::display::clipped;

const TEXT_BYTES: usize = 1024;

/// What makes two findings the same one, on whichever of a workload's objects they are.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    workload: Workload,
    rule: String,
    path: String,
}

impl Key {
    fn of(finding: &Finding) -> Option<Self> {
        let workload = finding.workload.as_deref()?.clone();
        Some(Self { workload, rule: finding.rule.to_owned(), path: finding.path.clone() })
    }
}

#[derive(Default)]
pub(crate) struct Baseline {
    file_name: String,
    accepted: Accepted,
    /// The confirmed findings of this run that it did not hold.
    new: BTreeSet<Key>,
}

impl Baseline {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        Ok(Self { file_name: path.display().to_string(), accepted: file::read(path)?, new: BTreeSet::new() })
    }

    pub fn workloads(&self) -> HashSet<Workload> {
        self.accepted.keys().map(|key| key.workload.clone()).collect()
    }

    /// The rules that it names and this release lacks.
    pub fn unknown_rules(&self) -> BTreeSet<&str> {
        let named: BTreeSet<_> = self.accepted.keys().map(|key| key.rule.as_str()).collect();
        named.into_iter().filter(|id| rules::find(id).is_err()).collect()
    }

    /// What silences a confirmed finding, if the baseline holds it. Otherwise it is remembered as new.
    pub fn check(&mut self, finding: &Finding) -> Option<Silencer> {
        let key = Key::of(finding)?;
        let Some(reason) = self.accepted.get(&key) else {
            self.new.insert(key);
            return None;
        };
        let reason = reason.as_ref().map(|reason| clipped(reason, TEXT_BYTES));
        Some(Silencer { kind: SilencerKind::Baseline, name: clipped(&self.file_name, TEXT_BYTES), reason })
    }

    /// Removes the entries that the run has shown to be gone, and returns them.
    pub fn take_gone(&mut self, run: &RunSummary) -> Vec<Entry> {
        let is_gone = |key: &Key, _: &mut Option<String>| {
            rules::find(&key.rule).is_ok_and(|rule| run.is_gone(&key.workload, rule, &key.path))
        };
        self.accepted.extract_if(.., is_gone).map(|(key, reason)| Entry::new(&key, &reason)).collect()
    }

    /// Accepts the new findings too, and returns the number of entries.
    pub fn write(mut self, path: &Path) -> anyhow::Result<usize> {
        self.accepted.extend(self.new.into_iter().map(|key| (key, None)));
        file::write(path, &self.accepted)?;
        Ok(self.accepted.len())
    }
}

/// `Pod of Deployment/web in shop: status.phase`, safe to print.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.workload.clone();
        if self.workload.split('/').next() != Some(&self.kind) {
            text = format!("{} of {text}", self.kind);
        }
        if !self.namespace.is_empty() {
            text = format!("{text} in {}", self.namespace);
        }
        f.write_str(&clipped(&format!("{text}: {}", self.path), TEXT_BYTES))
    }
}
