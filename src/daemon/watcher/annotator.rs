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
use crate::monitor::ObjectFindings;
use crate::monitor::annotation::{Edit, KEY};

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
        let due: Vec<_> = published.by_uid().filter(|(uid, open)| is_due(open, writes.get(*uid))).take(BATCH).collect();
        if due.is_empty() || !watcher.may_write() {
            tokio::time::sleep(IDLE).await;
            continue;
        }
        for (uid, open) in due {
            if !watcher.may_write() {
                break;
            }
            let written = write(&watcher, open).await;
            let pause = writes.get(uid).map_or(FIRST_PAUSE, |last| (last.pause * 2).min(MAX_PAUSE));
            let was_removal = open.edit == Some(Edit::Remove);
            writes.insert(uid.clone(), LastWrite { at: Instant::now(), pause, was_removal });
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

fn is_due(open: &ObjectFindings, last: Option<&LastWrite>) -> bool {
    let Some(edit) = &open.edit else { return false };
    last.is_none_or(|last| last.allows(edit))
}

async fn write(watcher: &Watcher, open: &ObjectFindings) -> Result<(), Failure> {
    static FAILURES: Throttle = Throttle::new(MAX_PAUSE);
    let resource = watcher.cache.informer(open.source).resource().clone();
    let (value, outcome) = match &open.edit {
        Some(Edit::Set(text)) => (Some(text.as_str()), "set"),
        _ => (None, "removed"),
    };
    match annotate(&watcher.client, &resource, &open.object, (KEY, value)).await {
        Ok(()) => count_outcome(&watcher.metrics.annotations, outcome),
        Err(error) if error.is(Failure::NOT_FOUND) => {}
        Err(error) => {
            count_outcome(&watcher.metrics.annotations, "failed");
            if FAILURES.allows() {
                tracing::warn!(%error, object = %open.object, "cannot write the annotation");
            }
            return Err(error);
        }
    }
    Ok(())
}
