//! Looks at the targets after every change, until there is an outcome.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

use super::explainer::Explainer;
use super::grace::Clocks;
use super::lookout::Lookout;
use super::progress::Progress;
use super::report::{Outcome, Report};
use super::standing::{Look, Standing};
use super::targets::Target;
use crate::cluster::resource::Resource;
use crate::cluster::{self, Failure};
use crate::commands::live::events;
use crate::commands::options::clock;
use crate::derive::wait::{Decision, Policy};
use crate::files::InputError;
use crate::lint::config::Config;
use crate::lint::linter::Linter;

/// Time alone can change a verdict. A look costs no request.
const TICK: Duration = Duration::from_millis(500);
/// In a busy namespace, changes are taken in together.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
/// Discovery cannot be watched.
const DISCOVERY_PERIOD: Duration = Duration::from_secs(2);
/// However short the timeout, the first look may take this long.
const FIRST_LOOK: Duration = Duration::from_secs(30);

pub(super) struct Session {
    linter: Linter,
    policy: Policy,
    lookout: Lookout,
    clocks: Clocks,
    explainer: Explainer,
    progress: Progress,
    started: Instant,
    /// Whether everything has been listed once.
    has_looked: bool,
    discovery_failure: Option<Failure>,
}

impl Session {
    pub async fn connect(
        access: &cluster::Config,
        config: Config,
        targets: Vec<Target>,
        policy: Policy,
        clocks: Clocks,
    ) -> anyhow::Result<Self> {
        let started = Instant::now();
        let client = cluster::connect(access)?;
        let version =
            cluster::version::ask(&client).await.map_err(|error| anyhow!("{}: {error}", access.cluster_url))?;
        Ok(Self {
            lookout: Lookout::new(client.clone(), config.mappings.clone(), targets),
            linter: Linter::new(config).with_kube_version(version),
            policy,
            clocks,
            explainer: Explainer::new(client),
            progress: Progress::new(started),
            started,
            has_looked: false,
            discovery_failure: None,
        })
    }

    pub async fn run(mut self, patience: Duration) -> anyhow::Result<Report> {
        let cutoff = patience.max(FIRST_LOOK).saturating_sub(self.started.elapsed());
        let (outcome, mut standings) = tokio::select! {
            biased;
            signal = interruption() => (Outcome::Interrupted { signal: signal? }, self.look(false)),
            ended = timeout(cutoff, self.watch(patience)) => match ended {
                Ok(ended) => ended?,
                Err(_) => self.last_look(),
            },
        };
        let elapsed = self.started.elapsed();
        let failure = self.lookout.mirror.interruption().or(self.discovery_failure.as_ref()).cloned();
        if !self.has_looked {
            match failure {
                _ if outcome != Outcome::Timeout => standings.clear(),
                Some(failure) => bail!("cannot list the objects: {failure}"),
                None => bail!("cannot list the objects: {}", Failure::timeout()),
            }
        }
        let mut errors = Vec::new();
        match (outcome, failure) {
            (Outcome::Timeout, Some(failure)) => {
                errors.push(InputError::at(None, &format!("lost the watch: {failure}")))
            }
            (Outcome::Timeout | Outcome::Failed, _) => self.explainer.catch_up(&standings).await,
            _ => {}
        }
        self.explainer.explain(&mut standings);
        self.note_blind_spots();
        Ok(Report { outcome, items: standings, errors, elapsed, now: clock() })
    }

    async fn watch(&mut self, patience: Duration) -> anyhow::Result<(Outcome, Vec<Standing>)> {
        self.lookout.watch_targets().await.context("cannot discover the cluster's kinds")?;
        let mut discovered = Instant::now();
        loop {
            if self.lookout.lacks_types() && discovered.elapsed() >= DISCOVERY_PERIOD {
                self.discovery_failure = self.lookout.watch_targets().await.err();
                discovered = Instant::now();
            }
            self.lookout.watch_relatives().await;
            self.has_looked |= self.lookout.mirror.is_current();
            let left = patience.saturating_sub(self.started.elapsed());
            if self.has_looked && left.is_zero() {
                return Ok(self.last_look());
            }
            if let Some(ended) = self.step() {
                return Ok(ended);
            }
            sleep(SHORTEST_PAUSE).await;
            let pause = if left.is_zero() { TICK } else { TICK.min(left) };
            if let Ok(Some(update)) = timeout(pause, self.lookout.mirror.updates.recv()).await {
                self.lookout.take_in(update)?;
            }
        }
    }

    /// Nothing is decided by a snapshot that may be behind.
    fn step(&mut self) -> Option<(Outcome, Vec<Standing>)> {
        if !self.lookout.mirror.is_current() {
            if let Some(failure) = self.lookout.mirror.interruption().filter(|failure| !failure.is(Failure::GONE)) {
                self.progress.note(&format!("trying again: {failure}"));
            }
            return None;
        }
        let mut standings = self.look(false);
        if let Some(outcome) = outcome_of(&standings) {
            return Some((outcome, standings));
        }
        self.explainer.follow(&standings);
        self.explainer.explain(&mut standings);
        self.note_blind_spots();
        self.progress.show(&standings);
        None
    }

    fn last_look(&mut self) -> (Outcome, Vec<Standing>) {
        let standings = self.look(true);
        let is_current = self.has_looked && self.lookout.mirror.is_current();
        let outcome = if is_current { outcome_of(&standings) } else { None };
        (outcome.unwrap_or(Outcome::Timeout), standings)
    }

    fn look(&mut self, is_last: bool) -> Vec<Standing> {
        let look = Look { lookout: &self.lookout, linter: &self.linter, policy: self.policy, now: clock() };
        let mut standings = look.standings();
        self.clocks.advance(&mut standings, Instant::now(), is_last);
        standings
    }

    fn note_blind_spots(&mut self) {
        let mut forbidden = BTreeSet::new();
        for (resource, failure) in self.lookout.mirror.given_up() {
            if !failure.is(Failure::FORBIDDEN) {
                self.progress.note(&format!("cannot list {resource}, so they do not count: {failure}"));
            } else if *resource != Resource::crds() {
                // Few may read CRDs, and little rests on them.
                forbidden.insert(resource.to_string());
            }
        }
        if !forbidden.is_empty() {
            let kinds = Vec::from_iter(forbidden).join(", ");
            self.progress.note(&format!("forbidden to list and watch {kinds}, so they do not count"));
        }
        for message in self.lookout.undiscovered.iter().chain(&self.lookout.mirror.unreadable) {
            self.progress.note(message);
        }
        if let Some(failure) = self.explainer.failure() {
            self.progress.note(&events::unread(&failure));
        }
    }
}

/// All must pass in the same look.
fn outcome_of(standings: &[Standing]) -> Option<Outcome> {
    if standings.iter().any(|standing| standing.decision == Decision::Fail) {
        Some(Outcome::Failed)
    } else {
        standings.iter().all(|standing| standing.decision == Decision::Pass).then_some(Outcome::Ready)
    }
}

/// The number of the signal: Ctrl-C, or a CI system that cancels its job.
async fn interruption() -> anyhow::Result<i32> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tokio::select! {
        _ = interrupt.recv() => Ok(SignalKind::interrupt().as_raw_value()),
        _ = terminate.recv() => Ok(SignalKind::terminate().as_raw_value()),
    }
}
