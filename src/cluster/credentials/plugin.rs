//! A credential plugin: the program under a user's `exec`. Errors never quote its arguments, environment or output.

use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow, bail, ensure};
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;

use super::credential::{Credential, Identity, bearer};
use super::stored::non_empty;
use crate::model::time::Time;

pub(super) struct Plugin {
    program: String,
    exec: ExecConfig,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Time>,
}

impl Plugin {
    pub fn new(exec: &ExecConfig) -> anyhow::Result<Self> {
        let program =
            non_empty(exec.command.as_deref()).context("the kubeconfig's credential plugin has no command")?;
        Ok(Self { program: program.to_owned(), exec: exec.clone() })
    }

    pub fn run(&self) -> anyhow::Result<Credential> {
        self.ask().with_context(|| format!("plugin {}", self.program))
    }

    fn ask(&self) -> anyhow::Result<Credential> {
        let output = self.command()?.output().map_err(|error| self.failure_to_start(&error))?;
        ensure!(output.status.success(), "it failed ({})", output.status);
        let answer: ExecCredential = serde_saphyr::from_slice(&output.stdout)
            .map_err(|_| anyhow!("its output is not an ExecCredential with a valid status"))?;
        answer.status.credential()
    }

    fn command(&self) -> anyhow::Result<Command> {
        let is_interactive = self.is_interactive()?;
        let mut request = json!({
            "apiVersion": self.exec.api_version, "kind": "ExecCredential", "spec": {"interactive": is_interactive},
        });
        if let Some(cluster) = &self.exec.cluster {
            request["spec"]["cluster"] = json!(cluster);
        }
        let variables = self.exec.env.iter().flatten();
        let mut command = Command::new(&self.program);
        command
            .args(self.exec.args.iter().flatten())
            .envs(variables.filter_map(|variable| variable.get("name").zip(variable.get("value"))))
            .env("KUBERNETES_EXEC_INFO", request.to_string())
            .stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() })
            // This is where a plugin tells the user how to log in, with or without a terminal.
            .stderr(Stdio::inherit());
        Ok(command)
    }

    fn is_interactive(&self) -> anyhow::Result<bool> {
        let has_terminal = io::stdin().is_terminal();
        match self.exec.interactive_mode {
            Some(ExecInteractiveMode::Never) => Ok(false),
            Some(ExecInteractiveMode::Always) if !has_terminal => {
                bail!("its interactiveMode is Always, and standard input is not a terminal")
            }
            _ => Ok(has_terminal),
        }
    }

    fn failure_to_start(&self, error: &io::Error) -> anyhow::Error {
        match non_empty(self.exec.install_hint.as_deref()) {
            Some(hint) if error.kind() == io::ErrorKind::NotFound => {
                anyhow!("it is not installed: {}", Vec::from_iter(hint.split_whitespace()).join(" "))
            }
            _ => anyhow!("it cannot be run: {error}"),
        }
    }
}

impl Status {
    fn credential(&self) -> anyhow::Result<Credential> {
        let authorization = non_empty(self.token.as_deref()).map(|token| bearer(token, "its token")).transpose()?;
        let identity =
            match (non_empty(self.client_certificate_data.as_deref()), non_empty(self.client_key_data.as_deref())) {
                (Some(certificate), Some(key)) => Some(Identity::new(certificate.into(), key.into())?),
                (None, None) if authorization.is_some() => None,
                (None, None) => bail!("it gave neither a token nor a client certificate"),
                _ => bail!("it gave only one of a client certificate and its key"),
            };
        // A plugin need not name an expiry, and a proxy may answer an expired certificate with no 401, by hanging up.
        let not_after = identity.as_ref().and_then(Identity::not_after);
        let expiry = self.expiration_timestamp.map(Into::into).into_iter().chain(not_after).min();
        Ok(Credential { authorization, identity, expiry })
    }
}
