//! Keeps the findings annotation up to date, and backs off from whoever keeps undoing it.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::state::Watcher;
use crate::cluster::Failure;
use crate::cluster::objects::backoff::Backoff;
use crate::cluster::objects::write::annotate;
use crate::daemon::telemetry::logs::Throttle;
use crate::daemon::telemetry::metrics::count_outcome;
use crate::monitor::annotation::{Edit, KEY};
use crate::monitor::{DueEdit, SourceId};

/// Five a second.
const PACE: Duration = Duration::from_millis(200);
const IDLE: Duration = Duration::from_millis(500);
/// Small, so that an edit is made before it is out of date.
const BATCH: usize = 5;
/// Long enough for a write to come back through the watch. It doubles with each write to the same object.
const FIRST_PAUSE: Duration = Duration::from_secs(3);
const MAX_PAUSE: Duration = Duration::from_secs(10 * 60);
/// Between failures of any objects. Short, since they may be confined to one kind or namespace.
const MAX_FAILURE_PAUSE: Duration = Duration::from_secs(2);

struct LastWrite {
    at: Instant,
    pause: Duration,
    was_removal: bool,
}

impl LastWrite {
    /// An annotation that is no longer true should not outstay a long pause.
    fn allows(&self, edit: &Edit) -> bool {
        let pause = if *edit == Edit::Remove && !self.was_removal { FIRST_PAUSE } else { self.pause };
        self.at.elapsed() >= pause
    }
}

pub(super) async fn run(watcher: Rc<Watcher>) {
    if !watcher.settings.annotate {
        return std::future::pending().await;
    }
    let mut writes: HashMap<String, LastWrite> = HashMap::new();
    let mut backoff = Backoff::new(PACE, MAX_FAILURE_PAUSE);
    loop {
        writes.retain(|_, last| last.at.elapsed() < last.pause + MAX_PAUSE);
        let published = watcher.published.load_full();
        let edits =
            published.objects().filter_map(|open| Some((open.uid()?, open.source, open.annotation.as_deref()?)));
        let allowed = edits.filter(|(uid, _, due)| writes.get(*uid).is_none_or(|last| last.allows(&due.edit)));
        let due = Vec::from_iter(allowed.take(BATCH));
        if due.is_empty() || !watcher.may_write() {
            tokio::time::sleep(IDLE).await;
            continue;
        }
        for (uid, source, due) in due {
            if !watcher.may_write() {
                break;
            }
            let written = write(&watcher, source, due).await;
            let pause = writes.get(uid).map_or(FIRST_PAUSE, |last| (last.pause * 2).min(MAX_PAUSE));
            let was_removal = due.edit == Edit::Remove;
            writes.insert(uid.to_owned(), LastWrite { at: Instant::now(), pause, was_removal });
            if let Err(error) = written {
                tokio::time::sleep(backoff.fail(error.retry_after)).await;
                // The rest of the batch may be out of date by now.
                break;
            }
            backoff.reset();
            tokio::time::sleep(PACE).await;
        }
    }
}

async fn write(watcher: &Watcher, source: SourceId, DueEdit { object, edit }: &DueEdit) -> Result<(), Failure> {
    static FAILURES: Throttle = Throttle::new(MAX_PAUSE);
    let resource = watcher.cache.informer(source).resource().clone();
    let (value, outcome) = match edit {
        Edit::Set(text) => (Some(text.as_str()), "set"),
        Edit::Remove => (None, "removed"),
    };
    match annotate(&watcher.client, &resource, object, (KEY, value)).await {
        Ok(()) => count_outcome(&watcher.metrics.annotations, outcome),
        Err(error) if error.is(Failure::NOT_FOUND) => {}
        Err(error) => {
            count_outcome(&watcher.metrics.annotations, "failed");
            if FAILURES.allows() {
                tracing::warn!(%error, %object, "cannot write the annotation");
            }
            return Err(error);
        }
    }
    Ok(())
}
