//! Lists one kind and then watches it, for ever: it reconnects, backs off and lists again by itself.

use std::collections::VecDeque;
use std::pin::pin;
use std::time::Duration;

use serde_json::value::RawValue;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::Scope;
use super::backoff::{Backoff, jittered};
use super::connection::{Connection, EventType};
use super::pager::Pager;
use crate::cluster::resource::Resource;
use crate::cluster::{Client, Failure};

/// With its jitter, this is how long a watch lasts. One that the network has cut in silence is noticed only when it
/// fails to end, so the sum stays below the usual grace.
const LIFETIME: Duration = Duration::from_secs(30);
const RELAXED_LIFETIME: Duration = Duration::from_secs(4 * 60);
const LIFETIME_JITTER: Duration = Duration::from_secs(5);
/// A watch that closes sooner has failed. One that closes later, as behind a proxy, is simply renewed.
const SHORTEST_LIFETIME: Duration = Duration::from_secs(2);
/// A new watch first delivers what was missed. It has caught up after this much silence, or after `LONGEST_CATCH_UP`.
const CAUGHT_UP_SILENCE: Duration = Duration::from_millis(250);
const LONGEST_CATCH_UP: Duration = Duration::from_secs(3);
/// Only a kind that stays synced for this long starts again from the shortest pause.
const STABLE: Duration = Duration::from_secs(20);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// A list that hangs, as on a dead conversion webhook, must not hold up the other kinds.
const LONGEST_TURN: Duration = Duration::from_secs(2);
/// The answer to a version from the future, as after etcd has been restored.
const VERSION_TOO_LARGE: u16 = 504;

/// Objects come as JSON, for [`super::decode`].
pub(crate) enum Event {
    /// A list is about to be asked for. Steps between versions may have been missed.
    ListStarted,
    Listed(Box<RawValue>),
    /// Whatever has not been listed since `ListStarted` is gone.
    ListFinished,
    /// The watch has caught up. Until `Interrupted`, what has been yielded is the present.
    Synced,
    Changed(Box<RawValue>),
    Deleted(Box<RawValue>),
    /// The next call waits and tries again, also after a refusal. `failures` counts those since it was last stable.
    Interrupted {
        failure: Failure,
        failures: usize,
    },
}

enum Phase {
    Unlisted,
    Listing { pager: Pager, page: VecDeque<Box<RawValue>> },
    Disconnected { version: String },
    Watching(Connection),
}

pub(crate) struct ListWatch<'a> {
    client: &'a Client,
    resource: &'a Resource,
    scope: Scope<'a>,
    phase: Phase,
    synced_since: Option<Instant>,
    backoff: Backoff,
    pause: Option<Duration>,
    relaxes_while_empty: bool,
    turns: Option<&'a Turns>,
    has_seen_objects: bool,
}

impl<'a> ListWatch<'a> {
    pub fn new(client: &'a Client, resource: &'a Resource, scope: Scope<'a>) -> Self {
        Self {
            client,
            resource,
            scope,
            phase: Phase::Unlisted,
            synced_since: None,
            backoff: Backoff::new(FIRST_PAUSE, LONGEST_PAUSE),
            pause: None,
            relaxes_while_empty: false,
            turns: None,
            has_seen_objects: false,
        }
    }

    /// Renews the watch seldom until there is an object, at the price of being slow to notice a silent cut.
    /// Most of a cluster's custom kinds have no objects.
    pub fn relax_while_empty(&mut self) {
        self.relaxes_while_empty = true;
    }

    /// Takes turns with other kinds in asking for pages.
    pub fn take_turns(&mut self, turns: &'a Turns) {
        self.turns = Some(turns);
    }

    /// Dropping the future loses no event, but starts the pause or the request that was under way anew.
    pub async fn next(&mut self) -> Event {
        if let Some(pause) = self.pause {
            sleep(pause).await;
            self.pause = None;
        }
        loop {
            // A backlog is all in memory already, and would otherwise keep the thread from its other tasks.
            tokio::task::consume_budget().await;
            match self.advance().await {
                Ok(Some(event)) => return event,
                Ok(None) => {}
                Err(error) => return self.interrupt(error),
            }
        }
    }

    async fn advance(&mut self) -> Result<Option<Event>, Failure> {
        let lifetime = self.lifetime();
        match &mut self.phase {
            Phase::Unlisted => {
                self.phase = Phase::Listing { pager: Pager::new(), page: VecDeque::new() };
                Ok(Some(Event::ListStarted))
            }
            Phase::Listing { pager, page } => {
                if let Some(object) = page.pop_front() {
                    self.has_seen_objects = true;
                    return Ok(Some(Event::Listed(object)));
                }
                if let Some(version) = pager.version.take() {
                    self.phase = Phase::Disconnected { version };
                    return Ok(Some(Event::ListFinished));
                }
                *page = in_turn(self.turns, pager.next_page(self.client, self.resource, self.scope)).await?.into();
                Ok(None)
            }
            Phase::Disconnected { version } => {
                let lifetime = lifetime + jittered(LIFETIME_JITTER);
                let connection = Connection::open(self.client, self.resource, self.scope, version, lifetime).await?;
                self.phase = Phase::Watching(connection);
                Ok(None)
            }
            Phase::Watching(_) => self.read_watch().await,
        }
    }

    fn lifetime(&self) -> Duration {
        if self.relaxes_while_empty && !self.has_seen_objects { RELAXED_LIFETIME } else { LIFETIME }
    }

    async fn read_watch(&mut self) -> Result<Option<Event>, Failure> {
        let was_relaxed = self.lifetime() == RELAXED_LIFETIME;
        let Phase::Watching(connection) = &mut self.phase else { return Ok(None) };
        let (is_synced, age) = (self.synced_since.is_some(), connection.opened.elapsed());
        if !is_synced && age > LONGEST_CATCH_UP {
            return Ok(Some(self.synced()));
        }
        let deadline = if is_synced { connection.deadline } else { Instant::now() + CAUGHT_UP_SILENCE };
        let event = match timeout_at(deadline, connection.next()).await {
            Ok(event) => event?,
            Err(_) if is_synced => return Err(Failure::timeout()),
            Err(_) => return Ok(Some(self.synced())),
        };
        let Some(event) = event else {
            if connection.opened.elapsed() < SHORTEST_LIFETIME {
                return Err(Failure::new(None, "the watch was closed as soon as it had begun"));
            }
            self.disconnect();
            return Ok(None);
        };
        let event = match event.event_type {
            EventType::Added | EventType::Modified => Event::Changed(event.object),
            EventType::Deleted => Event::Deleted(event.object),
            EventType::Bookmark | EventType::Error => return Ok(None),
        };
        self.has_seen_objects = true;
        if was_relaxed {
            self.disconnect();
        }
        Ok(Some(event))
    }

    fn synced(&mut self) -> Event {
        self.synced_since = Some(Instant::now());
        Event::Synced
    }

    fn disconnect(&mut self) {
        if let Phase::Watching(connection) = &mut self.phase {
            self.phase = Phase::Disconnected { version: std::mem::take(&mut connection.version) };
        }
    }

    /// A list goes on from the page that failed, and a watch from its last version, unless those have expired.
    fn interrupt(&mut self, failure: Failure) -> Event {
        self.disconnect();
        let is_listing = matches!(self.phase, Phase::Listing { .. });
        let is_too_new = failure.is(VERSION_TOO_LARGE) && failure.to_string().contains("Too large resource version");
        if failure.is(Failure::GONE) || is_too_new || (is_listing && failure.is_refusal()) {
            self.phase = Phase::Unlisted;
        }
        if self.synced_since.take().is_some_and(|since| since.elapsed() > STABLE) {
            self.backoff.reset();
        }
        self.pause = Some(self.backoff.fail(failure.retry_after));
        Event::Interrupted { failure, failures: self.backoff.failures() }
    }
}

/// Limits how many pages are asked for at once, and how often.
pub(crate) struct Turns {
    permits: Semaphore,
    shortest: Duration,
}

impl Turns {
    pub fn new(at_once: usize, shortest: Duration) -> Self {
        Self { permits: Semaphore::new(at_once), shortest }
    }
}

async fn in_turn<T>(turns: Option<&Turns>, request: impl Future<Output = T>) -> T {
    let mut request = pin!(request);
    if let Some(turns) = turns {
        let _permit = turns.permits.acquire().await;
        sleep(turns.shortest).await;
        if let Ok(answer) = timeout(LONGEST_TURN, &mut request).await {
            return answer;
        }
    }
    request.await
}
