//! What one run of `scan` or `replay` saw beside its findings: what was silenced, and what is no longer there.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;

use crate::lint::finding::{Silenced, SilencerKind, Trace, Workload};
use crate::lint::linter::TraceOptions;
use crate::lint::rule::{Check, Rule};
use crate::model::kind::NAMED;
use crate::snapshot::{Id, Snapshot};
use crate::text::diff::hash;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct SilencedCounts {
    pub exemption: usize,
    pub annotation: usize,
    pub baseline: usize,
}

impl SilencedCounts {
    pub fn total(&self) -> usize {
        self.exemption + self.annotation + self.baseline
    }

    pub fn is_zero(&self) -> bool {
        self.total() == 0
    }
}

/// Where a scan has looked for every object.
#[derive(Clone, Copy)]
pub(crate) enum Extent<'a> {
    /// Nowhere, since it chose by type, name or label.
    Selection,
    Namespace(&'a str),
    Cluster,
}

/// What is known of a workload that the baseline names.
#[derive(Default)]
struct Evidence {
    /// The rules that had what they need to judge one of its objects.
    judged_by: HashSet<&'static str>,
    /// Each rule and field that was hit.
    hits: HashSet<(&'static str, String)>,
    /// Whether one of its objects was passed over, and may still have its findings.
    has_unjudged_objects: bool,
    /// Whether every place that its objects could be in was searched, and there are none.
    is_deleted: bool,
}

/// The sum of the traces of one run.
pub(crate) struct RunSummary {
    pub silenced_counts: SilencedCounts,
    /// A warning for each exemption that had expired when some object was judged.
    pub expired: BTreeSet<String>,
    lists_silenced: bool,
    /// By a hash of the object, rule and field, since a recording judges an object many times.
    silenced: HashMap<u64, Option<Box<Silenced>>>,
    uses_baseline: bool,
    workloads: HashMap<Workload, Evidence>,
}

impl RunSummary {
    /// Silenced findings are counted, and with `lists_silenced` kept too. `baseline` is the workloads that the baseline
    /// names, or `None` if none is read or written.
    pub fn new(lists_silenced: bool, baseline: Option<HashSet<Workload>>) -> Self {
        Self {
            silenced_counts: SilencedCounts::default(),
            expired: BTreeSet::new(),
            lists_silenced,
            silenced: HashMap::new(),
            uses_baseline: baseline.is_some(),
            workloads: baseline.into_iter().flatten().map(|workload| (workload, Evidence::default())).collect(),
        }
    }

    /// What it needs of the run's linter.
    pub fn trace_options(&self) -> TraceOptions {
        TraceOptions { silenced: true, checks: self.uses_baseline }
    }

    pub fn add(&mut self, trace: Trace) {
        self.expired.extend(trace.expired);
        trace.silenced.into_iter().for_each(|silenced| self.add_silenced(silenced));
        if let Some(checks) = trace.checks
            && let Some(evidence) = self.workloads.get_mut(&checks.workload)
        {
            evidence.judged_by.extend(checks.rules);
            evidence.hits.extend(checks.hits);
        }
    }

    pub fn add_silenced(&mut self, silenced: Silenced) {
        let finding = &silenced.finding;
        let key = hash((Id::of_subject(&finding.object), finding.identity()));
        let kept = self.silenced.entry(key).or_insert_with(|| {
            match silenced.silenced_by.kind {
                SilencerKind::Exemption => self.silenced_counts.exemption += 1,
                SilencerKind::Annotation => self.silenced_counts.annotation += 1,
                SilencerKind::Baseline => self.silenced_counts.baseline += 1,
            }
            None
        });
        // The order of the files must not decide which is kept.
        if self.lists_silenced && kept.as_ref().is_none_or(|kept| finding.message < kept.finding.message) {
            *kept = Some(Box::new(silenced));
        }
    }

    /// Notes which workloads of the baseline are partly outside what a scan has `chosen`, and which no longer exist.
    pub fn note_extent(&mut self, snapshot: &Snapshot, chosen: &[Id], extent: Extent<'_>) {
        if self.workloads.is_empty() {
            return;
        }
        let chosen: HashSet<_> = chosen.iter().collect();
        let mut present = HashSet::new();
        for object in snapshot.objects() {
            let workload = Workload::of(&object, Some(snapshot));
            if let Some(evidence) = self.workloads.get_mut(&workload) {
                evidence.has_unjudged_objects |= !chosen.contains(&Id::of(object.header()));
            }
            present.insert(workload);
        }
        let present_kinds: HashSet<_> = present.iter().map(|workload| &workload.kind).collect();
        for (workload, evidence) in &mut self.workloads {
            let was_searched = match extent {
                Extent::Selection => false,
                Extent::Namespace(name) => name == workload.namespace,
                Extent::Cluster => true,
            };
            let built_in = NAMED.iter().find(|named| named.kind.name() == workload.kind);
            // A custom kind of which there is no object at all may have been forbidden.
            let was_listed = present_kinds.contains(&workload.kind)
                || built_in
                    .is_some_and(|named| snapshot.coverage.covers(named.kind.group_kind(), Some(&workload.namespace)));
            evidence.is_deleted = was_searched && was_listed && !present.contains(workload);
        }
    }

    /// Whether the run would have come upon this finding if it were still there.
    pub fn is_gone(&self, workload: &Workload, rule: &'static Rule, field: &str) -> bool {
        let Some(evidence) = self.workloads.get(workload) else { return false };
        if evidence.is_deleted {
            // A fault in a write shows only in traffic, whether or not the objects are still there.
            return !matches!(rule.check, Check::Step(_) | Check::History(_));
        }
        let is_hit = evidence.hits.contains(&(rule.id, field.to_owned()));
        evidence.judged_by.contains(rule.id) && !evidence.has_unjudged_objects && !is_hit
    }

    /// The silenced findings, by object and rule. `None` if they were only counted.
    pub fn take_silenced(&mut self) -> Option<Vec<Silenced>> {
        let mut all: Vec<_> = self.silenced.drain().filter_map(|(_, kept)| kept.map(|kept| *kept)).collect();
        all.sort_by_cached_key(|Silenced { finding, .. }| {
            (finding.object.to_string(), finding.object.uid.clone(), finding.rule, finding.path.clone())
        });
        self.lists_silenced.then_some(all)
    }
}
