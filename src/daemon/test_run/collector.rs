//! Everything that a run has shown, whether or not it lasted to the end.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::coverage::Coverage;
use super::scope::Scope;
use crate::cluster::resource::Resource;
use crate::daemon::watcher::observer::{Observer, Round};
use crate::lint::finding::{Finding, Subject};
use crate::lint::render;
use crate::model::header::group_of;
use crate::model::time::Time;
use crate::monitor::tested_kinds::TestedKinds;
use crate::monitor::timeline::Timelines;
use crate::monitor::{Change, EventKind, FindingKey, Monitor, Observation, SourceId};
use crate::output::test_run::{Message, Outcome, RecordedFinding, Summary};
use crate::snapshot::Id;

/// The first may have been under way when the tests ended.
const QUIET_ROUNDS: usize = 2;

pub(super) struct Collector {
    scope: Scope,
    timelines: Timelines,
    coverage: Coverage,
    recorded: BTreeMap<FindingKey, RecordedFinding>,
    pending: BTreeMap<FindingKey, Finding>,
    failed_rules: BTreeSet<&'static str>,
    /// Each object, and whether it is under test.
    objects: BTreeMap<Id, bool>,
    unreadable: BTreeSet<String>,
    status_writes: BTreeMap<String, usize>,
    /// Kinds with objects that turned up in a list during the run, and not write by write.
    joined_late: BTreeSet<String>,
    kinds: TestedKinds,
    has_begun: bool,
    has_nodes: bool,
    /// Since something last changed.
    quiet_rounds: usize,
    wants_relist: bool,
}

impl Observer for Collector {
    fn observe(&mut self, monitor: &mut Monitor, source: SourceId, observation: Observation) {
        let (object, event_kind) = (&observation.object, observation.event_kind);
        let (id, subject) = (Id::of(object.header()), Subject::of(object));
        let is_under_test = object.known_kind().is_some() && self.scope.includes(&subject);
        let is_new = self.objects.insert(id, is_under_test).is_none();
        let came_with_status = is_new && object.header().last_status_manager(None).is_some();
        self.has_nodes |= object.is_node();
        self.kinds.note(object.header());
        if object.is_unknown() && self.scope.includes(&subject) {
            self.unreadable.insert(subject.to_string());
        }

        let has_changed = self.timelines.observe(monitor, source, observation);
        if !is_under_test || !self.has_begun {
            return;
        }
        if has_changed || is_new || event_kind != EventKind::Listed {
            self.quiet_rounds = 0;
        }
        if has_changed || came_with_status {
            *self.status_writes.entry(group_of(&subject.api_version).to_owned()).or_default() += 1;
        }
        if (came_with_status || has_changed) && event_kind == EventKind::Listed {
            self.joined_late.insert(subject.kind);
        }
    }

    fn end_round(&mut self, round: &Round<'_>) {
        self.coverage.update(&round.kinds, round.is_discovering, &self.scope, Instant::now());
        self.timelines.note_missing(round.monitor, round.now);
        self.timelines.note_changes(round.monitor, round.changes, Some(round.now));
        for change in round.changes {
            self.note(change, round.now);
        }
        self.quiet_rounds += 1;
    }

    fn take_relist_request(&mut self) -> bool {
        std::mem::take(&mut self.wants_relist)
    }

    fn needs(&self, resource: &Resource) -> bool {
        self.scope.needs(resource)
    }
}

impl Collector {
    pub fn new(scope: Scope) -> Self {
        let focus = scope.clone();
        Self {
            scope,
            timelines: Timelines::focused_on(move |object| focus.includes(object)),
            coverage: Coverage::default(),
            recorded: BTreeMap::new(),
            pending: BTreeMap::new(),
            failed_rules: BTreeSet::new(),
            objects: BTreeMap::new(),
            unreadable: BTreeSet::new(),
            status_writes: BTreeMap::new(),
            joined_late: BTreeSet::new(),
            kinds: TestedKinds::default(),
            has_begun: false,
            has_nodes: false,
            quiet_rounds: 0,
            wants_relist: false,
        }
    }

    fn note(&mut self, change: &Change, now: Time) {
        match change {
            Change::Pending(finding) if self.scope.includes(&finding.object) => {
                self.pending.insert(FindingKey::of(finding), Finding::clone(finding));
            }
            Change::Confirmed(finding) | Change::Step(finding) if self.scope.includes(&finding.object) => {
                self.pending.remove(&FindingKey::of(finding));
                let first = || RecordedFinding {
                    finding: Finding::clone(finding),
                    confirmed: now,
                    resolved: None,
                    timeline: None,
                };
                self.recorded.entry(FindingKey::of(finding)).or_insert_with(first).resolved = None;
            }
            // What is mended within its grace is no finding. What is deleted within it stays in doubt.
            Change::Withdrawn(key) => drop(self.pending.remove(key)),
            Change::Resolved(finding) => {
                if let Some(recorded) = self.recorded.get_mut(&FindingKey::of(finding)) {
                    recorded.resolved = Some(now);
                }
            }
            Change::RulePanicked(rule) => drop(self.failed_rules.insert(rule)),
            _ => {}
        }
    }

    pub fn is_settled(&self) -> bool {
        self.coverage.is_settled()
    }

    /// Returns whether everything that is needed is in sight.
    pub fn begin(&mut self) -> bool {
        self.coverage.restart();
        self.has_begun = self.coverage.errors(Instant::now()).is_empty();
        self.has_begun
    }

    pub fn expect_more(&mut self, relists: bool) {
        self.wants_relist = relists;
        self.quiet_rounds = 0;
    }

    pub fn has_caught_up(&self) -> bool {
        self.quiet_rounds >= QUIET_ROUNDS && self.is_settled()
    }

    pub fn close(&mut self, failures: Vec<anyhow::Error>) -> Outcome {
        self.coverage.conclude();
        let mut findings: Vec<RecordedFinding> = self.recorded.values().cloned().collect();
        findings.sort_by_cached_key(|recorded| {
            (recorded.finding.class, recorded.confirmed, recorded.finding.object.to_string())
        });
        for recorded in &mut findings {
            recorded.timeline = self.timelines.of(Id::of_subject(&recorded.finding.object));
        }
        self.pending.retain(|key, _| !self.recorded.contains_key(key));
        let mut unconfirmed: Vec<Finding> = self.pending.values().cloned().collect();
        unconfirmed.sort_by_cached_key(|finding| finding.object.to_string());

        let checked = self.objects.values().filter(|is_under_test| **is_under_test).count();
        let summary =
            Summary { checked, skipped: self.objects.len() - checked, status_writes: self.status_writes.clone() };
        let errors = self.errors().into_iter().chain(failures.iter().map(|failure| format!("{failure:#}")));
        Outcome {
            findings,
            unconfirmed,
            summary,
            errors: errors.map(|message| Message { message }).collect(),
            warnings: self.warnings().into_iter().map(|message| Message { message }).collect(),
        }
    }

    fn errors(&self) -> Vec<String> {
        let mut errors = self.coverage.errors(Instant::now());
        errors.extend(self.unreadable.iter().map(|object| format!("could not read {object}, so it was not judged")));
        if !self.failed_rules.is_empty() {
            errors.push(render::rule_failure(&Vec::from_iter(self.failed_rules.iter().copied())));
        }
        if !self.has_begun {
            return errors;
        }
        const ADVICE: &str = "do the tests use this cluster and namespace?";
        for group in self.scope.groups.iter().filter(|group| !self.status_writes.contains_key(*group)) {
            errors.push(format!("no status in the API group {group:?} was written during the run; {ADVICE}"));
        }
        if self.scope.groups.is_empty() && self.status_writes.is_empty() {
            errors.push(format!("no status was written during the run; {ADVICE}"));
        }
        errors
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = self.coverage.warnings();
        warnings.extend(self.kinds.remark(|group| self.status_writes.contains_key(group)));
        for kind in &self.joined_late {
            warnings.push(format!("some status writes of {kind} objects came while that kind was not watched"));
        }
        if !self.has_nodes && !self.scope.lacks_controllers && !self.recorded.is_empty() {
            warnings.push("no node was seen; if no pod can run in this cluster, pass --no-controllers".to_owned());
        }
        warnings
    }
}
