//! Feeds files to the monitor, for `replay` and `get -f`.

mod decoded;
mod moments;
mod recordings;
mod settings;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use self::decoded::{Decoded, Reviewed};
use self::moments::Moments;
pub(super) use self::recordings::Recordings;
pub(super) use self::settings::{Goal, Settings};
use crate::files::version::Evidence;
use crate::files::{self, Item, Place};
use crate::model::TypeMeta;
use crate::output::results::{Listener, Notice, Summary};
use crate::protocol::audit::{Event, Skip};
use crate::snapshot::Id;
use crate::text::display::{clipped, counted};

/// Beyond these, the note on skipped kinds is too long to read anyway.
const MAX_FOREIGN_KINDS: usize = 50;
/// Findings that wait only to keep the order of the input. Past this many, memory matters more.
const MAX_WAITING: usize = 10_000;

struct Input<'a> {
    settings: &'a Settings,
    listener: &'a mut Listener<'a>,
    summary: Summary,
    recordings: Recordings<'a>,
    moments: Moments,
    /// What follows a saved object waits for it, which is judged last.
    waiting: Vec<(usize, Notice)>,
    /// The unconfirmed findings of each object's last review. Those of earlier ones have passed or been carried on.
    unconfirmed: HashMap<Id, (usize, Vec<Notice>)>,
    order: usize,
    foreign_kinds: BTreeSet<String>,
}

/// Tells `listener` what there is to tell, in input order and as early as that allows. Fails when `listener` does.
pub(super) fn read(
    settings: Settings,
    paths: Vec<PathBuf>,
    kind: Option<TypeMeta>,
    listener: &mut Listener<'_>,
) -> io::Result<Summary> {
    let settings = Arc::new(settings);
    let mut input = Input {
        settings: &settings,
        listener: &mut |notice| listener(notice),
        summary: Summary::default(),
        recordings: Recordings::new(&settings),
        moments: Moments::new((settings.clock)()),
        waiting: Vec::new(),
        unconfirmed: HashMap::new(),
        order: 0,
        foreign_kinds: BTreeSet::new(),
    };
    let for_workers = settings.clone();
    for item in files::read(paths, kind, move |kind, record| Decoded::of(kind, record, &for_workers)) {
        match item {
            Item::Record(decoded) => input.take(decoded)?,
            Item::Audited(event, place) => input.take_audit_event(event, place)?,
            Item::Holding => {}
            Item::Error(error) => (input.listener)(Notice::Error(error))?,
            Item::Note(note) => (input.listener)(Notice::Note(note))?,
            Item::File => input.moments.begin_file(false),
            Item::Dump => input.moments.begin_file(true),
            Item::Version(version) => input.moments.note_version(Some(Evidence::ApiServer(version))),
            Item::Idle => {
                input.recordings.catch_up(&mut input.summary);
                input.pass_on()?;
                (input.listener)(Notice::Idle)?;
            }
        }
    }
    input.finish()
}

impl Input<'_> {
    fn tell(&mut self, notice: Notice) -> io::Result<()> {
        if matches!(notice, Notice::Finding(_)) && self.moments.is_waiting() && self.waiting.len() < MAX_WAITING {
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
        self.moments.note_time(event.time);
        self.recordings.audit_event(event, place, &mut self.summary);
        self.pass_on()
    }

    fn take(&mut self, decoded: Decoded) -> io::Result<()> {
        self.recordings.release(true, &mut self.summary);
        self.pass_on()?;
        self.order += 1;
        match decoded {
            Decoded::Reviewed(reviewed) => self.take_review(reviewed)?,
            Decoded::Watched { event, object, place, time } => {
                self.recordings.watch_event(event, *object, place, time, &mut self.summary)
            }
            Decoded::Saved(mut saved) => {
                if self.foreign_kinds.len() < MAX_FOREIGN_KINDS {
                    self.foreign_kinds.extend(saved.foreign_kind.take());
                }
                self.summary.without_status += usize::from(saved.object.is_none());
                self.summary.skipped += usize::from(!self.moments.add(*saved, self.order));
            }
        }
        self.pass_on()
    }

    fn take_review(&mut self, Reviewed { notices, judged, is_unreadable, newest }: Reviewed) -> io::Result<()> {
        self.summary.checked += usize::from(judged.is_some());
        self.summary.skipped += usize::from(judged.is_none() && !is_unreadable);
        self.moments.note_time(newest);
        let (unconfirmed, others): (Vec<_>, Vec<_>) = notices.into_iter().partition(Notice::is_unconfirmed);
        match judged {
            Some(id) if unconfirmed.is_empty() => drop(self.unconfirmed.remove(&id)),
            Some(id) => drop(self.unconfirmed.insert(id, (self.order, unconfirmed))),
            None => {}
        }
        others.into_iter().try_for_each(|notice| self.tell(notice))
    }

    fn finish(mut self) -> io::Result<Summary> {
        self.recordings.release(true, &mut self.summary);
        let left = self.recordings.conclude(self.settings.now);
        self.pass_on()?;

        let mut waiting = std::mem::take(&mut self.waiting).into_iter().peekable();
        self.moments.judge(self.settings, &mut |order, notices| {
            *(if notices.is_some() { &mut self.summary.checked } else { &mut self.summary.skipped }) += 1;
            let earlier = std::iter::from_fn(|| waiting.next_if(|(at, _)| *at < order).map(|(_, notice)| notice));
            earlier.chain(notices.into_iter().flatten()).try_for_each(&mut *self.listener)
        })?;
        waiting.try_for_each(|(_, notice)| (self.listener)(notice))?;

        let mut of_reviews = Vec::from_iter(std::mem::take(&mut self.unconfirmed).into_values());
        of_reviews.sort_by_key(|(order, _)| *order);
        of_reviews.into_iter().flat_map(|(_, notices)| notices).try_for_each(&mut *self.listener)?;
        for id in left {
            self.recordings.last_word(id).into_iter().try_for_each(&mut *self.listener)?;
        }
        self.closing_notes().into_iter().map(Notice::Note).try_for_each(&mut *self.listener)?;
        Ok(self.summary)
    }

    /// What could not be judged.
    fn closing_notes(&self) -> Vec<String> {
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
        notes.extend(self.recordings.restart_note());
        if !self.foreign_kinds.is_empty() {
            let kinds = Vec::from_iter(self.foreign_kinds.iter().map(String::as_str)).join(", ");
            notes.push(format!("skipped kinds that have no rules: {}", clipped(&kinds, 512)));
        }
        notes.extend(self.settings.linter.config.mappings.take_unmatched(1));
        notes
    }
}
