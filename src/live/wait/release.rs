//! A Helm release as the target of a wait: Helm's own verdict, its hooks, and its objects.

use std::time::{Duration, Instant};

use anyhow::Context;

use super::manifests::Manifests;
use crate::cluster::helm::{Helm, HookPhase, Release, Status};
use crate::derive::Derived;
use crate::derive::wait::Decision;
use crate::model::TypeMeta;
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::monitor::wait::TargetStatus;
use crate::text::display::{clipped, counted};

/// How often Helm is asked while it is at work on the release.
const PERIOD: Duration = Duration::from_secs(2);
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const DESCRIPTION_BYTES: usize = 400;

pub(crate) struct AwaitedRelease {
    helm: Helm,
    release: Release,
    read: Instant,
}

impl AwaitedRelease {
    pub async fn read(mut helm: Helm) -> anyhow::Result<Self> {
        let release = read(&mut helm).await?;
        Ok(Self { helm, release, read: Instant::now() })
    }

    /// Reads a release again on which Helm is at work. Returns whether it did.
    pub(super) async fn refresh(&mut self) -> anyhow::Result<bool> {
        if self.release.status != Status::Pending || self.read.elapsed() < PERIOD {
            return Ok(false);
        }
        self.release = read(&mut self.helm).await?;
        self.read = Instant::now();
        Ok(true)
    }

    /// The objects to wait for now. While a hook runs or after it has failed, the others may still be of the revision before.
    pub fn manifests(&self) -> anyhow::Result<Manifests> {
        let Release { namespace, manifest, status, .. } = &self.release;
        let hooks = self.hooks(if *status == Status::Pending { HookPhase::Running } else { HookPhase::Failed });
        let texts = match status {
            Status::Deployed => vec![manifest.as_str()],
            Status::Failed if hooks.is_empty() => vec![manifest.as_str()],
            Status::Failed | Status::Pending => hooks,
            Status::Uninstalled | Status::Other => Vec::new(),
        };
        Manifests::of_texts(&texts, namespace)
            .with_context(|| format!("the manifest of release {:?}", self.helm.release))
    }

    pub(super) fn is_deployed(&self) -> bool {
        self.release.status == Status::Deployed
    }

    fn hooks(&self, phase: HookPhase) -> Vec<&str> {
        let hooks = self.release.hooks.iter().filter(|hook| hook.is_part_of_deploy() && hook.phase == phase);
        hooks.map(|hook| hook.manifest.as_str()).collect()
    }

    /// Helm's own verdict on it.
    pub(super) fn status(&self) -> TargetStatus {
        let Release { namespace, revision, status, description, .. } = &self.release;
        let description = clipped(description, DESCRIPTION_BYTES);
        let mut message = format!("revision {revision}: {description}");
        let (state, word, decision) = match status {
            Status::Deployed => (State::Ready, "Deployed", Decision::Pass),
            Status::Pending => (State::Progressing, "Pending", Decision::Wait),
            Status::Failed if self.hooks(HookPhase::Failed).is_empty() => (State::Failed, "Failed", Decision::Fail),
            Status::Failed => (State::Failed, "HookFailed", Decision::Fail),
            Status::Uninstalled => (State::Failed, "Uninstalled", Decision::Fail),
            Status::Other => (State::Failed, "NotDeployed", Decision::Fail),
        };
        let succeeded = self.hooks(HookPhase::Succeeded).len();
        if succeeded > 0 {
            message += &format!("; {} succeeded", counted(succeeded, "hook"));
        }
        let subject =
            Subject::named(TypeMeta::new("helm.sh", "v3", "Release"), Some(namespace.clone()), &self.helm.release);
        TargetStatus::without_object(subject, Derived::new(state, word, message), decision)
    }
}

async fn read(helm: &mut Helm) -> anyhow::Result<Release> {
    tokio::time::timeout(READ_TIMEOUT, helm.read()).await.context("helm gave no answer within a minute")?
}
