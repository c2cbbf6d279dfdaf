//! Every few seconds: assesses every object, for the state metrics. States change with time alone, so following the
//! changes would not do.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::state::Watcher;
use super::state_metrics::States;
use crate::cluster::events::{self, Heard};
use crate::daemon::telemetry::logs::Throttle;
use crate::derive::events::Question;
use crate::derive::tree::Assessor;
use crate::model::time::Time;
use crate::monitor::listing::Item;
use crate::monitor::problems::Sieve;
use crate::snapshot::Id;

const MIN_PAUSE: Duration = Duration::from_secs(5);
/// In a large cluster the pause is this many times as long as a sweep, which so takes a twentieth of a core.
const PAUSE_PER_SWEEP: u32 = 20;
/// The informers and the Lease share the thread.
const BATCH: usize = 200;
/// How long what was last seen is still told while a watch is cut, so that a reconnect resolves no alert.
const PATIENCE: Duration = Duration::from_secs(60);
/// Events are asked about only what has been held up for this long, since each question is a request.
const HELD_UP: Duration = Duration::from_secs(10);
const EVENTS_PERIOD: Duration = Duration::from_secs(30);
const EVENTS_PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5 * 60);

struct Sweeper {
    watcher: Rc<Watcher>,
    heard: Heard,
    next_asking: Instant,
}

pub(super) async fn run(watcher: Rc<Watcher>) {
    // A test run serves no metrics.
    if watcher.settings.observer.is_some() {
        return std::future::pending().await;
    }
    let mut sweeper = Sweeper { watcher: watcher.clone(), heard: Heard::default(), next_asking: Instant::now() };
    let mut last_sync = Instant::now();
    loop {
        if !watcher.cache.monitor.borrow().is_synced() {
            if last_sync.elapsed() > PATIENCE {
                watcher.metrics.states.store(Arc::default());
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
            continue;
        }
        let (questions, work) = sweeper.sweep().await;
        sweeper.ask(questions).await;
        tokio::time::sleep(MIN_PAUSE.max(work * PAUSE_PER_SWEEP)).await;
        last_sync = Instant::now();
    }
}

impl Sweeper {
    /// Publishes the states, and returns what Events could add to them, and how long it worked.
    async fn sweep(&self) -> (Vec<Question>, Duration) {
        let mut stopwatch = Stopwatch::start();
        let (now, has_details) = (self.watcher.now(), self.watcher.settings.state_metrics);
        let (mut states, mut sieve, mut questions) = (States::default(), Sieve::default(), Vec::new());
        let ids = self.watcher.cache.monitor.borrow().ids();
        for batch in ids.chunks(BATCH) {
            for item in self.items(batch, now) {
                let item = self.explained(item, &mut questions);
                states.count(&item.assessment, has_details);
                if has_details {
                    sieve.add(&item);
                }
            }
            questions = events::in_order(questions);
            questions.truncate(events::MAX_QUERIES);
            stopwatch.yield_now().await;
        }
        let published = &self.watcher.metrics.states;
        if has_details {
            let item_of = |id: Id| Some(self.explained(self.items(&[id], now).pop()?, &mut Vec::new()));
            for batch in states.admit(sieve.choose(item_of)).chunks(BATCH) {
                for item in batch.iter().filter_map(|id| sieve.chosen_item(*id, item_of)) {
                    states.add_problem(&item, &published.load(), now);
                }
                stopwatch.yield_now().await;
            }
        }
        published.store(Arc::new(states));
        (questions, stopwatch.worked())
    }

    /// The item with what Events have told of it. What they could tell is added to `questions`.
    fn explained(&self, mut item: Item, questions: &mut Vec<Question>) -> Item {
        if self.watcher.settings.state_metrics && item.age().is_none_or(|age| age >= HELD_UP) {
            questions.extend(item.questions().into_iter().filter(|question| question.topic.can_decide()));
            self.heard.explain(std::slice::from_mut(&mut item));
        }
        item
    }

    /// Those of the objects that have a state, and are still in sight.
    fn items(&self, ids: &[Id], now: Time) -> Vec<Item> {
        let (monitor, linter) = (self.watcher.cache.monitor.borrow(), self.watcher.linter.load());
        let mut assessor = Assessor::new(linter.assess_context(monitor.snapshot(), Some(now)));
        let in_sight = ids.iter().filter(|id| monitor.is_in_sight(**id, now, PATIENCE));
        let objects = in_sight.filter_map(|id| monitor.snapshot().get(*id));
        objects.map(|object| Item::in_batch(&object, &mut assessor, &linter)).filter(|item| item.has_state).collect()
    }

    async fn ask(&mut self, questions: Vec<Question>) {
        static FAILURES: Throttle = Throttle::new(Duration::from_secs(60 * 60));
        if questions.is_empty() {
            self.heard = Heard::default();
        } else if Instant::now() >= self.next_asking {
            self.heard = Heard::ask(&self.watcher.client, &events::in_order(questions)).await;
            let pause = if self.heard.failure.is_some() { EVENTS_PAUSE_AFTER_FAILURE } else { EVENTS_PERIOD };
            self.next_asking = Instant::now() + pause;
            if let Some(error) = self.heard.failure.as_ref().filter(|_| FAILURES.allows()) {
                tracing::warn!(%error, "cannot read Events, so refused creates and failed mounts become problems late");
            }
        }
    }
}

/// Measures a task's own work, without that of the tasks which it lets run.
struct Stopwatch {
    began: Instant,
    yielded: Duration,
}

impl Stopwatch {
    fn start() -> Self {
        Self { began: Instant::now(), yielded: Duration::ZERO }
    }

    async fn yield_now(&mut self) {
        let yielding = Instant::now();
        tokio::task::yield_now().await;
        self.yielded += yielding.elapsed();
    }

    fn worked(&self) -> Duration {
        self.began.elapsed().saturating_sub(self.yielded)
    }
}
