//! The problems of a live cluster, printed as they come and go.

use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use super::survey::{self, Choice, Goal};
use crate::cluster;
use crate::cluster::cache::{Delivery, Loader, Purpose};
use crate::cluster::events::{self, Heard};
use crate::cluster::selection::Request;
use crate::daemon::signals::Signals;
use crate::derive::events::Question;
use crate::files::InputError;
use crate::lint::linter::Linter;
use crate::model::time::Time;
use crate::model::version::KubeVersion;
use crate::monitor::listing::Item;
use crate::monitor::problems::Problems;
use crate::output::problems::{Report, Updates};
use crate::output::terminal::Notes;

const MIN_PAUSE: Duration = Duration::from_secs(2);
/// In a large cluster a look takes long, and the pause is then this many times as long.
const PAUSE_PER_LOOK: u32 = 4;
/// How often Events are asked for again while the questions stay the same.
const EVENTS_PERIOD: Duration = Duration::from_secs(15);
/// How often the kinds that have no objects, and so no watch, are listed again.
const EMPTY_KINDS_PERIOD: Duration = Duration::from_secs(60);

struct Lookout {
    loader: Loader,
    goal: Goal,
    questions: Vec<Question>,
    heard: Heard,
    asked: Instant,
    relisted: Instant,
    notes: Notes,
}

/// Goes on until it is interrupted, or nobody reads its output any more.
pub(crate) async fn watch(
    access: &cluster::Config,
    request: Request,
    goal: Goal,
    linter: impl FnOnce(KubeVersion) -> Linter,
    mut updates: Updates,
) -> anyhow::Result<()> {
    let loader = Loader::connect(access, request, Purpose::Follow, linter, Rc::new(())).await?;
    let (asked, relisted) = (Instant::now(), Instant::now());
    let (questions, heard, notes) = Default::default();
    let mut lookout = Lookout { loader, goal, questions, heard, asked, relisted, notes };
    let keep_looking = async {
        loop {
            lookout.load().await;
            let (began, now) = (Instant::now(), SystemTime::now().into());
            if !updates.print(&lookout.look(now).await?, now)? {
                return Ok(());
            }
            tokio::time::sleep(MIN_PAUSE.max(began.elapsed() * PAUSE_PER_LOOK)).await;
        }
    };
    let mut signals = Signals::catch()?;
    tokio::select! {
        ended = keep_looking => ended,
        _ = signals.next() => Ok(()),
    }
}

impl Lookout {
    async fn load(&mut self) {
        if self.relisted.elapsed() >= EMPTY_KINDS_PERIOD {
            self.loader.cache.relist(|informer| informer.want.delivery == Delivery::Once);
            self.relisted = Instant::now();
        }
        self.loader.settle(drop).await;
    }

    async fn look(&mut self, now: Time) -> anyhow::Result<Report> {
        let (choice, _) = Choice::of(&self.loader, self.goal).await?;
        let (mut items, warnings) = survey::assess(
            &self.loader.linter,
            self.loader.cache.monitor.borrow().snapshot(),
            &choice.chosen,
            self.goal,
            now,
        );
        let questions = events::in_order(items.iter().flat_map(Item::questions));
        if self.asked.elapsed() >= EVENTS_PERIOD || questions.iter().any(|question| !self.questions.contains(question))
        {
            self.heard = Heard::ask(self.loader.client(), &questions).await;
            (self.questions, self.asked) = (questions, Instant::now());
        }
        self.heard.explain(&mut items);
        for note in choice.gaps.notes.iter().chain(&warnings).chain(&self.heard.notes()) {
            self.notes.tell(note);
        }
        let mut errors = choice.errors();
        if let Some(failure) = self.loader.interruption().filter(|_| errors.is_empty()) {
            errors.push(InputError::at(None, &format!("lost a watch, so this may be outdated: {failure}")));
        }
        Ok(Report { problems: Problems::among(items), unread: choice.gaps.unread, errors })
    }
}
