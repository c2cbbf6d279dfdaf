//! Counts the files that were passed over, for one note at the end.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::text::display::{clipped, counted};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    NotData,
    Link,
    Outside,
    InnerArchive,
    AuditLog,
}

impl Reason {
    fn describe(self, count: usize) -> String {
        match self {
            Self::NotData => format!("{} that did not look like Kubernetes data", counted(count, "file")),
            Self::Link => format!("{} or the like", counted(count, "link")),
            Self::Outside => format!("{} with a path that leaves the archive", counted(count, "member")),
            Self::InnerArchive => format!("{} to be replayed separately", counted(count, "inner archive")),
            Self::AuditLog => format!("{} to be replayed separately", counted(count, "audit log")),
        }
    }
}

/// For each reason, how many files and the first of them.
#[derive(Clone, Default)]
pub(super) struct LeftOut(BTreeMap<Reason, (usize, PathBuf)>);

impl LeftOut {
    pub fn add(&mut self, reason: Reason, file: &Path) {
        self.0.entry(reason).or_insert_with(|| (0, file.to_owned())).0 += 1;
    }

    pub fn count(&self, reason: Reason) -> usize {
        self.0.get(&reason).map_or(0, |(count, _)| *count)
    }

    pub fn note(&self) -> Option<String> {
        let mut parts = Vec::new();
        for (reason, (count, first)) in &self.0 {
            parts.push(format!("{}, such as {}", reason.describe(*count), clipped(&first.to_string_lossy(), 1024)));
        }
        if parts.is_empty() { None } else { Some(format!("left out {}", parts.join("; "))) }
    }
}
