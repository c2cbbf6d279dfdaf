//! `wait`: looks at its targets after every change, until there is an outcome.
//!
//! `targets` says where each stands, `grace` how long a fault has lasted, `stability` how long weak evidence has stood,
//! and `event_watcher` what Events add. `manifests` and `release` say what the targets are.

mod event_watcher;
mod grace;
mod manifests;
mod release;
mod stability;
mod targets;

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::bail;
use tokio::time::{sleep, timeout_at};

use self::event_watcher::EventWatcher;
use self::grace::Clocks;
use self::manifests::Manifests;
use self::release::AwaitedRelease;
use self::stability::Stability;
use self::targets::{Departures, Standing};
use crate::cluster::cache::{Listener, Loader, Purpose};
use crate::cluster::helm::Helm;
use crate::cluster::selection::{Request, Target};
use crate::cluster::{self, Failure, logs};
use crate::daemon::signals::Signals;
use crate::derive::wait::{Decision, Policy};
use crate::files::InputError;
use crate::lint::config::Config;
use crate::lint::linter::Linter;
use crate::monitor::gaps::Gaps;
use crate::monitor::wait::TargetStatus;
use crate::output::wait::{Outcome, Progress, Report};

/// In a busy namespace, changes are taken in together.
const MIN_PAUSE: Duration = Duration::from_millis(20);
/// However short the timeout, the first look may take this long, and so may catching up.
const LOAD_TIMEOUT: Duration = Duration::from_secs(30);
/// Each log costs a request.
const MAX_LOGS: usize = 5;
/// A first look that comes this soon rests on lists alone, and so has nothing to catch up with.
const FRESH: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub timeout: Duration,
    /// How long a fault that may heal must last. `None` if only what is final fails.
    pub grace: Option<Duration>,
    /// How long weak evidence must stand.
    pub stable_for: Duration,
    pub policy: Policy,
    pub allows_unseen: bool,
    /// Whether the result has the last lines that a crashed container wrote.
    pub shows_logs: bool,
}

/// What names the objects to wait for.
pub(crate) enum Source {
    Words(Request),
    /// `namespace` is that of the objects which name none.
    Manifests {
        paths: Vec<PathBuf>,
        namespace: String,
    },
    Release(Box<Helm>),
}

/// How far the cache can be taken for the present.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    FirstLoad,
    Watching,
    /// Everything has passed, and has been asked for afresh since this time to make sure.
    CatchingUp(Instant),
}

struct Session {
    settings: Settings,
    loader: Loader,
    departures: Rc<Departures>,
    release: Option<AwaitedRelease>,
    clocks: Clocks,
    stability: Stability,
    events: EventWatcher,
    progress: Progress,
    started: Instant,
    phase: Phase,
}

pub(crate) async fn run(
    access: &cluster::Config,
    source: Source,
    skips: Vec<Target>,
    config: Config,
    settings: Settings,
) -> anyhow::Result<Report> {
    let (manifests, release) = match source {
        Source::Words(request) => (Manifests::from(request), None),
        Source::Manifests { paths, namespace } => (Manifests::read(&paths, &namespace)?, None),
        Source::Release(helm) => {
            let release = AwaitedRelease::read(*helm).await?;
            (release.manifests()?, Some(release))
        }
    };
    let started = Instant::now();
    let mut progress = Progress::new(started);
    manifests.note().iter().for_each(|note| progress.note(note));
    // Without a type, it chooses among the built-in workloads.
    let request = Request { every_kind: None, skips, ..manifests.request };
    let departures = Rc::new(Departures::default());
    let linter = |version| Linter::new(config).with_kube_version(version);
    let loader = Loader::connect(access, request, Purpose::Wait, linter, departures.clone()).await?;
    let mut session = Session {
        settings,
        departures,
        release,
        clocks: Clocks::new(settings.grace),
        stability: Stability::new(settings.stable_for),
        events: EventWatcher::new(loader.client().clone()),
        progress,
        loader,
        started,
        phase: Phase::FirstLoad,
    };
    let mut signals = Signals::catch()?;
    let ended = tokio::select! {
        biased;
        signal = signals.next() => Some((Outcome::Interrupted { signal: signal.as_raw() }, session.evaluate(false))),
        ended = session.watch() => ended?,
    };
    session.report(ended).await
}

/// A span too long for the clock stands for never.
fn after(time: Instant, span: Duration) -> Instant {
    time.checked_add(span).unwrap_or(time + Duration::from_secs(u32::MAX.into()))
}

impl Session {
    /// `None` if the time ran out while the cache was behind. Nothing is decided by that.
    async fn watch(&mut self) -> anyhow::Result<Option<(Outcome, Standing)>> {
        loop {
            self.refresh_release().await?;
            let deadline = self.deadline();
            // Discovery is the one step that can take long.
            let Ok(is_loaded) = timeout_at((deadline + MIN_PAUSE).into(), self.loader.advance()).await else {
                return Ok(None);
            };
            self.departures.keep_those_of(self.loader.roots());
            let looked = Instant::now();
            if let Some(failure) = self.loader.interruption().filter(|failure| !is_loaded && !failure.is(Failure::GONE))
            {
                self.progress.note(&format!("trying again: {failure}"));
            }
            if is_loaded && let Some(ended) = self.look()? {
                return Ok(Some(ended));
            }
            if !is_loaded && Instant::now() >= deadline {
                return Ok(None);
            }
            // In a large namespace a look takes long, and must leave time to read the watches.
            sleep(MIN_PAUSE.max(looked.elapsed())).await;
            let _ = timeout_at(self.deadline().into(), self.loader.changed()).await;
        }
    }

    /// Takes over the objects of a release on which Helm has moved on.
    async fn refresh_release(&mut self) -> anyhow::Result<()> {
        let Some(release) = &mut self.release else { return Ok(()) };
        if release.refresh().await? {
            let manifests = release.manifests()?;
            manifests.note().iter().for_each(|note| self.progress.note(note));
            let skips = std::mem::take(&mut self.loader.request.skips);
            self.loader.request = Request { skips, ..manifests.request };
        }
        Ok(())
    }

    fn deadline(&self) -> Instant {
        let by_user = after(self.started, self.settings.timeout);
        match self.phase {
            Phase::FirstLoad => by_user.max(self.started + LOAD_TIMEOUT),
            Phase::Watching => by_user,
            Phase::CatchingUp(since) => by_user.max(since + LOAD_TIMEOUT),
        }
    }

    /// Decides by a cache that is current, and otherwise shows the progress.
    fn look(&mut self) -> anyhow::Result<Option<(Outcome, Standing)>> {
        if let Some(error) = self.loader.gaps().errors.first() {
            bail!("{error}");
        }
        if self.phase == Phase::FirstLoad && self.release.as_ref().is_none_or(AwaitedRelease::is_deployed) {
            self.tell_unused_skips();
        }
        let is_caught_up = match std::mem::replace(&mut self.phase, Phase::Watching) {
            Phase::FirstLoad => self.started.elapsed() < FRESH,
            Phase::Watching => false,
            Phase::CatchingUp(_) => true,
        };
        let is_last = self.started.elapsed() >= self.settings.timeout;
        let standing = self.evaluate(is_last);
        let statuses = &standing.statuses;
        let gaps = self.gaps(statuses, self.settings.allows_unseen);
        let have_all_passed = statuses.iter().all(|status| status.decision == Decision::Pass);
        let outcome = if statuses.iter().any(|status| status.decision == Decision::Fail) {
            Outcome::Failed
        } else if !gaps.errors.is_empty() {
            Outcome::Unseen
        } else if have_all_passed && is_caught_up {
            Outcome::Ready
        } else if have_all_passed {
            self.loader.catch_up();
            self.phase = Phase::CatchingUp(Instant::now());
            return Ok(None);
        } else if is_last {
            Outcome::Timeout
        } else {
            self.events.follow(statuses);
            self.tell_notes(&gaps);
            self.progress.show(statuses);
            return Ok(None);
        };
        Ok(Some((outcome, standing)))
    }

    fn evaluate(&mut self, is_last: bool) -> Standing {
        let mut standing = targets::evaluate(&self.loader, &self.departures, &self.events.heard(), self.settings);
        standing.statuses.extend(self.release.as_ref().map(AwaitedRelease::status));
        self.clocks.advance(&mut standing.statuses, Instant::now(), is_last);
        self.stability.advance(&mut standing.statuses, Instant::now());
        standing
    }

    /// What could not be seen. It has errors if that keeps the targets from passing.
    fn gaps(&self, statuses: &[TargetStatus], allows_unseen: bool) -> Gaps {
        let mut gaps = self.loader.gaps();
        gaps.errors.clear();
        gaps.weigh_unseen(allows_unseen);
        let rests_on_unreadable =
            |status: &TargetStatus| status.decision == Decision::Pass && status.item.assessment.dependents_out_of_sight;
        let is_blind = !allows_unseen && statuses.iter().any(rests_on_unreadable);
        if is_blind { &mut gaps.errors } else { &mut gaps.notes }.append(&mut gaps.unreadable);
        for lost in statuses.iter().filter(|status| status.is_lost && !allows_unseen) {
            let object = &lost.item.assessment.object;
            gaps.errors.push(format!("{object} went while its watch was cut, so it is unknown how it ended"));
        }
        gaps
    }

    fn tell_notes(&mut self, gaps: &Gaps) {
        for note in gaps.notes.iter().chain(&self.events.heard().notes()) {
            self.progress.note(note);
        }
    }

    /// A slip of the finger in `--skip` would otherwise show only as a timeout.
    fn tell_unused_skips(&mut self) {
        let Request { skips, targets, .. } = &self.loader.request;
        let may_match = |skip: &Target, target: &Target| {
            self.loader.is_same_type(skip, target)
                && skip.name().zip(target.name()).is_none_or(|(one, other)| one == other)
        };
        for skip in skips.iter().filter(|skip| !targets.iter().any(|target| may_match(skip, target))) {
            let name = skip.name().map(|name| format!("/{name}")).unwrap_or_default();
            self.progress.note(&format!("--skip {}{name} matches none of the objects", skip.word));
        }
    }

    /// Fetches the log of each crashed container once, those that ended the wait first.
    async fn add_logs(&mut self, statuses: &mut [TargetStatus]) {
        let mut unwell = Vec::from_iter(statuses);
        unwell.sort_by_key(|status| status.decision != Decision::Fail);
        let mut seen = HashSet::new();
        let crashes = unwell.into_iter().filter_map(|status| status.crashed.as_mut());
        for crashed in
            crashes.filter(|crashed| seen.insert((crashed.namespace.clone(), crashed.pod.clone()))).take(MAX_LOGS)
        {
            match logs::tail(self.loader.client(), crashed).await {
                Ok(lines) => crashed.lines = lines,
                Err(failure) => self.progress.note(&format!("cannot read the log of pod {}: {failure}", crashed.pod)),
            }
        }
    }

    async fn report(mut self, ended: Option<(Outcome, Standing)>) -> anyhow::Result<Report> {
        let elapsed = self.started.elapsed();
        let failure = match (&ended, self.phase) {
            (Some(_), _) => None,
            (None, Phase::Watching) => self.loader.interruption(),
            (None, Phase::FirstLoad | Phase::CatchingUp(_)) => self.loader.interruption().or(Some(Failure::timeout())),
        };
        let (outcome, Standing { statuses: mut items, skipped }) =
            ended.unwrap_or_else(|| (Outcome::Timeout, self.evaluate(true)));
        if self.phase == Phase::FirstLoad {
            if let Some(failure) = failure {
                bail!("cannot list the objects: {failure}");
            }
            items.clear();
        }
        let mut gaps = self.gaps(&items, outcome != Outcome::Unseen);
        match (outcome, failure) {
            (_, Some(failure)) => gaps.errors.push(format!("lost the watch: {failure}")),
            (Outcome::Timeout | Outcome::Failed, None) => {
                self.events.catch_up(&mut items).await;
                if self.settings.shows_logs {
                    self.add_logs(&mut items).await;
                }
            }
            _ => {}
        }
        self.tell_notes(&gaps);
        let errors = gaps.errors.iter().map(|message| InputError::at(None, message)).collect();
        Ok(Report { outcome, items, skipped, unread: gaps.unread, errors, elapsed, now: self.departures.now() })
    }
}
