//! The timeline of an object in a live cluster, printed as it grows.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{bail, ensure};

use crate::cluster;
use crate::cluster::cache::{Informer, Listener, Loader, Purpose, Query, Role, Status};
use crate::cluster::selection::{Request, Target};
use crate::daemon::signals::Signals;
use crate::lint::linter::Linter;
use crate::model::object::Object;
use crate::model::subject::Subject;
use crate::model::time::Time;
use crate::model::version::KubeVersion;
use crate::monitor::timeline::{Entry, News, Timeline, Timelines};
use crate::monitor::{EventKind, Monitor, Observation, SourceId};
use crate::output::terminal;
use crate::output::timeline::{Detail, Printer};
use crate::snapshot::Id;
use crate::text::display::printable_json;

const ROUND: Duration = Duration::from_secs(1);

/// Goes on until it is interrupted, or nobody reads its output any more. Without `detail`, it prints JSON Lines.
pub(crate) async fn run(
    access: &cluster::Config,
    target: Target,
    linter: impl FnOnce(KubeVersion) -> Linter,
    detail: Option<Detail>,
) -> anyhow::Result<()> {
    let recorder = Rc::new(Recorder::default());
    let request = Request { targets: vec![target.clone()], ..Request::default() };
    let mut loader = Loader::connect(access, request, Purpose::Follow, linter, recorder.clone()).await?;
    loader.settle(drop).await;
    let query = loader.resolve(&target)?;
    ensure!(query.resource.known_kind().is_some(), "{} have no status that statuslint reads", query.resource);
    recorder.begin(&loader, &query);
    if loader.ids(&query).is_empty() && loader.is_listed(&query) {
        terminal::note(format_args!(
            "{}/{} does not exist; waiting for it",
            target.word,
            target.name().unwrap_or_default()
        ));
    }

    let mut signals = Signals::catch()?;
    let mut screen = Screen { printer: detail.map(Printer::new), ..Screen::default() };
    let mut notes = terminal::Notes::default();
    let mut is_last = false;
    loop {
        let mut gaps = loader.gaps();
        gaps.weigh_unseen(true);
        if let Some(error) = gaps.errors.first().filter(|_| loader.is_rejected(&query)) {
            bail!("{error}");
        }
        gaps.notes.iter().chain(&gaps.unreadable).for_each(|note| notes.tell(note));
        if let Some(timeline) = recorder.end_round(&mut loader.cache.monitor.borrow_mut()) {
            screen.update(&timeline, recorder.now(), is_last)?;
        }
        if is_last || screen.is_closed {
            return Ok(());
        }
        let next_round = async { tokio::join!(loader.advance(), tokio::time::sleep(ROUND)) };
        is_last = tokio::select! {
            _ = next_round => false,
            _ = signals.next() => true,
        };
    }
}

/// Passes what the cache brings on to the timelines.
#[derive(Default)]
struct Recorder {
    /// `None` until the first lists have ended, so that the object's first state already rests on its dependents.
    timelines: RefCell<Option<(Timelines, Query)>>,
    interrupted: Cell<usize>,
}

impl Recorder {
    fn begin(&self, loader: &Loader, query: &Query) {
        let kind = query.resource.type_meta.clone();
        let name = query.name().map(str::to_owned);
        let mut timelines = Timelines::focused_on(move |object: &Subject| {
            Some(&object.name) == name.as_ref() && object.kind == kind.kind && object.api_version == kind.api_version
        });
        let mut monitor = loader.cache.monitor.borrow_mut();
        let mut listed = Vec::new();
        for source in loader.cache.informers().iter().map(|informer| informer.source) {
            listed.extend(monitor.members(source).filter_map(|id| Some((source, monitor.snapshot().get(id)?))));
        }
        listed
            .sort_by_cached_key(|(source, object)| (query.matches(object.header()), *source, object.name().to_owned()));
        for (source, object) in listed {
            timelines.observe(&mut monitor, source, Observation::new(object, EventKind::Listed, Some(self.now())));
        }
        self.timelines.replace(Some((timelines, query.clone())));
    }

    /// Judges what has changed or come due, and returns the timeline if its object has existed.
    fn end_round(&self, monitor: &mut Monitor) -> Option<Timeline> {
        let now = self.now();
        for visit in monitor.due(now) {
            monitor.revisit(visit, now);
        }
        let changes = monitor.take_changes();
        let mut timelines = self.timelines.borrow_mut();
        let (timelines, _) = timelines.as_mut()?;
        timelines.note_missing(monitor, now);
        timelines.note_changes(monitor, &changes, Some(now));
        timelines.of(timelines.in_focus()?)
    }
}

impl Listener for Recorder {
    fn observe(&self, monitor: &mut Monitor, source: SourceId, object: Object, event_kind: EventKind) {
        let observation = |object, event_kind| Observation::new(object, event_kind, Some(self.now()));
        let Some((timelines, query)) = &mut *self.timelines.borrow_mut() else {
            monitor.observe(source, observation(object, event_kind));
            return;
        };
        // After a gap, a list shows the successor first, and only at its end that the predecessor has gone.
        if event_kind == EventKind::Listed && query.matches(object.header()) {
            let predecessor = timelines.in_focus().filter(|id| *id != Id::of(object.header()));
            if let Some(predecessor) = predecessor.and_then(|id| monitor.snapshot().get(id)) {
                timelines.observe(monitor, source, observation(predecessor, EventKind::Deleted));
            }
        }
        timelines.observe(monitor, source, observation(object, event_kind));
    }

    fn note_status(&self, informer: &Informer, before: &Status) {
        match (before, &informer.status) {
            _ if informer.want.role > Role::Evidence => {}
            (Status::Interrupted { .. }, Status::Interrupted { .. }) => {}
            (_, Status::Interrupted { failure, .. }) if self.interrupted.replace(self.interrupted.get() + 1) == 0 => {
                terminal::note(format_args!("lost the watch of {}: {failure}; trying again", informer.resource()));
            }
            (Status::Interrupted { .. }, _)
                if self.interrupted.replace(self.interrupted.get().saturating_sub(1)) == 1 =>
            {
                terminal::note("watching again");
            }
            _ => {}
        }
    }
}

#[derive(Default)]
struct Screen {
    news: News,
    /// `None` for JSON.
    printer: Option<Printer>,
    has_headings: bool,
    is_closed: bool,
}

impl Screen {
    fn update(&mut self, timeline: &Timeline, now: Time, is_last: bool) -> anyhow::Result<()> {
        let entries = self.news.take(timeline, now, is_last);
        let is_text = self.printer.is_some();
        let write = |out: &mut dyn Write| {
            let written = self.write(out, timeline, &entries).and_then(|()| out.flush());
            self.is_closed = written.is_err();
            written
        };
        if is_text { terminal::print(write) } else { terminal::print_raw(write) }
    }

    fn write(&mut self, out: &mut dyn Write, timeline: &Timeline, entries: &[Entry]) -> io::Result<()> {
        let Some(printer) = &mut self.printer else {
            return entries
                .iter()
                .try_for_each(|entry| writeln!(out, "{}", printable_json(serde_json::to_string(entry)?)));
        };
        if !std::mem::replace(&mut self.has_headings, true) {
            writeln!(out, "{}", timeline.object)?;
            Printer::write_headings(out)?;
        }
        printer.write(out, timeline, entries)
    }
}
