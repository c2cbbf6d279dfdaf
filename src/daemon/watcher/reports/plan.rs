//! Which reports to create, update and delete, so that they tell the open findings.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::report::{Installation, Report, Scope, result_id};
use super::stored::Stored;
use crate::daemon::watcher::state::Watcher;
use crate::lint::finding::{Class, Finding, Subject};
use crate::lint::linter::Input;
use crate::model::header::group_of;
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::Relation;
use crate::model::object::Object;
use crate::monitor::repeats::Fault;
use crate::monitor::{Monitor, repeats};
use crate::snapshot::Id;

pub(super) const MAX_REPORTS: usize = 2000;
/// So that one namespace cannot crowd out the others. It also limits the ClusterReports.
pub(super) const MAX_IN_NAMESPACE: usize = 500;
/// A finding's message may change with every write to its object.
const UPDATE_PAUSE: Duration = Duration::from_secs(10);
/// How long the monitor may take to get round to an object.
const JUDGING_DELAY: Duration = Duration::from_secs(30);
/// How many objects under a workload are judged to see whether its report may still be true.
const MAX_JUDGED_BELOW: usize = 50;

/// The most urgent first: a report that is no longer true, then one that is missing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    Delete,
    Update,
    Create(Class),
}

/// One write to the report about the object with this uid.
pub(super) struct Step {
    pub action: Action,
    pub namespace: Option<String>,
    pub uid: String,
}

#[derive(Default)]
pub(super) struct Plan {
    pub steps: Vec<Step>,
    /// Objects with findings for whose reports there is no room.
    pub omitted: usize,
}

/// The open findings that are told of each object, by its uid, contradictions first. Those in audit mode are left out.
pub(super) type Open<'a> = HashMap<String, Vec<Cow<'a, Finding>>>;

pub(super) fn open_findings(monitor: &Monitor) -> Open<'_> {
    let open =
        monitor.reportable().flat_map(|open| &open.findings).map(Arc::as_ref).filter(|finding| finding.is_for_people());
    let mut by_uid = Open::new();
    for finding in repeats::merged(open).iter().map(Fault::told) {
        if let Some(uid) = finding.object.uid.clone() {
            by_uid.entry(uid).or_default().push(finding);
        }
    }
    for findings in by_uid.values_mut() {
        findings.sort_by(|a, b| (a.class, a.identity()).cmp(&(b.class, b.identity())));
    }
    by_uid
}

pub(super) struct Planner<'a> {
    pub watcher: &'a Watcher,
    pub installation: &'a Installation,
    pub open: &'a Open<'a>,
}

impl Planner<'_> {
    /// For Reports, or else for ClusterReports. `stored` is all of that kind, by the object's uid.
    pub fn plan(&self, stored: &mut HashMap<String, Stored>, is_namespaced: bool) -> Plan {
        let mut plan = Plan::default();
        for (uid, report) in stored.iter_mut() {
            if let Some(action) = self.revise(report) {
                plan.steps.push(Step { action, namespace: report.scope.namespace.clone(), uid: uid.clone() });
            }
        }

        let mut missing = Vec::new();
        for (uid, findings) in self.open {
            let Finding { object, class, .. } = &*findings[0];
            if object.namespace.is_some() == is_namespaced && !stored.contains_key(uid) {
                missing.push((*class, uid, &object.namespace));
            }
        }
        missing.sort_unstable();
        let mut room = Room::default();
        for report in stored.values() {
            room.take(&report.scope.namespace);
        }
        for (class, uid, namespace) in missing {
            if room.is_left(namespace) {
                room.take(namespace);
                let action = Action::Create(class);
                plan.steps.push(Step { action, namespace: namespace.clone(), uid: uid.to_owned() });
            } else {
                plan.omitted += 1;
            }
        }
        plan
    }

    pub fn report(&self, uid: &str) -> Option<Report> {
        let findings = Vec::from_iter(self.open.get(uid)?.iter().map(|finding| &**finding));
        Some(Report::new(self.installation, &findings.first()?.object, &findings, self.watcher.now()))
    }

    fn revise(&self, stored: &mut Stored) -> Option<Action> {
        if !self.is_in_sight(&stored.scope) {
            stored.doubted = None;
            return None;
        }
        let wanted = self.report(&stored.scope.uid);
        let open_ids: Vec<_> = wanted.iter().flat_map(|report| &report.results).map(|result| result.id()).collect();
        let has_news = open_ids.iter().any(|id| !stored.results.contains_key(*id));
        if has_news || open_ids.len() == stored.results.len() {
            stored.doubted = None;
        } else {
            let doubted_for = stored.doubted.get_or_insert_with(Instant::now).elapsed();
            if self.may_return(stored, &open_ids, doubted_for) {
                return None;
            }
        }
        let Some(wanted) = &wanted else { return Some(Action::Delete) };
        let has_rested = stored.written.is_none_or(|written| written.elapsed() >= UPDATE_PAUSE);
        (wanted.digest() != stored.digest && has_rested).then_some(Action::Update)
    }

    /// The lack of a finding says nothing about a kind that is cut off, forbidden or not watched.
    fn is_in_sight(&self, scope: &Scope) -> bool {
        self.watcher.is_synced(GroupKind { group: group_of(&scope.api_version), kind: &scope.kind })
    }

    /// Whether a result that is not open still holds for its object, and may soon be confirmed. After a restart, no
    /// object has been judged yet, and what had been confirmed by watching is pending again.
    fn may_return(&self, stored: &Stored, open_ids: &[&str], doubted_for: Duration) -> bool {
        let monitor = self.watcher.cache.monitor.borrow();
        let Some(object) = monitor.snapshot().get(id_of(&stored.scope)) else { return false };
        if object.is_unknown() {
            return true;
        }
        let (snapshot, linter) = (monitor.snapshot(), self.watcher.linter.load());
        let judge = |object: &Object| {
            let judged = linter.judge(Input::stored(object, Some(self.watcher.now())).among(snapshot));
            judged.findings.into_iter().chain(judged.unconfirmed)
        };
        // What is open for a pod and missing from its report has moved to the report of its workload.
        let has_moved = object.known_kind() == Some(Kind::Pod) && monitor.has_open_findings(id_of(&stored.scope));
        let mut findings = Vec::from_iter(judge(&object).filter(|finding| !has_moved || finding.grace.is_some()));
        let top = [id_of(&stored.scope)];
        let below = snapshot.descendants(&top, Relation::CONTROLLER).take(MAX_JUDGED_BELOW);
        for pod in below.filter(|id| !monitor.has_open_findings(*id)).filter_map(|id| snapshot.get(id)) {
            findings.extend(judge(&pod).map(|finding| Finding { object: Subject::of(&object), ..finding }));
        }
        findings.iter().any(|finding| {
            let id = result_id(finding);
            let grace = Duration::from_secs(finding.grace.map_or(0, |grace| grace.period_seconds));
            let is_lacking = stored.results.contains_key(&id) && !open_ids.contains(&id.as_str());
            is_lacking && finding.is_for_people() && doubted_for < grace.saturating_add(JUDGING_DELAY)
        })
    }
}

fn id_of(scope: &Scope) -> Id {
    let Scope { api_version, kind, namespace, name, uid } = scope.clone();
    Id::of_subject(&Subject { api_version, kind, namespace, name, uid: Some(uid), mirror_uid: None })
}

#[derive(Default)]
struct Room<'a> {
    total: usize,
    by_namespace: HashMap<&'a Option<String>, usize>,
}

impl<'a> Room<'a> {
    fn is_left(&self, namespace: &Option<String>) -> bool {
        self.total < MAX_REPORTS && self.by_namespace.get(namespace).is_none_or(|count| *count < MAX_IN_NAMESPACE)
    }

    fn take(&mut self, namespace: &'a Option<String>) {
        self.total += 1;
        *self.by_namespace.entry(namespace).or_default() += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_namespace_leaves_room_for_others_until_the_cluster_is_full() {
        let namespaces: Vec<_> = (0..10).map(|index| Some(format!("team-{index}"))).collect();
        let (mut room, mut taken) = (Room::default(), [0; 10]);
        for (namespace, taken) in namespaces.iter().zip(&mut taken) {
            while room.is_left(namespace) {
                room.take(namespace);
                *taken += 1;
            }
        }
        assert_eq!(taken, [500, 500, 500, 500, 0, 0, 0, 0, 0, 0]);
    }
}
