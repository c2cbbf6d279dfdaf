//! Asks the helm program about a release. Helm keeps releases in Secrets, which statuslint never reads itself.

use std::process::Stdio;

use anyhow::{Context, anyhow, ensure};
use serde::Deserialize;
use tokio::process::Command;

use super::kubeconfig::Overrides;
use crate::text::display::clipped;
use crate::text::yaml;

/// Makes `helm get all` print YAML for a [`Release`], without the values. `helm status` would fetch every object of the
/// release, its Secrets too.
const TEMPLATE: &str = r#"{{with .Release}}
namespace: {{printf "%q" .Namespace}}
revision: {{.Version}}
status: {{printf "%q" .Info.Status}}
description: {{printf "%q" .Info.Description}}
manifest: {{printf "%q" .Manifest}}
hooks: [{{range .Hooks}}{phase: {{printf "%q" .LastRun.Phase}}, manifest: {{printf "%q" .Manifest}}, events: [{{range .Events}}{{printf "%q" .}}, {{end}}]}, {{end}}]
{{end}}"#;
const COMPLAINT_BYTES: usize = 500;

/// The newest revision of a release.
#[derive(Deserialize)]
pub(crate) struct Release {
    pub namespace: String,
    pub revision: u64,
    pub status: Status,
    /// Helm's sentence on how the revision ended.
    pub description: String,
    /// Its objects, without the hooks.
    pub manifest: String,
    pub hooks: Vec<Hook>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Deployed,
    Failed,
    #[serde(alias = "pending-install", alias = "pending-upgrade", alias = "pending-rollback")]
    Pending,
    #[serde(alias = "uninstalling")]
    Uninstalled,
    /// A revision that is superseded although none follows it, or of which Helm knows nothing.
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(crate) struct Hook {
    pub phase: HookPhase,
    pub manifest: String,
    events: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub(crate) enum HookPhase {
    Running,
    Succeeded,
    Failed,
    #[serde(other)]
    NotRun,
}

impl Hook {
    /// Whether it is a step of an install, an upgrade or a rollback, and not of `helm test` or of the release's removal.
    pub fn is_part_of_deploy(&self) -> bool {
        self.events.iter().any(|event| ["-install", "-upgrade", "-rollback"].iter().any(|step| event.ends_with(step)))
    }
}

/// The call that reads one release.
pub(crate) struct Helm {
    pub release: String,
    command: Command,
}

impl Helm {
    /// Helm is pointed at the cluster that `overrides` choose. Without a namespace it takes its own default.
    pub fn new(release: &str, namespace: Option<&str>, overrides: &Overrides<'_>) -> Self {
        let mut command = Command::new("helm");
        command.args(["get", "all", "--template", TEMPLATE]).stdin(Stdio::null());
        if let Some(path) = overrides.kubeconfig {
            command.arg("--kubeconfig").arg(path);
        }
        let flags = [
            ("namespace", namespace),
            ("kube-context", overrides.context),
            ("kube-apiserver", overrides.server),
            ("kube-as-user", overrides.as_user),
        ];
        command.args(flags.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value?))));
        command.args(overrides.as_groups.iter().map(|group| format!("--kube-as-group={group}")));
        command.args(overrides.skip_tls_verify.map(|skips| format!("--kube-insecure-skip-tls-verify={skips}")));
        // Other users of the machine can read a command line.
        command.envs(overrides.token.map(|token| ("HELM_KUBETOKEN", token)));
        command.args(["--", release]);
        Self { release: release.to_owned(), command }
    }

    pub async fn read(&mut self) -> anyhow::Result<Release> {
        let output = self
            .command
            .kill_on_drop(true)
            .output()
            .await
            .context("cannot run helm, which --helm needs on the PATH")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint = complaint.trim().lines().next_back().unwrap_or_default().trim_start_matches("Error: ");
        ensure!(
            output.status.success(),
            "helm cannot read release {:?}: {}",
            self.release,
            clipped(complaint, COMPLAINT_BYTES)
        );
        // An error of the parser could quote a Secret of the manifest.
        let document = yaml::documents(&String::from_utf8_lossy(&output.stdout)).pop().and_then(Result::ok);
        let release = document.and_then(|document| serde_json::from_str(&document.json).ok());
        release.ok_or_else(|| {
            anyhow!("cannot understand what helm printed for release {:?}; it takes Helm 3 or 4", self.release)
        })
    }
}
