//! Audit events and watch events, judged as the watcher would have judged that traffic.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::results::{Notice, Origin, Summary};
use super::settings::{Goal, Settings};
use crate::files::records::Watched;
use crate::files::{Place, Source};
use crate::lint::finding::{Finding, Report};
use crate::mapping::Usage;
use crate::model::header::Certainty;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::monitor::listing::Item;
use crate::monitor::tested_kinds::TestedKinds;
use crate::monitor::timeline::Timelines;
use crate::monitor::{Change, EventKind, Recording};
use crate::protocol::admission::Version;
use crate::protocol::audit::{AuditLog, Event, ReorderBuffer};
use crate::snapshot::Id;

/// The last versions of about 200,000 pods.
const MAX_BYTES: usize = 256 << 20;
/// Events that go further back than this are of another recording.
const MAX_DISORDER: Duration = Duration::from_secs(10 * 60);
const MAX_UNSEEN_RESOURCES: usize = 20;

/// The place of an object's last version in the input, and the order in which the object first came up.
struct Location {
    place: Place,
    order: usize,
}

/// The recording that is being played. Audit events that go far back in time end it and begin another.
pub(super) struct Recordings<'a> {
    settings: &'a Settings,
    recording: Recording,
    buffer: ReorderBuffer<Place>,
    log: AuditLog,
    locations: HashMap<Id, Location>,
    seen: usize,
    /// Whether every watch event so far has been one of the first list.
    is_listing: bool,
    /// The kinds in the whole input, if groups were asked for.
    pub kinds: TestedKinds,
    /// Status writes that were logged without their result, by resource.
    pub unseen: BTreeMap<String, usize>,
    /// Owned workloads that were created, and of which no status followed.
    pub unreported: usize,
    /// Where the audit events first went back so far that a new recording began.
    first_restart: Option<Source>,
    pub notices: Vec<Notice>,
    /// Which paths of the mappings have matched in the recordings that have ended.
    pub mapping_usage: Usage,
}

fn new_recording(settings: &Settings) -> Recording {
    Recording::new(settings.linter.clone(), MAX_BYTES).with_recent_unpacked()
}

fn is_unreported_dependent(object: &Object) -> bool {
    let header = object.header();
    let is_owned_workload = header.has_controller() && header.group_kind().is_workload() && object.kind() != "Pod";
    is_owned_workload && header.observed.certainty == Certainty::Doubtful
}

impl<'a> Recordings<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            recording: new_recording(settings),
            buffer: ReorderBuffer::default(),
            log: AuditLog::new(settings.is_complete),
            locations: HashMap::default(),
            seen: 0,
            is_listing: true,
            kinds: TestedKinds::default(),
            unseen: BTreeMap::new(),
            unreported: 0,
            first_restart: None,
            notices: Vec::new(),
            mapping_usage: Usage::default(),
        }
    }

    pub fn keep_timelines(&mut self, timelines: Timelines) {
        self.recording.keep_timelines(timelines);
    }

    pub fn take_timelines(&mut self) -> Timelines {
        self.recording.take_timelines().unwrap_or_default()
    }

    fn holds(&self, object: &Object) -> bool {
        self.recording.monitor().snapshot().contains(Id::of(object.header()))
    }

    /// Plays an object that came without an event, as the next version of it.
    pub fn seen(&mut self, object: Object, place: Place, summary: &mut Summary) {
        let event = if self.holds(&object) { Watched::Modified } else { Watched::Added };
        let time = object.newest_timestamp();
        self.watch_event(event, object, place, time, summary);
    }

    /// Plays one side of a review as if it had been stored.
    pub fn attempted(&mut self, Version { object, event_kind, user }: Version) {
        if object.known_kind().is_none() {
            return;
        }
        self.advance(object.newest_timestamp());
        if event_kind == EventKind::Deleted {
            self.recording.delete(Id::of(object.header()), user.as_deref());
        } else {
            self.recording.observe(object, event_kind, user);
        }
        self.report_changes();
    }

    pub fn audit_event(&mut self, event: Event, place: Place, summary: &mut Summary) {
        if let Err(skip) = self.buffer.push(event, place) {
            summary.skip_event(skip);
        }
        self.release(false, summary);
    }

    /// Audit events are held for as long as there is room, or `all` are judged now.
    pub fn release(&mut self, all: bool, summary: &mut Summary) {
        while let Some(event) = self.buffer.release(|_| all) {
            let is_earlier =
                self.recording.clock().zip(event.time).is_some_and(|(clock, time)| clock.since(time) > MAX_DISORDER);
            if is_earlier {
                self.first_restart.get_or_insert_with(|| event.tag.source());
                self.end_recording(None);
            }
            self.advance(event.time.or(self.settings.now));
            let (place, applied) = self.log.apply(event, &mut self.recording, &self.settings.linter.config);
            match applied.skip {
                Some(skip) => summary.skip_event(skip),
                None => summary.checked += 1,
            }
            if let Some(resource) = applied
                .unseen_resource
                .filter(|resource| self.unseen.len() < MAX_UNSEEN_RESOURCES || self.unseen.contains_key(resource))
            {
                *self.unseen.entry(resource).or_default() += 1;
            }
            if let Some(id) = applied.object {
                self.locate(id, place);
            }
            self.report_changes();
        }
    }

    pub fn watch_event(
        &mut self,
        event: Watched,
        object: Object,
        place: Place,
        time: Option<Time>,
        summary: &mut Summary,
    ) {
        // Without any timestamp there is still an order.
        let time = time.or(self.recording.clock()).or(self.settings.now).or(Some(std::time::UNIX_EPOCH.into()));
        self.is_listing &= event == Watched::Added;
        if self.is_listing {
            self.recording.skip_to(time)
        } else {
            self.advance(time)
        }
        let id = Id::of(object.header());
        let has_status = object.known_kind().is_some() && object.header().has_status;
        let is_new = !self.holds(&object);
        let event_kind = if event == Watched::Added { EventKind::Listed } else { EventKind::Changed };
        let has_changed = self.recording.observe(object, event_kind, None);
        summary.count(has_status && (is_new || has_changed));
        self.locate(id, place);
        // Several events often share one second, and a fault in a first version would be gone by the next round.
        if is_new && !self.is_listing {
            self.recording.settle();
        }
        if event == Watched::Deleted {
            self.recording.delete(id, None);
        }
        self.report_changes();
    }

    /// A note for a log that went back in time, as logs do that were joined with `cat`.
    pub fn restart_note(&self) -> Option<String> {
        let source = self.first_restart.as_ref()?;
        Some(format!(
            "{source}: time goes back here, so what follows was judged as another recording; to merge the logs of \
             several API servers, give each as a file of its own"
        ))
    }

    /// Nothing is arriving just now, so what is held back should be shown.
    pub fn catch_up(&mut self, summary: &mut Summary) {
        self.release(true, summary);
        self.recording.settle();
        self.report_changes();
    }

    fn advance(&mut self, time: Option<Time>) {
        if std::mem::take(&mut self.is_listing) {
            self.recording.settle();
        }
        self.recording.advance(time);
        self.report_changes();
    }

    fn locate(&mut self, id: Id, place: Place) {
        let snapshot = self.recording.monitor().snapshot();
        if self.locations.len() > 2 * self.recording.monitor().objects() + 1000 {
            self.locations.retain(|id, _| snapshot.contains(*id));
        }
        if !self.settings.groups.is_empty()
            && let Some(object) = snapshot.get(id)
        {
            self.kinds.note(object.header());
        }
        self.seen += 1;
        let order = self.locations.get(&id).map_or(self.seen, |known| known.order);
        self.locations.insert(id, Location { place, order });
    }

    fn report_changes(&mut self) {
        for change in self.recording.take_changes() {
            match change {
                _ if matches!(self.settings.goal, Goal::States | Goal::Timelines) => {}
                Change::Confirmed(finding) | Change::Step(finding) => self.report(Arc::unwrap_or_clone(finding)),
                Change::RulePanicked(rule) => {
                    self.notices.extend(Notice::of(
                        Report { failed_rules: vec![rule], ..Report::default() },
                        Origin::Recording,
                        None,
                    ));
                }
                Change::Traced(trace) => self.notices.push(Notice::Trace(trace)),
                Change::Pending(_) | Change::Withdrawn(_) | Change::Resolved(_) => {}
            }
        }
    }

    fn report(&mut self, finding: Finding) {
        let place = self.locations.get(&Id::of_subject(&finding.object)).map(|location| &location.place);
        self.notices.push(Notice::finding(finding, Origin::Recording, place));
    }

    /// Judges every object as it was left, and starts afresh.
    fn end_recording(&mut self, until: Option<Time>) {
        for id in self.conclude(until) {
            let notices = self.final_notices(id);
            self.notices.extend(notices);
        }
        let timelines = self.recording.take_timelines();
        self.recording = new_recording(self.settings);
        if let Some(timelines) = timelines {
            self.recording.keep_timelines(timelines);
        }
        self.log = AuditLog::new(self.settings.is_complete);
        self.locations.clear();
    }

    /// Returns the objects that are left, in the order in which they came up, each for [`Recordings::final_notices`].
    pub fn conclude(&mut self, until: Option<Time>) -> Vec<Id> {
        self.recording.finish(until);
        self.report_changes();
        self.mapping_usage.add(self.recording.take_mapping_usage());
        self.unreported += self.recording.monitor().snapshot().objects().filter(is_unreported_dependent).count();
        let mut ids = Vec::from_iter(self.locations.keys().copied());
        ids.sort_unstable_by_key(|id| self.locations[id].order);
        ids
    }

    /// An object's last state, or what is still within its grace.
    pub fn final_notices(&mut self, id: Id) -> Vec<Notice> {
        if self.settings.goal == Goal::Timelines {
            return Vec::new();
        }
        if self.settings.goal == Goal::States {
            let snapshot = self.recording.monitor().snapshot();
            let now = self.recording.clock();
            let item = snapshot.get(id).map(|object| Item::among(&object, snapshot, &self.settings.linter, now));
            return item.into_iter().map(|item| Notice::Assessed(Box::new(item))).collect();
        }
        let place = self.locations.get(&id).map(|location| &location.place);
        let unconfirmed = self.recording.unconfirmed(id).into_iter();
        let mut notices: Vec<_> =
            unconfirmed.map(|finding| Notice::finding(finding, Origin::Recording, place)).collect();
        // That was one more judgement, as of the end, by when an exemption may have expired.
        for change in self.recording.take_changes() {
            if let Change::Traced(trace) = change {
                notices.push(Notice::Trace(trace));
            }
        }
        notices
    }
}
