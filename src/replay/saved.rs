//! Saved objects. They are judged last, against each other and as of the newest timestamp among them.
//!
//! Two versions of one object cannot be of one moment. A file that holds another version of an object from an earlier
//! file starts a new moment, and the objects of a file that holds several versions itself are each judged alone. A dump
//! is one moment whatever it holds, and of an object that it has twice the newer version counts.
//!
//! Each moment is judged by the Kubernetes version that its files give, so a dump of another release starts one too.

use std::collections::{HashMap, HashSet};
use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::results::{Notice, Origin, is_checked};
use super::settings::{Goal, Settings};
use crate::files::Place;
use crate::files::records::Record;
use crate::files::version::Evidence;
use crate::lint::finding::Report;
use crate::lint::fragment;
use crate::lint::linter::Linter;
use crate::mapping::Usage;
use crate::model::clock::{Newest, Present};
use crate::model::event::Event;
use crate::model::object::Object;
use crate::model::packed::Packed;
use crate::model::time::Time;
use crate::model::version::KubeVersion;
use crate::monitor::listing::Item;
use crate::monitor::prune;
use crate::snapshot::{Id, Snapshot};

/// To point at the line of a field takes the text of the status. Past this many objects, findings point at its start.
const MAX_PRECISE: usize = 20_000;

/// One saved object, pruned and packed, with what judging it needs.
pub(super) struct Saved {
    pub id: Id,
    pub revision: Option<u64>,
    pub newest: Newest,
    pub kube_version: Option<Evidence>,
    /// `None` for an object that matters only for its timestamps.
    pub object: Option<Packed>,
    /// `Kind (version)`, if it has a status that no rule reads.
    pub foreign_kind: Option<String>,
    pub place: Place,
    /// Straight from kubectl, and so judged by the clock.
    pub is_fresh: bool,
    pub is_kind_guessed: bool,
    /// A status without a name or a spec, which no other object can be tied to.
    pub is_fragment: bool,
    /// One of a series, as in reviews, of which the last counts.
    pub is_version: bool,
    pub mapping_usage: Usage,
    /// If states are asked for, and it is an Event.
    pub event: Option<Event>,
}

impl Saved {
    pub fn new(mut object: Object, record: &Record<'_>, settings: &Settings) -> Self {
        let header = object.header();
        let is_foreign = header.has_status && !object.is_kept();
        let is_event = settings.goal == Goal::States && header.kind == "Event" && object.known_kind().is_none();
        Self {
            event: if is_event { serde_json::from_str(record.json).ok() } else { None },
            id: Id::of(header),
            revision: header.revision(),
            newest: Newest::of(&object),
            kube_version: Evidence::of(&object, record),
            foreign_kind: is_foreign.then(|| format!("{} ({})", header.kind, header.api_version)),
            place: record.place(&[]),
            is_fresh: record.is_from_stdin(),
            is_kind_guessed: record.is_kind_guessed,
            is_fragment: header.meta.name.is_empty() || fragment::lacks_spec(&object),
            is_version: false,
            mapping_usage: Usage::of(&object, &settings.linter.config.mappings),
            object: object.is_kept().then(|| {
                prune(&mut object, &settings.linter.config.mappings);
                Packed::of(&object)
            }),
        }
    }
}

/// A saved object that is kept until all the input has been read.
struct Entry {
    id: Id,
    revision: Option<u64>,
    object: Packed,
    place: Place,
    order: usize,
    is_fresh: bool,
    is_kind_guessed: bool,
    is_fragment: bool,
}

#[derive(Default)]
struct File {
    entries: Vec<Entry>,
    present: Present,
    kube_version: Option<Evidence>,
    is_dump: bool,
    /// Where each object stands in `entries`, for those of which only one version counts.
    positions: HashMap<Id, usize>,
}

/// The saved objects of the input, by file.
pub(super) struct SavedObjects {
    files: Vec<File>,
    kept: usize,
    /// Read before the input, so that a slow kubectl makes nothing look older.
    clock: Time,
}

/// The result for one saved object.
pub(super) struct Judged {
    /// Its position in the input.
    pub order: usize,
    pub is_checked: bool,
    pub notices: Vec<Notice>,
}

type Listener<'a> = dyn FnMut(Judged) -> io::Result<()> + 'a;

impl SavedObjects {
    pub fn new(clock: Time) -> Self {
        Self { files: Vec::new(), kept: 0, clock }
    }

    pub fn begin_file(&mut self, is_dump: bool) {
        self.files.push(File { is_dump, ..File::default() });
    }

    pub fn is_waiting(&self) -> bool {
        self.kept > 0
    }

    pub fn note_time(&mut self, time: Option<Time>) {
        if let Some(file) = self.files.last_mut() {
            file.present.note_time(time);
        }
    }

    pub fn note_version(&mut self, evidence: Option<Evidence>) {
        if let Some(file) = self.files.last_mut() {
            file.kube_version = file.kube_version.max(evidence);
        }
    }

    /// Returns whether it was kept as a further object.
    pub fn add(&mut self, saved: Saved, order: usize) -> bool {
        if let Some(file) = self.files.last_mut() {
            file.present.note(saved.newest);
        }
        self.note_version(saved.kube_version);
        let Saved { id, revision, place, is_fresh, is_kind_guessed, is_fragment, .. } = saved;
        let (Some(file), Some(object)) = (self.files.last_mut(), saved.object) else { return false };
        let place = if self.kept < MAX_PRECISE { place } else { place.without_text() };
        let entry = Entry { id, revision, object, place, order, is_fresh, is_kind_guessed, is_fragment };
        if (file.is_dump || saved.is_version) && !is_fragment {
            let position = *file.positions.entry(id).or_insert(file.entries.len());
            if let Some(known) = file.entries.get_mut(position) {
                if saved.is_version || revision > known.revision {
                    *known = Entry { order: known.order, ..entry };
                }
                return false;
            }
        }
        file.entries.push(entry);
        self.kept += 1;
        true
    }

    pub fn judge(&self, settings: &Settings, listener: &mut Listener<'_>) -> io::Result<()> {
        let new_moment = || {
            let mut snapshot = Snapshot::default();
            snapshot.coverage.is_total = settings.is_complete;
            snapshot
        };
        let mut first = 0;
        let mut moment = new_moment();
        let mut is_history = vec![false; self.files.len()];
        let mut release = None;
        for (index, file) in self.files.iter().enumerate() {
            let is_other_release = release.zip(file.release()).is_some_and(|(earlier, own)| earlier != own);
            if is_other_release || file.entries.iter().any(|entry| entry.conflicts_with(&moment)) {
                self.judge_files(first..index, &is_history, &moment, settings, listener)?;
                moment = new_moment();
                first = index;
                release = None;
            }
            release = release.or(file.release());
            for entry in file.entries.iter().filter(|entry| !entry.is_fragment) {
                is_history[index] |= entry.conflicts_with(&moment);
                moment.insert_packed(&entry.object);
            }
            if is_history[index] {
                for entry in &file.entries {
                    moment.remove(entry.id);
                }
            }
        }
        self.judge_files(first..self.files.len(), &is_history, &moment, settings, listener)
    }

    fn judge_files(
        &self,
        range: Range<usize>,
        is_history: &[bool],
        moment: &Snapshot,
        settings: &Settings,
        listener: &mut Listener<'_>,
    ) -> io::Result<()> {
        let newest =
            self.files[range.clone()].iter().map(|file| file.present).fold(Present::default(), Present::merge).time();
        let settings = &self.settings_for(range.clone(), settings);
        let alone = Snapshot::default();
        for index in range {
            let mut assumed = HashSet::new();
            for entry in &self.files[index].entries {
                let now = settings.now.or(if entry.is_fresh { Some(self.clock) } else { newest });
                let among = if is_history[index] || entry.is_fragment { &alone } else { moment };
                listener(entry.judge(settings, among, now, &mut assumed))?;
            }
        }
        Ok(())
    }

    /// The settings, with a linter for the Kubernetes version of these files.
    fn settings_for(&self, files: Range<usize>, settings: &Settings) -> Settings {
        let evidence = self.files[files].iter().filter_map(|file| file.kube_version).max();
        let version = settings.kube_version.or(evidence.map(Evidence::version)).unwrap_or_default();
        Settings {
            linter: Arc::new(Linter::clone(&settings.linter).with_kube_version(version)),
            groups: settings.groups.clone(),
            ..*settings
        }
    }
}

impl File {
    /// The Kubernetes version of a dump. A loose file may hold just one of a cluster's nodes, which can differ.
    fn release(&self) -> Option<KubeVersion> {
        self.kube_version.filter(|_| self.is_dump).map(Evidence::version)
    }
}

impl Entry {
    fn conflicts_with(&self, moment: &Snapshot) -> bool {
        !self.is_fragment && moment.packed(self.id).is_some_and(|known| known != self.object)
    }

    /// `assumed` is what has been said of the kinds in its file, which is not said again.
    fn judge(
        &self,
        settings: &Settings,
        moment: &Snapshot,
        now: Option<Time>,
        assumed: &mut HashSet<String>,
    ) -> Judged {
        let object = self.object.unpack();
        // A pod's own timestamps are all from one clock, even if that is ahead of the others.
        let now = if settings.now.is_some() { now } else { now.max(object.newest_timestamp()) };
        let assumption = self.is_kind_guessed.then(|| fragment::assumption(&object));
        let mut remarks = Vec::from_iter(assumption.filter(|assumption| assumed.insert(assumption.clone())));
        let guess = fragment::lacks_spec(&object).then(|| fragment::read(&settings.linter, &object, now));
        let mut counts_as_checked = true;
        let results = match (settings.goal, guess) {
            (Goal::States, Some(guess)) => {
                remarks.push("has no spec; assumed one that fits its status".to_owned());
                let assessment = settings.linter.assess_among(&guess.object, moment, now);
                vec![Notice::Assessed(Box::new(Item::of(&guess.object, assessment, &settings.linter)))]
            }
            (Goal::States, None) => {
                vec![Notice::Assessed(Box::new(Item::among(&object, moment, &settings.linter, now)))]
            }
            (_, Some(guess)) => {
                remarks.push(format!("has no spec, so these rules were skipped: {}", guess.skipped.join(", ")));
                self.located(guess.report)
            }
            (_, None) => {
                let report = settings.linter.judge_stored(&object, moment, now);
                counts_as_checked = is_checked(&object, report.as_ref());
                self.located(report.unwrap_or_default())
            }
        };
        let notes = remarks.into_iter().map(|remark| Notice::Note(format!("{}: {remark}", self.place.source())));
        Judged { order: self.order, is_checked: counts_as_checked, notices: notes.chain(results).collect() }
    }

    fn located(&self, report: Report) -> Vec<Notice> {
        Notice::of(report, Origin::Saved, Some(&self.place)).collect()
    }
}
