//! Options that several commands share.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use crate::cluster;
use crate::cluster::kubeconfig::{self, Overrides};
use crate::lint::config::Config;
use crate::lint::linter::Linter;
use crate::lint::summary::RunSummary;
use crate::model::TypeMeta;
use crate::model::time::Time;
use crate::model::version::KubeVersion;
use crate::output::baseline::Baseline;
use crate::output::report::{self, FailOn};
use crate::output::terminal;
use crate::replay::{Goal, Settings};
use crate::text::duration;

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

impl Now {
    pub fn time(self) -> Time {
        if let Self::At(time) = self { time } else { clock() }
    }
}

pub(super) fn parse_now(text: &str) -> Result<Now, String> {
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
    /// The time to judge at: RFC 3339, or `now` [default: the clock for a cluster or for objects on stdin,
    /// else the newest timestamp in the input]
    #[arg(long, value_name = "TIME", value_parser = parse_now)]
    now: Option<Now>,
    /// How long a controller may take to react, such as 90s or 5m, in place of each rule's own period; 0s confirms everything
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    pub grace: Option<Duration>,
    /// The Kubernetes version, such as 1.34 [default: the cluster's or the dump's, else the newest known]
    #[arg(long, value_name = "VERSION")]
    pub kube_version: Option<KubeVersion>,
}

/// Which findings fail a scan or a replay.
#[derive(clap::Args)]
pub(super) struct Gate {
    /// The mildest class of confirmed finding that gives exit code 1
    #[arg(long, value_name = "CLASS", default_value = "contradiction")]
    fail_on: FailOn,
    /// Report only the findings that this file does not hold, and list those of it that have gone
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept the findings: write them to this file and do not fail. With --baseline, what has not gone is kept
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    /// List the findings that an exemption, an ignore annotation or the baseline silenced
    #[arg(long)]
    show_silenced: bool,
}

impl Gate {
    /// Reads the baseline, if there is one.
    pub fn options(&self, format: report::Format) -> anyhow::Result<report::Options> {
        let uses_baseline = self.baseline.is_some() || self.write_baseline.is_some();
        anyhow::ensure!(
            format != report::Format::Review || !(uses_baseline || self.show_silenced),
            "`-o review` prints the webhook's answers, which know no baseline and list nothing silenced"
        );
        let baseline = self.baseline.as_deref().map(Baseline::read).transpose()?;
        for rule in baseline.iter().flat_map(Baseline::unknown_rules) {
            terminal::warn(format_args!("the baseline names `{rule}`, which is no rule of this release"));
        }
        let tracked = uses_baseline.then(|| baseline.as_ref().map(Baseline::workloads).unwrap_or_default());
        Ok(report::Options {
            format,
            fail_on: if self.write_baseline.is_some() { FailOn::Never } else { self.fail_on },
            run: RunSummary::new(self.show_silenced, tracked),
            baseline,
            write_baseline: self.write_baseline.clone(),
        })
    }
}

#[derive(clap::Args)]
pub(super) struct KindArg {
    /// The kind of objects that name none, such as a pasted `status:` block: Pod, sts, Widget.example.com
    #[arg(long, value_name = "KIND")]
    pub kind: Option<TypeMeta>,
}

#[derive(clap::Args, Default, PartialEq)]
pub(super) struct ClusterArgs {
    /// The kubeconfig [default: KUBECONFIG, then ~/.kube/config, then the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context of the kubeconfig to use
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The address of the API server, in place of the kubeconfig's
    #[arg(short, long, value_name = "URL")]
    server: Option<String>,
    /// A bearer token, in place of the kubeconfig's
    #[arg(long, value_name = "TOKEN")]
    token: Option<String>,
    /// The user or service account to act as
    #[arg(long = "as", value_name = "USER")]
    as_user: Option<String>,
    /// A group to act as, with --as; can be repeated
    #[arg(long = "as-group", value_name = "GROUP")]
    as_groups: Vec<String>,
    /// Do not check the API server's certificate, which makes the connection insecure
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    insecure_skip_tls_verify: Option<bool>,
}

impl ClusterArgs {
    /// A process has one set of these flags. Its steps share the result, so that the user logs in only once.
    pub fn configure(&self) -> anyhow::Result<cluster::Config> {
        static CONFIGURED: OnceLock<cluster::Config> = OnceLock::new();
        if let Some(config) = CONFIGURED.get() {
            return Ok(config.clone());
        }
        let config = kubeconfig::configure(&self.overrides())?;
        Ok(CONFIGURED.get_or_init(|| config).clone())
    }

    pub fn overrides(&self) -> Overrides<'_> {
        Overrides {
            kubeconfig: self.kubeconfig.as_deref(),
            context: self.context.as_deref(),
            server: self.server.as_deref(),
            token: self.token.as_deref(),
            as_user: self.as_user.as_deref(),
            as_groups: &self.as_groups,
            skip_tls_verify: self.insecure_skip_tls_verify,
        }
    }

    /// Whether a cluster was asked for, so that a command that can do without one must not.
    pub fn is_given(&self) -> bool {
        *self != Self::default() || kubeconfig::is_pod_with_kubeconfig()
    }
}

impl Judging {
    /// For a command that ends: the time to judge at, if one was asked for.
    pub fn time(&self) -> Option<Time> {
        self.now.map(Now::time)
    }

    /// For a command that goes on: the time that stands in for the clock.
    pub fn frozen_time(&self) -> Option<Time> {
        if let Some(Now::At(time)) = self.now { Some(time) } else { None }
    }

    /// How to judge files. `is_complete` is `--complete`.
    pub fn replay_settings(&self, linter: Linter, goal: Goal, is_complete: bool) -> Settings {
        let linter = Arc::new(linter);
        Settings { linter, kube_version: self.kube_version, goal, now: self.time(), is_complete, groups: Vec::new() }
    }

    pub fn linter(&self, config: Config) -> Linter {
        self.linter_for(config, KubeVersion::default())
    }

    /// The linter for a cluster of `version`, unless another is asked for.
    pub fn linter_for(&self, config: Config, version: KubeVersion) -> Linter {
        let linter = Linter::new(config).with_kube_version(self.kube_version.unwrap_or(version));
        match self.grace {
            Some(grace) => linter.with_grace(grace),
            None => linter,
        }
    }
}
