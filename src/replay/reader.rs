//! Sends each record of the input to what judges it, and puts the results back into the order of the input.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::decoded::{Decoded, Reviewed};
use super::recordings::Recordings;
use super::results::{Listener, Notice, Summary};
use super::saved::{Judged, SavedObjects};
use super::settings::{Goal, Settings};
use crate::files::version::Evidence;
use crate::files::{self, InputError, Item, Place};
use crate::mapping::Usage;
use crate::model::TypeMeta;
use crate::model::packed::Packed;
use crate::protocol::audit::{Event, Skip};
use crate::snapshot::Id;
use crate::text::display::{clipped, counted};

/// Beyond these, the note on skipped kinds is too long to read anyway.
const MAX_FOREIGN_KINDS: usize = 50;
/// Findings that wait only to keep the order of the input. Past this many, memory matters more.
const MAX_WAITING: usize = 10_000;

pub(super) struct Reader<'a> {
    settings: &'a Arc<Settings>,
    listener: &'a mut Listener<'a>,
    pub summary: Summary,
    pub recordings: Recordings<'a>,
    saved: SavedObjects,
    /// Findings that follow a saved object in the input. They wait for it, and it is judged last.
    waiting: Vec<(usize, Notice)>,
    /// The unconfirmed findings of each object's last review. Those of earlier ones have passed or been carried on.
    unconfirmed: HashMap<Id, (usize, Vec<Notice>)>,
    /// For a timeline, once audit events are held back: the objects that follow them, which show how the log ended.
    after_log: Option<Vec<(Packed, Place)>>,
    has_attempts: bool,
    /// The position of the present record in the input.
    order: usize,
    foreign_kinds: BTreeSet<String>,
    mapping_usage: Usage,
}

impl<'a> Reader<'a> {
    pub fn new(settings: &'a Arc<Settings>, listener: &'a mut Listener<'a>) -> Self {
        Self {
            settings,
            listener,
            summary: Summary::default(),
            recordings: Recordings::new(settings),
            saved: SavedObjects::new(SystemTime::now().into()),
            waiting: Vec::new(),
            unconfirmed: HashMap::new(),
            after_log: None,
            has_attempts: false,
            order: 0,
            foreign_kinds: BTreeSet::new(),
            mapping_usage: Usage::default(),
        }
    }

    /// Reads the whole input. Fails when the listener does.
    pub fn read(&mut self, paths: Vec<PathBuf>, kind: Option<TypeMeta>) -> io::Result<()> {
        let settings = self.settings.clone();
        for item in files::read(paths, kind, move |kind, record| Decoded::of(kind, record, &settings)) {
            match item {
                Item::Record(decoded) => self.take(decoded)?,
                Item::Audited(event, place) => self.take_audit_event(event, place)?,
                Item::Holding => self.after_log = Some(self.after_log.take().unwrap_or_default()),
                Item::Error(error) => (self.listener)(Notice::Error(error))?,
                Item::Note(note) => (self.listener)(Notice::Note(note))?,
                Item::File => self.saved.begin_file(false),
                Item::Dump => self.saved.begin_file(true),
                Item::Version(version) => self.saved.note_version(Some(Evidence::ApiServer(version))),
                // A timeline is printed only at the end, so a pause is no reason to give up the order of events.
                Item::Idle if self.settings.goal == Goal::Timelines => {}
                Item::Idle => {
                    self.recordings.catch_up(&mut self.summary);
                    self.pass_on()?;
                    (self.listener)(Notice::Idle)?;
                }
            }
        }
        self.finish()
    }

    fn tell(&mut self, notice: Notice) -> io::Result<()> {
        if matches!(notice, Notice::Finding(_)) && self.saved.is_waiting() && self.waiting.len() < MAX_WAITING {
            self.waiting.push((self.order, notice));
            return Ok(());
        }
        (self.listener)(notice)
    }

    fn pass_on(&mut self) -> io::Result<()> {
        std::mem::take(&mut self.recordings.notices).into_iter().try_for_each(|notice| self.tell(notice))
    }

    fn take_audit_event(&mut self, event: Event, place: Place) -> io::Result<()> {
        self.order += 1;
        self.saved.note_time(event.time);
        self.recordings.audit_event(event, place, &mut self.summary);
        self.pass_on()
    }

    fn take(&mut self, decoded: Decoded) -> io::Result<()> {
        if let Some(after_log) = &mut self.after_log
            && let Decoded::Seen(object, place) = decoded
        {
            after_log.push((Packed::of(&object), place));
            return Ok(());
        }
        self.recordings.release(true, &mut self.summary);
        self.pass_on()?;
        self.order += 1;
        match decoded {
            Decoded::Reviewed(reviewed) => self.take_review(reviewed)?,
            Decoded::Watched(event, object, place, time) => {
                self.recordings.watch_event(event, *object, place, time, &mut self.summary)
            }
            Decoded::Seen(object, place) => self.recordings.seen(*object, place, &mut self.summary),
            Decoded::Attempted(versions) => {
                self.has_attempts = true;
                versions.into_iter().for_each(|version| self.recordings.attempted(version));
            }
            Decoded::Saved(mut saved) => {
                if self.foreign_kinds.len() < MAX_FOREIGN_KINDS {
                    self.foreign_kinds.extend(saved.foreign_kind.take());
                }
                self.mapping_usage.add(std::mem::take(&mut saved.mapping_usage));
                if let Some(object) = saved.object.as_ref().filter(|_| !self.settings.groups.is_empty()) {
                    self.recordings.kinds.note(object.unpack().header());
                }
                match saved.event.take() {
                    Some(event) => (self.listener)(Notice::Event(Box::new(event)))?,
                    None => self.summary.without_status += usize::from(saved.object.is_none()),
                }
                self.summary.skipped += usize::from(!self.saved.add(*saved, self.order));
            }
        }
        self.pass_on()
    }

    fn take_review(&mut self, reviewed: Reviewed) -> io::Result<()> {
        let Reviewed { notices, judged, header, is_unreadable, newest, mapping_usage } = reviewed;
        header.iter().for_each(|header| self.recordings.kinds.note(header));
        self.mapping_usage.add(mapping_usage);
        self.summary.checked += usize::from(judged.is_some());
        self.summary.skipped += usize::from(judged.is_none() && !is_unreadable);
        self.saved.note_time(newest);
        let (unconfirmed, others): (Vec<_>, Vec<_>) = notices.into_iter().partition(Notice::is_unconfirmed);
        match judged {
            Some(id) if unconfirmed.is_empty() => drop(self.unconfirmed.remove(&id)),
            Some(id) => drop(self.unconfirmed.insert(id, (self.order, unconfirmed))),
            None => {}
        }
        others.into_iter().try_for_each(|notice| self.tell(notice))
    }

    fn finish(&mut self) -> io::Result<()> {
        self.recordings.release(true, &mut self.summary);
        for (object, place) in self.after_log.take().unwrap_or_default() {
            self.recordings.seen(object.unpack(), place, &mut self.summary);
        }
        let left = self.recordings.conclude(self.settings.now);
        self.pass_on()?;

        let mut waiting = std::mem::take(&mut self.waiting).into_iter().peekable();
        self.saved.judge(self.settings, &mut |Judged { order, is_checked, notices }| {
            self.summary.count(is_checked);
            let earlier = std::iter::from_fn(|| waiting.next_if(|(at, _)| *at < order).map(|(_, notice)| notice));
            earlier.chain(notices).try_for_each(&mut *self.listener)
        })?;
        waiting.try_for_each(|(_, notice)| (self.listener)(notice))?;

        let mut of_reviews = Vec::from_iter(std::mem::take(&mut self.unconfirmed).into_values());
        of_reviews.sort_by_key(|(order, _)| *order);
        of_reviews.into_iter().flat_map(|(_, notices)| notices).try_for_each(&mut *self.listener)?;
        for id in left {
            self.recordings.final_notices(id).into_iter().try_for_each(&mut *self.listener)?;
        }
        for group in self.settings.groups.iter().filter(|group| !self.recordings.kinds.has_status_in(group)) {
            let message = format!("the input holds no status in the API group {group:?}");
            (self.listener)(Notice::Error(InputError::at(None, &message)))?;
        }
        let notes = if self.settings.goal == Goal::Timelines { self.timeline_notes() } else { self.closing_notes() };
        notes.into_iter().map(Notice::Note).try_for_each(&mut *self.listener)
    }

    /// What a timeline lacks, or may have wrong.
    fn timeline_notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.recordings.restart_note());
        if self.has_attempts {
            notes.push(
                "reviews are attempts: some may have been refused, and their times are the objects' own".to_owned(),
            );
        }
        if let Some(&count) = self.summary.skipped_events.get(Skip::Level.as_str()) {
            let writes = counted(count, "status write");
            notes.push(format!("cannot show {writes} logged without a responseObject; {}", Skip::LEVEL_ADVICE));
        }
        notes
    }

    /// What could not be judged.
    fn closing_notes(&mut self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(&count) = self.summary.skipped_events.get(Skip::Level.as_str()) {
            let resources = Vec::from_iter(
                self.recordings.unseen.iter().map(|(resource, count)| format!("{count} to {}", clipped(resource, 64))),
            );
            notes.push(format!(
                "skipped {} logged without a responseObject; {}. Neither those ({}) nor the owners' counts of their objects could be judged",
                counted(count, "status write"),
                Skip::LEVEL_ADVICE,
                resources.join(", "),
            ));
        }
        if self.recordings.unreported > 0 {
            notes.push(format!(
                "the log holds no status for {}, so no owner was judged by that; if it holds every write, pass --complete",
                counted(self.recordings.unreported, "new workload"),
            ));
        }
        notes.extend(self.recordings.kinds.remark(|group| self.settings.includes(group)));
        notes.extend(self.recordings.restart_note());
        if !self.foreign_kinds.is_empty() {
            let kinds = Vec::from_iter(self.foreign_kinds.iter().map(String::as_str)).join(", ");
            notes.push(format!("skipped kinds that have no rules: {}", clipped(&kinds, 512)));
        }
        self.mapping_usage.add(std::mem::take(&mut self.recordings.mapping_usage));
        notes.extend(self.mapping_usage.take_warnings(1));
        notes
    }
}
