//! The user's credentials. One fetch serves every request of the process, until it expires or the API server rejects it.

mod credential;
mod oidc;
mod plugin;
mod source;
mod stored;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use tokio::sync::watch;

pub(super) use self::credential::{Credential, Identity};
pub(super) use self::oidc::UserEntry;
pub(super) use self::source::Source;
use super::Failure;

/// How long a source is left alone after a fetch that did not help. Without it, each of a watcher's many retries would
/// run a plugin or call an issuer.
const PAUSE: Duration = Duration::from_secs(5);

pub(super) struct Credentials {
    source: Mutex<Source>,
    /// Requests wait on this and hold no lock, so one that is dropped or not polled holds up no other.
    state: watch::Sender<State>,
    must_finish_fetches: bool,
}

#[derive(Default)]
struct State {
    /// The result of the last fetch that had one.
    credential: Option<Arc<Credential>>,
    /// Why the last fetch failed, if it did.
    failure: Option<Failure>,
    is_fetching: bool,
    paused_until: Option<Instant>,
}

impl Credentials {
    pub fn new(source: Source) -> Arc<Self> {
        let must_finish_fetches = source.must_finish_fetches();
        Arc::new(Self { source: Mutex::new(source), state: watch::Sender::default(), must_finish_fetches })
    }

    /// The credential to send. It is fetched anew if it has expired, or is the one that the API server has `rejected`.
    pub async fn get(self: &Arc<Self>, rejected: Option<&Arc<Credential>>) -> Result<Arc<Credential>, Failure> {
        if self.state.send_if_modified(|state| state.claim_fetch(rejected)) {
            self.start_fetch(rejected.cloned());
        }
        let mut changes = self.state.subscribe();
        let state = changes.wait_for(|state| !state.is_fetching).await.expect("the sender is borrowed");
        match &state.failure {
            Some(failure) if !state.is_usable(rejected) => Err(failure.clone()),
            _ => Ok(state.credential.clone().expect("a fetch leaves a credential or a failure")),
        }
    }

    /// Notes that the API server took `accepted`, so that its next rejection is news and is acted on at once.
    pub fn confirm(&self, accepted: &Credential) {
        self.state.send_if_modified(|state| {
            if state.credential.as_ref().is_some_and(|current| current.is_same_as(accepted)) {
                state.paused_until = None;
            }
            false
        });
    }

    /// A fetch blocks, and goes on even if the request that began it gives up.
    fn start_fetch(self: &Arc<Self>, rejected: Option<Arc<Credential>>) {
        let credentials = self.clone();
        let fetch = move || {
            let outcome = credentials.source.lock().unwrap_or_else(PoisonError::into_inner).fetch(rejected.as_deref());
            credentials.state.send_modify(|state| state.finish_fetch(outcome, rejected.is_some()));
        };
        // A runtime waits for its blocking tasks when the command ends. Nothing waits for a thread, as of a hung plugin.
        if self.must_finish_fetches {
            tokio::task::spawn_blocking(fetch);
        } else {
            std::thread::spawn(fetch);
        }
    }
}

impl State {
    fn is_usable(&self, rejected: Option<&Arc<Credential>>) -> bool {
        let Some(credential) = &self.credential else { return false };
        !credential.has_expired() && !rejected.is_some_and(|rejected| rejected.is_same_as(credential))
    }

    /// Whether the caller is to start a fetch.
    fn claim_fetch(&mut self, rejected: Option<&Arc<Credential>>) -> bool {
        let is_paused = self.paused_until.is_some_and(|end| Instant::now() < end);
        if self.is_fetching || is_paused || self.is_usable(rejected) {
            return false;
        }
        self.is_fetching = true;
        true
    }

    fn finish_fetch(&mut self, outcome: anyhow::Result<Credential>, follows_rejection: bool) {
        self.is_fetching = false;
        self.paused_until = (follows_rejection || outcome.is_err()).then(|| Instant::now() + PAUSE);
        match outcome {
            Ok(mut credential) => {
                // When this machine's clock is ahead, every credential seems to have expired already.
                if credential.has_expired() {
                    credential.expiry = Some(SystemTime::now() + PAUSE);
                }
                self.credential = Some(Arc::new(credential));
                self.failure = None;
            }
            Err(error) => self.failure = Some(Failure::new(None, &format!("cannot get credentials: {error:#}"))),
        }
    }
}
