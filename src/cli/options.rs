//! Options that several commands share.

use std::time::{Duration, SystemTime};

use crate::config::Config;
use crate::engine::Linter;
use crate::model::time::Time;
use crate::syntax::duration;
use crate::version::KubeVersion;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy)]
pub(super) enum Now {
    Clock,
    At(Time),
}

fn parse_now(text: &str) -> Result<Now, String> {
    if text == "now" {
        Ok(Now::Clock)
    } else {
        text.parse().map(Now::At).map_err(|why| format!("{why}, nor the word `now`"))
    }
}

pub(super) fn clock() -> Time {
    SystemTime::now().into()
}

/// With the same three, `serve` answers as `replay` does.
#[derive(clap::Args)]
pub(super) struct Judging {
    /// The time to judge at: RFC 3339, or `now` [default: the clock when serving or reading objects from stdin,
    /// else the newest timestamp in the input]
    #[arg(long, value_name = "TIME", value_parser = parse_now)]
    pub now: Option<Now>,
    /// Replaces every rule's grace period, such as 0s, 90s or 5m
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    pub grace: Option<Duration>,
    /// The Kubernetes version, such as 1.34 [default: the cluster's when serving, else the newest known]
    #[arg(long, value_name = "VERSION")]
    pub kube_version: Option<KubeVersion>,
}

impl Judging {
    pub fn linter(&self, config: Config) -> Linter {
        let linter = Linter::new(config).with_kube_version(self.kube_version.unwrap_or_default());
        match self.grace {
            Some(grace) => linter.with_grace(grace),
            None => linter,
        }
    }
}
